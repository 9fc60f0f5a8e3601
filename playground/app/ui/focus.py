"""What the user is looking into: one element of one result of the step on show."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from playground.app.ui.session import Session
from playground.core.errors import DeviceLimitError, EngineError, InvalidInputError
from playground.core.graph import Array
from playground.core.report import Comparison, StepReport
from playground.judge.tolerance import wrong_elements

if TYPE_CHECKING:
    from playground.tools.probe.rerun import StepRerun


@dataclass(frozen=True, eq=False)
class Compared:
    """A result beside one of its references. All arrays have the same shape."""

    gpu: Array
    reference: Array
    wrong: Array
    # None end to end, where no verdict is given.
    tolerance: Array | None


def compare(result: Comparison, *, end_to_end: bool) -> Compared | None:
    end_to_end = end_to_end or result.expected is None
    gpu, reference = result.gpu, result.reference if end_to_end else result.expected
    if gpu is None or reference is None or gpu.size != reference.size or not gpu.size:
        return None
    wrong = wrong_elements(result) if result.wrong_count else None
    tolerance = None if end_to_end else result.tolerance
    return Compared(
        gpu.reshape(reference.shape),
        reference,
        np.zeros(reference.shape, bool) if wrong is None else wrong,
        None if tolerance is None else np.broadcast_to(tolerance, reference.shape),
    )


class Focus:
    """Shared by the values and the probe."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.step: StepReport | None = None
        self.number = 0
        self.element = 0
        # Whether the user picked the element, or else it is merely the worst.
        self.is_picked = False
        self.watchers: list[Callable[[], None]] = []
        self._rerun: StepRerun | None = None
        # The latest job, which has the say over those that it replaced.
        self._looking: object = None

    @property
    def result(self) -> Comparison | None:
        return self.step.results[self.number] if self.step and self.step.results else None

    def follow(self) -> None:
        """Move to the session's step, and to its first wrong result."""
        if (step := self._session.step) is not self.step:
            results = step.results if step else ()
            self.step, self._rerun = step, None
            self.turn_to(next((i for i, each in enumerate(results) if each.wrong_count), 0))

    def turn_to(self, number: int) -> None:
        self.number, self.element, self.is_picked = number, 0, False

    def pick(self, element: int) -> None:
        self.element, self.is_picked = element, True
        self.announce()

    def announce(self) -> None:
        for watcher in self.watchers:
            watcher()

    def look_inside(
        self, job: Callable[["StepRerun"], Awaitable[None]], on_trouble: Callable[[str], None]
    ) -> None:
        """Run the step again, apart from the run that gave the verdict."""
        from playground.tools.probe.rerun import StepRerun

        session, step = self._session, self.step
        if session.verdict is None or not step or not (graph := session.graph):
            on_trouble("Run the script first.")
            return

        async def work() -> None:
            session.progress("Running the step again…")
            try:
                rerun = self._rerun or await StepRerun.record(
                    session.examined.repro, session.host, graph, step, session.examined.inputs
                )
                if step is self.step:
                    self._rerun = rerun
                    await job(rerun)
            except (DeviceLimitError, EngineError, InvalidInputError) as error:
                if step is self.step:
                    on_trouble(str(error))
            except asyncio.CancelledError:
                if step is self.step and work is self._looking:
                    on_trouble("Stopped.")
                raise

        self._looking = work
        session.work(work)
