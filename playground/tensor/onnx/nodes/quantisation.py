"""Quantised tensors. Only a value next to a tie may round either way; all else is exact."""

from playground.tensor.onnx.elements import INTS, element_numbered
from playground.tensor.onnx.formats import narrowed
from playground.tensor.onnx.nodes.convolution import convolution
from playground.tensor.onnx.nodes.linalg import mat_mul
from playground.tensor.onnx.nodes.windows import Sliding
from playground.tensor.onnx.table import node
from playground.tensor.onnx.values import Value, positions, tf, where
from playground.tensor.ops.arguments import one_axis
from playground.tensor.primitives.estimate import FLOAT16_ULP


def _spread(parameter: Value, x: Value, axis: int, block_size: int = 0) -> Value:
    """A scale or zero point for the whole of x, for each place along an axis, or for each block."""
    if parameter.size == 1:
        return parameter.reshape()
    axis = one_axis(axis, x.node)
    if not block_size:
        return parameter.along(axis, x.rank)
    return tf.gather(parameter, positions(x.shape[axis]) // block_size, axis)


def _centred(x: Value, zero_point: Value | None, axis: int) -> Value:
    if zero_point is None:
        return x
    return x - (_spread(zero_point, x, axis) if zero_point.rank <= 1 else zero_point)


def quantised(ratio: Value, zero_point: Value | None, element: str) -> Value:
    """The zero point is added as an int, lest the bound of a float sum reach the next level."""
    held = INTS[element]
    span = held.highest - held.lowest
    levels = tf.clipByValue(tf.round(ratio.single()), -span, span).cast("int32")
    return levels.plus(zero_point).at_least(held.lowest).at_most(held.highest).typed(element)


@node("QuantizeLinear microsoft.QuantizeLinear")
def quantise(
    x: Value,
    scale: Value,
    zero_point: Value | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: bool = True,
) -> Value:
    stated = element_numbered(output_dtype) if output_dtype else "uint8"
    element = zero_point.element if zero_point else stated
    ratio = x.cast("float32") / _spread(scale, x, axis, block_size).cast("float32")
    zero_point = zero_point and _spread(zero_point, x, axis, block_size)
    if (element_numbered(precision) if precision else scale.element) == "float16":
        ratio = ratio.doubted(FLOAT16_ULP, ratio)
    if element in INTS:
        return quantised(ratio, zero_point, element)
    return narrowed(ratio.plus(zero_point), element, saturates=saturate).typed(element)


@node("DequantizeLinear microsoft.DequantizeLinear")
def dequantise(
    x: Value,
    scale: Value,
    zero_point: Value | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> Value:
    centred = x - _spread(zero_point, x, axis, block_size) if zero_point else x
    result = centred.cast("float32") * _spread(scale, x, axis, block_size)
    return result.typed(element_numbered(output_dtype) if output_dtype else scale.element)


@node("DynamicQuantizeLinear")
def quantise_dynamically(x: Value) -> list[Value]:
    low, high = tf.min(x).at_most(0), tf.max(x).at_least(0)
    scale = where(low.equals(high), 1, (high - low).single() / 255).single()
    zero_point = quantised(-low / scale, None, "uint8")
    return [quantised(x / scale, zero_point, "uint8"), scale, zero_point]


@node("MatMulInteger")
def integer_mat_mul(
    a: Value, b: Value, a_zero_point: Value | None = None, b_zero_point: Value | None = None
) -> Value:
    return mat_mul(_centred(a, a_zero_point, -2), _centred(b, b_zero_point, -1)).typed("int32")


@node("QLinearMatMul")
def quantised_mat_mul(
    a: Value,
    a_scale: Value,
    a_zero_point: Value,
    b: Value,
    b_scale: Value,
    b_zero_point: Value,
    y_scale: Value,
    y_zero_point: Value,
) -> Value:
    sums = integer_mat_mul(a, b, a_zero_point, b_zero_point).cast("float32")
    by_row, by_column = (
        _spread(scale, sums, axis) if scale.rank <= 1 else scale
        for scale, axis in ((a_scale, -2), (b_scale, -1))
    )
    ratio = sums * (by_row * by_column / y_scale.reshape())
    return quantised(ratio, y_zero_point.reshape(), y_zero_point.element)


@node("ConvInteger")
def integer_convolution(
    x: Value,
    w: Value,
    x_zero_point: Value | None = None,
    w_zero_point: Value | None = None,
    *,
    sliding: Sliding,
    group: int = 1,
) -> Value:
    """In floats, which are exact while the products' magnitudes add up to 2^24 at most."""
    images = _centred(x, x_zero_point, 1).cast("float32")
    weights = _centred(w, w_zero_point, 0).cast("float32")
    return convolution(images, weights, sliding=sliding, group=group).cast("int32").typed("int32")


@node("QLinearConv")
def quantised_convolution(
    x: Value,
    x_scale: Value,
    x_zero_point: Value,
    w: Value,
    w_scale: Value,
    w_zero_point: Value,
    y_scale: Value,
    y_zero_point: Value,
    bias: Value | None = None,
    *,
    sliding: Sliding,
    group: int = 1,
) -> Value:
    sums = integer_convolution(x, w, x_zero_point, w_zero_point, sliding=sliding, group=group)
    sums = sums.plus(bias and bias.along(1, sums.rank))
    factor = x_scale.reshape() * _spread(w_scale, sums, 1) / y_scale.reshape()
    return quantised(sums.cast("float32") * factor, y_zero_point.reshape(), y_zero_point.element)
