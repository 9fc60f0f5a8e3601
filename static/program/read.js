// Reads a program without running it: its types, its imports and its names.

import { parse } from "acorn";
import { analyze } from "eslint-scope";
import { transform } from "sucrase";

const TFJS = /@tensorflow\/tfjs(?!-(vis|tflite|automl|react))|(^|\/)tf(-[\w-]+)?(\.\w+)*\.m?js$/;

/** @param {unknown} address */
export const isTfjs = (address) => TFJS.test(String(address));

/**
 * @typedef {object} Reading
 * @property {string} code JavaScript, with the lines where they were.
 * @property {any} tree
 * @property {string[]} variables Those of the top level, and globals that it assigns to.
 * @property {Map<string, any[]>} free The identifiers of each name that it does not define.
 * @property {Map<string, string>} foreign For each name imported from another library, that.
 */

/** Throws a SyntaxError that has `loc`. @param {string} text @returns {Reading} */
export function read(text) {
  const code = withoutTypes(text).replace(/^#!/, "//");
  /** @type {any} */
  const tree = parse(code, {
    ecmaVersion: "latest",
    // Not a module, which would refuse the sloppy code that people paste into a console.
    allowAwaitOutsideFunction: true,
    allowImportExportEverywhere: true,
    allowReturnOutsideFunction: true,
    locations: true,
    ranges: true,
  });
  const scopes = analyze(tree, { ecmaVersion: 2022, sourceType: "module", fallback: "iteration" });
  const [outside, top] = scopes.scopes;
  const assigned = outside.through.filter((use) => use.isWriteOnly());
  const variables = new Set(assigned.map((use) => use.identifier.name));
  const free = new Map();
  const foreign = new Map();
  for (const { identifier } of outside.through) {
    const { name } = identifier;
    if (!variables.has(name)) free.set(name, [...(free.get(name) ?? []), identifier]);
  }
  for (const { name, defs, references } of top.variables) {
    const from = /** @type {any} */ (defs[0]?.parent)?.source?.value;
    if (from === undefined) variables.add(name);
    else if (!isTfjs(from) && references.length) {
      foreign.set(name, from);
      free.set(name, references.map((use) => use.identifier));
    }
  }
  return { code, tree, variables: [...variables], free, foreign };
}

/** TypeScript comes first, since `tf.add<tf.Tensor>(a, b)` is two comparisons to JavaScript.
 * @param {string} text */
function withoutTypes(text) {
  const options = { disableESTransforms: true, keepUnusedImports: true, production: true };
  // `<T>x` is a cast only without JSX.
  for (const jsx of [[], [/** @type {const} */ ("jsx")]]) {
    try {
      return transform(text, { transforms: ["typescript", ...jsx], ...options }).code;
    } catch {
      // If it is not JavaScript either, the parser will say where.
    }
  }
  return text;
}
