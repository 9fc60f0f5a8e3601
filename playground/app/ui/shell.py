"""Joins the Session to `static/page/shell.js`, which has the script, the address and the files."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from playground.app.ui import intake
from playground.app.ui.document import Document
from playground.app.ui.drawer import Drawer
from playground.app.ui.gallery import sample
from playground.app.ui.history import Change, History
from playground.app.ui.holds import Hold
from playground.app.ui.session import Session
from playground.app.ui.shelf import Shelf
from playground.core.errors import InvalidInputError, Position
from playground.core.host import Reply
from playground.formats.draft import read_draft
from playground.formats.link import decode_link
from playground.formats.saved import dump_repro
from playground.tensor.ops import FUNCTIONS, METHODS

Payload = Mapping[str, Any]
Buffers = Sequence[bytes | memoryview]
Handler = Callable[[Payload, Buffers], Awaitable[Any]]


class Shell:
    def __init__(self, session: Session, drawer: Drawer) -> None:
        self._session, self._drawer = session, drawer
        self._history, self._shelf = History(), Shelf(session.host)
        # The shell's count of the user's edits and moves, echoed so that it can drop stale answers.
        self._revision = 0
        # Requests are served in order, though some wait for storage.
        self._turn = asyncio.Lock()
        session.document_watchers.append(self._send_document)

    def handlers(self) -> dict[str, Handler]:
        session = self._session
        at_once: dict[str, Callable[[Payload], Any]] = {
            "ui.edit": lambda payload: intake.take_text(session, payload["source"]),
            "ui.link": lambda _: self._link(),
            "ui.save": lambda _: self._save(),
            "ui.run": lambda _: session.run(),
            "ui.stop": lambda _: session.stop(),
            "ui.close": lambda _: self._drawer.show(None),
        }
        handlers = {name: self._handler(action) for name, action in at_once.items()}
        return {**handlers, "ui.open": self._open, "ui.files": self._files}

    def send_completions(self) -> None:
        completions = {
            kind: [{"label": name, "detail": _parameters(op.signature)} for name, op in ops.items()]
            for kind, ops in (("functions", FUNCTIONS), ("methods", METHODS))
        }
        self._session.host.notify("page.completions", completions)

    def send_status(self) -> None:
        session = self._session
        self._notify(
            "page.status",
            state="running" if session.busy else "done",
            verdict=session.verdict,
            # A run that was stopped may be one that hangs. One that waits has not begun.
            finished=not session.running and session.hold not in (Hold.STOPPED, Hold.UNFINISHED),
            marks=self._marks(),
        )
        if not session.running:
            # A capture's lines are those of its app.
            step = None if session.document.is_capture else session.step
            self._notify("page.highlight", line=step and step.call.position.line)
            self._notify("page.pasted", only=bool(session.report and session.report.pasted))

    def _send_document(self, change: Change) -> None:
        document, history = self._session.document, self._history
        entries = history.record(change)
        self._notify(
            "page.document",
            stored=self._shelf.keep(history.key, document),
            link=document.link_or_none(),
            change=change,
            isSample=document.repro == sample(),
            entries=entries,
            history={"keys": history.keys, "place": history.place},
        )

    def _marks(self) -> list[dict[str, Any]]:
        session, report = self._session, self._session.report
        if not report or session.running or session.document.is_capture:
            return []
        marks = []
        if report.position:
            marks.append(_mark(report.position, report.message, "error"))
        elif step := report.first_divergence:
            marks.append(_mark(step.call.position, step.message, "error"))
        if cause := report.cause:
            marks.append(_mark(report.steps[cause.step].call.position, cause.message, "warning"))
        return marks

    async def _open(self, payload: Payload, buffers: Buffers) -> None:
        """Takes the `draft` if there is one, else the history's `entry`, else the `link`."""
        async with self._turn:
            if resumed := payload.get("history"):
                self._history.resume(resumed["keys"], resumed["place"])
            self._history.move_to(payload["entry"])
            try:
                await self._arrive(payload)
            except InvalidInputError as error:
                self._revision = payload["revision"]
                self._session.refuse(error)

    async def _arrive(self, payload: Payload) -> None:
        session = self._session
        if not session.document.source:
            # What the editor shows meanwhile, and keeps if this cannot be read.
            session.document = session.document.replaced_by(payload["text"])
        if payload["draft"]:
            draft = read_draft(payload["draft"])
            document = await self._shelf.restore(payload["draft"])
            self._revision = payload["revision"]
            session.arrive(replace(document, repro=replace(document.repro, source=draft.heard)))
            if draft.heard != document.source:
                intake.take_text(session, document.source)
            if not draft.finished:
                session.wait_for_run(Hold.UNFINISHED)
            return
        found = payload["entry"] and await self._shelf.recall(payload["entry"]["key"])
        if not found and not payload["link"]:
            raise InvalidInputError("This browser no longer holds what was here.")
        self._revision = payload["revision"]
        session.arrive(found or Document(decode_link(payload["link"])))

    async def _files(self, payload: Payload, buffers: Buffers) -> None:
        files = dict(zip(payload["names"], map(bytes, buffers), strict=True))
        async with self._turn:
            try:
                self._revision = payload["revision"]
                if tool := await intake.take_files(self._session, files):
                    self._drawer.show(tool, arrival=True)
            finally:
                self.send_status()

    def _link(self) -> dict[str, str]:
        try:
            return {"link": self._session.document.link()}
        except InvalidInputError as error:
            return {"error": error.message}

    def _save(self) -> None:
        session = self._session
        try:
            session.download("repro.json", dump_repro(session.repro, session.document.inputs))
        except InvalidInputError as error:
            session.toast(error.message)

    def _handler(self, action: Callable[[Payload], Any]) -> Handler:
        async def handle(payload: Payload, buffers: Buffers) -> Reply:
            async with self._turn:
                self._revision = payload["revision"]
                return Reply(action(payload))

        return handle

    def _notify(self, method: str, **fields: Any) -> None:
        self._session.host.notify(method, {"revision": self._revision, **fields})


def _mark(place: Position, message: str, severity: str) -> dict[str, Any]:
    return {"line": place.line, "column": place.column, "message": message, "severity": severity}


def _parameters(signature: str) -> str:
    return signature[signature.find("(") :]
