"""The one fault that a triage is about, among whatever else is wrong with the original."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from playground.core.graph import Graph
from playground.core.report import Verdict
from playground.engines import engine_named
from playground.tools.triage.outcome import Outcome
from playground.tools.triage.remedies import Remedy, RemedyKind
from playground.tools.triage.result import Triage
from playground.tools.triage.sketch import Sketch
from playground.tools.triage.trials import AS_GIVEN, Trials, Variant

# Past these, a reduced script is asked first, and the original only confirms.
_LARGE_ELEMENTS, _LARGE_STEPS = 10**6, 100
# So it is where the reduced script spares this many steps, each of which has shaders to compile.
_WORTH_SPARING = 16
_FOR_SOME_KERNELS = (RemedyKind.FLAGS, RemedyKind.CPU_KERNELS)
_OWN_TF = "// If a library bundles tf.js, `tf` is that library's own, such as faceapi.tf.\n"
# The Graph of a program that failed before its first step.
NO_STEPS = Graph((), {}, {}, is_recorded=True)


@dataclass(frozen=True)
class Answer:
    """What a variant does to the fault."""

    outcome: Outcome
    is_cured: bool
    # False where the step that failed has just moved to the CPU.
    is_on_gpu: bool
    is_reduced: bool

    @property
    def verdict(self) -> Verdict | None:
        """None where the run says nothing of the fault: it was not possible, or not judged."""
        outcome = self.outcome
        is_telling = outcome.is_possible and (self.is_cured or outcome.verdict.failed)
        return outcome.verdict if is_telling else None


class Case:
    """Asks what a variant does to the fault, keeps what is found, and tells of each finding."""

    def __init__(self, found: Triage, trials: Trials, on_progress: Callable[[Triage], None]):
        self.found, self.trials, self._on_progress = found, trials, on_progress
        self.repro, self.engine = found.repro, engine_named(found.repro.engine)
        self.graph = found.report.graph or NO_STEPS
        self.failure = Outcome.of(found.report)
        self._earlier_runs = found.runs

    @property
    def is_slow(self) -> bool:
        """Whether the stand-in should answer first, and the original only confirm."""
        if (stand_in := self.found.stand_in) is None:
            return False
        spared = len(self.graph.steps) - len(stand_in.graph.steps)
        return is_large(self.graph) or spared > _WORTH_SPARING

    def publish(self, **fields: Any) -> None:
        self.found = replace(self.found, runs=self._earlier_runs + self.trials.count, **fields)
        self._on_progress(self.found)

    def offer(self, new: Remedy) -> None:
        """It replaces the one of its kind that it improves on. Those with other settings stay."""
        found = self.found
        if found.captured and new.kind in (*_FOR_SOME_KERNELS, RemedyKind.BACKEND):
            new = replace(new, code=_OWN_TF + new.code)
        kept = (r for r in found.remedies if (r.kind, r.settings) != (new.kind, new.settings))
        remedies = [*kept, replace(new, is_partial=found.ends_at_the_fault)]
        if found.ends_at_the_fault and any(r.kind is RemedyKind.SHIM for r in remedies):
            # The app's next large tensor would fail in the same way. Only the shim is for all.
            remedies = [r for r in remedies if r.kind not in _FOR_SOME_KERNELS]
        ranks = list(RemedyKind)
        self.publish(remedies=tuple(sorted(remedies, key=lambda r: ranks.index(r.kind))))

    async def run_below(self, code: str, variant: Variant = AS_GIVEN) -> Outcome:
        """The original, with this pasted above it."""
        is_page = self.repro.source.lstrip().startswith("<")
        above = f"<script>\n{code}</script>\n" if is_page else code
        return await self.trials.run(above + self.repro.source, variant)

    async def run_original(self, variant: Variant) -> Outcome:
        if variant == Variant(self.repro.engine):
            return self.failure
        return await self.trials.run(self.repro.source, variant)

    def is_pass(self, outcome: Outcome) -> bool:
        """Of a run of the original. A program's steps are not the same from run to run."""
        step = self.failure.culprit
        return outcome.passed if step is None or self.graph.is_recorded else outcome.passes(step)

    async def ask(self, variant: Variant, *, confirm: bool = True) -> Answer:
        """The original answers where it can, and the stand-in where another fault is in the way.

        A slow original runs only to `confirm` a cure.
        """
        stand_in = self.found.stand_in
        if stand_in and self.is_slow:
            reduced = await self._ask_of(stand_in, variant)
            if not (reduced.is_cured and confirm):
                return reduced
        outcome = await self.run_original(variant)
        if stand_in and self._fails_elsewhere(outcome):
            reduced = await self._ask_of(stand_in, variant)
            if reduced.outcome.verdict is not Verdict.INVALID:
                return reduced
        step = None if self.graph.is_recorded else self.failure.culprit
        is_on_gpu = _drew(self.graph, step, outcome)
        return Answer(outcome, self.is_pass(outcome), is_on_gpu, is_reduced=False)

    async def _ask_of(self, sketch: Sketch, variant: Variant) -> Answer:
        outcome, step = await self.trials.run(sketch.graph, variant), sketch.target_step
        is_on_gpu = _drew(sketch.graph, step, outcome)
        return Answer(outcome, outcome.passes(step), is_on_gpu, is_reduced=True)

    def _fails_elsewhere(self, outcome: Outcome) -> bool:
        if outcome.line is None:
            return False
        if self.graph.is_recorded:
            return outcome.line != self.failure.line
        return outcome.culprit != self.failure.culprit


def is_large(graph: Graph) -> bool:
    return elements_of(graph) > _LARGE_ELEMENTS or len(graph.steps) > _LARGE_STEPS


def elements_of(graph: Graph) -> int:
    return sum(tensor.size for call in graph.steps for tensor in call.results)


def _drew(graph: Graph, step: int | None, outcome: Outcome) -> bool:
    if step is None:
        return bool(outcome.drew)
    return step in outcome.drew or not graph.steps[step].inputs
