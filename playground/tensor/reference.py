"""What a call should give."""

from collections.abc import Mapping

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Call
from playground.tensor.primitives.evaluate import evaluate
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.sources import as_dtype


def reference_of(call: Call, nodes: tuple[Node, ...], tensors: Mapping[int, Array]) -> list[Array]:
    """The call's results on the CPU, each rounded to its dtype."""
    try:
        estimates = evaluate(nodes, tensors)
    except InvalidInputError as error:
        raise InvalidInputError(f"{call.op}: {error.message}", call.position) from None
    return [as_dtype(e.value, node.dtype) for e, node in zip(estimates, nodes, strict=True)]
