// Builds programs, keeps the recent ones by source text, and sets one up to cover its target.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var runner = Playground.runner || (Playground.runner = {});

  var CAPACITY = 256;
  var COMPLETION_STATUS_KHR = 0x91b1;
  // Clip-space x and y, then u and v, for a strip of two triangles.
  var QUAD = [-1, 1, 0, 1, -1, -1, 0, 0, 1, 1, 1, 1, 1, -1, 1, 0];

  /** @typedef {{ok: boolean, log: string, refusals: object[]}} Build */
  /**
   * @typedef {object} Program
   * @property {WebGLProgram} handle
   * @property {WebGLShader[]} shaders
   * @property {number} users A program in use is never evicted.
   * @property {number} lastUse
   * @property {Build | null} build
   * @property {{name: string, setter: string, values: number[], location: object}[]} uniforms
   *   With the values that they have, which start as zeros.
   * @property {{offset: number, location: number}[]} attributes
   */

  /** @param {any} gl @param {string} vertex @param {string} fragment @returns {Program} */
  function startBuilding(gl, vertex, fragment) {
    var handle = gl.createProgram();
    var shaders = [vertex, fragment].map(function (source, index) {
      var shader = gl.createShader(index ? gl.FRAGMENT_SHADER : gl.VERTEX_SHADER);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(handle, shader);
      return shader;
    });
    gl.linkProgram(handle);
    return {
      handle: handle,
      shaders: shaders,
      users: 0,
      lastUse: 0,
      build: null,
      uniforms: [],
      attributes: [],
    };
  }

  /** @param {any} gl @param {Program} program */
  function findInputs(gl, program) {
    var handle = program.handle;
    var i;
    for (i = 0; i < gl.getProgramParameter(handle, gl.ACTIVE_UNIFORMS); i++) {
      var uniform = gl.getActiveUniform(handle, i);
      var setter = Playground.device.UNIFORM_SETTERS[uniform.type];
      var length = uniform.size * Playground.device.componentsOf(uniform.type);
      program.uniforms.push({
        name: uniform.name.replace(/\[0\]$/, ""),
        setter: setter && "uniform" + setter,
        values: Array.prototype.slice.call(new Int8Array(length)),
        location: gl.getUniformLocation(handle, uniform.name),
      });
    }
    for (i = 0; i < gl.getProgramParameter(handle, gl.ACTIVE_ATTRIBUTES); i++) {
      var name = gl.getActiveAttrib(handle, i).name;
      var location = gl.getAttribLocation(handle, name);
      if (location >= 0)
        program.attributes.push({ offset: name === "uv" ? 8 : 0, location: location });
    }
  }

  /**
   * The programs of one real context. Methods take the wrapper to go through.
   * @constructor
   * @param {any} real
   */
  function Programs(real) {
    this.real = real;
    /** @type {Record<string, Program>} */
    this.byKey = Object.create(null);
    this.clock = 0;
    this.buildsInParallel = Boolean(real.getExtension("KHR_parallel_shader_compile"));
    real.bindBuffer(real.ARRAY_BUFFER, real.createBuffer());
    real.bufferData(real.ARRAY_BUFFER, new Float32Array(QUAD), real.STATIC_DRAW);
  }

  /**
   * Starts a build if need be, and does not wait for it. Hand the program back with `release`.
   * @param {{gl: any, key: string}} gpu @param {string} vertex @param {string} fragment
   */
  Programs.prototype.acquire = function (gpu, vertex, fragment) {
    var key = [gpu.key, vertex.length, vertex, fragment].join("\n");
    var program = this.byKey[key] || (this.byKey[key] = startBuilding(gpu.gl, vertex, fragment));
    program.users++;
    program.lastUse = ++this.clock;
    return program;
  };

  /** @param {Program[]} programs */
  Programs.prototype.release = function (programs) {
    var real = this.real;
    var byKey = this.byKey;
    programs.forEach(function (program) {
      program.users--;
    });
    var keys = Object.keys(byKey);
    if (keys.length <= CAPACITY) return;
    keys.sort(function (a, b) {
      return byKey[b].lastUse - byKey[a].lastUse;
    });
    keys.slice(CAPACITY).forEach(function (key) {
      if (byKey[key].users) return;
      byKey[key].shaders.forEach(real.deleteShader, real);
      real.deleteProgram(byKey[key].handle);
      delete byKey[key];
    });
  };

  /**
   * Whether `buildOf` would return at once, as far as can be told.
   * @param {Program} program
   */
  Programs.prototype.isReady = function (program) {
    if (program.build || !this.buildsInParallel) return true;
    return this.real.getProgramParameter(program.handle, COMPLETION_STATUS_KHR) !== false;
  };

  /** @param {any} gl @param {Program} program @returns {Build} */
  Programs.prototype.buildOf = function (gl, program) {
    if (program.build) return program.build;
    var real = this.real;
    var ok = Boolean(gl.getProgramParameter(program.handle, gl.LINK_STATUS));
    var log = real.getShaderInfoLog(program.shaders[1]) || "";
    if (ok) {
      findInputs(gl, program);
    } else if (real.getShaderParameter(program.shaders[1], real.COMPILE_STATUS)) {
      log +=
        real.getShaderInfoLog(program.shaders[0]) || real.getProgramInfoLog(program.handle) || "";
    }
    var refusals = gl.emulation.refusalsOf(program.handle);
    program.build = { ok: ok, log: log.replace(/\0/g, ""), refusals: refusals };
    return program.build;
  };

  /**
   * Only if it changes, which makes a driver upload all of the program's uniforms again.
   * @param {any} gl @param {Program["uniforms"][0]} uniform @param {(number | string)[]} given
   */
  function setUniform(gl, uniform, given) {
    var values = uniform.values;
    var changes = false;
    for (var at = 0; at < values.length; at++) {
      var value = at < given.length ? Number(given[at]) : 0;
      changes = changes || value !== values[at] || 1 / value !== 1 / values[at];
      values[at] = value;
    }
    if (!changes) return;
    if (/Matrix/.test(uniform.setter)) gl[uniform.setter](uniform.location, false, values);
    else gl[uniform.setter](uniform.location, values);
  }

  /**
   * Sets all the state that a draw needs, since other runs share the context. An input that is
   * not given is zero, as in a new program.
   * @param {any} gl
   * @param {Program} program
   * @param {Record<string, WebGLTexture>} samplers
   * @param {Record<string, (number | string)[]>} uniforms Non-finite numbers come as text.
   */
  runner.useProgram = function (gl, program, samplers, uniforms) {
    var has = Object.prototype.hasOwnProperty;
    var unit = 0;
    gl.useProgram(program.handle);
    program.attributes.forEach(function (attribute) {
      gl.enableVertexAttribArray(attribute.location);
      gl.vertexAttribPointer(attribute.location, 2, gl.FLOAT, false, 16, attribute.offset);
    });
    program.uniforms.forEach(function (uniform) {
      var name = uniform.name;
      if (uniform.setter) {
        return setUniform(gl, uniform, has.call(uniforms, name) ? uniforms[name] : []);
      }
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(gl.TEXTURE_2D, has.call(samplers, name) ? samplers[name] : null);
      if (uniform.values[0] !== unit) gl.uniform1i(uniform.location, unit);
      uniform.values[0] = unit++;
    });
  };

  runner.Programs = Programs;
})();
