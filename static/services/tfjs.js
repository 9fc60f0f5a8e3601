// On the page: the tf.js engine as playground/engines/tfjs calls it.
(function () {
  "use strict";
  const { backendScripts, Frames, releases, services, siteFile, siteScripts } = self.Playground;

  const SHIM = "es5/int-literal-shim.js";
  const PROGRAM = "frame/program.js";
  const MIN_STATEMENTS_FOR_PROGRESS = 50;

  // Each load of a release leaves a little behind in its frame.
  const frames = new Frames(releases.tfjs, { idle: 2, runs: 40 });
  /** The names of the builds that the user picked, by their text. @type {Map<string, string>} */
  const picked = new Map();

  /**
   * @typedef {object} Request
   * @property {string} version
   * @property {string} task
   * @property {Record<string, string[]>} [packages] The files of each backend that has its own.
   * @property {boolean} [shim]
   */

  /** The shim changes its frame for good, and so does a program. @param {Request} request */
  const kindOf = ({ task, shim, packages }) => [task, shim, packages];

  /** @param {Request} request @param {Promise<string | Blob>} main Its tf.min.js. */
  async function contentsFor({ version, packages, task, shim }, main) {
    const [release, backends, scripts] =
      await Promise.all([main, backendScripts(version, packages), siteScripts("device", "frame")]);
    if (task === "program") scripts.push(await siteFile(PROGRAM));
    if (shim) scripts.push(await siteFile(SHIM));
    return { release: { release, backends }, scripts };
  }

  /** Python hears of no step before the last, which a model is long in reaching.
   * @param {number} [total] Of statements. */
  function progressOf(total = 0) {
    let done = 0;
    return () => {
      if (total < MIN_STATEMENTS_FOR_PROGRESS || self.Playground.headless) return;
      done++;
      const text = done <= total ? `tf.js is at step ${done} of ${total}` : "Reading the values…";
      services["page.progress"]?.({ text, fraction: Math.min(done / (2 * total), 1) }, []);
    };
  }

  /** @param {any} request @param {ArrayBuffer[]} buffers */
  services["tfjs.run"] = (request, buffers) => frames.run(request, buffers, {
    kind: kindOf(request),
    contents: () => contentsFor(request, releases.tfjs.text(request.version)),
    onProgress: progressOf(request.statements?.length),
    isKept: request.task === "program",
  });

  services["tfjs.standBy"] = (/** @type {{requests: Request[]}} */ { requests }) => {
    frames.standBy(requests.map((request) => ({
      version: request.version,
      kind: kindOf(request),
      contents: () => contentsFor(request, releases.tfjs.file(request.version)),
    })));
    return { payload: {}, buffers: [] };
  };

  // A program's frame stays until it is stopped, since only there do its own kernels exist.
  services["tfjs.twins"] = (/** @type {any} */ request) =>
    frames.running.get(request.run).run({ ...request, task: "twins" }, [], () => {});

  // For an exported page.
  services["tfjs.texts"] = async (/** @type {Request} */ { version, packages }) => {
    const [release, backends] =
      await Promise.all([releases.tfjs.text(version), backendScripts(version, packages)]);
    return { payload: { release, backends }, buffers: [] };
  };

  services["tfjs.shim"] = async () => ({ payload: await siteFile(SHIM), buffers: [] });

  // Call this only for a file that the user picked: it is the one input that runs as code.
  services["tfjs.addBuild"] = (/** @type {{text: string}} */ { text }) => {
    const version = picked.get(text) ?? `local-${picked.size + 1}`;
    picked.set(text, version);
    releases.tfjs.add(version, new Blob([text]));
    return { payload: { version }, buffers: [] };
  };
})();
