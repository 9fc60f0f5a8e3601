"""Makes models that show what the user's own keeps to itself: parts of it, with other outputs."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from types import MappingProxyType

from playground.core.graph import Array
from playground.core.traversal import inputs_first
from playground.engines.ort.frame import Task
from playground.sources.onnx.model import OnnxModel
from playground.sources.onnx.proto import (
    AttributeProto,
    GraphProto,
    ModelProto,
    NodeProto,
    ValueInfoProto,
)
from playground.sources.onnx.stored import MODEL_FILE
from playground.sources.onnx.structure import OnnxNode, tensors_of
from playground.sources.onnx.tensors import (
    is_numeric,
    read_tensor,
    tensor_proto,
    value_info,
)
from playground.tensor.onnx.elements import ELEMENT_NUMBERS, element_of

# Ends the names of the values that we add.
OURS = "@playground"


class Cutter:
    def __init__(self, model: OnnxModel, feeds: Mapping[str, Array]) -> None:
        self.model, self.feeds = model, feeds
        self._makers = {name: node for node in model.nodes for name in node.outputs if name}

    def whole(self) -> Task:
        """The user's own bytes, unless a node lacks a name or the weights are elsewhere."""
        files, listed = self.model.files, self.model.proto.graph.node
        is_named = all(listed[node.index].name == node.name for node in self.model.nodes)
        is_ready = is_named and len(files) == 1
        return Task(files[MODEL_FILE] if is_ready else self._ready.SerializeToString(), self.feeds)

    def giving(self, values: Collection[str]) -> Task:
        """The nodes that these values need, with them as its outputs."""
        declared = {each.name: each for each in self._ready.graph.output}
        outputs = [declared.get(name) or ValueInfoProto(name=name) for name in values]
        return self._task(self._needed_for(values), (), outputs, values)

    def casting(self, values: Mapping[str, str]) -> Task:
        """As `giving`, with each value cast to this element type, and named with `OURS`.

        WebGL fuses a Conv with its only reader, output or not, and after any fusion it loses the
        outputs that a node reads. A Cast to a value's own type draws nothing.
        """
        casts = []
        for name, element in values.items():
            cast = NodeProto(op_type="Cast", name=name + OURS, input=[name], output=[name + OURS])
            cast.attribute.add(name="to", type=AttributeProto.INT, i=ELEMENT_NUMBERS[element])
            casts.append(cast)
        # It wants a type and a shape for each, and checks neither.
        typed = [value_info(name + OURS, element, ()) for name, element in values.items()]
        return self._task(self._needed_for(values), casts, typed, values)

    def apart(self, nodes: Collection[OnnxNode], given: Mapping[str, Array]) -> Task:
        """Each of these nodes on the given values, and not on each other's. See `OURS`."""
        reads = [name for node in nodes for name in node.reads]
        before, twins = self._needed_for(reads, given), []
        for node in nodes:
            twin = NodeProto()
            twin.CopyFrom(self._ready.graph.node[node.index])
            twin.name += OURS
            twin.output[:] = [name and name + OURS for name in node.outputs]
            twins.append(twin)
        outputs = [ValueInfoProto(name=name) for twin in twins for name in twin.output if name]
        return self._task(before, twins, outputs, reads, given)

    @cached_property
    def _ready(self) -> ModelProto:
        """With every node named, and every weight as bytes within it, which are quick to write."""
        proto = ModelProto()
        proto.CopyFrom(self.model.proto)
        for node in self.model.nodes:
            proto.graph.node[node.index].name = node.name
        for tensor in tensors_of(proto.graph):
            element = element_of(tensor.data_type)
            if is_numeric(element) and not tensor.raw_data:
                values = read_tensor(tensor, self.model.files)
                tensor.CopyFrom(tensor_proto(values, tensor.name, element))
        return proto

    def _needed_for(self, values: Iterable[str], given: Collection[str] = ()) -> list[OnnxNode]:
        def makers(names: Iterable[str]) -> list[OnnxNode]:
            return [self._makers[n] for n in names if n in self._makers and n not in given]

        needed = inputs_first(makers(values), lambda node: makers(node.reads))
        return sorted(needed, key=lambda node: node.index)

    def _task(
        self,
        nodes: Collection[OnnxNode],
        added: Iterable[NodeProto],
        outputs: Iterable[ValueInfoProto],
        wanted: Iterable[str],
        given: Mapping[str, Array] = MappingProxyType({}),
    ) -> Task:
        """`wanted` are the values that the added nodes and the outputs take from the model."""
        whole, graph = self._ready, self._ready.graph
        made = {name for node in nodes for name in node.outputs}
        needed = {*wanted, *(name for node in nodes for name in node.reads)} - made
        fed = {name: x for name, x in given.items() if name in needed and name in self._makers}
        part = GraphProto(
            name=graph.name,
            node=[*(graph.node[node.index] for node in nodes), *added],
            initializer=[each for each in graph.initializer if each.name in needed],
            sparse_initializer=[x for x in graph.sparse_initializer if x.values.name in needed],
            input=[
                *(each for each in graph.input if each.name in needed),
                *(value_info(name, x.dtype.name, x.shape) for name, x in fed.items()),
            ],
            output=outputs,
            value_info=[each for each in graph.value_info if each.name in made],
        )
        model = ModelProto(
            ir_version=whole.ir_version,
            opset_import=whole.opset_import,
            functions=whole.functions,
            graph=part,
        )
        feeds = {name: values for name, values in self.feeds.items() if name in needed}
        return Task(model.SerializeToString(), feeds | fed)
