// Notes what each step does to a WebGPU device, and puts the user's edits in place. It knows
// nothing of the library that drives the device. playground/engines/webgpu.py reads its report.
(function () {
  "use strict";

  /**
   * @typedef {object} Shader
   * @property {any} module
   * @property {string} source
   * @property {string} original The library's own text, which differs if `source` is an edit.
   * @property {boolean} ok
   * @property {string} log
   * @property {number | null} firstStep
   */
  /**
   * @typedef {object} Pipeline
   * @property {Shader} shader
   * @property {any} handle
   * @property {(source: string) => Pipeline} withSource The same with other text, made once.
   */
  /**
   * @typedef {object} Step
   * @property {number} index
   * @property {Shader[]} shaders In order of first use.
   * @property {number} dispatches
   * @property {string[]} errors What the browser refused, apart from shaders.
   * @property {boolean} isDiscarded Its work was in a command buffer that the browser refused.
   */
  /** @typedef {(...args: any[]) => any} Method */

  self.Playground.WebGpuWatcher = class {
    /**
     * @param {(object: any, name: string, replacement: Method) => void} intercept See recorder.js.
     * @param {(step: number, program: number, original: string) => string | undefined} editOf
     */
    constructor(intercept, editOf) {
      this.intercept = intercept;
      this.editOf = editOf;
      /** @type {any[]} */
      this.devices = [];
      /** Why a device was lost, if one was. @type {string | null} */
      this.loss = null;
      /** @type {Step[]} */
      this.steps = [];
      /** Null while nothing is being recorded. @type {Step | null} */
      this.step = null;
      /** Hears of each dispatch, and may `enter` the next step. @type {(() => void) | null} */
      this.afterDispatch = null;
      /** By module. @type {WeakMap<object, Shader>} */
      this.shaders = new WeakMap();
      /** By the handle that the library has. @type {WeakMap<object, Pipeline>} */
      this.pipelines = new WeakMap();
      /** How many error scopes the library has open. */
      this.scopes = 0;
      /** The answers that the browser still owes. @type {Set<Promise<unknown>>} */
      this.pending = new Set();
    }

    /** @param {number | null} index */
    enter(index) {
      this.step = index === null ? null : (this.steps[index] ??=
        { index, shaders: [], dispatches: 0, errors: [], isDiscarded: false });
    }

    /** The report waits for this too. @param {Promise<unknown>} answer */
    expect(answer) {
      /** @type {Promise<unknown>} */
      const heard = answer.catch(() => {}).then(() => this.pending.delete(heard));
      this.pending.add(heard);
    }

    /** Call it before the device makes its first shader. @param {any} device */
    attach(device) {
      if (this.devices.indexOf(device) >= 0) return;
      this.devices.push(device);
      device.lost.then((/** @type {any} */ { reason, message }) => {
        if (reason !== "destroyed") this.loss ??= message;
      });
      const attempt = this.watchErrors(device);
      this.watchPipelines(device, attempt);
      this.intercept(device, "createCommandEncoder", (original, ...args) =>
        this.watchEncoder(original(...args), attempt));
      for (const [object, name] of [
        [device, "createBuffer"], [device, "createBindGroup"],
        [device.queue, "writeBuffer"], [device.queue, "submit"],
      ]) {
        this.intercept(object, name, (original, ...args) => {
          const { step } = this;
          return attempt(() => original(...args), (message) => step?.errors.push(message));
        });
      }
    }

    /**
     * WebGPU throws nothing: an error comes later, to the innermost scope. The library still gets
     * each one, in its own scope or as an event.
     * @typedef {<T>(call: () => T, onError: (message: string) => void) => T} Attempt
     * @param {any} device @returns {Attempt}
     */
    watchErrors(device) {
      const [push, pop] = [device.pushErrorScope.bind(device), device.popErrorScope.bind(device)];
      this.intercept(device, "pushErrorScope", (original, kind) => (this.scopes++, original(kind)));
      this.intercept(device, "popErrorScope", (original) => {
        const [{ step }, outcome] = [this, original()];
        this.scopes = Math.max(this.scopes - 1, 0);
        this.expect(outcome.then((/** @type {any} */ e) => e && step?.errors.push(e.message)));
        return outcome;
      });
      return (call, onError) => {
        if (this.scopes) return call();
        push("validation");
        try {
          return call();
        } finally {
          this.expect(pop().then((/** @type {any} */ error) => {
            if (!error) return;
            onError(error.message);
            const ErrorEvent = Reflect.get(self, "GPUUncapturedErrorEvent");
            device.dispatchEvent(new ErrorEvent("uncapturederror", { error }));
          }));
        }
      };
    }

    /** @param {any} device @param {Attempt} attempt */
    watchPipelines(device, attempt) {
      const createModule = device.createShaderModule.bind(device);
      const createPipeline = device.createComputePipeline.bind(device);

      /** @type {(descriptor: object, source: string, original: string) => Shader} */
      const compile = (descriptor, source, original) => {
        const module = attempt(() => createModule({ ...descriptor, code: source }), () => {});
        const shader = { module, source, original, ok: true, log: "", firstStep: null };
        this.shaders.set(module, shader);
        this.expect(module.getCompilationInfo().then((/** @type {any} */ { messages }) => {
          if (messages.length) shader.log = messages.map(logLine).join("\n");
          shader.ok &&= messages.every((/** @type {any} */ { type }) => type !== "error");
        }));
        return shader;
      };
      /** What the compiler said comes first: the pipeline's error would only point at that.
       * @param {Shader} shader @returns {(message: string) => void} */
      const refusalOf = (shader) => (message) => {
        if (shader.ok) shader.log = `${shader.log}\n${message}`.trim();
        shader.ok = false;
      };
      /** @param {any} descriptor @param {Shader} shader @param {any} handle */
      const adopt = (descriptor, shader, handle) => {
        /** @type {Map<string, Pipeline>} */
        const variants = new Map();
        /** @type {Pipeline["withSource"]} */
        const withSource = (source) => {
          if (!variants.has(source)) {
            const other = compile({}, source, shader.original);
            const own = { ...descriptor, compute: { ...descriptor.compute, module: other.module } };
            const made = attempt(() => createPipeline(own), refusalOf(other));
            variants.set(source, { shader: other, handle: made, withSource });
          }
          return /** @type {Pipeline} */ (variants.get(source));
        };
        variants.set(shader.source, { shader, handle, withSource });
        this.pipelines.set(handle, withSource(shader.source));
        this.intercept(handle, "getBindGroupLayout", (original, group) => {
          const used = this.pipelineFor(handle);
          return used === handle ? original(group) : used.getBindGroupLayout(group);
        });
        return handle;
      };

      this.intercept(device, "createShaderModule", (_, descriptor) =>
        this.noteUse(compile(descriptor, this.sourceFor(descriptor.code), descriptor.code)).module);
      this.intercept(device, "createComputePipeline", (original, descriptor) => {
        const shader = this.shaders.get(descriptor.compute.module);
        if (!shader) return original(descriptor);
        return adopt(descriptor, shader, attempt(() => original(descriptor), refusalOf(shader)));
      });
      this.intercept(device, "createComputePipelineAsync", (original, descriptor) => {
        const [shader, made] = [this.shaders.get(descriptor.compute.module), original(descriptor)];
        if (!shader) return made;
        this.expect(made.then(
          (/** @type {any} */ handle) => adopt(descriptor, shader, handle),
          (/** @type {Error} */ error) => refusalOf(shader)(error.message),
        ));
        return made;
      });
    }

    /** @param {any} encoder @param {Attempt} attempt */
    watchEncoder(encoder, attempt) {
      /** @type {Step[]} */
      const steps = [];
      this.intercept(encoder, "beginComputePass", (begin, ...options) => {
        const pass = begin(...options);
        this.intercept(pass, "setPipeline", (original, own) => original(this.pipelineFor(own)));
        for (const name of ["dispatchWorkgroups", "dispatchWorkgroupsIndirect"]) {
          this.intercept(pass, name, (original, ...args) => {
            original(...args);
            if (!this.step) return;
            this.step.dispatches++;
            steps.push(this.step);
            this.afterDispatch?.();
          });
        }
        return pass;
      });
      this.intercept(encoder, "finish", (original, ...args) => {
        const last = steps[steps.length - 1] ?? this.step;
        return attempt(() => original(...args), (message) => {
          last?.errors.push(message);
          for (const step of steps) step.isDiscarded = true;
        });
      });
      return encoder;
    }

    /** An edit is for one step: the others get the library's text. @param {string} original */
    sourceFor(original) {
      if (!this.step) return original;
      const { index, shaders } = this.step;
      const used = shaders.find((shader) => shader.original === original);
      return used?.source ?? this.editOf(index, shaders.length, original) ?? original;
    }

    /** The one that this step is to use in its place. @param {object} handle @returns {any} */
    pipelineFor(handle) {
      const known = this.pipelines.get(handle);
      if (!known) return handle;
      const pipeline = known.withSource(this.sourceFor(known.shader.original));
      this.noteUse(pipeline.shader);
      return pipeline.handle;
    }

    /** @param {Shader} shader */
    noteUse(shader) {
      const { step } = this;
      if (step && step.shaders.indexOf(shader) < 0) step.shaders.push(shader);
      shader.firstStep ??= step?.index ?? null;
      return shader;
    }

    /** Resolves once the browser has said all that it will. @returns {Promise<unknown>} */
    settle() {
      return Promise.all(this.pending).then(() => this.pending.size && this.settle());
    }

    /** Ask after `settle`. Null if there was no device. */
    report() {
      const [device] = this.devices;
      if (!device) return null;
      /** @type {Map<Shader, number>} */
      const numbers = new Map();
      const numberOf = (/** @type {Shader} */ shader) =>
        numbers.get(shader) ?? numbers.set(shader, numbers.size).size - 1;
      const steps = this.steps.filter(Boolean)
        .map((step) => ({ ...step, shaders: step.shaders.map(numberOf) }));
      const { vendor, architecture, description } = device.adapterInfo ?? {};
      return {
        adapter: description || [vendor, architecture].filter(Boolean).join(" "),
        hasF16: device.features.has("shader-f16"),
        loss: this.loss,
        shaders: [...numbers.keys()].map(({ source, original, ok, log, firstStep }) =>
          ({ source, original: original === source ? null : original, ok, log, firstStep })),
        steps,
      };
    }
  };

  /** As playground/glsl/driver_log.py reads it. @param {any} entry */
  function logLine({ lineNum, linePos, type, message }) {
    return `${lineNum}:${linePos} ${type}: ${message.trim()}`;
  }
})();
