"""A program on our engine: recorded on tf.js's cpu backend, then run as our shaders."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import replace

from playground.core.graph import Array, Given, Graph
from playground.core.host import Host
from playground.core.kinds import FindingKind
from playground.core.repro import Repro
from playground.core.trace import Observation, Observer, Trace
from playground.engines.tfjs import program, versions
from playground.engines.tfjs.frame import Frame
from playground.gpu.profiles import Profile, resolve
from playground.sources.program.kernels import with_given
from playground.sources.program.text import ProgramText


async def record(
    host: Host, profile: Profile, repro: Repro, inputs: Mapping[str, Array], shaders: Observer
) -> Trace:
    # A custom kernel exists on its own backend alone.
    backend = ProgramText.of(repro.source).backend_of_own_shaders or "cpu"
    frame = Frame(host, versions.NEWEST, profile if backend == "webgl" else resolve("native"))
    recorded = replace(repro, options={"backend": backend})
    trace = await program.record(frame, recorded, inputs, edits_custom_only=True)
    findings = tuple(f for f in trace.findings if f.kind is not FindingKind.OVERRIDDEN_SETTING)
    seen = [observation async for observation in trace.observe()]
    return replace(trace, observer=_Mixed(shaders, seen), findings=findings)


class _Mixed:
    """Our shaders where we have the op, and elsewhere the step as it was recorded."""

    def __init__(self, shaders: Observer, recorded: list[Observation]) -> None:
        self._shaders, self._recorded = shaders, recorded
        self.renderer = ""

    async def observe(self, graph: Graph) -> AsyncGenerator[Observation, None]:
        steps = list(zip(graph.steps, self._recorded, strict=True))
        # Later steps get what an opaque one really gave, not what it should have.
        uploads = {
            index: Given(seen.values, by=None)
            for index, (call, seen) in enumerate(steps)
            if call.is_opaque and seen.values
        }
        async with aclosing(self._shaders.observe(with_given(graph, uploads))) as observations:
            for call, recorded in steps:
                ours = await anext(observations)
                self.renderer = self._shaders.renderer
                if call.is_opaque:
                    values = ours.values if recorded.values else None
                    ours = replace(recorded, values=values, plan=ours.plan, storage=ours.storage)
                yield ours
