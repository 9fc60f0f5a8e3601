// Which step made each of tf.js's tensors, and the values that it gave them.

import { flatten, last } from "./lists.js";
import { sizeOf, valuesInTexture } from "./texels.js";

/**
 * What lies under one of tf.js's data ids. Views share it.
 * @typedef {object} Data
 * @property {object} dataId
 * @property {any} values As later steps had them; null if they could not be read.
 * @property {any} first As it was made, before any upload rounded it.
 * @property {any} onCpu A copy of the array that tf.js holds, to tell when code writes to it.
 * @property {object | null} layout
 */
/**
 * One real tensor of the Graph.
 * @typedef {object} Result
 * @property {number} id
 * @property {number[]} shape
 * @property {string} dtype
 * @property {Data} data
 * @property {string | null} name
 * @property {string | null} readError
 * @property {boolean} readDecides
 */
/**
 * One tensor of tf.js.
 * @typedef {object} Entry
 * @property {any} tensor
 * @property {object} dataId Of the tensor at the time: a variable gets others.
 * @property {number} step
 * @property {Result[]} parts Two for a complex tensor, and none for strings.
 * @property {boolean} isUsed
 */

/** @param {any} value */
export const isTensor = (value) => Boolean(value?.dataId) && Array.isArray(value.shape);

export class Ledger {
  /**
   * @param {any} release See frame/release.js.
   * @param {() => void} onValues WebGPU gives a step's values long after the step.
   */
  constructor(release, onValues) {
    this.release = release;
    this.onValues = onValues;
    /** By id. @type {Result[]} */
    this.results = [];
    /** By data id, while tf.js holds that. @type {Map<object, Entry[]>} */
    this.entries = new Map();
    /** @type {WeakMap<object, Entry>} */
    this.ofTensor = new WeakMap();
    /** @type {WeakMap<object, Data>} */
    this.data = new WeakMap();
    this.elements = 0;
    /** How many more bytes of values may be kept. Once some were refused, all later ones are. */
    this.budget = Infinity;
  }

  /** Takes them from the budget. @param {number} bytes */
  affords(bytes) {
    return (this.budget -= bytes) >= 0;
  }

  /** Takes a tensor's values as they are now. @param {any} tensor @param {number} step */
  add(tensor, step) {
    const { dataId, dtype } = tensor;
    // A faulty kernel may leave a size undefined.
    const shape = tensor.shape.map((/** @type {number} */ side) => side || 0);
    const held = this.release.storageOf(dataId);
    const { real, imag } = held?.complexTensorInfos ?? held?.complexTensors ?? {};
    const pieces = { complex64: [real, imag], string: [] }[/** @type {string} */ (dtype)];
    const parts = (pieces ?? [tensor]).map((piece) => {
      /** @type {Result} */
      const result = {
        id: this.results.length,
        shape,
        dtype: pieces ? "float32" : dtype,
        data: this.dataUnder(piece.dataId, sizeOf(shape)),
        name: null,
        readError: null,
        readDecides: false,
      };
      this.results.push(result);
      return result;
    });
    /** @type {Entry} */
    const entry = { tensor, dataId, step, parts, isUsed: false };
    this.entries.set(dataId, [...(this.entries.get(dataId) ?? []), entry]);
    this.ofTensor.set(tensor, entry);
    return entry;
  }

  /** @param {object} dataId @param {number} size */
  dataUnder(dataId, size) {
    let data = this.data.get(dataId);
    if (!data) {
      const isKept = this.affords(4 * size);
      const onCpu = (isKept && this.arrayOf(dataId)?.slice()) || null;
      const layout = this.release.layoutOf(dataId);
      const isComputed = isKept && !this.release.isCompilingOnly;
      const values = onCpu ?? (isComputed ? this.onGpu(dataId) : null);
      data = { dataId, values, first: values, onCpu, layout };
      this.data.set(dataId, data);
      if (isComputed && !values) this.peek(data);
      if (isKept) this.elements += size;
    }
    return data;
  }

  /** @param {Data} data */
  peek(data) {
    this.release.storeOf(data.dataId)?.peek(data.dataId, (/** @type {unknown} */ values) => {
      data.first = values;
      data.values ??= values;
      this.onValues();
    });
  }

  /** @param {object} dataId */
  arrayOf(dataId) {
    const held = this.release.storageOf(dataId);
    // The oldest cpu backends keep the bare array.
    return ArrayBuffer.isView(held) ? held : (held?.values ?? held?.stringBytes ?? null);
  }

  /** @param {object} dataId */
  onGpu(dataId) {
    const [held, layout] = [this.release.storageOf(dataId), this.release.layoutOf(dataId)];
    if (!layout) return held?.shape?.includes(0) ? new Float32Array() : null;
    const values = valuesInTexture(this.release.gl, held, layout);
    return held.dtype === "float32" ? values : values?.map(Math.round);
  }

  /**
   * The entry of this very tensor, or else the latest that has its data and form.
   * @param {any} tensor
   */
  find(tensor) {
    if (this.wasOverwritten(tensor.dataId)) {
      this.data.delete(tensor.dataId);
      this.entries.delete(tensor.dataId);
    }
    const [all, own] = [this.entries.get(tensor.dataId) ?? [], this.ofTensor.get(tensor)];
    return all.find((entry) => entry === own) ?? last(all.filter(({ tensor: other }) =>
      other.dtype === tensor.dtype && String(other.shape) === String(tensor.shape)));
  }

  /** A tensor on the CPU shares its array with the code that made or read it. @param {object} id */
  wasOverwritten(id) {
    const [before, now] = [this.data.get(id)?.onCpu, this.arrayOf(id)];
    if (!before || !now) return false;
    for (let at = 0; at < before.length; at++) if (!Object.is(before[at], now[at])) return true;
    return false;
  }

  /** Narrow textures round a float on upload, and a step is judged on what it had.
   * @param {Entry} entry */
  noteUpload({ parts }) {
    for (const { data, dtype } of parts.filter((part) => !part.data.layout)) {
      const layout = (data.layout = this.release.layoutOf(data.dataId));
      const isNarrow = dtype === "float32" && layout?.format.endsWith("16f");
      const uploaded = isNarrow && data.values instanceof Float32Array &&
        this.affords(data.values.byteLength) && this.onGpu(data.dataId);
      if (uploaded) data.values = Playground.tfjs.asUploaded(data.values, uploaded);
    }
  }

  /** What the user's own read gave is what counts. @param {Entry} entry @param {any} values */
  noteRead({ parts }, values) {
    if (parts.length !== 1) return;
    const { data } = parts[0];
    if (data.values || this.affords(4 * values.length)) data.values = data.onCpu = values.slice();
  }

  /** The entries whose data tf.js has just given up, if it has. @param {object} dataId */
  forget(dataId) {
    const gone = this.release.storageOf(dataId) ? [] : (this.entries.get(dataId) ?? []);
    if (gone.length) this.entries.delete(dataId);
    return gone;
  }

  /** Live tensors that no step has used and nobody has read, latest first. */
  unread() {
    return flatten([...this.entries.values()])
      .filter(({ isUsed, parts }) => !isUsed && parts.some((part) => !part.readDecides))
      .sort((a, b) => b.step - a.step);
  }
}
