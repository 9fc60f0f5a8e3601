"""The row of tools in the header, and the drawer that shows the open one."""

from playground.app.ui.components import Html, column
from playground.app.ui.history import Change
from playground.app.ui.markup import button, html, join
from playground.app.ui.session import Session
from playground.app.ui.tools import TOOLS
from playground.app.ui.tools.tool import Tool


class Toolbox:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._kinds = {kind.title: kind for kind in TOOLS}
        self._tools: dict[str, Tool] = {}
        self._open: str | None = None
        self.tabs = Html({"toggle": self._toggle})
        self.view = column()
        self._show_tabs()

    def refresh(self) -> None:
        if self._open:
            self._tools[self._open].refresh()

    def on_document(self, change: Change) -> None:
        """Whoever opens a repro wants to see it, and the drawer covers it."""
        if change in (Change.OPENED, Change.ARRIVED):
            repro = self._session.repro
            best = next((t for t, kind in self._kinds.items() if kind.presents(repro)), None)
            if best or change is Change.OPENED:
                self.show(best)

    def show_arrival(self, title: str) -> None:
        self.show(title)
        self._tools[title].show_arrival()

    def _toggle(self, title: str) -> None:
        self.show(None if title == self._open else title)

    def show(self, title: str | None) -> None:
        """None closes the drawer."""
        self._open = title
        if title:
            # Made on first use, so that a tool costs nothing at start-up.
            if title not in self._tools:
                self._tools[title] = self._kinds[title](self._session)
            self.refresh()
            self.view.objects = [self._tools[title].view]
        self._show_tabs()
        self._session.host.notify("page.tool", {"title": title})

    def _show_tabs(self) -> None:
        tabs = (button(t, "toggle", t, pressed=t == self._open, look="quiet") for t in self._kinds)
        self.tabs.show(html('<div class="row tools">{}</div>', join(tabs)))
