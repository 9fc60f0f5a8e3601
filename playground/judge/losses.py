"""Finds the values inside a step that a format cannot hold, and the results that they reach.

The step is computed again with something else in the place of each such value.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from playground.core.errors import DeviceLimitError, InvalidInputError
from playground.core.graph import Array
from playground.tensor.primitives.elementwise import distance_between
from playground.tensor.primitives.estimate import (
    FLOAT16_EXACT_INTEGERS,
    FLOAT16_LARGEST,
    FLOAT16_SMALLEST_NORMAL,
    as_halves,
    magnitudes,
)
from playground.tensor.primitives.evaluate import evaluate, simulate
from playground.tensor.primitives.node import Node, Reshape
from playground.tensor.primitives.sources import Iota
from playground.tensor.primitives.view import View

_NEVER_STORED = (Iota, Reshape, View)


@dataclass(frozen=True)
class Weakness:
    """One way in which a format loses values."""

    dtype: str
    # From a node, its inputs' values and its own: the magnitudes that are lost, and zero elsewhere.
    unfit: Callable[[Node, Sequence[Array], Array], Array]
    # What a GPU may have in their place.
    stand_ins: tuple[Callable[[Array], Array], ...]


@dataclass(frozen=True, eq=False)
class Loss:
    # The first node with values that are lost, and the largest of those.
    node: Node
    value: float
    # For each of the step's results, how far each element can move because of it.
    shifts: list[Array]


def _above(limit: float, sizes: Array) -> Array:
    return np.where(sizes > limit, sizes, 0.0)


def _tiny(_: Node, __: Sequence[Array], value: Array) -> Array:
    sizes = magnitudes(value)
    return np.where(sizes < FLOAT16_SMALLEST_NORMAL, sizes, 0.0)


_AFTER_OVERFLOW = (lambda x: np.copysign(np.inf, x), lambda x: x * np.nan)
UNDERFLOW = Weakness("float32", _tiny, (np.zeros_like,))
OVERFLOW = Weakness(
    "float32", lambda _, __, value: _above(FLOAT16_LARGEST, magnitudes(value)), _AFTER_OVERFLOW
)
# Whether a partial sum overflows depends on the order of the terms.
OVERFLOW_IN_SOME_ORDER = Weakness(
    "float32",
    lambda node, inputs, value: _above(FLOAT16_LARGEST, node.peak(inputs, value)),
    _AFTER_OVERFLOW,
)


def integers_above(limit: int) -> Weakness:
    def unfit(node: Node, inputs: Sequence[Array], value: Array) -> Array:
        sizes = _above(limit, node.peak(inputs, value))
        if limit == FLOAT16_EXACT_INTEGERS and not node.inputs:
            return np.where(as_halves(value) == value, 0.0, sizes)
        return sizes

    # Rounded, wrapped or clamped: what becomes of it is up to the driver.
    return Weakness("int32", unfit, (lambda x: x + 1, lambda x: x - 1, np.negative, np.zeros_like))


def loss_in(nodes: Sequence[Node], inputs: Mapping[int, Array], weakness: Weakness) -> Loss | None:
    found: list[tuple[Node, float]] = []

    def computed_with(stand_in: Callable[[Array], Array]) -> list[Array]:
        def hold(node: Node, given: Sequence[Array], value: Array) -> Array:
            if node.dtype != weakness.dtype or not node.size or isinstance(node, _NEVER_STORED):
                return value
            unfit = weakness.unfit(node, given, value)
            if not unfit.any():
                return value
            found.append((node, float(unfit.max())))
            return np.where(unfit > 0, stand_in(value), value)

        try:
            return simulate(nodes, inputs, hold)
        except (DeviceLimitError, InvalidInputError):
            # The stand-in is no index, or leads beyond int32.
            return [np.full(node.shape, np.nan) for node in nodes]

    outcomes = []
    for stand_in in weakness.stand_ins:
        outcomes.append(computed_with(stand_in))
        if not found:
            return None
    shifts = [
        np.max([distance_between(outcome[number], right.value) for outcome in outcomes], axis=0)
        for number, right in enumerate(evaluate(nodes, inputs))
    ]
    return Loss(*found[0], shifts)
