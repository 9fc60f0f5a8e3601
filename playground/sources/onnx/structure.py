"""The nodes of a graph or a function, named, checked and in an order in which they can run."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from playground.core.errors import InvalidInputError
from playground.core.traversal import inputs_first
from playground.sources.onnx.proto import (
    AttributeProto,
    FunctionProto,
    GraphProto,
    ModelProto,
    NodeProto,
    TensorProto,
)
from playground.sources.script.builder import UniqueNames

# The field that holds an attribute's value, by the attribute's type.
_FIELDS = {
    AttributeProto.FLOAT: "f",
    AttributeProto.INT: "i",
    AttributeProto.STRING: "s",
    AttributeProto.TENSOR: "t",
    AttributeProto.GRAPH: "g",
    AttributeProto.SPARSE_TENSOR: "sparse_tensor",
}
_LISTS = {
    AttributeProto.FLOATS: "floats",
    AttributeProto.INTS: "ints",
    AttributeProto.STRINGS: "strings",
}


@dataclass(frozen=True, eq=False)
class Context:
    """What the nodes of a model or a function share, also with those of their subgraphs."""

    opsets: Mapping[str, int]
    # The attributes of the function's caller.
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class OnnxNode:
    # Its place in the file's list of nodes.
    index: int
    # Its own, or else that of its first output. No two are alike.
    name: str
    op: str
    # Empty for ONNX's own.
    domain: str
    # Tells apart functions of one name.
    overload: str
    context: Context
    # The names of values. One that is left out is empty.
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    # Numbers, text, tuples of those, and the protos of tensors and graphs.
    attributes: Mapping[str, Any]
    # Its inputs, and what its subgraphs take from around them.
    reads: tuple[str, ...]

    @property
    def opset(self) -> int:
        return self.context.opsets.get(self.domain, 1)

    @property
    def is_if(self) -> bool:
        return (self.domain, self.op) == ("", "If")

    @property
    def has_many_answers(self) -> bool:
        """Whether two sound engines may give results that are nothing alike."""
        is_unsorted = self.op == "TopK" and self.attributes.get("sorted") == 0
        return is_unsorted or self.op in ("Bernoulli", "Multinomial")


def domain_of(text: str) -> str:
    return "" if text == "ai.onnx" else text


def opsets_of(proto: ModelProto | FunctionProto) -> dict[str, int]:
    return {domain_of(each.domain): each.version for each in proto.opset_import}


def read_nodes(
    listed: Sequence[NodeProto], outputs: Iterable[str], given: Collection[str], context: Context
) -> tuple[OnnxNode, ...]:
    """Those that the outputs need. `given` names the values that no node has to make."""
    names, outputs = UniqueNames(()), list(outputs)
    nodes = [_node(*each, names, context) for each in enumerate(listed)]
    makers: dict[str, OnnxNode] = {}
    for node in nodes:
        for value in filter(None, node.outputs):
            if makers.setdefault(value, node) is not node:
                raise _damaged(f"both {makers[value].name} and {node.name} give {value}")

    def makers_of(values: Iterable[str], reader: str) -> list[OnnxNode]:
        if absent := [value for value in values if value not in makers and value not in given]:
            raise _damaged(f"{reader} reads {absent[0]}, which nothing in it gives")
        return [makers[value] for value in values if value in makers]

    def sources(node: OnnxNode) -> list[OnnxNode]:
        return makers_of(node.reads, f"the node {node.name}")

    needed = set(inputs_first(makers_of(outputs, "an output"), sources))
    ordered = inputs_first((node for node in nodes if node in needed), sources)
    places = {node: place for place, node in enumerate(ordered)}
    for node in ordered:
        if any(places[source] >= places[node] for source in sources(node)):
            raise _damaged(f"the node {node.name} depends on itself")
    read = {*outputs, *(value for node in ordered for value in node.reads)}
    return tuple(_without_unread_mask(node, read) for node in ordered)


def _without_unread_mask(node: OnnxNode, read: Collection[str]) -> OnnxNode:
    """Old exporters name every Dropout's mask, which runtimes leave out or fill with anything."""
    is_unread = node.op == "Dropout" and not any(value in read for value in node.outputs[1:])
    return replace(node, outputs=node.outputs[:1]) if is_unread else node


def attribute_value(attribute: AttributeProto) -> Any:
    """One of a type that we do not read stays a proto, and makes its node unsupported."""
    if attribute.type in _LISTS:
        return tuple(map(_plain, getattr(attribute, _LISTS[attribute.type])))
    if attribute.type in _FIELDS:
        return _plain(getattr(attribute, _FIELDS[attribute.type]))
    return attribute


def tensors_in(nodes: Iterable[NodeProto]) -> Iterator[TensorProto]:
    """Those in their attributes and subgraphs."""
    for node in nodes:
        for attribute in node.attribute:
            if attribute.type == AttributeProto.TENSOR:
                yield attribute.t
            elif attribute.type == AttributeProto.GRAPH:
                yield from tensors_of(attribute.g)


def tensors_of(graph: GraphProto) -> Iterator[TensorProto]:
    yield from graph.initializer
    for sparse in graph.sparse_initializer:
        yield from (sparse.values, sparse.indices)
    yield from tensors_in(graph.node)


def _node(index: int, proto: NodeProto, names: UniqueNames, context: Context) -> OnnxNode:
    domain = domain_of(proto.domain)
    if not domain and domain not in context.opsets:
        raise _damaged("it names no opset, as when the file's end is cut off")
    attributes = {}
    for each in proto.attribute:
        if not each.ref_attr_name:
            attributes[each.name] = attribute_value(each)
        elif each.ref_attr_name in context.arguments:
            attributes[each.name] = context.arguments[each.ref_attr_name]
    return OnnxNode(
        index,
        names.claim(proto.name.strip() or next(filter(None, proto.output), proto.op_type)),
        proto.op_type,
        domain,
        proto.overload,
        context,
        tuple(proto.input),
        tuple(proto.output),
        attributes,
        _reads(proto),
    )


def _reads(node: NodeProto) -> tuple[str, ...]:
    found = list(filter(None, node.input))
    for graph in (each.g for each in node.attribute if each.type == AttributeProto.GRAPH):
        own = {each.name for each in graph.input} | {each.name for each in graph.initializer}
        own.update(value for inner in graph.node for value in inner.output)
        read = [value for inner in graph.node for value in _reads(inner)]
        found += (value for value in (*read, *(o.name for o in graph.output)) if value not in own)
    return tuple(dict.fromkeys(found))


def _plain(value: Any) -> Any:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _damaged(how: str) -> InvalidInputError:
    return InvalidInputError(f"The model is damaged: {how}.")
