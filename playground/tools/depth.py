"""A run's layers in order, with their errors on one scale and the range of their values."""

from dataclasses import dataclass

from playground.core.graph import Graph
from playground.core.report import Report, StepReport
from playground.tensor.primitives.estimate import (
    FLOAT16_EXACT_INTEGERS,
    FLOAT16_LARGEST,
    FLOAT16_SMALLEST_NORMAL,
)


@dataclass(frozen=True)
class LayerError:
    step: StepReport
    # Both relative to the layer's largest value. Its own is for the inputs that the GPU had.
    own: float
    accumulated: float

    @property
    def has_values(self) -> bool:
        return any(result.drift is not None for result in self.step.results)

    @property
    def largest(self) -> float:
        """Of the reference's magnitudes, which no device has cut short."""
        return max((result.magnitude for result in self.step.results), default=0)

    @property
    def typical(self) -> float:
        return min((result.typical for result in self.step.results if result.typical), default=0)

    @property
    def fits_float16(self) -> bool:
        is_inexact = any(
            result.tensor.dtype == "int32" and result.magnitude > FLOAT16_EXACT_INTEGERS
            for result in self.step.results
        )
        is_tiny = 0 < self.typical < FLOAT16_SMALLEST_NORMAL
        return self.largest <= FLOAT16_LARGEST and not is_tiny and not is_inexact

    @property
    def failed(self) -> bool:
        return bool(self.step.verdict and self.step.verdict.failed)


def layer_errors(report: Report) -> list[LayerError]:
    """Weights and inputs are no layers, unless they failed."""
    layers = (
        LayerError(
            step,
            max((r.step_error / (r.magnitude or 1) for r in step.results), default=0),
            max((r.drift or 0 for r in step.results), default=0),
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
