"""Chooses the two configurations, runs them, and lists their verdicts step by step."""

from markupsafe import Markup

from playground.app.ui.components import Html, column, row
from playground.app.ui.document import Document
from playground.app.ui.markup import badge, button, count, hint, html, join, tag, tone
from playground.app.ui.panes.pickers import Pickers
from playground.app.ui.results import Result, Results
from playground.app.ui.session import Session
from playground.app.ui.setup import repro_engine
from playground.app.ui.tools.compare.shaders import ShaderDiff
from playground.app.ui.tools.compare.values import ValueDiff
from playground.app.ui.tools.tool import Tool
from playground.core.kinds import FindingKind
from playground.core.report import Report
from playground.core.repro import Repro
from playground.engines import OwnEngine
from playground.tools.contrast import StepContrast, contrast, most_telling

_NAMES = ("A", "B")


class Compare(Tool):
    title = "Compare"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        # Each side's engine, device and options. The rest comes from the document on show.
        self._followed = session.examined.subject
        self._setups = [_setup_of(session.examined), _counterpart(session)]
        self._results: Results[tuple[Result, ...]] = Results(3)
        self._shown: tuple[Result, ...] = ()
        self._steps: list[StepContrast] = []
        self._pickers = [self._pickers_for(side) for side in range(len(_NAMES))]
        self._head = Html({"run": lambda _: session.work(self._run), "open": self._open})
        self._list = Html({"step": lambda index: self._show_step(int(index))})
        self._shaders, self._values = ShaderDiff(_NAMES), ValueDiff(_NAMES)
        self._details = column(self._list, self._values.view, self._shaders.view)
        choices = (_named(*side) for side in zip(_NAMES, self._pickers, strict=True))
        self.view = column(*choices, self._head, self._details)
        self._show(())

    def refresh(self) -> None:
        """A follows the page. B keeps its own configuration, and takes the page's script."""
        document = self.session.examined
        if document.subject != self._followed:
            self._followed, self._setups[0] = document.subject, _setup_of(document)
        results = self._results.about(self._document(0)) or ()
        if results and results[1].document.subject != self._document(1).subject:
            results = ()
        if results != self._shown:
            self._show(results)
        for pickers in self._pickers:
            pickers.refresh()

    def _document(self, side: int) -> Document:
        document = self.session.examined
        return (document.unedited() if side else document).set_up_as(self._setups[side].repro)

    def _pickers_for(self, side: int) -> Pickers:
        def choose(setup: Document) -> None:
            if self.session.busy and not self.session.running:
                self.session.stop()
            self._setups[side] = setup
            self.refresh()

        return Pickers(self.session, lambda: self._setups[side], choose)

    async def _run(self) -> None:
        session, documents = self.session, [self._document(side) for side in range(len(_NAMES))]
        session.require_leave()
        results: list[Result] = []
        for name, document in zip(_NAMES, documents, strict=True):
            await session.fetch(document.repro.engine)
            session.progress(f"Running {name}…", len(results) / len(_NAMES))
            results.append(await Result.of(document, session.host))
        self._results.keep(documents[0], tuple(results))

    def _open(self, side: str) -> None:
        self.session.go_to(self._document(int(side)), run_now=True)

    def _show(self, results: tuple[Result, ...]) -> None:
        self._shown, reports = results, [result.report for result in results if result.report]
        self._steps = contrast(*reports) if reports else []
        verdicts = (_verdict(n, results[n].document.repro, r) for n, r in enumerate(reports))
        self._head.show(
            html(
                '<div class="padded">{}</div><div class="padded halves">{}</div>{}',
                button("Run both", "run", look="primary"),
                join(verdicts),
                "" if reports else hint("Verdicts, values and shaders appear here, side by side."),
            )
        )
        self._details.visible = bool(self._steps)
        if self._steps:
            self._list.show(_step_list(self._steps))
            self._show_step(most_telling(self._steps))

    def _show_step(self, index: int) -> None:
        self._list.current = str(index)
        self._values.show(self._steps[index])
        self._shaders.show(self._steps[index])


def _setup_of(document: Document) -> Document:
    return Document(Repro(""), parked=document.parked).set_up_as(document.repro)


def _counterpart(session: Session) -> Document:
    """Our engine for a release, and the newest release for ours."""
    document = session.examined
    is_on_a_library = repro_engine(document.repro).library
    other = OwnEngine() if is_on_a_library else session.releases.newest_for(document.source)
    return _setup_of(document).on_engine(other.name)


def _named(name: str, pickers: Pickers) -> object:
    label = Html(sizing_mode="fixed", width=14, align="center")
    label.show(html("<b>{}</b>", name))
    pickers.view.styles = {"flex": "1 1 0", "min-width": "0"}
    line = row(label, pickers.view)
    line.styles = {**line.styles, "padding": "8px 12px 2px"}
    return line


def _verdict(side: int, repro: Repro, report: Report) -> Markup:
    notes = [tag(count(len(repro.edits), "edited shader"))] if repro.edits else []
    kinds = dict.fromkeys(finding.kind for finding in report.findings)
    notes += [tag(kind) for kind in kinds if kind is not FindingKind.OTHER_ENGINE]
    return html(
        '<div class="outcome {}"><p class="row"><b>{}</b>{}{}<span class="end">{}</span></p>'
        "<p>{}</p></div>",
        tone(report.verdict),
        _NAMES[side],
        badge(report.verdict),
        join(notes),
        button(f"Open {_NAMES[side]}", "open", side),
        report.message,
    )


def _step_list(steps: list[StepContrast]) -> Markup:
    rows = (
        html(
            '<button class="item wide" data-action="step" data-value="{}">'
            '<span class="mono"><span class="muted">{}</span> {}</span>{}'
            '<span class="muted">{}</span><span class="muted">{}</span></button>',
            index,
            index + 1,
            step.title,
            join(
                html("<span>{} {}</span>", name, badge(side.verdict))
                for name, side in zip(_NAMES, step.sides, strict=True)
            ),
            _of_values(step),
            step.of_shaders(_NAMES),
        )
        for index, step in enumerate(steps)
    )
    return html('<div class="list short">{}</div>', join(rows))


def _of_values(step: StepContrast) -> str:
    counts = step.unequal_counts
    if total := sum(filter(None, counts)):
        return f"{count(total, 'value')} unequal"
    return "equal values" if counts and None not in counts else "values not compared"
