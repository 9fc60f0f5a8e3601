"""The list of steps, with a verdict each."""

from collections.abc import Iterator

from markupsafe import Markup

from playground.app.ui.components import Html
from playground.app.ui.markup import (
    badge,
    brief,
    count,
    hint,
    html,
    join,
    running_badge,
    shape_text,
    tag,
)
from playground.app.ui.session import Session
from playground.core.report import StepReport


class StepsPane:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._shown: object = ()
        self.view = Html(
            {"select": lambda index: session.go_to_step(int(index))}, sizing_mode="stretch_both"
        )

    def refresh(self) -> None:
        session = self._session
        if session.result is not self._shown:
            self._shown = session.result
            rows = [_row(step, badge(step.verdict)) for step in self._steps()]
            self.view.show(
                html('<div class="list">{}</div>', join(rows) or hint("No steps have run."))
            )
        self.view.current = str(session.step.index) if session.step else ""

    def show_running(self) -> None:
        """Steps that waited for Run wait no longer."""
        if self._shown is self._session.result and not self._session.report:
            self._shown = ()
            rows = (_row(step, running_badge()) for step in self._steps())
            self.view.show(html('<div class="list">{}</div>', join(rows)))

    def _steps(self) -> tuple[StepReport, ...]:
        """Before a heavy script is run, its steps are listed without verdicts."""
        report, graph = self._session.report, self._session.result.graph
        if report or not graph:
            return report.steps if report else ()
        return tuple(
            StepReport(
                index, graph.names[call.results[0].id] if call.results else "", call, None, ""
            )
            for index, call in enumerate(graph.steps)
        )


def _row(step: StepReport, status: Markup) -> Markup:
    results = step.call.results
    shapes = shape_text(results[0].shape) if len(results) == 1 else count(len(results), "result")
    return html(
        '<button class="item" data-action="select" data-value="{}">'
        '<span class="mono"><span class="muted">{}</span> <b>{}</b> = {}</span>{}'
        '<span class="muted">{} {}</span><span class="muted">{}</span></button>',
        step.index,
        step.index + 1,
        step.name,
        step.call.op,
        status,
        shapes,
        tag("fell back to the CPU", "warn") if step.on_cpu else join(map(tag, _notes(step)), " "),
        _errors(step),
    )


def _notes(step: StepReport) -> Iterator[str]:
    own = [program for program in step.programs if not program.read_back]
    if step.verdict and not step.draws and not own:
        yield "no shader"
    if step.draws > 1:
        yield count(step.draws, "draw")
    for earlier in sorted({p.shared_with for p in own if p.shared_with is not None} - {step.index}):
        yield f"shader of step {earlier + 1}"
    if any(program.original is not None for program in step.programs):
        yield "edited"


def _errors(step: StepReport) -> str:
    own = max((result.step_error for result in step.results), default=0)
    total = max((result.end_to_end_error for result in step.results), default=0)
    return f"error {brief(own)} · end to end {brief(total)}" if own or total else ""
