"""Recipes for ops that make, map or fold values."""

import math

from playground.sources.generator.draft import ANY, FLOAT, NUMERIC, Draft, Value, recipe

recipe("ceil floor cos cosh elu log rsqrt sigmoid sin sqrt tan tanh", dtypes=FLOAT)(
    lambda d, x: [x]
)
recipe(
    "abs acos acosh asin asinh atan atanh erf exp expm1 log1p logSigmoid neg reciprocal relu relu6"
    " round selu sign sinh softplus square isNaN isInf isFinite",
    dtypes=NUMERIC,
)(lambda d, x: [x])
recipe("zerosLike onesLike clone variable .toFloat .toInt .toBool")(lambda d, x: [x])
recipe("logicalNot", dtypes=("bool",))(lambda d, x: [x])
recipe("cast .asType")(lambda d, x: [x, d.pick(*ANY)])
recipe("step leakyRelu", dtypes=NUMERIC)(lambda d, x: [x, d.pick(None, 0.1, -2)])
recipe("clipByValue", dtypes=NUMERIC)(lambda d, x: [x, d.pick(-2, 0, 0.5), d.pick(0.5, 3, 100)])


@recipe(
    "add sub mul div divNoNan floorDiv mod pow atan2 squaredDifference maximum minimum"
    " equal notEqual less lessEqual greater greaterEqual",
    dtypes=NUMERIC,
)
def _binary(d: Draft, x: Value) -> list[object]:
    if d.flag(0.1):
        return [x, d.pick(x, 2, 0, 0.5, -3)]
    other = d.tensor(d.broadcastable(x.shape), d.pick(x.dtype, x.dtype, *ANY))
    return [x, other] if d.flag(0.7) else [other, x]


recipe("logicalAnd logicalOr logicalXor", dtypes=("bool",))(
    lambda d, x: [x, d.tensor(d.broadcastable(x.shape), "bool")]
)
recipe("prelu", dtypes=FLOAT)(lambda d, x: [x, d.tensor(d.broadcastable(x.shape))])
recipe("bitwiseAnd", dtypes=("int32",))(lambda d, x: [x, d.tensor(x.shape, "int32")])
recipe("addN", dtypes=NUMERIC)(
    lambda d, x: [[x, *[d.tensor(x.shape, x.dtype)] * d.pick(0, 1, 2, 19)]]
)
recipe("where")(
    lambda d, x: [
        d.tensor(d.broadcastable(x.shape), "bool"),
        x,
        d.tensor(d.broadcastable(x.shape), x.dtype),
    ]
)
recipe(".where")(lambda d, x: [x, d.tensor(x.shape, "bool"), d.tensor(x.shape, x.dtype)])
recipe("movingAverage", dtypes=FLOAT)(
    lambda d, x: [x, d.tensor(x.shape), 0.9, d.between(1, 5), d.flag()]
)

recipe("sum prod max min mean")(lambda d, x: [x, d.axes(x), d.flag()])
recipe("all any", dtypes=("bool",))(lambda d, x: [x, d.axes(x), d.flag()])
recipe("moments logSumExp euclideanNorm", dtypes=FLOAT)(lambda d, x: [x, d.axes(x), d.flag()])
recipe("norm", dtypes=FLOAT)(
    lambda d, x: [
        x,
        d.pick("euclidean", "fro", 1, 2, math.inf, -math.inf),
        d.pick(None, d.axis(x), [x.rank - 2, x.rank - 1]),
        d.flag(),
    ]
)
recipe("argMax argMin", (1, 8))(lambda d, x: [x, d.axis(x)])
recipe("cumsum cumprod", (1, 8), NUMERIC)(lambda d, x: [x, d.axis(x), d.flag(), d.flag()])
recipe("topk", (1, 8), NUMERIC)(lambda d, x: [x, d.between(0, x.shape[-1])])
recipe("inTopKAsync", (2, 3), FLOAT)(
    lambda d, x: [x, d.uniform(x.shape[:-1], 0, x.shape[-1], "int32"), d.between(1, x.shape[-1])]
)
recipe("softmax logSoftmax", (1, 8), FLOAT)(lambda d, x: [x])


@recipe("searchSorted lowerBound upperBound", (1, 2), NUMERIC)
def _search(d: Draft, x: Value) -> list[object]:
    length = d.size()
    rows = [sorted(d.between(-4, 4) for _ in range(length)) for _ in range(math.prod(x.shape[:-1]))]
    sequence = d.literal([item for row in rows for item in row], [*x.shape[:-1], length], x.dtype)
    return [sequence, x, d.pick(None, "left", "right")]


@recipe("losses.absoluteDifference losses.meanSquaredError losses.hingeLoss", (0, 4), FLOAT)
def _loss(d: Draft, x: Value, *middle: object) -> list[object]:
    weights = d.uniform(d.broadcastable(x.shape), 0, 2, "float32") if d.flag() else None
    return [d.uniform(x.shape, 0, 1, "float32"), x, weights, *middle, d.between(0, 3)]


recipe("losses.huberLoss losses.logLoss", (0, 4), FLOAT)(
    lambda d, x: _loss(d, x, d.pick(None, 0.3))
)
recipe("losses.sigmoidCrossEntropy", (0, 4), FLOAT)(lambda d, x: _loss(d, x, d.pick(0, 0.2)))
recipe("losses.computeWeightedLoss", (0, 4), FLOAT)(lambda d, x: _loss(d, x)[1:])
recipe("losses.cosineDistance", (1, 4), FLOAT)(
    lambda d, x: [d.tensor(x.shape), x, d.axis(x), d.pick(None, 0.5), d.between(0, 3)]
)
recipe("losses.softmaxCrossEntropy", (2, 2), FLOAT)(
    lambda d, x: [
        d.uniform(x.shape, 0, 1, "float32"),
        x,
        d.uniform(x.shape[:1], 0, 2, "float32") if d.flag() else None,
        d.pick(0, 0.2),
        d.between(0, 3),
    ]
)


def _written_out(d: Draft, x: Value) -> list[object]:
    return [[d.between(-9, 9) / 2 for _ in range(x.size)], x.shape, x.dtype]


recipe("tensor")(_written_out)
for _rank in range(2, 7):
    recipe(f"tensor{_rank}d", (_rank, _rank))(_written_out)
recipe("tensor1d", (1, 1))(lambda d, x: _written_out(d, x)[::2])
recipe("scalar")(lambda d, x: [d.pick(0, 1, -2.5, 7, True), d.pick(None, x.dtype)])
recipe("zeros ones")(lambda d, x: [x.shape, x.dtype])
recipe("fill", dtypes=NUMERIC)(lambda d, x: [x.shape, d.pick(3, -1.5, math.inf), x.dtype])
recipe("range", dtypes=NUMERIC)(
    lambda d, x: [d.between(-5, 5), d.between(-40, 40), d.pick(None, 1, 3, -2, 0.3), x.dtype]
)
recipe("linspace")(lambda d, x: [d.between(-5, 5), d.between(-9, 9) / 2, d.size()])
recipe("eye", (0, 3))(lambda d, x: [d.size(), d.pick(None, d.size()), x.shape or None, x.dtype])
recipe("diag", (0, 2))(lambda d, x: [x])
recipe("signal.hannWindow signal.hammingWindow")(lambda d, x: [d.size() + 1])
recipe("cosineWindow")(lambda d, x: [d.size() + 1, 0.4, 0.6])

recipe("randomUniform randomNormal truncatedNormal randomGamma", dtypes=NUMERIC)(
    lambda d, x: [x.shape, d.pick(0.5, 2), 5, x.dtype, d.between(1, 999)]
)
recipe("randomUniformInt")(lambda d, x: [x.shape, -3, 9, d.between(1, 999)])
recipe("randomStandardNormal", dtypes=NUMERIC)(lambda d, x: [x.shape, x.dtype, d.between(1, 999)])
recipe("dropout", dtypes=FLOAT)(lambda d, x: [x, d.pick(0, 0.3), None, d.between(1, 999)])
recipe("multinomial", (1, 2), FLOAT)(lambda d, x: [x, d.size(), d.between(1, 999)])
