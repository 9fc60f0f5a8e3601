"""The little of a Report that triage needs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from playground.core.graph import Array
from playground.core.kinds import FindingKind
from playground.core.report import Comparison, Report, StepReport, Verdict
from playground.judge.tolerance import wrong_elements
from playground.tools.triage.fault import Fault, culprit
from playground.tools.triage.sketch import is_node

_LACKS = (FindingKind.NO_WEBGPU, FindingKind.SHADER_F16, FindingKind.NO_KERNEL)


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    message: str
    fault: Fault | None = None
    # False if the release or the browser lacks what it asked for, and so it tells nothing.
    is_possible: bool = True
    # The step where the harm began, and its line. For `invalid`, the line that was refused.
    culprit: int | None = None
    line: int | None = None
    drift: float | None = None
    # The steps that were judged; of those, the ones that ran on the GPU.
    judged: frozenset[int] = frozenset()
    drew: frozenset[int] = frozenset()
    # Earlier steps whose programs the culprit used.
    lenders: frozenset[int] = frozenset()
    # The kernels of each step that may have a part in the fault, nearest to the culprit first.
    suspects: tuple[tuple[str, ...], ...] = ()
    # The ops that were asked for the likes of 0/0.
    undefined: frozenset[str] = frozenset()
    first_wrong: tuple[int, ...] | None = None
    # By tensor id, where they were kept.
    values: Mapping[int, Array] = field(default_factory=dict)
    # As an Observation has them.
    flags: Mapping[str, str | None] = field(default_factory=dict)

    @staticmethod
    def of(report: Report) -> "Outcome":
        blamed = culprit(report) if report.verdict.failed else None
        programs, results = (blamed.programs, blamed.results) if blamed else ((), ())
        masks = (mask for mask in map(wrong_elements, results) if mask is not None and mask.any())
        places = (np.unravel_index(mask.argmax(), mask.shape) for mask in masks)
        position = blamed.call.position if blamed else report.position
        near = _nearest_first(report, blamed) if blamed else ()
        return Outcome(
            report.verdict,
            report.message,
            Fault.of(report),
            is_possible(report),
            culprit=blamed.index if blamed else None,
            line=position.line if position else None,
            drift=report.drift,
            judged=frozenset(step.index for step in report.steps if step.verdict),
            drew=frozenset(step.index for step in report.steps if _is_on_gpu(report, step)),
            lenders=frozenset(p.shared_with for p in programs if p.shared_with is not None),
            suspects=tuple(dict.fromkeys(step.kernels for step in near if step.kernels)),
            undefined=frozenset(
                step.call.op
                for step in report.steps
                if report.cause and any(map(_is_undefined, step.results))
            ),
            first_wrong=next((tuple(map(int, place)) for place in places), None),
            values={
                result.tensor.id: result.reference
                for step in report.steps
                for result in step.results
                if result.reference is not None
            },
        )

    @property
    def passed(self) -> bool:
        """A run that judged nothing has not failed, nor passed."""
        return self.verdict in (Verdict.MATCH, Verdict.PRECISION)

    def passes(self, step: int) -> bool:
        return self.passed and step in self.judged


def is_possible(report: Report) -> bool:
    """Unless what stopped it is something that the release or the browser lacks."""
    places = (None, first.index if (first := report.first_divergence) else None)
    lacks = any(found.kind in _LACKS and found.step in places for found in report.findings)
    return report.verdict is not Verdict.INVALID and not (lacks and report.verdict.failed)


def _is_on_gpu(report: Report, step: StepReport) -> bool:
    """A runtime of ONNX says what it left to the CPU. A node that it fused draws nothing."""
    return bool(step.draws) or (is_node(step.call) and bool(report.draws) and not step.on_cpu)


def _nearest_first(report: Report, blamed: StepReport) -> Iterator[StepReport]:
    """The step, those that it feeds, and then those that feed it."""
    yield blamed
    harmed, feeding = set(blamed.call.results), set(blamed.call.inputs)
    for step in report.steps[blamed.index + 1 :]:
        if not harmed.isdisjoint(step.call.inputs):
            harmed.update(step.call.results)
            yield step
    for step in reversed(report.steps[: blamed.index]):
        if not feeding.isdisjoint(step.call.results):
            feeding.update(step.call.inputs)
            yield step


def _is_undefined(result: Comparison) -> bool:
    """Whether even an exact machine gives NaN, from the script's values or from the GPU's."""
    return any(v is not None and np.isnan(v).any() for v in (result.reference, result.expected))
