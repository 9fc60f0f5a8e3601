"""tf.js's rules for strides, dilations and padding, shared by convolutions and pooling."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Literal, TypeAlias

from playground.core.graph import Shape
from playground.tensor.ops.arguments import Ints, Pairs, require, require_rank
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.view import move_axis, show, sliced
from playground.tensor.primitives.window import Axis, Window

Sizes: TypeAlias = int | Ints
Padding: TypeAlias = Literal["same", "valid"] | int | Pairs
RoundingMode: TypeAlias = Literal["floor", "round", "ceil"] | None
ImageFormat: TypeAlias = Literal["NHWC", "NCHW"]

_ROUNDINGS: Mapping[RoundingMode, Callable[[float], int]] = {
    None: math.trunc,
    "floor": math.floor,
    "round": lambda x: math.floor(x + 0.5),
    "ceil": math.ceil,
}


def per_axis(given: Sizes, count: int, name: str) -> Ints:
    values = (given,) * count if isinstance(given, int) else given
    require(len(values) >= count, f"{name} {show(values)} must have {count} entries")
    require(min(values) > 0, f"{name} must be positive, not {show(values)}")
    return values[:count]


def window_over(
    space: Shape,
    taps: Sizes,
    strides: Sizes,
    pad: Padding,
    dilations: Sizes = 1,
    rounding: RoundingMode = None,
    *,
    allow_both: bool = False,
) -> Window:
    """Explicit padding has a pair for the batch, each axis of the space, and the channels."""
    count = len(space)
    taps = per_axis(taps, count, "the filter's size")
    strides, dilations = (
        per_axis(strides, count, "strides"),
        per_axis(dilations, count, "dilations"),
    )
    require(
        allow_both or 1 in (max(strides), max(dilations)),
        f"either strides {show(strides)} or dilations {show(dilations)} must be 1",
    )
    require(not (rounding and isinstance(pad, str)), f"dimRoundingMode cannot go with pad {pad!r}")
    if isinstance(pad, tuple):
        pairs = len(pad) == count + 2 and all(len(pair) == 2 for pair in pad)
        require(pairs, f"pad must have {count + 2} pairs")
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(taps, dilations, strict=True)]
    axes = []
    for number, length in enumerate(space):
        # Given a number in 2-D, tf.js sizes both axes by the height's filter and stride.
        rule = 0 if isinstance(pad, int) and count == 2 else number
        output, before = _extent(length, spans[rule], strides[rule], pad, number, rounding)
        if pad == "same" and count < 3:
            # In 3-D, tf.js lets the padding be negative, and so skips the first elements.
            before = max(before, 0)
        elif pad != "same" and count == 3 and length + 2 * before < spans[rule]:
            output = 0
        require(output >= 0, f"a filter of {show(taps)} is too large for an input of {show(space)}")
        axes.append(Axis(length, output, taps[number], strides[number], dilations[number], before))
    return Window(tuple(axes))


def _extent(
    length: int, span: int, stride: int, pad: Padding, axis: int, rounding: RoundingMode
) -> tuple[int, int]:
    """The length of the output, and the padding before the input."""
    if pad == "same":
        output = -(-length // stride)
        return output, ((output - 1) * stride + span - length) // 2
    if isinstance(pad, str):
        return math.ceil((length - span + 1) / stride), 0
    before, after = (pad, pad) if isinstance(pad, int) else pad[axis + 1]
    return _ROUNDINGS[rounding]((length + before + after - span) / stride + 1), before


def sent_back(dy: Node, forward: Window) -> tuple[Node, Window]:
    """A window's transpose, and dy without what the window would not have made."""
    lengths = (dy.shape[0], *forward.result_space, dy.shape[-1])
    if (kept := tuple(map(min, lengths, dy.shape))) != dy.shape:
        dy = sliced(dy, [range(length) for length in kept])
    pairs = zip(forward.axes, dy.shape[1:-1], strict=True)
    return dy, Window(tuple(replace(axis, output=n) for axis, n in pairs), transposed=True)


def batched(x: Node, dimensions: int, data_format: str = "") -> Node:
    """As [batch, *space, channels], from either format, with or without a batch axis."""
    require_rank(x, "x", dimensions + 1, dimensions + 2)
    x = x.reshape(*(1, *x.shape)[-dimensions - 2 :])
    return move_axis(x, 1, -1) if data_format.startswith("NC") else x


def shaped_like(x: Node, result: Node, data_format: str = "") -> Node:
    """Undo for a result what `batched` did to x."""
    result = move_axis(result, -1, 1) if data_format.startswith("NC") else result
    return result.reshape(*result.shape[-x.rank :])


def channels_last(pad: Padding, data_format: str) -> Padding:
    if isinstance(pad, tuple) and data_format.startswith("NC"):
        return (*pad[:1], *pad[2:], *pad[1:2])
    return pad
