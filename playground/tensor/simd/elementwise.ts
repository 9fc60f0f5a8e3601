// Functions of up to three arrays. An operand whose step is 0 is eight values that stand for all.
import { ONE, PAIR, entry, magnitude } from "./pairs";

// Each formula is a class, so that `each` is compiled anew for it with no call in its loop.
class Magnitude {
  @inline of(x: v128, _: v128, __: v128): v128 {
    return magnitude(x);
  }
}

class PlusShare {
  @inline of(value: v128, error: v128, share: v128): v128 {
    return f64x2.add(error, f64x2.mul(magnitude(value), share));
  }
}

class PlusShareAtMostItself {
  @inline of(value: v128, error: v128, share: v128): v128 {
    return f64x2.add(error, f64x2.pmin(error, f64x2.mul(magnitude(value), share)));
  }
}

class SumError {
  @inline of(total: v128, relative: v128, least: v128): v128 {
    const error = f64x2.add(f64x2.mul(total, relative), least);
    const overflows = f64x2.gt(total, f64x2.splat(f32.MAX_VALUE));
    const isExact = f64x2.le(total, f64x2.splat(0));
    return v128.bitselect(f64x2.splat(Infinity), v128.andnot(error, isExact), overflows);
  }
}

// Added to a number, it leaves the nearest integer in the low bits.
const ROUNDER: f64 = 6755399441055744;
// The first part of ln 2 is short enough for its multiples to be exact.
const LN2_HIGH: f64 = 6.93147180369123816490e-1;
const LN2_LOW: f64 = 1.90821492927058770002e-10;

@inline
function powerOfTwo(exponent: v128): v128 {
  return i64x2.shl(f64x2.add(exponent, f64x2.splat(ROUNDER + 1023)), 52);
}

/** Three terms of the series, from that of x^n on, and x^3 times the `rest`. */
@inline
function threeTerms(x: v128, n: f64, factorial: f64, rest: v128): v128 {
  let sum = f64x2.add(f64x2.mul(rest, x), f64x2.splat(1 / (factorial * (n + 1) * (n + 2))));
  sum = f64x2.add(f64x2.mul(sum, x), f64x2.splat(1 / (factorial * (n + 1))));
  return f64x2.add(f64x2.mul(sum, x), f64x2.splat(1 / factorial));
}

/** e^x = 2^k e^r, where r is so small that 13 terms of the series give all of a float64. */
class Exponential {
  @inline of(given: v128, _: v128, __: v128): v128 {
    // Past these, the result is zero or infinite. A NaN stays.
    const x = f64x2.pmin(f64x2.pmax(given, f64x2.splat(-750)), f64x2.splat(750));
    const k = f64x2.nearest(f64x2.mul(x, f64x2.splat(Math.LOG2E)));
    const rough = f64x2.sub(x, f64x2.mul(k, f64x2.splat(LN2_HIGH)));
    const r = f64x2.sub(rough, f64x2.mul(k, f64x2.splat(LN2_LOW)));
    const tail = threeTerms(r, 6, 720, threeTerms(r, 9, 362880, f64x2.splat(1 / 479001600.0)));
    const series = threeTerms(r, 0, 1, threeTerms(r, 3, 6, tail));
    // In two factors, since 2^k itself may be no float64.
    const half = f64x2.floor(f64x2.mul(k, f64x2.splat(0.5)));
    return f64x2.mul(f64x2.mul(series, powerOfTwo(half)), powerOfTwo(f64x2.sub(k, half)));
  }
}

class Larger {
  @inline of(a: v128, b: v128, _: v128): v128 {
    return f64x2.max(a, b);
  }

  @inline ofNumbers(a: v128, b: v128): v128 {
    return f64x2.pmax(a, b);
  }
}

class Smaller {
  @inline of(a: v128, b: v128, _: v128): v128 {
    return f64x2.min(a, b);
  }

  @inline ofNumbers(a: v128, b: v128): v128 {
    return f64x2.pmin(a, b);
  }
}

/** How far an extreme that is finite moves with the error of one operand. */
class Shift<Extreme> {
  @inline of(x: v128, error: v128, other: v128): v128 {
    const extreme = changetype<Extreme>(0);
    const value = extreme.ofNumbers(x, other);
    const up = f64x2.sub(extreme.ofNumbers(f64x2.add(x, error), other), value);
    return f64x2.max(up, f64x2.sub(value, extreme.ofNumbers(f64x2.sub(x, error), other)));
  }
}

@inline
function onePair<Formula>(result: usize, a: usize, b: usize, c: usize, offset: usize): void {
  const x = v128.load(a + offset), y = v128.load(b + offset), z = v128.load(c + offset);
  v128.store(result + offset, changetype<Formula>(0).of(x, y, z));
}

/** `operands` lists three addresses, and then their steps. */
function each<Formula>(result: usize, count: usize, operands: usize): void {
  const aStart = entry(operands, 0), bStart = entry(operands, 1), cStart = entry(operands, 2);
  const aStep = entry(operands, 3), bStep = entry(operands, 4), cStep = entry(operands, 5);
  for (let next: usize = 0; next < count; next += 8) {
    const i = min(next, count - 8), at = result + i * ONE;
    const a = aStart + i * aStep, b = bStart + i * bStep, c = cStart + i * cStep;
    onePair<Formula>(at, a, b, c, 0);
    onePair<Formula>(at, a, b, c, PAIR);
    onePair<Formula>(at, a, b, c, 2 * PAIR);
    onePair<Formula>(at, a, b, c, 3 * PAIR);
  }
}

export function magnitudes(result: usize, count: usize, operands: usize): void {
  each<Magnitude>(result, count, operands);
}

export function plusShare(result: usize, count: usize, operands: usize): void {
  each<PlusShare>(result, count, operands);
}

export function plusShareAtMostItself(result: usize, count: usize, operands: usize): void {
  each<PlusShareAtMostItself>(result, count, operands);
}

export function sumError(result: usize, count: usize, operands: usize): void {
  each<SumError>(result, count, operands);
}

export function exponential(result: usize, count: usize, operands: usize): void {
  each<Exponential>(result, count, operands);
}

export function maximum(result: usize, count: usize, operands: usize): void {
  each<Larger>(result, count, operands);
}

export function minimum(result: usize, count: usize, operands: usize): void {
  each<Smaller>(result, count, operands);
}

export function maximumShift(result: usize, count: usize, operands: usize): void {
  each<Shift<Larger>>(result, count, operands);
}

export function minimumShift(result: usize, count: usize, operands: usize): void {
  each<Shift<Smaller>>(result, count, operands);
}
