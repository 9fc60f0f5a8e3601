// One loaded tf.js, with the differences between releases smoothed over.
(function () {
  "use strict";
  const { tfjs } = self.Playground;

  /** @type {Record<string, any>} */
  const ARRAY_TYPES = { float32: Float32Array, int32: Int32Array, bool: Uint8Array };
  // Of tf.js's kinds of texture, the last two are for pictures and for downloads.
  const FIRST_USAGE_OF_BYTES = 2;
  const CPU_FORWARDS = ["WEBGL_CPU_FORWARD", "WEBGPU_CPU_FORWARD"];

  /** @param {object} object @param {string} name */
  const has = (object, name) => Object.prototype.hasOwnProperty.call(object, name);

  /** The run cannot start, or go on. Python words the message. */
  class Refusal extends Error {
    /** @param {{kind: string} & Record<string, unknown>} details */
    constructor(details) {
      super(details.kind);
      this.details = details;
    }
  }
  tfjs.Refusal = Refusal;
  /** The backends that come in a package of their own. */
  tfjs.PACKAGED = ["webgpu", "wasm"];
  tfjs.messageOf = (/** @type {any} */ error) => String(error?.message ?? error);
  tfjs.isReal = (/** @type {any} */ tensor) => has(ARRAY_TYPES, tensor?.dtype);

  /**
   * The real tensors in a tensor. WebGL leaves a reshaped complex tensor's parts as they were.
   * @param {any} tf @param {any} whole
   */
  tfjs.partsOf = (tf, whole) => whole?.dtype === "complex64"
    ? [tf.real(whole), tf.imag(whole)].map((part) => part.reshape(whole.shape))
    : [whole];

  /** @param {string} dtype @param {any} values */
  tfjs.typedAs = (dtype, values) => {
    const Values = ARRAY_TYPES[dtype];
    return !values || values instanceof Values ? (values ?? null) : Values.from(values);
  };

  /**
   * A tensor's values for a reply. Where its dtype cannot hold what it gave, such as a fraction in
   * an int32 tensor, they go as they are, and `element` says so.
   * @param {string} dtype @param {any} given
   */
  tfjs.valuesFor = (dtype, given) => {
    const values = tfjs.typedAs(dtype, given);
    const isKept = !values || values === given || dtype === "float32" ||
      values.every((/** @type {number} */ value, /** @type {number} */ at) => value === +given[at]);
    return isKept ? { values } : { values: Float32Array.from(given), element: "float32" };
  };

  /**
   * A read-back tells how the upload rounded. Any greater harm belongs to the step that uploaded.
   * @param {Float32Array} onCpu @param {Float32Array} readBack
   */
  tfjs.asUploaded = (onCpu, readBack) => onCpu.map((value, index) => {
    const isRounding = Math.abs(readBack[index] - value) <= Math.abs(value) / 2 ** 10 + 2 ** -14;
    return isRounding && Number.isFinite(value) ? readBack[index] : value;
  });

  /** @param {WebGLRenderingContext} gl */
  tfjs.rendererOf = (gl) => {
    const names = gl.getExtension("WEBGL_debug_renderer_info");
    return gl.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER) ?? "";
  };

  /**
   * Typed arrays leave the JSON, for their index.
   * @param {unknown} data @param {(view: ArrayBufferView) => ArrayBufferView} [keep]
   */
  tfjs.pack = (data, keep = (view) => view) => {
    /** @type {Map<ArrayBufferView, number>} */
    const views = new Map();
    const json = JSON.stringify(data, (_, value) => {
      if (!ArrayBuffer.isView(value)) return value;
      const view = keep(value);
      if (!views.has(view)) views.set(view, views.size);
      return views.get(view);
    });
    return { json, views: [...views.keys()] };
  };

  tfjs.Release = class {
    /** @param {any} tf @param {any} recorder */
    constructor(tf, recorder) {
      this.tf = tf;
      this.recorder = recorder;
      // A program may be handed others in their place.
      this.switchTo = tf.setBackend;
      this.setFlagUnchecked = tf.ENV?.set.bind(tf.ENV);
      /** Those that have started. @type {{webgl?: any, webgpu?: any, wasm?: any, cpu?: any}} */
      this.backends = {};
      /** See stores.js. @type {any[]} */
      this.stores = [];
      this.renderer = "";
      this.avoidsCollisions = false;
    }

    /** From 1.1 until `tf.engine` came, late in 1.2, only a global has it. */
    get engine() {
      return this.tf.engine?.() ?? this.tf.ENV.engine ?? Reflect.get(self, "_tfengine");
    }

    /** The real context, beneath any emulation. */
    get gl() {
      return this.backends.webgl?.gpgpu.gl.emulation.real;
    }

    /** @param {{flags: {name: string, value: any}[]}} request */
    configure({ flags }) {
      for (const name of CPU_FORWARDS) if (this.hasFlag(name)) this.setFlagUnchecked(name, false);
      flags.forEach((flag) => this.setFlag(flag));
    }

    /** @param {string} name */
    hasFlag(name) {
      const { ENV } = this.tf;
      if (ENV.flagRegistry) return has(ENV.flagRegistry, name);
      // Before 1.1 the flags are branches of one function, and asking for one would fix its value.
      return new RegExp(`["']${name.replace(/\W/g, "-")}["']`).test(String(ENV.evaluateFeature));
    }

    /** @param {{name: string, value: any}} flag */
    setFlag({ name, value }) {
      if (!this.hasFlag(name)) {
        const known = Object.keys(this.tf.ENV.flagRegistry ?? {});
        throw new Refusal({ kind: "flag", name, known });
      }
      this.setFlagUnchecked(name, value?.number ? Number(value.number) : value);
    }

    /** A warm-up that only compiles leaves whatever was in its textures and buffers. */
    get isCompilingOnly() {
      const { flags } = this.tf.ENV ?? {};
      return Boolean(flags?.ENGINE_COMPILE_ONLY || flags?.WEBGPU_ENGINE_COMPILE_ONLY);
    }

    /** @param {string} name */
    async setBackend(name) {
      if (tfjs.PACKAGED.indexOf(name) >= 0) await this.requirePackaged(name);
      let problem = "";
      try {
        if ((await this.switchTo(name)) === false) problem = "it failed to initialise";
      } catch (error) {
        problem = tfjs.messageOf(error);
      }
      if (problem) throw this.failedToStart(name, problem);
      this.noteBackends();
    }

    /** With no WebGPU, its package registers nothing. @param {string} name */
    async requirePackaged(name) {
      const { gpu } = /** @type {any} */ (navigator);
      if (name === "webgpu" && !this.backends.webgpu && !(await gpu?.requestAdapter())) {
        throw new Refusal({ kind: "no-webgpu" });
      }
      if (!this.tf.findBackendFactory?.(name)) throw new Refusal({ kind: "no-package", name });
    }

    /** @param {string} name @param {string} problem */
    failedToStart(name, problem) {
      const lacksWebGL = name === "webgl" && !document.createElement("canvas").getContext("webgl");
      return new Refusal({ kind: lacksWebGL ? "no-webgl" : "backend", name, problem });
    }

    /** Takes up the backends that have started, without starting any. */
    noteBackends() {
      const { ENV } = this.tf;
      const started = this.tf.engine?.().registry ?? ENV.registry ?? ENV.backends ??
        this.engine.registry;
      const named = (/** @type {string} */ name) => started[name]?.backend ?? started[name];
      // A library may register the WebGL backend under a name of its own.
      const webgl = Object.keys(started).map(named).filter((each) => each?.gpgpu).pop();
      const [webgpu, wasm, cpu] = ["webgpu", "wasm", "cpu"].map(named);
      const known = this.backends;
      this.backends = { webgl, webgpu, wasm, cpu };
      if (wasm && wasm !== known.wasm) this.stores.push(new tfjs.WasmStore(wasm));
      if (webgpu && webgpu !== known.webgpu) {
        const { recorder } = this;
        recorder.webgpu ??= new self.Playground.WebGpuWatcher(recorder.intercept,
          (/** @type {number[]} */ ...place) => recorder.editOf(...place)?.source);
        this.stores.push(new tfjs.WebGpuStore(webgpu, recorder.webgpu));
      }
      if (webgl && webgl !== known.webgl) {
        this.recorder.attach(webgl.gpgpu.gl);
        tfjs.watchProgramCache(webgl, this.recorder, () => this.avoidsCollisions);
        this.renderer = tfjs.rendererOf(this.gl);
      }
      return this.backends;
    }

    /** A backend's notes on a tensor; looking changes nothing. @param {object} dataId */
    storageOf(dataId) {
      const { webgl, cpu } = this.backends;
      return [webgl?.texData, cpu?.data].find((all) => all?.has?.(dataId))?.get(dataId) ??
        this.storeOf(dataId)?.notesOn(dataId) ?? null;
    }

    /** For a tensor of the webgpu or wasm backend. @param {object} dataId */
    storeOf(dataId) {
      return this.stores.find((store) => store.notesOn(dataId));
    }

    /** Resolves once WebGPU has given every value, log and error. */
    settle() {
      for (const store of this.stores) store.flush?.();
      return Promise.resolve(this.recorder.webgpu?.settle());
    }

    /** @param {object} dataId */
    layoutOf(dataId) {
      const notes = this.storageOf(dataId);
      if (!notes?.texture) return null;
      const texture = this.recorder.textures.get(notes.texture.texture ?? notes.texture) ??
        this.textureBy(notes);
      return texture && { ...texture, lanes: notes.isPacked ? 4 : 1 };
    }

    /** For a texture that was made before the recorder came. @param {any} notes */
    textureBy({ texture, texShape, isPacked, usage }) {
      if (!texShape || usage >= FIRST_USAGE_OF_BYTES) return null;
      const [height, width] = texture.texShape ??
        texShape.map((/** @type {number} */ side) => Math.ceil(side / (isPacked ? 2 : 1)));
      const isNarrow = this.tf.ENV.flags?.WEBGL_RENDER_FLOAT32_ENABLED === false;
      return { width, height, format: isNarrow ? "rgba16f" : "rgba32f" };
    }

    /** After a lost context or a blank read the values mean nothing, so none is reported. */
    requireContext() {
      if (this.gl?.isContextLost()) {
        throw new Error("the WebGL context was lost: the GPU was reset or ran out of memory");
      }
      if (this.stores.some((each) => each.doubtfulReads)) throw new Refusal({ kind: "sync-read" });
    }

    /** What a recording says of the whole run. Ask after `settle` and each step's `reportOf`. */
    report() {
      const { renderer, recorder: { storage, sources, webgpu } } = this;
      return { renderer, storage, sources: [...sources.keys()], webgpu: webgpu?.report() ?? null };
    }
  };
})();
