"""A model's own nodes as a Graph, for an engine that runs its file as it is."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType

from playground.core.cost import check_limits
from playground.core.errors import DeviceLimitError, InvalidInputError, Position
from playground.core.graph import Argument, Array, Call, Given, Graph, Tensor, Witness
from playground.core.kinds import FindingKind
from playground.core.repro import Repro
from playground.sources.models.annotations import annotations, lines_of, one_line, parse_annotated
from playground.sources.models.inputs import fitted
from playground.sources.models.writer import NOWHERE, GraphWriter
from playground.sources.onnx.branches import flattened
from playground.sources.onnx.feeding import exactly
from playground.sources.onnx.model import OnnxModel, model_of, read_stored
from playground.sources.onnx.proto import ModelProto, NodeProto
from playground.sources.onnx.stored import MODEL_FILE
from playground.sources.onnx.structure import OnnxNode
from playground.sources.onnx.tensors import as_element, narrowed, saturated, value_info
from playground.sources.onnx.walk import Walk
from playground.sources.script.variables import literal_call
from playground.tensor.onnx import Operand, UnsupportedError, dtype_of
from playground.tensor.onnx.steps import step_op
from playground.tensor.ops import lower
from playground.tensor.reference import reference_of

# No engine hands back what these give.
_GIVES_NO_TENSOR = re.compile(r"Sequence(?!At|Length)\w+|SplitToSequence|Optional|ZipMap")


@dataclass(frozen=True, eq=False)
class NodeGraph:
    model: OnnxModel
    # By the input's name, each in its own type.
    feeds: Mapping[str, Array]
    # Its steps upload an input or a constant, or are one node each.
    graph: Graph
    # By step, for those that are nodes.
    node_of: Mapping[int, OnnxNode]
    # These two are by tensor id. `uploaded` has the values of the other steps.
    uploaded: Mapping[int, Array]
    value_names: Mapping[int, str]
    # The values that we cannot compute. While there are any, the Graph lacks their nodes.
    wanted: tuple[str, ...]
    # The values that lead to sizes which an engine may rightly work out otherwise than we do.
    unsteady: tuple[str, ...]


def node_graph(
    repro: Repro,
    inputs: Mapping[str, Array],
    given: Mapping[str, Array] = MappingProxyType({}),
    *,
    opens_branches: bool = False,
) -> NodeGraph:
    """`given` has an engine's values for what an earlier call gave as `wanted` or `unsteady`.

    The nodes of those that were wanted become opaque steps.
    """
    model = model_of(repro)
    feeds = _feeds(model, repro.source, inputs)
    if opens_branches and any(node.is_if for node in model.nodes):
        trial, _ = _started(model, feeds)
        trial.add_all(model.nodes, trial.scope)
        model = flattened(model, trial.branches)
    walk, uploaded = _started(model, feeds)
    writer = walk.writer
    node_of, wanted = _add_nodes(walk, given)
    outputs = {name: x.tensor for name in model.outputs if (x := walk.operand(name))}
    for name, tensor in outputs.items():
        walk.require_narrow(tensor, f"the output {name}")
        writer.variable(tensor)
    uploaded |= {each: values for each, values in writer.known.items() if each in writer.variables}
    drawn = {node: x for node in walk.random if (x := walk.operand(node.outputs[0]))}
    for node, operand in drawn.items():
        values = uploaded[operand.tensor.id] = walk.values.of(operand.tensor)
        feeds[_fed_name(node)] = as_element(values, operand.element)
    graph = _graph(writer, repro.source, uploaded, outputs)
    check_limits(graph)
    names = {x.tensor.id: name for name, x in walk.scope.items() if isinstance(x, Operand)}
    before_unsteady_size = (writer.steps[step] for step in node_of if step < walk.unsteady_steps)
    return NodeGraph(
        _fed_in_place_of(drawn, model) if drawn else model,
        feeds,
        graph,
        {step: node for step, node in node_of.items() if node not in drawn},
        uploaded,
        names,
        tuple(wanted),
        tuple(names[t.id] for call in before_unsteady_size for t in call.results if t.id in names),
    )


def _feeds(model: OnnxModel, source: str, inputs: Mapping[str, Array]) -> dict[str, Array]:
    """From the script, where the user may have changed them."""
    marked = annotations(source, "input")
    lines = (line if at in marked else "" for at, line in enumerate(lines_of(source), start=1))
    graph = parse_annotated("\n".join(lines), inputs) if marked else Graph((), {}, {})
    values: dict[int, Array] = {}
    by_name = {}
    for call in graph.steps:
        results = reference_of(call, lower(call), values)
        values |= {tensor.id: array for tensor, array in zip(call.results, results, strict=True)}
        by_name[marked[call.position.line]] = results[0]
    feeds = {}
    for each in model.inputs:
        if (array := by_name.get(one_line(each.name))) is None:
            if past_int32 := annotations(source, "int-range"):
                raise DeviceLimitError(past_int32[min(past_int32)], FindingKind.INT_RANGE)
            raise InvalidInputError(f"No line of the script ends in // @input {each.name}.")
        feeds[each.name] = exactly(each, fitted(each, array, None))
    return feeds


def _started(model: OnnxModel, feeds: Mapping[str, Array]) -> tuple[Walk, dict[int, Array]]:
    """A walk that has the model's inputs, and their values by tensor id."""
    walk, uploaded = Walk(model, GraphWriter(most_written=0)), {}
    for each in model.inputs:
        values = narrowed(feeds[each.name], each.name)
        tensor = walk.writer.feed(values, each.name)
        walk.scope[each.name], uploaded[tensor.id] = Operand(tensor, each.element), values
        walk.values.note_input(tensor, values)
    return walk, uploaded


def _add_nodes(walk: Walk, given: Mapping[str, Array]) -> tuple[dict[int, OnnxNode], list[str]]:
    """Gives the nodes by their steps, and the values that are wanted."""
    node_of: dict[int, OnnxNode] = {}
    wanted: list[str] = []
    for node in walk.model.nodes:
        before = len(walk.writer.steps)
        results = [name for name in node.outputs if name]
        if not _try_adding(walk, node) and not _GIVES_NO_TENSOR.fullmatch(node.op):
            if all(name in given for name in results):
                _add_opaque(walk, node, {name: given[name] for name in results})
            else:
                wanted += results
        if len(walk.writer.steps) > before:
            node_of[len(walk.writer.steps) - 1] = node
            for name in given.keys() & results:
                if operand := walk.operand(name):
                    walk.values.note_input(operand.tensor, saturated(given[name]))
    return node_of, wanted


def _try_adding(walk: Walk, node: OnnxNode) -> bool:
    """Adds the node's step if it can. No engine shows the values within a branch or a function."""
    if walk.holds_nodes(node) or node.has_many_answers:
        return False
    try:
        return walk.add(node, walk.scope)
    except (UnsupportedError, DeviceLimitError):
        return False


def _add_opaque(walk: Walk, node: OnnxNode, given: Mapping[str, Array]) -> None:
    operands = [walk.narrow_operand(name) for name in node.inputs]
    values = tuple(narrowed(array, name) for name, array in given.items())
    results = tuple(walk.writer.tensor(each.shape, dtype_of(each.dtype.name)) for each in values)
    plain = {k: v for k, v in node.attributes.items() if isinstance(v, int | float | str | tuple)}
    form: dict[str, Argument] = {
        "opset": node.opset,
        "outputs": len(results),
        "types": tuple(x.element if x else "" for x in operands),
        "weights": tuple(at for at, x in enumerate(operands) if x and x.constant is not None),
    }
    call = Call(
        step_op(node.domain, node.op),
        (tuple(x.tensor if x else None for x in operands), plain, form),
        results,
        NOWHERE,
        "tensor" if len(results) == 1 else "array",
        is_opaque=True,
        given=Given(values, Witness.CPU_BACKEND),
        node=tuple(x.tensor for x in map(walk.narrow_operand, node.reads) if x),
    )
    walk.append(call, node)
    for (name, array), tensor in zip(given.items(), results, strict=True):
        walk.scope[name] = Operand(tensor, array.dtype.name)


def _fed_name(node: OnnxNode) -> str:
    return f"{node.outputs[0]}/seeded"


def _fed_in_place_of(drawn: Mapping[OnnxNode, Operand], model: OnnxModel) -> OnnxModel:
    """An engine's own random numbers differ at each run, and nothing after them could be judged."""
    proto = ModelProto()
    proto.CopyFrom(model.proto)
    for node, operand in drawn.items():
        name = _fed_name(node)
        proto.graph.input.append(value_info(name, operand.element, operand.tensor.shape))
        stand_in = NodeProto(name=node.name, op_type="Identity", input=[name], output=node.outputs)
        proto.graph.node[node.index].CopyFrom(stand_in)
    fed = read_stored(model.name, {**model.files, MODEL_FILE: proto.SerializeToString()})
    # No output now needs the nodes that only gave the numbers their shape, but they have steps.
    by_index = {node.index: node for node in (*model.nodes, *fed.nodes)}
    return replace(fed, nodes=tuple(by_index.values()))


def _graph(
    writer: GraphWriter, source: str, uploaded: Mapping[int, Array], outputs: Mapping[str, Tensor]
) -> Graph:
    """Each step stands on the script's line for it, or else on the one that tells of the model."""
    lines = {name: at for at, name in annotations(source, "node", "input", "weight").items()}
    elsewhere = min(annotations(source, "left-out", "onnx"), default=1)
    names = {**writer.nodes, **{tensor.id: name for tensor, name in writer.computed.items()}}
    steps = []
    for call in writer.steps:
        first = call.results[0]
        place = Position(lines.get(names[first.id], elsewhere), 1)
        if first.id in uploaded:
            steps.append(literal_call(first, uploaded[first.id], place))
        else:
            steps.append(replace(call, position=place))
    reads = writer.reads(outputs.values())
    return Graph((*steps, *reads), {each: names[each] for each in writer.variables}, outputs)
