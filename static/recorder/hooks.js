// Where each release of tf.js runs a kernel, makes a tensor, reads one and frees one. Layers and
// gradients call ops by internal imports, so all of this is on the engine and not on `tf`.

import { pixelsOf } from "./arguments.js";

/** @typedef {import("./kernels.js").KernelRecorder} KernelRecorder */

export const CUSTOM_KERNEL = "compileAndRun";
export const BACKEND_METHOD = "backend.";
const NOT_A_KERNEL = /^(read|write|register|dispose|make|floatPrecision|epsilon)/;

/** @type {WeakSet<object>} */
const watched = new WeakSet();

/**
 * Replaces a method, if the object has it.
 * @param {any} object @param {string} name
 * @param {(original: (...args: any[]) => any, ...args: any[]) => any} replacement
 */
export function intercept(object, name, replacement) {
  const original = object?.[name];
  if (typeof original !== "function") return;
  object[name] = function (/** @type {any[]} */ ...args) {
    return replacement.call(this, original.bind(this), ...args);
  };
}

/** @param {any} object */
function isNew(object) {
  return Boolean(object) && !watched.has(object) && Boolean(watched.add(object));
}

/** Call it again after `setBackend`, for which the oldest releases make a new engine.
 * @param {KernelRecorder} recorder */
export function watch(recorder) {
  const { engine, tf } = recorder.release;
  watchBackends(recorder);
  if (isNew(tf.layers?.Layer)) watchLayers(recorder, tf.layers.Layer);
  if (!isNew(engine)) return;
  intercept(engine, "initializeBackend", (original, name) => {
    const outcome = original(name);
    watchBackends(recorder);
    return outcome;
  });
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
  const { tf } = recorder.release;
  // Some releases look for a kernel before they have chosen the backend that would have it.
  intercept(engine, "runKernel", (original, ...args) => engine.backend && original(...args));
  intercept(engine, engine.runKernelFunc ? "runKernelFunc" : "runKernel", (original, ...args) => {
    void engine.backend;
    const [first, ...others] = args;
    // Before 3.0 the arguments are positional, and the first may be a closure to fall back on.
    const isPositional = typeof first !== "object" || first === null;
    const { kernelName: kernel, inputs, attrs, forwardFunc } = isPositional
      ? { forwardFunc: first, inputs: args[1], kernelName: args[3], attrs: args[4] }
      : first;
    if (!forwardFunc || tf.getKernel?.(kernel, tf.getBackend())) {
      return recorder.step(() => callOf(kernel, inputs, attrs), () => original(...args));
    }
    // What is left of the newer form is `customGrad`, whose inner kernels have names.
    if (!isPositional) return original(...args);
    return original((/** @type {any} */ backend, /** @type {any} */ save) =>
      forwardFunc(spyOn(backend, recorder), save), ...others);
  });
}

/** @param {string} kernel @param {any} inputs @param {any} attrs */
function callOf(kernel, inputs, attrs) {
  return kernel === "FromPixels"
    ? { kernel, inputs: {}, attrs: { ...attrs, pixels: pixelsOf(inputs.pixels) } }
    : { kernel, inputs: { ...inputs }, attrs: { ...attrs } };
}

/** A closure keeps its arguments to itself, but the backend's method gets them all.
 * @param {any} backend @param {KernelRecorder} recorder */
function spyOn(backend, recorder) {
  return new Proxy(backend, {
    get(_, name) {
      const member = backend[name];
      if (typeof member !== "function") return member;
      if (NOT_A_KERNEL.test(String(name))) return member.bind(backend);
      return (/** @type {any[]} */ ...args) => recorder.step(
        () => ({ kernel: BACKEND_METHOD + String(name), inputs: {}, attrs: { args } }),
        () => member.apply(backend, args),
      );
    },
  });
}

/** @param {KernelRecorder} recorder */
function watchBackends(recorder) {
  const { webgl } = recorder.release.noteBackends();
  if (!isNew(webgl)) return;
  for (const name of [CUSTOM_KERNEL, "runWebGLProgram"]) {
    intercept(webgl, name, (original, program, inputs, ...others) => recorder.step(
      () => ({ kernel: CUSTOM_KERNEL, inputs: { ...inputs }, attrs: {} }),
      () => original(program, inputs, ...others),
    ));
  }
  intercept(webgl, "makeTensorInfo", (original, shape, ...others) => {
    recorder.watcher.beforeTexture(shape);
    return original(shape, ...others);
  });
}

/** @param {KernelRecorder} recorder @param {any} Layer */
function watchLayers(recorder, Layer) {
  intercept(Layer.prototype, "apply", /** @this {any} */ function (original, ...args) {
    const outer = recorder.layer;
    recorder.layer = this.name;
    try {
      return recorder.name(this.name, original(...args));
    } finally {
      recorder.layer = outer;
    }
  });
}
