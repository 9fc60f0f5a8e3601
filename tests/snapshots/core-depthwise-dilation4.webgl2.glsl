#version 300 es
// fill
//   result: float32 [1,65,65,960] in 1024x991 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform float VALUE;  // 0
const int RESULT_TEXTURE_WIDTH = 1024;
const int RESULT_SIZE = 4056000;
out vec4 outTexel;

// It is never NaN. On Metal, a shader that calls isnan is compiled without fast maths.
ivec2 texelPlace() {
  return isnan(gl_FragCoord.x) ? ivec2(0) : ivec2(gl_FragCoord.xy);
}

vec4 fillTexel(int index) {
  return vec4(VALUE);
}

void main() {
  ivec2 place = texelPlace();
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  outTexel = index < RESULT_SIZE ? fillTexel(index) : vec4(0);
}

// ------------------------------------------------------------

#version 300 es
// fill
//   result: float32 [3,3,960,1] in 64x34 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform float VALUE;  // 1
const int RESULT_TEXTURE_WIDTH = 64;
const int RESULT_SIZE = 8640;
out vec4 outTexel;

// It is never NaN. On Metal, a shader that calls isnan is compiled without fast maths.
ivec2 texelPlace() {
  return isnan(gl_FragCoord.x) ? ivec2(0) : ivec2(gl_FragCoord.xy);
}

vec4 fillTexel(int index) {
  return vec4(VALUE);
}

void main() {
  ivec2 place = texelPlace();
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  outTexel = index < RESULT_SIZE ? fillTexel(index) : vec4(0);
}

// ------------------------------------------------------------

#version 300 es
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
out vec4 outTexel;

// Where an element is in a texture. A row's length is a power of two, so floats are exact.
vec2 locate(int index, int rowLength, int rows) {
  int column = index & (rowLength - 1);
  float row = float(index - column) / float(rowLength);
  return (vec2(column, row) + 0.5) / vec2(rowLength, rows);
}

// Returns `rest % size`, and leaves `rest / size`: one coordinate off a flat index.
int peel(inout int rest, int size) {
  int whole = rest;
  rest = whole / size;
  return whole - rest * size;
}

// It is never NaN. On Metal, a shader that calls isnan is compiled without fast maths.
ivec2 texelPlace() {
  return isnan(gl_FragCoord.x) ? ivec2(0) : ivec2(gl_FragCoord.xy);
}

vec4 xFetch(int index) {
  return texture(xTexture, locate(index, X_TEXTURE_ROW_LENGTH, X_TEXTURE_ROWS));
}

vec4 xTexel(int index) {
  return xFetch(index);
}

vec4 filterFetch(int index) {
  return texture(filterTexture, locate(index, FILTER_TEXTURE_ROW_LENGTH, FILTER_TEXTURE_ROWS));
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
  ivec2 place = texelPlace();
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  outTexel = index < RESULT_SIZE ? depthwiseTexel(index) : vec4(0);
}
