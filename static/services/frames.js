// On the page: a library's sandboxed frames, at work or kept warm for the next run.
(function () {
  "use strict";
  const { Sandbox, services } = self.Playground;

  /**
   * @typedef {object} Plan
   * @property {unknown} kind Runs of one kind and version can use the same frame.
   * @property {() => Promise<{release: unknown, scripts: string[]}>} contents Of a new frame.
   * @property {() => void} onProgress
   * @property {boolean} [isKept] Whether the frame stays with this run until that is stopped.
   */

  /** @param {string} version @param {unknown} kind */
  const keyOf = (version, kind) => JSON.stringify([version, kind]);
  /** @param {any[]} sandboxes */
  const closeAll = (sandboxes) => sandboxes.forEach((each) => each.close());

  self.Playground.Frames = class {
    /**
     * @param {any} releases
     * @param {{idle: number, runs: number}} most How many frames wait, and how often each is used.
     */
    constructor(releases, most) {
      this.releases = releases;
      this.most = most;
      /** @type {any[]} */
      this.idle = [];
      /** Made for runs that are to come. @type {any[]} */
      this.standing = [];
      /** By run; null until its frame is made. @type {Map<string, any>} */
      this.running = new Map();
      services[`${releases.key}.stop`] = (/** @type {{run: string}} */ { run }) => {
        this.running.get(run)?.close();
        this.running.delete(run);
        return { payload: {}, buffers: [] };
      };
    }

    /**
     * @param {{run: string, version: string}} request @param {ArrayBuffer[]} buffers
     * @param {Plan} plan
     */
    async run(request, buffers, plan) {
      let sandbox, isKept;
      this.running.set(request.run, null);
      try {
        const known = await this.releases.available();
        if (!known.includes(request.version)) {
          return { payload: { refusal: { kind: "release", known } }, buffers: [] };
        }
        sandbox = await this.take(keyOf(request.version, plan.kind), plan);
        if (!this.running.has(request.run)) throw new Error("the run was stopped");
        this.running.set(request.run, sandbox);
        const reply = await sandbox.run(request, buffers, plan.onProgress);
        isKept = plan.isKept;
        if (!isKept) this.putBack(sandbox);
        return reply;
      } catch (error) {
        // Frames share a process, so one that hangs stalls the others.
        if (sandbox) closeAll([sandbox, ...this.idle.splice(0), ...this.standing.splice(0)]);
        throw error;
      } finally {
        if (!isKept) this.running.delete(request.run);
      }
    }

    /**
     * Starts on frames for runs that are to come, in place of those that still wait for theirs.
     * @param {({version: string} & Pick<Plan, "kind" | "contents">)[]} wanted
     */
    standBy(wanted) {
      closeAll(this.standing);
      const standing = (this.standing = /** @type {any[]} */ ([]));
      for (const { version, kind, contents } of wanted) {
        contents().then((loaded) => {
          if (this.standing !== standing) return;
          standing.push(new Sandbox(this.releases, keyOf(version, kind), loaded));
        }, () => {}); // The run that needs a file says why it cannot be loaded.
      }
    }

    /** @param {string} kind @param {Plan} plan */
    async take(kind, plan) {
      for (const waiting of [this.idle, this.standing]) {
        const index = waiting.findIndex((sandbox) => sandbox.kind === kind);
        if (index >= 0) return waiting.splice(index, 1)[0];
      }
      return new Sandbox(this.releases, kind, await plan.contents());
    }

    /** @param {any} sandbox */
    putBack(sandbox) {
      if (sandbox.runs >= this.most.runs) return sandbox.close();
      this.idle.push(sandbox);
      if (this.idle.length > this.most.idle) this.idle.shift().close();
    }
  };
})();
