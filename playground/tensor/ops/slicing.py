"""Ops that cut tensors apart."""

import itertools

from playground.core import limits
from playground.tensor.ops.arguments import (
    Ints,
    one_axis,
    require,
    require_min_rank,
    require_rank,
    require_within_limit,
)
from playground.tensor.ops.registry import Group
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.view import narrow, show, sliced

group = Group("Slicing and joining")


def _extended(given: int | Ints | None, rank: int, default: int, name: str) -> Ints:
    values = () if given is None else (given,) if isinstance(given, int) else given
    require(len(values) <= rank, f"{name} {show(values)} has more than {rank} entries")
    return values + (default,) * (rank - len(values))


@group.op("slice", chained=True)
def slice_(x: Node, begin: int | Ints, size: int | Ints | None = None) -> Node:
    require_min_rank(x, "x", 1)
    starts, sizes = _extended(begin, x.rank, 0, "begin"), _extended(size, x.rank, -1, "size")
    ranges = [
        range(start, length if count == -1 else start + count)
        for start, count, length in zip(starts, sizes, x.shape, strict=True)
    ]
    require(
        all(0 <= r.start <= r.stop <= length for r, length in zip(ranges, x.shape, strict=True)),
        f"begin {show(starts)} and size {show(sizes)} do not lie within shape {show(x.shape)}",
    )
    return sliced(x, ranges)


def _register_ranked(rank: int) -> None:
    @group.op(f"slice{rank}d")
    def ranked(x: Node, begin: int | Ints, size: int | Ints | None = None) -> Node:
        require_rank(x, "x", rank)
        return slice_(x, begin, size)


for _rank in range(1, 5):
    _register_ranked(_rank)


@group.op("stridedSlice", chained=True)
def strided_slice(
    x: Node,
    begin: Ints,
    end: Ints,
    strides: Ints | None = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Node:
    count = len(begin)
    strides = (1,) * count if strides is None else strides
    require(count == len(end) == len(strides), "begin, end and strides must be of one length")
    require(ellipsis_mask.bit_count() <= 1, "ellipsisMask may have only one bit set")
    bits = [1 << position for position in range(count)]
    unnamed = x.rank - sum(not bit & (ellipsis_mask | new_axis_mask) for bit in bits)
    require(unnamed >= 0, f"begin {show(begin)} names more axes than {show(x.shape)} has")
    ranges: list[range] = []
    shape: list[int] = []

    def take_whole(lengths: Ints) -> None:
        ranges.extend(map(range, lengths))
        shape.extend(lengths)

    for bit, start, stop, stride in zip(bits, begin, end, strides, strict=True):
        if bit & ellipsis_mask:
            take_whole(x.shape[len(ranges) : len(ranges) + unnamed])
            continue
        if bit & new_axis_mask:
            shape.append(1)
            continue
        require(stride, f"strides {show(strides)} must not hold a zero")
        whole = range(x.shape[len(ranges)])
        if bit & shrink_axis_mask:
            require(stride > 0, "an axis that shrinks needs a positive stride")
            require(-len(whole) <= start < len(whole), f"index {start} is outside {show(x.shape)}")
            ranges.append(range(whole[start], whole[start] + 1))
        else:
            first, last = None if bit & begin_mask else start, None if bit & end_mask else stop
            ranges.append(whole[first:last:stride])
            shape.append(len(ranges[-1]))
    take_whole(x.shape[len(ranges) :])
    return sliced(x, ranges).reshape(*shape)


def _check_parts(count: int) -> None:
    require_within_limit(
        count <= limits.MAX_STEPS, f"{count} parts are above the limit of {limits.MAX_STEPS}"
    )


@group.op("split", chained=True)
def split(x: Node, num_or_size_splits: int | Ints, axis: int = 0) -> list[Node]:
    axis = one_axis(axis, x)
    length, sizes = x.shape[axis], num_or_size_splits
    whole = f"axis {axis} of shape {show(x.shape)}"
    if isinstance(sizes, int):
        require(sizes > 0 and length % sizes == 0, f"{whole} does not divide into {sizes} parts")
        _check_parts(sizes)
        sizes = (length // sizes,) * sizes
    _check_parts(len(sizes))
    require(sizes.count(-1) <= 1, f"sizes {show(sizes)} have more than one -1")
    filled = [length - sum(sizes) - 1 if size == -1 else size for size in sizes]
    fits = sum(filled) == length and min(filled, default=0) >= 0
    require(fits, f"sizes {show(sizes)} do not add up to {whole}")
    edges = itertools.accumulate(filled, initial=0)
    return [narrow(x, axis, start, stop) for start, stop in itertools.pairwise(edges)]


@group.op("unstack", chained=True)
def unstack(x: Node, axis: int = 0) -> list[Node]:
    axis = one_axis(axis, x)
    _check_parts(x.shape[axis])
    shape = x.shape[:axis] + x.shape[axis + 1 :]
    return [narrow(x, axis, at, at + 1).reshape(*shape) for at in range(x.shape[axis])]
