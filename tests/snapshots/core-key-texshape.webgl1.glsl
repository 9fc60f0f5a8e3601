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
const int RESULT_TEXTURE_ROWS = 1;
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
  ivec2 place = texelPlace(RESULT_TEXTURE_WIDTH, RESULT_TEXTURE_ROWS);
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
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
const int RESULT_TEXTURE_ROWS = 1;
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
  ivec2 place = texelPlace(RESULT_TEXTURE_WIDTH, RESULT_TEXTURE_ROWS);
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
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
const int RESULT_TEXTURE_ROWS = 1;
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
  ivec2 place = texelPlace(RESULT_TEXTURE_WIDTH, RESULT_TEXTURE_ROWS);
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  vec4 texel = index < RESULT_SIZE ? negatedTexel(index) : vec4(0);
  // Mesa rounds to mediump a value that comes here straight from a branch.
  gl_FragColor = texel * ONE;
}
