// Sums of products. The left factor is read through two tables: its element for a row and a term
// is at the row's address plus the term's offset. So a convolution's patches are never copied.
import { ONE, PAIR, entry } from "./pairs";

@inline
function plusProduct(total: v128, a: v128, b: v128): v128 {
  return f64x2.add(total, f64x2.mul(a, b));
}

/**
 * Fills [rows, width], where `width` is `columns` rounded up to fours. Four columns of the right
 * factor at a time are copied to `panel`, and four rows by four columns are summed in registers.
 */
export function multiply(
  result: usize, width: usize, starts: usize, rows: usize, offsets: usize, terms: usize,
  right: usize, columns: usize, termStep: usize, columnStep: usize, panel: usize,
): void {
  for (let column: usize = 0; column < columns; column += 4) {
    for (let lane: usize = 0; lane < 4; lane++) {
      const top = right + min(column + lane, columns - 1) * columnStep;
      for (let term: usize = 0; term < terms; term++) {
        store<f64>(panel + (4 * term + lane) * ONE, load<f64>(top + term * termStep));
      }
    }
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

@inline
function storeFour(at: usize, low: v128, high: v128): void {
  v128.store(at, low);
  v128.store(at, high, PAIR);
}
