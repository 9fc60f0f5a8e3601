"""Brings values that were computed as float32 or int32 into a narrower type."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from playground.core.errors import DeviceLimitError
from playground.core.graph import Array
from playground.core.kinds import FindingKind
from playground.tensor.onnx.elements import INTS, SMALL_FLOATS, FloatFormat, dtype_of
from playground.tensor.onnx.values import Value, constant, tf, where
from playground.tensor.primitives.bounds import unwrapped
from playground.tensor.primitives.estimate import INT32_MAX, INT32_MIN


def narrowed(x: Value, element: str, *, saturates: bool = False) -> Value:
    """Ints wrap, and floats go to the nearest number that the type has."""
    if element in SMALL_FLOATS:
        return _nearest(x, SMALL_FLOATS[element], saturates=saturates)
    if element not in INTS or INTS[element].bits >= 32:
        return x
    lowest, count = INTS[element].lowest, 1 << INTS[element].bits
    return (x - lowest) % count + lowest if lowest else x % count


def within_int32(ints: Value, floats: Value, element: str) -> Value:
    """For a type that is wider than int32. `floats` is the same work, done with no wrapping."""
    return replace(ints, node=unwrapped(ints.node, floats.node, is_signed=INTS[element].is_signed))


def grown(result: Value, element: str, on_floats: Callable[[], Value]) -> Value:
    """For a result that may have outgrown its type. `on_floats` does the same work on floats."""
    if element in INTS and INTS[element].is_wide:
        return within_int32(result, on_floats(), element)
    return narrowed(result, element)


def require_int32(values: Array, element: str) -> None:
    if element in INTS and ((values < INT32_MIN) | (values > INT32_MAX)).any():
        message = f"the {element} {max(values.flat, key=abs):,.0f} is beyond int32"
        raise DeviceLimitError(message, FindingKind.INT_RANGE)


def typed_constant(values: Array, element: str) -> Value:
    require_int32(values, element)
    return constant(values, dtype_of(element)).typed(element)


def powers_of_two(sizes: Value, least: int, greatest: int) -> tuple[Value, Value]:
    """The power of two at or below each size, within these exponents, and its place among them."""
    powers = 2.0 ** np.arange(least, greatest + 1)
    place = tf.upperBound(constant(powers[1:]), sizes.reshape(sizes.size)).reshape(*sizes.shape)
    return tf.gather(constant(powers), place), place


def _nearest(x: Value, format: FloatFormat, *, saturates: bool) -> Value:
    exponents = range(format.least_exponent, math.floor(math.log2(format.largest)) + 1)
    power, place = powers_of_two(tf.abs(x), exponents[0], exponents[-1])
    # A GPU multiplies by a power of two exactly, but need not divide by one so.
    scales = constant(2.0 ** (format.fraction_bits - np.array(exponents)))
    rounded = tf.round(x * tf.gather(scales, place)) * (power * 2.0**-format.fraction_bits)
    overflow = format.largest if saturates or format.overflow is None else format.overflow
    return where(tf.abs(rounded) > format.largest, tf.sign(x) * overflow, rounded)
