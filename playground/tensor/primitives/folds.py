"""The four associative ways to combine many values: what reductions and scans share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from playground.core.graph import Array, DType
from playground.tensor.primitives import arithmetic
from playground.tensor.primitives.estimate import (
    FLOAT32_LARGEST,
    FLOAT32_SMALLEST_NORMAL,
    INT32_MAX,
    INT32_MIN,
    ULP,
    Bound,
    Estimate,
    Rounding,
    added,
    all_finite,
    magnitudes,
    sum_error,
    whole,
    wrap_int32,
)

# Folds an array with a ufunc that starts from an identity: a reduction or a scan.
Folder: TypeAlias = Callable[[np.ufunc, Array, float], Array]


@dataclass(frozen=True)
class Fold:
    name: str
    ufunc: np.ufunc
    combine: arithmetic.Elementwise
    # An operator, or the name of a function in shaders/.
    glsl: str
    float_identity: float

    def statement(self, total: str, term: str, kind: str = "T") -> str:
        if not self.glsl.isalpha():
            return f"{total} {self.glsl}= {term};"
        return f"{total} = {self.glsl}{kind[1:]}({total}, {term});"

    def identity(self, dtype: DType) -> float:
        if dtype == "float32":
            return self.float_identity
        low, high = (0, 1) if dtype == "bool" else (INT32_MIN, INT32_MAX)
        return min(max(self.float_identity, low), high)

    def compute(self, folder: Folder, x: Array, dtype: DType) -> Array:
        if dtype == "float32":
            return folder(self.ufunc, x, self.float_identity)
        return wrap_int32(folder(self.ufunc, x.astype(np.int64), int(self.identity(dtype))))

    def error(
        self,
        folder: Folder,
        value: Array,
        x: Estimate,
        terms: int,
        rounding: Rounding,
        tighter: Callable[[Array], Array] | None = None,
        total_magnitude: Callable[[Array], Array] | None = None,
    ) -> Bound:
        """For floats. Partial results may be stored, as tf.js does between its passes.

        `tighter` gives a second bound for a sum, from the sum of the magnitudes, and
        `total_magnitude` gives that sum faster than the folder would.
        """
        if self is PRODUCT:
            return _product_error(folder, value, x, terms * (ULP + rounding.storage))
        if self is not SUM:
            return self.carried_error(folder, x)
        relative = rounding.summation(terms) + rounding.storage * np.log2(terms + 1) / 2
        integers = x.exact and not rounding.storage and whole(x.value)
        magnitude = (
            total_magnitude(x.value) if total_magnitude else self.peak(folder, x.value, value)
        )
        own = sum_error(magnitude, relative, integers=integers)
        if tighter and all_finite(value) and all_finite(own):
            own = np.minimum(own, tighter(magnitude))
        return added(own, self.carried_error(folder, x))

    def peak(self, folder: Folder, x: Array, value: Array) -> Array:
        if self is SUM:
            return folder(np.add, magnitudes(x), 0.0)
        if self is PRODUCT:
            return folder(np.multiply, np.maximum(magnitudes(x), 1.0), 1.0)
        return magnitudes(value)

    def carried_error(self, folder: Folder, x: Estimate) -> Bound:
        return 0.0 if x.exact else folder(np.add if self is SUM else np.maximum, x.errors, 0.0)


def _product_error(folder: Folder, value: Array, x: Estimate, relative: float) -> Array:
    sizes = magnitudes(x.value)
    error = magnitudes(value) * relative
    if not x.exact:
        error = error + folder(np.multiply, sizes + x.error, 1.0) - folder(np.multiply, sizes, 1.0)
    # In some order of multiplication, a partial product leaves float32's range.
    factors = np.where(sizes == 0, 1.0, sizes)
    largest = folder(np.multiply, np.maximum(factors, 1.0), 1.0)
    smallest = folder(np.multiply, np.minimum(factors, 1.0), 1.0)
    error = error + np.where(smallest < FLOAT32_SMALLEST_NORMAL, np.abs(value), 0.0)
    return np.where(largest > FLOAT32_LARGEST, np.inf, error)


SUM = Fold("sum", np.add, arithmetic.add, "+", 0.0)
PRODUCT = Fold("product", np.multiply, arithmetic.multiply, "*", 1.0)
MAX = Fold("max", np.maximum, arithmetic.maximum, "maximum", -np.inf)
MIN = Fold("min", np.minimum, arithmetic.minimum, "minimum", np.inf)
FOLDS = {fold.name: fold for fold in (SUM, PRODUCT, MAX, MIN)}
