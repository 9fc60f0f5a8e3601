float exponential(float x) {
  // Near the top of the range, some drivers overflow early.
  float raised = exp(x > 80.0 ? x - 16.0 : x) * (x > 80.0 ? 8886110.5 : 1.0);
  float bounded = x > 88.722835 ? INFINITY : x < -104.0 ? 0.0 : raised;
  return isNan(x) ? NAN : bounded;
}

// A series near zero, where the subtraction would cancel.
float expMinusOne(float x) {
  if (!isLess(abs(x), 0.5)) return exponential(x) - 1.0;
  float series = 1.0;
  for (int i = 9; i > 1; i--) series = 1.0 + series * x / float(i);
  return x * series;
}

// atanh by its series, for |x| below 0.2.
float smallAreaTangent(float x) {
  float q = x * x;
  return x * (1.0 + q * (1.0 / 3.0 + q * (1.0 / 5.0 + q * (1.0 / 7.0 + q / 9.0))));
}

// Near 1 the built-in has only an absolute accuracy, and below 0 it is undefined.
float logarithm(float x) {
  if (isNan(x) || x < 0.0) return NAN;
  if (x == 0.0) return -INFINITY;
  if (x == INFINITY) return x;
  return abs(x - 1.0) < 0.3 ? 2.0 * smallAreaTangent((x - 1.0) / (x + 1.0)) : log(x);
}

float logOnePlus(float x) {
  return isLess(abs(x), 0.3) ? 2.0 * smallAreaTangent(x / (2.0 + x)) : logarithm(1.0 + x);
}

float sigmoid(float x) {
  float small = exponential(-abs(x));
  return (x < 0.0 ? small : 1.0) / (1.0 + small);
}

float softplus(float x) {
  return maximum(x, 0.0) + logOnePlus(exponential(-abs(x)));
}

float hyperbolicCosine(float x) {
  float root = exponential(abs(x) * 0.5);
  return settled(root * 0.5) * root + 0.5 * exponential(-abs(x));
}

float hyperbolicSine(float x) {
  if (isLess(abs(x), 9.0)) return 0.5 * (expMinusOne(x) - expMinusOne(-x));
  return x < 0.0 ? -hyperbolicCosine(x) : hyperbolicCosine(x);
}

float hyperbolicTangent(float x) {
  float drop = expMinusOne(-2.0 * abs(x));
  return (x < 0.0 ? drop : -drop) / (2.0 + drop);
}

// On the magnitude: for a negative x, the usual formula cancels.
float areaSine(float x) {
  float size = abs(x);
  float area = size > 1e9
    ? logarithm(size) + log(2.0)
    : logOnePlus(size + size * size / (1.0 + sqrt(1.0 + size * size)));
  return isNan(x) ? NAN : x < 0.0 ? -area : area;
}

float areaCosine(float x) {
  if (isNan(x) || x < 1.0) return NAN;
  return x > 1e9 ? logarithm(x) + log(2.0) : logOnePlus(x - 1.0 + sqrt((x - 1.0) * (x + 1.0)));
}

float areaTangent(float x) {
  return 0.5 * (logOnePlus(x) - logOnePlus(-x));
}

// Its Taylor series near zero; elsewhere formula 7.1.26 of Abramowitz and Stegun.
float errorFunction(float x) {
  if (isNan(x)) return NAN;
  float q = x * x;
  if (q < 0.25) {
    float series = 1.0 / 10.0 - q * (1.0 / 42.0 - q * (1.0 / 216.0 - q / 1320.0));
    return 1.1283792 * x * (1.0 - q * (1.0 / 3.0 - q * series));
  }
  float t = 1.0 / (1.0 + 0.3275911 * min(abs(x), 10.0));
  float fit = 1.421413741 + t * (-1.453152027 + t * 1.061405429);
  fit = t * (0.254829592 + t * (-0.284496736 + t * fit));
  return sign(x) * (1.0 - fit * exponential(-q));
}
