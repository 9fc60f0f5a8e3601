// In the frame: one run of a Graph on one newly loaded tf.js.
(function () {
  "use strict";
  const { tfjs } = self.Playground;

  const ASYNCHRONOUS_READS = ["data", "array", "buffer"];

  /**
   * @typedef {object} Result
   * @property {any} tensor
   * @property {number} step
   * @property {boolean} isFinal No later step uses it, so reading it is the user's own doing.
   * @property {boolean} isDisposed
   * @property {any} onCpu Its values as the op left them, unless it left them in a texture.
   * @property {any} values What a read gave.
   * @property {string | null} readError
   * @property {boolean} readDecides Whether that read was one that the user would make.
   * @property {object | null} layout
   */

  /**
   * @typedef {{ids: number[], backend: string, error: string | null, isView: boolean,
   *   kernels: string[]}} Step
   */

  tfjs.Session = class {
    /**
     * @param {any} release
     * @param {any} request As playground/engines/tfjs/request.py writes it.
     * @param {ArrayBuffer[]} buffers @param {() => void} onProgress
     */
    constructor(release, request, buffers, onProgress) {
      this.release = release;
      this.tf = release.tf;
      this.recorder = release.recorder;
      this.request = request;
      this.buffers = buffers;
      this.onProgress = onProgress;
      /** By tensor id. @type {Map<number, Result>} */
      this.results = new Map();
      /** @type {Step[]} */
      this.steps = [];
    }

    async start() {
      this.release.configure(this.request);
      await this.release.setBackend(this.request.backend);
      if (this.request.cpuKernels) tfjs.moveToCpu(this.tf, this.request.cpuKernels);
      const { engine } = this.release;
      const run = engine.runKernelFunc?.bind(engine);
      if (!run) return;
      engine.runKernelFunc = (/** @type {any[]} */ ...args) => {
        const name = args[0]?.kernelName ?? args[3];
        if (name && this.recorder.purpose === "op") this.steps.at(-1)?.kernels.push(name);
        return run(...args);
      };
    }

    /** @param {Set<number>} [readBeforeDisposal] Tensor ids. */
    async runScript(readBeforeDisposal = new Set()) {
      for (const statement of this.request.statements) {
        this.recorder.enter(null);
        if (statement.kind === "call") await this.call(statement);
        else if (statement.kind === "flag") this.release.setFlag(statement);
        else if (statement.kind === "backend") await this.release.setBackend(statement.name);
        else if (statement.kind === "read") await this.readAsWritten(statement);
        else this.dispose(statement.tensors, readBeforeDisposal);
        this.onProgress();
      }
      this.recorder.enter(null);
      await this.release.settle();
    }

    /** @param {any} value @returns {any} */
    decode(value) {
      if (value === null || typeof value !== "object") return value;
      if (Array.isArray(value)) return value.map((item) => this.decode(item));
      if ("tensor" in value) return this.results.get(value.tensor)?.tensor;
      if ("complex" in value) return this.tf.complex(...this.decode(value.complex));
      if ("number" in value) return Number(value.number);
      if ("numbers" in value) return Array.from(new Float64Array(this.buffers[value.numbers]));
      if ("typed" in value) {
        return new (Reflect.get(self, value.typed))(this.buffers[value.buffer].slice(0));
      }
      if (!("object" in value)) return undefined;
      const entries = Object.entries(value.object);
      return Object.fromEntries(entries.map(([key, item]) => [key, this.decode(item)]));
    }

    /** @param {any} call @returns {((...args: any[]) => any) | null} */
    functionFor({ op, chained, isKernel, inputs, node, structure, results }) {
      const { tf, release: { engine } } = this;
      if (op === "upload") return (...literals) => literals.map((args) => tf.tensor(...args));
      if (node && tf.loadGraphModel) {
        return () => tfjs.runNode(tf, this.decode(node), results.length, structure);
      }
      if (isKernel) {
        return tf.getKernel?.(op, tf.getBackend()) && ((...args) => engine.runKernel(op, ...args));
      }
      const path = op.split(".");
      const name = path.pop();
      let holder = chained ? this.results.get(inputs[0])?.tensor : tf;
      for (const key of path) holder = holder?.[key];
      if (typeof holder?.[name] !== "function") return null;
      return chained ? (receiver, ...args) => receiver[name](...args) : holder[name].bind(holder);
    }

    /** @param {any} call */
    async call(call) {
      const [index, backend] = [this.steps.length, this.tf.getBackend()];
      /** @type {Step} */
      const step = { ids: [], backend, error: null, isView: false, kernels: [] };
      this.steps.push(step);
      this.recorder.enter(index);
      if (!call.inputs.every((/** @type {number} */ id) => this.results.has(id))) return;

      const args = this.decode(call.args);
      const op = this.functionFor(call);
      if (!op) throw new tfjs.Refusal({ kind: "op", step: index });
      let tensors;
      try {
        tensors = tensorsIn(this.tf, await op(...args), call);
      } catch (error) {
        step.error = tfjs.messageOf(error);
        return;
      }
      step.ids = call.results;
      step.isView = call.inputs.some((/** @type {number} */ id) =>
        this.results.get(id)?.tensor.dataId === tensors[0]?.dataId);
      tensors.forEach((tensor, position) => {
        const id = call.results[position];
        /** @type {Result} */
        const result = {
          tensor,
          step: index,
          isFinal: call.finals.includes(id),
          isDisposed: false,
          onCpu: this.heldOnCpu(tensor),
          values: null,
          readError: null,
          readDecides: false,
          layout: this.release.layoutOf(tensor.dataId),
        };
        this.results.set(id, result);
        if (!result.onCpu) this.peek(result);
      });
    }

    /** Some releases truncate an int tensor's fractions as it is read, so those are left to a read.
     * @param {any} tensor */
    heldOnCpu({ dataId, dtype }) {
      const held = this.release.storageOf(dataId)?.values;
      return tfjs.valuesFor(dtype, held).element ? null : held;
    }

    /** @param {Result} result */
    peek(result) {
      const { dataId } = result.tensor;
      this.release.storeOf(dataId)?.peek(dataId, (/** @type {unknown} */ values) => {
        result.onCpu = values;
        this.onProgress();
      });
    }

    /** @param {{tensor: number, method: string}} read */
    async readAsWritten({ tensor, method }) {
      const result = this.results.get(tensor);
      if (!result) return;
      // Not every browser can read WebGPU synchronously.
      const waits = ASYNCHRONOUS_READS.includes(method) || this.tf.getBackend() === "webgpu";
      if (!waits) return this.read(result, "read");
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
      result.layout ??= this.release.layoutOf(result.tensor.dataId);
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
      this.release.avoidsCollisions = true;
      for (const id of ids) {
        const result = this.results.get(id);
        if (result && readFirst.has(id)) this.read(result, "read-back");
      }
      this.release.avoidsCollisions = false;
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
        this.release.avoidsCollisions = result.step !== finals[0]?.step;
        this.read(result, result.isFinal ? "read" : "read-back");
      }
      this.release.requireContext();
      for (const result of this.results.values()) {
        result.layout ??= this.release.layoutOf(result.tensor.dataId);
      }
      this.steps.forEach((step, index) => Object.assign(step, this.recorder.reportOf(index)));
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
      const steps = this.steps.map(({ ids, ...step }) =>
        ({ ...step, results: ids.flatMap((id) => this.results.get(id) ?? []).map(describe) }));
      return { ...this.release.report(), flags: flagsOf(this.tf.ENV), steps };
    }
  };

  /** As text. tf.js works a flag out when it is first asked: until then, null. @param {any} env */
  function flagsOf({ flagRegistry, flags, features, evaluateFeature }) {
    // Before 1.1 they are features, and the branches of one function.
    const names = flagRegistry ? Object.keys(flagRegistry)
      : String(evaluateFeature).match(/(?<=["'])[A-Z][A-Z\d_]+(?=["'])/g) ?? [];
    const known = flags ?? features ?? {};
    return Object.fromEntries(
      names.map((name) => [name, Object.hasOwn(known, name) ? String(known[name]) : null]));
  }

  /** @param {any} tf @param {any} returned @param {any} call @returns {any[]} */
  function tensorsIn(tf, returned, { structure, results }) {
    const wholes = Array.isArray(structure)
      ? structure.map((key) => returned?.[key])
      : [returned].flat();
    const tensors = wholes.flatMap((whole) => tfjs.partsOf(tf, whole));
    if (!tensors.every(tfjs.isReal)) {
      throw new Error("it returned something other than real tensors");
    }
    const odd = tensors.find(({ shape }) => !Array.from(shape).every(Number.isFinite));
    if (odd) throw new Error(`it returned the shape [${Array.from(odd.shape, String)}]`);
    if (tensors.length === results.length) return tensors;
    throw new Error(`it returned ${tensors.length} tensors in place of ${results.length}`);
  }

  /** @param {Result} result */
  function describe({ tensor: { shape, dtype }, values, onCpu, readError, readDecides, layout }) {
    const isUpload = values && onCpu && !readDecides;
    const found = isUpload ? tfjs.asUploaded(onCpu, values) : (values ?? onCpu);
    return { shape, dtype, ...tfjs.valuesFor(dtype, found), readError, readDecides, layout };
  }
})();
