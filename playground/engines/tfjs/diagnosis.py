"""What a recorded step means: its failure, if any, and its findings."""

import dataclasses
import difflib
import re
from collections.abc import Iterator, Sequence

from playground.core.graph import Graph, Tensor
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Program, Verdict
from playground.core.repro import ShaderEdit
from playground.core.trace import Failure, Observation
from playground.engines.tfjs.plans import plans_of
from playground.engines.tfjs.recording import RecordedProgram, RecordedStep, Recording
from playground.glsl import driver_log
from playground.gpu.profiles import Profile
from playground.tensor import ops

_TOO_LARGE = re.compile(r"Requested texture size .* greater than .*\[(\d+)x\d+\]")
_TOO_MANY_TEXTURES = re.compile(r"MAX_TEXTURE_IMAGE_UNITS|textureUnit must be|too many .*sampler")
_NO_KERNEL = re.compile(
    r"'(\w+)' not (?:registered for backend|yet implemented)"
    r"|(\w+) for [\w -]+ tensors not yet supported|wasm backend (\w+) does not support"
)
_MAX_QUOTED = 400


def observations(
    graph: Graph,
    profile: Profile,
    steps: Sequence[RecordedStep],
    first: int,
    edits: Sequence[ShaderEdit],
) -> Iterator[Observation]:
    """Of the Graph's steps from `first` on."""
    # WebGPU throws nothing, so tf.js goes on with whatever was in a failed step's buffer.
    void: set[Tensor] = set()
    for index, (step, plan) in enumerate(zip(steps, plans_of(steps), strict=True), first):
        seen, call = _Diagnosis(graph, profile, index, step).observation(edits), graph.steps[index]
        if (seen.failure and step.backend == "webgpu") or not void.isdisjoint(call.inputs):
            void.update(call.results)
            seen = dataclasses.replace(seen, values=None)
        yield dataclasses.replace(seen, plan=plan)


@dataclasses.dataclass(frozen=True)
class _Diagnosis:
    graph: Graph
    profile: Profile
    index: int
    step: RecordedStep

    def observation(self, edits: Sequence[ShaderEdit]) -> Observation:
        step, call = self.step, self.graph.steps[self.index]
        webgpu = step.webgpu.observation(call.op)
        failure = webgpu.failure or self._failure()
        values = tuple(result.values for result in step.results if result.values is not None)
        layouts = tuple(result.layout for result in step.results if result.layout)
        programs = (*_programs(self.index, call.op, step), *webgpu.programs)
        found = (
            *self._of_programs(),
            *webgpu.findings,
            *self._of_limits(),
            *self._of_results(),
            *self._of_edits(edits, len(programs)),
        )
        return Observation(
            values=values if len(values) == len(call.results) and not failure else None,
            failure=failure,
            programs=programs,
            draws=step.draws + webgpu.draws,
            units=step.units,
            kernels=step.kernels,
            storage=step.storage,
            backend="webgl" if step.is_on_webgl else step.backend,
            layouts=layouts if len(layouts) == len(call.results) else (),
            findings=tuple(dataclasses.replace(finding, step=self.index) for finding in found),
        )

    def _failure(self) -> Failure | None:
        for program in self.step.programs:
            if not program.ok and program.purpose != "read-back":
                return _build_failure(program)
        if self.step.refusals:
            cause = self.step.refusals[0].message.rstrip(".")
            return Failure(Verdict.LIMIT, f"does not fit the device. {cause}")
        if (error := self._error()) is None:
            return None
        is_limit = _TOO_LARGE.search(error) or _TOO_MANY_TEXTURES.search(error)
        verb = "made tf.js throw" if self.step.error is not None else "could not be read"
        verdict = Verdict.LIMIT if is_limit else Verdict.ENGINE_ERROR
        return Failure(verdict, f"{verb}: {_quote(error)}", error)

    def _error(self) -> str | None:
        reads = (result.read_error for result in self.step.results if result.read_decides)
        return next((error for error in (self.step.error, *reads) if error is not None), None)

    def _of_programs(self) -> Iterator[Finding]:
        for index, program in enumerate(self.step.programs):
            yield from (dataclasses.replace(found, program=index) for found in program.refusals)
            if program.clean is not None:
                yield self._collision(index, program, program.clean)
            if not program.ok and _TOO_MANY_TEXTURES.search(program.log):
                yield Finding(FindingKind.TEXTURE_UNITS, _quote(program.log) + ".", program=index)
            elif not program.ok and program.purpose != "read-back":
                errors = driver_log.findings(Program("", program.source, False, program.log))
                yield from (dataclasses.replace(found, program=index) for found in errors)

    def _of_limits(self) -> Iterator[Finding]:
        of_programs = {refusal for program in self.step.programs for refusal in program.refusals}
        yield from (
            found for found in dict.fromkeys(self.step.refusals) if found not in of_programs
        )
        if match := _NO_KERNEL.search(self._error() or ""):
            kernel = next(filter(None, match.groups()))
            message = f"This release's {self.step.backend} backend has no {kernel} kernel for this."
            yield Finding(FindingKind.NO_KERNEL, message)
        if match := _TOO_LARGE.search(self._error() or ""):
            emulated = int(match[1]) == self.profile.max_texture_size
            whose = f" That is the limit of {self.profile.name} (emulated)." if emulated else ""
            advice = "Use smaller tensors, or a flag that selects another kernel."
            yield Finding(
                FindingKind.TEXTURE_SIZE, f"{match[0]}.{whose} {advice}", emulated=emulated
            )

    def _of_results(self) -> Iterator[Finding]:
        step, call = self.step, self.graph.steps[self.index]
        for result in step.results:
            if result.values is None and not result.read_decides:
                cause = _quote(result.read_error or "a second run did not make it")
                message = f"{self._label(self.index)} could not be read back, and is not judged"
                yield Finding(FindingKind.READ_BACK, f"{message}: {cause}.", call.position.line)
        if call.is_opaque or step.backend == "wasm":
            return
        group = ops.find(call.op, chained=call.chained).group
        computes = bool(call.inputs) or group not in ("Creation", "Random")
        if step.results and computes and not (step.draws or step.webgpu.dispatches or step.is_view):
            message = f"{self._label(self.index)} drew nothing: tf.js ran no shader for it."
            yield Finding(FindingKind.NO_DRAWS, message, call.position.line)

    def _of_edits(self, edits: Sequence[ShaderEdit], programs: int) -> Iterator[Finding]:
        message = "An edit was not applied: with these settings, its step has no such program."
        for edit in edits:
            if edit.step == self.index and edit.program >= programs:
                yield Finding(FindingKind.UNUSED_EDIT, message)

    def _collision(self, index: int, program: RecordedProgram, clean: str) -> Finding:
        this, first = self._label(self.index), self._label(program.first_step)
        used, wanted = program.source.splitlines(), clean.splitlines()
        diff = difflib.unified_diff(
            used, wanted, f"cached for {first}", f"generated for {this}", lineterm=""
        )
        differs = (
            n for n, pair in enumerate(zip(used, wanted, strict=False), 1) if len({*pair}) > 1
        )
        return Finding(
            FindingKind.CACHE_COLLISION,
            f"{this} reused the program of {first}, though a clean backend generates other "
            "source for it: two different shaders share one cache key.",
            line=next(differs, None),
            program=index,
            detail="\n".join(diff),
        )

    def _label(self, index: int) -> str:
        call = self.graph.steps[index]
        name = self.graph.names[call.results[0].id] if call.results else call.op
        return f"{name} ({call.op}, line {call.position.line})"


def unemulated(recording: Recording, profile: Profile) -> Iterator[Finding]:
    if profile.as_device() != "native" and not any(step.is_on_webgl for step in recording.steps):
        message = f"The device ({profile.name}) was not emulated: a profile applies to WebGL alone."
        yield Finding(FindingKind.NOT_EMULATED, message)


def _programs(index: int, op: str, step: RecordedStep) -> tuple[Program, ...]:
    return tuple(
        Program(
            op=op if program.purpose == "op" else "dataSync",
            source=program.source,
            ok=program.ok,
            log=program.log,
            shared_with=program.first_step if program.first_step < index else None,
            read_back=program.purpose == "read-back",
            original=program.original,
        )
        for program in step.programs
    )


def _build_failure(program: RecordedProgram) -> Failure:
    subject = "has a shader that" if program.purpose == "op" else "is read by a shader that"
    if program.refusals:
        refusal = program.refusals[0]
        verdict = Verdict.of_refusal(refusal.kind)
        return Failure(verdict, f"{subject} the device refuses. {refusal.message.rstrip('.')}")
    verdict = Verdict.LIMIT if _TOO_MANY_TEXTURES.search(program.log) else Verdict.COMPILE_ERROR
    errors = [line for line in program.log.splitlines() if "ERROR" in line]
    cause = _quote(errors[0] if errors else program.log) or "the driver gave no log"
    return Failure(verdict, f"{subject} does not compile: {cause}")


def _quote(text: str) -> str:
    line = " ".join(text.split()).rstrip(".")
    return line if len(line) <= _MAX_QUOTED else line[:_MAX_QUOTED] + "…"
