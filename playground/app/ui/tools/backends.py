"""The document's verdict on each backend of its library. It starts as soon as there is one."""

from collections.abc import Hashable
from dataclasses import replace

from markupsafe import Markup

from playground.app.ui.components import Html
from playground.app.ui.device_runs import VERBS, verb_for
from playground.app.ui.document import Document
from playground.app.ui.markup import badge, button, html, join
from playground.app.ui.results import Results
from playground.app.ui.session import Session
from playground.app.ui.setup import repro_engine
from playground.app.ui.tools.tool import Tool
from playground.core.report import Report
from playground.tools.backends import BackendRun, backend_repros, on_each_backend

_MOST_KEPT = 20


class Backends(Tool):
    title = "Backends"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._runs: Results[dict[str, BackendRun]] = Results(_MOST_KEPT)
        # So that work which was stopped does not start again.
        self._last_started: Hashable = None
        self.view = Html({"run": lambda _: self._start(), "open": self._open})

    def refresh(self) -> None:
        session, document = self.session, self.session.examined
        is_new = self._last_started != document.subject and not self._runs.about(document)
        if is_new and session.verdict and session.graph and not session.busy:
            self._start()
        self._show()

    def _start(self) -> None:
        self._last_started = self.session.examined.subject
        self.session.work(self._run)

    async def _run(self) -> None:
        session, document = self.session, self.session.examined
        session.require_leave()
        repro = self._on_a_library().repro
        runs: dict[str, BackendRun] = {}
        self._runs.keep(document, runs)
        self._show()
        session.progress("Running on each backend…")
        async for each in on_each_backend(repro, session.host, document.inputs):
            # The values of so many runs would fill the memory.
            verdict, message, found = each.report.verdict, each.report.message, each.report.findings
            runs[each.backend] = replace(each, report=Report(verdict, message, findings=found))
            self._show()

    def _on_a_library(self) -> Document:
        document = self.session.examined
        if repro_engine(document.repro).library:
            return document
        return document.on_engine(self.session.releases.newest_for(document.source).name)

    def _open(self, backend: str) -> None:
        document = self._on_a_library().unedited().run_here()
        if variant := backend_repros(document.repro).get(backend):
            self.session.go_to(document.set_up_as(variant), run_now=True)

    def _show(self) -> None:
        repro = self._on_a_library().repro
        variants, runs = backend_repros(repro), self._runs.about(self.session.examined) or {}
        is_whole = len(runs) == len(variants)
        self.view.show(
            html(
                '<p class="padded row"><span role="status">On <b>{}</b>{}</span>{}</p>'
                '<div class="numbers"><table class="prose devices backends"'
                ' aria-label="Verdicts by backend"><tr><th>Backend</th><th>Verdict</th><th>Why</th>'
                "<th></th></tr>{}</table></div>",
                repro_engine(repro).label,
                f", it {_tally(runs)}" if is_whole else ":",
                "" if is_whole or self.session.busy else button("Run on each", "run"),
                join(_row(backend, runs.get(backend)) for backend in variants),
            )
        )


def _tally(runs: dict[str, BackendRun]) -> str:
    verbs = {name: verb_for(run.report.verdict) for name, run in runs.items() if run.is_available}
    clauses = (
        f"{verb} on {', '.join(names)}"
        for verb in VERBS
        if (names := [name for name in verbs if verbs[name] == verb])
    )
    return f"{', and '.join(clauses) or 'did not run'}."


def _row(backend: str, run: BackendRun | None) -> Markup:
    return html(
        "<tr><td><b>{}</b></td><td>{}</td><td>{}</td><td>{}</td></tr>",
        backend,
        badge(run.report.verdict if run and run.is_available else None),
        run.report.message if run else "",
        button("Open", "open", backend),
    )
