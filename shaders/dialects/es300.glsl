// It is never NaN. On Metal, a shader that calls isnan is compiled without fast maths.
ivec2 texelPlace() {
  return isnan(gl_FragCoord.x) ? ivec2(0) : ivec2(gl_FragCoord.xy);
}

// Returns `rest % size`, and leaves `rest / size`: one coordinate off a flat index.
int peel(inout int rest, int size) {
  int whole = rest;
  rest = whole / size;
  return whole - rest * size;
}

// For operands that are not negative.
int quotient(int a, int b) {
  return a / b;
}

int laneOf(int index) {
  return index & 3;
}

// Where an element is in a texture. A row's length is a power of two, so floats are exact.
vec2 locate(int index, int rowLength, int rows) {
  int column = index & (rowLength - 1);
  float row = float(index - column) / float(rowLength);
  return (vec2(column, row) + 0.5) / vec2(rowLength, rows);
}

// The same for rows of any length.
vec2 locateByDivision(int index, int rowLength, int rows) {
  int row = index / rowLength;
  return (vec2(index - row * rowLength, row) + 0.5) / vec2(rowLength, rows);
}

// By its bits: a compiler may assume that no comparison ever meets a NaN.
bool isNan(float x) {
  return floatBitsToInt(abs(x)) > floatBitsToInt(INFINITY);
}

bool hasMinusSign(float x) {
  return floatBitsToInt(x) < 0;
}

// GLSL leaves the division of negative ints undefined.
int truncatedQuotient(int a, int b) {
  uint size = uint(a < 0 ? 0 - a : a) / uint(b < 0 ? 0 - b : b);
  return (a < 0) == (b < 0) ? int(size) : 0 - int(size);
}

int bitwiseAnd(int a, int b) {
  return a & b;
}

vec4 floatToBytes(float x) {
  return vec4(uvec4(floatBitsToUint(x)) >> uvec4(0, 8, 16, 24) & 255u) / 255.0;
}

float bytesToFloat(vec4 texel) {
  uvec4 bytes = uvec4(texel * 255.0 + 0.5) << uvec4(0, 8, 16, 24);
  return uintBitsToFloat(bytes.x | bytes.y | bytes.z | bytes.w);
}

ivec4 peel4(inout ivec4 rest, int size) {
  ivec4 whole = rest;
  rest = whole / size;
  return whole - rest * size;
}

// 1 for each position that lies in [0, size), else 0.
ivec4 within4(ivec4 position, int size) {
  return ivec4(lessThan(uvec4(position), uvec4(size)));
}

// Zero in the other columns, whatever they hold.
mat4 columnsWhere(ivec4 isKept, mat4 m) {
  vec4 none = vec4(0.0);
  return mat4(
    mix(none, m[0], bvec4(isKept.x)),
    mix(none, m[1], bvec4(isKept.y)),
    mix(none, m[2], bvec4(isKept.z)),
    mix(none, m[3], bvec4(isKept.w))
  );
}
