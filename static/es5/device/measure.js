// Measures the device with test shaders, since its answers to queries can be wrong.
// Every probe works on values that differ by fragment, which no compiler can fold.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var device = Playground.device || (Playground.device = {});

  var VERTEX = "attribute vec2 corner; void main() { gl_Position = vec4(corner, 0.0, 1.0); }";
  var HEADER =
    "#ifdef GL_FRAGMENT_PRECISION_HIGH\nprecision highp float; precision highp int;\n" +
    "#else\nprecision mediump float;\n#endif\n";
  var PRECISIONS = ["highp", "mediump", "lowp"];
  // Enough doublings to pass the largest float32.
  var MOST_TURNS = 130;
  var NUMBERS = { zero: [0], one: [1], alsoOne: [1], two: [2], halve: [0.5] };

  /**
   * @typedef {object} Probe
   * @property {string} body
   * @property {string} [declarations]
   * @property {number} [width]
   * @property {number} [height]
   * @property {string} [format]
   * @property {object} [uniforms]
   * @property {object} [samplers]
   */

  /**
   * Gives the texels, or null if the device refuses.
   * @param {any} gpu
   * @param {Probe} probe
   */
  function render(gpu, probe) {
    var runner = Playground.runner;
    var gl = gpu.gl;
    var source = HEADER + (probe.declarations || "") + "\nvoid main() {\n" + probe.body + "\n}";
    var program = gpu.programs.acquire(gpu, VERTEX, source);
    var target = runner.createTexture(
      gpu,
      probe.width || 1,
      probe.height || 1,
      probe.format || "rgba8"
    );
    try {
      if (!gpu.programs.buildOf(gl, program).ok) return null;
      runner.setTarget(gl, target);
      runner.useProgram(gl, program, probe.samplers || {}, probe.uniforms || NUMBERS);
      gl.drawArrays(gl.TRIANGLE_STRIP, 0, 4);
      var texels = runner.readTexture(gpu, target);
      return gl.getError() ? null : texels;
    } finally {
      runner.takeError(gl);
      gl.deleteTexture(target.handle);
      gpu.programs.release([program]);
    }
  }

  /**
   * How many fragments in a row, from the first, set `ok`. Null if the device refuses.
   * @param {any} gpu @param {Probe} probe
   */
  function streak(gpu, probe) {
    probe.body =
      "float n = floor(gl_FragCoord.x); bool ok;\n" +
      probe.body +
      "\ngl_FragColor = vec4(ok ? 1.0 : 0.0);";
    var texels = render(gpu, probe);
    var count = 0;
    while (texels && texels[4 * count] === 255) count++;
    return texels && count;
  }

  /**
   * @param {number} low Taken to work.
   * @param {number} high
   * @param {(value: number) => boolean} works
   */
  function largestThatWorks(low, high, works) {
    if (works(high)) return high;
    while (high - low > 1) {
      var middle = Math.floor((low + high) / 2);
      if (works(middle)) low = middle;
      else high = middle;
    }
    return low;
  }

  /**
   * GLSL that runs `statement` n + 1 times.
   * @param {string} statement
   */
  function repeated(statement) {
    return "for (int i = 0; i < " + MOST_TURNS + "; i++) { if (float(i) <= n) { " + statement +
      " } }\n";
  }

  /** @param {any} gpu */
  function textureSize(gpu) {
    return largestThatWorks(64, gpu.capabilities.max_texture_size, function (size) {
      return [
        [size, 1],
        [1, size],
      ].every(function (sides) {
        var texels = render(gpu, {
          body: "gl_FragColor = vec4(1.0);",
          width: sides[0],
          height: sides[1],
        });
        return texels && texels[4 * size - 1] === 255;
      });
    });
  }

  /** @param {any} gpu */
  function textureUnits(gpu) {
    var white = Playground.runner.createTexture(gpu, 1, 1, "rgba8", new Uint8Array([255, 0, 0, 0]));
    var units = largestThatWorks(8, gpu.capabilities.texture_units, function (count) {
      /** @type {Record<string, object>} */
      var samplers = {};
      var probe = { declarations: "", body: "ok = true;", samplers: samplers };
      for (var i = 0; i < count; i++) {
        samplers["t" + i] = white.handle;
        probe.declarations += "uniform sampler2D t" + i + ";";
        probe.body += "if (texture2D(t" + i + ", vec2(n)).r < 0.5) ok = false;";
      }
      return streak(gpu, probe) === 1;
    });
    gpu.gl.deleteTexture(white.handle);
    return units;
  }

  /**
   * Whether a target keeps a value that needs all its bits, and is outside 0..1.
   * @param {any} gpu
   * @param {string} format
   * @param {number} value
   */
  function renders(gpu, format, value) {
    if (!gpu.formats[format] || !gpu.formats[format].renders) return false;
    var texels = render(gpu, {
      declarations: "uniform float value;",
      body: "gl_FragColor = vec4(value);",
      format: format,
      uniforms: { value: [value] },
    });
    return Boolean(texels) && texels[0] === value;
  }

  /** @param {any} gpu */
  function largestLiteral(gpu) {
    /** @param {number} value */
    function works(value) {
      var body = "ok = value + int(n) == " + value + ";";
      var uniforms = { value: [value] };
      return (
        streak(gpu, { declarations: "uniform int value;", body: body, uniforms: uniforms }) === 1
      );
    }
    // Compiling is slow on the phones in question, so the likely limits are tried first.
    var bits = largestThatWorks(8, 31, function (count) {
      return works(Math.pow(2, count) - 1);
    });
    var next = Math.pow(2, bits);
    return bits < 31 && works(next) ? largestThatWorks(next, 2 * next - 1, works) : next - 1;
  }

  /** @param {any} gpu @param {string} precision */
  function floatFormat(gpu, precision) {
    var declarations = "uniform " + precision + " float one, alsoOne, two, halve;";
    var start = precision + " float x = one, y = one;\n";
    var fractionBits = streak(gpu, {
      declarations: declarations,
      width: 64,
      body: start + repeated("x *= halve;") + "y += x; ok = y > alsoOne;",
    });
    var maxExponent = streak(gpu, {
      declarations: declarations,
      width: MOST_TURNS,
      body: start + repeated("y = x; x *= two;") + "x *= halve; ok = x == y;",
    });
    if (fractionBits === null || maxExponent === null) return null;
    var exponentBits = Math.ceil(Math.log(maxExponent + 1) / Math.LN2 - 1e-9) + 1;
    var reported = gpu.gl.getShaderPrecisionFormat(
      gpu.gl.FRAGMENT_SHADER,
      gpu.gl[precision.slice(0, -1).toUpperCase() + "_FLOAT"]
    );
    return {
      bits: 1 + exponentBits + fractionBits,
      fraction_bits: fractionBits,
      max_exponent: maxExponent,
      reported_fraction_bits: reported.precision,
    };
  }

  /**
   * Counts up through 1, 3, 7, 15 until a value wraps or loses its last bit.
   * @param {any} gpu
   * @param {string} precision
   */
  function intBits(gpu, precision) {
    var count = streak(gpu, {
      declarations: "uniform " + precision + " int zero, one, alsoOne, two;",
      width: 40,
      body:
        precision +
        " int x = zero, y = zero;\n" +
        repeated("y = x; x = x * two + one;") +
        "ok = x > y && x - y * two == alsoOne;",
    });
    return count === null ? null : count + 1;
  }

  /** @param {any} gpu */
  function specialValues(gpu) {
    /** @param {string} condition */
    function holds(condition) {
      return (
        streak(gpu, {
          declarations: "uniform float zero, one, nan, smallest, huge, halve;",
          body: "float z = zero + n, x = nan + n, quotient = z / zero; ok = " + condition + ";",
          uniforms: {
            one: [1],
            nan: [NaN],
            smallest: [Math.pow(2, -126)],
            huge: [1e38],
            halve: [0.5],
          },
        }) === 1
      );
    }
    return {
      nan_is_unordered: holds("!(x < one || x >= z)"),
      nan_differs_from_itself: holds("x != x"),
      zero_over_zero_is_nan: holds("!(quotient < one || quotient >= z)"),
      one_over_zero_is_infinite: holds("one / z * halve > huge * 3.0"),
      keeps_denormals: holds("(smallest + n) * halve > z"),
    };
  }

  /**
   * Gives a profile in the stored format of playground/gpu/profiles.py.
   * @param {(error: unknown, profile?: object) => void} done
   * @param {object} [emulated] A profile to measure through, in place of the bare device.
   */
  device.measure = function (done, emulated) {
    /** @type {any} */
    var gpu;
    /** @type {Record<string, any>} */
    var profile = { version: 1, name: "measured" };
    /** @type {Record<string, string>} */
    var sources = {};
    /** @type {Record<string, any>} */
    var measured = { float: {}, int_bits: {} };

    /** @param {string} limit @param {() => unknown} probe */
    function measuring(limit, probe) {
      return function () {
        profile[limit] = probe();
        sources[limit] = "measured";
      };
    }

    var tasks = [
      function () {
        gpu = Playground.runner.gpuFor(emulated || { name: "native" }, null);
        profile.description = measured.renderer = gpu.capabilities.renderer;
        measured.browser = navigator.userAgent;
        profile.fragment_uniform_vectors = gpu.capabilities.fragment_uniform_vectors;
        sources.fragment_uniform_vectors = "reported by the device";
      },
      measuring("webgl", function () {
        return gpu.webgl;
      }),
      measuring("max_texture_size", function () {
        return textureSize(gpu);
      }),
      measuring("texture_units", function () {
        return textureUnits(gpu);
      }),
      measuring("renders_float32", function () {
        return renders(gpu, "rgba32f", -4097.5);
      }),
      measuring("renders_float16", function () {
        return renders(gpu, "rgba16f", -1023.5);
      }),
      measuring("max_int_literal", function () {
        return largestLiteral(gpu);
      }),
    ].concat(
      PRECISIONS.map(function (precision) {
        return function () {
          measured.float[precision] = floatFormat(gpu, precision);
          measured.int_bits[precision] = intBits(gpu, precision);
        };
      }),
      measuring("int_bits", function () {
        return Math.min(Math.max(measured.int_bits.highp || measured.int_bits.mediump, 9), 32);
      }),
      function () {
        measured.special_values = specialValues(gpu);
        if (gpu.gl.isContextLost()) throw new Error("the WebGL context was lost while measuring");
        profile.sources = sources;
        profile.measured = measured;
      }
    );
    Playground.runner.work(
      tasks,
      function () {},
      function (/** @type {unknown} */ error) {
        done(error, profile);
      }
    );
  };
})();
