"""Image ops that compute, for each output pixel, the point of the input that it shows."""

import math
from typing import Literal, TypeAlias

import numpy as np

from playground.tensor.ops.arguments import (
    Float32,
    Int32,
    Ints,
    checked_shape,
    require,
    require_length,
    require_rank,
)
from playground.tensor.ops.binary import modulo
from playground.tensor.ops.image import group
from playground.tensor.ops.joining import pad
from playground.tensor.ops.unary import floor
from playground.tensor.primitives.arithmetic import cast, where
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.sampling import sample
from playground.tensor.primitives.sources import constant, fill, iota
from playground.tensor.primitives.view import broadcast, narrow, show

Method: TypeAlias = Literal["bilinear", "nearest"]
FillMode: TypeAlias = Literal["constant", "reflect", "wrap", "nearest"]

_OPAQUE = 255


def _snapped(coordinate: Node, method: Method) -> Node:
    return floor(coordinate + 0.5) if method == "nearest" else coordinate


def _inside(coordinate: Node, length: int) -> Node:
    return (coordinate >= 0) & (coordinate <= length - 1)


def _column(table: Node, number: int) -> Node:
    """One value for each image, ready to broadcast over its pixels."""
    return narrow(table, 1, number, number + 1).reshape(table.shape[0], 1, 1)


def _warped(image: Node, batch: Node, y: Node, x: Node, shown: Node, otherwise: Node) -> Node:
    require(image.size, f"the image is empty, of shape {show(image.shape)}")
    points = (broadcast(part, shown.shape) for part in (batch, y, x))
    return where(shown.reshape(*shown.shape, 1), sample(cast(image, "float32"), *points), otherwise)


@group.op("cropAndResize")
def crop_and_resize(
    image: Node,
    boxes: Float32,
    box_ind: Int32,
    crop_size: Ints,
    method: Method = "bilinear",
    extrapolation_value: float = 0,
) -> Node:
    require_rank(image, "image", 4)
    require(boxes.shape[1:] == (4,), f"boxes must be [n,4], not {show(boxes.shape)}")
    count = boxes.shape[0]
    require(box_ind.shape == (count,), f"boxInd must be [{count}], not {show(box_ind.shape)}")
    require_length(checked_shape(crop_size), 2, "cropSize")
    require(min(crop_size) >= 1, f"cropSize must be at least [1,1], not {show(crop_size)}")

    def positions(axis: int) -> Node:
        """Blended from both ends, so that the last lands on the box's edge exactly."""
        length = crop_size[axis]
        share = (
            iota((length, 1) if axis == 0 else (length,), 0) / (length - 1) if length > 1 else 0.5
        )
        blended = _column(boxes, axis) * (1 - share) + _column(boxes, axis + 2) * share
        return blended * (image.shape[axis + 1] - 1)

    y, x, batch = positions(0), positions(1), box_ind.reshape(count, 1, 1)
    known = _inside(batch, image.shape[0])
    shown = _inside(y, image.shape[1]) & _inside(x, image.shape[2]) & known
    otherwise = where(known, float(extrapolation_value), 0.0).reshape(count, 1, 1, 1)
    batch = where(known, batch, 0)
    return _warped(image, batch, _snapped(y, method), _snapped(x, method), shown, otherwise)


@group.op("rotateWithOffset")
def rotate_with_offset(
    image: Float32,
    radians: float,
    fill_value: float | tuple[float, ...] = 0,
    center: float | tuple[float, ...] = 0.5,
) -> Node:
    require_rank(image, "image", 4)
    require(math.isfinite(radians), "radians must be finite")
    _, height, width, channels = image.shape
    center = center if isinstance(center, tuple) else (center, center)
    require_length(center, 2, "center")
    otherwise: Node
    if isinstance(fill_value, tuple):
        colour = [*fill_value[:3], _OPAQUE]
        require(len(fill_value) >= min(channels, 3) and channels <= 4, "fillValue must be RGB")
        otherwise = constant(np.array(colour[:channels]), "float32")
    else:
        otherwise = fill((), fill_value)
    batch, row, column = (iota(image.shape[:3], axis) for axis in range(3))
    middle_x, middle_y = width * float(center[0]), height * float(center[1])
    right, down = column - middle_x, row - middle_y
    sine, cosine = math.sin(radians), math.cos(radians)
    x = _snapped(right * cosine - down * sine + middle_x, "nearest")
    y = _snapped(right * sine + down * cosine + middle_y, "nearest")
    return _warped(image, batch, y, x, _inside(y, height) & _inside(x, width), otherwise)


def _folded_in(coordinate: Node, length: int, mode: FillMode) -> Node:
    """Bring a coordinate towards the image. Sampling clamps what is still outside."""
    if mode == "reflect":
        phase = modulo(coordinate, 2 * length)
        return where(phase >= length, 2 * length - 1 - phase, phase)
    if mode == "wrap" and length > 1:
        before = coordinate + (floor(-coordinate / (length - 1)) + 1) * length
        after = coordinate - floor(coordinate / (length - 1)) * length
        return where(coordinate < 0, before, where(coordinate > length - 1, after, coordinate))
    return coordinate


@group.op("transform")
def transform(
    image: Float32,
    transforms: Float32,
    interpolation: Method = "nearest",
    fill_mode: FillMode = "constant",
    fill_value: float = 0,
    output_shape: Ints | None = None,
) -> Node:
    require_rank(image, "image", 4)
    count, height, width, _ = image.shape
    require(
        transforms.shape in ((1, 8), (count, 8)),
        f"transforms must be [1,8] or [{count},8], not {show(transforms.shape)}",
    )
    size = (height, width) if output_shape is None else checked_shape(output_shape)
    require_length(size, 2, "outputShape")
    batch, row, column = (iota((count, *size), axis) for axis in range(3))
    terms = [_column(transforms, number) for number in range(8)]
    depth = terms[6] * column + terms[7] * row + 1
    x, y = (
        _folded_in((a * column + b * row + c) / depth, length, fill_mode)
        for (a, b, c), length in ((terms[:3], width), (terms[3:6], height))
    )
    x, y = _snapped(x, interpolation), _snapped(y, interpolation)
    if fill_mode == "constant":
        image = pad(image, ((0, 0), (1, 1), (1, 1), (0, 0)), fill_value)
        x, y = x + 1, y + 1
    return _warped(image, batch, y, x, cast(depth, "bool"), fill((), fill_value))
