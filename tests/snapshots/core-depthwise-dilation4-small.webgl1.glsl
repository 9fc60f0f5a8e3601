// depthwiseConv2d
//   x: float32 [1,9,9,1] in 8x3 rgba32f, 4 values a texel
//   filter: float32 [3,3,1,1] in 2x2 rgba32f, 4 values a texel
//   result: float32 [1,9,9,1] in 8x3 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D xTexture;
uniform highp sampler2D filterTexture;
const int OUT_CHANNELS = 1;
const int OUT_WIDTH = 9;
const int OUT_HEIGHT = 9;
const int FILTER_HEIGHT = 3;
const int STRIDE_Y = 1;
const int DILATION_Y = 4;
const int PADDING_Y = 4;
const int IN_HEIGHT = 9;
const int FILTER_WIDTH = 3;
const int STRIDE_X = 1;
const int DILATION_X = 4;
const int PADDING_X = 4;
const int IN_WIDTH = 9;
const int IN_CHANNELS = 1;
const int MULTIPLIER = 1;
const int X_TEXTURE_ROW_LENGTH = 32;
const int X_TEXTURE_ROWS = 3;
const int FILTER_TEXTURE_ROW_LENGTH = 8;
const int FILTER_TEXTURE_ROWS = 2;
const int RESULT_TEXTURE_WIDTH = 8;
const int RESULT_SIZE = 81;
const int RESULT_TEXTURE_ROWS = 3;
uniform float ONE;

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

// For operands that are not negative.
int quotient(int a, int b) {
  peel(a, b);
  return a;
}

// From 0 to 1 over the target.
varying vec2 ACROSS;

// gl_FragCoord is mediump here, and 16 bits lose the half of x + 0.5 above 1024.
ivec2 texelPlace(int width, int height) {
  return ivec2(ACROSS * vec2(width, height));
}

vec4 xFetch(int index) {
  return texture2D(xTexture, locate(index, X_TEXTURE_ROW_LENGTH, X_TEXTURE_ROWS));
}

float xAt(int index) {
  return pick(xFetch(index), laneOf(index));
}

vec4 filterFetch(int index) {
  return texture2D(filterTexture, locate(index, FILTER_TEXTURE_ROW_LENGTH, FILTER_TEXTURE_ROWS));
}

float filterAt(int index) {
  return pick(filterFetch(index), laneOf(index));
}

float depthwiseAt(int index) {
  int batch = index;
  int channel = peel(batch, OUT_CHANNELS);
  int outX = peel(batch, OUT_WIDTH);
  int outY = peel(batch, OUT_HEIGHT);
  float total = float(0.0);
  for (int tapY = 0; tapY < FILTER_HEIGHT; tapY++) {
    int inY = outY * STRIDE_Y + tapY * DILATION_Y - PADDING_Y;
    if (inY < 0 || inY >= IN_HEIGHT) continue;
    for (int tapX = 0; tapX < FILTER_WIDTH; tapX++) {
      int inX = outX * STRIDE_X + tapX * DILATION_X - PADDING_X;
      if (inX < 0 || inX >= IN_WIDTH) continue;
      int pixel = (batch * IN_HEIGHT + inY) * IN_WIDTH + inX;
      int tap = tapY * FILTER_WIDTH + tapX;
      int at = pixel * IN_CHANNELS + quotient(channel, MULTIPLIER);
      int weight = tap * OUT_CHANNELS + channel;
      total += xAt(at) * filterAt(weight);
    }
  }
  return total;
}

vec4 depthwiseTexel(int index) {
  return vec4(
    depthwiseAt(index + 0),
    depthwiseAt(index + 1),
    depthwiseAt(index + 2),
    depthwiseAt(index + 3)
  );
}

void main() {
  ivec2 place = texelPlace(RESULT_TEXTURE_WIDTH, RESULT_TEXTURE_ROWS);
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  vec4 texel = index < RESULT_SIZE ? depthwiseTexel(index) : vec4(0);
  // Mesa rounds to mediump a value that comes here straight from a branch.
  gl_FragColor = texel * ONE;
}
