"""ONNX's rules for strides, dilations and padding, shared by convolutions and pools."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from playground.core.graph import Shape
from playground.tensor.ops.arguments import Ints, Pairs, checked_shape, require, require_length
from playground.tensor.primitives.view import show
from playground.tensor.primitives.window import Axis


@dataclass(frozen=True)
class Sliding:
    kernel_shape: Ints = ()
    strides: Ints = ()
    dilations: Ints = ()
    pads: Ints = ()
    auto_pad: Literal["NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"] = "NOTSET"
    ceil_mode: bool = False

    @property
    def is_same(self) -> bool:
        return self.auto_pad.startswith("SAME")

    def gaps(self, count: int) -> list[tuple[int, int]]:
        """Each axis's stride and dilation."""
        strides, dilations = self.strides or (1,) * count, self.dilations or (1,) * count
        for name, values in ("strides", strides), ("dilations", dilations):
            require_length(values, count, name)
            require(min(values) > 0, f"{name} must be positive, not {show(values)}")
        return list(zip(strides, dilations, strict=True))

    def margins(self, count: int) -> list[tuple[int, int]]:
        """Each axis's padding, where the node states it."""
        pads = self.pads if self.pads and self.auto_pad == "NOTSET" else (0,) * 2 * count
        require_length(pads, 2 * count, "pads")
        checked_shape([min(pads), max(pads)])
        return list(zip(pads[:count], pads[count:], strict=True))

    def shared_out(self, padding: int) -> tuple[int, int]:
        """Before and after, for a padding that the node leaves to be worked out."""
        padding = max(padding, 0)
        before = padding // 2 if self.auto_pad == "SAME_UPPER" else padding - padding // 2
        return before, padding - before

    def over(self, space: Shape, taps: Shape) -> list["PaddedAxis"]:
        require(space, "x must have a batch, channels and at least one more axis")
        require_length(checked_shape(taps), len(space), "the kernel's shape")
        require(min(taps) > 0, f"the kernel's shape must be positive, not {show(taps)}")
        axes = []
        for length, size, (stride, dilation), (before, after) in zip(
            space, taps, self.gaps(len(space)), self.margins(len(space)), strict=True
        ):
            span = (size - 1) * dilation + 1
            if self.is_same:
                before, after = self.shared_out((length - 1) // stride * stride + span - length)
            room = length + before + after - span
            output = (math.ceil if self.ceil_mode else math.trunc)(room / stride) + 1
            # No window starts beyond the input just because the count was rounded up.
            if self.ceil_mode and (output - 1) * stride >= length + before:
                output -= 1
            require(output > 0, f"a kernel of {show(taps)} does not fit an input of {show(space)}")
            axes.append(PaddedAxis(length, output, size, stride, dilation, before, after))
        return axes


@dataclass(frozen=True)
class PaddedAxis(Axis):
    # The padding after the input.
    trailing: int = 0

    @property
    def overhang(self) -> int:
        """How far the last window reaches past the input."""
        reach = (self.output - 1) * self.stride + (self.taps - 1) * self.dilation + 1
        return max(reach - self.padding - self.input, 0)


# tf.js has no 1-D pool, nor such a convolution that pads, so those are 2-D over a single row.
ONE_ROW = PaddedAxis(1, 1, 1)


def tfjs_padding(axes: Sequence[PaddedAxis]) -> str | Pairs:
    """For [batch, *space, channels]."""
    margins = [(axis.padding, axis.overhang) for axis in axes]
    return ((0, 0), *margins, (0, 0)) if any(map(any, margins)) else "valid"
