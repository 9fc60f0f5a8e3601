"""Errors counted in units in the last place: how many float32 values lie between two."""

from dataclasses import dataclass

import numpy as np

from playground.core.graph import Array

# The largest error of each bar but the last two, which are for more, and for NaN and infinity.
EDGES = (0, 1, 4, 16, 2**8, 2**12, 2**16, 2**20)
_CHUNK = 2**18


@dataclass(frozen=True)
class Bar:
    count: int
    wrong: int
    # A flat index to go to: of a wrong element, if the bar has one.
    example: int | None


def ulps(gpu: Array, reference: Array) -> Array:
    """Whole numbers count by ones. Infinite where one value alone is NaN or infinite."""
    if gpu.dtype != np.float32:
        return np.asarray(np.abs(gpu.astype(np.float64) - reference))
    same = (gpu == reference) | (np.isnan(gpu) & np.isnan(reference))
    finite = np.isfinite(gpu) & np.isfinite(reference)
    apart = np.abs(_ordinal(gpu) - _ordinal(reference))
    return np.where(same, 0.0, np.where(finite, apart, np.inf))


def allowed_ulps(reference: float, tolerance: float) -> float:
    """How many float32 values the tolerance spans, on the side of zero, where they lie closest."""
    if not np.isfinite(reference) or not np.isfinite(tolerance):
        return np.inf if np.isinf(tolerance) else 0.0
    with np.errstate(over="ignore"):
        size, edge = np.float32(abs(reference)), np.float32(abs(reference) - tolerance)
    if float(size) - float(edge) > tolerance:
        edge = np.nextafter(edge, size)
    return float(_ordinal(np.asarray(size)) - _ordinal(np.asarray(edge)))


def bits(value: Array | np.generic) -> str:
    """A float32's sign, exponent and fraction, or an int32's bytes."""
    if value.dtype == np.bool_:
        return str(int(value))
    word = f"{np.asarray(value).view(np.uint32):032b}"
    if value.dtype == np.float32:
        return f"{word[0]} {word[1:9]} {word[9:]}"
    return " ".join(word[at : at + 8] for at in range(0, 32, 8))


def histogram(gpu: Array, reference: Array, wrong: Array) -> list[Bar]:
    gpu, reference, wrong = (array.reshape(-1) for array in (gpu, reference, wrong))
    edges = (*EDGES, np.finfo(np.float64).max)
    numbers = np.empty(gpu.size, np.uint8)
    for start in range(0, gpu.size, _CHUNK):
        part = slice(start, start + _CHUNK)
        numbers[part] = np.searchsorted(edges, ulps(gpu[part], reference[part]))
    return [_bar(numbers == number, wrong) for number in range(len(edges) + 1)]


def _bar(members: Array, wrong: Array) -> Bar:
    failing = members & wrong
    count, wrong_count = int(np.count_nonzero(members)), int(np.count_nonzero(failing))
    example = int((failing if wrong_count else members).argmax())
    return Bar(count, wrong_count, example if count else None)


def _ordinal(values: Array) -> Array:
    """Neighbouring float32 values get neighbouring integers, and both zeros get 0."""
    word = values.astype(np.float32, copy=False).view(np.int32).astype(np.int64)
    return np.where(word < 0, -(word & 0x7FFFFFFF), word)
