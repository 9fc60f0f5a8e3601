// neg
//   x: float32 [6,1] in 2x1 rgba32f, 4 values a texel
//   result: float32 [6,1] in 2x1 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D xTexture;
const int X_TEXTURE_ROW_LENGTH = 8;
const int X_TEXTURE_ROWS = 1;
const int RESULT_TEXTURE_WIDTH = 2;
const int RESULT_SIZE = 6;
uniform float ONE;

// Where an element is in a texture. A row's length is a power of two, so floats are exact.
vec2 locate(int index, int rowLength, int rows) {
  int row = index / rowLength;
  return (vec2(index - row * rowLength, row) + 0.5) / vec2(rowLength, rows);
}

vec4 xFetch(int index) {
  return texture2D(xTexture, locate(index, X_TEXTURE_ROW_LENGTH, X_TEXTURE_ROWS));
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
  int index = (int(gl_FragCoord.y) * RESULT_TEXTURE_WIDTH + int(gl_FragCoord.x)) * 4;
  vec4 texel = index < RESULT_SIZE ? negatedTexel(index) : vec4(0);
  // Mesa rounds to mediump a value that comes here straight from a branch.
  gl_FragColor = texel * ONE;
}

// ------------------------------------------------------------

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
uniform float ONE;

// Where an element is in a texture. A row's length is a power of two, so floats are exact.
vec2 locate(int index, int rowLength, int rows) {
  int row = index / rowLength;
  return (vec2(index - row * rowLength, row) + 0.5) / vec2(rowLength, rows);
}

vec4 xFetch(int index) {
  return texture2D(xTexture, locate(index, X_TEXTURE_ROW_LENGTH, X_TEXTURE_ROWS));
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
  int index = (int(gl_FragCoord.y) * RESULT_TEXTURE_WIDTH + int(gl_FragCoord.x)) * 4;
  vec4 texel = index < RESULT_SIZE ? magnitudeTexel(index) : vec4(0);
  // Mesa rounds to mediump a value that comes here straight from a branch.
  gl_FragColor = texel * ONE;
}

// ------------------------------------------------------------

// neg
//   x: float32 [1,6] in 2x1 rgba32f, 4 values a texel
//   result: float32 [1,6] in 2x1 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D xTexture;
const int X_TEXTURE_ROW_LENGTH = 8;
const int X_TEXTURE_ROWS = 1;
const int RESULT_TEXTURE_WIDTH = 2;
const int RESULT_SIZE = 6;
uniform float ONE;

// Where an element is in a texture. A row's length is a power of two, so floats are exact.
vec2 locate(int index, int rowLength, int rows) {
  int row = index / rowLength;
  return (vec2(index - row * rowLength, row) + 0.5) / vec2(rowLength, rows);
}

vec4 xFetch(int index) {
  return texture2D(xTexture, locate(index, X_TEXTURE_ROW_LENGTH, X_TEXTURE_ROWS));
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
  int index = (int(gl_FragCoord.y) * RESULT_TEXTURE_WIDTH + int(gl_FragCoord.x)) * 4;
  vec4 texel = index < RESULT_SIZE ? negatedTexel(index) : vec4(0);
  // Mesa rounds to mediump a value that comes here straight from a branch.
  gl_FragColor = texel * ONE;
}
