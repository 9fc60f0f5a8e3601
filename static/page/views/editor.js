// What the script's editor and the shader's have in common.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { HighlightStyle, bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";

/**
 * Without a column it covers the line.
 * @typedef {{line: number, column?: number, message: string, severity: "error" | "warning"}} Mark
 */

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.processingInstruction], color: "var(--code-keyword)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--code-number)" },
  { tag: [tags.string, tags.typeName], color: "var(--code-string)" },
  { tag: [tags.function(tags.propertyName), tags.function(tags.variableName)], class: "cm-call" },
  { tag: tags.comment, color: "var(--muted)" },
]);

const theme = EditorView.theme({
  "&": { height: "100%", fontSize: "12.5px", color: "var(--text)" },
  "&.cm-focused": { outline: "none" },
  "&.cm-focused .cm-gutters": { borderRight: "1px solid var(--accent)" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.55" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-call": { color: "var(--code-call)" },
  ".cm-gutters": {
    background: "var(--surface)",
    color: "var(--muted)",
    borderRight: "1px solid transparent",
  },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "32px" },
  ".cm-activeLineGutter": { background: "none", color: "var(--accent)", fontWeight: "600" },
  ".cm-current": { background: "var(--selected)" },
  ".cm-fold": {
    height: "auto",
    padding: "0 8px",
    border: "1px solid var(--line)",
    borderRadius: "4px",
    background: "var(--chrome)",
    color: "var(--muted)",
    font: "12px/1.4 var(--sans)",
    cursor: "pointer",
  },
  ".cm-fold::before": { content: '"▸ " / ""' },
  ".cm-selectionMatch": { background: "var(--hover)" },
  ".cm-lintRange-error": { backgroundColor: "var(--bad-wash)" },
  ".cm-tooltip, .cm-panels": {
    background: "var(--chrome)",
    color: "var(--text)",
    border: "1px solid var(--line)",
  },
  ".cm-completionDetail": { fontStyle: "normal", opacity: "0.8" },
  ".cm-diagnostic": { maxWidth: "60ch", fontFamily: "var(--sans)" },
});

/** @type {import("@codemirror/state").StateEffectType<number | null>} */
const setCurrentLine = StateEffect.define();
const currentLine = StateField.define({
  create: () => Decoration.none,
  update(value, { changes, effects, newDoc }) {
    const effect = effects.find((candidate) => candidate.is(setCurrentLine));
    if (!effect) return value.map(changes);
    if (!effect.value || effect.value > newDoc.lines) return Decoration.none;
    const start = newDoc.line(effect.value).from;
    return Decoration.set(Decoration.line({ class: "cm-current" }).range(start));
  },
  provide: (field) => EditorView.decorations.from(field),
});

// A phone's keyboard pastes by inserting text, where Chromium lays the page out again for each
// line: half a minute for 2,000 of them.
const insertLinesAtOnce = EditorView.domEventHandlers({
  beforeinput(event, view) {
    if (event.inputType !== "insertText" || !event.data?.includes("\n")) return false;
    // The editor may not have heard of the latest selection yet.
    const selection = /** @type {Document} */ (view.root).getSelection?.();
    if (!selection?.rangeCount || view.state.readOnly) return false;
    const range = selection.getRangeAt(0);
    const from = view.posAtDOM(range.startContainer, range.startOffset);
    const to = view.posAtDOM(range.endContainer, range.endOffset);
    const insert = view.state.toText(event.data);
    view.dispatch({
      changes: { from, to, insert },
      selection: { anchor: from + insert.length },
      userEvent: "input.paste",
      scrollIntoView: true,
    });
    return true;
  },
});

/**
 * Tab is left alone, so that the keyboard can move on.
 * @param {string} label
 */
export function basics(label) {
  return [
    lineNumbers(),
    history(),
    bracketMatching(),
    highlightSelectionMatches(),
    syntaxHighlighting(colours),
    keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    insertLinesAtOnce,
    currentLine,
    theme,
  ];
}

/**
 * A driver's log may name a line that the text does not have.
 * @param {EditorView} view
 * @param {number} line
 */
export function nearestLine({ state: { doc } }, line) {
  return doc.line(Math.max(1, Math.min(line, doc.lines)));
}

/**
 * @param {EditorView} view
 * @param {Mark[]} marks
 */
export function showMarks(view, marks) {
  const diagnostics = marks.map(({ line, column, message, severity }) => {
    const { from, to, text } = nearestLine(view, line);
    if (!column) return { from: to - text.trimStart().length, to, message, severity };
    // Python counts characters where JavaScript counts UTF-16 units.
    const offset = [...text].slice(0, column - 1).join("").length;
    const word = /^([\w$.]+|.?)/u.exec(text.slice(offset))?.[0] ?? "";
    return { from: from + offset, to: from + offset + word.length, message, severity };
  });
  view.dispatch(setDiagnostics(view.state, diagnostics));
}

/**
 * @param {EditorView} view
 * @param {number | null} line
 */
export function highlightLine(view, line) {
  view.dispatch({ effects: setCurrentLine.of(line) });
}

/**
 * @param {EditorView} view
 * @param {number} line
 */
export function revealLine(view, line) {
  highlightLine(view, line);
  scrollToLine(view, line);
}

/**
 * Scrolls the editor only: on a phone, the page must stay where it is.
 * @param {EditorView} view
 * @param {number} line
 */
export function scrollToLine(view, line) {
  const start = nearestLine(view, line).from;
  view.requestMeasure({
    read: () => view.lineBlockAt(Math.min(start, view.state.doc.length)).top,
    write: (top) => view.scrollDOM.scrollTo(0, top - view.scrollDOM.clientHeight / 2),
  });
}
