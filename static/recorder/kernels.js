// Notes each kernel that a tf.js runs as a step, with the inputs that it had and the values that it
// gave. It holds no tensor back and calls nothing of tf.js, so that the run is what it would be.

import { encode } from "./arguments.js";
import { isTensor, Ledger } from "./ledger.js";
import { flatten, last } from "./lists.js";

/** @typedef {import("./ledger.js").Entry} Entry */
/** @typedef {{kernel: string, inputs: any, attrs: any}} KernelCall */
/**
 * @typedef {object} Step
 * @property {KernelCall | null} call Encoded. Null for a tensor that was made from plain values.
 * @property {number} line
 * @property {string | null} layer
 * @property {string} backend
 * @property {Entry[]} entries
 * @property {string | null} error
 * @property {boolean} isView
 */
/**
 * Whoever records. Each `before` function may throw, to stop the code.
 * @typedef {object} Watcher
 * @property {() => number} line Where the user's code is now.
 * @property {() => void} beforeStep
 * @property {(call: KernelCall) => void} beforeKernel What it throws is the kernel's error.
 * @property {(shape: number[]) => void} beforeTexture
 * @property {() => void} afterStep
 * @property {() => void} onProgress
 * @property {(noted: Promise<unknown>, own: Promise<unknown>) => Promise<unknown>} onRead
 *   Gives what the code is to wait for. `noted` follows tf.js's `own`, once we have the values.
 */

// Reading each of many would take longer than the run did, and their textures were read already.
const MAX_FINAL_READS = 32;

export class KernelRecorder {
  /** @param {any} release See frame/release.js. @param {Watcher} watcher */
  constructor(release, watcher) {
    this.release = release;
    this.watcher = watcher;
    this.gl = release.recorder;
    /** @type {import("./hooks.js").Intercept} */
    this.intercept = this.gl.intercept;
    this.ledger = new Ledger(release, () => watcher.onProgress());
    /** @type {Step[]} */
    this.steps = [];
    /** The steps in order, and what was done between them. @type {any[]} */
    this.statements = [];
    /** True within a kernel or a read: what that does belongs to its step. */
    this.isInside = false;
    /** @type {string | null} */
    this.layer = null;
    /** Tensors that no kernel made, by data id. @type {WeakMap<object, any>} */
    this.made = new WeakMap();
    /** The step that threw each error. @type {Map<unknown, number>} */
    this.throwers = new Map();
    /** What stands behind a tensor of strings. @type {{values: any, shape: number[]}[]} */
    this.strings = [];
  }

  /** @template T @param {() => KernelCall} describe @param {() => T} run @returns {T} */
  step(describe, run) {
    if (this.isInside) return run();
    this.watcher.beforeStep();
    const call = describe();
    /** @type {Entry[]} */
    const given = [];
    const handleOf = (/** @type {any} */ tensor) => this.use(tensor, given);
    const [inputs, attrs] = [call.inputs, call.attrs].map((part) => encode(part, handleOf));
    const index = this.open({ kernel: call.kernel, inputs, attrs });
    const step = this.steps[index];
    /** @type {any} */
    let returned;
    try {
      returned = this.inside(index, "op", () => (this.watcher.beforeKernel(call), run()));
    } catch (error) {
      step.error = Playground.tfjs.messageOf(error);
      this.throwers.set(error, index);
      throw error;
    }
    const tensors = flatten([returned]).filter(isTensor);
    step.isView = tensors.some((tensor) => this.ledger.data.has(tensor.dataId) ||
      tensor.dtype === "complex64");
    for (const entry of given) this.ledger.noteUpload(entry);
    step.entries = tensors.map((tensor) => this.ledger.add(tensor, index));
    return returned;
  }

  /** @template T @param {number} index @param {string} purpose @param {() => T} work */
  inside(index, purpose, work) {
    this.isInside = true;
    this.gl.enter(index, purpose);
    try {
      return work();
    } finally {
      this.isInside = false;
      this.gl.enter(null);
      this.watcher.afterStep();
    }
  }

  /** Work that tf.js does for itself is no step. @template T @param {() => T} work */
  aside(work) {
    const { isInside } = this;
    this.isInside = true;
    try {
      return work();
    } finally {
      this.isInside = isInside;
    }
  }

  /** @param {KernelCall | null} call */
  open(call, { line, layer } = { line: this.watcher.line(), layer: this.layer }) {
    const backend = this.release.tf.getBackend();
    this.steps.push({ call, line, layer, backend, entries: [], error: null, isView: false });
    this.statements.push({ kind: "step" });
    return this.steps.length - 1;
  }

  /** A tensor as a kernel's argument. @param {any} tensor @param {Entry[]} given */
  use(tensor, given) {
    if (tensor.dtype === "string") {
      const values = this.ledger.arrayOf(tensor.dataId);
      return { other: this.strings.push({ values, shape: tensor.shape }) - 1 };
    }
    const entry = this.entryOf(tensor);
    entry.isUsed = true;
    given.push(entry);
    const ids = entry.parts.map((part) => part.id);
    return ids.length > 1 ? { complex: ids } : { tensor: ids[0] };
  }

  /**
   * Plain values become a step when they are first used, which is when tf.js uploads them.
   * @param {any} tensor @returns {Entry}
   */
  entryOf(tensor) {
    const known = this.ledger.find(tensor);
    if (known) return known;
    const made = this.made.get(tensor.dataId);
    // The older releases reshape without a kernel.
    const whole = last(this.ledger.entries.get(tensor.dataId));
    const isReshaped = whole?.tensor.dtype === tensor.dtype && whole?.parts.length === 1;
    const index = isReshaped
      ? this.open({
        kernel: "Reshape",
        inputs: { object: { x: { tensor: whole.parts[0].id } } },
        attrs: { object: { shape: [...tensor.shape] } },
      })
      : this.open(null, made);
    if (whole) whole.isUsed = true;
    const entry = this.ledger.add(tensor, index);
    Object.assign(this.steps[index], { entries: [entry], isView: true });
    const name = made?.name ?? tensor.name;
    if (name && !isReshaped) this.name(name, tensor);
    return entry;
  }

  /** @param {any} tensor */
  noteMade(tensor) {
    if (!this.isInside && !this.made.has(tensor.dataId)) {
      this.made.set(tensor.dataId, { tensor, line: this.watcher.line(), layer: this.layer });
    }
    return tensor;
  }

  /** A tensor keeps the first name that it gets.
   * @template T @param {string} name @param {T} value */
  name(name, value) {
    const tensor = /** @type {any} */ (value);
    if (!isTensor(tensor)) return value;
    const parts = this.ledger.find(tensor)?.parts;
    const made = this.made.get(tensor.dataId);
    if (!parts && made) made.name ??= name;
    parts?.forEach((part, index) => {
      part.name ??= parts.length > 1 ? `${name}.${["real", "imag"][index]}` : name;
    });
    return value;
  }

  /** @param {object} dataId @param {"data" | "dataSync"} method @param {(id: object) => any} run */
  read(dataId, method, run) {
    const tensor = (last(this.ledger.entries.get(dataId)) ?? this.made.get(dataId))?.tensor;
    if (this.isInside || tensor?.dataId !== dataId || tensor.dtype === "string") return run(dataId);
    const entry = this.entryOf(tensor);
    for (const { id } of entry.parts) {
      this.statements.push({ kind: "read", tensor: id, method, line: this.watcher.line() });
    }
    return this.readEntry(entry, () => run(dataId));
  }

  /** Reading may draw outside `read`, as after its `await`.
   * @param {object} dataId @param {() => any} run */
  download(dataId, run) {
    const entry = !this.isInside && last(this.ledger.entries.get(dataId));
    return entry ? this.inside(entry.step, "read", run) : this.aside(run);
  }

  /** @param {Entry} entry @param {() => any} run */
  readEntry(entry, run) {
    const keep = (/** @type {any} */ values) => (this.ledger.noteRead(entry, values), values);
    const blame = (/** @type {unknown} */ error) => {
      for (const part of entry.parts) part.readError = Playground.tfjs.messageOf(error);
      this.throwers.set(error, entry.step);
      throw error;
    };
    for (const part of entry.parts) part.readDecides = true;
    try {
      const values = this.inside(entry.step, "read", run);
      if (typeof values.then !== "function") return keep(values);
      return this.watcher.onRead(values.then(keep, blame), values);
    } catch (error) {
      return blame(error);
    }
  }

  /** @param {object} dataId */
  noteDisposal(dataId) {
    const tensors = resultsOf(this.ledger.forget(dataId)).map(({ id }) => id);
    if (!tensors.length) return;
    if (last(this.statements).kind !== "dispose") {
      this.statements.push({ kind: "dispose", tensors: [], line: last(this.steps)?.line });
    }
    last(this.statements).tensors.push(...tensors);
  }

  /** On WebGL, reading has shaders of its own, and so faults. The last result is read first. */
  readFinals() {
    const live = this.ledger.unread().filter(({ tensor, dataId }) =>
      tensor.dataSync && !tensor.isDisposed && tensor.dataId === dataId &&
      !this.release.storeOf(dataId));
    for (const entry of live.slice(0, MAX_FINAL_READS)) {
      this.release.avoidsCollisions = entry.step !== live[0].step;
      try {
        this.readEntry(entry, () => entry.tensor.dataSync());
      } catch {
        // Its step has the error now.
      }
    }
  }

  /** As engines/tfjs/recording.py and transcript.py read it. */
  report() {
    const steps = this.steps.map(({ entries, ...step }, index) => ({
      ...step,
      kernels: step.call ? [step.call.kernel] : [],
      ...this.gl.reportOf(index),
      results: resultsOf(entries).map((part) => describe(part, "values")),
      literal: step.call ? null : describe(entries[0].parts[0], "first"),
    }));
    return { ...this.release.report(), steps, statements: this.statements };
  }
}

/** @param {Entry[]} entries */
const resultsOf = (entries) => flatten(entries.map(({ parts }) => parts));

/** @param {import("./ledger.js").Result} result @param {"values" | "first"} which */
function describe({ data, ...result }, which) {
  const values = Playground.tfjs.valuesFor(result.dtype, data[which]);
  return { ...result, ...values, layout: data.layout };
}
