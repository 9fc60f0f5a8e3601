// Notes what each step does to a WebGL context. It knows nothing of tf.js.
(function () {
  "use strict";
  const tfjs = self.Playground.tfjs || (self.Playground.tfjs = {});

  const HALF_FLOAT_OES = 0x8d61;
  /** By sized internal format. @type {Record<number, string>} */
  const FORMATS = { 0x822d: "r16f", 0x822e: "r32f", 0x881a: "rgba16f", 0x8814: "rgba32f" };
  const UNIFORM_SETTER = /^uniform(Matrix)?[1-4](f|i|ui)v?$/;

  /**
   * Replaces a method, if the object has it.
   * @param {any} object @param {string} name
   * @param {(original: (...args: any[]) => any, ...args: any[]) => any} replacement
   */
  function intercept(object, name, replacement) {
    const original = object?.[name];
    if (typeof original !== "function") return;
    object[name] = function (/** @type {any[]} */ ...args) {
      return replacement.call(this, original.bind(this), ...args);
    };
  }
  tfjs.intercept = intercept;

  /**
   * Why GL is being called: for the op itself, to read a result as the user would, or to read an
   * intermediate that only we want to see.
   * @typedef {"op" | "read" | "read-back"} Purpose
   */
  /**
   * @typedef {object} Shader
   * @property {any} gl
   * @property {WebGLShader} handle
   * @property {string} source
   * @property {string | null} original The release's own text, if `source` is an edit.
   * @property {Program | null} program
   * @property {number | null} firstStep
   * @property {{ok: boolean, log: string, refusals: object[]}} [outcome]
   */
  /**
   * @typedef {object} Program
   * @property {WebGLProgram} handle
   * @property {Shader} [vertex]
   * @property {Shader} [fragment]
   * @property {Map<string, number[]>} uniforms
   * @property {string[]} [samplers]
   */
  /**
   * Each write makes a new texture in the Plan, so that a read can be moved to its step.
   * @typedef {{width: number, height: number, format: string, id?: number}} Texture
   */

  class StepRecord {
    /** @param {number} index */
    constructor(index) {
      this.index = index;
      this.draws = 0;
      this.units = 0;
      /** In order of first use. @type {Map<Shader, Purpose>} */
      this.shaders = new Map();
      /** What a clean backend would have used instead. @type {Map<Shader, string>} */
      this.collisions = new Map();
      /** @type {object[]} */
      this.refusals = [];
      /** @type {object[]} */
      this.commands = [];
      /** @type {object[]} */
      this.readCommands = [];
    }
  }

  tfjs.Recorder = class {
    /** @param {{step: number, program: number, source: string}[]} edits */
    constructor(edits) {
      this.edits = edits;
      /** Every hook, on GL or on tf.js, is set through this. */
      this.intercept = intercept;
      this.keepsCommands = true;
      /** @type {WeakMap<object, boolean>} */
      this.attached = new WeakMap();
      /** @type {StepRecord[]} */
      this.steps = [];
      /** Null while nothing is being recorded. @type {StepRecord | null} */
      this.step = null;
      /** @type {Purpose} */
      this.purpose = "op";
      /** Sees each new fragment shader. @type {((shader: Shader) => void) | null} */
      this.onSource = null;
      /** "float16" once an op has drawn to such a texture. */
      this.storage = "float32";
      /** @type {WeakMap<object, Texture>} */
      this.textures = new WeakMap();
      this.textureCount = 0;
      /** Each distinct text, with the index that stands for it. @type {Map<string, number>} */
      this.sources = new Map();
      /** Follows the same steps, once there is a WebGPU device. See webgpu.js. @type {any} */
      this.webgpu = null;
    }

    /** @param {number | null} index @param {Purpose} [purpose] */
    enter(index, purpose = "op") {
      this.step = index === null ? null : (this.steps[index] ??= new StepRecord(index));
      this.purpose = purpose;
      this.webgpu?.enter(index);
    }

    /** @param {number} step @param {number} program */
    editOf(step, program) {
      return this.edits.find((edit) => edit.step === step && edit.program === program);
    }

    /** The user's text for the next program that this step takes up. */
    nextEdit() {
      return this.step && this.editOf(this.step.index, this.step.shaders.size);
    }

    /** @param {{kind: string}} refusal */
    noteRefusal(refusal) {
      if (this.purpose !== "read-back") this.step?.refusals.push(refusal);
    }

    /** A fragment shader that is about to be compiled. @param {Shader} shader */
    noteNew(shader) {
      const edit = this.nextEdit();
      if (edit) Object.assign(shader, { source: edit.source, original: shader.source });
      this.noteUse(shader);
    }

    /** @param {Shader} shader */
    noteUse(shader) {
      if (!this.step || this.step.shaders.has(shader)) return;
      this.step.shaders.set(shader, this.purpose);
      shader.firstStep ??= this.step.index;
    }

    /** @param {string | null | undefined} source */
    intern(source) {
      if (typeof source !== "string") return null;
      if (!this.sources.has(source)) this.sources.set(source, this.sources.size);
      return this.sources.get(source);
    }

    /** @param {object} command */
    add(command) {
      if (!this.keepsCommands) return;
      this.step?.[this.purpose === "op" ? "commands" : "readCommands"].push(command);
    }

    /** @param {Texture} texture @param {any} [data] */
    write(texture, data) {
      texture.id = this.textureCount++;
      if (this.keepsCommands) this.add({ op: "create", ...texture, data: data?.slice() ?? null });
    }

    /** A step's GL work as data. Ask before the context is given up. @param {number} index */
    reportOf(index) {
      const step = this.steps[index] ?? new StepRecord(index);
      const { draws, units, refusals, commands, readCommands } = step;
      return { draws, units, refusals, commands, readCommands, programs: this.programsOf(step) };
    }

    /** @param {StepRecord} step */
    programsOf(step) {
      return [...step.shaders].map(([shader, purpose]) => ({
        source: this.intern(shader.source),
        original: this.intern(shader.original),
        clean: this.intern(step.collisions.get(shader)),
        ...this.outcomeOf(shader),
        firstStep: shader.firstStep,
        purpose,
      }));
    }

    /** What the driver made of a shader. It is asked once. @param {Shader} shader */
    outcomeOf(shader) {
      if (shader.outcome) return shader.outcome;
      const { gl, handle, program } = shader;
      const { real, refusalsOf } = gl.emulation;
      const isCompiled = real.getShaderParameter(handle, gl.COMPILE_STATUS);
      const isLinked = program && real.getProgramParameter(program.handle, gl.LINK_STATUS);
      const linkLog = program && isCompiled && !isLinked && real.getProgramInfoLog(program.handle);
      const refusals = refusalsOf(program?.handle ?? handle);
      return (shader.outcome = {
        ok: Boolean(isCompiled && (isLinked || !program) && !refusals.length),
        log: ((real.getShaderInfoLog(handle) || "") + (linkLog || "")).replace(/\0/g, ""),
        refusals,
      });
    }

    /** @param {any} gl A context from the device wrapper, whose methods are its own to replace. */
    attach(gl) {
      if (this.attached.has(gl)) return;
      this.attached.set(gl, true);
      /** @param {string} name @param {(...args: any[]) => void} note Gets the result last. */
      const after = (name, note) => this.intercept(gl, name, (original, ...args) => {
        const result = original(...args);
        note(...args, result);
        return result;
      });
      this.watchDraws(gl, after, this.watchPrograms(gl, after));
    }

    /**
     * @param {any} gl @param {(name: string, note: (...args: any[]) => void) => void} after
     * @returns {WeakMap<object, Program>}
     */
    watchPrograms(gl, after) {
      /** @type {WeakMap<object, Shader>} */
      const shaders = new WeakMap();
      /** @type {WeakMap<object, Program>} */
      const programs = new WeakMap();
      /** @type {WeakMap<object, {program: Program, name: string}>} */
      const locations = new WeakMap();
      const fragments = new WeakSet();

      after("createShader", (type, handle) => {
        if (handle && type === gl.FRAGMENT_SHADER) fragments.add(handle);
      });
      this.intercept(gl, "shaderSource", (shaderSource, handle, source) => {
        /** @type {Shader} */
        const shader = { gl, handle, source, original: null, program: null, firstStep: null };
        shaders.set(handle, shader);
        if (fragments.has(handle)) {
          this.onSource?.(shader);
          this.noteNew(shader);
        }
        shaderSource(handle, shader.source);
      });
      // An emulated device does not get to refuse what the user's script never asked of it.
      for (const name of ["compileShader", "linkProgram"]) {
        this.intercept(gl, name, (emulated, handle) =>
          this.purpose === "read-back" ? gl.emulation.real[name](handle) : emulated(handle));
      }
      after("createProgram", (handle) => {
        if (handle) programs.set(handle, { handle, uniforms: new Map() });
      });
      after("attachShader", (programHandle, handle) => {
        const [program, shader] = [programs.get(programHandle), shaders.get(handle)];
        if (!program || !shader) return;
        program[fragments.has(handle) ? "fragment" : "vertex"] = shader;
        shader.program = program;
      });
      // tf.js deletes them all when its backend is removed.
      this.intercept(gl, "deleteProgram", (deleteProgram, handle) => {
        const fragment = programs.get(handle)?.fragment;
        if (fragment) this.outcomeOf(fragment);
        deleteProgram(handle);
      });
      if (!this.keepsCommands) return programs;
      after("getUniformLocation", (handle, name, location) => {
        const program = programs.get(handle);
        if (location && program) locations.set(location, { program, name });
      });
      for (const setter of Object.keys(gl).filter((name) => UNIFORM_SETTER.test(name))) {
        after(setter, (location, ...args) => {
          const uniform = locations.get(location);
          const given = args.slice(0, -1);
          const values = setter.endsWith("v") ? given[given.length - 1] : given;
          uniform?.program.uniforms.set(uniform.name, Array.from(values, Number));
        });
      }
      return programs;
    }

    /**
     * @param {any} gl @param {(name: string, note: (...args: any[]) => void) => void} after
     * @param {WeakMap<object, Program>} programs
     */
    watchDraws(gl, after, programs) {
      const { real } = gl.emulation;
      /** By unit. @type {object[]} */
      const bound = [];
      /** @type {WeakMap<object, object>} */
      const attachments = new WeakMap();
      let unit = 0;
      const framebuffer = () => real.getParameter(gl.FRAMEBUFFER_BINDING) ?? {};
      const target = () => this.textures.get(attachments.get(framebuffer()) ?? {});

      /** @type {(internal: number, width: number, height: number, type?: number) => void} */
      const allocate = (internal, width, height, type) => {
        const unsized = { [gl.FLOAT]: "rgba32f", [HALF_FLOAT_OES]: "rgba16f" }[type ?? 0];
        const format = FORMATS[internal] ?? unsized ?? "rgba8";
        if (bound[unit]) this.textures.set(bound[unit], { width, height, format });
      };
      /** @param {unknown} data */
      const upload = (data) => {
        const texture = this.textures.get(bound[unit]);
        if (texture && ArrayBuffer.isView(data)) this.write(texture, data);
      };

      after("activeTexture", (name) => (unit = name - gl.TEXTURE0));
      after("bindTexture", (_, handle) => (bound[unit] = handle));
      after("framebufferTexture2D", (...args) => attachments.set(framebuffer(), args[3]));
      after("texStorage2D", (...args) => allocate(args[2], args[3], args[4]));
      after("texImage2D", (...args) => {
        allocate(args[2], args[3], args[4], args[7]);
        upload(args[8]);
      });
      after("texSubImage2D", (...args) => upload(args[8]));
      after("readPixels", () => {
        const id = target()?.id;
        if (id !== undefined && this.purpose !== "op") this.add({ op: "read", id });
      });
      for (const name of ["drawElements", "drawArrays"]) {
        after(name, () => {
          const program = programs.get(real.getParameter(gl.CURRENT_PROGRAM));
          const texture = target();
          if (!program || !texture) return;
          program.samplers ??= samplersOf(real, program.handle);
          this.noteDraw(program, texture, (index) => this.textures.get(bound[index]));
        });
      }
    }

    /** @param {Program} program @param {Texture} target @param {(unit: number) => any} textureAt */
    noteDraw({ vertex, fragment, samplers = [], uniforms }, target, textureAt) {
      if (!this.step || !vertex || !fragment) return;
      this.noteUse(fragment);
      if (this.purpose === "op") {
        this.step.draws++;
        this.step.units = Math.max(this.step.units, samplers.length);
        if (target.format.endsWith("16f")) this.storage = "float16";
      }
      if (!this.keepsCommands) return;
      /** @type {Record<string, number>} */
      const sampled = {};
      for (const name of samplers) sampled[name] = textureAt(uniforms.get(name)?.[0] ?? 0)?.id;
      /** @type {Record<string, Float64Array>} */
      const values = {};
      for (const [name, all] of uniforms) {
        if (samplers.indexOf(name) < 0) values[name] = Float64Array.from(all);
      }
      this.write(target);
      this.add({
        op: "draw",
        vertex: this.intern(vertex.source),
        fragment: this.intern(fragment.source),
        target: target.id,
        samplers: sampled,
        uniforms: values,
      });
    }
  };

  /** @param {WebGLRenderingContext} gl @param {WebGLProgram} program */
  function samplersOf(gl, program) {
    const length = gl.getProgramParameter(program, gl.ACTIVE_UNIFORMS);
    return Array.from({ length }, (_, index) => gl.getActiveUniform(program, index))
      .filter((uniform) => uniform?.type === gl.SAMPLER_2D)
      .map((uniform) => String(uniform?.name));
  }
})();
