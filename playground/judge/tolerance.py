"""Decides whether one step's values are right, given the inputs that the GPU had."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playground.core.graph import Array, Witness
from playground.core.report import Comparison, Verdict
from playground.core.trace import Observation
from playground.tensor.primitives.elementwise import distance_between
from playground.tensor.primitives.estimate import (
    FLOAT16,
    FLOAT16_LARGEST,
    FLOAT32,
    FLOAT32_BIASED,
    FLOAT32_EXACT_INTEGERS,
    ULP,
    Estimate,
    Rounding,
    magnitudes,
)
from playground.tensor.primitives.evaluate import evaluate, largest_integer
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.sources import as_dtype
from playground.tensor.primitives.view import show

# An honest error above this share of the result is one that a user would notice: `precision`.
NOTICEABLE = 1e-3
_SAMPLES = 4096


@dataclass(frozen=True, eq=False)
class Judgement:
    verdict: Verdict
    # Follows the step's name.
    clause: str
    expected: Array
    tolerance: Array
    wrong_count: int = 0
    by: Witness = Witness.REFERENCE


def wrong_elements(comparison: Comparison) -> Array | None:
    """The mask of elements outside their tolerance, where the arrays were kept."""
    gpu, expected = comparison.gpu, comparison.expected
    if gpu is None or expected is None or gpu.shape != expected.shape:
        return None
    return np.asarray(distance_between(gpu, expected) > comparison.tolerance)


class StepJudge:
    def __init__(
        self, nodes: Sequence[Node], inputs: Mapping[int, Array], observation: Observation
    ) -> None:
        self._nodes, self._inputs, self._seen = nodes, inputs, observation
        self._halves = observation.storage == "float16"
        self._strict = evaluate(nodes, inputs, FLOAT32)

    @cached_property
    def _lenient(self) -> list[Estimate]:
        return evaluate(self._nodes, self._inputs, self._allowance)

    @property
    def _allowance(self) -> Rounding:
        return FLOAT16 if self._halves else FLOAT32_BIASED

    def judge(self, number: int, gpu: Array) -> Judgement:
        """For the step's result with this number."""
        node = self._nodes[number]
        expected = as_dtype(self._strict[number].value, node.dtype)
        tolerance = _tolerance(self._strict[number], node, FLOAT32)
        if gpu.shape != node.shape or gpu.dtype != node.dtype:
            forms = f"{gpu.dtype} {show(gpu.shape)}, not {node.dtype} {show(node.shape)}"
            return Judgement(Verdict.MISMATCH, f"gave {forms}", expected, tolerance, node.size)
        distance = distance_between(gpu, expected)
        if not distance.any():
            return Judgement(Verdict.MATCH, "matches the reference", expected, tolerance)

        outside = distance > tolerance
        if outside.any():
            tolerance = np.maximum(
                tolerance, _tolerance(self._lenient[number], node, self._allowance)
            )
        wrong = distance > tolerance

        def found(verdict: Verdict, finding: str, where: Array) -> Judgement:
            clause = f"{finding}: {worst_element(gpu, expected, where)}"
            return Judgement(verdict, clause, expected, tolerance, int(wrong.sum()))

        if lost := self._lost_to_format(expected, distance > 0, wrong):
            return found(Verdict.LIMIT, *lost)
        if wrong.any():
            count = f" in {wrong.sum():,} of {node.size:,} elements" if node.size > 1 else ""
            return found(Verdict.MISMATCH, f"is wrong{count}", wrong)
        if outside.any():
            cause = "float16 storage" if self._halves else "the rounding in a long sum"
            return found(Verdict.PRECISION, f"differs only by {cause}", outside)
        if (noticeable := _noticeable(distance, expected)).any():
            return found(Verdict.PRECISION, "differs only by cancellation or a tie", noticeable)
        return Judgement(Verdict.MATCH, "matches the reference", expected, tolerance)

    def _lost_to_format(
        self, expected: Array, differs: Array, wrong: Array
    ) -> tuple[str, Array] | None:
        """What the engine's declared limits explain, and the elements that show it."""
        exact, storage = self._seen.exact_integers, self._seen.storage
        if exact is None or exact >= 2**31:
            return None
        sizes = magnitudes(expected.astype(np.float64))
        if expected.dtype == np.int32:
            unfit = differs & (sizes > exact)
            finding = f"needs an int32 above {exact:,}, the most that this mode holds exactly"
        else:
            unfit = wrong & (sizes > FLOAT16_LARGEST) & self._halves
            finding = f"needs a value above {FLOAT16_LARGEST:,.0f}, the largest {storage}"
        if unfit.any():
            return finding, unfit
        within = FLOAT32_EXACT_INTEGERS if self._halves else exact
        if wrong.any() and (largest := largest_integer(self._nodes, self._inputs)) > within:
            return f"needs the int32 {largest:,.0f} on the way, above this mode's {within:,}", wrong
        return None


def _tolerance(estimate: Estimate, node: Node, rounding: Rounding) -> Array:
    error = estimate.errors
    if node.dtype == "float32" and (rounding.storage or not estimate.exact):
        # The expected value is itself rounded to float32, and the result to its storage.
        error = (
            error
            + magnitudes(estimate.value) * rounding.storage
            + np.minimum(error, magnitudes(estimate.value) * (ULP / 2))
        )
    return error


def _noticeable(distance: Array, expected: Array) -> Array:
    if expected.dtype != np.float32:
        return distance > 0
    return np.asarray(distance > NOTICEABLE * scale_of(expected) + FLOAT32.smallest)


def scale_of(values: Array) -> Array:
    """Each element's magnitude, or a typical one's: some of many sums always fall near zero."""
    sizes = magnitudes(values)
    sample = sizes.reshape(-1)[:: sizes.size // _SAMPLES | 1]
    typical = np.median(sample[sample > 0]) if sample.any() else 0.0
    return np.asarray(np.maximum(sizes, typical, dtype=np.float64))


def worst_element(gpu: Array, expected: Array, among: Array, source: str = "the reference") -> str:
    distance = np.where(among, distance_between(gpu, expected), -1)
    at = np.unravel_index(np.argmax(distance), gpu.shape)
    place = f"at {show(at)} " if at else ""
    return f"{place}the GPU gave {_number(gpu[at])} and {source} {_number(expected[at])}"


def _number(value: np.generic) -> str:
    """As JavaScript would print it, with no more digits than tell float32 values apart."""
    if isinstance(value, np.floating) and 1e-6 <= abs(value) < 1e21:
        return np.format_float_positional(value, trim="-")
    text = str(value).lower().removesuffix(".0")
    return text.replace("nan", "NaN").replace("inf", "Infinity")
