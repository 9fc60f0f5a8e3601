"""Which elements of a result a replay looks at, where they lie, and what they should be."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from playground.engines.wire import json_number
from playground.graph import Array
from playground.report import Comparison

# tf.js's shader that reads floats through bytes can be off in the last bits.
_READ_ERROR = 2.0**-18


def check_of(
    result: Comparison, reads: Sequence[Array], count: int, drift: float
) -> dict[str, Any] | None:
    """None if the result is not in the step's reads. `drift` is relative to its magnitude."""
    if result.gpu is None or result.expected is None or not result.gpu.size:
        return None
    is_whole = result.tensor.dtype != "float32"
    for first, lanes, planes in _layouts(reads, result.gpu.size):
        found = np.concatenate(planes)[: result.gpu.size].astype(np.float64)
        found = np.floor(found + 0.5) if is_whole else found
        if np.allclose(found, result.gpu.ravel(), rtol=_READ_ERROR, atol=0, equal_nan=True):
            return {
                "name": result.name,
                "size": result.gpu.size,
                "read": first,
                "lanes": lanes,
                "whole": is_whole,
                "slack": json_number(drift * result.magnitude + 2 * _honest_error(result)),
                "samples": _samples(result, found, count),
            }
    return None


def relative_tolerance(result: Comparison) -> float:
    """By how much, of its magnitude, another honest GPU's result may differ."""
    if result.tolerance is None or not result.magnitude:
        return 0.0
    largest = np.max(result.tolerance, initial=0.0, where=np.isfinite(result.tolerance))
    return (float(largest) + _honest_error(result)) / result.magnitude


def _honest_error(result: Comparison) -> float:
    return 0.0 if result.wrong_count else result.step_error


def _layouts(reads: Sequence[Array], size: int) -> Iterator[tuple[int, int, list[Array]]]:
    """Every engine reads a tensor in flat order, with one or four values a texel."""
    for first, lanes in itertools.product(range(len(reads)), (1, 4)):
        planes: list[Array] = []
        for texels in reads[first:]:
            values = texels.view(np.float32) if texels.dtype == np.uint8 else texels
            if values.shape[-1] < lanes:
                break
            planes.append(values[..., :lanes].ravel())
            if sum(plane.size for plane in planes) >= size:
                yield first, lanes, planes
                break


def _samples(result: Comparison, found: Array, count: int) -> list[list[float | str]]:
    """Rows of: the flat index, the expected value, its tolerance, and the value recorded."""
    assert result.expected is not None
    size = min(found.size, result.expected.size)
    expected = result.expected.ravel()[:size].astype(np.float64)
    tolerance = np.broadcast_to(
        0.0 if result.tolerance is None else result.tolerance, result.expected.shape
    )
    allowed = tolerance.ravel()[:size]
    with np.errstate(invalid="ignore"):
        is_same = (found[:size] == expected) | (np.isnan(found[:size]) & np.isnan(expected))
        wrong = np.flatnonzero(~is_same & ~(np.abs(found[:size] - expected) <= allowed))
    # Faults gather at the ends, and a fixed stride could miss a lane or a column.
    ends = np.arange(min(size, count // 8))
    rng = np.random.default_rng(0)
    scattered = rng.choice(size, min(size, count), replace=False)
    failing = rng.choice(wrong, min(wrong.size, count // 4), replace=False)
    ranked = dict.fromkeys([*wrong[:1], *failing, *ends, *(size - 1 - ends), *scattered])
    return [
        [int(index), *(_short(values[index]) for values in (expected, allowed, found))]
        for index in sorted(list(ranked)[:count])
    ]


def _short(value: float) -> float | str:
    number = json_number(float(value))
    return (
        int(number)
        if isinstance(number, float) and number.is_integer() and abs(number) < 2**53
        else number
    )
