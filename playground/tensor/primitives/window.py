"""The geometry of a window that slides over [batch, *space, channels]."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from playground.core.graph import Array, Shape
from playground.tensor.primitives.kernel import lines
from playground.tensor.primitives.node import Box, Node, Span
from playground.tensor.primitives.view import leading

Region: TypeAlias = tuple[slice, ...]

_MOST_PADDED = 4
_MOST_UNROLLED = 3


@dataclass(frozen=True)
class Axis:
    """Tap t of output o reads input `o * stride + t * dilation - padding`, where that exists."""

    input: int
    output: int
    taps: int
    stride: int = 1
    dilation: int = 1
    padding: int = 0

    def overlap(self, tap: int) -> tuple[slice, slice] | None:
        """The inputs that a tap reads, and the outputs that it reads them for."""
        shift = tap * self.dilation - self.padding
        first = max(0, -(shift // self.stride))
        last = min(self.output - 1, (self.input - 1 - shift) // self.stride)
        if first > last:
            return None
        inputs = slice(first * self.stride + shift, last * self.stride + shift + 1, self.stride)
        return inputs, slice(first, last + 1)


@dataclass(frozen=True)
class Window:
    axes: tuple[Axis, ...]
    # A transposed window sends each output's value back to the inputs that it would read.
    transposed: bool = False

    @property
    def result_space(self) -> Shape:
        return tuple(axis.input if self.transposed else axis.output for axis in self.axes)

    @property
    def taps(self) -> int:
        return math.prod(axis.taps for axis in self.axes)

    @property
    def is_pointwise(self) -> bool:
        """Whether each output reads just the input in its own place."""
        return all(
            (axis.taps, axis.stride, axis.padding, axis.output) == (1, 1, 0, axis.input)
            for axis in self.axes
        )

    def overlaps(self) -> Iterator[tuple[tuple[int, ...], Region, Region]]:
        """Each tap, with the region that it reads and the region of the result that it feeds."""
        for tap in itertools.product(*(range(axis.taps) for axis in self.axes)):
            pairs = [
                pair for axis, at in zip(self.axes, tap, strict=True) if (pair := axis.overlap(at))
            ]
            if len(pairs) == len(self.axes):
                inputs, outputs = ((slice(None), *side) for side in zip(*pairs, strict=True))
                yield (tap, outputs, inputs) if self.transposed else (tap, inputs, outputs)

    def patches(self, x: Array, outside: float = 0.0) -> Array | None:
        """A view as [batch, *outputs, *taps, channels], with `outside` beyond the input.

        None for a transposed window, or where that padding would dwarf the input.
        """
        padded = [
            max((a.output - 1) * a.stride + (a.taps - 1) * a.dilation + 1, a.padding + a.input)
            for a in self.axes
        ]
        sparse = math.prod(padded) > _MOST_PADDED * math.prod(x.shape[1:-1])
        if self.transposed or sparse or any(axis.padding < 0 for axis in self.axes):
            return None
        if tuple(padded) != x.shape[1:-1]:
            inside = [slice(a.padding, a.padding + a.input) for a in self.axes]
            framed = np.empty((x.shape[0], *padded, x.shape[-1]), x.dtype)
            framed[:, *inside] = x
            for axis, span in enumerate(inside):
                framed[:, *inside[:axis], : span.start] = outside
                framed[:, *inside[:axis], span.stop :] = outside
            x = framed
        steps = list(zip(self.axes, x.strides[1:-1], strict=True))
        outputs = [(axis.output, axis.stride * step) for axis, step in steps]
        taps = [(axis.taps, axis.dilation * step) for axis, step in steps]
        batch, *_, channels = zip(x.shape, x.strides, strict=True)
        shape, strides = zip(batch, *outputs, *taps, channels, strict=True)
        return np.lib.stride_tricks.as_strided(x, shape, strides, writeable=False)

    def reach(self, span: Span, result: Shape, source: Shape) -> Span:
        """The source's elements that a range of the result reads, by whole steps of one axis."""
        axis, written, read = self.axes[0], math.prod(result[2:]), math.prod(source[2:])

        def source_row(index: int, tap: int) -> int:
            batch, row = divmod(index // written, result[1])
            if self.transposed:
                row = (row + axis.padding - (axis.taps - 1 - tap) * axis.dilation) // axis.stride
            else:
                row = row * axis.stride + tap * axis.dilation - axis.padding
            return batch * source[1] + min(max(row, 0), source[1] - 1)

        return source_row(span[0], 0) * read, (source_row(span[1] - 1, axis.taps - 1) + 1) * read

    def cut(self, x: Node, box: Box) -> tuple[Node, "Window"]:
        """What some of the batch and of the first axis's outputs read, and their window."""
        axis, (batch, outputs) = self.axes[0], box[:2]
        if self.transposed:
            return leading(x, batch), self
        start = outputs.start * axis.stride - axis.padding
        stop = start + (len(outputs) - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1
        # Outputs that lie in the padding alone still get a row, which they do not read.
        first = min(max(start, 0), axis.input - 1)
        inputs = range(first, min(max(stop, first + 1), axis.input))
        part = replace(axis, input=len(inputs), output=len(outputs), padding=first - start)
        return leading(x, batch, inputs), replace(self, axes=(part, *self.axes[1:]))

    @property
    def cut_axes(self) -> int:
        return 1 if self.transposed else 2

    def halves(self) -> tuple[int, list[tuple["Window", int, int]]]:
        """The axis with the most taps, and a window for each half of them, with its taps' range."""
        number = max(range(len(self.axes)), key=lambda number: self.axes[number].taps)
        axis = self.axes[number]
        halves = []
        for start, stop in (0, axis.taps // 2), (axis.taps // 2, axis.taps):
            half = replace(axis, taps=stop - start, padding=axis.padding - start * axis.dilation)
            axes = (*self.axes[:number], half, *self.axes[number + 1 :])
            halves.append((replace(self, axes=axes), start, stop))
        return number, halves

    @property
    def _names(self) -> list[tuple[str, str]]:
        """For each axis, what its coordinate and its extent are called in a shader."""
        return [("Z", "DEPTH"), ("Y", "HEIGHT"), ("X", "WIDTH")][-len(self.axes) :]

    @property
    def sizes(self) -> dict[str, int]:
        sizes: dict[str, int] = {}
        for axis, (letter, extent) in zip(self.axes, self._names, strict=True):
            read, written = (axis.input, axis.output)[:: -1 if self.transposed else 1]
            sizes |= {
                f"IN_{extent}": read,
                f"OUT_{extent}": written,
                f"FILTER_{extent}": axis.taps,
                f"STRIDE_{letter}": axis.stride,
                f"DILATION_{letter}": axis.dilation,
                f"PADDING_{letter}": axis.padding,
            }
        return sizes

    def glsl(self, start: str, each_tap: str, *, unrolled: bool = False) -> str:
        """Find `channel`, run `start`, then run `each_tap` with its `pixel` and `tap` set.

        Where all that `each_tap` changes is a `T4 total`, a short row of taps can be `unrolled`,
        with no loop or branch. That saves SwiftShader a third of its time.
        """
        pixel, tap = "batch", ""
        loops = []
        for letter, extent in self._names:
            outside = f"if (in{letter} < 0 || in{letter} >= IN_{extent}) continue;"
            opening = f"repeat (tap{letter}, FILTER_{extent}) {{"
            loops.append(lines(opening, self._source(letter), outside))
            pixel = f"{_factor(pixel)} * IN_{extent} + in{letter}"
            tap = f"{_factor(tap)} * FILTER_{extent} + tap{letter}" if tap else f"tap{letter}"
        body = lines(
            f"int pixel = {pixel};", [f"int tap = {tap};"] if "tap " in each_tap else [], each_tap
        )
        if unrolled and not self.transposed and self.axes[-1].taps <= _MOST_UNROLLED:
            loops.pop()
            body = lines(self._one_tap(at, body) for at in range(self.axes[-1].taps))
        return lines(
            "int batch = index;",
            "int channel = peel(batch, OUT_CHANNELS);",
            (f"int out{name} = peel(batch, OUT_{extent});" for name, extent in self._names[::-1]),
            start,
            loops,
            body,
            ["}"] * len(loops),
        )

    def _one_tap(self, tap: int, body: str) -> str:
        return lines(
            "{",
            f"int tapX = {tap};",
            self._source("X"),
            "T4 before = total;",
            body,
            "total = inX >= 0 && inX < IN_WIDTH ? total : before;",
            "}",
        )

    def _source(self, letter: str) -> str:
        shift = f"tap{letter} * DILATION_{letter}"
        if not self.transposed:
            return f"int in{letter} = out{letter} * STRIDE_{letter} + {shift} - PADDING_{letter};"
        return lines(
            f"int in{letter} = out{letter} + PADDING_{letter} - {shift};",
            f"if (in{letter} < 0) continue;",
            f"if (peel(in{letter}, STRIDE_{letter}) != 0) continue;",
        )


def _factor(expression: str) -> str:
    return f"({expression})" if " " in expression else expression
