"""Convolutions."""

from collections.abc import Callable
from typing import Literal

from playground.tensor.ops.arguments import (
    Float32,
    Ints,
    checked_shape,
    require,
    require_dtype,
    require_length,
    require_rank,
)
from playground.tensor.ops.registry import Group
from playground.tensor.ops.windows import (
    ImageFormat,
    Padding,
    RoundingMode,
    Sizes,
    batched,
    channels_last,
    sent_back,
    shaped_like,
    window_over,
)
from playground.tensor.primitives.arithmetic import cast
from playground.tensor.primitives.convolution import convolve, convolve_depthwise
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.pooling import Dilation, pooled_shape
from playground.tensor.primitives.view import move_axis, show
from playground.tensor.primitives.window import Window

group = Group("Convolution")


def _require_channels(x: Node, filter: Node, channels: int, axis: int) -> None:
    require(
        channels == filter.shape[axis],
        f"x {show(x.shape)} has {channels} channels,"
        f" but the filter {show(filter.shape)} takes {filter.shape[axis]}",
    )


def _forward(
    primitive: Callable[[Node, Node, Window], Node],
    x: Node,
    filter: Node,
    strides: Sizes,
    pad: Padding,
    data_format: str,
    dilations: Sizes,
    rounding: RoundingMode = None,
) -> Node:
    dimensions = len(data_format) - 2
    images = batched(x, dimensions, data_format)
    require_rank(filter, "filter", dimensions + 2)
    _require_channels(x, filter, images.shape[-1], -2)
    pad = channels_last(pad, data_format)
    window = window_over(images.shape[1:-1], filter.shape[:-2], strides, pad, dilations, rounding)
    result = primitive(cast(images, "float32"), cast(filter, "float32"), window)
    return shaped_like(x, cast(result, x.dtype), data_format)


@group.op("conv1d", chained=True)
def conv1d(
    x: Node,
    filter: Node,
    stride: int,
    pad: Padding,
    data_format: Literal["NWC"] = "NWC",
    dilation: int = 1,
    dim_rounding_mode: RoundingMode = None,
) -> Node:
    """As in tf.js, it is a conv2d on one row, so explicit padding has four pairs."""
    require_rank(filter, "filter", 3)
    require_dtype(x, "x", "float32")
    require_dtype(filter, "filter", "float32")
    batch, width, channels = batched(x, 1).shape
    row, kernel = x.reshape(batch, 1, width, channels), filter.reshape(1, *filter.shape)
    result = conv2d(row, kernel, (1, stride), pad, "NHWC", (1, dilation), dim_rounding_mode)
    require(result.shape[1] == 1, "tf.js cannot pad a conv1d by a number, or along its height")
    return shaped_like(x, result.reshape(batch, *result.shape[2:]))


@group.op("conv2d", chained=True)
def conv2d(
    x: Float32,
    filter: Float32,
    strides: Sizes,
    pad: Padding,
    data_format: ImageFormat = "NHWC",
    dilations: Sizes = (1, 1),
    dim_rounding_mode: RoundingMode = None,
) -> Node:
    return _forward(convolve, x, filter, strides, pad, data_format, dilations, dim_rounding_mode)


@group.op("conv3d")
def conv3d(
    x: Node,
    filter: Node,
    strides: Sizes,
    pad: Literal["same", "valid"] | int,
    data_format: Literal["NDHWC"] = "NDHWC",
    dilations: Sizes = (1, 1, 1),
) -> Node:
    return _forward(convolve, x, filter, strides, pad, data_format, dilations)


@group.op("depthwiseConv2d", chained=True)
def depthwise_conv2d(
    x: Float32,
    filter: Float32,
    strides: Sizes,
    pad: Padding,
    data_format: ImageFormat = "NHWC",
    dilations: Sizes = (1, 1),
    dim_rounding_mode: RoundingMode = None,
) -> Node:
    return _forward(
        convolve_depthwise, x, filter, strides, pad, data_format, dilations, dim_rounding_mode
    )


@group.op("separableConv2d", chained=True)
def separable_conv2d(
    x: Float32,
    depthwise_filter: Float32,
    pointwise_filter: Float32,
    strides: Sizes,
    pad: Padding,
    dilation: Sizes = (1, 1),
    data_format: Literal["NHWC"] = "NHWC",
) -> Node:
    require(
        pointwise_filter.shape[:2] == (1, 1),
        f"pointwiseFilter {show(pointwise_filter.shape)} must be 1×1",
    )
    spread = depthwise_conv2d(x, depthwise_filter, strides, pad, data_format, dilation)
    return conv2d(spread, pointwise_filter, 1, "valid")


def _transposed(
    dimensions: int,
    x: Node,
    filter: Node,
    output_shape: Ints,
    strides: Sizes,
    pad: Padding,
    rounding: RoundingMode = None,
) -> Node:
    images = batched(x, dimensions)
    require_rank(filter, "filter", dimensions + 2)
    require_length(checked_shape(output_shape), x.rank, "outputShape")
    _require_channels(x, filter, images.shape[-1], -1)
    batch, *space, channels = (1, *output_shape)[-dimensions - 2 :]
    require(
        (batch, channels) == (images.shape[0], filter.shape[-2]),
        f"outputShape {show(output_shape)} does not fit x {show(x.shape)}"
        f" and the filter {show(filter.shape)}",
    )
    forward = window_over(tuple(space), filter.shape[:-2], strides, pad, 1, rounding)
    images, window = sent_back(images, forward)
    weights = move_axis(cast(filter, "float32"), -1, -2)
    return shaped_like(x, convolve(cast(images, "float32"), weights, window))


@group.op("conv2dTranspose", chained=True)
def conv2d_transpose(
    x: Node,
    filter: Node,
    output_shape: Ints,
    strides: Sizes,
    pad: Padding,
    dim_rounding_mode: RoundingMode = None,
) -> Node:
    return _transposed(2, x, filter, output_shape, strides, pad, dim_rounding_mode)


@group.op("conv3dTranspose")
def conv3d_transpose(
    x: Node, filter: Node, output_shape: Ints, strides: Sizes, pad: Literal["same", "valid"]
) -> Node:
    return _transposed(3, x, filter, output_shape, strides, pad)


@group.op("dilation2d", chained=True)
def dilation2d(
    x: Node,
    filter: Node,
    strides: Sizes,
    pad: Literal["same", "valid"],
    dilations: Sizes = (1, 1),
    data_format: Literal["NHWC"] = "NHWC",
) -> Node:
    images = cast(batched(x, 2), "float32")
    require_rank(filter, "filter", 3)
    _require_channels(x, filter, images.shape[-1], -1)
    window = window_over(
        images.shape[1:3], filter.shape[:2], strides, pad, dilations, allow_both=True
    )
    inputs = images, cast(filter, "float32")
    result = Dilation(inputs, pooled_shape(images, window), "float32", window)
    return shaped_like(x, cast(result, x.dtype))
