"""Asks which releases have a fault: those at hand, and then the published ones between them."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from playground.core.errors import EngineError
from playground.core.report import Verdict
from playground.engines import versions
from playground.tools.triage import timeline
from playground.tools.triage.case import Case
from playground.tools.triage.remedies import Remedy, RemedyKind
from playground.tools.triage.trials import Variant

# Fewer releases than this do not reach back far enough to say when a fault came in.
_ENOUGH_AT_HAND = 5


class History:
    def __init__(self, case: Case) -> None:
        assert case.engine.library
        self._case, self._library = case, case.engine.library
        release = case.engine.release
        # A user's build has no place among the releases.
        self._own = release if release and versions.is_exact(release) else None

    @asynccontextmanager
    async def standing_by(self) -> AsyncIterator[None]:
        """Has the other releases load meanwhile, for `survey`. A program needs new frames."""
        case, host = self._case, self._case.trials.host
        others = [version for version in await self._at_hand() if version != self._own]
        try:
            if not case.graph.is_recorded:
                await case.engine.stand_by(host, others, case.found.settings)
            yield
        finally:
            await case.engine.stand_by(host, (), {})

    async def find_fix(self) -> None:
        """Tries the later releases at hand, until one passes."""
        for version in filter(self._is_later, await self._at_hand()):
            await self._try(version)
            if self._case.found.fixed_in:
                return

    async def survey(self) -> None:
        """Tries the rest of those at hand: the later ones, and then back in time."""
        listed = await self._at_hand()
        tried = {release.version for release in self._case.found.releases}
        for version in self._nearest_first([each for each in listed if each not in tried]):
            await self._try(version)
        reach = self._library.published[0] if len(listed) < _ENOUGH_AT_HAND else None
        self._case.publish(came_in=self._came_in(), reach_back_to=self._own and reach)

    async def recommend(self) -> None:
        """The nearest release on which all of the original passes; a later one if there is one."""
        case = self._case
        passing = [release.version for release in case.found.releases if release.passed]
        for version in self._nearest_first(list(filter(self._is_within_reach, passing))):
            if any(remedy.release == version for remedy in case.found.remedies):
                return
            outcome = await case.run_original(self._on(version))
            if case.is_pass(outcome):
                engine = case.engine.at_release(version)
                code = engine.release_code()
                case.offer(Remedy(RemedyKind.RELEASE, code, outcome.drift, engine=engine))
                return

    async def bisect(self) -> None:
        """Downloads releases, so it takes a click or a command line."""
        case = self._case
        while untried := case.found.before_fix or case.found.before_onset:
            version = untried[len(untried) // 2]
            case.publish(status=f"Fetching {self._library.label} {version}")
            try:
                await self._library.fetch(case.trials.host, version)
            except EngineError as error:
                case.publish(fetch_error=str(error))
                return
            await self._try(version)
            case.publish(came_in=self._came_in(), fetch_error=None)
            await self.recommend()

    async def _at_hand(self) -> list[str]:
        loadable = await self._library.loaded(self._case.trials.host)
        return sorted(filter(versions.is_exact, loadable), key=versions.order)

    def _nearest_first(self, oldest_first: Sequence[str]) -> list[str]:
        """All the later ones come before the others, since the fix matters most."""
        later = list(filter(self._is_later, oldest_first))
        return [*later, *(version for version in reversed(oldest_first) if version not in later)]

    def _is_later(self, version: str) -> bool:
        return self._own is not None and versions.order(version) > versions.order(self._own)

    def _is_within_reach(self, version: str) -> bool:
        """Code that was written for one major version cannot go back to an earlier one."""
        return self._own is None or versions.order(version)[0] >= versions.order(self._own)[0]

    def _came_in(self) -> str | None:
        return self._own and timeline.came_in(self._case.found.releases, self._own)

    def _on(self, version: str) -> Variant:
        return Variant(self._case.engine.at_release(version).name)

    async def _try(self, version: str) -> None:
        case, fixed = self._case, self._case.found.fixed_in
        case.publish(status=f"Trying {self._library.label} {version}")
        is_before_fix = fixed is None or versions.order(version) < versions.order(fixed)
        answer = await case.ask(
            self._on(version), confirm=self._is_later(version) and is_before_fix
        )
        outcome, fault = answer.outcome, case.failure.fault
        is_same = bool(fault and fault.persists_in(outcome.fault))
        verdict = outcome.verdict if is_same else answer.verdict or Verdict.INVALID
        release = timeline.Release(version, verdict, outcome.message, is_same)
        releases = sorted((*case.found.releases, release), key=lambda r: versions.order(r.version))
        is_reduced = answer.is_reduced or case.found.releases_of == "reduced"
        case.publish(
            releases=tuple(releases),
            releases_of="reduced" if is_reduced else "original",
            fixed_in=self._own and timeline.fixed_in(releases, self._own),
        )
