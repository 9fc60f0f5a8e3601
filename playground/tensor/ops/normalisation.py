"""Softmax and the normalisations."""

from playground.tensor.ops.arguments import Float32, require, require_min_rank, require_rank
from playground.tensor.ops.binary import power
from playground.tensor.ops.reduction import max_, sum_
from playground.tensor.ops.registry import Group
from playground.tensor.ops.unary import exp, log, rsqrt, square
from playground.tensor.primitives.arithmetic import cast, share_of
from playground.tensor.primitives.bounds import doubted
from playground.tensor.primitives.elementwise import recomputed
from playground.tensor.primitives.estimate import ULP
from playground.tensor.primitives.folds import SUM
from playground.tensor.primitives.kernel import FEWEST_TO_TUNE
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.pooling import pool
from playground.tensor.primitives.view import show
from playground.tensor.primitives.window import Axis, Window

group = Group("Normalisation")


def _below_peak(logits: Node, axis: int) -> Node:
    require_min_rank(logits, "logits", 1)
    require(
        axis in (-1, logits.rank - 1),
        f"tf.js only takes the last axis of {show(logits.shape)}, not axis {axis}",
    )
    return logits - max_(logits, -1, keep_dims=True)


@group.op("softmax", chained=True)
def softmax(logits: Float32, dim: int = -1) -> Node:
    weights = exp(_below_peak(logits, dim))
    if logits.size < FEWEST_TO_TUNE:
        return weights / sum_(weights, -1, keep_dims=True)
    weights = recomputed(weights)
    return share_of(weights, sum_(weights, -1, keep_dims=True))


@group.op("logSoftmax", chained=True)
def log_softmax(logits: Node, axis: int = -1) -> Node:
    shifted = _below_peak(cast(logits, "float32"), axis)
    return shifted - log(sum_(exp(shifted), -1, keep_dims=True))


def _register_batch_norm(name: str, rank: int | None) -> None:
    @group.op(name, chained=rank is None)
    def batch_norm(
        x: Node,
        mean: Node,
        variance: Node,
        offset: Node | None = None,
        scale: Node | None = None,
        variance_epsilon: float = 0.001,
    ) -> Node:
        if rank:
            require_rank(x, "x", rank)
            require_rank(mean, "mean", rank, 1)
        for label, given in ("variance", variance), ("offset", offset), ("scale", scale):
            if given is not None:
                require_rank(given, label, mean.rank)
        factor = rsqrt(variance + float(variance_epsilon))
        factor = factor if scale is None else factor * scale
        # Some kernels scale x and the mean before they subtract.
        result = doubted((cast(x, "float32") - mean) * factor, mean * factor, 3 * ULP)
        result = result if offset is None else result + offset
        require(
            result.size == x.size,
            f"its statistics would broadcast x from {show(x.shape)} to {show(result.shape)}",
        )
        return cast(result, x.dtype).reshape(*x.shape)


_register_batch_norm("batchNorm", None)
for _rank in 2, 3, 4:
    _register_batch_norm(f"batchNorm{_rank}d", _rank)


@group.op("localResponseNormalization", chained=True)
def local_response_normalization(
    x: Node, depth_radius: int = 5, bias: float = 1, alpha: float = 1, beta: float = 0.5
) -> Node:
    require_rank(x, "x", 3, 4)
    nearby = sum_nearby(square(cast(x, "float32")), depth_radius)
    return cast(x * power(nearby * alpha + bias, -beta), x.dtype)


def sum_nearby(x: Node, depth_radius: int) -> Node:
    """Over each channel's neighbours."""
    require(depth_radius >= 0, f"depthRadius must not be negative, not {depth_radius}")
    channels = x.shape[-1]
    radius = min(depth_radius, channels)
    window = Window((Axis(channels, channels, 2 * radius + 1, padding=radius),))
    return pool(SUM, x.reshape(x.size // max(channels, 1), channels, 1), window).reshape(*x.shape)
