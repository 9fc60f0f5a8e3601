"""Recipes for the nodes of neural networks and images."""

from typing import Any

from playground.sources.generator.draft import Draft, Value
from playground.sources.generator.onnx.node import Input, Node, node, switch, weight

# Of images mostly, and at times of sound or of volumes.
_SPATIAL = (3, 5)


def _window(d: Draft, x: Value, *, dilates: bool = True) -> dict[str, Any]:
    taps = [min(d.pick(1, 2, 3, 3, 5), max(length, 1)) for length in x.shape[2:]]

    def steps(chance: float) -> list[int] | None:
        return [d.between(1, 3) for _ in taps] if d.flag(chance) else None

    window = {"kernel_shape": taps, "strides": steps(0.5)}
    if d.flag(0.3):
        return window | {"auto_pad": d.pick("SAME_UPPER", "SAME_UPPER", "SAME_LOWER", "VALID")}
    pads = [d.between(0, min(tap - 1, 2)) for tap in taps * 2] if d.flag(0.6) else None
    return window | {"pads": pads, "dilations": steps(0.3 * dilates)}


def _group(d: Draft, x: Value) -> int:
    return d.random.choice((1, 1, max(x.shape[1], 1), 2 - x.shape[1] % 2))


def _bias(d: Draft, channels: int) -> Input | None:
    return weight(d, [channels]) if d.flag() else None


@node("Conv", _SPATIAL)
def _conv(d: Draft, x: Value) -> Node:
    window, group = _window(d, x), _group(d, x)
    channels = group * d.pick(1, 1, 2, 3, 4, 8)
    w = weight(d, [channels, x.shape[1] // group, *window["kernel_shape"]])
    return Node(x, w, _bias(d, channels), group=group if group > 1 else None, **window)


@node("ConvTranspose", (3, 4))
def _conv_transpose(d: Draft, x: Value) -> Node:
    window, group, each = _window(d, x), _group(d, x), d.pick(1, 2, 3, 4)
    # Runtimes read the specification of `auto_pad` here in different ways.
    window.pop("auto_pad", None)
    if window["strides"] and d.flag():
        window["output_padding"] = [d.between(0, stride - 1) for stride in window["strides"]]
    w = weight(d, [x.shape[1], each, *window["kernel_shape"]])
    return Node(x, w, _bias(d, each * group), group=group if group > 1 else None, **window)


def _pool(d: Draft, x: Value, *, dilates: bool, **more: Any) -> Node:
    window = _window(d, x, dilates=dilates)
    # Before opset 22, ONNX leaves it open whether a window may start in the padding.
    spans = zip(window["kernel_shape"], window["strides"] or (), strict=False)
    may_round_up = not window.get("pads", True) and all(tap >= stride for tap, stride in spans)
    return Node(x, ceil_mode=switch(d) if may_round_up else None, **window, **more)


node("MaxPool", _SPATIAL)(lambda d, x: _pool(d, x, dilates=True))
node("AveragePool", _SPATIAL)(
    lambda d, x: _pool(d, x, dilates=d.taste.opset >= 19, count_include_pad=switch(d))
)
node("GlobalAveragePool GlobalMaxPool", _SPATIAL)(lambda d, x: Node(x))
node("LRN", (4, 4))(
    lambda d, x: Node(x, size=d.pick(1, 3, 5), alpha=d.pick(None, 0.1), beta=d.pick(None, 0.5))
)


@node("MatMul", (1, 5))
def _mat_mul(d: Draft, x: Value) -> Node:
    matrix = [*d.pick((), d.broadcastable(x.shape[:-2])), x.shape[-1], d.size()]
    return Node(x, weight(d, d.pick(matrix, matrix, matrix, x.shape[-1:])))


@node("Gemm", (2, 2))
def _gemm(d: Draft, x: Value) -> Node:
    flip_a, flip_b, columns = d.flag(0.3), d.flag(), d.size()
    rows, inner = x.shape[::-1] if flip_a else x.shape
    b = weight(d, [columns, inner] if flip_b else [inner, columns])
    c = weight(d, d.broadcastable((rows, columns))) if d.flag(0.7) else None
    scales = {"alpha": d.pick(None, None, 0.5), "beta": d.pick(None, None, 0, 2)}
    return Node(x, b, c, transA=int(flip_a) or None, transB=int(flip_b) or None, **scales)


@node("Einsum", (1, 5), since=12)
def _einsum(d: Draft, x: Value) -> Node:
    equation, operands = d.equation(x, {"n": d.size()})
    return Node(*operands, equation=equation)


@node("BatchNormalization", (2, 5))
def _batch_normalization(d: Draft, x: Value) -> Node:
    scale, bias, mean = (Input(d.tensor(x.shape[1:2])) for _ in range(3))
    variance = Input(d.uniform(x.shape[1:2], 0.1, 3, "float32"))
    return Node(x, scale, bias, mean, variance, epsilon=d.pick(None, 0.01))


node("InstanceNormalization", _SPATIAL)(
    lambda d, x: Node(x, *(weight(d, x.shape[1:2]) for _ in "sb"), epsilon=d.pick(None, 0.01))
)


@node("LayerNormalization", (1, 5), since=17)
def _layer_normalization(d: Draft, x: Value) -> Node:
    axis = d.pick(-1, d.axis(x))
    bias = weight(d, x.shape[axis:]) if d.flag(0.7) else None
    return Node(x, weight(d, x.shape[axis:]), bias, axis=axis, epsilon=d.pick(None, 0.01))


@node("Resize", (4, 4), since=13)
def _resize(d: Draft, x: Value) -> Node:
    mode = d.pick("nearest", "nearest", "linear", "linear", "cubic")
    places = d.pick(None, "half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel")
    rounding = d.pick(None, "floor", "ceil", "round_prefer_ceil") if mode == "nearest" else None
    scales = [1, 1, *(d.pick(0.5, 1, 1.5, 2, 2, 3) for _ in "yx")]
    sizes = [*x.shape[:2], d.between(1, 12), d.between(1, 12)]
    inputs = (scales,) if d.flag() else (None, sizes)
    how = {"mode": mode, "coordinate_transformation_mode": places, "nearest_mode": rounding}
    return Node(x, None, *inputs, **how)


@node("GridSample", (4, 4), since=16)
def _grid_sample(d: Draft, x: Value) -> Node:
    grid = d.uniform([x.shape[0], d.between(1, 4), d.between(1, 4), 2], -1.3, 1.3, "float32")
    prefix = "bi" * (d.taste.opset < 20)
    mode = d.pick(None, "nearest", f"{prefix}linear", f"{prefix}cubic")
    padding = d.pick(None, "border", "reflection")
    return Node(x, grid, mode=mode, padding_mode=padding, align_corners=switch(d))


def _recurrent(d: Draft, x: Value, gates: int, **more: Any) -> Node:
    direction, units = d.pick(None, "reverse", "bidirectional"), d.between(1, 4)
    rows = [2 if direction == "bidirectional" else 1, gates * units]
    w, r = (Input(d.uniform([*rows, n], -1, 1, "float32")) for n in (x.shape[2], units))
    b = Input(d.uniform([rows[0], 2 * rows[1]], -1, 1, "float32")) if d.flag() else None
    return Node(x, w, r, b, hidden_size=units, direction=direction, **more)


node("LSTM", (3, 3))(lambda d, x: _recurrent(d, x, 4))
node("GRU", (3, 3))(lambda d, x: _recurrent(d, x, 3, linear_before_reset=switch(d)))
