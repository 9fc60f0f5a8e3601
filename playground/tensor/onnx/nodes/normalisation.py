"""Softmax and the normalisations."""

import math
from collections.abc import Callable

from playground.tensor.onnx.nodes.reduction import first_peaks
from playground.tensor.onnx.nodes.shaping import flatten, padded
from playground.tensor.onnx.table import Form, node
from playground.tensor.onnx.values import Value, tf, where
from playground.tensor.ops.arguments import Ints, many_axes, one_axis, require, require_min_rank
from playground.tensor.primitives.estimate import ULP

# Engines take a variance as the mean square less the squared mean, and round a share of that.
_ONE_PASS_ERROR = 8 * ULP


def _register_over_rows(name: str, function: Callable[[Value], Value]) -> None:
    @node(name)
    def over_rows(x: Value, *, axis: int | None = None, form: Form) -> Value:
        """Before opset 13, a row is all the axes from `axis` on."""
        if form.opset < 13:
            return function(flatten(x, axis=1 if axis is None else axis)).reshape(*x.shape)
        axis = one_axis(-1 if axis is None else axis, x.node)
        return function(x.move_axis(axis, -1)).move_axis(-1, axis)


_register_over_rows("Softmax", tf.softmax)
_register_over_rows("LogSoftmax", tf.logSoftmax)
_register_over_rows("Hardmax", first_peaks)


def _moments(x: Value, axes: Ints) -> tuple[Value, Value, Value]:
    """x less its mean, the mean and the variance."""
    mean = tf.mean(x, axes, True)
    centred = x - mean
    variance = tf.mean(tf.square(centred), axes, True)
    return centred, mean, variance.doubted(_ONE_PASS_ERROR, tf.square(mean))


def _by_channel(values: Value, x: Value) -> Value:
    return values.reshape(*values.shape, *[1] * (x.rank - 1 - values.rank))


def _from(axis: int, x: Value) -> Ints:
    return tuple(range(one_axis(axis, x.node), x.rank))


@node("BatchNormalization")
def batch_normalisation(
    x: Value,
    scale: Value,
    bias: Value,
    mean: Value,
    variance: Value,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    spatial: bool = True,
    training_mode: bool = False,
) -> list[Value]:
    """As a scale and a shift, whose bound also holds for taking off the mean first."""
    running = []
    if training_mode:
        earlier = mean, variance
        _, mean, variance = _moments(x, (0, *range(2, x.rank)))
        mean, variance = mean.reshape(mean.size), variance.reshape(variance.size)
        pairs = zip(earlier, (mean, variance), strict=True)
        running = [old * momentum + new * (1 - momentum) for old, new in pairs]
    factor = scale * tf.rsqrt(variance + epsilon)
    return [x * _by_channel(factor, x) + _by_channel(bias - mean * factor, x), *running]


def _in_groups(x: Value, count: int, epsilon: float) -> Value:
    """Each group of channels, with a mean of 0 and a variance of 1."""
    require(x.shape[1] % count == 0, f"{x.shape[1]} channels do not make {count} groups")
    centred, _, variance = _moments(
        x.reshape(x.shape[0], count, math.prod(x.shape[1:]) // count), (2,)
    )
    return centred * tf.rsqrt(variance + epsilon)


@node("InstanceNormalization")
def instance_normalisation(x: Value, scale: Value, bias: Value, *, epsilon: float = 1e-5) -> Value:
    require_min_rank(x.node, "x", 2)
    return group_normalisation(x, scale, bias, num_groups=x.shape[1], epsilon=epsilon)


@node("GroupNormalization")
def group_normalisation(
    x: Value, scale: Value, bias: Value, *, num_groups: int, epsilon: float = 1e-5
) -> Value:
    """The scale and the bias are by channel, or before opset 21 by group."""
    rows = _in_groups(x, num_groups, epsilon).reshape(x.shape[0], scale.size, -1)
    return (rows * _by_channel(scale, rows) + _by_channel(bias, rows)).reshape(*x.shape)


@node("LayerNormalization")
def layer_normalisation(
    x: Value, scale: Value, bias: Value | None = None, *, axis: int = -1, epsilon: float = 1e-5
) -> list[Value]:
    centred, mean, variance = _moments(x, _from(axis, x))
    factor = tf.rsqrt(variance + epsilon)
    return [(centred * factor * scale).plus(bias), mean.typed("float32"), factor.typed("float32")]


@node("RMSNormalization SimplifiedLayerNormalization")
def rms_normalisation(
    x: Value, scale: Value, *, axis: int = -1, epsilon: float = 1e-5
) -> list[Value]:
    factor = tf.rsqrt(tf.mean(tf.square(x), _from(axis, x), True) + epsilon)
    return [(x * factor * scale).typed(scale.element), factor.typed("float32")]


@node("MeanVarianceNormalization")
def mean_variance_normalisation(
    x: Value, *, axes: Ints = (0, 2, 3), epsilon: float = 1e-9
) -> Value:
    centred, _, variance = _moments(x, tuple(many_axes(axes, x.node)))
    return centred / (tf.sqrt(variance) + epsilon)


@node("LpNormalization")
def lp_normalisation(x: Value, *, axis: int = -1, p: int = 2) -> Value:
    require(p in (1, 2), f"p must be 1 or 2, not {p}")
    norm = tf.norm(x, p, one_axis(axis, x.node), True)
    return where(norm.equals(0), 0, x / norm)


@node("LRN")
def local_response_normalisation(
    x: Value, *, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1
) -> Value:
    columns = tf.expandDims(tf.square(x.around(1, 1)), -1)
    margins = [(0, 0), ((size - 1) // 2, size // 2), (0, 0), (0, 0)]
    nearby = tf.avgPool(padded(columns, margins), (size, 1), 1, "valid").reshape(*x.shape)
    return x * tf.pow(nearby * alpha + bias, -beta)
