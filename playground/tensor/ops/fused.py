"""A product, a bias and an activation in one op, and here in one shader."""

from typing import Literal, TypeAlias

from playground.core.errors import InvalidInputError
from playground.tensor.ops.arguments import Float32, Raw, require
from playground.tensor.ops.binary import prelu
from playground.tensor.ops.convolution import conv2d, depthwise_conv2d
from playground.tensor.ops.linalg import mat_mul
from playground.tensor.ops.registry import Group
from playground.tensor.ops.unary import elu, leaky_relu, relu, relu6, sigmoid
from playground.tensor.ops.windows import ImageFormat, Padding, RoundingMode, Sizes
from playground.tensor.primitives.arithmetic import cast
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.view import show

group = Group("Fused", prefix="fused.")

Activation: TypeAlias = Literal["linear", "relu", "prelu", "elu", "relu6", "leakyrelu", "sigmoid"]


def _finished(
    product: Node, bias: Node | None, activation: Activation, weights: Node | None, alpha: float
) -> Node:
    x = product if bias is None else product + bias
    if activation == "prelu":
        if weights is None:
            raise InvalidInputError("prelu needs preluActivationWeights")
        x = prelu(x, weights)
    elif activation == "leakyrelu":
        x = leaky_relu(x, alpha)
    elif activation in ("elu", "sigmoid"):
        x = (elu if activation == "elu" else sigmoid)(cast(x, "float32"))
    elif activation != "linear":
        x = (relu if activation == "relu" else relu6)(x)
    require(
        x.size == product.size,
        f"the bias or weights would broadcast {show(product.shape)} to {show(x.shape)}",
    )
    return x.reshape(*product.shape)


@group.op("conv2d")
def fused_conv2d(
    *,
    x: Float32,
    filter: Float32,
    strides: Sizes,
    pad: Padding,
    data_format: ImageFormat = "NHWC",
    dilations: Sizes = (1, 1),
    dim_rounding_mode: RoundingMode = None,
    bias: Node | None = None,
    activation: Activation = "linear",
    prelu_activation_weights: Node | None = None,
    leakyrelu_alpha: float = 0.2,
) -> Node:
    product = conv2d(x, filter, strides, pad, data_format, dilations, dim_rounding_mode)
    weights = prelu_activation_weights
    if data_format == "NCHW":
        require(bias is None or bias.rank <= 1, "for NCHW, bias must be a scalar or a vector")
        bias, weights = (
            given.reshape(given.size, 1, 1) if given and given.rank == 1 else given
            for given in (bias, weights)
        )
    return _finished(product, bias, activation, weights, leakyrelu_alpha)


@group.op("depthwiseConv2d")
def fused_depthwise_conv2d(
    *,
    x: Float32,
    filter: Float32,
    strides: Sizes,
    pad: Padding,
    data_format: Raw = "NHWC",
    dilations: Sizes = (1, 1),
    dim_rounding_mode: RoundingMode = None,
    bias: Node | None = None,
    activation: Activation = "linear",
    prelu_activation_weights: Node | None = None,
    leakyrelu_alpha: float = 0.2,
) -> Node:
    """tf.js takes any dataFormat, and puts the channels last whatever it says."""
    product = depthwise_conv2d(x, filter, strides, pad, "NHWC", dilations, dim_rounding_mode)
    return _finished(product, bias, activation, prelu_activation_weights, leakyrelu_alpha)


@group.op("matMul")
def fused_mat_mul(
    *,
    a: Node,
    b: Node,
    transpose_a: bool = False,
    transpose_b: bool = False,
    bias: Node | None = None,
    activation: Activation = "linear",
    prelu_activation_weights: Node | None = None,
    leakyrelu_alpha: float = 0.2,
) -> Node:
    product = mat_mul(a, b, transpose_a, transpose_b)
    return _finished(product, bias, activation, prelu_activation_weights, leakyrelu_alpha)
