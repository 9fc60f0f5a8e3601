// Finds the engine that every copy of tf.js shares, and makes from it the few functions of `tf`
// that the recorder needs: a library that bundles tf.js shows no `tf`.

import { intercept } from "../recorder/hooks.js";

/** @type {any} */
const scope = self;

/** Calls back with the engine, now or as it is made. @param {(engine: any) => void} onEngine */
export function awaitEngine(onEngine) {
  if (scope._tfengine) return onEngine(scope._tfengine);
  const common = { configurable: true, enumerable: true };
  Object.defineProperty(scope, "_tfengine", {
    ...common,
    get: () => undefined,
    set(value) {
      if (!value) return;
      Object.defineProperty(scope, "_tfengine", { ...common, writable: true, value });
      onEngine(value);
    },
  });
}

/** @param {any} engine Null for a release that shows none. */
export function standIn(engine) {
  const part = (/** @type {string} */ kernel) => (/** @type {any} */ input) =>
    engine.runKernel(kernel, { input });
  return {
    ENV: engine?.ENV,
    engine: () => engine,
    getBackend: () => engine?.backendName ?? "webgl",
    getKernel: (/** @type {string} */ name) => hasKernel(engine, name),
    tidy: (/** @type {() => void} */ work) => engine.tidy(work),
    tensor: (/** @type {any[]} */ ...args) => engine.makeTensor(...args),
    complex: (/** @type {any} */ real, /** @type {any} */ imag) =>
      engine.runKernel("Complex", { real, imag }),
    real: part("Real"),
    imag: part("Imag"),
  };
}

/**
 * Release 1 keeps its registry private. A call with no inputs tells: a registered kernel throws at
 * once, and for want of one the closure runs.
 * @param {any} engine @param {string} [name]
 */
function hasKernel(engine, name) {
  const registry = scope._tfGlobals?.get("kernelRegistry");
  if (!name) return false;
  if (registry) return registry.has(`${engine.backendName}_${name}`);
  let isRegistered = true;
  const closure = () => {
    isRegistered = false;
    throw closure;
  };
  try {
    Object.getPrototypeOf(engine).runKernelFunc.call(engine, closure, undefined, null, name);
  } catch {
    // Either way it throws.
  }
  return isRegistered;
}

/** Unlike `setBackend`, this is over before the app runs again.
 * @param {any} engine @param {() => void} work */
export function onCpu(engine, work) {
  const { backendName, backendInstance } = engine;
  const cpu = engine.findBackend("cpu");
  if (!cpu) return;
  Object.assign(engine, { backendName: "cpu", backendInstance: cpu });
  try {
    work();
  } finally {
    Object.assign(engine, { backendName, backendInstance });
  }
}

/** The engine does not know its version, but `tf` or `faceapi.tf` does. @param {any} engine */
export function versionOf(engine) {
  // No getter is called, since it may do anything.
  const globals = Object.keys(scope).map((name) => Object.getOwnPropertyDescriptor(scope, name));
  for (const global of globals) {
    try {
      const tf = global?.value.tf ?? global?.value;
      const version = tf.version?.tfjs ?? tf.version_core ?? tf.version?.["tfjs-core"];
      const isOurs = typeof version === "string" && (!engine || tf.engine() === engine);
      if (isOurs) return version;
    } catch {
      // It is null, or another origin's window.
    }
  }
  return null;
}

/**
 * Sets flags, which win over the app's own for as long as it runs.
 * @param {any} environment @param {Record<string, any>} given
 * @returns {Record<string, any>} Each flag that was set, by us or by the app. It stays up to date.
 */
export function applyFlags(environment, given) {
  const set = { ...given };
  Object.assign(environment.flags, given);
  intercept(environment, "set", (original, name, own) => {
    const value = name in given ? given[name] : own;
    original(name, value);
    set[name] = value;
  });
  intercept(environment, "setFlags", (original, flags) => {
    original({ ...flags, ...given });
    for (const name of Object.keys(set)) delete set[name];
    Object.assign(set, flags, given);
  });
  return set;
}
