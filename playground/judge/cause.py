"""Follows one harmed element back through the steps, to where float16 began to harm it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Call
from playground.core.kinds import CauseKind
from playground.core.report import Cause, Comparison, StepReport
from playground.judge import losses
from playground.judge.answer import large_integers, ranks
from playground.judge.dependence import dependencies
from playground.judge.tolerance import element_text, wrong_elements
from playground.tensor.ops import lower
from playground.tensor.primitives.elementwise import distance_between
from playground.tensor.primitives.estimate import (
    FLOAT16_EXACT_INTEGERS,
    FLOAT16_LARGEST,
    FLOAT16_SMALLEST_NORMAL,
    magnitudes,
)
from playground.tensor.primitives.node import Input
from playground.tensor.reference import reference_of

# An input is sound if it is this many times nearer to its reference than the result is.
_SOUND = 8
# A step that multiplies a relative error by less than this is not to blame for it.
_MAGNIFIES = 4
# The roundings within one step stay below this share of a result in which nothing cancels.
_PLAIN_ROUNDING = 2.0**-6
_CLAUSES = {
    CauseKind.FLOAT16_OVERFLOW: f"overflows float16, which ends at {FLOAT16_LARGEST:.0f}",
    CauseKind.FLOAT16_UNDERFLOW: (
        f"underflows float16, which loses digits below {FLOAT16_SMALLEST_NORMAL:.2g}"
    ),
    CauseKind.FLOAT16_INTEGER: (
        f"has an integer above {FLOAT16_EXACT_INTEGERS}, which float16 rounds"
    ),
    CauseKind.FLOAT16_CANCELLATION: "magnifies the rounding of float16, by cancellation or a tie",
    CauseKind.FLOAT16_ROUNDING: "is rounded to the three digits of float16",
}
_WEAKNESSES = (
    (CauseKind.FLOAT16_OVERFLOW, losses.OVERFLOW),
    (CauseKind.FLOAT16_INTEGER, losses.integers_above(FLOAT16_EXACT_INTEGERS)),
    (CauseKind.FLOAT16_UNDERFLOW, losses.UNDERFLOW),
    (CauseKind.FLOAT16_OVERFLOW, losses.OVERFLOW_IN_SOME_ORDER),
)


@dataclass(frozen=True, eq=False)
class _Spot:
    """One element of a result whose values were kept."""

    step: StepReport
    number: int
    gpu: Array
    reference: Array
    element: int

    @property
    def expected(self) -> Array:
        expected = self.step.results[self.number].expected
        return self.gpu if expected is None else expected

    def harm(self, values: Array) -> float:
        return float(_harm(values, self.reference, np.array([self.element]))[0])

    def blamed(self, kind: CauseKind, clause: str = "") -> Cause:
        evidence = element_text(self.gpu, self.reference, self.element)
        return _cause(kind, self.step, self.number, f"{clause or _CLAUSES[kind]}: {evidence}")


class Tracer:
    def __init__(self, steps: Sequence[StepReport], halves_within: Collection[int]) -> None:
        """`halves_within` has the steps that stored their partial results as halves too."""
        self._halves_within = halves_within
        self._makers = {
            result.tensor.id: (step, number)
            for step in steps
            for number, result in enumerate(step.results)
        }

    def cause_of(self, result: Comparison) -> Cause:
        """For a final result that fails, or a step's result that float16 could not hold."""
        wrong = wrong_elements(result) if result.wrong_count else None
        spot = self._spot(result, None if wrong is None else np.flatnonzero(wrong))
        if spot is None:
            return self._by_whole_tensors(result)
        steepest, gain = None, float(_MAGNIFIES)
        while (inherited := spot.harm(spot.expected)) > spot.harm(spot.gpu) / 2:
            inputs = self._inputs(spot.step)
            if inputs is None:
                return self._by_whole_tensors(spot.step.results[spot.number])
            if (source := self._source(spot, *inputs)) is None:
                return _magnified(spot)
            if (ratio := inherited / source.harm(source.gpu)) > gain:
                steepest, gain = spot, ratio
            spot = source
        cause = self._own_loss(spot)
        is_plain = cause.kind is CauseKind.FLOAT16_ROUNDING
        return _magnified(steepest) if steepest and is_plain else cause

    def _result(self, tensor: int) -> Comparison:
        step, number = self._makers[tensor]
        return step.results[number]

    def _spot(self, result: Comparison, among: Array | None) -> _Spot | None:
        """The element that is farthest off; of several that are gone, the largest."""
        gpu, reference = result.gpu, result.reference
        if gpu is None or reference is None or gpu.shape != reference.shape:
            return None
        among = np.arange(gpu.size) if among is None else among
        distance = distance_between(gpu.flat[among], reference.flat[among])
        farthest = among[distance == distance.max()]
        element = farthest[magnitudes(reference.flat[farthest].astype(np.float64)).argmax()]
        return _Spot(*self._makers[result.tensor.id], gpu, reference, int(element))

    def _inputs(self, step: StepReport) -> tuple[dict[int, Array], dict[int, Array]] | None:
        """As the GPU and the reference had them, if they were kept."""
        on_gpu, on_cpu = {}, {}
        for tensor in step.call.inputs:
            result = self._result(tensor.id)
            if result.reference is None:
                return None
            on_cpu[tensor.id] = result.reference
            on_gpu[tensor.id] = result.reference if result.gpu is None else result.gpu
        return on_gpu, on_cpu

    def _source(
        self, spot: _Spot, on_gpu: dict[int, Array], on_cpu: dict[int, Array]
    ) -> _Spot | None:
        """The harmed input that does most of the damage alone. None where sound ones do it."""
        call, inherited = spot.step.call, spot.harm(spot.expected)
        try:
            read = {} if call.is_opaque else dependencies(call, spot.number, spot.element, on_cpu)
        except InvalidInputError:
            read = {tensor.id: np.arange(tensor.size) for tensor in call.inputs}
        best, most = None, 0.0
        for tensor, elements in read.items():
            gpu, cpu = on_gpu[tensor], on_cpu[tensor]
            suspects = elements[_harm(gpu, cpu, elements) > inherited / _SOUND]
            if not suspects.size:
                continue
            mixed = cpu.copy()
            mixed.flat[suspects] = gpu.flat[suspects]
            try:
                trial = reference_of(call, lower(call), on_cpu | {tensor: mixed})[spot.number]
            except InvalidInputError:
                return self._spot(self._result(tensor), suspects)
            damage = distance_between(trial.flat[spot.element], spot.reference.flat[spot.element])
            if damage > most and spot.harm(trial) >= inherited / _MAGNIFIES:
                best, most = self._spot(self._result(tensor), suspects), float(damage)
        return best

    def _own_loss(self, spot: _Spot) -> Cause:
        """What the step lost by itself, from inputs that were sound."""
        gpu, expected = (float(each.flat[spot.element]) for each in (spot.gpu, spot.expected))
        error = float(distance_between(np.array(gpu), np.array(expected)))
        is_float = spot.gpu.dtype == np.float32
        if is_float and abs(expected) > FLOAT16_LARGEST:
            return spot.blamed(CauseKind.FLOAT16_OVERFLOW)
        if error <= abs(expected) < FLOAT16_SMALLEST_NORMAL:
            return spot.blamed(CauseKind.FLOAT16_UNDERFLOW)
        is_slight = error <= abs(expected) * _PLAIN_ROUNDING
        if large_integers(spot.expected).flat[spot.element] and (is_slight or not is_float):
            return spot.blamed(CauseKind.FLOAT16_INTEGER)
        if cause := self._inner_loss(spot, error):
            return cause
        is_plain = is_slight and is_float
        return spot.blamed(
            CauseKind.FLOAT16_ROUNDING if is_plain else CauseKind.FLOAT16_CANCELLATION
        )

    def _inner_loss(self, spot: _Spot, error: float) -> Cause | None:
        call, inputs = spot.step.call, self._inputs(spot.step)
        if inputs is None or call.is_opaque or spot.step.index not in self._halves_within:
            return None
        for kind, weakness in _WEAKNESSES:
            if weakness is losses.OVERFLOW_IN_SOME_ORDER and np.isfinite(error):
                continue
            loss = losses.loss_in(lower(call), inputs[0], weakness)
            least = 0.0 if kind is CauseKind.FLOAT16_INTEGER else min(error, FLOAT16_LARGEST) / 2
            if not loss or loss.shifts[spot.number].flat[spot.element] <= least:
                continue
            value = f"{loss.value:.0f}" if loss.value > 1 else f"{loss.value:.2g}"
            if isinstance(loss.node, Input):
                # It was whole on the CPU, and was lost on its way into a texture.
                clause = f"{_CLAUSES[kind]}: {call.op} reads {value} from it"
                return _cause(kind, *self._makers[loss.node.tensor], clause)
            return spot.blamed(kind, f"{_CLAUSES[kind]}, with {value} on the way to its result")
        return None

    def _by_whole_tensors(self, result: Comparison) -> Cause:
        """Deep in a large run only each tensor's drift and magnitude are left to go by."""
        while True:
            step, number = self._makers[result.tensor.id]
            inputs = (self._result(tensor.id) for tensor in step.call.inputs)
            source = max(inputs, key=_whole_harm, default=None)
            if source is None or _whole_harm(source) <= _whole_harm(result) / _SOUND:
                break
            result = source
        if result.tensor.dtype != "float32" and result.magnitude > FLOAT16_EXACT_INTEGERS:
            kind = CauseKind.FLOAT16_INTEGER
        elif result.magnitude > FLOAT16_LARGEST:
            kind = CauseKind.FLOAT16_OVERFLOW
        elif 0 < result.magnitude < FLOAT16_SMALLEST_NORMAL:
            kind = CauseKind.FLOAT16_UNDERFLOW
        elif _whole_harm(result) > _PLAIN_ROUNDING:
            kind = CauseKind.FLOAT16_CANCELLATION
        else:
            kind = CauseKind.FLOAT16_ROUNDING
        return _cause(kind, step, number, _CLAUSES[kind])


def overflow_in(step: StepReport, inputs: Collection[Array]) -> Cause | None:
    """For a step in halves that nothing judges: an infinity that none of its inputs had."""
    for number, result in enumerate(step.results):
        is_infinite = result.gpu is not None and np.isinf(result.gpu).any()
        if is_infinite and all(np.isfinite(each).all() for each in inputs):
            kind = CauseKind.FLOAT16_OVERFLOW
            return _cause(kind, step, number, f"{_CLAUSES[kind]}, or divides by zero")
    return None


def _harm(values: Array, reference: Array, elements: Array) -> Array:
    """Relative errors, up to 1. An integer that changed has lost all its meaning."""
    right = reference.flat[elements]
    distance = distance_between(values.flat[elements], right)
    if reference.dtype != np.float32:
        return np.minimum(distance, 1.0)
    sizes = np.where(large_integers(reference).flat[elements], 0.0, magnitudes(right))
    return np.divide(distance, sizes, out=np.sign(distance), where=distance < sizes)


def _whole_harm(result: Comparison) -> float:
    drift = result.drift or 0.0
    return min(drift, 1.0) if result.tensor.dtype == "float32" else float(drift > 0)


def _magnified(spot: _Spot) -> Cause:
    call = spot.step.call
    if spot.gpu.dtype == np.float32:
        return spot.blamed(CauseKind.FLOAT16_CANCELLATION)
    is_large = large_integers(spot.reference).flat[spot.element]
    if is_large and not call.is_opaque and not ranks(lower(call)):
        return spot.blamed(CauseKind.FLOAT16_INTEGER)
    clause = "is decided by values so close that the rounding of float16 tips it"
    return spot.blamed(CauseKind.FLOAT16_CANCELLATION, clause)


def _cause(kind: CauseKind, step: StepReport, number: int, clause: str) -> Cause:
    return Cause(kind, step.index, sentence(step.results[number].name, step.call, clause))


def sentence(name: str, call: Call, clause: str) -> str:
    file = f" of {call.position.file}" if call.position.file else ""
    return f"{name} = {call.op} on line {call.position.line}{file} {clause.rstrip('.')}."
