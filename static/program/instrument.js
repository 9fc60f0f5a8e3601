// Turns a program into one async function that reports to `$playground`. No line moves.

import { full, fullAncestor } from "acorn-walk";
import MagicString from "magic-string";
import { isTfjs } from "./read.js";

const LOOPS = /^(For|ForIn|ForOf|While|DoWhile)Statement$/;
const MAY_GIVE_A_TENSOR = ["CallExpression", "AwaitExpression"];

/**
 * @param {import("./read.js").Reading} reading
 * @param {string[]} inputs The names for which the user gave tensors.
 * @returns {{text: string, parents: Map<any, any>}} Its text, and the parent of each node.
 */
export function instrument({ code, tree, variables }, inputs) {
  const text = new MagicString(code);
  const parents = new Map();
  /** What the imports come to. @type {Set<string>} */
  const bindings = new Set();

  /** @param {any} node @param {string} before @param {string} after */
  const wrap = (node, before, after) =>
    text.prependRight(node.start, before).appendLeft(node.end, after);
  /** @param {number} start @param {number} end @param {string} replacement */
  const replace = (start, end, replacement) =>
    text.overwrite(start, end, replacement + code.slice(start, end).replace(/[^\n]/g, ""));

  /** @param {any} target @param {any} value */
  function assign(target, value) {
    if (target.type !== "Identifier" || !value) return;
    const name = JSON.stringify(target.name);
    if (MAY_GIVE_A_TENSOR.includes(value.type)) wrap(value, ` $playground.named(${name}, `, ")");
    if (inputs.includes(target.name) && !mentions(value, target.name)) {
      wrap(value, ` ($playground.inputAt(${name}, ${value.start}) ?? (`, "))");
    }
  }

  /** Children come before their parent, so its text goes around theirs.
   * @param {any} node @param {any} _ @param {any[]} path */
  function visit(node, _, path) {
    const { line } = node.loc.start;
    const parent = path.at(-2);
    parents.set(node, parent);
    if (LOOPS.test(node.type)) wrap(node.body, `{$playground.turn(${line});`, "}");
    switch (node.type) {
      case "AwaitExpression":
        wrap(node.argument, ` $playground.at(${line}, (`, "))");
        break;
      case "VariableDeclarator":
        assign(node.id, node.init);
        break;
      case "AssignmentExpression":
        if (node.operator === "=") assign(node.left, node.right);
        break;
      case "ImportExpression":
        replace(node.start, node.start + "import".length, "$playground.load");
        break;
      case "MetaProperty":
        if (node.meta.name === "import") replace(node.start, node.end, "$playground.meta");
        break;
      case "ImportDeclaration":
        for (const each of isTfjs(node.source.value) ? node.specifiers : []) {
          bindings.add(binding(each, node.source.value));
        }
        replace(node.start, node.end, ";");
        return;
      case "ExportAllDeclaration":
      case "ExportNamedDeclaration":
      case "ExportDefaultDeclaration": {
        const { declaration } = node;
        const isNameless = node.type === "ExportDefaultDeclaration" && !declaration.id;
        const keywords = /^export\s*(default\b)?/.exec(code.slice(node.start))?.[0] ?? "";
        const end = declaration ? node.start + keywords.length : node.end;
        replace(node.start, end, isNameless ? ";var $default =" : ";");
        return;
      }
    }
    if (parent === tree) text.prependRight(node.start, `;$playground.at(${line});`);
  }

  fullAncestor(tree, visit);
  const strict = tree.body[0]?.directive === "use strict" ? '"use strict";' : "";
  const getters = variables.map((name) => `${name}: () => ${name}`).join(", ");
  const opening = `${strict}${[...bindings].join("")}$playground.expose({${getters}});`;
  return { text: `async function () {${opening}${text}\n}`, parents };
}

/** `x = x.mul(2)` uses `x`, and does not define it. @param {any} tree @param {string} name */
function mentions(tree, name) {
  let isFound = false;
  full(tree, (/** @type {any} */ node) => {
    isFound ||= node.type === "Identifier" && node.name === name;
  });
  return isFound;
}

/** @param {any} specifier @param {string} from */
function binding({ local, imported }, from) {
  const member = imported && imported.name !== "default" ? `.${imported.name}` : "";
  return `var ${local.name} = $playground.module(${JSON.stringify(from)})${member};`;
}
