"""The random generator. A stored format: links rely on these exact bits (see docs/formats.md).

It uses only operations that IEEE 754 defines exactly, so NumPy and ES5 agree to the last bit.
"""

import numpy as np

from playground.core.graph import Array

_GOLDEN = np.uint32(0x9E3779B9)
_NORMAL_TERMS = 12
_TRUNCATION = 2.0


def _mix(words: Array) -> Array:
    """MurmurHash3's 32-bit finaliser."""
    words = (words ^ (words >> 16)) * np.uint32(0x85EBCA6B)
    words = (words ^ (words >> 13)) * np.uint32(0xC2B2AE35)
    return np.asarray(words ^ (words >> 16))


def words(seed: int, stream: int, indices: Array) -> Array:
    key = _mix(_mix(np.array([seed], np.uint32)) + np.array([stream], np.uint32))
    return _mix(_mix(indices.astype(np.uint32) * _GOLDEN + key) ^ key)


def uniform(seed: int, indices: Array, stream: int = 0) -> Array:
    """In [0, 1), on a grid of 2^-24."""
    return (words(seed, stream, indices) >> 8) / 2.0**24


def normal(seed: int, indices: Array, attempt: int = 0) -> Array:
    """The sum of twelve 16-bit uniforms: mean 0, variance 1, and no logarithm to disagree on."""
    pairs = _NORMAL_TERMS // 2
    total = np.zeros(len(indices), np.uint32)
    for pair in range(pairs):
        bits = words(seed, attempt * pairs + pair, indices)
        total += (bits >> 16) + (bits & 0xFFFF)
    return (total + float(pairs)) / 2.0**16 - pairs


def truncated_normal(seed: int, indices: Array) -> Array:
    """Each element takes its first attempt that lies within two deviations."""
    values = normal(seed, indices)
    attempt = 0
    while (outside := np.flatnonzero(np.abs(values) > _TRUNCATION)).size:
        attempt += 1
        values[outside] = normal(seed, indices[outside], attempt)
    return values


def gamma(seed: int, indices: Array, alpha: float) -> Array:
    """Marsaglia and Tsang's method. It needs logarithms, so replays store its values."""
    shifted = alpha + (alpha < 1) - 1 / 3
    values = np.zeros(len(indices))
    pending = np.arange(len(indices))
    attempt = 0
    while pending.size:
        x = normal(seed, indices[pending], 2 * attempt + 1)
        u = uniform(seed, indices[pending], stream=_NORMAL_TERMS * attempt + 1)
        cube = (1 + x / np.sqrt(9 * shifted)) ** 3
        with np.errstate(all="ignore"):
            accepted = np.log(u) < x * x / 2 + shifted * (1 - cube + np.log(cube))
        values[pending[accepted]] = shifted * cube[accepted]
        pending = pending[~accepted]
        attempt += 1
    return values * uniform(seed, indices) ** (1 / alpha) if alpha < 1 else values
