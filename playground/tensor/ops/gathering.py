"""Ops that read or write at indices."""

import math

from playground.core.graph import DType, Shape
from playground.tensor.ops.arguments import (
    Int32,
    Ints,
    Raw,
    as_node,
    checked_shape,
    one_axis,
    require,
    require_dtype,
    require_min_rank,
    require_rank,
    require_same_shape,
)
from playground.tensor.ops.registry import Group
from playground.tensor.primitives.arithmetic import cast, equal, promote, where
from playground.tensor.primitives.folds import MAX, SUM
from playground.tensor.primitives.indexed import in_range, scatter, take
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.sources import fill, iota
from playground.tensor.primitives.view import broadcast, narrow, show

group = Group("Gather and scatter")


@group.op("gather", chained=True)
def gather(x: Node, indices: Int32, axis: int = 0, batch_dims: int = 0) -> Node:
    axis = one_axis(axis, x)
    batch_dims += indices.rank if batch_dims < 0 else 0
    require(
        0 <= batch_dims <= min(axis, indices.rank),
        f"batchDims {batch_dims} must not exceed the axis or the rank of {show(indices.shape)}",
    )
    batch, picked = indices.shape[:batch_dims], indices.shape[batch_dims:]
    shapes = f"{show(x.shape)} and {show(indices.shape)}"
    require(x.shape[:batch_dims] == batch, f"shapes {shapes} differ in their batch axes")
    parts = batch, x.shape[batch_dims:axis], x.shape[axis : axis + 1], x.shape[axis + 1 :]
    positions = in_range(indices, x.shape[axis]).reshape(math.prod(batch), math.prod(picked))
    taken = take(x.reshape(*map(math.prod, parts)), positions)
    return taken.reshape(*x.shape[:axis], *picked, *x.shape[axis + 1 :])


def _flat_positions(indices: Node, shape: Shape) -> tuple[Node, int, int]:
    """For [..., depth] coordinates: [1, count] flat positions, how many exist, and their size."""
    count, depth = math.prod(indices.shape[:-1]), indices.shape[-1]
    require(depth <= len(shape), f"indices {show(indices.shape)} are too deep for {show(shape)}")
    coordinates = indices.reshape(1, count, depth)
    flat: Node = fill((1, count, 1), 0, "int32")
    for axis in range(depth):
        column = narrow(coordinates, 2, axis, axis + 1) if depth > 1 else coordinates
        flat = flat * shape[axis] + column if axis else column
    length = math.prod(shape[:depth])
    return in_range(flat.reshape(1, count), length), length, math.prod(shape[depth:])


@group.op("gatherND")
def gather_nd(x: Node, indices: Int32) -> Node:
    require_min_rank(x, "x", 1)
    require_min_rank(indices, "indices", 1)
    require(x.size, f"x is empty, of shape {show(x.shape)}")
    positions, length, inner = _flat_positions(indices, x.shape)
    taken = take(x.reshape(1, 1, length, inner), positions)
    return taken.reshape(*indices.shape[:-1], *x.shape[indices.shape[-1] :])


def _scattered(indices: Node, updates: Node, shape: Shape) -> tuple[Node, Node, int]:
    """The updates as [1, count, inner], their positions, and how many positions exist."""
    require_min_rank(indices, "indices", 1)
    require_min_rank(updates, "updates", 1)
    require(shape, "the result must have rank 1 or more")
    if indices.rank == 1:
        indices = indices.reshape(indices.size, 1)
    positions, length, inner = _flat_positions(indices, shape)
    wanted = indices.shape[:-1] + shape[indices.shape[-1] :]
    require(updates.shape == wanted, f"updates must be {show(wanted)}, not {show(updates.shape)}")
    return updates.reshape(1, positions.size, inner), positions, length


def _summed(updates: Node, positions: Node, length: int) -> Node:
    counted = cast(updates, promote(updates.dtype, "int32"))
    return cast(scatter(SUM, counted, positions, length), updates.dtype)


def _overwritten(base: Node, updates: Node, positions: Node, length: int) -> Node:
    """Where several updates share a position, the last wins."""
    _, count, inner = updates.shape
    winners = scatter(MAX, iota((1, count, 1), 1), positions, length)
    taken = take(updates.reshape(1, 1, count, inner), winners.reshape(1, length))
    return where(winners >= 0, taken, base.reshape(length, inner)).reshape(*base.shape)


@group.op("scatterND")
def scatter_nd(indices: Int32, updates: Node, shape: Ints) -> Node:
    return _summed(*_scattered(indices, updates, checked_shape(shape))).reshape(*shape)


@group.op("tensorScatterUpdate")
def tensor_scatter_update(tensor: Node, indices: Int32, updates: Node) -> Node:
    require_dtype(updates, "updates", tensor.dtype)
    return _overwritten(tensor, *_scattered(indices, updates, tensor.shape))


@group.op("sparseToDense")
def sparse_to_dense(
    sparse_indices: Int32, sparse_values: Node, output_shape: Ints, default_value: Raw = 0
) -> Node:
    require_rank(sparse_indices, "sparseIndices", 0, 1, 2)
    count, depth = (*sparse_indices.shape, 1, 1)[:2]
    shape = checked_shape(output_shape)
    require(len(shape) == depth, f"outputShape {show(shape)} must have {depth} entries")
    require(
        sparse_values.shape in ((), (count,)),
        f"sparseValues must be [] or [{count}], not {show(sparse_values.shape)}",
    )
    default = as_node(default_value, "defaultValue", sparse_values.dtype)
    require(default.size == 1, f"defaultValue must be one value, not {show(default.shape)}")
    values, indices = broadcast(sparse_values, (count,)), sparse_indices.reshape(count, depth)
    return _overwritten(broadcast(default.reshape(), shape), *_scattered(indices, values, shape))


@group.op("unsortedSegmentSum", chained=True)
def unsorted_segment_sum(x: Node, segment_ids: Int32, num_segments: int) -> Node:
    require_min_rank(x, "x", 1)
    require(
        segment_ids.shape == x.shape[:1],
        f"segmentIds must be {show(x.shape[:1])}, not {show(segment_ids.shape)}",
    )
    shape = checked_shape([num_segments, *x.shape[1:]])
    rows = cast(x, "float32").reshape(1, x.shape[0], math.prod(x.shape[1:]))
    return scatter(SUM, rows, segment_ids.reshape(1, x.shape[0]), num_segments).reshape(*shape)


@group.op("denseBincount")
def dense_bincount(x: Node, weights: Node, size: int, binary_output: bool = False) -> Node:
    require_dtype(x, "x", "int32")
    require_rank(x, "x", 0, 1, 2)
    shape = checked_shape([*x.shape[:-1], size])
    rows = x.shape[0] if x.rank == 2 else 1
    count = x.shape[-1] if x.rank else 1
    if weights.size:
        require(weights.size == x.size, f"weights {show(weights.shape)} must match {show(x.shape)}")
    if binary_output or not weights.size:
        weights = fill(x.shape, 1, weights.dtype)
    bins = in_range(x, math.inf, "x holds {index}, which is negative").reshape(rows, count)
    totals = _summed(weights.reshape(rows, count, 1), bins, size).reshape(*shape)
    return cast(totals > 0, weights.dtype) if binary_output else totals


@group.op("bincount")
def bincount(x: Node, weights: Node, size: int) -> Node:
    return dense_bincount(x.reshape(x.size), weights, size)


@group.op("oneHot")
def one_hot(
    indices: Int32, depth: int, on_value: float = 1, off_value: float = 0, dtype: DType = "int32"
) -> Node:
    require(depth >= 2, f"depth must be 2 or more, not {depth}")
    hit = equal(indices.reshape(*indices.shape, 1), iota(checked_shape([*indices.shape, depth])))
    return where(hit, fill((), on_value, dtype), fill((), off_value, dtype))


@group.op("math.confusionMatrix")
def confusion_matrix(labels: Node, predictions: Node, num_classes: int) -> Node:
    require(num_classes >= 2, f"numClasses must be 2 or more, not {num_classes}")
    require_rank(labels, "labels", 1)
    require_same_shape(labels, predictions)
    row, column = cast(labels, "int32"), cast(predictions, "int32")
    known = (row >= 0) & (row < num_classes) & (column >= 0) & (column < num_classes)
    cells = where(known, row * num_classes + column, -1).reshape(1, labels.size)
    counts = scatter(SUM, fill((1, labels.size, 1), 1, "int32"), cells, num_classes**2)
    return counts.reshape(num_classes, num_classes)
