// The device wrapper's rules for textures: their size, and which can be rendered to and read.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var device = Playground.device || (Playground.device = {});

  var HALF_FLOAT_OES = 0x8d61;
  // By sized internal format: R, RG, RGB and RGBA.
  var FLOAT32_FORMATS = [0x822e, 0x8230, 0x8815, 0x8814];
  var FLOAT16_FORMATS = [0x822d, 0x822f, 0x881b, 0x881a];

  /** @param {any} emulation See wrapper.js. */
  device.guardTextures = function (emulation) {
    var real = emulation.real;
    var profile = emulation.profile;
    var overrides = emulation.overrides;
    var lacksFloats = profile.renders_float32 === false || profile.renders_float16 === false;
    var statesFloats = profile.renders_float32 || profile.renders_float16 || lacksFloats;
    if (!statesFloats && profile.max_texture_size === undefined) return;

    // `float16`, `float32`, or nothing for any other.
    /** @type {WeakMap<object, string>} */
    var formats = new WeakMap();
    /** @type {WeakMap<object, object>} */
    var attachments = new WeakMap();

    /** @param {number} internalFormat @param {number} [type] */
    function formatOf(internalFormat, type) {
      if (FLOAT16_FORMATS.indexOf(internalFormat) >= 0 || type === HALF_FLOAT_OES) return "float16";
      return FLOAT32_FORMATS.indexOf(internalFormat) >= 0 || type === real.FLOAT ? "float32" : "";
    }

    /**
     * Says whether the bound texture may be given this storage.
     * @param {number} width @param {number} height @param {string} format
     */
    function admit(width, height, format) {
      var limit = profile.max_texture_size;
      var fits = limit === undefined || !(width > limit || height > limit);
      var texture = real.getParameter(real.TEXTURE_BINDING_2D);
      if (texture) formats.set(texture, fits ? format : "");
      if (fits) return true;
      emulation.refuse("texture-size", "A texture of " + width + "\u00d7" + height +
        " texels is over the limit of " + limit + " a side on " + emulation.label +
        ". Fold the tensor into a squarer texture, or split it into several.");
      emulation.raise(real.INVALID_VALUE);
      return false;
    }

    emulation.targetFormat = function () {
      var framebuffer = real.getParameter(real.FRAMEBUFFER_BINDING);
      var texture = framebuffer && attachments.get(framebuffer);
      return (texture && formats.get(texture)) || "";
    };

    /** The target's format, if the device cannot render to it. */
    function flawOfFramebuffer() {
      var format = emulation.targetFormat();
      return profile["renders_" + format] === false ? format : "";
    }

    overrides.texImage2D = function () {
      // The short form takes an image, which has its own size.
      var isShort = arguments.length === 6;
      var size = isShort ? arguments[5] : { width: arguments[3], height: arguments[4] };
      var format = formatOf(arguments[2], arguments[isShort ? 4 : 7]);
      if (admit(size.width, size.height, format)) real.texImage2D.apply(real, arguments);
    };
    overrides.texStorage2D = function () {
      var format = formatOf(arguments[2]);
      if (admit(arguments[3], arguments[4], format)) real.texStorage2D.apply(real, arguments);
    };
    overrides.framebufferTexture2D = function () {
      var framebuffer = real.getParameter(real.FRAMEBUFFER_BINDING);
      if (framebuffer && arguments[1] === real.COLOR_ATTACHMENT0) {
        attachments.set(framebuffer, arguments[3]);
      }
      real.framebufferTexture2D.apply(real, arguments);
    };
    if (!lacksFloats) return;

    // Libraries find out what they can render to by asking, so asking is no refusal.
    overrides.checkFramebufferStatus = function (/** @type {number} */ target) {
      return flawOfFramebuffer()
        ? real.FRAMEBUFFER_INCOMPLETE_ATTACHMENT
        : real.checkFramebufferStatus(target);
    };
    overrides.readPixels = function () {
      if (flawOfFramebuffer()) {
        return emulation.raise(real.INVALID_FRAMEBUFFER_OPERATION);
      }
      // In WebGL 1, reading floats comes with the extension for rendering them.
      var readsFloats = real.texStorage2D || profile.renders_float32 !== false;
      if (arguments[5] === real.FLOAT && !readsFloats) return emulation.raise(real.INVALID_ENUM);
      real.readPixels.apply(real, arguments);
    };
    emulation.drawChecks.push(function () {
      var flaw = flawOfFramebuffer();
      if (!flaw) return 0;
      var rendersHalves = flaw === "float32" && profile.renders_float16 !== false;
      emulation.refuse("render-target", emulation.label + " cannot render to a " + flaw +
        " texture, so the draw did nothing. Store values " +
        (rendersHalves ? "as float16." : "encoded in RGBA8 bytes."));
      return real.INVALID_FRAMEBUFFER_OPERATION;
    });
  };
})();
