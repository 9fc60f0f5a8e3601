"""One run, from a repro to its report."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import aclosing
from dataclasses import replace

from playground.core.cost import check_limits
from playground.core.errors import DeviceLimitError, EngineError, InvalidInputError, NoWebGLError
from playground.core.graph import Array, Graph
from playground.core.host import Host
from playground.core.report import Finding, Report, StepReport, Verdict
from playground.core.repro import Repro
from playground.core.trace import Observation, Observer
from playground.engines import engine_named
from playground.gpu.profiles import Profile, resolve
from playground.gpu.shortfall import shortfalls
from playground.gpu.slicing import row_slicing
from playground.judge.hazards import HazardWatch
from playground.judge.judge import Judge
from playground.sources.logs import examine, is_pasted
from playground.sources.models.annotations import parse_annotated, with_notes

# Judging a step with more elements than this is worth a pause, in which Stop can be heard.
_PAUSE_ELEMENTS = 2**16


def load(repro: Repro, inputs: Mapping[str, Array] | None = None) -> Graph:
    graph = parse_annotated(repro.source, inputs or {})
    check_limits(graph)
    return graph


def observer_for(repro: Repro, host: Host, profile: Profile) -> Observer:
    return engine_named(repro.engine).observer(host, profile, repro.options, repro.edits)


async def run(
    repro: Repro,
    host: Host,
    *,
    inputs: Mapping[str, Array] | None = None,
    graph: Graph | None = None,
    on_step: Callable[[StepReport, int], None] | None = None,
    on_observation: Callable[[Observation], None] | None = None,
) -> Report:
    """Bad input and engine trouble become verdicts; only NoWebGLError is raised.

    Pass `graph` to run it in place of the repro's source. Cancel the task to stop.
    """
    engine = None
    try:
        profile = resolve(repro.device)
        if graph is None and is_pasted(repro.source):
            return await examine(repro.source, host, profile)
        graph = graph or load(repro, inputs)
        engine, judge = observer_for(repro, host, profile), Judge(graph, repro.max_drift)
        hazards = HazardWatch(engine_named(repro.engine), profile)
        async with aclosing(engine.observe(graph)) as observations:
            async for observation in observations:
                step = judge.add(observation)
                hazards.add(observation)
                if on_observation:
                    on_observation(observation)
                if on_step:
                    on_step(step, len(graph.steps))
                if sum(tensor.size for tensor in step.call.results) > _PAUSE_ELEMENTS:
                    await asyncio.sleep(0)
        report = hazards.noted_in(with_notes(judge.report(engine.renderer), repro.source))
        return replace(
            report,
            findings=(*report.findings, *await shortfalls(host, profile)),
            row_slicing=await row_slicing(host, profile, report.steps),
        )
    except InvalidInputError as error:
        place = error.position
        where = f"Line {place.line}, column {place.column}: " if place else ""
        return Report(Verdict.INVALID, _sentence(where + error.message), position=place)
    except NoWebGLError:
        raise
    except DeviceLimitError as error:
        finding = Finding(error.kind, _sentence(error.message), emulated=repro.device != "native")
        trouble = Report(Verdict.LIMIT, finding.message, findings=(finding,))
    except EngineError as error:
        trouble = Report(Verdict.ENGINE_ERROR, _sentence(str(error)))
    except MemoryError:
        trouble = Report(Verdict.LIMIT, "The CPU reference ran out of memory.")
    return replace(trouble, graph=graph, renderer=engine.renderer if engine else "")


def _sentence(text: str) -> str:
    start = text if text.startswith("tf.") else text[:1].upper() + text[1:]
    return start if start.endswith((".", "?")) else start + "."
