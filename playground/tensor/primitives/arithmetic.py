"""Broadcasting, dtype promotion, and the elementwise functions that other code builds on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from playground.core.graph import Array, DType
from playground.tensor import simd
from playground.tensor.primitives.elementwise import Function, Map, Reference, mapped
from playground.tensor.primitives.estimate import (
    INT32_MAX,
    INT32_MIN,
    Bound,
    Estimate,
    added,
    magnitudes,
    wrap_int32,
)
from playground.tensor.primitives.node import Node, Operand
from playground.tensor.primitives.sources import Fill, as_dtype, fill
from playground.tensor.primitives.view import View, broadcast, broadcast_shapes

_WIDEST_FIRST: tuple[DType, ...] = ("float32", "int32", "bool")


def _carried_into_int(_: Array, x: Estimate) -> Bound:
    """An uncertain value that wraps may land anywhere."""
    low, middle, high = (np.trunc(x.value + side * x.error) for side in (-1, 0, 1))
    reach = magnitudes(np.maximum(middle - low, high - middle))
    wraps = (reach > 0) & ((low < INT32_MIN) | (high > INT32_MAX))
    return np.where(wraps | np.isinf(x.error), 2.0**32, reach)


_TO_FLOAT = Function("asFloat", lambda x: x.astype(np.float32), "float({0})")
_TO_INT = Function(
    "asInt", lambda x: as_dtype(x, "int32"), "truncateToInt({0})", carried=_carried_into_int
)
_TO_BOOL = Function("asBool", lambda x: x != 0, "isZero({0}) ? 0 : 1", jumps=True)
_COPY = Function("copy", lambda x: x, "{0}")
# An uncertain bool is probed at -1, 1, 0 and 2, so truth is "above a half".
_WHERE = Function(
    "chosen", lambda c, a, b: np.asarray(np.where(c > 0.5, a, b)), "{0} != 0 ? {1} : {2}"
)


def promote(*dtypes: DType) -> DType:
    return min(dtypes, key=_WIDEST_FIRST.index)


def cast(x: Node, dtype: DType) -> Node:
    if x.dtype == dtype:
        return x
    if isinstance(x, Fill):
        return fill(x.shape, x.value, dtype)
    if (x.dtype, dtype) == ("bool", "int32"):
        return mapped(_COPY, dtype, x)
    return mapped({"float32": _TO_FLOAT, "int32": _TO_INT, "bool": _TO_BOOL}[dtype], dtype, x)


def copy(x: Node) -> Node:
    return mapped(_COPY, x.dtype, x)


def _as_node(operand: Operand) -> Node:
    if isinstance(operand, Node):
        return operand
    return fill((), operand, "int32" if isinstance(operand, int) else "float32")


def _together(nodes: list[Node]) -> list[Node]:
    shape = broadcast_shapes(*(node.shape for node in nodes))
    return [broadcast(node, shape) for node in nodes]


@dataclass(frozen=True)
class Elementwise:
    """Call it on nodes and numbers. It works on ints if it can and all are; else on floats."""

    on_floats: Function | None
    on_ints: Function | None = None
    result: DType | None = None

    def __call__(self, *operands: Operand) -> Node:
        floats = any(
            x.dtype == "float32" if isinstance(x, Node) else isinstance(x, float) for x in operands
        )
        dtype: DType = "float32" if floats or not self.on_ints else "int32"
        function = self.on_floats if dtype == "float32" else self.on_ints
        if function is None:
            raise TypeError("this function takes no floats")
        nodes = _together([x if isinstance(x, Node) else fill((), x, dtype) for x in operands])
        return mapped(function, self.result or dtype, *(cast(node, dtype) for node in nodes))


def on_int64(reference: Reference) -> Reference:
    """Compute without rounding, then wrap as the GPU's ints do."""
    return lambda *inputs: wrap_int32(reference(*(x.astype(np.int64) for x in inputs)))


def _ring(name: str, reference: Reference, glsl: str, carried: Callable[..., Bound]) -> Elementwise:
    return Elementwise(
        Function(name, reference, glsl, ulps=1, carried=carried),
        Function(name, on_int64(reference), glsl),
    )


def _carried_by_sum(_: Array, a: Estimate, b: Estimate) -> Bound:
    return added(a.error, b.error)


def _carried_by_product(_: Array, a: Estimate, b: Estimate) -> Bound:
    return added(*(x.error * np.abs(other.value) for x, other in ((a, b), (b, a)) if not x.exact))


def _carried_by_ratio(ratio: Array, a: Estimate, b: Estimate) -> Bound:
    if b.exact:
        return a.error / np.abs(b.value)
    nearest_to_zero = np.maximum(np.abs(b.value) - b.error, 0.0)
    return added(a.error, np.abs(ratio) * b.error) / nearest_to_zero


def exact(name: str, reference: Reference, glsl: str, result: DType | None = None) -> Elementwise:
    """A function that never rounds, with the same text for floats and ints."""
    function = Function(name, reference, glsl, jumps=result == "bool")
    return Elementwise(function, function, result)


def _extreme(name: str, ufunc: np.ufunc) -> Elementwise:
    """`maximum` or `minimum`, which is also its name in shaders/ and among the SIMD loops."""

    def reference(a: Array, b: Array) -> Array:
        return simd.each(ufunc.__name__, a, b) if simd.takes(a) else ufunc(a, b)

    def shift(value: Array, x: Estimate, other: Array) -> Array:
        if simd.takes(value):
            return simd.each(f"{ufunc.__name__}Shift", x.value, x.error, other)
        high, low = (ufunc(x.value + side * x.error, other) for side in (1, -1))
        return np.asarray(np.maximum(high - value, value - low))

    def carried(value: Array, a: Estimate, b: Estimate) -> Bound:
        return added(*(shift(value, x, y.value) for x, y in ((a, b), (b, a)) if not x.exact))

    function = Function(name, reference, ufunc.__name__ + "({0}, {1})", carried=carried)
    return Elementwise(function, function)


def _logical(name: str, reference: Reference, glsl: str) -> Elementwise:
    def on_truths(*inputs: Array) -> Array:
        return reference(*(x > 0.5 for x in inputs))

    return Elementwise(None, Function(name, on_truths, glsl), "bool")


def _floor_quotient(a: Array, b: Array) -> Array:
    return np.where(b == 0, 0, a // np.where(b == 0, 1, b))


def _floor_remainder(a: Array, b: Array) -> Array:
    return np.where(b == 0, 0, a % np.where(b == 0, 1, b))


add = _ring("sum", np.add, "{0} + {1}", _carried_by_sum)
subtract = _ring("difference", np.subtract, "{0} - {1}", _carried_by_sum)
multiply = _ring("product", np.multiply, "{0} * {1}", _carried_by_product)
_RATIO = Function(
    "ratio", np.divide, "divide({0}, {1})", ulps=3, jumps=True, carried=_carried_by_ratio
)
divide = Elementwise(_RATIO)
int_quotient = Elementwise(
    None, Function("floored", on_int64(_floor_quotient), "floorQuotient({0}, {1})")
)
int_remainder = Elementwise(
    None, Function("remainder", on_int64(_floor_remainder), "floorRemainder({0}, {1})")
)
maximum = _extreme("greatest", np.maximum)
minimum = _extreme("least", np.minimum)
less = exact("below", np.less, "int(isLess({0}, {1}))", "bool")
less_equal = exact("atMost", np.less_equal, "int(isAtMost({0}, {1}))", "bool")
equal = exact("same", np.equal, "int(isEqual({0}, {1}))", "bool")
is_nan = Elementwise(Function("missing", np.isnan, "int(isNan({0}))"), result="bool")
logical_and = _logical("both", np.logical_and, "{0} * {1}")
logical_or = _logical("either", np.logical_or, "maximum({0}, {1})")
logical_not = _logical("inverted", np.logical_not, "1 - {0}")


def where(condition: Node, a: Operand, b: Operand) -> Node:
    condition, *choices = _together([condition, _as_node(a), _as_node(b)])
    dtype = promote(*(choice.dtype for choice in choices))
    return mapped(_WHERE, dtype, condition, *(cast(choice, dtype) for choice in choices))


@dataclass(frozen=True, eq=False, repr=False)
class _Share(Map):
    """A shader multiplies by the total's reciprocal, which it finds once for all the parts."""

    def expand(self) -> Node | None:
        part, total = self.inputs
        if not isinstance(total, View):
            return None
        return part * replace(total, inputs=(1 / total.inputs[0],))


def share_of(part: Node, total: Node) -> Node:
    """`part / total`, for a total between 1 and 2^32, whose reciprocal loses nothing."""
    return _Share((part, broadcast(total, part.shape)), part.shape, "float32", _RATIO)


def clip(x: Node, low: Operand, high: Operand) -> Node:
    return minimum(maximum(x, low), high)
