// Freed textures, kept for a later draw of the same size: making one costs more than most draws.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var runner = Playground.runner || (Playground.runner = {});

  // 64 MB in the widest format.
  var MOST_TEXELS = 1 << 22;
  var MOST_TEXTURES = 64;

  /** @typedef {{width: number, height: number, format: string}} Form */
  /** @typedef {Form & {handle: WebGLTexture}} Texture */

  /**
   * @constructor
   * @param {any} gl
   */
  function Spares(gl) {
    this.gl = gl;
    /** @type {Texture[]} */
    this.oldestFirst = [];
    this.texels = 0;
  }

  /** @param {Texture} texture */
  Spares.prototype.keep = function (texture) {
    this.oldestFirst.push(texture);
    this.texels += texture.width * texture.height;
    this.trim(MOST_TEXELS);
  };

  /** @param {Form} form */
  Spares.prototype.take = function (form) {
    for (var at = this.oldestFirst.length - 1; at >= 0; at--) {
      var spare = this.oldestFirst[at];
      var fits = spare.width === form.width && spare.height === form.height;
      if (fits && spare.format === form.format) return this.remove(at);
    }
    return null;
  };

  /** @param {number} texels The most to keep. */
  Spares.prototype.trim = function (texels) {
    while (this.texels > texels || this.oldestFirst.length > MOST_TEXTURES) {
      runner.deleteTexture(this.gl, this.remove(0));
    }
  };

  /** @param {number} at */
  Spares.prototype.remove = function (at) {
    var spare = this.oldestFirst.splice(at, 1)[0];
    this.texels -= spare.width * spare.height;
    return spare;
  };

  runner.Spares = Spares;
})();
