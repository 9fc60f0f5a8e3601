"""How far apart two arrays of one shape are, with no array of distances as large as they."""

import numpy as np

from playground.core.graph import Array
from playground.tensor import simd
from playground.tensor.primitives.elementwise import distance_between
from playground.tensor.primitives.estimate import blocks_of, in_blocks, magnitudes


def farthest(a: Array, b: Array) -> float:
    if simd.takes(a, b, dtype=np.float32):
        return simd.measure("farthest32", a, b, a.size)
    return max(float(distance_between(*pair).max(initial=0.0)) for pair in blocks_of(a, b))


def farthest_finite(a: Array, b: Array) -> float:
    if (distance := farthest(a, b)) < np.inf:
        return distance
    return max(largest_finite(distance_between(*pair)) for pair in blocks_of(a, b))


def farthest_among(a: Array, b: Array, among: Array) -> int:
    """The flat index of the first such element."""
    best, index, start = -1.0, 0, 0
    for *pair, is_among in blocks_of(a, b, among):
        distance = np.where(is_among, distance_between(*pair), -1)
        if distance.max() > best:
            best, index = distance.max(), start + int(distance.argmax())
        start += distance.size
    return index


def farther(a: Array, b: Array, bound: Array) -> Array:
    """Where they are farther apart than the bound."""
    is_dense = simd.takes_dense(a, np.float32) and simd.takes_dense(b, np.float32)
    if is_dense and simd.takes_dense(bound, np.float64) and a.shape == b.shape == bound.shape:
        result = np.empty(a.shape, bool)
        simd.run("farther32", result, a, b, bound, a.size)
        return result
    return in_blocks(lambda a, b, bound: np.asarray(distance_between(a, b) > bound))(a, b, bound)


def largest_finite(values: Array) -> float:
    """Of the magnitudes."""
    if simd.takes(values, dtype=np.float32):
        return simd.measure("largestFinite32", values, values.size)
    blocks = (block.astype(np.float64) for (block,) in blocks_of(values))
    return max(float(magnitudes(block).max(initial=0.0)) for block in blocks)
