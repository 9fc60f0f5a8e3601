"""Runs a program on a release, and turns the kernels that it ran into a Trace."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from playground.core import limits
from playground.core.cost import check_limits
from playground.core.errors import InvalidInputError, PastLimitError
from playground.core.graph import Array, Given, Graph, SetBackend, SetFlag, Settings, Witness
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Verdict
from playground.core.repro import Repro
from playground.core.trace import Observation, Observed, Stop, Trace
from playground.engines.tfjs.diagnosis import unemulated
from playground.engines.tfjs.frame import Frame
from playground.engines.tfjs.request import check_options, overridden, settings_payload
from playground.engines.tfjs.transcript import ProgramRecording, read_program, read_twins
from playground.sources.program.ending import (
    MAX_RECORDED_ELEMENTS,
    STALLED_SECONDS,
    EndingKind,
    missing_file,
)
from playground.sources.program.expectations import Expectations
from playground.sources.program.kernels import graph_of, with_given
from playground.sources.program.text import ProgramText
from playground.sources.script.variables import require_all_used, tensor_arguments

# Each backend draws its own numbers for these.
_RANDOM_KERNELS = ("multinomial",)
_UNSUPPORTED = re.compile(r"not registered|not (yet )?(implemented|supported)", re.IGNORECASE)


async def record(
    frame: Frame, repro: Repro, inputs: Mapping[str, Array], *, edits_custom_only: bool = False
) -> Trace:
    check_options(repro.options)
    text = ProgramText.of(repro.source)
    words = set(re.findall(r"[\w$]+", text.code))
    require_all_used({name: array for name, array in inputs.items() if name not in words})
    buffers: list[bytes | memoryview] = []
    task = {**_task(text, repro, inputs, buffers), "editsCustomOnly": edits_custom_only}
    try:
        reply = await frame.run(task, buffers, repro.edits)
        run = _Run(frame, text, read_program(reply, text), repro)
        await run.consult_cpu_backend()
    finally:
        await frame.stop()
    return run.trace()


def _task(
    text: ProgramText, repro: Repro, inputs: Mapping[str, Array], buffers: list[bytes | memoryview]
) -> dict[str, Any]:
    """For `static/program/main.js`."""

    def sent(data: bytes) -> int:
        buffers.append(data)
        return len(buffers) - 1

    implied = {"backend": "webgpu"} if text.defaults_to_webgpu else {}
    tensors = {name: tensor_arguments(name, array) for name, array in inputs.items()}
    return {
        "task": "program",
        **settings_payload({**implied, **repro.options}, text.code),
        "code": text.code,
        "markup": text.markup,
        "files": {path: sent(data) for path, data in repro.files.items()},
        "inputs": {
            name: {"shape": shape, "dtype": dtype, "buffer": sent(data.values.tobytes())}
            for name, (data, shape, dtype) in tensors.items()
        },
        "limits": {
            "steps": limits.MAX_STEPS,
            "elements": limits.MAX_ELEMENTS,
            "recordedElements": MAX_RECORDED_ELEMENTS,
            "multiplyAdds": limits.MAX_MULTIPLY_ADDS,
            "seconds": STALLED_SECONDS,
        },
    }


class _Run:
    def __init__(
        self, frame: Frame, text: ProgramText, recorded: ProgramRecording, repro: Repro
    ) -> None:
        self._frame, self._text, self._recorded, self._repro = frame, text, recorded, repro
        self._graph, self._refusals = graph_of(recorded.transcript)
        check_limits(self._graph)
        self._observations = list(recorded.steps.observe(self._graph, frame.profile, repro.edits))
        self._given: dict[int, Given] = {}
        # The steps that threw because they were called wrongly. Those are no fault of a backend.
        self._misused: set[int] = set()

    async def consult_cpu_backend(self) -> None:
        """It judges the opaque steps, and tells whether a kernel that threw was misused."""
        steps = self._recorded.steps.recording.steps
        threw = {
            index
            for index, (step, seen) in enumerate(zip(steps, self._observations, strict=True))
            if step.error is not None
            and seen.failure
            and seen.failure.verdict is Verdict.ENGINE_ERROR
            and not _UNSUPPORTED.search(step.error)
        }
        self._misused = threw & self._refusals.keys()
        opaque = {
            index
            for index, call in enumerate(self._graph.steps)
            if call.is_opaque and call.results and steps[index].backend != "cpu"
            if call.op.lower() not in _RANDOM_KERNELS
        }
        asked = sorted((opaque | threw) - self._misused)
        twins = read_twins(await self._frame.twins(asked)) if asked else []
        for index, values in zip(asked, twins, strict=False):
            results = self._graph.steps[index].results
            if values is None and index in threw:
                self._misused.add(index)
            elif index in opaque and values and len(values) == len(results):
                self._given[index] = Given(values, Witness.CPU_BACKEND)

    def trace(self) -> Trace:
        stop, notes = self._outcome()
        expectations = Expectations(self._graph, self._recorded.transcript.kernels)
        for expectation in self._text.expectations():
            try:
                expectations.add(expectation)
            except InvalidInputError as error:
                # If the program threw first, that is the reason.
                has_failed = any(seen.failure for seen in self._observations)
                if not (stop or has_failed):
                    stop = Stop(Verdict.INVALID, error.message, error.position)
        observations = (
            Observation(None) if index in self._misused else seen
            for index, seen in enumerate(self._observations)
        )
        recording = self._recorded.steps.recording
        return Trace(
            with_given(self._graph, expectations.over(self._given)),
            Observed(recording.renderer, tuple(observations)),
            stop,
            (
                *notes,
                *_overridden(self._graph, self._repro.options),
                *unemulated(recording, self._frame.profile),
            ),
            self._recorded.console,
        )

    def _outcome(self) -> tuple[Stop | None, Sequence[Finding]]:
        ending, steps = self._recorded.ending, len(self._graph.steps)
        notes = [Finding(FindingKind.MISSING_FILE, missing_file(a)) for a in ending.missing_files]
        said = ending.explain(self._text, self._frame.name, steps)
        for refusal in self._refusals.values():
            if isinstance(refusal, PastLimitError):
                return Stop(Verdict.INVALID, refusal.message, refusal.position), notes
        if ending.is_cut_short:
            return Stop(None, said), [Finding(FindingKind.STEP_LIMIT, said), *notes]
        if ending.kind is EndingKind.DONE:
            return None if steps else Stop(Verdict.INVALID, said, self._text.position(1)), notes
        if ending.step is not None and ending.step not in self._misused:
            return Stop(Verdict.ENGINE_ERROR, said, ending.position, ending.step), notes
        if ending.step in self._refusals:
            said = self._refusals[ending.step].message
        is_mistake = ending.name in ("ReferenceError", "TypeError") or not steps
        if (ending.was_survived or ending.kind is EndingKind.WAITING) and not is_mistake:
            return None, [Finding(FindingKind.EXCEPTION, said, ending.position.line), *notes]
        return Stop(Verdict.INVALID, said, ending.position, lists_names=ending.lacks_names), notes


def _overridden(graph: Graph, options: Settings) -> Iterator[Finding]:
    settings = (each for each in graph.statements if isinstance(each, SetFlag | SetBackend))
    return iter(dict.fromkeys(filter(None, (overridden(each, options) for each in settings))))
