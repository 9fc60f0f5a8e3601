"""Builds a model's Graph step by step, and works out on the way what needs no GPU."""

import copy
from collections.abc import Iterable, Mapping

from playground.core.errors import InvalidInputError, Position
from playground.core.graph import (
    Argument,
    Array,
    Call,
    DType,
    Graph,
    Read,
    Shape,
    Tensor,
)
from playground.core.limits import MAX_STEPS
from playground.core.repro import FROM_FILE
from playground.sources.models.annotations import annotation
from playground.sources.models.topology import Port
from playground.sources.script import print_graph
from playground.tensor import ops
from playground.tensor.reference import reference_of

# A model with no more values than this has them all in its script.
MAX_WRITTEN_VALUES = 5_000
# A constant up to this size is no weight, and is written out in any model.
MAX_SMALL = 8
# Arithmetic on constants up to this size is about shapes, and is folded.
MAX_FOLDED = 64
NOWHERE = Position(1, 1)
_DTYPES: Mapping[str, DType] = {"f": "float32", "i": "int32", "b": "bool"}


class GraphWriter:
    def __init__(self, most_written: int) -> None:
        # A constant up to this size is written out, and a larger one is an input.
        self.most_written = most_written
        self.steps: list[Call] = []
        self.inputs: dict[str, Array] = {}
        # The values and names of constants, by tensor id. One gets its step when first needed.
        self.known: dict[int, Array] = {}
        self.nodes: dict[int, str] = {}
        # The name of each tensor that an op computes, and those of them that no op reads.
        self.computed: dict[Tensor, str] = {}
        self.unread: set[Tensor] = set()
        # The items of tensor lists, by the id of the constant that stands for the list.
        self.lists: dict[int, Mapping[int, Tensor]] = {}
        # By tensor id: its name in the script, and the comment that ends its line.
        self.variables: dict[int, str] = {}
        self.remarks: dict[int, str] = {}
        self._count = 0

    def fork(self) -> "GraphWriter":
        """A writer that goes on from here, and can be thrown away."""
        other = copy.copy(self)
        vars(other).update({name: copy.copy(value) for name, value in vars(self).items()})
        return other

    def constant(self, values: Array, node: str) -> Tensor:
        tensor = self.tensor(values.shape, _DTYPES[values.dtype.kind])
        self.known[tensor.id], self.nodes[tensor.id] = values, node
        return tensor

    def feed(self, values: Array, node: str) -> Tensor:
        """A tensor whose values are the user's, so that nothing is folded from them."""
        tensor = self.constant(values, node)
        self._declare(tensor, "input")
        del self.known[tensor.id]
        return tensor

    def call(self, op: str, args: tuple[Argument, ...], node: str) -> tuple[Tensor, ...]:
        inference = ops.infer(op, args, chained=False)
        results = tuple(self.tensor(*result) for result in inference.results)
        call = Call(op, args, results, NOWHERE, inference.structure)
        if self._folds(call):
            values = reference_of(call, ops.lower(call), self.known)
            return tuple(self.constant(value, node) for value in values)
        self.append(call, node)
        return results

    def upload(self, op: str, args: tuple[Argument, ...], node: str) -> Tensor:
        """As `feed`, with the values that this call makes."""
        tensor = self.tensor(*ops.infer(op, args, chained=False).results[0])
        self._add(Call(op, args, (tensor,), NOWHERE), "input", node)
        return tensor

    def rename(self, tensor: Tensor, variable: str) -> None:
        if self.variables[tensor.id] in self.inputs:
            self.inputs[variable] = self.inputs.pop(self.variables[tensor.id])
        self.variables[tensor.id] = variable

    def append(self, call: Call, node: str) -> None:
        for operand in call.inputs:
            self.variable(operand)
        self._add(call, call.op.rpartition(".")[2], node)
        self.computed |= {tensor: str(Port(node, n)) for n, tensor in enumerate(call.results)}
        self.unread.difference_update(call.inputs)
        self.unread.update(call.results)

    def variable(self, tensor: Tensor) -> str:
        if tensor.id not in self.variables:
            self._declare(tensor, "weights" if tensor.size > MAX_SMALL else "constant")
        return self.variables[tensor.id]

    def is_op(self, call: Call) -> bool:
        """Whether the step computes something, and does not just hold a constant."""
        return any(tensor in self.computed for tensor in call.results)

    def reads(self, outputs: Iterable[Tensor]) -> list[Read]:
        """An output that feeds another node is judged as an answer only if it is read."""
        used = self.computed.keys() - self.unread
        return [
            Read(tensor, "data", NOWHERE) for tensor in dict.fromkeys(outputs) if tensor in used
        ]

    def lines(self, outputs: Iterable[Tensor] = ()) -> list[str]:
        """One for each step, and then those that read outputs."""
        named = {self.variables[t.id]: t for call in self.steps for t in call.results}
        graph = Graph((*self.steps, *self.reads(outputs)), self.variables, named)
        return print_graph(graph, self.remarks).splitlines()

    def tensor(self, shape: Shape, dtype: DType) -> Tensor:
        self._count += 1
        return Tensor(self._count, shape, dtype)

    def _folds(self, call: Call) -> bool:
        return (
            ops.find(call.op).group != "Random"
            and all(tensor.id in self.known for tensor in call.inputs)
            and all(tensor.size <= MAX_FOLDED for tensor in call.results)
        )

    def _declare(self, tensor: Tensor, stem: str) -> None:
        values, node = self.known[tensor.id], self.nodes[tensor.id]
        if tensor.size > self.most_written:
            self._add(Call(FROM_FILE, (tensor.shape,), (tensor,), NOWHERE), stem, node)
            self.inputs[self.variables[tensor.id]] = values
        else:
            args = (_shortest(values), tensor.shape, tensor.dtype)
            self._add(Call("tensor", args, (tensor,), NOWHERE), stem, node)

    def _add(self, call: Call, stem: str, node: str) -> None:
        if len(self.steps) == MAX_STEPS:
            raise InvalidInputError(
                f"the model's layers and weights are more steps than the limit of {MAX_STEPS:,}"
            )
        self.steps.append(call)
        for tensor in call.results:
            self.variables[tensor.id] = f"{stem}_{len(self.variables) + 1}"
            self.remarks[tensor.id] = annotation("node", node)


def _shortest(values: Array) -> tuple[Argument, ...]:
    """Floats with no more digits than float32 needs."""
    flat = values.ravel()
    return tuple((flat.astype(str).astype(float) if flat.dtype.kind == "f" else flat).tolist())
