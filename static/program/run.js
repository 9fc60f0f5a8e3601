// One run of a program, from its first line until it has nothing left to do or must be stopped.

import { CUSTOM_KERNEL } from "../recorder/hooks.js";
import { KernelRecorder } from "../recorder/kernels.js";
import { isTensor } from "../recorder/ledger.js";
import { captureConsole } from "./console.js";
import { Inputs } from "./inputs.js";
import { instrument } from "./instrument.js";
import { checkKernel, checkTexture, guardMakers, PastLimit } from "./limits.js";
import { read } from "./read.js";
import { Settings } from "./settings.js";
import { moduleNamed, NeedsApp, offerNodeNames, showPage } from "./surroundings.js";

const FILE = "playground-program.js";
const FRAME = /playground-program\.js:(\d+)/;
// What we cannot see it wait for, such as an event, gets this long.
const GRACE_MILLISECONDS = { returned: 40, waiting: 1000 };
const HEARTBEAT_MILLISECONDS = 200;
// A layer's gradient is this far below the line that asked for it.
const STACK_DEPTH = 200;
const TURNS_BETWEEN_CHECKS = 1024;

/** Thrown at whatever the program still does once it is over. */
class Over extends Error {}

export class Run {
  /**
   * @param {any} release @param {any} job See frame/frame.js.
   * @param {import("./activity.js").Activity} activity
   */
  constructor(release, job, activity) {
    this.job = job;
    this.activity = activity;
    /** @type {import("./limits.js").Limits} */
    this.limits = job.request.limits;
    this.recorder = new KernelRecorder(release, this);
    this.inputs = new Inputs(this.recorder, job);
    this.settings = new Settings(this.recorder, job.request, (refusal) => this.end({ refusal }));
    /** The first error that it caught and logged, as `main().catch(console.error)` does. */
    this.logged = /** @type {{after: number} | null} */ (null);
    this.console = captureConsole(
      () => this.recorder.isInside || Boolean(this.ending),
      (error) => (this.logged ??= { ...this.describe(error), after: this.recorder.steps.length }),
    );
    /** Why it is over, as engines/tfjs/transcript.py reads it. @type {any} */
    this.ending = null;
    /** @type {Record<string, () => unknown>} */
    this.variables = {};
    /** Each name that nothing defines, with its library if it was imported. @type {object[]} */
    this.undefinedNames = [];
    this.markedLine = 1;
    this.turns = 0;
    this.lastStep = this.lastHeartbeat = performance.now();
  }

  /** tf.js's own `await`s leave no frame of the program on the stack. @param {any} [error] */
  line(error = new Error()) {
    return Number(FRAME.exec(error?.stack)?.[1] ?? this.markedLine);
  }

  beforeStep() {
    const { recorder, limits } = this;
    const refusal = this.settings.refusal();
    if (refusal) this.end({ refusal });
    if (recorder.steps.length >= limits.steps) this.end({ kind: "steps" });
    if (recorder.ledger.elements > limits.recordedElements) this.end({ kind: "memory" });
    if (this.ending) throw new Over();
    this.onProgress();
  }

  onProgress() {
    this.lastStep = performance.now();
    if (this.lastStep - this.lastHeartbeat < HEARTBEAT_MILLISECONDS) return;
    this.lastHeartbeat = this.lastStep;
    this.job.onProgress();
  }

  /** @param {import("../recorder/kernels.js").KernelCall} call */
  beforeKernel(call) {
    // Our engine's edits are for its own shaders, which a custom kernel alone does not get.
    if (this.job.request.editsCustomOnly) {
      this.recorder.gl.edits = call.kernel === CUSTOM_KERNEL ? this.job.request.edits : [];
    }
    checkKernel(call, this.limits);
  }

  afterStep() {
    this.lastStep = performance.now();
  }

  /** @param {number[]} shape */
  beforeTexture(shape) {
    checkTexture(shape, this.limits);
  }

  /** @template T @param {Promise<T>} reading */
  onRead(reading) {
    return this.activity.track(reading);
  }

  /** The first reason stands. @param {object} ending */
  end(ending) {
    this.ending ??= { line: this.line(), ...ending };
  }

  /** @param {any} error */
  describe(error) {
    const kind = error instanceof NeedsApp ? "needs-app"
      : error instanceof PastLimit ? "limit" : "exception";
    return {
      kind,
      line: this.line(error),
      name: String(error?.name ?? ""),
      message: Playground.tfjs.messageOf(error),
      step: this.recorder.throwers.get(error) ?? null,
    };
  }

  get isStalled() {
    return performance.now() - this.lastStep > 1000 * this.limits.seconds;
  }

  /** What the instrumented code calls. */
  get api() {
    const { tf } = this.recorder.release;
    /** @param {number} line */
    const turn = (line) => {
      if (++this.turns % TURNS_BETWEEN_CHECKS === 0 && this.isStalled) {
        this.end({ kind: "endless", line });
      }
      if (this.ending) throw new Over();
    };
    return {
      turn,
      meta: { url: "" },
      at: (/** @type {number} */ line, /** @type {unknown} */ value) => {
        turn(line);
        this.markedLine = line;
        return value;
      },
      expose: (/** @type {Run["variables"]} */ variables) => void (this.variables = variables),
      named: this.recorder.name.bind(this.recorder),
      inputAt: this.inputs.at.bind(this.inputs),
      module: (/** @type {string} */ name) => moduleNamed(tf, name),
      load: async (/** @type {string} */ name) => moduleNamed(tf, name),
    };
  }

  async perform() {
    const { request } = this.job;
    const { tf } = this.recorder.release;
    let reading;
    try {
      reading = read(request.code);
    } catch (error) {
      const message = error.message.replace(/ \(\d+:\d+\)$/, "");
      return this.end({ kind: "syntax", message, line: error.loc?.line ?? 1 });
    }
    const { text, parents } = instrument(reading, this.inputs.names);
    await this.settings.apply();
    guardMakers(tf, this.limits);
    offerNodeNames(tf);
    if (request.markup) showPage(request.markup);
    this.defineFreeNames(reading, parents);
    // A page's pictures are there by the time that its `load` handlers run.
    await this.activity.until(() => this.activity.isIdle);
    await this.execute(text);
  }

  /** @param {import("./read.js").Reading} reading @param {Map<any, any>} parents */
  defineFreeNames({ free, foreign }, parents) {
    const { tf } = this.recorder.release;
    /** Whether `ones(…)` or `layers.dense(…)` would be a call of tf.js.
     * @param {any} node @param {any} member @returns {boolean} */
    const isCalled = (node, member) => {
      const parent = parents.get(node);
      if (parent?.object === node) return isCalled(parent, member?.[parent.property.name]);
      return parent?.callee === node && typeof member === "function";
    };
    for (const [name, uses] of free) {
      if (this.inputs.names.includes(name)) {
        this.inputs.defineGlobal(name);
      } else if (name in self) {
        continue;
      } else if (!foreign.has(name) && uses.every((use) => isCalled(use, tf[name]))) {
        Reflect.set(self, name, tf[name]);
      } else if (uses.some((use) => parents.get(use)?.operator !== "typeof")) {
        const isObject = uses.some((use) => parents.get(use)?.type === "NewExpression" ||
          parents.get(parents.get(use))?.callee?.object === use);
        this.undefinedNames.push({ name, library: foreign.get(name) ?? null, isObject });
      }
    }
  }

  /** @param {string} text */
  async execute(text) {
    self.addEventListener("error", (event) => {
      event.preventDefault();
      this.end(this.describe(event.error ?? event.message));
    });
    self.addEventListener("unhandledrejection", (event) => {
      event.preventDefault();
      this.end(this.describe(event.reason));
    });
    Reflect.set(Error, "stackTraceLimit", STACK_DEPTH);
    /** @type {keyof typeof GRACE_MILLISECONDS} */
    let state = "waiting";
    const onReturn = () => void (state = "returned");
    Object.assign(self, { $playground: { ...this.api, onReturn } });
    const script = document.createElement("script");
    script.text = `(${text})().then($playground.onReturn);\n//# sourceURL=${FILE}`;
    this.lastStep = performance.now();
    document.head.append(script);
    this.announcePage();

    let busyAt = performance.now();
    await this.activity.until(() => {
      const now = performance.now();
      busyAt = this.activity.isIdle ? Math.max(busyAt, this.lastStep) : now;
      const awaitsGpu = this.recorder.gl.webgpu?.pending.size;
      if (now - busyAt > GRACE_MILLISECONDS[state] || (this.isStalled && !awaitsGpu)) {
        this.end(this.quietEnding(state === "returned"));
      }
      return Boolean(this.ending);
    });
    this.activity.halt();
  }

  /** For a program that runs no more kernels. What spoils its verdict comes first.
   * @param {boolean} hasReturned */
  quietEnding(hasReturned) {
    const { logged, recorder: { steps } } = this;
    const [unused] = this.inputs.unused;
    if (logged && steps.length === logged.after) return logged;
    if (!hasReturned && !this.activity.isIdle) return { kind: "endless" };
    if (unused && steps.length) return { kind: "unused-input", name: unused };
    if (logged) return { ...logged, wasSurvived: true };
    return { kind: hasReturned ? "done" : "waiting" };
  }

  /** A handler in the markup finds the program's functions as globals. */
  announcePage() {
    for (const [name, get] of Object.entries(this.job.request.markup ? this.variables : {})) {
      if (!(name in self)) Object.defineProperty(self, name, { get });
    }
    document.dispatchEvent(new Event("DOMContentLoaded", { bubbles: true }));
    self.dispatchEvent(new Event("load"));
  }

  /** The tensor ids of each top-level variable that ends as a live tensor. */
  outputs() {
    return Object.fromEntries(Object.entries(this.variables).flatMap(([name, get]) => {
      /** @type {any} */
      let value;
      try {
        value = get();
      } catch {
        // The program never came to its declaration.
      }
      if (!isTensor(value) || value.isDisposed || value.dtype === "string") return [];
      const entry = this.recorder.entryOf(this.recorder.name(name, value));
      entry.tensor = value;
      return [[name, entry.parts.map((part) => part.id)]];
    }));
  }

  async report() {
    if (this.ending.refusal) throw this.ending.refusal;
    const outputs = this.outputs();
    this.recorder.readFinals();
    await this.recorder.release.settle();
    this.recorder.release.requireContext();
    const { ending, console, undefinedNames } = this;
    return { ...this.recorder.report(), outputs, ending, console, undefinedNames };
  }
}
