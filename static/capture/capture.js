// One capture: this page or worker, the workers that it starts, and the file that they come to.

import { flatten, last } from "../recorder/lists.js";
import { allowSoftware, awaitContexts } from "./contexts.js";
import { applyFlags, awaitEngine } from "./engine.js";
import { writeFile } from "./file.js";
import { Guard } from "./guard.js";
import { Recording } from "./recording.js";
import { Parent, watchWorkers } from "./workers.js";

/** @typedef {{recordings: any[], errors: string[]}} Gathered */

export class Capture {
  /** @param {import("./settings.js").Settings} settings */
  constructor(settings) {
    this.settings = settings;
    this.guard = new Guard((error) => this.onFailure(error));
    /** Null until there is a sign of tf.js. @type {Recording | null} */
    this.recording = null;
    /** Our own. @type {string[]} */
    this.errors = [];
    this.busyAt = Date.now();
    /** @type {Promise<Blob> | null} */
    this.file = null;
    /** @type {Gathered | null} */
    this.own = null;
    this.parent = self.document ? null : new Parent(this);
    this.workers = watchWorkers(settings, () => this.onProgress());
    this.prepare();
  }

  /** What changes the app's run stays in force when the recording stops. */
  prepare() {
    const { guard, settings } = this;
    // @ts-expect-error It is a classic script, which the bundler runs only if we come here.
    if (settings.shim) require("../es5/int-literal-shim.js");
    if (settings.software) allowSoftware();
    if (settings.profile) {
      Playground.device.install(settings.profile, (/** @type {any} */ refusal) =>
        guard.attempt(() => this.recording?.contexts.noteRefusal(refusal)));
    }
    awaitContexts(guard, (gl) => this.start().contexts.attach(gl));
    awaitEngine((engine) => guard.attempt(() => {
      const recording = this.start();
      if (engine.ENV?.flags) recording.flags = applyFlags(engine.ENV, settings.flags);
      recording.adopt(engine);
    }));
  }

  start() {
    return (this.recording ??= new Recording(this.settings, this.guard, () => this.onProgress()));
  }

  onProgress() {
    this.busyAt = Date.now();
    this.parent?.tell();
  }

  /** @param {unknown} error */
  onFailure(error) {
    this.errors.push(Playground.tfjs.messageOf(error));
    this.recording?.noteFailure();
    console.warn("capture.js has stopped recording after an error of its own:", error);
  }

  status() {
    const statuses = this.workers.map((worker) => worker.status);
    return {
      kernels: statuses.reduce((sum, each) => sum + each.kernels, this.recording?.kernels ?? 0),
      idleMilliseconds: this.recording?.isWaiting ? 0 : Date.now() - this.busyAt,
      stopped: this.guard.isOff || statuses.some((each) => each.stopped),
      foundTfjs: Boolean(this.recording) || statuses.length > 0,
      error: this.errors[0] ?? null,
    };
  }

  /** Stops, and gives what this page or worker has recorded itself. @returns {Gathered} */
  finish() {
    if (this.own) return this.own;
    this.guard.isOff = true;
    this.own = { recordings: [], errors: this.errors };
    try {
      if (this.recording) this.own.recordings.push(this.recording.report());
    } catch (error) {
      this.errors.push(Playground.tfjs.messageOf(error));
    }
    return this.own;
  }

  /** With the workers'. @returns {Promise<Gathered>} */
  gather() {
    this.guard.isOff = true;
    const finish = () => this.finish();
    const own = Promise.resolve().then(() => this.recording?.recorder.release.settle())
      .then(finish, finish);
    return Promise.all([own, ...this.workers.map((worker) => worker.gather())])
      .then((all) => ({
        recordings: flatten(all.map((each) => each.recordings)),
        errors: flatten(all.map((each) => each.errors)),
      }));
  }

  /** Each call gives the same file. */
  stop() {
    return (this.file ??= this.gather().then(({ recordings, errors }) =>
      measureDevice().then((device) => {
        const [main] = recordings.slice().sort((a, b) => b.steps.length - a.steps.length);
        /** @type {{backend: string}[]} */
        const steps = main?.steps ?? [];
        return writeFile({
          release: main?.release ?? null,
          backend: last(steps.filter((step) => step.backend !== "cpu"))?.backend ?? null,
          flags: main?.flags ?? this.settings.flags,
          device,
          emulated: this.settings.profile?.name ?? null,
          profile: this.settings.profile,
          shim: this.settings.shim,
          userAgent: navigator.userAgent,
          contextLost: recordings.some((each) => each.contextLost),
          errors,
          recordings,
        });
      })));
  }
}

/** As the app saw it, so through any emulation. @returns {Promise<object | null>} */
function measureDevice() {
  return new Promise((resolve) => Playground.device.measure(
    (/** @type {any} */ error, /** @type {any} */ profile) => resolve(error ? null : profile),
  ));
}
