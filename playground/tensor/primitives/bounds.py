"""Primitives that are nothing to a shader, and tell the reference more about a value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playground.core.errors import DeviceLimitError
from playground.core.graph import Array
from playground.core.kinds import FindingKind
from playground.tensor.primitives.elementwise import Function, Map
from playground.tensor.primitives.estimate import Bound, Estimate, Rounding, added, magnitudes
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.view import broadcast

_FIRST = Function("copy", lambda x, *_: x, "{0}")
_SINGLE = Function("copy", lambda x: x.astype(np.float32), "{0}", carried=lambda _, x: x.error)
# How much further a capped error may go where every primitive is stored as a half.
_CAP_IN_HALVES = 32


@dataclass(frozen=True, eq=False, repr=False)
class _Remark(Map):
    """No shader computes it, nor any input but its first."""

    rounds = False

    def expand(self) -> Node:
        return self.inputs[0]


@dataclass(frozen=True, eq=False, repr=False)
class _Doubted(_Remark):
    share: float

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        return added(inputs[0].error, magnitudes(inputs[1].value) * self.share)


@dataclass(frozen=True, eq=False, repr=False)
class _Capped(_Remark):
    most: float

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        relative = self.most * (_CAP_IN_HALVES if rounding.storage else 1)
        return np.minimum(inputs[0].errors, relative * np.maximum(magnitudes(value), 1.0))


@dataclass(frozen=True, eq=False, repr=False)
class _Unwrapped(_Remark):
    is_signed: bool

    def compute(self, inputs: Sequence[Array]) -> Array:
        ints, floats = inputs
        # Wrapping moves a value by 2^32, which no rounding does.
        is_beyond = np.isfinite(floats) & (np.abs(floats - ints) > 2.0**31)
        if not self.is_signed:
            is_beyond |= ints < 0
        if is_beyond.any():
            message = f"a result is {floats[is_beyond][0]:,.0f}, which is beyond int32"
            raise DeviceLimitError(message, FindingKind.INT_RANGE)
        return ints

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        return inputs[0].error


def single(x: Node) -> Node:
    """As a float32 has it, where that decides a tie that an op is known for."""
    return _Remark((x,), x.shape, x.dtype, _SINGLE)


def doubted(x: Node, sizes: Node, share: float) -> Node:
    """Adds a share of these sizes to the bound, for what other honest ways to compute x round."""
    return _Doubted((x, broadcast(sizes, x.shape)), x.shape, x.dtype, _FIRST, share)


def capped(x: Node, most: float) -> Node:
    """Holds the bound to a share of each magnitude, or of 1, where the worst case is of no use."""
    return _Capped((x,), x.shape, x.dtype, _FIRST, most)


def unwrapped(ints: Node, floats: Node, *, is_signed: bool) -> Node:
    """For ints of a wider type: `limit` if the same work on floats shows that they wrapped."""
    return _Unwrapped((ints, floats), ints.shape, ints.dtype, _FIRST, is_signed)
