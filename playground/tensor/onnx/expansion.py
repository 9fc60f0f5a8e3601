"""A Graph for tf.js: each node of ONNX gives way to the calls that it is made of."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from playground.core.graph import Call, Graph, Statement, Tensor
from playground.core.traversal import inputs_first
from playground.tensor.onnx.steps import is_node, results_of
from playground.tensor.onnx.values import Invocation, Value, tf, with_values_as
from playground.tensor.ops import infer


def as_tfjs(graph: Graph) -> Graph:
    """The new steps stand on the node's line, and those that give its results have their names."""
    if not any(map(is_node, graph.steps)):
        return graph
    names = dict(graph.names)
    ids = itertools.count(max(names) + 1)
    statements: list[Statement] = []
    for statement in graph.statements:
        if not (isinstance(statement, Call) and is_node(statement)):
            statements.append(statement)
            continue
        for call in _calls_for(statement, ids):
            statements.append(call)
            for tensor in call.results:
                names.setdefault(tensor.id, f"{names[statement.results[0].id]}/{call.op}")
    return replace(graph, statements=tuple(statements), names=names)


def _calls_for(node: Call, ids: Iterator[int]) -> Iterator[Call]:
    tensors: dict[tuple[Invocation | Tensor, int], Tensor] = {}
    for value, tensor in zip(results_of(node), node.results, strict=True):
        if isinstance(value.origin, Tensor) or (value.origin, value.number) in tensors:
            value = tf.clone(value)
        tensors[value.origin, value.number] = tensor

    def tensor_of(value: Value) -> Tensor:
        origin = value.origin
        return origin if isinstance(origin, Tensor) else tensors[origin, value.number]

    for each in inputs_first(_invocations([origin for origin, _ in tensors]), _before):
        results = tuple(
            tensors.setdefault((each, number), Tensor(next(ids), made.shape, made.dtype))
            for number, made in enumerate(each.nodes)
        )
        args = with_values_as(tensor_of, each.args)
        work = infer(each.op, args, chained=False).multiply_adds
        yield Call(each.op, args, results, node.position, each.structure, multiply_adds=work)


def _before(invocation: Invocation) -> list[Invocation]:
    origins: list[Invocation | Tensor] = []
    with_values_as(lambda value: origins.append(value.origin), invocation.args)
    return _invocations(origins)


def _invocations(origins: list[Invocation | Tensor]) -> list[Invocation]:
    return [origin for origin in origins if isinstance(origin, Invocation)]
