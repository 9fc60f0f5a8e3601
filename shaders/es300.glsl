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

int texelOf(int index) {
  return index >> 2;
}

int laneOf(int index) {
  return index & 3;
}

// A texture's width is a power of two.
ivec2 locate(int texel, int widthBits) {
  return ivec2(texel & ((1 << widthBits) - 1), texel >> widthBits);
}

// By its bits: a compiler may assume that no comparison ever meets a NaN.
bool isNan(float x) {
  return floatBitsToUint(x) << 1 > floatBitsToUint(INFINITY) << 1;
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
