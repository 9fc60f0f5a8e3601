"""A capture's steps as a script with its weights as inputs, which is what a model is."""

from dataclasses import replace

from playground.core.graph import Array, Call, Graph, Statement, TypedArray
from playground.core.repro import FROM_FILE, Repro
from playground.sources.models.annotations import annotation
from playground.sources.script import print_graph
from playground.sources.script.variables import literal_call
from playground.tensor.ops import lower
from playground.tensor.reference import reference_of

_MAX_WRITTEN = 16
# A picture up to this size still goes through `fromPixels`, where the fault may be.
_MAX_WRITTEN_PICTURE = 2**14


def as_script(repro: Repro, graph: Graph) -> tuple[Repro, dict[str, Array]]:
    """`repro` is the capture's, and `graph` its report's."""
    statements: list[Statement] = []
    inputs: dict[str, Array] = {}
    names = {id_: f"t{id_}" for id_ in graph.names}
    for statement in graph.statements:
        if not (isinstance(statement, Call) and (given := _values(statement)) is not None):
            statements.append(statement)
            continue
        for tensor, values in zip(statement.results, given, strict=True):
            if tensor.size <= _MAX_WRITTEN:
                statements.append(literal_call(tensor, values, statement.position))
            else:
                statements.append(Call(FROM_FILE, (tensor.shape,), (tensor,), statement.position))
                inputs[names[tensor.id]] = values.reshape(tensor.shape).astype(tensor.dtype)
    calls = [each for each in statements if isinstance(each, Call)]
    outputs = {
        names[t.id]: t for call in calls if call.structure != "complex" for t in call.results
    }
    remarks = {id_: annotation("node", name) for id_, name in graph.names.items()}
    source = print_graph(Graph(tuple(statements), names, outputs), remarks)
    for name, tensor in graph.outputs.items():
        source += annotation("output", f"{names[tensor.id]} {name}") + "\n"
    return replace(repro, source=source, files={}, chosen=frozenset(), edits=()), inputs


def _values(call: Call) -> tuple[Array, ...] | None:
    """Of a step that only uploads, or that stands for an opaque one."""
    if call.is_opaque:
        return call.given.values if call.given else ()
    if call.op == "browser.fromPixels" and call.results[0].size > _MAX_WRITTEN_PICTURE:
        return tuple(reference_of(call, lower(call), {}))
    data = call.args[0] if call.op == "tensor" else None
    return (data.values,) if isinstance(data, TypedArray) else None
