// add
//   a: float32 [90000,3] in 512x132 rgba32f, 4 values a texel
//   b: float32 [90000,3] in 512x132 rgba32f, 4 values a texel
//   result: float32 [90000,3] in 512x132 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D aTexture;
uniform highp sampler2D bTexture;
const int A_TEXTURE_ROW_LENGTH = 2048;
const int A_TEXTURE_ROWS = 132;
const int B_TEXTURE_ROW_LENGTH = 2048;
const int B_TEXTURE_ROWS = 132;
const int RESULT_TEXTURE_WIDTH = 512;
const int RESULT_SIZE = 270000;
const int RESULT_TEXTURE_ROWS = 132;
uniform float ONE;

// Where an element is in a texture. A row's length is a power of two, so floats are exact.
vec2 locate(int index, int rowLength, int rows) {
  int row = index / rowLength;
  return (vec2(index - row * rowLength, row) + 0.5) / vec2(rowLength, rows);
}

// From 0 to 1 over the target.
varying vec2 ACROSS;

// gl_FragCoord is mediump here, and 16 bits lose the half of x + 0.5 above 1024.
ivec2 texelPlace(int width, int height) {
  return ivec2(ACROSS * vec2(width, height));
}

vec4 aFetch(int index) {
  return texture2D(aTexture, locate(index, A_TEXTURE_ROW_LENGTH, A_TEXTURE_ROWS));
}

vec4 aTexel(int index) {
  return aFetch(index);
}

vec4 bFetch(int index) {
  return texture2D(bTexture, locate(index, B_TEXTURE_ROW_LENGTH, B_TEXTURE_ROWS));
}

vec4 bTexel(int index) {
  return bFetch(index);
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
  ivec2 place = texelPlace(RESULT_TEXTURE_WIDTH, RESULT_TEXTURE_ROWS);
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  vec4 texel = index < RESULT_SIZE ? sumTexel(index) : vec4(0);
  // Mesa rounds to mediump a value that comes here straight from a branch.
  gl_FragColor = texel * ONE;
}
