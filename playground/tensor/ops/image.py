"""Resizing images and converting their colours."""

from typing import Literal

from playground.tensor.ops.arguments import (
    Float32,
    Ints,
    checked_shape,
    require,
    require_dtype,
    require_length,
    require_min_rank,
    require_rank,
)
from playground.tensor.ops.gathering import bincount
from playground.tensor.ops.reduction import max_, min_, sum_
from playground.tensor.ops.registry import Group
from playground.tensor.ops.unary import round_, square
from playground.tensor.ops.windows import batched, shaped_like
from playground.tensor.primitives.arithmetic import cast, equal, where
from playground.tensor.primitives.folds import SUM
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.reduce import scan
from playground.tensor.primitives.sampling import Resize, Scale
from playground.tensor.primitives.sources import fill, iota
from playground.tensor.primitives.view import broadcast, flip, narrow, show

group = Group("Image", prefix="image.")

_LUMA = (0.2989, 0.587, 0.114)
_LEVELS = 256


def scale_between(
    inputs: int, outputs: int, *, corners: bool, centres: bool, bilinear: bool
) -> Scale:
    span, unit = (inputs - 1, outputs - 1) if corners and outputs > 1 else (inputs, outputs)
    # In half pixels. Centres start half an output pixel in; a blend then measures from the centre
    # of an input pixel, while with aligned corners the nearest pixel is found by rounding.
    start = span if centres else 0
    start += -unit * centres if bilinear else unit * corners
    return Scale.reduced(2 * span, start, 2 * unit)


def _resized(images: Node, size: Ints, *, corners: bool, centres: bool, bilinear: bool) -> Node:
    x = batched(images, 2)
    require_length(checked_shape(size), 2, "size")
    require(not (corners and centres), "alignCorners and halfPixelCenters cannot both be true")
    shape = (x.shape[0], *size, x.shape[3])
    if 0 in shape:
        return shaped_like(images, fill(shape, 0, x.dtype))
    require(x.size, f"an empty image of {show(images.shape)} cannot be resized")
    down, across = (
        scale_between(
            x.shape[axis], shape[axis], corners=corners, centres=centres, bilinear=bilinear
        )
        for axis in (1, 2)
    )
    return shaped_like(images, Resize((x,), shape, x.dtype, (down, across), bilinear))


@group.op("resizeBilinear", chained=True)
def resize_bilinear(
    images: Node, size: Ints, align_corners: bool = False, half_pixel_centers: bool = False
) -> Node:
    images = cast(images, "float32")
    return _resized(images, size, corners=align_corners, centres=half_pixel_centers, bilinear=True)


@group.op("resizeNearestNeighbor", chained=True)
def resize_nearest_neighbor(
    images: Node, size: Ints, align_corners: bool = False, half_pixel_centers: bool = False
) -> Node:
    require_dtype(images, "images", "float32", "int32")
    return _resized(images, size, corners=align_corners, centres=half_pixel_centers, bilinear=False)


@group.op("flipLeftRight")
def flip_left_right(image: Float32) -> Node:
    require_rank(image, "image", 4)
    return flip(image, [2])


def _require_channels(image: Node, *counts: int) -> None:
    require_min_rank(image, "image", 2)
    wanted = " or ".join(map(str, counts))
    require(image.shape[-1] in counts, f"the last size of {show(image.shape)} must be {wanted}")


@group.op("grayscaleToRGB")
def grayscale_to_rgb(image: Node) -> Node:
    _require_channels(image, 1)
    return broadcast(image, (*image.shape[:-1], 3))


def _luma(image: Node) -> Node:
    red, green, blue = (narrow(image, -1, at, at + 1) * weight for at, weight in enumerate(_LUMA))
    return red + green + blue


@group.op("rgbToGrayscale")
def rgb_to_grayscale(image: Node) -> Node:
    _require_channels(image, 3)
    return cast(_luma(image), image.dtype)


def _otsu_level(gray: Node) -> Node:
    """The first level that best separates the histogram's two sides, or -1 if none does."""
    counts = bincount(cast(round_(gray), "int32"), fill((0,), 0), _LEVELS)
    levels = iota((_LEVELS,))
    dark, dark_total = (scan(SUM, x, 0, exclusive=False) for x in (counts, counts * levels))
    light, light_total = sum_(counts) - dark, sum_(counts * levels) - dark_total
    spread = dark * light * square(dark_total / dark - light_total / light)
    spread = where((dark > 0) & (light > 0), spread, 0)
    best = max_(spread)
    return where(best > 0, min_(where(equal(spread, best), levels, _LEVELS)), -1)


@group.op("threshold")
def threshold(
    image: Node,
    method: Literal["binary", "otsu"] = "binary",
    inverted: bool = False,
    thresh_value: float = 0.5,
) -> Node:
    require_rank(image, "image", 3)
    _require_channels(image, 1, 3)
    require_dtype(image, "image", "float32", "int32")
    gray = _luma(image) if image.shape[2] == 3 else image
    level = _otsu_level(gray) if method == "otsu" else fill((), thresh_value) * 255
    return where(gray <= level if inverted else gray > level, 255, 0)
