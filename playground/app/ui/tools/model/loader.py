"""The model that the user dropped, and what goes into it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
from markupsafe import Markup

from playground.app.ui.components import Html
from playground.app.ui.markup import button, count, html, join
from playground.app.ui.session import Session
from playground.core.errors import InvalidInputError
from playground.formats.npy import is_npy, read_npy
from playground.sources.models.files import from_memory, is_model
from playground.sources.models.importer import import_model
from playground.sources.models.inputs import (
    RANGES,
    Feed,
    Image,
    default_range,
    fitted,
    show_shape,
    takes_image,
)
from playground.sources.models.topology import Model, ModelInput, read_model

_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP|BM....\0\0|....ftypavif", re.DOTALL)
_SHARD = re.compile(r".*(\.bin|shard\d+of\d+)")


def is_for_model(name: str, data: bytes) -> bool:
    return is_model(name, data) or _is_feed(data) or _SHARD.fullmatch(name) is not None


def _has_model(files: Mapping[str, bytes]) -> bool:
    return any(is_model(name, data) for name, data in files.items())


def _is_feed(data: bytes) -> bool:
    return is_npy(data) or _IMAGE.match(data) is not None


class Loader:
    def __init__(self, session: Session) -> None:
        self._session = session
        # The files of a model that is not whole yet, so that the rest can follow.
        self._waiting: dict[str, bytes] = {}
        self._model: Model | None = None
        self._inputs: object = None
        # By the input's name, with the name of the file.
        self._feeds: dict[str, tuple[str, Feed]] = {}
        self._range: str | None = None
        self._asking_for: str | None = None
        self._trouble = ""
        self.view = Html(
            {
                "pick": lambda kind: session.host.notify("page.pick", {"folder": kind == "folder"}),
                "choose": self._choose,
                "noise": self._use_noise,
                "range": self._use_range,
                "return": lambda _: self._open(),
            }
        )

    def receive(self, files: Mapping[str, bytes]) -> None:
        self._session.work(lambda: self._take(files))

    async def _take(self, files: Mapping[str, bytes]) -> None:
        # The pictures in a model's folder are not meant as its input.
        feeds = {name: data for name, data in files.items() if "/" not in name and _is_feed(data)}
        before = self._model
        try:
            if len(feeds) < len(files):
                self._read(files)
            if self._model is None:
                raise InvalidInputError("Open a model first, and then its input.")
            for name, data in feeds.items():
                self._feed(self._model, name, await self._decode(name, data))
        except InvalidInputError as error:
            if self._model is not before:
                self._open()
            self._trouble = error.message
            self.refresh()
        else:
            self._open()

    def _read(self, files: Mapping[str, bytes]) -> None:
        has_both = _has_model(files) and _has_model(self._waiting)
        self._waiting = {**({} if has_both else self._waiting), **files}
        self._model = read_model(from_memory(self._waiting))
        self._waiting, self._feeds, self._range = {}, {}, None

    async def _decode(self, name: str, data: bytes) -> Feed:
        if is_npy(data):
            return read_npy(name, data)
        reply = await self._session.host.call("page.image", {}, [data])
        if reply.payload is None:
            raise InvalidInputError(f"{name} is not a whole image that this browser can read.")
        pixels = np.frombuffer(reply.buffers[0], np.uint8).reshape(*reply.payload, 4)
        return Image(pixels[..., :3])

    def _feed(self, model: Model, file: str, feed: Feed) -> None:
        """To the input that it was chosen for or is named after, else to the first that it fits."""
        asked, self._asking_for = self._asking_for, None
        meant = [each for each in model.inputs if each.name == (asked or PurePosixPath(file).stem)]
        problem = InvalidInputError(f"{model.name} takes no input.")
        for wanted in meant or sorted(model.inputs, key=lambda each: each.name in self._feeds):
            try:
                fitted(wanted, feed, self._range)
            except InvalidInputError as error:
                problem = error
            else:
                self._feeds[wanted.name] = (file, feed)
                return
        raise problem

    def _choose(self, name: str) -> None:
        self._asking_for = name
        self._session.host.notify("page.pick", {"folder": False})

    def _use_noise(self, name: str) -> None:
        self._feeds.pop(name, None)
        self._open()

    def _use_range(self, value_range: str) -> None:
        self._range = value_range
        self._open()

    def _open(self) -> None:
        if self._model is None:
            return
        feeds = {name: feed for name, (_, feed) in self._feeds.items()}
        try:
            imported = import_model(self._model, feeds, self._range)
        except InvalidInputError as error:
            self._trouble, self._inputs = error.message, None
        else:
            self._trouble = ""
            repro = replace(
                self._session.repro, source=imported.source, selected_step=None, edits=()
            )
            self._session.open(repro, imported.inputs)
            self._inputs = self._session.inputs
        self.refresh()

    def refresh(self) -> None:
        model = self._model
        if model is None:
            title: Markup | str = "Drop a tf.js graph model here: its files, its folder or a zip."
            rows = [html('<p class="muted">{}</p>', "Nothing that you load leaves the browser.")]
        else:
            title = html("<b>{}</b> {}", model.name, count(len(model.nodes), "node"))
            if self._inputs is None or self._inputs is self._session.inputs:
                rows = [self._input_row(wanted) for wanted in model.inputs]
            else:
                rows = [html("<p>{}</p>", button("Return to this model", "return"))]
        if self._trouble:
            rows.append(html('<p class="note bad" role="alert">{}</p>', self._trouble))
        self.view.show(
            html(
                '<div class="padded stack"><div class="row"><span>{}</span>{}{}</div>{}</div>',
                title,
                button("Open files", "pick", "files"),
                button("Open a folder", "pick", "folder"),
                join(rows),
            )
        )

    def _input_row(self, wanted: ModelInput) -> Markup:
        file, feed = self._feeds.get(wanted.name, ("seeded noise", None))
        label = "Choose an image or .npy" if takes_image(wanted) else "Choose a .npy file"
        controls = [button(label, "choose", wanted.name)]
        if feed is not None:
            controls.append(button("Use noise", "noise", wanted.name))
        if wanted.dtype == "float32" and not isinstance(feed, np.ndarray):
            chosen = self._range or default_range(wanted)
            controls.append(html('<span class="muted">{}</span>', "Range"))
            controls += [button(name, "range", name, pressed=name == chosen) for name in RANGES]
        return html(
            '<div class="row"><span class="mono">{} <span class="muted">{} {}</span></span>'
            "<span>← {}</span>{}</div>",
            wanted.name,
            wanted.dtype,
            "of any shape" if wanted.shape is None else show_shape(wanted.shape),
            file,
            join(controls),
        )
