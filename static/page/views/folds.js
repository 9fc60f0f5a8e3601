// Hides a shader's library functions, until a click. `playground/app/ui/folds.py` finds them.

import { codeFolding, foldEffect, foldedRanges, unfoldEffect } from "@codemirror/language";

/** @typedef {import("@codemirror/view").EditorView} EditorView */
/** @typedef {{first: number, last: number, label: string}} Fold */

/** @param {Fold[]} folds Those that `fold` will be given. */
export function folding(folds) {
  return codeFolding({
    preparePlaceholder: ({ doc }, { from }) =>
      folds.find(({ first }) => first === doc.lineAt(from).number),
    placeholderDOM(_, onclick, /** @type {Fold} */ { first, last, label }) {
      const textContent = `${label}, ${last - first + 1} lines`;
      const attributes = { className: "cm-fold", title: "Show them", textContent, onclick };
      return Object.assign(document.createElement("button"), attributes);
    },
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
  const { doc } = view.state;
  const start = doc.line(Math.max(1, Math.min(line, doc.lines))).from;
  foldedRanges(view.state).between(start, start, (from, to) => {
    view.dispatch({ effects: unfoldEffect.of({ from, to }) });
  });
}
