"""Resizing, one axis after another. Each reads at places, and with weights, worked out here."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from playground.core.graph import Array
from playground.tensor.onnx.elements import INTS
from playground.tensor.onnx.table import Floats, Form, node
from playground.tensor.onnx.values import Value, constant, tf, where
from playground.tensor.ops.arguments import Ints, checked_shape, many_axes, require, require_length
from playground.tensor.primitives.estimate import ULP

# How far a coordinate may be off in float32, as a share of its axis's length.
COORDINATE_ERROR = 4 * ULP


@dataclass(frozen=True)
class _Stretch:
    """What becomes of one axis."""

    axis: int
    input: int
    output: int
    scale: float
    # The part of the input that `tf_crop_and_resize` takes, from 0 to 1.
    region: tuple[float, float]


@dataclass(frozen=True)
class Interpolation:
    mode: Literal["nearest", "linear", "bilinear", "cubic"] = "nearest"
    coordinate_transformation_mode: Literal[
        "half_pixel",
        "half_pixel_symmetric",
        "pytorch_half_pixel",
        "align_corners",
        "asymmetric",
        "tf_half_pixel_for_nn",
        "tf_crop_and_resize",
    ] = "half_pixel"
    nearest_mode: Literal["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"] = (
        "round_prefer_floor"
    )
    cubic_coeff_a: float = -0.75
    antialias: bool = False
    exclude_outside: bool = False
    extrapolation_value: float = 0

    @property
    def crops(self) -> bool:
        return self.coordinate_transformation_mode == "tf_crop_and_resize"

    def line(self, stretch: _Stretch) -> tuple[float, float]:
        """Where the first output lies in the input, and how far apart the outputs are there."""
        step, last = 1 / stretch.scale, stretch.input - 1
        match self.coordinate_transformation_mode:
            case "asymmetric":
                return 0, step
            case "tf_half_pixel_for_nn":
                return step / 2, step
            case "half_pixel_symmetric":
                return (stretch.input - stretch.output * step + step - 1) / 2, step
            case "align_corners":
                return 0, last / max(stretch.output - 1, 1)
            case "pytorch_half_pixel" if stretch.output == 1:
                return 0, step
            case "tf_crop_and_resize":
                start, end = (edge * last for edge in stretch.region)
                if stretch.output == 1:
                    return (start + end) / 2, 0
                return start, (end - start) / (stretch.output - 1)
        return (step - 1) / 2, step


def _cubic_weights(distances: Array, a: float) -> Array:
    near = ((a + 2) * distances - (a + 3)) * distances**2 + 1
    far = ((distances - 5) * distances + 8) * distances * a - 4 * a
    return np.where(distances <= 1, near, np.where(distances < 2, far, 0))


_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda at: np.ceil(at - 0.5),
    "round_prefer_ceil": lambda at: np.floor(at + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


def _read(rows: Value, places: Array) -> Value:
    return tf.gather(rows, constant(places.clip(0, rows.shape[1] - 1), "int32"), 1)


def _nearest(rows: Value, at: Array, step: float, rounding: Callable[[Array], Array]) -> Value:
    places = rounding(at.astype(np.float32))
    taken = _read(rows, places)
    reach = COORDINATE_ERROR * rows.shape[1]
    lower, upper = rounding(at - reach), rounding(at + reach)
    is_power_of_two = math.frexp(step)[0] in (0, 0.5)
    if is_power_of_two or (lower == upper).all():
        return taken
    # No float holds this step, so a coordinate on the border of two pixels may fall in either.
    rival = _read(rows, np.where(lower == places, upper, lower))
    return taken.doubted(1 + ULP, rival - taken)


def _blended(rows: Value, at: Array, scale: float, how: Interpolation) -> Value:
    widening = max(1 / scale, 1) if how.antialias else 1
    radius = math.ceil((2 if how.mode == "cubic" else 1) * widening)
    checked_shape([2 * radius * at.size])
    places = np.floor(at)[:, None] + np.arange(1 - radius, radius + 1)
    distances = np.abs(places - at[:, None]) / widening
    weights = np.maximum(1 - distances, 0)
    if how.mode == "cubic":
        weights = _cubic_weights(distances, how.cubic_coeff_a)
    if how.exclude_outside:
        weights = np.where((places >= 0) & (places < rows.shape[1]), weights, 0)
    totals = weights.sum(1, keepdims=True)
    weights = weights / np.where(totals == 0, 1, totals)
    # An engine works out the coordinates in float32, which moves every weight a little.
    reach = COORDINATE_ERROR * rows.shape[1]
    slack = 2 * reach / widening
    blend = tf.sum(_read(rows, places) * constant(weights[..., None]).doubted(slack), 2)
    lower, upper = np.floor(at - reach), np.floor(at + reach)
    if (lower == upper).all():
        return blend
    # A coordinate on a pixel may fall on its other side, where there is one more tap.
    beyond = np.where(lower < np.floor(at), lower + 1 - radius, upper + radius)
    return blend.doubted(slack, _read(rows, beyond))


def _stretched(x: Value, stretch: _Stretch, how: Interpolation) -> Value:
    start, step = how.line(stretch)
    at = start + step * np.arange(stretch.output)
    rows = x.around(stretch.axis, stretch.axis)
    if how.mode == "nearest":
        rows = _nearest(rows, at, step, _ROUNDINGS[how.nearest_mode])
    else:
        rows = _blended(rows, at, stretch.scale, how)
    return rows.in_place_of(x, stretch.axis)


def _extrapolated(x: Value, stretch: _Stretch, how: Interpolation) -> Value:
    start, step = how.line(stretch)
    at = (start + step * np.arange(stretch.output)).astype(np.float32)
    outside = (at < 0) | (at > stretch.input - 1)
    if not outside.any():
        return x
    return where(constant(outside, "bool").along(stretch.axis, x.rank), how.extrapolation_value, x)


def _stretches(
    x: Value, axes: list[int], roi: Floats, scales: Floats, sizes: Ints, policy: str
) -> list[_Stretch]:
    require(bool(scales) != bool(sizes), "it takes either scales or sizes")
    require_length(scales or sizes, len(axes), "scales" if scales else "sizes")
    require(min(scales or sizes) > 0, "scales and sizes must be positive")
    lengths = np.array([x.shape[axis] for axis in axes])
    if scales:
        factors = np.array(scales)
        outputs = np.floor(np.float32(factors) * np.float32(lengths))
    elif policy == "stretch":
        factors, outputs = np.array(sizes) / lengths, np.array(sizes)
    else:
        common = (min if policy == "not_larger" else max)(np.array(sizes) / lengths)
        factors, outputs = np.full(len(axes), common), np.floor(common * lengths + 0.5)
    counts = checked_shape([int(output) for output in outputs])
    regions = zip(roi[: len(axes)], roi[len(axes) :], strict=True) if roi else [(0, 1)] * len(axes)
    return list(map(_Stretch, axes, lengths.tolist(), counts, factors.tolist(), regions))


@node("Resize")
def resize(
    x: Value,
    roi: Floats = (),
    scales: Floats = (),
    sizes: Ints = (),
    *,
    how: Interpolation,
    axes: Ints | None = None,
    keep_aspect_ratio_policy: Literal["stretch", "not_larger", "not_smaller"] = "stretch",
    form: Form,
) -> Value:
    if form.opset < 11:
        # Its second input was the scales.
        return upsample(x, roi, how=how)
    chosen = many_axes(axes, x.node)
    stretches = _stretches(
        x, chosen, roi if how.crops else (), scales, sizes, keep_aspect_ratio_policy
    )
    return _resized(x, stretches, lambda _: how)


@node("Upsample")
def upsample(x: Value, scales: Floats, *, how: Interpolation) -> Value:
    def rule(stretch: _Stretch) -> Interpolation:
        old = replace(how, coordinate_transformation_mode="asymmetric", nearest_mode="floor")
        return replace(old, nearest_mode="ceil") if stretch.scale < 1 else old

    return _resized(x, _stretches(x, list(range(x.rank)), (), scales, (), "stretch"), rule)


def _resized(
    x: Value, stretches: list[_Stretch], rule: Callable[[_Stretch], Interpolation]
) -> Value:
    changed = [each for each in stretches if (each.scale, each.region) != (1, (0, 1))]
    blends = any(rule(each).mode != "nearest" for each in changed)
    result = x.cast("float32") if blends else x
    for stretch in changed:
        result = _stretched(result, stretch, rule(stretch))
    for stretch in changed:
        if rule(stretch).crops:
            result = _extrapolated(result, stretch, rule(stretch))
    if result.dtype == x.dtype:
        return result
    # ONNX does not say how a blend becomes an int, and engines differ.
    held = INTS[x.element]
    whole = tf.clipByValue(tf.round(result), held.lowest, held.highest).cast(x.dtype)
    return whole.doubted(1)
