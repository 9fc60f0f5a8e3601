"""Goes through a model's nodes, and writes a step for each, but for arithmetic on shapes."""

from collections import ChainMap
from collections.abc import Iterable, MutableMapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from playground.core.errors import DeviceLimitError, InvalidInputError
from playground.core.graph import Array, Call, Tensor
from playground.core.limits import MAX_STEPS
from playground.sources.models.left_out import LeftOut
from playground.sources.models.writer import NOWHERE, GraphWriter
from playground.sources.onnx.branches import SIDES, Branch, branch_of
from playground.sources.onnx.model import OnnxModel, initializers_of
from playground.sources.onnx.proto import FunctionProto, GraphProto, SparseTensorProto, TensorProto
from playground.sources.onnx.structure import (
    Context,
    OnnxNode,
    attribute_value,
    domain_of,
    opsets_of,
    read_nodes,
)
from playground.sources.onnx.tensors import densified, narrowed, read_tensor, saturated
from playground.sources.onnx.values import Values
from playground.sources.script.builder import UniqueNames
from playground.tensor.onnx import (
    NeedsValuesError,
    NodeSpec,
    Operand,
    Translated,
    UnsupportedError,
    is_random,
    translate,
)
from playground.tensor.onnx.elements import element_of

# By a value's name. A weight stays as the file has it until a node reads it.
Scope: TypeAlias = MutableMapping[str, Operand | TensorProto]

_MAX_DEPTH = 32
# Nodes that make no step count too, lest functions that call each other take for ever.
_MAX_NODES = 20 * MAX_STEPS
# A setting is written out in the script, which has a limit.
_MAX_SETTING = 2**16
_LISTED_CONSTANTS = {"value_float": "float32", "value_int": "int64"}


class NodeError(InvalidInputError):
    """Its message names the node."""

    def __init__(self, message: str, nodes_met: int) -> None:
        super().__init__(message)
        self.nodes_met = nodes_met


class Walk:
    def __init__(self, model: OnnxModel, writer: GraphWriter) -> None:
        self.model, self.writer = model, writer
        self.scope: Scope = dict(model.weights)
        self.values = Values(writer)
        self.left_out = LeftOut()
        # What the nodes that were left out would have read.
        self.loose_ends: list[Tensor] = []
        # The names of the nodes whose sizes or settings hold for this input alone.
        self.assumed: list[str] = []
        # How many steps lead up to the last size that two sound engines may disagree on.
        self.unsteady_steps = 0
        # The branch that was taken, by the name of its If.
        self.branches: dict[str, Branch] = {}
        # A sentence for each value that int32 cannot hold.
        self.past_int32: list[str] = []
        self.random: list[OnnxNode] = []
        # The tensors that are among the model's weights, with their names there.
        self.stored: dict[Tensor, str] = {}
        self._functions = {
            (domain_of(f.domain), f.name, f.overload): f for f in model.proto.functions
        }
        self._names = UniqueNames(node.name for node in model.nodes)
        self._depth = self._count = 0

    def constant(self, values: Array, element: str, name: str) -> Operand:
        """Values beyond int32 are harmless until a step takes them as a tensor."""
        tensor = self.writer.constant(saturated(values), name)
        self.values.exact[tensor] = values
        return Operand(tensor, element, values)

    def operand(self, name: str, scope: Scope | None = None) -> Operand | None:
        """None where what gives it was left out."""
        scope = self.scope if scope is None else scope
        found = scope.get(name)
        if not isinstance(found, TensorProto):
            return found
        is_stored = found is self.model.weights.get(name)
        operand = self.constant(self._array(found), element_of(found.data_type), name)
        (self.scope if is_stored else scope)[name] = operand
        if is_stored:
            self.stored[operand.tensor] = name
        return operand

    def narrow_operand(self, name: str) -> Operand | None:
        """None, too, for one that no step can take."""
        try:
            if operand := self.operand(name):
                self.require_narrow(operand.tensor, name)
            return operand
        except (UnsupportedError, DeviceLimitError):
            return None

    def add_all(self, nodes: Iterable[OnnxNode], scope: Scope) -> None:
        for node in nodes:
            try:
                if not self.add(node, scope):
                    self.left_out.cut_off(node.name)
            except UnsupportedError as reason:
                self.left_out.refuse(node.name, node.op, reason.message)
            except DeviceLimitError as limit:
                self.past_int32.append(f"At {node.name} ({node.op}), {limit.message}.")
            if not all(value in scope for value in node.outputs if value):
                read = (scope.get(value) for value in node.reads)
                self.loose_ends += (each.tensor for each in read if isinstance(each, Operand))

    def add(self, node: OnnxNode, scope: Scope) -> bool:
        """False if it needs a node that was left out."""
        self._count += 1
        try:
            if self._count > _MAX_NODES or self._depth > _MAX_DEPTH:
                raise InvalidInputError("the model has too many nodes, or nests them too deeply")
            if not all(value in scope for value in node.inputs if value):
                return False
            results = self._results(node, scope)
        except (UnsupportedError, NodeError):
            raise
        except InvalidInputError as error:
            where = f"At the node {node.name} ({node.op}) of {self.model.name}"
            raise NodeError(f"{where}, {error.message.rstrip('.')}.", self._count) from None
        for name, result in zip(node.outputs, results, strict=False):
            if name and result is not None:
                scope[name] = result
        return True

    def holds_nodes(self, node: OnnxNode) -> bool:
        return node.is_if or self._function_of(node) is not None

    def _function_of(self, node: OnnxNode) -> FunctionProto | None:
        return self._functions.get((node.domain, node.op, node.overload))

    def _results(self, node: OnnxNode, scope: Scope) -> Sequence[Operand | TensorProto | None]:
        if (node.domain, node.op) == ("", "Constant"):
            return [self._constant_of(node)]
        operands = [self.operand(value, scope) for value in node.inputs]
        if not self.holds_nodes(node):
            return self._step(node, operands)
        self._depth += 1
        try:
            if function := self._function_of(node):
                return self._inlined(node, function, operands)
            return self._branch(node, operands, scope)
        finally:
            self._depth -= 1

    def _step(self, node: OnnxNode, operands: list[Operand | None]) -> list[Operand]:
        made = self._translated(node, operands)
        if made.values is not None:
            return [
                self.constant(*each, node.name)
                for each in zip(made.values, made.elements, strict=True)
            ]
        inference = made.inference
        results = tuple(self.writer.tensor(*result) for result in inference.results)
        call = Call(
            made.op,
            made.args,
            results,
            NOWHERE,
            inference.structure,
            multiply_adds=inference.multiply_adds,
        )
        self.append(call, node)
        if is_random(call):
            self.random.append(node)
        return [Operand(*each) for each in zip(results, made.elements, strict=True)]

    def _translated(self, node: OnnxNode, operands: list[Operand | None]) -> Translated:
        """Works out on the CPU each operand that the node needs as a setting."""
        if any(isinstance(value, GraphProto) for value in node.attributes.values()):
            raise UnsupportedError("it is control flow")
        count = max((at + 1 for at, name in enumerate(node.outputs) if name), default=0)
        attributes = {name: self._plain(value) for name, value in node.attributes.items()}
        spec = NodeSpec(node.op, node.domain, attributes, node.opset, count)
        settings: list[Tensor] = []
        while True:
            try:
                made = translate(spec, operands)
                break
            except NeedsValuesError as needed:
                if (lacking := operands[needed.index]) is None or lacking.values is not None:
                    raise
                if lacking.tensor.size > _MAX_SETTING:
                    raise UnsupportedError(f"over {_MAX_SETTING:,} values set its size") from None
                values = self.values.of(lacking.tensor)
                operands[needed.index] = replace(lacking, values=values, is_fed=True)
                settings.append(lacking.tensor)
        if any(map(self.values.depends_on_input, settings)):
            self.assumed.append(node.name)
            if any(map(self.values.is_unsteady, settings)):
                self.unsteady_steps = len(self.writer.steps)
        return made

    def append(self, call: Call, node: OnnxNode) -> None:
        for tensor in call.inputs:
            self.require_narrow(tensor, "an operand")
        self.writer.append(call, node.name)

    def require_narrow(self, tensor: Tensor, name: str) -> None:
        if tensor in self.values.exact:
            narrowed(self.values.exact[tensor], name)

    def _constant_of(self, node: OnnxNode) -> Operand | TensorProto | None:
        for key, value in node.attributes.items():
            if isinstance(value, TensorProto):
                return self.model.weights.get(node.outputs[0], value) if not self._depth else value
            if isinstance(value, SparseTensorProto):
                return densified(value, self.model.files)
            if element := _LISTED_CONSTANTS.get(key.removesuffix("s")):
                return self.constant(np.array(value, element), element, node.name)
        raise UnsupportedError("it holds no numbers")

    def _branch(
        self, node: OnnxNode, operands: Sequence[Operand | None], scope: Scope
    ) -> list[Operand | None]:
        condition = next(iter(operands), None)
        if condition is None or condition.tensor.size != 1:
            raise InvalidInputError("its condition must be one value")
        side = SIDES[bool(self.values.of(condition.tensor).all())]
        branch = branch_of(node, side)
        body = tuple(replace(each, name=self._names.claim(each.name)) for each in branch.nodes)
        self.branches[node.name] = replace(branch, nodes=body)
        weights: Scope = dict(initializers_of(branch.graph, self.model.files))
        return self._within(body, ChainMap(weights, scope), branch.outputs)

    def _inlined(
        self, node: OnnxNode, function: FunctionProto, operands: Sequence[Operand | None]
    ) -> list[Operand | None]:
        scope: Scope = {name: x for name, x in zip(function.input, operands, strict=False) if x}
        opsets = {**node.context.opsets, **opsets_of(function)}
        defaults = {each.name: attribute_value(each) for each in function.attribute_proto}
        context = Context(opsets, {**defaults, **node.attributes})
        body = read_nodes(function.node, function.output, function.input, context)
        absent = set(function.input) - scope.keys()
        wired = (
            replace(
                each,
                name=f"{node.name}/{each.name}",
                inputs=tuple("" if value in absent else value for value in each.inputs),
            )
            for each in body
        )
        return self._within(wired, scope, function.output)

    def _within(
        self, body: Iterable[OnnxNode], scope: Scope, outputs: Iterable[str]
    ) -> list[Operand | None]:
        self.add_all(body, scope)
        return [self.operand(value, scope) for value in outputs]

    def _plain(self, attribute: Any) -> Any:
        return self._array(attribute) if isinstance(attribute, TensorProto) else attribute

    def _array(self, tensor: TensorProto) -> Array:
        return read_tensor(tensor, self.model.files)
