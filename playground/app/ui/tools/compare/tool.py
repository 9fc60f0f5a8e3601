"""Chooses the two configurations, runs them, and lists their verdicts step by step."""

from dataclasses import replace

from markupsafe import Markup

from playground.app.ui.components import Html, column, row
from playground.app.ui.markup import badge, button, count, hint, html, join, tag, tone
from playground.app.ui.panes.pickers import Pickers
from playground.app.ui.session import Session
from playground.app.ui.tools.compare.shaders import ShaderDiff
from playground.app.ui.tools.compare.values import ValueDiff
from playground.app.ui.tools.tool import Tool
from playground.core.report import Report
from playground.core.repro import Repro
from playground.engines.tfjs.versions import is_local
from playground.formats.settings import with_engine
from playground.run import run
from playground.tools.contrast import StepContrast, contrast, most_telling

_NAMES = ("A", "B")


class Compare(Tool):
    title = "Compare"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._followed = _unselected(session.repro)
        self._inputs = session.inputs
        self._repros = [self._followed, _counterpart(self._followed, session.releases)]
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
        repro = _unselected(self.session.repro)
        if repro != self._followed or self.session.inputs is not self._inputs:
            self._followed, self._inputs = repro, self.session.inputs
            self._repros = [repro, replace(self._repros[1], source=repro.source)]
            self._show(())
        for pickers in self._pickers:
            pickers.refresh()

    def _pickers_for(self, side: int) -> Pickers:
        def choose(repro: Repro) -> None:
            if self.session.busy and not self.session.running:
                self.session.stop()
            self._repros[side] = repro
            self._show(())
            self.refresh()

        return Pickers(self.session, lambda: self._repros[side], choose)

    async def _run(self) -> None:
        session = self.session
        reports: list[Report] = []
        for name, repro in zip(_NAMES, tuple(self._repros), strict=True):
            session.progress(f"Running {name}…", len(reports) / len(_NAMES))
            version = repro.engine.removeprefix("tfjs@")
            if repro.engine != "own" and not is_local(version) and version not in session.releases:
                await session.host.call("tfjs.fetch", {"version": version})
                await session.list_releases()
            reports.append(await run(repro, session.host, inputs=self._inputs))
        self._show(tuple(reports))

    def _open(self, side: str) -> None:
        self.session.open(self._repros[int(side)], self._inputs, run_now=True)

    def _show(self, reports: tuple[Report, ...]) -> None:
        self._steps = contrast(*reports) if reports else []
        verdicts = (_verdict(side, self._repros[side], r) for side, r in enumerate(reports))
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


def _unselected(repro: Repro) -> Repro:
    return replace(repro, selected_step=None)


def _counterpart(repro: Repro, releases: list[str]) -> Repro:
    """Our engine for a tf.js release, and the newest release for ours."""
    published = [version for version in releases if not is_local(version)]
    return with_engine(repro, f"tfjs@{published[-1]}" if repro.engine == "own" else "own")


def _named(name: str, pickers: Pickers) -> object:
    label = Html(sizing_mode="fixed", width=14, align="center")
    label.show(html("<b>{}</b>", name))
    pickers.view.styles = {**pickers.view.styles, "flex": "1 1 0"}
    line = row(label, pickers.view)
    line.styles = {**line.styles, "padding": "8px 12px 2px"}
    return line


def _verdict(side: int, repro: Repro, report: Report) -> Markup:
    notes = [tag(count(len(repro.edits), "edited shader"))] if repro.edits else []
    notes += map(tag, dict.fromkeys(finding.kind for finding in report.findings))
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
            _of_shaders(step),
        )
        for index, step in enumerate(steps)
    )
    return html('<div class="list short">{}</div>', join(rows))


def _of_values(step: StepContrast) -> str:
    counts = step.unequal_counts
    if total := sum(filter(None, counts)):
        return f"{count(total, 'value')} unequal"
    return "equal values" if counts and None not in counts else "values not compared"


def _of_shaders(step: StepContrast) -> str:
    if not any(not p.read_back for side in step.sides for p in side.programs):
        return "no shaders"
    return "same shaders" if step.same_shaders else "shaders differ"
