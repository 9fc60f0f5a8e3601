"""Elementwise ops of several tensors, with broadcasting and dtype promotion."""

from collections.abc import Callable

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Array
from playground.tensor.ops.arguments import Bool, require, require_dtype, require_same_shape
from playground.tensor.ops.registry import Group, kernel
from playground.tensor.primitives import arithmetic
from playground.tensor.primitives.arithmetic import (
    Elementwise,
    cast,
    equal,
    on_int64,
    promote,
    where,
)
from playground.tensor.primitives.elementwise import Function
from playground.tensor.primitives.estimate import ULP, Estimate
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.sources import fill

group = Group("Binary and logical")


def _register(name: str, function: Callable[[Node, Node], Node]) -> None:
    @group.op(name, chained=True)
    def build(a: Node, b: Node) -> Node:
        return function(a, b)


def _register_promoting(name: str, function: Callable[[Node, Node], Node]) -> None:
    _register(name, lambda a, b: cast(function(a, b), promote(a.dtype, b.dtype)))


def _register_logical(name: str, function: Callable[[Node, Node], Node]) -> None:
    @group.op(name, chained=True)
    def build(a: Bool, b: Bool) -> Node:
        return function(a, b)


def _power(base: Array, exponent: Array) -> Array:
    """JavaScript, unlike C, leaves ±1 to a non-finite power undefined."""
    return np.where((np.abs(base) == 1) & ~np.isfinite(exponent), np.nan, np.power(base, exponent))


def _power_error(result: Array, base: Array, exponent: Array) -> Array:
    """That of exp2(exponent * log2(base))."""
    return np.asarray(result * exponent * (np.abs(np.log2(np.abs(base))) + 1) * (6 * ULP))


def _int_power(base: Array, exponent: Array) -> Array:
    reciprocal = np.where(np.abs(base) == 1, base ** (exponent % 2), 0)
    return np.where(exponent < 0, reciprocal, base ** np.maximum(exponent, 0))


def _modulo(a: Array, b: Array) -> Array:
    rest = np.fmod(a, b)
    lifted = np.where(np.isfinite(b), np.where(rest == 0, rest, rest + b), np.nan)
    return np.where((a < 0) == (b < 0), rest, lifted)


def _near_whole(quotient: Array) -> Array:
    """Where a rounded division may fall on the other side of a whole number."""
    return np.asarray(np.abs(quotient - np.rint(quotient)) <= 4 * ULP * np.abs(quotient))


def _modulo_error(result: Array, a: Array, b: Array) -> Array:
    """That of a - b * floor(a / b), which is how GLSL defines it. Next to b, zero is honest."""
    wraps = (_near_whole(a / b) & (a != 0)) | (np.abs(result - b) <= ULP * np.abs(b))
    return np.asarray(np.abs(a) * (2 * ULP) + np.where(wraps, np.abs(b), 0))


def _carried_by_modulo(result: Array, a: Estimate, b: Estimate) -> Array:
    """As where float16 rounds a literal divisor. The result may wrap anywhere within the errors."""
    divisor = np.abs(b.value)
    shift = a.error + (np.abs(a.value / divisor) + 1) * b.error
    wraps = (np.abs(result) < shift) | (np.abs(result) + shift > divisor)
    return np.where(wraps, divisor + b.error, shift)


def _floor_quotient_error(result: Array, a: Array, b: Array) -> Array:
    inexact = (a / b != result) | (np.abs(result) > 2**22)
    return np.where(_near_whole(a / b) & inexact, 1 + 4 * ULP * np.abs(result), 0)


power = Elementwise(
    Function("raised", _power, "power({0}, {1})", 16, extra_error=_power_error, jumps=True),
    Function("raised", on_int64(_int_power), "intPower({0}, {1})"),
)
modulo = Elementwise(
    Function(
        "remainder",
        _modulo,
        "floorRemainder({0}, {1})",
        1,
        extra_error=_modulo_error,
        carried=_carried_by_modulo,
    ),
    arithmetic.int_remainder.on_ints,
)
_floor_quotient = Elementwise(
    Function(
        "floored",
        lambda a, b: np.floor(a / b),
        "floorDivide({0}, {1})",
        extra_error=_floor_quotient_error,
    ),
    arithmetic.int_quotient.on_ints,
)
_angle = Elementwise(Function("angle", np.arctan2, "arcTangent2({0}, {1})", 4096, 2.0**-20))
_common_bits = Elementwise(None, Function("bits", on_int64(np.bitwise_and), "bitwiseAnd({0}, {1})"))


def div(a: Node, b: Node) -> Node:
    return _floor_quotient(a, b) if promote(a.dtype, b.dtype) == "int32" else a / b


def squared_difference(a: Node, b: Node) -> Node:
    difference = a - b
    return difference * difference


_register_promoting("add", arithmetic.add)
_register_promoting("sub", arithmetic.subtract)
_register_promoting("mul", arithmetic.multiply)
_register_promoting("div", div)
_register_promoting("divNoNan", lambda a, b: where(equal(b, 0), 0, div(a, b)))
_register_promoting("mod", modulo)
_register_promoting("pow", power)
_register_promoting("atan2", _angle)
_register_promoting("squaredDifference", squared_difference)
_register("floorDiv", lambda a, b: cast(_floor_quotient(a, b), "int32"))
_register("maximum", arithmetic.maximum)
_register("minimum", arithmetic.minimum)

_register("equal", equal)
_register("notEqual", lambda a, b: arithmetic.logical_not(equal(a, b)))
_register("less", lambda a, b: a < b)
_register("lessEqual", lambda a, b: a <= b)
_register("greater", lambda a, b: a > b)
_register("greaterEqual", lambda a, b: a >= b)

_register_logical("logicalAnd", arithmetic.logical_and)
_register_logical("logicalOr", arithmetic.logical_or)
_register_logical("logicalXor", lambda a, b: arithmetic.logical_not(equal(a, b)))


@group.op("bitwiseAnd")
def bitwise_and(x: Node, y: Node) -> Node:
    require_same_shape(x, y)
    require_dtype(x, "x", "int32")
    require_dtype(y, "y", "int32")
    return _common_bits(x, y)


@group.op("prelu", chained=True)
def prelu(x: Node, alpha: Node) -> Node:
    return cast(where(x < 0, x * alpha, x), "float32")


@group.op("where")
def where_(condition: Bool, a: Node, b: Node) -> Node:
    return where(condition, a, b)


@kernel("Select")
def select_rows(condition: Bool, t: Node, e: Node) -> Node:
    """Unlike `tf.where`, it lays a vector of conditions along the first axis."""
    return where(condition.reshape(*condition.shape, *[1] * (t.rank - condition.rank)), t, e)


@group.op("addN")
def add_n(tensors: tuple[Node, ...]) -> Node:
    require(tensors, "it needs at least one tensor")
    total = tensors[0]
    for tensor in tensors[1:]:
        require_dtype(tensor, "every tensor", tensors[0].dtype)
        require_same_shape(tensors[0], tensor)
        total = total + tensor
    return cast(total, tensors[0].dtype)


@group.op("movingAverage")
def moving_average(
    v: Node, x: Node, decay: Node, step: Node | None = None, zero_debias: bool = True
) -> Node:
    require_dtype(x, "x", v.dtype)
    require_same_shape(v, x)
    update = (x - v) * (fill((), 1) - decay)
    if zero_debias:
        if step is None:
            raise InvalidInputError("zeroDebias needs a step")
        update = update / (1 - power(decay, step))
    return v + update
