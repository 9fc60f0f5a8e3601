"""Ops that join tensors or pad them."""

from typing import Literal

from playground.tensor.ops.arguments import (
    Ints,
    Pairs,
    one_axis,
    require,
    require_dtype,
    require_min_rank,
    require_rank,
    require_same_shape,
)
from playground.tensor.ops.slicing import group
from playground.tensor.primitives.arithmetic import cast
from playground.tensor.primitives.concat import join, pad_axis
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.view import flip, narrow, show


@group.op("concat")
def concat(tensors: tuple[Node, ...], axis: int = 0) -> Node:
    require(tensors, "it needs at least one tensor")
    first = tensors[0]
    if len(tensors) == 1:
        return first
    axis = one_axis(axis, first)
    for other in tensors:
        agree = other.rank == first.rank and all(
            first.shape[each] == other.shape[each] for each in range(first.rank) if each != axis
        )
        shapes = f"{show(first.shape)} and {show(other.shape)}"
        require(agree, f"shapes {shapes} may differ only along axis {axis}")
    return join([cast(tensor, first.dtype) for tensor in tensors], axis)


@group.op("concat1d")
def concat1d(tensors: tuple[Node, ...]) -> Node:
    return concat(tensors)


for _rank in 2, 3, 4:
    group.op(f"concat{_rank}d")(concat)


@group.op("stack")
def stack(tensors: tuple[Node, ...], axis: int = 0) -> Node:
    require(tensors, "it needs at least one tensor")
    shape = tensors[0].shape
    require(-len(shape) - 1 <= axis <= len(shape), f"axis {axis} is out of range for {show(shape)}")
    for other in tensors:
        require_same_shape(tensors[0], other)
        require_dtype(other, "every tensor", tensors[0].dtype)
    axis %= len(shape) + 1
    return join([tensor.reshape(*shape[:axis], 1, *shape[axis:]) for tensor in tensors], axis)


def _check_paddings(x: Node, paddings: Pairs) -> None:
    require_min_rank(x, "x", 1)
    require(
        len(paddings) == x.rank and all(len(pair) == 2 for pair in paddings),
        f"paddings must have a pair for each axis of {show(x.shape)}",
    )
    require(min(map(min, paddings)) >= 0, "paddings must not be negative")


@group.op("pad", chained=True)
def pad(x: Node, paddings: Pairs, constant_value: float = 0) -> Node:
    _check_paddings(x, paddings)
    for axis, (before, after) in enumerate(paddings):
        x = pad_axis(x, axis, before, after, constant_value)
    return x


@group.op("pad1d")
def pad1d(x: Node, paddings: Ints, constant_value: float = 0) -> Node:
    return pad(x, (paddings,), constant_value)


def _register_ranked_pad(rank: int) -> None:
    @group.op(f"pad{rank}d")
    def ranked(x: Node, paddings: Pairs, constant_value: float = 0) -> Node:
        require_rank(x, "x", rank)
        return pad(x, paddings, constant_value)


for _rank in 2, 3, 4:
    _register_ranked_pad(_rank)


@group.op("mirrorPad", chained=True)
def mirror_pad(x: Node, paddings: Pairs, mode: Literal["reflect", "symmetric"]) -> Node:
    _check_paddings(x, paddings)
    skipped = int(mode == "reflect")
    for axis, ((before, after), length) in enumerate(zip(paddings, x.shape, strict=True)):
        require(
            max(before, after) <= length - skipped,
            f"axis {axis} has {length} elements, too few to {mode} {max(before, after)}",
        )
        start = narrow(x, axis, skipped, skipped + before)
        end = narrow(x, axis, length - skipped - after, length - skipped)
        x = join([flip(start, [axis]), x, flip(end, [axis])], axis)
    return x
