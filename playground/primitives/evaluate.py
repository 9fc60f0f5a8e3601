"""Runs nodes on the CPU, with or without error bounds."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from playground.graph import Array
from playground.primitives.estimate import (
    FLOAT32_LARGEST,
    FLOAT32_SMALLEST_NORMAL,
    ULP,
    Bound,
    Estimate,
    Rounding,
    added,
    magnitudes_and_largest,
)
from playground.primitives.node import Input, Node, in_order


def evaluate(
    roots: Sequence[Node], tensors: Mapping[int, Array], rounding: Rounding | None = None
) -> list[Estimate]:
    """Without a rounding, no bounds are computed."""
    results = {
        node: estimate for node, _, estimate in _walk(roots, tensors, rounding) if node in roots
    }
    return [results[root] for root in roots]


def largest_integer(roots: Sequence[Node], tensors: Mapping[int, Array]) -> float:
    """The largest magnitude that an int takes anywhere on the way to the roots."""
    largest = 0.0
    for node, inputs, estimate in _walk(roots, tensors, None):
        if node.dtype == "int32" and node.size:
            partial = node.largest_partial_sum([given.value for given in inputs])
            largest = max(largest, partial, float(np.abs(estimate.value).max()))
    return largest


def _walk(
    roots: Sequence[Node], tensors: Mapping[int, Array], rounding: Rounding | None
) -> Iterator[tuple[Node, list[Estimate], Estimate]]:
    nodes = in_order(roots)
    readers = Counter(child for node in nodes for child in node.inputs)
    live: dict[Node, Estimate] = {}
    for node in nodes:
        inputs = [live[child] for child in node.inputs]
        with np.errstate(all="ignore"):
            if isinstance(node, Input):
                live[node] = _given(node, tensors[node.tensor], rounding)
            else:
                live[node] = _estimate(node, inputs, rounding)
        yield node, inputs, live[node]
        for child in node.inputs:
            readers[child] -= 1
            if not readers[child]:
                del live[child]


def _given(node: Node, values: Array, rounding: Rounding | None) -> Estimate:
    value = values.astype(np.float64).reshape(node.shape)
    if rounding and node.dtype == "float32":
        # A GPU may take any denormal for zero.
        denormal = _tiny(np.abs(values), max(rounding.smallest, FLOAT32_SMALLEST_NORMAL))
        if denormal is not None:
            return Estimate(value, np.where(denormal.reshape(node.shape), np.abs(value), 0.0))
    return Estimate(value)


def _tiny(sizes: Array, smallest: float) -> Array | None:
    """Which lie between zero and `smallest`, if any do."""
    if sizes.min(initial=smallest) >= smallest:
        return None
    tiny: Array = (sizes < smallest) & (sizes > 0)
    return tiny if tiny.any() else None


def _estimate(node: Node, inputs: list[Estimate], rounding: Rounding | None) -> Estimate:
    if not node.size:
        return Estimate(np.zeros(node.shape))
    value = node.compute([given.value for given in inputs]).reshape(node.shape)
    error = _tidy(node.error(value, inputs, rounding)) if rounding else 0.0
    if np.ndim(error):
        error = np.reshape(error, node.shape)
    if node.dtype == "float32" and node.rounds:
        return _rounded(value, error, node.ulps, rounding)
    return Estimate(value, error)


def _rounded(value: Array, error: Bound, ulps: float, rounding: Rounding | None) -> Estimate:
    """Account for the range and the precision of the format."""
    sizes, largest = magnitudes_and_largest(value)
    if rounding:
        if relative := ulps * ULP + rounding.storage:
            error = added(error, sizes * relative if largest else 0.0)
        if (tiny := _tiny(sizes, rounding.smallest)) is not None:
            error = error + np.where(tiny, rounding.smallest, 0.0)
    if largest > FLOAT32_LARGEST / 2:
        borderline = np.abs(sizes - FLOAT32_LARGEST) < error
        overflows = sizes > FLOAT32_LARGEST
        error = np.where(borderline | np.isinf(error), np.inf, np.where(overflows, 0.0, error))
        value = np.where(overflows, value * np.inf, value)
        error = _tidy(error)
    return Estimate(value, error)


def _tidy(error: Bound) -> Bound:
    """NaN comes from infinity times zero, and means that nothing is known."""
    worst = float(np.max(error))
    if np.isnan(worst):
        return np.where(np.isnan(error), np.inf, error)
    return error if worst else 0.0
