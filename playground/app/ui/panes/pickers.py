"""Where to run: the engine, its backend, the device, and the engine's options or flags."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from markupsafe import Markup

from playground.app.ui.components import Html
from playground.app.ui.document import Document
from playground.app.ui.markup import button, html, join
from playground.app.ui.session import Session
from playground.app.ui.setup import device_label, repro_engine
from playground.core.errors import InvalidInputError
from playground.core.repro import Repro
from playground.engines import LIBRARIES, Engine, OwnEngine
from playground.formats.settings import format_setting, parse_setting
from playground.gpu.profiles import builtin
from playground.sources.posts import read_post

# Leaves an option to the engine, the code or the device.
_AUTO = "auto"
_BACKEND = "backend"
_CUSTOM_DEVICE = "custom profile"
# With more options than this, an engine keeps them behind a button.
_MOST_UNFOLDED = 3
_LONGEST_LABEL = 40

# By group, each entry's value and label. The entries of the group "" stand alone.
_Menu = Mapping[str, Mapping[str, str]]
# It gets the field's name, and what was entered.
_Change = Callable[[Document, str, str], Document]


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
        # The key of the library whose version is being asked for, and the engine meanwhile.
        self._asking: tuple[str, str] | None = None
        self._shows_options = False
        changes: dict[str, _Change] = {
            "engine": self._with_engine,
            "version": _with_version,
            "device": self._with_device,
            "option": _with_option,
            "flags": _with_flags,
        }
        actions = {name: self._action(change) for name, change in changes.items()}
        self.view = Html({**actions, "unfold": self._unfold})
        self.refresh()

    def refresh(self) -> None:
        fields = join(self._fields(self._current().repro))
        self.view.show(html('<div class="fields">{}</div>', fields))

    def _fields(self, repro: Repro) -> Iterator[Markup]:
        engine = repro_engine(repro)
        library = self._asking[0] if self._asking and self._asking[1] == repro.engine else ""
        yield _select("Engine", "engine", self._engines(repro), library or repro.engine)
        if library:
            yield _version_field(library)
        if _BACKEND in engine.choices:
            yield _option(engine, repro, _BACKEND, self._backend_in_force(engine, repro))
        yield _select("Device", "device", self._devices(repro), _device_value(repro))
        in_force = (
            k for k in engine.choices if k in repro.options or engine.applies(k, repro.options)
        )
        options = [key for key in in_force if key != _BACKEND]
        self._shows_options |= len(options) > _MOST_UNFOLDED and bool(repro.options)
        if self._shows_options or len(options) <= _MOST_UNFOLDED:
            yield from (_option(engine, repro, key) for key in options)
        else:
            yield button("Options…", "unfold", look="quiet")
        # An engine that takes none shows those of a link, so that they can be taken out.
        flags = [format_setting(*o) for o in repro.options.items() if o[0] not in engine.choices]
        if engine.takes_flags or flags:
            yield _flags_field(" ".join(flags))

    def _backend_in_force(self, engine: Engine, repro: Repro) -> str:
        """What `auto` comes to. Mostly the default, so that a run's end leaves the fields alone."""
        report, ran = self._session.report, self._session.result.document.repro
        if report and report.steps and ran.engine == repro.engine and _BACKEND not in ran.options:
            return report.backend
        return str(engine.choices[_BACKEND][0])

    def _engines(self, repro: Repro) -> _Menu:
        ours, chosen = OwnEngine(), repro_engine(repro)
        menu = {"": {ours.name: ours.label}}
        for key, library in LIBRARIES.items():
            engines = self._session.releases.of(library)[::-1]
            engines += [chosen] * (chosen.library is library)
            menu[library.label] = {engine.name: engine.label for engine in engines}
            menu[library.label][key] = "another release…"
        return menu

    def _devices(self, repro: Repro) -> _Menu:
        for device in (self._session.repro.device, repro.device):
            if not isinstance(device, str):
                self._custom = device
        native, *names = builtin()
        emulated = {name: name for name in names}
        if self._custom is not None:
            name = device_label(self._custom)
            emulated[_CUSTOM_DEVICE] = f"{name} (custom)" if name in builtin() else name
        return {"": {native: device_label(native)}, "Emulated in WebGL": emulated}

    def _unfold(self, _: str) -> None:
        self._shows_options = True
        self.refresh()

    def _action(self, change: _Change) -> Callable[..., None]:
        def act(name: str, entered: str) -> None:
            try:
                changed = change(self._current(), name, entered)
            except InvalidInputError as error:
                self._session.toast(error.message)
                return
            if changed != self._current():
                self._asking = None
                self._choose(changed)
            self.refresh()

        return act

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
        if is_picked and session.releases.missing(engine):
            session.fetch_release()

    def _with_device(self, document: Document, _: str, device: str) -> Document:
        is_custom = device == _CUSTOM_DEVICE and self._custom is not None
        chosen = (self._custom or {}) if is_custom else device
        return document.changed(replace(document.repro, device=chosen))

    def _with_engine(self, document: Document, _: str, engine: str) -> Document:
        self._asking = (engine, document.repro.engine) if engine in LIBRARIES else None
        return document if self._asking else document.on_engine(engine)


def _device_value(repro: Repro) -> str:
    return repro.device if isinstance(repro.device, str) else _CUSTOM_DEVICE


def _option(engine: Engine, repro: Repro, key: str, as_ran: str = "") -> Markup:
    auto = {_AUTO: f"{_AUTO} ({as_ran})" if as_ran else _AUTO}
    menu = {"": auto | {str(value): str(value) for value in engine.choices[key]}}
    label = key.capitalize().replace("Webgl", "WebGL")
    return _select(label, "option", menu, str(repro.options.get(key, _AUTO)), key)


def _select(label: str, action: str, menu: _Menu, chosen: str, name: str = "") -> Markup:
    """A value that is not on offer, such as one from a link, is added."""

    def entries(labels: Mapping[str, str]) -> Markup:
        template = '<option value="{}"{}>{}</option>'
        return join(
            html(template, value, " selected" * (value == chosen), text[:_LONGEST_LABEL])
            for value, text in labels.items()
        )

    groups = [
        html('<optgroup label="{}">{}</optgroup>', title, entries(each)) if title else entries(each)
        for title, each in menu.items()
    ]
    if not any(chosen in each for each in menu.values()):
        groups.append(entries({chosen: chosen}))
    template = '<select id="{}" data-action="{}" data-value="{}">{}</select>'
    return _field(label, html(template, label, action, name, join(groups)))


def _version_field(library: str) -> Markup:
    published = LIBRARIES[library].published
    template = (
        '<input type="text" id="Version" data-action="version" data-value="{}" list="versions"'
        ' placeholder="e.g. {}" data-takes-focus><datalist id="versions">{}</datalist>'
    )
    versions = join(html('<option value="{}">', version) for version in reversed(published))
    return _field("Version", html(template, library, published[-2], versions))


def _flags_field(text: str) -> Markup:
    template = (
        '<input type="text" id="Flags" data-action="flags" value="{}"'
        ' placeholder="e.g. WEBGL_PACK=false" spellcheck="false" autocapitalize="off">'
    )
    return _field("Flags", html(template, text))


def _field(label: str, control: Markup) -> Markup:
    return html('<span class="field"><label for="{0}">{0}</label>{1}</span>', label, control)


def _with_version(document: Document, library: str, version: str) -> Document:
    version = version.strip().removeprefix("v")
    LIBRARIES[library].require_supported(version)
    return document.on_engine(f"{library}@{version}")


def _with_option(document: Document, key: str, value: str) -> Document:
    options = {name: old for name, old in document.repro.options.items() if name != key}
    if value != _AUTO:
        options[key] = parse_setting(f"{key}={value}")[1]
    return document.changed(replace(document.repro, options=options))


def _with_flags(document: Document, _: str, text: str) -> Document:
    """The options that have pickers stay, unless the text sets them."""
    repro = document.repro
    picked = {k: v for k, v in repro.options.items() if k in repro_engine(repro).choices}
    words = re.sub(r"\s*[=:]\s*", "=", text).replace(",", " ").split()
    return document.changed(replace(repro, options=picked | dict(map(parse_setting, words))))
