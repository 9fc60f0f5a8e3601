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

  // Each instance waits for mail from threads that it does not have, and would never be collected.
  Object.assign(Atomics, { waitAsync: () => ({ async: true, value: new Promise(() => {}) }) });

  /** @param {string} kind */
  const refusal = (kind) => ({ payload: { refusal: { kind } }, buffers: [] });

  /**
   * The model is the first buffer, and the feeds follow.
   * @param {any} release @param {any} request @param {ArrayBuffer[]} buffers @param {any} watch
   * @returns {Promise<Record<string, any>>}
   */
  async function infer(release, { settings, feeds, isLogged }, [model, ...data], watch) {
    const isProfiled = isLogged && settings.backend === "webgpu" && settings.build === "native";
    if (isLogged) Object.assign(release.env, { logLevel: "verbose", debug: true });
    const session = await ort.open(release, new Uint8Array(model), settings,
      { logSeverityLevel: isLogged ? 0 : 3, enableProfiling: isProfiled });
    watch.enter(0);
    if (isProfiled) watch.countDispatches();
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
    const { backend } = request.settings;
    if (backend === "webgpu" && !(await Reflect.get(navigator, "gpu")?.requestAdapter())) {
      return refusal("no-webgpu");
    }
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
      if (backend === "webgl" && !watch.contexts.size) return refusal("no-webgl");
      const tensors = Object.entries(outputs).filter(([, { data }]) => ArrayBuffer.isView(data));
      const recording = await watch.report(backend);
      return {
        payload: {
          outputs: tensors.map(([name, { type, dims }]) => ({ name, type, shape: dims })),
          error,
          recording,
          kernels: log.labelsOf(recording.steps.length),
          onCpu: log.isAllOnCpu ? null : log.onCpu,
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
    const onProgress = () => port.postMessage("progress");
    port.onmessage = async ({ data: { request, buffers } }) => {
      try {
        const reply = await run(await loading, request, buffers, onProgress);
        const json = JSON.stringify(reply.payload);
        port.postMessage({ json, buffers: reply.buffers }, reply.buffers);
      } catch (error) {
        port.postMessage({ error: String(error?.message ?? error) });
      }
    };
  };
})();
