// One float64 for each row of [outer, length], whose values are of either float.
import { ONE, largerLane, loadWidened, magnitude } from "./pairs";

@inline
function loadPair<Float>(at: usize): v128 {
  return sizeof<Float>() == ONE ? v128.load(at) : loadWidened(at);
}

/** The element that is left over from the row's pairs, beside a zero; or two zeros. */
@inline
function oddOne<Float>(row: usize, length: usize): v128 {
  return f64x2(length % 2 ? f64(load<Float>(row)) : 0, 0);
}

/** The largest magnitude of any sum of neighbouring terms, which are finite. */
function longestRun<Float>(result: usize, x: usize, outer: usize, length: usize): void {
  const zero = f64x2.splat(0);
  for (let last = result + outer * ONE; result < last; result += ONE) {
    const end = x + length * sizeof<Float>(), first = oddOne<Float>(x, length);
    let total = f64x2.shuffle(first, first, 0, 0);
    let highest = f64x2.pmax(zero, total), lowest = f64x2.pmin(zero, total);
    for (x += (length % 2) * sizeof<Float>(); x < end; x += 2 * sizeof<Float>()) {
      const pair = loadPair<Float>(x), within = f64x2.add(pair, f64x2.shuffle(zero, pair, 0, 2));
      const running = f64x2.add(total, within);
      highest = f64x2.pmax(highest, running);
      lowest = f64x2.pmin(lowest, running);
      total = f64x2.add(total, f64x2.shuffle(within, within, 1, 1));
    }
    store<f64>(result, largerLane(highest) + largerLane(f64x2.neg(lowest)));
  }
}

function totalMagnitude<Float>(result: usize, x: usize, outer: usize, length: usize): void {
  for (let last = result + outer * ONE; result < last; result += ONE) {
    const end = x + length * sizeof<Float>();
    let total = magnitude(oddOne<Float>(x, length));
    for (x += (length % 2) * sizeof<Float>(); x < end; x += 2 * sizeof<Float>()) {
      total = f64x2.add(total, magnitude(loadPair<Float>(x)));
    }
    store<f64>(result, f64x2.extract_lane(total, 0) + f64x2.extract_lane(total, 1));
  }
}

export function longestRun32(result: usize, x: usize, outer: usize, length: usize): void {
  longestRun<f32>(result, x, outer, length);
}

export function longestRun64(result: usize, x: usize, outer: usize, length: usize): void {
  longestRun<f64>(result, x, outer, length);
}

export function totalMagnitude32(result: usize, x: usize, outer: usize, length: usize): void {
  totalMagnitude<f32>(result, x, outer, length);
}

export function totalMagnitude64(result: usize, x: usize, outer: usize, length: usize): void {
  totalMagnitude<f64>(result, x, outer, length);
}
