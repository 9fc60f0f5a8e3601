import {
  acceptCompletion,
  autocompletion,
  moveCompletionSelection,
  selectedCompletion,
} from "@codemirror/autocomplete";
import { isolateHistory } from "@codemirror/commands";
import { javascriptLanguage } from "@codemirror/lang-javascript";
import { syntaxTree } from "@codemirror/language";
import { Prec, Transaction } from "@codemirror/state";
import { EditorView, keymap, placeholder } from "@codemirror/view";

import { basics, highlightLine, revealLine, scrollToLine, showMarks } from "./editor.js";
import { foldNumbers, numberFolding } from "./folds.js";

/** @typedef {{label: string, detail: string}} Op */

export class ScriptEditor {
  #view;
  /** @type {{functions: Op[], methods: Op[]}} */
  #ops = { functions: [], methods: [] };
  /** @type {number | undefined} The line of the first mark. */
  #markedLine;

  /**
   * @param {HTMLElement} parent
   * @param {string} text
   * @param {() => void} onEdit Called for the user's changes only.
   */
  constructor(parent, text, onEdit) {
    this.#view = new EditorView({
      parent,
      doc: text,
      extensions: [
        basics("Script"),
        javascriptLanguage,
        numberFolding,
        EditorView.lineWrapping,
        placeholder("Paste tf.js code, a bug report, a console log or a shader, or drop a model."),
        autocompletion({
          icons: false,
          // Enter ends the line, unless an arrow key has chosen an entry.
          selectOnOpen: false,
          override: [(context) => this.#complete(context)],
        }),
        Prec.highest(keymap.of([{ key: "Tab", run: acceptBest }])),
        EditorView.updateListener.of(({ transactions }) => {
          if (transactions.some((t) => t.docChanged && !t.annotation(Transaction.remote))) onEdit();
        }),
      ],
    });
    foldNumbers(this.#view);
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  /** Undo brings back the text that this replaces. */
  set text(text) {
    const { state } = this.#view;
    if (state.doc.eq(state.toText(text))) return;
    this.#view.dispatch({
      changes: { from: 0, to: state.doc.length, insert: text },
      selection: { anchor: 0 },
      annotations: [Transaction.remote.of(true), isolateHistory.of("full")],
    });
    foldNumbers(this.#view);
    this.#view.scrollDOM.scrollTo(0, 0);
    this.#markedLine = undefined;
  }

  /**
   * As if the user had selected all, and pasted.
   * @param {string} text
   */
  overwrite(text) {
    const changes = { from: 0, to: this.#view.state.doc.length, insert: text };
    this.#view.dispatch({ changes, selection: { anchor: 0 }, userEvent: "input.paste" });
    this.#view.focus();
  }

  /** @param {{functions: Op[], methods: Op[]}} ops */
  setCompletions(ops) {
    this.#ops = ops;
  }

  /**
   * A new fault comes into view, unless the user is typing.
   * @param {import("./editor.js").Mark[]} marks
   */
  mark(marks) {
    showMarks(this.#view, marks);
    const line = marks[0]?.line;
    if (line && line !== this.#markedLine && !this.#view.hasFocus) scrollToLine(this.#view, line);
    this.#markedLine = line;
  }

  /** @param {number | null} line */
  highlight(line) {
    highlightLine(this.#view, line);
  }

  /** @param {number} line */
  reveal(line) {
    revealLine(this.#view, line);
  }

  /** @param {import("@codemirror/autocomplete").CompletionContext} context */
  #complete(context) {
    const around = syntaxTree(context.state).resolveInner(context.pos, -1);
    if (/Comment|String|RegExp/.test(around.name)) return null;
    const call = context.matchBefore(/\btf\.[\w.]*/);
    if (call) return { from: call.from + "tf.".length, options: this.#ops.functions };
    const method = context.matchBefore(/([A-Za-z_$][\w$]*|[)\]])\.([A-Za-z]\w*)?/);
    if (!method) return null;
    return { from: method.from + method.text.indexOf(".") + 1, options: this.#ops.methods };
  }
}

/**
 * Takes the chosen entry, or else the first. With no list open, Tab moves on as ever.
 * @param {EditorView} view
 */
function acceptBest(view) {
  if (!selectedCompletion(view.state)) moveCompletionSelection(true)(view);
  return acceptCompletion(view);
}
