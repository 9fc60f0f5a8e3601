"""The kernels that an app ran somewhere else, as a Trace."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from playground.core.cost import check_limits
from playground.core.errors import EngineError, InvalidInputError
from playground.core.graph import Given, Graph, Read, Statement, Witness
from playground.core.kinds import FindingKind
from playground.core.limits import MAX_STEPS
from playground.core.report import Finding, Verdict
from playground.core.trace import Observation, Observed, Stop, Trace
from playground.engines.tfjs.transcript import Steps, place_in_app, read_steps
from playground.gpu.profiles import Profile
from playground.sources.program.kernels import Kernel, Transcript, graph_of, with_given
from playground.sources.script.builder import UniqueNames

_MOST_OUTPUTS = 32
_NO_KERNEL = (
    "The page ran no kernel of tf.js. It may wait for a click (use --headed) or a camera (use"
    " --camera FILE), have failed to load its model or its scripts, or have needed longer than"
    " --timeout. With a script tag, capture.js must come before tf.js."
)


def captured_trace(
    recordings: Sequence[Any],
    buffers: Sequence[memoryview],
    profile: Profile,
    errors: Sequence[str],
) -> Trace:
    """`errors` are those of capture.js itself."""
    try:
        parts = list(_parts(recordings, buffers))
    except EngineError:
        raise InvalidInputError("This capture is damaged: its steps make no sense.") from None
    events = [event for part in parts for event in _within_budget(part.events)]
    graph, refusals = graph_of(Transcript(tuple(events), {}))
    if not graph.steps:
        raise InvalidInputError(_broke(errors[0]) if errors else _NO_KERNEL)
    check_limits(graph)
    observations: list[Observation] = []
    for part in parts:
        observations += part.observe(graph, profile, first=len(observations))
    kernels = [event for event in events if isinstance(event, Kernel)]
    for index in refusals:
        if kernels[index].threw and not observations[index].programs:
            observations[index] = Observation(None)
    twins = {
        index: Given(kernel.twin, Witness.CPU_BACKEND)
        for index, (kernel, call) in enumerate(zip(kernels, graph.steps, strict=True))
        if call.is_opaque and kernel.twin and len(kernel.twin) == len(call.results)
    }
    notes = list(_notes(recordings, kernels, errors))
    misuse = refusals.get(len(kernels) - 1) if kernels[-1].threw else None
    renderer = next(filter(None, (part.recording.renderer for part in parts)), "")
    stop = Stop(None, " ".join(note.message for note in notes)) if notes else None
    return Trace(
        _with_outputs(with_given(graph, twins)),
        Observed(renderer, tuple(observations)),
        Stop(Verdict.INVALID, misuse.message, misuse.position) if misuse else stop,
        tuple(notes),
    )


def _parts(recordings: Sequence[Any], buffers: Sequence[memoryview]) -> Iterator[Steps]:
    """The page's engine and each worker's follow one another, as if they were one."""
    steps = tensors = 0
    for recording in recordings:
        part = read_steps(recording, buffers, place_in_app, MAX_STEPS - steps, first_id=tensors)
        steps, tensors = steps + len(part.recording.steps), tensors + len(part.tensors)
        yield part


def _within_budget(events: Sequence[Kernel | Statement]) -> Iterator[Kernel | Statement]:
    """Past the memory budget a step has no values, so there is nothing to compute for it."""

    def is_empty(event: Kernel | Statement) -> bool:
        return not isinstance(event, Kernel) or all(values is None for values in event.values)

    tail = list(itertools.takewhile(is_empty, reversed(events)))[::-1]
    lost = next((n for n, e in enumerate(tail) if isinstance(e, Kernel) and e.results), len(tail))
    yield from events[: len(events) - len(tail) + lost]
    for event in tail[lost:]:
        if isinstance(event, Kernel):
            yield Kernel(event.name or "tensor", {}, {}, event.position, is_plain=False)


def _broke(error: str) -> str:
    return f"Part of the app's run is missing, since capture.js failed: {error.rstrip('.')}."


def _notes(
    recordings: Sequence[Any], kernels: Sequence[Kernel], errors: Sequence[str]
) -> Iterator[Finding]:
    """What of the app's run the verdict does not cover."""
    if errors:
        yield Finding(FindingKind.NOT_RECORDED, _broke(errors[0]))
    if sum(len(recording["steps"]) for recording in recordings) > MAX_STEPS:
        message = f"Only the capture's first {MAX_STEPS:,} steps are judged."
        yield Finding(FindingKind.STEP_LIMIT, message)
    elif any(recording.get("ending") == "kernels" for recording in recordings):
        message = "The recording stopped at its limit: whatever the app ran later is not judged."
        yield Finding(FindingKind.STEP_LIMIT, message)
    if any(kernel.name == "shaders" for kernel in kernels):
        message = "Some shaders ran outside any kernel that can be recorded, as all do before 1.7:"
        yield Finding(FindingKind.NOT_RECORDED, f"{message} their values are not judged.")
    if lost := sum(not (k.is_plain or k.results or k.inputs or k.attrs) for k in kernels):
        message = f"The last {lost:,} steps were past the memory budget, and are unjudged."
        yield Finding(FindingKind.NOT_RECORDED, message)


def _with_outputs(graph: Graph) -> Graph:
    """An app has no variables to go by, so its outputs are what it read."""
    read = dict.fromkeys(each.tensor for each in graph.statements if isinstance(each, Read))
    names = UniqueNames(())
    latest = list(read)[-_MOST_OUTPUTS:]
    return replace(graph, outputs={names.claim(graph.names[t.id]): t for t in latest})
