// On the page: the ONNX Runtime Web engine as playground/engines/ort calls it.
(function () {
  "use strict";
  const { Frames, releases, services, siteScripts } = self.Playground;

  // One for each build. The browser goes on optimising a binary for many seconds after its first
  // run, and a frame that closes meanwhile stalls the others.
  const frames = new Frames(releases.ort, { idle: 4, runs: 1000 });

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
      const [release, scripts] =
        await Promise.all([filesFor(request), siteScripts("device", "ort")]);
      return { release, scripts };
    },
    onProgress() {},
  });

  // For an exported page: the loader's text, and a buffer for each of `files`.
  services["ort.files"] = async (/** @type {any} */ request) => ({
    payload: await self.Playground.siteFile("ort/load.js"),
    buffers: await Promise.all(Object.values(await filesFor(request)).map((f) => f.arrayBuffer())),
  });
})();
