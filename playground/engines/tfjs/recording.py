"""The frame's reply, checked field by field: it comes from where foreign code has run."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar, get_args

import numpy as np

from playground.core.errors import EngineError
from playground.core.graph import Array
from playground.core.host import Reply
from playground.core.kinds import FindingKind
from playground.core.plan import Command, CreateTexture, Draw, Format, ReadTexture
from playground.core.report import Finding, TextureLayout
from playground.core.trace import Storage
from playground.engines.webgpu import Watch, Work, read_watch
from playground.gpu.wire import channels, element_type

_T = TypeVar("_T")
_ELEMENTS = {"float32": np.float32, "int32": np.int32, "bool": np.uint8}
_MAX_TEXTURE_SIZE = 2**16
_NOT_WEBGL = ("webgpu", "wasm", "cpu")
NONSENSE = "the tf.js frame sent a reply that makes no sense"


@dataclass(frozen=True)
class RecordedProgram:
    source: str
    ok: bool
    log: str
    # `op`; `read`, of a result as the user would read it; or `read-back`, of an intermediate.
    purpose: str
    first_step: int
    original: str | None
    # What a clean backend would have generated, where that differs.
    clean: str | None
    refusals: tuple[Finding, ...]


@dataclass(frozen=True, eq=False)
class RecordedResult:
    values: Array | None
    layout: TextureLayout | None
    read_error: str | None
    read_decides: bool


@dataclass(frozen=True, eq=False)
class RecordedStep:
    backend: str
    storage: Storage
    # Empty if the step threw, or was skipped for want of an input.
    results: tuple[RecordedResult, ...]
    error: str | None
    # Whether the result is an input's own data under another shape.
    is_view: bool
    kernels: tuple[str, ...]
    programs: tuple[RecordedProgram, ...]
    refusals: tuple[Finding, ...]
    draws: int
    units: int
    commands: tuple[Command, ...]
    read_commands: tuple[Command, ...]
    webgpu: Work

    @property
    def is_on_webgl(self) -> bool:
        """A library may register that backend under a name of its own."""
        return self.backend not in _NOT_WEBGL


@dataclass(frozen=True, eq=False)
class Recording:
    renderer: str
    steps: tuple[RecordedStep, ...]
    flags: Mapping[str, str | None]


def read_recording(reply: Reply, step_count: int) -> Recording:
    with as_nonsense():
        payload = reply.payload
        sources = [expect(source, str) for source in payload["sources"]]
        reader = _Reader(sources, reply.buffers, one_of(payload["storage"], get_args(Storage)))
        # Older captures lack it.
        watch = read_watch(report) if (report := payload.get("webgpu")) else Watch("", {})
        steps = tuple(
            reader.step(step, watch.steps.get(index, Work()))
            for index, step in enumerate(payload["steps"])
        )
        first_steps = {program.first_step for step in steps for program in step.programs}
        if len(steps) != step_count or not first_steps <= set(range(step_count)):
            raise EngineError(NONSENSE)
        renderer = _renderer(steps, expect(payload["renderer"], str), watch.renderer)
        return Recording(renderer, steps, expect(payload.get("flags", {}), dict))


def _renderer(steps: Sequence[RecordedStep], webgl: str, webgpu: str) -> str:
    """Of the backend that came last. The cpu backend often does no more than set a run up."""
    backends = [step.backend for step in reversed(steps)]
    match next((name for name in backends if name != "cpu"), "cpu" if steps else "webgl"):
        case "wasm" | "cpu" as name:
            return f"tf.js {name} backend"
        case "webgpu":
            return webgpu
    return webgl


def renumbered(step: RecordedStep, shift: int, first: int) -> RecordedStep:
    """As a step of a longer run, in which its part starts at `first`."""
    programs = (
        replace(program, first_step=max(first, program.first_step + shift))
        for program in step.programs
    )
    on_webgpu = (
        each
        if each.shared_with is None
        else replace(each, shared_with=max(first, each.shared_with + shift))
        for each in step.webgpu.programs
    )
    return replace(
        step, programs=tuple(programs), webgpu=replace(step.webgpu, programs=tuple(on_webgpu))
    )


@contextlib.contextmanager
def as_nonsense() -> Iterator[None]:
    """Around reading a reply, which may have any form at all."""
    try:
        yield
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        raise EngineError(NONSENSE) from error


def values_in(result: Any, buffers: Sequence[bytes | memoryview]) -> Array:
    element = result.get("element", result["dtype"])
    values: Array = np.frombuffer(buffers[result["values"]], _ELEMENTS[element])
    values = values != 0 if element == "bool" else values
    # A faulty kernel can give more or fewer values than its shape says: the judge is to see that.
    return values.reshape(result["shape"]) if values.size == math.prod(result["shape"]) else values


def expect(value: object, kind: type[_T]) -> _T:
    if not isinstance(value, kind):
        raise EngineError(NONSENSE)
    return value


def optional(value: object, kind: type[_T]) -> _T | None:
    return None if value is None else expect(value, kind)


def one_of(value: object, allowed: Sequence[_T]) -> _T:
    return allowed[allowed.index(value)]


def length(value: object, most: int) -> int:
    if not (isinstance(value, int) and 0 <= value <= most):
        raise EngineError(NONSENSE)
    return value


def _size(texture: Any) -> tuple[int, int]:
    return length(texture["width"], _MAX_TEXTURE_SIZE), length(texture["height"], _MAX_TEXTURE_SIZE)


def _as_halves(values: Array) -> Array:
    """Undo the last-bit errors of tf.js's shader that reads half floats through bytes."""
    if values.dtype != np.float32:
        return values
    with np.errstate(all="ignore"):
        halves = values.astype(np.float16).astype(np.float32)
        return np.where(np.isclose(values, halves, rtol=2**-20, atol=0), halves, values)


def _refusals(refusals: Any) -> tuple[Finding, ...]:
    return tuple(
        Finding(FindingKind(r["kind"]), expect(r["message"], str), optional(r["line"], int), True)
        for r in refusals
    )


@dataclass(frozen=True)
class _Reader:
    sources: Sequence[str]
    buffers: Sequence[bytes | memoryview]
    # Of WebGL's textures.
    storage: Storage

    def step(self, step: Any, webgpu: Work) -> RecordedStep:
        backend = optional(step.get("backend"), str) or "webgl"
        return RecordedStep(
            backend=backend,
            storage="float32" if backend in _NOT_WEBGL else self.storage,
            results=tuple(map(self._result, step["results"])),
            error=optional(step["error"], str),
            is_view=expect(step["isView"], bool),
            kernels=tuple(expect(name, str) for name in step["kernels"]),
            programs=tuple(map(self._program, step["programs"])),
            refusals=_refusals(step["refusals"]),
            draws=expect(step["draws"], int),
            units=expect(step["units"], int),
            commands=tuple(map(self._command, step["commands"])),
            read_commands=tuple(map(self._command, step["readCommands"])),
            webgpu=webgpu,
        )

    def _result(self, result: Any) -> RecordedResult:
        values = None if result["values"] is None else values_in(result, self.buffers)
        layout = None
        if texture := result["layout"]:
            texture_format = one_of(texture["format"], get_args(Format))
            lanes = one_of(texture["lanes"], (1, 4))
            layout = TextureLayout(texture_format, lanes, (_size(texture),), blocks=lanes > 1)
        decides = expect(result["readDecides"], bool)
        if values is not None and layout and layout.format.endswith("16f") and not decides:
            values = _as_halves(values)
        return RecordedResult(values, layout, optional(result["readError"], str), decides)

    def _program(self, program: Any) -> RecordedProgram:
        return RecordedProgram(
            source=self.sources[program["source"]],
            ok=expect(program["ok"], bool),
            log=expect(program["log"], str),
            purpose=one_of(program["purpose"], ("op", "read", "read-back")),
            first_step=expect(program["firstStep"], int),
            original=None if program["original"] is None else self.sources[program["original"]],
            clean=None if program["clean"] is None else self.sources[program["clean"]],
            refusals=_refusals(program["refusals"]),
        )

    def _command(self, command: Any) -> Command:
        if command["op"] == "read":
            return ReadTexture(expect(command["id"], int))
        if command["op"] == "create":
            return self._texture(command)
        return Draw(
            self.sources[command["vertex"]],
            self.sources[command["fragment"]],
            expect(command["target"], int),
            {name: expect(id_, int) for name, id_ in expect(command["samplers"], dict).items()},
            {
                name: tuple(np.frombuffer(self.buffers[index], np.float64).tolist())
                for name, index in expect(command["uniforms"], dict).items()
            },
        )

    def _texture(self, command: Any) -> CreateTexture:
        texture_format: Format = one_of(command["format"], get_args(Format))
        width, height = _size(command)
        data = None
        if command["data"] is not None:
            uploaded = np.frombuffer(self.buffers[command["data"]], element_type(texture_format))
            size = width * height * channels(texture_format)
            # WebGL ignores the rest of a longer array, and refuses a shorter one.
            data = uploaded[:size] if uploaded.size >= size else None
        return CreateTexture(expect(command["id"], int), width, height, texture_format, data)
