"""What runs of one document on many devices or backends come to."""

from collections.abc import Sequence

from playground.core.kinds import FindingKind
from playground.core.report import Report, Verdict
from playground.sources.logs import is_pasted
from playground.sources.logs.replay_result import is_replay_result

_GAPS = (FindingKind.MISSING_LINES, FindingKind.TOO_PARTIAL)
# The worst first.
VERBS = _FAILS, _UNJUDGED, _PASSES = "fails", "builds, with no values to check,", "passes"


def verb_for(verdict: Verdict) -> str:
    return _FAILS if verdict.failed else _UNJUDGED if verdict is Verdict.COMPILED else _PASSES


def has_run(source: str, report: Report) -> bool:
    """Whether the device had a say. The verdict on a log may rest on the log's own words."""
    if report.verdict is Verdict.INVALID or is_replay_result(source):
        return False
    if report.graph or not is_pasted(source):
        return True
    return bool(report.renderer) and not any(finding.kind in _GAPS for finding in report.findings)


def tally(reports: Sequence[tuple[str, Report | None]]) -> str:
    """Takes each device's name and report, which is `invalid` where nothing ran."""
    verdicts = [(name, report.verdict) for name, report in reports if report]
    if len(verdicts) < len(reports):
        return ""
    ran = [(name, verdict) for name, verdict in verdicts if verdict is not Verdict.INVALID]
    if not ran:
        return "Nothing ran: this takes a valid script, a program or a whole shader."
    failing = [name for name, verdict in ran if verdict.failed]
    rest = f" It did not run on the other {len(reports) - len(ran)}." * (len(ran) < len(reports))
    if 0 < len(failing) < len(ran):
        return f"It fails on {len(failing)} of {len(ran)}: {', '.join(failing)}.{rest}"
    worst = min((verb_for(verdict) for _, verdict in ran), key=VERBS.index)
    return f"It {worst} on {'' if rest else 'all '}{len(ran)}.{rest}"
