// Finds the integer constants that a driver would see: those in code reachable from main.
(function () {
  "use strict";
  /** @type {any} */
  var Playground = self.Playground || (self.Playground = { services: {} });
  var device = Playground.device || (Playground.device = {});

  /** @typedef {{value: number, line: number, text: string}} Part */
  /** @typedef {{integer?: Part, call?: string, types?: string[], global?: {uses: Use[]}}} Use */
  /** @typedef {{name: string, types: string[], uses: Use[]}} Definition */

  var QUALIFIER = new RegExp(
    "^(const|uniform|varying|attribute|in|out|inout|centroid|flat|smooth|invariant" +
      "|highp|mediump|lowp|precision|layout)$"
  );
  var NAME = /^[A-Za-z_]/;
  var JUMP = /^(return|break|continue|discard)$/;

  /**
   * Walks a shader that the real compiler accepted, so it checks no syntax.
   * @param {string} source
   * @returns {Definition[]}
   */
  function definitionsIn(source) {
    var code = new device.Folder(device.preprocess(source));
    var globals = code.scope;
    /** @type {Definition[]} */
    var definitions = [];

    /** @param {object} value @returns {Use[]} */
    function usesOf(value) {
      return device.Folder.usesOf([value]);
    }

    /** @param {string} closer */
    function skipPast(closer) {
      while (code.next() !== closer);
    }

    /** @param {() => Use[]} parse */
    function scoped(parse) {
      var outer = code.scope;
      code.scope = Object.create(outer);
      var uses = parse();
      code.scope = outer;
      return uses;
    }

    function typeSpecifier() {
      var isConst = false;
      while (QUALIFIER.test(code.peek())) {
        var qualifier = code.next();
        isConst = isConst || qualifier === "const";
        if (qualifier === "layout") skipPast(")");
      }
      var type = code.peek() === ";" ? "" : code.next();
      if (type === "struct" && code.peek() !== "{") {
        type = code.next();
        code.callables[type] = type;
      }
      if (code.accept("{")) skipPast("}");
      if (code.accept("[")) {
        skipPast("]");
        type = "";
      }
      return { type: type, isConst: isConst };
    }

    /** @param {string} name @param {string} returnType */
    function functionDefinition(name, returnType) {
      var differs = name in code.callables && code.callables[name] !== returnType;
      code.callables[name] = differs ? "" : returnType;
      scoped(function () {
        var types = [];
        while (!code.accept(")")) {
          var type = typeSpecifier().type;
          var parameter = NAME.test(code.peek()) ? code.next() : "";
          if (code.accept("[")) {
            skipPast("]");
            type = "";
          }
          if (type !== "void") types.push(type);
          code.scope[parameter] = { type: type, uses: [] };
          code.accept(",");
        }
        if (!code.accept(";")) definitions.push({ name: name, types: types, uses: statement() });
        return [];
      });
    }

    /** @param {string} name @param {{type: string, isConst: boolean}} specifier @returns {Use[]} */
    function variable(name, specifier) {
      var type = specifier.type;
      /** @type {Use[]} */
      var uses = [];
      if (code.accept("[")) {
        if (code.peek() !== "]") uses = usesOf(code.expression());
        code.next();
        type = "";
      }
      var value = code.accept("=") ? code.assignment() : { uses: [] };
      if (specifier.isConst && value.parts) {
        code.scope[name] = value;
        return [];
      }
      uses = uses.concat(usesOf(value));
      code.scope[name] = {
        type: type,
        uses: code.scope === globals ? [{ global: { uses: uses } }] : [],
      };
      return uses;
    }

    /** Stops before the semicolon, if there is one. @returns {Use[]} */
    function declaration() {
      var specifier = typeSpecifier();
      /** @type {Use[]} */
      var uses = [];
      while (NAME.test(code.peek()) || code.accept(",")) {
        var name = code.next();
        if (code.accept("(")) {
          functionDefinition(name, specifier.type);
          break;
        }
        uses = uses.concat(variable(name, specifier));
      }
      return uses;
    }

    function startsDeclaration() {
      if (QUALIFIER.test(code.peek()) || code.peek() === "struct") return true;
      var ahead = 1;
      if (code.peek(1) === "[") while (code.peek(ahead) && code.peek(ahead++) !== "]");
      return NAME.test(code.peek()) && NAME.test(code.peek(ahead));
    }

    /** A declaration, an expression or nothing, and the token that ends it. @returns {Use[]} */
    function clause() {
      var isEmpty = /^[;)]$/.test(code.peek());
      var uses = isEmpty ? [] : startsDeclaration() ? declaration() : usesOf(code.expression());
      code.next();
      return uses;
    }

    function block() {
      /** @type {Use[]} */
      var uses = [];
      var live = true;
      while (!code.accept("}")) {
        var first = code.peek();
        live = live || first === "case" || first === "default";
        var found = statement();
        for (var i = 0; live && i < found.length; i++) uses.push(found[i]);
        live = live && !JUMP.test(first);
      }
      return uses;
    }

    function conditional() {
      code.next();
      var condition = code.expression();
      code.next();
      var yes = scoped(statement);
      var no = code.accept("else") ? scoped(statement) : [];
      if (condition.parts) return condition.parts[0].value ? yes : no;
      return usesOf(condition).concat(yes, no);
    }

    /** @param {number} clauses */
    function headed(clauses) {
      return scoped(function () {
        /** @type {Use[]} */
        var uses = [];
        code.next();
        for (var i = 0; i < clauses; i++) uses = uses.concat(clause());
        return uses.concat(statement());
      });
    }

    /** @returns {Use[]} */
    function statement() {
      if (code.accept("{")) return scoped(block);
      if (code.accept("if")) return conditional();
      if (code.accept("for")) return headed(3);
      if (code.accept("while") || code.accept("switch")) return headed(1);
      if (code.accept("do")) return scoped(statement).concat(statement());
      if (JUMP.test(code.peek()) || code.peek() === "case") code.next();
      return clause();
    }

    while (code.peek()) if (!code.accept(";")) declaration();
    return definitions;
  }

  /**
   * An overload is ruled out only by types that are known.
   * @param {Use} use
   * @param {Definition} definition
   */
  function mayCall(use, definition) {
    var types = use.types || [];
    return (
      use.call === definition.name &&
      types.length === definition.types.length &&
      types.every(function (type, index) {
        return !type || !definition.types[index] || type === definition.types[index];
      })
    );
  }

  /**
   * The constants of a magnitude above `limit`, by line: one for each value on a line.
   * @param {string} source @param {number} limit
   * @returns {Part[]}
   */
  device.largeConstants = function (source, limit) {
    var definitions = definitionsIn(source);
    /** @type {object[]} */
    var visited = [];
    /** @type {Record<string, boolean>} */
    var seen = {};
    /** @type {Part[]} */
    var found = [];

    /** @param {{uses: Use[]}} reached */
    function reach(reached) {
      if (visited.indexOf(reached) >= 0) return;
      visited.push(reached);
      reached.uses.forEach(function (use) {
        var part = use.integer;
        if (use.global) reach(use.global);
        if (use.call) definitions.filter(mayCall.bind(null, use)).forEach(reach);
        if (part && Math.abs(part.value) > limit && !seen[part.line + " " + part.value]) {
          seen[part.line + " " + part.value] = true;
          found.push(part);
        }
      });
    }

    reach({ uses: [{ call: "main" }] });
    return found.sort(function (a, b) {
      return a.line - b.line || b.value - a.value;
    });
  };
})();
