// On the page: the tf.js engine as playground/engines/tfjs calls it.
(function () {
  "use strict";
  const { services, siteFile, siteScripts, tfjs } = self.Playground;

  const SHIM = "es5/int-literal-shim.js";
  const PROGRAM = "frame/program.js";
  const MAX_IDLE_FRAMES = 2;
  // Each load of a release leaves a little behind in its frame.
  const MAX_RUNS_IN_A_FRAME = 40;
  const MIN_STATEMENTS_FOR_PROGRESS = 50;

  /** The text of releases that were fetched or picked by hand. @type {Map<string, string>} */
  const added = new Map();
  /** @type {any[]} */
  const idle = [];
  /** By run; null until its frame is made. @type {Map<string, any>} */
  const running = new Map();

  /** @returns {Promise<string[]>} */
  async function shipped() {
    return JSON.parse(await siteFile("tfjs/releases.json"));
  }

  /** Oldest first, and then the user's own builds. */
  async function available() {
    const versions = [...new Set([...(await shipped()), ...added.keys()])];
    return versions.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  }

  /** The text of a release, and of the scripts that emulate a device. @param {string} version */
  async function textsFor(version) {
    const [release, device] = await Promise.all([
      added.get(version) ?? siteFile(`tfjs/releases/${version}/tf.min.js`),
      siteScripts("device"),
    ]);
    return { release, device };
  }

  /**
   * The shim changes its frame for good, and so does a program.
   * @param {{version: string, task: string, shim?: boolean}} request
   */
  async function takeSandbox({ version, task, shim }) {
    const kind = JSON.stringify([version, task, shim]);
    const index = idle.findIndex((sandbox) => sandbox.kind === kind);
    if (index >= 0) return idle.splice(index, 1)[0];
    const [texts, ours] = await Promise.all([textsFor(version), siteScripts("frame")]);
    if (task === "program") ours.push(await siteFile(PROGRAM));
    if (shim) ours.push(await siteFile(SHIM));
    return new tfjs.Sandbox(kind, texts.release, [...texts.device, ...ours]);
  }

  /** @param {any} sandbox */
  function putBack(sandbox) {
    if (sandbox.runs >= MAX_RUNS_IN_A_FRAME) return sandbox.close();
    idle.push(sandbox);
    if (idle.length > MAX_IDLE_FRAMES) idle.shift().close();
  }

  /** Frames share a process, so one that hangs stalls the others. @param {any} sandbox */
  function discard(sandbox) {
    [sandbox, ...idle.splice(0)].forEach((each) => each.close());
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
  services["tfjs.run"] = async (request, buffers) => {
    let sandbox, isKept;
    running.set(request.run, null);
    try {
      if (!added.has(request.version) && !(await shipped()).includes(request.version)) {
        return { payload: { refusal: { kind: "release", known: await available() } }, buffers: [] };
      }
      sandbox = await takeSandbox(request);
      if (!running.has(request.run)) throw new Error("the run was stopped");
      running.set(request.run, sandbox);
      const reply = await sandbox.run(request, buffers, progressOf(request.statements?.length));
      isKept = request.task === "program";
      if (!isKept) putBack(sandbox);
      return reply;
    } catch (error) {
      if (sandbox) discard(sandbox);
      throw error;
    } finally {
      if (!isKept) running.delete(request.run);
    }
  };

  // A program's frame stays until it is stopped, since only there do its own kernels exist.
  services["tfjs.twins"] = (/** @type {any} */ request) =>
    running.get(request.run).run({ ...request, task: "twins" }, [], () => {});

  services["tfjs.stop"] = (/** @type {{run: string}} */ { run }) => {
    running.get(run)?.close();
    running.delete(run);
    return { payload: {}, buffers: [] };
  };

  services["tfjs.releases"] = async () => ({ payload: await available(), buffers: [] });

  services["tfjs.texts"] = async (/** @type {{version: string}} */ { version }) =>
    ({ payload: await textsFor(version), buffers: [] });

  services["tfjs.shim"] = async () => ({ payload: await siteFile(SHIM), buffers: [] });

  // Call this only for a click or a command line: it makes the server download something.
  services["tfjs.fetch"] = async (/** @type {{version: string}} */ { version }) => {
    if (!(await available()).includes(version)) {
      const response = await fetch("tfjs/fetch", {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ version }),
      });
      if ([400, 502].includes(response.status)) throw new Error(await response.text());
      if (!response.ok || !response.headers.get("Content-Type")?.includes("javascript")) {
        throw new Error("This site cannot fetch releases. Use `playground serve`, or drop the" +
          " release's tf.min.js on the page.");
      }
      added.set(version, await response.text());
    }
    return { payload: { version }, buffers: [] };
  };

  // Call this only for a file that the user picked: it is the one input that runs as code.
  services["tfjs.addBuild"] = (/** @type {{text: string}} */ { text }) => {
    const known = [...added].find(([name, other]) => name.startsWith("local") && other === text);
    const version = known ? known[0] : `local-${added.size + 1}`;
    added.set(version, text);
    return { payload: { version }, buffers: [] };
  };
})();
