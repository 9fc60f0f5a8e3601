"""What `static/frame/webgpu.js` saw of a WebGPU device, whichever library drove it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from playground.core.errors import DeviceLimitError, EngineError
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Program, Verdict
from playground.core.trace import Failure, Observation
from playground.glsl import driver_log

NO_F16 = "This browser's WebGPU has no shader-f16, which float16 arithmetic needs."
_PAST_LIMIT = re.compile(r"(exceeds|larger than|greater than) (the )?max", re.IGNORECASE)
_ENABLES_F16 = re.compile(r"^[^\S\n]*enable\b[^;]*\bf16\b", re.MULTILINE)
_MAX_QUOTED = 400


def no_webgpu() -> DeviceLimitError:
    """For where `navigator.gpu` is missing, or gives no adapter."""
    return DeviceLimitError(
        "This browser has no WebGPU, or gives it no adapter. It needs a page on https or "
        "localhost and, in Chrome on Linux, --enable-unsafe-webgpu. Or choose another backend.",
        FindingKind.NO_WEBGPU,
    )


@dataclass(frozen=True)
class Work:
    """What one step asked of the device."""

    programs: tuple[Program, ...] = ()
    dispatches: int = 0
    # What the browser refused, apart from shaders.
    errors: tuple[str, ...] = ()
    # The browser refused a whole command buffer, perhaps for another step: the values mean nothing.
    is_discarded: bool = False
    has_f16: bool = False

    def observation(self, op: str) -> Observation:
        """All but the values, and the findings' `step`."""
        return Observation(
            None,
            self._failure(),
            tuple(replace(program, op=op) for program in self.programs),
            self.dispatches,
            findings=tuple(self._findings()),
            backend="webgpu",
        )

    def _failure(self) -> Failure | None:
        for program in (each for each in self.programs if not each.ok):
            if self._lacks_f16(program):
                return Failure(Verdict.LIMIT, "has a shader that needs shader-f16")
            errors = [entry for entry in driver_log.parse(program.log) if entry.is_error]
            if not errors:
                return _refused(program.log)
            cause = f"line {errors[0].line}: {_quote(errors[0].text)}"
            return Failure(Verdict.COMPILE_ERROR, f"has a shader that does not compile: {cause}")
        return _refused(self.errors[0]) if self.errors else None

    def _findings(self) -> Iterator[Finding]:
        for index, program in enumerate(self.programs):
            if self._lacks_f16(program):
                yield Finding(FindingKind.SHADER_F16, NO_F16, program=index)
            elif not program.ok:
                yield from (replace(each, program=index) for each in driver_log.findings(program))

    def _lacks_f16(self, program: Program) -> bool:
        return not (program.ok or self.has_f16) and bool(_ENABLES_F16.search(program.source))


@dataclass(frozen=True)
class Watch:
    renderer: str
    # By index. A step that was never entered is missing.
    steps: Mapping[int, Work]


def read_watch(report: Any) -> Watch:
    """The report may have any form at all, so call this within `as_nonsense`."""
    if report["loss"] is not None:
        raise EngineError("the WebGPU device was lost: the GPU was reset or ran out of memory")
    return Watch(
        f"WebGPU ({report['adapter'] or 'an unnamed adapter'})",
        {int(step["index"]): _work(step, report) for step in report["steps"]},
    )


def _work(step: Any, report: Any) -> Work:
    return Work(
        tuple(_program(report["shaders"][number], step["index"]) for number in step["shaders"]),
        int(step["dispatches"]),
        tuple(map(str, step["errors"])),
        bool(step["isDiscarded"]),
        bool(report["hasF16"]),
    )


def _program(shader: Any, step: int) -> Program:
    first, original = int(shader["firstStep"]), shader["original"]
    return Program(
        "",
        str(shader["source"]),
        bool(shader["ok"]),
        str(shader["log"]),
        shared_with=first if 0 <= first < step else None,
        original=None if original is None else str(original),
        language="wgsl",
    )


def _refused(error: str) -> Failure:
    verdict = Verdict.LIMIT if _PAST_LIMIT.search(error) else Verdict.ENGINE_ERROR
    return Failure(verdict, f"is refused by WebGPU: {_quote(error)}", error)


def _quote(text: str) -> str:
    """The browser's later lines only say which call it was in."""
    return text.strip().partition("\n")[0].rstrip(".")[:_MAX_QUOTED]
