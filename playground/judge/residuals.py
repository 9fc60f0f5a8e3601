"""Finds results that should be zero, and whose reference is only what float32's rounding left.

`x.sub(x.mean()).sum()` is one. An error as a share of such a reference says nothing.
"""

from collections.abc import Collection

import numpy as np

from playground.core.errors import DeviceLimitError, InvalidInputError
from playground.core.graph import Array, Graph
from playground.core.report import Comparison
from playground.tensor.ops import lower
from playground.tensor.primitives.evaluate import evaluate

# Float64 leaves 2^-29 of what float32 leaves. A true value stays about as it is.
_VANISHED = 2.0**-16


def residuals_among(graph: Graph, results: Collection[Comparison]) -> set[int]:
    """The ids of those that vanish when no step's result is rounded to float32."""
    try:
        exact = _unrounded(graph, {result.tensor.id for result in results})
    except (DeviceLimitError, InvalidInputError):
        return set()
    return {
        result.tensor.id
        for result in results
        if (values := exact.get(result.tensor.id)) is not None
        and np.abs(values).max() <= _VANISHED * result.magnitude
    }


def _unrounded(graph: Graph, wanted: set[int]) -> dict[int, Array]:
    """Nothing, if they depend on a step that we cannot compute."""
    needed, steps = set(wanted), []
    for step, call in reversed(list(enumerate(graph.steps))):
        if any(tensor.id in needed for tensor in call.results):
            if call.is_opaque:
                return {}
            needed.update(tensor.id for tensor in call.inputs)
            steps.append(step)
    values: dict[int, Array] = {}
    for step in reversed(steps):
        call = graph.steps[step]
        for tensor, estimate in zip(call.results, evaluate(lower(call), values), strict=True):
            values[tensor.id] = estimate.value
        for tensor in graph.dead_after(step):
            if tensor.id not in wanted:
                del values[tensor.id]
    return values
