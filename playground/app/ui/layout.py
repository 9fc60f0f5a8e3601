"""The Panel views of the session, each in its place in `static/index.html`."""

from typing import Any

from playground.app.ui.drawer import Drawer
from playground.app.ui.focus import Focus
from playground.app.ui.panes.candidates import CandidatesPane
from playground.app.ui.panes.console import ConsolePane
from playground.app.ui.panes.findings import FindingsPane
from playground.app.ui.panes.pickers import Pickers
from playground.app.ui.panes.shader import ShaderPane
from playground.app.ui.panes.steps import StepsPane
from playground.app.ui.panes.values import ValuesPane
from playground.app.ui.session import Session
from playground.app.ui.sync import PanelSync
from playground.app.ui.toolbox import Toolbox
from playground.app.worker.host import WorkerHost


class Layout:
    def __init__(self, host: WorkerHost, session: Session, drawer: Drawer) -> None:
        focus = Focus(session)
        self._session = session
        self._pickers, self._toolbox = Pickers(session), Toolbox(session, drawer)
        self._steps = StepsPane(session)
        self._results: dict[str, Any] = {
            "candidates": CandidatesPane(session),
            "steps": self._steps,
            "findings": FindingsPane(session),
            "console": ConsolePane(session),
            "shader": ShaderPane(session, focus),
            "values": ValuesPane(session, focus),
        }
        self._follow()
        slots = {slot: pane.view for slot, pane in self._results.items()}
        slots |= {"pickers": self._pickers.view, "tabs": self._toolbox.tabs}
        self._sync = PanelSync(host, slots | {"tool": self._toolbox.view})
        host.handlers |= {"ui.panes": self._sync.connect, "ui.patch": self._sync.apply}

    def refresh(self) -> None:
        try:
            self._follow()
        finally:
            self._sync.flush()

    def _follow(self) -> None:
        self._pickers.refresh()
        if self._session.running:
            self._steps.show_running()
        else:
            for pane in self._results.values():
                pane.refresh()
        self._toolbox.refresh()
