// Times our Plans and tf.js's ops side by side, for playground/tools/bench/kernels.py.
(function () {
  "use strict";
  /** @type {any} */
  const Playground = self.Playground;
  const runner = Playground.runner;

  /** @typedef {{once: () => void, finish: () => void, read: () => any, close: () => void}} Side */
  /** @type {Record<string, Side>} */
  let sides = {};

  /**
   * Reading a pixel of the last target is the only sure way to wait for the GPU.
   * @param {WebGL2RenderingContext} gl
   */
  const drain = (gl) => gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.FLOAT, new Float32Array(4));

  /**
   * @param {any} job The uploads and the timed commands, as playground/gpu/wire.py writes them.
   * @param {ArrayBuffer[]} buffers
   * @returns {Side}
   */
  function ours(job, buffers) {
    const run = new runner.Run(job.profile, 2);
    const { gl, programs } = run.gpu;
    for (const command of job.uploads) run.create(command, buffers);
    /** @type {any[]} */
    const held = [];
    /** @type {(() => void)[]} */
    const tasks = job.commands.map((/** @type {any} */ command) => {
      if (command.op === "create") return () => run.create(command, buffers);
      if (command.op === "free") return () => run.free(command.texture);
      const { vertex, fragment, bands } = command;
      const program = programs.acquire(run.gpu, job.sources[vertex], job.sources[fragment]);
      held.push(program);
      programs.buildOf(gl, program);
      return () => run.draw(command, program, 0, bands);
    });
    return {
      once: () => tasks.forEach((task) => task()),
      finish: () => runner.withTargets(run.gpu, [run.texture(job.result)], () => drain(gl)),
      read: () => runner.readTexture(run.gpu, run.texture(job.result)),
      close() {
        programs.release(held);
        run.close();
      },
    };
  }

  /**
   * @param {any} tf
   * @param {any} job Calls in which {tensor: id} stands for a tensor.
   * @param {ArrayBuffer[]} buffers
   * @returns {Side}
   */
  function theirs(tf, job, buffers) {
    /** @type {Record<number, any>} */
    const tensors = {};
    job.inputs.forEach((/** @type {any} */ input, /** @type {number} */ at) => {
      tensors[input.id] = tf.tensor(new Float32Array(buffers[at]), input.shape);
    });
    /** @type {(_: string, value: any) => any} */
    const revive = (_, value) => (value?.tensor === undefined ? value : tensors[value.tensor]);
    const inputs = Object.values(tensors);
    /** @type {any} */
    let result = null;

    function callAll() {
      for (const { op, chained, args, id } of job.calls) {
        const given = JSON.parse(args, revive);
        /** @type {string[]} */
        const path = op.split(".");
        const holder = chained ? given.shift() : path.length > 1 ? tf[path[0]] : tf;
        result = tensors[id] = holder[path[path.length - 1]](...given);
      }
      return result;
    }
    return {
      once() {
        result?.dispose();
        tf.tidy(callAll);
      },
      finish: () => tf.getBackend() === "webgl" && drain(tf.backend().gpgpu.gl),
      read: () => result.dataSync().slice(),
      close: () => tf.dispose([result, ...inputs]),
    };
  }

  /**
   * @param {any} tf
   * @param {{shape: number[], dtype: string}} input
   * @param {ArrayBuffer[]} buffers A graph model's JSON, its weights, and the input's values.
   * @returns {Side}
   */
  function inference(tf, { shape, dtype }, [text, weightData, values]) {
    const json = JSON.parse(new TextDecoder().decode(text));
    const weightSpecs = json.weightsManifest[0].weights;
    const model = tf.loadGraphModelSync(tf.io.fromMemorySync({ ...json, weightSpecs, weightData }));
    const input = tf.tensor(new Float32Array(values), shape).cast(dtype);
    /** @type {any} */
    let result = null;
    return {
      once() {
        result?.dispose();
        result = model.execute(input);
      },
      finish() {},
      read: () => result.dataSync().slice(),
      close: () => [result, input, model].forEach((each) => each.dispose()),
    };
  }

  /** @param {string} backend */
  async function tfjsOn(backend) {
    const { tf } = /** @type {any} */ (self);
    if (!(await tf.setBackend(backend))) throw new Error(`tf.js has no ${backend} here`);
    return tf;
  }

  /** @param {any} payload @param {ArrayBuffer[]} [buffers] */
  const reply = (payload, buffers = []) => ({ payload, buffers });

  /** @type {Record<string, (payload: any, buffers: ArrayBuffer[]) => any>} */
  const services = {
    "bench.own"(job, buffers) {
      sides.own = ours(job, buffers);
      return reply(null);
    },
    async "bench.tfjs"(job, buffers) {
      sides.tfjs = theirs(await tfjsOn(job.backend), job, buffers);
      return reply(null);
    },
    async "bench.model"(input, buffers) {
      sides.tfjs = inference(await tfjsOn("cpu"), input, buffers);
      return reply(null);
    },
    "bench.time"({ side, repeats }) {
      const start = performance.now();
      for (let turn = 0; turn < repeats; turn++) sides[side].once();
      sides[side].finish();
      return reply((performance.now() - start) / repeats);
    },
    "bench.read": ({ side }) => reply(null, [sides[side].read().buffer]),
    "bench.close"() {
      Object.values(sides).forEach((side) => side.close());
      sides = {};
      return reply(null);
    },
  };
  Object.assign(Playground.services, services);
})();
