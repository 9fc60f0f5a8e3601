"""Our own side of a comparison: the CPU reference for a whole Graph."""

from playground.tensor.ops import lower
from playground.tensor.reference import reference_of


def reference_values(graph):
    """By tensor id."""
    values = {}
    for call in graph.steps:
        results = reference_of(call, lower(call), values)
        values.update(zip((tensor.id for tensor in call.results), results, strict=True))
    return values
