// On the page: the ONNX Runtime Web engine as playground/engines/ort calls it.
(function () {
  "use strict";
  const { Frames, releases, services, siteScripts } = self.Playground;

  // A frame is slow to give back the memory of a run's WebAssembly.
  const MAX_BYTES_IN_A_KEPT_FRAME = 2 ** 24;

  const frames = new Frames(releases.ort);

  /** @param {{version: string, files: Record<string, string>}} request Names, by their role. */
  async function filesFor({ version, files }) {
    const loaded = Object.entries(files)
      .map(async ([role, name]) => [role, await releases.ort.file(version, name)]);
    return Object.fromEntries(await Promise.all(loaded));
  }

  /** @param {any} request @param {ArrayBuffer[]} buffers */
  services["ort.run"] = (request, buffers) => frames.run(request, buffers, {
    kind: request.files,
    async contents() {
      const [release, scripts] = await Promise.all([filesFor(request), siteScripts("device", "ort")]);
      return { release, scripts };
    },
    onProgress() {},
    isSpent: buffers[0].byteLength > MAX_BYTES_IN_A_KEPT_FRAME,
  });

  // For an exported page: the loader's text, and a buffer for each of `files`.
  services["ort.files"] = async (/** @type {any} */ request) => ({
    payload: await self.Playground.siteFile("ort/load.js"),
    buffers: await Promise.all(Object.values(await filesFor(request)).map((f) => f.arrayBuffer())),
  });
})();
