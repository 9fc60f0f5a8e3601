// Work along the middle axis of [outer, length, inner].
import { ONE, entry, largerLane, magnitude } from "./pairs";

/** [outer, count, inner], each between the positions `first` and `second` by its fraction. */
export function blendAlong(
  result: usize, x: usize, outer: usize, length: usize, inner: usize,
  count: usize, first: usize, second: usize, fractions: usize,
): void {
  const line = inner * ONE;
  for (let end = x + outer * length * line; x < end; x += length * line) {
    for (let i: usize = 0; i < count; i++, result += line) {
      const a = x + entry(first, i) * line, b = x + entry(second, i) * line;
      const share = v128.load64_splat(fractions + i * ONE);
      const rest = f64x2.sub(f64x2.splat(1), share), isAtFirst = f64x2.eq(share, f64x2.splat(0));
      for (let next: usize = 0; next < inner; next += 2) {
        const at = min(next, inner - 2) * ONE, near = v128.load(a + at);
        const mixed = f64x2.add(f64x2.mul(near, rest), f64x2.mul(v128.load(b + at), share));
        v128.store(result + at, v128.bitselect(near, mixed, isAtFirst));
      }
    }
  }
}

/** Of the absolute values. One `pmax` or the other keeps a NaN, which is quicker than `max`. */
@inline
function largerSize(a: v128, b: v128): v128 {
  const x = f64x2.abs(a), y = f64x2.abs(b);
  return v128.or(f64x2.pmax(x, y), f64x2.pmax(y, x));
}

/** [outer, count, inner], each the largest absolute value within one step of its position. */
export function largestNear(
  result: usize, x: usize, outer: usize, length: usize, inner: usize,
  count: usize, positions: usize,
): void {
  const line = inner * ONE;
  for (let end = x + outer * length * line; x < end; x += length * line) {
    for (let i: usize = 0; i < count; i++, result += line) {
      const position = entry(positions, i), middle = x + position * line;
      const before = position ? middle - line : middle;
      const after = position + 1 < length ? middle + line : middle;
      for (let next: usize = 0; next < inner; next += 2) {
        const at = min(next, inner - 2) * ONE;
        const sides = largerSize(v128.load(before + at), v128.load(after + at));
        v128.store(result + at, largerSize(sides, v128.load(middle + at)));
      }
    }
  }
}

/** The largest finite difference between neighbours. */
export function steepest(x: usize, outer: usize, length: usize, inner: usize): f64 {
  const line = inner * ONE, count = (length - 1) * inner;
  let largest = f64x2.splat(0);
  for (let end = x + outer * length * line; x < end; x += length * line) {
    for (let next: usize = 0; next < count; next += 2) {
      const at = x + min(next, count - 2) * ONE;
      largest = f64x2.pmax(largest, magnitude(f64x2.sub(v128.load(at + line), v128.load(at))));
    }
  }
  return largerLane(largest);
}
