"""The quantised ops of the domain com.microsoft."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from playground.tensor.onnx.elements import UnsupportedError
from playground.tensor.onnx.nodes.indexing import gather
from playground.tensor.onnx.nodes.linalg import mat_mul, swapped
from playground.tensor.onnx.nodes.pooling import average_pool, global_average_pool
from playground.tensor.onnx.nodes.quantisation import (
    dequantise,
    integer_mat_mul,
    quantise_dynamically,
    quantised,
)
from playground.tensor.onnx.nodes.recurrent import Recurrence, long_short_term
from playground.tensor.onnx.nodes.windows import Sliding
from playground.tensor.onnx.table import node
from playground.tensor.onnx.values import Value, concat, constant, tf
from playground.tensor.ops.arguments import one_axis, require
from playground.tensor.primitives.estimate import ULP

# An engine folds the zero points into one constant, and so rounds at the size of a whole byte.
_FOLDING_ERROR = 1024 * ULP
# Seven deviations of a rounding, in units of its largest size.
_DEVIATIONS = 7 / 3**0.5


def _requantised(x: Value, scale: Value, zero_point: Value | None, like: Value) -> Value:
    ratio = (x / scale.reshape()).doubted(_FOLDING_ERROR)
    return quantised(ratio, zero_point and zero_point.reshape(), like.element)


def _register_binary(name: str, function: Callable[[Value, Value], Value]) -> None:
    @node(f"microsoft.QLinear{name}")
    def binary(
        a: Value,
        a_scale: Value,
        a_zero_point: Value | None,
        b: Value,
        b_scale: Value,
        b_zero_point: Value | None,
        scale: Value,
        zero_point: Value | None = None,
    ) -> Value:
        result = function(
            dequantise(a, a_scale, a_zero_point), dequantise(b, b_scale, b_zero_point)
        )
        return _requantised(result, scale, zero_point, a)


_register_binary("Add", tf.add)
_register_binary("Mul", tf.mul)


@node("microsoft.QLinearSigmoid")
def sigmoid(
    x: Value,
    x_scale: Value,
    x_zero_point: Value | None,
    scale: Value,
    zero_point: Value | None = None,
) -> Value:
    return _requantised(tf.sigmoid(dequantise(x, x_scale, x_zero_point)), scale, zero_point, x)


@node("microsoft.QLinearLeakyRelu")
def leaky_relu(
    x: Value,
    x_scale: Value,
    x_zero_point: Value | None,
    scale: Value,
    zero_point: Value | None = None,
    *,
    alpha: float = 0.01,
) -> Value:
    result = tf.leakyRelu(dequantise(x, x_scale, x_zero_point), alpha)
    return _requantised(result, scale, zero_point, x)


@node("microsoft.QLinearSoftmax")
def softmax(
    x: Value,
    x_scale: Value,
    x_zero_point: Value | None,
    scale: Value,
    zero_point: Value,
    *,
    axis: int = -1,
    opset: int = 13,
) -> Value:
    floats, axis = dequantise(x, x_scale, x_zero_point), one_axis(axis, x.node)
    rows = floats.around(axis, axis if opset >= 13 else x.rank - 1).move_axis(1, 2)
    # An engine multiplies by the whole part of 1 / scale.
    shares = tf.softmax(rows).move_axis(2, 1).reshape(*x.shape)
    return _requantised(shares.doubted(1, shares * scale.reshape()), scale, zero_point, x)


@node("microsoft.QLinearConcat")
def join(scale: Value, zero_point: Value, *triples: Value, axis: int) -> Value:
    parts = zip(triples[::3], triples[1::3], triples[2::3], strict=True)
    whole = concat([dequantise(*part) for part in parts], axis)
    return _requantised(whole, scale, zero_point, triples[0])


@node("microsoft.QGemm")
def gemm(
    a: Value,
    a_scale: Value,
    a_zero_point: Value,
    b: Value,
    b_scale: Value,
    b_zero_point: Value,
    c: Value | None = None,
    scale: Value | None = None,
    zero_point: Value | None = None,
    *,
    alpha: float = 1,
    trans_a: bool = False,
    trans_b: bool = False,
) -> Value:
    left, right = swapped(a) if trans_a else a, swapped(b) if trans_b else b
    sums = integer_mat_mul(left, right, a_zero_point, b_zero_point).plus(c)
    result = sums.cast("float32") * (a_scale * b_scale * alpha)
    return _requantised(result, scale, zero_point, zero_point or a) if scale else result


@node("microsoft.QLinearAveragePool microsoft.QLinearGlobalAveragePool")
def pool(
    x: Value,
    x_scale: Value,
    x_zero_point: Value | None,
    scale: Value,
    zero_point: Value | None = None,
    *,
    sliding: Sliding,
    count_include_pad: bool = False,
    channels_last: bool = False,
) -> Value:
    images = dequantise(x, x_scale, x_zero_point).move_axis(-1 if channels_last else 1, 1)
    if sliding.kernel_shape:
        means = average_pool(images, sliding=sliding, count_include_pad=count_include_pad)
    else:
        means = global_average_pool(images)
    return _requantised(means.move_axis(1, -1 if channels_last else 1), scale, zero_point, x)


@node("microsoft.MatMulIntegerToFloat")
def integer_mat_mul_to_float(
    a: Value,
    b: Value,
    a_scale: Value,
    b_scale: Value,
    a_zero_point: Value | None = None,
    b_zero_point: Value | None = None,
    bias: Value | None = None,
) -> Value:
    sums = integer_mat_mul(a, b, a_zero_point, b_zero_point).cast("float32")
    return (sums * (a_scale * b_scale)).plus(bias)


def _through_bytes(x: Value) -> Value:
    return dequantise(*quantise_dynamically(x))


@node("microsoft.DynamicQuantizeMatMul")
def dynamic_mat_mul(
    a: Value, b: Value, b_scale: Value, b_zero_point: Value | None = None, bias: Value | None = None
) -> Value:
    return mat_mul(_through_bytes(a), dequantise(b, b_scale, b_zero_point, axis=-1)).plus(bias)


@dataclass(frozen=True)
class _QuantisedRecurrence(Recurrence):
    # One tie that falls the other way moves a state by a whole level of a byte.
    state_error: ClassVar[float] = 2.0**-5

    def operand(self, x: Value) -> Value:
        return _through_bytes(x)


@node("microsoft.DynamicQuantizeLSTM")
def dynamic_lstm(
    x: Value,
    w: Value,
    r: Value,
    b: Value | None,
    sequence_lens: Value | None,
    initial_h: Value | None,
    initial_c: Value | None,
    p: Value | None,
    w_scale: Value,
    w_zero_point: Value,
    r_scale: Value,
    r_zero_point: Value,
    *,
    how: _QuantisedRecurrence,
    input_forget: bool = False,
) -> list[Value]:
    def weights(whole: Value, scale: Value, zero_point: Value) -> Value:
        centred = whole.move_axis(1, 2) - zero_point.around(1, zero_point.rank - 1)
        return centred.cast("float32") * scale.around(1, scale.rank - 1)

    w, r = weights(w, w_scale, w_zero_point), weights(r, r_scale, r_zero_point)
    given = b, sequence_lens, initial_h, initial_c, p
    return long_short_term(x, w, r, *given, how=how, input_forget=input_forget)


def _unpacked(packed: Value, rows: int, bits: int) -> Value:
    """As [rows, values], from bytes whose lowest bits come first."""
    shifts = constant([1 << shift for shift in range(0, 8, bits)], "int32")
    return (packed.reshape(packed.size, 1) // shifts % (1 << bits)).reshape(rows, -1)


def _gain(weights: Value) -> Value:
    """How far each row magnifies its inputs' roundings: those that all agree, and those at random.

    In a long row the worst case is as large as the product itself.
    """
    spread = tf.sqrt(tf.sum(tf.square(weights), 1)) * _DEVIATIONS
    return (tf.abs(tf.sum(weights, 1)) + spread).at_most(tf.sum(tf.abs(weights), 1))


@node("microsoft.MatMulNBits")
def packed_mat_mul(
    a: Value,
    b: Value,
    scales: Value,
    zero_points: Value | None = None,
    g_idx: Value | None = None,
    bias: Value | None = None,
    *,
    k: int,
    n: int,
    block_size: int,
    bits: int = 4,
    accuracy_level: int = 0,
) -> Value:
    if g_idx:
        raise UnsupportedError("its blocks are given by indices")
    require(bits in (2, 4, 8), f"bits must be 2, 4 or 8, not {bits}")
    blocks = -(-k // block_size)
    levels = _unpacked(b, n, bits).reshape(n, blocks, block_size).cast("float32")
    if zero_points and zero_points.dtype == "int32":
        zero_points = _unpacked(zero_points, n, bits).narrow(1, 0, blocks).cast("float32")
    centred = levels - (zero_points.reshape(n, blocks, 1) if zero_points else 1 << (bits - 1))
    weights = (centred * scales.reshape(n, blocks, 1)).reshape(n, -1).narrow(1, 0, k)
    rows = a.reshape(a.size // k, k)
    product = tf.matMul(rows, weights, False, True)
    if accuracy_level > 1:
        # The node lets an engine round A to as few as eight bits, by half a level of 127.
        product = product.doubted(1 / 254, tf.max(tf.abs(rows), 1, True) * _gain(weights))
    return product.plus(bias).reshape(*a.shape[:-1], n)


@node("microsoft.GatherBlockQuantized")
def packed_gather(
    table: Value,
    indices: Value,
    scales: Value,
    zero_points: Value | None = None,
    *,
    gather_axis: int = 0,
    quantize_axis: int = 1,
    block_size: int = 128,
    bits: int = 4,
) -> Value:
    if gather_axis or table.rank != 2 or quantize_axis not in (1, -1):
        raise UnsupportedError("its table is not of rows in blocks")

    def rows_of(x: Value) -> Value:
        rows = gather(x, indices.reshape(indices.size))
        return _unpacked(rows, indices.size, bits) if x.element == "uint8" else rows

    factors = rows_of(scales).typed(scales.element)
    middle = 1 << (bits - 1) if table.element == "uint8" else 0
    offsets = rows_of(zero_points) if zero_points else tf.fill(factors.shape, middle, "int32")
    offsets = offsets.narrow(1, 0, factors.shape[1])
    values = dequantise(rows_of(table), factors, offsets, block_size=block_size)
    return values.reshape(*indices.shape, values.shape[1]).typed(scales.element)
