"""A scalar function applied to each element."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from playground.core.graph import Array, DType
from playground.tensor.primitives.estimate import (
    FLOAT16_ULP,
    ULP,
    Bound,
    Estimate,
    Rounding,
    added,
    all_finite,
    in_blocks,
    magnitudes,
)
from playground.tensor.primitives.node import Node, Span

Reference: TypeAlias = Callable[..., Array]

# What WGSL allows sin, cos and log in f16. Formulas such as 1 - p(x) exp(-x²) do no better.
_ABSOLUTE_IN_HALVES = 2.0**-7
_MOST_EXTRA_IN_HALVES = 2.0**-5


@dataclass(frozen=True)
class Function:
    """A scalar function's reference, GLSL and accuracy."""

    # Also names its result in a shader.
    name: str
    reference: Reference
    # An expression of {0}, {1}, … It may call what shaders/ defines.
    glsl: str
    # The error that GPUs are allowed: ULPs of the result, an absolute part, and a part that
    # depends on the result and the arguments.
    ulps: float = 0.0
    absolute: float = 0.0
    extra_error: Reference | None = None
    # Whether it has a pole or a jump at zero, or where its two arguments are equal.
    jumps: bool = False
    # From a finite result and the arguments' estimates, the error that those carry into it.
    # Without this formula, each argument is moved to both ends of its error.
    carried: Callable[..., Bound] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Map(Node):
    """Its inputs have its shape. The compiler fuses neighbouring maps into one kernel."""

    function: Function
    # Whether each reader's shader computes it again, which can beat writing it to a texture.
    is_recomputed: bool = field(default=False, kw_only=True)

    def compute(self, inputs: Sequence[Array]) -> Array:
        return np.asarray(self.function.reference(*inputs), np.float64)

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        function = self.function
        is_coarse = rounding.in_halves and function.absolute
        errors: list[Bound] = [_ABSOLUTE_IN_HALVES if is_coarse else float(function.absolute)]
        if function.extra_error:
            errors.append(magnitudes(function.extra_error(value, *(x.value for x in inputs))))
        if function.extra_error and rounding.in_halves:
            most = _MOST_EXTRA_IN_HALVES * np.maximum(magnitudes(value), 1.0)
            errors.append(np.minimum(errors[-1] * (FLOAT16_ULP / ULP), most))
        inexact = [position for position, estimate in enumerate(inputs) if not estimate.exact]
        if inexact and function.carried and all_finite(value):
            return added(*errors, function.carried(value, *inputs))
        return added(*errors, *(self._sensitivity(value, inputs, at) for at in inexact))

    @property
    def ulps(self) -> float:
        return self.function.ulps

    def _sensitivity(self, value: Array, inputs: Sequence[Estimate], position: int) -> Array:
        """How far the result moves as one input moves within its own error."""
        moved = inputs[position]
        low, high = moved.value - moved.error, moved.value + moved.error
        probes = [low, high]
        if self.function.jumps:
            probes += [np.clip(edge, low, high) for edge in (0.0, inputs[position - 1].value)]
        if not all_finite(moved.errors):
            # Where any value is honest, so are these.
            unknown = np.isinf(moved.error)
            probes += [np.where(unknown, x, moved.value) for x in (-np.inf, np.inf, np.nan)]
        arguments = [estimate.value for estimate in inputs]

        def shift(probe: Array) -> Array:
            arguments[position] = probe
            return distance_between(self.compute(arguments), value)

        return functools.reduce(np.maximum, map(shift, probes))

    @property
    def reads_once(self) -> bool:
        return True

    def reach(self, span: Span) -> list[Span]:
        return [span] * len(self.inputs)


@in_blocks
def distance_between(a: Array, b: Array) -> Array:
    """Zero between two NaNs or equal infinities, infinite between either and anything else."""
    with np.errstate(invalid="ignore"):
        distance: Array = np.abs(np.subtract(a, b, dtype=np.float64))
    if np.isnan(np.max(distance, initial=0.0)):
        same = (a == b) | (np.isnan(a) & np.isnan(b))
        return np.where(same, 0.0, np.where(np.isnan(distance), np.inf, distance))
    return distance


def mapped(function: Function, dtype: DType, *inputs: Node) -> Node:
    return Map(inputs, inputs[0].shape, dtype, function)


def recomputed(x: Node) -> Node:
    """Only for readers that can bear its copies to round differently."""
    return replace(x, is_recomputed=True) if isinstance(x, Map) else x
