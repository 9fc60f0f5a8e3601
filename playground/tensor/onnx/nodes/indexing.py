"""Ops that read or write at indices, of which a negative one counts from the end."""

import math
from typing import Literal, TypeAlias

import numpy as np

from playground.core.graph import Array, DType, Shape
from playground.tensor.onnx.formats import grown
from playground.tensor.onnx.table import node
from playground.tensor.onnx.values import Value, call, constant, positions, tf, where
from playground.tensor.ops.arguments import checked_shape, one_axis, require, require_rank
from playground.tensor.primitives.view import show, strides_of

Reduction: TypeAlias = Literal["none", "add", "mul", "max", "min", "mean"]


def _from_start(indices: Value, length: Value | int) -> Value:
    return where(indices < 0, indices + length, indices)


def _element_places(shape: Shape, indices: Value, axis: int) -> Value:
    """Flat, where each index replaces its own coordinate along one axis."""
    require_rank(indices.node, "indices", len(shape))
    strides = strides_of(shape)
    places = _from_start(indices, shape[axis]) * strides[axis]
    for other, length in enumerate(indices.shape):
        if other != axis and length > 1:
            require(length <= shape[other], f"indices {show(indices.shape)} exceed {show(shape)}")
            steps = constant(np.arange(length) * strides[other], "int32")
            places = places + steps.along(other, len(shape))
    return places.reshape(places.size)


def _slice_places(lengths: Shape, indices: Value) -> Value:
    """Flat, from coordinates along the last axis."""
    depth = len(lengths)
    coordinates = indices.reshape(math.prod(indices.shape[:-1]), depth)
    coordinates = _from_start(coordinates, constant(lengths, "int32"))
    return tf.sum(coordinates * constant(strides_of(lengths), "int32"), 1)


@node("Gather")
def gather(x: Value, indices: Value, *, axis: int = 0) -> Value:
    axis = one_axis(axis, x.node)
    return tf.gather(x, _from_start(indices, x.shape[axis]), axis)


@node("GatherElements")
def gather_elements(x: Value, indices: Value, *, axis: int = 0) -> Value:
    places = _element_places(x.shape, indices, one_axis(axis, x.node))
    return tf.gather(x.reshape(x.size), places).reshape(*indices.shape)


@node("GatherND")
def gather_slices(x: Value, indices: Value, *, batch_dims: int = 0) -> Value:
    end = batch_dims + indices.shape[-1]
    batch, count = math.prod(x.shape[:batch_dims]), math.prod(indices.shape[batch_dims:-1])
    places = _slice_places(x.shape[batch_dims:end], indices).reshape(batch, count)
    taken = tf.gather(x.around(batch_dims, end - 1), places, 1, 1)
    return taken.reshape(*indices.shape[:-1], *x.shape[end:])


def _scattered(rows: Value, places: Value, updates: Value, reduction: Reduction) -> Value:
    """Into [length, inner], from [count, inner]."""
    length, count = rows.shape[0], places.size
    if not count:
        return rows
    if reduction == "none":
        return tf.tensorScatterUpdate(rows, places.reshape(count, 1), updates)
    if reduction == "add":
        return rows + tf.scatterND(places.reshape(count, 1), updates, rows.shape)
    if reduction == "mean":
        ones = tf.ones((count, 1), rows.dtype)
        terms = _scattered(tf.ones((length, 1), rows.dtype), places, ones, "add")
        return _scattered(rows, places, updates, "add") / terms
    hits = positions(length).reshape(length, 1, 1).equals(places.reshape(count, 1))
    if reduction == "mul":
        return rows * tf.prod(where(hits, updates, 1), 1)
    extremes = call(reduction, where(hits, updates, tf.expandDims(rows, 1)), 1)
    return rows.at_least(extremes) if reduction == "max" else rows.at_most(extremes)


def _scattered_into(x: Value, depth: int, places: Value, updates: Value, how: Reduction) -> Value:
    """The places are flat within x's first `depth` axes."""
    length, inner = math.prod(x.shape[:depth]), math.prod(x.shape[depth:])

    def in_dtype(dtype: DType) -> Value:
        rows, given = x.reshape(length, inner), updates.reshape(places.size, inner)
        return _scattered(rows.cast(dtype), places, given.cast(dtype), how).reshape(*x.shape)

    if how in ("add", "mul"):
        return grown(in_dtype(x.dtype), x.element, lambda: in_dtype("float32"))
    return in_dtype(x.dtype)


@node("Scatter ScatterElements")
def scatter_elements(
    x: Value, indices: Value, updates: Value, *, axis: int = 0, reduction: Reduction = "none"
) -> Value:
    places = _element_places(x.shape, indices, one_axis(axis, x.node))
    return _scattered_into(x, x.rank, places, updates, reduction)


@node("ScatterND")
def scatter_slices(
    x: Value, indices: Value, updates: Value, *, reduction: Reduction = "none"
) -> Value:
    depth = indices.shape[-1]
    return _scattered_into(x, depth, _slice_places(x.shape[:depth], indices), updates, reduction)


@node("TensorScatter")
def scatter_sequence(
    cache: Value,
    update: Value,
    write_indices: Value | None = None,
    *,
    axis: int = -2,
    mode: Literal["linear", "circular"] = "linear",
) -> Value:
    axis = one_axis(axis, cache.node)
    length, count = cache.shape[axis], update.shape[axis]
    starts = write_indices or tf.zeros(cache.shape[:1], "int32")
    sources = positions(length) - starts.along(0, 2)
    sources = sources % length if mode == "circular" else sources
    taken = tf.gather(update, sources.at_least(0).at_most(count - 1), axis, 1)
    spread = [size if at in (0, axis) else 1 for at, size in enumerate(cache.shape)]
    return where(((sources >= 0) & (sources < count)).reshape(*spread), taken, cache)


@node("OneHot")
def one_hot(indices: Value, depth: float, values: Value, *, axis: int = -1) -> Value:
    (length,) = checked_shape([int(depth)])
    axis = range(indices.rank + 1)[axis]
    hot = tf.expandDims(_from_start(indices.cast("int32"), length), axis)
    off, on = (value.reshape() for value in values.split(2, 0))
    hits = hot.equals(positions(length).along(axis, hot.rank))
    return where(hits, on, off).typed(values.element)


@node("Compress")
def compress(x: Value, condition: Array, *, axis: int | None = None) -> Value:
    kept = constant(np.flatnonzero(condition), "int32")
    return tf.gather(x.reshape(x.size), kept) if axis is None else gather(x, kept, axis=axis)


@node("ReverseSequence")
def reverse_sequence(
    x: Value, sequence_lens: Value, *, batch_axis: int = 1, time_axis: int = 0
) -> Value:
    require({batch_axis, time_axis} == {0, 1}, "batch_axis and time_axis must be 0 and 1")
    sequences = x.move_axis(batch_axis, 0)
    times, lengths = positions(sequences.shape[1]), sequence_lens.along(0, 2)
    sources = where(times < lengths, lengths - 1 - times, times)
    return tf.gather(sequences, sources, 1, 1).move_axis(0, batch_axis)
