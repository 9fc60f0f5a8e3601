// Compiles a pasted WGSL shader on this browser's WebGPU.
(function () {
  "use strict";

  self.Playground.services["wgsl.compile"] = async (/** @type {{source: string}} */ { source }) => {
    const adapter = await Reflect.get(navigator, "gpu")?.requestAdapter();
    if (!adapter) return { payload: null, buffers: [] };
    const device = await adapter.requestDevice({ requiredFeatures: [...adapter.features] });
    device.pushErrorScope("validation");
    const { messages } = await device.createShaderModule({ code: source }).getCompilationInfo();
    const ok = !(await device.popErrorScope());
    device.destroy();
    const log = messages.map((/** @type {any} */ { lineNum, linePos, type, message }) =>
      `${lineNum}:${linePos} ${type}: ${message.trim()}`).join("\n");
    return { payload: { ok, log, hasF16: adapter.features.has("shader-f16") }, buffers: [] };
  };
})();
