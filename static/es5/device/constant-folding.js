// Parses GLSL expressions, folding constants as the browser does before a driver sees them.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var device = Playground.device || (Playground.device = {});

  /** @typedef {{text: string, line: number, spaced?: boolean, macro?: string}} Token */
  /**
   * A constant's component, and what it was written as.
   * @typedef {{value: number, line: number, text: string}} Part
   */
  /**
   * What reaches the driver: an integer constant, a call, or a use of a global.
   * @typedef {{integer?: Part, call?: string, types?: string[], global?: {uses: Use[]}}} Use
   */
  /**
   * A constant has `parts`, and anything else has `uses`. The type is "" where it is not known.
   * @typedef {{type: string, parts?: Part[], uses?: Use[]}} Value
   */

  /** @type {Record<string, number>} */
  var PRECEDENCE = Object.create(null);
  ["||", "^^", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"].forEach(
    function (operators, level) {
      operators.split(" ").forEach(function (operator) {
        PRECEDENCE[operator] = level + 1;
      });
    }
  );
  var MOST_QUOTED_TOKENS = 24;
  var ASSIGNMENT = /^([-+*/%&|^]|<<|>>)?=$/;
  var GIVES_BOOL = /^(!|[<>=!]=|[<>]|&&|\|\||\^\^)$/;
  var BASIC_TYPE = /^(bool|u?int|float|[biu]?vec[234])$/;

  /** @param {string} type */
  function scalarOf(type) {
    return BASIC_TYPE.test(type) ? { b: "bool", i: "int", u: "uint" }[type[0]] || "float" : "";
  }

  /** @param {string} type */
  function widthOf(type) {
    return /vec/.test(type) ? Number(type.slice(-1)) : 1;
  }

  /** @param {string} scalar @param {number} width */
  function typeOf(scalar, width) {
    if (!scalar || width === 1) return scalar;
    return (scalar === "float" ? "" : scalar[0]) + "vec" + width;
  }

  /** @param {number} value @param {string} scalar */
  function convert(value, scalar) {
    if (scalar === "bool") return Number(value !== 0);
    return scalar === "int" ? value | 0 : scalar === "uint" ? value >>> 0 : value;
  }

  /** @param {Value[]} values @returns {Use[]} */
  function usesOf(values) {
    return values.reduce(function (/** @type {Use[]} */ uses, value) {
      var integers = value.parts && /int/.test(scalarOf(value.type)) ? value.parts : [];
      return uses.concat(
        value.uses || [],
        integers.map(function (part) {
          return { integer: part };
        })
      );
    }, []);
  }

  /** @param {Value[]} values @returns {Part[][] | null} Null unless all are constants. */
  function partsOf(values) {
    /** @type {Part[][]} */
    var parts = [];
    values.forEach(function (value) {
      if (value.parts) parts.push(value.parts);
    });
    return values.length && parts.length === values.length ? parts : null;
  }

  /**
   * @constructor
   * @param {Token[]} tokens
   */
  function Folder(tokens) {
    this.tokens = tokens;
    this.position = 0;
    /** Inner scopes inherit from outer ones. @type {Record<string, Value>} */
    this.scope = Object.create(null);
    /** What each function or struct gives. @type {Record<string, string>} */
    this.callables = Object.create(null);
  }

  /** @param {number} [ahead] */
  Folder.prototype.peek = function (ahead) {
    var token = this.tokens[this.position + (ahead || 0)];
    return token ? token.text : "";
  };

  Folder.prototype.next = function () {
    if (!this.peek()) throw new SyntaxError("the shader ends too soon");
    return this.tokens[this.position++].text;
  };

  /** @param {string} text */
  Folder.prototype.accept = function (text) {
    return this.peek() === text && Boolean(this.next());
  };

  /**
   * A part that the tokens from `start` up to here stand for.
   * @param {number} start
   * @param {number} value
   */
  Folder.prototype.part = function (start, value) {
    var tokens = this.tokens.slice(start, Math.min(this.position, start + MOST_QUOTED_TOKENS));
    var text = tokens.map(function (token, index) {
      if (token.macro)
        return index && tokens[index - 1].macro === token.macro ? "" : " " + token.macro;
      return (token.spaced ? " " : "") + token.text;
    });
    var more = this.position > start + tokens.length ? "\u2026" : "";
    return { value: value, line: tokens[0].line, text: text.join("").trim() + more };
  };

  /**
   * An operator or a built-in function, component by component.
   * @param {number} start @param {string} name @param {Value[]} operands
   * @returns {Value}
   */
  Folder.prototype.apply = function (start, name, operands) {
    var operation = device.operation(name);
    var widest = operands.reduce(
      function (a, b) {
        return a.type && (!scalarOf(b.type) || widthOf(b.type) > widthOf(a.type)) ? b : a;
      },
      operands[0] || { type: "" }
    );
    var type = operation && scalarOf(widest.type) ? widest.type : "";
    if (GIVES_BOOL.test(name)) type = "bool";
    var constants = partsOf(operands);
    if (!constants) return { type: type, uses: usesOf(operands) };
    // What is folded in ways unknown here still takes its operands with it.
    if (!operation || !type || widthOf(type) !== widthOf(widest.type))
      return { type: type, uses: [] };
    var parts = [];
    for (var i = 0; i < widthOf(type); i++) {
      var values = [];
      for (var j = 0; j < constants.length; j++)
        values.push(constants[j][i % constants[j].length].value);
      parts.push(this.part(start, convert(operation.apply(null, values), scalarOf(type))));
    }
    return { type: type, parts: parts };
  };

  /** @param {number} start @param {string} type @param {Value[]} args @returns {Value} */
  Folder.prototype.construct = function (start, type, args) {
    var constants = partsOf(args);
    if (!constants) return { type: type, uses: usesOf(args) };
    var given = Array.prototype.concat.apply([], constants);
    var parts = [];
    for (var i = 0; i < widthOf(type); i++) {
      var part = given[i % given.length];
      var value = convert(part.value, scalarOf(type));
      var isCast = widthOf(type) === 1;
      parts.push(
        isCast ? this.part(start, value) : { value: value, line: part.line, text: part.text }
      );
    }
    return { type: type, parts: parts };
  };

  /** @param {number} start @param {string} name @returns {Value} */
  Folder.prototype.call = function (start, name) {
    var args = [];
    while (!this.accept(")")) {
      if (!this.accept(",") && !this.accept("void")) args.push(this.assignment());
    }
    if (BASIC_TYPE.test(name)) return this.construct(start, name, args);
    if (name in this.callables || /\[/.test(name)) {
      var types = args.map(function (value) {
        return value.type;
      });
      return {
        type: this.callables[name] || "",
        uses: usesOf(args).concat({ call: name, types: types }),
      };
    }
    return this.apply(start, name, args);
  };

  /** @param {number} start @param {string} text @returns {Value} */
  Folder.prototype.literal = function (start, text) {
    var integer = /^(0x[\da-f]+|\d+)(u?)$/i.exec(text);
    var type = "float";
    var value = parseFloat(text);
    if (integer) {
      type = integer[2] ? "uint" : "int";
      value = parseInt(integer[1], /^0x/i.test(text) ? 16 : text[0] === "0" ? 8 : 10);
    } else if (text === "true" || text === "false") {
      type = "bool";
      value = Number(text === "true");
    }
    return { type: type, parts: [this.part(start, convert(value, type))] };
  };

  /** @returns {Value} */
  Folder.prototype.primary = function () {
    var start = this.position;
    var text = this.next();
    if (text === "(") {
      var inner = this.expression();
      this.next();
      return inner;
    }
    if (/^(\.?\d|true$|false$)/.test(text)) return this.literal(start, text);
    var variable = this.scope[text];
    if (!variable && this.peek() === "[" && !/^gl_/.test(text)) {
      while (this.next() !== "]");
      text += "[]";
    }
    if (this.accept("(")) return this.call(start, text);
    if (!variable || !variable.parts) return variable || { type: "", uses: [] };
    var line = this.tokens[start].line;
    return {
      type: variable.type,
      parts: variable.parts.map(function (part) {
        return { value: part.value, line: line, text: text + ", set on line " + part.line };
      }),
    };
  };

  /** @param {Value} value @param {number[]} indices @returns {Value} */
  function select(value, indices) {
    var type = typeOf(scalarOf(value.type), indices.length);
    var parts = value.parts;
    if (!parts) return { type: type, uses: value.uses };
    return {
      type: type,
      parts: indices.map(function (index) {
        return /** @type {Part[]} */ (parts)[index];
      }),
    };
  }

  /** @param {string} letter */
  function swizzleIndex(letter) {
    return "xyzwrgbastpq".indexOf(letter) % 4;
  }

  /** @returns {Value} */
  Folder.prototype.unary = function () {
    var start = this.position;
    if (/^([-+!~]|\+\+|--)$/.test(this.peek())) {
      var operator = this.next();
      return this.apply(start, { "-": "negate", "+": "keep" }[operator] || operator, [
        this.unary(),
      ]);
    }
    var value = this.primary();
    for (;;) {
      if (this.accept("[")) {
        var index = this.expression();
        this.next();
        value =
          index.parts && value.parts
            ? select(value, [index.parts[0].value])
            : { type: scalarOf(value.type), uses: usesOf([value, index]) };
      } else if (this.accept(".")) {
        value = select(value, this.next().split("").map(swizzleIndex));
        if (this.accept("(")) this.next();
      } else if (!this.accept("++") && !this.accept("--")) {
        return value;
      }
    }
  };

  /** @param {number} lowest @returns {Value} */
  Folder.prototype.binary = function (lowest) {
    var start = this.position;
    var left = this.unary();
    while (PRECEDENCE[this.peek()] >= lowest) {
      var operator = this.next();
      left = this.apply(start, operator, [left, this.binary(PRECEDENCE[operator] + 1)]);
    }
    return left;
  };

  /** @returns {Value} */
  Folder.prototype.assignment = function () {
    var left = this.binary(1);
    if (this.accept("?")) {
      var yes = this.expression();
      this.next();
      var no = this.assignment();
      if (left.parts) return left.parts[0].value ? yes : no;
      return { type: yes.type || no.type, uses: usesOf([left, yes, no]) };
    }
    if (!ASSIGNMENT.test(this.peek())) return left;
    this.next();
    return { type: left.type, uses: usesOf([left, this.assignment()]) };
  };

  /** @returns {Value} */
  Folder.prototype.expression = function () {
    var value = this.assignment();
    while (this.accept(",")) {
      var last = this.assignment();
      value = { type: last.type, uses: usesOf([value, last]) };
    }
    return value;
  };

  Folder.usesOf = usesOf;
  device.Folder = Folder;
})();
