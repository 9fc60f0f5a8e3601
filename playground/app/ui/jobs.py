"""The one piece of work that may be going on, and what waits for it."""

import asyncio
import traceback
from collections.abc import Awaitable, Callable

from playground.core.errors import EngineError, InvalidInputError

Job = Callable[[], Awaitable[None]]


class Jobs:
    def __init__(self, on_end: Callable[[str | None], None]) -> None:
        """`on_end` hears of each job that was not cancelled, with what went wrong."""
        self.waiting: list[Job] = []
        self._on_end = on_end
        self._task: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()

    @property
    def busy(self) -> bool:
        return self._task is not None

    def start(self, job: Job) -> None:
        self.cancel()
        self._task = asyncio.ensure_future(self._perform(job))

    def cancel(self) -> None:
        """A job that calls this goes on, unheard."""
        task, self._task = self._task, None
        if task and task is not asyncio.current_task():
            task.cancel()

    async def _perform(self, job: Job) -> None:
        trouble = None
        # Cancelled work still has to release its GL context before the next begins.
        async with self._turn:
            try:
                await job()
            except (EngineError, InvalidInputError) as error:
                trouble = str(error)
            except Exception as error:
                traceback.print_exc()
                trouble = f"The playground itself failed with {error!r}. Please report this link."
        if self._task is asyncio.current_task():
            self._task = None
            if self.waiting:
                self.start(self.waiting.pop(0))
            self._on_end(trouble)
