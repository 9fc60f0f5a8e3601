"""Recipes for ops that move elements."""

import math

from playground.sources.generator.draft import (
    ANY,
    FLOAT,
    NUMERIC,
    Draft,
    Value,
    recipe,
    with_length,
)


def _reshaped(d: Draft, x: Value, rank: int) -> list[int]:
    shape = [1] * rank
    for length in x.shape if rank else ():
        shape[d.between(0, rank - 1)] *= length
    return shape


recipe("reshape")(lambda d, x: [x, d.pick([-1], *[_reshaped(d, x, d.between(0, 6))] * 3)])
recipe(".flatten .as1D squeeze")(lambda d, x: [x])
recipe(".asScalar", (0, 1))(lambda d, x: [x])
recipe(".as2D")(lambda d, x: [x, *_reshaped(d, x, 2)])
recipe(".as3D")(lambda d, x: [x, *_reshaped(d, x, 3)])
recipe(".as4D")(lambda d, x: [x, *_reshaped(d, x, 4)])
recipe(".as5D")(lambda d, x: [x, *_reshaped(d, x, 5)])
recipe(".reshapeAs")(lambda d, x: [x, d.tensor(_reshaped(d, x, 2))])
recipe("ensureShape")(lambda d, x: [x, x.shape])
recipe("expandDims", (0, 7))(lambda d, x: [x, d.between(-x.rank - 1, x.rank)])
recipe("transpose")(lambda d, x: [x, d.pick(None, *[d.random.sample(range(x.rank), x.rank)] * 3)])
recipe("reverse", (1, 8))(lambda d, x: [x, d.axes(x)])
recipe("tile", (1, 8))(lambda d, x: [x, [d.pick(1, 1, 2, 3) for _ in x.shape]])
recipe("broadcastTo", (0, 6))(
    lambda d, x: [x, [d.pick(1, 3), *(d.pick(1, 4, 5) if n == 1 else n for n in x.shape)]]
)
recipe("broadcastArgs", (1, 8))(
    lambda d, x: [d.literal(s, [len(s)], "int32") for s in (x.shape, d.broadcastable(x.shape))]
)
recipe("meshgrid", (1, 1), NUMERIC)(
    lambda d, x: [x, d.tensor([d.size()], x.dtype), {"indexing": d.pick("xy", "ij")}]
)
recipe("depthToSpace", (3, 3), FLOAT)(
    lambda d, x: [d.tensor([*x.shape, (block := d.pick(2, 3)) ** 2 * d.between(1, 4)]), block]
)
recipe("signal.frame", (1, 1), FLOAT)(lambda d, x: [x, d.size(), d.size(), d.flag(), d.pick(0, 7)])


@recipe("spaceToBatchND", (2, 5))
def _space_to_batch(d: Draft, x: Value) -> list[object]:
    blocks = [d.between(1, 3) for _ in range(d.between(1, x.rank - 1))]
    pairs = zip(x.shape[1:], blocks, strict=False)
    return [x, blocks, [[before := d.between(0, 2), -(n + before) % block] for n, block in pairs]]


@recipe("batchToSpaceND", (2, 5))
def _batch_to_space(d: Draft, x: Value) -> list[object]:
    blocks = [d.between(1, 3) for _ in range(d.between(1, min(x.rank - 1, 2)))]
    stacked = d.tensor([math.prod(blocks) * d.between(1, 2), *x.shape[1:]], x.dtype)
    return [stacked, blocks, [[d.between(0, 1), d.between(0, 1)] for _ in blocks]]


@recipe("slice", (1, 8))
def _slice(d: Draft, x: Value) -> list[object]:
    begin = [d.pick(0, d.between(0, length - 1)) for length in x.shape]
    return [
        x,
        begin,
        [d.pick(-1, d.between(1, n - at)) for at, n in zip(begin, x.shape, strict=True)],
    ]


@recipe("stridedSlice", (1, 6))
def _strided_slice(d: Draft, x: Value) -> list[object]:
    lengths = x.shape[: d.between(1, x.rank)]
    strides = [d.pick(1, 1, 2, 3, -1, -2) for _ in lengths]
    ends = [
        sorted([d.between(0, n // 2), d.between(n // 2, n + 1)], reverse=stride < 0)
        for n, stride in zip(lengths, strides, strict=True)
    ]
    begin, end = (
        [pair[side] - n * d.flag(0.2) for pair, n in zip(ends, lengths, strict=True)]
        for side in (0, 1)
    )
    masks = [
        d.random.getrandbits(len(lengths)) * d.flag(chance) for chance in (0.5, 0.5, 0.2, 0.2, 0.3)
    ]
    return [x, begin, end, strides, *masks]


@recipe("split", (1, 8))
def _split(d: Draft, x: Value) -> list[object]:
    axis = d.axis(x)
    cut = d.between(0, x.shape[axis])
    return [x, d.pick(1, 2, 3, [cut, -1], [cut, x.shape[axis] - cut]), axis]


recipe("unstack", (1, 8))(lambda d, x: [x, x.shape.index(min(x.shape))])


@recipe("concat", (1, 8))
def _concat(d: Draft, x: Value) -> list[object]:
    axis = d.axis(x)
    others = [
        d.tensor(with_length(x.shape, axis, d.size()), x.dtype) for _ in range(d.between(1, 2))
    ]
    return [[x, *others * d.pick(1, 1, 1, 9)], axis]


recipe("stack", (0, 7))(lambda d, x: [[x, d.tensor(x.shape, x.dtype), x], d.between(0, x.rank)])
recipe(".stack", (0, 7))(lambda d, x: [x, d.tensor(x.shape, x.dtype), d.between(0, x.rank)])
recipe(".concat", (1, 8))(lambda d, x: [x, [d.tensor(x.shape, x.dtype)], d.axis(x)])


def _paddings(d: Draft, x: Value) -> list[list[int]]:
    return [[d.pick(0, 0, 1, min(length, 4)) for _ in "ab"] for length in x.shape]


@recipe("pad", (1, 8), NUMERIC)
def _pad(d: Draft, x: Value) -> list[object]:
    return [x, _paddings(d, x), d.pick(None, 3, -1)]


recipe("pad1d", (1, 1), NUMERIC)(lambda d, x: [x, _paddings(d, x)[0], d.pick(None, 3)])
recipe("mirrorPad", (1, 6))(lambda d, x: [x, _paddings(d, x), d.pick("reflect", "symmetric")])
for _rank in range(1, 5):
    _ranks = _rank, _rank
    recipe(f"slice{_rank}d", _ranks)(_slice if _rank > 1 else lambda d, x: [x, 0, d.size()])
    recipe(f"reverse{_rank}d", _ranks)(lambda d, x: [x, d.axes(x)])
    recipe(f"concat{_rank}d", _ranks)(_concat)
    if _rank > 1:
        recipe(f"pad{_rank}d", _ranks, NUMERIC)(_pad)


@recipe("gather", (1, 6))
def _gather(d: Draft, x: Value) -> list[object]:
    axis = d.between(0, x.rank - 1)
    batch = d.pick(0, 0, d.between(0, axis))
    shape = [*x.shape[:batch], *(d.between(1, 5) for _ in range(d.between(0, 2)))]
    return [x, d.uniform(shape, 0, x.shape[axis], "int32"), axis, batch]


def _coordinates(d: Draft, x: Value, depth: int, *, may_repeat: bool = True) -> Value:
    rows = [tuple(d.between(0, length - 1) for length in x.shape[:depth]) for _ in range(d.size())]
    rows = rows if may_repeat else list(dict.fromkeys(rows))
    return d.literal([at for row in rows for at in row], [len(rows), depth], "int32")


def _updates(d: Draft, x: Value, *, may_repeat: bool = True) -> list[object]:
    indices = _coordinates(d, x, d.between(1, x.rank), may_repeat=may_repeat)
    return [indices, d.tensor([indices.shape[0], *x.shape[indices.shape[1] :]], x.dtype)]


recipe("gatherND", (1, 6))(lambda d, x: [x, _coordinates(d, x, d.between(1, x.rank))])
recipe("scatterND", (1, 5), NUMERIC)(lambda d, x: [*_updates(d, x), x.shape])
recipe("tensorScatterUpdate", (1, 5), NUMERIC)(
    lambda d, x: [x, *_updates(d, x, may_repeat=d.taste.races)]
)
recipe("sparseToDense", (1, 4), NUMERIC)(
    lambda d, x: [
        indices := _coordinates(d, x, x.rank, may_repeat=d.taste.races),
        d.tensor(d.pick((), indices.shape[:1]), x.dtype),
        x.shape,
        d.pick(None, 5),
    ]
)
recipe("unsortedSegmentSum", (1, 4), NUMERIC)(
    lambda d, x: [x, d.uniform(x.shape[:1], -1, 5, "int32"), d.between(1, 5)]
)


def _bincount(d: Draft, x: Value) -> list[object]:
    return [d.uniform(x.shape, 0, 9, "int32"), d.pick(x, []), d.size()]


recipe("bincount", (1, 1), NUMERIC)(_bincount)
recipe("denseBincount", (1, 2), NUMERIC)(lambda d, x: [*_bincount(d, x), d.flag()])
recipe("oneHot", (0, 4), ("int32",))(
    lambda d, x: [x, d.size(), d.pick(None, 5), d.pick(None, -1), d.pick(None, *ANY[:5])]
)
recipe(".oneHot", (0, 4), ("int32",))(lambda d, x: [x, d.size(), d.pick(None, 5)])
recipe("math.confusionMatrix", (1, 1))(
    lambda d, x: [*(d.uniform(x.shape, 0, 5, "int32") for _ in "ab"), d.between(2, 6)]
)
