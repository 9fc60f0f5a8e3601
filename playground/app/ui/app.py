"""Puts the page together: first what gives a verdict, then the panes, which need Panel."""

from typing import TYPE_CHECKING, Any

from playground.app.ui.banner import Banner
from playground.app.ui.drawer import Drawer
from playground.app.ui.session import Session
from playground.app.ui.shell import Shell
from playground.app.worker.host import Buffers, WorkerHost
from playground.app.worker.importing import without_collection

if TYPE_CHECKING:
    from playground.app.ui.layout import Layout


def mount(host: WorkerHost) -> None:
    session, drawer = Session(host), Drawer()
    banner, shell = Banner(session, drawer), Shell(session, drawer)
    layout: Layout | None = None

    def show() -> None:
        try:
            banner.refresh()
            if layout:
                layout.refresh()
        finally:
            # Last, so that `done` on <html> means that all on show is up to date.
            shell.send_status()

    async def start(payload: Any, buffers: Buffers) -> None:
        await session.releases.refresh()

    async def make_panes(payload: Any, buffers: Buffers) -> None:
        nonlocal layout
        with without_collection():
            from playground.app.ui.layout import Layout

            layout = Layout(host, session, drawer)
        shell.send_completions()

    session.watchers.append(show)
    host.handlers |= {"ui.start": start, "ui.makePanes": make_panes, "ui.banner": banner.act}
    host.handlers |= shell.handlers()
