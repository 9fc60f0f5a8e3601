// The device wrapper's rules for shaders: integer constants, texture units and uniform space.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var device = Playground.device || (Playground.device = {});

  /** @typedef {{kind: string, message: string, line: number | null}} Refusal */

  // Those of WebGL 1 and 2, from SAMPLER_2D to UNSIGNED_INT_SAMPLER_2D_ARRAY.
  var SAMPLER_TYPES = [
    0x8b5e, 0x8b5f, 0x8b60, 0x8b62, 0x8dc1, 0x8dc4, 0x8dc5, 0x8dca, 0x8dcb, 0x8dcc, 0x8dcf, 0x8dd2,
    0x8dd3, 0x8dd4, 0x8dd7,
  ];
  // By uniform type. Samplers are not here.
  /** @type {Record<number, string>} */
  device.UNIFORM_SETTERS = {
    0x1406: "1fv",
    0x8b50: "2fv",
    0x8b51: "3fv",
    0x8b52: "4fv",
    0x1404: "1iv",
    0x8b53: "2iv",
    0x8b54: "3iv",
    0x8b55: "4iv",
    0x8b56: "1iv",
    0x8b57: "2iv",
    0x8b58: "3iv",
    0x8b59: "4iv",
    0x1405: "1uiv",
    0x8dc6: "2uiv",
    0x8dc7: "3uiv",
    0x8dc8: "4uiv",
    0x8b5a: "Matrix2fv",
    0x8b5b: "Matrix3fv",
    0x8b5c: "Matrix4fv",
  };

  /** @param {number} type Of a uniform. One that has no setter counts as one. */
  device.componentsOf = function (type) {
    var setter = device.UNIFORM_SETTERS[type] || "1";
    var width = Number(setter.replace(/\D/g, ""));
    return /Matrix/.test(setter) ? width * width : width;
  };

  /** @param {any} real @param {WebGLProgram} program */
  function usageOf(real, program) {
    var samplers = 0;
    var components = 0;
    for (var i = real.getProgramParameter(program, real.ACTIVE_UNIFORMS) - 1; i >= 0; i--) {
      var uniform = real.getActiveUniform(program, i);
      if (SAMPLER_TYPES.indexOf(uniform.type) >= 0) samplers += uniform.size;
      else components += uniform.size * device.componentsOf(uniform.type);
    }
    return { samplers: samplers, vectors: Math.ceil(components / 4) };
  }

  /** @param {Refusal[]} refusals */
  function asLog(refusals) {
    return refusals
      .map(function (refusal) {
        return (
          "ERROR: " + (refusal.line ? "0:" + refusal.line + ": " : "") + refusal.message + "\n"
        );
      })
      .join("");
  }

  /**
   * Checks are made when a status is first asked for: compiling stays asynchronous, and only
   * what the real compiler accepted is examined.
   * @param {any} emulation See wrapper.js.
   * @returns {(shaderOrProgram: object) => Refusal[]}
   */
  device.guardShaders = function (emulation) {
    var real = emulation.real;
    var profile = emulation.profile;
    var overrides = emulation.overrides;
    /** @type {WeakMap<object, () => Refusal[]>} */
    var checks = new WeakMap();

    /** @param {object} subject @param {() => Refusal[]} check */
    function checkOnce(subject, check) {
      /** @type {Refusal[] | undefined} */
      var refusals;
      checks.set(subject, function () {
        return refusals || (refusals = check());
      });
    }

    /** @param {object} subject */
    function refusalsOf(subject) {
      var check = subject && checks.get(subject);
      return check ? check() : [];
    }

    /** @param {string} source @returns {Refusal[]} */
    function refuseConstants(source) {
      var limit = profile.max_int_literal;
      return device.largeConstants(source, limit).map(function (/** @type {any} */ constant) {
        var isAsWritten = constant.text === String(constant.value);
        var message = "Line " + constant.line + " has the integer constant " + constant.value +
          (isAsWritten ? "" : " (from " + constant.text + ")") + ", and " + emulation.label +
          " compiles none beyond " + limit + ". Pass the value as a uniform, or build it in" +
          " non-const variables.";
        return emulation.refuse("int-literal", message, constant.line);
      });
    }

    /** @param {WebGLProgram} program */
    function refuseUsage(program) {
      var usage = usageOf(real, program);
      var has = ", and " + emulation.label + " has ";
      var refusals = [];
      if (usage.samplers > profile.texture_units) {
        refusals.push(emulation.refuse("texture-units", "The shader samples " + usage.samplers +
          " textures" + has + profile.texture_units + " texture units. Use several passes."));
      }
      if (usage.vectors > profile.fragment_uniform_vectors) {
        refusals.push(emulation.refuse("uniform-vectors", "The shader's uniforms fill " +
          usage.vectors + " vectors" + has + profile.fragment_uniform_vectors +
          ". Put the data in a texture."));
      }
      return refusals;
    }

    // Macros that double and double again would take all the memory of the browser's compiler.
    overrides.shaderSource = function (
      /** @type {WebGLShader} */ shader,
      /** @type {string} */ source
    ) {
      var excess = device.excess(String(source));
      real.shaderSource(shader, excess ? "#error " + excess : source);
    };

    var limits = [profile.max_int_literal, profile.texture_units, profile.fragment_uniform_vectors];
    if (!limits.some(Boolean)) return refusalsOf;

    overrides.compileShader = function (/** @type {WebGLShader} */ shader) {
      real.compileShader(shader);
      if (profile.max_int_literal === undefined) return;
      var source = real.getShaderSource(shader);
      checkOnce(shader, function () {
        var failed = real.getShaderParameter(shader, real.COMPILE_STATUS) === false;
        return failed ? [] : refuseConstants(source);
      });
    };
    overrides.linkProgram = function (/** @type {WebGLProgram} */ program) {
      real.linkProgram(program);
      var shaders = real.getAttachedShaders(program) || [];
      checkOnce(program, function () {
        /** @type {Refusal[]} */
        var inherited = [].concat.apply([], shaders.map(refusalsOf));
        var linked = real.getProgramParameter(program, real.LINK_STATUS);
        return inherited.length || !linked ? inherited : refuseUsage(program);
      });
    };
    overrides.getShaderParameter = function (
      /** @type {object} */ shader,
      /** @type {number} */ name
    ) {
      if (name === real.COMPILE_STATUS && refusalsOf(shader).length) return false;
      return real.getShaderParameter(shader, name);
    };
    overrides.getProgramParameter = function (
      /** @type {object} */ program,
      /** @type {number} */ name
    ) {
      if (name === real.LINK_STATUS && refusalsOf(program).length) return false;
      return real.getProgramParameter(program, name);
    };
    overrides.getShaderInfoLog = function (/** @type {object} */ shader) {
      return asLog(refusalsOf(shader)) || real.getShaderInfoLog(shader);
    };
    overrides.getProgramInfoLog = function (/** @type {object} */ program) {
      return asLog(refusalsOf(program)) || real.getProgramInfoLog(program);
    };
    emulation.drawChecks.push(function () {
      return refusalsOf(real.getParameter(real.CURRENT_PROGRAM)).length && real.INVALID_OPERATION;
    });
    return refusalsOf;
  };
})();
