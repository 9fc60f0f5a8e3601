"""What ONNX Runtime's optimiser fuses, and exports keep: the domain com.microsoft."""

from collections.abc import Callable, Mapping

from playground.tensor.onnx.elements import UnsupportedError
from playground.tensor.onnx.nodes.activation import gelu, hard_sigmoid, sigmoid, swish
from playground.tensor.onnx.nodes.convolution import convolution
from playground.tensor.onnx.nodes.linalg import mat_mul, scaled, swapped
from playground.tensor.onnx.nodes.normalisation import layer_normalisation, rms_normalisation
from playground.tensor.onnx.nodes.windows import Sliding
from playground.tensor.onnx.table import Floats, node
from playground.tensor.onnx.values import Value, positions, tf

_ACTIVATIONS: Mapping[str, Callable[..., Value]] = {
    "Clip": tf.clipByValue,
    "HardSigmoid": lambda x, alpha, beta: hard_sigmoid(x, alpha=alpha, beta=beta),
    "LeakyRelu": tf.leakyRelu,
    "Relu": tf.relu,
    "Sigmoid": sigmoid,
    "Tanh": tf.tanh,
}


@node("microsoft.Gelu microsoft.BiasGelu")
def biased_gelu(x: Value, bias: Value | None = None) -> Value:
    return gelu(x.plus(bias))


@node("microsoft.FastGelu")
def fast_gelu(x: Value, bias: Value | None = None) -> Value:
    return gelu(x.plus(bias), approximate="tanh")


@node("microsoft.QuickGelu")
def quick_gelu(x: Value, *, alpha: float = 1.702) -> Value:
    return swish(x, alpha=alpha)


@node("microsoft.FusedMatMul")
def fused_mat_mul(
    a: Value,
    b: Value,
    *,
    alpha: float = 1,
    trans_a: bool = False,
    trans_b: bool = False,
    trans_batch_a: bool = False,
    trans_batch_b: bool = False,
) -> Value:
    a, b = a.move_axis(0, -2) if trans_batch_a else a, b.move_axis(0, -2) if trans_batch_b else b
    return scaled(mat_mul(swapped(a) if trans_a else a, swapped(b) if trans_b else b), alpha)


@node("microsoft.FusedConv")
def fused_convolution(
    x: Value,
    w: Value,
    b: Value | None = None,
    z: Value | None = None,
    *,
    sliding: Sliding,
    group: int = 1,
    activation: str,
    activation_params: Floats = (),
) -> Value:
    if activation not in _ACTIVATIONS:
        raise UnsupportedError(f"its activation {activation} is not supported")
    sums = convolution(x, w, b, sliding=sliding, group=group).plus(z)
    return _ACTIVATIONS[activation](sums, *activation_params)


@node("microsoft.SkipLayerNormalization")
def skip_layer_normalisation(
    x: Value,
    skip: Value,
    gamma: Value,
    beta: Value | None = None,
    bias: Value | None = None,
    *,
    epsilon: float = 1e-12,
) -> list[Value]:
    total = (x + skip).plus(bias)
    return [*layer_normalisation(total, gamma, beta, epsilon=epsilon), total]


@node("microsoft.SkipSimplifiedLayerNormalization")
def skip_rms_normalisation(
    x: Value, skip: Value, gamma: Value, bias: Value | None = None, *, epsilon: float = 1e-12
) -> list[Value]:
    total = (x + skip).plus(bias)
    result, factor = rms_normalisation(total, gamma, epsilon=epsilon)
    return [result, tf.zerosLike(factor).typed("float32"), factor, total]


@node("microsoft.EmbedLayerNormalization")
def embedding(
    input_ids: Value,
    segment_ids: Value | None,
    words: Value,
    places: Value,
    segments: Value | None,
    gamma: Value,
    beta: Value,
    mask: Value | None = None,
    position_ids: Value | None = None,
    *,
    epsilon: float = 1e-12,
    mask_index_type: int = 1,
) -> list[Value]:
    batch, length = input_ids.shape
    total = tf.gather(words, input_ids) + tf.gather(places, position_ids or positions(length))
    total = total.plus(segments and segment_ids and tf.gather(segments, segment_ids))
    lengths = tf.sum(mask, 1) if mask else tf.zeros((batch,), "int32")
    return [layer_normalisation(total, gamma, beta, epsilon=epsilon)[0], lengths, total]
