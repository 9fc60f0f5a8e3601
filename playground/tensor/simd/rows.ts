// One float64 for each row of [outer, length], whose values are of either float.
import { ONE, largerLane, loadWidened, magnitude } from "./pairs";

@inline
function loadPair<Float>(at: usize): v128 {
  return sizeof<Float>() == ONE ? v128.load(at) : loadWidened(at);
}

/** Beside a zero. */
@inline
function alone<Float>(at: usize): v128 {
  return f64x2(f64(load<Float>(at)), 0);
}

/** The largest magnitude of any sum of neighbouring terms, which are finite. */
function longestRun<Float>(result: usize, x: usize, outer: usize, length: usize): void {
  const zero = f64x2.splat(0);
  for (let last = result + outer * ONE; result < last; result += ONE) {
    const end = x + length * sizeof<Float>(), first = length % 2 ? alone<Float>(x) : zero;
    let sum = f64x2.shuffle(first, first, 0, 0);
    let highest = f64x2.pmax(zero, sum), lowest = f64x2.pmin(zero, sum);
    for (x += (length % 2) * sizeof<Float>(); x < end; x += 2 * sizeof<Float>()) {
      const pair = loadPair<Float>(x), within = f64x2.add(pair, f64x2.shuffle(zero, pair, 0, 2));
      const running = f64x2.add(sum, within);
      highest = f64x2.pmax(highest, running);
      lowest = f64x2.pmin(lowest, running);
      sum = f64x2.add(sum, f64x2.shuffle(within, within, 1, 1));
    }
    store<f64>(result, largerLane(highest) + largerLane(f64x2.neg(lowest)));
  }
}

@inline
function term(pair: v128, ofMagnitudes: bool): v128 {
  return ofMagnitudes ? magnitude(pair) : pair;
}

@inline
function total<Float>(
  result: usize, x: usize, outer: usize, length: usize, ofMagnitudes: bool,
): void {
  const size = sizeof<Float>();
  for (let last = result + outer * ONE; result < last; result += ONE) {
    const end = x + length * size;
    let low = f64x2.splat(0), high = low;
    for (; x + 4 * size <= end; x += 4 * size) {
      low = f64x2.add(low, term(loadPair<Float>(x), ofMagnitudes));
      high = f64x2.add(high, term(loadPair<Float>(x + 2 * size), ofMagnitudes));
    }
    for (; x < end; x += size) low = f64x2.add(low, term(alone<Float>(x), ofMagnitudes));
    low = f64x2.add(low, high);
    store<f64>(result, f64x2.extract_lane(low, 0) + f64x2.extract_lane(low, 1));
  }
}

export function longestRun32(result: usize, x: usize, outer: usize, length: usize): void {
  longestRun<f32>(result, x, outer, length);
}

export function longestRun64(result: usize, x: usize, outer: usize, length: usize): void {
  longestRun<f64>(result, x, outer, length);
}

export function total32(result: usize, x: usize, outer: usize, length: usize): void {
  total<f32>(result, x, outer, length, false);
}

export function total64(result: usize, x: usize, outer: usize, length: usize): void {
  total<f64>(result, x, outer, length, false);
}

export function totalMagnitude32(result: usize, x: usize, outer: usize, length: usize): void {
  total<f32>(result, x, outer, length, true);
}

export function totalMagnitude64(result: usize, x: usize, outer: usize, length: usize): void {
  total<f64>(result, x, outer, length, true);
}
