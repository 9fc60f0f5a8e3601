"""Convolutions in one to three dimensions. ONNX has the channels first, and tf.js last."""

from collections.abc import Callable, Sequence

from playground.tensor.onnx.elements import UnsupportedError
from playground.tensor.onnx.nodes.shaping import padded
from playground.tensor.onnx.nodes.windows import ONE_ROW, Sliding, tfjs_padding
from playground.tensor.onnx.table import node
from playground.tensor.onnx.values import Value, call, concat
from playground.tensor.ops.arguments import Ints, require, require_length, require_rank
from playground.tensor.primitives.view import show


def _for_tfjs(x: Value, w: Value) -> tuple[Value, Value]:
    """As [batch, *space, channels], and as [*taps, second axis, first axis]."""
    if x.rank > 5:
        raise UnsupportedError("it has more than three dimensions")
    require_rank(w.node, "W", x.rank)
    if x.rank == 3:
        x, w = (each.reshape(*each.shape[:2], 1, each.shape[2]) for each in (x, w))
    return x.move_axis(1, -1), w.transpose(*range(2, w.rank), 1, 0)


def _for_onnx(result: Value, bias: Value | None, rank: int) -> Value:
    result = result.plus(bias).move_axis(-1, 1)
    return result.reshape(*result.shape[:2], *result.shape[2 - rank :])


def _in_groups(convolve: Callable[[Value, Value], Value], x: Value, w: Value, count: int) -> Value:
    pairs = zip(x.split(count, x.rank - 1), w.split(count, w.rank - 1), strict=True)
    return concat([convolve(*pair) for pair in pairs], x.rank - 1)


def _dilated(w: Value, dilations: Sequence[int]) -> Value:
    """With zeros between its taps, for where tf.js takes no dilation."""
    for axis, gap in enumerate(dilations):
        if gap > 1:
            taps, shape = w.shape[axis], w.shape
            spread = padded(w.around(axis + 1, axis), [(0, 0), (0, gap - 1), (0, 0)])
            w = spread.reshape(*shape[:axis], taps * gap, *shape[axis + 1 :])
            w = w.narrow(axis, 0, (taps - 1) * gap + 1)
    return w


@node("Conv")
def convolution(
    x: Value, w: Value, b: Value | None = None, *, sliding: Sliding, group: int = 1
) -> Value:
    axes = sliding.over(x.shape[2:], w.shape[2:])
    axes = [ONE_ROW, *axes] if x.rank == 3 else axes
    images, weights = _for_tfjs(x, w)
    require(
        x.shape[1] == w.shape[1] * group,
        f"X {show(x.shape)} has {x.shape[1]} channels, but W {show(w.shape)}"
        f" takes {w.shape[1] * group}",
    )
    strides, dilations = tuple(a.stride for a in axes), tuple(a.dilation for a in axes)
    if max(strides) > 1 and max(dilations) > 1:
        weights, dilations = _dilated(weights, dilations), (1,) * len(axes)
    op, padding, layout = "conv2d", tfjs_padding(axes), "NHWC"
    if len(axes) == 3:
        images = padded(images, [(0, 0), *((a.padding, a.overhang) for a in axes), (0, 0)])
        op, padding, layout = "conv3d", "valid", "NDHWC"
    elif group == x.shape[1] > 1:
        weights = weights.reshape(*weights.shape[:2], group, w.shape[0] // group)
        op, group = "depthwiseConv2d", 1

    def convolve(part: Value, filter: Value) -> Value:
        return call(op, part, filter, strides, padding, layout, dilations)

    return _for_onnx(_in_groups(convolve, images, weights, group), b, x.rank)


@node("ConvTranspose")
def transposed_convolution(
    x: Value,
    w: Value,
    b: Value | None = None,
    *,
    sliding: Sliding,
    group: int = 1,
    output_padding: Ints = (),
    output_shape: Ints = (),
) -> Value:
    """All that the filter reaches is computed, and then cut or padded to size."""
    images, weights = _for_tfjs(x, w)
    count, rows = x.rank - 2, int(x.rank == 3)
    strides, dilations = zip(*[(1, 1)] * rows, *sliding.gaps(count), strict=True)
    weights = _dilated(weights, dilations)
    sizes = zip(images.shape[1:-1], strides, weights.shape, strict=False)
    reached = [(length - 1) * stride + taps for length, stride, taps in sizes]

    def convolve(part: Value, filter: Value) -> Value:
        op = "conv3dTranspose" if count == 3 else "conv2dTranspose"
        return call(op, part, filter, (x.shape[0], *reached, w.shape[1]), strides, "valid")

    extras = output_padding or (0,) * count
    require_length(extras, count, "output_padding")
    if sliding.is_same and not output_shape:
        output_shape = tuple(n * gap for n, gap in zip(x.shape[2:], strides[rows:], strict=True))
    margins = [(0, 0)] * (1 + rows)
    for axis, (before, after) in enumerate(sliding.margins(count)):
        length = reached[rows + axis]
        wanted = length + extras[axis] - before - after
        if output_shape:
            wanted = output_shape[axis - count]
            before, _ = sliding.shared_out(length + extras[axis] - wanted)
        margins.append((-before, wanted + before - length))
    whole = _in_groups(convolve, images, weights, group)
    return _for_onnx(padded(whole, [*margins, (0, 0)]), b, x.rank)
