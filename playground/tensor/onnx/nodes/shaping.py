"""Ops that reshape, reorder, cut, join or pad."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np

from playground.tensor.onnx.elements import UnsupportedError
from playground.tensor.onnx.formats import require_int32
from playground.tensor.onnx.table import Form, node
from playground.tensor.onnx.values import TFJS_RANK, Value, call_many, concat, constant, tf
from playground.tensor.ops.arguments import (
    Ints,
    checked_shape,
    many_axes,
    one_axis,
    require,
    require_length,
    require_rank,
)
from playground.tensor.primitives.view import broadcast_shapes, show

BlockOrder: TypeAlias = Literal["DCR", "CRD"]


@node("Identity")
def identity(x: Value) -> Value:
    return x


@node("Dropout")
def dropout(
    x: Value, ratio: float = 0.5, training_mode: bool = False, *, seed: int = 0
) -> list[Value]:
    if training_mode and ratio:
        raise UnsupportedError("in training it draws random numbers of its own")
    return [x, tf.ones(x.shape, "bool")]


@node("Reshape")
def reshape(x: Value, shape: Ints, *, allowzero: bool = False) -> Value:
    return x.reshape(*(n if n or allowzero else x.shape[axis] for axis, n in enumerate(shape)))


@node("Flatten")
def flatten(x: Value, *, axis: int = 1) -> Value:
    require(abs(axis) <= x.rank, f"axis {axis} is out of range for shape {show(x.shape)}")
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


@node("Squeeze")
def squeeze(x: Value, axes: Ints = ()) -> Value:
    return x.reshape(*tf.squeeze(x, axes).shape)


@node("Unsqueeze")
def unsqueeze(x: Value, axes: Ints) -> Value:
    rank = x.rank + len(axes)
    added = {range(rank)[axis] for axis in axes}
    require(len(added) == len(axes), f"axes {show(axes)} name one axis twice")
    lengths = iter(x.shape)
    return x.reshape(*(1 if axis in added else next(lengths) for axis in range(rank)))


@node("Transpose")
def transpose(x: Value, *, perm: Ints = ()) -> Value:
    perm = perm or tuple(reversed(range(x.rank)))
    is_order = sorted(perm) == list(range(x.rank))
    require(is_order, f"perm {show(perm)} is not an order of the axes of {show(x.shape)}")
    return x.transpose(*perm)


@node("Expand")
def expand(x: Value, shape: Ints) -> Value:
    return x.broadcast(broadcast_shapes(x.shape, shape))


@node("Tile")
def tile(x: Value, repeats: Ints) -> Value:
    return tf.tile(x, repeats)


@node("Concat")
def join(*parts: Value, axis: int) -> Value:
    return concat([part for part in parts if part.size] or parts, one_axis(axis, parts[0].node))


@node("Split")
def cut(
    x: Value, split: Ints = (), *, axis: int = 0, num_outputs: int = 0, form: Form
) -> Sequence[Value]:
    axis = one_axis(axis, x.node)
    if not split:
        count, length = num_outputs or form.outputs, x.shape[axis]
        checked_shape([count])
        part = -(-length // count)
        split = tuple(min(max(length - number * part, 0), part) for number in range(count))
    return call_many("split", x, split, axis)


@node("Slice")
def slice_(x: Value, starts: Ints, ends: Ints, axes: Ints = (), steps: Ints = ()) -> Value:
    ranges = [range(length) for length in x.shape]
    chosen = many_axes(axes or tuple(range(len(starts))), x.node)
    for axis, start, end, step in zip(chosen, starts, ends, steps or [1] * len(ends), strict=True):
        # Unlike in Python, a start before the first element is the first.
        taken = ranges[axis][max(start, -x.shape[axis]) : end : step]
        ranges[axis] = taken if len(taken) != 1 else range(taken[0], taken[0] + 1)
    shape = tuple(map(len, ranges))
    if 0 in shape:
        return tf.zeros(shape, x.dtype)
    for axis, taken in enumerate(ranges):
        x = x.reverse(axis) if taken.step < 0 else x
    firsts = [
        r.start if r.step > 0 else n - 1 - r.start for r, n in zip(ranges, x.shape, strict=True)
    ]
    strides = tuple(abs(taken.step) for taken in ranges)
    if set(strides) <= {1}:
        return x if shape == x.shape else tf.slice(x, tuple(firsts), shape)
    stops = (at + (n - 1) * gap + 1 for at, n, gap in zip(firsts, shape, strides, strict=True))
    return tf.stridedSlice(x, tuple(firsts), tuple(stops), strides)


def padded(x: Value, margins: Sequence[tuple[int, int]], value: float = 0) -> Value:
    """A negative margin crops."""
    added = tuple((max(before, 0), max(after, 0)) for before, after in margins)
    if x.rank > TFJS_RANK:
        for axis, margin in enumerate(added):
            x = padded(x.around(axis, axis), [(0, 0), margin, (0, 0)], value).in_place_of(x, axis)
    elif any(map(any, added)):
        x = tf.pad(x, added, value)
    for axis, (before, after) in enumerate(margins):
        x = x.narrow(axis, max(-before, 0), x.shape[axis] + min(after, 0))
    return x


@node("Pad")
def pad(
    x: Value,
    pads: Ints,
    value: float | None = None,
    axes: Ints | None = None,
    *,
    mode: Literal["constant", "reflect", "edge", "wrap"] = "constant",
) -> Value:
    chosen = many_axes(axes, x.node)
    require_length(pads, 2 * len(chosen), "pads")
    given = {axis: (pads[at], pads[at + len(chosen)]) for at, axis in enumerate(chosen)}
    margins = [given.get(axis, (0, 0)) for axis in range(x.rank)]
    if mode == "constant":
        require_int32(np.array(value or 0), x.element)
        return padded(x, margins, value or 0)
    x = padded(x, [(min(before, 0), min(after, 0)) for before, after in margins])
    for axis, margin in enumerate(margins):
        if max(margin) > 0:
            widths = checked_shape([max(width, 0) for width in margin])
            sources = np.pad(np.arange(x.shape[axis]), widths, mode)
            x = tf.gather(x, constant(sources, "int32"), axis)
    return x


@node("CenterCropPad")
def centre(x: Value, shape: Ints, *, axes: Ints | None = None) -> Value:
    wanted = dict(zip(many_axes(axes, x.node), shape, strict=True))
    added = [wanted.get(axis, length) - length for axis, length in enumerate(x.shape)]
    return padded(x, [(int(total / 2), total - int(total / 2)) for total in added])


@node("DepthToSpace")
def depth_to_space(x: Value, *, blocksize: int, mode: BlockOrder = "DCR") -> Value:
    require_rank(x.node, "x", 4)
    batch, channels, height, width = x.shape
    side, depth = blocksize, channels // blocksize**2
    if mode == "DCR":
        blocks = x.reshape(batch, side, side, depth, height, width).transpose(0, 3, 4, 1, 5, 2)
    else:
        blocks = x.reshape(batch, depth, side, side, height, width).transpose(0, 1, 4, 2, 5, 3)
    return blocks.reshape(batch, depth, height * side, width * side)


@node("SpaceToDepth")
def space_to_depth(x: Value, *, blocksize: int, mode: BlockOrder = "DCR") -> Value:
    require_rank(x.node, "x", 4)
    batch, depth, height, width = x.shape
    side, rows, columns = blocksize, height // blocksize, width // blocksize
    order = (0, 3, 5, 1, 2, 4) if mode == "DCR" else (0, 1, 3, 5, 2, 4)
    blocks = x.reshape(batch, depth, rows, side, columns, side).transpose(*order)
    return blocks.reshape(batch, depth * side * side, rows, columns)
