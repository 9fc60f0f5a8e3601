// A program's own flags and backends. The run's options win over them, as over a script's.

import { intercept, watch } from "../recorder/hooks.js";

export class Settings {
  /**
   * @param {import("../recorder/kernels.js").KernelRecorder} recorder @param {any} request
   * @param {(refusal: Error) => void} onRefusal Hears of a backend that cannot start.
   */
  constructor(recorder, request, onRefusal) {
    this.recorder = recorder;
    this.request = request;
    this.onRefusal = onRefusal;
    /** The backend that should be running. */
    this.backend = request.backend ?? "webgl";
  }

  /** WebGL is left to start by itself, since tf.js reads some flags as it does. */
  async apply() {
    const { recorder, request } = this;
    const { release } = recorder;
    const { tf } = release;
    release.configure(request);
    if (this.backend !== "webgl") await release.setBackend(this.backend);
    if (request.cpuKernels) Playground.tfjs.moveToCpu(tf, request.cpuKernels);
    watch(recorder);

    const isOption = (/** @type {string} */ name) =>
      request.flags.some((/** @type {any} */ flag) => flag.name === name);
    intercept(tf.ENV, "set", (original, name, value) => {
      if (!isOption(name)) original(name, value);
      this.note({ kind: "flag", name, value });
    });
    for (const method of ["setFlags", "setFeatures"]) {
      intercept(tf.ENV, method, (original, flags) => {
        original({ ...flags });
        release.configure(request);
        for (const [name, value] of Object.entries(flags)) tf.ENV.set(name, value);
      });
    }
    intercept(tf, "setBackend", (original, name, ...others) => {
      this.note({ kind: "backend", name });
      this.backend = request.backend ?? name;
      const outcome = original(this.backend, ...others);
      watch(recorder);
      return Playground.tfjs.PACKAGED.includes(this.backend) ? this.confirmed(outcome) : outcome;
    });
  }

  /** tf.js does not say why a backend did not start. @param {Promise<boolean>} outcome */
  async confirmed(outcome) {
    const { backend, recorder: { release } } = this;
    if (await outcome.catch(() => false)) return true;
    await release.setBackend(backend).catch(this.onRefusal);
    return false;
  }

  /** @param {object} statement */
  note(statement) {
    const { isInside, statements, watcher } = this.recorder;
    if (!isInside) statements.push({ ...statement, line: watcher.line() });
  }

  /** tf.js falls back to its cpu backend with no more than a warning. @returns {Error | null} */
  refusal() {
    const { release } = this.recorder;
    const hasFallenBack = this.backend === "webgl" && release.engine.backend && !release.gl;
    return hasFallenBack ? release.failedToStart("webgl", "it failed to initialise") : null;
  }
}
