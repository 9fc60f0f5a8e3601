"""A Graph as clean tf.js, which parses back to the same calls and values."""

import collections
import json
import re
from collections.abc import Mapping
from types import MappingProxyType

import numpy as np

from playground.core.graph import (
    Argument,
    Call,
    Complex,
    Dispose,
    Graph,
    Read,
    SetBackend,
    SetFlag,
    Statement,
    Tensor,
    TypedArray,
    tensors_in,
)
from playground.core.repro import FROM_FILE
from playground.sources.script.builder import UniqueNames, results_by_path
from playground.sources.script.lexer import NAME, RESERVED
from playground.sources.script.literals import number
from playground.sources.script.values import to_text
from playground.sources.script.variables import literal_call
from playground.tensor import ops

_MAX_INLINE_DEPTH = 8
# What starts like this has a line of its own.
_STATEMENTS = ("await ", f"{FROM_FILE}(")
_ASYNCHRONOUS_READS = ("data", "array", "buffer")


def print_graph(graph: Graph, remarks: Mapping[int, str] = MappingProxyType({})) -> str:
    """`remarks` are comments to end the lines of steps with, by the id of a step's first result.

    A call of `fromFile` stands for an input, and an opaque step becomes its values.
    """
    return _Printer(graph, remarks).text()


class _Printer:
    def __init__(self, graph: Graph, remarks: Mapping[int, str]) -> None:
        self._graph = graph
        self._remarks = remarks
        self._lines: list[str] = []
        self._references: dict[int, str] = {}
        # The variables that hold complex tensors, and those tensors by each of their parts.
        self._complex: dict[Complex, str] = {}
        self._pairs: dict[Tensor, Complex] = {}
        self._outputs: dict[int, list[str]] = collections.defaultdict(list)
        for name, tensor in graph.outputs.items():
            self._outputs[tensor.id].append(name)
        # The outputs' names are held back, so that an earlier value of `x` becomes `x_2`.
        self._unclaimed = dict.fromkeys(_stem(name) for name in graph.outputs)
        self._names = UniqueNames([*RESERVED, *self._unclaimed])
        self._uses = collections.Counter(t.id for s in graph.statements for t in _operands(s))
        # Nameless results, oldest first, that may yet be written inside the call that uses them.
        self._pending: list[tuple[Tensor, int]] = []

    def text(self) -> str:
        for statement in self._graph.statements:
            if not isinstance(statement, Call):
                self._flush()
                self._lines += (f"{line};" for line in self._wrapping(statement))
            elif statement.is_opaque and statement.given:
                for tensor, values in zip(statement.results, statement.given.values, strict=True):
                    self._call(literal_call(tensor, values, statement.position))
            else:
                self._call(statement)
        self._flush()
        return "".join(f"{line}\n" for line in self._lines)

    def _wrapping(self, statement: SetFlag | SetBackend | Read | Dispose) -> list[str]:
        match statement:
            case SetFlag(name, value):
                return [f"tf.ENV.set({self._value(name)}, {self._value(value)})"]
            case SetBackend(name):
                return [f"await tf.setBackend({self._value(name)})"]
            case Read(tensor, method):
                waits = "await " * (method in _ASYNCHRONOUS_READS)
                return [f"{waits}{self._value(whole)}.{method}()" for whole in self._wholes(tensor)]
        freed = self._wholes(*statement.tensors)
        if len(freed) == 1:
            return [f"{self._value(freed[0])}.dispose()"]
        return [f"tf.dispose({self._value(freed)})"] if freed else []

    def _wholes(self, *tensors: Tensor) -> tuple[Tensor | Complex, ...]:
        """A complex tensor is read and freed as one, at the turn of its real part."""
        pairs = self._pairs
        return tuple(pairs.get(t, t) for t in tensors if t not in pairs or t == pairs[t].real)

    def _call(self, call: Call) -> None:
        depth = self._take_operands(call)
        text = self._expression(call)
        remark = self._remarks.get(call.results[0].id) if call.results else None
        may_inline = depth < _MAX_INLINE_DEPTH and not remark and not text.startswith(_STATEMENTS)
        if call.structure == "tensor" and may_inline:
            (result,) = call.results
            if self._uses[result.id] == 1 and not self._outputs[result.id]:
                self._references[result.id] = text
                self._pending.append((result, depth + 1))
                return
        self._flush()
        line = len(self._lines)
        if call.structure == "tensor":
            self._declare(call.results[0], text)
        else:
            self._declare_many(call, text)
        if remark:
            self._lines[line] += f" {remark}"

    def _expression(self, call: Call) -> str:
        if call.op == FROM_FILE:
            return f"{FROM_FILE}({self._value(call.results[0].shape)})"
        args = [self._value(arg) for arg in ops.seeded_args(call)]
        if call.op in ops.KERNELS:
            return f"tf.engine().runKernel({', '.join([_quote(call.op), *args])})"
        receiver = args.pop(0) if call.chained else "tf"
        return f"{'await ' * call.op.endswith('Async')}{receiver}.{call.op}({', '.join(args)})"

    def _take_operands(self, call: Call) -> int:
        """Inline the pending operands, if JavaScript would then make them in the same order."""
        waiting = dict(self._pending)
        operands = [tensor for tensor in call.inputs if tensor in waiting]
        first = len(self._pending) - len(operands)
        if operands != list(waiting)[first:]:
            self._flush()
            return 0
        del self._pending[first:]
        return max((waiting[tensor] for tensor in operands), default=0)

    def _flush(self) -> None:
        for tensor, _ in self._pending:
            self._declare(tensor, self._references[tensor.id])
        self._pending.clear()

    def _declare(self, tensor: Tensor, text: str) -> None:
        self._references[tensor.id] = name = self._name_for(tensor)
        self._lines.append(f"const {name} = {text};")
        self._declare_aliases(tensor, name)

    def _declare_many(self, call: Call, text: str) -> None:
        is_array, is_complex = call.structure == "array", call.structure == "complex"
        paths = list(results_by_path(call))
        shown = [self._graph.names[tensor.id] for tensor in call.results]
        stem = _stem(shown[0]) if shown else "parts"
        is_output = bool(shown) and stem + paths[0] in self._outputs[call.results[0].id]
        if is_complex:
            pair = Complex(*call.results)
            self._complex[pair] = pattern = self._claim(stem, is_output)
            self._pairs |= dict.fromkeys(call.results, pair)
            references = [f"tf{path}({pattern})" for path in paths]
        elif shown == [stem + path for path in paths]:
            pattern = self._claim(stem, is_output)
            references = [pattern + path for path in paths]
        else:
            references = [self._name_for(tensor) for tensor in call.results]
            items = [
                name if is_array or path[1:] == name else f"{path[1:]}: {name}"
                for path, name in zip(paths, references, strict=True)
            ]
            pattern = ("[{}]" if is_array else "{{{}}}").format(", ".join(items))
        self._lines.append(f"const {pattern} = {text};")
        for tensor, reference in zip(call.results, references, strict=True):
            self._references[tensor.id] = reference
            self._declare_aliases(tensor, reference)

    def _declare_aliases(self, tensor: Tensor, reference: str) -> None:
        for name in self._outputs[tensor.id]:
            if name in self._unclaimed:
                self._lines.append(f"const {self._claim(name, True)} = {reference};")

    def _name_for(self, tensor: Tensor) -> str:
        outputs = [name for name in self._outputs[tensor.id] if name in self._unclaimed]
        name = outputs[0] if outputs else _identifier(self._graph.names[tensor.id])
        return self._claim(name, bool(outputs))

    def _claim(self, name: str, is_output: bool) -> str:
        if is_output and name in self._unclaimed:
            del self._unclaimed[name]
            if name not in RESERVED:
                return name
        return self._names.claim(name)

    def _value(self, value: Argument) -> str:
        if isinstance(value, Tensor):
            return self._references[value.id]
        if isinstance(value, Complex):
            parts = self._value(value.real), self._value(value.imag)
            return self._complex.get(value) or f"tf.complex({', '.join(parts)})"
        if isinstance(value, TypedArray):
            return _typed_array(value)
        if isinstance(value, tuple):
            return f"[{', '.join(map(self._value, value))}]"
        if isinstance(value, Mapping):
            entries = (f"{_key(key)}: {self._value(item)}" for key, item in value.items())
            return f"{{{', '.join(entries)}}}"
        return _quote(value) if isinstance(value, str) else to_text(value)


def _operands(statement: Statement) -> list[Tensor]:
    if isinstance(statement, Call):
        return list(tensors_in(statement.args))
    if isinstance(statement, Read):
        return [statement.tensor]
    return list(statement.tensors) if isinstance(statement, Dispose) else []


def _identifier(name: str) -> str:
    """A node, a layer or a recorded tensor may be called anything."""
    kept = "".join(c if c == "$" or (c.isalnum() and f"a{c}".isidentifier()) else "_" for c in name)
    word = kept if kept == name else re.sub("_+", "_", kept).rstrip("_")
    return word if word.replace("$", "_").isidentifier() else f"_{word}"


def _stem(name: str) -> str:
    """The variable in `parts[0]` or `top.values`."""
    match = re.match(NAME, name)
    return _identifier(match[0]) if match else "result"


def _key(key: str) -> str:
    return key if key == _identifier(key) else _quote(key)


def _quote(text: str) -> str:
    """Safe within a page's script element, too."""
    escaped = json.dumps(text)[1:-1].replace("'", "\\'").replace("<", "\\x3c")
    return f"'{escaped}'"


def _typed_array(array: TypedArray) -> str:
    values = array.values.ravel()
    bits = values.view(f"u{values.itemsize}")
    if values.size > 8 and np.all(bits == bits[0]):
        return f"new {array.kind}({values.size}).fill({_shortest(values[0])})"
    return f"new {array.kind}([{', '.join(map(_shortest, values))}])"


def _shortest(value: np.generic) -> str:
    """The fewest digits that give the same element back."""
    return to_text(number(float(str(value))))
