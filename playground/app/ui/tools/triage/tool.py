"""Triage of the document on show. It starts as soon as there is a failing one."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import TYPE_CHECKING

import panel as pn

from playground.app.ui.components import Html, column, widget
from playground.app.ui.markup import hint
from playground.app.ui.session import Session
from playground.app.ui.tools.tool import Tool
from playground.app.ui.tools.triage.controls import StartStop, controls
from playground.app.ui.triages import investigate, make_exact, recall
from playground.core.graph import Settings
from playground.core.repro import Repro
from playground.engines import engine_named
from playground.formats.settings import with_engine

if TYPE_CHECKING:
    from playground.tools.triage import Triage

_BUDGETS = {"30 seconds": 30, "2 minutes": 120, "10 minutes": 600}


class TriageTool(Tool):
    title = "Triage"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        # So that a triage which was stopped before its first finding does not start again.
        self._last_started: Hashable = None
        self._budget = widget(pn.widgets.Select, label="Time budget", options=_BUDGETS, value=120)
        self._control = StartStop(session, self._start, self._show)
        self._results = Html(
            {
                "smallest": lambda _: self._open(lambda t: t.repro_of(t.smallest or "")),
                "nearest": lambda _: self._open(lambda t: t.repro_of(t.nearest_passing or "")),
                "workaround": lambda n: self._open(lambda t: _with(t, t.workarounds[int(n)])),
                "remedy": lambda n: self._open(lambda t: t.remedies[int(n)].applied_to(t.repro)),
                "backend": lambda name: self._open(lambda t: _with(t, {"backend": name})),
                "release": lambda version: self._open(lambda t: _on_release(t, version)),
                "pinpoint": lambda _: self._pinpoint(),
                "shim": lambda _: self._save_shim(),
                "onnx": lambda _: self._save_model(with_inputs=False),
                "zip": lambda _: self._save_model(with_inputs=True),
            }
        )
        self.view = column(controls(self._budget, self._control.view), self._results)

    def refresh(self) -> None:
        session = self.session
        is_new = self._last_started != session.examined.subject and not recall(session)
        if is_new and session.verdict and session.verdict.failed and not session.busy:
            self._start()
        self._show()

    def _start(self) -> None:
        self._last_started = self.session.examined.subject
        self._control.work(lambda: investigate(self.session, self._budget.value, self._show))

    def _pinpoint(self) -> None:
        if found := recall(self.session):
            self._control.work(lambda: make_exact(self.session, found, self._show))

    def _show(self) -> None:
        from playground.app.ui.tools.triage.findings import findings

        found, verdict = recall(self.session), self.session.verdict
        self._control.show("Start again" if found else "Start triage", is_due=not found)
        if found:
            self._results.show(findings(found, self._control.is_working))
        elif self._control.is_working:
            self._results.show(hint("Running the repro…"))
        elif verdict and not verdict.failed:
            self._results.show(hint("There is nothing to triage: the repro passes."))
        else:
            self._results.show(hint("Triage shrinks a failing repro, and finds what avoids it."))

    def _open(self, variant: Callable[["Triage"], Repro]) -> None:
        if found := recall(self.session):
            repro, document = variant(found), self.session.examined
            if repro.source == document.source:
                self.session.go_to(document.set_up_as(repro), run_now=True)
            else:
                inputs = found.inputs if repro.source == found.repro.source else None
                self.session.open(repro, inputs, run_now=True)

    def _save_shim(self) -> None:
        if (found := recall(self.session)) and found.shim:
            self.session.download("int-literal-shim.js", found.shim)

    def _save_model(self, *, with_inputs: bool) -> None:
        if (found := recall(self.session)) and (onnx := found.smallest_onnx):
            name, data = ("zip", onnx.zipped()) if with_inputs else ("onnx", onnx.model)
            self.session.download(f"smallest.{name}", data)


def _with(found: "Triage", settings: Settings) -> Repro:
    return replace(found.repro, options={**found.repro.options, **settings})


def _on_release(found: "Triage", version: str) -> Repro:
    return with_engine(found.repro, engine_named(found.repro.engine).at_release(version).name)
