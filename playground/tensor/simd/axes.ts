// Work along the first axis of [length, inner], and on images, from either float to float64.
import { ONE, PAIR, entry, largerLane, loadPair, magnitude, storeWidened } from "./pairs";

/** [count, inner], each between the positions `first` and `second` by its fraction. */
function blendAlong<Float>(
  result: usize, x: usize, inner: usize,
  count: usize, first: usize, second: usize, fractions: usize,
): void {
  const line = inner * sizeof<Float>();
  for (let i: usize = 0; i < count; i++, result += inner * ONE) {
    const a = x + entry(first, i) * line, b = x + entry(second, i) * line;
    const share = v128.load64_splat(fractions + i * ONE);
    const rest = f64x2.sub(f64x2.splat(1), share), isAtFirst = f64x2.eq(share, f64x2.splat(0));
    for (let next: usize = 0; next < inner; next += 2) {
      const lane = min(next, inner - 2), at = lane * sizeof<Float>();
      const near = loadPair<Float>(a + at), far = loadPair<Float>(b + at);
      const mixed = f64x2.add(f64x2.mul(near, rest), f64x2.mul(far, share));
      v128.store(result + lane * ONE, v128.bitselect(near, mixed, isAtFirst));
    }
  }
}

/** Of the absolute values. One `pmax` or the other keeps a NaN, which is quicker than `max`. */
@inline
function largerSize(a: v128, b: v128): v128 {
  const x = f64x2.abs(a), y = f64x2.abs(b);
  return v128.or(f64x2.pmax(x, y), f64x2.pmax(y, x));
}

/** [count, inner], each the largest absolute value within one step of its position. */
function largestNear<Float>(
  result: usize, x: usize, length: usize, inner: usize, count: usize, positions: usize,
): void {
  const line = inner * sizeof<Float>();
  for (let i: usize = 0; i < count; i++, result += inner * ONE) {
    const position = entry(positions, i), middle = x + position * line;
    const before = position ? middle - line : middle;
    const after = position + 1 < length ? middle + line : middle;
    let next: usize = 0;
    for (; sizeof<Float>() < ONE && next + 4 <= inner; next += 4) {
      // As integers, magnitudes keep their order, and NaN is above them all.
      const at = next * sizeof<Float>(), own = f32x4.abs(v128.load(middle + at));
      const low = f32x4.abs(v128.load(before + at)), high = f32x4.abs(v128.load(after + at));
      storeWidened(result + next * ONE, i32x4.max_s(own, i32x4.max_s(low, high)));
    }
    for (; next < inner; next += 2) {
      const lane = min(next, inner - 2), at = lane * sizeof<Float>();
      const sides = largerSize(loadPair<Float>(before + at), loadPair<Float>(after + at));
      v128.store(result + lane * ONE, largerSize(sides, loadPair<Float>(middle + at)));
    }
  }
}

@inline
function slope<Float>(at: usize, line: usize): v128 {
  return magnitude(f64x2.sub(loadPair<Float>(at + line), loadPair<Float>(at)));
}

/** Rounding keeps order, so a difference that is below `limit` in float32 is below it exactly. */
@inline
function mayReach(at: usize, line: usize, limit: v128): v128 {
  return f32x4.ge(f32x4.abs(f32x4.sub(v128.load(at + line), v128.load(at))), limit);
}

/** The largest finite difference between neighbours along the middle of [outer, length, inner]. */
function steepest<Float>(x: usize, outer: usize, length: usize, inner: usize): f64 {
  const size = sizeof<Float>(), line = inner * size, count = (length - 1) * inner;
  let largest = f64x2.splat(0), limit = f32x4.splat(0);
  for (let end = x + outer * length * line; x < end; x += length * line) {
    let next: usize = 0;
    for (; next + 8 <= count; next += 8) {
      const at = x + next * size;
      if (size < ONE) {
        const reaches = v128.or(mayReach(at, line, limit), mayReach(at + 16, line, limit));
        if (!v128.any_true(reaches)) continue;
      }
      const low = f64x2.pmax(slope<Float>(at, line), slope<Float>(at + 2 * size, line));
      const high = f64x2.pmax(slope<Float>(at + 4 * size, line), slope<Float>(at + 6 * size, line));
      largest = f64x2.pmax(largest, f64x2.pmax(low, high));
      if (size < ONE) limit = f32x4.splat(f32(largerLane(largest)));
    }
    for (; next < count; next += 2) {
      largest = f64x2.pmax(largest, slope<Float>(x + min(next, count - 2) * size, line));
    }
  }
  return largerLane(largest);
}

// The two below work along both axes of [batch, height, width, channels], a row at a time, so that
// what lies between stays in the cache. `line` is room for one row of the image in float64.
// `down` and `across` each list the count of the results, and then the addresses of their tables.
function blendImage<Float>(
  result: usize, line: usize, x: usize, batch: usize, height: usize, width: usize, channels: usize,
  down: usize, across: usize,
): void {
  const inner = width * channels, count = entry(across, 0);
  for (let image: usize = 0; image < batch; image++, x += height * inner * sizeof<Float>()) {
    for (let row: usize = 0; row < entry(down, 0); row++, result += count * channels * ONE) {
      const first = entry(down, 1) + 4 * row, second = entry(down, 2) + 4 * row;
      blendAlong<Float>(line, x, inner, 1, first, second, entry(down, 3) + row * ONE);
      blendAlong<f64>(
        result, line, channels, count, entry(across, 1), entry(across, 2), entry(across, 3),
      );
    }
  }
}

function largestInImage<Float>(
  result: usize, line: usize, x: usize, batch: usize, height: usize, width: usize, channels: usize,
  down: usize, across: usize,
): void {
  const inner = width * channels, count = entry(across, 0);
  for (let image: usize = 0; image < batch; image++, x += height * inner * sizeof<Float>()) {
    for (let row: usize = 0; row < entry(down, 0); row++, result += count * channels * ONE) {
      largestNear<Float>(line, x, height, inner, 1, entry(down, 1) + 4 * row);
      largestNear<f64>(result, line, width, channels, count, entry(across, 1));
    }
  }
}

export function blendImage32(
  result: usize, line: usize, x: usize, batch: usize, height: usize, width: usize, channels: usize,
  down: usize, across: usize,
): void {
  blendImage<f32>(result, line, x, batch, height, width, channels, down, across);
}

export function blendImage64(
  result: usize, line: usize, x: usize, batch: usize, height: usize, width: usize, channels: usize,
  down: usize, across: usize,
): void {
  blendImage<f64>(result, line, x, batch, height, width, channels, down, across);
}

export function largestInImage32(
  result: usize, line: usize, x: usize, batch: usize, height: usize, width: usize, channels: usize,
  down: usize, across: usize,
): void {
  largestInImage<f32>(result, line, x, batch, height, width, channels, down, across);
}

export function largestInImage64(
  result: usize, line: usize, x: usize, batch: usize, height: usize, width: usize, channels: usize,
  down: usize, across: usize,
): void {
  largestInImage<f64>(result, line, x, batch, height, width, channels, down, across);
}

/** In place, to [batch, height, inner]: each row's term of `down`, and all of `line`. */
export function addAlongBoth(
  x: usize, batch: usize, height: usize, inner: usize, down: usize, line: usize,
): void {
  const bytes = inner * ONE;
  for (let row: usize = 0; row < batch * height; row++, x += bytes) {
    const term = load<f64>(down + (row % height) * ONE), terms = f64x2.splat(term);
    let at: usize = 0;
    for (; at + PAIR <= bytes; at += PAIR) {
      v128.store(x + at, f64x2.add(v128.load(x + at), f64x2.add(terms, v128.load(line + at))));
    }
    if (at < bytes) store<f64>(x + at, load<f64>(x + at) + (term + load<f64>(line + at)));
  }
}

export function steepest32(x: usize, outer: usize, length: usize, inner: usize): f64 {
  return steepest<f32>(x, outer, length, inner);
}

export function steepest64(x: usize, outer: usize, length: usize, inner: usize): f64 {
  return steepest<f64>(x, outer, length, inner);
}
