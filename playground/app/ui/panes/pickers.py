"""Where to run: the engine, the device, and the engine's options or flags."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from panel.widgets import Select, TextInput

from playground.app.ui.components import Html, row, widget
from playground.app.ui.document import Document
from playground.app.ui.markup import button
from playground.app.ui.session import Session
from playground.app.ui.setup import repro_engine
from playground.core.errors import InvalidInputError
from playground.core.repro import Repro
from playground.engines import OwnEngine, TfjsEngine
from playground.engines.tfjs.published import TFJS
from playground.formats.settings import format_setting, parse_setting
from playground.gpu.profiles import builtin
from playground.sources.posts import read_post

_OTHER_RELEASE = "other"
# Leaves an option to the device.
_AUTO = "auto"
_CUSTOM_DEVICE = "custom profile"
_CHOICES = OwnEngine.choices

_Change = Callable[[Document, str], Document]


class Pickers:
    def __init__(
        self,
        session: Session,
        current: Callable[[], Document] | None = None,
        choose: Callable[[Document], None] | None = None,
    ) -> None:
        """They show and change the session's document, unless `current` and `choose` are given."""
        self._session = session
        self._current = current or self._as_run
        self._choose = choose or self._run_on
        # The last profile that was spelt out. It stays on offer after another is picked.
        self._custom: Mapping[str, Any] | None = None
        # True while the widgets are being set from the repro, which is no choice of the user's.
        self._following = False
        self._engine = self._picker(Select, "Engine", self._with_engine)
        self._version = self._picker(TextInput, "Version", _with_version, placeholder="e.g. 3.10.0")
        self._device = self._picker(Select, "Device", self._with_device)
        self._options = {key: self._picker(Select, key, _with_option(key)) for key in _CHOICES}
        self._shows_options = False
        self._unfold = Html({"unfold": self._unfold_options}, sizing_mode="fixed", align="center")
        self._unfold.show(button("Options…", "unfold", look="quiet"))
        self._flags = self._picker(
            TextInput, "Flags", _with_flags, placeholder="e.g. WEBGL_PACK=false backend=cpu"
        )
        self._version.styles = {"width": "160px"}
        self._flags.styles = {"flex": "1 1 260px", "max-width": "640px"}
        options = (*self._options.values(), self._unfold, self._flags)
        self.view = row(self._engine, self._version, self._device, *options)
        self.refresh()

    def refresh(self) -> None:
        self._following = True
        try:
            self._follow(self._current().repro)
        finally:
            self._following = False

    def _follow(self, repro: Repro) -> None:
        own = not repro_engine(repro).takes_flags
        offered = (OwnEngine(), *map(TfjsEngine, self._session.releases[::-1]))
        engines = {engine.label: engine.name for engine in offered}
        engines.setdefault(repro_engine(repro).label[:40], repro.engine)
        _select(self._engine, engines | {"other release…": _OTHER_RELEASE}, repro.engine)
        self._follow_device(repro)
        self._shows_options |= own and bool(repro.options)
        for key, picker in self._options.items():
            choices = [_AUTO, *map(str, _CHOICES[key])]
            chosen = str(repro.options.get(key, _AUTO)) if own else _AUTO
            _select(picker, {choice: choice for choice in choices}, chosen)
            picker.visible = own and self._shows_options
        self._unfold.visible = own and not self._shows_options
        flags = " ".join(format_setting(key, value) for key, value in repro.options.items())
        self._flags.param.update(value="" if own else flags, visible=not own)
        self._version.param.update(value="", visible=False)

    def _unfold_options(self, _: str) -> None:
        self._shows_options = True
        self.refresh()

    def _follow_device(self, repro: Repro) -> None:
        for device in (self._session.repro.device, repro.device):
            if not isinstance(device, str):
                self._custom = device
        devices = {name: name for name in builtin()}
        if self._custom is not None:
            name = str(self._custom.get("name", _CUSTOM_DEVICE))[:40]
            devices[f"{name} (custom)" if name in devices else name] = _CUSTOM_DEVICE
        chosen = repro.device if isinstance(repro.device, str) else _CUSTOM_DEVICE
        _select(self._device, devices, chosen)

    def _picker(self, kind: type, label: str, change: _Change, **params: Any) -> Any:
        def on_change(value: str) -> None:
            if self._following:
                return
            try:
                changed = change(self._current(), value)
            except InvalidInputError as error:
                self._session.toast(error.message)
                return
            if changed != self._current():
                self._choose(changed)

        return widget(kind, on_change, label=label, **params)

    def _as_run(self) -> Document:
        """A post runs where it says, until the user picks another place."""
        document, examined = self._session.document, self._session.examined
        return document if examined is document else document.set_up_as(examined.repro)

    def _run_on(self, changed: Document) -> None:
        session, before, engine = self._session, self._as_run().repro, changed.repro.engine
        is_picked = engine != before.engine
        if read_post(changed.source):
            picked = {"engine": is_picked, "device": changed.repro.device != before.device}
            chosen = changed.repro.chosen | {name for name in picked if picked[name]}
            changed = changed.changed(replace(changed.repro, chosen=chosen))
        session.change(changed)
        if is_picked and session.missing_release(engine):
            session.fetch_release()

    def _with_device(self, document: Document, device: str) -> Document:
        is_custom = device == _CUSTOM_DEVICE and self._custom is not None
        chosen = (self._custom or {}) if is_custom else device
        return document.changed(replace(document.repro, device=chosen))

    def _with_engine(self, document: Document, engine: str) -> Document:
        self._version.visible = engine == _OTHER_RELEASE
        return document if engine == _OTHER_RELEASE else document.on_engine(engine)


def _select(picker: Any, options: Mapping[str, str], value: str) -> None:
    """A value that is not on offer, such as one from a link, is added."""
    extra = {} if value in options.values() else {value[:40]: value}
    picker.param.update(options={**options, **extra}, value=value)


def _with_version(document: Document, version: str) -> Document:
    version = version.strip().removeprefix("v")
    TFJS.require_supported(version)
    return document.on_engine(TfjsEngine(version).name)


def _with_option(key: str) -> _Change:
    def change(document: Document, value: str) -> Document:
        options = {name: old for name, old in document.repro.options.items() if name != key}
        if value != _AUTO:
            options[key] = parse_setting(f"{key}={value}")[1]
        return document.changed(replace(document.repro, options=options))

    return change


def _with_flags(document: Document, text: str) -> Document:
    words = re.sub(r"\s*[=:]\s*", "=", text).replace(",", " ").split()
    return document.changed(replace(document.repro, options=dict(map(parse_setting, words))))
