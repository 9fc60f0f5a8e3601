"""Loops and tensor lists. Where shapes alone decide a loop's turns, the importer unrolls it.

Detectors wrap their preprocessing in a loop over the batch, so their whole network lies behind one.
"""

import collections
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from playground.core.graph import Tensor
from playground.core.traversal import inputs_first
from playground.sources.models.layer import Layer, Results, UnsupportedError, translates
from playground.sources.models.topology import ModelNode


@dataclass(frozen=True, eq=False)
class Loop:
    name: str
    # From its Enter nodes to its Exit nodes, by name.
    nodes: Mapping[str, ModelNode]

    def of_type(self, op: str) -> list[ModelNode]:
        return [node for node in self.nodes.values() if node.op == op]

    @property
    def needs(self) -> list[str]:
        """The nodes outside it that it reads."""
        read = (port.node for node in self.nodes.values() for port in node.inputs)
        return [name for name in read if name not in self.nodes]

    def leading_to(self, ends: Sequence[ModelNode]) -> list[ModelNode]:
        """What one turn computes on the way from the loop's variables to these nodes."""
        carriers = ("Enter", "Merge", "Switch")

        def inputs_of(name: str) -> list[str]:
            node = self.nodes[name]
            inside = [port.node for port in node.inputs if port.node in self.nodes]
            return [] if node.op in carriers else inside

        nodes = (self.nodes[name] for name in inputs_first([end.name for end in ends], inputs_of))
        return [node for node in nodes if node.op not in carriers and node not in ends]


def plain_loops(nodes: Sequence[ModelNode]) -> Iterator[Loop]:
    """Those with no other loop and no branch inside."""
    readers = collections.defaultdict(list)
    frames = collections.defaultdict(list)
    by_name = {node.name: node for node in nodes}
    for node in nodes:
        for port in node.inputs:
            readers[port.node].append(node.name)
        if node.op == "Enter":
            frames[str(node.attributes.get("frame_name"))].append(node.name)
    for frame, enters in frames.items():
        inside = inputs_first(
            enters, lambda name: [] if by_name[name].op == "Exit" else readers[name]
        )
        loop = Loop(frame, {name: by_name[name] for name in reversed(inside)})
        if len(loop.of_type("Enter")) == len(enters) and _is_plain(loop):
            yield loop


def _is_plain(loop: Loop) -> bool:
    def sources(node: ModelNode) -> list[str]:
        return [loop.nodes[port.node].op for port in node.inputs if port.node in loop.nodes]

    wiring = {
        "Merge": ["Enter", "NextIteration"],
        "Switch": ["Merge", "LoopCond"],
        "Exit": ["Switch"],
    }
    single = (*loop.of_type("Enter"), *loop.of_type("LoopCond"), *loop.of_type("NextIteration"))
    return (
        len(loop.of_type("LoopCond")) == 1
        and all(len(node.inputs) == 1 for node in single)
        and all(
            sources(node) == wanted and len(node.inputs) == len(wanted)
            for op, wanted in wiring.items()
            for node in loop.of_type(op)
        )
    )


# A list is known by a token, a constant that stands for its items as they are at that point.
# TensorFlow 2 passes the token first, and TensorFlow 1 last, as the array's "flow".
def _token(layer: Layer, items: Mapping[int, Tensor], length: int) -> Tensor:
    token = layer.constant(length)
    layer.writer.lists[token.id] = items
    return token


def _token_position(layer: Layer) -> int:
    return 0 if layer.node.op.startswith("TensorList") else -1


def _items(layer: Layer, indices: Sequence[int]) -> tuple[Tensor, ...]:
    items = layer.writer.lists.get(layer[_token_position(layer)].id, {})
    if not indices or not all(index in items for index in indices):
        raise UnsupportedError("it reads an item that was never written")
    return tuple(items[index] for index in indices)


def _with(layer: Layer, written: Mapping[int, Tensor]) -> Tensor:
    position = _token_position(layer)
    items = {**layer.writer.lists.get(layer[position].id, {}), **written}
    return _token(layer, items, max(layer.number(position), max(items, default=-1) + 1))


@translates("TensorListReserve")
def reserve(layer: Layer) -> Tensor:
    return _token(layer, {}, layer.number(1))


@translates("TensorArrayV3")
def array(layer: Layer) -> Results:
    return [_token(layer, {}, layer.number(0))] * 2


@translates("TensorListFromTensor")
def from_tensor(layer: Layer) -> Tensor:
    rows = layer.call_many("unstack", layer[0])
    return _token(layer, dict(enumerate(rows)), len(rows))


@translates("TensorArrayScatterV3")
def scatter(layer: Layer) -> Tensor:
    rows = layer.call_many("unstack", layer[2])
    return _with(layer, dict(zip(layer.numbers(1), rows, strict=True)))


@translates("TensorListSetItem TensorArrayWriteV3")
def write(layer: Layer) -> Tensor:
    return _with(layer, {layer.number(1): layer[2]})


@translates("TensorListGetItem TensorArrayReadV3")
def read(layer: Layer) -> Results:
    return _items(layer, layer.numbers(1))


@translates("TensorListGather TensorArrayGatherV3")
def gather(layer: Layer) -> Tensor:
    return layer.call("stack", _items(layer, layer.numbers(1)))


@translates("TensorListStack")
def stack(layer: Layer) -> Tensor:
    return layer.call("stack", _items(layer, range(layer.number(0))))


@translates("TensorListLength TensorArraySizeV3")
def length(layer: Layer) -> Tensor:
    return layer.constant(layer.number(_token_position(layer)))
