"""What triage has found so far, and the JSON that `playground triage` prints."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from playground.core.graph import Array, Settings
from playground.core.report import Report, Verdict
from playground.core.repro import Repro
from playground.engines import engine_named
from playground.formats.link import link_or_none
from playground.formats.report_json import report_json
from playground.tools.triage.model_file import ModelFile
from playground.tools.triage.remedies import ADVICE, SHIM_CAVEAT, Remedy
from playground.tools.triage.sketch import Sketch
from playground.tools.triage.timeline import Release, untried_before

SHRINKING = "Shrinking"
STOPPED = "Stopped; this is the best so far."
_NEEDS_A_LIBRARY = "Remedies are code for a library: for some, triage this on one of its releases."


@dataclass(frozen=True)
class OnBackend:
    backend: str
    # None where the release, the browser or the backend lacks what it takes to judge the step.
    verdict: Verdict | None
    message: str


@dataclass(frozen=True)
class Triage:
    repro: Repro
    report: Report
    # What it is doing; once it has ended, why, unless it simply finished.
    status: str = ""
    complete: bool = False
    runs: int = 0
    # The tensors that came with the repro. No link holds those.
    inputs: Mapping[str, Array] = field(default_factory=dict)
    # Of a capture, as it was recorded. `repro` and `report` are then its steps as a script.
    captured: Report | None = None
    # Every flag and option that the run had.
    settings: Settings = field(default_factory=dict)
    # Why no smaller script shows the fault.
    unshrunk: str | None = None
    smallest: str | None = None
    smallest_message: str | None = None
    # Such as "3 steps, 15 elements".
    smallest_size: str | None = None
    # Where its steps are ONNX's.
    smallest_onnx: ModelFile | None = None
    # Those that the smallest script needs beside it: a model whose node no script can hold.
    smallest_files: Mapping[str, bytes] = field(default_factory=dict)
    nearest_passing: str | None = None
    nearest_change: str | None = None
    # The script nearest to the original that has this fault alone, and is quick to run.
    stand_in: Sketch | None = None
    # A remedy makes all of the original pass. The fields after it are about the shrunk fault.
    remedies: tuple[Remedy, ...] = ()
    workarounds: tuple[Settings, ...] = ()
    tried: tuple[Settings, ...] = ()
    shim: str | None = None
    backends: tuple[OnBackend, ...] = ()
    releases: tuple[Release, ...] = ()
    # "original", or "reduced" if the stand-in ran in its place on some release.
    releases_of: str | None = None
    came_in: str | None = None
    fixed_in: str | None = None
    # The release to fetch first, where it fails on all the earlier ones at hand and they are few.
    reach_back_to: str | None = None
    # Why the published releases in between could not be tried.
    fetch_error: str | None = None

    @property
    def shown(self) -> Report:
        """The report whose verdict is the input's."""
        return self.captured or self.report

    @property
    def caveat(self) -> str | None:
        if not self.captured or self.captured.engine == self.repro.engine:
            return None
        theirs, ours = (engine_named(n).label for n in (self.captured.engine, self.repro.engine))
        return f"The page does not have {theirs}, so the capture's steps ran on {ours}."

    @property
    def ends_at_the_fault(self) -> bool:
        """Whether an app threw there, so that nothing is known of what it would do next."""
        step = self.captured and self.captured.first_divergence
        if not (self.captured and step) or step.verdict is Verdict.MISMATCH:
            return False
        return not any(later.draws for later in self.captured.steps[step.index + 1 :])

    @property
    def cpu_verdict(self) -> Verdict | None:
        """An engine lists its backend on the CPU last."""
        return self.backends[-1].verdict if self.backends else None

    @property
    def before_fix(self) -> list[str]:
        """The published releases that may have the fix as well, and were not tried."""
        return self._untried_before(self.fixed_in)

    @property
    def before_onset(self) -> list[str]:
        is_tried = any(release.version == self.reach_back_to for release in self.releases)
        if self.reach_back_to and not (self.came_in or is_tried):
            return [self.reach_back_to]
        return self._untried_before(self.came_in)

    def _untried_before(self, version: str | None) -> list[str]:
        engine = engine_named(self.repro.engine)
        if not (version and engine.library and engine.release):
            return []
        return untried_before(self.releases, version, engine.release, engine.library.published)

    @property
    def advice(self) -> list[str]:
        if not (cause := self.report.cause) or not self.report.verdict.failed:
            return []
        step = self.report.steps[cause.step]
        where = f"{step.name} ({step.call.op}, line {step.call.position.line})"
        advice = f"At {where}: {ADVICE[cause.kind]}"
        return [advice] if engine_named(self.repro.engine).library else [advice, _NEEDS_A_LIBRARY]

    def link_to(self, source: str) -> str | None:
        """To the original's text, or to a script that was found."""
        if source == self.repro.source:
            return None if self.inputs else link_or_none(self.repro)
        return link_or_none(self.repro_of(source))

    def repro_of(self, script: str) -> Repro:
        files = self.smallest_files if script == self.smallest else {}
        return replace(self.repro, source=script, selected_step=None, edits=(), files=files)


def triage_json(triage: Triage) -> dict[str, Any]:
    return report_json(triage.shown) | findings_json(triage)


def findings_json(triage: Triage) -> dict[str, Any]:
    smallest = triage.smallest
    return {
        "status": triage.status,
        "caveat": triage.caveat,
        "complete": triage.complete,
        "runs": triage.runs,
        "settings": dict(triage.settings),
        "unshrunk": triage.unshrunk,
        "smallest": smallest,
        "smallest_message": triage.smallest_message,
        "smallest_size": triage.smallest_size,
        "smallest_link": smallest and triage.link_to(smallest),
        "smallest_onnx": triage.smallest_onnx and triage.smallest_onnx.to_json(),
        "nearest_passing": triage.nearest_passing,
        "nearest_change": triage.nearest_change,
        "remedies": [remedy.to_json() for remedy in triage.remedies],
        "advice": triage.advice,
        "workarounds": list(map(dict, triage.workarounds)),
        "tried": list(map(dict, triage.tried)),
        "shim": triage.shim and {"source": triage.shim, "emulated": True, "note": SHIM_CAVEAT},
        "cpu_verdict": triage.cpu_verdict,
        "backends": list(map(asdict, triage.backends)),
        "releases": list(map(asdict, triage.releases)),
        "releases_of": triage.releases_of,
        "came_in": triage.came_in,
        "fixed_in": triage.fixed_in,
        "untried": {"came_in": triage.before_onset, "fixed_in": triage.before_fix},
        "fetch_error": triage.fetch_error,
    }
