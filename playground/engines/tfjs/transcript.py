"""What the kernel recorder saw, checked as `recording.py` checks the GL work."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from playground.core.errors import Position
from playground.core.graph import (
    UNDEFINED,
    Argument,
    Array,
    Complex,
    Dispose,
    DType,
    Graph,
    Read,
    SetBackend,
    SetFlag,
    Statement,
    Tensor,
    TypedArray,
)
from playground.core.host import Reply
from playground.core.kinds import FindingKind
from playground.core.limits import MAX_STEPS
from playground.core.repro import ShaderEdit
from playground.core.trace import Observation
from playground.engines.tfjs.diagnosis import observations
from playground.engines.tfjs.recording import (
    RecordedStep,
    Recording,
    as_nonsense,
    expect,
    length,
    one_of,
    optional,
    read_recording,
    renumbered,
    values_in,
)
from playground.gpu.profiles import Profile
from playground.sources.program.ending import Ending, EndingKind, UndefinedName
from playground.sources.program.kernels import Kernel, Transcript
from playground.sources.program.text import ProgramText
from playground.sources.script.arrays import TYPED_ARRAYS

# Real code runs many kernels that are mere bookkeeping, and a capture may lack any values.
_NOISE = (FindingKind.NO_DRAWS, FindingKind.READ_BACK)
# `playground capture` serves a folder on whichever port is free.
_LOOPBACK = re.compile(r"^http://127\.0\.0\.1:\d+/")
_LONGEST_AXIS = 2**31 - 1
_UNPRINTABLE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, eq=False)
class Steps:
    """What one engine of tf.js did, in a program or an app."""

    recording: Recording
    events: tuple[Kernel | Statement, ...]
    # By the recorder's ids.
    tensors: Mapping[int, Tensor]

    def observe(
        self, graph: Graph, profile: Profile, edits: Sequence[ShaderEdit] = (), first: int = 0
    ) -> Iterator[Observation]:
        """`first` is the index of its first step in the Graph."""
        steps = [renumbered(step, first, first) for step in self.recording.steps]
        for seen in observations(graph, profile, steps, first, edits):
            findings = tuple(found for found in seen.findings if found.kind not in _NOISE)
            yield replace(seen, findings=findings)


@dataclass(frozen=True, eq=False)
class ProgramRecording:
    steps: Steps
    transcript: Transcript
    ending: Ending
    console: tuple[str, ...]


def read_steps(
    payload: Any,
    buffers: Sequence[bytes | memoryview],
    position_of: Callable[[Any], Position],
    most: int = MAX_STEPS,
    first_id: int = 0,
) -> Steps:
    """A step's plain inputs become steps too, so even a program may have more than `most`."""
    with as_nonsense():
        steps = payload["steps"][:most]
        recording = read_recording(Reply({**payload, "steps": steps}, buffers), len(steps))
        reader = _Reader(buffers, position_of, first_id)
        pairs = zip(steps, recording.steps, strict=True)
        events = tuple(reader.events(payload["statements"], pairs))
        if sum(isinstance(event, Kernel) for event in events) != len(steps):
            raise ValueError("a step is in no statement")
        return Steps(recording, events, reader.tensors)


def place_in_app(entry: Any) -> Position:
    """Of a step or statement in a capture."""
    match entry.get("place"):
        case {"file": str(file), "line": int(line), "column": int(column)}:
            return Position(line, column, _LOOPBACK.sub("", _text(file))[:300])
    return Position(1, 1)


def read_program(reply: Reply, text: ProgramText) -> ProgramRecording:
    def position_of(entry: Any) -> Position:
        return text.position(expect(entry["line"], int))

    payload = reply.payload
    steps = read_steps(payload, reply.buffers, position_of)
    with as_nonsense():
        outputs = {
            _text(name) + part: steps.tensors[id_]
            for name, ids in expect(payload["outputs"], dict).items()
            for part, id_ in zip(("",) if len(ids) == 1 else (".real", ".imag"), ids, strict=True)
            if id_ in steps.tensors
        }
        return ProgramRecording(
            steps,
            Transcript(steps.events, outputs),
            _ending(payload, position_of(payload["ending"])),
            tuple(map(_text, payload["console"])),
        )


def _ending(payload: Any, position: Position) -> Ending:
    ending = expect(payload["ending"], dict)
    return Ending(
        EndingKind(ending["kind"]),
        position,
        _name(ending.get("name")) or "",
        _text(ending.get("message", "")),
        optional(ending.get("step"), int),
        bool(ending.get("wasSurvived")),
        [
            UndefinedName(_text(each["name"]), _name(each["library"]), bool(each["isObject"]))
            for each in payload["undefinedNames"]
        ],
        list(map(_text, payload["missingFiles"])),
    )


def read_twins(reply: Reply) -> list[tuple[Array, ...] | None]:
    with as_nonsense():
        return [_twin(twin, reply.buffers) for twin in reply.payload]


def _twin(results: Any, buffers: Sequence[bytes | memoryview]) -> tuple[Array, ...] | None:
    return None if results is None else tuple(values_in(each, buffers) for each in results)


def _text(value: object) -> str:
    return _UNPRINTABLE.sub("\ufffd", expect(value, str))


def _name(value: object) -> str | None:
    return None if value is None else _text(value)[:200]


class _Reader:
    def __init__(
        self,
        buffers: Sequence[bytes | memoryview],
        position_of: Callable[[Any], Position],
        first_id: int,
    ) -> None:
        self._buffers, self._position_of, self._first_id = buffers, position_of, first_id
        self.tensors: dict[int, Tensor] = {}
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

    def _statement(self, statement: Any) -> Iterator[Statement]:
        position = self._position_of(statement)
        match statement:
            case {"kind": "read", "tensor": id_, "method": "data" | "dataSync" as method}:
                yield Read(self.tensors[id_], method, position)
            case {"kind": "dispose", "tensors": ids}:
                yield Dispose(tuple(self.tensors[id_] for id_ in ids), position)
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
            self._position_of(step),
            results,
            tuple(result.values for result in recorded.results),
            tuple(_name(result["name"]) for result in step["results"]),
            literal if literal is not None and literal.shape == results[0].shape else None,
            _name(step["layer"]),
            threw=recorded.error is not None,
            is_plain=self._is_plain,
            twin=_twin(step.get("twin"), self._buffers),
        )

    def _tensor(self, result: Any) -> Tensor:
        shape = tuple(length(side, _LONGEST_AXIS) for side in result["shape"])
        number, dtype = len(self.tensors), one_of(result["dtype"], get_args(DType))
        tensor = self.tensors[number] = Tensor(self._first_id + number, shape, dtype)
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
                return self.tensors[id_]
            case {"complex": [real, imag]}:
                return Complex(self.tensors[real], self.tensors[imag])
            case {"number": str(number)}:
                return float(number)
            case {"typed": str(kind), "buffer": index} if kind in TYPED_ARRAYS:
                return TypedArray(kind, np.frombuffer(self._buffers[index], TYPED_ARRAYS[kind]))
            case {"object": _}:
                return self._object(value)
        # `undefined` comes as an empty object. Anything else is more than a script can hold.
        self._is_plain = self._is_plain and not value
        return UNDEFINED
