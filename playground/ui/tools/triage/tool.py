"""Triage of the repro on show. It starts as soon as there is a failing one."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import panel as pn

from playground.formats.settings import with_engine
from playground.repro import Repro
from playground.ui.components import Html, column, row, widget
from playground.ui.markup import button, hint
from playground.ui.session import Session
from playground.ui.tools.tool import Tool

if TYPE_CHECKING:
    from playground.triage import Triage

_BUDGETS = {"30 seconds": 30, "2 minutes": 120, "10 minutes": 600}


class TriageTool(Tool):
    title = "Triage"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._found: Triage | None = None
        self._subject: tuple[Repro, object] | None = None
        self._is_working = False
        self._budget = widget(
            pn.widgets.Select, lambda _: None, label="Time budget", options=_BUDGETS, value=120
        )
        self._control = Html(
            {"start": lambda _: self._start(), "stop": lambda _: session.stop()},
            sizing_mode="fixed",
        )
        self._results = Html(
            {
                "smallest": lambda _: self._open(lambda t: t.repro_of(t.smallest or "")),
                "nearest": lambda _: self._open(lambda t: t.repro_of(t.nearest_passing or "")),
                "workaround": lambda n: self._open(lambda t: _worked_around(t, int(n))),
                "release": lambda version: self._open(lambda t: _on_release(t, version)),
                "shim": lambda _: self._save_shim(),
            }
        )
        self.view = column(controls(self._budget, self._control), self._results)

    def refresh(self) -> None:
        session = self.session
        if self._subject != self._current():
            self._found = None
            if session.verdict and session.verdict.failed and not session.busy:
                self._start()
        self._show()

    def _current(self) -> tuple[Repro, object]:
        return replace(self.session.repro, selected_step=None), id(self.session.inputs)

    def _start(self) -> None:
        from playground.triage import triage

        session = self.session
        self._subject, self._found = self._current(), None

        async def work() -> None:
            self._is_working = True
            self._show()
            try:
                self._found = await triage(
                    session.repro,
                    session.host,
                    inputs=session.inputs,
                    seconds=self._budget.value,
                    on_progress=self._on_progress,
                )
            except BaseException:
                status = "Stopped; this is the best so far."
                self._found = self._found and replace(self._found, status=status)
                raise
            finally:
                self._is_working = False
                self._show()

        session.work(work)

    def _on_progress(self, found: "Triage") -> None:
        self._found = found
        self.session.progress(f"{found.status}…")
        self._show()

    def _show(self) -> None:
        from playground.ui.tools.triage.findings import findings

        self._control.show(start_or_stop("Start triage", self._is_working))
        verdict = self.session.verdict
        if self._found and self._subject == self._current():
            self._results.show(findings(self._found, self._is_working))
        elif self._is_working:
            self._results.show(hint("Running the repro…"))
        elif verdict and not verdict.failed:
            self._results.show(hint("There is nothing to triage: the repro passes."))
        else:
            self._results.show(hint("Triage shrinks a failing repro, and finds what avoids it."))

    def _open(self, variant: Callable[["Triage"], Repro]) -> None:
        if self._found:
            repro = variant(self._found)
            inputs = self.session.inputs if repro.source == self._found.repro.source else None
            self.session.open(repro, inputs, run_now=True)

    def _save_shim(self) -> None:
        if self._found and self._found.shim:
            self.session.download("int-literal-shim.js", self._found.shim)


def controls(*views: object) -> object:
    bar = row(*views)
    bar.margin = (8, 12)
    return bar


def start_or_stop(label: str, is_working: bool) -> str:
    if is_working:
        return button("Stop and keep", "stop", look="")
    return button(label, "start", look="primary")


def _worked_around(found: "Triage", number: int) -> Repro:
    return replace(found.repro, options={**found.repro.options, **found.workarounds[number]})


def _on_release(found: "Triage", version: str) -> Repro:
    script = found.smallest if found.releases_of == "smallest" else None
    return with_engine(found.repro_of(script or found.repro.source), f"tfjs@{version}")
