"""Runs a Graph as generated shaders, in batches of steps."""

import asyncio
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from playground.core.errors import DeviceLimitError
from playground.core.graph import Graph, Setting
from playground.core.host import Host
from playground.core.plan import Command, Draw, Plan
from playground.core.report import Finding, Program, Verdict
from playground.core.repro import ShaderEdit
from playground.core.trace import Failure, Observation
from playground.engines.own.compiler.options import Options
from playground.engines.own.compiler.planner import Planner
from playground.engines.own.compiler.target import Target
from playground.engines.own.compiler.textures import Stored
from playground.gpu.context import Build, Context, Outcome
from playground.gpu.profiles import Profile
from playground.tensor.ops import uses_halves

# A batch ends at whichever comes first. Larger ones save round trips; smaller ones show progress
# sooner and hold less memory.
_BATCH_STEPS = 32
_BATCH_ELEMENTS = 2**21
_BATCH_MULTIPLY_ADDS = 2**27
# How far the GPU may run ahead of the judge.
_MOST_BATCHES_AHEAD = 8
_MOST_ELEMENTS_AHEAD = 2**23


@dataclass(frozen=True)
class _Batch:
    steps: range
    elements: int


@dataclass(frozen=True)
class _Planned:
    step: int
    plan: Plan
    # None when it cannot run.
    results: tuple[Stored, ...] | None = None
    refusal: DeviceLimitError | None = None


class OwnObserver:
    def __init__(
        self,
        host: Host,
        profile: Profile,
        settings: Mapping[str, Setting],
        edits: Sequence[ShaderEdit] = (),
    ) -> None:
        self.renderer = ""
        self._host, self._profile = host, profile
        self._options = Options.parse(settings)
        self._edits = {(edit.step, edit.program): edit.source for edit in edits}

    async def observe(self, graph: Graph) -> AsyncGenerator[Observation, None]:
        async with await Context.open(self._host, self._profile, self._options.webgl) as context:
            self.renderer = context.capabilities.renderer
            target = Target.of(context.capabilities, self._options).for_run(graph, self._options)
            run = _Run(graph, target, self._edits)
            async with aclosing(_executed(context, run, _batches(graph))) as outcomes:
                async for batch, outcome in outcomes:
                    builds = iter(outcome.builds)
                    for planned in batch:
                        yield run.observation(planned, builds, outcome)
                    # A large batch must be gone before the next one is made.
                    del batch, planned, outcome


def _batches(graph: Graph) -> Iterator[_Batch]:
    first = elements = multiply_adds = 0
    for end, call in enumerate(graph.steps, 1):
        elements += sum(tensor.size for tensor in call.results)
        multiply_adds += call.multiply_adds
        if (
            end - first >= _BATCH_STEPS
            or elements >= _BATCH_ELEMENTS
            or multiply_adds >= _BATCH_MULTIPLY_ADDS
            or end == len(graph.steps)
        ):
            yield _Batch(range(first, end), elements)
            first, elements, multiply_adds = end, 0, 0


async def _executed(
    context: Context, run: "_Run", batches: Iterable[_Batch]
) -> AsyncGenerator[tuple[list[_Planned], Outcome], None]:
    """Batches queue up in the page, so that the GPU never waits for the judge to finish one."""
    ahead: dict[_Batch, asyncio.Task[tuple[list[_Planned], Outcome]]] = {}

    async def execute(steps: list[_Planned]) -> tuple[list[_Planned], Outcome]:
        return steps, await context.execute(run.commands(steps))

    def has_room_for(batch: _Batch) -> bool:
        elements = sum(each.elements for each in (*ahead, batch))
        return len(ahead) < _MOST_BATCHES_AHEAD and elements <= _MOST_ELEMENTS_AHEAD

    try:
        for batch in batches:
            while ahead and not has_room_for(batch):
                yield await ahead.pop(next(iter(ahead)))
            ahead[batch] = asyncio.create_task(execute(run.plan(batch)))
            # It goes out in the task's first turn.
            await asyncio.sleep(0)
        while ahead:
            yield await ahead.pop(next(iter(ahead)))
    finally:
        for task in ahead.values():
            task.cancel()
        # Those behind a batch that failed have failed too, which is no news.
        await asyncio.gather(*ahead.values(), return_exceptions=True)


class _Run:
    def __init__(self, graph: Graph, target: Target, edits: Mapping[tuple[int, int], str]) -> None:
        self._graph, self._target, self._edits = graph, target, edits
        self._planner = Planner(target)
        self._first_user: dict[str, int] = {}
        # Tensors whose shaders did not build, and all that was computed from them.
        self._lost: set[int] = set()

    def plan(self, batch: _Batch) -> list[_Planned]:
        return [self._plan(step) for step in batch.steps]

    def _plan(self, step: int) -> _Planned:
        call = self._graph.steps[step]
        planned = _Planned(step, ())
        if all(map(self._planner.has, call.inputs)):
            try:
                compiled = self._planner.compile(call)
                planned = _Planned(step, compiled.plan, compiled.results)
            except DeviceLimitError as refusal:
                planned = _Planned(step, (), refusal=refusal)
        freed = self._planner.release(self._graph.dead_after(step))
        return replace(planned, plan=planned.plan + freed)

    def _sources(self, planned: _Planned) -> dict[str, str]:
        """Each of the step's programs as generated, and as it is to run."""
        generated = dict.fromkeys(c.fragment for c in planned.plan if isinstance(c, Draw))
        return {
            source: self._edits.get((planned.step, number), source)
            for number, source in enumerate(generated)
        }

    def commands(self, steps: Sequence[_Planned]) -> list[Command]:
        return [command for planned in steps for command in self._edited(planned)]

    def _edited(self, planned: _Planned) -> Plan:
        if not self._edits:
            return planned.plan
        sources = self._sources(planned)
        return tuple(
            replace(command, fragment=sources[command.fragment])
            if isinstance(command, Draw)
            else command
            for command in planned.plan
        )

    def observation(
        self, planned: _Planned, builds: Iterator[Build], outcome: Outcome
    ) -> Observation:
        step, call = planned.step, self._graph.steps[planned.step]
        draws = [command for command in planned.plan if isinstance(command, Draw)]
        built = {draw.fragment: next(builds) for draw in draws}
        seen = Observation(
            None,
            plan=self._edited(planned),
            storage="float16" if uses_halves(call) else self._target.storage,
            exact_integers=self._target.exact_integers,
        )
        if refusal := planned.refusal:
            finding = Finding(refusal.kind, refusal.message, call.position.line, step=step)
            clause = f"does not fit the device: {refusal.message}"
            failure = Failure(Verdict.of_refusal(refusal.kind), clause)
            return replace(seen, failure=failure, findings=(finding,))
        if planned.results is None or any(tensor.id in self._lost for tensor in call.inputs):
            self._lost.update(tensor.id for tensor in call.results)
            return seen
        seen = replace(
            seen,
            programs=tuple(
                self._program(step, generated, source, built[generated])
                for generated, source in self._sources(planned).items()
            ),
            draws=sum(built[draw.fragment].ok for draw in draws),
            units=max((len(draw.samplers) for draw in draws), default=0),
            layouts=tuple(stored.layout.describe() for stored in planned.results),
            findings=tuple(
                replace(finding, step=step, program=number)
                for number, build in enumerate(built.values())
                for finding in build.findings
            ),
        )
        if broken := next((build for build in built.values() if not build.ok), None):
            self._lost.update(tensor.id for tensor in call.results)
            return replace(seen, failure=_compile_failure(broken))
        values = tuple(
            stored.layout.decode([outcome.texels[t] for t in stored.textures]).reshape(tensor.shape)
            for stored, tensor in zip(planned.results, call.results, strict=True)
        )
        return replace(seen, values=values)

    def _program(self, step: int, generated: str, source: str, build: Build) -> Program:
        first = self._first_user.setdefault(source, step)
        return Program(
            self._graph.steps[step].op,
            source,
            build.ok,
            build.log,
            shared_with=None if first == step else first,
            original=None if source == generated else generated,
        )


def _compile_failure(build: Build) -> Failure:
    if build.findings:
        refusal = build.findings[0]
        verdict = Verdict.of_refusal(refusal.kind)
        return Failure(verdict, f"has a shader that is refused. {refusal.message}")
    complaint = next(iter(build.log.strip().splitlines()), "the driver gave no log")
    return Failure(Verdict.COMPILE_ERROR, f"has a shader that does not compile: {complaint}")
