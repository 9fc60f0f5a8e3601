"""Finds kernels to move to the CPU so that the original passes, and none that it need not."""

from collections.abc import Awaitable, Callable, Collection
from typing import TypeAlias

from playground.core.graph import Graph
from playground.engines.tfjs.workarounds import CPU_KERNELS, cpu_kernels_code
from playground.tools.triage import changes
from playground.tools.triage.case import Case, is_large
from playground.tools.triage.outcome import Outcome
from playground.tools.triage.remedies import Remedy, RemedyKind
from playground.tools.triage.sketch import Sketch
from playground.tools.triage.trials import Variant

Kernels: TypeAlias = tuple[str, ...]
# Runs something with these kernels on the CPU.
Attempt: TypeAlias = Callable[[Kernels], Awaitable[Outcome]]


async def move_kernels(case: Case) -> None:
    """A large original is slow, so the search starts on the steps from its culprit on."""

    async def on_the_original(kernels: Kernels) -> Outcome:
        return await _try_original(case, kernels) if kernels else case.failure

    case.publish(status="Looking for kernels to move to the CPU")
    needed: Kernels = ()
    if is_large(case.graph) and (tail := _tail(case)):
        needed = await _search(lambda kernels: case.trials.run(tail, _moving(kernels)), ())
    await _search(on_the_original, needed)


async def _search(attempt: Attempt, needed: Kernels) -> Kernels:
    """Adds the nearest suspects until it passes, then takes back all that it can."""
    moved = needed
    while not (outcome := await attempt(moved)).passed:
        unmoved = (_without(step, moved) for step in outcome.suspects)
        if not (more := next(filter(None, unmoved), None)):
            return ()
        moved += more
    for kernel in _without(moved, needed):
        if (await attempt(fewer := _without(moved, [kernel]))).passed:
            moved = fewer
    return moved


async def _try_original(case: Case, kernels: Kernels) -> Outcome:
    case.publish(status=f"Trying {', '.join(kernels)} on the CPU")
    function = (await case.trials.host.call("tfjs.moveToCpu", {})).payload
    code = cpu_kernels_code(function, kernels)
    is_program = case.graph.is_recorded
    outcome = await (case.run_below(code) if is_program else case.run_original(_moving(kernels)))
    if case.is_pass(outcome):
        case.offer(Remedy(RemedyKind.CPU_KERNELS, code, outcome.drift, kernels=kernels))
    return outcome


def _moving(kernels: Kernels) -> Variant:
    return Variant(settings={CPU_KERNELS: ",".join(kernels)} if kernels else {})


def _without(kernels: Kernels, gone: Collection[str]) -> Kernels:
    return tuple(name for name in dict.fromkeys(kernels) if name not in gone)


def _tail(case: Case) -> Graph | None:
    """The culprit and all that it feeds, with their other inputs uploaded; if that is small."""
    step = case.failure.culprit
    if step is None or case.graph.steps[step].is_opaque:
        return None
    sketch = Sketch.of(case.graph, step)
    graph = changes.apart(sketch, sketch.offspring(sketch.target), case.failure.values).graph
    return None if is_large(graph) else graph
