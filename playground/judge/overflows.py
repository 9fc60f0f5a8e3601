"""Tells whether values that overflowed float16 made no difference, as a mask of -1e9 makes none."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from playground.core.errors import DeviceLimitError, InvalidInputError
from playground.core.graph import Array, Graph, Witness
from playground.core.report import StepReport, Verdict
from playground.judge.answer import Operands
from playground.judge.cause import sentence
from playground.judge.distance import farther
from playground.judge.tolerance import Judgement
from playground.judge.witness import compare_with
from playground.tensor.primitives.estimate import FLOAT16_LARGEST
from playground.tensor.reference import reference_of

OVERFLOWS = "differs only where it overflows float16"


class OverflowWatch:
    """A small drift would not do: it can hide a ruined part of a result whose others are larger.

    So each step that reads a value beyond float16 must give the same for it as for an infinity.
    """

    def __init__(self, graph: Graph, finals: Collection[int]) -> None:
        self._graph, self._finals = graph, finals
        self._failed: set[int] = set()
        self._is_harmless = True

    @property
    def excuses_all(self) -> bool:
        """Whether steps have failed, and only by overflows that came to nothing."""
        return bool(self._failed) and self._is_harmless

    def add(
        self,
        step: StepReport,
        operands: Operands,
        values: Sequence[Array],
        judgements: Sequence[Judgement],
        references: Sequence[Array],
    ) -> None:
        if step.verdict and step.verdict.failed:
            self._failed.add(step.index)
        if self.excuses_all:
            self._is_harmless = (
                _passes_but_for_overflow(step, values, judgements)
                and not self._ends_beyond(step)
                and _is_unaffected(operands, judgements, references)
            )

    def excused(self, step: StepReport) -> StepReport:
        if step.index not in self._failed:
            return step
        clause = f"{OVERFLOWS}, which changes no later result"
        return replace(
            step,
            verdict=Verdict.PRECISION,
            message=sentence(step.name, step.call, clause),
            results=tuple(replace(result, wrong_count=0) for result in step.results),
        )

    def _ends_beyond(self, step: StepReport) -> bool:
        """Whether it gives a value beyond float16 that is wanted for its own sake."""
        large = (each.tensor.id for each in step.results if each.magnitude > FLOAT16_LARGEST)
        return any(t in self._finals or self._graph.last_use[t] == step.index for t in large)


def only_overflows(gpu: Array, judgement: Judgement) -> bool:
    """Whether each wrong element is the infinity that float16 makes of the right value."""
    if not judgement.is_lost:
        return False
    expected, room = judgement.expected, judgement.tolerance
    overflows = np.isinf(gpu) & (np.sign(gpu) * expected + room > FLOAT16_LARGEST)
    return not (farther(gpu, expected, room) & ~overflows).any()


def _passes_but_for_overflow(
    step: StepReport, values: Sequence[Array], judgements: Sequence[Judgement]
) -> bool:
    if step.verdict in (Verdict.MATCH, Verdict.PRECISION):
        return True
    is_ours = step.verdict is Verdict.MISMATCH and judgements and not step.call.given
    return bool(is_ours) and all(
        only_overflows(gpu, judgement)
        for gpu, judgement in zip(values, judgements, strict=True)
        if judgement.verdict.failed
    )


def _is_unaffected(
    operands: Operands, judgements: Sequence[Judgement], references: Sequence[Array]
) -> bool:
    """Whether the results that float16 can hold are the same with the inputs that it could not."""
    restored = {
        tensor: np.where(mask, cpu, operands.on_gpu[tensor])
        for tensor, cpu in operands.on_cpu.items()
        if (mask := _beyond(cpu)).any()
    }
    if not restored:
        return True
    if operands.call.is_opaque or operands.call.given:
        return False
    try:
        rights = reference_of(operands.call, operands.nodes, {**operands.on_gpu, **restored})
    except (DeviceLimitError, InvalidInputError):
        return False
    for right, judgement, reference in zip(rights, judgements, references, strict=True):
        held = ~_beyond(reference)
        found = compare_with(Witness.REFERENCE, right[held], judgement.expected[held], "float32")
        if found.verdict.failed:
            return False
    return True


def _beyond(values: Array) -> Array:
    return np.asarray(np.abs(values) > FLOAT16_LARGEST) & (values.dtype == np.float32)
