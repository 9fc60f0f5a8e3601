"""From a graph model to a script of all that can run, and from a layers model to a program."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Tensor
from playground.core.traversal import inputs_first
from playground.sources.models import array_nodes, network_nodes  # noqa: F401  (they register node types)
from playground.sources.models.annotations import annotation, one_line
from playground.sources.models.branches import Branches
from playground.sources.models.executor import Execution, nodes_file
from playground.sources.models.inputs import (
    Feed,
    Image,
    by_input,
    fitted,
    noise_range,
    noise_shape,
    open_axes,
    require_open,
    with_sizes,
)
from playground.sources.models.layer import TRANSLATIONS, Layer, UnsupportedError
from playground.sources.models.left_out import LeftOut
from playground.sources.models.loops import Loop, plain_loops
from playground.sources.models.topology import (
    LAYERS_FILE,
    LayersModel,
    Model,
    ModelInput,
    ModelNode,
    Port,
)
from playground.sources.models.writer import MAX_SMALL, MAX_WRITTEN_VALUES, GraphWriter
from playground.tensor.ops.lowering import takes_seed

_CONTROL_FLOW = re.compile(
    r"(Ref)?(Enter|Exit|Merge|Switch|NextIteration)|LoopCond|(Stateless)?(If|While|Case)"
    r"|Tensor(Array|List).*|EmptyTensorList"
)
_SHAPED_BY_DATA = re.compile(r"Where|Unique.*|ListDiff|NonMaxSuppression.*")
_MAX_TURNS = 32


@dataclass(frozen=True, eq=False)
class ImportedModel:
    source: str
    # The weights and the user's inputs, by their names in the script.
    inputs: Mapping[str, Array]
    # For `Repro.files`.
    files: Mapping[str, bytes] = field(default_factory=dict)
    # What each size that the model leaves open came to be.
    sizes: Mapping[str, int] = field(default_factory=dict)


def import_model(
    model: Model,
    feeds: Mapping[str, Feed] | None = None,
    value_range: str | None = None,
    sizes: Mapping[str, int] = MappingProxyType({}),
) -> ImportedModel:
    """Inputs without a feed get seeded noise. `value_range` is for images and noise."""
    require_open(model, sizes)
    feeding = _Feeding(model, by_input(model, feeds or {}), value_range, sizes)
    if isinstance(model, LayersModel):
        return _as_program(model, feeding)
    return _Importer(model, feeding).imported()


class _Feeding:
    def __init__(
        self,
        model: Model,
        feeds: Mapping[str, Feed],
        value_range: str | None,
        sizes: Mapping[str, int],
    ) -> None:
        self._inputs, self._value_range, self.sizes = model.inputs, value_range, dict(sizes)
        self._fed = {
            each.name: fitted(
                with_sizes(each, sizes) if isinstance(feed, Image) else each, feed, value_range
            )
            for each in model.inputs
            if (feed := feeds.get(each.name)) is not None
        }
        arrays = (*self._fed.values(), *model.weights.values())
        is_small = sum(a.size for a in arrays if a is not None) <= MAX_WRITTEN_VALUES
        self.most_written = MAX_WRITTEN_VALUES if is_small else MAX_SMALL

    def tensor(self, wanted: ModelInput, writer: GraphWriter) -> Tensor:
        tensor, axes = self._tensor(wanted, writer), open_axes(wanted)
        self.sizes |= {axes[axis]: size for axis, size in enumerate(tensor.shape) if axis in axes}
        return tensor

    def _tensor(self, wanted: ModelInput, writer: GraphWriter) -> Tensor:
        if (values := self._fed.get(wanted.name)) is not None:
            # A scalar beside other inputs is a setting, which may decide sizes and branches.
            is_setting = values.ndim == 0 and len(self._inputs) > 1
            return (writer.constant if is_setting else writer.feed)(values, wanted.name)
        seed = self._inputs.index(wanted) + 1
        shape = noise_shape(with_sizes(wanted, self.sizes))
        args = (shape, *noise_range(wanted, self._value_range), wanted.dtype, seed)
        return writer.call("randomUniform", args, wanted.name)[0]


def _as_program(model: LayersModel, feeding: _Feeding) -> ImportedModel:
    writer = GraphWriter(feeding.most_written)
    inputs = [writer.variable(feeding.tensor(each, writer)) for each in model.inputs]
    outputs = [f"output_{n}" for n, _ in enumerate(model.outputs, start=1)]
    given, taken = (n[0] if len(n) == 1 else f"[{', '.join(n)}]" for n in (inputs, outputs))
    weights = "" if model.weights else " It came without weights, so they are random."
    lines = [
        f"// The layers model {one_line(model.name)}.{weights}",
        f"const model = await (tf.loadLayersModel ?? tf.loadModel)('{LAYERS_FILE}');",
        *writer.lines(),
        f"const {taken} = model.predict({given});",
        *(annotation("output", f"{v} {p}") for v, p in zip(outputs, model.outputs, strict=True)),
    ]
    return ImportedModel("\n".join(lines) + "\n", writer.inputs, model.files, feeding.sizes)


class _Importer:
    def __init__(self, model: Model, feeding: _Feeding) -> None:
        self._model, self._feeding = model, feeding
        self._inputs = {each.name: each for each in model.inputs}
        self._writer = GraphWriter(feeding.most_written)
        self._executions: list[Execution] = []
        self._branches = Branches()
        self._results: dict[str, Sequence[Tensor]] = {}
        self._unrolled: list[str] = []
        self._stopped: list[ModelNode] = []
        self._left_out = LeftOut()

    def imported(self) -> ImportedModel:
        self._add_all()
        missing = [str(port) for port in self._model.outputs if not self._tensor(port)]
        left_out = self._left_out.sentences(missing)
        outputs = self._outputs()
        if not outputs.keys() - self._inputs.keys():
            raise InvalidInputError(
                " ".join([f"No layer of {self._model.name} can run.", *left_out])
            )
        variables = {name: self._writer.variable(tensor) for name, tensor in outputs.items()}
        steps = self._writer.lines(outputs.values())
        lines = [
            f"// The graph model {one_line(self._model.name)}, as the calls that its nodes mean.",
            *(annotation("unrolled", sentence) for sentence in self._unrolled),
            *(annotation("left-out", sentence) for sentence in left_out),
            *steps,
            *(annotation("output", f"{variable} {name}") for name, variable in variables.items()),
        ]
        self._note_passed()
        files = nodes_file(self._executions, self._writer.known, steps)
        return ImportedModel(
            "\n".join(lines) + "\n", self._writer.inputs, files, self._feeding.sizes
        )

    def _note_passed(self) -> None:
        """Each type that no step stands for goes with the next node that has one."""
        executions = {each.node.name: each for each in self._executions}
        seen = {"Const", "Placeholder", *(each.node.op for each in self._executions)}
        waiting: list[ModelNode] = []
        for node in self._model.nodes:
            if node.name in executions:
                executions[node.name].passed, waiting = waiting, []
            elif node.op not in seen and node.name in self._results:
                seen.add(node.op)
                waiting.append(node)
        if self._executions:
            self._executions[-1].passed += waiting

    def _add_all(self) -> None:
        nodes = {node.name: node for node in self._model.nodes}
        loops = {
            node.name: loop
            for loop in plain_loops(self._model.nodes)
            for node in loop.of_type("Exit")
        }

        def inputs_of(name: str) -> list[str]:
            return loops[name].needs if name in loops else [p.node for p in nodes[name].inputs]

        done: set[Loop] = set()
        for name in inputs_first([port.node for port in self._model.outputs], inputs_of):
            if name not in loops:
                self._add(nodes[name])
            elif loops[name] not in done:
                done.add(loops[name])
                self._add_loop(loops[name])

    def _add(self, node: ModelNode) -> None:
        try:
            if self._branches.drops(node) or self._compute(node):
                return
            self._left_out.cut_off(node.name)
        except UnsupportedError as reason:
            self._left_out.refuse(node.name, node.op, str(reason))
        self._stopped.append(node)

    def _add_loop(self, loop: Loop) -> None:
        before = self._writer.fork(), dict(self._results), list(self._executions)
        try:
            turns = self._unroll(loop)
        except UnsupportedError:
            self._writer, self._results, self._executions = before
            for node in loop.nodes.values():
                self._add(node)
            return
        self._unrolled.append(
            f"The loop {loop.name} takes {turns} turn{'' if turns == 1 else 's'} for this input, so"
            " its control flow (Enter, Merge, Switch, LoopCond, NextIteration, Exit and tensor"
            " lists) was unrolled."
        )

    def _unroll(self, loop: Loop) -> int:
        """The number of turns."""

        def forward(op: str, operand: int = 0, copies: int = 1) -> None:
            tensors = [(node, self._tensor(node.inputs[operand])) for node in loop.of_type(op)]
            for node, tensor in tensors:
                if tensor is None:
                    raise UnsupportedError
                self._results[node.name] = [tensor] * copies

        def compute(op: str) -> None:
            if not all(map(self._compute, loop.leading_to(loop.of_type(op)))):
                raise UnsupportedError
            forward(op)

        forward("Enter")
        for turn in range(_MAX_TURNS + 1):
            forward("Merge", operand=min(turn, 1))
            compute("LoopCond")
            forward("Switch", copies=2)
            (condition,) = self._results[loop.of_type("LoopCond")[0].name]
            if condition.id not in self._writer.known:
                break
            if not self._writer.known[condition.id].all():
                forward("Exit")
                return turn
            compute("NextIteration")
        raise UnsupportedError

    def _compute(self, node: ModelNode) -> bool:
        """False if it needs a node that was left out."""
        try:
            results = self._translate(node)
        except InvalidInputError as error:
            raise self._invalid(node, error.message) from None
        except (TypeError, ValueError, AttributeError, IndexError) as error:
            raise self._invalid(node, f"an attribute or input is malformed ({error})") from None
        if results is not None:
            self._results[node.name] = results
        return results is not None

    def _translate(self, node: ModelNode) -> Sequence[Tensor] | None:
        if node.name in self._inputs:
            return [self._feeding.tensor(self._inputs[node.name], self._writer)]
        if node.op in ("Const", "Placeholder"):
            return [self._weight(node)]
        if node.op not in TRANSLATIONS and _CONTROL_FLOW.fullmatch(node.op):
            return self._branch(node)
        if _SHAPED_BY_DATA.fullmatch(node.op):
            raise UnsupportedError("the shape of its result depends on the data")
        if node.op not in TRANSLATIONS:
            raise UnsupportedError("the playground has no such op")
        operands = [tensor for tensor in map(self._tensor, node.inputs) if tensor]
        if len(operands) < len(node.inputs):
            return None
        first = len(self._writer.steps)
        made = TRANSLATIONS[node.op](Layer(node, tuple(operands), self._writer))
        results = (made,) if isinstance(made, Tensor) else tuple(made)
        steps = dict(enumerate(self._writer.steps[first:], start=first))
        calls = {n: call for n, call in steps.items() if self._writer.is_op(call)}
        # Control flow was decided here, and random numbers must be ours.
        is_ours = _CONTROL_FLOW.fullmatch(node.op) or any(map(takes_seed, calls.values()))
        read = {tensor.id for call in calls.values() for tensor in call.inputs}
        is_whole = all(t.id in read or t.id in self._writer.known for t in operands)
        if calls and is_whole and not is_ours and calls[max(calls)].results == results:
            self._executions.append(Execution(node, operands, calls))
        return results

    def _branch(self, node: ModelNode) -> Sequence[Tensor] | None:
        operands = [self._tensor(port) for port in self._branches.taken_inputs(node)]
        match node.op, operands:
            case "Merge", [taken]:
                return [taken] if taken else None
            case "Switch", [operand, Tensor() as condition] if condition.id in self._writer.known:
                self._branches.decide(node, self._writer.known[condition.id])
                return [operand] * 2 if operand else None
        raise UnsupportedError("it is control flow")

    def _tensor(self, port: Port) -> Tensor | None:
        results = self._results.get(port.node, ())
        return results[port.number] if port.number < len(results) else None

    def _weight(self, node: ModelNode) -> Tensor:
        if node.op == "Const" and node.name not in self._model.weights:
            raise InvalidInputError("the weights manifest does not list it")
        values = self._model.weights.get(node.name)
        if values is None:
            raise UnsupportedError("strings, resources and complex numbers are not supported")
        return self._writer.constant(values, node.name)

    def _outputs(self) -> dict[str, Tensor]:
        """The model's own where they were reached, and whatever feeds a node that was left out."""
        outputs = {str(p): tensor for p in self._model.outputs if (tensor := self._tensor(p))}
        if not self._stopped:
            return outputs
        # The items of a tensor list are no node's results, so what they came from stands in.
        results = {tensor for tensors in self._results.values() for tensor in tensors}
        listers = {Port.parse(self._writer.computed[t]).node for t in self._writer.unread - results}
        readers = [*self._stopped, *(node for node in self._model.nodes if node.name in listers)]
        ends = self._writer.unread | {self._tensor(p) for node in readers for p in node.inputs}
        for tensor, name in self._writer.computed.items():
            if tensor in ends and tensor in results and tensor not in outputs.values():
                outputs.setdefault(name, tensor)
        return outputs

    def _invalid(self, node: ModelNode, cause: str) -> InvalidInputError:
        guesses = [
            f" The model leaves the shape of {each.name} open, and {list(tensor.shape)} was used:"
            " another may fit."
            for each in self._model.inputs
            if (each.shape is None or None in each.shape[1:])
            and (tensor := self._tensor(Port(each.name)))
        ]
        where = f"At the node {node.name} ({node.op}) of {self._model.name}"
        return InvalidInputError(f"{where}, {cause.rstrip('.')}.{''.join(guesses)}")
