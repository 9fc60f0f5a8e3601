// In the frame, for the option `cpu-kernels`. Triage also hands this function to users to paste.
self.Playground.tfjs.moveToCpu = function (/** @type {any} */ tf, /** @type {string[]} */ names) {
  const cpu = tf.findBackend("cpu");
  const copy = (/** @type {any} */ t, /** @type {any} */ from, /** @type {any} */ to) =>
    to.makeTensorInfo(t.shape, t.dtype, from.readSync(t.dataId).slice());
  for (const kernelName of names) {
    const onCpu = tf.getKernel(kernelName, "cpu");
    if (!onCpu) throw new Error(`this tf.js has no cpu kernel ${kernelName}`);
    const kernelFunc = (/** @type {any} */ { inputs, attrs, backend }) => {
      const copies = Object.assign(Array.isArray(inputs) ? [] : {}, inputs);
      for (const key in copies) copies[key] = copies[key] && copy(copies[key], backend, cpu);
      const made = onCpu.kernelFunc({ inputs: copies, attrs, backend: cpu });
      const results = [made].flat().map((t) => copy(t, cpu, backend));
      for (const t of [made, Object.values(copies)].flat()) if (t) cpu.disposeData(t.dataId);
      return Array.isArray(made) ? results : results[0];
    };
    if (tf.getKernel(kernelName, "webgl")) tf.unregisterKernel(kernelName, "webgl");
    tf.registerKernel({ kernelName, backendName: "webgl", kernelFunc });
  }
};
