"""Sending a gradient back to the elements that a result was taken from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from playground.core.graph import Array
from playground.tensor.primitives.estimate import (
    Bound,
    Estimate,
    Rounding,
    magnitudes,
    sum_error,
    whole,
)
from playground.tensor.primitives.folds import SUM
from playground.tensor.primitives.indexed import scatter, take
from playground.tensor.primitives.kernel import Kernel, lines
from playground.tensor.primitives.node import Node, Partition, Span
from playground.tensor.primitives.pooling import Sliding, pooled_shape
from playground.tensor.primitives.sampling import Scale
from playground.tensor.primitives.sources import Constant, constant
from playground.tensor.primitives.view import move_axis
from playground.tensor.primitives.window import Window


@dataclass(frozen=True, eq=False, repr=False)
class Unpool(Sliding):
    """Adds each window's value to the element of it whose flat index the second input holds.

    Its window is the pool's, transposed.
    """

    def _routed(self, values: Array, positions: Array) -> Array:
        known = positions >= 0
        totals = np.bincount(positions[known].astype(np.intp), values[known], self.size)
        return totals.reshape(self.shape)

    def compute(self, inputs: Sequence[Array]) -> Array:
        return self._routed(*inputs)

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        """Among tied maxima, tf.js takes the first on the CPU and the last on WebGL."""
        values, positions = inputs
        error = sum_error(
            self._routed(magnitudes(values.value), positions.value),
            rounding.summation(self.window.taps),
            integers=values.exact and not rounding.storage and whole(values.value),
        ) + self._routed(values.errors, positions.value)
        doubtful = np.where(positions.errors > 0, np.abs(values.value) + values.error, 0.0)
        for _, read, written in self.window.overlaps():
            error[written] += doubtful[read] * (1 + rounding.summation(self.window.taps))
        return error

    @property
    def multiply_adds(self) -> int:
        return self.inputs[0].size * self.window.taps

    def reach(self, span: Span) -> list[Span]:
        return [self.window.reach(span, self.shape, x.shape) for x in self.inputs]

    @property
    def partition(self) -> Partition:
        return Partition((0,))

    def expand(self) -> Node | None:
        return self._in_halves(SUM)

    def kernel(self, *, baked: bool) -> Kernel:
        each_tap = """
            int source = pixel * OUT_CHANNELS + channel;
            if (positions(source) == index) total += values(source);
        """
        body = lines(self.window.glsl("float total = 0.0;", each_tap), "return total;")
        return Kernel("unpool", ("values", "positions"), body, sizes=self.sizes)


def unpool(values: Node, positions: Node, window: Window) -> Node:
    """`window` is that of the pool."""
    back = replace(window, transposed=True)
    return Unpool((values, positions), pooled_shape(values, back), "float32", back)


@dataclass(frozen=True, eq=False, repr=False)
class _Weights(Constant):
    """Exact here, but tf.js computes them in floats, and may be off by `slack`."""

    slack: Array

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        return self.slack


def unresize(dy: Node, axis: int, length: int, scale: Scale, *, bilinear: bool) -> Node:
    """The transpose of a resize of one axis from `length`."""
    outputs = dy.shape[axis]
    first, second, fraction = scale.locate(outputs, length)
    slip = scale.slip(outputs)
    # A position within its slip of a pixel's edge may also reach the pixel beyond that edge.
    falls, rises = (fraction < slip) & (first > 0), 1 - fraction < slip
    everywhere = np.ones(outputs, bool)
    # Which outputs, the input that each feeds, its weight there, and the doubt about that.
    shares: list[tuple[Array, Array, Bound, Bound]]
    if bilinear:
        shares = [
            (everywhere, first, 1 - fraction, slip),
            (everywhere, second, fraction, slip),
            (falls, first - 1, 0.0, slip),
            (rises, np.minimum(second + 1, length - 1), 0.0, slip),
        ]
    else:
        shares = [
            (everywhere, first, 1.0, falls | rises),
            (falls, first - 1, 0.0, 1.0),
            (rises, second, 0.0, 1.0),
        ]
    sources, targets, weights, slack = np.concatenate(
        [np.stack(np.broadcast_arrays(np.arange(outputs), *row))[:, kept] for kept, *row in shares],
        axis=1,
    )
    rows = move_axis(dy, axis, 0)
    inner, count = rows.size // outputs, len(sources)
    taken = take(rows.reshape(1, 1, outputs, inner), constant(sources[None], "int32"))
    factors = _Weights((), (count, 1), "float32", weights.astype(np.float32)[:, None], slack)
    updates = taken.reshape(1, count, inner) * factors
    summed = scatter(SUM, updates, constant(targets[None], "int32"), length)
    return move_axis(summed.reshape(length, *rows.shape[1:]), 0, axis)
