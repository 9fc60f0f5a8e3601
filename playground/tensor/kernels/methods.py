"""The methods of a backend in tf.js 1.7, which has few named kernels, as today's kernels."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from playground.core.errors import InvalidInputError
from playground.core.graph import UNDEFINED, Argument, Complex, Tensor
from playground.tensor.kernels.table import BINARY, UNARY, Named
from playground.tensor.ops.arguments import Ints, convert
from playground.tensor.ops.windows import Padding, RoundingMode, window_over

Kernel: TypeAlias = tuple[str, Named, Named]


def _each(kernels: str, arguments: str) -> dict[str, str]:
    return {name[0].lower() + name[1:]: f"{name} {arguments}" for name in kernels.split()}


# The kernel, then its name for each of the method's arguments. `[]` is its inputs as an array, `{}`
# an object of arguments, and `convInfo` the geometry of a window.
_KERNELS: Mapping[str, str] = {
    **_each(UNARY, "x"),
    **_each(BINARY, "a b"),
    **_each("All Any ArgMax ArgMin Max Min Prod Sum", "x axis"),
    **_each("AvgPool MaxPool", "x convInfo"),
    **_each("Imag Real", "input"),
    **_each("Prelu Step", "x alpha"),
    "addN": "AddN []",
    "avgPool3d": "AvgPool3D x convInfo",
    "avgPool3dBackprop": "AvgPool3DGrad dy input convInfo",
    "avgPoolBackprop": "AvgPoolGrad dy input convInfo",
    "batchMatMul": "BatchMatMul a b transposeA transposeB",
    "batchNormalization": "FusedBatchNorm x mean variance varianceEpsilon scale offset",
    "batchToSpaceND": "BatchToSpaceND x blockShape crops",
    "cast": "Cast x dtype",
    "clip": "ClipByValue x clipValueMin clipValueMax",
    "complex": "Complex real imag",
    "complexAbs": "ComplexAbs x",
    "concat": "Concat [] axis",
    "conv2d": "Conv2D x filter convInfo",
    "conv2dDerFilter": "Conv2DBackpropFilter x dy convInfo",
    "conv2dDerInput": "Conv2DBackpropInput dy filter convInfo",
    "conv3d": "Conv3D x filter convInfo",
    "conv3dDerFilter": "Conv3DBackpropFilterV2 x dy convInfo",
    "conv3dDerInput": "Conv3DBackpropInputV2 dy filter convInfo",
    "cropAndResize": "CropAndResize image boxes boxInd cropSize method extrapolationValue",
    "cumsum": "Cumsum x axis exclusive reverse",
    "depthToSpace": "DepthToSpace x blockSize dataFormat",
    "depthwiseConv2D": "DepthwiseConv2dNative x filter convInfo",
    "depthwiseConv2DDerFilter": "DepthwiseConv2dNativeBackpropFilter x dy convInfo",
    "depthwiseConv2DDerInput": "DepthwiseConv2dNativeBackpropInput dy filter convInfo",
    "eluDer": "EluGrad dy y",
    "fft": "FFT input",
    "fill": "Fill shape value dtype",
    "fusedBatchMatMul": "_FusedMatMul {}",
    "fusedConv2d": "FusedConv2D {}",
    "fusedDepthwiseConv2D": "FusedDepthwiseConv2D {}",
    "gather": "GatherV2 x indices axis",
    "gatherND": "GatherNd params indices",
    "ifft": "IFFT input",
    "isNaN": "IsNan x",
    "linspace": "LinSpace start stop num",
    "localResponseNormalization4D": "LRN x depthRadius bias alpha beta",
    "LRNGrad": "LRNGrad dy x y depthRadius bias alpha beta",
    "maxPool3d": "MaxPool3D x convInfo",
    "maxPool3dBackprop": "MaxPool3DGrad dy input output convInfo",
    "maxPoolBackprop": "MaxPoolGrad dy input output convInfo",
    "multiply": "Multiply a b",
    "oneHot": "OneHot indices depth onValue offValue",
    "pad": "PadV2 x paddings constantValue",
    "realDivide": "RealDiv a b",
    "reshape": "Reshape x shape",
    "resizeBilinear": "ResizeBilinear images height width alignCorners",
    "resizeBilinearBackprop": "ResizeBilinearGrad dy images alignCorners",
    "resizeNearestNeighbor": "ResizeNearestNeighbor images height width alignCorners",
    "resizeNearestNeighborBackprop": "ResizeNearestNeighborGrad dy images alignCorners",
    "reverse": "Reverse x dims",
    "scatterND": "ScatterNd indices updates shape",
    "select": "Select condition t e",
    "slice": "Slice x begin size",
    "softmax": "Softmax logits dim",
    "spaceToBatchND": "SpaceToBatchND x blockShape paddings",
    "sparseToDense": "SparseToDense sparseIndices sparseValues outputShape defaultValue",
    "split": "SplitV x numOrSizeSplits axis",
    "stridedSlice": "StridedSlice x begin end strides",
    "subtract": "Sub a b",
    "tile": "Tile x reps",
    "topk": "TopK x k sorted",
    "transpose": "Transpose x perm",
    "unsortedSegmentSum": "UnsortedSegmentSum x segmentIds numSegments",
    "unstack": "Unpack value axis",
}
_ROUNDINGS: tuple[RoundingMode, ...] = (None, "round", "ceil")


def as_kernel(method: str, args: Argument) -> Kernel | None:
    if method not in _KERNELS or not isinstance(args, tuple):
        return None
    kernel, *names = _KERNELS[method].split()
    given = dict(zip(names, args, strict=False))
    if isinstance(listed := given.pop("[]", None), tuple):
        given |= {str(number): tensor for number, tensor in enumerate(listed)}
    if isinstance(keyed := given.pop("{}", None), Mapping):
        given |= {"x" if name == "input" else name: value for name, value in keyed.items()}
    if "convInfo" in given:
        given |= _window_attributes(given.pop("convInfo"))
    if "height" in given:
        given["size"] = given.pop("height"), given.pop("width", UNDEFINED)
    if kernel == "StridedSlice":
        # These ends are resolved already, so -1 lies before the first element.
        ends = convert(given.get("end"), Ints, "end")
        given["endMask"] = sum(1 << axis for axis, end in enumerate(ends) if end < 0)
    inputs = {name: x for name, x in given.items() if isinstance(x, Tensor | Complex)}
    attrs = {name: x for name, x in given.items() if name not in inputs and x is not None}
    return kernel, inputs, attrs


def _window_attributes(info: Argument) -> dict[str, Argument]:
    """What a call must have said to give this geometry."""
    if not (isinstance(info, Mapping) and isinstance(edges := info.get("padInfo"), Mapping)):
        raise InvalidInputError("convInfo must be an object with a padInfo")
    is_volume = "inDepth" in info
    extents = ("Depth", "Height", "Width")[not is_volume :]

    def per_axis(prefix: str) -> Any:
        return convert(tuple(info.get(prefix + extent) for extent in extents), Ints, prefix)

    space, taps, strides, dilations = map(per_axis, ("in", "filter", "stride", "dilation"))
    before = convert(tuple(map(edges.get, ("front", "top", "left")[not is_volume :])), Ints, "pad")
    # A pad of 0 is called 'VALID' too, and the rounding mode is not kept.
    named: Padding = "same" if edges.get("type") == "SAME" else "valid"
    choices: list[tuple[Padding, RoundingMode]] = [(named, None)]
    for pad, rounding in choices + [(before[0], rounding) for rounding in _ROUNDINGS]:
        window = window_over(space, taps, strides, pad, dilations, rounding)
        if (window.result_space, tuple(a.padding for a in window.axes)) == (
            per_axis("out"),
            before,
        ):
            break
    else:
        raise InvalidInputError("no padding gives this convInfo")
    layout = "DHW" if is_volume else "HW"
    return {
        "inputShape": info.get("inShape"),
        "filterShape": info.get("filterShape"),
        "filterSize": taps,
        "strides": strides,
        "dilations": dilations,
        "pad": pad,
        "dimRoundingMode": rounding,
        "dataFormat": f"NC{layout}" if info.get("dataFormat") == "channelsFirst" else f"N{layout}C",
    }
