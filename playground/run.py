"""One run, from a repro to its report."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import aclosing
from dataclasses import replace

from playground.core.cost import check_limits
from playground.core.errors import (
    DeviceLimitError,
    EngineError,
    InvalidInputError,
    NotAScriptError,
    NoWebGLError,
    PastLimitError,
    Position,
)
from playground.core.graph import Array, Graph
from playground.core.host import Host
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Report, StepReport, Verdict
from playground.core.repro import Repro
from playground.core.trace import Intrusive, Observation, Observer, Trace
from playground.engines import engine_named
from playground.engines.posts import run_post
from playground.engines.programs import record
from playground.engines.tfjs.captured import captured_trace
from playground.formats.capture import Capture, capture_in, describes_capture, read_capture
from playground.gpu.profiles import Profile, resolve
from playground.gpu.shortfall import shortfalls
from playground.gpu.slicing import row_slicing
from playground.judge.blame import untried, with_second_opinion
from playground.judge.elsewhere import with_local_run
from playground.judge.hazards import HazardWatch
from playground.judge.intrusion import as_untouched
from playground.judge.judge import Judge
from playground.sources.logs import examine, is_pasted
from playground.sources.models.annotations import parse_annotated, with_notes
from playground.sources.models.executor import with_nodes
from playground.sources.onnx.stored import has_no_node, is_onnx_script, with_weights
from playground.sources.posts import read_post
from playground.sources.program.kernels import as_replayed

# Judging a step with more elements than this is worth a pause, in which Stop can be heard.
_PAUSE_ELEMENTS = 2**16


def load(repro: Repro, inputs: Mapping[str, Array] | None = None) -> Graph:
    if has_no_node(repro):
        return Graph((), {}, {})
    graph = parse_annotated(repro.source, with_weights(repro, inputs or {}))
    check_limits(graph)
    return graph


def is_program(source: str, inputs: Mapping[str, Array] | None = None) -> bool:
    """Whether running this text would run it as code."""
    if describes_capture(source) or is_onnx_script(source):
        return False
    try:
        parse_annotated(source, inputs or {})
    except DeviceLimitError:
        return False
    except InvalidInputError as error:
        return not (isinstance(error, PastLimitError) or is_pasted(source) or read_post(source))
    return False


def observer_for(repro: Repro, host: Host, profile: Profile) -> Observer:
    return engine_named(repro.engine).observer(host, profile, repro.options, repro.edits)


async def trace_of(
    repro: Repro, host: Host, inputs: Mapping[str, Array] | None = None, graph: Graph | None = None
) -> Trace:
    """A program has run by the time that this returns; a script runs as it is observed."""
    engine, profile = engine_named(repro.engine), resolve(repro.device)
    if graph:
        graph = as_replayed(graph) if graph.is_recorded else engine.prepared(graph)
        return Trace(graph, observer_for(repro, host, profile))
    if data := capture_in(repro):
        return _captured(repro, host, read_capture(data))
    if trace := await engine.trace_of_file(host, profile, repro, inputs or {}):
        return trace
    try:
        graph = engine.prepared(load(repro, inputs))
    except PastLimitError:
        raise
    except InvalidInputError as error:
        if is_onnx_script(repro.source):
            raise
        hint = None if isinstance(error, NotAScriptError) else error
        return await record(repro, host, profile, inputs or {}, hint)
    return Trace(graph, observer_for(repro, host, profile), as_run=with_nodes(graph, repro))


def _captured(repro: Repro, host: Host, capture: Capture) -> Trace:
    """As it was recorded, unless the user has asked for its steps to run here."""
    setup = capture.setup
    trace = captured_trace(
        capture.recordings, capture.buffers, resolve(setup.device), capture.errors
    )
    is_same = (repro.engine, repro.device, repro.options) == (
        setup.engine,
        setup.device,
        setup.options,
    )
    if repro.chosen or repro.edits or not is_same:
        return Trace(as_replayed(trace.graph), observer_for(repro, host, resolve(repro.device)))
    if capture.context_lost:
        raise EngineError(
            "the app lost its WebGL context or WebGPU device: that GPU was reset or ran out of "
            "memory"
        )
    return replace(trace, is_from_elsewhere=True)


async def run(
    repro: Repro,
    host: Host,
    *,
    inputs: Mapping[str, Array] | None = None,
    graph: Graph | None = None,
    on_step: Callable[[StepReport, int], None] | None = None,
    on_observation: Callable[[Observation], None] | None = None,
    verdict_only: bool = False,
) -> Report:
    """Bad input and engine trouble become verdicts; only NoWebGLError is raised.

    Pass `graph` to run it in place of the repro's source. Cancel the task to stop.
    With `verdict_only`, it leaves out the notes for a reader that take time and change no verdict.
    """
    trace = None
    try:
        profile = resolve(repro.device)
        if graph is None and (post := read_post(repro.source)):
            return await run_post(post, repro, host, lambda one: run(one, host, inputs=inputs))
        if graph is None and is_pasted(repro.source):
            return _of(repro, await examine(repro.source, host, profile))
        trace = await trace_of(repro, host, inputs, graph)
        judge = Judge(trace.graph, repro.max_drift)
        hazards = HazardWatch(engine_named(repro.engine), profile)
        async with aclosing(trace.observe()) as observations:
            async for observation in observations:
                step = judge.add(observation)
                if not verdict_only:
                    hazards.add(observation)
                if on_observation:
                    on_observation(observation)
                if on_step:
                    on_step(step, len(trace.graph.steps))
                if sum(tensor.size for tensor in step.call.results) > _PAUSE_ELEMENTS:
                    await asyncio.sleep(0)
        report = judge.report(trace.observer.renderer)
        if isinstance(trace.observer, Intrusive):
            report = await as_untouched(report, trace.observer, repro.max_drift)
        report = _with_ending(report, trace)
        if trace.is_from_elsewhere:
            report = await with_local_run(report, lambda steps: _run_here(repro, host, steps))
            return _of(repro, report)
        report = with_notes(report, repro.source)
        if report.steps and not verdict_only:
            report = hazards.noted_in(report)
            if graph is None:
                report = await with_second_opinion(repro, host, report, trace.as_run or trace.graph)
            report = await _with_setup_notes(report, repro, host, profile)
        return _of(repro, report)
    except InvalidInputError as error:
        message = _placed(error.message, error.position)
        return _of(repro, Report(Verdict.INVALID, message, position=error.position))
    except NoWebGLError:
        raise
    except DeviceLimitError as error:
        finding = Finding(error.kind, _sentence(error.message), emulated=repro.device != "native")
        trouble = Report(Verdict.LIMIT, finding.message, findings=(finding,))
    except EngineError as error:
        trouble = Report(Verdict.ENGINE_ERROR, _sentence(str(error)))
    except MemoryError:
        trouble = Report(Verdict.LIMIT, "The CPU reference ran out of memory.")
    if trace:
        trouble = replace(trouble, graph=trace.graph, renderer=trace.observer.renderer)
    return _of(repro, trouble)


async def _with_setup_notes(report: Report, repro: Repro, host: Host, profile: Profile) -> Report:
    """What the engine left untried, and what this GPU lacks of the device."""
    findings = (*report.findings, *untried(repro, report), *await shortfalls(host, profile))
    slicing = await row_slicing(host, profile, report.steps)
    return replace(report, findings=findings, row_slicing=slicing)


async def _run_here(repro: Repro, host: Host, graph: Graph) -> Report:
    nearest = await engine_named(repro.engine).nearest_loaded(host)
    return await run(replace(repro, engine=nearest.name), host, graph=graph)


def _of(repro: Repro, report: Report) -> Report:
    """With the names of the repro's engine and device."""
    device = repro.device if isinstance(repro.device, str) else str(repro.device.get("name", ""))
    return replace(report, engine=repro.engine, device=device)


def _with_ending(report: Report, trace: Trace) -> Report:
    """A step that failed comes before whatever stopped the program, which it may have caused."""
    report = replace(
        report,
        graph=trace.graph if report.steps else None,
        findings=(*report.findings, *trace.findings),
        console=trace.console,
    )
    if (stop := trace.stop) is None:
        return report
    if stop.verdict is None:
        return replace(report, message=f"{report.message} {stop.message}")
    message = _placed(stop.message, stop.position)
    if not report.verdict.failed:
        position = stop.position if stop.verdict is Verdict.INVALID else None
        return replace(report, verdict=stop.verdict, message=message, position=position)
    if any(step.index == stop.step and step.verdict for step in report.steps):
        return report
    finding = Finding(FindingKind.EXCEPTION, message, stop.position.line if stop.position else None)
    return replace(report, findings=(*report.findings, finding))


def _placed(message: str, place: Position | None) -> str:
    return _sentence(f"Line {place.line}, column {place.column}: {message}" if place else message)


def _sentence(text: str) -> str:
    start = text if text.startswith("tf.") else text[:1].upper() + text[1:]
    return start if start.endswith((".", "?")) else start + "."
