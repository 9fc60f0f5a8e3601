const float PI = 3.14159265358979;

// Add a number of quarter turns, keeping `rest` within a half of zero.
void addQuarterTurns(float turns, inout float rest, inout float quadrant) {
  float whole = floor(turns + 0.5);
  rest += turns - whole;
  float carry = floor(rest + 0.5);
  rest -= carry;
  quadrant += whole - 4.0 * floor(whole * 0.25) + carry;
}

// Twelve bits of the angle times twelve bits of 2/pi: every product is exact.
void addDigits(inout vec2 parts, vec3 digits, inout float rest, inout float quadrant) {
  for (int i = 0; i < 3; i++) {
    parts = vec2(settled(parts.x / 4096.0), settled(parts.y / 4096.0));
    addQuarterTurns(parts.x * digits[i], rest, quadrant);
    addQuarterTurns(parts.y * digits[i], rest, quadrant);
  }
}

// A positive angle as radians from the nearest axis, and that axis's number, 0 to 3.
vec2 reduceAngle(float angle) {
  if (angle < PI / 4.0) return vec2(angle, 0.0);
  vec2 form = mantissaAndExponent(angle);
  float high = floor(form.x * 2048.0) * powerOfTwo(form.y - 11.0);
  vec2 parts = vec2(high, angle - high);
  float rest = 0.0;
  float quadrant = 0.0;
  addDigits(parts, vec3(2607.0, 2435.0, 1764.0), rest, quadrant);
  addDigits(parts, vec3(3652.0, 338.0, 2556.0), rest, quadrant);
  addDigits(parts, vec3(629.0, 2001.0, 3923.0), rest, quadrant);
  addDigits(parts, vec3(1245.0, 3085.0, 2914.0), rest, quadrant);
  addDigits(parts, vec3(2393.0, 2364.0, 1081.0), rest, quadrant);
  return vec2(rest * (PI / 2.0), quadrant - 4.0 * floor(quadrant * 0.25));
}

// GLSL promises nothing of sin and cos, so these are Taylor series on a reduced angle.
vec2 sineAndCosine(float angle) {
  if (!isFinite(angle)) return vec2(NAN);
  vec2 reduced = reduceAngle(abs(angle));
  float r = reduced.x;
  float q = r * r;
  float s = r * (1.0 - q / 6.0 * (1.0 - q / 20.0 * (1.0 - q / 42.0 * (1.0 - q / 72.0))));
  float c = 1.0 - q / 2.0 * (1.0 - q / 12.0 * (1.0 - q / 30.0 * (1.0 - q / 56.0)));
  vec2 turned = isOdd(reduced.y) ? vec2(c, -s) : vec2(s, c);
  if (reduced.y > 1.5) turned = -turned;
  return vec2(angle < 0.0 ? -turned.x : turned.x, turned.y);
}

float sine(float x) {
  return sineAndCosine(x).x;
}

float cosine(float x) {
  return sineAndCosine(x).y;
}

float tangent(float x) {
  vec2 both = sineAndCosine(x);
  return divide(both.x, both.y);
}

// For a slope from 0 to 1.
float gentleAngle(float slope) {
  bool steep = slope > 0.41421356;
  float t = steep ? (slope - 1.0) / (slope + 1.0) : slope;
  float series = 0.0;
  for (int i = 17; i > 0; i -= 2) series = 1.0 / float(i) - t * t * series;
  return t * series + (steep ? PI / 4.0 : 0.0);
}

float arcTangent2(float y, float x) {
  if (eitherIsNan(x, y)) return NAN;
  float rise = abs(y);
  float run = abs(x);
  float slope = rise == run ? sign(rise) : divide(min(rise, run), max(rise, run));
  float turned = rise > run ? PI / 2.0 - gentleAngle(slope) : gentleAngle(slope);
  if (hasMinusSign(x)) turned = PI - turned;
  return hasMinusSign(y) ? -turned : turned;
}

float arcTangent(float x) {
  return arcTangent2(x, 1.0);
}

float arcSine(float x) {
  return arcTangent2(x, squareRoot((1.0 - x) * (1.0 + x)));
}

float arcCosine(float x) {
  return arcTangent2(squareRoot((1.0 - x) * (1.0 + x)), x);
}
