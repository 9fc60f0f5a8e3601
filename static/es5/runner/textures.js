// Textures in each format of a Plan: making them, rendering to them and reading them back.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var runner = Playground.runner || (Playground.runner = {});

  var HALF_FLOAT_OES = 0x8d61;
  // WebGL 2's internal format, format and type, and the array that holds the values.
  /** @type {Record<string, [string, string, string, any]>} */
  var FORMATS = {
    rgba32f: ["RGBA32F", "RGBA", "FLOAT", Float32Array],
    r32f: ["R32F", "RED", "FLOAT", Float32Array],
    rgba16f: ["RGBA16F", "RGBA", "HALF_FLOAT", Float32Array],
    r16f: ["R16F", "RED", "HALF_FLOAT", Float32Array],
    rgba32i: ["RGBA32I", "RGBA_INTEGER", "INT", Int32Array],
    r32i: ["R32I", "RED_INTEGER", "INT", Int32Array],
    rgba8: ["RGBA8", "RGBA", "UNSIGNED_BYTE", Uint8Array],
  };

  // gl_FragCoord is mediump, and so may not tell the texels of a large texture apart.
  var QUAD_VERTEX =
    "attribute vec2 corner, uv; varying highp vec2 across;" +
    " void main() { across = uv; gl_Position = vec4(corner, 0.0, 1.0); }";
  // Writes one channel's float32 bits as bytes. It only scales by powers of two, which is exact.
  var BYTES_FRAGMENT = [
    "precision highp float;",
    "uniform highp sampler2D source;",
    "varying vec2 across;",
    "uniform float channel, largest;",
    "void scale(inout float m, inout float e, float factor, float bits) {",
    "  if (m >= factor) { m *= 1.0 / factor; e += bits; }",
    "  if (m * factor < 2.0) { m *= factor; e -= bits; }",
    "}",
    "vec4 bytesOf(float value) {",
    "  float m = abs(value), e = 127.0;",
    "  float negative = value < 0.0 || 1.0 / value < 0.0 ? 128.0 : 0.0;",
    "  if (m > largest) return vec4(0.0, 0.0, 128.0, negative + 127.0);",
    "  if (m < 1.17549435e-38) return vec4(0.0, 0.0, 0.0, negative);",
    "  if (m <= largest) {",
    "    for (int i = 0; i < 8; i++) scale(m, e, 65536.0, 16.0);",
    "    scale(m, e, 256.0, 8.0); scale(m, e, 16.0, 4.0);",
    "    scale(m, e, 4.0, 2.0); scale(m, e, 2.0, 1.0);",
    "    float high = (m - 1.0) * 128.0, middle = fract(high) * 256.0;",
    "    high = floor(high) + fract(e * 0.5) * 256.0;",
    "    return floor(vec4(fract(middle) * 256.0, middle, high, negative + e * 0.5));",
    "  }",
    "  return vec4(0.0, 0.0, 192.0, 127.0);",
    "}",
    "void main() {",
    "  vec4 t = texture2D(source, across);",
    "  float value = channel < 0.5 ? t.r : channel < 1.5 ? t.g : channel < 2.5 ? t.b : t.a;",
    "  gl_FragColor = bytesOf(value) / 255.0;",
    "}",
  ].join("\n");

  /**
   * @typedef {object} Texture
   * @property {WebGLTexture} handle
   * @property {number} width
   * @property {number} height
   * @property {string} format
   * @property {{handle: WebGLFramebuffer, attached: Texture[]}} [framebuffer]
   */

  /**
   * Rounds to the nearest half, ties to even; gives its bits.
   * @param {Float32Array} values
   */
  function narrow(values) {
    var words = new Uint32Array(values.buffer, values.byteOffset, values.length);
    var halves = new Uint16Array(values.length);
    for (var i = 0; i < words.length; i++) {
      var magnitude = words[i] & 0x7fffffff;
      var exponent = (magnitude >>> 23) - 112;
      var half = 0;
      if (magnitude > 0x7f800000) {
        half = 0x7e00;
      } else if (exponent >= 31) {
        half = 0x7c00;
      } else if (exponent >= -10) {
        var dropped = exponent > 0 ? 13 : 14 - exponent;
        var bits = (magnitude & 0x7fffff) | (Math.max(exponent, 1) << 23);
        half = (bits + (1 << (dropped - 1)) - 1 + ((bits >>> dropped) & 1)) >>> dropped;
      }
      halves[i] = ((words[i] >>> 16) & 0x8000) | half;
    }
    return halves;
  }

  /** @param {Uint16Array} halves */
  function widen(halves) {
    var values = new Float32Array(halves.length);
    for (var i = 0; i < halves.length; i++) {
      var exponent = (halves[i] >>> 10) & 31;
      var fraction = halves[i] & 1023;
      var magnitude = (exponent ? fraction + 1024 : fraction * 2) * Math.pow(2, exponent - 25);
      if (exponent === 31) magnitude = fraction ? NaN : Infinity;
      values[i] = halves[i] & 0x8000 ? -magnitude : magnitude;
    }
    return values;
  }

  /** @param {string} format */
  runner.arrayType = function (format) {
    return FORMATS[format][3];
  };

  /**
   * @param {any} gpu See gpu.js.
   * @param {number} width @param {number} height @param {string} format
   * @param {any} [values]
   * @returns {Texture}
   */
  runner.createTexture = function (gpu, width, height, format, values) {
    var gl = gpu.gl;
    if (values && /16f/.test(format)) {
      values = narrow(values);
      if (gpu.refusesHalfUploads) {
        return runner.createTexture(gpu, width, height, "rgba32f", widen(values));
      }
    }
    var names = FORMATS[format];
    var internalFormat = gpu.webgl === 2 ? gl[names[0]] : gl.RGBA;
    var type = gl[names[2]] || HALF_FLOAT_OES;
    var handle = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, handle);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
    gl.texImage2D(
      gl.TEXTURE_2D,
      0,
      internalFormat,
      width,
      height,
      0,
      gl[names[1]],
      type,
      values || null
    );
    return { handle: handle, width: width, height: height, format: format };
  };

  /** @param {any} gl @param {Texture | null} texture */
  runner.setTarget = function (gl, texture) {
    var handle = texture && texture.handle;
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, handle, 0);
    if (texture) gl.viewport(0, 0, texture.width, texture.height);
  };

  /**
   * Calls `draw` with these targets; several need WebGL 2. The first keeps the framebuffer, since
   * a driver takes longer to check new attachments than to make a small draw.
   * @template T
   * @param {any} gpu @param {Texture[]} targets @param {() => T} draw
   */
  runner.withTargets = function (gpu, targets, draw) {
    var gl = gpu.gl;
    var first = targets[0];
    first.framebuffer = first.framebuffer || { handle: gl.createFramebuffer(), attached: [] };
    var before = first.framebuffer.attached;
    var points = [];
    gl.bindFramebuffer(gl.FRAMEBUFFER, first.framebuffer.handle);
    for (var at = 0; at < Math.max(targets.length, before.length); at++) {
      var handle = targets[at] ? targets[at].handle : null;
      var point = gl.COLOR_ATTACHMENT0 + at;
      if (handle) points.push(point);
      if (targets[at] === before[at]) continue;
      gl.framebufferTexture2D(gl.FRAMEBUFFER, point, gl.TEXTURE_2D, handle, 0);
    }
    if (targets.length !== (before.length || 1)) gl.drawBuffers(points);
    first.framebuffer.attached = targets;
    gl.viewport(0, 0, first.width, first.height);
    var outcome = draw();
    gl.bindFramebuffer(gl.FRAMEBUFFER, gpu.framebuffer);
    return outcome;
  };

  /** @param {any} gl @param {Texture} texture */
  runner.deleteTexture = function (gl, texture) {
    if (texture.framebuffer) gl.deleteFramebuffer(texture.framebuffer.handle);
    gl.deleteTexture(texture.handle);
  };

  /** @param {any} gl @param {Texture} texture */
  runner.readDirectly = function (gl, texture) {
    var Values = runner.arrayType(texture.format);
    var values = new Values(texture.width * texture.height * 4);
    var layout = Values === Int32Array ? gl.RGBA_INTEGER : gl.RGBA;
    var type = Values === Float32Array ? gl.FLOAT : gl[FORMATS[texture.format][2]];
    runner.setTarget(gl, texture);
    gl.readPixels(0, 0, texture.width, texture.height, layout, type, values);
    return values;
  };

  /**
   * For a float texture that can be sampled, but not read.
   * @param {any} gpu
   * @param {Texture} texture
   */
  function readThroughBytes(gpu, texture) {
    var gl = gpu.gl;
    var program = gpu.programs.acquire(gpu, QUAD_VERTEX, BYTES_FRAGMENT);
    var bytes = runner.createTexture(gpu, texture.width, texture.height, "rgba8");
    var words = new Uint32Array(texture.width * texture.height * 4);
    try {
      var build = gpu.programs.buildOf(gl, program);
      if (!build.ok) throw runner.refusal("render-target", "this device cannot read floats back");
      for (var channel = 0; channel < 4; channel++) {
        runner.setTarget(gl, bytes);
        runner.useProgram(
          gl,
          program,
          { source: texture.handle },
          {
            channel: [channel],
            largest: [3.4028234663852886e38],
          }
        );
        gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
        var plane = new Uint32Array(runner.readDirectly(gl, bytes).buffer);
        for (var i = 0; i < plane.length; i++) words[4 * i + channel] = plane[i];
      }
    } finally {
      gl.deleteTexture(bytes.handle);
      gpu.programs.release([program]);
    }
    return new Float32Array(words.buffer);
  }

  /**
   * Gives four channels a texel.
   * @param {any} gpu
   * @param {Texture} texture
   */
  runner.readTexture = function (gpu, texture) {
    return gpu.formats[texture.format].reads
      ? runner.readDirectly(gpu.gl, texture)
      : readThroughBytes(gpu, texture);
  };
})();
