"""Decides whether one step's values are right, given the inputs that the GPU had."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playground.core.graph import Array, Witness
from playground.core.report import Comparison, Verdict
from playground.core.trace import Observation
from playground.judge import losses
from playground.judge.distance import farther, farthest, farthest_among
from playground.tensor import simd
from playground.tensor.primitives.elementwise import distance_between
from playground.tensor.primitives.estimate import (
    FLOAT16,
    FLOAT16_ARITHMETIC,
    FLOAT16_EXACT_INTEGERS,
    FLOAT16_LARGEST,
    FLOAT16_SMALLEST,
    FLOAT16_ULP,
    FLOAT32,
    FLOAT32_BIASED,
    FLOAT32_EXACT_INTEGERS,
    FLOAT32_LARGEST,
    FLOAT32_SMALLEST_NORMAL,
    ULP,
    Bound,
    Estimate,
    all_finite,
    as_halves,
    half_error,
    in_blocks,
    magnitudes,
)
from playground.tensor.primitives.evaluate import evaluate, in_own_dtype
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.view import show

# An honest error above this share of the result is one that a user would notice: `precision`.
NOTICEABLE = 1e-3
_GPU = "the GPU"
_SAMPLES = 4096
# tf.js reads halves back through a shader that splits them into bytes, and not exactly.
_READ_BACK = 8 * ULP


@dataclass(frozen=True, eq=False)
class Judgement:
    verdict: Verdict
    # Follows the step's name.
    clause: str
    expected: Array
    tolerance: Array
    wrong_count: int = 0
    by: Witness = Witness.REFERENCE
    # Whether every wrong element needs a value that the format cannot hold.
    is_lost: bool = False


def wrong_elements(comparison: Comparison) -> Array | None:
    """The mask of elements outside their tolerance, where the arrays were kept."""
    gpu, expected, tolerance = comparison.gpu, comparison.expected, comparison.tolerance
    if gpu is None or expected is None or tolerance is None or gpu.shape != expected.shape:
        return None
    return farther(gpu, expected, tolerance)


def has_halves_within(seen: Observation) -> bool:
    """An engine that declares its limits keeps 32 bits until a step's result."""
    return seen.storage == "float16" and seen.exact_integers is None


def giver_of(seen: Observation) -> str:
    """What computed the values, for a sentence."""
    return f"the {seen.backend} backend" if seen.backend in ("cpu", "wasm") else _GPU


class StepJudge:
    def __init__(
        self, nodes: Sequence[Node], inputs: Mapping[int, Array], observation: Observation
    ) -> None:
        self._nodes, self._inputs, self._seen = nodes, inputs, observation
        self._halves = observation.storage == "float16"
        self._strict = evaluate(nodes, inputs, FLOAT32, finish=_expected)

    @cached_property
    def _lenient_bounds(self) -> list[Array]:
        """Never below the strict ones."""

        def doubts(tensor: int, span: slice) -> Bound:
            values = self._inputs[tensor].reshape(-1)[span]
            if not (self._halves and values.dtype == np.float32):
                return 0.0
            if self._seen.backend == "wasm" or self._seen.on_cpu:
                # The CPU provider hands a result on as a float32, and we see it rounded to a half.
                return np.maximum(magnitudes(values) * (FLOAT16_ULP / 2), FLOAT16_SMALLEST)
            return _doubt(values)

        rounding = FLOAT16 if has_halves_within(self._seen) else FLOAT32_BIASED
        if self._halves and self._seen.backend == "webgpu":
            rounding = FLOAT16_ARITHMETIC
        estimates = evaluate(self._nodes, self._inputs, rounding, doubts, self._stored)
        return [
            np.maximum(lenient.value, strict.error, out=lenient.value)
            for lenient, strict in zip(estimates, self._strict, strict=True)
        ]

    def judge(self, number: int, gpu: Array, excuse: tuple[Array, str] | None = None) -> Judgement:
        """For the step's result with this number. An `excuse` has elements that pass, and why."""
        node, strict = self._nodes[number], self._strict[number]
        expected, bound = strict.value, strict.errors
        if gpu.shape != node.shape or gpu.dtype != node.dtype:
            forms = f"{gpu.dtype} {show(gpu.shape)}, not {node.dtype} {show(node.shape)}"
            return Judgement(Verdict.MISMATCH, f"gave {forms}", expected, bound, node.size)
        distance = farthest(gpu, expected)
        if not distance:
            return _match(expected, bound)
        tolerance = self._narrowed(bound, gpu, expected)
        outside = farther(gpu, expected, tolerance)
        if not outside.any() and _is_slight(distance, expected):
            return _match(expected, tolerance)

        if outside.any():
            bound = self._lenient_bounds[number]
            tolerance = self._narrowed(bound, gpu, expected)
        if excuse:
            tolerance = np.where(excuse[0], np.inf, tolerance)
        wrong = farther(gpu, expected, tolerance) if outside.any() else outside

        def found(verdict: Verdict, words: str, where: Array, *, lost: bool = False) -> Judgement:
            clause = f"{words}: {worst_element(gpu, expected, where, giver=giver_of(self._seen))}"
            return Judgement(verdict, clause, expected, tolerance, int(wrong.sum()), is_lost=lost)

        if wrong.any():
            unexplained, needs = wrong, []
            for need, elements in self._needs(number, gpu, expected, bound):
                if (unexplained & elements).any():
                    needs.append((need, unexplained & elements))
                    unexplained = unexplained & ~elements
                if not unexplained.any():
                    break
            is_lost = not unexplained.any()
            if self._seen.exact_integers is not None:
                if is_lost:
                    return found(Verdict.LIMIT, *needs[0], lost=True)
                tolerance, wrong = np.where(wrong & ~unexplained, np.inf, tolerance), unexplained
            count = f" in {wrong.sum():,} of {node.size:,} elements" if node.size > 1 else ""
            shown = wrong if is_lost else unexplained
            return found(Verdict.MISMATCH, f"is wrong{count}", shown, lost=is_lost)
        if excuse and (excused := outside & excuse[0]).any():
            return found(Verdict.PRECISION, excuse[1], excused)
        if outside.any():
            cause = "float16 storage" if self._halves else "the rounding in a long sum"
            return found(Verdict.PRECISION, f"differs only by {cause}", outside)
        if (noticeable := _noticeable(gpu, expected)).any():
            return found(Verdict.PRECISION, "differs only by cancellation or a tie", noticeable)
        return _match(expected, tolerance)

    def _stored(self, node: Node, estimate: Estimate) -> Estimate:
        """The bound alone, as the value."""
        bound = _expected(node, estimate).errors
        if self._halves and node.dtype == "float32":
            value = estimate.widened().value
            if has_halves_within(self._seen):
                bound = bound + magnitudes(value) * _READ_BACK
            bound = bound + half_error(value, bound)
        return Estimate(np.array(bound))

    def _narrowed(self, bound: Array, gpu: Array, expected: Array) -> Array:
        """No bound covers a finite value that is gone, or an int that the engine cannot hold."""
        if expected.dtype == np.int32 and (exact := self._seen.exact_integers):
            is_beyond = (expected > exact) | (expected < -exact)
            return np.where(is_beyond, 0.0, bound) if is_beyond.any() else bound
        if expected.dtype != np.float32 or all_finite(gpu):
            return bound
        is_loose = np.isfinite(expected) & ~np.isfinite(gpu) & (bound > FLOAT32_LARGEST)
        return np.where(is_loose, FLOAT32_LARGEST, bound) if is_loose.any() else bound

    def _needs(
        self, number: int, gpu: Array, expected: Array, bound: Array
    ) -> Iterator[tuple[str, Array]]:
        """What the format lacks, and the elements that need it. The cheapest to find are first."""
        exact = self._seen.exact_integers or (FLOAT16_EXACT_INTEGERS if self._halves else 2**31)
        is_gone = ~np.isfinite(gpu)
        too_large = f"needs a value above {FLOAT16_LARGEST:,.0f}, the largest float16"
        if expected.dtype == np.int32:
            holder = "float16" if self._halves else "this mode"
            words = f"needs an int32 above {exact:,}, the most that {holder} holds exactly"
            yield words, _above(expected, 0.0, exact)
        elif self._halves:
            may_overflow = is_gone & _above(expected, bound, FLOAT16_LARGEST)
            yield too_large, _above(expected, 0.0, FLOAT16_LARGEST) | may_overflow
        yield "needs more range or precision on the way than float32 has", is_gone & np.isinf(bound)

        halves_within = has_halves_within(self._seen)
        within = FLOAT32_EXACT_INTEGERS if self._halves and not halves_within else exact
        if within < 2**31 and (loss := self._loss(losses.integers_above(within))):
            words = f"needs the int32 {loss.value:,.0f} on the way, above this mode's {within:,}"
            yield words, loss.shifts[number] > 0
        if halves_within and (loss := self._loss(losses.OVERFLOW)):
            yield too_large, loss.shifts[number] > 0
        if halves_within and (loss := self._loss(losses.OVERFLOW_IN_SOME_ORDER)):
            yield too_large, is_gone & (loss.shifts[number] > 0)

    def _loss(self, weakness: losses.Weakness) -> losses.Loss | None:
        return losses.loss_in(self._nodes, self._inputs, weakness)


def _match(expected: Array, tolerance: Array) -> Judgement:
    return Judgement(Verdict.MATCH, "matches the reference", expected, tolerance)


def _expected(node: Node, estimate: Estimate) -> Estimate:
    """In the node's dtype, with the bound for that."""
    error = estimate.error
    if node.dtype == "float32" and not estimate.exact:
        error = _with_own_rounding(estimate.widened().value, error)
    return Estimate(in_own_dtype(node, estimate).value, error)


def _with_own_rounding(value: Array, error: Bound) -> Array:
    """The expected value is itself rounded to float32."""
    if simd.takes(value):
        return simd.each("plusShareAtMostItself", value, error, ULP / 2)
    return np.asarray(error + np.minimum(error, magnitudes(value) * (ULP / 2)))


@in_blocks
def _above(values: Array, error: Bound, limit: Bound) -> Array:
    return np.asarray(magnitudes(values.astype(np.float64)) + error > limit)


@in_blocks
def _doubt(values: Array) -> Array:
    """An input that is no half was read from the CPU, and is rounded on its way to the GPU."""
    halves = as_halves(values).astype(np.float32)
    distance = distance_between(values, halves)
    is_half = distance <= magnitudes(values) * _READ_BACK
    return np.where(is_half, distance + half_error(halves), half_error(values))


def _is_slight(distance: float, expected: Array) -> bool:
    """Whether no element would be noticed at that distance."""
    return expected.dtype == np.float32 and distance <= NOTICEABLE * typical(expected)


def _noticeable(gpu: Array, expected: Array) -> Array:
    if expected.dtype != np.float32:
        return np.asarray(gpu != expected)
    least = typical(expected)

    def in_block(gpu: Array, expected: Array) -> Array:
        scale = np.maximum(magnitudes(expected), least)
        return farther(gpu, expected, NOTICEABLE * scale + FLOAT32_SMALLEST_NORMAL)

    return in_blocks(in_block)(gpu, expected)


def scale_of(values: Array) -> Array:
    """Each element's magnitude, or a typical one's: some of many sums always fall near zero."""
    return np.asarray(np.maximum(magnitudes(values), typical(values)))


def typical(values: Array) -> float:
    """The median of the magnitudes that are not zero."""
    sample = magnitudes(values.reshape(-1)[:: values.size // _SAMPLES | 1].astype(np.float32))
    sizes = sample[sample > 0]
    if not sizes.size:
        return 0.0
    # Quicker than np.median, which partitions twice.
    upper = sizes.size // 2
    sizes.partition(upper)
    return (float(sizes[: (sizes.size + 1) // 2].max()) + float(sizes[upper])) / 2


def worst_element(
    gpu: Array, expected: Array, among: Array, source: str = "the reference", giver: str = _GPU
) -> str:
    return element_text(gpu, expected, farthest_among(gpu, expected, among), source, giver)


def element_text(
    gpu: Array, expected: Array, element: int, source: str = "the reference", giver: str = _GPU
) -> str:
    at = np.unravel_index(element, gpu.shape)
    place = f"at {show(at)} " if at else ""
    return f"{place}{giver} gave {_number(gpu[at])} and {source} {_number(expected[at])}"


def _number(value: np.generic) -> str:
    """As JavaScript would print it, with no more digits than tell float32 values apart."""
    if isinstance(value, np.floating) and 1e-6 <= abs(value) < 1e21:
        return np.format_float_positional(value, trim="-")
    text = str(value).lower().removesuffix(".0")
    return text.replace("nan", "NaN").replace("inf", "Infinity")
