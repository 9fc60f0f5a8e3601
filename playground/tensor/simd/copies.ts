// Dense copies of views, which are read through two tables, as in products.ts.
import { entry } from "./pairs";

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
