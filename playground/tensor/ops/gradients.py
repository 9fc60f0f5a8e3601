"""The kernels that only gradients run."""

import math
from collections.abc import Callable
from dataclasses import replace

from playground.core.graph import Shape
from playground.tensor.ops.arguments import (
    Float32,
    Ints,
    checked_shape,
    require,
    require_length,
    require_rank,
    require_same_shape,
)
from playground.tensor.ops.binary import power
from playground.tensor.ops.convolution import conv2d_transpose
from playground.tensor.ops.image import scale_between
from playground.tensor.ops.normalisation import sum_nearby
from playground.tensor.ops.reduction import sum_
from playground.tensor.ops.registry import kernel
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
from playground.tensor.primitives.arithmetic import cast, equal, where
from playground.tensor.primitives.concat import pad_axis
from playground.tensor.primitives.convolution import convolve, convolve_depthwise
from playground.tensor.primitives.folds import MAX, SUM
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.ordering import ArgExtreme
from playground.tensor.primitives.pooling import PoolPosition, pool, pooled_shape
from playground.tensor.primitives.routing import unpool, unresize
from playground.tensor.primitives.sources import fill, iota
from playground.tensor.primitives.view import move_axis, permute, show, strides_of, view
from playground.tensor.primitives.window import Axis, Window


def _require_result(dy: Node, batch: int, window: Window, channels: int) -> None:
    shape = (batch, *window.result_space, channels)
    require(dy.shape == shape, f"dy must be {show(shape)}, not {show(dy.shape)}")


def _over_taps(window: Window) -> tuple[Axis, ...]:
    """A filter's gradient is a convolution too, in which outputs and taps change places."""
    return tuple(
        Axis(a.input, a.taps, a.output, a.dilation, a.stride, a.padding) for a in window.axes
    )


def _filter_gradient(x: Node, dy: Node, filter_shape: Ints, window: Window) -> Node:
    require(x.shape[-1] == filter_shape[-2], f"x {show(x.shape)} does not fit {show(filter_shape)}")
    _require_result(dy, x.shape[0], window, filter_shape[-1])
    channels_as_batch = permute(x, [x.rank - 1, *range(1, x.rank - 1), 0])
    result = convolve(channels_as_batch, move_axis(dy, 0, -2), Window(_over_taps(window)))
    return move_axis(result, 0, -2)


@kernel("Conv2DBackpropFilter")
def conv2d_filter_gradient(
    x: Float32,
    dy: Float32,
    filter_shape: Ints,
    strides: Sizes,
    pad: Padding,
    data_format: ImageFormat = "NHWC",
    dim_rounding_mode: RoundingMode = None,
) -> Node:
    require_length(checked_shape(filter_shape), 4, "filterShape")
    x, dy = (batched(each, 2, data_format) for each in (x, dy))
    pad = channels_last(pad, data_format)
    window = window_over(x.shape[1:3], filter_shape[:2], strides, pad, 1, dim_rounding_mode)
    return _filter_gradient(x, dy, filter_shape, window)


@kernel("Conv3DBackpropFilterV2")
def conv3d_filter_gradient(
    x: Float32, dy: Float32, filter_shape: Ints, strides: Sizes, pad: Padding
) -> Node:
    require_length(checked_shape(filter_shape), 5, "filterShape")
    require_rank(x, "x", 5)
    window = window_over(x.shape[1:4], filter_shape[:3], strides, pad)
    return _filter_gradient(x, dy, filter_shape, window)


@kernel("Conv2DBackpropInput")
def conv2d_input_gradient(
    dy: Float32,
    filter: Float32,
    input_shape: Ints,
    strides: Sizes,
    pad: Padding,
    data_format: ImageFormat = "NHWC",
    dim_rounding_mode: RoundingMode = None,
) -> Node:
    """`conv2dTranspose`, which cannot put the channels first."""
    require_length(input_shape, 4, "inputShape")
    if data_format == "NCHW":
        input_shape = (input_shape[0], *input_shape[2:], input_shape[1])
    images, pad = batched(dy, 2, data_format), channels_last(pad, data_format)
    result = conv2d_transpose(images, filter, input_shape, strides, pad, dim_rounding_mode)
    return shaped_like(dy, result, data_format)


@kernel("DepthwiseConv2dNativeBackpropFilter")
def depthwise_filter_gradient(
    x: Float32,
    dy: Float32,
    filter_shape: Ints,
    strides: Sizes,
    pad: Padding,
    dilations: Sizes = (1, 1),
    dim_rounding_mode: RoundingMode = None,
) -> Node:
    require_length(checked_shape(filter_shape), 4, "filterShape")
    require_rank(x, "x", 4)
    batch, (channels, multiplier) = x.shape[0], filter_shape[2:]
    require(x.shape[3] == channels, f"x {show(x.shape)} does not fit {show(filter_shape)}")
    window = window_over(x.shape[1:3], filter_shape[:2], strides, pad, dilations, dim_rounding_mode)
    _require_result(dy, batch, window, channels * multiplier)
    # The batch is one more axis to sum along.
    volume = Window((Axis(batch, 1, batch), *_over_taps(window)))
    weights = dy.reshape(*dy.shape[:3], channels, multiplier)
    return convolve_depthwise(x.reshape(1, *x.shape), weights, volume).reshape(*filter_shape)


@kernel("DepthwiseConv2dNativeBackpropInput")
def depthwise_input_gradient(
    dy: Float32,
    filter: Float32,
    input_shape: Ints,
    strides: Sizes,
    pad: Padding,
    dilations: Sizes = (1, 1),
    dim_rounding_mode: RoundingMode = None,
) -> Node:
    require_length(checked_shape(input_shape), 4, "inputShape")
    require_rank(filter, "filter", 4)
    *taps, channels, multiplier = filter.shape
    require(input_shape[3] == channels, f"{show(filter.shape)} does not fit {show(input_shape)}")
    window = window_over(input_shape[1:3], tuple(taps), strides, pad, dilations, dim_rounding_mode)
    _require_result(dy, input_shape[0], window, channels * multiplier)
    weights = filter.reshape(*taps, channels * multiplier, 1)
    spread = convolve_depthwise(dy, weights, replace(window, transposed=True))
    return spread if multiplier == 1 else sum_(spread.reshape(*input_shape, multiplier), -1)


def _average_gradient(dy: Node, x: Node, window: Window) -> Node:
    """Unlike the pool itself, tf.js's gradient counts the taps that fall in the padding."""
    require_rank(dy, "dy", x.rank)
    fits = (dy.shape[0], dy.shape[-1]) == (x.shape[0], x.shape[-1])
    require(fits, f"dy {show(dy.shape)} does not fit the input {show(x.shape)}")
    return pool(SUM, *sent_back(dy, window)) / window.taps


def _maximum_gradient(dy: Node, x: Node, window: Window) -> Node:
    _require_result(dy, x.shape[0], window, x.shape[-1])
    positions = PoolPosition((cast(x, "float32"),), pooled_shape(x, window), "int32", window)
    return unpool(dy, positions, window)


def _register_pool(name: str, rank: int, gradient: Callable[[Node, Node, Window], Node]) -> None:
    @kernel(name)
    def build(
        dy: Float32,
        input: Node,
        filter_size: Sizes,
        strides: Sizes,
        pad: Padding,
        dim_rounding_mode: RoundingMode = None,
    ) -> Node:
        require_rank(input, "input", rank)
        window = window_over(input.shape[1:-1], filter_size, strides, pad, 1, dim_rounding_mode)
        return gradient(dy, input, window)


_register_pool("AvgPoolGrad", 4, _average_gradient)
_register_pool("AvgPool3DGrad", 5, _average_gradient)
_register_pool("MaxPoolGrad", 4, _maximum_gradient)
_register_pool("MaxPool3DGrad", 5, _maximum_gradient)


def _patches(x: Node, window: Window, outside: float) -> Node:
    """As [pixels of the result, taps, channels]."""
    for number, axis in enumerate(window.axes, 1):
        needed = (axis.output - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1
        x = pad_axis(x, number, axis.padding, max(needed - axis.padding - axis.input, 0), outside)
    batch, *steps, _ = strides_of(x.shape)
    pairs = list(zip(window.axes, steps, strict=True))
    strides = [a.stride * step for a, step in pairs] + [a.dilation * step for a, step in pairs]
    pixels = (x.shape[0], *window.result_space)
    shape = (*pixels, *(axis.taps for axis in window.axes), x.shape[-1])
    patches = view(x, shape, [batch, *strides, 1], 0, "patches")
    return patches.reshape(math.prod(pixels), window.taps, x.shape[-1])


def _register_dilation(name: str, *, of_filter: bool) -> None:
    @kernel(name)
    def build(
        x: Float32,
        filter: Float32,
        dy: Float32,
        strides: Sizes,
        pad: Padding,
        dilations: Sizes = (1, 1),
    ) -> Node:
        require_rank(x, "x", 4)
        channels = x.shape[3]
        require(filter.shape[2:] == (channels,), f"{show(filter.shape)} does not fit x")
        window = window_over(
            x.shape[1:3], filter.shape[:2], strides, pad, dilations, allow_both=True
        )
        _require_result(dy, x.shape[0], window, channels)
        raised = _patches(x, window, -math.inf) + filter.reshape(window.taps, channels)
        one_each: Shape = (raised.shape[0], 1, channels)
        wins = equal(ArgExtreme((raised,), one_each, "int32", MAX), iota(raised.shape, 1))
        if of_filter:
            return sum_(where(wins, dy.reshape(*one_each), 0.0), 0).reshape(*filter.shape)
        # Counted from one, so that the element 0 is told from a tap that lost.
        places = _patches(iota((x.size,)).reshape(*x.shape) + 1, window, 0)
        return unpool(dy, (sum_(where(wins, places, 0), 1) - 1).reshape(*dy.shape), window)


_register_dilation("Dilation2DBackpropInput", of_filter=False)
_register_dilation("Dilation2DBackpropFilter", of_filter=True)


def _register_resize(name: str, *, bilinear: bool) -> None:
    @kernel(name)
    def build(images: Node, dy: Float32, align_corners: bool = False) -> Node:
        """tf.js's gradients take no notice of halfPixelCenters."""
        require_rank(images, "images", 4)
        require_rank(dy, "dy", 4)
        fits = dy.shape[::3] == images.shape[::3]
        require(fits, f"dy {show(dy.shape)} does not fit the images {show(images.shape)}")
        if not (dy.size and images.size):
            return fill(images.shape, 0)
        for axis in 1, 2:
            length = images.shape[axis]
            scale = scale_between(
                length, dy.shape[axis], corners=align_corners, centres=False, bilinear=bilinear
            )
            dy = unresize(dy, axis, length, scale, bilinear=bilinear)
        return dy


_register_resize("ResizeBilinearGrad", bilinear=True)
_register_resize("ResizeNearestNeighborGrad", bilinear=False)


@kernel("LRNGrad")
def local_response_gradient(
    x: Float32, y: Float32, dy: Float32, depth_radius: int, bias: float, alpha: float, beta: float
) -> Node:
    require_rank(x, "x", 4)
    require_same_shape(x, y)
    require_same_shape(x, dy)
    norm = sum_nearby(x * x, depth_radius) * alpha + bias
    pull = sum_nearby(y * dy / norm, depth_radius)
    return dy * power(norm, -beta) - x * pull * (2 * alpha * beta)


@kernel("EluGrad")
def elu_gradient(dy: Float32, y: Float32) -> Node:
    require_same_shape(dy, y)
    return where(y >= 0, dy, dy * (y + 1))
