"""Each node type, and real models, against tf.js's own executor on its cpu backend."""

import numpy as np
import pytest

from playground.desktop.bench.human import published
from playground.sources.models.layer import TRANSLATIONS
from tests.oracle.models import (
    ModelBuilder,
    assert_same,
    open_model,
    random_feeds,
    reference_outputs,
    tfjs_outputs,
)

RANDOM = np.random.default_rng(0)
FEEDS = {
    "x": RANDOM.uniform(0.1, 0.9, (2, 6, 4, 4)).astype(np.float32),
    "y": RANDOM.uniform(-2, 2, (2, 6, 4, 4)).astype(np.float32),
    "volume": RANDOM.normal(size=(1, 4, 5, 3, 2)).astype(np.float32),
    "m": RANDOM.normal(size=(3, 4)).astype(np.float32),
    "line": RANDOM.normal(size=(2, 7, 4)).astype(np.float32),
    "i": np.array([2, 0, 1], np.int32),
    "pairs": np.array([[0, 1], [2, 3]], np.int32),
    "flags": RANDOM.random((2, 6, 4, 4)) > 0.5,
}
WINDOW = {"strides": [1, 2, 1, 1], "padding": "SAME", "dilations": [1, 1, 1, 1]}
DILATED = {"strides": [1, 1, 1, 1], "padding": "SAME", "dilations": [1, 2, 3, 1]}
EXPLICIT = WINDOW | {"padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 2, 0, 1, 0, 0]}
POOL = {"ksize": [1, 3, 2, 1], "strides": [1, 2, 1, 1], "padding": "SAME"}
POOL_3D = {"ksize": [1, 2, 3, 1, 1], "strides": [1, 2, 1, 1, 1], "padding": "VALID"}
PADDINGS = [[0, 0], [1, 2], [2, 0], [0, 0]]


def normal(*shape):
    return RANDOM.normal(size=shape)


def each(node_types, *operands, **attributes):
    return [(op, operands, attributes) for op in node_types.split()]


def fused(*steps):
    return {"fused_ops": list(steps), "num_args": 1 + ("Prelu" in steps), "leakyrelu_alpha": 0.3}


NODES = [
    *each("Acos Asin Atanh Log Log1p Rsqrt Sqrt Reciprocal", "x"),
    *each("Abs Asinh Atan Ceil Cos Cosh Elu Erf Exp Expm1 Floor IsFinite IsInf IsNan Neg", "y"),
    *each("Relu Relu6 Round Selu Sigmoid Sign Sin Sinh Softplus Square Tan Tanh Acosh", "y"),
    *each("Softmax LogSoftmax OnesLike ZerosLike Identity StopGradient Snapshot ComplexAbs", "y"),
    *each("Shape Size Rank IdentityN FakeQuantWithMinMaxVars", "y"),
    *each("Add AddV2 Sub Mul Div RealDiv DivNoNan FloorDiv Mod FloorMod Minimum Maximum", "y", "x"),
    *each("SquaredDifference Equal NotEqual Greater GreaterEqual Less LessEqual", "y", "x"),
    *each("Atan2 Prelu", "y", "x"),
    *each("Pow", "x", "y"),
    *each("AddN", "x", "y", "x", N=3),
    *each("BiasAdd", "y", normal(4)),
    *each("LogicalAnd LogicalOr", "flags", [True, False, True, False]),
    *each("LogicalNot", "flags"),
    *each("Select SelectV2", "flags", "x", "y"),
    *each("LeakyRelu", "y", alpha=0.3),
    *each("ClipByValue", "y", -0.5, 1.0),
    *each("Cast", "y", DstT="DT_INT64"),
    *each("Sum Mean Prod Max Min EuclideanNorm", "y", [1, -1], keep_dims=True),
    *each("All Any", "flags", 2),
    *each("ArgMax ArgMin", "y", 1),
    *each("Cumsum Cumprod", "y", 1, exclusive=True, reverse=True),
    *each("TopKV2", "y", 2, sorted=True),
    *each("LowerBound UpperBound", [[-1.0, 0, 1]] * 3, "m"),
    *each("Bincount DenseBincount", "i", 4, [0.5, 2, 3]),
    *each("Conv2D", "y", normal(3, 2, 4, 5), **WINDOW),
    *each("Conv2D", "y", normal(3, 2, 4, 5), **EXPLICIT),
    *each("Conv2D DepthwiseConv2d DepthwiseConv2dNative", "y", normal(3, 2, 4, 2), **DILATED),
    *(
        node
        for step in ("Relu", "Relu6", "Elu", "LeakyRelu", "Sigmoid")
        for node in each(
            "_FusedConv2D", "y", normal(3, 2, 4, 5), normal(5), **WINDOW, **fused("BiasAdd", step)
        )
    ),
    *each(
        "_FusedConv2D FusedDepthwiseConv2dNative",
        *("y", normal(3, 3, 4, 1), normal(1), normal(1)),
        **WINDOW,
        **fused("BiasAdd", "Prelu"),
    ),
    *each("_FusedConv2D", "y", normal(1, 1, 4, 2), **WINDOW, **fused("NoOp", "Relu")),
    *each("Conv1D", "line", normal(3, 4, 2), stride=2, padding="VALID"),
    *each(
        "Conv3D", "volume", normal(2, 2, 1, 2, 3), **POOL_3D, dilations=[1] * 5, data_format="NDHWC"
    ),
    *each("Conv2DBackpropInput", [2, 12, 4, 3], normal(3, 3, 3, 4), "y", **WINDOW),
    *each("Dilation2D", "y", normal(2, 2, 4), rates=[1, 2, 1, 1], **WINDOW),
    *each("MaxPool AvgPool MaxPoolWithArgmax", "y", **POOL),
    *each("MaxPool3D AvgPool3D", "volume", **POOL_3D),
    *each("MatMul", "m", normal(5, 4), transpose_b=True),
    *each("BatchMatMul BatchMatMulV2", "x", "y", adj_x=True),
    *each(
        "_FusedMatMul", "m", normal(3, 2), normal(2), transpose_a=True, **fused("BiasAdd", "Relu")
    ),
    *each("Einsum", "line", "m", equation="abc,dc->adb", N=2),
    *each(
        "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
        *("y", normal(4), normal(4), normal(4), normal(4) ** 2),
        epsilon=0.1,
    ),
    *each("LRN", "y", depth_radius=1, bias=2.0, alpha=0.5, beta=0.75),
    *each("ResizeBilinear ResizeNearestNeighbor", "y", [9, 7], half_pixel_centers=True),
    *each("ResizeBilinear", "y", [9, 7], align_corners=True),
    *each("CropAndResize", "y", [[0.1, 0.2, 1.2, 0.9]], [1], [3, 4], extrapolation_value=5.0),
    *each(
        "ImageProjectiveTransformV3",
        *(normal(1, 6, 4, 4), [[0.9, 0.1, 0.3, 0, 1.1, -0.4, 0, 0]], [6, 4], 2.0),
        interpolation="BILINEAR",
        fill_mode="CONSTANT",
    ),
    *each("Reshape", "y", [-1, 8]),
    *each("EnsureShape", "m", [3, 4]),
    *each("BroadcastTo", "m", [2, 3, 4]),
    *each("BroadcastArgs", [3, 1], [2, 1, 4]),
    *each("Transpose", "y", [0, 3, 1, 2]),
    *each("Tile", "m", [2, 3]),
    *each("ExpandDims", "m", -1),
    *each("Squeeze", "volume", squeeze_dims=[0]),
    *each("Squeeze", "volume"),
    *each("Slice", "y", [0, 1, 0, 2], [1, -1, 2, 2]),
    *each(
        "StridedSlice", "y", [1, 0, 1], [2, 0, 3], [1, 1, 1], ellipsis_mask=2, shrink_axis_mask=1
    ),
    *each("StridedSlice", "m", [1, 0], [0, 0], [1, 1], end_mask=1, new_axis_mask=2),
    *each("ReverseV2", "y", [1, 3]),
    *each("Reverse", "m", [False, True]),
    *each("Pad", "y", PADDINGS),
    *each("PadV2", "y", PADDINGS, 3.0),
    *each("MirrorPad", "y", PADDINGS, mode="REFLECT"),
    *each("SpaceToBatchND", "y", [2, 2], [[1, 1], [0, 0]]),
    *each("BatchToSpaceND", "y", [2, 1], [[1, 0], [0, 1]]),
    *each("DepthToSpace", "y", block_size=2, data_format="NHWC"),
    *each("ConcatV2", "x", "y", -1, N=2),
    *each("Concat", 1, "x", "y", N=2),
    *each("Pack", "x", "y", axis=2),
    *each("Unpack", "m", axis=1),
    *each("Split", 1, "y", num_split=3),
    *each("SplitV", "y", [1, -1, 2], 1),
    *each("Gather", "m", "i"),
    *each("GatherV2", "y", "i", 2),
    *each("GatherV2", "m", [[1], [3], [0]], 1, batch_dims=1),
    *each("GatherNd", "m", "pairs"),
    *each("ScatterNd", "pairs", [1.0, 2], [3, 4]),
    # tf.js's cpu backend writes into the first operand, so no other node may share it.
    *each("TensorScatterUpdate", normal(3, 4), "pairs", [1.0, 2]),
    *each("SparseToDense", "pairs", [3, 4], [1.0, 2], 7.0),
    *each("OneHot", "i", 4, 2.0, -1.0, T="DT_FLOAT"),
    *each("Fill", [9, 9], 2.5, T="DT_FLOAT"),
    *each("Zeros Ones", [9, 9], T="DT_INT32"),
    *each("Range", 3, 200, 2, Tidx="DT_INT32"),
    *each("LinSpace", 1.0, 2.0, 70),
]
SECOND_RESULT = {"TopKV2", "MaxPoolWithArgmax", "Unpack", "Split", "SplitV"}

Y, M = FEEDS["y"], FEEDS["m"]
# TensorFlow's meaning, where tf.js's executor lacks the node type or ignores an attribute.
BEYOND_TFJS = [
    (*each("Inv", "m")[0], 1 / M),
    (*each("Rint", "m")[0], np.rint(M)),
    (*each("Diag", "i")[0], np.diag(FEEDS["i"])),
    *((*node, M) for node in each("PreventGradient CheckNumerics Print", "m")),
    (*each("PlaceholderWithDefault", "m")[0], M),
    (*each("ShapeN", "m", "y")[0], np.array([3, 4], np.int32)),
    # tf.js throws where a stride follows an ellipsis.
    (
        *each("StridedSlice", "y", [1, 0, -1], [2, 0, 0], [1, 1, -2],
              ellipsis_mask=2, shrink_axis_mask=1)[0],
        Y[1, ..., -1:0:-2],
    ),
    (*each("BitwiseAnd", "i", [3, 1, 2])[0], FEEDS["i"] & np.int32([3, 1, 2])),
    # tf.js takes the lower bound for both.
    (*each("MatrixBandPart", "m", 0, 1)[0], np.tril(np.triu(M), 1)),
    (*each("BiasAddV1", "m", 1.0)[0], M + 1),
    (*each("BatchMatMulV3", "m", "m", adj_y=True)[0], M @ M.T),
    (*each("Select", [True, False, True], "m", 0 * M)[0], M * np.float32([[1], [0], [1]])),
    (*each("ClipByValue", "y", 0.0, "x")[0], np.clip(Y, 0, FEEDS["x"])),
    (*each("UnsortedSegmentSum", "m", "i", 3)[0], M[[1, 2, 0]]),
    (*each("OneHot", "i", 4, 1, 0, axis=0)[0], np.eye(4, dtype=np.int32)[:, FEEDS["i"]]),
    (
        *each("MaxPoolV2", "y", [1, 6, 4, 1], [1] * 4, padding="VALID")[0],
        Y.max((1, 2), keepdims=True),
    ),
    (
        *each("Conv3DBackpropInputV2", [1, 4, 5, 3, 2], [[[np.eye(2)]]], "volume",
              strides=[1] * 5, padding="SAME")[0],
        FEEDS["volume"],
    ),
    (
        *each("ImageProjectiveTransformV2", "y", [[1.0, 0, 0, 0, 1, 0, 0, 0]], [6, 4],
              interpolation="NEAREST")[0],
        Y,
    ),
]  # fmt: skip
DRAWING = [
    *each("RandomUniform RandomStandardNormal TruncatedNormal", [3, 50]),
    *each("RandomUniformInt", [3, 50], 0, 9),
    *each("Multinomial", "m", 50),
]


def build(nodes, folder):
    """A model with these nodes side by side, and the names of its outputs."""
    model, names = ModelBuilder(), []
    for name, array in FEEDS.items():
        model.input(name, array.shape, array.dtype.name)
    for op, operands, attributes in nodes:
        names.append(model.add(op, *operands, **attributes))
        if op in SECOND_RESULT:
            names += [model.add("Identity", f"{names[-1]}:{n}") for n in (0, 1)]
            del names[-3]
    return model.save(folder), names


def ours(file):
    model, _, _ = open_model(file)
    return reference_outputs(*open_model(file, {i.name: FEEDS[i.name] for i in model.inputs})[1:])


def test_node_types_mean_what_they_do_in_tfjs(tmp_path):
    file, names = build(NODES, tmp_path)
    assert_same(ours(file), tfjs_outputs(file, FEEDS, names))


def test_node_types_beyond_tfjs_mean_what_they_do_in_tensorflow(tmp_path):
    file, names = build([row[:3] for row in BEYOND_TFJS], tmp_path)
    assert_same(ours(file), {name: row[3] for name, row in zip(names, BEYOND_TFJS, strict=True)})


def test_random_nodes_give_the_same_numbers_each_time(tmp_path):
    file, _ = build(DRAWING, tmp_path)
    first = ours(file)
    assert all(values.shape == (3, 50) and values.std() > 0 for values in first.values())
    assert_same(first, ours(file))


def test_every_node_type_is_tested():
    tested = {row[0] for row in (*NODES, *BEYOND_TFJS, *DRAWING)}
    lists = {op for op in TRANSLATIONS if op.startswith(("TensorList", "TensorArray"))}
    assert set(TRANSLATIONS) - tested == lists


@pytest.mark.parametrize("name", ["emotion", "facemesh", "iris", "liveness"])
def test_a_published_model_gives_the_outputs_of_tfjs(name):
    file = published(name)
    feeds = random_feeds(file)
    outputs = reference_outputs(*open_model(file, feeds)[1:])
    assert_same(outputs, tfjs_outputs(file, feeds, outputs))
