"""Single ONNX nodes with drawn shapes, attributes and opsets, for what the node tests leave out."""

import random
from dataclasses import dataclass

import numpy as np
from onnx import helper, numpy_helper

# By name: a function from a `Dice` to a model of one node.
RECIPES = {}


def recipe(function):
    RECIPES[function.__name__] = function
    return function


def drawn(name, seed):
    return RECIPES[name](Dice(f"{name} {seed}"))


@dataclass
class Fixed:
    """An input that is an initializer."""

    values: np.ndarray


class Dice(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.arrays = np.random.default_rng(self.getrandbits(32))

    def one(self, *choices):
        return self.choice(choices)

    def maybe(self, value):
        return self.one(value, None)

    def sizes(self, count, low=1, high=5):
        return [self.randint(low, high) for _ in range(count)]

    def floats(self, *shape, low=-2, high=2):
        return self.arrays.uniform(low, high, shape).astype(np.float32)

    def scales(self, *shape):
        return self.floats(*shape, low=0.01, high=0.1)

    def ints(self, *shape, low=None, high=None, dtype="int64"):
        held = np.iinfo(dtype)
        bounds = held.min if low is None else low, held.max if high is None else high
        return self.arrays.integers(*bounds, shape, dtype, endpoint=True)


def ints(*values):
    return Fixed(np.array(values, np.int64))


def model(op, opset, /, *inputs, outputs=1, **attributes):
    """With its feeds. An attribute or an input that is None is left out."""
    names = ["" if value is None else f"in{at}" for at, value in enumerate(inputs)]
    while not names[-1]:
        names.pop()
    given = {name: value for name, value in zip(names, inputs, strict=False) if name}
    feeds = {name: np.asarray(x) for name, x in given.items() if not isinstance(x, Fixed)}
    domain = "com.microsoft" * op.startswith("microsoft.")
    results = [f"out{at}" for at in range(outputs)]
    node = helper.make_node(op.rpartition(".")[2], names, results, domain=domain, **attributes)
    graph = helper.make_graph(
        [node],
        op,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ],
        map(helper.make_empty_tensor_value_info, results),
        [numpy_helper.from_array(x.values, name) for name, x in given.items() if name not in feeds],
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10), feeds


def _sliding(d, count, *, dilates=True):
    """The input's space, and attributes that fit it."""
    auto_pad = d.one("NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    kernel = d.sizes(count, 1, 3)
    # With SAME, onnxruntime fails on a dilation, and on a kernel narrower than its stride.
    is_same = auto_pad.startswith("SAME")
    return d.sizes(count, 5, 8), {
        "kernel_shape": kernel,
        "auto_pad": auto_pad,
        "strides": d.maybe([d.randint(1, taps if is_same else 3) for taps in kernel]),
        "dilations": d.maybe(d.sizes(count, 1, 2)) if dilates and not is_same else None,
        "pads": [d.randrange(taps) for taps in kernel * 2] if auto_pad == "NOTSET" else None,
    }


@recipe
def conv(d):
    (space, sliding), group = _sliding(d, d.randint(1, 3)), d.randint(1, 3)
    (batch, each, made), kernel = d.sizes(3, 1, 2), sliding["kernel_shape"]
    x, w = d.floats(batch, group * each, *space), d.floats(group * made, each, *kernel)
    bias = d.maybe(d.floats(group * made))
    return model("Conv", d.one(7, 11, 22), x, w, bias, group=group, **sliding)


@recipe
def conv_transpose(d):
    (space, sliding), group = _sliding(d, d.randint(1, 3)), d.randint(1, 3)
    (batch, each, made), kernel = d.sizes(3, 1, 2), sliding["kernel_shape"]
    x, w = d.floats(batch, group * each, *space), d.floats(group * each, made, *kernel)
    strides = sliding["strides"] or [1] * len(space)
    sliding["output_padding"] = d.maybe([d.randrange(stride) for stride in strides])
    if d.random() < 0.3:
        reached = zip(space, strides, kernel, strict=True)
        sliding["output_shape"] = [(n - 1) * s + taps - d.randrange(3) for n, s, taps in reached]
    bias = d.maybe(d.floats(group * made))
    return model("ConvTranspose", d.one(11, 22), x, w, bias, group=group, **sliding)


@recipe
def pool(d):
    op, opset = d.one("MaxPool", "AveragePool", "LpPool"), d.one(8, 19, 22)
    space, sliding = _sliding(d, d.randint(1, 3), dilates=opset > 8)
    if opset > 8 and sliding["auto_pad"] == "NOTSET":
        sliding["ceil_mode"] = d.maybe(1)
    own = {
        "MaxPool": {"outputs": d.one(1, 2), "storage_order": d.maybe(1)},
        "AveragePool": {"count_include_pad": d.maybe(1)},
        "LpPool": {"p": d.one(1, 2, 3)},
    }
    return model(op, opset, d.floats(*d.sizes(2, 1, 2), *space), **sliding, **own[op])


@recipe
def resize(d):
    x, opset = d.floats(1, 2, *d.sizes(2, 2, 9)), d.one(11, 13, 19)
    transform = d.one(
        *("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"),
        {11: "tf_half_pixel_for_nn", 13: "tf_crop_and_resize", 19: "half_pixel_symmetric"}[opset],
    )
    mode = d.one("nearest", "linear", "cubic")
    scales = [1, 1, *(d.one(0.5, 0.6, 0.7, 1.5, 2, 3, 2.3) for _ in range(2))]
    nothing = Fixed(np.zeros(0, np.float32))
    roi = Fixed(np.float32([0, 0, 0.11, -0.13, 1, 1, 0.83, 1.17]))
    target = d.one([Fixed(np.float32(scales))], [nothing, ints(1, 2, *d.sizes(2, 10, 13))])
    return model(
        *("Resize", opset, x, roi if "crop" in transform else nothing, *target),
        mode=mode,
        coordinate_transformation_mode=transform,
        nearest_mode=d.one("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
        cubic_coeff_a=d.maybe(-0.5),
        exclude_outside=d.maybe(1) if mode == "cubic" else None,
        antialias=d.maybe(1) if opset == 19 and mode != "nearest" else None,
        extrapolation_value=d.maybe(7.0),
    )


@recipe
def upsample(d):
    x, mode = d.floats(1, 2, *d.sizes(2, 2, 7)), d.one("nearest", "linear")
    scales = [1.0, 1.0, d.one(1.0, 2.0, 2.5), d.one(2.0, 3.0, 1.7)]
    return d.one(
        model("Upsample", 7, x, mode=mode, scales=scales),
        model("Upsample", 9, x, Fixed(np.float32(scales)), mode=mode),
        model("Resize", 10, x, Fixed(np.float32([1, 1, 0.6, d.one(0.5, 2)])), mode=mode),
    )


@recipe
def grid_sample(d):
    count = d.randint(2, 3)
    x, grid = d.floats(2, 2, *d.sizes(count, 2)), d.floats(2, *d.sizes(count), count)
    return model(
        *("GridSample", 20, x, grid),
        mode=d.one("nearest", "linear", "cubic" if count == 2 else "linear"),
        padding_mode=d.one("zeros", "border", "reflection"),
        align_corners=d.maybe(1),
    )


@recipe
def recurrent(d):
    op, direction = d.one("RNN", "GRU", "LSTM"), d.one("forward", "reverse", "bidirectional")
    gates, ways = {"RNN": 1, "GRU": 3, "LSTM": 4}[op], 1 + (direction == "bidirectional")
    turns, batch, width, hidden = d.sizes(4)
    shapes = (ways, gates * hidden, width), (ways, gates * hidden, hidden)
    inputs = [d.floats(turns, batch, width), *(d.floats(*shape) / 2 for shape in shapes)]
    lengths = d.ints(batch, low=1, high=turns, dtype="int32")
    inputs += map(
        d.maybe, (d.floats(ways, 2 * gates * hidden), lengths, d.floats(ways, batch, hidden))
    )
    own = {"linear_before_reset": d.maybe(1)} if op == "GRU" else {}
    if op == "LSTM":
        inputs += map(d.maybe, (d.floats(ways, batch, hidden), d.floats(ways, 3 * hidden)))
        own = {"input_forget": d.maybe(1)}
    if op != "RNN" and d.random() < 0.4:
        own["activations"] = ["HardSigmoid", "LeakyRelu", "Softsign"][: gates - 1] * ways
        own |= {"activation_alpha": [0.3, 0.1] * ways, "activation_beta": [0.4] * ways}
    settings = {"hidden_size": hidden, "direction": direction, "clip": d.maybe(1.5), **own}
    return model(op, d.one(7, 14), *inputs, outputs=2 + (op == "LSTM"), **settings)


@recipe
def reduction(d):
    kind = d.one("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp")
    shape, opset = d.sizes(d.randint(1, 4), 1, 3), d.one(11, 18)
    x = d.one(d.floats(*shape), d.ints(*shape, low=-1, high=3, dtype="int32"))
    axes = d.maybe(
        [at - len(shape) for at in d.sample(range(len(shape)), d.randint(1, len(shape)))]
    )
    given = ([axes and ints(*axes)], {}) if opset == 18 else ([], {"axes": axes})
    x = x.astype(np.float32) if kind == "LogSumExp" else x
    return model(f"Reduce{kind}", opset, x, *given[0], keepdims=d.maybe(0), **given[1])


@recipe
def softmax(d):
    op, opset = d.one("Softmax", "LogSoftmax", "Hardmax"), d.one(7, 11, 13)
    return model(op, opset, d.floats(*d.sizes(3)), axis=d.one(None, 0, 1, 2, -1))


@recipe
def normalisation(d):
    x = d.floats(2, 4, *d.sizes(2, 2)) + d.one(0, 3)
    scale, bias, mean, variance = *d.floats(3, 4), d.scales(4)
    rows = d.floats(2, *x.shape[2:])
    return d.one(
        model("BatchNormalization", d.one(7, 9, 15), x, scale, bias, mean, variance),
        model("InstanceNormalization", 7, x, scale, bias, epsilon=d.maybe(0.1)),
        model("GroupNormalization", 21, x, scale, bias, num_groups=2),
        model("LayerNormalization", 17, x, *rows, axis=2, outputs=3),
        model("SimplifiedLayerNormalization", 14, x, rows[0], axis=2),
        model("LRN", 7, x, size=d.one(1, 3, 5), alpha=0.5, beta=d.maybe(0.5)),
        model("LpNormalization", 7, x, axis=d.randrange(4), p=d.one(1, 2)),
        model("MeanVarianceNormalization", 9, x, axes=d.maybe([2, 3])),
    )


@recipe
def slicing(d):
    edges = [d.one(*range(-7, 8), 2**63 - 1, -(2**63)) for _ in range(4)]
    starts, ends, axes = edges[:2], edges[2:], d.sample([0, -2, 2], 2)
    # Going backwards, onnxruntime takes the largest end for the start of the axis.
    steps = ints(*(d.one(1, 2, 3) * d.one(1, -1 if end < 8 else 1) for end in ends))
    x = d.floats(*d.sizes(3, 2, 6))
    return d.one(
        model("Slice", 9, x, starts=starts, ends=ends, axes=[axis % 3 for axis in axes]),
        model("Slice", 13, x, ints(*starts), ints(*ends), ints(*axes), d.maybe(steps)),
    )


@recipe
def padding(d):
    x, mode = d.floats(*d.sizes(3, 4)), d.one("constant", "reflect", "edge")
    pads = d.sizes(6, -1 if mode == "constant" else 0, 3)
    return d.one(
        model("Pad", 7, x, pads=pads, mode=mode, value=d.maybe(1.5)),
        model("Pad", 11, x, ints(*pads), d.maybe(Fixed(np.float32(-3))), mode=mode),
        model("Pad", 19, x, ints(*d.sizes(4, 0, 3)), None, ints(-1, 0), mode="wrap"),
    )


@recipe
def old_attributes(d):
    x = d.floats(2, 1, 6, 1)
    return d.one(
        model("Squeeze", 11, x, axes=d.maybe([-1])),
        model("Unsqueeze", 11, x, axes=[-1, 1]),
        model("Split", 11, x, axis=2, split=d.maybe([1, 5]), outputs=2),
        model("TopK", 9, x, k=3, axis=2, outputs=2),
        model("Clip", 7, x, min=d.maybe(-0.5), max=d.maybe(1.0)),
        model("Dropout", 7, x, ratio=0.3),
        model("Gemm", 7, d.floats(3, 2), d.floats(3, 4), d.floats(4), transA=1, alpha=0.5),
    )


@recipe
def indexing(d):
    x, axis = d.floats(*d.sizes(4, 2, 4)), d.randrange(-4, 4)
    places = d.ints(2, 2, 2, 2, low=-2, high=1)
    reduction = d.one("add", "mul", "max", "min")
    return d.one(
        model("Gather", 13, x, d.one(places[0], places[0, 0, 0, 0]), axis=axis),
        model("GatherElements", 13, x, places, axis=axis),
        model("GatherND", 13, x, d.ints(x.shape[0], 3, 2, low=-2, high=1), batch_dims=d.maybe(1)),
        model(
            "ScatterElements", 18, x, places, d.floats(2, 2, 2, 2), axis=axis, reduction=reduction
        ),
        model("ScatterND", 18, x, places[0], d.floats(2, 2, *x.shape[2:]), reduction=reduction),
        model("OneHot", 11, places[0] * 3, ints(4), np.float32([-1, 5]), axis=axis),
        model("TopK", 11, x, ints(2), axis=axis, largest=d.maybe(0), outputs=2),
    )


@recipe
def products(d):
    a, b, c, e = d.sizes(4, 1, 3)
    equation, *shapes = d.one(
        ("bhqd,bhkd->bhqk", (a, b, c, e), (a, b, 2, e)),
        ("...ij,...jk", (a, 1, b, c), (1, e, c, 2)),
        ("ab,bc,cd->da", (a, b), (b, c), (c, e)),
        ("iij,k->kj", (a, a, b), (c,)),
        ("cb,a", (a, b), (c,)),
    )
    left, right = d.one((c,), (b, c), (a, 1, b, c)), d.one((c,), (c, e), (2, c, e))
    return d.one(
        model("Einsum", 12, *(d.floats(*shape) for shape in shapes), equation=equation),
        model("MatMul", 13, d.floats(*left), d.floats(*right)),
    )


@recipe
def integers(d):
    dtype, op = d.one("int8", "uint8", "int16", "int32"), d.one("Add", "Sub", "Mul", "Div", "Mod")
    a, b = d.ints(2, 3, 8, dtype=dtype)
    return d.one(
        model(op, 14, a, b | 2, fmod=d.maybe(1) if op == "Mod" and dtype != "int32" else None),
        model(d.one("BitwiseAnd", "BitwiseOr", "BitwiseXor"), 18, a, b),
        model("Cast", 13, a, to=d.one(1, 2, 3, 4, 5, 7, 9)),
    )


@recipe
def quantisation(d):
    dtype = d.one("uint8", "int8")

    def parameters(*shape, dtype=dtype):
        return d.scales(*shape), d.ints(*shape, low=0, high=99, dtype=dtype)

    x, whole = d.floats(2, 4, 6) * 5, d.ints(2, 4, 6, dtype=dtype)
    by_part = d.one(
        (parameters(), {}), (parameters(6), {"axis": -1}), (parameters(2, 2, 6), {"block_size": 3})
    )
    # Weights of seven bits, since some CPUs saturate the products of larger ones.
    matrix, kernel = (d.ints(*s, low=0, high=63, dtype=dtype) for s in ((6, 3), (6, 2, 3)))
    output = np.float32(0.7), parameters()[1]
    bias = d.maybe(d.ints(6, low=-999, high=999, dtype="int32"))
    windows = {"group": 2, "pads": [1, 2]}
    unsigned = whole.astype(np.uint8), d.ints(dtype="uint8")
    return d.one(
        model("QuantizeLinear", 21, x, *by_part[0], **by_part[1]),
        model("DequantizeLinear", 21, whole, *by_part[0], **by_part[1]),
        model("DynamicQuantizeLinear", 11, x + d.one(-11, 0, 11), outputs=3),
        model("MatMulInteger", 10, unsigned[0], matrix, unsigned[1], parameters(d.one(1, 3))[1]),
        model("ConvInteger", 10, unsigned[0], kernel.astype(np.uint8), unsigned[1], **windows),
        model("QLinearMatMul", 10, whole, *parameters(), matrix, *parameters(3), *output),
        model(
            *("QLinearConv", 10, whole, *parameters(), kernel),
            *(d.scales(6), np.zeros(6, dtype), *output, bias),
            **windows,
        ),
    )


@recipe
def transforms(d):
    x, length = d.floats(2, d.randint(20, 40), 1), d.randint(4, 17)
    scalar = Fixed(np.int64(length))
    return d.one(
        model("DFT", 17, x, d.maybe(scalar), onesided=d.maybe(1)),
        model("DFT", 17, d.floats(2, length, 3, 2), axis=d.one(1, 2), inverse=d.maybe(1)),
        model("STFT", 17, x, Fixed(np.int64(3)), d.maybe(d.floats(length)), scalar),
    )
