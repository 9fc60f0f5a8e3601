"""Elementwise ops of one tensor. Their GLSL functions are in shaders/."""

import math
from collections.abc import Callable

import numpy as np

from playground.core.graph import Array, DType
from playground.tensor.ops.arguments import Bool, Float32, require, require_dtype
from playground.tensor.ops.registry import Group
from playground.tensor.primitives import arithmetic
from playground.tensor.primitives.arithmetic import (
    Elementwise,
    cast,
    clip,
    equal,
    exact,
    on_int64,
    where,
)
from playground.tensor.primitives.elementwise import Function, Reference
from playground.tensor.primitives.estimate import ULP, Estimate, exponential
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.sources import fill

group = Group("Unary")

# What GPUs promise, from the GLSL ES and Vulkan specifications. Our own functions do better, but
# the same bounds judge tf.js, which calls the built-ins.
_SINE_ERROR = 2.0**-11
_ARC_ULPS = 4096
# Near zero, formulas such as exp(x) - 1 and log(1 + x) keep only an absolute accuracy.
_NEAR_ZERO = 2.0**-20
_SELU_SCALE = 1.0507009873554805
_SELU_SCALE_ALPHA = 1.7580993408473768


def _exp_error(result: Array, x: Array) -> Array:
    return np.asarray(result * x * (2 * ULP))


def _carried_by_exp(result: Array, x: Estimate) -> Array:
    return np.asarray(exponential(x.value + x.error) - result)


def _angle_error(_: Array, x: Array) -> Array:
    """Taking whole turns off a large angle rounds it. Past the cap, the result is of no use."""
    return np.asarray(np.minimum(np.abs(x) * (2 * ULP), 2.0**-5))


def _tan_error(result: Array, x: Array) -> Array:
    return np.asarray((1 + result * result) * (_SINE_ERROR + _angle_error(result, x)))


def _erf(x: Array) -> Array:
    return np.asarray(np.frompyfunc(math.erf, 1, 1)(x), np.float64)


def _keeping_dtype(name: str, function: Callable[[Node], Node]) -> Callable[[Node], Node]:
    """As in tf.js, an int32 tensor gives an int32 result, truncated."""

    @group.op(name, chained=True)
    def build(x: Node) -> Node:
        return cast(function(x), x.dtype)

    return build


def _floats_only(name: str, function: Callable[[Node], Node]) -> Callable[[Node], Node]:
    @group.op(name, chained=True)
    def build(x: Float32) -> Node:
        return function(x)

    return build


def _real(
    glsl: str,
    reference: Reference,
    ulps: float = 0,
    absolute: float = 0,
    extra: Reference | None = None,
) -> Elementwise:
    return Elementwise(Function(f"{glsl}Value", reference, f"{glsl}({{0}})", ulps, absolute, extra))


def _signed(name: str, reference: Reference, on_floats: str, on_ints: str) -> Elementwise:
    return Elementwise(
        Function(name, reference, on_floats), Function(name, on_int64(reference), on_ints)
    )


_exp = Elementwise(
    Function(
        "exponentialValue",
        exponential,
        "exponential({0})",
        ulps=8,
        extra_error=_exp_error,
        carried=_carried_by_exp,
    )
)
_expm1 = _real("expMinusOne", np.expm1, 8, _NEAR_ZERO, _exp_error)
_softplus = _real("softplus", lambda x: np.logaddexp(x, 0), 32, _NEAR_ZERO)
_round = _real("roundHalfEven", np.rint)
_sign = exact("direction", lambda x: (x > 0) * 1.0 - (x < 0), "signOf({0})")

abs_ = _keeping_dtype("abs", _signed("magnitude", np.abs, "abs({0})", "{0} < 0 ? 0 - {0} : {0}"))
neg = _keeping_dtype("neg", _signed("negated", np.negative, "-{0}", "0 - {0}"))
square = _keeping_dtype("square", lambda x: x * x)
relu = _keeping_dtype("relu", lambda x: arithmetic.maximum(x, 0))
relu6 = _keeping_dtype("relu6", lambda x: clip(x, 0, 6))
round_ = _keeping_dtype("round", lambda x: _round(x) if x.dtype == "float32" else x)
_keeping_dtype("sign", _sign)
_keeping_dtype("reciprocal", lambda x: 1 / x)
floor = _floats_only("floor", _real("floor", np.floor))
_floats_only("ceil", _real("ceil", np.ceil))
sqrt = _floats_only("sqrt", _real("squareRoot", np.sqrt, 6))
rsqrt = _floats_only("rsqrt", _real("inverseRoot", lambda x: 1 / np.sqrt(x), 4))

log = _floats_only("log", _real("logarithm", np.log, 4, _NEAR_ZERO))
log1p = _keeping_dtype("log1p", _real("logOnePlus", np.log1p, 8, _NEAR_ZERO))
_keeping_dtype("expm1", _expm1)
_keeping_dtype("softplus", _softplus)
_keeping_dtype("logSigmoid", lambda x: -_softplus(-x))
sigmoid = _floats_only(
    "sigmoid", _real("sigmoid", lambda x: np.exp(-np.logaddexp(0, -x)), 12, 2.0**-120, _exp_error)
)
elu = _floats_only("elu", lambda x: where(x < 0, _expm1(x), x))
_keeping_dtype("selu", lambda x: where(x < 0, _SELU_SCALE_ALPHA * _expm1(x), _SELU_SCALE * x))

_floats_only("sin", _real("sine", np.sin, 4, _SINE_ERROR, _angle_error))
cos = _floats_only("cos", _real("cosine", np.cos, 4, _SINE_ERROR, _angle_error))
_floats_only("tan", _real("tangent", np.tan, 8, extra=_tan_error))
_keeping_dtype("asin", _real("arcSine", np.arcsin, _ARC_ULPS, _SINE_ERROR))
_keeping_dtype("acos", _real("arcCosine", np.arccos, _ARC_ULPS, _SINE_ERROR))
_keeping_dtype("atan", _real("arcTangent", np.arctan, _ARC_ULPS, _NEAR_ZERO))

_keeping_dtype("sinh", _real("hyperbolicSine", np.sinh, 16, _NEAR_ZERO, _exp_error))
_floats_only("cosh", _real("hyperbolicCosine", np.cosh, 16, extra=_exp_error))
tanh = _floats_only("tanh", _real("hyperbolicTangent", np.tanh, 16, _NEAR_ZERO))
_keeping_dtype("asinh", _real("areaSine", np.arcsinh, 256, 16 * _NEAR_ZERO))
_keeping_dtype("acosh", _real("areaCosine", np.arccosh, 256, 16 * _NEAR_ZERO))
_keeping_dtype("atanh", _real("areaTangent", np.arctanh, 16, 2 * _NEAR_ZERO))


@group.op("exp", chained=True)
def exp(x: Node) -> Node:
    return _exp(x)


@group.op("erf", chained=True)
def erf(x: Node) -> Node:
    require_dtype(x, "x", "float32", "int32")
    return _real("errorFunction", _erf, 8, 2 * _NEAR_ZERO)(x)


@group.op("step", chained=True)
def step(x: Node, alpha: float = 0) -> Node:
    return cast(where(arithmetic.is_nan(x), x, where(x > 0, 1.0, float(alpha))), x.dtype)


@group.op("leakyRelu", chained=True)
def leaky_relu(x: Node, alpha: float = 0.2) -> Node:
    return where(x < 0, x * float(alpha), x)


@group.op("clipByValue", chained=True)
def clip_by_value(x: Node, clip_value_min: float, clip_value_max: float) -> Node:
    low, high = clip_value_min, clip_value_max
    require(low <= high, f"the minimum {low:g} is above the maximum {high:g}")
    if low == high:
        return fill(x.shape, low, x.dtype)
    if x.dtype == "float32":
        return clip(x, low, high)
    whole_low, whole_high = (int(min(max(bound, -(2**31)), 2**31 - 1)) for bound in (low, high))
    return cast(clip(x, whole_low, whole_high), x.dtype)


@group.op("isNaN", chained=True)
def is_nan(x: Node) -> Node:
    return arithmetic.is_nan(x)


@group.op("isInf", chained=True)
def is_inf(x: Node) -> Node:
    return equal(abs_(x), math.inf)


@group.op("isFinite", chained=True)
def is_finite(x: Node) -> Node:
    return abs_(x) < math.inf


@group.op("logicalNot", chained=True)
def logical_not(x: Bool) -> Node:
    return arithmetic.logical_not(x)


@group.op("cast", chained=True)
def cast_(x: Node, dtype: DType) -> Node:
    return cast(x, dtype)
