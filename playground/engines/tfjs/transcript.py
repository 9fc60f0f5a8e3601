"""The rest of a program's reply, checked as `recording.py` checks its steps."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from playground.core.graph import (
    UNDEFINED,
    Argument,
    Array,
    Complex,
    Dispose,
    DType,
    Read,
    SetBackend,
    SetFlag,
    Statement,
    Tensor,
    TypedArray,
)
from playground.core.host import Reply
from playground.core.limits import MAX_STEPS
from playground.engines.tfjs.recording import (
    RecordedStep,
    Recording,
    as_nonsense,
    expect,
    one_of,
    optional,
    read_recording,
    values_in,
)
from playground.sources.program.ending import Ending, EndingKind, UndefinedName
from playground.sources.program.kernels import Kernel, Transcript
from playground.sources.program.text import ProgramText
from playground.sources.script.arrays import TYPED_ARRAYS

_UNPRINTABLE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, eq=False)
class ProgramRecording:
    recording: Recording
    transcript: Transcript
    # For each step, whether it ran on the cpu backend.
    on_cpu: tuple[bool, ...]
    ending: Ending
    console: tuple[str, ...]


def read_program(reply: Reply, text: ProgramText) -> ProgramRecording:
    with as_nonsense():
        payload = reply.payload
        # A step's plain inputs become steps too, which may take a long program past the limit.
        steps = payload["steps"][:MAX_STEPS]
        recording = read_recording(Reply({**payload, "steps": steps}, reply.buffers), len(steps))
        reader = _Reader(reply, text)
        events = tuple(
            reader.events(payload["statements"], zip(steps, recording.steps, strict=True))
        )
        if sum(isinstance(event, Kernel) for event in events) != len(steps):
            raise ValueError("a step is in no statement")
        return ProgramRecording(
            recording,
            Transcript(events, reader.outputs(payload["outputs"])),
            tuple(step["backend"] == "cpu" for step in steps),
            reader.ending(payload),
            tuple(map(_text, payload["console"])),
        )


def read_twins(reply: Reply) -> list[tuple[Array, ...] | None]:
    with as_nonsense():
        return [
            None if twin is None else tuple(values_in(each, reply.buffers) for each in twin)
            for twin in reply.payload
        ]


def _text(value: object) -> str:
    return _UNPRINTABLE.sub("\ufffd", expect(value, str))


def _name(value: object) -> str | None:
    return None if value is None else _text(value)[:200]


class _Reader:
    def __init__(self, reply: Reply, text: ProgramText) -> None:
        self._buffers, self._text = reply.buffers, text
        self._tensors: dict[int, Tensor] = {}
        self._is_plain = True

    def events(
        self, statements: Any, steps: Iterator[tuple[Any, RecordedStep]]
    ) -> Iterator[Kernel | Statement]:
        for statement in statements:
            if statement["kind"] != "step":
                yield from self._statement(statement)
            elif step := next(steps, None):
                yield self._kernel(*step)
            else:
                return

    def outputs(self, listed: Any) -> dict[str, Tensor]:
        return {
            _text(name) + part: self._tensors[id_]
            for name, ids in expect(listed, dict).items()
            for part, id_ in zip(("",) if len(ids) == 1 else (".real", ".imag"), ids, strict=True)
            if id_ in self._tensors
        }

    def ending(self, payload: Any) -> Ending:
        ending = expect(payload["ending"], dict)
        return Ending(
            EndingKind(ending["kind"]),
            self._text.position(expect(ending["line"], int)),
            _name(ending.get("name")) or "",
            _text(ending.get("message", "")),
            optional(ending.get("step"), int),
            bool(ending.get("wasLogged")),
            [
                UndefinedName(_text(each["name"]), _name(each["library"]), bool(each["isObject"]))
                for each in payload["undefinedNames"]
            ],
            list(map(_text, payload["missingFiles"])),
        )

    def _statement(self, statement: Any) -> Iterator[Statement]:
        position = self._text.position(expect(statement["line"], int))
        match statement:
            case {"kind": "read", "tensor": id_, "method": "data" | "dataSync" as method}:
                yield Read(self._tensors[id_], method, position)
            case {"kind": "dispose", "tensors": ids}:
                yield Dispose(tuple(self._tensors[id_] for id_ in ids), position)
            case {"kind": "backend", "name": str(name)}:
                yield SetBackend(_text(name), position)
            case {"kind": "flag", "name": str(name), "value": int() | float() | str() as value}:
                yield SetFlag(_text(name), value, position)

    def _kernel(self, step: Any, recorded: RecordedStep) -> Kernel:
        call, self._is_plain = step["call"], True
        inputs, attrs = (self._object(call[key]) if call else {} for key in ("inputs", "attrs"))
        results = tuple(map(self._tensor, step["results"]))
        has_literal = step["literal"] and step["literal"]["values"] is not None
        literal = values_in(step["literal"], self._buffers) if has_literal else None
        return Kernel(
            _name(call["kernel"]) if call else None,
            inputs,
            attrs,
            self._text.position(expect(step["line"], int)),
            results,
            tuple(result.values for result in recorded.results),
            tuple(_name(result["name"]) for result in step["results"]),
            literal if literal is not None and literal.shape == results[0].shape else None,
            _name(step["layer"]),
            threw=recorded.error is not None,
            is_plain=self._is_plain,
        )

    def _tensor(self, result: Any) -> Tensor:
        shape = tuple(one_of(side, range(2**31)) for side in result["shape"])
        tensor = Tensor(len(self._tensors), shape, one_of(result["dtype"], get_args(DType)))
        self._tensors[tensor.id] = tensor
        return tensor

    def _object(self, value: Any) -> Mapping[str, Argument]:
        return {key: self._argument(item) for key, item in expect(value["object"], dict).items()}

    def _argument(self, value: Any) -> Argument:
        match value:
            case None | int() | float() | str():
                return value
            case list():
                return tuple(map(self._argument, value))
            case {"tensor": id_}:
                return self._tensors[id_]
            case {"complex": [real, imag]}:
                return Complex(self._tensors[real], self._tensors[imag])
            case {"number": str(number)}:
                return float(number)
            case {"typed": str(kind), "buffer": index} if kind in TYPED_ARRAYS:
                return TypedArray(kind, np.frombuffer(self._buffers[index], TYPED_ARRAYS[kind]))
            case {"object": _}:
                return self._object(value)
        self._is_plain = self._is_plain and not value
        return UNDEFINED
