"""The model of the document on show, and what goes into it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from markupsafe import Markup

from playground.app.ui import models
from playground.app.ui.components import Html
from playground.app.ui.document import Document, ModelSetup
from playground.app.ui.markup import button, count, html, join, number_field
from playground.app.ui.session import Session
from playground.core.limits import MAX_ELEMENTS
from playground.formats.npy import is_npy
from playground.sources.models.annotations import is_network
from playground.sources.models.inputs import (
    RANGES,
    default_range,
    open_axes,
    show_shape,
    takes_image,
)
from playground.sources.models.topology import ModelInput


class Loader:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.view = Html(
            {
                "pick": lambda kind: self._pick(folder=kind == "folder"),
                "choose": lambda name: self._pick(asking_for=name),
                "noise": lambda name: self._set_up(lambda old: models.with_feed(old, name)),
                "range": lambda new: self._set_up(lambda old: replace(old, value_range=new)),
                "size": lambda name, entered: self._set_up(
                    lambda old: replace(old, sizes={**old.sizes, name: int(entered)})
                ),
            }
        )

    def _pick(self, *, folder: bool = False, asking_for: str | None = None) -> None:
        self._session.tray.asking_for = asking_for
        self._session.host.notify("page.pick", {"folder": folder})

    def _set_up(self, change: Callable[[ModelSetup], ModelSetup]) -> None:
        if setup := models.setup_on_show(self._session):
            self._session.work(lambda: models.set_up(self._session, change(setup)))

    def refresh(self) -> None:
        setup, trouble = models.setup_on_show(self._session), self._session.tray.trouble
        title: Markup | str
        if setup is None:
            title, rows = _without_a_model(self._session.document), []
        else:
            model = models.model_in(setup.files)
            title = html("<b>{}</b> {}", model.name, count(len(model.nodes), "node"))
            rows = [_input_row(setup, wanted) for wanted in model.inputs]
            rows += _size_rows(setup, model.inputs)
        if trouble:
            rows.append(html('<p class="note bad" role="alert">{}</p>', trouble))
        self.view.show(
            html(
                '<div class="padded stack"><div class="row"><span>{}</span>{}{}</div>{}</div>',
                title,
                button("Open files", "pick", "files"),
                button("Open a folder", "pick", "folder"),
                join(rows),
            )
        )


def _without_a_model(document: Document) -> str:
    if document.is_capture:
        return "A capture of an app. Each kernel that it ran is a layer here."
    if is_network(document.source):
        return "A network as a script. To choose its inputs, open the model's own files."
    return "Drop a tf.js or ONNX model: its files, its folder or a zip. It stays in your browser."


def _size_rows(setup: ModelSetup, inputs: Sequence[ModelInput]) -> list[Markup]:
    """A field for each open size that no array settles."""
    arrays = [each for each in inputs if is_npy(setup.feeds.get(each.name, b""))]
    settled = {name for each in arrays for name in open_axes(each).values()}
    names = dict.fromkeys(name for each in inputs for name in open_axes(each).values())
    shown = {**setup.sizes_used, **setup.sizes}
    fields = [
        html(
            '<label class="mono">{} {}</label>',
            name,
            number_field(name, "size", name, shown.get(name, ""), 0, MAX_ELEMENTS),
        )
        for name in names
        if name not in settled
    ]
    template = '<div class="row"><span class="muted">Sizes</span>{}</div>'
    return [html(template, join(fields))] if fields else []


def _input_row(setup: ModelSetup, wanted: ModelInput) -> Markup:
    feed = setup.feeds.get(wanted.name)
    label = "Choose an image or .npy" if takes_image(wanted) else "Choose a .npy file"
    controls = [button(label, "choose", wanted.name)]
    if feed:
        controls.append(button("Use noise", "noise", wanted.name))
    if wanted.dtype == "float32" and not (feed and is_npy(feed)):
        chosen = setup.value_range or default_range(wanted)
        controls.append(html('<span class="muted">{}</span>', "Range"))
        controls += [button(name, "range", name, pressed=name == chosen) for name in RANGES]
    return html(
        '<div class="row"><span class="mono">{} <span class="muted">{} {}</span></span>'
        "<span>← {}</span>{}</div>",
        wanted.name,
        wanted.element or wanted.dtype,
        "of any shape" if wanted.shape is None else show_shape(wanted.shape),
        setup.feed_files.get(
            wanted.name, "seeded noise" if wanted.dtype == "float32" else "valid values"
        ),
        join(controls),
    )
