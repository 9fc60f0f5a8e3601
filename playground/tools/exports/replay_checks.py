"""Which elements of a result a replay looks at, where they lie, and what they should be."""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from playground.core.graph import Array
from playground.core.report import Comparison, StepReport, Verdict
from playground.gpu.wire import json_number

# tf.js's shader that reads floats through bytes can be off in the last bits.
_READ_ERROR = 2.0**-18
_LARGE_HALF = 2.0**15


def checks_of(
    step: StepReport, reads: Sequence[Array], count: int, drift: float
) -> list[dict[str, Any]]:
    """One for each result that is in the step's reads. `drift` is relative to its magnitude."""
    checks = []
    unused = 0
    for result in step.results:
        if result.gpu is None or result.expected is None or not result.gpu.size:
            continue
        is_whole = result.tensor.dtype != "float32"
        for span, lanes, values in _layouts(reads, unused, result.gpu.size):
            found = np.floor(values + 0.5) if is_whole else values
            infinity = _infinity_in(found, result.gpu.ravel())
            found = np.where(np.abs(found) == infinity, np.copysign(np.inf, found), found)
            if np.allclose(found, result.gpu.ravel(), rtol=_READ_ERROR, atol=0, equal_nan=True):
                slack = drift * result.magnitude + 2 * _honest_error(step, result)
                checks.append(
                    {
                        "name": result.name,
                        "size": found.size,
                        "read": span.start,
                        "lanes": lanes,
                        "whole": is_whole,
                        "infinity": json_number(infinity),
                        "slack": json_number(slack),
                        "samples": _samples(result, found, count),
                    }
                )
                unused = span.stop
                break
    return checks


def relative_tolerance(step: StepReport) -> float:
    """By how much, of their magnitude, another honest GPU's results may differ."""
    return max(
        (
            float(np.max(result.tolerance, initial=0.0, where=np.isfinite(result.tolerance)))
            / result.magnitude
            + _honest_error(step, result) / result.magnitude
            for result in step.results
            if result.tolerance is not None and result.magnitude
        ),
        default=0.0,
    )


def _infinity_in(texels: Array, values: Array) -> float:
    """The magnitude that stands for infinity: in half floats, our engine stores a finite one."""
    infinite = np.flatnonzero(np.isinf(values))
    stored = abs(float(texels[infinite[0]])) if infinite.size else np.inf
    return stored if stored >= _LARGE_HALF else np.inf


def _honest_error(step: StepReport, result: Comparison) -> float:
    return result.step_error if step.verdict is Verdict.PRECISION else 0.0


def _layouts(reads: Sequence[Array], unused: int, size: int) -> Iterator[tuple[range, int, Array]]:
    """Every engine reads a tensor in flat order, with one or four values a texel."""
    # Results may be equal, so the reads that no result has claimed are tried first.
    for first, lanes in itertools.product([*range(unused, len(reads)), *range(unused)], (1, 4)):
        planes: list[Array] = []
        for texels in reads[first:]:
            values = texels.view(np.float32) if texels.dtype == np.uint8 else texels
            if values.shape[-1] < lanes:
                break
            planes.append(values[..., :lanes].ravel())
            if sum(plane.size for plane in planes) >= size:
                flat = np.concatenate(planes, dtype=np.float64)[:size]
                yield range(first, first + len(planes)), lanes, flat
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
    rng = random.Random(0)
    scattered = rng.sample(range(size), min(size, count))
    failing = wrong[rng.sample(range(wrong.size), min(wrong.size, count // 4))]
    ranked = dict.fromkeys([*wrong[:1], *failing, *ends, *(size - 1 - ends), *scattered])
    stored = np.float32 if result.tensor.dtype == "float32" else np.float64
    return [
        [
            int(index),
            _short(stored(expected[index])),
            _short(np.float64(f"{allowed[index] * 1.01:.3g}")),
            _short(stored(found[index])),
        ]
        for index in sorted(list(ranked)[:count])
    ]


def _short(value: np.floating[Any]) -> float | str:
    """In the fewest digits that give the same value back in its own type."""
    number = float(str(value))
    return int(number) if number.is_integer() and abs(number) < 2**53 else json_number(number)
