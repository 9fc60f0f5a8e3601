"""The branches of If nodes, and a model that has the taken ones in their place."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from playground.core.errors import InvalidInputError
from playground.sources.onnx.model import OnnxModel, model_from
from playground.sources.onnx.proto import GraphProto, ModelProto, NodeProto
from playground.sources.onnx.structure import OnnxNode, read_nodes

SIDES = {True: "then_branch", False: "else_branch"}


@dataclass(frozen=True, eq=False)
class Branch:
    side: str
    graph: GraphProto
    nodes: tuple[OnnxNode, ...]

    @property
    def outputs(self) -> list[str]:
        return [value.name for value in self.graph.output]


def branch_of(node: OnnxNode, side: str) -> Branch:
    if not isinstance(graph := node.attributes.get(side), GraphProto):
        raise InvalidInputError(f"The model is damaged: the If {node.name} lacks its {side}.")
    given = {*node.reads, *(weight.name for weight in graph.initializer)}
    outputs = (value.name for value in graph.output)
    return Branch(side, graph, read_nodes(graph.node, outputs, given, node.context))


def with_all_branches(nodes: Iterable[OnnxNode]) -> Iterator[OnnxNode]:
    for node in nodes:
        yield node
        for side in SIDES.values() if node.is_if else ():
            yield from with_all_branches(branch_of(node, side).nodes)


def flattened(model: OnnxModel, taken: Mapping[str, Branch]) -> OnnxModel:
    """With the taken branches in place of their Ifs, since no engine shows what is within one.

    The model's files stay as they are.
    """
    proto = ModelProto()
    proto.CopyFrom(model.proto)
    graph, values = proto.graph, _values_of(model.proto.graph)
    graph.ClearField("node")

    def add(nodes: Iterable[OnnxNode], listed: Sequence[NodeProto]) -> None:
        for node in nodes:
            branch = taken.get(node.name)
            pairs = list(zip(branch.outputs, node.outputs, strict=False)) if branch else []
            handed_on = {outer for inner, outer in pairs if inner == outer}
            # Two branches may each have a value of one name, which one graph may not.
            if branch is None or values & _values_of(branch.graph) - handed_on:
                graph.node.append(listed[node.index])
                continue
            values.update(_values_of(branch.graph))
            graph.initializer.extend(branch.graph.initializer)
            add(branch.nodes, branch.graph.node)
            for at, (inner, outer) in enumerate(pairs):
                if inner != outer:
                    name = f"{node.name}:{at}" if at else node.name
                    graph.node.add(name=name, op_type="Identity", input=[inner], output=[outer])

    add(model.nodes, model.proto.graph.node)
    return model_from(model.name, proto, model.files)


def _values_of(graph: GraphProto) -> set[str]:
    made = {value for node in graph.node for value in node.output if value}
    return made | {each.name for each in graph.input} | {each.name for each in graph.initializer}
