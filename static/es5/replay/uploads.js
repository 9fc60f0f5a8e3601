// Makes a replay's uploads again. The generator is the twin of random.py, and the recipes of
// sources.py, in playground/tensor/primitives: they agree to the last bit.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var replay = Playground.replay || (Playground.replay = {});

  var GOLDEN = 0x9e3779b9;
  var NORMAL_PAIRS = 6;
  var TRUNCATION = 2;

  /**
   * The low 32 bits of a product; ES5 has no Math.imul.
   * @param {number} a
   * @param {number} b
   */
  function multiply(a, b) {
    return ((((a >>> 16) * b) << 16) + (a & 0xffff) * b) >>> 0;
  }

  /** @param {number} word */
  function mix(word) {
    word = multiply(word ^ (word >>> 16), 0x85ebca6b);
    word = multiply(word ^ (word >>> 13), 0xc2b2ae35);
    return (word ^ (word >>> 16)) >>> 0;
  }

  /** @param {number} seed @returns {(stream: number, index: number) => number} */
  function wordsOf(seed) {
    /** @type {number[]} */
    var keys = [];
    return function (stream, index) {
      var key = keys[stream] || (keys[stream] = mix(mix(seed) + stream));
      return mix(mix(multiply(index, GOLDEN) + key) ^ key);
    };
  }

  /** @param {number} value @param {string} dtype */
  function drawn(value, dtype) {
    return dtype === "float32" ? value : Math.floor(value + 0.5);
  }

  /** @param {number[]} parameters @param {string} dtype @param {number} limit */
  function normals(parameters, dtype, limit) {
    var word = wordsOf(parameters[0]);
    return function (/** @type {number} */ index) {
      var stream = 0;
      do {
        var total = NORMAL_PAIRS;
        for (var pair = 0; pair < NORMAL_PAIRS; pair++) {
          var bits = word(stream++, index);
          total += (bits >>> 16) + (bits & 0xffff);
        }
        var unit = total / 65536 - NORMAL_PAIRS;
      } while (Math.abs(unit) > limit);
      var value = parameters[1] + unit * parameters[2];
      return drawn(value, dtype);
    };
  }

  /**
   * Each gives a function of the element's index, which is called with rising indices.
   * @type {Record<string, (parameters: number[], dtype: string) => (index: number) => number>}
   */
  var RECIPES = {
    range: function (parameters, dtype) {
      var start = dtype === "bool" ? Number(parameters[0] !== 0) : parameters[0];
      var sum = new (dtype === "float32" ? Float32Array : Int32Array)([start]);
      var position = 0;
      return function (index) {
        for (; position < index; position++) sum[0] += parameters[1];
        return sum[0];
      };
    },
    uniform: function (parameters, dtype) {
      var word = wordsOf(parameters[0]);
      return function (index) {
        var unit = (word(0, index) >>> 8) / 0x1000000;
        var value = parameters[1] + unit * (parameters[2] - parameters[1]);
        return dtype === "int32" ? Math.floor(value) : drawn(value, dtype);
      };
    },
    normal: function (parameters, dtype) {
      return normals(parameters, dtype, Infinity);
    },
    truncatedNormal: function (parameters, dtype) {
      return normals(parameters, dtype, TRUNCATION);
    },
  };

  /**
   * @param {any} recipe
   * @param {ArrayBuffer} buffer
   * @param {string} format
   * @param {number} words
   */
  function follow(recipe, buffer, format, words) {
    var values = new (/i$/.test(format) ? Int32Array : Float32Array)(buffer);
    var valueAt = RECIPES[recipe.kind](recipe.parameters.map(Number), recipe.dtype);
    for (var i = 0; i < recipe.count; i++) {
      var value = valueAt(recipe.first + i);
      if (recipe.dtype !== "float32")
        value = recipe.dtype === "bool" ? Number(value !== 0) : value | 0;
      values[Math.floor(i / recipe.lanes) * words + (i % recipe.lanes)] = value;
    }
  }

  /** @param {any} upload @param {ArrayBuffer} buffer @param {number} words */
  function unpack(upload, buffer, words) {
    var text = atob(upload.texels);
    var bytes = new Uint8Array(buffer);
    var size = 4 * words;
    var position = 0;
    for (var texel = 0; texel * size < text.length; texel++) {
      var length = size * (upload.runs ? upload.runs[texel] : 1);
      for (var i = 0; i < length; i++)
        bytes[position++] = text.charCodeAt(texel * size + (i % size));
    }
  }

  /** @param {any} command A `create` with an `upload`. @returns {ArrayBuffer} */
  replay.upload = function (command) {
    // The 32-bit words in a texel's data. A texel of bytes holds one float32.
    var words = /^rgba\d\d/.test(command.format) ? 4 : 1;
    var buffer = new ArrayBuffer(4 * words * command.width * command.height);
    if (command.upload.recipe) follow(command.upload.recipe, buffer, command.format, words);
    else unpack(command.upload, buffer, words);
    return buffer;
  };
})();
