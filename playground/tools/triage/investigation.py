"""One triage from start to end. After every finding, it publishes all that it has."""

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from playground.core.errors import EngineError
from playground.core.graph import Array, Graph, Settings
from playground.core.host import Host
from playground.core.report import Report, Verdict
from playground.core.repro import Repro
from playground.engines import engine_named
from playground.engines.tfjs import versions
from playground.engines.tfjs.workarounds import PACKING, UNPACKED
from playground.run import run
from playground.tools.triage import workarounds
from playground.tools.triage.fault import INT_LITERAL
from playground.tools.triage.nearest import nearest_passing
from playground.tools.triage.result import Triage, settings_text
from playground.tools.triage.scripts import Printer
from playground.tools.triage.shrink import Shrinker
from playground.tools.triage.sketch import Sketch
from playground.tools.triage.timeline import Release, came_in
from playground.tools.triage.trials import Outcome, Trials

DEFAULT_SECONDS = 120.0
# Shrinking leaves this share of the time to the other questions, and gets what they leave.
_SHRINKING_SHARE = 0.6
# Past these, a reduced script is asked first, and the original only confirms.
_LARGE_ELEMENTS, _LARGE_STEPS = 10**6, 100


async def triage(
    repro: Repro,
    host: Host,
    *,
    inputs: Mapping[str, Array] | None = None,
    seconds: float = DEFAULT_SECONDS,
    brief: bool = False,
    on_progress: Callable[[Triage], None] = lambda _: None,
) -> Triage:
    """Returns what it has when the time is up. Cancel the task to stop it sooner.

    A `brief` triage, as in a hunt, skips unlikely flags and all releases but those up to the fix,
    and does not keep the script's names.
    """
    start = asyncio.get_running_loop().time()
    investigation = None
    try:
        async with asyncio.timeout(seconds):
            report = await run(repro, host, inputs=inputs)
            if report.graph is None or not report.verdict.failed or repro.edits:
                return Triage(repro, report, _why_not(repro, report), complete=True)
            investigation = _Investigation(repro, report, report.graph, host, brief, on_progress)
            await investigation.proceed(start + _SHRINKING_SHARE * seconds)
            return replace(investigation.found, status="", complete=True)
    except TimeoutError:
        if investigation is None:
            raise EngineError(f"The run timed out after {seconds:g} s.") from None
        status = f"The {seconds:g} seconds ran out; this is the best so far."
        return replace(investigation.found, status=status)


def _why_not(repro: Repro, report: Report) -> str:
    if not report.verdict.failed:
        return "There is nothing to triage: the repro passes."
    if report.verdict is Verdict.INVALID:
        return "There is nothing to triage: the input is invalid."
    if repro.edits:
        return "An edited shader fits one script only. Undo the edits to triage."
    return "A log or a shader cannot be varied. To triage this, give the script that led to it."


def _elements(graph: Graph) -> int:
    return sum(tensor.size for call in graph.steps for tensor in call.results)


def _is_large(graph: Graph) -> bool:
    return _elements(graph) > _LARGE_ELEMENTS or len(graph.steps) > _LARGE_STEPS


def _size_of(graph: Graph) -> str:
    counts = {"step": len(graph.steps), "element": _elements(graph)}
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())


@dataclass(frozen=True)
class _Cure:
    engine: str | None = None
    settings: Settings | None = None


class _Investigation:
    def __init__(
        self,
        repro: Repro,
        report: Report,
        graph: Graph,
        host: Host,
        brief: bool,
        on_progress: Callable[[Triage], None],
    ) -> None:
        self.found = Triage(
            repro,
            report,
            smallest=repro.source,
            smallest_message=report.message,
            smallest_size=_size_of(graph),
        )
        self._repro, self._graph, self._host = repro, graph, host
        self._engine = engine_named(repro.engine)
        self._brief, self._on_progress = brief, on_progress
        self._trials = Trials(repro, host)
        self._printer = Printer(repro)
        self._failure = Outcome.of(report)
        failing = self._failure.failing_step
        self._step = len(graph.steps) - 1 if failing is None else failing
        self._whole = Sketch.of(graph, self._step)
        if brief:
            self._whole = replace(self._whole, names={})
        self._shrinker = Shrinker(self._whole, self._failure, self._has_fault)
        # Whatever cures the original must cure a smaller script too, or that has another fault.
        self._cures: list[_Cure] = []
        # The script nearest to the original that is quick to run: it has the same history.
        self._stand_in = graph

    async def proceed(self, pause_shrinking_at: float) -> None:
        self._publish(status="Shrinking")
        await self._printer.prepare(self._trials)
        self._show_smallest(self._shrinker.best, self._failure)
        is_smallest = True
        try:
            async with asyncio.timeout_at(pause_shrinking_at):
                await self._shrink()
        except TimeoutError:
            is_smallest = False
        else:
            await self._find_nearest()
        await self._find_workarounds()
        if self._engine.release:
            await self._try_shim()
            await self._try_cpu()
            await self._try_releases()
        if not await self._is_cured(self._shrinker.best):
            self._shrinker = Shrinker(self._whole, self._failure, self._has_fault)
            self._show_smallest(self._shrinker.best, self._failure)
            is_smallest = False
        if not is_smallest:
            await self._shrink()
            await self._find_nearest()

    def _publish(self, **fields: Any) -> None:
        self.found = replace(self.found, runs=1 + self._trials.count, **fields)
        self._on_progress(self.found)

    async def _shrink(self) -> None:
        self._publish(status="Shrinking")
        lent = (self._graph.steps[step].results for step in self._failure.lenders)
        makers = self._whole.makers
        await self._shrinker.shrink(makers[t.id] for made in lent for t in made if t.id in makers)

    async def _has_fault(self, sketch: Sketch) -> tuple[bool, Outcome]:
        outcome, fault = await self._trials.run(sketch.graph), self._failure.fault
        self._publish()
        is_same = fault and fault.persists_in(outcome.fault)
        if not is_same or outcome.failing_step not in (None, sketch.target_step):
            return False, outcome
        if not await self._is_cured(sketch):
            return False, outcome
        if _is_large(self._stand_in):
            self._stand_in = sketch.graph
        self._show_smallest(sketch, outcome)
        return True, outcome

    async def _is_cured(self, sketch: Sketch) -> bool:
        for cure in self._cures:
            cured = await self._trials.run(sketch.graph, engine=cure.engine, settings=cure.settings)
            if cured.verdict.failed:
                return False
        return True

    def _show_smallest(self, sketch: Sketch, outcome: Outcome) -> None:
        if script := self._printer.script(sketch):
            self._publish(
                smallest=script,
                smallest_message=re.sub(r" on line \d+", "", outcome.message, count=1),
                smallest_size=_size_of(sketch.graph),
                nearest_passing=None,
                nearest_change=None,
            )

    async def _find_nearest(self) -> None:
        self._publish(status="Looking for the nearest passing script")
        change = await nearest_passing(self._shrinker.best, self._shrinker.outcome, self._trials)
        if change and (script := self._printer.script(change.sketch)):
            self._publish(nearest_passing=script, nearest_change=change.description)

    async def _find_workarounds(self) -> None:
        listed = self._engine.workarounds(
            workarounds.settings_in_force(self._repro, self._graph), long_shots=not self._brief
        )
        if self._brief and UNPACKED in listed:
            unpacked = await self._trials.run(self._graph, settings=UNPACKED)
            if unpacked.verdict.failed:
                listed = [settings for settings in listed if settings not in PACKING]
        await self._try_settings(listed)
        if not (self.found.workarounds or self._brief):
            await self._try_settings(self._engine.combinations(self.found.tried))
        self._cures += [_Cure(settings=settings) for settings in self.found.workarounds[:1]]

    async def _try_settings(self, listed: Sequence[Settings]) -> None:
        for settings in listed:
            self._publish(status=f"Trying {settings_text(settings)}")
            outcome = await self._trials.run(self._stand_in, settings=settings)
            if outcome.verdict is Verdict.INVALID:
                continue
            self._publish(tried=(*self.found.tried, settings))
            if not outcome.verdict.failed and self._works(
                await self._trials.run(self._graph, settings=settings)
            ):
                self._publish(workarounds=(*self.found.workarounds, settings))

    def _works(self, outcome: Outcome) -> bool:
        """The original passes, and its failing step has not just moved to the CPU."""
        is_upload = not self._graph.steps[self._step].inputs
        return outcome.passes(self._step) and (is_upload or self._step in outcome.drew)

    async def _try_shim(self) -> None:
        if self._failure.fault and self._failure.fault.symptom == INT_LITERAL:
            self._publish(status="Trying the shaderSource shim")
            shimmed = Trials(self._repro, workarounds.ShimmedHost(self._host))
            if self._works(await shimmed.run(self._graph)):
                self._publish(shim=(await self._host.call("tfjs.shim", {})).payload)

    async def _try_cpu(self) -> None:
        self._publish(status="Trying the cpu backend")
        outcome = await self._trials.run(self._graph, settings={"backend": "cpu"})
        self._publish(cpu_verdict=outcome.verdict)

    async def _try_releases(self) -> None:
        """Later ones first, since the fix matters most. A user's build has no place among them."""
        own = self._repro.engine.removeprefix("tfjs@")
        loadable = (await self._host.call("tfjs.releases", {})).payload
        listed = sorted((v for v in loadable if not versions.is_local(v)), key=versions.order)
        later = listed[listed.index(own) + 1 :] if own in listed else []
        earlier = [version for version in reversed(listed) if version not in later]
        self._publish(releases_of="original" if self._stand_in is self._graph else "reduced")
        for version in later if self._brief else later + earlier:
            self._publish(status=f"Trying tf.js {version}")
            engine = f"tfjs@{version}"
            outcome = await self._trials.run(self._stand_in, engine=engine)
            may_fix = version in later and not (outcome.verdict.failed or self.found.fixed_in)
            if may_fix:
                outcome = await self._trials.run(self._graph, engine=engine)
            self._note_release(version, outcome)
            if may_fix and outcome.passes(self._step):
                self._publish(fixed_in=version)
                self._cures.append(_Cure(engine=engine))
            if self._brief and self.found.fixed_in:
                return
        if own in listed:
            self._publish(came_in=came_in(self.found.releases, own))

    def _note_release(self, version: str, outcome: Outcome) -> None:
        fault = self._failure.fault
        is_same = bool(fault and fault.persists_in(outcome.fault))
        timeline = [
            *self.found.releases,
            Release(version, outcome.verdict, outcome.message, is_same),
        ]
        self._publish(releases=tuple(sorted(timeline, key=lambda r: versions.order(r.version))))
