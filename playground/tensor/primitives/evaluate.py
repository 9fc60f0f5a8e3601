"""Runs nodes on the CPU, with or without error bounds."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from playground.core.graph import Array
from playground.core.traversal import inputs_first
from playground.tensor import simd
from playground.tensor.primitives.blocks import block_count, blocks_for
from playground.tensor.primitives.estimate import (
    FLOAT32_LARGEST,
    FLOAT32_SMALLEST_NORMAL,
    Bound,
    Estimate,
    Rounding,
    added,
    any_extreme,
    grand_total,
    half_error,
    magnitudes,
    plus_share,
)
from playground.tensor.primitives.node import Input, Node, Reshape, in_order
from playground.tensor.primitives.sources import as_dtype

# From a node, its inputs' values and its own, the values to go on with.
Hold: TypeAlias = Callable[[Node, Sequence[Array], Array], Array]
# The errors that a range of a tensor's elements already has, by the tensor's id.
Doubts: TypeAlias = Callable[[int, slice], Bound]
# What to keep of a result. It works element by element, since it may be given a block.
Finish: TypeAlias = Callable[[Node, Estimate], Estimate]
_Estimator: TypeAlias = Callable[[Node, list[Estimate]], Estimate]


def in_own_dtype(node: Node, estimate: Estimate) -> Estimate:
    if node.dtype == "float32" and simd.takes_dense(estimate.value, np.float64):
        return Estimate(simd.copy("narrow", estimate.value, np.float32), estimate.error)
    return Estimate(np.asarray(as_dtype(estimate.value, node.dtype), order="C"), estimate.error)


def evaluate(
    roots: Sequence[Node],
    tensors: Mapping[int, Array],
    rounding: Rounding | None = None,
    doubts: Doubts | None = None,
    finish: Finish = lambda _, estimate: estimate.widened(),
) -> list[Estimate]:
    """Without a rounding, no bounds are computed."""

    def estimate(node: Node, inputs: list[Estimate]) -> Estimate:
        if isinstance(node, Input):
            return _given(node, tensors[node.tensor], rounding, doubts)
        return _estimate(node, inputs, rounding)

    if block_count(in_order(roots)) > 1:
        return _in_blocks(roots, estimate, finish)
    return list(map(finish, roots, _walk(roots, estimate)))


def simulate(roots: Sequence[Node], tensors: Mapping[int, Array], hold: Hold) -> list[Array]:
    """The roots' values when those of every node pass through `hold`."""

    def estimate(node: Node, inputs: list[Estimate]) -> Estimate:
        if isinstance(node, Input):
            value = _given(node, tensors[node.tensor]).widened().value
        else:
            value = _estimate(node, inputs, None).value
        return Estimate(hold(node, [given.value for given in inputs], value))

    return [result.value for result in _walk(roots, estimate)]


def _walk(
    roots: Sequence[Node],
    estimate: _Estimator,
    inputs_of: Callable[[Node], Sequence[Node]] = lambda node: node.inputs,
) -> list[Estimate]:
    nodes = inputs_first(roots, inputs_of)
    readers = Counter([*roots, *(child for node in nodes for child in inputs_of(node))])
    live: dict[Node, Estimate] = {}
    with np.errstate(all="ignore"):
        for node in nodes:
            live[node] = estimate(node, [live[child] for child in inputs_of(node)])
            for child in inputs_of(node):
                readers[child] -= 1
                if not readers[child]:
                    del live[child]
    return [live[root] for root in roots]


def _in_blocks(roots: Sequence[Node], estimate: _Estimator, finish: Finish) -> list[Estimate]:
    # Nodes of their own, since another result may need a root as it was before `finish`.
    ends: list[Node] = [Reshape((root,), root.shape, root.dtype) for root in roots]
    blocks = functools.cache(blocks_for)

    def whole(node: Node, wholes: list[Estimate]) -> Estimate:
        known = dict(zip(blocks(node).wholes, wholes, strict=True))

        def block(piece: Node) -> Estimate:
            (result,) = _walk(
                [piece],
                lambda each, inputs: known.get(each) or estimate(each, inputs),
                lambda each: () if each in known else each.inputs,
            )
            return finish(node, result) if node in ends else result

        pieces = blocks(node).pieces
        return block(node) if pieces == [node] else _gathered(node, map(block, pieces))

    return _walk(ends, whole, lambda node: blocks(node).wholes)


def _gathered(node: Node, blocks: Iterable[Estimate]) -> Estimate:
    value, error, start = np.empty(0), None, 0
    for block in blocks:
        # Where some blocks of a node stay float32 and some do not, float64 holds them all.
        dtype = np.promote_types(block.value.dtype, value.dtype) if start else block.value.dtype
        value = value.astype(dtype, copy=False) if start else np.empty(node.size, dtype)
        span = slice(start, start := start + block.value.size)
        value[span] = block.value
        if not block.exact:
            error = np.zeros(node.size) if error is None else error
            error[span] = block.error
    return Estimate(value.reshape(node.shape), 0.0 if error is None else error.reshape(node.shape))


def _given(
    node: Input, values: Array, rounding: Rounding | None = None, doubts: Doubts | None = None
) -> Estimate:
    span = slice(node.start, node.start + node.size)
    value = values.reshape(-1)[span].reshape(node.shape)
    value = value if value.dtype == np.float32 else value.astype(np.float64)
    error = doubts(node.tensor, span) if doubts else 0.0
    error = _tidy(error if isinstance(error, float) else error.reshape(node.shape))
    # A GPU may take any denormal for zero.
    if rounding and node.dtype == "float32" and any_extreme(value):
        sizes = np.abs(value, dtype=np.float64)
        error = added(error, np.where(sizes < FLOAT32_SMALLEST_NORMAL, sizes, 0.0))
    return Estimate(value, error)


def _estimate(node: Node, inputs: list[Estimate], rounding: Rounding | None) -> Estimate:
    if not node.size:
        return Estimate(np.zeros(node.shape))
    inputs = inputs if node.takes_float32 else [given.widened() for given in inputs]
    value = node.compute([given.value for given in inputs]).reshape(node.shape)
    error = node.error(value, inputs, rounding) if rounding else 0.0
    if not any(error is given.error for given in inputs):
        error = _tidy(error)
    if isinstance(error, np.ndarray) and error.ndim:
        error = error.reshape(node.shape)
    if node.dtype != "float32" or not node.rounds:
        return Estimate(value, error)
    is_extreme = any_extreme(value, FLOAT32_LARGEST / 2)
    if rounding and node.ulps:
        error = plus_share(value, error, rounding.of_function(node.ulps))
        # Where every value is zero, the result may still be exact.
        error = error if error.flat[0] else _tidy(error)
    if rounding and is_extreme:
        is_denormal = (np.abs(value) < FLOAT32_SMALLEST_NORMAL) & (value != 0)
        error = _tidy(added(error, np.where(is_denormal, FLOAT32_SMALLEST_NORMAL, 0.0)))
    if rounding and rounding.storage:
        error = _tidy(error + half_error(value, error))
    return (
        _within_range(value, error)
        if is_extreme and _nears_overflow(value)
        else Estimate(value, error)
    )


def _nears_overflow(value: Array) -> bool:
    return bool((np.abs(value) > FLOAT32_LARGEST / 2).any())


def _within_range(value: Array, error: Bound) -> Estimate:
    """What overflows float32 is infinite, and what may do so is anything."""
    sizes = magnitudes(value)
    borderline = np.abs(sizes - FLOAT32_LARGEST) < error
    overflows = sizes > FLOAT32_LARGEST
    error = np.where(borderline | np.isinf(error), np.inf, np.where(overflows, 0.0, error))
    return Estimate(np.where(overflows, value * np.inf, value), _tidy(error))


def _tidy(error: Bound) -> Bound:
    """NaN comes from infinity times zero, and means that nothing is known."""
    total = error if isinstance(error, float) else grand_total(error)
    if math.isnan(total):
        return np.where(np.isnan(error), np.inf, error)
    return error if total else 0.0
