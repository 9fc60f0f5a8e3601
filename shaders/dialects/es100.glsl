// From 0 to 1 over the target.
varying vec2 ACROSS;

// gl_FragCoord is mediump here, and 16 bits lose the half of x + 0.5 above 1024.
ivec2 texelPlace(int width, int height) {
  return ivec2(ACROSS * vec2(width, height));
}

// Returns `rest % size`, and leaves `rest / size`: one coordinate off a flat index.
// An int may be a float underneath, whose quotient can be off by one.
int peel(inout int rest, int size) {
  int whole = rest;
  rest = whole / size;
  int left = whole - rest * size;
  int slip = int(left >= size) - int(left < 0);
  rest += slip;
  return left - slip * size;
}

// For operands that are not negative.
int quotient(int a, int b) {
  peel(a, b);
  return a;
}

int laneOf(int index) {
  return index - index / 4 * 4;
}

// Where an element is in a texture. A row's length is a power of two, so floats are exact.
vec2 locate(int index, int rowLength, int rows) {
  int row = index / rowLength;
  return (vec2(index - row * rowLength, row) + 0.5) / vec2(rowLength, rows);
}

// Against a uniform, so that the compiler cannot decide that the two cover every case.
bool isNan(float x) {
  return x < INFINITY ? false : x > -INFINITY ? false : true;
}

bool hasMinusSign(float x) {
  return x == 0.0 ? 1.0 / x < 0.0 : x < 0.0;
}

// GLSL leaves the division of negative ints undefined.
int truncatedQuotient(int a, int b) {
  int size = quotient(a < 0 ? 0 - a : a, b < 0 ? 0 - b : b);
  return (a < 0) == (b < 0) ? size : 0 - size;
}

// A bit at a time, in two's complement: what is left of a negative int is -1.
int bitwiseAnd(int a, int b) {
  int result = 0;
  int bit = 1;
  for (int i = 0; i < 25; i++) {
    result += bit * floorRemainder(a, 2) * floorRemainder(b, 2);
    a = floorQuotient(a, 2);
    b = floorQuotient(b, 2);
    bit *= 2;
  }
  return result - bit * a * b;
}

// The four bytes of a float32, least significant first. Denormals become zero.
vec4 floatToBytes(float x) {
  if (isNan(x)) return vec4(0.0, 0.0, 192.0, 127.0) / 255.0;
  vec2 form = mantissaAndExponent(abs(x));
  if (!isFinite(x)) form = vec2(1.0, 128.0);
  if (form.x < 1.0) form = vec2(1.0, -127.0);
  vec3 digits = floor((form.x - 1.0) * vec3(8388608.0, 32768.0, 128.0));
  digits.xy -= digits.yz * 256.0;
  float biased = form.y + 127.0;
  float top = floor(biased * 0.5);
  digits.z += (biased - top * 2.0) * 128.0;
  return vec4(digits, top + (hasMinusSign(x) ? 128.0 : 0.0)) / 255.0;
}

float bytesToFloat(vec4 texel) {
  vec4 bytes = floor(texel * 255.0 + 0.5);
  vec2 topBits = step(128.0, bytes.zw);
  bytes.zw -= topBits * 128.0;
  float biased = bytes.w * 2.0 + topBits.x;
  float fraction = (bytes.z * 65536.0 + bytes.y * 256.0 + bytes.x) * (1.0 / 8388608.0);
  float size = biased == 0.0 ? 0.0 : (1.0 + fraction) * powerOfTwo(biased - 127.0);
  if (biased == 255.0) size = fraction > 0.0 ? NAN : INFINITY;
  return topBits.y > 0.0 ? -size : size;
}
