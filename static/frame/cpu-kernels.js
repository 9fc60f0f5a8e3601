// In the frame, for the option `cpu-kernels`. Triage also hands this function to users to paste.
self.Playground.tfjs.moveToCpu = function (/** @type {any} */ tf, /** @type {string[]} */ names) {
  const cpu = tf.findBackend("cpu");
  const copy = (/** @type {any} */ t, /** @type {any} */ from, /** @type {any} */ to) => {
    const dataId = to.write(from.readSync(t.dataId).slice(), t.shape, t.dtype);
    return { dataId, shape: t.shape, dtype: t.dtype };
  };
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
    for (const backendName of ["webgl", "webgpu", "wasm"]) {
      const old = tf.getKernel(kernelName, backendName);
      if (old) tf.unregisterKernel(kernelName, backendName);
      tf.registerKernel({ ...old, kernelName, backendName, kernelFunc });
    }
  }
};
