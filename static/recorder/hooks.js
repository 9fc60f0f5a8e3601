// Where each release of tf.js runs a kernel, makes a tensor, reads one and frees one. Layers and
// gradients call ops by internal imports, so all of this is on the engine and not on `tf`.

import { pixelsOf } from "./arguments.js";

/** @typedef {import("./kernels.js").KernelRecorder} KernelRecorder */

export const CUSTOM_KERNEL = "compileAndRun";
export const BACKEND_METHOD = "backend.";
const NOT_A_KERNEL = /^(read|write|register|dispose|make|floatPrecision|epsilon)/;

/** Old phones have no WeakSet. @type {WeakMap<object, boolean>} */
const watched = new WeakMap();
/** By backend. @type {WeakMap<object, object>} */
const spies = new WeakMap();

/**
 * Replaces a method, if the object has it.
 * @typedef {(original: (...args: any[]) => any, ...args: any[]) => any} Replacement
 * @typedef {(object: any, name: string, replacement: Replacement) => void} Intercept
 */
/** @type {Intercept} */
export const intercept = Playground.tfjs.intercept;

/** True once for each object. @param {any} object */
function isNew(object) {
  if (!object || watched.has(object)) return false;
  watched.set(object, true);
  return true;
}

/** Call it again after `setBackend`, for which the oldest releases make a new engine.
 * @param {KernelRecorder} recorder */
export function watch(recorder) {
  const { engine, tf } = recorder.release;
  const { intercept } = recorder;
  watchBackends(recorder);
  if (isNew(tf.layers?.Layer)) watchLayers(recorder, tf.layers.Layer);
  if (!isNew(engine)) return;
  intercept(engine, "initializeBackend", (original, name) => {
    const outcome = original(name);
    watchBackends(recorder);
    return outcome;
  });
  // A backend that starts asynchronously is there by this call.
  intercept(engine, "setupRegisteredKernels", (original) => (watchBackends(recorder), original()));
  watchKernels(recorder, engine);
  intercept(engine, "makeTensor", (original, ...args) => recorder.noteMade(original(...args)));
  intercept(engine, "registerTensor", (original, tensor) => original(recorder.noteMade(tensor)));
  intercept(engine, "readSync", (original, id) => recorder.read(id, "dataSync", original));
  intercept(engine, "read", (original, id) => recorder.read(id, "data", original));
  intercept(engine, "disposeTensor", (original, tensor) => {
    const { dataId } = tensor;
    original(tensor);
    recorder.noteDisposal(dataId);
  });
}

/** @param {KernelRecorder} recorder @param {any} engine */
function watchKernels(recorder, engine) {
  const { intercept, ledger, release: { tf } } = recorder;
  intercept(engine, "runKernel", (original, ...args) => {
    // Some releases look for a kernel before they have chosen the backend that would have it.
    void engine.backend;
    const [[kernel, inputs, attrs], backend] = [args, tf.getBackend()];
    const isLacking = Playground.tfjs.PACKAGED.indexOf(backend) >= 0 &&
      !tf.getKernel(kernel, backend);
    if (!isLacking) return original(...args);
    return recorder.step(() => callOf(kernel, inputs, attrs, ledger), () => original(...args));
  });
  intercept(engine, engine.runKernelFunc ? "runKernelFunc" : "runKernel", (original, ...args) => {
    void engine.backend;
    const [first, ...others] = args;
    // Before 3.0 the arguments are positional, and the first may be a closure to fall back on.
    const isPositional = typeof first !== "object" || first === null;
    const { kernelName: kernel, inputs, attrs, forwardFunc } = isPositional
      ? { forwardFunc: first, inputs: args[1], kernelName: args[3], attrs: args[4] }
      : first;
    if (!forwardFunc || tf.getKernel?.(kernel, tf.getBackend())) {
      return recorder.step(() => callOf(kernel, inputs, attrs, ledger), () => original(...args));
    }
    // What is left of the newer form is `customGrad`, whose inner kernels have names.
    if (!isPositional) return original(...args);
    return original((/** @type {any} */ backend, /** @type {any} */ save) =>
      forwardFunc(spyOn(backend, recorder), save), ...others);
  });
}

/** @param {string} kernel @param {any} inputs @param {any} attrs @param {any} ledger */
function callOf(kernel, inputs, attrs, ledger) {
  return kernel === "FromPixels"
    ? { kernel, inputs: {}, attrs: { ...attrs, pixels: pixelsOf(inputs.pixels, ledger) } }
    : { kernel, inputs: { ...inputs }, attrs: { ...attrs } };
}

/** A closure keeps its arguments to itself, but the backend's method gets them all.
 * @param {any} backend @param {KernelRecorder} recorder */
function spyOn(backend, recorder) {
  if (spies.has(backend)) return spies.get(backend);
  const spy = Object.create(backend);
  for (const name of methodsOf(backend)) {
    spy[name] = (/** @type {any[]} */ ...args) => backend[name](...args);
    if (NOT_A_KERNEL.test(name)) continue;
    recorder.intercept(spy, name, (original, ...args) => recorder.step(
      () => ({ kernel: BACKEND_METHOD + name, inputs: {}, attrs: { args } }),
      () => original(...args),
    ));
  }
  spies.set(backend, spy);
  return spy;
}

/** @param {object} object @returns {string[]} */
function methodsOf(object) {
  if (object === Object.prototype) return [];
  return Object.getOwnPropertyNames(object)
    .filter((name) => typeof Object.getOwnPropertyDescriptor(object, name)?.value === "function")
    .concat(methodsOf(Object.getPrototypeOf(object)));
}

/** @param {KernelRecorder} recorder */
function watchBackends(recorder) {
  const { intercept } = recorder;
  const { webgl, webgpu } = recorder.release.noteBackends();
  for (const backend of [webgl, webgpu].filter(isNew)) {
    for (const name of [CUSTOM_KERNEL, "runWebGLProgram", "runWebGPUProgram"]) {
      intercept(backend, name, (original, program, inputs, ...others) => recorder.step(
        () => ({ kernel: CUSTOM_KERNEL, inputs: { ...inputs }, attrs: {} }),
        () => original(program, inputs, ...others),
      ));
    }
    // Without float32 textures, it runs a shader to see whether 1e-8 survives.
    intercept(backend, "floatPrecision", (original) => recorder.aside(original));
    for (const name of ["getValuesFromTexture", "readToGPU"]) {
      intercept(backend, name, (original, id, ...others) =>
        recorder.download(id, () => original(id, ...others)));
    }
    intercept(backend, "makeTensorInfo", (original, shape, ...others) => {
      recorder.watcher.beforeTexture(shape);
      return original(shape, ...others);
    });
  }
}

/** @param {KernelRecorder} recorder @param {any} Layer */
function watchLayers(recorder, Layer) {
  recorder.intercept(Layer.prototype, "apply", /** @this {any} */ function (original, ...args) {
    const outer = recorder.layer;
    recorder.layer = this.name;
    try {
      return recorder.name(this.name, original(...args));
    } finally {
      recorder.layer = outer;
    }
  });
}
