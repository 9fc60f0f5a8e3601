"""A Graph as clean tf.js, which parses back to the same calls and values."""

import collections
import json
import re
from collections.abc import Mapping

import numpy as np

from playground.core.graph import (
    Argument,
    Call,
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
from playground.sources.script.builder import UniqueNames
from playground.sources.script.lexer import NAME, RESERVED
from playground.sources.script.literals import number
from playground.sources.script.values import to_text
from playground.tensor import ops

_MAX_INLINE_DEPTH = 8
_ASYNCHRONOUS_READS = ("data", "array", "buffer")


def print_graph(graph: Graph) -> str:
    return _Printer(graph).text()


class _Printer:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._lines: list[str] = []
        self._references: dict[int, str] = {}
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
            if isinstance(statement, Call):
                self._call(statement)
            else:
                self._flush()
                self._lines.append(self._wrapping(statement))
        self._flush()
        return "".join(f"{line};\n" for line in self._lines)

    def _wrapping(self, statement: SetFlag | SetBackend | Read | Dispose) -> str:
        match statement:
            case SetFlag(name, value):
                return f"tf.ENV.set({self._value(name)}, {self._value(value)})"
            case SetBackend(name):
                return f"await tf.setBackend({self._value(name)})"
            case Read(tensor, method):
                return (
                    f"{'await ' * (method in _ASYNCHRONOUS_READS)}{self._value(tensor)}.{method}()"
                )
            case Dispose((tensor,)):
                return f"{self._value(tensor)}.dispose()"
        return f"tf.dispose({self._value(statement.tensors)})"

    def _call(self, call: Call) -> None:
        depth = self._take_operands(call)
        args = [self._value(arg) for arg in ops.seeded_args(call)]
        receiver = args.pop(0) if call.chained else "tf"
        text = f"{receiver}.{call.op}({', '.join(args)})"
        if call.structure == "tensor" and depth < _MAX_INLINE_DEPTH:
            (result,) = call.results
            if self._uses[result.id] == 1 and not self._outputs[result.id]:
                self._references[result.id] = text
                self._pending.append((result, depth + 1))
                return
        self._flush()
        if call.structure == "tensor":
            self._declare(call.results[0], text)
        else:
            self._declare_many(call, text)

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
        self._lines.append(f"const {name} = {text}")
        self._declare_aliases(tensor, name)

    def _declare_many(self, call: Call, text: str) -> None:
        is_array = call.structure == "array"
        paths = [
            f"[{index}]" if is_array else f".{call.structure[index]}"
            for index in range(len(call.results))
        ]
        shown = [self._graph.names[tensor.id] for tensor in call.results]
        stem = _stem(shown[0]) if shown else "parts"
        if shown == [stem + path for path in paths]:
            is_output = bool(shown) and shown[0] in self._outputs[call.results[0].id]
            pattern = self._claim(stem, is_output)
            references = [pattern + path for path in paths]
        else:
            references = [self._name_for(tensor) for tensor in call.results]
            items = [
                name if is_array or path[1:] == name else f"{path[1:]}: {name}"
                for path, name in zip(paths, references, strict=True)
            ]
            pattern = ("[{}]" if is_array else "{{{}}}").format(", ".join(items))
        self._lines.append(f"const {pattern} = {text}")
        for tensor, reference in zip(call.results, references, strict=True):
            self._references[tensor.id] = reference
            self._declare_aliases(tensor, reference)

    def _declare_aliases(self, tensor: Tensor, reference: str) -> None:
        for name in self._outputs[tensor.id]:
            if name in self._unclaimed:
                self._lines.append(f"const {self._claim(name, True)} = {reference}")

    def _name_for(self, tensor: Tensor) -> str:
        outputs = [name for name in self._outputs[tensor.id] if name in self._unclaimed]
        name = outputs[0] if outputs else re.sub(r"[^\w$]+", "_", self._graph.names[tensor.id])
        return self._claim(name if outputs else name.rstrip("_"), bool(outputs))

    def _claim(self, name: str, is_output: bool) -> str:
        if is_output and name in self._unclaimed:
            del self._unclaimed[name]
            if name not in RESERVED:
                return name
        return self._names.claim(name if re.fullmatch(NAME, name) else f"_{name}")

    def _value(self, value: Argument) -> str:
        if isinstance(value, Tensor):
            return self._references[value.id]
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


def _stem(name: str) -> str:
    """The variable in `parts[0]` or `top.values`."""
    match = re.match(NAME, name)
    return match[0] if match else "result"


def _key(key: str) -> str:
    return key if re.fullmatch(NAME, key) else _quote(key)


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
