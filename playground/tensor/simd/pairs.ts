// Two float64 values in a vector. A loop's last turn overlaps the one before it where the length
// is no multiple of its stride, so no array may be shorter than that stride.

// The bytes of one float64, and of a pair.
export const ONE: usize = 8;
export const PAIR: usize = 16;

/** Zero for NaN and infinity. */
@inline
export function magnitude(x: v128): v128 {
  const size = f64x2.abs(x);
  return v128.and(size, f64x2.lt(size, f64x2.splat(Infinity)));
}

/** Of two float32 values. */
@inline
export function loadWidened(at: usize): v128 {
  return f64x2.promote_low_f32x4(v128.load64_zero(at));
}

/** Of four float32 values. */
@inline
export function storeWidened(at: usize, x: v128): void {
  v128.store(at, f64x2.promote_low_f32x4(x));
  v128.store(at, f64x2.promote_low_f32x4(f64x2.shuffle(x, x, 1, 1)), PAIR);
}

/** Of either float. */
@inline
export function loadPair<Float>(at: usize): v128 {
  return sizeof<Float>() == ONE ? v128.load(at) : loadWidened(at);
}

@inline
export function largerLane(x: v128): f64 {
  return max(f64x2.extract_lane(x, 0), f64x2.extract_lane(x, 1));
}

@inline
export function entry(table: usize, index: usize): usize {
  return load<usize>(table + 4 * index);
}
