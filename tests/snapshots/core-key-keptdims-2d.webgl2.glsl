#version 300 es
// neg
//   x: float32 [2,3] in 2x1 rgba32f, 4 values a texel
//   result: float32 [2,3] in 2x1 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D xTexture;
const int X_TEXTURE_ROW_LENGTH = 8;
const int X_TEXTURE_ROWS = 1;
const int RESULT_TEXTURE_WIDTH = 2;
const int RESULT_SIZE = 6;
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

vec4 xFetch(int index) {
  return texture(xTexture, locate(index, X_TEXTURE_ROW_LENGTH, X_TEXTURE_ROWS));
}

vec4 xTexel(int index) {
  return xFetch(index);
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
  ivec2 place = texelPlace();
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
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
const int X_TEXTURE_ROW_LENGTH = 8;
const int X_TEXTURE_ROWS = 1;
const int RESULT_TEXTURE_WIDTH = 2;
const int RESULT_SIZE = 6;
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

vec4 xFetch(int index) {
  return texture(xTexture, locate(index, X_TEXTURE_ROW_LENGTH, X_TEXTURE_ROWS));
}

vec4 xTexel(int index) {
  return xFetch(index);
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
  ivec2 place = texelPlace();
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  outTexel = index < RESULT_SIZE ? magnitudeTexel(index) : vec4(0);
}

// ------------------------------------------------------------

#version 300 es
// abs
//   x: float32 [3,1,2] in 2x1 rgba32f, 4 values a texel
//   result: float32 [3,1,2] in 2x1 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D xTexture;
const int X_TEXTURE_ROW_LENGTH = 8;
const int X_TEXTURE_ROWS = 1;
const int RESULT_TEXTURE_WIDTH = 2;
const int RESULT_SIZE = 6;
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

vec4 xFetch(int index) {
  return texture(xTexture, locate(index, X_TEXTURE_ROW_LENGTH, X_TEXTURE_ROWS));
}

vec4 xTexel(int index) {
  return xFetch(index);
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
  ivec2 place = texelPlace();
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  outTexel = index < RESULT_SIZE ? magnitudeTexel(index) : vec4(0);
}
