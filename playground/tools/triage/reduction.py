"""From a failing run to its smallest script, and the nearest one that passes."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from playground.core.graph import Graph
from playground.tools.triage import changes
from playground.tools.triage.case import Case, elements_of, is_large
from playground.tools.triage.model_file import ModelFile
from playground.tools.triage.nearest import nearest_passing
from playground.tools.triage.outcome import Outcome
from playground.tools.triage.result import SHRINKING
from playground.tools.triage.scripts import Printer
from playground.tools.triage.shrink import Shrinker
from playground.tools.triage.sketch import Sketch, is_node
from playground.tools.triage.trials import Variant

_ON_THE_ORIGINAL = "Flags and releases are tried on the original."
_NO_STEP = "It fails outside any step, so no script shows it."
_OPAQUE = "The failing step, {}, is a custom or opaque kernel, which a script cannot hold."
_OPAQUE_NODE = (
    "The playground cannot compute this node, so it is cut out with its sizes as they are."
)
_NOT_AS_SCRIPT = (
    "Its steps do not fail in the same way as a plain script, so the fault needs something more:"
    " the way that a program makes its tensors, or the executor that runs a model."
)


class Reduction:
    def __init__(self, case: Case, printer: Printer, *, keeps_names: bool) -> None:
        self._case, self._printer, self._keeps_names = case, printer, keeps_names
        # The sketch of the whole run and its outcome; None where no script has the fault.
        self._whole: tuple[Sketch, Outcome] | None = None
        self._shrinker: Shrinker | None = None
        self._is_isolated = self._is_smallest = False
        # Whatever cures the original must cure a smaller script too, or that has another fault.
        self._cures: list[Variant] = []

    async def begin(self, seconds: float) -> None:
        case = self._case
        case.publish(status=SHRINKING, **self._unshrunk())
        self._whole = await self._sketch_whole()
        if shrinker := self._start():
            try:
                async with asyncio.timeout(seconds):
                    await self._shrink(shrinker)
            except TimeoutError:
                return
            await self._conclude()

    async def require_cure(self, cure: Variant) -> None:
        """If this does not cure the best so far, shrinking has drifted, and is to start again."""
        self._cures.append(cure)
        if self._shrinker and not await self._is_cured(self._shrinker.best, [cure]):
            self._start()

    async def finish(self) -> None:
        """Goes on if time was short, or if it had to start again."""
        if self._shrinker and not self._is_smallest:
            await self._shrink(self._shrinker)
            await self._conclude()

    def _give_up(self, why: str) -> None:
        self._shrinker = None
        self._case.publish(unshrunk=f"{why} {_ON_THE_ORIGINAL}", stand_in=None, **self._unshrunk())

    def _unshrunk(self) -> dict[str, str | None]:
        """A program is never given back as a result."""
        case = self._case
        fields = {
            "smallest": case.repro.source,
            "smallest_message": case.failure.message,
            "smallest_size": _size_of(case.graph),
        }
        kept = {name: None if case.graph.is_recorded else text for name, text in fields.items()}
        return {**kept, "smallest_onnx": None}

    async def _sketch_whole(self) -> tuple[Sketch, Outcome] | None:
        case, graph, failure = self._case, self._case.graph, self._case.failure
        if failure.culprit is None and (graph.is_recorded or not graph.steps):
            self._give_up(_NO_STEP)
            return None
        step = len(graph.steps) - 1 if failure.culprit is None else failure.culprit
        if (call := graph.steps[step]).is_opaque:
            self._give_up(_OPAQUE.format(call.op))
            if is_node(call):
                await self._cut_out(Sketch.of(graph, step))
            return None
        is_of_storage = failure.fault is not None and failure.fault.is_of_storage
        sketch = Sketch.of(graph, _first_user(graph, step) if is_of_storage else step)
        if not self._keeps_names:
            sketch = replace(sketch, names={})
        if not graph.is_recorded:
            return sketch, failure
        outcome = await case.trials.run(sketch.graph)
        if self._is_same(outcome):
            return sketch, outcome
        self._give_up(_NOT_AS_SCRIPT)
        return None

    async def _cut_out(self, whole: Sketch) -> None:
        """Only a run knows the shapes that an opaque node gives, so it keeps those that it has."""
        case = self._case
        for sketch in (
            changes.apart(whole, {whole.target}, case.failure.values),
            whole.only(whole.ancestry([whole.target])),
        ):
            if model := ModelFile.of(sketch.graph):
                repro, inputs = model.opened(case.repro)
                if self._is_same(outcome := await case.trials.run_alone(repro, inputs)):
                    case.publish(
                        smallest=repro.source,
                        smallest_files=repro.files,
                        smallest_onnx=model,
                        smallest_message=outcome.message,
                        smallest_size=_size_of(sketch.graph),
                        unshrunk=_OPAQUE_NODE,
                    )
                    return

    def _start(self) -> Shrinker | None:
        if self._whole:
            self._shrinker = Shrinker(*self._whole, self._has_fault)
            self._is_smallest = False
            self._show(self._shrinker.best, self._shrinker.outcome)
        return self._shrinker

    async def _shrink(self, shrinker: Shrinker) -> None:
        assert self._whole
        case, (whole, outcome) = self._case, self._whole
        case.publish(status=SHRINKING)
        graph = whole.graph if case.graph.is_recorded else case.graph
        lent = (tensor for step in outcome.lenders for tensor in graph.steps[step].results)
        await shrinker.isolate(whole.makers[t.id] for t in lent if t.id in whole.makers)
        self._is_isolated = True
        # A model's nodes may have run through the release's executor, which no script does.
        is_unproved = case.repro.files and not case.found.stand_in
        if is_unproved and not self._is_same(await case.trials.run(whole.graph)):
            self._give_up(_NOT_AS_SCRIPT)
            return
        await shrinker.shrink()
        self._is_smallest = True

    def _is_same(self, outcome: Outcome) -> bool:
        fault = self._case.failure.fault
        return bool(fault and fault.persists_in(outcome.fault))

    async def _has_fault(self, sketch: Sketch) -> tuple[bool, Outcome]:
        case = self._case
        outcome = await case.trials.run(sketch.graph)
        case.publish()
        if not (
            self._is_same(outcome)
            and _blames_target(sketch, outcome)
            and outcome.undefined <= case.failure.undefined
            and await self._is_cured(sketch, self._cures)
        ):
            return False, outcome
        stand_in = case.found.stand_in
        if not self._is_isolated or stand_in is None or is_large(stand_in.graph):
            case.publish(stand_in=sketch)
        self._show(sketch, outcome)
        return True, outcome

    async def _is_cured(self, sketch: Sketch, cures: Sequence[Variant]) -> bool:
        for cure in cures:
            if (await self._case.trials.run(sketch.graph, cure)).verdict.failed:
                return False
        return True

    def _show(self, sketch: Sketch, outcome: Outcome) -> None:
        self._case.publish(smallest_onnx=ModelFile.of(sketch.graph))
        if outcome.fault and (script := self._printer.script(sketch)):
            self._case.publish(
                smallest=script,
                smallest_message=outcome.fault.sentence,
                smallest_size=_size_of(sketch.graph),
                nearest_passing=None,
                nearest_change=None,
                unshrunk=None,
            )

    async def _conclude(self) -> None:
        """The very text that is handed over must fail, and its message has that text's lines."""
        case, shrinker = self._case, self._shrinker
        if shrinker is None:
            return
        script = self._printer.script(shrinker.best)
        if script is None:
            case.publish(unshrunk="The smallest script has too many values to write out.")
            return
        outcome = await case.trials.run_alone(case.found.repro_of(script))
        if not self._is_same(outcome):
            self._give_up(_NOT_AS_SCRIPT)
            return
        case.publish(
            status="Looking for the nearest passing script", smallest_message=outcome.message
        )
        change = await nearest_passing(shrinker.best, shrinker.outcome, case.trials)
        if change and (script := self._printer.script(change.sketch)):
            case.publish(nearest_passing=script, nearest_change=change.description)


def _first_user(graph: Graph, step: int) -> int:
    """Values are rounded as they reach the GPU, so an upload does no harm until it is used."""
    call = graph.steps[step]
    users = (
        index
        for index, later in enumerate(graph.steps)
        if not (call.inputs or later.is_opaque or set(call.results).isdisjoint(later.inputs))
    )
    return next(users, step)


def _blames_target(sketch: Sketch, outcome: Outcome) -> bool:
    if outcome.culprit in (None, sketch.target_step):
        return True
    assert outcome.culprit is not None and outcome.fault
    return outcome.fault.is_of_storage and sketch.key_of(outcome.culprit) in sketch.sources


def _size_of(graph: Graph) -> str:
    counts = {"step": len(graph.steps), "element": elements_of(graph)}
    return ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
