"""Sends a Graph to a tf.js release, and turns what was recorded into observations."""

import asyncio
import dataclasses
import difflib
import uuid
from collections.abc import AsyncGenerator, Mapping, Sequence
from typing import Any

from playground.core.errors import DeviceLimitError, EngineError, InvalidInputError, NoWebGLError
from playground.core.graph import Array, Graph, SetFlag, Setting
from playground.core.host import Host, Reply
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Program
from playground.core.repro import ShaderEdit
from playground.core.trace import Observation
from playground.engines.tfjs import versions
from playground.engines.tfjs.diagnosis import Diagnosis
from playground.engines.tfjs.plans import plans_of
from playground.engines.tfjs.recording import (
    NONSENSE,
    RecordedStep,
    Recording,
    expect,
    read_recording,
)
from playground.engines.tfjs.request import Request, check_options
from playground.engines.tfjs.segments import Segment, segments_finding, segments_of
from playground.gpu.profiles import Profile

# How long one statement or read may take before the release counts as hung.
PATIENCE_SECONDS = 90


class TfjsObserver:
    """Raises InvalidInputError for a release, flag or op that is not there."""

    def __init__(
        self,
        host: Host,
        version: str,
        profile: Profile,
        options: Mapping[str, Setting],
        edits: Sequence[ShaderEdit] = (),
    ) -> None:
        if not versions.is_local(version):
            versions.require_supported(version)
        check_options(options)
        self.renderer = ""
        self._host = host
        self._version = version
        self._name = "This tf.js build" if versions.is_local(version) else f"tf.js {version}"
        self._profile = profile
        self._options = options
        self._edits = edits

    async def observe(self, graph: Graph) -> AsyncGenerator[Observation, None]:
        segments = list(segments_of(graph))
        # The values of tensors that a later step needs, by id.
        carried: dict[int, Array] = {}
        for segment in segments:
            request = Request(segment.graph(carried), self._options, graph)
            recording = await self._record(request, segment)
            self.renderer = recording.renderer or "tf.js cpu backend"
            opening = list(request.findings)
            if len(segments) > 1 and segment is segments[0]:
                opening.append(segments_finding(segments))
            plans = plans_of(recording.steps)
            for index, step, plan in zip(segment.steps, recording.steps, plans, strict=True):
                seen = self._observation(graph, index, step)
                for tensor, values in zip(
                    graph.steps[index].results, seen.values or (), strict=False
                ):
                    if values.size == tensor.size:
                        carried[tensor.id] = values.astype(tensor.dtype, copy=False)
                for tensor in graph.dead_after(index):
                    carried.pop(tensor.id, None)
                findings, opening = (*opening, *seen.findings), []
                yield dataclasses.replace(
                    seen, findings=findings, plan=plan, storage=recording.storage
                )

    def _observation(self, graph: Graph, index: int, step: RecordedStep) -> Observation:
        call = graph.steps[index]
        diagnosis = Diagnosis(graph, self._profile, index, step)
        failure = diagnosis.failure()
        values = tuple(result.values for result in step.results if result.values is not None)
        layouts = tuple(result.layout for result in step.results if result.layout)
        return Observation(
            values=values if len(values) == len(call.results) and not failure else None,
            failure=failure,
            programs=_programs(index, call.op, step),
            draws=step.draws,
            units=step.units,
            kernels=step.kernels,
            layouts=layouts if len(layouts) == len(call.results) else (),
            findings=(*diagnosis.findings(), *self._unused_edits(index, step)),
        )

    async def _record(self, request: Request, segment: Segment) -> Recording:
        """Of the segment's own steps, numbered as in the whole Graph."""
        count = len(request.graph.steps)
        shift = segment.steps.stop - count
        edits = [
            dataclasses.replace(edit, step=edit.step - shift)
            for edit in self._edits
            if edit.step in segment.steps
        ]
        reply = await self._run(request, edits)
        if refusal := expect(reply.payload, dict).get("refusal"):
            raise self._refusal(expect(refusal, dict), request.graph)
        recording = read_recording(reply, count)
        steps = recording.steps[count - len(segment.steps) :]
        renumbered = (_renumbered(step, shift, segment.steps.start) for step in steps)
        return dataclasses.replace(recording, steps=tuple(renumbered))

    async def _run(self, request: Request, edits: Sequence[ShaderEdit]) -> Reply:
        run = uuid.uuid4().hex
        is_webgl1 = 1 in (self._profile.webgl, request.settings.get("WEBGL_VERSION"))
        payload = {
            **request.payload,
            "run": run,
            "version": self._version,
            "profile": self._profile.emulation,
            "webgl": 1 if is_webgl1 else None,
            "edits": [dataclasses.asdict(edit) for edit in edits],
            "patience": PATIENCE_SECONDS,
        }
        try:
            return await self._host.call("tfjs.run", payload, request.buffers)
        except asyncio.CancelledError:
            await self._host.call("tfjs.stop", {"run": run})
            raise

    def _unused_edits(self, index: int, step: RecordedStep) -> list[Finding]:
        message = "An edit was not applied: with these settings, its step has no such program."
        return [
            Finding(FindingKind.UNUSED_EDIT, message, step=index)
            for edit in self._edits
            if edit.step == index and edit.program >= len(step.programs)
        ]

    def _refusal(self, refusal: Mapping[str, Any], graph: Graph) -> Exception:
        match refusal:
            case {"kind": "release"} if versions.is_local(self._version):
                return InvalidInputError(
                    "The page no longer holds that tf.js build: pick it again."
                )
            case {"kind": "release", "known": list(known)}:
                return InvalidInputError(
                    f"{self._name} is not loaded. Fetch it, or choose from "
                    f"{', '.join(map(str, known))}."
                )
            case {"kind": "build", "problem": str(problem)}:
                return InvalidInputError(f"{self._name} cannot be loaded as tf.min.js: {problem}.")
            case {"kind": "flag", "name": str(name), "known": list(known)}:
                nearest = difflib.get_close_matches(name.upper(), map(str, known), 1, cutoff=0.8)
                hint = f" Did you mean {nearest[0]}?" if nearest else ""
                places = (s.position for s in graph.statements if _sets(s, name))
                return InvalidInputError(
                    f"{self._name} has no flag {name}.{hint}", next(places, None)
                )
            case {"kind": "op", "step": int(step)} if 0 <= step < len(graph.steps):
                call = graph.steps[step]
                what = f"tensor method {call.op}" if call.chained else f"tf.{call.op}"
                return InvalidInputError(f"{self._name} has no {what}.", call.position)
            case {"kind": "backend", "name": str(name), "problem": str(problem)}:
                message = f"{self._name} could not start its {name} backend"
                if self._profile.renders_float32 is False:
                    cause = f"{self._profile.name} (emulated) cannot render to float32 textures"
                    return DeviceLimitError(f"{message}: {cause}", FindingKind.RENDER_TARGET)
                return EngineError(f"{message}: {problem}")
            case {"kind": "no-webgl"}:
                return NoWebGLError("this browser gives no WebGL context")
        return EngineError(NONSENSE)


def _sets(statement: object, flag: str) -> bool:
    return isinstance(statement, SetFlag) and statement.name == flag


def _renumbered(step: RecordedStep, shift: int, first: int) -> RecordedStep:
    programs = (
        dataclasses.replace(program, first_step=max(first, program.first_step + shift))
        for program in step.programs
    )
    return dataclasses.replace(step, programs=tuple(programs))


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
