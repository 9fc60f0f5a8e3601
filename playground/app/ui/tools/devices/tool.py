"""The views of the tool."""

from playground.app.ui.components import Html, column
from playground.app.ui.markup import button, html, join
from playground.app.ui.session import Session
from playground.app.ui.tools.devices.editor import ProfileEditor
from playground.app.ui.tools.devices.measured import PhoneResult, ThisDevice
from playground.app.ui.tools.devices.table import DeviceTable
from playground.app.ui.tools.tool import Tool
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

    def show_arrival(self) -> None:
        self._show(_EDITOR)

    def _show(self, name: str) -> None:
        self._current = name
        self.refresh()
        self._body.objects = [self._views[name].view]
        tabs = (button(each, "view", each, pressed=each == name, look="") for each in self._views)
        self._tabs.show(html('<div class="subtabs row">{}</div>', join(tabs)))
