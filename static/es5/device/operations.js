// The arithmetic of constant folding, on one component. The caller converts the result.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var device = Playground.device || (Playground.device = {});

  /** @type {Record<string, (a: number, b: number, c: number) => number | boolean>} */
  var OPERATIONS = {
    "+": function (a, b) { return a + b; },
    "-": function (a, b) { return a - b; },
    "*": function (a, b) { return a * b; },
    "/": function (a, b) { return a / b; },
    "%": function (a, b) { return a % b; },
    "<<": function (a, b) { return a << b; },
    ">>": function (a, b) { return a < 0 ? a >> b : a >>> b; },
    "&": function (a, b) { return a & b; },
    "|": function (a, b) { return a | b; },
    "^": function (a, b) { return a ^ b; },
    "~": function (a) { return ~a; },
    "<": function (a, b) { return a < b; },
    ">": function (a, b) { return a > b; },
    "<=": function (a, b) { return a <= b; },
    ">=": function (a, b) { return a >= b; },
    "==": function (a, b) { return a === b; },
    "!=": function (a, b) { return a !== b; },
    "&&": function (a, b) { return a && b; },
    "||": function (a, b) { return a || b; },
    "^^": function (a, b) { return !a !== !b; },
    "!": function (a) { return !a; },
    keep: function (a) { return a; },
    negate: function (a) { return -a; },
    sign: function (a) { return Number(a > 0) - Number(a < 0); },
    trunc: function (a) { return a - (a % 1); },
    fract: function (a) { return a - Math.floor(a); },
    mod: function (a, b) { return a - b * Math.floor(a / b); },
    clamp: function (a, b, c) { return Math.min(Math.max(a, b), c); },
    exp2: function (a) { return Math.pow(2, a); },
    log2: function (a) { return Math.log(a) / Math.LN2; },
    abs: Math.abs, ceil: Math.ceil, exp: Math.exp, floor: Math.floor, log: Math.log,
    max: Math.max, min: Math.min, pow: Math.pow, round: Math.round, sqrt: Math.sqrt,
  };

  /** @param {string} name @returns {((...operands: number[]) => number) | null} */
  device.operation = function (name) {
    if (!Object.prototype.hasOwnProperty.call(OPERATIONS, name)) return null;
    return function () {
      return Number(OPERATIONS[name].apply(null, /** @type {any} */ (arguments)));
    };
  };
})();
