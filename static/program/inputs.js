// The user's tensors. As in a script, each replaces the first definition of its name that runs, or
// stands for a name that nothing defines.

export class Inputs {
  /**
   * @param {import("../recorder/kernels.js").KernelRecorder} recorder
   * @param {any} job See frame/frame.js.
   */
  constructor(recorder, job) {
    this.recorder = recorder;
    this.job = job;
    this.names = Object.keys(job.request.inputs);
    /** By name, the offset of the definition that it replaces. @type {Map<string, number>} */
    this.definitions = new Map();
    this.unused = new Set(this.names);
  }

  /** Null if the definition at this offset stands. @param {string} name @param {number} offset */
  at(name, offset) {
    if (!this.definitions.has(name)) this.definitions.set(name, offset);
    return this.definitions.get(name) === offset ? this.tensor(name) : null;
  }

  /** @param {string} name */
  defineGlobal(name) {
    let tensor;
    Object.defineProperty(self, name, { get: () => (tensor ??= this.tensor(name)) });
  }

  /** @param {string} name */
  tensor(name) {
    const { job, recorder } = this;
    const { shape, dtype, buffer } = job.request.inputs[name];
    const Values = { float32: Float32Array, int32: Int32Array }[String(dtype)] ?? Uint8Array;
    const values = new Values(job.buffers[buffer].slice(0));
    this.unused.delete(name);
    return recorder.name(name, recorder.release.tf.tensor(values, shape, dtype));
  }
}
