// image.resizeBilinear
//   images: float32 [500,600,3] in 512x440 rgba32f, 4 values a texel
//   result: float32 [241,289,3] in 256x205 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D imagesTexture;
const int CHANNELS = 3;
const int OUT_WIDTH = 289;
const int OUT_HEIGHT = 241;
const int STEP_Y = 500;
const int START_Y = 0;
const int UNIT_Y = 241;
const int IN_HEIGHT = 500;
const int STEP_X = 600;
const int START_X = 0;
const int UNIT_X = 289;
const int IN_WIDTH = 600;
const int IMAGES_TEXTURE_ROW_LENGTH = 2048;
const int IMAGES_TEXTURE_ROWS = 440;
const int RESULT_TEXTURE_WIDTH = 256;
const int RESULT_SIZE = 208947;
const int RESULT_TEXTURE_ROWS = 205;
uniform float ONE;
uniform float INFINITY;

// Returns `rest % size`, and leaves `rest / size`: one coordinate off a flat index.
// An int may be a float underneath, whose quotient can be off by one.
int peel(inout int rest, int size) {
  int whole = rest;
  rest = whole / size;
  int left = whole - rest * size;
  int slip = int(left >= size) - int(left < 0);
  rest += slip;
  return left - slip * size;
}

// Against a uniform, so that the compiler cannot decide that the two cover every case.
bool isNan(float x) {
  return x < INFINITY ? false : x > -INFINITY ? false : true;
}

// Unlike the built-in, it keeps a NaN.
float minimum(float a, float b) {
  float smaller = isNan(b) ? b : min(a, b);
  return isNan(a) ? a : smaller;
}

int minimum(int a, int b) {
  return a < b ? a : b;
}

// floor((position * stride + start) / unit), at least 0, with the fraction left over.
// The product may overflow, so floats guess the result and wrapping ints correct it.
int rescale(int position, int stride, int start, int unit, out float fraction) {
  int guess = int(float(position) * (float(stride) / float(unit)));
  int excess = position * stride + start - guess * unit + 16 * unit;
  int left = peel(excess, unit);
  int whole = guess + excess - 16;
  fraction = whole < 0 ? 0.0 : float(left) / float(unit);
  return whole < 0 ? 0 : whole;
}

// Where an element is in a texture. A row's length is a power of two, so floats are exact.
vec2 locate(int index, int rowLength, int rows) {
  int row = index / rowLength;
  return (vec2(index - row * rowLength, row) + 0.5) / vec2(rowLength, rows);
}

float pick(vec4 texel, int lane) {
  return lane < 2 ? (lane == 0 ? texel.x : texel.y) : (lane == 2 ? texel.z : texel.w);
}

int laneOf(int index) {
  return index - index / 4 * 4;
}

// Exact at `a`, and between equal values.
float blend(float a, float b, float share) {
  return share == 0.0 || a == b ? a : a * (1.0 - share) + b * share;
}

// From 0 to 1 over the target.
varying vec2 ACROSS;

// gl_FragCoord is mediump here, and 16 bits lose the half of x + 0.5 above 1024.
ivec2 texelPlace(int width, int height) {
  return ivec2(ACROSS * vec2(width, height));
}

ivec4 cornersOf(int pixel, out vec2 shares) {
  int batch = pixel;
  int outX = peel(batch, OUT_WIDTH);
  int outY = peel(batch, OUT_HEIGHT);
  int top = minimum(rescale(outY, STEP_Y, START_Y, UNIT_Y, shares.y), IN_HEIGHT - 1);
  int left = minimum(rescale(outX, STEP_X, START_X, UNIT_X, shares.x), IN_WIDTH - 1);
  int bottom = minimum(top + 1, IN_HEIGHT - 1);
  int right = minimum(left + 1, IN_WIDTH - 1);
  ivec2 rowStarts = (batch * IN_HEIGHT + ivec2(top, bottom)) * IN_WIDTH;
  ivec4 corners = (rowStarts.xxyy + ivec2(left, right).xyxy) * CHANNELS;
  return corners;
}

vec4 imagesFetch(int index) {
  return texture2D(imagesTexture, locate(index, IMAGES_TEXTURE_ROW_LENGTH, IMAGES_TEXTURE_ROWS));
}

float imagesAt(int index) {
  return pick(imagesFetch(index), laneOf(index));
}

float blended(ivec4 corners, vec2 shares) {
  float upper = blend(imagesAt(corners.x), imagesAt(corners.y), shares.x);
  float lower = blend(imagesAt(corners.z), imagesAt(corners.w), shares.x);
  return blend(upper, lower, shares.y);
}

vec4 resizeTexel(int index) {
  int pixel = index;
  int channel = peel(pixel, CHANNELS);
  vec2 shares;
  ivec4 corners = cornersOf(pixel, shares) + channel;
  vec2 nextShares;
  ivec4 nextCorners = cornersOf(pixel + 1, nextShares);
  vec4 lanes;
  lanes.x = blended(corners, shares);
  channel++;
  corners = channel == CHANNELS ? nextCorners : corners + 1;
  shares = channel == CHANNELS ? nextShares : shares;
  lanes.y = blended(corners, shares);
  channel++;
  corners = channel == CHANNELS ? nextCorners : corners + 1;
  shares = channel == CHANNELS ? nextShares : shares;
  lanes.z = blended(corners, shares);
  channel++;
  corners = channel == CHANNELS ? nextCorners : corners + 1;
  shares = channel == CHANNELS ? nextShares : shares;
  lanes.w = blended(corners, shares);
  return lanes;
}

void main() {
  ivec2 place = texelPlace(RESULT_TEXTURE_WIDTH, RESULT_TEXTURE_ROWS);
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  vec4 texel = index < RESULT_SIZE ? resizeTexel(index) : vec4(0);
  // Mesa rounds to mediump a value that comes here straight from a branch.
  gl_FragColor = texel * ONE;
}
