"""Ops that change a tensor's shape or the order of its elements."""

import math
from collections.abc import Mapping
from typing import Literal

from playground.core.graph import DType
from playground.tensor.ops.arguments import (
    Axes,
    Float32,
    Int32,
    Ints,
    Pairs,
    Raw,
    checked_shape,
    convert,
    many_axes,
    require,
    require_length,
    require_min_rank,
    require_rank,
)
from playground.tensor.ops.joining import pad
from playground.tensor.ops.literals import describe
from playground.tensor.ops.registry import Group
from playground.tensor.primitives.arithmetic import cast, equal, where
from playground.tensor.primitives.concat import pad_axis
from playground.tensor.primitives.indexed import in_range
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.view import broadcast, flip, permute, show, sliced

group = Group("Shape")


@group.op("reshape", chained=True)
def reshape(x: Node, shape: Ints) -> Node:
    failure = f"shape {show(x.shape)} has {x.size} elements, which do not make {show(shape)}"
    require(shape.count(-1) <= 1, f"shape {show(shape)} has more than one -1")
    known = math.prod(checked_shape([length for length in shape if length != -1]))
    if -1 in shape:
        require(known and x.size % known == 0, failure)
        return x.reshape(*(x.size // known if length == -1 else length for length in shape))
    require(known == x.size, failure)
    return x.reshape(*shape)


@group.op("expandDims", chained=True)
def expand_dims(x: Node, axis: int = 0) -> Node:
    require(-x.rank - 1 <= axis <= x.rank, f"axis {axis} is out of range for shape {show(x.shape)}")
    axis %= x.rank + 1
    return x.reshape(*x.shape[:axis], 1, *x.shape[axis:])


@group.op("squeeze", chained=True)
def squeeze(x: Node, axis: Axes = None) -> Node:
    units = [each for each, length in enumerate(x.shape) if length == 1]
    axes = units if axis in (None, ()) else many_axes(axis, x)
    for each in axes:
        require(each in units, f"axis {each} of shape {show(x.shape)} is not of size 1")
    return x.reshape(*(length for each, length in enumerate(x.shape) if each not in axes))


@group.op("clone", chained=True)
def clone(x: Node) -> Node:
    return x


@group.op("variable", chained=True)
def variable(
    initial_value: Node, trainable: bool = True, name: str | None = None, dtype: DType | None = None
) -> Node:
    return cast(initial_value, dtype or initial_value.dtype)


@group.op("ensureShape")
def ensure_shape(x: Node, shape: tuple[Raw, ...]) -> Node:
    fits = len(shape) == x.rank and all(
        wanted in (None, length) for wanted, length in zip(shape, x.shape, strict=True)
    )
    require(fits, f"shape {show(x.shape)} is not {describe(shape)}")
    return x


@group.op("broadcastTo", chained=True)
def broadcast_to(x: Node, shape: Ints) -> Node:
    return broadcast(x, checked_shape(shape))


@group.op("broadcastArgs")
def broadcast_args(s0: Int32, s1: Int32) -> Node:
    require_rank(s0, "s0", 1)
    require_rank(s1, "s1", 1)
    a, b = (pad_axis(s, 0, max(s0.size, s1.size) - s.size, 0, 1) for s in (s0, s1))
    clash = where(equal(a, 1) | equal(b, 1) | equal(a, b), 0, -1)
    return where(equal(a, 1), b, a) + in_range(clash, 1, "the shapes cannot be broadcast together")


@group.op("transpose", chained=True)
def transpose(x: Node, perm: Ints | None = None, conjugate: bool = False) -> Node:
    perm = tuple(reversed(range(x.rank))) if perm is None else perm
    require(
        sorted(perm) == list(range(x.rank)),
        f"perm {show(perm)} is not an order of the axes of {show(x.shape)}",
    )
    return permute(x, perm)


@group.op("reverse", chained=True)
def reverse(x: Node, axis: Axes = None) -> Node:
    return flip(x, many_axes(axis, x)) if x.rank else x


def _register_ranked_reverse(rank: int) -> None:
    @group.op(f"reverse{rank}d")
    def ranked(x: Node, axis: Axes = None) -> Node:
        require_rank(x, "x", rank)
        return reverse(x, axis if rank > 1 else 0)


for _rank in range(1, 5):
    _register_ranked_reverse(_rank)


@group.op("tile", chained=True)
def tile(x: Node, reps: Ints) -> Node:
    require(len(reps) == x.rank, f"reps {show(reps)} must match the rank of {show(x.shape)}")
    pairs = list(zip(checked_shape(reps), x.shape, strict=True))
    spread = x.reshape(*(length for _, size in pairs for length in (1, size)))
    tiled = broadcast(spread, tuple(length for pair in pairs for length in pair))
    return tiled.reshape(*map(math.prod, pairs))


@group.op("meshgrid")
def meshgrid(x: Node | None = None, y: Node | None = None, options: Raw = None) -> list[Node]:
    given = options.get("indexing", "xy") if isinstance(options, Mapping) else "xy"
    indexing = convert(given, Literal["xy", "ij"], "indexing")
    if x is None or y is None:
        return [] if x is None else [x]
    across, down = (x, y) if indexing == "xy" else (y, x)
    shape = down.size, across.size
    grids = [broadcast(z, shape) for z in (across.reshape(across.size), down.reshape(down.size, 1))]
    return grids if indexing == "xy" else grids[::-1]


@group.op("depthToSpace", chained=True)
def depth_to_space(
    x: Float32, block_size: int, data_format: Literal["NHWC", "NCHW"] = "NHWC"
) -> Node:
    require_rank(x, "x", 4)
    require(block_size > 1, f"blockSize must be above 1, not {block_size}")
    if data_format == "NCHW":
        return permute(depth_to_space(permute(x, [0, 2, 3, 1]), block_size), [0, 3, 1, 2])
    batch, height, width, channels = x.shape
    depth, rest = divmod(channels, block_size**2)
    require(not rest, f"{channels} channels do not divide into blocks of {block_size}×{block_size}")
    blocks = x.reshape(batch, height, width, block_size, block_size, depth)
    spread = permute(blocks, [0, 1, 3, 2, 4, 5])
    return spread.reshape(batch, height * block_size, width * block_size, depth)


def _check_blocks(x: Node, block_shape: Ints, edges: Pairs, name: str) -> None:
    require_min_rank(x, "x", len(block_shape) + 1)
    require_length(edges, len(block_shape), name)
    require(min(block_shape, default=1) > 0, f"blockShape {show(block_shape)} must be positive")
    for pair in edges:
        require(len(pair) == 2 and min(pair) >= 0, f"{name} must be pairs of sizes")


@group.op("spaceToBatchND", chained=True)
def space_to_batch(x: Node, block_shape: Ints, paddings: Pairs) -> Node:
    _check_blocks(x, block_shape, paddings, "paddings")
    count = len(block_shape)
    x = pad(x, ((0, 0), *paddings, *[(0, 0)] * (x.rank - count - 1)))
    space, rest = x.shape[1 : count + 1], x.shape[count + 1 :]
    pairs = list(zip(space, block_shape, strict=True))
    require(
        not any(length % block for length, block in pairs),
        f"padded sizes {show(space)} do not divide by blockShape {show(block_shape)}",
    )
    split = [part for length, block in pairs for part in (length // block, block)]
    order = [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count, 2), 2 * count + 1]
    moved = permute(x.reshape(x.shape[0], *split, math.prod(rest)), order)
    return moved.reshape(x.shape[0] * math.prod(block_shape), *split[::2], *rest)


@group.op("batchToSpaceND", chained=True)
def batch_to_space(x: Node, block_shape: Ints, crops: Pairs) -> Node:
    _check_blocks(x, block_shape, crops, "crops")
    count = len(block_shape)
    batch, left_over = divmod(x.shape[0], math.prod(block_shape))
    require(not left_over, f"a batch of {x.shape[0]} does not divide by {show(block_shape)}")
    space, rest = x.shape[1 : count + 1], x.shape[count + 1 :]
    order = [count, *(axis for at in range(count) for axis in (count + 1 + at, at)), 2 * count + 1]
    grown = [length * block for length, block in zip(space, block_shape, strict=True)]
    moved = permute(x.reshape(*block_shape, batch, *space, math.prod(rest)), order)
    kept = [range(start, length - end) for length, (start, end) in zip(grown, crops, strict=True)]
    require(all(r.start <= r.stop for r in kept), f"crops take more than the sizes {show(grown)}")
    return sliced(moved.reshape(batch, *grown, *rest), [range(batch), *kept, *map(range, rest)])
