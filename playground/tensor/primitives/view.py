"""Strided reads of one tensor: slices, transposes, broadcasts, reversals and tiles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Shape
from playground.tensor import simd
from playground.tensor.primitives.kernel import Kernel, aligned, lines
from playground.tensor.primitives.node import Box, Node, Partition, Span, shape_of
from playground.tensor.primitives.sources import Fill, fill

_FEWEST_TO_MISS_THE_CACHE = 2**16
# Of a transpose that the SIMD loop copies. With less, its tables would be as large as the copy.
_SHORTEST_SIDE = 8


def show(shape: Sequence[object]) -> str:
    return "[" + ",".join(map(str, shape)) + "]"


def strides_of(shape: Shape) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@dataclass(frozen=True, eq=False, repr=False)
class View(Node):
    """The element at coordinates c is the input's at `offset + c · strides`."""

    offset: int
    strides: tuple[int, ...]
    name: str

    rounds = False

    def compute(self, inputs: Sequence[Array]) -> Array:
        flat = np.ascontiguousarray(inputs[0]).reshape(-1)
        steps = [stride * flat.itemsize for stride in self.strides]
        strided = np.lib.stride_tricks.as_strided(
            flat[self.offset :], self.shape, steps, writeable=False
        )
        is_worth = flat.dtype.kind == "f" and simd.takes(strided, dtype=flat.dtype)
        if is_worth and self.reads_once and (row_axes := self._transposed_axes):
            return simd.transposed(strided, row_axes)
        return strided

    @property
    def _transposed_axes(self) -> int:
        """How many axes lead up to the input's innermost one, where that is far from last here."""
        for axis, (length, stride) in enumerate(zip(self.shape, self.strides, strict=True)):
            if stride == 1 and min(length, math.prod(self.shape[axis + 1 :])) >= _SHORTEST_SIDE:
                return axis + 1
        return 0

    @property
    def reads_once(self) -> bool:
        return self.size <= self.inputs[0].size

    @property
    def takes_float32(self) -> bool:
        return self.reads_once

    @property
    def cut_axes(self) -> int:
        return self.rank

    def cut(self, box: Box) -> Node:
        moved = sum(taken.start * stride for taken, stride in zip(box, self.strides, strict=True))
        return replace(self, shape=shape_of(box), offset=self.offset + moved)

    @property
    def row_length(self) -> int | None:
        """A transpose finds the four lanes of a texel this far apart in its result."""
        axes = _merged(list(zip(self.shape, self.strides, strict=True)))
        lanes = next((at for at, (_, stride) in enumerate(axes[:-1]) if stride == 1), None)
        if lanes is None or abs(axes[-1][1]) <= 1 or self.size < _FEWEST_TO_MISS_THE_CACHE:
            return None
        return math.prod(length for length, _ in axes[lanes + 1 :])

    @property
    def partition(self) -> Partition:
        return Partition((0,))

    def reach(self, span: Span) -> list[Span]:
        """From the box of coordinates around the span."""
        low = high = self.offset
        within_one = True
        for length, stride, step in zip(
            self.shape, self.strides, strides_of(self.shape), strict=True
        ):
            first, last = (edge // step % length for edge in (span[0], span[1] - 1))
            first, last = (first, last) if within_one else (0, length - 1)
            within_one = within_one and first == last
            low += min(first * stride, last * stride)
            high += max(first * stride, last * stride)
        return [(low, high + 1)]

    def kernel(self, *, baked: bool) -> Kernel:
        axes = list(zip(self.shape, self.strides, strict=True))
        axes = _merged(axes) if baked else axes
        sizes = {"OFFSET": self.offset}
        walk = ["int source = OFFSET;"]
        for axis, (length, stride) in reversed(list(enumerate(axes))):
            sizes |= {f"AXIS{axis}_LENGTH": length, f"AXIS{axis}_STRIDE": stride}
            position = f"peel(index, AXIS{axis}_LENGTH)" if axis else "index"
            walk.append(f"source += {position} * AXIS{axis}_STRIDE;")
        texel = self._texel_read(axes) if baked else None
        return Kernel(
            self.name,
            ("x",),
            lines(walk, "return x(source);"),
            texel and lines(walk, texel),
            sizes,
        )

    def _texel_read(self, axes: list[tuple[int, int]]) -> str | None:
        *outer, (length, stride) = axes or [(1, 0)]
        if outer and not aligned(length):
            return None
        if stride == 0:
            return "return T4(x(source));"
        if stride == 1 and aligned(self.offset, *(step for _, step in outer)):
            return "return x4(source);"
        return "\n".join(
            [
                f"int gap = AXIS{len(outer)}_STRIDE;",
                "return T4(x(source), x(source + gap), x(source + 2 * gap), x(source + 3 * gap));",
            ]
        )


def _merged(axes: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Drop axes of one element, and join neighbours that one stride can walk."""
    merged: list[tuple[int, int]] = []
    for length, stride in axes:
        if merged and merged[-1][1] == length * stride:
            merged[-1] = (merged[-1][0] * length, stride)
        elif length != 1:
            merged.append((length, stride))
    return merged


def view(x: Node, shape: Shape, strides: Sequence[int], offset: int, name: str) -> Node:
    if isinstance(x, Fill) or 0 in shape:
        return fill(shape, x.value if isinstance(x, Fill) else 0, x.dtype)
    return View((x,), shape, x.dtype, offset, tuple(strides), name)


def sliced(x: Node, ranges: Sequence[range], name: str = "slice") -> Node:
    strides = strides_of(x.shape)
    offset = sum(taken.start * stride for taken, stride in zip(ranges, strides, strict=True))
    steps = [taken.step * stride for taken, stride in zip(ranges, strides, strict=True)]
    return view(x, tuple(map(len, ranges)), steps, offset, name)


def leading(x: Node, *ranges: range) -> Node:
    """A slice along the first axes."""
    return sliced(x, [*ranges, *map(range, x.shape[len(ranges) :])])


def narrow(x: Node, axis: int, start: int, stop: int) -> Node:
    ranges = [range(length) for length in x.shape]
    ranges[axis] = range(start, stop)
    return sliced(x, ranges)


def flip(x: Node, axes: Sequence[int]) -> Node:
    ranges = [range(length)[:: -1 if axis in axes else 1] for axis, length in enumerate(x.shape)]
    return sliced(x, ranges, "reverse")


def permute(x: Node, order: Sequence[int]) -> Node:
    if list(order) == list(range(x.rank)):
        return x
    strides = strides_of(x.shape)
    shape = tuple(x.shape[axis] for axis in order)
    return view(x, shape, [strides[axis] for axis in order], 0, "transpose")


def move_axis(x: Node, source: int, destination: int) -> Node:
    order = [axis for axis in range(x.rank) if axis != source % x.rank]
    order.insert(destination % x.rank, source % x.rank)
    return permute(x, order)


def broadcast_shapes(*shapes: Shape) -> Shape:
    result = []
    for axis in range(-max(map(len, shapes)), 0):
        lengths = {shape[axis] for shape in shapes if len(shape) >= -axis} - {1}
        if len(lengths) > 1:
            listed = " and ".join(map(show, shapes))
            raise InvalidInputError(f"shapes {listed} cannot be broadcast together")
        result.append(lengths.pop() if lengths else 1)
    return tuple(result)


def broadcast(x: Node, shape: Shape) -> Node:
    if x.rank > len(shape) or broadcast_shapes(x.shape, shape) != shape:
        raise InvalidInputError(f"shape {show(x.shape)} cannot be broadcast to {show(shape)}")
    padded = (1,) * (len(shape) - x.rank) + x.shape
    if padded == shape:
        return x.reshape(*shape)
    pairs = zip(padded, strides_of(padded), strict=True)
    return view(x, shape, [0 if length == 1 else step for length, step in pairs], 0, "broadcast")
