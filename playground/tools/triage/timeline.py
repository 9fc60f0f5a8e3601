"""A fault's verdicts over a library's releases, oldest first. They need not be monotonic."""

from collections.abc import Sequence
from dataclasses import dataclass

from playground.core.report import Verdict
from playground.engines.versions import order


@dataclass(frozen=True)
class Release:
    version: str
    # `invalid` where the release lacks an op, a flag or the backend, or the step was not judged.
    verdict: Verdict
    message: str
    same_fault: bool

    @property
    def passed(self) -> bool:
        return self.verdict in (Verdict.MATCH, Verdict.PRECISION)


def came_in(timeline: Sequence[Release], version: str) -> str | None:
    """The start of the unbroken run of failing releases up to this one.

    None if that goes back to the oldest one tried. A fault may come in with its op or flag.
    """
    first = version
    earlier = _before(timeline, version)
    for release in reversed(earlier):
        if release.passed:
            return first
        if release.verdict.failed and release.verdict is not Verdict.INVALID:
            first = release.version
    return first if earlier and first != earlier[0].version else None


def fixed_in(timeline: Sequence[Release], version: str) -> str | None:
    later = (release for release in timeline if order(release.version) > order(version))
    return next((release.version for release in later if release.passed), None)


def untried_before(
    timeline: Sequence[Release], version: str, since: str, published: Sequence[str]
) -> list[str]:
    """The published releases in which a change that was first seen in `version` may have been.

    `since` is the release of the repro. After it, one that refuses the script tells nothing.
    """
    is_fix = order(version) > order(since)
    told = [
        release.version
        for release in _before(timeline, version)
        if not (is_fix and release.verdict is Verdict.INVALID)
    ]
    last = max([*told, since] if is_fix else told, key=order, default=version)
    tried = {release.version for release in timeline}
    return [v for v in published if order(last) < order(v) < order(version) and v not in tried]


def _before(timeline: Sequence[Release], version: str) -> list[Release]:
    return [release for release in timeline if order(release.version) < order(version)]
