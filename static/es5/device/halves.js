// The device wrapper's rule for half floats: a value too large for one is stored as infinity.
// Left alone, SwiftShader stores NaN, and a GPU that rounds towards zero stores 65504.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var device = Playground.device || (Playground.device = {});

  // The version must stay first, and extensions before any declaration.
  var PROLOGUE = /^(?:[^]*\n)?[ \t]*#[ \t]*(?:version|extension).*\n|^/;
  var OUTPUT = /\bout (?:\w+ )?vec4 (\w+) ;/g;
  var OVERFLOWED = [
    "uniform highp float emulated_infinity;",
    "highp float emulated_half(highp float x) {",
    "  return x >= 65520.0 ? emulated_infinity : x <= -65520.0 ? -emulated_infinity : x;",
    "}",
    "highp vec4 emulated_halves(highp vec4 v) {",
    "  v.xy = vec2(emulated_half(v.x), emulated_half(v.y));",
    "  return vec4(v.xy, emulated_half(v.z), emulated_half(v.w));",
    "}",
  ].join("\n");

  /**
   * A program that draws in place of another, and where its uniforms come from.
   * @typedef {{handle: WebGLProgram, uniforms: {setter: string, from: any, to: any}[]}} Twin
   */

  /** @param {string} source */
  function overflowing(source) {
    var code = device
      .preprocess(source)
      .map(function (/** @type {{text: string}} */ token) {
        return token.text;
      })
      .join(" ");
    var before = "#define main emulated_main\n";
    var stores = "";
    if (/\bgl_FragColor\b/.test(code)) {
      // It is mediump, in which the overflow would be over before it could be seen.
      before += "#define gl_FragColor emulated_colour\nhighp vec4 emulated_colour;\n";
      stores = "gl_FragColor = emulated_halves(emulated_colour);";
    }
    for (var output = OUTPUT.exec(code); output; output = OUTPUT.exec(code)) {
      stores += output[1] + " = emulated_halves(" + output[1] + ");";
    }
    return [
      source.replace(PROLOGUE, "$&" + before),
      "#undef main\n#undef gl_FragColor",
      OVERFLOWED,
      "void main() { emulated_main(); " + stores + " }",
    ].join("\n");
  }

  /**
   * What to write for this GPU to store infinity. SwiftShader turns a true one into NaN as well.
   * @param {any} real
   */
  function infinityFor(real) {
    var names = real.getExtension("WEBGL_debug_renderer_info");
    var renderer = real.getParameter(names ? names.UNMASKED_RENDERER_WEBGL : real.RENDERER);
    return /SwiftShader/.test(renderer) ? 65536 : Infinity;
  }

  /** @param {any} real @param {WebGLProgram} program @returns {WebGLProgram | null} */
  function linkTwin(real, program) {
    var handle = real.createProgram();
    real.getAttachedShaders(program).forEach(function (/** @type {WebGLShader} */ shader) {
      var type = real.getShaderParameter(shader, real.SHADER_TYPE);
      var source = real.getShaderSource(shader);
      var copy = real.createShader(type);
      real.shaderSource(copy, type === real.FRAGMENT_SHADER ? overflowing(source) : source);
      real.compileShader(copy);
      real.attachShader(handle, copy);
      real.deleteShader(copy);
    });
    for (var i = 0; i < real.getProgramParameter(program, real.ACTIVE_ATTRIBUTES); i++) {
      var name = real.getActiveAttrib(program, i).name;
      var location = real.getAttribLocation(program, name);
      if (location >= 0) real.bindAttribLocation(handle, location, name);
    }
    real.linkProgram(handle);
    return real.getProgramParameter(handle, real.LINK_STATUS) ? handle : null;
  }

  /** @param {any} real @param {WebGLProgram} program @returns {Twin | null} */
  function twinOf(real, program) {
    var handle = linkTwin(real, program);
    if (!handle) return null;
    var uniforms = [];
    for (var i = 0; i < real.getProgramParameter(program, real.ACTIVE_UNIFORMS); i++) {
      var uniform = real.getActiveUniform(program, i);
      for (var element = 0; element < uniform.size; element++) {
        var name = uniform.name.replace(/\[0\]$/, "[" + element + "]");
        uniforms.push({
          setter: "uniform" + (device.UNIFORM_SETTERS[uniform.type] || "1iv"),
          from: real.getUniformLocation(program, name),
          to: real.getUniformLocation(handle, name),
        });
      }
    }
    real.useProgram(handle);
    real.uniform1f(real.getUniformLocation(handle, "emulated_infinity"), infinityFor(real));
    return { handle: handle, uniforms: uniforms };
  }

  /** @param {any} real @param {WebGLProgram} program @param {Twin} twin */
  function takeOver(real, program, twin) {
    real.useProgram(twin.handle);
    twin.uniforms.forEach(function (uniform) {
      if (!uniform.from || !uniform.to) return;
      var value = real.getUniform(program, uniform.from);
      var values = typeof value === "object" ? value : [value];
      if (/Matrix/.test(uniform.setter)) real[uniform.setter](uniform.to, false, values);
      else real[uniform.setter](uniform.to, values);
    });
  }

  /**
   * The engine's own programs, and their logs, stay as they are: a twin draws to half floats.
   * @param {any} emulation See wrapper.js.
   */
  device.guardHalves = function (emulation) {
    var real = emulation.real;
    var profile = emulation.profile;
    if (profile.renders_float16 === undefined && profile.renders_float32 === undefined) return;
    /** @type {WeakMap<object, Twin | null>} */
    var twins = new WeakMap();

    emulation.draw = function (/** @type {() => void} */ draw) {
      var program = real.getParameter(real.CURRENT_PROGRAM);
      if (!program || emulation.targetFormat() !== "float16") return draw();
      if (!twins.has(program)) twins.set(program, twinOf(real, program));
      var twin = twins.get(program);
      if (twin) takeOver(real, program, twin);
      draw();
      real.useProgram(program);
    };
  };
})();
