"""Recipes for the ops of neural networks, images and linear algebra."""

from typing import Any

from playground.sources.generator.draft import FLOAT, NUMERIC, Draft, Value, recipe


def _taps(d: Draft, count: int) -> list[int]:
    return [d.pick(1, 1, 2, 3, 3, 5) for _ in range(count)]


def _steps(d: Draft, count: int) -> tuple[Any, Any]:
    """Strides and dilations: only one of them may be above 1."""
    size = d.pick(1, 2, 2, 3, 4)
    varied = d.pick(size, [d.between(1, 3) for _ in range(count)])
    return (varied, 1) if d.flag(0.6) else (1, varied)


def _padding(d: Draft, *, explicit: bool = True) -> tuple[Any, Any]:
    """With a rounding mode, where one is allowed."""
    pairs = [[0, 0], *([d.between(0, 2), d.between(0, 2)] for _ in "yx"), [0, 0]]
    pad = d.pick("same", "same", "valid", d.between(0, 2), pairs if explicit else "same")
    return pad, None if isinstance(pad, str) else d.pick(None, "floor", "round", "ceil")


def _convolution(d: Draft, x: Value, outputs: int, layout: str = "NHWC") -> dict[str, Any]:
    (strides, dilations), (pad, rounding) = _steps(d, 2), _padding(d, explicit=layout == "NHWC")
    weights = d.tensor([*_taps(d, 2), x.shape[-1 if layout == "NHWC" else -3], outputs])
    return {
        "x": x,
        "filter": weights,
        "strides": strides,
        "pad": pad,
        "dataFormat": layout,
        "dilations": dilations,
        "dimRoundingMode": rounding,
    }


def _fused(d: Draft, channels: int) -> dict[str, Any]:
    activation = d.pick("linear", "relu", "relu6", "elu", "sigmoid", "prelu", "leakyrelu")
    extra = {"activation": activation} | ({"bias": d.tensor([channels])} if d.flag(0.7) else {})
    if activation == "prelu":
        extra["preluActivationWeights"] = d.tensor([channels])
    return extra | ({"leakyreluAlpha": 0.3} if activation == "leakyrelu" else {})


recipe("conv2d", (3, 4), FLOAT)(
    lambda d, x: [*_convolution(d, x, d.size(), d.pick("NHWC", "NHWC", "NCHW")).values()]
)
recipe("depthwiseConv2d", (3, 4), FLOAT)(
    lambda d, x: [*_convolution(d, x, d.pick(1, 1, 2, 3)).values()]
)
recipe("fused.conv2d", (3, 4), FLOAT)(
    lambda d, x: [_convolution(d, x, outputs := d.size()) | _fused(d, outputs)]
)
recipe("fused.depthwiseConv2d", (3, 4), FLOAT)(
    lambda d, x: [_convolution(d, x, times := d.pick(1, 1, 2)) | _fused(d, x.shape[-1] * times)]
)


@recipe("separableConv2d", (3, 4), FLOAT)
def _separable(d: Draft, x: Value) -> list[object]:
    times, (strides, dilations) = d.pick(1, 2), _steps(d, 2)
    depthwise = d.tensor([*_taps(d, 2), x.shape[-1], times])
    pointwise = d.tensor([1, 1, x.shape[-1] * times, d.size()])
    return [x, depthwise, pointwise, strides, d.pick("same", "valid"), dilations]


@recipe("conv1d", (2, 3), FLOAT)
def _conv1d(d: Draft, x: Value) -> list[object]:
    stride, dilation = d.pick((1, 1), (2, 1), (3, 1), (1, 2), (1, 4))
    weights = d.tensor([*_taps(d, 1), x.shape[-1], d.size()])
    return [x, weights, stride, d.pick("same", "valid", 0), "NWC", dilation]


@recipe("conv3d", (4, 5), FLOAT)
def _conv3d(d: Draft, x: Value) -> list[object]:
    strides, dilations = _steps(d, 3)
    weights = d.tensor([*_taps(d, 3), x.shape[-1], d.size()])
    return [x, weights, strides, d.pick("same", "valid"), "NDHWC", dilations]


def _transposed(d: Draft, x: Value, count: int) -> list[object]:
    taps, stride = _taps(d, count), d.between(1, 3)
    pad, channels = d.pick("same", "valid"), d.size()
    space = [
        (length - 1) * stride + (size if pad == "valid" else 1) + d.between(0, stride - 1)
        for length, size in zip(x.shape[-count - 1 : -1], taps, strict=True)
    ]
    shape = [*x.shape[: -count - 1], *space, channels]
    return [x, d.tensor([*taps, channels, x.shape[-1]]), shape, stride, pad]


recipe("conv2dTranspose", (3, 4), FLOAT)(lambda d, x: _transposed(d, x, 2))
recipe("conv3dTranspose", (4, 5), FLOAT)(lambda d, x: _transposed(d, x, 3))
recipe("dilation2d", (3, 4), FLOAT)(
    lambda d, x: [
        x,
        d.tensor([*_taps(d, 2), x.shape[-1]]),
        d.between(1, 2),
        d.pick("same", "valid"),
        d.between(1, 2),
    ]
)

recipe("maxPool avgPool", (3, 4), FLOAT)(
    lambda d, x: [x, _taps(d, 2), d.between(1, 3), *_padding(d)]
)
recipe("maxPool3d avgPool3d", (4, 5), FLOAT)(
    lambda d, x: [x, _taps(d, 3), d.between(1, 3), *_padding(d, explicit=False)]
)
recipe("pool", (3, 4), FLOAT)(
    lambda d, x: [
        x,
        _taps(d, 2),
        d.pick("avg", "max"),
        d.pick("same", "valid"),
        *_steps(d, 2)[::-1],
    ]
)
recipe("maxPoolWithArgmax", (4, 4), FLOAT)(
    lambda d, x: [x, _taps(d, 2), d.between(1, 3), d.pick("same", "valid"), d.flag()]
)
recipe("localResponseNormalization", (3, 4), FLOAT)(
    lambda d, x: [x, d.between(0, 5), d.pick(1, 2), d.pick(1, 0.1), d.pick(0.5, 0.75, 1)]
)


@recipe("batchNorm", (1, 4), FLOAT)
def _batch_norm(d: Draft, x: Value) -> list[object]:
    shape = d.pick(x.shape[-1:], x.shape)
    optional = [d.tensor(shape) if d.flag(0.7) else None for _ in "ab"]
    return [x, d.tensor(shape), d.uniform(shape, 0, 3, "float32"), *optional, d.pick(None, 0.01)]


for _rank in 2, 3, 4:
    recipe(f"batchNorm{_rank}d", (_rank, _rank), FLOAT)(_batch_norm)


@recipe("matMul", (2, 6), NUMERIC)
def _mat_mul(d: Draft, x: Value, columns: int | None = None) -> list[object]:
    flip_a, flip_b = d.flag(0.25), d.flag(0.25)
    matrix = [x.shape[-2 if flip_a else -1], d.size() if columns is None else columns]
    batch = d.pick((), x.shape[:-2])
    return [x, d.tensor([*batch, *matrix[:: -1 if flip_b else 1]], x.dtype), flip_a, flip_b]


@recipe("fused.matMul", (2, 4), FLOAT)
def _fused_mat_mul(d: Draft, x: Value) -> list[object]:
    columns = d.size()
    names = "a", "b", "transposeA", "transposeB"
    return [dict(zip(names, _mat_mul(d, x, columns), strict=True)) | _fused(d, columns)]


@recipe("einsum", (1, 4), FLOAT)
def _einsum(d: Draft, x: Value) -> list[object]:
    equation, operands = d.equation(x, {"m": d.size(), "n": d.between(1, 3)})
    return [equation, *operands]


recipe("dot", (1, 2), NUMERIC)(
    lambda d, x: [x, d.tensor([x.shape[-1], d.size()][: d.between(1, 2)], x.dtype)]
)
recipe("outerProduct", (1, 1), NUMERIC)(lambda d, x: [x, d.tensor([d.size()], x.dtype)])
recipe("linalg.bandPart", (2, 4))(lambda d, x: [x, d.between(-1, 3), d.between(-1, 3)])
recipe("linalg.qr", (0, 1))(
    lambda d, x: [d.tensor([*x.shape, d.between(1, 5), d.between(1, 5)]), d.flag()]
)
recipe("linalg.gramSchmidt")(lambda d, x: [d.tensor([d.between(1, 4), d.between(4, 9)])])


@recipe("basicLSTMCell", (2, 2), FLOAT)
def _lstm(d: Draft, x: Value) -> list[object]:
    units = d.between(1, 5)
    weights = d.tensor([x.shape[1] + units, 4 * units]), d.tensor([4 * units])
    return [1, *weights, x, *(d.tensor([x.shape[0], units]) for _ in "ch")]


recipe("image.resizeBilinear image.resizeNearestNeighbor", (3, 4), NUMERIC)(
    lambda d, x: [x, [d.size(), d.size()], *d.pick((False, False), (True, False), (False, True))]
)
recipe("image.flipLeftRight", (4, 4), FLOAT)(lambda d, x: [x])
recipe("image.grayscaleToRGB", (1, 3))(lambda d, x: [d.tensor([*x.shape, 1], x.dtype)])
recipe("image.rgbToGrayscale", (1, 3), FLOAT)(lambda d, x: [d.tensor([*x.shape, 3])])
recipe("image.threshold", (2, 2), NUMERIC)(
    lambda d, x: [
        d.uniform([*x.shape, d.pick(1, 3)], 0, 255, x.dtype),
        d.pick("binary", "otsu"),
        d.flag(),
        d.pick(None, 0.3),
    ]
)
recipe("image.rotateWithOffset", (4, 4), FLOAT)(
    lambda d, x: [x, d.between(-60, 60) / 10, d.pick(0, 7), d.pick(None, [0.31, 0.62])]
)
recipe("image.cropAndResize", (4, 4), FLOAT)(
    lambda d, x: [
        x,
        d.uniform([count := d.between(1, 3), 4], -0.1, 1.1, "float32"),
        d.uniform([count], 0, x.shape[0], "int32"),
        [d.size(), d.size()],
        d.pick("bilinear", "nearest"),
        d.pick(None, -5),
    ]
)


@recipe("image.transform", (4, 4), FLOAT)
def _transform(d: Draft, x: Value) -> list[object]:
    identity, spreads = [1, 0, 0, 0, 1, 0, 0, 0], [0.5, 0.5, 4, 0.5, 0.5, 4, 0.02, 0.02]
    terms = [round(d.random.gauss(a, b), 4) for a, b in zip(identity, spreads, strict=True)]
    return [
        x,
        d.literal(terms, [1, 8], "float32"),
        d.pick("nearest", "bilinear"),
        d.pick("constant", "reflect", "wrap", "nearest"),
        d.pick(None, 3),
        d.pick(None, [d.size(), d.size()]),
    ]
