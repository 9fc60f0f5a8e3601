// In the frame: gives each run a newly loaded tf.js with new WebGL contexts.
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

  /**
   * The release as a function. Calling it again is far cheaper than a new frame, and unlike
   * tf.js's own ways to reset, it leaves no state and works on every release.
   * @param {string} text
   * @returns {() => any}
   */
  function compile(text) {
    let problem = "";
    self.onerror = (message) => void (problem = String(message));
    const script = document.createElement("script");
    script.text = `Playground.tfjs.release = function () {${text}\n;` +
      `return typeof tf === "undefined" ? null : tf; };`;
    document.head.append(script);
    self.onerror = null;
    const { release } = tfjs;
    const ownNames = new Set(Object.getOwnPropertyNames(self));
    return () => {
      for (const name of Object.getOwnPropertyNames(self)) {
        if (!ownNames.has(name)) Reflect.deleteProperty(self, name);
      }
      let tf;
      try {
        tf = release?.call(self);
      } catch (error) {
        problem = String(error);
      }
      if (typeof tf?.setBackend === "function" && tf.ENV) return tf;
      throw new tfjs.Refusal({ kind: "build", problem: problem || "it does not define `tf`" });
    };
  }

  /**
   * @template T
   * @param {() => any} load @param {any} request @param {ArrayBuffer[]} buffers
   * @param {() => void} onProgress
   * @param {(session: any) => Promise<T>} work
   */
  async function withSession(load, request, buffers, onProgress, work) {
    const recorder = new tfjs.Recorder(request.edits);
    /** @type {Map<any, any>} */
    const contexts = new Map();
    openContext = (type, create) => {
      // Old releases pick their context as they load, before any flag can be set.
      const real = type === "webgl2" && request.webgl === 1 ? null : create();
      if (real && !contexts.has(real)) {
        const gl = device.wrap(real, request.profile, recorder.noteRefusal.bind(recorder));
        recorder.attach(gl);
        contexts.set(real, gl);
      }
      return real && contexts.get(real);
    };
    try {
      const session = new tfjs.Session(load(), recorder, request, buffers, onProgress);
      await session.start();
      return await work(session);
    } finally {
      openContext = (_, create) => create();
      for (const real of contexts.keys()) real.getExtension("WEBGL_lose_context")?.loseContext();
    }
  }

  /** @param {MessagePort} port @param {string} release */
  tfjs.serve = (port, release) => {
    const load = compile(release);
    const onProgress = () => port.postMessage("progress");

    /** @param {any} request @param {ArrayBuffer[]} buffers */
    async function observe(request, buffers) {
      const run = await withSession(load, request, buffers, onProgress, async (session) => {
        await session.runScript();
        session.readAll();
        return session;
      });
      // A read before `dispose` could change what follows it, so those get a run of their own.
      const disposed = run.disposedUnread();
      if (disposed.size) {
        await withSession(load, request, buffers, onProgress, async (session) => {
          await session.runScript(disposed);
          run.adoptValues(session, disposed);
        });
      }
      return run.report();
    }

    port.onmessage = async ({ data }) => {
      /** @type {ArrayBufferLike[]} */
      const buffers = [];
      /** Typed arrays leave the JSON, for their index. @param {string} _ @param {any} value */
      const detach = (_, value) => {
        if (!ArrayBuffer.isView(value)) return value;
        buffers.push(value.buffer.slice(value.byteOffset, value.byteOffset + value.byteLength));
        return buffers.length - 1;
      };
      try {
        const json = JSON.stringify(await observe(data.request, data.buffers), detach);
        port.postMessage({ json, buffers }, /** @type {ArrayBuffer[]} */ (buffers));
      } catch (error) {
        port.postMessage(error instanceof tfjs.Refusal
          ? { json: JSON.stringify({ refusal: error.details }), buffers: [] }
          : { error: tfjs.messageOf(error) });
      }
    };
  };
})();
