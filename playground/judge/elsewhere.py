"""Whether a fault that was captured on another device also shows here."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from playground.core.graph import Graph
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Report, Verdict


async def with_local_run(report: Report, run_here: Callable[[Graph], Awaitable[Report]]) -> Report:
    """Runs the captured steps up to the failing one, and says whose fault it is."""
    step, graph = report.first_divergence, report.graph
    if not (step and graph) or step.call.is_opaque:
        return report
    if not report.cause:
        end = next(at for at, each in enumerate(graph.statements) if each is step.call)
        graph = replace(graph, statements=graph.statements[: end + 1], outputs={})
    here = await run_here(graph)
    if len(here.steps) <= step.index:
        return report
    is_emulated = all(each.kind is not FindingKind.NOT_EMULATED for each in here.findings)
    where = f"on {here.engine}" + " with that device's limits" * is_emulated
    verdict = here.steps[step.index].verdict
    if verdict is step.verdict:
        kind = FindingKind.REPRODUCED
        said = f"It fails here too, {where}, so the fault is in the library and not that driver."
    elif verdict in (Verdict.MATCH, Verdict.PRECISION) and not here.verdict.failed:
        kind = FindingKind.DEVICE_ONLY
        said = f"It does not fail here, {where}, so the fault is only on that device."
    else:
        return report
    finding = Finding(kind, said, step=step.index)
    return replace(report, message=f"{report.message} {said}", findings=(finding, *report.findings))
