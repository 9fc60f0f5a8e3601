// Products and windows. An operand is read through two tables: its element for a row and a term is
// at the row's address plus the term's offset. So it may be any view, such as a window's patches.
import { ONE, PAIR, entry, loadPair, storeWidened } from "./pairs";

const FOUR: usize = 4 * ONE;

@inline
function plusProduct(total: v128, a: v128, b: v128): v128 {
  return f64x2.add(total, f64x2.mul(a, b));
}

/** Copies each four rows into a panel of [terms, 4]. The last row also fills the last panel. */
export function pack(
  panels: usize, starts: usize, rows: usize, offsets: usize, terms: usize,
): void {
  // A few terms at a time, so that neither the reads nor the writes are scattered.
  for (let first: usize = 0; first < terms; first += 16) {
    const last = min(first + 16, terms);
    for (let row: usize = 0; row < rows; row += 4) {
      const a = entry(starts, row), b = entry(starts, min(row + 1, rows - 1));
      const c = entry(starts, min(row + 2, rows - 1)), d = entry(starts, min(row + 3, rows - 1));
      let at = panels + row * terms * ONE + first * FOUR;
      for (let term = first; term < last; term++, at += FOUR) {
        const offset = entry(offsets, term);
        storeFour(at, loadApart(a + offset, b + offset), loadApart(c + offset, d + offset));
      }
    }
  }
}

/** Fills [rows, width] from the panels of both sides. A pair's 16 sums stay in registers. */
export function multiply(
  result: usize, rows: usize, width: usize, terms: usize, left: usize, right: usize,
): void {
  const line = width * ONE, panel = terms * FOUR;
  for (let column: usize = 0; column < width; column += 4, right += panel) {
    for (let row: usize = 0, factors = left; row < rows; row += 4) {
      let aLow = f64x2.splat(0), bLow = aLow, cLow = aLow, dLow = aLow;
      let aHigh = aLow, bHigh = aLow, cHigh = aLow, dHigh = aLow;
      let weights = right;
      const end = right + panel;
      do {
        const low = v128.load(weights), high = v128.load(weights, PAIR);
        let factor = v128.load64_splat(factors);
        aLow = plusProduct(aLow, factor, low);
        aHigh = plusProduct(aHigh, factor, high);
        factor = v128.load64_splat(factors, ONE);
        bLow = plusProduct(bLow, factor, low);
        bHigh = plusProduct(bHigh, factor, high);
        factor = v128.load64_splat(factors, 2 * ONE);
        cLow = plusProduct(cLow, factor, low);
        cHigh = plusProduct(cHigh, factor, high);
        factor = v128.load64_splat(factors, 3 * ONE);
        dLow = plusProduct(dLow, factor, low);
        dHigh = plusProduct(dHigh, factor, high);
        factors += FOUR;
        weights += FOUR;
      } while (weights != end);
      const at = result + row * line + column * ONE;
      storeFour(at, aLow, aHigh);
      storeFour(at + line, bLow, bHigh);
      storeFour(at + 2 * line, cLow, cHigh);
      storeFour(at + 3 * line, dLow, dHigh);
    }
  }
}

/** Fills [rows, channels] from weights of [terms, channels]. There are four channels or more. */
function multiplyByChannel<Float>(
  result: usize, channels: usize, starts: usize, rows: usize, offsets: usize, terms: usize,
  weights: usize,
): void {
  const line = channels * ONE, size = sizeof<Float>();
  for (let row: usize = 0; row < rows; row++, result += line) {
    let next: usize = 0;
    // Eight channels at a time look each term up half as often.
    for (; next + 8 <= channels; next += 8) {
      const start = entry(starts, row) + next * size;
      let a = f64x2.splat(0), b = a, c = a, d = a, weight = weights + next * ONE;
      for (let term: usize = 0; term < terms; term++, weight += line) {
        const factor = start + entry(offsets, term);
        a = plusProduct(a, loadPair<Float>(factor), v128.load(weight));
        b = plusProduct(b, loadPair<Float>(factor + 2 * size), v128.load(weight, PAIR));
        c = plusProduct(c, loadPair<Float>(factor + 4 * size), v128.load(weight, 2 * PAIR));
        d = plusProduct(d, loadPair<Float>(factor + 6 * size), v128.load(weight, 3 * PAIR));
      }
      storeFour(result + next * ONE, a, b);
      storeFour(result + next * ONE + FOUR, c, d);
    }
    for (; next < channels; next += 4) {
      const channel = min(next, channels - 4), start = entry(starts, row) + channel * size;
      let low = f64x2.splat(0), high = low, weight = weights + channel * ONE;
      for (let term: usize = 0; term < terms; term++, weight += line) {
        const factor = start + entry(offsets, term);
        low = plusProduct(low, loadPair<Float>(factor), v128.load(weight));
        high = plusProduct(high, loadPair<Float>(factor + 2 * size), v128.load(weight, PAIR));
      }
      storeFour(result + channel * ONE, low, high);
    }
  }
}

/** Fills [rows, channels] with the largest terms, and passes over NaN. */
function largestByChannel<Float>(
  result: usize, channels: usize, starts: usize, rows: usize, offsets: usize, terms: usize,
): void {
  const size = sizeof<Float>();
  for (let row: usize = 0; row < rows; row++, result += channels * ONE) {
    for (let next: usize = 0; next < channels; next += 4) {
      const channel = min(next, channels - 4), start = entry(starts, row) + channel * size;
      let low = v128.splat<Float>(-Infinity), high = low;
      for (let term: usize = 0; term < terms; term++) {
        low = v128.pmax<Float>(low, v128.load(start + entry(offsets, term)));
        if (size == ONE) high = f64x2.pmax(high, v128.load(start + entry(offsets, term), PAIR));
      }
      if (size < ONE) storeWidened(result + channel * ONE, low);
      else storeFour(result + channel * ONE, low, high);
    }
  }
}

export function multiplyByChannel32(
  result: usize, channels: usize, starts: usize, rows: usize, offsets: usize, terms: usize,
  weights: usize,
): void {
  multiplyByChannel<f32>(result, channels, starts, rows, offsets, terms, weights);
}

export function multiplyByChannel64(
  result: usize, channels: usize, starts: usize, rows: usize, offsets: usize, terms: usize,
  weights: usize,
): void {
  multiplyByChannel<f64>(result, channels, starts, rows, offsets, terms, weights);
}

export function largestByChannel32(
  result: usize, channels: usize, starts: usize, rows: usize, offsets: usize, terms: usize,
): void {
  largestByChannel<f32>(result, channels, starts, rows, offsets, terms);
}

export function largestByChannel64(
  result: usize, channels: usize, starts: usize, rows: usize, offsets: usize, terms: usize,
): void {
  largestByChannel<f64>(result, channels, starts, rows, offsets, terms);
}

@inline
function loadApart(first: usize, second: usize): v128 {
  return v128.load64_lane(second, v128.load64_zero(first), 1);
}

@inline
function storeFour(at: usize, low: v128, high: v128): void {
  v128.store(at, low);
  v128.store(at, high, PAIR);
}
