"""Ops that fold, scan or rank along axes."""

import math
from typing import Literal

from playground.core.errors import InvalidInputError
from playground.tensor.ops.arguments import (
    Axes,
    Bool,
    many_axes,
    one_axis,
    require,
    require_dtype,
    require_min_rank,
)
from playground.tensor.ops.registry import Group
from playground.tensor.ops.unary import abs_, exp, log, sqrt, square
from playground.tensor.primitives.arithmetic import cast, equal, promote
from playground.tensor.primitives.folds import MAX, MIN, PRODUCT, SUM, Fold
from playground.tensor.primitives.indexed import take
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.ordering import ArgExtreme, Search, TopIndices
from playground.tensor.primitives.reduce import around, reduce, scan
from playground.tensor.primitives.view import flip, show

group = Group("Reduction and ordering")


def _counted(x: Node) -> Node:
    return cast(x, promote(x.dtype, "int32"))


def _without(x: Node, axes: list[int], *, keep: bool) -> Node:
    """Drop axes that were reduced to one element, unless they are to be kept."""
    return x if keep else x.reshape(*(n for axis, n in enumerate(x.shape) if axis not in axes))


@group.op("sum", chained=True)
def sum_(x: Node, axis: Axes = None, keep_dims: bool = False) -> Node:
    return reduce(SUM, _counted(x), many_axes(axis, x), keep=keep_dims)


@group.op("prod", chained=True)
def prod(x: Node, axis: Axes = None, keep_dims: bool = False) -> Node:
    return reduce(PRODUCT, _counted(x), many_axes(axis, x), keep=keep_dims)


@group.op("max", chained=True)
def max_(x: Node, axis: Axes = None, keep_dims: bool = False) -> Node:
    return reduce(MAX, x, many_axes(axis, x), keep=keep_dims)


@group.op("min", chained=True)
def min_(x: Node, axis: Axes = None, keep_dims: bool = False) -> Node:
    return reduce(MIN, x, many_axes(axis, x), keep=keep_dims)


@group.op("all", chained=True)
def all_(x: Bool, axis: Axes = None, keep_dims: bool = False) -> Node:
    return min_(x, axis, keep_dims)


@group.op("any", chained=True)
def any_(x: Bool, axis: Axes = None, keep_dims: bool = False) -> Node:
    return max_(x, axis, keep_dims)


@group.op("mean", chained=True)
def mean(x: Node, axis: Axes = None, keep_dims: bool = False) -> Node:
    count = math.prod(x.shape[each] for each in many_axes(axis, x))
    return sum_(cast(x, "float32"), axis, keep_dims) / max(count, 1)


@group.op("moments")
def moments(x: Node, axis: Axes = None, keep_dims: bool = False) -> dict[str, Node]:
    centre = mean(x, axis, keep_dims=True)
    return {
        "mean": _without(centre, many_axes(axis, x), keep=keep_dims),
        "variance": mean(square(x - centre), axis, keep_dims),
    }


@group.op("logSumExp", chained=True)
def log_sum_exp(x: Node, axis: Axes = None, keep_dims: bool = False) -> Node:
    x = cast(x, "float32")
    peak = max_(x, axis, keep_dims=True)
    total = peak + log(sum_(exp(x - peak), axis, keep_dims=True))
    return _without(total, many_axes(axis, x), keep=keep_dims)


@group.op("norm", chained=True)
def norm(
    x: Node,
    ord: float | Literal["euclidean", "fro"] = "euclidean",
    axis: Axes = None,
    keep_dims: bool = False,
) -> Node:
    axes = many_axes(axis if keep_dims or x.rank else None, x)
    if x.rank == 0:
        return abs_(x)
    matrix = axis is not None and len(axes) == 2
    require(axis is None or len(axes) in (1, 2), f"it takes one or two axes, not {show(axes)}")
    if ord in ("euclidean", "fro" if matrix else 2):
        require_dtype(x, "x", "float32")
        return sqrt(sum_(square(x), axis, keep_dims))
    if ord not in (1, math.inf, -math.inf):
        raise InvalidInputError(
            f"ord {ord!r} is not a norm of a {'matrix' if matrix else 'vector'}"
        )
    extreme = min_ if ord == -math.inf else max_
    if not matrix:
        return (sum_ if ord == 1 else extreme)(abs_(x), axis, keep_dims)
    summed, compared = axes if ord == 1 else axes[::-1]
    result = extreme(sum_(abs_(x), summed, keep_dims=True), compared, keep_dims=True)
    return _without(result, axes, keep=keep_dims)


@group.op("euclideanNorm", chained=True)
def euclidean_norm(x: Node, axis: Axes = None, keep_dims: bool = False) -> Node:
    return norm(x, "euclidean", axis, keep_dims)


def _register_arg(name: str, fold: Fold) -> None:
    @group.op(name, chained=True)
    def position(x: Node, axis: int = 0) -> Node:
        axis = one_axis(axis, x)
        require(x.shape[axis], f"axis {axis} of shape {show(x.shape)} is empty")
        flat = around(x, axis, axis)
        found = ArgExtreme((flat,), (flat.shape[0], 1, flat.shape[2]), "int32", fold)
        return found.reshape(*x.shape[:axis], *x.shape[axis + 1 :])


def _register_scan(name: str, fold: Fold) -> None:
    @group.op(name, chained=True)
    def running(x: Node, axis: int = 0, exclusive: bool = False, reverse: bool = False) -> Node:
        axis = one_axis(axis, x)
        if reverse:
            return flip(running(flip(x, [axis]), axis, exclusive), [axis])
        return scan(fold, _counted(x), axis, exclusive=exclusive)


_register_arg("argMax", MAX)
_register_arg("argMin", MIN)
_register_scan("cumsum", SUM)
_register_scan("cumprod", PRODUCT)


def _rows(x: Node) -> Node:
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


@group.op("topk", chained=True)
def topk(x: Node, k: int = 1, sorted: bool = True) -> dict[str, Node]:
    require_min_rank(x, "x", 1)
    require(0 <= k <= x.shape[-1], f"k is {k}, but the last axis of {show(x.shape)} is the most")
    rows = _rows(x)
    indices = TopIndices((rows,), (rows.shape[0], k), "int32")
    values = take(rows.reshape(rows.shape[0], 1, rows.shape[1], 1), indices)
    shape = (*x.shape[:-1], k)
    return {"values": values.reshape(*shape), "indices": indices.reshape(*shape)}


@group.op("inTopKAsync")
def in_top_k(predictions: Node, targets: Node, k: int = 1) -> Node:
    require_min_rank(predictions, "predictions", 2)
    require(
        predictions.shape[:-1] == targets.shape,
        f"targets must be {show(predictions.shape[:-1])}, not {show(targets.shape)}",
    )
    require(k > 0, f"k must be positive, not {k}")
    return any_(equal(topk(predictions, k)["indices"], targets.reshape(*targets.shape, 1)), -1)


@group.op("searchSorted")
def search_sorted(
    sorted_sequence: Node, values: Node, side: Literal["left", "right"] = "left"
) -> Node:
    require_min_rank(sorted_sequence, "sortedSequence", 1)
    require_min_rank(values, "values", 1)
    dtype = promote(sorted_sequence.dtype, values.dtype)
    rows, sought = (_rows(cast(x, dtype)) for x in (sorted_sequence, values))
    shapes = f"{show(sorted_sequence.shape)} and {show(values.shape)}"
    require(rows.shape[0] == sought.shape[0], f"shapes {shapes} have different leading sizes")
    return Search((rows, sought), sought.shape, "int32", side == "right")


@group.op("lowerBound")
def lower_bound(sorted_sequence: Node, values: Node) -> Node:
    return search_sorted(sorted_sequence, values, "left")


@group.op("upperBound")
def upper_bound(sorted_sequence: Node, values: Node) -> Node:
    return search_sorted(sorted_sequence, values, "right")
