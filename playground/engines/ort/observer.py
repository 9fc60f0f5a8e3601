"""Runs a model as it is, for its shaders and outputs, and again to see each node's results."""

import itertools
import re
from collections.abc import AsyncGenerator, Collection, Mapping, Sequence
from dataclasses import replace

from playground.core.bisection import first_where
from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Given, Graph, Tensor, Witness
from playground.core.kinds import FindingKind
from playground.core.report import Finding
from playground.core.repro import ShaderEdit
from playground.core.trace import Observation
from playground.engines.ort.cutting import OURS
from playground.engines.ort.errors import blamed_on, require_start
from playground.engines.ort.frame import Frame, Run
from playground.engines.ort.settings import applies
from playground.engines.ort.subject import Subject, subject_written_from
from playground.engines.ort.ties import Ties, observations_of
from playground.sources.models.left_out import listed
from playground.sources.onnx.tensors import saturated
from playground.tensor.ops import uses_halves

# The nodes after those whose results fill this are not exposed.
_MAX_EXPOSED_ELEMENTS = 2**27
_NO_DRAWS = Finding(
    FindingKind.NO_DRAWS,
    "The provider ran no shader, so the GPU was not tried. It computes beforehand whatever needs "
    "only weights, unless optimization=disabled.",
)
_OTHER_SIZES = Finding(
    FindingKind.ASSUMED,
    "The model as it is came to other sizes than with its results exposed, as a quantised one may. "
    "Its nodes were judged, and its outputs were not.",
)
_UNUSED_EDIT = Finding(
    FindingKind.UNUSED_EDIT,
    "An edit was not applied: with these settings, its step has no such program.",
)


class OrtObserver:
    """An `Intrusive` observer. Without a subject, it writes a model from the Graph."""

    def __init__(
        self, frame: Frame, edits: Sequence[ShaderEdit], subject: Subject | None = None
    ) -> None:
        self.renderer = ""
        self.observations: list[Observation] = []
        self.untouched: Mapping[int, Array] = {}
        self._frame, self._edits, self._in_file = frame, edits, subject
        self._subject: Subject

    async def observe(self, graph: Graph) -> AsyncGenerator[Observation, None]:
        subject = self._subject = self._in_file or subject_written_from(graph)
        run, work = await self._as_it_is()
        if self._edits:
            run, work = await self._edited(work)
        self.renderer = run.renderer
        self.untouched = {} if run.is_broken else subject.by_tensor(run.outputs)
        self._note_where_it_ran(run, work)
        if subject.is_unsteady and not subject.fits(run.outputs):
            self.untouched = {}
            _note(work, 0, _OTHER_SIZES)

        exposed = await self._exposed(run, work)
        values = {**subject.uploaded, **subject.by_tensor(exposed)}
        witnessed = await self._on_wasm(exposed)
        for step, call in enumerate(graph.steps):
            seen = work.get(step, Observation(None))
            if all(tensor.id in values for tensor in call.results):
                seen = replace(seen, values=tuple(values[tensor.id] for tensor in call.results))
            results = [exposed[name] for name in subject.results_of([step]) if name in exposed]
            if uses_halves(call) or any(each.dtype == "float16" for each in results):
                seen = replace(seen, storage="float16")
            seen = replace(seen, given=witnessed.get(step), backend=self._frame.backend)
            self.observations.append(seen)
            yield seen

    async def hiding(self, steps: Collection[int]) -> Mapping[int, Array]:
        subject = self._subject
        shown = subject.results_of(step for step in subject.node_of if step not in steps)
        return self._values(await self._run({**subject.outputs, **shown}))

    async def unfused(self) -> Mapping[int, Array]:
        if not applies("optimization", self._frame.options):
            return await self.hiding(())
        frame = self._frame.with_options(optimization="disabled")
        return self._values(await frame.run(self._subject.cutter.whole()))

    def _values(self, run: Run) -> Mapping[int, Array]:
        return {} if run.is_broken else self._subject.by_tensor(run.outputs)

    async def _as_it_is(self) -> tuple[Run, dict[int, Observation]]:
        """With what the provider did for each step, but no values."""
        subject, frame = self._subject, self._frame
        run = await frame.run(subject.cutter.whole(), is_logged=True)
        require_start(run.error)
        if not subject.node_of:
            raise InvalidInputError("This has no ONNX node to run: it only makes tensors or sizes.")
        ties, labels = Ties(subject.node_of), [kernel.label for kernel in run.kernels]
        on_cpu = self._on_cpu(run, ties)
        owners = ties.owners(labels, on_cpu)
        bad = [at for at, kernel in enumerate(run.kernels) if kernel.is_at_fault]
        culprits = {owners[at] for at in bad}
        is_named = bool(bad) and all(ties.named(labels[at]) is not None for at in bad)
        if run.is_broken and not is_named:
            culprits = {culprit := await self._first_to_break(run)}
            owners = [culprit if at in bad else step for at, step in enumerate(owners)]
        work = observations_of(subject, frame.profile, run.kernels, owners)
        for step in subject.node_of:
            work[step] = replace(work.get(step, Observation(None)), on_cpu=step in on_cpu)
        return run, blamed_on(culprits, work, run.error, frame.backend)

    async def _edited(self, work: Mapping[int, Observation]) -> tuple[Run, dict[int, Observation]]:
        """The kernels differ from run to run, so an edit goes by the text that it replaces."""
        originals = {edit: _original_of(edit, work) for edit in self._edits}
        texts = {original: edit.source for edit, original in originals.items() if original}
        self._frame = replace(self._frame, edits=texts)
        run, edited = await self._as_it_is()
        for edit in (each for each in self._edits if not originals[each]):
            _note(edited, edit.step, _UNUSED_EDIT)
        return run, edited

    def _on_cpu(self, run: Run, ties: Ties) -> set[int]:
        if self._frame.backend != "webgpu":
            return set()
        if run.on_cpu is None:
            return set(self._subject.node_of)
        return {step for label in run.on_cpu if (step := ties.resembled(label)) is not None}

    def _note_where_it_ran(self, run: Run, work: dict[int, Observation]) -> None:
        frame, node_of = self._frame, self._subject.node_of
        if fell := [step for step in node_of if work[step].on_cpu]:
            names = listed([f"{node_of[step].name} ({node_of[step].op})" for step in fell])
            message = f"The WebGPU provider left these to the CPU: {names}."
            _note(work, fell[0], Finding(FindingKind.CPU_FALLBACK, message))
        elif frame.backend != "wasm" and not (run.is_broken or any(x.draws for x in work.values())):
            _note(work, 0, _NO_DRAWS)
        if frame.backend != "webgl" and frame.profile.as_device() != "native":
            message = f"{frame.profile.name} was not emulated: a profile applies to WebGL alone."
            _note(work, 0, Finding(FindingKind.NOT_EMULATED, message))

    async def _first_to_break(self, broken: Run) -> int:
        """The last node of the shortest start of the model that breaks in the same way."""
        subject, steps = self._subject, list(self._subject.node_of)

        async def breaks(last: int) -> bool:
            start = steps[: last + 1]
            read = {name for step in start for name in subject.node_of[step].reads}
            ends = [step for step in start if read.isdisjoint(subject.node_of[step].outputs)]
            run = await self._run(subject.results_of(ends))
            return run.is_broken and _wording(broken.error) in _wording(run.error)

        return steps[await first_where(breaks, len(steps) - 1)]

    async def _exposed(self, run: Run, work: Mapping[int, Observation]) -> Mapping[str, Array]:
        """The results of as many of the first nodes as can be had in one run."""
        subject = self._subject
        steps = list(itertools.takewhile(lambda step: not work[step].failure, subject.node_of))
        sizes = itertools.accumulate(
            sum(tensor.size for tensor in subject.graph.steps[step].results) for step in steps
        )
        steps = steps[: sum(size <= _MAX_EXPOSED_ELEMENTS for size in sizes)]
        if not run.is_broken and subject.results_of(steps).keys() <= run.outputs.keys():
            return run.outputs
        values: Mapping[str, Array] = {}

        async def breaks(last: int) -> bool:
            nonlocal values
            start = await self._run(subject.results_of(steps[: last + 1]))
            values = values if start.is_broken else start.outputs
            return start.is_broken

        if steps and await breaks(len(steps) - 1):
            await first_where(breaks, len(steps) - 1)
        return values

    async def _run(self, values: Mapping[str, Tensor]) -> Run:
        """The part of the model that gives these."""
        cutter = self._subject.cutter
        if self._frame.backend != "webgl":
            return await self._frame.run(cutter.giving(values))
        run = await self._frame.run(cutter.casting({name: t.dtype for name, t in values.items()}))
        return replace(run, outputs={n.removesuffix(OURS): x for n, x in run.outputs.items()})

    async def _on_wasm(self, exposed: Mapping[str, Array]) -> dict[int, Given]:
        """What the wasm provider makes of each opaque node, on the inputs that it had here."""
        subject = self._subject
        names = {
            step: list(subject.results_of([step]))
            for step in subject.node_of
            if subject.graph.steps[step].is_opaque
        }
        shown = (subject.node_of[s] for s in names if all(name in exposed for name in names[s]))
        nodes = [node for node in shown if not node.has_many_answers]
        outputs: Mapping[str, Array] = {}
        if nodes and self._frame.backend != "wasm":
            task = subject.cutter.apart(nodes, exposed)
            outputs = (await self._frame.on_wasm().run(task)).outputs
        return {step: _given([outputs.get(n + OURS) for n in names[step]]) for step in names}


def _given(results: Sequence[Array | None]) -> Given:
    """It has no witness unless all are there."""
    values = tuple(saturated(each) for each in results if each is not None)
    return Given(values, Witness.CPU_BACKEND if len(values) == len(results) else None)


def _original_of(edit: ShaderEdit, work: Mapping[int, Observation]) -> str | None:
    programs = work[edit.step].programs if edit.step in work else ()
    return programs[edit.program].source if edit.program < len(programs) else None


def _note(work: dict[int, Observation], step: int, *findings: Finding) -> None:
    seen = work.get(step, Observation(None))
    added = (replace(finding, step=step) for finding in findings)
    work[step] = replace(seen, findings=tuple(dict.fromkeys((*seen.findings, *added))))


def _wording(error: str | None) -> str:
    """The numbers in an error, of nodes and of addresses, change as the model is cut."""
    return re.sub(r"[\d_]|token", "", error or "")
