"""A Graph and its settings as data for `static/frame/session.js`."""

import itertools
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import (
    Argument,
    Array,
    Call,
    Complex,
    Dispose,
    Graph,
    Read,
    SetBackend,
    SetFlag,
    Setting,
    Settings,
    Statement,
    Tensor,
    TypedArray,
    Undefined,
)
from playground.core.kinds import FindingKind
from playground.core.report import Finding
from playground.engines.tfjs.backends import check_backend, packages_named_in
from playground.engines.tfjs.workarounds import CPU_KERNELS
from playground.gpu.wire import json_number
from playground.tensor import ops

_TYPED_ARRAYS: dict[str, tuple[str, type[np.generic]]] = {
    "float32": ("Float32Array", np.float32),
    "int32": ("Int32Array", np.int32),
    "bool": ("Uint8Array", np.uint8),
}
# In place of an opaque step: makes a tensor from each of its arguments.
UPLOAD = "upload"
# A list of numbers longer than this travels as a buffer.
_MAX_JSON_NUMBERS = 64


def check_options(options: Mapping[str, Setting]) -> None:
    for name, value in options.items():
        if name == "backend":
            check_backend(value)
        elif isinstance(value, str) and name != CPU_KERNELS:
            raise InvalidInputError(
                f"tf.js has no setting {name}={value}: its flags, such as WEBGL_PACK, take true, "
                "false or a number."
            )


class Request:
    """Options win over the script's own settings, so that a workaround can be tried on any."""

    def __init__(
        self, graph: Graph, options: Mapping[str, Setting], whole: Graph | None = None
    ) -> None:
        """`whole` is the Graph that this one is a segment of."""
        self.graph = graph
        self.buffers: list[bytes | memoryview] = []
        self.findings: list[Finding] = []
        self._consumed = {tensor.id for call in (whole or graph).steps for tensor in call.inputs}
        statements = [s for s in graph.statements if not self._is_overridden(s, options)]

        # tf.js reads some flags as its backend starts, which a script leaves to its first op.
        opening = list(itertools.takewhile(lambda s: not isinstance(s, Call), statements))
        self.settings: dict[str, Setting] = {"backend": "webgl", **options}
        for statement in opening:
            if isinstance(statement, SetFlag | SetBackend):
                self.settings.update([_setting(statement)])
        later = [
            _setting(s) for s in statements[len(opening) :] if isinstance(s, SetFlag | SetBackend)
        ]
        self.payload = {
            "task": "graph",
            **settings_payload(self.settings, repr(later)),
            "statements": [self._statement(s) for s in statements[len(opening) :]],
        }

    def _is_overridden(self, statement: Statement, options: Mapping[str, Setting]) -> bool:
        if not isinstance(statement, SetFlag | SetBackend):
            return False
        name, value = _setting(statement)
        if name not in options:
            if name == "backend":
                check_backend(value, statement.position)
            return False
        if finding := overridden(statement, options):
            self.findings.append(finding)
        return True

    def _statement(self, statement: Statement) -> dict[str, Any]:
        match statement:
            case SetFlag(name, value):
                return _flag(name, value)
            case SetBackend(name):
                return {"kind": "backend", "name": name}
            case Read(tensor, method):
                return {"kind": "read", "tensor": tensor.id, "method": method}
            case Dispose(tensors):
                return {"kind": "dispose", "tensors": [tensor.id for tensor in tensors]}
            case Call():
                return self._call(statement)

    def _call(self, call: Call) -> dict[str, Any]:
        op, args, chained = call.op, call.args, call.chained
        if call.is_opaque and call.given:
            op, chained = UPLOAD, False
            args = tuple(map(_literal, call.results, call.given.values))
        # tf.js's generators differ from ours, and from one release to the next.
        elif (values := ops.random_values(call)) is not None:
            op, args, chained = "tensor", _literal(call.results[0], values), False
        elif "seed" in ops.find(op, chained=chained).parameters:
            raise InvalidInputError(
                f"In tf.js, {op} draws other random numbers than the reference does, so it cannot "
                "be judged. Use the built-in engine, or build it from tf.randomUniform.",
                call.position,
            )
        return {
            "kind": "call",
            "op": op,
            "chained": chained,
            "isKernel": op[0].isupper(),
            "args": [self._argument(arg) for arg in args],
            "node": self._argument(call.node),
            "inputs": [] if op == UPLOAD else [tensor.id for tensor in call.inputs],
            "structure": "array" if op == UPLOAD else call.structure,
            "results": [tensor.id for tensor in call.results],
            "finals": [tensor.id for tensor in call.results if tensor.id not in self._consumed],
        }

    def _argument(self, value: Argument) -> Any:
        match value:
            case Tensor():
                return {"tensor": value.id}
            case Complex(real, imag):
                return {"complex": self._argument((real, imag))}
            case TypedArray(kind, values):
                return {"typed": kind, "buffer": self._buffer(values)}
            case Undefined():
                return {}
            case float() if isinstance(text := json_number(value), str):
                return {"number": text}
            case tuple():
                if len(value) > _MAX_JSON_NUMBERS and set(map(type, value)) <= {int, float}:
                    return {"numbers": self._buffer(np.array(value, np.float64))}
                return [self._argument(item) for item in value]
            case Mapping():
                return {"object": {key: self._argument(item) for key, item in value.items()}}
        return value

    def _buffer(self, values: Array) -> int:
        self.buffers.append(values.tobytes())
        return len(self.buffers) - 1


def _literal(tensor: Tensor, values: Array) -> tuple[Argument, ...]:
    """The arguments of `tf.tensor`."""
    kind, element = _TYPED_ARRAYS[tensor.dtype]
    return TypedArray(kind, values.astype(element)), tensor.shape, tensor.dtype


def overridden(statement: SetFlag | SetBackend, options: Settings) -> Finding | None:
    (name, value), line = _setting(statement), statement.position.line
    if options.get(name, value) == value:
        return None
    message = f"The run's own setting of {name} overrides the one on line {line}."
    return Finding(FindingKind.OVERRIDDEN_SETTING, message, line)


def settings_payload(settings: Settings, code: str) -> dict[str, Any]:
    """`code` is what will run, which may ask for another backend."""
    flags = (_flag(*item) for item in settings.items() if item[0] not in ("backend", CPU_KERNELS))
    moved = re.findall(r"\w+", str(settings.get(CPU_KERNELS, "")))
    return {
        "backend": settings.get("backend"),
        "flags": list(flags),
        "cpuKernels": moved or None,
        "backends": packages_named_in(f"{settings} {code}"),
    }


def _flag(name: str, value: Setting) -> dict[str, Any]:
    number = json_number(value) if isinstance(value, float) else None
    written = {"number": number} if isinstance(number, str) else value
    return {"kind": "flag", "name": name, "value": written}


def _setting(statement: SetFlag | SetBackend) -> tuple[str, Setting]:
    if isinstance(statement, SetBackend):
        return "backend", statement.name
    return statement.name, statement.value
