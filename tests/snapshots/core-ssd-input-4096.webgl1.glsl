// add
//   a: float32 [90000,3] in 512x132 rgba32f, 4 values a texel
//   b: float32 [90000,3] in 512x132 rgba32f, 4 values a texel
//   result: float32 [90000,3] in 512x132 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D aTexture;
uniform highp sampler2D bTexture;
const int A_TEXTURE_WIDTH = 512;
const int A_TEXTURE_HEIGHT = 132;
const int B_TEXTURE_WIDTH = 512;
const int B_TEXTURE_HEIGHT = 132;
const int RESULT_TEXTURE_WIDTH = 512;
const int RESULT_SIZE = 270000;
uniform float ONE;

// A texture's width is a power of two, so this division is exact.
vec2 locate(int texel, int width, int height) {
  int row = texel / width;
  return (vec2(texel - row * width, row) + 0.5) / vec2(width, height);
}

int texelOf(int index) {
  return index / 4;
}

vec4 aFetch(int texel) {
  return texture2D(aTexture, locate(texel, A_TEXTURE_WIDTH, A_TEXTURE_HEIGHT));
}

vec4 aTexel(int index) {
  return aFetch(texelOf(index));
}

vec4 bFetch(int texel) {
  return texture2D(bTexture, locate(texel, B_TEXTURE_WIDTH, B_TEXTURE_HEIGHT));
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
  vec4 texel = index < RESULT_SIZE ? sumTexel(index) : vec4(0);
  // Mesa rounds to mediump a value that comes here straight from a branch.
  gl_FragColor = texel * ONE;
}
