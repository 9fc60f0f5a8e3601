#version 300 es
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
const int X_TEXTURE_WIDTH_BITS = 3;
const int FILTER_TEXTURE_WIDTH_BITS = 1;
const int RESULT_TEXTURE_WIDTH = 8;
const int RESULT_SIZE = 81;
out vec4 outTexel;

// A texture's width is a power of two.
ivec2 locate(int texel, int widthBits) {
  return ivec2(texel & ((1 << widthBits) - 1), texel >> widthBits);
}

float pick(vec4 texel, int lane) {
  return lane < 2 ? (lane == 0 ? texel.x : texel.y) : (lane == 2 ? texel.z : texel.w);
}

int texelOf(int index) {
  return index >> 2;
}

int laneOf(int index) {
  return index & 3;
}

// Returns `rest % size`, and leaves `rest / size`: one coordinate off a flat index.
int peel(inout int rest, int size) {
  int whole = rest;
  rest = whole / size;
  return whole - rest * size;
}

// For operands that are not negative.
int quotient(int a, int b) {
  return a / b;
}

vec4 xFetch(int texel) {
  return texelFetch(xTexture, locate(texel, X_TEXTURE_WIDTH_BITS), 0);
}

float xAt(int index) {
  return pick(xFetch(texelOf(index)), laneOf(index));
}

vec4 filterFetch(int texel) {
  return texelFetch(filterTexture, locate(texel, FILTER_TEXTURE_WIDTH_BITS), 0);
}

float filterAt(int index) {
  return pick(filterFetch(texelOf(index)), laneOf(index));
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
  vec4 texel;
  for (int lane = 0; lane < 4; lane++) texel[lane] = depthwiseAt(index + lane);
  return texel;
}

void main() {
  int index = (int(gl_FragCoord.y) * RESULT_TEXTURE_WIDTH + int(gl_FragCoord.x)) * 4;
  outTexel = index < RESULT_SIZE ? depthwiseTexel(index) : vec4(0);
}
