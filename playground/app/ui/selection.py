"""Which step the panes show."""

from playground.core.report import Report, StepReport, Verdict
from playground.core.repro import Repro


def telling_step(report: Report) -> StepReport:
    """The step that the verdict is about. The report must have steps."""
    if report.first_divergence:
        return report.first_divergence
    if report.cause:
        return report.steps[report.cause.step]
    imprecise = (step for step in report.steps if step.verdict is Verdict.PRECISION)
    drawn = (step for step in reversed(report.steps) if step.draws)
    return next(imprecise, None) or next(drawn, report.steps[-1])


class Selection:
    """Keeps the user's choice with its step while the script changes."""

    def __init__(self) -> None:
        # As they were when the step was last on show.
        self._source: str | None = None
        self._name: str | None = None
        self._failing: str | None = None

    def note(self, repro: Repro, report: Report | None) -> None:
        steps, chosen = report.steps if report else (), repro.selected_step
        if report and chosen is not None and chosen < len(steps):
            self._source, self._name = repro.source, steps[chosen].name
            self._failing = _failing(report)

    def step_in(self, repro: Repro, report: Report) -> int | None:
        """The same step by name. None if it is gone, or if the change has broken another."""
        chosen = repro.selected_step
        if chosen is None or self._source in (None, repro.source):
            return chosen
        if _failing(report) not in (None, self._failing, self._name):
            return None
        named = (step.index for step in report.steps if step.name == self._name)
        return min(named, key=lambda index: abs(index - chosen), default=None)


def _failing(report: Report) -> str | None:
    return report.first_divergence.name if report.first_divergence else None
