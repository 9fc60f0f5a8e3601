"""A run's layers in order, with their errors on one scale."""

from dataclasses import dataclass

from playground.core.graph import Graph
from playground.core.report import Report, StepReport, Verdict


@dataclass(frozen=True)
class LayerError:
    step: StepReport
    # Both relative to the layer's largest value. Its own is for the inputs that the GPU had.
    own: float
    accumulated: float

    @property
    def has_values(self) -> bool:
        return self.step.verdict in (Verdict.MATCH, Verdict.PRECISION, Verdict.MISMATCH)

    @property
    def failed(self) -> bool:
        return bool(self.step.verdict and self.step.verdict.failed)


def layer_errors(report: Report) -> list[LayerError]:
    """Weights and inputs are no layers, unless they failed."""
    layers = (
        LayerError(
            step,
            max((r.step_error / (r.magnitude or 1) for r in step.results), default=0),
            max((r.end_to_end_error / (r.magnitude or 1) for r in step.results), default=0),
        )
        for step in report.steps
    )
    return [layer for layer in layers if layer.step.call.inputs or layer.failed]


def layers_before_run(graph: Graph) -> list[LayerError]:
    return [
        LayerError(StepReport(index, graph.names[call.results[0].id], call, None, ""), 0, 0)
        for index, call in enumerate(graph.steps)
        if call.inputs and call.results
    ]
