"""One triage from start to end. After every finding, it publishes all that it has."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace

from playground.core.errors import EngineError
from playground.core.graph import Array, Graph
from playground.core.host import Host
from playground.core.kinds import FindingKind
from playground.core.report import Report, Verdict
from playground.core.repro import Repro
from playground.formats.capture import capture_in
from playground.run import is_program, run
from playground.tools.captured_script import as_script
from playground.tools.triage.case import NO_STEPS, Case, is_large
from playground.tools.triage.history import History
from playground.tools.triage.reduction import Reduction
from playground.tools.triage.result import Triage
from playground.tools.triage.scripts import Printer
from playground.tools.triage.trials import Trials, Variant, on_nearest_release, what_ran
from playground.tools.triage.workarounds import Workarounds

DEFAULT_SECONDS = 120.0
# Shrinking stops for the other questions after this share of the time, and gets what they leave.
_SHRINKING_SHARE = 0.6
# A large model's remedies need whole runs of it, and say more than its smallest script.
_SHARE_BEFORE_REMEDIES = 0.2
_ONLY_THERE = (
    "The same steps pass here, so the fault is only on the device that made the capture. Export a"
    " replay, which tries the failing step there with each flag that might help."
)


async def triage(
    repro: Repro,
    host: Host,
    *,
    inputs: Mapping[str, Array] | None = None,
    seconds: float = DEFAULT_SECONDS,
    brief: bool = False,
    may_fetch: bool = False,
    on_progress: Callable[[Triage], None] = lambda _: None,
) -> Triage:
    """Returns what it has when the time is up. Cancel the task to stop it sooner.

    A `brief` triage, as in a hunt, skips unlikely flags and all releases but those up to the fix,
    and does not keep the script's names. With `may_fetch`, it ends as `pinpoint` does.
    """
    clock = asyncio.get_running_loop().time
    end, case = clock() + seconds, None
    try:
        async with asyncio.timeout_at(end):
            found = await _first_run(repro, host, inputs or {})
            trials = Trials(found.repro, host, found.inputs)
            if found.complete and not found.report.graph:
                return found
            graph = found.report.graph or NO_STEPS
            printer = await Printer.prepared(trials, graph)
            found = replace(found, settings=printer.settings_for(graph))
            if found.complete:
                return found
            case = Case(found, trials, on_progress)
            await _investigate(case, printer, brief, end - clock())
            if may_fetch and case.engine.library:
                await History(case).bisect()
            return replace(case.found, status="", complete=True)
    except TimeoutError:
        if case is None:
            raise EngineError(f"The run timed out after {seconds:g} s.") from None
        status = f"The {seconds:g} seconds ran out; this is the best so far."
        return replace(case.found, status=status)


async def _first_run(repro: Repro, host: Host, inputs: Mapping[str, Array]) -> Triage:
    """It is complete if there is nothing to investigate."""
    report = await run(repro, host, inputs=inputs)
    found = Triage(what_ran(repro, report), report, runs=1, inputs=inputs)
    if capture_in(found.repro) and report.graph and report.verdict.failed:
        found = await _run_here(found, report.graph, host)
    why = found.status or _why_not(found.repro, found.report, found.inputs)
    return replace(found, status=why, complete=bool(why), settings=found.repro.options)


async def _run_here(capture: Triage, graph: Graph, host: Host) -> Triage:
    """A capture's steps as a script, if that fails too. Otherwise the status says why not."""
    # A later step may well fail here, but that would be another fault.
    if any(finding.kind is FindingKind.DEVICE_ONLY for finding in capture.report.findings):
        return replace(capture, status=_ONLY_THERE)
    script, weights = as_script(await on_nearest_release(capture.repro, host), graph)
    here = await run(script, host, inputs=weights)
    if here.verdict is Verdict.INVALID:
        return replace(capture, status=f"Its steps cannot run here. {here.message}", runs=2)
    if not here.verdict.failed:
        return replace(capture, status=_ONLY_THERE, runs=2)
    return Triage(script, here, runs=2, inputs=weights, captured=capture.report)


async def pinpoint(
    found: Triage,
    host: Host,
    *,
    inputs: Mapping[str, Array] | None = None,
    on_progress: Callable[[Triage], None] = lambda _: None,
) -> Triage:
    """Fetches published releases until `fixed_in` and `came_in` are exact."""
    case = Case(found, Trials(found.repro, host, inputs or found.inputs), on_progress)
    await History(case).bisect()
    return replace(case.found, status="" if found.complete else found.status)


async def _investigate(case: Case, printer: Printer, brief: bool, seconds: float) -> None:
    reduction = Reduction(case, printer, keeps_names=not brief)
    history = History(case) if case.engine.library else None
    wants_remedies = case.found.report.cause and is_large(case.graph)
    share = _SHARE_BEFORE_REMEDIES if wants_remedies else _SHRINKING_SHARE
    async with history.standing_by() if history and not brief else nullcontext():
        await reduction.begin(seconds * share)
        await Workarounds(case, brief).search()
        if case.found.workarounds:
            await reduction.require_cure(Variant(settings=case.found.workarounds[0]))
        if case.engine.runs_onnx and case.found.cpu_verdict is Verdict.MATCH:
            # The WebGL provider runs even a model that is not valid, which the CPU's refuses.
            on_cpu = Variant(settings={"backend": case.found.backends[-1].backend})
            await reduction.require_cure(on_cpu)
        if history:
            await history.find_fix()
            if fixed_in := case.found.fixed_in:
                await reduction.require_cure(Variant(case.engine.at_release(fixed_in).name))
            if not brief:
                await history.survey()
            await history.recommend()
    await reduction.finish()


def _why_not(repro: Repro, report: Report, inputs: Mapping[str, Array]) -> str:
    if not report.verdict.failed:
        return "There is nothing to triage: the repro passes."
    if report.verdict is Verdict.INVALID:
        return "There is nothing to triage: the input is invalid."
    if repro.edits:
        return "An edited shader fits one script only. Undo the edits to triage."
    if report.graph or is_program(repro.source, inputs):
        return ""
    if capture_in(repro):
        return "This capture has no steps to run again."
    return "A log or a shader cannot be varied. To triage this, give the script that led to it."
