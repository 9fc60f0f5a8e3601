"""Runs text that is no script as a program, if it may, and on whichever engine."""

from collections.abc import Mapping
from dataclasses import replace

from playground.core.errors import EngineError, InvalidInputError, NoWebGLError
from playground.core.graph import Array, Graph
from playground.core.host import Host
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Verdict
from playground.core.repro import Repro
from playground.core.trace import Observed, Stop, Trace
from playground.engines import engine_named
from playground.gpu.profiles import Profile
from playground.sources.models.annotations import require_files, with_outputs

_NEEDS_CONSENT = (
    "This is a program, and it may be a stranger's. Read it, then press Run or pass --allow-code."
)


async def record(
    repro: Repro,
    host: Host,
    profile: Profile,
    inputs: Mapping[str, Array],
    hint: InvalidInputError | None,
) -> Trace:
    """`hint` is what the parser found wrong. It stands unless the program gets past that line."""
    require_files(repro.source, inputs)
    mistake = hint and Stop(Verdict.INVALID, hint.message, hint.position)
    if repro.is_foreign:
        return Trace(
            Graph((), {}, {}),
            Observed("", ()),
            mistake or Stop(Verdict.INVALID, _NEEDS_CONSENT),
            (Finding(FindingKind.NEEDS_CONSENT, _NEEDS_CONSENT),),
        )
    try:
        trace = await engine_named(repro.engine).record(host, profile, repro, inputs)
    except NoWebGLError:
        raise
    except (EngineError, InvalidInputError) as error:
        raise hint or error from None
    trace = replace(trace, graph=with_outputs(trace.graph, repro.source))
    if mistake and trace.stop and not _knows_better(trace.stop, mistake):
        return replace(trace, stop=mistake)
    return trace


def _knows_better(stop: Stop, mistake: Stop) -> bool:
    """Whether the program's own ending says more than the parser's complaint."""
    if not (stop.position and mistake.position):
        return stop.verdict is None
    lines_past = stop.position.line - mistake.position.line
    return lines_past > 0 or (lines_past == 0 and stop.lists_names)
