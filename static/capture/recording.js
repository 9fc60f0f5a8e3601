// The recording of one page or worker: it watches the recorder that programs use.

import { encode } from "../recorder/arguments.js";
import { BACKEND_METHOD, CUSTOM_KERNEL, watch } from "../recorder/hooks.js";
import { KernelRecorder } from "../recorder/kernels.js";
import { mapValues } from "../recorder/lists.js";
import { twinOf } from "../recorder/twins.js";
import { ContextRecorder } from "./contexts.js";
import { onCpu, standIn, versionOf } from "./engine.js";
import { placeIn, takeStack } from "./places.js";

const SHADERS = "shaders";
// These have nothing to compare with: they are random, or bring their own shader or picture.
const NO_TWIN = new RegExp(`^(${SHADERS}|${CUSTOM_KERNEL}|FromPixels|Draw|Multinomial)$`);
const TWIN_MILLISECONDS = 5000;

export class Recording {
  /**
   * @param {import("./settings.js").Settings} settings @param {import("./guard.js").Guard} guard
   * @param {() => void} onProgress
   */
  constructor(settings, guard, onProgress) {
    this.settings = settings;
    this.guard = guard;
    this.onProgress = onProgress;
    this.contexts = new ContextRecorder(guard, (isNew) => this.beforeGlWork(isNew));
    /** @type {any} */
    this.engine = null;
    this.recorder = this.newRecorder();
    /** The flags that were set. @type {Record<string, any>} */
    this.flags = {};
    /** A step's `line` is an index into these until the report. @type {Error[]} */
    this.stacks = [];
    this.kernels = 0;
    this.pendingReads = 0;
    /** How much was recorded before the latest step, which an error of ours may have cut short. */
    this.whole = { steps: 0, statements: 0 };
    /** Why it stopped, if not because it was asked to. @type {string | null} */
    this.ending = null;
  }

  newRecorder() {
    const release = new Playground.tfjs.Release(standIn(this.engine), this.contexts);
    const recorder = new KernelRecorder(release, this);
    recorder.ledger.budget = this.settings.budgetMegabytes * 2 ** 20;
    return recorder;
  }

  /** @param {any} engine */
  adopt(engine) {
    // Without kernels by name, there are only the shaders to record.
    if (!engine.runKernelFunc) return;
    const { steps, statements } = this.recorder;
    this.engine = engine;
    this.recorder = Object.assign(this.newRecorder(), { steps, statements });
    watch(this.recorder);
    this.guard.intercept(this.recorder, "step", (original, describe, run) =>
      this.recorder.release.isCompilingOnly ? run() : original(describe, run));
  }

  line() {
    return this.stacks.push(takeStack()) - 1;
  }

  beforeStep() {
    const { steps, statements } = this.recorder;
    this.contexts.settle();
    this.whole = { steps: steps.length, statements: statements.length };
    this.kernels++;
  }

  beforeKernel() {}

  beforeTexture() {}

  afterStep() {
    this.contexts.settle();
    this.checkEnd();
  }

  /** @param {Promise<unknown>} noted @param {Promise<unknown>} own */
  onRead(noted, own) {
    this.pendingReads++;
    const resume = () => (this.pendingReads--, this.onProgress(), own);
    return noted.then(resume, resume);
  }

  /** On a lost context a read never ends. */
  get isWaiting() {
    return this.pendingReads > 0 && !this.contexts.context?.isContextLost();
  }

  /** Outside a kernel, each new shader starts a step. @param {boolean} isNewShader */
  beforeGlWork(isNewShader) {
    if (this.recorder.isInside) return;
    if (isNewShader || !this.contexts.step) {
      this.checkEnd();
      if (this.guard.isOff) return this.contexts.enter(null);
      this.beforeStep();
      const nothing = { object: {} };
      this.contexts.enter(this.recorder.open({ kernel: SHADERS, inputs: nothing, attrs: nothing }));
    }
    this.onProgress();
  }

  checkEnd() {
    const isFull = this.recorder.steps.length >= BUILD.maxSteps;
    if (this.contexts.context?.isContextLost()) this.ending ??= "context-lost";
    if (isFull || this.kernels >= this.settings.kernels) this.ending ??= "kernels";
    if (this.ending) this.guard.isOff = true;
    this.onProgress();
  }

  noteFailure() {
    this.ending = "error";
    this.recorder.steps.length = this.whole.steps;
    this.recorder.statements.length = this.whole.statements;
  }

  /** For the steps that the playground cannot compute itself. */
  twins() {
    /** @type {Record<number, object[] | null>} */
    const twins = {};
    const { recorder } = this;
    const wanted = recorder.steps.map((_, index) => index).filter((index) => {
      const { call, backend, entries } = recorder.steps[index];
      return call && entries.length && backend !== "cpu" && !NO_TWIN.test(call.kernel) &&
        !call.kernel.startsWith(BACKEND_METHOD) && BUILD.knownKernels.indexOf(call.kernel) < 0;
    });
    const deadline = Date.now() + TWIN_MILLISECONDS;
    if (!wanted.length) return twins;
    onCpu(this.engine, () => {
      for (const index of wanted) if (Date.now() < deadline) twins[index] = twinOf(recorder, index);
    });
    return twins;
  }

  /** One item of the file's `recordings`. The guard must be off, and the release settled. */
  report() {
    const { context } = this.contexts;
    this.contexts.settle();
    const twins = this.twins();
    const { steps, statements, renderer, webgpu, ...report } = this.recorder.report();
    const placed = (/** @type {any} */ item) => {
      const place = item.line in this.stacks ? placeIn(this.stacks[item.line]) : null;
      return { ...item, line: place?.line ?? 0, place };
    };
    const encoded = (/** @type {any} */ flags) =>
      mapValues(flags ?? {}, (value) => encode(value, () => ({})));
    return {
      ...report,
      renderer: renderer || (context ? Playground.tfjs.rendererOf(context) : ""),
      webgpu: webgpu && { ...webgpu, loss: null },
      steps: steps.map((/** @type {any} */ step, /** @type {number} */ index) =>
        ({ ...placed(step), twin: twins[index] ?? null })),
      statements: statements.map((/** @type {any} */ each) =>
        ("line" in each ? placed(each) : each)),
      scope: self.document ? "page" : "worker",
      release: this.settings.release ?? versionOf(this.engine),
      flags: encoded(this.flags),
      evaluatedFlags: encoded(this.engine?.ENV.flags),
      contextLost: Boolean(context?.isContextLost() || typeof webgpu?.loss === "string"),
      isPastBudget: this.recorder.ledger.budget < 0,
      ending: this.ending,
    };
  }
}
