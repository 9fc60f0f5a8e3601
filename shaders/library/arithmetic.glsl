// Keeps a compiler from regrouping factors around x into one that overflows. Not for NaN.
float settled(float x) {
  return min(x, INFINITY);
}

// Defined for zero and for huge divisors, and exact when the quotient is whole.
float divide(float a, float b) {
  vec2 pair = abs(b) > 1e30 ? vec2(a, b) * (1.0 / 1024.0) : vec2(a, b);
  float rough = pair.x / pair.y;
  float whole = floor(rough + 0.5);
  float ratio = whole != 0.0 && whole * pair.y == pair.x ? whole : rough;
  float pole = (a < 0.0) == hasMinusSign(b) ? INFINITY : -INFINITY;
  bool isUndefined = abs(a) == abs(b) && (b == 0.0 || abs(b) == INFINITY);
  return eitherIsNan(a, b) || isUndefined ? NAN : b == 0.0 ? pole : ratio;
}

// The built-in may take halves either way.
float roundHalfEven(float x) {
  if (!isFinite(x)) return x;
  float lower = floor(x);
  float excess = x - lower;
  return excess > 0.5 || (excess == 0.5 && isOdd(lower)) ? lower + 1.0 : lower;
}

// The nearest float16, by exact steps, so that a device needs no textures of halves for it.
float nearestHalf(float x) {
  if (!isFinite(x)) return x;
  if (abs(x) >= 65520.0) return x < 0.0 ? -INFINITY : INFINITY;
  float steps = x * 16777216.0;
  float spacing = 1.0 / 16777216.0;
  for (int i = 0; i < 29; i++) {
    if (abs(steps) < 2048.0) break;
    steps *= 0.5;
    spacing *= 2.0;
  }
  return roundHalfEven(steps) * spacing;
}

// As an Int32Array stores it: towards zero, wrapping, and 0 for NaN and infinity.
int truncateToInt(float x) {
  if (!isFinite(x)) return 0;
  if (abs(x) >= 2147483648.0) {
    x -= 4294967296.0 * floor(x * (1.0 / 4294967296.0));
    if (x >= 2147483648.0) x -= 4294967296.0;
  }
  return int(x);
}

// Long division in binary, which is exact however large the quotient. For positive operands.
float leftOver(float a, float b) {
  float multiple = b;
  for (int i = 0; i < 254; i++) {
    if (multiple * 2.0 > a) break;
    multiple = settled(multiple * 2.0);
  }
  for (int i = 0; i < 255; i++) {
    if (multiple < b) break;
    if (a >= multiple) a -= multiple;
    multiple = settled(multiple * 0.5);
  }
  return a;
}

// Zero for a division by zero.
int floorQuotient(int a, int b) {
  if (b == 0) return 0;
  int truncated = truncatedQuotient(a, b);
  return (a < 0) != (b < 0) && truncated * b != a ? truncated - 1 : truncated;
}

// It has the divisor's sign.
float floorRemainder(float a, float b) {
  if (!isFinite(a) || isNan(b) || b == 0.0) return NAN;
  bool sameSign = (a < 0.0) == (b < 0.0);
  if (!isFinite(b)) return sameSign ? a : NAN;
  float rest = leftOver(abs(a), abs(b));
  return sign(b) * (sameSign || rest == 0.0 ? rest : abs(b) - rest);
}

int floorRemainder(int a, int b) {
  return b == 0 ? 0 : a - floorQuotient(a, b) * b;
}

// A rounded quotient can reach a whole number that the true one falls short of.
float floorDivide(float a, float b) {
  float rough = divide(a, b);
  if (!isFinite(b) || !isLess(abs(rough), 1048576.0)) return floor(rough);
  return floor(rough - floorRemainder(a, b) / b + 0.5);
}

void shiftDown(inout vec2 form, float factor, float bits) {
  if (form.x >= factor) form = vec2(form.x * (1.0 / factor), form.y + bits);
}

// A positive x as m * 2^e with m in [1, 2). Exact, which log2 and exp2 need not be.
vec2 mantissaAndExponent(float x) {
  vec2 form = x < 1.0 ? vec2(x * 8.507059173023462e37, -126.0) : vec2(x, 0.0);
  shiftDown(form, 18446744073709551616.0, 64.0);
  shiftDown(form, 4294967296.0, 32.0);
  shiftDown(form, 65536.0, 16.0);
  shiftDown(form, 256.0, 8.0);
  shiftDown(form, 16.0, 4.0);
  shiftDown(form, 4.0, 2.0);
  shiftDown(form, 2.0, 1.0);
  return form;
}

// By squaring, for a whole count below 128.
float repeatedProduct(float factor, float count) {
  float result = 1.0;
  for (int i = 0; i < 7; i++) {
    if (isOdd(count)) result *= factor;
    factor *= factor;
    count = floor(count * 0.5);
  }
  return result;
}

float powerOfTwo(float exponent) {
  return repeatedProduct(exponent < 0.0 ? 0.5 : 2.0, abs(exponent));
}

// The built-in is undefined for a base that is zero or negative.
float power(float base, float exponent) {
  if (isZero(exponent)) return 1.0;
  if (eitherIsNan(base, exponent)) return NAN;
  if (abs(base) == 1.0 && !isFinite(exponent)) return NAN;
  bool whole = exponent == floor(exponent);
  if (whole && abs(exponent) <= 64.0) {
    return repeatedProduct(exponent < 0.0 ? divide(1.0, base) : base, abs(exponent));
  }
  if (base < 0.0 && !whole && isFinite(base)) return NAN;
  float size = exponential(exponent * logarithm(abs(base)));
  return hasMinusSign(base) && isFinite(exponent) && isOdd(exponent) ? -size : size;
}

int intPower(int base, int exponent) {
  if (exponent < 0) return base == 1 ? 1 : base == -1 ? 1 - 2 * floorRemainder(exponent, 2) : 0;
  int result = 1;
  for (int i = 0; i < 31; i++) {
    if (peel(exponent, 2) == 1) result *= base;
    if (exponent == 0) break;
    base *= base;
  }
  return result;
}

float squareRoot(float x) {
  if (isNan(x) || x < 0.0) return NAN;
  return x == 0.0 || x == INFINITY ? x : sqrt(x);
}

float inverseRoot(float x) {
  if (isNan(x) || x < 0.0) return NAN;
  return x == 0.0 || x == INFINITY ? divide(1.0, x) : inversesqrt(x);
}
