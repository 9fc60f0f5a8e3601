"""Runs nodes on the CPU, with or without error bounds."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from playground.core.graph import Array
from playground.tensor.primitives.estimate import (
    FLOAT32_LARGEST,
    ULP,
    Bound,
    Estimate,
    Rounding,
    added,
    any_tiny,
    magnitudes,
)
from playground.tensor.primitives.node import Input, Node, in_order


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
    # A GPU may take any denormal for zero.
    if rounding and node.dtype == "float32" and any_tiny(values, rounding.smallest):
        sizes = np.abs(value)
        return Estimate(value, np.where(sizes < rounding.smallest, sizes, 0.0))
    return Estimate(value)


def _estimate(node: Node, inputs: list[Estimate], rounding: Rounding | None) -> Estimate:
    if not node.size:
        return Estimate(np.zeros(node.shape))
    value = node.compute([given.value for given in inputs]).reshape(node.shape)
    error = _tidy(node.error(value, inputs, rounding)) if rounding else 0.0
    if np.ndim(error):
        error = np.reshape(error, node.shape)
    if node.dtype != "float32" or not node.rounds:
        return Estimate(value, error)
    if rounding:
        error = added(error, *_rounding_errors(value, node.ulps, rounding))
    return _within_range(value, error)


def _rounding_errors(value: Array, ulps: float, rounding: Rounding) -> Iterator[Bound]:
    if (relative := ulps * ULP + rounding.storage) and (sizes := magnitudes(value)).sum():
        yield sizes * relative
    if any_tiny(value, rounding.smallest):
        yield np.where((np.abs(value) < rounding.smallest) & (value != 0), rounding.smallest, 0.0)


def _within_range(value: Array, error: Bound) -> Estimate:
    """What overflows float32 is infinite, and what may do so is anything."""
    flat = value.ravel("K")
    if np.einsum("i,i->", flat, flat) < (FLOAT32_LARGEST / 2) ** 2:
        return Estimate(value, error)
    sizes = magnitudes(value)
    borderline = np.abs(sizes - FLOAT32_LARGEST) < error
    overflows = sizes > FLOAT32_LARGEST
    error = np.where(borderline | np.isinf(error), np.inf, np.where(overflows, 0.0, error))
    return Estimate(np.where(overflows, value * np.inf, value), _tidy(error))


def _tidy(error: Bound) -> Bound:
    """NaN comes from infinity times zero, and means that nothing is known."""
    total = float(np.sum(error))
    if np.isnan(total):
        return np.where(np.isnan(error), np.inf, error)
    return error if total else 0.0
