"""Losses."""

import enum
from collections.abc import Callable

from playground.tensor.ops.arguments import require, require_same_shape
from playground.tensor.ops.binary import squared_difference
from playground.tensor.ops.normalisation import log_softmax
from playground.tensor.ops.reduction import mean, sum_
from playground.tensor.ops.registry import Group
from playground.tensor.ops.unary import abs_, exp, log, log1p, relu, square
from playground.tensor.primitives.arithmetic import cast, minimum
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.view import broadcast

group = Group("Losses", prefix="losses.")


class Reduction(enum.IntEnum):
    NONE = 0
    MEAN = 1
    SUM = 2
    SUM_BY_NONZERO_WEIGHTS = 3


_DEFAULT = int(Reduction.SUM_BY_NONZERO_WEIGHTS)


@group.op("computeWeightedLoss")
def weighted(losses: Node, weights: Node | None = None, reduction: int = _DEFAULT) -> Node:
    require(reduction in list(Reduction), f"reduction {reduction} is not one of tf.Reduction")
    scaled = losses if weights is None else losses * weights
    if reduction == Reduction.NONE:
        return scaled
    if reduction == Reduction.SUM:
        return sum_(scaled)
    if weights is None:
        return mean(scaled)
    if reduction == Reduction.MEAN:
        return sum_(scaled) / sum_(weights) / max(losses.size / max(weights.size, 1), 1)
    return sum_(scaled) / sum_(cast(broadcast(weights, scaled.shape), "bool"))


def _register(name: str, loss: Callable[[Node, Node], Node]) -> None:
    @group.op(name)
    def build(
        labels: Node, predictions: Node, weights: Node | None = None, reduction: int = _DEFAULT
    ) -> Node:
        require_same_shape(labels, predictions)
        return weighted(loss(labels, predictions), weights, reduction)


_register("absoluteDifference", lambda labels, predictions: abs_(labels - predictions))
_register("meanSquaredError", squared_difference)
_register("hingeLoss", lambda labels, predictions: relu(1 - (2.0 * labels - 1) * predictions))


@group.op("cosineDistance")
def cosine_distance(
    labels: Node,
    predictions: Node,
    axis: int | None = None,
    weights: Node | None = None,
    reduction: int = _DEFAULT,
) -> Node:
    require_same_shape(labels, predictions)
    return weighted(1.0 - sum_(labels * predictions, axis, keep_dims=True), weights, reduction)


@group.op("huberLoss")
def huber_loss(
    labels: Node,
    predictions: Node,
    weights: Node | None = None,
    delta: float = 1,
    reduction: int = _DEFAULT,
) -> Node:
    require_same_shape(labels, predictions)
    error = abs_(predictions - labels)
    near = minimum(error, float(delta))
    return weighted(0.5 * square(near) + (error - near) * delta, weights, reduction)


@group.op("logLoss")
def log_loss(
    labels: Node,
    predictions: Node,
    weights: Node | None = None,
    epsilon: float = 1e-7,
    reduction: int = _DEFAULT,
) -> Node:
    require_same_shape(labels, predictions)
    hit, miss = log(predictions + epsilon), log(1 - predictions + epsilon)
    return weighted(-(labels * hit) - (1 - labels) * miss, weights, reduction)


@group.op("sigmoidCrossEntropy")
def sigmoid_cross_entropy(
    multi_class_labels: Node,
    logits: Node,
    weights: Node | None = None,
    label_smoothing: float = 0,
    reduction: int = _DEFAULT,
) -> Node:
    labels = multi_class_labels
    require_same_shape(labels, logits)
    if label_smoothing > 0:
        labels = labels * (1 - label_smoothing) + label_smoothing / 2
    losses = relu(logits) - logits * labels + log1p(exp(-abs_(logits)))
    return weighted(losses, weights, reduction)


@group.op("softmaxCrossEntropy")
def softmax_cross_entropy(
    onehot_labels: Node,
    logits: Node,
    weights: Node | None = None,
    label_smoothing: float = 0,
    reduction: int = _DEFAULT,
) -> Node:
    labels = onehot_labels
    require_same_shape(labels, logits)
    if label_smoothing > 0:
        require(labels.rank >= 2 and labels.shape[1], "smoothing needs labels of [batch, classes]")
        labels = labels * (1 - label_smoothing) + label_smoothing / labels.shape[1]
    return weighted(sum_(-log_softmax(logits) * labels, -1), weights, reduction)
