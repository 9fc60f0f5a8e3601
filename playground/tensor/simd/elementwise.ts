// Functions of up to three arrays. An operand whose step is 0 is one pair that stands for all.
import { ONE, loadWidened, magnitude } from "./pairs";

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

class Larger {
  @inline of(a: v128, b: v128, _: v128): v128 {
    return f64x2.max(a, b);
  }
}

class Smaller {
  @inline of(a: v128, b: v128, _: v128): v128 {
    return f64x2.min(a, b);
  }
}

class Shift<Extreme> {
  @inline of(x: v128, error: v128, other: v128): v128 {
    const extreme = changetype<Extreme>(0);
    const value = extreme.of(x, other, other);
    const up = f64x2.sub(extreme.of(f64x2.add(x, error), other, other), value);
    return f64x2.max(up, f64x2.sub(value, extreme.of(f64x2.sub(x, error), other, other)));
  }
}

/** `operands` lists three addresses, and then their steps. */
function each<Formula>(result: usize, count: usize, operands: usize): void {
  const a = load<usize>(operands, 0), aStep = load<usize>(operands, 12);
  const b = load<usize>(operands, 4), bStep = load<usize>(operands, 16);
  const c = load<usize>(operands, 8), cStep = load<usize>(operands, 20);
  for (let next: usize = 0; next < count; next += 2) {
    const i = min(next, count - 2);
    const x = v128.load(a + i * aStep), y = v128.load(b + i * bStep), z = v128.load(c + i * cStep);
    v128.store(result + i * ONE, changetype<Formula>(0).of(x, y, z));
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

export function widen(result: usize, count: usize, floats: usize): void {
  for (let next: usize = 0; next < count; next += 2) {
    const i = min(next, count - 2);
    v128.store(result + i * ONE, loadWidened(floats + i * 4));
  }
}
