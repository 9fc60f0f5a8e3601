// Watches the contexts and devices that one run makes. Its "steps" are the provider's kernels.
(function () {
  "use strict";
  const { device, ort, tfjs, WebGpuWatcher } = self.Playground;
  const { intercept, Recorder } = tfjs;

  /** @type {any} */
  let watch = null;
  /** @type {any[]} */
  const [Adapter, ...canvasTypes] =
    ["GPUAdapter", "HTMLCanvasElement", "OffscreenCanvas"].map((name) => Reflect.get(self, name));

  for (const Canvas of canvasTypes.filter(Boolean)) {
    const { getContext } = Canvas.prototype;
    /** @param {string} type @param {object} [options] */
    Canvas.prototype.getContext = function (type, options) {
      const isHidden = type === "webgl2" && watch.webgl === 1;
      const real = isHidden ? null : getContext.call(this, type, options);
      return real && watch.contextFor(real);
    };
  }
  if (Adapter) {
    const { requestDevice } = Adapter.prototype;
    /** @param {object} [descriptor] */
    Adapter.prototype.requestDevice = async function (descriptor) {
      const made = await requestDevice.call(this, descriptor);
      watch.gpu.attach(made);
      return made;
    };
    // Browsers have dropped this, and releases up to 1.19 call it.
    Adapter.prototype.requestAdapterInfo ??= async function () {
      return this.info;
    };
  }

  ort.Watch = class {
    /** @param {{profile: object, webgl: number | null, edits: [string, string][]}} request */
    constructor({ profile, webgl, edits }) {
      const edited = new Map(edits);
      this.profile = profile;
      this.webgl = webgl;
      /** Each real context, with the one that the release gets. @type {Map<any, any>} */
      this.contexts = new Map();
      this.gl = Object.assign(new Recorder([]), {
        keepsCommands: false,
        onSource(/** @type {{source: string}} */ shader) {
          const source = edited.get(shader.source);
          if (source !== undefined) Object.assign(shader, { source, original: shader.source });
        },
      });
      this.gpu = new WebGpuWatcher(intercept,
        (/** @type {any[]} */ ...[, , original]) => edited.get(original));
      // WebGL's own trials of the context are none of the model's work.
      this.gpu.enter(0);
      watch = this;
    }

    /** @param {any} real */
    contextFor(real) {
      if (!this.contexts.has(real)) {
        const gl = device.wrap(real, this.profile, this.gl.noteRefusal.bind(this.gl));
        this.gl.attach(gl);
        this.contexts.set(real, gl);
      }
      return this.contexts.get(real);
    }

    /** @param {number} index */
    enter(index) {
      this.gl.enter(index);
      this.gpu.enter(index);
    }

    /** For a provider that names its kernels only afterwards, and may compile them all at once. */
    countDispatches() {
      let count = 1;
      this.gpu.afterDispatch = () => this.enter(++count);
      for (const each of this.gpu.devices) {
        intercept(each, "createShaderModule", (/** @type {any[]} */ ...[create, descriptor]) => {
          this.enter(0);
          const module = create(descriptor);
          this.enter(count);
          return module;
        });
      }
      this.enter(count);
    }

    /** In the form of a tf.js run's recording, with no values. @param {string} backend */
    async report(backend) {
      const { gl, gpu } = this;
      this.enter(0);
      await gpu.settle();
      // Of the setting up, only what failed is told. A sound shader is told where it was used.
      const shaders = gpu.steps[0].shaders.filter((/** @type {any} */ { ok }) => !ok);
      Object.assign(gpu.steps[0], { shaders, dispatches: 0 });
      const real = [...this.contexts.keys()].at(-1);
      if (real?.isContextLost()) {
        throw new Error("the WebGL context was lost: the GPU was reset or ran out of memory");
      }
      const steps = gl.steps.map((/** @type {any} */ { index }) =>
        ({ backend, results: [], error: null, isView: false, kernels: [], ...gl.reportOf(index) }));
      return {
        renderer: real ? tfjs.rendererOf(real) : "",
        storage: gl.storage,
        steps,
        sources: [...gl.sources.keys()],
        webgpu: gpu.report(),
      };
    }

    close() {
      for (const real of this.contexts.keys()) {
        real.getExtension("WEBGL_lose_context")?.loseContext();
      }
      for (const each of this.gpu.devices) each.destroy();
    }
  };
})();
