"""Pools in any number of dimensions."""

import functools
import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from playground.core.graph import Array
from playground.tensor.onnx.nodes.windows import ONE_ROW, PaddedAxis, Sliding, tfjs_padding
from playground.tensor.onnx.table import Form, node
from playground.tensor.onnx.values import Value, call, constant, positions, tf
from playground.tensor.ops.arguments import Ints, checked_shape
from playground.tensor.primitives.view import strides_of


def _taps(axis: PaddedAxis) -> Array:
    """As [output, taps], the places that each window reads, padding included."""
    checked_shape([axis.output * axis.taps])
    starts = np.arange(axis.output) * axis.stride - axis.padding
    return np.asarray(starts[:, None] + np.arange(axis.taps) * axis.dilation)


def _taps_inside(axis: PaddedAxis) -> tuple[Array, Array]:
    """With a window's first real tap in place of each in the padding; and which ones are real."""
    taps = _taps(axis)
    inside = (taps >= 0) & (taps < axis.input)
    first = np.take_along_axis(taps, inside.argmax(1)[:, None], 1).clip(0, axis.input - 1)
    return np.where(inside, taps, first), inside


def _counts(axes: Sequence[PaddedAxis], *, with_padding: bool) -> Array:
    """How many taps each window has within the input, or within it and its padding."""

    def along(axis: PaddedAxis) -> Array:
        counted = (
            _taps(axis) < axis.input + axis.trailing if with_padding else _taps_inside(axis)[1]
        )
        return np.asarray(counted.sum(1))

    return np.asarray(functools.reduce(np.multiply.outer, map(along, axes)))


def _pooled(kind: Literal["max", "avg"], x: Value, axes: Sequence[PaddedAxis]) -> Value:
    """Over the taps that lie within x."""
    shape = (*x.shape[:2], *(axis.output for axis in axes))
    if len(axes) <= 2 and all(axis.dilation == 1 for axis in axes):
        axes = [ONE_ROW, *axes][-2:]
        planes = x.reshape(math.prod(x.shape[:2]), *(axis.input for axis in axes), 1)
        sizes, strides = tuple(a.taps for a in axes), tuple(a.stride for a in axes)
        return call(f"{kind}Pool", planes, sizes, strides, tfjs_padding(axes)).reshape(*shape)
    # tf.js has no such pool, but a box can be folded along one axis after another.
    for number, axis in enumerate(axes, 2):
        taps, inside = _taps_inside(axis)
        windows = tf.gather(x.around(number, number), constant(taps, "int32"), 1)
        if kind == "max":
            folded = tf.max(windows, 2)
        else:
            shares = inside / np.maximum(inside.sum(1, keepdims=True), 1)
            folded = tf.sum(windows * constant(shares[..., None]), 2)
        x = folded.in_place_of(x, number)
    return x


def _peak_places(x: Value, axes: Sequence[PaddedAxis], *, is_column_major: bool) -> Value:
    """The index within x of each window's first maximum."""
    space, count = x.shape[2:], len(axes)
    windows, taps = math.prod(a.output for a in axes), math.prod(a.taps for a in axes)
    checked_shape([windows * taps])

    def table(strides: Ints) -> Value:
        parts = (_taps_inside(a)[0] * stride for a, stride in zip(axes, strides, strict=True))
        places = functools.reduce(np.add.outer, parts)
        by_window = places.transpose(*range(0, 2 * count, 2), *range(1, 2 * count, 2))
        return constant(by_window.ravel(), "int32")

    planes = x.reshape(math.prod(x.shape[:2]), math.prod(space))
    read = tf.gather(planes, table(strides_of(space)), 1).reshape(planes.shape[0], windows, taps)
    listed = table(strides_of(space[::-1])[::-1] if is_column_major else strides_of(space))
    within = tf.gather(listed, tf.argMax(read, 2) + positions(windows) * taps)
    return within + (positions(planes.shape[0]) * planes.shape[1]).along(0, 2)


@node("MaxPool")
def max_pool(x: Value, *, sliding: Sliding, storage_order: bool = False, form: Form) -> list[Value]:
    axes = sliding.over(x.shape[2:], sliding.kernel_shape)
    peaks = _pooled("max", x, axes)
    if form.outputs == 1:
        return [peaks]
    places = _peak_places(x, axes, is_column_major=storage_order)
    return [peaks, places.reshape(*peaks.shape).typed("int64")]


@node("AveragePool")
def average_pool(x: Value, *, sliding: Sliding, count_include_pad: bool = False) -> Value:
    axes = sliding.over(x.shape[2:], sliding.kernel_shape)
    means = _pooled("avg", x, axes)
    shares = _counts(axes, with_padding=False) / _counts(axes, with_padding=count_include_pad)
    return means if (shares == 1).all() else means * constant(shares)


@node("LpPool")
def norm_pool(x: Value, *, sliding: Sliding, p: int = 2) -> Value:
    axes = sliding.over(x.shape[2:], sliding.kernel_shape)
    means = _pooled("avg", tf.pow(tf.abs(x), p), axes)
    return tf.pow(means * constant(_counts(axes, with_padding=False)), 1 / p)


def _space(x: Value) -> Ints:
    return tuple(range(2, x.rank))


@node("GlobalAveragePool")
def global_average_pool(x: Value) -> Value:
    return tf.mean(x, _space(x), True)


@node("GlobalMaxPool")
def global_max_pool(x: Value) -> Value:
    return tf.max(x, _space(x), True)


@node("GlobalLpPool")
def global_norm_pool(x: Value, *, p: int = 2) -> Value:
    return tf.pow(tf.sum(tf.pow(tf.abs(x), p), _space(x), True), 1 / p)


@node("MaxUnpool")
def max_unpool(x: Value, places: Value, output_shape: Ints = (), *, sliding: Sliding) -> Value:
    count = x.rank - 2
    sizes = zip(
        x.shape[2:], sliding.kernel_shape, sliding.gaps(count), sliding.margins(count), strict=True
    )
    space = [(n - 1) * stride + taps - sum(margins) for n, taps, (stride, _), margins in sizes]
    shape = output_shape or (*x.shape[:2], *space)
    empty = tf.zeros((math.prod(shape),), x.dtype)
    filled = tf.tensorScatterUpdate(empty, places.reshape(x.size, 1), x.reshape(x.size))
    return filled.reshape(*shape)
