#version 300 es
// neg
//   x: float32 [6,1] in 2x1 rgba32f, 4 values a texel
//   result: float32 [6,1] in 2x1 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D xTexture;
const int X_TEXTURE_WIDTH_BITS = 1;
const int RESULT_TEXTURE_WIDTH = 2;
const int RESULT_SIZE = 6;
out vec4 outTexel;

// A texture's width is a power of two.
ivec2 locate(int texel, int widthBits) {
  return ivec2(texel & ((1 << widthBits) - 1), texel >> widthBits);
}

int texelOf(int index) {
  return index >> 2;
}

vec4 xFetch(int texel) {
  return texelFetch(xTexture, locate(texel, X_TEXTURE_WIDTH_BITS), 0);
}

vec4 xTexel(int index) {
  return xFetch(texelOf(index));
}

float formula(float xValue) {
  return -xValue;
}

vec4 negatedTexel(int index) {
  vec4 xValue = xTexel(index);
  return vec4(
    formula(xValue.x),
    formula(xValue.y),
    formula(xValue.z),
    formula(xValue.w)
  );
}

void main() {
  int index = (int(gl_FragCoord.y) * RESULT_TEXTURE_WIDTH + int(gl_FragCoord.x)) * 4;
  outTexel = index < RESULT_SIZE ? negatedTexel(index) : vec4(0);
}

// ------------------------------------------------------------

#version 300 es
// abs
//   x: float32 [1,3,2] in 2x1 rgba32f, 4 values a texel
//   result: float32 [1,3,2] in 2x1 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D xTexture;
const int X_TEXTURE_WIDTH_BITS = 1;
const int RESULT_TEXTURE_WIDTH = 2;
const int RESULT_SIZE = 6;
out vec4 outTexel;

// A texture's width is a power of two.
ivec2 locate(int texel, int widthBits) {
  return ivec2(texel & ((1 << widthBits) - 1), texel >> widthBits);
}

int texelOf(int index) {
  return index >> 2;
}

vec4 xFetch(int texel) {
  return texelFetch(xTexture, locate(texel, X_TEXTURE_WIDTH_BITS), 0);
}

vec4 xTexel(int index) {
  return xFetch(texelOf(index));
}

float formula(float xValue) {
  return abs(xValue);
}

vec4 magnitudeTexel(int index) {
  vec4 xValue = xTexel(index);
  return vec4(
    formula(xValue.x),
    formula(xValue.y),
    formula(xValue.z),
    formula(xValue.w)
  );
}

void main() {
  int index = (int(gl_FragCoord.y) * RESULT_TEXTURE_WIDTH + int(gl_FragCoord.x)) * 4;
  outTexel = index < RESULT_SIZE ? magnitudeTexel(index) : vec4(0);
}

// ------------------------------------------------------------

#version 300 es
// neg
//   x: float32 [1,6] in 2x1 rgba32f, 4 values a texel
//   result: float32 [1,6] in 2x1 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D xTexture;
const int X_TEXTURE_WIDTH_BITS = 1;
const int RESULT_TEXTURE_WIDTH = 2;
const int RESULT_SIZE = 6;
out vec4 outTexel;

// A texture's width is a power of two.
ivec2 locate(int texel, int widthBits) {
  return ivec2(texel & ((1 << widthBits) - 1), texel >> widthBits);
}

int texelOf(int index) {
  return index >> 2;
}

vec4 xFetch(int texel) {
  return texelFetch(xTexture, locate(texel, X_TEXTURE_WIDTH_BITS), 0);
}

vec4 xTexel(int index) {
  return xFetch(texelOf(index));
}

float formula(float xValue) {
  return -xValue;
}

vec4 negatedTexel(int index) {
  vec4 xValue = xTexel(index);
  return vec4(
    formula(xValue.x),
    formula(xValue.y),
    formula(xValue.z),
    formula(xValue.w)
  );
}

void main() {
  int index = (int(gl_FragCoord.y) * RESULT_TEXTURE_WIDTH + int(gl_FragCoord.x)) * 4;
  outTexel = index < RESULT_SIZE ? negatedTexel(index) : vec4(0);
}
