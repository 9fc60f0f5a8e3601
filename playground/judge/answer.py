"""Judges a run's final results, end to end: every step can be right and the answer still wrong."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Call, Graph, Read
from playground.core.report import Comparison
from playground.judge.residuals import residuals_among
from playground.judge.tolerance import scale_of, worst_element
from playground.tensor.primitives.elementwise import distance_between
from playground.tensor.primitives.estimate import (
    FLOAT16_EXACT_INTEGERS,
    FLOAT16_LARGEST,
    FLOAT16_SMALLEST,
    FLOAT32,
    Bound,
    whole,
)
from playground.tensor.primitives.evaluate import evaluate
from playground.tensor.primitives.node import Node, in_order
from playground.tensor.primitives.ordering import ArgExtreme, Search, TopIndices
from playground.tensor.primitives.pooling import PoolPosition
from playground.tensor.reference import reference_of

# Two floats tie if moving each by this share changes their order. Rounding in a deep network does.
_TIE = 2.0**-5


@dataclass(frozen=True, eq=False)
class Operands:
    """A step, and its inputs by tensor id as the GPU and the end-to-end reference had them."""

    call: Call
    nodes: tuple[Node, ...]
    on_gpu: Mapping[int, Array]
    on_cpu: Mapping[int, Array]

    def gone(self) -> dict[int, Array]:
        """Where the inputs should be finite and are not, for those that have such elements."""
        masks = {
            tensor: np.isfinite(self.on_cpu[tensor]) & ~np.isfinite(gpu)
            for tensor, gpu in self.on_gpu.items()
            if gpu.shape == self.on_cpu[tensor].shape
        }
        return {tensor: mask for tensor, mask in masks.items() if mask.any()}

    def spoiled(self, number: int, expected: Array, reference: Array) -> Array:
        """The elements of a result for which earlier harm has left no right value, as in 0/0."""
        mask = np.asarray((np.abs(reference) <= FLOAT16_LARGEST) & (expected.dtype == np.float32))
        mask = mask & ~(np.abs(expected) <= FLOAT16_LARGEST)
        if not (gone := self.gone()):
            return mask

        def doubts(tensor: int, span: slice) -> Bound:
            return np.where(gone[tensor].flat[span], np.inf, 0.0) if tensor in gone else 0.0

        try:
            errors = evaluate(self.nodes, self.on_cpu, FLOAT32, doubts)[number].errors
        except InvalidInputError:
            return mask
        return np.asarray(mask | (np.isinf(errors) if expected.dtype == np.float32 else errors > 0))


def ranks(nodes: Sequence[Node]) -> bool:
    """Whether a step's ints are positions in an order, which a tie can move any distance."""
    kinds = ArgExtreme | TopIndices | Search | PoolPosition
    return any(isinstance(node, kinds) for node in in_order(nodes))


def large_integers(values: Array) -> Array:
    """Those that a half may not hold, in a tensor of whole numbers of any dtype."""
    sizes = np.abs(values.astype(np.float64))
    # Any float is whole if it is large enough.
    most = FLOAT16_LARGEST if values.dtype == np.float32 else math.inf
    return np.asarray((sizes > FLOAT16_EXACT_INTEGERS) & (sizes <= most) & whole(values))


def final_results(graph: Graph) -> set[int]:
    """A program leaves temporaries that nobody wants, such as gradients that it discards."""
    read = {each.tensor.id for each in graph.statements if isinstance(each, Read)}
    used = {tensor.id for call in graph.steps for tensor in call.inputs}
    results = (tensor for call in graph.steps for tensor in call.results)
    unused = {tensor.id for tensor in results} - used
    if not graph.is_recorded:
        return read | unused
    return read | (unused & {tensor.id for tensor in graph.outputs.values()}) or unused


class Answer:
    def __init__(self, graph: Graph, max_drift: float | None) -> None:
        self.finals = final_results(graph)
        self._graph, self._max_drift = graph, max_drift
        # Tensors that were stored as halves, or computed from some that were.
        self._narrow: set[int] = set()
        # Ints and bools that differ from the reference, and whether by more than a tie.
        self._changed: dict[int, bool] = {}
        # Floats that should be zero, and are within the allowed drift of it.
        self._residuals: set[int] = set()

    def is_narrow(self, call: Call) -> bool:
        """Whether the step is one whose harm from float16 counts."""
        return any(tensor.id in self._narrow for tensor in call.results)

    def enter(self, operands: Operands, *, in_halves: bool) -> None:
        call = operands.call
        if self._max_drift is None:
            return
        if in_halves or not self._narrow.isdisjoint(operands.on_gpu):
            self._narrow.update(tensor.id for tensor in call.results)
        if call.is_opaque:
            # The reference starts afresh after it, which would pass a NaN off as right.
            self.finals.update(operands.gone())

    def note(self, operands: Operands, number: int, result: Comparison) -> None:
        tensor = result.tensor
        if tensor.id not in self._narrow or not result.drift:
            return
        if tensor.dtype == "float32":
            if self.fails(result) and _is_finite_by_luck(result) and not operands.gone():
                self.finals.add(tensor.id)
            return
        inherited = [self._changed[each] for each in operands.on_gpu if each in self._changed]
        is_harmed = any(inherited) if inherited else not _is_tie(operands, number, result)
        self._changed[tensor.id] = is_harmed

    def worst(self, results: Mapping[int, Comparison]) -> Comparison | None:
        """Of the final results that have values; one that fails before any other."""
        finals = (results[tensor] for tensor in sorted(self.finals) if tensor in results)
        measured = [result for result in finals if result.drift is not None]
        if suspects := [result for result in measured if self._may_be_residual(result)]:
            self._residuals |= residuals_among(self._graph, suspects)
        return max(measured, key=lambda each: (self.fails(each), each.drift), default=None)

    def fails(self, result: Comparison) -> bool:
        if self._max_drift is None or result.tensor.id not in self._narrow:
            return False
        if result.tensor.dtype != "float32":
            return self._changed.get(result.tensor.id, False)
        if result.tensor.id in self._residuals:
            return False
        return result.drift == math.inf or (result.drift or 0.0) > self._max_drift

    def _may_be_residual(self, result: Comparison) -> bool:
        """Whether it fails by all of its size, and would pass against a reference of zeros."""
        if self._max_drift is None or result.tensor.dtype != "float32" or not self.fails(result):
            return False
        is_small = max(result.end_to_end_error, result.magnitude) <= self._max_drift
        return is_small and 1 <= (result.drift or 0.0) < math.inf

    def describe(self, result: Comparison) -> str:
        """A sentence on how far the worst final result is from the reference."""
        gpu, reference, drift = result.gpu, result.reference, result.drift
        if not drift:
            return "The final results are exact."
        if result.tensor.id in self._residuals:
            return f"{result.name} should be zero, and is off by {result.end_to_end_error:.2g}."
        if result.tensor.dtype != "float32":
            is_tie = self._changed.get(result.tensor.id) is False
            words = "differs only by a tie" if is_tie else "differs from the reference"
        elif drift == math.inf:
            words = "is not finite where it should be, or the reverse"
        else:
            words = f"drifts by {drift:.2g} of its largest magnitude"
            words += f", more than the {self._max_drift:g} allowed" if self.fails(result) else ""
        if gpu is None or reference is None:
            return f"{result.name} {words}."
        if drift == math.inf and np.isfinite(reference).all():
            words = "is not finite"
        if self.fails(result) or result.tensor.dtype != "float32" or drift == math.inf:
            words += f": {worst_element(gpu, reference, np.ones(gpu.shape, bool))}"
        return f"{result.name} {words}."


def _is_finite_by_luck(result: Comparison) -> bool:
    """Some GPUs give -88 for log(0), and then 0 times that does no harm. Others give NaN."""
    gpu, expected, reference = result.gpu, result.expected, result.reference
    if gpu is None or expected is None or reference is None:
        return False
    return bool((np.isfinite(gpu) & np.isfinite(reference) & ~np.isfinite(expected)).any())


def _is_tie(operands: Operands, number: int, result: Comparison) -> bool:
    """Whether slight errors in a step's floats are enough to change its ints as they changed."""
    expected, reference = result.expected, result.reference
    if expected is None or reference is None:
        return False
    changed = expected != reference
    is_ranking = ranks(operands.nodes)
    if not is_ranking:
        is_far = (distance_between(expected, reference) > 1) | large_integers(reference)
        if (changed & is_far).any():
            return False
    slight = {}
    for tensor, cpu in operands.on_cpu.items():
        gpu = operands.on_gpu[tensor]
        is_lost = (np.abs(cpu) < FLOAT16_SMALLEST) | (large_integers(cpu) & (not is_ranking))
        room = np.where(is_lost, 0.0, _TIE * scale_of(cpu.astype(np.float32)))
        slight[tensor] = np.where(distance_between(gpu, cpu) <= room, gpu, cpu)
    try:
        tipped = reference_of(operands.call, operands.nodes, slight)[number]
    except InvalidInputError:
        return False
    return bool((tipped == expected)[changed].all())
