// Where tf.js's webgpu and wasm backends keep a tensor, and how to see its values without asking
// tf.js, whose own reads change what it does next.
(function () {
  "use strict";
  const { tfjs } = self.Playground;

  // GPUBufferUsage's MAP_READ and COPY_DST, and GPUMapMode's READ.
  const [READABLE, READ] = [0x1 | 0x8, 0x1];

  /** @typedef {(values: Float32Array | Int32Array | Uint8Array) => void} Take */

  tfjs.WasmStore = class {
    /** @param {any} backend */
    constructor(backend) {
      this.backend = backend;
    }

    /** @param {object} dataId */
    notesOn(dataId) {
      return this.backend.dataIdMap.has(dataId) ? this.backend.dataIdMap.get(dataId) : null;
    }

    /** This read is a plain copy from the heap. @param {object} dataId @param {Take} take */
    peek(dataId, take) {
      if (tfjs.isReal(this.notesOn(dataId))) take(this.backend.readSync(dataId));
    }
  };

  tfjs.WebGpuStore = class {
    /** @param {any} backend @param {any} watcher See webgpu.js. */
    constructor(backend, watcher) {
      this.backend = backend;
      this.watcher = watcher;
      /** How many synchronous reads are not known to have given what the buffer held. */
      this.doubtfulReads = 0;
      watcher.attach(backend.device);
      watcher.intercept(backend, "readSync", this.checkedRead.bind(this));
    }

    /**
     * tf.js reads synchronously through a canvas, which in some browsers is blank.
     * @param {(dataId: object) => Float32Array} readSync @param {object} dataId
     */
    checkedRead(readSync, dataId) {
      const notes = this.notesOn(dataId);
      if (!tfjs.isReal(notes) || notes.values) return readSync(dataId);
      const values = readSync(dataId);
      // The code may go on to write to them.
      const read = values.slice();
      this.doubtfulReads++;
      this.peek(dataId, (held) => {
        if (held.every((value, at) => Object.is(value, read[at]))) this.doubtfulReads--;
      });
      return values;
    }

    /** A freed tensor stays listed until its batch is sent. @param {object} dataId */
    notesOn(dataId) {
      const notes = this.backend.tensorMap.has(dataId) && this.backend.tensorMap.get(dataId);
      return notes && notes.refCount > 0 ? notes : null;
    }

    /** The values of this moment, which come later. @param {object} dataId @param {Take} take */
    peek(dataId, take) {
      const { device } = this.backend;
      const { resource: buffer, dtype, shape } = this.notesOn(dataId);
      // A picture on its way in is a texture.
      if (!buffer?.mapAsync) return;
      this.flush();
      const copy = device.createBuffer({ size: buffer.size, usage: READABLE });
      const encoder = device.createCommandEncoder();
      encoder.copyBufferToBuffer(buffer, 0, copy, 0, buffer.size);
      device.queue.submit([encoder.finish()]);
      const Values = dtype === "float32" ? Float32Array : Int32Array;
      const size = shape.reduce((/** @type {number} */ a, /** @type {number} */ b) => a * b, 1);
      this.watcher.expect(copy.mapAsync(READ).then(() => {
        take(new Values(copy.getMappedRange().slice(0, 4 * size)));
        copy.destroy();
      }));
    }

    /**
     * One invalid shader voids its whole command buffer, so each step gets its own. The backend's
     * `submitQueue` would also free buffers early, and change which are reused.
     */
    flush() {
      const { backend } = this;
      const field = "commandEncoder" in backend ? "commandEncoder" : "currentCommandEncoder";
      if (!backend[field]) return;
      (backend.endComputePassEncoder ?? backend.ensureComputePassEnded).call(backend);
      backend.queue.submit([backend[field].finish()]);
      backend[field] = backend.device.createCommandEncoder();
    }
  };
})();
