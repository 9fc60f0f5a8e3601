"""A repro's verdicts over tf.js releases. They need not be monotonic."""

from collections.abc import Sequence
from dataclasses import dataclass

from playground.core.report import Verdict
from playground.engines.tfjs import versions


@dataclass(frozen=True)
class Release:
    version: str
    # `invalid` where the release lacks an op or a flag of the script.
    verdict: Verdict
    message: str
    same_fault: bool


def came_in(timeline: Sequence[Release], version: str) -> str | None:
    """The start of the unbroken run of failing releases up to this one.

    None if that goes back to the oldest one tried. A fault may come in with its op or flag.
    """
    first = version
    earlier = [r for r in timeline if versions.order(r.version) < versions.order(version)]
    for release in reversed(earlier):
        if not release.verdict.failed:
            return first
        if release.verdict is not Verdict.INVALID:
            first = release.version
    return first if earlier and first != earlier[0].version else None
