// In the frame: gives each run a newly loaded tf.js with new WebGL contexts and WebGPU devices.
(function () {
  "use strict";
  const { device, tfjs } = self.Playground;

  // tf.js prints whole shaders, and warns of the very faults that the report explains.
  Object.assign(console, { log() {}, warn() {} });

  /** @type {(type: string, create: () => any) => any} */
  let openContext = (_, create) => create();
  /** @type {any[]} */
  const canvasTypes = [self.HTMLCanvasElement, self.OffscreenCanvas];
  for (const Canvas of canvasTypes.filter(Boolean)) {
    const getContext = Canvas.prototype.getContext;
    /** @param {string} type @param {object} [options] */
    Canvas.prototype.getContext = function (type, options) {
      // tf.js declines a software renderer, which is all that some users have.
      const create = () =>
        getContext.call(this, type, { ...options, failIfMajorPerformanceCaveat: false });
      return /webgl/.test(type) ? openContext(type, create) : create();
    };
  }

  /** @typedef {{release: string | Blob, backends: string[]}} Code */

  /**
   * The browser parses a Blob on another thread, which suits a frame that is made ahead of its
   * use. Text is parsed at once, and only once for all the frames that get it.
   * @param {(string | Blob)[]} body @returns {Promise<() => any>} It throws if that does not parse.
   */
  async function asFunction(...body) {
    // The parentheses have the body compiled now, which spares a second parse at the first call.
    const parts = ["Playground.tfjs.compiled = (function () {", ...body, "\n});"];
    let problem = "";
    self.onerror = (message) => void (problem = String(message));
    const script = document.head.appendChild(document.createElement("script"));
    if (parts.some((part) => part instanceof Blob)) {
      script.src = URL.createObjectURL(new Blob(parts, { type: "text/javascript;charset=utf-8" }));
      await new Promise((resolve) => (script.onload = resolve));
    } else {
      script.text = parts.join("");
    }
    self.onerror = null;
    const { compiled } = tfjs;
    return () => {
      if (problem) throw problem;
      return compiled.call(self);
    };
  }

  /** Being loaded must not make one the default. @param {any} tf @param {(() => void)[]} loads */
  function withBackends(tf, loads) {
    if (!loads.length) return tf;
    loads.forEach((load) => load());
    const factories = tf.engine().registryFactory;
    for (const name of tfjs.PACKAGED) if (factories[name]) factories[name].priority = 0;
    return tf;
  }

  /**
   * The release as a function. Calling it again is far cheaper than a new frame, and unlike
   * tf.js's own ways to reset, it leaves no state and works on every release.
   * @param {Code} code
   * @returns {Promise<() => any>}
   */
  async function compile({ release: main, backends }) {
    /** @type {(() => void)[]} */
    const packages = [];
    for (const backend of backends) packages.push(await asFunction(backend));
    const release = await asFunction(main, '\n;return typeof tf === "undefined" ? null : tf;');
    const ownNames = new Set(Object.getOwnPropertyNames(self));
    return () => {
      for (const name of Object.getOwnPropertyNames(self)) {
        if (!ownNames.has(name)) Reflect.deleteProperty(self, name);
      }
      let tf, problem;
      try {
        tf = release();
      } catch (error) {
        problem = String(error);
      }
      if (typeof tf?.setBackend === "function" && tf.ENV) return withBackends(tf, packages);
      throw new tfjs.Refusal({ kind: "build", problem: problem || "it does not define `tf`" });
    };
  }

  /**
   * SwiftShader turns a program into machine code on a thread of its own, but only once its draw
   * is submitted. A fence submits it, so that this goes on while the next program is compiled.
   * A real GPU is left alone, where that could hide a fault of its driver.
   * @param {any} gl A context from the device wrapper.
   */
  function overlapCompiles(gl) {
    const { real } = gl.emulation;
    if (!real.fenceSync || !tfjs.rendererOf(real).includes("SwiftShader")) return;
    const { compileShader } = gl;
    gl.compileShader = (/** @type {WebGLShader} */ shader) => {
      const fence = real.fenceSync(real.SYNC_GPU_COMMANDS_COMPLETE, 0);
      real.flush();
      real.deleteSync(fence);
      compileShader(shader);
    };
  }

  /**
   * @template T
   * @param {() => any} load @param {any} request @param {(release: any) => Promise<T>} work
   */
  async function withRelease(load, request, work) {
    const recorder = new tfjs.Recorder(request.edits);
    /** @type {Map<any, any>} */
    const contexts = new Map();
    openContext = (type, create) => {
      // Old releases pick their context as they load, before any flag can be set.
      const real = type === "webgl2" && request.webgl === 1 ? null : create();
      if (real && !contexts.has(real)) {
        const gl = device.wrap(real, request.profile, recorder.noteRefusal.bind(recorder));
        recorder.attach(gl);
        overlapCompiles(gl);
        contexts.set(real, gl);
      }
      return real && contexts.get(real);
    };
    try {
      return await work(new tfjs.Release(load(), recorder));
    } finally {
      openContext = (_, create) => create();
      for (const real of contexts.keys()) real.getExtension("WEBGL_lose_context")?.loseContext();
      for (const device of recorder.webgpu?.devices ?? []) device.destroy();
    }
  }

  // What the page can ask of the frame. A frame that runs a program has more.
  tfjs.tasks = {
    /** @param {Job} job */
    async graph({ request, buffers, withRelease, onProgress }) {
      /** @param {(session: any) => Promise<unknown>} work */
      const withSession = (work) => withRelease(async (release) => {
        const session = new tfjs.Session(release, request, buffers, onProgress);
        await session.start();
        await work(session);
        return session;
      });
      const run = await withSession(async (session) => {
        await session.runScript();
        session.readAll();
      });
      // A read before `dispose` could change what follows it, so those get a run of their own.
      const disposed = run.disposedUnread();
      if (disposed.size) {
        const second = await withSession(async (session) => {
          await session.runScript(disposed);
          session.release.requireContext();
        });
        run.adoptValues(second, disposed);
      }
      return run.report();
    },
  };

  /**
   * @typedef {object} Job
   * @property {any} request
   * @property {ArrayBuffer[]} buffers
   * @property {(work: (release: any) => Promise<any>) => Promise<any>} withRelease
   * @property {() => void} onProgress
   * @property {MessagePort} port
   */

  /** @param {unknown} reply */
  function pack(reply) {
    /** @type {{json: string, views: ArrayBufferView[]}} */
    const { json, views } = tfjs.pack(reply);
    const buffers = views.map(({ buffer, byteOffset, byteLength }) =>
      /** @type {ArrayBuffer} */ (buffer.slice(byteOffset, byteOffset + byteLength)));
    return { json, buffers };
  }

  /** @param {MessagePort} port @param {Code} code */
  tfjs.serve = (port, code) => {
    const compiled = compile(code);
    const onProgress = () => port.postMessage("progress");

    port.onmessage = async ({ data: { request, buffers } }) => {
      const load = await compiled;
      /** @type {Job} */
      const job = {
        request, buffers, onProgress, port, withRelease: (work) => withRelease(load, request, work),
      };
      try {
        const reply = pack(await tfjs.tasks[request.task](job));
        port.postMessage(reply, reply.buffers);
      } catch (error) {
        port.postMessage(error instanceof tfjs.Refusal
          ? pack({ refusal: error.details })
          : { error: tfjs.messageOf(error) });
      }
    };
  };
})();
