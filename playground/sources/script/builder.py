"""Collects a script's statements into a Graph: names, seeds, lifetimes and outputs."""

import collections
import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from playground.core.errors import InvalidInputError, NotAScriptError, PastLimitError, Position
from playground.core.graph import (
    Argument,
    Call,
    Complex,
    Dispose,
    Graph,
    Read,
    Statement,
    Tensor,
    tensors_in,
)
from playground.core.limits import MAX_STEPS
from playground.sources.script.flow import Flow
from playground.sources.script.values import Budget, Promise, Value, freeze, tensors_by_path
from playground.tensor import ops


@dataclass(frozen=True)
class _Binding:
    depth: int
    tensors: Mapping[str, Tensor]


class GraphBuilder:
    def __init__(self, budget: Budget, flow: Flow) -> None:
        # The evaluator keeps these three up to date.
        self.position = Position(1, 1)
        self.statement_line = 1
        # The name being assigned, or else the text of the call's arguments.
        self.seed_key = ""

        self.step_count = 0
        self._budget = budget
        self._flow = flow
        self._statements: list[Statement] = []
        self._makers: list[Call] = []
        self._names: dict[int, str] = {}
        self._bindings: dict[str, _Binding] = {}
        self._shown: list[tuple[int, Mapping[str, Tensor]]] = []
        self._seed_counts: collections.Counter[str] = collections.Counter()
        self._scopes: list[list[Tensor]] = [[]]
        self._kept: set[int] = set()
        self._variables: list[Tensor] = []
        self._disposed_on: dict[int, int] = {}

    def add(self, statement: Statement) -> None:
        if self._flow.is_repeating and not isinstance(statement, Read | Dispose):
            raise NotAScriptError("Steps cannot depend on values that are known only at run time.")
        self._flow.write(self)
        self._statements.append(statement)

    def call(self, op: str, values: list[Value], *, chained: bool = False) -> Value:
        if self.step_count == MAX_STEPS:
            raise PastLimitError(f"The script has more steps than the limit of {MAX_STEPS:,}.")
        args: tuple[Argument, ...] = tuple(freeze(value, self._budget) for value in values)
        self._flow.read_whole(values)
        if op in ("real", "imag") and args and self._is_misshapen(args[0]):
            raise NotAScriptError(f"tf.js gives tf.{op} of this transform another shape.")
        inference = ops.infer(op, args, chained=chained)
        results = tuple(
            Tensor(len(self._makers) + index, shape, dtype)
            for index, (shape, dtype) in enumerate(inference.results)
        )
        call = Call(
            op,
            args,
            results,
            self.position,
            inference.structure,
            chained,
            self._seed(op),
            inference.multiply_adds,
        )
        for tensor in call.inputs:
            self._require_alive(tensor)
        self.add(call)
        self.step_count += 1
        self._makers += [call] * len(results)
        # A variable belongs to no scope.
        (self._variables if op == "variable" else self._scopes[-1]).extend(results)
        return Promise(_as_value(call)) if op.endswith("Async") else _as_value(call)

    def read(self, tensor: Tensor | Complex, method: str) -> None:
        self.show(tensor)
        for part in tensors_in(tensor):
            self._require_alive(part)
            self.add(Read(part, method, self.position))

    def dispose_variables(self) -> None:
        self._dispose(self._variables)

    def dispose(self, value: Value) -> None:
        self._dispose(tensors_by_path(value, self._budget).values())

    def keep(self, value: Value) -> None:
        self._flow.write(self)
        self._kept.update(tensor.id for tensor in tensors_by_path(value, self._budget).values())

    def start_scope(self) -> None:
        self._scopes.append([])

    def end_scope(self, result: Value) -> None:
        if len(self._scopes) == 1:
            raise InvalidInputError("There is no scope to end.")
        returned = {tensor.id for tensor in tensors_by_path(result, self._budget).values()}
        made = [tensor for tensor in self._scopes.pop() if tensor.id not in self._kept]
        self._scopes[-1] += [tensor for tensor in made if tensor.id in returned]
        self._dispose(tensor for tensor in made if tensor.id not in returned)

    def bind(self, name: str, value: Value, depth: int) -> None:
        """Name a value. Where names clash, the outermost variable is the output."""
        tensors = tensors_by_path(value, self._budget)
        for path, tensor in tensors.items():
            self._names.setdefault(tensor.id, name + path)
        earlier = self._bindings.get(name)
        if earlier is None or not earlier.tensors or depth <= earlier.depth:
            self._bindings[name] = _Binding(depth, tensors)

    def show(self, value: Value) -> None:
        """Note a value that is printed or left unused: an output, even if it never gets a name."""
        if tensors := tensors_by_path(value, self._budget):
            self._shown.append((self.statement_line, tensors))

    def graph(self) -> Graph:
        names = dict(self._names)
        outputs = {
            name + path: tensor
            for name, binding in self._bindings.items()
            for path, tensor in binding.tensors.items()
        }
        taken = UniqueNames(self._bindings)
        for line, tensors in self._shown:
            if unnamed := {path: t for path, t in tensors.items() if t.id not in names}:
                name = taken.claim(f"_{line}")
                for path, tensor in unnamed.items():
                    names[tensor.id], outputs[name + path] = name + path, tensor
        for call in self._statements:
            if isinstance(call, Call) and any(t.id not in names for t in call.results):
                name = taken.claim(f"{call.op.rpartition('.')[2]}_{call.position.line}")
                for path, tensor in results_by_path(call).items():
                    names.setdefault(tensor.id, name + path)
        in_order = dict(sorted(outputs.items(), key=lambda output: output[1].id))
        return Graph(tuple(self._statements), names, in_order)

    def _is_misshapen(self, value: Argument) -> bool:
        """tf.js reshapes a transform's result to its input's shape, but leaves its parts 2D."""
        if not isinstance(value, Complex):
            return False
        return self._makers[value.real.id].op.endswith("fft") and len(value.real.shape) != 2

    def _seed(self, op: str) -> int:
        """A stored format: links show other numbers if this changes."""
        known = ops.FUNCTIONS.get(op)
        if known is None or "seed" not in known.parameters:
            return 0
        key = op + ":" + re.sub(r"\s", "", self.seed_key)
        self._seed_counts[key] += 1
        return zlib.crc32(f"{key}:{self._seed_counts[key]}".encode(errors="replace")) >> 1

    def _dispose(self, tensors: Iterable[Tensor]) -> None:
        alive = tuple(t for t in dict.fromkeys(tensors) if t.id not in self._disposed_on)
        self._disposed_on.update((tensor.id, self.position.line) for tensor in alive)
        if alive:
            self.add(Dispose(alive, self.position))

    def _require_alive(self, tensor: Tensor) -> None:
        if line := self._disposed_on.get(tensor.id):
            name = self._names.get(tensor.id, f"The result of {self._makers[tensor.id].op}")
            raise InvalidInputError(f"{name} is used after it was disposed on line {line}.")


class UniqueNames:
    def __init__(self, taken: Iterable[str]) -> None:
        self._counts = collections.Counter(iter(taken))

    def claim(self, name: str) -> str:
        self._counts[name] += 1
        return name if self._counts[name] == 1 else self.claim(f"{name}_{self._counts[name]}")


def results_by_path(call: Call) -> dict[str, Tensor]:
    return tensors_by_path(_as_value(call), Budget())


def _as_value(call: Call) -> Value:
    if call.structure == "tensor":
        return call.results[0]
    if call.structure == "array":
        return list(call.results)
    if call.structure == "complex":
        return Complex(*call.results)
    return dict(zip(call.structure, call.results, strict=True))
