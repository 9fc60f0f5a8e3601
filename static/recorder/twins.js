// Runs a recorded step again on the release's cpu backend, which then judges an opaque one.

import { decode } from "./arguments.js";
import { BACKEND_METHOD } from "./hooks.js";
import { isTensor } from "./ledger.js";
import { flatten, valuesOf } from "./lists.js";

/**
 * @param {import("./kernels.js").KernelRecorder} recorder @param {number[]} indices
 * @returns {Promise<(object[] | null)[]>} Each step's results; null where it has no twin.
 */
export function twinsOf(recorder, indices) {
  recorder.isInside = true;
  return Promise.resolve(recorder.release.switchTo("cpu"))
    .then(() => indices.map((index) => twinOf(recorder, index)));
}

/**
 * The cpu backend must be the running one.
 * @param {import("./kernels.js").KernelRecorder} recorder @param {number} index
 */
export function twinOf(recorder, index) {
  const { tf } = recorder.release;
  /** @type {object[] | null} */
  let results = null;
  try {
    tf.tidy(() => void (results = flatten(runOnCpu(recorder, index).map((t) => partsOf(tf, t)))));
  } catch {
    // The cpu backend lacks the kernel, or an input could not be read.
  }
  return results;
}

/** @param {import("./kernels.js").KernelRecorder} recorder @param {number} index */
function runOnCpu({ release, ledger, steps, strings }, index) {
  const { tf, engine } = release;
  const real = (/** @type {number} */ id) => {
    const { data, shape, dtype } = ledger.results[id];
    return tf.tensor(Playground.tfjs.typedAs(dtype, data.values).slice(), shape, dtype);
  };
  const tensorOf = (/** @type {any} */ handle) => {
    if ("tensor" in handle) return real(handle.tensor);
    if ("complex" in handle) return tf.complex(...handle.complex.map(real));
    return tf.tensor(strings[handle.other].values, strings[handle.other].shape, "string");
  };
  const call = /** @type {import("./kernels.js").KernelCall} */ (steps[index].call);
  const [inputs, attrs] = decode([call.inputs, call.attrs], tensorOf);
  const returned = call.kernel.startsWith(BACKEND_METHOD)
    ? release.backends.cpu[call.kernel.slice(BACKEND_METHOD.length)](...attrs.args)
    : engine.runKernel(call.kernel, "0" in inputs ? valuesOf(inputs) : inputs, attrs);
  return flatten([returned]).filter(isTensor);
}

/** @param {any} tf @param {any} tensor */
function partsOf(tf, tensor) {
  if (tensor.dtype === "string") return [];
  return Playground.tfjs.partsOf(tf, tensor).map((/** @type {any} */ part) => ({
    shape: part.shape,
    dtype: part.dtype,
    ...Playground.tfjs.valuesFor(part.dtype, part.dataSync()),
  }));
}
