// depthwiseConv2d
//   x: float32 [1,65,65,960] in 1024x991 rgba32f, 4 values a texel
//   filter: float32 [3,3,960,1] in 64x34 rgba32f, 4 values a texel
//   result: float32 [1,65,65,960] in 1024x991 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D xTexture;
uniform highp sampler2D filterTexture;
const int OUT_CHANNELS = 960;
const int OUT_WIDTH = 65;
const int OUT_HEIGHT = 65;
const int FILTER_HEIGHT = 3;
const int STRIDE_Y = 1;
const int DILATION_Y = 4;
const int PADDING_Y = 4;
const int IN_HEIGHT = 65;
const int STRIDE_X = 1;
const int DILATION_X = 4;
const int PADDING_X = 4;
const int IN_WIDTH = 65;
const int FILTER_WIDTH = 3;
const int IN_CHANNELS = 960;
const int X_TEXTURE_ROW_LENGTH = 4096;
const int X_TEXTURE_ROWS = 991;
const int FILTER_TEXTURE_ROW_LENGTH = 256;
const int FILTER_TEXTURE_ROWS = 34;
const int RESULT_TEXTURE_WIDTH = 1024;
const int RESULT_SIZE = 4056000;
const int RESULT_TEXTURE_ROWS = 991;
uniform float ONE;

// Where an element is in a texture. A row's length is a power of two, so floats are exact.
vec2 locate(int index, int rowLength, int rows) {
  int row = index / rowLength;
  return (vec2(index - row * rowLength, row) + 0.5) / vec2(rowLength, rows);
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

// From 0 to 1 over the target.
varying vec2 ACROSS;

// gl_FragCoord is mediump here, and 16 bits lose the half of x + 0.5 above 1024.
ivec2 texelPlace(int width, int height) {
  return ivec2(ACROSS * vec2(width, height));
}

vec4 xFetch(int index) {
  return texture2D(xTexture, locate(index, X_TEXTURE_ROW_LENGTH, X_TEXTURE_ROWS));
}

vec4 xTexel(int index) {
  return xFetch(index);
}

vec4 filterFetch(int index) {
  return texture2D(filterTexture, locate(index, FILTER_TEXTURE_ROW_LENGTH, FILTER_TEXTURE_ROWS));
}

vec4 filterTexel(int index) {
  return filterFetch(index);
}

vec4 depthwiseTexel(int index) {
  int batch = index;
  int channel = peel(batch, OUT_CHANNELS);
  int outX = peel(batch, OUT_WIDTH);
  int outY = peel(batch, OUT_HEIGHT);
  vec4 total = vec4(0.0);
  for (int tapY = 0; tapY < FILTER_HEIGHT; tapY++) {
    int inY = outY * STRIDE_Y + tapY * DILATION_Y - PADDING_Y;
    if (inY < 0 || inY >= IN_HEIGHT) continue;
    {
      int tapX = 0;
      int inX = outX * STRIDE_X + tapX * DILATION_X - PADDING_X;
      vec4 before = total;
      int pixel = (batch * IN_HEIGHT + inY) * IN_WIDTH + inX;
      int tap = tapY * FILTER_WIDTH + tapX;
      int at = pixel * IN_CHANNELS + channel;
      int weight = tap * OUT_CHANNELS + channel;
      total += xTexel(at) * filterTexel(weight);
      total = inX >= 0 && inX < IN_WIDTH ? total : before;
    }
    {
      int tapX = 1;
      int inX = outX * STRIDE_X + tapX * DILATION_X - PADDING_X;
      vec4 before = total;
      int pixel = (batch * IN_HEIGHT + inY) * IN_WIDTH + inX;
      int tap = tapY * FILTER_WIDTH + tapX;
      int at = pixel * IN_CHANNELS + channel;
      int weight = tap * OUT_CHANNELS + channel;
      total += xTexel(at) * filterTexel(weight);
      total = inX >= 0 && inX < IN_WIDTH ? total : before;
    }
    {
      int tapX = 2;
      int inX = outX * STRIDE_X + tapX * DILATION_X - PADDING_X;
      vec4 before = total;
      int pixel = (batch * IN_HEIGHT + inY) * IN_WIDTH + inX;
      int tap = tapY * FILTER_WIDTH + tapX;
      int at = pixel * IN_CHANNELS + channel;
      int weight = tap * OUT_CHANNELS + channel;
      total += xTexel(at) * filterTexel(weight);
      total = inX >= 0 && inX < IN_WIDTH ? total : before;
    }
  }
  return total;
}

void main() {
  ivec2 place = texelPlace(RESULT_TEXTURE_WIDTH, RESULT_TEXTURE_ROWS);
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  vec4 texel = index < RESULT_SIZE ? depthwiseTexel(index) : vec4(0);
  // Mesa rounds to mediump a value that comes here straight from a branch.
  gl_FragColor = texel * ONE;
}
