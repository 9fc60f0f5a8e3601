"""Joins the Session to `static/page/shell.js`, which has the script, the address and the files."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from playground.app.ui.session import Change, Hold, Session
from playground.app.ui.toolbox import Toolbox
from playground.app.worker.host import Buffers, Handler
from playground.core.errors import InvalidInputError
from playground.core.host import Reply
from playground.core.repro import Repro
from playground.core.text import decode_text
from playground.formats.draft import read_draft
from playground.formats.inputs import is_tfjs_build, read_inputs, read_repro
from playground.formats.link import decode_link, encode_link, link_or_none
from playground.formats.saved import dump_repro, to_fields
from playground.gpu.profiles import from_json, is_profile
from playground.tensor.ops import FUNCTIONS, METHODS

# Firefox opens no address longer than 2^20 characters.
_MAX_ADDRESS = 1_000_000


class Shell:
    def __init__(self, session: Session, toolbox: Toolbox) -> None:
        self._session = session
        self._toolbox = toolbox
        # The shell's count of the user's edits and moves, echoed so that it can drop stale answers.
        self._revision = 0

    def handlers(self) -> dict[str, Handler]:
        return {
            "ui.open": self._handler(self._open),
            "ui.edit": self._handler(self._edit),
            "ui.files": self._handler(self._files),
            "ui.link": self._handler(self._link),
            "ui.save": self._handler(self._save),
            "ui.run": self._handler(lambda *_: self._session.run()),
            "ui.stop": self._handler(lambda *_: self._session.stop()),
            "ui.close": self._handler(lambda *_: self._toolbox.show(None)),
        }

    def send_completions(self) -> None:
        completions = {
            kind: [{"label": name, "detail": _parameters(op.signature)} for name, op in ops.items()]
            for kind, ops in (("functions", FUNCTIONS), ("methods", METHODS))
        }
        self._session.host.notify("page.completions", completions)

    def send_repro(self, change: Change) -> None:
        repro = self._session.repro
        link = link_or_none(repro)
        if link and len(link) > _MAX_ADDRESS:
            link = None
        self._notify("page.repro", repro=to_fields(repro), link=link, change=change)

    def send_status(self) -> None:
        session = self._session
        state = "running" if session.busy else "done"
        self._notify("page.status", state=state, verdict=session.verdict, marks=self._marks())
        if not session.running:
            self._notify("page.highlight", line=session.step and session.step.call.position.line)
            self._notify("page.pasted", only=bool(session.report and session.report.pasted))

    def _marks(self) -> list[dict[str, Any]]:
        report = self._session.report
        if report is None or self._session.running:
            return []
        if report.position:
            place, message = report.position, report.message
        elif step := report.first_divergence:
            place, message = step.call.position, step.message
        else:
            return []
        return [
            {"line": place.line, "column": place.column, "message": message, "severity": "error"}
        ]

    def _open(self, payload: Mapping[str, Any], buffers: Buffers) -> None:
        try:
            if payload["link"]:
                self._session.arrive(decode_link(payload["link"]))
            else:
                draft = read_draft(payload["draft"])
                self._session.arrive(draft.repro, None if draft.finished else Hold.UNFINISHED)
        except InvalidInputError as error:
            self._session.refuse(error, payload["draft"]["repro"]["source"])

    def _edit(self, payload: Mapping[str, Any], buffers: Buffers) -> None:
        source = payload["source"]
        try:
            if is_profile(source):
                # It was pasted over the script, which comes back.
                self._session.emulate(from_json(source))
                return
            pasted, inputs = read_repro(source), read_inputs(source)
        except InvalidInputError as error:
            self._session.refuse(error, source)
            return
        if pasted == Repro(source):
            self._session.update(replace(self._session.repro, source=source))
        else:
            self._session.open(pasted, inputs)

    def _files(self, payload: Mapping[str, Any], buffers: Buffers) -> None:
        files = dict(zip(payload["names"], map(bytes, buffers), strict=True))
        name = next(iter(files))
        try:
            if self._toolbox.receive(files):
                return
            if len(files) > 1:
                raise InvalidInputError("Open one script, log, shader or saved repro at a time.")
            text = decode_text(files[name])
            if is_tfjs_build(text):
                self._session.use_build(text)
                return
            repro, inputs = read_repro(text), read_inputs(text)
        except InvalidInputError as error:
            self._session.toast(f"{name}: {error.message}")
            return
        if repro == Repro(text):
            # Bare text says nothing of where to run, so the user's choice stands.
            repro = replace(self._session.repro, source=text, selected_step=None, edits=())
        self._session.open(repro, inputs)

    def _link(self, payload: Mapping[str, Any], buffers: Buffers) -> dict[str, str]:
        try:
            link = encode_link(self._session.repro)
        except InvalidInputError as error:
            return {"error": error.message}
        if len(link) > _MAX_ADDRESS:
            return {"error": "Browsers would not open a link this long. Save it as a file."}
        return {"link": link}

    def _save(self, payload: Mapping[str, Any], buffers: Buffers) -> None:
        session = self._session
        try:
            session.download("repro.json", dump_repro(session.repro, session.inputs))
        except InvalidInputError as error:
            session.toast(error.message)

    def _handler(self, action: Callable[[Any, Buffers], Any]) -> Handler:
        async def handle(payload: Any, buffers: Buffers) -> Reply:
            self._revision = payload["revision"]
            return Reply(action(payload, buffers))

        return handle

    def _notify(self, method: str, **fields: Any) -> None:
        self._session.host.notify(method, {"revision": self._revision, **fields})


def _parameters(signature: str) -> str:
    return signature[signature.find("(") :]
