"""What a call should give."""

from collections.abc import Mapping

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Call
from playground.tensor.primitives.evaluate import evaluate, in_own_dtype
from playground.tensor.primitives.node import Node


def reference_of(call: Call, nodes: tuple[Node, ...], tensors: Mapping[int, Array]) -> list[Array]:
    """The call's results on the CPU, each rounded to its dtype."""
    try:
        estimates = evaluate(nodes, tensors, finish=in_own_dtype)
    except InvalidInputError as error:
        raise InvalidInputError(f"{call.op}: {error.message}", call.position) from None
    return [estimate.value for estimate in estimates]
