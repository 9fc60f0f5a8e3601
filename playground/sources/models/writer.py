"""Writes a model's script line by line, and works out on the way what needs no GPU."""

import copy
import json
from collections.abc import Mapping

from playground.core.errors import InvalidInputError, Position
from playground.core.graph import Argument, Array, Call, DType, Shape, Tensor
from playground.core.limits import MAX_STEPS
from playground.core.repro import FROM_FILE
from playground.sources.models.annotations import annotation
from playground.sources.models.topology import Port
from playground.sources.script.values import to_text
from playground.tensor import ops
from playground.tensor.ops.lowering import Inference
from playground.tensor.reference import reference_of

# A constant up to this size is written out. A larger one is an input, unless the model is small.
_MAX_WRITTEN = 8
# Arithmetic on constants up to this size is about shapes, and is folded.
_MAX_FOLDED = 64
_DTYPES: Mapping[str, DType] = {"f": "float32", "i": "int32", "b": "bool"}


class ScriptWriter:
    def __init__(self, *, writes_all: bool) -> None:
        self._writes_all = writes_all
        self.lines: list[str] = []
        self.inputs: dict[str, Array] = {}
        # The values of constants, by tensor id. One gets its line when a step first needs it.
        self.known: dict[int, Array] = {}
        # The name of each tensor that a line computes, and those of them that no line reads.
        self.computed: dict[Tensor, str] = {}
        self.unread: set[Tensor] = set()
        # The items of tensor lists, by the id of the constant that stands for the list.
        self.lists: dict[int, Mapping[int, Tensor]] = {}
        self._count = 0
        self._nodes: dict[int, str] = {}
        self._variables: dict[int, str] = {}

    def fork(self) -> "ScriptWriter":
        """A writer that goes on from here, and can be thrown away."""
        other = copy.copy(self)
        vars(other).update({name: copy.copy(value) for name, value in vars(self).items()})
        return other

    def constant(self, values: Array, node: str) -> Tensor:
        tensor = self._tensor(values.shape, _DTYPES[values.dtype.kind])
        self.known[tensor.id], self._nodes[tensor.id] = values, node
        return tensor

    def feed(self, values: Array, node: str) -> Tensor:
        """A tensor whose values are the user's, so that nothing is folded from them."""
        tensor = self.constant(values, node)
        self._declare(tensor, "input")
        del self.known[tensor.id]
        return tensor

    def call(self, op: str, args: tuple[Argument, ...], node: str) -> tuple[Tensor, ...]:
        inference = ops.infer(op, args, chained=False)
        results = tuple(self._tensor(*result) for result in inference.results)
        call = Call(op, args, results, Position(1, 1), inference.structure)
        if self._folds(call):
            values = reference_of(call, ops.lower(call), self.known)
            return tuple(self.constant(value, node) for value in values)
        text = f"tf.{op}({', '.join(map(self._text, args))})"
        names = [self._name(tensor, op.rpartition(".")[2]) for tensor in results]
        self._write(_pattern(inference, names), text, node)
        self.computed |= {tensor: str(Port(node, n)) for n, tensor in enumerate(results)}
        self.unread.difference_update(call.inputs)
        self.unread.update(results)
        return results

    def variable(self, tensor: Tensor) -> str:
        if tensor.id not in self._variables:
            self._declare(tensor, "weights" if tensor.size > _MAX_WRITTEN else "constant")
        return self._variables[tensor.id]

    def _tensor(self, shape: Shape, dtype: DType) -> Tensor:
        self._count += 1
        return Tensor(self._count, shape, dtype)

    def _folds(self, call: Call) -> bool:
        return (
            ops.find(call.op).group != "Random"
            and all(tensor.id in self.known for tensor in call.inputs)
            and all(tensor.size <= _MAX_FOLDED for tensor in call.results)
        )

    def _declare(self, tensor: Tensor, stem: str) -> None:
        name, values = self._name(tensor, stem), self.known[tensor.id]
        if tensor.size > _MAX_WRITTEN and not self._writes_all:
            self.inputs[name] = values
            text = f"{FROM_FILE}({self._text(tensor.shape)})"
        else:
            args = (_shortest(values), tensor.shape, tensor.dtype)
            text = f"tf.tensor({', '.join(map(self._text, args))})"
        self._write(name, text, self._nodes[tensor.id])

    def _name(self, tensor: Tensor, stem: str) -> str:
        self._variables[tensor.id] = f"{stem}_{len(self._variables) + 1}"
        return self._variables[tensor.id]

    def _write(self, target: str, value: str, node: str) -> None:
        if len(self.lines) == MAX_STEPS:
            raise InvalidInputError(
                f"the model's layers and weights are more steps than the limit of {MAX_STEPS:,}"
            )
        self.lines.append(f"const {target} = {value}; {annotation('node', node)}")

    def _text(self, value: Argument) -> str:
        if isinstance(value, Tensor):
            return self.variable(value)
        if isinstance(value, tuple):
            return f"[{', '.join(map(self._text, value))}]"
        if isinstance(value, Mapping):
            return f"{{{', '.join(f'{key}: {self._text(item)}' for key, item in value.items())}}}"
        return json.dumps(value) if isinstance(value, str) else to_text(value)


def _shortest(values: Array) -> tuple[Argument, ...]:
    """Floats with no more digits than float32 needs."""
    flat = values.ravel()
    return tuple((flat.astype(str).astype(float) if flat.dtype.kind == "f" else flat).tolist())


def _pattern(inference: Inference, names: list[str]) -> str:
    if inference.structure == "tensor":
        return names[0]
    if inference.structure == "array":
        return f"[{', '.join(names)}]"
    entries = (f"{key}: {name}" for key, name in zip(inference.structure, names, strict=True))
    return f"{{{', '.join(entries)}}}"
