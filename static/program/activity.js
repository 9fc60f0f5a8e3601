// Knows whether a program still waits for something. People rarely await their `main()`, so the
// end of its text is not the end of its work.

import { intercept } from "../recorder/hooks.js";

const { setTimeout: later, clearTimeout: cancel } = self;
const POLL_MILLISECONDS = 10;

export class Activity {
  constructor() {
    /** @type {Set<unknown>} */
    this.timers = new Set();
    this.promises = 0;
  }

  get isIdle() {
    return !this.timers.size && !this.promises;
  }

  /** Call it before tf.js loads, which keeps the `requestAnimationFrame` that it finds. */
  watch() {
    const { timers } = this;
    intercept(self, "setTimeout", (original, callback, ...others) => {
      const once = (/** @type {any[]} */ ...args) => (timers.delete(id), callback(...args));
      const id = original(typeof callback === "function" ? once : callback, ...others);
      if (typeof callback === "function") timers.add(id);
      return id;
    });
    intercept(self, "setInterval", (original, ...args) => {
      const id = original(...args);
      timers.add(id);
      return id;
    });
    self.clearTimeout = self.clearInterval = self.cancelAnimationFrame = (id = 0) => {
      timers.delete(id);
      cancel(id);
    };
    // A hidden frame is never painted.
    self.requestAnimationFrame = (callback) => setTimeout(() => callback(performance.now()));
    const prototypeOf = (/** @type {string} */ name) => Reflect.get(self, name)?.prototype;
    /** @type {[object, string[]][]} */
    const natives = [
      [self, ["createImageBitmap"]],
      [HTMLImageElement.prototype, ["decode"]],
      [Blob.prototype, ["arrayBuffer", "text"]],
      [Response.prototype, ["arrayBuffer", "blob", "json", "text"]],
      [WebAssembly, ["instantiate", "instantiateStreaming"]],
      [prototypeOf("GPU"), ["requestAdapter"]],
      [prototypeOf("GPUAdapter"), ["requestDevice"]],
      [prototypeOf("GPUBuffer"), ["mapAsync"]],
      [prototypeOf("GPUDevice"), ["createComputePipelineAsync"]],
      [prototypeOf("GPUQueue"), ["onSubmittedWorkDone"]],
    ];
    for (const [holder, names] of natives) {
      for (const name of names) intercept(holder, name, (run, ...args) => this.track(run(...args)));
    }
  }

  /** @template T @param {Promise<T>} promise */
  track(promise) {
    this.promises++;
    // The new promise is the one to hand on, so that a rejection nobody handles is still heard.
    return promise.finally(() => this.promises--);
  }

  /** @param {() => boolean} isOver Asked whenever the program lets go of the thread. */
  async until(isOver) {
    while (!isOver()) await new Promise((resolve) => later(resolve, POLL_MILLISECONDS));
  }

  halt() {
    this.timers.forEach((id) => cancel(/** @type {number} */ (id)));
  }
}
