// Stops work past the stated limits before it takes the memory or the time.

import { intercept } from "../recorder/hooks.js";
import { isTensor } from "../recorder/ledger.js";
import { sizeOf } from "../recorder/texels.js";

/**
 * As engines/tfjs/program.py sends them.
 * @typedef {{steps: number, elements: number, recordedElements: number, multiplyAdds: number,
 *   seconds: number}} Limits
 */

// These fill an array of their first argument's shape before any kernel runs.
const MAKERS = "zeros ones fill buffer rand randomUniform randomNormal truncatedNormal".split(" ");
// A kernel's inner textures, such as im2col's, may be this much larger than a tensor.
const INNER_FACTOR = 8;

/** @param {unknown} shape @param {number} most */
export function checkShape(shape, most) {
  if (!Array.isArray(shape) || !(sizeOf(shape) > most)) return;
  const size = sizeOf(shape).toLocaleString("en");
  throw new PastLimit(`shape [${shape.join(", ")}] has ${size} elements, above the limit of ` +
    `2^${Math.log2(most)} in a tensor`);
}

export class PastLimit extends RangeError {}

/** @param {any} tf @param {Limits} limits */
export function guardMakers(tf, limits) {
  for (const name of MAKERS) {
    intercept(tf, name, (original, shape, ...others) => {
      checkShape(shape, limits.elements);
      return original(shape, ...others);
    });
  }
}

/** @param {number[]} shape @param {Limits} limits */
export const checkTexture = (shape, limits) => checkShape(shape, INNER_FACTOR * limits.elements);

/** @param {import("../recorder/kernels.js").KernelCall} call @param {Limits} limits */
export function checkKernel({ kernel, inputs: { a, b }, attrs }, limits) {
  checkShape(attrs.shape, limits.elements);
  if (!/MatMul/.test(kernel) || !isTensor(a) || !isTensor(b)) return;
  if (sizeOf(a.shape) * b.shape.at(attrs.transposeB ? -2 : -1) > limits.multiplyAdds) {
    throw new PastLimit("the product is past the limit of multiply-adds");
  }
}
