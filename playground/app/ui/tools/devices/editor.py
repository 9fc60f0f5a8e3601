"""The chosen device's profile, as a form. An edit becomes the repro's device, so links carry it."""

import re
from dataclasses import replace
from typing import Any

from panel.widgets import Select, TextInput

from playground.app.ui.components import Html, column, row, widget
from playground.app.ui.markup import button, hint, html
from playground.app.ui.session import Session
from playground.app.ui.tools.devices.limits import LABELS, measurements, provenance, value_text
from playground.core.errors import InvalidInputError
from playground.gpu.profiles import Profile, resolve

_UNSET = "as the real GPU"
_CHOICES = {"webgl": ["1", "2"], "renders_float32": ["yes", "no"], "renders_float16": ["yes", "no"]}
_FORM_STYLE = """
.bk-input-group { display: grid; grid-template-columns: 130px 170px; }
.bk-input-group .bk-input { width: 100% !important; }
"""


class ProfileEditor:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._profile = resolve("native")
        # True while the widgets are being set from the repro, which is no edit of the user's.
        self._following = False
        self._fields = {key: self._field(key) for key in ("name", *LABELS)}
        self._sources = {
            key: Html(align="center", styles={"flex": "1 1 240px"}) for key in self._fields
        }
        self._head = Html(
            {
                "load": lambda _: session.host.notify("page.pick", {"folder": False}),
                "save": lambda _: save_profile(session, self._profile),
            }
        )
        self._measured = Html()
        form = column(*(row(self._fields[key], self._sources[key]) for key in self._fields))
        form.styles = {"padding": "4px 12px", "gap": "6px"}
        self.view = column(self._head, form, self._measured)

    def refresh(self) -> None:
        try:
            self._profile = profile = resolve(self._session.repro.device)
            note = "An edit applies at once, and the link carries it."
        except InvalidInputError as error:
            self._profile = profile = resolve("native")
            note = error.message
        self._head.show(
            html(
                '<p class="padded row">{}{}<span class="muted">{}</span></p>{}',
                button("Load a file", "load", look=""),
                button("Save as JSON", "save", look=""),
                note,
                hint(profile.description) if profile.description else "",
            )
        )
        self._following = True
        try:
            for key, field in self._fields.items():
                field.value = value_text(getattr(profile, key))
        finally:
            self._following = False
        for key, source in self._sources.items():
            source.show(provenance(profile, key) if key in LABELS else "")
        self._measured.show(measurements(profile))

    def _field(self, key: str) -> Any:
        if key in _CHOICES:
            kind: type = Select
            params: dict[str, Any] = {"options": {_UNSET: ""} | {c: c for c in _CHOICES[key]}}
        else:
            kind, params = TextInput, {"placeholder": _UNSET if key in LABELS else ""}
        label = LABELS.get(key, "Name")
        field = widget(kind, lambda text: self._edit(key, text), label=label, **params)
        field.stylesheets = [*field.stylesheets, _FORM_STYLE]
        return field

    def _edit(self, key: str, text: str) -> None:
        if self._following:
            return
        try:
            edited = self._profile.edited(key, _parse(key, text.strip()))
        except InvalidInputError as error:
            self._sources[key].show(html('<b role="alert">{}</b>', error.message))
            return
        self._session.update(replace(self._session.repro, device=edited.as_device()))
        self.refresh()


def save_profile(session: Session, profile: Profile) -> None:
    stem = re.sub(r"[^\w.]+", "-", profile.name).strip("-.") or "profile"
    session.download(f"{stem}.json", profile.to_json())


def _parse(key: str, text: str) -> object:
    """Text that is no value of the field stays text, for the profile's own check to name."""
    if not text:
        return None
    if key == "name":
        return text
    if key == "hidden_extensions":
        return text.replace(",", " ").split()
    try:
        return int(text.replace(",", ""), 0)
    except ValueError:
        return {"yes": True, "no": False}.get(text, text)
