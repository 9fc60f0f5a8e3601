"""The state of the page, and the one piece of work that may be running."""

import asyncio
import enum
import traceback
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any, Protocol

from playground.core.cost import is_heavy
from playground.core.errors import EngineError, InvalidInputError
from playground.core.graph import Array, Graph
from playground.core.host import Host
from playground.core.report import Report, StepReport, Verdict
from playground.core.repro import Repro, ShaderEdit
from playground.engines import is_portable
from playground.formats.link import decode_link
from playground.formats.settings import with_engine
from playground.gpu.profiles import Profile
from playground.run import load, run
from playground.sources.logs.replay_result import read_replay_result

# Each one repaints the page, which costs more than a small step does.
_PROGRESS_UPDATES = 100


class PageHost(Host, Protocol):
    def notify(self, method: str, payload: Mapping[str, Any], buffers: Any = ()) -> None:
        """Call a service without waiting for it."""


class Change(enum.StrEnum):
    """How the repro came to be what it is, which decides what the browser's history does."""

    ARRIVED = "arrived"
    OPENED = "opened"
    CHANGED = "changed"
    SELECTED = "selected"


class Hold(enum.StrEnum):
    """Why the repro has no verdict until Run is pressed."""

    HEAVY = "This is heavy work, so it waits for you."
    EDITED = "An edited shader runs only when you say so."
    UNFINISHED = "Your draft is back. Its last run never finished, so it was not run again."
    STOPPED = "Stopped."


class Session:
    """What panes and tools share. They read its fields, and change them through its methods."""

    def __init__(self, host: PageHost) -> None:
        self.host = host
        self.repro = Repro("")
        self.inputs: Mapping[str, Array] = {}
        # During a run, these two are still those of the run before.
        self.graph: Graph | None = None
        self.report: Report | None = None
        self.hold: Hold | None = None
        self.running = False
        # The tf.js versions that the page can load without fetching.
        self.releases: list[str] = []
        self.repro_watchers: list[Callable[[Change], None]] = []
        self.watchers: list[Callable[[], None]] = []
        self._approved_edits: tuple[ShaderEdit, ...] = ()
        self._task: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()

    @property
    def busy(self) -> bool:
        """Whether a run or a tool's work is going on."""
        return self._task is not None

    @property
    def verdict(self) -> Verdict | None:
        return None if self.running or self.hold or not self.report else self.report.verdict

    @property
    def step(self) -> StepReport | None:
        """The step on show: the user's choice, else the one that the verdict is about."""
        if not self.report or not self.report.steps:
            return None
        steps, chosen = self.report.steps, self.repro.selected_step
        if chosen is not None and chosen < len(steps):
            return steps[chosen]
        imprecise = (step for step in steps if step.verdict is Verdict.PRECISION)
        drawn = (step for step in reversed(steps) if step.draws)
        return self.report.first_divergence or next(imprecise, None) or next(drawn, steps[-1])

    @property
    def missing_release(self) -> str | None:
        """The tf.js version that the repro names, if it has yet to be fetched."""
        version = self.repro.engine.removeprefix("tfjs@")
        published = self.repro.engine != "own" and is_portable(self.repro.engine)
        return version if published and version not in self.releases else None

    def open(
        self, repro: Repro, inputs: Mapping[str, Array] | None = None, *, run_now: bool = False
    ) -> None:
        """Go to another repro; Back returns. Without `run_now`, heavy work waits for Run."""
        self.inputs, self._approved_edits = inputs or {}, ()
        self._set_repro(repro, Change.OPENED)
        if run_now:
            self.run()
        else:
            self._run_if_light()

    def arrive(self, repro: Repro, hold: Hold | None = None) -> None:
        """Take the repro of the address, or of a draft."""
        self.inputs, self._approved_edits = {}, ()
        self._set_repro(repro, Change.ARRIVED)
        if hold:
            self._settle(hold=hold)
        else:
            self._run_if_light()

    def update(self, repro: Repro) -> None:
        """Change the current repro, and run it unless it is heavy."""
        self._set_repro(repro, Change.CHANGED)
        self._run_if_light()

    def emulate(self, profile: Profile) -> None:
        self.open(replace(self.repro, device=profile.as_device()), self.inputs)

    def adopt(self, replay_result: str) -> None:
        """Go back to the repro that a phone replayed, with that phone emulated."""
        try:
            result = read_replay_result(replay_result)
            repro = result.emulated(decode_link(result.link) if result.link else self.repro)
        except InvalidInputError as error:
            self.toast(error.message)
            return
        self.open(repro, self.inputs if repro.source == self.repro.source else None)

    def select(self, step: int) -> None:
        self._set_repro(replace(self.repro, selected_step=step), Change.SELECTED)
        self._publish()

    def edit_shader(self, step: int, program: int, source: str | None) -> None:
        """None undoes the edit. New text waits for Run: half a loop could hang the GPU."""
        edits = tuple(e for e in self.repro.edits if (e.step, e.program) != (step, program))
        if source is None:
            self.update(replace(self.repro, edits=edits))
            return
        edit = ShaderEdit(step, program, source)
        self._set_repro(replace(self.repro, edits=(*edits, edit)), Change.CHANGED)
        self._settle(self.report, self.graph, Hold.EDITED)

    def refuse(self, error: InvalidInputError, source: str) -> None:
        """What arrived cannot be read. The address stays as it is, and so does the script."""
        self.repro = replace(self.repro, source=source)
        self._settle(Report(Verdict.INVALID, error.message))

    def run(self) -> None:
        self._approved_edits = self.repro.edits
        self._start(lambda: self._run(heavy_too=True), is_run=True)

    def fetch_release(self) -> None:
        """Only ever on a click: a link must not make the server download anything."""

        async def fetch_and_run() -> None:
            self.progress(f"Fetching tf.js {self.missing_release}…")
            try:
                await self.host.call("tfjs.fetch", {"version": self.missing_release})
            except EngineError as error:
                self._settle(Report(Verdict.INVALID, str(error)))
                return
            await self.list_releases()
            self._run_if_light()

        self._start(fetch_and_run, is_run=True)

    def use_build(self, text: str) -> None:
        """Run on a tf.js build that the user picked by hand."""

        async def add() -> None:
            added = await self.host.call("tfjs.addBuild", {"text": text})
            await self.list_releases()
            self.update(with_engine(self.repro, f"tfjs@{added.payload['version']}"))

        self.work(add)

    async def list_releases(self) -> None:
        self.releases = (await self.host.call("tfjs.releases", {})).payload

    def work(self, job: Callable[[], Awaitable[None]]) -> None:
        """Start a tool's work in place of any other. Stop, or a new run, cancels it."""
        if self.running:
            self.stop()
        self._start(job, is_run=False)

    def stop(self) -> None:
        if self.running:
            self._settle(hold=Hold.STOPPED)
        else:
            self._settle(self.report, self.graph, self.hold)

    def progress(self, text: str, fraction: float | None = None) -> None:
        self.host.notify("page.progress", {"text": text, "fraction": fraction})

    def toast(self, text: str) -> None:
        self.host.notify("page.toast", {"text": text})

    def download(self, name: str, content: str | bytes) -> None:
        data = content.encode(errors="replace") if isinstance(content, str) else content
        self.host.notify("page.download", {"name": name}, [data])

    def _set_repro(self, repro: Repro, change: Change) -> None:
        self.repro = repro
        for watcher in self.repro_watchers:
            watcher(change)

    def _run_if_light(self) -> None:
        if set(self.repro.edits) <= set(self._approved_edits):
            self._start(lambda: self._run(heavy_too=False), is_run=True)
        else:
            self._settle(hold=Hold.EDITED)

    async def _run(self, *, heavy_too: bool) -> None:
        repro, inputs = self.repro, self.inputs
        try:
            graph = load(repro, inputs)
        except InvalidInputError:
            # `run` reports it, unless it is a log or a shader and no script at all.
            graph = None
        if graph and not heavy_too and is_heavy(graph):
            self._settle(graph=graph, hold=Hold.HEAVY)
            return

        def on_step(step: StepReport, total: int) -> None:
            if step.index % (total // _PROGRESS_UPDATES + 1) == 0:
                self.progress(f"Step {step.index + 1} of {total}", (step.index + 1) / total)

        report = await run(repro, self.host, inputs=inputs, graph=graph, on_step=on_step)
        # Let messages in first: an edit or a Stop that is waiting makes this report stale.
        await asyncio.sleep(0)
        self._settle(report, report.graph)

    def _start(self, job: Callable[[], Awaitable[None]], *, is_run: bool) -> None:
        self._cancel()
        self._task = asyncio.ensure_future(self._perform(job))
        self.running = is_run
        self._publish()

    async def _perform(self, job: Callable[[], Awaitable[None]]) -> None:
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
        if self._task is not asyncio.current_task():
            return
        if trouble and self.running:
            self._settle(Report(Verdict.ENGINE_ERROR, trouble))
            return
        if trouble:
            self.toast(trouble)
        self._settle(self.report, self.graph, self.hold)

    def _settle(
        self, report: Report | None = None, graph: Graph | None = None, hold: Hold | None = None
    ) -> None:
        self._cancel()
        self.report, self.graph, self.hold, self.running = report, graph, hold, False
        self._publish()

    def _cancel(self) -> None:
        task, self._task = self._task, None
        if task and task is not asyncio.current_task():
            task.cancel()

    def _publish(self) -> None:
        for watcher in self.watchers:
            watcher()
