"""Reference values with a bound on how far honest arithmetic may stray from them."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from playground.core.graph import Array
from playground.tensor import simd

# One unit in the last place, relative. GLSL may round towards zero, so one operation can cost it.
ULP = 2.0**-23
FLOAT32_LARGEST = float(np.finfo(np.float32).max)
FLOAT32_SMALLEST_NORMAL = 2.0**-126
FLOAT32_EXACT_INTEGERS = 2**24
FLOAT16_LARGEST = 65504.0
FLOAT16_SMALLEST_NORMAL = 2.0**-14
FLOAT16_SMALLEST = 2.0**-24
FLOAT16_ULP = 2.0**-10
FLOAT16_EXACT_INTEGERS = 2**11
# A sum of more terms than this is long.
LONG_SUM = 1024
_TREE_ULPS = 16
_MOST_ULPS_IN_HALVES = 8
_BLOCK = 2**14
INT32_MIN, INT32_MAX = -(2**31), 2**31 - 1

# Absolute, for each element. A plain 0.0 means exact, and infinity that any value is honest.
Bound: TypeAlias = Array | float


@dataclass(frozen=True, eq=False)
class Estimate:
    # float64 whatever the dtype: it holds every int32 and bool exactly. But see `takes_float32`.
    value: Array
    error: Bound = 0.0

    @property
    def exact(self) -> bool:
        return isinstance(self.error, float) and self.error == 0.0

    @property
    def errors(self) -> Array:
        return np.broadcast_to(self.error, self.value.shape)

    @functools.cached_property
    def _copy_in_float64(self) -> "Estimate":
        if simd.takes_dense(self.value, np.float32):
            return Estimate(simd.copy("widen", self.value, np.float64), self.error)
        return Estimate(self.value.astype(np.float64), self.error)

    def widened(self) -> "Estimate":
        return self if self.value.dtype == np.float64 else self._copy_in_float64


@dataclass(frozen=True)
class Rounding:
    """What to allow for, beyond the float32 arithmetic of each primitive."""

    # The relative cost of storing a value as a half, where every primitive's result may be.
    storage: float = 0.0
    # Whether the roundings of a long sum may all lean one way, as they do for equal terms.
    biased: bool = False
    # Whether the arithmetic itself is that of halves, as in WGSL's f16.
    in_halves: bool = False

    def of_function(self, ulps: float) -> float:
        """The error of a function that may be off by these ULPs, relative to its result."""
        return min(ulps, _MOST_ULPS_IN_HALVES) * FLOAT16_ULP if self.in_halves else ulps * ULP

    def summation(self, terms: int) -> float:
        """The error of a sum in any order, relative to its largest partial sum."""
        if self.in_halves:
            # Roundings to the nearest add up as a random walk does. The worst case would hide all.
            return (math.sqrt(terms) + 1) * FLOAT16_ULP
        spread = (24 if self.biased else 2) * math.sqrt(terms)
        return (min(terms, spread) / 2 + 1) * ULP

    def long_summation(self, terms: int, magnitude: Array, longest_run: Array) -> Array:
        """Where signs are mixed, no partial sum comes near the sum of the terms' magnitudes.

        A long sum is taken in runs of neighbours, or in a shallow tree of any other terms.
        """
        return self.summation(terms) * longest_run + _TREE_ULPS * ULP * magnitude


FLOAT32 = Rounding()
FLOAT32_BIASED = Rounding(biased=True)
FLOAT16 = Rounding(storage=FLOAT16_ULP, biased=True)
FLOAT16_ARITHMETIC = Rounding(storage=FLOAT16_ULP, in_halves=True)


def magnitudes(values: Array) -> Array:
    """Absolute values, with zero for NaN and infinity: no rounding changes those."""
    if simd.takes(values):
        return simd.each("magnitudes", values)
    if simd.takes_dense(values, np.float32):
        return simd.copy("magnitudes32", values, np.float32)
    sizes: Array = np.abs(values)
    return sizes if all_finite(sizes) else np.where(np.isfinite(sizes), sizes, 0.0)


def exponential(values: Array) -> Array:
    return simd.each("exponential", values) if simd.takes(values) else np.asarray(np.exp(values))


def grand_total(values: Array) -> float:
    if simd.takes_dense(values, np.float64):
        return float(simd.by_row("total", values.reshape(1, -1, 1)).item())
    with np.errstate(all="ignore"):
        return float(values.sum())


def all_finite(values: Array) -> bool:
    """By the quickest pass that there is. It also says no to values whose sum overflows."""
    return math.isfinite(grand_total(values))


def any_extreme(values: Array, largest: float = math.inf) -> bool:
    """Whether a float is a denormal in float32, or its magnitude is above `largest`."""
    if not any(values.strides):
        # One number, broadcast.
        values = values.flat[:1]
    if simd.takes(values, dtype=values.dtype):
        loop = simd.for_dtype("anyOutside", values)
        limits = FLOAT32_SMALLEST_NORMAL, largest
        return bool(simd.measure(loop, values.ravel("K"), values.size, *limits))
    sizes = np.abs(values)
    return bool((((sizes > 0) & (sizes < FLOAT32_SMALLEST_NORMAL)) | (sizes > largest)).any())


def plus_share(values: Array, error: Bound, share: float) -> Array:
    """The error, and that share of each magnitude on top."""
    if simd.takes(values):
        return simd.each("plusShare", values, error, share)
    return np.asarray(error + magnitudes(values) * share)


def blocks_of(*arrays: Bound) -> Iterator[tuple[Array, ...]]:
    """Side by side in row-major order, for work whose temporaries would be as large as a tensor."""
    whole: Any = [np.asarray(array) for array in arrays]
    if whole[0].size <= _BLOCK:
        yield tuple(whole)
        return
    flags: Any = ["external_loop", "buffered"]
    blocks: Any = np.nditer(whole, flags, order="C", buffersize=_BLOCK)
    yield from blocks if len(whole) > 1 else zip(blocks)


def in_blocks(function: Callable[..., Array]) -> Callable[..., Array]:
    """For an elementwise function, whose result has the shape of its first argument."""

    @functools.wraps(function)
    def blockwise(*arrays: Bound) -> Array:
        if np.size(arrays[0]) <= _BLOCK:
            return function(*arrays)
        blocks = (function(*each) for each in blocks_of(*arrays))
        first = next(blocks)
        result, filled = np.empty(np.size(arrays[0]), first.dtype), 0
        for block in itertools.chain([first], blocks):
            result[filled : filled + block.size] = block
            filled += block.size
        return result.reshape(np.shape(arrays[0]))

    return blockwise


def as_halves(values: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray(values).astype(np.float16)


@in_blocks
def half_error(values: Array, error: Bound = 0.0) -> Array:
    """What it may cost to store as halves values that are already off by `error`."""
    sizes = magnitudes(values)
    reach = sizes + error
    # Only an ordinary half is sure to be kept: drivers differ at both ends of the range.
    is_kept = (reach == sizes) & (as_halves(sizes) == sizes) & (sizes < FLOAT16_LARGEST - 64)
    rounding = np.where(is_kept, 0.0, reach * FLOAT16_ULP)
    may_vanish = (sizes - error < FLOAT16_SMALLEST_NORMAL) & (reach > 0)
    vanishing = np.minimum(reach, FLOAT16_SMALLEST_NORMAL) + FLOAT16_SMALLEST
    return np.where(may_vanish, np.maximum(rounding, vanishing), rounding)


def added(*bounds: Bound) -> Bound:
    """Their sum, with no pass over an array for those that are a plain zero."""
    arrays = [bound for bound in bounds if not (isinstance(bound, float) and bound == 0.0)]
    return functools.reduce(operator.add, arrays) if arrays else 0.0


def whole(values: Array) -> bool:
    head = values.flat[:16]
    blocks = itertools.chain([(head,)], blocks_of(values))
    return all(np.array_equal(block, np.rint(block)) for (block,) in blocks)


def sum_error(magnitude: Array, relative: float, least: float = 0.0, *, integers: bool) -> Array:
    """The rounding in sums whose terms' magnitudes add up to `magnitude`, and `least` on top."""
    if simd.takes(magnitude):
        error = simd.each("sumError", magnitude, relative, least)
    else:
        error = np.where(magnitude <= 0.0, 0.0, magnitude * relative + least)
        error = np.where(magnitude > FLOAT32_LARGEST, np.inf, error)
    if integers:
        # Every partial sum is a float32, so there is nothing to round in any order.
        np.copyto(error, 0.0, where=magnitude <= FLOAT32_EXACT_INTEGERS)
    return error


def longest_run(x: Array) -> Array:
    """The largest magnitude of any sum of neighbours along axis 1. The terms are finite."""
    if simd.takes_rows(x):
        return simd.by_row("longestRun", x)
    running = np.cumsum(x, 1, dtype=np.float64)
    highest, lowest = (f(running, 1, keepdims=True, initial=0.0) for f in (np.max, np.min))
    return np.asarray(highest - lowest)


def total_magnitude(x: Array) -> Array:
    """Along axis 1."""
    if simd.takes_rows(x):
        return simd.by_row("totalMagnitude", x)
    return np.asarray(magnitudes(x).sum(1, np.float64, keepdims=True))


def has_both_signs(values: Array) -> bool:
    return any(part.min() < 0 < part.max() for part in (values.flat[:64], values))


def wrap_int32(values: Array) -> Array:
    """What an Int32Array makes of whole numbers."""
    return np.asarray(values).astype(np.int64).astype(np.int32).astype(np.float64)
