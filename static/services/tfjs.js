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
   * The text of a release, of its backend packages, and of the scripts that emulate a device.
   * @param {{version: string, packages?: Record<string, string[]>}} request
   */
  async function textsFor({ version, packages }) {
    const [release, backends, device] = await Promise.all(
      [releases.tfjs.text(version), backendScripts(version, packages), siteScripts("device")]);
    return { release, backends, device };
  }

  /** @param {{version: string, task: string, shim?: boolean}} request */
  async function contentsFor(request) {
    const { task, shim } = request;
    const [{ device, ...release }, ours] =
      await Promise.all([textsFor(request), siteScripts("frame")]);
    if (task === "program") ours.push(await siteFile(PROGRAM));
    if (shim) ours.push(await siteFile(SHIM));
    return { release, scripts: [...device, ...ours] };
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
    // The shim changes its frame for good, and so does a program.
    kind: [request.task, request.shim, request.packages],
    contents: () => contentsFor(request),
    onProgress: progressOf(request.statements?.length),
    isKept: request.task === "program",
  });

  // A program's frame stays until it is stopped, since only there do its own kernels exist.
  services["tfjs.twins"] = (/** @type {any} */ request) =>
    frames.running.get(request.run).run({ ...request, task: "twins" }, [], () => {});

  services["tfjs.texts"] = async (/** @type {{version: string}} */ request) =>
    ({ payload: await textsFor(request), buffers: [] });

  services["tfjs.shim"] = async () => ({ payload: await siteFile(SHIM), buffers: [] });

  // Call this only for a file that the user picked: it is the one input that runs as code.
  services["tfjs.addBuild"] = (/** @type {{text: string}} */ { text }) => {
    const version = picked.get(text) ?? `local-${picked.size + 1}`;
    picked.set(text, version);
    releases.tfjs.add(version, new Blob([text]));
    return { payload: { version }, buffers: [] };
  };
})();
