// Products and windows. The left side is read through two tables: its element for a row and a term
// is at the row's address plus the term's offset. So a convolution's patches are never copied.
import { ONE, PAIR, entry } from "./pairs";

@inline
function plusProduct(total: v128, a: v128, b: v128): v128 {
  return f64x2.add(total, f64x2.mul(a, b));
}

/** Copies [terms, columns] into panels of [terms, 4]. The last column also fills the last panel. */
export function pack(
  panels: usize, right: usize, terms: usize, columns: usize, termStep: usize, columnStep: usize,
): void {
  // A few terms at a time, so that neither the reads nor the writes are scattered.
  for (let first: usize = 0; first < terms; first += 8) {
    for (let column: usize = 0; column < columns; column += 4) {
      const a = column * columnStep, b = min(column + 1, columns - 1) * columnStep;
      const c = min(column + 2, columns - 1) * columnStep;
      const d = min(column + 3, columns - 1) * columnStep;
      for (let term = first; term < min(first + 8, terms); term++) {
        const row = right + term * termStep, at = panels + (column * terms + 4 * term) * ONE;
        storeFour(at, loadPair(row + a, row + b), loadPair(row + c, row + d));
      }
    }
  }
}

/** Fills [rows, width], four rows by four columns at a time, which stay in registers. */
export function multiply(
  result: usize, width: usize, starts: usize, rows: usize, offsets: usize, terms: usize,
  panels: usize,
): void {
  for (let column: usize = 0; column < width; column += 4) {
    const panel = panels + column * terms * ONE;
    for (let a: usize = 0; a < rows; a += 4) {
      // Past the last row, that row is made again.
      const b = min(a + 1, rows - 1), c = min(a + 2, rows - 1), d = min(a + 3, rows - 1);
      const aStart = entry(starts, a), bStart = entry(starts, b);
      const cStart = entry(starts, c), dStart = entry(starts, d);
      let aLow = f64x2.splat(0), bLow = aLow, cLow = aLow, dLow = aLow;
      let aHigh = aLow, bHigh = aLow, cHigh = aLow, dHigh = aLow;
      for (let term: usize = 0; term < terms; term++) {
        const offset = entry(offsets, term), weights = panel + term * 2 * PAIR;
        const low = v128.load(weights), high = v128.load(weights, PAIR);
        let factor = v128.load64_splat(aStart + offset);
        aLow = plusProduct(aLow, factor, low);
        aHigh = plusProduct(aHigh, factor, high);
        factor = v128.load64_splat(bStart + offset);
        bLow = plusProduct(bLow, factor, low);
        bHigh = plusProduct(bHigh, factor, high);
        factor = v128.load64_splat(cStart + offset);
        cLow = plusProduct(cLow, factor, low);
        cHigh = plusProduct(cHigh, factor, high);
        factor = v128.load64_splat(dStart + offset);
        dLow = plusProduct(dLow, factor, low);
        dHigh = plusProduct(dHigh, factor, high);
      }
      storeFour(result + (a * width + column) * ONE, aLow, aHigh);
      storeFour(result + (b * width + column) * ONE, bLow, bHigh);
      storeFour(result + (c * width + column) * ONE, cLow, cHigh);
      storeFour(result + (d * width + column) * ONE, dLow, dHigh);
    }
  }
}

/** Fills [rows, channels] from weights of [terms, channels]. There are four channels or more. */
export function multiplyByChannel(
  result: usize, channels: usize, starts: usize, rows: usize, offsets: usize, terms: usize,
  weights: usize,
): void {
  const line = channels * ONE;
  for (let row: usize = 0; row < rows; row++, result += line) {
    const start = entry(starts, row);
    for (let next: usize = 0; next < channels; next += 4) {
      const at = min(next, channels - 4) * ONE;
      let low = f64x2.splat(0), high = low;
      for (let term: usize = 0, weight = weights + at; term < terms; term++, weight += line) {
        const factor = start + at + entry(offsets, term);
        low = plusProduct(low, v128.load(factor), v128.load(weight));
        high = plusProduct(high, v128.load(factor, PAIR), v128.load(weight, PAIR));
      }
      storeFour(result + at, low, high);
    }
  }
}

/** Fills [rows, channels] with the largest terms, and passes over NaN. */
export function largestByChannel(
  result: usize, channels: usize, starts: usize, rows: usize, offsets: usize, terms: usize,
): void {
  for (let row: usize = 0; row < rows; row++, result += channels * ONE) {
    for (let next: usize = 0; next < channels; next += 4) {
      const at = min(next, channels - 4) * ONE, start = entry(starts, row) + at;
      let low = f64x2.splat(-Infinity), high = low;
      for (let term: usize = 0; term < terms; term++) {
        low = f64x2.pmax(low, v128.load(start + entry(offsets, term)));
        high = f64x2.pmax(high, v128.load(start + entry(offsets, term), PAIR));
      }
      storeFour(result + at, low, high);
    }
  }
}

@inline
function loadPair(first: usize, second: usize): v128 {
  return v128.load64_lane(second, v128.load64_zero(first), 1);
}

@inline
function storeFour(at: usize, low: v128, high: v128): void {
  v128.store(at, low);
  v128.store(at, high, PAIR);
}
