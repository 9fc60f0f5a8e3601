#version 300 es
// add
//   a: float32 [90000,3] in 512x132 rgba32f, 4 values a texel
//   b: float32 [90000,3] in 512x132 rgba32f, 4 values a texel
//   result: float32 [90000,3] in 512x132 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D aTexture;
uniform highp sampler2D bTexture;
const int A_TEXTURE_WIDTH_BITS = 9;
const int B_TEXTURE_WIDTH_BITS = 9;
const int RESULT_TEXTURE_WIDTH = 512;
const int RESULT_SIZE = 270000;
out vec4 outTexel;

// A texture's width is a power of two.
ivec2 locate(int texel, int widthBits) {
  return ivec2(texel & ((1 << widthBits) - 1), texel >> widthBits);
}

int texelOf(int index) {
  return index >> 2;
}

vec4 aFetch(int texel) {
  return texelFetch(aTexture, locate(texel, A_TEXTURE_WIDTH_BITS), 0);
}

vec4 aTexel(int index) {
  return aFetch(texelOf(index));
}

vec4 bFetch(int texel) {
  return texelFetch(bTexture, locate(texel, B_TEXTURE_WIDTH_BITS), 0);
}

vec4 bTexel(int index) {
  return bFetch(texelOf(index));
}

float formula(float aValue, float bValue) {
  return aValue + bValue;
}

vec4 sumTexel(int index) {
  vec4 aValue = aTexel(index);
  vec4 bValue = bTexel(index);
  return vec4(
    formula(aValue.x, bValue.x),
    formula(aValue.y, bValue.y),
    formula(aValue.z, bValue.z),
    formula(aValue.w, bValue.w)
  );
}

void main() {
  int index = (int(gl_FragCoord.y) * RESULT_TEXTURE_WIDTH + int(gl_FragCoord.x)) * 4;
  outTexel = index < RESULT_SIZE ? sumTexel(index) : vec4(0);
}
