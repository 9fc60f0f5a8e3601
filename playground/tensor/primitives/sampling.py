"""Reading images of [batch, height, width, channels] between their pixels."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from playground.core.graph import Array
from playground.tensor import simd
from playground.tensor.primitives.estimate import (
    ULP,
    Bound,
    Estimate,
    Rounding,
    all_finite,
    magnitudes,
)
from playground.tensor.primitives.kernel import Kernel, aligned, lines
from playground.tensor.primitives.node import Box, Node, Partition, Span, rows_of, shape_of
from playground.tensor.primitives.view import leading

# `corners` are the indices of the top left, top right, bottom left and bottom right values.
_BLENDED = """T{lanes} blended{lanes}(ivec4 corners, vec2 shares) {{
    T{lanes} upper = blend{lanes}(image{lanes}(corners.x), image{lanes}(corners.y), shares.x);
    T{lanes} lower = blend{lanes}(image{lanes}(corners.z), image{lanes}(corners.w), shares.x);
    return blend{lanes}(upper, lower, shares.y);
}}"""
_BLENDS = {f"blended{lanes}": _BLENDED.format(lanes=lanes) for lanes in ("", 4)}
_CORNERS = """
    ivec2 rowStarts = (batch * IN_HEIGHT + ivec2(top, bottom)) * IN_WIDTH;
    ivec4 corners = (rowStarts.xxyy + ivec2(left, right).xyxy) * CHANNELS;
"""
_CORNERS_OF = lines(
    """ivec4 cornersOf(int pixel, out vec2 shares) {
    int batch = pixel;
    int outX = peel(batch, OUT_WIDTH);
    int outY = peel(batch, OUT_HEIGHT);
    int top = minimum(rescale(outY, STEP_Y, START_Y, UNIT_Y, shares.y), IN_HEIGHT - 1);
    int left = minimum(rescale(outX, STEP_X, START_X, UNIT_X, shares.x), IN_WIDTH - 1);
    int bottom = minimum(top + 1, IN_HEIGHT - 1);
    int right = minimum(left + 1, IN_WIDTH - 1);
    """,
    _CORNERS,
    "return corners;",
    "}",
)
_LOCATE_PIXEL = """
    int pixel = index;
    int channel = peel(pixel, CHANNELS);
    vec2 shares;
    ivec4 corners = cornersOf(pixel, shares) + channel;
"""
# With two channels or more, a texel's lanes lie in two pixels at most.
_LOCATE_NEXT_PIXEL = """
    vec2 nextShares;
    ivec4 nextCorners = cornersOf(pixel + 1, nextShares);
    T4 lanes;
"""
_NEXT_LANE = """
    channel++;
    corners = channel == CHANNELS ? nextCorners : corners + 1;
    shares = channel == CHANNELS ? nextShares : shares;
"""
_BLEND_ULPS = 8


def _blend(a: Array, b: Array, fraction: Array) -> Array:
    mixed: Array = a * (1 - fraction) + b * fraction
    return mixed if all_finite(mixed) else np.where(fraction == 0, a, mixed)


def _takes(image: Array) -> bool:
    """The loops read two channels at a time."""
    return image.shape[-1] > 1 and simd.takes(image, dtype=image.dtype)


def _along(axis: int, values: Array, channels: int) -> Array:
    """To broadcast over an image. NumPy is slow where it must do that for a few channels."""
    return values[:, None, None] if axis == 1 else values[:, None].repeat(channels, 1)


def _bilinear(image: Array, down: Sequence[Array], across: Sequence[Array]) -> Array:
    """Each axis has what `Scale.locate` gives."""
    if _takes(image):
        return simd.over_image("blendImage", image, down, across)
    for axis, (first, second, fraction) in (1, down), (2, across):
        shares = _along(axis, fraction, image.shape[3])
        image = _blend(image.take(first, axis), image.take(second, axis), shares)
    return image


def _neighbourhood(image: Array, rows: Array, columns: Array) -> Array:
    """The largest absolute value within one pixel of each crossing of these rows and columns."""
    if _takes(image):
        return simd.over_image("largestInImage", image, [rows], [columns])
    for axis, positions in (1, rows), (2, columns):
        near = (np.take(image, positions + shift, axis, mode="clip") for shift in (-1, 0, 1))
        image = functools.reduce(np.maximum, map(np.abs, near))
    return np.asarray(image, np.float64)


def _add_along_both(image: Array, down: Array, across: Array) -> None:
    """In place: a term for each row, and one for each column."""
    line = _along(2, across, image.shape[3])
    if simd.takes_dense(image, np.float64):
        simd.run("addAlongBoth", image, *image.shape[:2], line.size, down, line)
    else:
        image += down[:, None, None] + line


def _steepest(image: Array, axis: int) -> float:
    """How much a value can change when a coordinate moves by one pixel."""
    if _takes(image):
        return simd.measure(simd.for_dtype("steepest", image), image, *simd.around(image, axis))
    return float(magnitudes(np.diff(np.asarray(image, np.float64), axis=axis)).max(initial=0.0))


def _blend_error(image: Estimate, rows: Array, columns: Array) -> Array:
    """Of a blend that touches these pixels. It is NaN beside a NaN, which tf.js may spread."""
    error = _neighbourhood(image.value, rows, columns)
    error *= _BLEND_ULPS * ULP
    return error if image.exact else error + _neighbourhood(image.errors, rows, columns)


@dataclass(frozen=True)
class Scale:
    """Output position p reads input position (p * step + start) / unit, in exact integers."""

    step: int
    start: int
    unit: int
    # The first output, for a block that has only some.
    first: int = 0

    @staticmethod
    def reduced(step: int, start: int, unit: int) -> "Scale":
        common = math.gcd(step, start, unit)
        return Scale(step // common, start // common, unit // common)

    def locate(self, outputs: int, inputs: int) -> tuple[Array, Array, Array]:
        """For each output: the input at or before it, the one after, and how far between."""
        positions = np.arange(self.first, self.first + outputs, dtype=np.int64)
        scaled = np.maximum(positions * self.step + self.start, 0)
        before, rest = np.divmod(scaled, self.unit)
        first, second = (np.minimum(at, inputs - 1).astype(np.intp) for at in (before, before + 1))
        return first, second, rest / self.unit

    def slip(self, outputs: int) -> Array:
        """How far each position may be off where it is computed in floats, as tf.js does."""
        if self.unit.bit_count() == 1 and (self.first + outputs) * self.step < 2**23:
            return np.zeros(outputs)
        return (np.arange(outputs) + self.first + 1) * (self.step / self.unit * 3 * ULP)

    def sizes(self, letter: str) -> dict[str, int]:
        parts = {"STEP": self.step, "START": self.start, "UNIT": self.unit}
        return {f"{name}_{letter}": value for name, value in parts.items()}


@dataclass(frozen=True, eq=False, repr=False)
class Resize(Node):
    scales: tuple[Scale, Scale]
    bilinear: bool

    @functools.cached_property
    def _located(self) -> dict[int, tuple[Array, Array, Array]]:
        """By axis."""
        return {
            axis: scale.locate(self.shape[axis], self.inputs[0].shape[axis])
            for axis, scale in enumerate(self.scales, 1)
        }

    @property
    def takes_float32(self) -> bool:
        return self.bilinear

    @property
    def cut_axes(self) -> int:
        return 2

    def cut(self, box: Box) -> Node:
        (down, across), image = self.scales, leading(self.inputs[0], box[0])
        down = replace(down, first=box[1].start)
        return replace(self, inputs=(image,), shape=shape_of(box), scales=(down, across))

    def _nearest(self, image: Array) -> Array:
        return image.take(self._located[1][0], 1).take(self._located[2][0], 2)

    def compute(self, inputs: Sequence[Array]) -> Array:
        image = inputs[0]
        if not self.bilinear:
            return self._nearest(image)
        return _bilinear(image, self._located[1], self._located[2])

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        image = inputs[0]
        if self.bilinear:
            error = _blend_error(image, self._located[1][0], self._located[2][0])
        else:
            error = self._nearest(image.errors)
        down, across = (self._slip_error(image.value, axis) for axis in (1, 2))
        if down.any() or across.any():
            _add_along_both(error, down, across)
        return error

    def _slip_error(self, image: Array, axis: int) -> Array:
        """For each output along the axis, what it costs that its position may be off."""
        scale = self.scales[axis - 1]
        slip = scale.slip(self.shape[axis])
        if not self.bilinear:
            # A position that falls on the edge between two pixels may take either.
            fraction = self._located[axis][2]
            slip = (np.minimum(fraction, 1 - fraction) < slip).astype(np.float64)
            slip[0] *= scale.first > 0
        return slip * _steepest(image, axis) if slip.any() else slip

    @property
    def partition(self) -> Partition:
        return Partition((0,))

    def kernel(self, *, baked: bool) -> Kernel:
        _, height, width, channels = self.inputs[0].shape
        read = ("blended{}(corners, shares)" if self.bilinear else "image{}(corners.x)").format
        texel = None
        if baked and aligned(channels):
            texel = lines(_LOCATE_PIXEL, f"return {read(4)};")
        elif baked and channels > 1:
            each_lane = _NEXT_LANE.join(f"lanes.{lane} = {read('')};" for lane in "xyzw")
            texel = lines(_LOCATE_PIXEL, _LOCATE_NEXT_PIXEL, each_lane, "return lanes;")
        return Kernel(
            "resize",
            ("image",),
            lines(_LOCATE_PIXEL, f"return {read('')};"),
            texel,
            {"IN_HEIGHT": height, "IN_WIDTH": width, "CHANNELS": channels}
            | {"OUT_HEIGHT": self.shape[1], "OUT_WIDTH": self.shape[2]}
            | self.scales[0].sizes("Y")
            | self.scales[1].sizes("X"),
            helpers={"cornersOf": _CORNERS_OF, **_BLENDS},
        )


@dataclass(frozen=True, eq=False, repr=False)
class Sample(Node):
    """Bilinear reads at points given as batch, y and x, clamped to the image; NaN counts as 0."""

    def _corners(self, points: Sequence[Array]) -> tuple[list[Array], list[Array], list[Array]]:
        clamped = [
            np.clip(np.nan_to_num(at.reshape(-1)), 0, length - 1)
            for at, length in zip(points, self.inputs[0].shape, strict=False)
        ]
        return (
            [np.floor(at).astype(np.intp) for at in clamped],
            [np.ceil(at).astype(np.intp) for at in clamped],
            [(at - np.floor(at))[:, None] for at in clamped],
        )

    def compute(self, inputs: Sequence[Array]) -> Array:
        image, *points = inputs
        (batch, top, left), (_, bottom, right), (_, down, across) = self._corners(points)
        rows = (
            _blend(image[batch, y, left], image[batch, y, right], across) for y in (top, bottom)
        )
        return _blend(next(rows), next(rows), down)

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        image, batch, y, x = inputs
        everywhere = _blend_error(image, *map(np.arange, image.value.shape[1:3]))
        error = everywhere[tuple(self._corners([batch.value, y.value, x.value])[0])]
        for axis, coordinate in (1, y), (2, x):
            error = error + coordinate.errors.reshape(-1, 1) * _steepest(image.value, axis)
        return np.asarray(error)

    @property
    def partition(self) -> Partition:
        return Partition((0,))

    def reach(self, span: Span) -> list[Span]:
        points = rows_of(span, self.shape[-1], 1)
        return [(0, self.inputs[0].size), points, points, points]

    def kernel(self, *, baked: bool) -> Kernel:
        _, height, width, channels = self.inputs[0].shape
        locate = """
            int point = index;
            int channel = peel(point, CHANNELS);
            int batch = batches(point);
            float y = clampCoordinate(ys(point), IN_HEIGHT);
            float x = clampCoordinate(xs(point), IN_WIDTH);
            int top = int(y);
            int left = int(x);
            int bottom = int(ceil(y));
            int right = int(ceil(x));
        """
        return Kernel(
            "interpolate",
            ("image", "batches", "ys", "xs"),
            lines(locate, _CORNERS, "return blended(corners + channel, fract(vec2(x, y)));"),
            sizes={"IN_HEIGHT": height, "IN_WIDTH": width, "CHANNELS": channels},
            helpers=_BLENDS,
        )


def sample(image: Node, batch: Node, y: Node, x: Node) -> Node:
    """The points' three nodes have one shape; the result has the channels after it."""
    channels = image.shape[-1]
    return Sample((image, batch, y, x), (y.size, channels), "float32").reshape(*y.shape, channels)
