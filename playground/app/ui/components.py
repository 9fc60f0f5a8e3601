"""The Panel components that panes and tools are built from."""

from collections.abc import Callable, Mapping
from typing import Any

import panel as pn
import param
from markupsafe import Markup, escape
from panel.custom import JSComponent

_WIDGET_STYLE = """
:host { color: var(--text); font: 13px var(--sans); }
.bk-input-group { flex-direction: row; align-items: center; gap: 6px; }
label { color: var(--muted); white-space: nowrap; }
.bk-input, select:not([multiple]).bk-input, select:not([size]).bk-input {
  height: 26px; min-height: 0; padding: 0 7px; border: 1px solid var(--line); border-radius: 5px;
  background-color: var(--surface); color: var(--text); font: inherit;
}
select:not([multiple]).bk-input, select:not([size]).bk-input {
  width: auto; padding-right: 2px; appearance: auto; background-image: none;
}
/* They have no names, and the arrow keys do their job. */
.bk-spin-btn { display: none !important; }
.bk-input:focus { outline: 2px solid var(--accent); outline-offset: -1px; box-shadow: none; }
"""


class Html(JSComponent):
    """Markup, styled by `static/page/panes.css`.

    A click on an element with `data-action="name"` calls `actions["name"]` with its `data-value`.
    A change of a field with such an action passes what was entered as well.
    """

    markup = param.String()
    # The `data-value` of the list item to mark as current.
    current = param.String()

    _esm = "export const render = (context) => Playground.views.html(context);"

    def __init__(
        self, actions: Mapping[str, Callable[..., None]] | None = None, **params: Any
    ) -> None:
        super().__init__(**{"margin": 0, "sizing_mode": "stretch_width", **params})
        self._actions = actions or {}

    def show(self, markup: Markup | str) -> None:
        """Anything that is not Markup is shown as text."""
        self.markup = str(escape(markup))

    def _handle_msg(self, data: Mapping[str, str]) -> None:
        entered = [data["entered"]] if "entered" in data else []
        self._actions[data["action"]](data.get("value", ""), *entered)


class ShaderEditor(JSComponent):
    """CodeMirror for GLSL and WGSL."""

    shader = param.Dict(default={})

    _esm = "export const render = (context) => Playground.views.shaderEditor(context);"

    def __init__(
        self, on_edit: Callable[[str, str], None], on_line: Callable[[int], None], **params: Any
    ) -> None:
        """`on_edit` gets the key of the shader that was on show, and its new text.

        `on_line` gets the line that the user has moved the cursor to.
        """
        super().__init__(margin=0, **params)
        self._on_edit, self._on_line = on_edit, on_line
        self._edits_heard = 0

    def show(self, **shader: Any) -> None:
        """Takes `key`, `source`, `language`, `editable` and `marks`; `original`, to diff against;
        and for a text that is new to it, `folds` and the `line` to open on."""
        self.shader = {**shader, "edits": self._edits_heard}

    def reveal(self, line: int) -> None:
        self._send_msg({"line": line})

    def _handle_msg(self, data: Mapping[str, Any]) -> None:
        if "line" in data:
            self._on_line(data["line"])
            return
        self._edits_heard = data["edits"]
        self._on_edit(data["key"], data["source"])


def widget(
    kind: type, on_change: Callable[[Any], None] | None = None, width: int = 0, **params: Any
) -> Any:
    """A Panel widget in the page's style."""
    made = kind(**{"margin": 0, "width": None, "stylesheets": [_WIDGET_STYLE], **params})
    if width:
        # Panel would make the row as wide as all of its widgets, and it could not wrap.
        made.styles = {"width": f"{width}px"}
    if on_change:
        made.param.watch(lambda event: on_change(event.new), "value")
    return made


def row(*views: Any) -> Any:
    styles = {"flex-wrap": "wrap", "gap": "6px 14px", "align-items": "center"}
    return pn.Row(*views, margin=0, sizing_mode="stretch_width", styles=styles)


def column(*views: Any, fill: bool = False) -> Any:
    return pn.Column(*views, margin=0, sizing_mode="stretch_both" if fill else "stretch_width")
