// The view of `ShaderEditor` in `playground/ui/components.py`.

import { cppLanguage } from "@codemirror/lang-cpp";
import { unifiedMergeView } from "@codemirror/merge";
import { Compartment, EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";

import { basics, revealLine, showMarks } from "./editor.js";

/** @param {{model: any, el: HTMLElement}} context */
export function renderShaderEditor({ model, el }) {
  const view = new EditorView({ parent: el, root: /** @type {ShadowRoot} */ (el.getRootNode()) });
  const diff = new Compartment();
  let shownKey = "";

  const onChange = EditorView.updateListener.of(({ docChanged, state }) => {
    if (docChanged) model.send_msg({ key: shownKey, source: state.doc.toString() });
  });

  function show() {
    const { key, source = "", original = null, editable = false, marks = [] } = model.shader;
    // Keeping the state keeps the cursor and the undo history across a run of an edit.
    if (key !== shownKey || !view.state.doc.eq(view.state.toText(source))) {
      const readOnly = EditorState.readOnly.of(!editable);
      const extensions = [basics("Shader"), cppLanguage, readOnly, diff.of([]), onChange];
      view.setState(EditorState.create({ doc: source, extensions }));
      if (key !== shownKey) view.scrollDOM.scrollTo(0, 0);
      shownKey = key;
    }
    const changes = original === null ? [] : unifiedMergeView({ original, mergeControls: false });
    view.dispatch({ effects: diff.reconfigure([]) });
    view.dispatch({ effects: diff.reconfigure(changes) });
    showMarks(view, marks);
    if (marks.length) revealLine(view, marks[0].line);
  }

  model.on("shader", show);
  model.on("msg:custom", (/** @type {{line: number}} */ { line }) => revealLine(view, line));
  model.on("remove", () => view.destroy());
  show();
}
