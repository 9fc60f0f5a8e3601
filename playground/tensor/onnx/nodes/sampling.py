"""Reading an image at coordinates that another tensor gives."""

import math
from typing import Literal, TypeAlias

import numpy as np

from playground.tensor.onnx.nodes.pooling import max_pool
from playground.tensor.onnx.nodes.resize import COORDINATE_ERROR
from playground.tensor.onnx.nodes.windows import Sliding
from playground.tensor.onnx.table import Form, node
from playground.tensor.onnx.values import Value, constant, tf, where
from playground.tensor.ops.arguments import Ints, checked_shape, require
from playground.tensor.primitives.view import show

Padding: TypeAlias = Literal["zeros", "border", "reflection"]

# The coefficient of the cubic kernel, which GridSample does not let a node choose.
_CUBIC = -0.75


def _taps(at: Value, mode: str) -> tuple[Value, Value]:
    """For [..., 1] coordinates, the whole places around each, and their weights."""
    if mode == "nearest":
        return tf.round(at), tf.onesLike(at)
    offsets = constant([-1, 0, 1, 2] if mode.endswith("cubic") else [0, 1])
    places = (tf.floor(at) + offsets).capped(0)
    distances = tf.abs(places - at)
    if offsets.size == 2:
        return places, 1 - distances
    near = (distances * (_CUBIC + 2) - (_CUBIC + 3)) * tf.square(distances) + 1
    far = (((distances - 5) * distances + 8) * distances - 4) * _CUBIC
    return places, where(constant([0, 1, 1, 0], "bool"), near, far)


def _reflected(at: Value, length: int, *, corners: bool) -> Value:
    """About the centres of the end pixels, or about their outer edges."""
    edge, span = (0, max(length - 1, 1)) if corners else (-0.5, length)
    turns = tf.round((at - edge) / (2 * span)).capped(0)
    return tf.abs(at - edge - turns * (2 * span)) + edge


def _largest_nearby(x: Value) -> Value:
    """Of the finite magnitudes at each pixel and its neighbours, which a coordinate may slip to."""
    sizes = tf.abs(x.cast("float32"))
    window = Sliding(kernel_shape=(3,) * (x.rank - 2), auto_pad="SAME_UPPER")
    return max_pool(where(tf.isFinite(sizes), sizes, 0), sliding=window, form=Form())[0]


@node("GridSample")
def grid_sample(
    x: Value,
    grid: Value,
    *,
    mode: Literal["nearest", "linear", "bilinear", "cubic", "bicubic"] = "linear",
    padding_mode: Padding = "zeros",
    align_corners: bool = False,
) -> Value:
    (batch, channels, *space), points = x.shape, math.prod(grid.shape[1:-1])
    fits = grid.rank == x.rank and grid.shape[-1] == len(space)
    require(fits, f"a grid of {show(grid.shape)} does not fit X {show(x.shape)}")
    indices, weights = tf.zeros((1, 1, 1), "int32"), tf.ones((1, 1, 1))
    # How far the weights may move, since an engine rounds the coordinates.
    shift = tf.zeros(())
    coordinates = grid.reshape(batch, points, len(space)).split(len(space), 2)
    for length, given in zip(space, reversed(coordinates), strict=True):
        span = length - 1 if align_corners else length
        at = (given * span + (length - 1)) * 0.5
        reach = (tf.abs(at) + length) * COORDINATE_ERROR
        if padding_mode == "reflection":
            at = _reflected(at, length, corners=align_corners)
        at = at.capped(0)
        if mode == "nearest":
            reach = (tf.abs(at - tf.floor(at) - 0.5) <= reach).cast("float32")
        shift = shift + reach
        places, shares = _taps(at, mode)
        if padding_mode == "zeros":
            shares = where((places >= 0) & (places < length), shares, 0)
        elif padding_mode == "reflection":
            places = _reflected(places, length, corners=align_corners)
        places = tf.clipByValue(places, 0, length - 1).cast("int32").capped(0)
        indices = (tf.expandDims(indices * length, 3) + tf.expandDims(places, 2)).around(1, 1)
        weights = (tf.expandDims(weights, 3) * tf.expandDims(shares, 2)).around(1, 1)
    taps = weights.shape[-1]

    def read(image: Value) -> Value:
        taken = tf.gather(image.around(1, 1), indices.reshape(batch, points * taps), 2, 1)
        return taken.reshape(batch, channels, points, taps)

    blend = tf.sum(read(x) * tf.expandDims(weights, 1), 3)
    reaches = tf.max(read(_largest_nearby(x)), 3) * shift.reshape(batch, 1, points)
    return blend.doubted(3, reaches).cast(x.dtype).reshape(batch, channels, *grid.shape[1:-1])


@node("AffineGrid")
def affine_grid(theta: Value, size: Ints, *, align_corners: bool = False) -> Value:
    space = checked_shape(size[2:])
    checked_shape([math.prod(space)])
    edges = [1 if align_corners else 1 - 1 / length for length in space]
    steps = [np.linspace(-edge, edge, length) for edge, length in zip(edges, space, strict=True)]
    places = np.stack([*np.meshgrid(*steps, indexing="ij")[::-1], np.ones(space)], -1)
    flat = constant(places.reshape(1, -1, len(space) + 1))
    grid = tf.matMul(flat.doubted(COORDINATE_ERROR), theta, False, True)
    return grid.reshape(theta.shape[0], *space, len(space))
