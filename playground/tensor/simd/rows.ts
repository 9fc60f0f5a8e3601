// One float64 for each row of [outer, length], whose values are of either float.
import { ONE, largerLane, loadPair, magnitude } from "./pairs";

/** Beside a zero. */
@inline
function alone<Float>(at: usize): v128 {
  return f64x2(f64(load<Float>(at)), 0);
}

/** The largest magnitude of any sum of neighbouring terms, which are finite. */
function longestRun<Float>(result: usize, x: usize, outer: usize, length: usize): void {
  const size = sizeof<Float>(), half = length / 2 * size;
  for (let last = result + outer * ONE; result < last; result += ONE) {
    // A lane for each half of the row. The second also has the odd term.
    let sum = f64x2.splat(0), highest = sum, lowest = sum;
    const middle = x + half;
    for (; x + 2 * size <= middle; x += 2 * size) {
      const early = loadPair<Float>(x), late = loadPair<Float>(x + half);
      const first = f64x2.shuffle(early, late, 0, 2), between = f64x2.add(sum, first);
      sum = f64x2.add(sum, f64x2.add(first, f64x2.shuffle(early, late, 1, 3)));
      highest = f64x2.pmax(highest, f64x2.pmax(between, sum));
      lowest = f64x2.pmin(lowest, f64x2.pmin(between, sum));
    }
    const end = middle + half + (length % 2) * size;
    for (; x + half < end; x += size) {
      sum = f64x2.add(sum, f64x2(x < middle ? f64(load<Float>(x)) : 0, f64(load<Float>(x + half))));
      highest = f64x2.pmax(highest, sum);
      lowest = f64x2.pmin(lowest, sum);
    }
    const before = f64x2(0, f64x2.extract_lane(sum, 0));
    const below = largerLane(f64x2.neg(f64x2.add(before, lowest)));
    store<f64>(result, largerLane(f64x2.add(before, highest)) + below);
    x = end;
  }
}

@inline
function term(pair: v128, ofMagnitudes: bool): v128 {
  return ofMagnitudes ? magnitude(pair) : pair;
}

@inline
function twoPairs<Float>(at: usize, ofMagnitudes: bool): v128 {
  const first = loadPair<Float>(at), second = loadPair<Float>(at + 2 * sizeof<Float>());
  return f64x2.add(term(first, ofMagnitudes), term(second, ofMagnitudes));
}

@inline
function total<Float>(
  result: usize, x: usize, outer: usize, length: usize, ofMagnitudes: bool,
): void {
  const size = sizeof<Float>();
  for (let last = result + outer * ONE; result < last; result += ONE) {
    // Memory is read faster in several places at once.
    const end = x + length * size, quarter = length / 16 * 4 * size;
    let low = f64x2.splat(0), high = low;
    for (let stop = x + quarter; x < stop; x += 4 * size) {
      low = f64x2.add(low, twoPairs<Float>(x, ofMagnitudes));
      high = f64x2.add(high, twoPairs<Float>(x + quarter, ofMagnitudes));
      low = f64x2.add(low, twoPairs<Float>(x + 2 * quarter, ofMagnitudes));
      high = f64x2.add(high, twoPairs<Float>(x + 3 * quarter, ofMagnitudes));
    }
    x += 3 * quarter;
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
