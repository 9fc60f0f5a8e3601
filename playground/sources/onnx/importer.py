"""From an ONNX model to a script of all that can run."""

import math
import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType

from playground.core.errors import DeviceLimitError, InvalidInputError
from playground.core.graph import Tensor
from playground.sources.models.annotations import annotation, one_line
from playground.sources.models.importer import ImportedModel
from playground.sources.models.inputs import Feed
from playground.sources.models.left_out import listed
from playground.sources.models.topology import ModelInput
from playground.sources.models.writer import MAX_FOLDED, MAX_WRITTEN_VALUES, GraphWriter
from playground.sources.onnx.feeding import Feeding
from playground.sources.onnx.fitting import first_fitting
from playground.sources.onnx.model import OnnxModel
from playground.sources.onnx.stored import sealed
from playground.sources.onnx.tensors import narrowed
from playground.sources.onnx.walk import Walk
from playground.sources.script.lexer import RESERVED
from playground.tensor.onnx import Operand, UnsupportedError

# An input of this name gives it to its variable, so that `--input` works on a link too. The
# writer's own variables end in a number.
_PLAIN_NAME = re.compile(r"(?!.*_\d+$)[A-Za-z_]\w*", re.ASCII)


def import_onnx(
    model: OnnxModel,
    feeds: Mapping[str, Feed] = MappingProxyType({}),
    value_range: str | None = None,
    sizes: Mapping[str, int] = MappingProxyType({}),
) -> ImportedModel:
    """Inputs without a feed get seeded values. `value_range` is for images and float noise."""

    def with_guesses(guesses: Mapping[str, int]) -> ImportedModel:
        fed = Feeding(model, feeds, value_range, {**guesses, **sizes})
        return _Importer(model, fed, value_range).imported()

    feeding = Feeding(model, feeds, value_range, sizes)
    try:
        return _Importer(model, feeding, value_range).imported()
    except InvalidInputError as error:
        if found := first_fitting(with_guesses, feeding.guessed, error):
            return found
        used = ", ".join(f"{name}={size}" for name, size in feeding.sizes.items())
        advice = f" The model's open sizes were {used}: others may fit." if used else ""
        raise InvalidInputError(error.message + advice) from None


class _Importer:
    def __init__(self, model: OnnxModel, feeding: Feeding, value_range: str | None) -> None:
        self._model, self._feeding, self._value_range = model, feeding, value_range
        self._writer = GraphWriter(MAX_WRITTEN_VALUES)
        self._walk = Walk(model, self._writer)

    def imported(self) -> ImportedModel:
        model, writer, walk = self._model, self._writer, self._walk
        for wanted in model.inputs:
            self._add_input(wanted)
        if sum(math.prod(weight.dims) for weight in model.weights.values()) > MAX_WRITTEN_VALUES:
            writer.most_written = MAX_FOLDED
        walk.add_all(model.nodes, walk.scope)
        reached = self._reached()
        notes = list(self._notes([name for name in model.outputs if name not in reached]))
        outputs = reached if len(reached) == len(model.outputs) else self._with_ends(reached)
        variables = {name: writer.variable(tensor) for name, tensor in outputs.items()}
        self._leave_weights_in_model()
        steps = writer.lines(outputs.values())
        ends = (annotation("output", f"{variable} {name}") for name, variable in variables.items())
        title = f"// The ONNX model {one_line(model.name)}, with a line for each node."
        source = sealed([title, *notes], [*steps, *ends])
        return ImportedModel(source, writer.inputs, model.files, self._feeding.sizes)

    def _add_input(self, wanted: ModelInput) -> None:
        writer, name = self._writer, wanted.name
        try:
            tensor = self._input_tensor(wanted)
        except DeviceLimitError as limit:
            self._walk.past_int32.append(f"{limit.message}.")
            return
        writer.remarks[tensor.id] = annotation("input", name)
        if _PLAIN_NAME.fullmatch(name) and name not in RESERVED:
            writer.rename(tensor, name)
        self._walk.scope[name] = Operand(tensor, wanted.element)

    def _input_tensor(self, wanted: ModelInput) -> Tensor:
        feeding, name = self._feeding, wanted.name
        if name in feeding.arrays:
            values = narrowed(feeding.arrays[name], f"The input {name}")
            tensor = self._writer.feed(values, name)
            self._walk.values.note_input(tensor, values)
            return tensor
        args = feeding.defaults.noise(wanted, feeding.shapes[name], self._value_range)
        tensor = self._writer.upload("randomUniform", args, name)
        self._walk.values.note_input(tensor)
        return tensor

    def _reached(self) -> dict[str, Tensor]:
        reached = {}
        for name in self._model.outputs:
            try:
                if operand := self._walk.operand(name):
                    self._walk.require_narrow(operand.tensor, f"The output {name}")
                    reached[name] = operand.tensor
            except DeviceLimitError as limit:
                self._walk.past_int32.append(f"{limit.message}.")
            except UnsupportedError:
                continue
        return reached

    def _with_ends(self, reached: dict[str, Tensor]) -> dict[str, Tensor]:
        """Whatever was computed for a node that was left out becomes an output too."""
        ends = {*self._walk.loose_ends, *self._writer.unread} - set(reached.values())
        names = {x.tensor: name for name, x in self._walk.scope.items() if isinstance(x, Operand)}
        return {names.get(t, n): t for t, n in self._writer.computed.items() if t in ends} | reached

    def _leave_weights_in_model(self) -> None:
        writer = self._writer
        for tensor, name in self._walk.stored.items():
            if writer.variables.get(tensor.id) in writer.inputs and one_line(name) == name:
                del writer.inputs[writer.variables[tensor.id]]
                writer.remarks[tensor.id] = annotation("weight", name)

    def _notes(self, missing: list[str]) -> Iterator[str]:
        walk, model = self._walk, self._model
        for sentence in walk.past_int32:
            yield annotation("int-range", sentence)
        taken = {*model.weights, *(each.name for each in model.inputs)}
        for name in (value.name for value in model.proto.graph.input if value.name not in taken):
            yield annotation("left-out", f"The input {name} is no tensor of numbers.")
        for sentence in walk.left_out.sentences(missing):
            yield annotation("left-out", sentence)
        if walk.branches:
            nodes = listed([f"{name} ({each.side})" for name, each in walk.branches.items()])
            yield annotation("unrolled", f"Each If runs only its branch for this input: {nodes}.")
        if walk.random:
            nodes = listed([node.name for node in walk.random])
            yield annotation("assumed", f"Every engine is given our seeded numbers for: {nodes}.")
        if walk.assumed:
            nodes = listed(walk.assumed)
            yield annotation(
                "assumed",
                f"The CPU worked out these nodes' sizes or settings from this input: {nodes}.",
            )
