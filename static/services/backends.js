// On the page: a backend package of tf.js as one script that fetches nothing, to follow tf.min.js.
(function () {
  "use strict";
  const { releases } = self.Playground;

  /** Each of these follows its package, as text. @type {Record<string, Function>} */
  const SETUPS = {
    // Browsers have dropped the method that the earlier releases start with.
    webgpu: function () {
      const adapters = Reflect.get(self, "GPUAdapter")?.prototype ?? {};
      adapters.requestAdapterInfo ??= /** @this {any} */ async function () {
        return this.info;
      };
    },
    // Threads need a cross-origin isolated page, so their binary is never asked for.
    wasm: function (/** @type {any} */ { wasm }, /** @type {string[]} */ [plain, simd = plain]) {
      const paths = {
        "tfjs-backend-wasm.wasm": plain,
        "tfjs-backend-wasm-simd.wasm": simd,
        "tfjs-backend-wasm-threaded-simd.wasm": "",
      };
      if (wasm.setWasmPaths) wasm.setWasmPaths(paths);
      else wasm.setWasmPath(plain);
      // The user's own paths would lead to the network.
      wasm.setWasmPaths = wasm.setWasmPath = () => {};
    },
  };

  /** @param {Blob} binary @returns {Promise<unknown>} */
  function addressOf(binary) {
    const reader = new FileReader();
    reader.readAsDataURL(new Blob([binary], { type: "application/wasm" }));
    return new Promise((resolve) => (reader.onload = () => resolve(reader.result)));
  }

  /** @param {string} version @param {string} backend @param {string[]} names Its script first. */
  async function scriptOf(version, backend, names) {
    const [script, ...binaries] =
      await Promise.all(names.map((name) => releases.tfjs.file(version, name)));
    const addresses = JSON.stringify(await Promise.all(binaries.map(addressOf)));
    return `${await script.text()}\n;(${SETUPS[backend]})(tf, ${addresses});`;
  }

  /** @param {string} version @param {Record<string, string[]>} [packages] Files, by backend. */
  self.Playground.backendScripts = (version, packages = {}) =>
    Promise.all(Object.entries(packages).map((each) => scriptOf(version, ...each)));
})();
