"""Runs nodes on the CPU, with or without error bounds."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from playground.core.graph import Array
from playground.tensor.primitives.estimate import (
    FLOAT32_LARGEST,
    FLOAT32_SMALLEST_NORMAL,
    ULP,
    Bound,
    Estimate,
    Rounding,
    added,
    any_tiny,
    half_error,
    magnitudes,
    plus_share,
)
from playground.tensor.primitives.node import Input, Node, in_order

# From a node, its inputs' values and its own, the values to go on with.
Hold: TypeAlias = Callable[[Node, Sequence[Array], Array], Array]


def evaluate(
    roots: Sequence[Node],
    tensors: Mapping[int, Array],
    rounding: Rounding | None = None,
    doubts: Mapping[int, Array] | None = None,
) -> list[Estimate]:
    """Without a rounding, no bounds are computed. `doubts` are errors that the tensors have."""

    def estimate(node: Node, inputs: list[Estimate]) -> Estimate:
        if not isinstance(node, Input):
            return _estimate(node, inputs, rounding)
        given = _given(node, tensors[node.tensor], rounding)
        if not doubts or node.tensor not in doubts:
            return given
        return Estimate(given.value, _tidy(doubts[node.tensor].reshape(node.shape) + given.error))

    return _walk(roots, estimate)


def simulate(roots: Sequence[Node], tensors: Mapping[int, Array], hold: Hold) -> list[Array]:
    """The roots' values when those of every node pass through `hold`."""

    def estimate(node: Node, inputs: list[Estimate]) -> Estimate:
        if isinstance(node, Input):
            value = _given(node, tensors[node.tensor], None).value
        else:
            value = _estimate(node, inputs, None).value
        return Estimate(hold(node, [given.value for given in inputs], value))

    return [result.value for result in _walk(roots, estimate)]


def _walk(
    roots: Sequence[Node], estimate: Callable[[Node, list[Estimate]], Estimate]
) -> list[Estimate]:
    nodes = in_order(roots)
    readers = Counter([*roots, *(child for node in nodes for child in node.inputs)])
    live: dict[Node, Estimate] = {}
    for node in nodes:
        with np.errstate(all="ignore"):
            live[node] = estimate(node, [live[child] for child in node.inputs])
        for child in node.inputs:
            readers[child] -= 1
            if not readers[child]:
                del live[child]
    return [live[root] for root in roots]


def _given(node: Node, values: Array, rounding: Rounding | None) -> Estimate:
    value = values.astype(np.float64).reshape(node.shape)
    # A GPU may take any denormal for zero.
    if rounding and node.dtype == "float32" and any_tiny(values, FLOAT32_SMALLEST_NORMAL):
        sizes = np.abs(value)
        return Estimate(value, np.where(sizes < FLOAT32_SMALLEST_NORMAL, sizes, 0.0))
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
        error = _with_rounding(value, error, node.ulps)
        if rounding.storage:
            error = _tidy(error + half_error(value, error))
    return _within_range(value, error)


def _with_rounding(value: Array, error: Bound, ulps: float) -> Bound:
    if ulps:
        error = plus_share(value, error, ulps * ULP)
        # Where every value is zero, the result may still be exact.
        error = error if error.flat[0] else _tidy(error)
    if any_tiny(value, FLOAT32_SMALLEST_NORMAL):
        is_denormal = (np.abs(value) < FLOAT32_SMALLEST_NORMAL) & (value != 0)
        return added(error, np.where(is_denormal, FLOAT32_SMALLEST_NORMAL, 0.0))
    return error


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
    total = error if isinstance(error, float) else float(error.sum())
    if math.isnan(total):
        return np.where(np.isnan(error), np.inf, error)
    return error if total else 0.0
