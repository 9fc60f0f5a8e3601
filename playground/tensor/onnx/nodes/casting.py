"""Conversions between element types."""

import math
from dataclasses import dataclass
from typing import Literal

from playground.tensor.onnx.elements import INTS, dtype_of, element_numbered
from playground.tensor.onnx.formats import narrowed, powers_of_two, within_int32
from playground.tensor.onnx.table import node
from playground.tensor.onnx.values import Value, tf, where


@dataclass(frozen=True)
class Conversion:
    """How numbers become 8-bit floats."""

    saturate: bool = True
    round_mode: Literal["up", "down", "nearest"] = "up"


@node("Cast")
def cast(x: Value, *, to: int, conversion: Conversion) -> Value:
    return _converted(x, element_numbered(to), conversion)


@node("CastLike")
def cast_like(x: Value, target_type: Value, *, conversion: Conversion) -> Value:
    return _converted(x, target_type.element, conversion)


def _converted(x: Value, element: str, conversion: Conversion) -> Value:
    result = x.cast(dtype_of(element))
    if element == x.element or x.dtype == "bool":
        return result.typed(element)
    if element in INTS and INTS[element].is_wide:
        if x.dtype == "float32" or not INTS[element].is_signed:
            result = within_int32(result, x.cast("float32"), element)
    elif element in INTS and INTS[element].bits < 8 and x.dtype == "float32":
        # What does not fit is undefined, and zero in ONNX's own implementation.
        held = INTS[element]
        result = where((result >= held.lowest) & (result <= held.highest), result, 0)
    elif element == "float8_e8m0fnu":
        result = _as_power_of_two(result, conversion)
    else:
        saturates = conversion.saturate and element.startswith("float8")
        result = narrowed(result, element, saturates=saturates)
    return result.typed(element)


def _as_power_of_two(x: Value, conversion: Conversion) -> Value:
    """Its least value, 2^-127, is a denormal in float32, and so may be taken for zero."""
    lower, _ = powers_of_two(x, -127, 127)
    rises = x >= lower * 1.5 if conversion.round_mode == "nearest" else x > lower
    rounded = lower if conversion.round_mode == "down" else where(rises, lower * 2, lower)
    if conversion.saturate:
        return where(tf.isNaN(x), x, rounded.at_most(2.0**127))
    return where((x > 0) & (x <= 2.0**127), rounded, math.nan)
