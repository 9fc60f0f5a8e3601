// The page's contexts, one for each WebGL version, and what each can do under a profile.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var runner = Playground.runner || (Playground.runner = {});

  var MAX_PROFILES = 16;
  var ATTRIBUTES = { alpha: false, antialias: false, depth: false, stencil: false };
  var EXTENSIONS = [
    "OES_texture_float",
    "OES_texture_half_float",
    "WEBGL_color_buffer_float",
    "EXT_color_buffer_float",
    "EXT_color_buffer_half_float",
    // A pasted shader may ask for these.
    "OES_standard_derivatives",
    "EXT_shader_texture_lod",
    "EXT_frag_depth",
    "WEBGL_draw_buffers",
  ];
  var WEBGL1_FORMATS = ["rgba8", "rgba16f", "rgba32f"];
  var WEBGL2_FORMATS = WEBGL1_FORMATS.concat("r16f", "r32f", "rgba32i", "r32i");

  /** @typedef {{real: any, webgl: number, programs: any, gpus: Record<string, Gpu>}} Context */
  /**
   * A context as seen through one profile.
   * @typedef {object} Gpu
   * @property {any} gl
   * @property {number} webgl
   * @property {string} key
   * @property {any} programs
   * @property {WebGLFramebuffer} framebuffer It is bound between draws, and reads go through it.
   * @property {Record<string, {holds: boolean, renders: boolean, reads: boolean}>} formats
   * @property {boolean} refusesHalfUploads As Safari did before version 14.
   * @property {Record<string, any>} capabilities As in playground/gpu/capabilities.py.
   */

  /** @type {Record<number, Context | null>} */
  var contexts = {};

  /**
   * An error that stands for the verdict `limit`.
   * @param {string} kind
   * @param {string} message
   */
  runner.refusal = function (kind, message) {
    /** @type {any} */
    var error = new Error(message);
    error.kind = kind;
    return error;
  };

  /** @param {number} webgl @returns {Context | null} */
  function createContext(webgl) {
    var canvas = document.createElement("canvas");
    canvas.width = canvas.height = 1;
    /** @type {any} */
    var real =
      webgl === 2
        ? canvas.getContext("webgl2", ATTRIBUTES)
        : canvas.getContext("webgl", ATTRIBUTES) ||
          canvas.getContext("experimental-webgl", ATTRIBUTES);
    if (!real) return null;
    real.disable(real.DITHER);
    real.pixelStorei(real.UNPACK_ALIGNMENT, 1);
    real.bindFramebuffer(real.FRAMEBUFFER, real.createFramebuffer());
    return { real: real, webgl: webgl, programs: new runner.Programs(real), gpus: {} };
  }

  /** @param {number} webgl */
  function liveContext(webgl) {
    var context = contexts[webgl];
    if (!context || context.real.isContextLost()) context = contexts[webgl] = createContext(webgl);
    return context;
  }

  /**
   * Clears every pending error, and gives the first.
   * @param {any} gl
   * @returns {number}
   */
  runner.takeError = function (gl) {
    var first = gl.getError();
    for (var i = 0; first && i < 8; i++) if (!gl.getError()) break;
    return first;
  };

  /**
   * Extensions promise too little on some devices, so try.
   * @param {Gpu} gpu
   * @param {string} format
   */
  function tryFormat(gpu, format) {
    var gl = gpu.gl;
    var texture = runner.createTexture(gpu, 1, 1, format);
    var holds = !runner.takeError(gl);
    runner.setTarget(gl, texture);
    var renders = holds && gl.checkFramebufferStatus(gl.FRAMEBUFFER) === gl.FRAMEBUFFER_COMPLETE;
    if (renders) runner.readDirectly(gl, texture);
    gl.deleteTexture(texture.handle);
    return { holds: holds, renders: renders, reads: !runner.takeError(gl) && renders };
  }

  /** @param {Gpu} gpu */
  function refusesHalfUploads(gpu) {
    if (gpu.webgl === 2 || !gpu.formats.rgba16f.holds) return false;
    gpu.gl.deleteTexture(runner.createTexture(gpu, 1, 1, "rgba16f", new Float32Array(4)).handle);
    return Boolean(runner.takeError(gpu.gl));
  }

  /**
   * Tiled GPUs cap the bits that a pixel may have over all its targets.
   * @param {Gpu} gpu @param {number} count
   */
  function rendersAtOnce(gpu, count) {
    var gl = gpu.gl;
    if (gpu.webgl === 1 || !gpu.formats.rgba32f.renders) return false;
    if (gl.getParameter(gl.MAX_DRAW_BUFFERS) < count) return false;
    var textures = [];
    while (textures.length < count) textures.push(runner.createTexture(gpu, 1, 1, "rgba32f"));
    var status = runner.withTargets(gpu, textures, function () {
      return gl.checkFramebufferStatus(gl.FRAMEBUFFER);
    });
    textures.forEach(function (texture) {
      runner.deleteTexture(gl, texture);
    });
    return !runner.takeError(gl) && status === gl.FRAMEBUFFER_COMPLETE;
  }

  /**
   * A profile does not say whether its device has more than the four attachments of any WebGL 2.
   * @param {Gpu} gpu @param {any} profile
   */
  function renderTargets(gpu, profile) {
    if (profile.name === "native" && rendersAtOnce(gpu, 8)) return 8;
    return rendersAtOnce(gpu, 4) ? 4 : 1;
  }

  /** @param {Gpu} gpu @param {any} profile */
  function capabilitiesOf(gpu, profile) {
    var gl = gpu.gl;
    var debug = gl.getExtension("WEBGL_debug_renderer_info");
    var ints = gl.getShaderPrecisionFormat(gl.FRAGMENT_SHADER, gl.HIGH_INT);
    var viewport = gl.getParameter(gl.MAX_VIEWPORT_DIMS);
    var intBits = !ints.rangeMax ? 11 : ints.rangeMax >= 30 ? 32 : ints.rangeMax + 1;
    return {
      renderer: gl.getParameter(debug ? debug.UNMASKED_RENDERER_WEBGL : gl.RENDERER),
      webgl: gpu.webgl,
      max_texture_size: Math.min(gl.getParameter(gl.MAX_TEXTURE_SIZE), viewport[0], viewport[1]),
      texture_units: gl.getParameter(gl.MAX_TEXTURE_IMAGE_UNITS),
      fragment_uniform_vectors: gl.getParameter(gl.MAX_FRAGMENT_UNIFORM_VECTORS),
      renders_float32: gpu.formats.rgba32f.renders,
      renders_float16: gpu.formats.rgba16f.renders,
      render_targets: renderTargets(gpu, profile),
      max_int_literal: Math.min(profile.max_int_literal || Infinity, 0x7fffffff),
      int_bits: Math.min(profile.int_bits || Infinity, intBits),
    };
  }

  /** @param {Context} context @param {any} profile @param {string} key */
  function createGpu(context, profile, key) {
    var gl = Playground.device.wrap(context.real, profile);
    /** @type {Gpu} */
    var gpu = {
      gl: gl,
      webgl: context.webgl,
      key: key,
      programs: context.programs,
      framebuffer: gl.getParameter(gl.FRAMEBUFFER_BINDING),
      formats: {},
      refusesHalfUploads: false,
      capabilities: {},
    };
    EXTENSIONS.forEach(function (name) {
      gl.getExtension(name);
    });
    runner.takeError(gl);
    (gpu.webgl === 2 ? WEBGL2_FORMATS : WEBGL1_FORMATS).forEach(function (format) {
      gpu.formats[format] = tryFormat(gpu, format);
    });
    gpu.refusesHalfUploads = refusesHalfUploads(gpu);
    gpu.capabilities = capabilitiesOf(gpu, profile);
    return gpu;
  }

  /**
   * @param {any} profile
   * @param {number | null} webgl Null for the best there is.
   * @returns {Gpu}
   */
  runner.gpuFor = function (profile, webgl) {
    var context = webgl !== 1 && profile.webgl !== 1 ? liveContext(2) : null;
    var found = context || liveContext(1);
    if (!found) {
      throw runner.refusal(
        "no-webgl",
        "this browser gave no WebGL context: it may be switched" + " off, or blocked for this GPU"
      );
    }
    if (webgl === 2 && !context) {
      var who = profile.webgl === 1 ? profile.name + " (emulated)" : "this browser";
      throw runner.refusal("webgl-version", who + " has only WebGL 1, and WebGL 2 was asked for");
    }
    var key = JSON.stringify(profile);
    if (!found.gpus[key]) {
      if (Object.keys(found.gpus).length >= MAX_PROFILES) found.gpus = {};
      found.gpus[key] = createGpu(found, profile, key);
    }
    return found.gpus[key];
  };
})();
