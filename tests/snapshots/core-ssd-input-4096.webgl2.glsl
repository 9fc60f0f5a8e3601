#version 300 es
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
out vec4 outTexel;

// Where an element is in a texture. A row's length is a power of two, so floats are exact.
vec2 locate(int index, int rowLength, int rows) {
  int column = index & (rowLength - 1);
  float row = float(index - column) / float(rowLength);
  return (vec2(column, row) + 0.5) / vec2(rowLength, rows);
}

// It is never NaN. On Metal, a shader that calls isnan is compiled without fast maths.
ivec2 texelPlace() {
  return isnan(gl_FragCoord.x) ? ivec2(0) : ivec2(gl_FragCoord.xy);
}

vec4 aFetch(int index) {
  return texture(aTexture, locate(index, A_TEXTURE_ROW_LENGTH, A_TEXTURE_ROWS));
}

vec4 aTexel(int index) {
  return aFetch(index);
}

vec4 bFetch(int index) {
  return texture(bTexture, locate(index, B_TEXTURE_ROW_LENGTH, B_TEXTURE_ROWS));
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
  ivec2 place = texelPlace();
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  outTexel = index < RESULT_SIZE ? sumTexel(index) : vec4(0);
}
