"""Primitives with no inputs."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playground.core.graph import Array, DType, Shape
from playground.tensor.primitives import random
from playground.tensor.primitives.estimate import ULP, Bound, Estimate, Rounding
from playground.tensor.primitives.kernel import Kernel
from playground.tensor.primitives.node import Box, Node, shape_of

_DRAWN_AT_ONCE = 2**16


def as_dtype(values: Array, dtype: DType) -> Array:
    """Convert as storing in a typed array does: truncate, wrap, and take NaN for an int's 0."""
    if values.dtype == dtype or dtype != "int32":
        with np.errstate(over="ignore"):
            return np.asarray(values).astype(dtype, copy=False)
    finite = np.where(np.isfinite(values), values, 0).astype(np.float64)
    return np.asarray(np.fmod(np.trunc(finite), 2.0**32)).astype(np.int64).astype(np.int32)


@dataclass(frozen=True, eq=False, repr=False)
class Upload(Node):
    """Values that the CPU makes, as tf.js does too, and hands to the GPU."""

    @property
    def values(self) -> Array:
        raise NotImplementedError

    def compute(self, inputs: Sequence[Array]) -> Array:
        return self.values.astype(np.float64)

    @property
    def cut_axes(self) -> int:
        return self.rank

    def cut(self, box: Box) -> Node:
        return constant(self.values[*(slice(each.start, each.stop) for each in box)], self.dtype)


@dataclass(frozen=True, eq=False, repr=False)
class Constant(Upload):
    data: Array

    @property
    def values(self) -> Array:
        return self.data


def constant(values: Array, dtype: DType) -> Constant:
    return Constant((), values.shape, dtype, as_dtype(values, dtype))


def _running_sum(indices: Array, dtype: DType, start: float, step: float) -> Array:
    """tf.js adds the step to the element before, so each rounding is carried along."""
    first = float(as_dtype(np.array(start), dtype))
    if float(step).is_integer() and dtype == "int32":
        return first + step * indices
    if dtype == "float32" and float(np.float32(step)) == step:
        steps = np.full(len(indices), step, np.float32)
        steps[:1] = first
        return np.cumsum(steps, dtype=np.float32)
    values = np.full(len(indices), first, np.float32 if dtype == "float32" else np.int64)
    for index in range(1, len(values)):
        values[index] = values.item(index - 1) + step
    return values


def _uniform(indices: Array, dtype: DType, seed: int, low: float, high: float) -> Array:
    values = low + random.uniform(seed, indices) * (high - low)
    return np.floor(values) if dtype == "int32" else _drawn(values, dtype)


def _drawn(values: Array, dtype: DType) -> Array:
    return np.floor(values + 0.5) if dtype != "float32" else values


# Each gives float64 values for the element indices. static/ has the same recipes for replays.
RECIPES: Mapping[str, Callable[..., Array]] = {
    "range": _running_sum,
    "uniform": _uniform,
    "normal": lambda indices, dtype, seed, mean, deviation: _drawn(
        mean + random.normal(seed, indices) * deviation, dtype
    ),
    "truncatedNormal": lambda indices, dtype, seed, mean, deviation: _drawn(
        mean + random.truncated_normal(seed, indices) * deviation, dtype
    ),
    "gamma": lambda indices, dtype, seed, alpha, beta: _drawn(
        random.gamma(seed, indices, alpha) / beta, dtype
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class Generated(Upload):
    recipe: str
    parameters: tuple[float, ...]

    @cached_property
    def values(self) -> Array:
        values = np.empty(self.size, self.dtype)
        # A range carries its rounding from each element to the next.
        step = max(self.size, 1) if self.recipe == "range" else _DRAWN_AT_ONCE
        for start in range(0, self.size, step):
            indices = np.arange(start, min(start + step, self.size))
            made = RECIPES[self.recipe](indices, self.dtype, *self.parameters)
            values[start : start + step] = as_dtype(made, self.dtype)
        return values.reshape(self.shape)

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        """WebGPU multiplies a range's step, where the other backends add it up."""
        if not self._rounds_along:
            return 0.0
        start, step = self.parameters
        moved = np.arange(self.size) * step
        return np.asarray(np.abs(start + moved - value) + (abs(start) + np.abs(moved)) * (2 * ULP))

    @property
    def cut_axes(self) -> int:
        return 0 if self._rounds_along else self.rank

    @property
    def _rounds_along(self) -> bool:
        is_range = self.recipe == "range" and self.dtype == "float32"
        return is_range and not all(float(each).is_integer() for each in self.parameters)


@dataclass(frozen=True, eq=False, repr=False)
class Fill(Node):
    value: float

    def compute(self, inputs: Sequence[Array]) -> Array:
        return np.broadcast_to(np.float64(self.value), self.shape)

    def kernel(self, *, baked: bool) -> Kernel:
        return Kernel(
            "fill", (), "return VALUE;", "return T4(VALUE);", values={"VALUE": self.uniform}
        )

    @property
    def uniform(self) -> tuple[float, DType]:
        return self.value, self.dtype

    def reshape(self, *shape: int) -> Node:
        return Fill((), super().reshape(*shape).shape, self.dtype, self.value)


def fill(shape: Shape, value: float, dtype: DType = "float32") -> Fill:
    return Fill((), shape, dtype, float(as_dtype(np.array(float(value)), dtype)))


@dataclass(frozen=True, eq=False, repr=False)
class Iota(Node):
    """Each element's position along one axis."""

    axis: int

    rounds = False

    def compute(self, inputs: Sequence[Array]) -> Array:
        positions = np.arange(self.shape[self.axis], dtype=np.float64)
        trailing = (1,) * (self.rank - self.axis - 1)
        return np.broadcast_to(positions.reshape(-1, *trailing), self.shape)

    @property
    def cut_axes(self) -> int:
        return self.rank

    def cut(self, box: Box) -> Node:
        return iota(shape_of(box), self.axis) + box[self.axis].start

    def kernel(self, *, baked: bool) -> Kernel:
        inner = math.prod(self.shape[self.axis + 1 :])
        body = "int outer = quotient(index, STRIDE);\nreturn peel(outer, LENGTH);"
        return Kernel(
            "position", (), body, sizes={"STRIDE": inner, "LENGTH": self.shape[self.axis]}
        )


def iota(shape: Shape, axis: int = -1) -> Node:
    return Iota((), shape, "int32", axis % len(shape))
