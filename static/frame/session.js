// In the frame: one run of a Graph on one newly loaded tf.js.
(function () {
  "use strict";
  const { tfjs } = self.Playground;

  /** @type {Record<string, any>} */
  const ARRAY_TYPES = { float32: Float32Array, int32: Int32Array, bool: Uint8Array };
  const ASYNCHRONOUS_READS = ["data", "array", "buffer"];

  /** The run cannot start, or go on. Python words the message. */
  class Refusal extends Error {
    /** @param {{kind: string} & Record<string, unknown>} details */
    constructor(details) {
      super(details.kind);
      this.details = details;
    }
  }
  tfjs.Refusal = Refusal;
  tfjs.messageOf = (/** @type {any} */ error) => String(error?.message ?? error);

  /**
   * @typedef {object} Result
   * @property {any} tensor
   * @property {number} step
   * @property {boolean} isFinal No later step uses it, so reading it is the user's own doing.
   * @property {boolean} isDisposed
   * @property {any} onCpu Its values as the op left them, if it left them on the CPU.
   * @property {any} values What a read gave.
   * @property {string | null} readError
   * @property {boolean} readDecides Whether that read was one that the user would make.
   * @property {object | null} layout
   */

  tfjs.Session = class {
    /**
     * @param {any} tf @param {any} recorder
     * @param {any} request As playground/engines/tfjs/request.py writes it.
     * @param {ArrayBuffer[]} buffers @param {() => void} onProgress
     */
    constructor(tf, recorder, request, buffers, onProgress) {
      this.tf = tf;
      this.recorder = recorder;
      this.request = request;
      this.buffers = buffers;
      this.onProgress = onProgress;
      /** By tensor id. @type {Map<number, Result>} */
      this.results = new Map();
      /** @type {{ids: number[], error: string | null, isView: boolean, programs?: any}[]} */
      this.steps = [];
      /** @type {any} */
      this.webgl = null;
      this.renderer = "";
      this.avoidsCollisions = false;
    }

    async start() {
      if (this.hasFlag("WEBGL_CPU_FORWARD")) this.tf.ENV.set("WEBGL_CPU_FORWARD", false);
      for (const flag of this.request.flags) this.setFlag(flag);
      await this.setBackend(this.request.backend);
    }

    /** @param {string} name */
    hasFlag(name) {
      const { ENV } = this.tf;
      if (ENV.flagRegistry) return Object.hasOwn(ENV.flagRegistry, name);
      // Before 1.1 the flags are branches of one function, and asking for one would fix its value.
      return new RegExp(`["']${name.replace(/\W/g, "-")}["']`).test(String(ENV.evaluateFeature));
    }

    /** @param {{name: string, value: unknown}} flag */
    setFlag({ name, value }) {
      if (!this.hasFlag(name)) {
        const known = Object.keys(this.tf.ENV.flagRegistry ?? {});
        throw new Refusal({ kind: "flag", name, known });
      }
      this.tf.ENV.set(name, this.decode(value));
    }

    /** @param {string} name */
    async setBackend(name) {
      const { tf } = this;
      let problem = "";
      try {
        if ((await tf.setBackend(name)) === false) problem = "it failed to initialise";
      } catch (error) {
        problem = tfjs.messageOf(error);
      }
      if (problem) {
        const hasWebGL = document.createElement("canvas").getContext("webgl");
        throw new Refusal({ kind: hasWebGL ? "backend" : "no-webgl", name, problem });
      }
      if (name !== "webgl" || this.webgl) return;
      this.webgl = tf.findBackend ? tf.findBackend(name) : tf.ENV.findBackend(name);
      tfjs.watchProgramCache(this.webgl, this.recorder, () => this.avoidsCollisions);
      const gl = this.webgl.gpgpu.gl.emulation.real;
      const names = gl.getExtension("WEBGL_debug_renderer_info");
      this.renderer = gl.getParameter(names ? names.UNMASKED_RENDERER_WEBGL : gl.RENDERER);
    }

    /** @param {Set<number>} [readBeforeDisposal] Tensor ids. */
    async runScript(readBeforeDisposal = new Set()) {
      for (const statement of this.request.statements) {
        this.recorder.enter(null);
        if (statement.kind === "call") await this.call(statement);
        else if (statement.kind === "flag") this.setFlag(statement);
        else if (statement.kind === "backend") await this.setBackend(statement.name);
        else if (statement.kind === "read") await this.readAsWritten(statement);
        else this.dispose(statement.tensors, readBeforeDisposal);
        this.onProgress();
      }
    }

    /** @param {any} value @returns {any} */
    decode(value) {
      if (value === null || typeof value !== "object") return value;
      if (Array.isArray(value)) return value.map((item) => this.decode(item));
      if ("tensor" in value) return this.results.get(value.tensor)?.tensor;
      if ("number" in value) return Number(value.number);
      if ("numbers" in value) return Array.from(new Float64Array(this.buffers[value.numbers]));
      if ("typed" in value) {
        return new (Reflect.get(self, value.typed))(this.buffers[value.buffer].slice(0));
      }
      if (!("object" in value)) return undefined;
      const entries = Object.entries(value.object);
      return Object.fromEntries(entries.map(([key, item]) => [key, this.decode(item)]));
    }

    /** @param {any} call */
    async call(call) {
      const index = this.steps.length;
      /** @type {(typeof this.steps)[number]} */
      const step = { ids: [], error: null, isView: false };
      this.steps.push(step);
      this.recorder.enter(index);
      if (!call.inputs.every((/** @type {number} */ id) => this.results.has(id))) return;

      const args = this.decode(call.args);
      const path = call.op.split(".");
      const name = path.pop();
      let holder = call.chained ? args.shift() : this.tf;
      for (const key of path) holder = holder?.[key];
      if (typeof holder?.[name] !== "function") throw new Refusal({ kind: "op", step: index });
      let tensors;
      try {
        tensors = tensorsIn(await holder[name](...args), call);
      } catch (error) {
        step.error = tfjs.messageOf(error);
        return;
      }
      step.ids = call.results;
      step.isView = call.inputs.some((/** @type {number} */ id) =>
        this.results.get(id)?.tensor.dataId === tensors[0]?.dataId);
      tensors.forEach((tensor, position) => {
        const id = call.results[position];
        this.results.set(id, {
          tensor,
          step: index,
          isFinal: call.finals.includes(id),
          isDisposed: false,
          onCpu: this.storageOf(tensor)?.values,
          values: null,
          readError: null,
          readDecides: false,
          layout: this.layoutOf(tensor),
        });
      });
    }

    /** The WebGL backend's notes on a tensor; looking changes nothing. @param {any} tensor */
    storageOf({ dataId }) {
      const all = this.webgl?.texData;
      return all?.has?.(dataId) ? all.get(dataId) : null;
    }

    /** @param {any} tensor */
    layoutOf(tensor) {
      const { texture: held, isPacked } = this.storageOf(tensor) ?? {};
      const texture = this.recorder.textures.get(held?.texture ?? held);
      return texture ? { ...texture, lanes: isPacked ? 4 : 1 } : null;
    }

    /** @param {{tensor: number, method: string}} read */
    async readAsWritten({ tensor, method }) {
      const result = this.results.get(tensor);
      if (!result) return;
      if (!ASYNCHRONOUS_READS.includes(method)) return this.read(result, "read");
      this.recorder.enter(result.step, "read");
      result.readDecides = true;
      try {
        const values = await result.tensor.data();
        result.values ??= values;
      } catch (error) {
        result.readError = tfjs.messageOf(error);
      }
    }

    /** @param {Result} result @param {"read" | "read-back"} purpose */
    read(result, purpose) {
      result.layout ??= this.layoutOf(result.tensor);
      result.readDecides = purpose === "read";
      this.recorder.enter(result.step, purpose);
      try {
        const values = result.tensor.dataSync();
        result.values ??= values;
      } catch (error) {
        result.readError = tfjs.messageOf(error);
      }
      this.onProgress();
    }

    /** @param {number[]} ids @param {Set<number>} readFirst */
    dispose(ids, readFirst) {
      const results = ids.flatMap((id) => this.results.get(id) ?? []);
      this.avoidsCollisions = true;
      for (const id of ids) {
        const result = this.results.get(id);
        if (result && readFirst.has(id)) this.read(result, "read-back");
      }
      this.avoidsCollisions = false;
      for (const result of results) result.isDisposed = true;
      // An op may hand back its very input, which then lives on under its other name.
      const alive = [...this.results.values()].filter((result) => !result.isDisposed);
      for (const { tensor } of results) {
        if (!alive.some((other) => other.tensor === tensor)) tensor.dispose();
      }
    }

    /** @param {Result} result */
    isUnread({ tensor, values, readError, onCpu }) {
      // Narrow textures round a float on upload, and later steps are judged on what they had.
      const isRounded = tensor.dtype === "float32" && this.recorder.storage !== "float32";
      return !values && !readError && (!onCpu || isRounded);
    }

    /** The last step's results go first, so that they are read just as in the user's own page. */
    readAll() {
      const unread = [...this.results.values()].filter((r) => !r.isDisposed && this.isUnread(r));
      const finals = unread.filter((result) => result.isFinal).sort((a, b) => b.step - a.step);
      for (const result of [...finals, ...unread.filter(({ isFinal }) => !isFinal)]) {
        this.avoidsCollisions = result.step !== finals[0]?.step;
        this.read(result, result.isFinal ? "read" : "read-back");
      }
      if (this.webgl?.gpgpu.gl.isContextLost()) {
        throw new Error("the WebGL context was lost: the GPU was reset or ran out of memory");
      }
      for (const result of this.results.values()) result.layout ??= this.layoutOf(result.tensor);
      this.steps.forEach((step, index) => {
        step.programs = this.recorder.programsOf(this.recorder.steps[index]);
      });
    }

    disposedUnread() {
      const unread = [...this.results].filter(([, r]) => r.isDisposed && this.isUnread(r));
      return new Set(unread.map(([id]) => id));
    }

    /** @param {this} other @param {Set<number>} ids */
    adoptValues(other, ids) {
      for (const [id, result] of this.results) {
        const { values = null, readError = null } = other.results.get(id) ?? {};
        if (ids.has(id)) Object.assign(result, { values, readError });
      }
    }

    /** As playground/engines/tfjs/recording.py reads it. */
    report() {
      const steps = this.steps.map(({ ids, ...step }, index) => {
        const { draws, units, refusals, commands, readCommands } = this.recorder.steps[index];
        const results = ids.flatMap((id) => this.results.get(id) ?? []).map(describe);
        return { ...step, results, draws, units, refusals, commands, readCommands };
      });
      const { storage, sources } = this.recorder;
      return { renderer: this.renderer, storage, steps, sources: [...sources.keys()] };
    }
  };

  /** @param {any} returned @param {any} call @returns {any[]} */
  function tensorsIn(returned, { structure, results }) {
    const tensors = Array.isArray(structure)
      ? structure.map((key) => returned?.[key])
      : [returned].flat();
    if (!tensors.every((tensor) => Object.hasOwn(ARRAY_TYPES, tensor?.dtype))) {
      throw new Error("it returned something other than real tensors");
    }
    if (tensors.length === results.length) return tensors;
    throw new Error(`it returned ${tensors.length} tensors in place of ${results.length}`);
  }

  /**
   * A read-back tells how the upload rounded. Any greater harm belongs to the step that uploaded.
   * @param {Float32Array} onCpu @param {Float32Array} readBack
   */
  function asUploaded(onCpu, readBack) {
    return onCpu.map((value, index) => {
      const isRounding = Math.abs(readBack[index] - value) <= Math.abs(value) / 2 ** 10 + 2 ** -14;
      return isRounding && Number.isFinite(value) ? readBack[index] : value;
    });
  }

  /** @param {Result} result */
  function describe({ tensor: { shape, dtype }, values, onCpu, readError, readDecides, layout }) {
    const found = values && onCpu && !readDecides ? asUploaded(onCpu, values) : (values ?? onCpu);
    const Values = ARRAY_TYPES[dtype];
    const typed = !found || found instanceof Values ? found : Values.from(found);
    return { shape, dtype, values: typed ?? null, readError, readDecides, layout };
  }
})();
