#version 300 es
// zeros
//   result: float32 [1,65535,1,2] in 256x128 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform float VALUE;  // 0
const int RESULT_TEXTURE_WIDTH = 256;
const int RESULT_SIZE = 131070;
out vec4 outTexel;

vec4 fillTexel(int index) {
  return vec4(VALUE);
}

void main() {
  int index = (int(gl_FragCoord.y) * RESULT_TEXTURE_WIDTH + int(gl_FragCoord.x)) * 4;
  outTexel = index < RESULT_SIZE ? fillTexel(index) : vec4(0);
}

// ------------------------------------------------------------

#version 300 es
// split
//   x: float32 [1,65535,1,2] in 256x128 rgba32f, 4 values a texel
//   result: float32 [1,65535,1,1] in 128x128 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D xTexture;
const int OFFSET = 0;
const int AXIS0_STRIDE = 2;
const int X_TEXTURE_WIDTH_BITS = 8;
const int RESULT_TEXTURE_WIDTH = 128;
const int RESULT_SIZE = 65535;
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

vec4 xFetch(int texel) {
  return texelFetch(xTexture, locate(texel, X_TEXTURE_WIDTH_BITS), 0);
}

float xAt(int index) {
  return pick(xFetch(texelOf(index)), laneOf(index));
}

vec4 sliceTexel(int index) {
  int source = OFFSET;
  source += index * AXIS0_STRIDE;
  int gap = AXIS0_STRIDE;
  return vec4(xAt(source), xAt(source + gap), xAt(source + 2 * gap), xAt(source + 3 * gap));
}

void main() {
  int index = (int(gl_FragCoord.y) * RESULT_TEXTURE_WIDTH + int(gl_FragCoord.x)) * 4;
  outTexel = index < RESULT_SIZE ? sliceTexel(index) : vec4(0);
}

// ------------------------------------------------------------

#version 300 es
// split
//   x: float32 [1,65535,1,2] in 256x128 rgba32f, 4 values a texel
//   result: float32 [1,65535,1,1] in 128x128 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D xTexture;
const int OFFSET = 1;
const int AXIS0_STRIDE = 2;
const int X_TEXTURE_WIDTH_BITS = 8;
const int RESULT_TEXTURE_WIDTH = 128;
const int RESULT_SIZE = 65535;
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

vec4 xFetch(int texel) {
  return texelFetch(xTexture, locate(texel, X_TEXTURE_WIDTH_BITS), 0);
}

float xAt(int index) {
  return pick(xFetch(texelOf(index)), laneOf(index));
}

vec4 sliceTexel(int index) {
  int source = OFFSET;
  source += index * AXIS0_STRIDE;
  int gap = AXIS0_STRIDE;
  return vec4(xAt(source), xAt(source + gap), xAt(source + 2 * gap), xAt(source + 3 * gap));
}

void main() {
  int index = (int(gl_FragCoord.y) * RESULT_TEXTURE_WIDTH + int(gl_FragCoord.x)) * 4;
  outTexel = index < RESULT_SIZE ? sliceTexel(index) : vec4(0);
}
