// Passes over whole arrays that give one number.
import { ONE, largerLane, loadWidened } from "./pairs";

@inline
function isTiny<Float>(at: usize, limit: v128): v128 {
  const size = v128.abs<Float>(v128.load(at));
  return v128.and(v128.gt<Float>(size, i32x4.splat(0)), v128.lt<Float>(size, limit));
}

function anyTiny<Float>(values: usize, count: usize, smallest: Float): f64 {
  const limit = v128.splat<Float>(smallest), bytes = count * sizeof<Float>();
  let found = i32x4.splat(0);
  for (let next: usize = 0; next < bytes; next += 64) {
    const at = values + min(next, bytes - 64);
    found = v128.or(found, v128.or(isTiny<Float>(at, limit), isTiny<Float>(at + 16, limit)));
    found = v128.or(found, v128.or(isTiny<Float>(at + 32, limit), isTiny<Float>(at + 48, limit)));
  }
  return f64(v128.any_true(found));
}

export function anyTiny32(values: usize, count: usize, smallest: f64): f64 {
  return anyTiny<f32>(values, count, f32(smallest));
}

export function anyTiny64(values: usize, count: usize, smallest: f64): f64 {
  return anyTiny<f64>(values, count, smallest);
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

export function anyFarther32(a: usize, b: usize, bounds: usize, count: usize): f64 {
  let found = i32x4.splat(0);
  for (let next: usize = 0; next < count; next += 2) {
    const i = min(next, count - 2);
    const apart = distance(loadWidened(a + i * 4), loadWidened(b + i * 4));
    found = v128.or(found, f64x2.gt(apart, v128.load(bounds + i * ONE)));
  }
  return f64(v128.any_true(found));
}
