"""Recipes for the nodes that move values about."""

import itertools
import math

from playground.sources.generator.draft import NUMERIC, Draft, Value, with_length
from playground.sources.generator.onnx.node import Input, Node, indices, node, switch
from playground.tensor.primitives.estimate import INT32_MAX

node("Transpose", (1, 6), NUMERIC)(
    lambda d, x: Node(x, perm=d.pick(None, *[d.random.sample(range(x.rank), x.rank)] * 3))
)
node("Flatten", (1, 6), NUMERIC)(lambda d, x: Node(x, axis=d.between(-x.rank, x.rank)))
node("Unsqueeze", (0, 5), NUMERIC)(
    lambda d, x: Node(x).moved(d, 13, axes=[d.between(-x.rank - 1, x.rank)])
)
node("Tile", (1, 5), NUMERIC)(lambda d, x: Node(x, [d.pick(1, 1, 2, 3) for _ in x.shape]))
node("Trilu", (2, 5), since=14)(
    lambda d, x: Node(x, d.pick(None, d.between(-3, 3)), upper=switch(d))
)


@node("Squeeze", (1, 6), NUMERIC)
def _squeeze(d: Draft, x: Value) -> Node:
    ones = [axis for axis, length in enumerate(x.shape) if length == 1]
    return Node(x).moved(d, 13, axes=d.pick(None, ones[:1] or None))


@node("Reshape", (1, 6), NUMERIC)
def _reshape(d: Draft, x: Value) -> Node:
    lengths = d.random.sample(x.shape, x.rank)
    joined = d.between(1, x.rank)
    return Node(x, [d.pick(-1, math.prod(lengths[:joined])), *lengths[joined:]])


@node("Expand", (0, 5), NUMERIC)
def _expand(d: Draft, x: Value) -> Node:
    lengths = [d.between(1, 4) if length == 1 else d.pick(1, length) for length in x.shape]
    return Node(x, [*[d.between(1, 3)] * d.between(not lengths, 1), *lengths])


@node("Concat", (1, 6), NUMERIC)
def _concat(d: Draft, x: Value) -> Node:
    axis = d.axis(x)
    others = (with_length(x.shape, axis, d.size()) for _ in range(d.pick(0, 1, 1, 2, 3, 9)))
    return Node(x, *(d.tensor(shape, x.dtype) for shape in others), axis=axis)


@node("Split", (1, 6), NUMERIC)
def _split(d: Draft, x: Value) -> Node:
    axis = d.axis(x)
    cuts = sorted({0, x.shape[axis], *(d.between(0, x.shape[axis]) for _ in "ab")})
    sizes = [stop - start for start, stop in itertools.pairwise(cuts)] or [0]
    return Node(x, axis=axis, outputs=len(sizes)).moved(d, 13, split=sizes)


@node("Slice", (1, 6), NUMERIC)
def _slice(d: Draft, x: Value) -> Node:
    axes = d.random.sample(range(x.rank), d.between(1, x.rank))
    steps = [d.pick(1, 1, 1, 2, 3, -1, -2) for _ in axes]
    starts, ends = [], []
    for axis, step in zip(axes, steps, strict=True):
        length = x.shape[axis]
        start = d.between(0, length - 1)
        starts.append(d.pick(start, start - length))
        inside = d.between(start + 1, length) if step > 0 else d.between(0, start) - 1 - length
        ends.append(d.pick(inside, INT32_MAX if step > 0 else -INT32_MAX))
    return Node(x, starts, ends, axes, steps if set(steps) != {1} else None)


@node("Pad", (1, 5))
def _pad(d: Draft, x: Value) -> Node:
    mode = d.pick(None, "constant", "reflect", "edge", "wrap" if d.taste.opset >= 19 else None)
    pads = [d.pick(0, d.between(0, min(length - 1, 3))) for length in x.shape * 2]
    return Node(x, pads, d.pick(None, 1.5) if mode == "constant" else None, mode=mode)


@node("DepthToSpace", (4, 4))
def _depth_to_space(d: Draft, x: Value) -> Node:
    block = d.pick(2, 2, 3)
    data = d.tensor(with_length(x.shape, 1, block * block * d.between(1, 3)))
    return Node(data, blocksize=block, mode=d.pick(None, "DCR", "CRD"))


@node("Gather", (1, 5), NUMERIC)
def _gather(d: Draft, x: Value) -> Node:
    axis = d.axis(x)
    shape = [d.between(1, 4) for _ in range(d.between(0, 2))]
    return Node(x, indices(d, shape, x.shape[axis]), axis=axis)


@node("GatherElements", (1, 5), NUMERIC)
def _gather_elements(d: Draft, x: Value) -> Node:
    axis = d.axis(x)
    return Node(x, indices(d, with_length(x.shape, axis, d.size()), x.shape[axis]), axis=axis)


@node("GatherND", (1, 5), NUMERIC, since=12)
def _gather_nd(d: Draft, x: Value) -> Node:
    batch = d.pick(0, 0, d.between(0, x.rank - 1))
    depth = d.between(1, x.rank - batch)
    shape = [*x.shape[:batch], d.between(1, 4), depth]
    places = indices(d, shape, min(x.shape[batch : batch + depth]))
    return Node(x, places, batch_dims=batch or None)


@node("ScatterND", (1, 4), NUMERIC, since=18)
def _scatter_nd(d: Draft, x: Value) -> Node:
    """Each row is written once at most, or the result would depend on the order."""
    rows = d.random.sample(range(x.shape[0]), min(x.shape[0], d.between(1, 4)))
    places = Input(d.literal(rows, [len(rows), 1], "int32"), "int64")
    updates = d.tensor([len(rows), *x.shape[1:]], x.dtype)
    return Node(x, places, updates, reduction=d.pick(None, None, "add", "mul", "max", "min"))
