"""The node types that compute element by element, reduce, rearrange or create."""

import zlib
from collections.abc import Callable
from typing import Any

from playground.core.graph import Argument, Tensor
from playground.sources.models.layer import TRANSLATIONS, Layer, Results, translates

# Node types whose op has the same name, but for its first letter, and takes only the operands.
_NAMESAKES = """
    Abs Acos Acosh Asin Asinh Atan Atan2 Atanh Ceil Cos Cosh Elu Erf Exp Expm1 Floor IsFinite IsInf
    Log Log1p Neg Prelu Reciprocal Relu Relu6 Round Rsqrt Selu Sigmoid Sign Sin Sinh Softplus Sqrt
    Square Tan Tanh Softmax LogSoftmax Add Sub Mul Div DivNoNan FloorDiv Mod Pow Minimum Maximum
    SquaredDifference Equal NotEqual Greater GreaterEqual Less LessEqual LogicalAnd LogicalOr
    LogicalNot BitwiseAnd OnesLike ZerosLike LowerBound UpperBound BroadcastArgs TensorScatterUpdate
"""
_RENAMED = {
    "AddV2": "add",
    "RealDiv": "div",
    "FloorMod": "mod",
    "Inv": "reciprocal",
    "Rint": "round",
    "IsNan": "isNaN",
    "ComplexAbs": "abs",
    "SelectV2": "where",
    "GatherNd": "gatherND",
    "Diag": "diag",
}
# Node types whose op takes the first operand as a tensor, and the others as plain values.
_WITH_SETTINGS: dict[str, tuple[str, Callable[[Layer, int], Any]]] = {
    "Reshape": ("reshape", Layer.numbers),
    "BroadcastTo": ("broadcastTo", Layer.numbers),
    "Transpose": ("transpose", Layer.numbers),
    "Tile": ("tile", Layer.numbers),
    "Slice": ("slice", Layer.numbers),
    "ReverseV2": ("reverse", Layer.numbers),
    "ExpandDims": ("expandDims", Layer.number),
    "ArgMax": ("argMax", Layer.number),
    "ArgMin": ("argMin", Layer.number),
    "MatrixBandPart": ("linalg.bandPart", Layer.number),
    "Pad": ("pad", Layer.value),
    "PadV2": ("pad", Layer.value),
    "SpaceToBatchND": ("spaceToBatchND", Layer.value),
    "BatchToSpaceND": ("batchToSpaceND", Layer.value),
}
_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def _namesake(layer: Layer) -> str:
    return layer.node.op[0].lower() + layer.node.op[1:]


@translates(" ".join([_NAMESAKES, *_RENAMED]))
def direct(layer: Layer) -> Tensor:
    return layer.call(_RENAMED.get(layer.node.op) or _namesake(layer), *layer.operands)


@translates(" ".join(_WITH_SETTINGS))
def with_settings(layer: Layer) -> Tensor:
    op, read = _WITH_SETTINGS[layer.node.op]
    return layer.call(op, layer[0], *(read(layer, at) for at in range(1, len(layer.operands))))


# tf.js ignores fake quantisation, too.
@translates(
    "Identity StopGradient PreventGradient Snapshot CheckNumerics EnsureShape Print"
    " PlaceholderWithDefault FakeQuantWithMinMaxVars"
)
def identity(layer: Layer) -> Tensor:
    return layer[0]


TRANSLATIONS.update(
    IdentityN=lambda layer: layer.operands,
    Shape=lambda layer: layer.constant(layer[0].shape),
    ShapeN=lambda layer: [layer.constant(tensor.shape) for tensor in layer.operands],
    Size=lambda layer: layer.constant(layer[0].size),
    Rank=lambda layer: layer.constant(len(layer[0].shape)),
    Cast=lambda layer: layer.call("cast", layer[0], layer.dtype("DstT")),
    AddN=lambda layer: layer.call("addN", layer.operands),
    Concat=lambda layer: layer.call("concat", layer.operands[1:], layer.number(0)),
    ConcatV2=lambda layer: layer.call("concat", layer.operands[:-1], layer.number(-1)),
    Unpack=lambda layer: layer.call_many("unstack", layer[0], layer.get("axis", 0)),
    Split=lambda layer: layer.call_many("split", layer[1], layer.get("num_split"), layer.number(0)),
    SplitV=lambda layer: layer.call_many("split", layer[0], layer.numbers(1), layer.number(2)),
    TopKV2=lambda layer: layer.call_many("topk", layer[0], layer.number(1)),
    ScatterNd=lambda layer: layer.call("scatterND", layer[0], layer[1], layer.numbers(2)),
    LinSpace=lambda layer: layer.call("linspace", *map(layer.number, range(3))),
    Range=lambda layer: layer.call("range", *map(layer.number, range(3)), layer[0].dtype),
    Bincount=lambda layer: layer.call("bincount", layer[0], layer[2], layer.number(1)),
)


@translates("Sum Mean Prod Max Min All Any EuclideanNorm")
def reduction(layer: Layer) -> Tensor:
    return layer.call(_namesake(layer), layer[0], layer.numbers(1), layer.get("keep_dims", False))


@translates("Cumsum Cumprod")
def scan(layer: Layer) -> Tensor:
    settings = (layer.get("exclusive", False), layer.get("reverse", False))
    return layer.call(_namesake(layer), layer[0], layer.number(1), *settings)


@translates("ClipByValue")
def clip(layer: Layer) -> Tensor:
    if all(layer[at].id in layer.writer.known and layer[at].size == 1 for at in (1, 2)):
        return layer.call("clipByValue", layer[0], layer.number(1), layer.number(2))
    return layer.call("maximum", layer.call("minimum", layer[0], layer[2]), layer[1])


@translates("Select")
def select(layer: Layer) -> Tensor:
    condition, rank = layer[0], len(layer[1].shape)
    # Unlike SelectV2's, a vector of conditions chooses rows.
    if len(condition.shape) == 1 and rank > 1:
        condition = layer.call("reshape", condition, condition.shape + (1,) * (rank - 1))
    return layer.call("where", condition, layer[1], layer[2])


@translates("Pack")
def pack(layer: Layer) -> Tensor:
    shape = layer[0].shape
    # The converter can leave a scalar with shape [1], and tf.js allows for that.
    parts = (t if t.shape == shape else layer.call("reshape", t, shape) for t in layer.operands)
    return layer.call("stack", tuple(parts), layer.get("axis", 0))


@translates("Squeeze")
def squeeze(layer: Layer) -> Tensor:
    return layer.call("squeeze", layer[0], layer.get("squeeze_dims", layer.get("axis", None)))


@translates("StridedSlice")
def strided_slice(layer: Layer) -> Tensor:
    bounds = map(layer.numbers, (1, 2, 3))
    return layer.call("stridedSlice", layer[0], *bounds, *(layer.get(mask, 0) for mask in _MASKS))


@translates("Reverse")
def reverse_by_flags(layer: Layer) -> Tensor:
    axes = tuple(axis for axis, flag in enumerate(layer.numbers(1)) if flag)
    return layer.call("reverse", layer[0], axes)


@translates("MirrorPad")
def mirror_pad(layer: Layer) -> Tensor:
    return layer.call("mirrorPad", layer[0], layer.value(1), layer.get("mode").lower())


@translates("DepthToSpace")
def depth_to_space(layer: Layer) -> Tensor:
    data_format = layer.get("data_format", "NHWC").upper()
    return layer.call("depthToSpace", layer[0], layer.get("block_size"), data_format)


@translates("Gather GatherV2")
def gather(layer: Layer) -> Tensor:
    axis = layer.number(2) if layer.node.op == "GatherV2" else 0
    indices = layer.cast(layer[1], "int32")
    return layer.call("gather", layer[0], indices, axis, layer.get("batch_dims", 0))


@translates("SparseToDense")
def sparse_to_dense(layer: Layer) -> Tensor:
    default = layer.cast(layer[3], layer[2].dtype)
    return layer.call("sparseToDense", layer[0], layer[2], layer.numbers(1), default)


@translates("UnsortedSegmentSum")
def segment_sum(layer: Layer) -> Tensor:
    return layer.call("unsortedSegmentSum", layer[0], layer[1], layer.number(2))


@translates("DenseBincount")
def dense_bincount(layer: Layer) -> Tensor:
    is_binary = layer.get("binary_output", False)
    return layer.call("denseBincount", layer[0], layer[2], layer.number(1), is_binary)


@translates("OneHot")
def one_hot(layer: Layer) -> Tensor:
    settings = map(layer.number, (1, 2, 3))
    hot = layer.call("oneHot", layer[0], *settings, layer.dtype("T", layer[2].dtype))
    axis, last = layer.get("axis", -1), len(hot.shape) - 1
    if axis in (-1, last):
        return hot
    return layer.call("transpose", hot, (*range(axis), last, *range(axis, last)))


@translates("Fill")
def fill(layer: Layer) -> Tensor:
    if layer[1].id not in layer.writer.known:
        return layer.call("broadcastTo", layer[1], layer.numbers(0))
    return layer.call("fill", layer.numbers(0), layer.number(1), layer[1].dtype)


@translates("Zeros Ones")
def zeros_or_ones(layer: Layer) -> Tensor:
    return layer.call(_namesake(layer), layer.numbers(0), layer.dtype("T"))


@translates("RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal")
def random(layer: Layer) -> Results:
    """With our generator, and so with other numbers than TensorFlow's."""
    parameters: tuple[Argument, ...] = (0, 1, "float32")
    if layer.node.op == "RandomUniformInt":
        parameters = (layer.number(1), layer.number(2))
    elif layer.node.op == "RandomStandardNormal":
        parameters = ("float32",)
    seed = zlib.crc32(layer.node.name.encode(errors="replace")) >> 1
    return layer.call(_namesake(layer), layer.numbers(0), *parameters, seed)


@translates("Multinomial")
def multinomial(layer: Layer) -> Tensor:
    return layer.call("multinomial", layer[0], layer.number(1), layer.get("seed", 0))
