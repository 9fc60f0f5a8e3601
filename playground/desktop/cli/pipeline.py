"""Runs many inputs on one page. Small ones overlap, so that Python works while the GPU compiles."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from typing import Generic, TypeVar

from playground.desktop.cli.jobs import Job
from playground.engines import engine_named, is_portable
from playground.sources.posts import read_post
from playground.sources.script import parse

Item = TypeVar("Item")
Result = TypeVar("Result")

_DEPTH = 3
# Small enough to take no real share of a neighbour's time or memory.
_SMALL_CHARACTERS = 20_000
_SMALL_STEPS = 32
_SMALL_ELEMENTS = 2**16
_SMALL_MULTIPLY_ADDS = 2**20


def lane(job: Job) -> str | None:
    """Jobs of one lane may overlap. None for a job that must have the page to itself."""
    repro = job.repro
    if repro.edits or repro.files or job.inputs or len(repro.source) > _SMALL_CHARACTERS:
        return None
    if (
        not is_portable(repro.engine)
        or engine_named(repro.engine).release
        or read_post(repro.source)
    ):
        return None
    try:
        steps = parse(repro.source).steps
    except Exception:
        # Whatever is wrong with it, the page is the one to say so.
        return None
    is_small = (
        len(steps) <= _SMALL_STEPS
        and sum(tensor.size for call in steps for tensor in call.results) <= _SMALL_ELEMENTS
        and sum(call.multiply_adds for call in steps) <= _SMALL_MULTIPLY_ADDS
    )
    return repr((repro.device, repro.options)) if is_small else None


class Pipeline(Generic[Item, Result]):
    """Gives each item the result that it would have alone, in order.

    The first item of a lane runs alone, since it may have to start the page or probe a device.
    A failure among overlapping items could be a neighbour's doing, so that item runs again alone.
    """

    def __init__(
        self, run: Callable[[Item], Awaitable[Result]], failed: Callable[[Result], bool]
    ) -> None:
        self._run, self._failed = run, failed
        self._open_lane: str | None = None
        self._under_way: deque[tuple[Item, asyncio.Future[Result]]] = deque()

    async def results(
        self, items: Iterable[tuple[Item, str | None]]
    ) -> AsyncGenerator[Result, None]:
        """Takes each item with its lane."""
        try:
            for item, its_lane in items:
                while self._under_way and not self._has_room(its_lane):
                    yield await self._oldest()
                if self._has_room(its_lane):
                    self._under_way.append((item, asyncio.ensure_future(self._run(item))))
                    continue
                result = await self._run(item)
                if self._failed(result):
                    self._open_lane = None
                elif its_lane:
                    self._open_lane = its_lane
                yield result
            while self._under_way:
                yield await self._oldest()
        finally:
            for _, attempt in self._under_way:
                attempt.cancel()
            await self._until_quiet()

    def _has_room(self, its_lane: str | None) -> bool:
        return bool(its_lane) and its_lane == self._open_lane and len(self._under_way) < _DEPTH

    async def _oldest(self) -> Result:
        item, attempt = self._under_way.popleft()
        result = await attempt
        if not self._failed(result):
            return result
        self._open_lane = None
        await self._until_quiet()
        return await self._run(item)

    async def _until_quiet(self) -> None:
        await asyncio.gather(*(attempt for _, attempt in self._under_way), return_exceptions=True)
