// Passes that look for extremes, and for where two arrays are apart.
import { ONE, largerLane, loadWidened } from "./pairs";

/** The float just below a magnitude. For zero that is a NaN, which `pmin` passes over. */
@inline
function justBelow<Float>(size: v128): v128 {
  const ones = i32x4.splat(-1);
  return sizeof<Float>() == ONE ? i64x2.add(size, ones) : i32x4.add(size, ones);
}

/** Whether a magnitude that is not zero is below `smallest` or above `largest`. */
function anyOutside<Float>(values: usize, count: usize, smallest: Float, largest: Float): f64 {
  const low = justBelow<Float>(v128.splat<Float>(smallest)), high = v128.splat<Float>(largest);
  // Memory is read faster in several places at once. The quarters overlap where they must.
  const bytes = count * sizeof<Float>(), quarter = bytes / 64 * 16, last = bytes - 3 * quarter - 16;
  let least = low, most = high;
  for (let next: usize = 0; next < last + 16; next += 16) {
    const at = values + min(next, last), far = at + 2 * quarter;
    const a = v128.abs<Float>(v128.load(at)), b = v128.abs<Float>(v128.load(at + quarter));
    const c = v128.abs<Float>(v128.load(far)), d = v128.abs<Float>(v128.load(far + quarter));
    let lower = v128.pmin<Float>(v128.pmin<Float>(low, justBelow<Float>(a)), justBelow<Float>(b));
    lower = v128.pmin<Float>(v128.pmin<Float>(lower, justBelow<Float>(c)), justBelow<Float>(d));
    const higher = v128.pmax<Float>(v128.pmax<Float>(v128.pmax<Float>(high, a), b), c);
    least = v128.pmin<Float>(least, lower);
    most = v128.pmax<Float>(most, v128.pmax<Float>(higher, d));
  }
  return f64(v128.any_true(v128.or(v128.lt<Float>(least, low), v128.gt<Float>(most, high))));
}

export function anyOutside32(values: usize, count: usize, smallest: f64, largest: f64): f64 {
  return anyOutside<f32>(values, count, f32(smallest), f32(largest));
}

export function anyOutside64(values: usize, count: usize, smallest: f64, largest: f64): f64 {
  return anyOutside<f64>(values, count, smallest, largest);
}

export function largestFinite32(values: usize, count: usize): f64 {
  let largest = f32x4.splat(0);
  for (let next: usize = 0; next < count; next += 4) {
    const size = f32x4.abs(v128.load(values + min(next, count - 4) * 4));
    largest = f32x4.pmax(largest, v128.and(size, f32x4.lt(size, f32x4.splat(Infinity))));
  }
  const upper = f32x4.shuffle(largest, largest, 2, 3, 2, 3);
  return largerLane(f64x2.promote_low_f32x4(f32x4.pmax(largest, upper)));
}

/** Zero between two NaNs or equal infinities, infinite between either and anything else. */
@inline
function distance(a: v128, b: v128): v128 {
  const isSame = v128.or(f64x2.eq(a, b), v128.and(f64x2.ne(a, a), f64x2.ne(b, b)));
  // pmin passes over a NaN in its second operand.
  return v128.andnot(f64x2.pmin(f64x2.splat(Infinity), f64x2.abs(f64x2.sub(a, b))), isSame);
}

export function farthest32(a: usize, b: usize, count: usize): f64 {
  let farthest = f64x2.splat(0);
  for (let next: usize = 0; next < count; next += 2) {
    const at = min(next, count - 2) * 4;
    farthest = f64x2.pmax(farthest, distance(loadWidened(a + at), loadWidened(b + at)));
  }
  return largerLane(farthest);
}

/** Fills an array of bools. */
export function farther32(result: usize, a: usize, b: usize, bounds: usize, count: usize): void {
  for (let next: usize = 0; next < count; next += 2) {
    const i = min(next, count - 2);
    const apart = distance(loadWidened(a + i * 4), loadWidened(b + i * 4));
    const bits = i64x2.bitmask(f64x2.gt(apart, v128.load(bounds + i * ONE)));
    store<u16>(result + i, u16((bits & 1) | ((bits & 2) << 7)));
  }
}
