"""What a Graph would cost, from its shapes alone."""

import math

from playground.core import limits
from playground.core.errors import PastLimitError
from playground.core.graph import Call, Graph

# The values from the GPU and those of the reference take half of this. The rest is for judging.
BYTES_PER_ELEMENT = 16


def check_limits(graph: Graph) -> None:
    """Raise PastLimitError at the first step that passes one of the limits."""
    outputs = {tensor.id for tensor in graph.outputs.values()}
    live_elements = multiply_adds = 0
    for step, call in enumerate(graph.steps):
        live_elements += sum(tensor.size for tensor in call.results)
        multiply_adds += call.multiply_adds
        if excess := _excess(step, call, live_elements * BYTES_PER_ELEMENT, multiply_adds):
            raise PastLimitError(excess, call.position)
        live_elements -= sum(t.size for t in graph.dead_after(step) if t.id not in outputs)


def check_size(name: str, shape: tuple[int, ...]) -> None:
    if max(math.prod(shape), *shape, 0) > limits.MAX_ELEMENTS:
        raise PastLimitError(
            f"{name} has shape {list(shape)}, past the limit of {limits.MAX_ELEMENTS:,} elements."
        )


def is_heavy(graph: Graph) -> bool:
    """Whether the page should wait for Run."""
    elements = sum(tensor.size for call in graph.steps for tensor in call.results)
    multiply_adds = sum(call.multiply_adds for call in graph.steps)
    return elements > limits.HEAVY_ELEMENTS or multiply_adds > limits.HEAVY_MULTIPLY_ADDS


def _excess(step: int, call: Call, live_bytes: int, multiply_adds: int) -> str | None:
    if step >= limits.MAX_STEPS:
        return f"The script has more steps than the limit of {limits.MAX_STEPS:,}."
    for tensor in call.results:
        if len(tensor.shape) > limits.MAX_RANK:
            return (
                f"{call.op} gives a tensor of rank {len(tensor.shape)}, "
                f"past the limit of rank {limits.MAX_RANK}."
            )
        if tensor.size > limits.MAX_ELEMENTS:
            return (
                f"{call.op} gives a tensor of shape {list(tensor.shape)}, with {tensor.size:,} "
                f"elements, past the limit of {limits.MAX_ELEMENTS:,} elements."
            )
    if live_bytes > limits.MAX_LIVE_BYTES:
        return (
            f"At {call.op}, the live tensors and their reference need {live_bytes / 2**30:.1f} GB, "
            f"past the limit of {limits.MAX_LIVE_BYTES // 2**30} GB of memory."
        )
    if multiply_adds > limits.MAX_MULTIPLY_ADDS:
        return (
            f"Up to {call.op}, the script takes {multiply_adds:,} multiply-adds, "
            f"past the limit of {limits.MAX_MULTIPLY_ADDS:,} multiply-adds."
        )
    return None
