"""Ops that make a tensor from a shape or other settings."""

import math
import zlib

import numpy as np

from playground.core.graph import Array
from playground.tensor.onnx.elements import dtype_of, element_numbered
from playground.tensor.onnx.formats import typed_constant
from playground.tensor.onnx.table import Form, node
from playground.tensor.onnx.values import Value, positions, tf, where
from playground.tensor.ops.arguments import Ints, checked_shape, require_min_rank, require_rank
from playground.tensor.primitives.estimate import ULP


@node("Shape")
def shape_of(x: Value, *, start: int = 0, end: int | None = None) -> Value:
    return typed_constant(np.array(x.shape[start:end]), "int64")


@node("Size")
def size_of(x: Value) -> Value:
    return typed_constant(np.array(x.size), "int64")


@node("ConstantOfShape")
def constant_of_shape(shape: Ints, *, value: Value | None = None) -> Value:
    if value is None:
        return tf.zeros(shape)
    return value.reshape().broadcast(shape).typed(value.element)


@node("Range")
def range_(start: float, limit: float, delta: float, *, form: Form) -> Value:
    (length,) = checked_shape([max(math.ceil((limit - start) / delta), 0)])
    values = typed_constant(start + delta * np.arange(length), form.types[0])
    if values.dtype != "float32" or (start.is_integer() and delta.is_integer()):
        return values
    # It may be made by adding `delta` again and again.
    largest = max(abs(start), abs(limit))
    return values.doubted(largest * ULP, positions(length))


@node("NonZero")
def non_zero(x: Array) -> Value:
    """The shape of its result depends on the data, which is thus a setting."""
    return typed_constant(np.array(np.nonzero(np.atleast_1d(x))), "int64")


def _diagonals(x: Value) -> Value:
    """For each place in x's matrices, how far it is above the main diagonal."""
    rows, columns = x.shape[-2:]
    return positions(columns) - positions(rows).reshape(rows, 1)


@node("EyeLike")
def eye_like(x: Value, *, dtype: int | None = None, k: int = 0) -> Value:
    require_rank(x.node, "x", 2)
    element = element_numbered(dtype) if dtype else x.element
    return _diagonals(x).equals(k).cast(dtype_of(element)).typed(element)


@node("Trilu")
def triangle(x: Value, k: int = 0, *, upper: bool = True) -> Value:
    require_min_rank(x.node, "x", 2)
    k = min(max(k, -x.shape[-2]), x.shape[-1])
    return where(_diagonals(x) >= k if upper else _diagonals(x) <= k, x, 0)


@node("RandomNormal", is_random=True)
def normal(
    *, shape: Ints, dtype: int = 1, mean: float = 0, scale: float = 1, seed: float = 0
) -> Value:
    values = tf.randomNormal(shape, mean, scale, "float32", _seed(seed, shape))
    return values.typed(element_numbered(dtype))


@node("RandomUniform", is_random=True)
def uniform(
    *, shape: Ints, dtype: int = 1, low: float = 0, high: float = 1, seed: float = 0
) -> Value:
    values = tf.randomUniform(shape, low, high, "float32", _seed(seed, shape))
    return values.typed(element_numbered(dtype))


@node("RandomNormalLike", is_random=True)
def normal_like(
    x: Value, *, dtype: int = 0, mean: float = 0, scale: float = 1, seed: float = 0
) -> Value:
    values = normal(shape=x.shape, dtype=dtype or 1, mean=mean, scale=scale, seed=seed)
    return values if dtype else values.typed(x.element)


@node("RandomUniformLike", is_random=True)
def uniform_like(
    x: Value, *, dtype: int = 0, low: float = 0, high: float = 1, seed: float = 0
) -> Value:
    values = uniform(shape=x.shape, dtype=dtype or 1, low=low, high=high, seed=seed)
    return values if dtype else values.typed(x.element)


def _seed(seed: float, shape: Ints) -> int:
    return zlib.crc32(repr((seed, shape)).encode()) >> 1
