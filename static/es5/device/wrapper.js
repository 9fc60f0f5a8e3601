// Makes a real WebGL context behave like a smaller device's. Every engine draws through this.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var device = Playground.device || (Playground.device = {});

  /**
   * A profile's limits. One that is absent is left as the real GPU has it.
   * @typedef {object} Profile
   * @property {string} name
   * @property {number} [webgl]
   * @property {number} [max_texture_size]
   * @property {number} [texture_units]
   * @property {number} [fragment_uniform_vectors]
   * @property {boolean} [renders_float32]
   * @property {boolean} [renders_float16]
   * @property {number} [max_int_literal]
   * @property {string[]} [hidden_extensions]
   */
  /** @typedef {{kind: string, message: string, line: number | null}} Refusal */
  /**
   * @typedef {object} Emulation
   * @property {any} real
   * @property {Profile} profile
   * @property {string} label The device, as a refusal names it.
   * @property {Record<string, Function>} overrides
   * @property {(kind: string, message: string, line?: number) => Refusal} refuse
   * @property {(code: number) => void} raise Sets the error that `getError` gives next.
   * @property {(() => number)[]} drawChecks Each gives the error that stops a draw, or 0.
   * @property {(draw: () => void) => void} draw Makes a draw that has passed those.
   * @property {() => string} targetFormat `float16` or `float32`, if draws now go to one of these.
   */

  /** @param {Emulation} emulation */
  function lowerLimits(emulation) {
    var real = emulation.real;
    var profile = emulation.profile;
    /** @type {Record<number, number | undefined>} */
    var limits = {};
    limits[real.MAX_TEXTURE_SIZE] = profile.max_texture_size;
    limits[real.MAX_CUBE_MAP_TEXTURE_SIZE] = profile.max_texture_size;
    limits[real.MAX_RENDERBUFFER_SIZE] = profile.max_texture_size;
    limits[real.MAX_TEXTURE_IMAGE_UNITS] = profile.texture_units;
    limits[real.MAX_VERTEX_TEXTURE_IMAGE_UNITS] = profile.texture_units;
    limits[real.MAX_FRAGMENT_UNIFORM_VECTORS] = profile.fragment_uniform_vectors;

    emulation.overrides.getParameter = function (/** @type {number} */ name) {
      var value = real.getParameter(name);
      var limit = limits[name];
      return limit === undefined || value === null ? value : Math.min(value, limit);
    };
  }

  /** @param {Emulation} emulation */
  function hideExtensions(emulation) {
    var real = emulation.real;
    var profile = emulation.profile;
    var hidden = profile.hidden_extensions || [];
    if (profile.renders_float32 === false) {
      hidden = hidden.concat(
        "WEBGL_color_buffer_float",
        "EXT_color_buffer_float",
        "EXT_float_blend"
      );
    }
    if (profile.renders_float16 === false) hidden = hidden.concat("EXT_color_buffer_half_float");

    /** @param {string} name */
    function isShown(name) {
      return hidden.every(function (other) {
        return other.toLowerCase() !== String(name).toLowerCase();
      });
    }

    emulation.overrides.getExtension = function (/** @type {string} */ name) {
      return isShown(name) ? real.getExtension(name) : null;
    };
    emulation.overrides.getSupportedExtensions = function () {
      var names = real.getSupportedExtensions();
      return names && names.filter(isShown);
    };
  }

  /** @param {Emulation} emulation */
  function guardDraws(emulation) {
    ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced"].forEach(
      function (name) {
        emulation.overrides[name] = function () {
          for (var i = 0; i < emulation.drawChecks.length; i++) {
            var error = emulation.drawChecks[i]();
            if (error) return emulation.raise(error);
          }
          var args = arguments;
          emulation.draw(function () {
            emulation.real[name].apply(emulation.real, args);
          });
        };
      }
    );
  }

  /**
   * An object that passes for `real`, so that several profiles can share one context.
   * @param {any} real
   * @param {Record<string, Function>} overrides
   */
  function facade(real, overrides) {
    var gl = Object.create(Object.getPrototypeOf(real));

    /** @param {string} name */
    function forward(name) {
      if (typeof real[name] === "function") {
        gl[name] = overrides[name] || real[name].bind(real);
      } else if (!/^[A-Z]/.test(name)) {
        Object.defineProperty(gl, name, {
          enumerable: true,
          get: function () {
            return real[name];
          },
        });
      } else if (!(name in gl)) {
        gl[name] = real[name];
      }
    }

    for (var name in real) if (name !== "emulation") forward(name);
    return gl;
  }

  /**
   * Gives a context that keeps to `profile`. Its `emulation` property has `real`, the context
   * underneath, and `refusalsOf(shaderOrProgram)`.
   * @param {any} real
   * @param {Profile} profile
   * @param {(refusal: Refusal) => void} [onRefusal]
   */
  device.wrap = function (real, profile, onRefusal) {
    var raised = 0;
    /** @type {Emulation} */
    var emulation = {
      real: real,
      profile: profile,
      label: profile.name + " (emulated)",
      overrides: {},
      drawChecks: [],
      draw: function (draw) {
        draw();
      },
      targetFormat: function () {
        return "";
      },
      refuse: function (kind, message, line) {
        var refusal = { kind: kind, message: message, line: line || null };
        if (onRefusal) onRefusal(refusal);
        return refusal;
      },
      raise: function (code) {
        raised = raised || code;
      },
    };
    emulation.overrides.getError = function () {
      var error = raised || real.getError();
      raised = 0;
      return error;
    };
    lowerLimits(emulation);
    hideExtensions(emulation);
    guardDraws(emulation);
    device.guardTextures(emulation);
    device.guardHalves(emulation);
    var refusalsOf = device.guardShaders(emulation);

    var gl = facade(real, emulation.overrides);
    gl.emulation = { real: real, refusalsOf: refusalsOf };
    return gl;
  };

  /**
   * Makes every canvas of this page or frame give wrapped contexts, and none that the device lacks.
   * @param {Profile} profile
   * @param {(refusal: Refusal) => void} [onRefusal]
   */
  device.install = function (profile, onRefusal) {
    /** @type {WeakMap<object, any>} */
    var wrapped = new WeakMap();
    [self.HTMLCanvasElement, self.OffscreenCanvas].forEach(function (/** @type {any} */ Canvas) {
      if (!Canvas) return;
      var getContext = Canvas.prototype.getContext;
      Canvas.prototype.getContext = function (/** @type {string} */ type) {
        if (/webgl2/.test(type) && profile.webgl === 1) return null;
        var real = getContext.apply(this, arguments);
        if (!real || !/webgl/.test(type)) return real;
        if (!wrapped.has(real)) wrapped.set(real, device.wrap(real, profile, onRefusal));
        return wrapped.get(real);
      };
    });
  };
})();
