"""Pooling."""

from typing import Literal

from playground.tensor.ops.arguments import Float32, require_dtype, require_rank
from playground.tensor.ops.joining import pad as pad_zeros
from playground.tensor.ops.registry import Group
from playground.tensor.ops.windows import (
    Padding,
    RoundingMode,
    Sizes,
    batched,
    per_axis,
    shaped_like,
    window_over,
)
from playground.tensor.primitives.arithmetic import cast, int_remainder, maximum, promote
from playground.tensor.primitives.folds import MAX, SUM
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.pooling import PoolPosition, TapCount, pool, pooled_shape

group = Group("Pooling")


def _pooled(
    kind: str,
    x: Node,
    dimensions: int,
    size: Sizes,
    strides: Sizes,
    pad: Padding,
    rounding: RoundingMode,
    dilations: Sizes = 1,
) -> Node:
    images = batched(cast(x, promote(x.dtype, "int32")), dimensions)
    window = window_over(images.shape[1:-1], size, strides, pad, dilations, rounding)
    if dimensions == 2 and window.taps == 1 and pooled_shape(images, window) == images.shape:
        # tf.js takes this for a copy, whatever the strides and the padding.
        return x
    if kind == "max":
        return shaped_like(x, cast(pool(MAX, images, window), x.dtype))
    total = pool(SUM, images, window)
    count: Node = TapCount((), total.shape, "float32", window)
    # In tf.js a window that lies wholly in the padding gives NaN in 2-D, and 0 in 3-D.
    return shaped_like(x, total / (maximum(count, 1) if dimensions == 3 else count))


@group.op("maxPool", chained=True)
def max_pool(
    x: Node,
    filter_size: Sizes,
    strides: Sizes,
    pad: Padding,
    dim_rounding_mode: RoundingMode = None,
) -> Node:
    return _pooled("max", x, 2, filter_size, strides, pad, dim_rounding_mode)


@group.op("avgPool", chained=True)
def avg_pool(
    x: Float32,
    filter_size: Sizes,
    strides: Sizes,
    pad: Padding,
    dim_rounding_mode: RoundingMode = None,
) -> Node:
    return _pooled("avg", x, 2, filter_size, strides, pad, dim_rounding_mode)


@group.op("maxPool3d")
def max_pool3d(
    x: Node,
    filter_size: Sizes,
    strides: Sizes,
    pad: Literal["same", "valid"] | int,
    dim_rounding_mode: RoundingMode = None,
    data_format: Literal["NDHWC"] = "NDHWC",
) -> Node:
    return _pooled("max", cast(x, "float32"), 3, filter_size, strides, pad, dim_rounding_mode)


@group.op("avgPool3d")
def avg_pool3d(
    x: Float32,
    filter_size: Sizes,
    strides: Sizes,
    pad: Literal["same", "valid"] | int,
    dim_rounding_mode: RoundingMode = None,
    data_format: Literal["NDHWC"] = "NDHWC",
) -> Node:
    return _pooled("avg", x, 3, filter_size, strides, pad, dim_rounding_mode)


@group.op("pool", chained=True)
def pool_(
    input: Node,
    window_shape: Sizes,
    pooling_type: Literal["avg", "max"],
    pad: Padding,
    dilations: Sizes = (1, 1),
    strides: Sizes = 1,
    dim_rounding_mode: RoundingMode = None,
) -> Node:
    if pooling_type == "avg":
        require_dtype(input, "input", "float32")
    gaps = per_axis(dilations, 2, "dilations")
    if max(gaps) > 1:
        # With a dilation, tf.js pads with zeros that count, and only for 'same'.
        sizes = per_axis(window_shape, 2, "windowShape")
        extra = [(size - 1) * gap * (pad == "same") for size, gap in zip(sizes, gaps, strict=True)]
        paddings = ((0, 0), *((total // 2, total - total // 2) for total in extra), (0, 0))
        input, pad = shaped_like(input, pad_zeros(batched(input, 2), paddings)), "valid"
    return _pooled(pooling_type, input, 2, window_shape, strides, pad, dim_rounding_mode, gaps)


@group.op("maxPoolWithArgmax")
def max_pool_with_argmax(
    x: Node, filter_size: Sizes, strides: Sizes, pad: Padding, include_batch_in_index: bool = False
) -> dict[str, Node]:
    require_rank(x, "x", 4)
    window = window_over(x.shape[1:3], filter_size, strides, pad)
    indexes: Node = PoolPosition((cast(x, "float32"),), pooled_shape(x, window), "int32", window)
    if not include_batch_in_index and x.shape[0] > 1:
        indexes = int_remainder(indexes, x.size // x.shape[0])
    return {"result": max_pool(x, filter_size, strides, pad), "indexes": indexes}
