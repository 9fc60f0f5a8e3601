// Hides, until a click, a script's long lists of numbers and a shader's library functions.
// `playground/app/ui/folds.py` finds the latter.

import { codeFolding, foldEffect, foldedRanges, unfoldEffect } from "@codemirror/language";

import { nearestLine } from "./editor.js";

/** @typedef {import("@codemirror/view").EditorView} EditorView */
/** @typedef {{first: number, last: number, label: string}} Fold */

// About four lines of the editor.
const LONG_LIST = /(?<=\[)[-+\d\s.,e]{200,}(?=\])/g;

/** @param {(doc: import("@codemirror/state").Text, from: number, to: number) => string} label */
function foldingWith(label) {
  return codeFolding({
    preparePlaceholder: ({ doc }, { from, to }) => label(doc, from, to),
    placeholderDOM(_, onclick, textContent) {
      const attributes = { className: "cm-fold", title: "Show them", textContent, onclick };
      return Object.assign(document.createElement("button"), attributes);
    },
  });
}

export const numberFolding = foldingWith((doc, from, to) => {
  const numbers = doc.sliceString(from, to).split(",").filter((each) => each.trim());
  return `${numbers.length.toLocaleString("en")} numbers`;
});

/** A model's weights would bury its layers. @param {EditorView} view */
export function foldNumbers(view) {
  const effects = [...view.state.doc.toString().matchAll(LONG_LIST)].map((list) =>
    foldEffect.of({ from: list.index, to: list.index + list[0].length }),
  );
  view.dispatch({ effects });
}

/** @param {Fold[]} folds Those that `fold` will be given. */
export function folding(folds) {
  return foldingWith((doc, from, to) => {
    const [first, last] = [doc.lineAt(from).number, doc.lineAt(to).number];
    return `${folds.find((each) => each.first === first)?.label}, ${last - first + 1} lines`;
  });
}

/**
 * @param {EditorView} view
 * @param {Fold[]} folds
 */
export function fold(view, folds) {
  const { doc } = view.state;
  const effects = folds.map(({ first, last }) =>
    foldEffect.of({ from: doc.line(first).from, to: doc.line(last).to }),
  );
  view.dispatch({ effects });
}

/**
 * @param {EditorView} view
 * @param {number} line
 */
export function unfoldLine(view, line) {
  const start = nearestLine(view, line).from;
  foldedRanges(view.state).between(start, start, (from, to) => {
    view.dispatch({ effects: unfoldEffect.of({ from, to }) });
  });
}
