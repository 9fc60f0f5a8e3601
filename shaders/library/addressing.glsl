float pick(vec4 texel, int lane) {
  return lane < 2 ? (lane == 0 ? texel.x : texel.y) : (lane == 2 ? texel.z : texel.w);
}

int pickInt(ivec4 texel, int lane) {
  return lane < 2 ? (lane == 0 ? texel.x : texel.y) : (lane == 2 ? texel.z : texel.w);
}

// Converting a float outside an int's range is undefined.
vec4 withinIntRange(vec4 texel) {
  return clamp(texel, -2147483648.0, 2147483520.0);
}

// Some drivers render a larger number to a half as NaN, which no int stands for.
vec4 withinHalfRange(vec4 texel) {
  return clamp(texel, -65504.0, 65504.0);
}

// floor((position * stride + start) / unit), at least 0, with the fraction left over.
// The product may overflow, so floats guess the result and wrapping ints correct it.
int rescale(int position, int stride, int start, int unit, out float fraction) {
  int guess = int(float(position) * (float(stride) / float(unit)));
  int excess = position * stride + start - guess * unit + 16 * unit;
  int left = peel(excess, unit);
  int whole = guess + excess - 16;
  fraction = whole < 0 ? 0.0 : float(left) / float(unit);
  return whole < 0 ? 0 : whole;
}

float clampCoordinate(float at, int size) {
  return isNan(at) ? 0.0 : clamp(at, 0.0, float(size - 1));
}

// Exact at `a`, and between equal values.
float blend(float a, float b, float share) {
  return share == 0.0 || a == b ? a : a * (1.0 - share) + b * share;
}

vec4 blend4(vec4 a, vec4 b, float share) {
  return vec4(
    blend(a.x, b.x, share), blend(a.y, b.y, share), blend(a.z, b.z, share), blend(a.w, b.w, share)
  );
}

// Some drivers cannot render an infinite half, so the half 65472 stands for one. Numbers that
// would round to it go to its neighbours.
vec4 toHalves(vec4 x) {
  for (int lane = 0; lane < 4; lane++) {
    float size = abs(x[lane]);
    float kept = size < 65472.0 ? 65440.0 : 65504.0;
    kept = size < 65520.0 ? kept : 65472.0;
    bool moves = isLess(65440.0, size);
    x[lane] = moves ? sign(x[lane]) * kept : x[lane];
  }
  return x;
}

vec4 fromHalves(vec4 x) {
  bvec4 marked = equal(abs(x), vec4(65472.0));
  return x * vec4(
    marked.x ? INFINITY : 1.0,
    marked.y ? INFINITY : 1.0,
    marked.z ? INFINITY : 1.0,
    marked.w ? INFINITY : 1.0
  );
}
