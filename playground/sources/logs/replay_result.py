"""The text that a replay offers on the phone, pasted back into the playground."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from playground.core.errors import InvalidInputError
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Program, Report, Verdict
from playground.core.repro import Repro
from playground.glsl import driver_log
from playground.gpu.profiles import Profile, resolve

FORMAT_VERSION = 1
_START = re.compile(r'\{\s*"replay_result"\s*:')
_DAMAGED = "This replay result is cut off or damaged. Copy the whole of it again."


@dataclass(frozen=True)
class ReplayResult:
    report: Report
    # The phone as measured, to run under; None if it had no WebGL.
    profile: Profile | None
    # The fragment of the repro that was replayed; empty if that had no short link.
    link: str

    def emulated(self, replayed: Repro) -> Repro:
        """What was replayed, under the phone's profile."""
        if self.profile is None:
            raise InvalidInputError("This result has no profile: the phone could not be measured.")
        return replace(replayed, device=self.profile.as_device())


def is_replay_result(text: str) -> bool:
    return bool(_START.search(text))


def read_replay_result(text: str) -> ReplayResult:
    """Takes it with any text around it, as in a mail."""
    start = _START.search(text)
    if not start:
        raise InvalidInputError("This is not a replay's result.")
    try:
        data, _ = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        if data["replay_result"] > FORMAT_VERSION:
            raise InvalidInputError("This replay result is from a newer playground.")
        profile = resolve(data["profile"]) if data["profile"] else None
        return ReplayResult(_report(data, profile), profile, _text(data["link"]))
    except (LookupError, RecursionError, TypeError, ValueError):
        raise InvalidInputError(_DAMAGED) from None


def _report(data: Any, profile: Profile | None) -> Report:
    programs = tuple(
        Program("replay", _text(build["shader"]), ok=False, log=_text(build["log"]))
        for build in data["failed_builds"]
    )
    findings = [finding for program in programs[:1] for finding in driver_log.findings(program)]
    findings += [Finding(FindingKind.REPLAY_STEP, _text(step)) for step in data["steps"]]
    return Report(
        Verdict(data["verdict"]),
        f"As reported by a replay: {_text(data['message'])}",
        renderer=profile.description if profile else "",
        findings=tuple(findings),
        pasted=programs,
    )


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value
