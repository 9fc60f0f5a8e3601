// Loads a release of ONNX Runtime Web from its files, with no network, and opens sessions on it.
// It needs nothing else of ours, so that an exported page can hold it.
(function () {
  "use strict";
  /** @type {any} */
  const Playground = self.Playground || (self.Playground = {});
  const ort = Playground.ort || (Playground.ort = {});

  /** @type {Record<string, any>} */
  const ARRAYS = {
    bool: Uint8Array, float16: Uint16Array, float32: Float32Array, float64: Float64Array,
    int8: Int8Array, int16: Int16Array, int32: Int32Array, int64: BigInt64Array,
    uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, uint64: BigUint64Array,
  };

  /** @param {Blob} file @param {string} type */
  const addressOf = (file, type) => URL.createObjectURL(new Blob([file], { type }));

  /**
   * Each call of the result gives a new `ort`, since a provider keeps its shaders, and the harm of
   * an exception, from one session to the next.
   * @param {{script: Blob, wasm?: Blob, glue?: Blob}} files As in engines/ort/builds.py.
   * @returns {Promise<() => any>}
   */
  ort.loader = async ({ script, wasm, glue }) => {
    const text = `Playground.ort.release = function () {${await script.text()}\n;return ort; };`;
    document.head.append(Object.assign(document.createElement("script"), { text }));
    const binary = wasm && addressOf(wasm, "application/wasm");
    const wasmPaths = glue
      ? { wasm: binary, mjs: addressOf(glue, "text/javascript") }
      : { "ort-wasm-simd.wasm": binary };
    return () => {
      const release = ort.release.call(self);
      if (wasm) Object.assign(release.env.wasm, { numThreads: 1, wasmPaths });
      return release;
    };
  };

  /**
   * @param {any} release @param {Uint8Array} model
   * @param {{backend: string, optimization: string, layout: string, pack: boolean}} settings
   * @param {object} [more] Other session options.
   */
  ort.open = (release, model, { backend, optimization, layout, pack }, more = {}) => {
    if (pack) release.env.webgl.pack = true;
    const provider = layout === "NCHW" ? { name: backend, preferredLayout: layout } : backend;
    return release.InferenceSession.create(model,
      { executionProviders: [provider], graphOptimizationLevel: optimization, ...more });
  };

  /** @param {any} release @param {string} type @param {ArrayBuffer} data @param {number[]} shape */
  ort.tensor = (release, type, data, shape) =>
    new release.Tensor(type, new ARRAYS[type](data), shape);
})();
