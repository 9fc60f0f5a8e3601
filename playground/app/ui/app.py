"""Puts the page together."""

import asyncio
from typing import Any

from playground.app.ui.focus import Focus
from playground.app.ui.panes.candidates import CandidatesPane
from playground.app.ui.panes.console import ConsolePane
from playground.app.ui.panes.findings import FindingsPane
from playground.app.ui.panes.pickers import Pickers
from playground.app.ui.panes.shader import ShaderPane
from playground.app.ui.panes.steps import StepsPane
from playground.app.ui.panes.values import ValuesPane
from playground.app.ui.panes.verdict import VerdictPane
from playground.app.ui.session import Session
from playground.app.ui.shell import Shell
from playground.app.ui.sync import PanelSync
from playground.app.ui.toolbox import Toolbox
from playground.app.worker.host import Buffers, WorkerHost
from playground.core.host import Reply
from playground.sources.script import parse


def mount(host: WorkerHost) -> None:
    session = Session(host)
    pickers, toolbox, focus = Pickers(session), Toolbox(session), Focus(session)
    results: dict[str, Any] = {
        "verdict": VerdictPane(session, toolbox.show),
        "candidates": CandidatesPane(session),
        "steps": StepsPane(session),
        "findings": FindingsPane(session),
        "console": ConsolePane(session),
        "shader": ShaderPane(session, focus),
        "values": ValuesPane(session, focus),
    }
    slots = {"pickers": pickers.view, "tabs": toolbox.tabs, "tool": toolbox.view}
    sync = PanelSync(host, slots | {slot: pane.view for slot, pane in results.items()})
    shell = Shell(session, toolbox)

    def show() -> None:
        try:
            pickers.refresh()
            if session.running:
                results["verdict"].show_running()
                results["steps"].show_running()
                toolbox.refresh()
            else:
                for pane in (*results.values(), toolbox):
                    pane.refresh()
        finally:
            # The panes go first, so that `done` on <html> means that they are up to date.
            sync.flush()
            shell.send_status()

    async def connect(payload: Any, buffers: Buffers) -> Reply:
        await session.list_releases()
        pickers.refresh()
        shell.send_completions()
        # The first parse builds the parser, which can happen while the page renders the panes.
        asyncio.get_running_loop().call_soon(parse, "tf.scalar(0)")
        return sync.connect()

    session.watchers.append(show)
    session.document_watchers.append(toolbox.on_document)
    host.handlers |= {"ui.panes": connect, "ui.patch": sync.apply, **shell.handlers()}
