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

  /** @param {string} source @returns {Token[][]} */
  function logicalLines(source) {
    var text = source.replace(/\r\n?/g, "\n");
    /** @type {Token[][]} */
    var lines = [[]];
    var line = 1;
    var spaced = false;
    for (var match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
      if (match[1] === "\n") lines.push([]);
      else if (match[1])
        lines[lines.length - 1].push({ text: match[1], line: line, spaced: spaced });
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
      return tokens.concat(
        argument || {
          text: token.text,
          line: use.line,
          spaced: token.spaced,
          macro: use.macro || use.text,
        }
      );
    }, []);
  }

  /**
   * @param {Token[]} tokens @param {Macros} macros
   * @param {Record<string, boolean>} active The macros being expanded, which do not recur.
   * @returns {Token[]}
   */
  function expand(tokens, macros, active) {
    // A name on the stack marks the end of that macro's expansion.
    /** @type {(Token | string)[]} */
    var stack = tokens.slice().reverse();
    var expanded = [];

    /** @param {Token[]} argument */
    function expandArgument(argument) {
      return expand(argument, macros, active);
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
      var args = macro.parameters ? takeArguments(stack, active).map(expandArgument) : [];
      active[token.text] = true;
      stack.push(token.text);
      stack.push.apply(stack, substitute(token, macro, args).reverse());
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

  /** @param {string} directive @param {Token[]} tokens @param {Macros} macros */
  function holds(directive, tokens, macros) {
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
    var value = new device.Folder(expand(resolved, macros, Object.create(null))).expression();
    return Boolean(value.parts && value.parts[0].value);
  }

  /** @param {string} source @returns {Token[]} */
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
      output = output.concat(expand(unexpanded, macros, Object.create(null)));
      unexpanded = [];
    }

    define("GL_ES", "1");
    define("GL_FRAGMENT_PRECISION_HIGH", "1");
    define("__VERSION__", "100");
    logicalLines(source).forEach(function (tokens) {
      var branch = branches[branches.length - 1];
      if (!tokens.length || tokens[0].text !== "#") {
        for (var i = 0; branch.live && i < tokens.length; i++) unexpanded.push(tokens[i]);
        return;
      }
      flush();
      var directive = tokens.length > 1 ? tokens[1].text : "";
      var rest = tokens.slice(2);
      if (/^if/.test(directive)) {
        var live = branch.live && holds(directive, rest, macros);
        branches.push({ live: live, taken: live || !branch.live });
      } else if (directive === "elif" || directive === "else") {
        branch.live = !branch.taken && (directive === "else" || holds(directive, rest, macros));
        branch.taken = branch.taken || branch.live;
      } else if (directive === "endif") {
        branches.pop();
      } else if (branch.live) {
        if (directive === "define") macros[rest[0].text] = parseMacro(rest.slice(1));
        if (directive === "undef") delete macros[rest[0].text];
        if (directive === "version") define("__VERSION__", rest[0].text);
        if (directive === "extension") define(rest[0].text, "1");
      }
    });
    flush();
    return output;
  };
})();
