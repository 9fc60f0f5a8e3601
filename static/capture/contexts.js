// Finds tf.js's WebGL contexts, and notes what is done to them outside any kernel too.

/** @type {any} */
const scope = self;
const DECLINED = ["antialias", "depth", "premultipliedAlpha", "stencil"];

/**
 * The app's other contexts, such as a 3D scene's, are left alone.
 * @param {import("./guard.js").Guard} guard @param {(gl: any) => void} onContext
 */
export function awaitContexts(guard, onContext) {
  eachCanvas((prototype) => guard.intercept(prototype, "getContext", (original, ...args) => {
    const [gl, [type, options]] = [original(...args), args];
    // Every release asks for a context in this way.
    const isForTfjs = options && "failIfMajorPerformanceCaveat" in options &&
      DECLINED.every((name) => options[name] === false);
    if (gl && /webgl/.test(type) && isForTfjs) onContext(gl);
    return gl;
  }));
}

export function allowSoftware() {
  /** @type {import("../recorder/hooks.js").Replacement} */
  const getContext = (original, type, options) =>
    original(type, options && { ...options, failIfMajorPerformanceCaveat: false });
  eachCanvas((prototype) => Playground.tfjs.intercept(prototype, "getContext", getContext));
}

/** @param {(prototype: object) => void} change */
function eachCanvas(change) {
  [scope.HTMLCanvasElement, scope.OffscreenCanvas].forEach((Canvas) => {
    if (Canvas) change(Canvas.prototype);
  });
}

export class ContextRecorder extends Playground.tfjs.Recorder {
  /**
   * @param {import("./guard.js").Guard} guard
   * @param {(isNewShader: boolean) => void} beforeWork May open a step for it.
   */
  constructor(guard, beforeWork) {
    super([]);
    this.intercept = guard.intercept;
    this.beforeWork = beforeWork;
    // The uploads among them would hold the weights a second time.
    this.keepsCommands = false;
    /** The one that was last given work. @type {WebGLRenderingContext | null} */
    this.context = null;
    /** Shaders whose outcome has not been asked. @type {any[]} */
    this.unsettled = [];
  }

  /** With nothing emulated, the app keeps the browser's own object. @param {any} gl */
  attach(gl) {
    if (!gl.emulation) {
      /** @type {any} */
      const real = {};
      for (const name in gl) {
        if (typeof gl[name] === "function") real[name] = gl[name].bind(gl);
        else if (/^[A-Z]/.test(name)) real[name] = gl[name];
      }
      gl.emulation = { real, refusalsOf: () => [] };
    }
    super.attach(gl);
  }

  /** @param {any} shader */
  noteNew(shader) {
    this.beforeWork(true);
    this.context = shader.gl.emulation.real;
    this.unsettled.push(shader);
    super.noteNew(shader);
  }

  /** @param {{kind: string}} refusal */
  noteRefusal(refusal) {
    this.beforeWork(false);
    super.noteRefusal(refusal);
  }

  /** @param {any[]} args */
  noteDraw(...args) {
    this.beforeWork(false);
    super.noteDraw(...args);
  }

  /** By the time of the report the app may have deleted a shader, or lost its context. */
  settle() {
    for (const shader of this.unsettled.splice(0)) {
      if (shader.gl.isContextLost()) shader.outcome = { ok: true, log: "", refusals: [] };
      this.outcomeOf(shader);
    }
  }
}
