"""The three views of the tool, and the files that it takes."""

from collections.abc import Mapping
from dataclasses import replace

from playground.app.ui.components import Html, column
from playground.app.ui.markup import button, html, join
from playground.app.ui.session import Session
from playground.app.ui.tools.devices.editor import ProfileEditor
from playground.app.ui.tools.devices.measured import PhoneResult, ThisDevice
from playground.app.ui.tools.devices.table import DeviceTable
from playground.app.ui.tools.tool import Tool
from playground.core.errors import InvalidInputError
from playground.core.text import decode_text
from playground.gpu.profiles import from_json, is_profile
from playground.sources.logs.replay_result import is_replay_result

_TABLE, _EDITOR, _THIS_DEVICE, _PHONE = "All devices", "Profile", "This device", "From a phone"


class Devices(Tool):
    title = "Devices"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._phone = PhoneResult(session)
        self._views: dict[str, DeviceTable | ProfileEditor | ThisDevice | PhoneResult] = {
            _TABLE: DeviceTable(session),
            _EDITOR: ProfileEditor(session),
            _THIS_DEVICE: ThisDevice(session),
            _PHONE: self._phone,
        }
        self._current = _TABLE
        self._tabs = Html({"view": self._show})
        self._body = column()
        self.view = column(self._tabs, self._body)
        self._show(_PHONE if is_replay_result(session.repro.source) else _TABLE)

    def refresh(self) -> None:
        self._views[self._current].refresh()

    @classmethod
    def accepts(cls, files: Mapping[str, bytes]) -> bool:
        try:
            texts = [decode_text(data) for data in files.values() if len(files) == 1]
        except InvalidInputError:
            return False
        return any(map(is_profile, texts))

    def receive(self, files: Mapping[str, bytes]) -> None:
        (data,) = files.values()
        profile = from_json(decode_text(data))
        self.session.update(replace(self.session.repro, device=profile.as_device()))
        self._show(_EDITOR)

    def _show(self, name: str) -> None:
        self._current = name
        self.refresh()
        self._body.objects = [self._views[name].view]
        tabs = (button(each, "view", each, pressed=each == name, look="") for each in self._views)
        self._tabs.show(html('<div class="subtabs row">{}</div>', join(tabs)))
