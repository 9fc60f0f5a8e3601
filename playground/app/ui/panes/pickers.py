"""Where to run: the engine, the device, and the engine's options or flags."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from panel.widgets import Select, TextInput

from playground.app.ui.components import Html, row, widget
from playground.app.ui.markup import button
from playground.app.ui.session import Session
from playground.core.errors import InvalidInputError
from playground.core.repro import Repro
from playground.engines.own.compiler.options import CHOICES
from playground.engines.tfjs.versions import require_supported
from playground.formats.settings import format_setting, parse_setting, with_engine
from playground.gpu.profiles import builtin

_OTHER_RELEASE = "other"
# Leaves an option to the device.
_AUTO = "auto"
_CUSTOM_DEVICE = "custom profile"


class Pickers:
    def __init__(
        self,
        session: Session,
        current: Callable[[], Repro] | None = None,
        choose: Callable[[Repro], None] | None = None,
    ) -> None:
        """They show and change the session's repro, unless `current` and `choose` say otherwise."""
        self._session = session
        self._current = current or (lambda: session.repro)
        self._choose = choose or self._run_on
        # The last profile that was spelt out. It stays on offer after another is picked.
        self._custom: Mapping[str, Any] | None = None
        # True while the widgets are being set from the repro, which is no choice of the user's.
        self._following = False
        self._engine = self._picker(Select, "Engine", self._with_engine)
        self._version = self._picker(TextInput, "Version", _with_version, placeholder="e.g. 3.10.0")
        self._device = self._picker(Select, "Device", self._with_device)
        self._options = {key: self._picker(Select, key, _with_option(key)) for key in CHOICES}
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
            self._follow(self._current())
        finally:
            self._following = False

    def _follow(self, repro: Repro) -> None:
        own = repro.engine == "own"
        engines = {"own": "own"} | {f"tf.js {v}": f"tfjs@{v}" for v in self._session.releases[::-1]}
        _select(self._engine, engines | {"other release…": _OTHER_RELEASE}, repro.engine)
        self._follow_device(repro)
        self._shows_options |= own and bool(repro.options)
        for key, picker in self._options.items():
            choices = [_AUTO, *map(str, CHOICES[key])]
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

    def _picker(
        self, kind: type, label: str, change: Callable[[Repro, str], Repro], **params: Any
    ) -> Any:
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

    def _run_on(self, changed: Repro) -> None:
        picked_engine = changed.engine != self._session.repro.engine
        self._session.update(changed)
        if picked_engine and self._session.missing_release:
            self._session.fetch_release()

    def _with_device(self, repro: Repro, device: str) -> Repro:
        is_custom = device == _CUSTOM_DEVICE and self._custom is not None
        return replace(repro, device=(self._custom or {}) if is_custom else device)

    def _with_engine(self, repro: Repro, engine: str) -> Repro:
        self._version.visible = engine == _OTHER_RELEASE
        return repro if engine == _OTHER_RELEASE else with_engine(repro, engine)


def _select(picker: Any, options: Mapping[str, str], value: str) -> None:
    """A value that is not on offer, such as one from a link, is added."""
    extra = {} if value in options.values() else {value.replace("tfjs@", "tf.js ")[:40]: value}
    picker.param.update(options={**options, **extra}, value=value)


def _with_version(repro: Repro, version: str) -> Repro:
    version = version.strip().removeprefix("v")
    require_supported(version)
    return with_engine(repro, f"tfjs@{version}")


def _with_option(key: str) -> Callable[[Repro, str], Repro]:
    def change(repro: Repro, value: str) -> Repro:
        options = {name: setting for name, setting in repro.options.items() if name != key}
        if value != _AUTO:
            options[key] = parse_setting(f"{key}={value}")[1]
        return replace(repro, options=options)

    return change


def _with_flags(repro: Repro, text: str) -> Repro:
    words = re.sub(r"\s*[=:]\s*", "=", text).replace(",", " ").split()
    return replace(repro, options=dict(map(parse_setting, words)))
