"""tf.js's kernels, each as the call of a public function."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from playground.core.graph import UNDEFINED, Argument, Tensor, tensors_in
from playground.tensor import ops

Named: TypeAlias = Mapping[str, Argument]
Spelling: TypeAlias = tuple[str, tuple[Argument, ...]]

UNARY = """
    Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Diag Elu Erf Exp Expm1 Floor IsFinite IsInf
    Log Log1p LogicalNot Neg OnesLike Reciprocal Relu Relu6 Round Rsqrt Selu Sigmoid Sign Sin Sinh
    Softplus Sqrt Square Tan Tanh ZerosLike
"""
BINARY = """
    Add Atan2 BitwiseAnd Div Equal FloorDiv Greater GreaterEqual Less LessEqual LogicalAnd LogicalOr
    LogicalXor Maximum Minimum Mod Mul NotEqual Pow SquaredDifference Sub
"""
_CONVOLUTION = "x filter strides pad dataFormat dilations dimRoundingMode"
_POOL = "x filterSize strides pad dimRoundingMode"
_RESIZE = "images size alignCorners halfPixelCenters"
_FUSED = "bias activation preluActivationWeights leakyreluAlpha"


def _each(kernels: str, arguments: str) -> dict[str, str]:
    """For kernels that are named after their functions."""
    return {name: f"{name[0].lower()}{name[1:]} {arguments}" for name in kernels.split()}


# The function, then the input or attribute that each of its arguments is. `a|b` is whichever of
# the two a release has, `[]` is the inputs as an array, and `...` the inputs one by one.
CALLS: Mapping[str, str] = {
    **_each(UNARY, "x"),
    **_each(BINARY, "a b"),
    **_each("All Any Max Mean Min Prod Sum", "x axis|reductionIndices|axes keepDims"),
    **_each("ArgMax ArgMin", "x axis"),
    **_each("Cumprod Cumsum", "x axis exclusive reverse"),
    **_each("AvgPool MaxPool", _POOL),
    **_each("LeakyRelu Prelu Step", "x alpha"),
    **_each("BroadcastTo Reshape", "x shape"),
    **_each("LowerBound UpperBound", "sortedSequence values"),
    **_each("Imag Real", "input"),
    "AddN": "addN []",
    "AvgPool3D": f"avgPool3d {_POOL} dataFormat",
    "BatchMatMul": "matMul a b transposeA transposeB",
    "BatchToSpaceND": "batchToSpaceND x blockShape crops",
    "Bincount": "bincount x weights size",
    "BroadcastArgs": "broadcastArgs s0 s1",
    "Cast": "cast x dtype",
    "ClipByValue": "clipByValue x clipValueMin|min clipValueMax|max",
    "Complex": "complex real imag",
    "ComplexAbs": "abs x",
    "Concat": "concat [] axis",
    "Conv2D": f"conv2d {_CONVOLUTION}",
    "Conv2DBackpropInput": "conv2dTranspose dy filter inputShape strides pad dimRoundingMode",
    "Conv3D": "conv3d x filter strides pad dataFormat dilations",
    "Conv3DBackpropInputV2": "conv3dTranspose dy filter inputShape strides pad",
    "CropAndResize": "image.cropAndResize image boxes boxInd cropSize method extrapolationValue",
    "DenseBincount": "denseBincount x weights size binaryOutput",
    "DepthToSpace": "depthToSpace x blockSize dataFormat",
    "DepthwiseConv2dNative": f"depthwiseConv2d {_CONVOLUTION}",
    "Dilation2D": "dilation2d x filter strides pad dilations",
    "Einsum": "einsum equation ...",
    "ExpandDims": "expandDims input dim",
    "FFT": "spectral.fft input",
    "Fill": "fill shape value dtype",
    "FlipLeftRight": "image.flipLeftRight image",
    "FromPixels": "browser.fromPixels pixels numChannels",
    "FusedBatchNorm": "batchNorm x mean variance offset scale varianceEpsilon",
    "FusedConv2D": f"fused.conv2d {_CONVOLUTION} {_FUSED}",
    "FusedDepthwiseConv2D": f"fused.depthwiseConv2d {_CONVOLUTION} {_FUSED}",
    "GatherNd": "gatherND params indices",
    "GatherV2": "gather x indices axis batchDims",
    "IFFT": "spectral.ifft input",
    "Identity": "clone x",
    "IsNan": "isNaN x",
    "LRN": "localResponseNormalization x depthRadius bias alpha beta",
    "LinSpace": "linspace start stop num",
    "LogSoftmax": "logSoftmax logits axis",
    "MatMul": "matMul a b transposeA transposeB",
    "MatrixBandPart": "linalg.bandPart input numLower numUpper",
    "MaxPool3D": f"maxPool3d {_POOL} dataFormat",
    "MaxPoolWithArgmax": "maxPoolWithArgmax x filterSize strides pad includeBatchInIndex",
    "MirrorPad": "mirrorPad x paddings mode",
    "Multiply": "mul a b",
    "Negate": "neg x",
    "OneHot": "oneHot indices depth onValue offValue dtype",
    "Pack": "stack [] axis",
    "PadV2": "pad x paddings constantValue",
    "Range": "range start stop step dtype",
    "RealDiv": "div a b",
    "ResizeBilinear": f"image.resizeBilinear {_RESIZE}",
    "ResizeNearestNeighbor": f"image.resizeNearestNeighbor {_RESIZE}",
    "Reverse": "reverse x dims",
    "RotateWithOffset": "image.rotateWithOffset image radians fillValue center",
    "ScatterNd": "scatterND indices updates shape",
    "SearchSorted": "searchSorted sortedSequence values side",
    "Select": "where condition t e",
    "Slice": "slice x begin size",
    "Softmax": "softmax logits dim",
    "SpaceToBatchND": "spaceToBatchND x blockShape paddings",
    "SparseToDense": "sparseToDense sparseIndices sparseValues outputShape defaultValue",
    "SplitV": "split x numOrSizeSplits axis",
    "StridedSlice": (
        "stridedSlice x begin end strides beginMask endMask ellipsisMask newAxisMask shrinkAxisMask"
    ),
    "TensorScatterUpdate": "tensorScatterUpdate tensor indices updates",
    "Tile": "tile x reps",
    "TopK": "topk x k sorted",
    "Transform": "image.transform image transforms interpolation fillMode fillValue outputShape",
    "Transpose": "transpose x perm",
    "Unpack": "unstack value|x axis",
    "UnsortedSegmentSum": "unsortedSegmentSum x segmentIds numSegments",
    "_FusedMatMul": f"fused.matMul a b transposeA transposeB {_FUSED}",
}


def _divides_ints(given: Named) -> bool:
    return all(tensor.dtype != "float32" for tensor in tensors_in(given))


def _selects_rows(given: Named) -> bool:
    condition, chosen = given.get("condition"), given.get("t")
    if not (isinstance(condition, Tensor) and isinstance(chosen, Tensor)):
        return False
    return len(condition.shape) == 1 < len(chosen.shape)


# When a kernel does something that its function does not.
_BEYOND_THE_FUNCTION: Mapping[str, Callable[[Named], bool]] = {
    "Conv2DBackpropInput": lambda given: given.get("dataFormat") == "NCHW",
    "Div": _divides_ints,
    "RealDiv": _divides_ints,
    "Select": _selects_rows,
}


def spelled(kernel: str, inputs: Named, attrs: Named) -> Spelling | None:
    given = {**attrs, **inputs}
    is_beyond = kernel in _BEYOND_THE_FUNCTION and _BEYOND_THE_FUNCTION[kernel](given)
    if is_beyond or kernel not in CALLS:
        return (kernel, (inputs, attrs)) if kernel in ops.KERNELS else None
    op, *names = CALLS[kernel].split()
    if ops.FUNCTIONS[op].takes_object:
        return op, (
            {name: given[name] for name in names if given.get(name, UNDEFINED) is not UNDEFINED},
        )
    args: list[Argument] = []
    for name in names:
        if name == "[]":
            args.append(tuple(inputs.values()))
        elif name == "...":
            args.extend(inputs.values())
        else:
            args.append(next((given[key] for key in name.split("|") if key in given), UNDEFINED))
    while args and args[-1] is UNDEFINED:
        args.pop()
    return op, tuple(args)
