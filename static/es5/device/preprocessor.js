// GLSL text to tokens, with comments gone, conditionals decided and macros expanded.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var device = Playground.device || (Playground.device = {});

  /**
   * A token from a macro has the line where the macro is used, and the outermost macro's name.
   * @typedef {{text: string, line: number, spaced?: boolean, macro?: string}} Token
   */
  /** @typedef {{parameters: string[] | null, body: Token[]}} Macro */
  /** @typedef {Record<string, Macro>} Macros */

  var BLANK = /\/\/(?:\\\n|.)*|\/\*[^]*?(?:\*\/|$)|\\\n|[^\S\n]+/;
  var WORD = /0[xX]\w+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*|\w+/;
  var SIGN = /<<=?|>>=?|\+\+|--|&&|\|\||\^\^|[-+*/%<>=!&|^]=|[^]/;
  var TOKEN = new RegExp(BLANK.source + "|(" + WORD.source + "|" + SIGN.source + ")", "g");

  var MAX_MACRO_TOKENS = 250000;
  var MAX_DEPTH = 256;
  // What macros may still add to the shader that is being read.
  var tokensLeft = 0;

  /** @param {Token} token @param {string} excess */
  function pastLimit(token, excess) {
    return new RangeError("On line " + token.line + ", " + excess + ".");
  }

  /** @param {Token} use @param {number} count */
  function spend(use, count) {
    tokensLeft -= count;
    if (tokensLeft < 0) throw pastLimit(use, "macros expand past the limit of 250,000 tokens");
  }

  /** A run of signs nests as brackets do. @param {Token[]} tokens */
  function checkDepth(tokens) {
    var depth = 0;
    var signs = 0;
    tokens.forEach(function (token) {
      if (/^[([{]$/.test(token.text)) depth++;
      if (/^[)\]}]$/.test(token.text)) depth = Math.max(0, depth - 1);
      signs = /^[-+!~]+$/.test(token.text) ? signs + 1 : 0;
      if (depth + signs > MAX_DEPTH) {
        throw pastLimit(token, "the code nests past the limit of " + MAX_DEPTH + " levels");
      }
    });
    return tokens;
  }

  /** @param {Token[]} to @param {Token[]} tokens */
  function append(to, tokens) {
    for (var i = 0; i < tokens.length; i++) to.push(tokens[i]);
  }

  /** @param {string} source @returns {Token[][]} */
  function logicalLines(source) {
    var text = source.replace(/\r\n?/g, "\n");
    /** @type {Token[][]} */
    var lines = [[]];
    var line = 1;
    var spaced = false;
    for (var match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
      var last = lines[lines.length - 1];
      if (match[1] === "\n") {
        var isRenumbering = last.length > 2 && last[0].text + last[1].text === "#line";
        if (isRenumbering && /^\d+$/.test(last[2].text)) line = Number(last[2].text) - 1;
        lines.push([]);
      } else if (match[1]) {
        last.push({ text: match[1], line: line, spaced: spaced });
      }
      spaced = !match[1];
      line += match[0].split("\n").length - 1;
    }
    return lines;
  }

  /**
   * Takes a macro call's arguments off the stack, closing parenthesis included.
   * @param {(Token | string)[]} stack @param {Record<string, boolean>} active
   */
  function takeArguments(stack, active) {
    /** @type {Token[][]} */
    var args = [[]];
    var depth = 0;
    for (var token = stack.pop(); token; token = stack.pop()) {
      if (typeof token === "string") {
        active[token] = false;
        continue;
      }
      if (token.text === ")" && --depth === 0) break;
      if (token.text === "," && depth === 1) args.push([]);
      else if (token.text !== "(" || depth++ > 0) args[args.length - 1].push(token);
    }
    return args;
  }

  /** @param {(Token | string)[]} stack */
  function opensCall(stack) {
    for (var i = stack.length - 1; i >= 0; i--) {
      var token = stack[i];
      if (typeof token !== "string") return token.text === "(";
    }
    return false;
  }

  /**
   * @param {Token} use @param {Macro} macro @param {Token[][]} args
   * @returns {Token[]}
   */
  function substitute(use, macro, args) {
    return macro.body.reduce(function (/** @type {Token[]} */ tokens, token) {
      var argument = args[(macro.parameters || []).indexOf(token.text)];
      var added = argument || [
        { text: token.text, line: use.line, spaced: token.spaced, macro: use.macro || use.text },
      ];
      spend(use, added.length);
      append(tokens, added);
      return tokens;
    }, []);
  }

  /**
   * @param {Token[]} tokens @param {Macros} macros
   * @param {Record<string, boolean>} active The macros being expanded, which do not recur.
   * @param {number} depth How many macros' arguments these tokens are inside.
   * @returns {Token[]}
   */
  function expand(tokens, macros, active, depth) {
    // A name on the stack marks the end of that macro's expansion.
    /** @type {(Token | string)[]} */
    var stack = tokens.slice().reverse();
    var expanded = [];

    /** @param {Token[]} argument */
    function expandArgument(argument) {
      if (argument.length) spend(argument[0], argument.length);
      return expand(argument, macros, active, depth + 1);
    }

    for (var token = stack.pop(); token; token = stack.pop()) {
      if (typeof token === "string") {
        active[token] = false;
        continue;
      }
      var macro = active[token.text] ? null : macros[token.text];
      if (!macro || (macro.parameters && !opensCall(stack))) {
        expanded.push(token);
        continue;
      }
      if (depth > MAX_DEPTH) {
        throw pastLimit(token, "macros nest past the limit of " + MAX_DEPTH + " levels");
      }
      var args = macro.parameters ? takeArguments(stack, active).map(expandArgument) : [];
      active[token.text] = true;
      stack.push(token.text);
      var body = substitute(token, macro, args);
      for (var i = body.length - 1; i >= 0; i--) stack.push(body[i]);
    }
    return expanded;
  }

  /** @param {Token[]} tokens What follows the macro's name. @returns {Macro} */
  function parseMacro(tokens) {
    if (!tokens.length || tokens[0].text !== "(" || tokens[0].spaced) {
      return { parameters: null, body: tokens };
    }
    var parameters = [];
    for (var i = 1; i < tokens.length && tokens[i].text !== ")"; i++) {
      if (tokens[i].text !== ",") parameters.push(tokens[i].text);
    }
    return { parameters: parameters, body: tokens.slice(i + 1) };
  }

  /**
   * A malformed condition is for the compiler to report.
   * @param {string} directive @param {Token[]} tokens @param {Macros} macros
   */
  function holds(directive, tokens, macros) {
    try {
      return evaluate(directive, tokens, macros);
    } catch (error) {
      if (error instanceof RangeError) throw error;
      return false;
    }
  }

  /** @param {string} directive @param {Token[]} tokens @param {Macros} macros */
  function evaluate(directive, tokens, macros) {
    if (/def$/.test(directive)) return tokens[0].text in macros === (directive === "ifdef");
    var resolved = [];
    for (var i = 0; i < tokens.length; i++) {
      if (tokens[i].text !== "defined") {
        resolved.push(tokens[i]);
        continue;
      }
      var bracketed = tokens[i + 1].text === "(";
      resolved.push({ text: tokens[i + (bracketed ? 2 : 1)].text in macros ? "1" : "0", line: 0 });
      i += bracketed ? 3 : 1;
    }
    var expanded = checkDepth(expand(resolved, macros, Object.create(null), 0));
    var value = new device.Folder(expanded).expression();
    return Boolean(value.parts && value.parts[0].value);
  }

  /** Throws a RangeError for a shader past the limits. @param {string} source @returns {Token[]} */
  device.preprocess = function (source) {
    /** @type {Macros} */
    var macros = Object.create(null);
    /** @type {{live: boolean, taken: boolean}[]} */
    var branches = [{ live: true, taken: true }];
    /** @type {Token[]} */
    var output = [];
    /** @type {Token[]} */
    var unexpanded = [];

    /** @param {string} name @param {string} text */
    function define(name, text) {
      macros[name] = { parameters: null, body: [{ text: text, line: 0 }] };
    }

    function flush() {
      append(output, expand(unexpanded, macros, Object.create(null), 0));
      unexpanded = [];
    }

    tokensLeft = MAX_MACRO_TOKENS;
    define("GL_ES", "1");
    define("GL_FRAGMENT_PRECISION_HIGH", "1");
    define("__VERSION__", "100");
    logicalLines(source).forEach(function (tokens) {
      var branch = branches[branches.length - 1];
      if (!tokens.length || tokens[0].text !== "#") {
        if (branch.live) append(unexpanded, tokens);
        return;
      }
      flush();
      var directive = tokens.length > 1 ? tokens[1].text : "";
      var rest = tokens.slice(2);
      if (/^(elif|else|endif)$/.test(directive) && branches.length === 1) return;
      if (/^if/.test(directive)) {
        var live = branch.live && holds(directive, rest, macros);
        branches.push({ live: live, taken: live || !branch.live });
      } else if (directive === "elif" || directive === "else") {
        branch.live = !branch.taken && (directive === "else" || holds(directive, rest, macros));
        branch.taken = branch.taken || branch.live;
      } else if (directive === "endif") {
        branches.pop();
      } else if (branch.live && rest.length) {
        if (directive === "define") macros[rest[0].text] = parseMacro(rest.slice(1));
        if (directive === "undef") delete macros[rest[0].text];
        if (directive === "version") define("__VERSION__", rest[0].text);
        if (directive === "extension") define(rest[0].text, "1");
      }
    });
    flush();
    return checkDepth(output);
  };

  /** Which limit a shader is past, if any. @param {string} source @returns {string | null} */
  device.excess = function (source) {
    try {
      device.preprocess(source);
      return null;
    } catch (error) {
      if (error instanceof RangeError) return error.message;
      throw error;
    }
  };
})();
