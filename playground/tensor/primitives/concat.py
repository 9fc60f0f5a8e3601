"""Joining tensors along an axis, and padding, which is joining with fills."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playground.core.graph import Array
from playground.tensor.primitives.kernel import Kernel, aligned, lines
from playground.tensor.primitives.node import Box, Node, Span
from playground.tensor.primitives.sources import fill
from playground.tensor.primitives.view import narrow, sliced


@dataclass(frozen=True, eq=False, repr=False)
class Concat(Node):
    axis: int

    rounds = False

    def compute(self, inputs: Sequence[Array]) -> Array:
        return np.concatenate(inputs, self.axis)

    @property
    def reads_once(self) -> bool:
        return True

    @property
    def cut_axes(self) -> int:
        return self.rank

    def cut(self, box: Box) -> Node:
        parts, start, stop = [], box[self.axis].start, box[self.axis].stop
        for x in self.inputs:
            taken = range(max(start, 0), min(stop, x.shape[self.axis]))
            parts.append(sliced(x, [*box[: self.axis], taken, *box[self.axis + 1 :]]))
            start, stop = start - x.shape[self.axis], stop - x.shape[self.axis]
        return join(parts, self.axis)

    @property
    def _widths(self) -> list[int]:
        """Each input is a matrix, and the result has their rows side by side."""
        return [math.prod(node.shape[self.axis :]) for node in self.inputs]

    def reach(self, span: Span) -> list[Span]:
        total = sum(self._widths)
        spans = []
        start = 0
        for width in self._widths:
            first, last = (
                row * width + min(max(column - start, 0), width)
                for row, column in (divmod(edge, total) for edge in span)
            )
            spans.append((first, last))
            start += width
        return spans

    def kernel(self, *, baked: bool) -> Kernel:
        widths = self._widths
        parts = tuple(f"part{chr(ord('A') + number)}" for number in range(len(widths)))
        names = [f"WIDTH_{part[-1]}" for part in parts]

        def body(suffix: str) -> str:
            reads = [
                f"return {part}{suffix}(row * {width} + column);"
                for part, width in zip(parts, names, strict=True)
            ]
            return lines(
                "int row = index;",
                "int column = peel(row, JOINED_WIDTH);",
                (
                    f"if (column < {width}) {read}\ncolumn -= {width};"
                    for width, read in zip(names[:-1], reads, strict=False)
                ),
                reads[-1],
            )

        sizes = {"JOINED_WIDTH": sum(widths), **dict(zip(names, widths, strict=True))}
        texel = body("4") if baked and aligned(*widths) else None
        return Kernel("concat", parts, body(""), texel, sizes)

    def in_groups(self, size: int) -> Node:
        """The same result from joins of at most `size` inputs."""
        groups = [self.inputs[at : at + size] for at in range(0, len(self.inputs), size)]
        return join([join(group, self.axis) for group in groups], self.axis)


def join(nodes: Sequence[Node], axis: int) -> Node:
    first = nodes[0]
    axis %= first.rank
    length = sum(node.shape[axis] for node in nodes)
    shape = (*first.shape[:axis], length, *first.shape[axis + 1 :])
    filled = tuple(node for node in nodes if node.size)
    if not filled:
        return fill(shape, 0, first.dtype)
    return filled[0] if len(filled) == 1 else Concat(filled, shape, first.dtype, axis)


def pad_axis(x: Node, axis: int, before: int, after: int, value: float = 0) -> Node:
    """A negative amount crops."""
    axis %= x.rank

    def border(length: int) -> Node:
        return fill((*x.shape[:axis], max(length, 0), *x.shape[axis + 1 :]), value, x.dtype)

    padded = join([border(before), x, border(after)], axis)
    if min(before, after) >= 0:
        return padded
    return narrow(padded, axis, max(-before, 0), padded.shape[axis] + min(after, 0))


def in_chunks(x: Node, axis: int, length: int, value: float = 0) -> Node:
    """Split an axis into [chunks, length], padding its end."""
    chunks = -(-x.shape[axis] // length)
    padded = pad_axis(x, axis, 0, chunks * length - x.shape[axis], value)
    return padded.reshape(*x.shape[:axis], chunks, length, *x.shape[axis + 1 :])
