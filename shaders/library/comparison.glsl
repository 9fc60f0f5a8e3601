bool eitherIsNan(float a, float b) {
  return any(bvec2(isNan(a), isNan(b)));
}

bool isFinite(float x) {
  return !isNan(x) && abs(x) < INFINITY;
}

bool isZero(float x) {
  return !isNan(x) && x == 0.0;
}

bool isZero(int x) {
  return x == 0;
}

bool isOdd(float x) {
  return x - 2.0 * floor(x * 0.5) == 1.0;
}

bool isOdd(int x) {
  return peel(x, 2) == 1;
}

float signOf(float x) {
  return isNan(x) ? 0.0 : x > 0.0 ? 1.0 : x < 0.0 ? -1.0 : 0.0;
}

int signOf(int x) {
  return x > 0 ? 1 : x < 0 ? -1 : 0;
}

bool isLess(float a, float b) {
  return !eitherIsNan(a, b) && a < b;
}

bool isLess(int a, int b) {
  return a < b;
}

bool isAtMost(float a, float b) {
  return !eitherIsNan(a, b) && a <= b;
}

bool isAtMost(int a, int b) {
  return a <= b;
}

bool isEqual(float a, float b) {
  return !eitherIsNan(a, b) && a == b;
}

bool isEqual(int a, int b) {
  return a == b;
}

// The order of a descending sort, which puts NaN first.
bool outranks(float a, float b) {
  return !isNan(b) && (isNan(a) || a > b);
}

bool outranks(int a, int b) {
  return a > b;
}

// Unlike the built-in, it keeps a NaN.
float maximum(float a, float b) {
  float larger = isNan(b) ? b : max(a, b);
  return isNan(a) ? a : larger;
}

int maximum(int a, int b) {
  return a > b ? a : b;
}

vec4 maximum4(vec4 a, vec4 b) {
  return vec4(
    maximum(a.x, b.x), maximum(a.y, b.y), maximum(a.z, b.z), maximum(a.w, b.w)
  );
}

ivec4 maximum4(ivec4 a, ivec4 b) {
  return ivec4(
    maximum(a.x, b.x), maximum(a.y, b.y), maximum(a.z, b.z), maximum(a.w, b.w)
  );
}

// Unlike the built-in, it keeps a NaN.
float minimum(float a, float b) {
  float smaller = isNan(b) ? b : min(a, b);
  return isNan(a) ? a : smaller;
}

int minimum(int a, int b) {
  return a < b ? a : b;
}

vec4 minimum4(vec4 a, vec4 b) {
  return vec4(
    minimum(a.x, b.x), minimum(a.y, b.y), minimum(a.z, b.z), minimum(a.w, b.w)
  );
}

ivec4 minimum4(ivec4 a, ivec4 b) {
  return ivec4(
    minimum(a.x, b.x), minimum(a.y, b.y), minimum(a.z, b.z), minimum(a.w, b.w)
  );
}

// Passes over a NaN in `b`.
float largerNumber(float a, float b) {
  return isNan(b) ? a : max(a, b);
}

int largerNumber(int a, int b) {
  return a > b ? a : b;
}

vec4 largerNumber4(vec4 a, vec4 b) {
  return vec4(
    largerNumber(a.x, b.x), largerNumber(a.y, b.y), largerNumber(a.z, b.z), largerNumber(a.w, b.w)
  );
}

ivec4 largerNumber4(ivec4 a, ivec4 b) {
  return ivec4(
    largerNumber(a.x, b.x), largerNumber(a.y, b.y), largerNumber(a.z, b.z), largerNumber(a.w, b.w)
  );
}
