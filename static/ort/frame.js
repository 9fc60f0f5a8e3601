// In the frame: runs one model on a newly loaded ONNX Runtime Web, and says what it saw.
(function () {
  "use strict";
  const { ort } = self.Playground;

  // Every run starts the same binary afresh, and compiling it takes far longer than that.
  /** @type {Promise<WebAssembly.Module>} */
  let compiled;
  WebAssembly.instantiateStreaming = async (response, imports) => {
    const module = await (compiled ??= WebAssembly.compileStreaming(response));
    return { module, instance: await WebAssembly.instantiate(module, imports) };
  };

  /** @param {string} backend @returns {Promise<string | undefined>} */
  async function lackOf(backend) {
    if (backend === "webgpu" && !(await Reflect.get(navigator, "gpu")?.requestAdapter())) {
      return "no-webgpu";
    }
  }

  /**
   * The model is the first buffer, and the feeds follow.
   * @param {any} release @param {any} request @param {ArrayBuffer[]} buffers @param {any} watch
   * @returns {Promise<Record<string, any>>}
   */
  async function infer(release, { settings, feeds, names }, [model, ...data], watch) {
    const isProfiled = names && settings.backend === "webgpu" && settings.build === "native";
    if (names) Object.assign(release.env, { logLevel: "verbose", debug: true });
    const session = await ort.open(release, new Uint8Array(model), settings,
      { logSeverityLevel: names ? 0 : 3, enableProfiling: isProfiled });
    if (isProfiled) watch.countDispatches();
    else watch.enter(0);
    try {
      return await session.run(Object.fromEntries(feeds.map(
        (/** @type {any} */ { name, type, shape }, /** @type {number} */ index) =>
          [name, ort.tensor(release, type, data[index], shape)])));
    } finally {
      if (isProfiled) await session.endProfiling();
    }
  }

  /**
   * @param {() => any} load @param {any} request @param {ArrayBuffer[]} buffers
   * @param {() => void} onProgress
   */
  async function run(load, request, buffers, onProgress) {
    const lack = await lackOf(request.settings.backend);
    if (lack) return { payload: { refusal: { kind: lack } }, buffers: [] };
    const watch = new ort.Watch(request);
    const log = new ort.Log((/** @type {number} */ index) => (watch.enter(index), onProgress()));
    let [outputs, error] = [{}, /** @type {string | null} */ (null)];
    try {
      outputs = await infer(load(), request, buffers, watch);
    } catch (thrown) {
      // An exception of C++ comes as a bare number.
      error = thrown?.message ?? (log.lastError || `exception ${thrown}`);
    }
    try {
      const tensors = Object.entries(outputs).filter(([, { data }]) => ArrayBuffer.isView(data));
      const { kernels, onCpu, isAllOnCpu } = log;
      return {
        payload: {
          outputs: tensors.map(([name, { type, dims }]) => ({ name, type, shape: dims })),
          error, kernels, onCpu, isAllOnCpu, ...(await watch.report()), debug: self.DEBUG,
        },
        buffers: tensors.map(([, { data }]) => data.slice().buffer),
      };
    } finally {
      watch.close();
    }
  }

  /** @param {MessagePort} port @param {any} files */
  ort.serve = (port, files) => {
    const loading = ort.loader(files);
    port.onmessage = async ({ data: { request, buffers } }) => {
      self.DEBUG = request.debug && [];
      try {
        const reply = await run(await loading, request, buffers, () => port.postMessage("progress"));
        const json = JSON.stringify(reply.payload);
        port.postMessage({ json, buffers: reply.buffers }, reply.buffers);
      } catch (error) {
        port.postMessage({ error: String(error?.message ?? error) });
      }
    };
  };
})();
