// The view of `ShaderEditor` in `playground/app/ui/components.py`.

import { cppLanguage } from "@codemirror/lang-cpp";
import { unifiedMergeView } from "@codemirror/merge";
import { Compartment, EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLineGutter } from "@codemirror/view";

import { basics, highlightLine, revealLine, scrollToLine, showMarks } from "./editor.js";
import { fold, folding, unfoldLine } from "./folds.js";
import { wgslLanguage } from "./wgsl.js";

/** @param {{model: any, el: HTMLElement}} context */
export function renderShaderEditor({ model, el }) {
  const view = new EditorView({ parent: el, root: /** @type {ShadowRoot} */ (el.getRootNode()) });
  const diff = new Compartment();
  let shownKey = "";
  /** @type {string | null} */
  let shownOriginal = null;
  let edits = 0;

  const onChange = EditorView.updateListener.of(({ docChanged, state, transactions }) => {
    if (docChanged) model.send_msg({ key: shownKey, source: state.doc.toString(), edits: ++edits });
    else if (transactions.some((each) => each.isUserEvent("select"))) {
      model.send_msg({ line: state.doc.lineAt(state.selection.main.head).number });
    }
  });

  function show() {
    const { key, source = "", original = null, editable = false, marks = [] } = model.shader;
    const { language, folds = [], line = 1 } = model.shader;
    // Python has yet to hear of the latest typing, which its text would undo.
    if (key === shownKey && model.shader.edits < edits) return;
    // Keeping the state keeps the cursor and the undo history.
    if (key !== shownKey || !view.state.doc.eq(view.state.toText(source))) {
      const readOnly = EditorState.readOnly.of(!editable);
      const syntax = language === "wgsl" ? wgslLanguage : cppLanguage;
      const extensions = [basics("Shader"), syntax, readOnly, diff.of([]), onChange];
      extensions.push(highlightActiveLineGutter(), folding(folds));
      view.setState(EditorState.create({ doc: source, extensions }));
      fold(view, folds);
      if (key !== shownKey) goTo(line);
      [shownKey, shownOriginal] = [key, null];
    }
    if (original !== shownOriginal) showDiff(original);
    showMarks(view, marks);
    if (!marks.length) return;
    for (const mark of marks) unfoldLine(view, mark.line);
    highlightLine(view, marks[0].line);
    goTo(marks[0].line);
  }

  /** @type {IntersectionObserver | undefined} */
  let waiting;

  /**
   * Off the screen, as on a phone, CodeMirror does not know how tall its lines are.
   * @param {number} line
   */
  function goTo(line) {
    scrollToLine(view, line);
    waiting?.disconnect();
    waiting = new IntersectionObserver((entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
      waiting?.disconnect();
      requestAnimationFrame(() => scrollToLine(view, line));
    });
    waiting.observe(el);
  }

  /** @param {string | null} original */
  function showDiff(original) {
    shownOriginal = original;
    // A merge view keeps its first original until it is taken out.
    view.dispatch({ effects: diff.reconfigure([]) });
    if (original === null) return;
    const merge = unifiedMergeView({ original, mergeControls: false });
    view.dispatch({ effects: diff.reconfigure(merge) });
  }

  // The probe opens under the editor, and must not cover the line that it is about.
  const resizes = new ResizeObserver(() => {
    const { from, empty } = view.state.selection.main;
    if (!from || !empty) return;
    const { scrollDOM } = view;
    const below = view.lineBlockAt(from).bottom - scrollDOM.scrollTop - scrollDOM.clientHeight;
    if (below > 0) scrollDOM.scrollTop += below + 2 * view.defaultLineHeight;
  });
  resizes.observe(el);

  model.on("shader", show);
  model.on("msg:custom", (/** @type {{line: number}} */ { line }) => revealLine(view, line));
  model.on("remove", () => {
    resizes.disconnect();
    waiting?.disconnect();
    view.destroy();
  });
  show();
}
