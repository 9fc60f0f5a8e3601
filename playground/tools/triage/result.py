"""What triage has found so far, and the JSON that `playground triage` prints."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from playground.core.graph import Settings
from playground.core.report import Report, Verdict
from playground.core.repro import Repro
from playground.formats.link import link_or_none
from playground.formats.report_json import report_json
from playground.formats.settings import format_setting
from playground.tools.triage.timeline import Release

STOPPED = "Stopped; this is the best so far."
SHIM_CAVEAT = "Tested under emulation only, not on a real device."


@dataclass(frozen=True)
class Triage:
    repro: Repro
    report: Report
    # What it is doing; once it has ended, why, unless it simply finished.
    status: str = ""
    complete: bool = False
    runs: int = 0
    smallest: str | None = None
    smallest_message: str | None = None
    # Such as "3 steps, 15 elements".
    smallest_size: str | None = None
    nearest_passing: str | None = None
    nearest_change: str | None = None
    workarounds: tuple[Settings, ...] = ()
    tried: tuple[Settings, ...] = ()
    shim: str | None = None
    cpu_verdict: Verdict | None = None
    releases: tuple[Release, ...] = ()
    # Which script the releases ran: "original", or "reduced" if that is too large to run on each.
    releases_of: str | None = None
    came_in: str | None = None
    fixed_in: str | None = None

    def repro_of(self, script: str) -> Repro:
        return replace(self.repro, source=script, selected_step=None, edits=())


def triage_json(triage: Triage) -> dict[str, Any]:
    return report_json(triage.report) | findings_json(triage)


def findings_json(triage: Triage) -> dict[str, Any]:
    smallest = triage.smallest
    return {
        "status": triage.status,
        "complete": triage.complete,
        "runs": triage.runs,
        "smallest": smallest,
        "smallest_message": triage.smallest_message,
        "smallest_size": triage.smallest_size,
        "smallest_link": smallest and link_or_none(triage.repro_of(smallest)),
        "nearest_passing": triage.nearest_passing,
        "nearest_change": triage.nearest_change,
        "workarounds": list(map(dict, triage.workarounds)),
        "tried": list(map(dict, triage.tried)),
        "shim": triage.shim and {"source": triage.shim, "emulated": True, "note": SHIM_CAVEAT},
        "cpu_verdict": triage.cpu_verdict,
        "releases": list(map(asdict, triage.releases)),
        "releases_of": triage.releases_of,
        "came_in": triage.came_in,
        "fixed_in": triage.fixed_in,
    }


def settings_text(settings: Settings) -> str:
    return " ".join(format_setting(key, value) for key, value in settings.items())
