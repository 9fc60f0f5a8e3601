#version 300 es
// zeros
//   result: float32 [1,65536,1,2] in 256x128 rgba32f, 4 values a texel
precision highp float;
precision highp int;

uniform float VALUE;  // 0
const int RESULT_TEXTURE_WIDTH = 256;
const int RESULT_SIZE = 131072;
out vec4 outTexel;

// It is never NaN. On Metal, a shader that calls isnan is compiled without fast maths.
ivec2 texelPlace() {
  return isnan(gl_FragCoord.x) ? ivec2(0) : ivec2(gl_FragCoord.xy);
}

vec4 fillTexel(int index) {
  return vec4(VALUE);
}

void main() {
  ivec2 place = texelPlace();
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  outTexel = index < RESULT_SIZE ? fillTexel(index) : vec4(0);
}

// ------------------------------------------------------------

#version 300 es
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
out vec4 outTexel;

// Where an element is in a texture. A row's length is a power of two, so floats are exact.
vec2 locate(int index, int rowLength, int rows) {
  int column = index & (rowLength - 1);
  float row = float(index - column) / float(rowLength);
  return (vec2(column, row) + 0.5) / vec2(rowLength, rows);
}

float pick(vec4 texel, int lane) {
  return lane < 2 ? (lane == 0 ? texel.x : texel.y) : (lane == 2 ? texel.z : texel.w);
}

int laneOf(int index) {
  return index & 3;
}

// It is never NaN. On Metal, a shader that calls isnan is compiled without fast maths.
ivec2 texelPlace() {
  return isnan(gl_FragCoord.x) ? ivec2(0) : ivec2(gl_FragCoord.xy);
}

vec4 xFetch(int index) {
  return texture(xTexture, locate(index, X_TEXTURE_ROW_LENGTH, X_TEXTURE_ROWS));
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
  ivec2 place = texelPlace();
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  outTexel = index < RESULT_SIZE ? sliceTexel(index) : vec4(0);
}

// ------------------------------------------------------------

#version 300 es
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
out vec4 outTexel;

// Where an element is in a texture. A row's length is a power of two, so floats are exact.
vec2 locate(int index, int rowLength, int rows) {
  int column = index & (rowLength - 1);
  float row = float(index - column) / float(rowLength);
  return (vec2(column, row) + 0.5) / vec2(rowLength, rows);
}

float pick(vec4 texel, int lane) {
  return lane < 2 ? (lane == 0 ? texel.x : texel.y) : (lane == 2 ? texel.z : texel.w);
}

int laneOf(int index) {
  return index & 3;
}

// It is never NaN. On Metal, a shader that calls isnan is compiled without fast maths.
ivec2 texelPlace() {
  return isnan(gl_FragCoord.x) ? ivec2(0) : ivec2(gl_FragCoord.xy);
}

vec4 xFetch(int index) {
  return texture(xTexture, locate(index, X_TEXTURE_ROW_LENGTH, X_TEXTURE_ROWS));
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
  ivec2 place = texelPlace();
  int index = (place.y * RESULT_TEXTURE_WIDTH + place.x) * 4;
  outTexel = index < RESULT_SIZE ? sliceTexel(index) : vec4(0);
}
