"""The node types of a network's layers: products, windows, normalisation and images."""

from playground.core.graph import Argument, Tensor
from playground.sources.models.layer import Layer, Results, UnsupportedError, translates

_ACTIVATIONS = ("relu", "relu6", "prelu", "elu", "leakyrelu", "sigmoid")


def _format(layer: Layer) -> str:
    return str(layer.get("data_format", "NHWC")).upper()


def _require_channels_last(layer: Layer) -> None:
    if _format(layer).startswith("NC"):
        raise UnsupportedError("tf.js has it only with the channels last")


def _spatial(layer: Layer, name: str, rank: int = 4) -> tuple[int, ...]:
    """An attribute with an entry for each axis, without those of the batch and the channels."""
    entries = tuple(layer.get(name, (1,) * rank))
    return entries[2:] if _format(layer).startswith("NC") else entries[1:-1]


def _padding(layer: Layer) -> Argument:
    padding = str(layer.get("padding")).lower()
    if padding != "explicit":
        return padding
    amounts = layer.get("explicit_paddings")
    return tuple(zip(amounts[::2], amounts[1::2], strict=True))


def _window(layer: Layer) -> dict[str, Argument]:
    return {
        "x": layer[0],
        "filter": layer[1],
        "strides": _spatial(layer, "strides"),
        "pad": _padding(layer),
        "dataFormat": _format(layer),
        "dilations": _spatial(layer, "dilations"),
    }


def _fusion(layer: Layer) -> dict[str, Argument]:
    """What follows the product, as the options of a fused op."""
    options: dict[str, Argument] = {}
    operand = 2
    for step in layer.get("fused_ops", ()):
        name = step.lower()
        if name == "biasadd" and not options:
            options["bias"] = layer[operand]
            operand += 1
        elif name in _ACTIVATIONS and "activation" not in options:
            options["activation"] = name
        elif name != "noop":
            raise UnsupportedError(f"tf.js cannot fuse it with {step}")
    if options.get("activation") == "prelu":
        options["preluActivationWeights"] = layer[operand]
    elif options.get("activation") == "leakyrelu":
        options["leakyreluAlpha"] = layer.get("leakyrelu_alpha", 0.2)
    return options


@translates("Conv2D")
def conv2d(layer: Layer) -> Tensor:
    return layer.call("conv2d", *_window(layer).values())


@translates("DepthwiseConv2dNative DepthwiseConv2d")
def depthwise(layer: Layer) -> Tensor:
    return layer.call("depthwiseConv2d", *_window(layer).values())


@translates("_FusedConv2D")
def fused_conv2d(layer: Layer) -> Tensor:
    return layer.call("fused.conv2d", _window(layer) | _fusion(layer))


@translates("FusedDepthwiseConv2dNative")
def fused_depthwise(layer: Layer) -> Tensor:
    return layer.call("fused.depthwiseConv2d", _window(layer) | _fusion(layer))


@translates("Conv1D")
def conv1d(layer: Layer) -> Tensor:
    settings = (_padding(layer), layer.get("data_format", "NWC"), layer.get("dilation", 1))
    return layer.call("conv1d", layer[0], layer[1], layer.get("stride"), *settings)


@translates("Conv3D")
def conv3d(layer: Layer) -> Tensor:
    _require_channels_last(layer)
    strides, dilations = _spatial(layer, "strides", 5), _spatial(layer, "dilations", 5)
    return layer.call("conv3d", layer[0], layer[1], strides, _padding(layer), "NDHWC", dilations)


@translates("Conv2DBackpropInput Conv3DBackpropInputV2")
def transposed_convolution(layer: Layer) -> Tensor:
    _require_channels_last(layer)
    if set(_spatial(layer, "dilations")) != {1}:
        raise UnsupportedError("tf.js has it only without dilation")
    rank = len(layer[1].shape)
    settings = (layer.value(0), _spatial(layer, "strides", rank), _padding(layer))
    op = "conv2dTranspose" if layer.node.op.startswith("Conv2D") else "conv3dTranspose"
    return layer.call(op, layer[2], layer[1], *settings)


@translates("Dilation2D")
def dilation2d(layer: Layer) -> Tensor:
    strides, rates = _spatial(layer, "strides"), _spatial(layer, "rates")
    return layer.call("dilation2d", layer[0], layer[1], strides, _padding(layer), rates)


@translates("MaxPool AvgPool MaxPool3D AvgPool3D MaxPoolWithArgmax")
def pool(layer: Layer) -> Results:
    _require_channels_last(layer)
    op = layer.node.op[0].lower() + layer.node.op[1:].replace("3D", "3d")
    window = (_spatial(layer, "ksize"), _spatial(layer, "strides"), _padding(layer))
    indexing = [layer.get("include_batch_in_index", False)] if op == "maxPoolWithArgmax" else []
    return layer.call_many(op, layer[0], *window, *indexing)


@translates("MaxPoolV2")
def pool_with_operands(layer: Layer) -> Tensor:
    _require_channels_last(layer)
    size, strides = layer.numbers(1)[1:-1], layer.numbers(2)[1:-1]
    return layer.call("maxPool", layer[0], size, strides, _padding(layer))


@translates("BiasAdd BiasAddV1")
def bias_add(layer: Layer) -> Tensor:
    _require_channels_last(layer)
    return layer.call("add", layer[0], layer[1])


@translates("MatMul")
def mat_mul(layer: Layer) -> Tensor:
    transposed = (layer.get("transpose_a", False), layer.get("transpose_b", False))
    return layer.call("matMul", layer[0], layer[1], *transposed)


@translates("BatchMatMul BatchMatMulV2 BatchMatMulV3")
def batch_mat_mul(layer: Layer) -> Tensor:
    transposed = (layer.get("adj_x", False), layer.get("adj_y", False))
    return layer.call("matMul", layer[0], layer[1], *transposed)


@translates("_FusedMatMul")
def fused_mat_mul(layer: Layer) -> Tensor:
    product = {
        "a": layer[0],
        "b": layer[1],
        "transposeA": layer.get("transpose_a", False),
        "transposeB": layer.get("transpose_b", False),
    }
    return layer.call("fused.matMul", product | _fusion(layer))


@translates("Einsum")
def einsum(layer: Layer) -> Tensor:
    equation = str(layer.get("equation"))
    if "..." in equation:
        raise UnsupportedError("tf.js's einsum takes no ellipsis")
    return layer.call("einsum", equation, *layer.operands)


@translates("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3")
def batch_norm(layer: Layer) -> Tensor:
    _require_channels_last(layer)
    if not layer[3].size:
        raise UnsupportedError("it was exported in training mode, with no mean or variance")
    x, scale, offset, mean, variance = (layer[index] for index in range(5))
    return layer.call("batchNorm", x, mean, variance, offset, scale, layer.get("epsilon", 0.001))


@translates("LRN")
def local_response_normalisation(layer: Layer) -> Tensor:
    defaults = {"depth_radius": 5, "bias": 1, "alpha": 1, "beta": 0.5}
    settings = (layer.get(name, default) for name, default in defaults.items())
    return layer.call("localResponseNormalization", layer[0], *settings)


@translates("LeakyRelu")
def leaky_relu(layer: Layer) -> Tensor:
    return layer.call("leakyRelu", layer[0], layer.get("alpha", 0.2))


@translates("ResizeBilinear ResizeNearestNeighbor")
def resize(layer: Layer) -> Tensor:
    settings = (layer.get("align_corners", False), layer.get("half_pixel_centers", False))
    return layer.call(f"image.r{layer.node.op[1:]}", layer[0], layer.numbers(1), *settings)


@translates("CropAndResize")
def crop_and_resize(layer: Layer) -> Tensor:
    settings = (layer.get("method", "bilinear"), layer.get("extrapolation_value", 0))
    operands = (layer[0], layer[1], layer[2], layer.numbers(3))
    return layer.call("image.cropAndResize", *operands, *settings)


@translates("ImageProjectiveTransformV2 ImageProjectiveTransformV3")
def projective_transform(layer: Layer) -> Tensor:
    modes = (layer.get("interpolation").lower(), layer.get("fill_mode", "constant").lower())
    fill = layer.number(3) if layer.node.op.endswith("3") else 0
    return layer.call("image.transform", layer[0], layer[1], *modes, fill, layer.numbers(2))
