// zeros
//   result: float32 [1,65536,1,2] in 256x128 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform float VALUE;  // 0
const int RESULT_TEXTURE_WIDTH = 256;
const int RESULT_SIZE = 131072;
const int RESULT_TEXTURE_ROWS = 128;
uniform float ONE;

// From 0 to 1 over the target.
varying vec2 ACROSS;

// gl_FragCoord is mediump here, and 16 bits lose the half of x + 0.5 above 1024.
ivec2 texelPlace(int width, int height) {
  return ivec2(ACROSS * vec2(width, height));
}

vec4 fillTexel(int index) {
  return vec4(VALUE);
}

void main() {
  ivec2 place = texelPlace(RESULT_TEXTURE_WIDTH, RESULT_TEXTURE_ROWS);
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  vec4 texel = index < RESULT_SIZE ? fillTexel(index) : vec4(0);
  // Mesa rounds to mediump a value that comes here straight from a branch.
  gl_FragColor = texel * ONE;
}

// ------------------------------------------------------------

// split
//   x: float32 [1,65536,1,2] in 256x128 rgba32f, 4 values a texel
//   result: float32 [1,65536,1,1] in 128x128 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D xTexture;
const int OFFSET = 0;
const int AXIS0_STRIDE = 2;
const int X_TEXTURE_ROW_LENGTH = 1024;
const int X_TEXTURE_ROWS = 128;
const int RESULT_TEXTURE_WIDTH = 128;
const int RESULT_SIZE = 65536;
const int RESULT_TEXTURE_ROWS = 128;
uniform float ONE;

// Where an element is in a texture. A row's length is a power of two, so floats are exact.
vec2 locate(int index, int rowLength, int rows) {
  int row = index / rowLength;
  return (vec2(index - row * rowLength, row) + 0.5) / vec2(rowLength, rows);
}

float pick(vec4 texel, int lane) {
  return lane < 2 ? (lane == 0 ? texel.x : texel.y) : (lane == 2 ? texel.z : texel.w);
}

int laneOf(int index) {
  return index - index / 4 * 4;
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

float xAt(int index) {
  return pick(xFetch(index), laneOf(index));
}

vec4 sliceTexel(int index) {
  int source = OFFSET;
  source += index * AXIS0_STRIDE;
  int gap = AXIS0_STRIDE;
  return vec4(xAt(source), xAt(source + gap), xAt(source + 2 * gap), xAt(source + 3 * gap));
}

void main() {
  ivec2 place = texelPlace(RESULT_TEXTURE_WIDTH, RESULT_TEXTURE_ROWS);
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  vec4 texel = index < RESULT_SIZE ? sliceTexel(index) : vec4(0);
  // Mesa rounds to mediump a value that comes here straight from a branch.
  gl_FragColor = texel * ONE;
}

// ------------------------------------------------------------

// split
//   x: float32 [1,65536,1,2] in 256x128 rgba32f, 4 values a texel
//   result: float32 [1,65536,1,1] in 128x128 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform highp sampler2D xTexture;
const int OFFSET = 1;
const int AXIS0_STRIDE = 2;
const int X_TEXTURE_ROW_LENGTH = 1024;
const int X_TEXTURE_ROWS = 128;
const int RESULT_TEXTURE_WIDTH = 128;
const int RESULT_SIZE = 65536;
const int RESULT_TEXTURE_ROWS = 128;
uniform float ONE;

// Where an element is in a texture. A row's length is a power of two, so floats are exact.
vec2 locate(int index, int rowLength, int rows) {
  int row = index / rowLength;
  return (vec2(index - row * rowLength, row) + 0.5) / vec2(rowLength, rows);
}

float pick(vec4 texel, int lane) {
  return lane < 2 ? (lane == 0 ? texel.x : texel.y) : (lane == 2 ? texel.z : texel.w);
}

int laneOf(int index) {
  return index - index / 4 * 4;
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

float xAt(int index) {
  return pick(xFetch(index), laneOf(index));
}

vec4 sliceTexel(int index) {
  int source = OFFSET;
  source += index * AXIS0_STRIDE;
  int gap = AXIS0_STRIDE;
  return vec4(xAt(source), xAt(source + gap), xAt(source + 2 * gap), xAt(source + 3 * gap));
}

void main() {
  ivec2 place = texelPlace(RESULT_TEXTURE_WIDTH, RESULT_TEXTURE_ROWS);
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  vec4 texel = index < RESULT_SIZE ? sliceTexel(index) : vec4(0);
  // Mesa rounds to mediump a value that comes here straight from a branch.
  gl_FragColor = texel * ONE;
}
