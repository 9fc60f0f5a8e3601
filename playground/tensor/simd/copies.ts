// Dense copies. A view is read through two tables, as in products.ts.
import { ONE, PAIR, entry, loadWidened } from "./pairs";

const ROWS_AT_ONCE: usize = 256;

/** Fills [rows, columns], of four columns or more. Neighbouring rows lie side by side. */
function transpose<Float>(
  result: usize, starts: usize, rows: usize, offsets: usize, columns: usize,
): void {
  const size = sizeof<Float>(), line = columns * size;
  for (let first: usize = 0; first < rows; first += ROWS_AT_ONCE) {
    const last = min(first + ROWS_AT_ONCE, rows);
    for (let next: usize = 0; next < columns; next += 8) {
      const low = min(next, columns - 4), high = min(next + 4, columns - 4);
      for (let row = first, to = result + first * line; row < last; row++, to += line) {
        copyFour<Float>(to + low * size, entry(starts, row), offsets + 4 * low);
        copyFour<Float>(to + high * size, entry(starts, row), offsets + 4 * high);
      }
    }
  }
}

@inline
function copyFour<Float>(to: usize, start: usize, offsets: usize): void {
  store<Float>(to, load<Float>(start + entry(offsets, 0)));
  store<Float>(to, load<Float>(start + entry(offsets, 1)), sizeof<Float>());
  store<Float>(to, load<Float>(start + entry(offsets, 2)), 2 * sizeof<Float>());
  store<Float>(to, load<Float>(start + entry(offsets, 3)), 3 * sizeof<Float>());
}

export function transpose32(
  result: usize, starts: usize, rows: usize, offsets: usize, columns: usize,
): void {
  transpose<f32>(result, starts, rows, offsets, columns);
}

export function transpose64(
  result: usize, starts: usize, rows: usize, offsets: usize, columns: usize,
): void {
  transpose<f64>(result, starts, rows, offsets, columns);
}

export function widen(result: usize, x: usize, count: usize): void {
  for (let next: usize = 0; next < count; next += 8) {
    const i = min(next, count - 8), from = x + 4 * i, to = result + i * ONE;
    v128.store(to, loadWidened(from));
    v128.store(to, loadWidened(from + 8), PAIR);
    v128.store(to, loadWidened(from + 16), 2 * PAIR);
    v128.store(to, loadWidened(from + 24), 3 * PAIR);
  }
}

@inline
function fourNarrowed(at: usize): v128 {
  const low = f32x4.demote_f64x2_zero(v128.load(at));
  return f64x2.shuffle(low, f32x4.demote_f64x2_zero(v128.load(at, PAIR)), 0, 2);
}

export function narrow(result: usize, x: usize, count: usize): void {
  for (let next: usize = 0; next < count; next += 8) {
    const i = min(next, count - 8), from = x + i * ONE, to = result + 4 * i;
    v128.store(to, fourNarrowed(from));
    v128.store(to, fourNarrowed(from + 2 * PAIR), PAIR);
  }
}

export function magnitudes32(result: usize, x: usize, count: usize): void {
  for (let next: usize = 0; next < count; next += 4) {
    const at = min(next, count - 4) * 4, size = f32x4.abs(v128.load(x + at));
    v128.store(result + at, v128.and(size, f32x4.lt(size, f32x4.splat(Infinity))));
  }
}
