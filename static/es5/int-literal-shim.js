// Load this before tf.js. It rewrites shaders for drivers that refuse integer constants above
// 65535, so that those are built at run time. Tested under emulation only.
(function () {
  "use strict";
  var LIMIT = 65535;
  var HELPER =
    " highp int largeInt(highp int high, highp int low) {" +
    " highp int unit = 32768; return high * unit + low; }";
  var LOOP = /for\s*\(\s*int (\w+) = (\d+);\s*\1 < (\d+);\s*\1(?:\+\+| \+= (\d+))\s*\)\s*\{/g;
  // A whole number, or a product of them, which the driver would fold into one constant.
  var CONSTANT = /([^\w.])(\d+)((?:\s*\*\s*\d+(?![\w.]))*)(?![\w.])/g;

  /** A loop's bound must be constant, so a long loop counts in floats. @param {string} source */
  function withFloatLoops(source) {
    return source.replace(LOOP, function (all, index, start, end, step) {
      if (Number(end) <= LIMIT) return all;
      var count = index + "Count";
      return "for (float " + count + " = " + start + ".0; " + count + " < " + end + ".0; " +
        count + " += " + (step || 1) + ".0) { int " + index + " = int(" + count + ");";
    });
  }

  /** @param {string} source */
  function rewritten(source) {
    var looped = withFloatLoops(source);
    var built = looped.replace(CONSTANT, function (all, before, first, rest) {
      var product = Number(first);
      (rest.match(/\d+/g) || []).forEach(function (/** @type {string} */ factor) {
        product *= Number(factor);
      });
      if (product <= LIMIT) return all;
      return before + (first + rest).replace(/\d+/g, function (/** @type {any} */ number) {
        return "largeInt(" + Math.floor(number / 32768) + ", " + (number % 32768) + ")";
      });
    });
    if (built === looped) return looped;
    // What is built at run time cannot initialise a constant, nor a global variable.
    return built
      .replace(/\bconst\s+\w+\s+(\w+)\s*=([^;]*largeInt[^;]*);/g, function (_, name, value) {
        return "\n#define " + name + " (" + value.replace(/\s+/g, " ") + ")\n";
      })
      .replace(/precision\s+\w+\s+\w+\s*;/, "$&" + HELPER);
  }

  [self.WebGLRenderingContext, self.WebGL2RenderingContext].forEach(function (Context) {
    if (!Context) return;
    var shaderSource = Context.prototype.shaderSource;
    /**
     * @param {WebGLShader} shader
     * @param {string} source
     */
    Context.prototype.shaderSource = function (shader, source) {
      shaderSource.call(this, shader, rewritten(source));
    };
  });
})();
