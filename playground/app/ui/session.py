"""The document on show, its result, and the work that is going on."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from playground.app.ui.document import Document, ModelSetup
from playground.app.ui.history import Change
from playground.app.ui.holds import Hold, edited_texts, needs_consent, vetted
from playground.app.ui.jobs import Job, Jobs
from playground.app.ui.releases import Releases
from playground.app.ui.results import Result, Results
from playground.app.ui.revision import Overlap
from playground.app.ui.selection import Selection, telling_step
from playground.app.ui.shelf import PageHost
from playground.core.cost import is_heavy
from playground.core.errors import DeviceLimitError, EngineError, InvalidInputError
from playground.core.graph import Array, Graph
from playground.core.report import Report, StepReport, Verdict
from playground.core.repro import Repro
from playground.engines.post_repros import subject_of
from playground.formats.link import decode_link
from playground.gpu.profiles import Profile
from playground.run import load, run
from playground.sources.logs.replay_result import read_replay_result
from playground.sources.posts import read_post
from playground.tools.edits import Edits, edit_of, follow_edits

if TYPE_CHECKING:
    from playground.tools.triage import Triage

_MOST_TRIAGES = 12
# Each one repaints the page, which costs more than a small step does.
_PROGRESS_UPDATES = 100


class _UnapprovedError(Exception):
    """An edit that the user has not run has found its shader."""


@dataclass
class Tray:
    """Files of a model that is not whole yet, and so is no document."""

    files: dict[str, bytes] = field(default_factory=dict)
    trouble: str = ""
    # The input that the next file is for.
    asking_for: str | None = None
    # While there is trouble: a whole model that waits for other inputs or sizes.
    unfit: ModelSetup | None = None


class Session:
    """What panes and tools share. They read its fields, and change them through its methods."""

    def __init__(self, host: PageHost) -> None:
        self.host = host
        self.document = Document(Repro(""))
        # During a run, and while an edited shader waits, this is about an earlier document.
        self.result = Result(self.document)
        self.hold: Hold | None = None
        self.running = False
        self.tray = Tray()
        self.releases = Releases(host)
        self.triages: Results[Triage] = Results(_MOST_TRIAGES)
        self.document_watchers: list[Callable[[Change], None]] = []
        self.watchers: list[Callable[[], None]] = []
        # The texts of the edited shaders that the user has run.
        self._approved: set[str] = set()
        self._selection = Selection()
        self._jobs = Jobs(self._on_end)

    @property
    def repro(self) -> Repro:
        return self.document.repro

    @property
    def inputs(self) -> Mapping[str, Array]:
        return self.document.inputs

    @property
    def report(self) -> Report | None:
        return self.result.report

    @property
    def graph(self) -> Graph | None:
        """Of the document on show; None until it is known."""
        is_current = not self.running and self.result.document.source == self.document.source
        return self.result.graph if is_current else None

    @property
    def examined(self) -> Document:
        """What the tools work on: of a post, the snippet or log that the verdict is about."""
        document, report = self.document, self.report
        if not report or not report.candidates or self.result.document.source != document.source:
            return document
        return document.unedited().changed(report.candidates[0].repro)

    @property
    def busy(self) -> bool:
        """Whether a run or a tool's work is going on."""
        return self._jobs.busy

    @property
    def verdict(self) -> Verdict | None:
        return None if self.running or self.hold or not self.report else self.report.verdict

    @property
    def step(self) -> StepReport | None:
        """The step on show: the user's choice, else the one that the verdict is about."""
        if not self.report or not self.report.steps:
            return None
        steps, chosen = self.report.steps, self.repro.selected_step
        is_chosen = chosen is not None and chosen < len(steps)
        return steps[chosen or 0] if is_chosen else telling_step(self.report)

    def open(
        self, repro: Repro, inputs: Mapping[str, Array] | None = None, *, run_now: bool = False
    ) -> None:
        """Go to a repro from elsewhere; Back returns."""
        self.go_to(vetted(Document(repro).with_tensors(inputs or {})), run_now=run_now)

    def go_to(self, document: Document, *, run_now: bool = False) -> None:
        """Back returns. With `run_now` nothing waits for Run, except a program."""
        self._approved = edited_texts(document) if run_now else self._approved
        self._selection = Selection()
        self._show(document, Change.OPENED)
        self._start_run(heavy_too=run_now)

    def arrive(self, document: Document) -> None:
        """Take the document of the address, of the history or of a draft."""
        self._approved, self._selection = set(), Selection()
        self._show(vetted(document), Change.ARRIVED)
        self._start_run(heavy_too=False)

    def change(self, document: Document) -> None:
        """Change the document on show, and run it unless it has to wait."""
        new, old = document.repro, self.repro
        has_moved = (new.engine, new.device) != (old.engine, old.device)
        self._show(document, Change.REPLACED if has_moved else Change.CHANGED)
        self._start_run(heavy_too=False)

    def update(self, repro: Repro) -> None:
        self.change(self.document.changed(repro))

    def write(self, text: str) -> None:
        """The script as the user has typed or pasted it."""
        overlap = Overlap.between(self.document.source, text)
        change = Change.REPLACED if overlap.loses_much else Change.CHANGED
        document, graph = self.document.with_text(text, overlap), self.result.graph
        if overlap.is_paste and graph and not graph.is_recorded:
            # Leave to run a script says nothing of the code that is pasted into it.
            document = document.trusted(False)
        self._show(document, change)
        self._start_run(heavy_too=False)

    def emulate(self, profile: Profile) -> None:
        work = self.document.work
        self.go_to(work.changed(replace(work.repro, device=profile.as_device())))

    def adopt(self, replay_result: str) -> None:
        """Go back to the repro that a phone replayed, with that phone emulated."""
        work = self.document.work
        try:
            result = read_replay_result(replay_result)
            repro = result.emulated(decode_link(result.link) if result.link else work.repro)
        except InvalidInputError as error:
            self.toast(error.message)
            return
        if repro.source == work.source:
            self.go_to(work.set_up_as(repro))
        else:
            self.open(repro)

    def select(self, step: int) -> None:
        self._choose_step(step)
        self._publish()

    def go_to_step(self, step: int) -> None:
        self.select(step)
        if self.step and not self.document.is_capture:
            self.host.notify("page.reveal", {"line": self.step.call.position.line})

    def edit_shader(self, step: int, program: int, source: str | None) -> None:
        """None undoes the edit. New text waits for Run: half a loop could hang the GPU."""
        if self.examined is not self.document:
            # An edit belongs to one snippet, which therefore takes the place of its post.
            self._show(self.examined, Change.OPENED)
            report = self.report and replace(self.report, candidates=())
            self.result = Result(self.document, report, self.result.graph)
        edits = {(edit.step, edit.program): edit for edit in self.repro.edits}
        earlier = edits.pop((step, program), None)
        if source is not None and earlier:
            edits[step, program] = replace(earlier, source=source)
        elif source is not None and self.report:
            edits[step, program] = edit_of(self.report.steps[step], program, source)
        repro = replace(self.repro, edits=tuple(edits.values()), selected_step=step)
        self._selection.note(repro, self.report)
        if source is None:
            self.update(repro)
        else:
            self._show(self.document.changed(repro), Change.CHANGED)
            self._settle(self.result, Hold.EDITED)

    def refuse(self, error: InvalidInputError) -> None:
        """What arrived cannot be read. The address stays as it is, and so does the document."""
        self._settle(Result(self.document, Report(Verdict.INVALID, error.message)))

    def wait_for_run(self, hold: Hold) -> None:
        self._settle(Result(self.document), hold)

    def run(self) -> None:
        """The user's own word, which alone lets a program run."""
        self._approved = edited_texts(self.document)
        self.document = self.document.trusted()
        self._start_run(heavy_too=True)

    def require_leave(self) -> None:
        """For a tool that would run the document. `run` would refuse too, but less plainly."""
        if self.hold is Hold.PROGRAM:
            raise InvalidInputError(
                "This is a program. Read it and press Run, before a tool runs it."
            )

    def fetch_release(self) -> None:
        """Only ever on a click: a link must not make the server download anything."""

        async def fetch_and_run() -> None:
            try:
                await self.fetch(self.repro.engine)
            except EngineError as error:
                self.result = Result(self.document, Report(Verdict.INVALID, str(error)))
            else:
                await self._run(heavy_too=False)

        self._start(fetch_and_run, is_run=True)

    async def fetch(self, name: str) -> None:
        if (engine := self.releases.missing(name)) and engine.library and engine.release:
            self.progress(f"Fetching {engine.label}…")
            await engine.library.fetch(self.host, engine.release)
            await self.releases.refresh()

    def work(self, job: Job) -> None:
        """Start a tool's work in place of any other. Stop, or a new run, cancels it."""
        if self.running:
            self.stop()
        self._start(job, is_run=False)

    def queue(self, job: Job) -> None:
        """As `work`, but after what is going on."""
        if self.busy:
            self._jobs.waiting.append(job)
        else:
            self.work(job)

    def stop(self) -> None:
        if self.running:
            self.wait_for_run(Hold.STOPPED)
        else:
            self._settle(self.result, self.hold)

    def progress(self, text: str, fraction: float | None = None) -> None:
        self.host.notify("page.progress", {"text": text, "fraction": fraction})

    def toast(self, text: str) -> None:
        self.host.notify("page.toast", {"text": text})

    def download(self, name: str, content: str | bytes) -> None:
        data = content.encode(errors="replace") if isinstance(content, str) else content
        self.host.notify("page.download", {"name": name}, [data])

    def _show(self, document: Document, change: Change) -> None:
        self.document = document
        if change is Change.ARRIVED:
            self.tray.trouble = ""
        for watcher in self.document_watchers:
            watcher(change)

    def _choose_step(self, step: int | None) -> None:
        repro = replace(self.repro, selected_step=step)
        self._selection.note(repro, self.report)
        if step != self.repro.selected_step:
            self._show(replace(self.document, repro=repro), Change.AMENDED)

    def _start_run(self, *, heavy_too: bool) -> None:
        if self._is_approved(self.repro):
            self._start(lambda: self._run(heavy_too=heavy_too), is_run=True)
        else:
            self.wait_for_run(Hold.EDITED)

    def _is_approved(self, repro: Repro) -> bool:
        return all(edit.source in self._approved for edit in repro.edits)

    async def _run(self, *, heavy_too: bool) -> None:
        document = self.document
        if complaint := document.complaint:
            self.result = Result(document, Report(Verdict.INVALID, complaint))
            return
        graph, doubt = None, ""
        try:
            graph = load(subject_of(document.repro), document.inputs)
        except DeviceLimitError:
            pass
        except InvalidInputError as error:
            # `run` reports it, unless it is a program, a log or a shader.
            if place := error.position:
                doubt = f"Plain ops run as you type. Line {place.line} is more, or has a mistake."
        if graph and not heavy_too and is_heavy(graph):
            self.result, self.hold = Result(document, graph=graph), Hold.HEAVY
            return
        if document.files or read_post(document.source):
            # `run` must read these itself, for a model's nodes and for where a snippet ran.
            graph = None

        async def attempt(repro: Repro, aside: Edits) -> Report:
            if not self._is_approved(repro):
                self._place_edits(repro.edits, aside)
                raise _UnapprovedError
            inputs, on_step = document.inputs, self._on_step
            return await run(repro, self.host, inputs=inputs, graph=graph, on_step=on_step)

        try:
            followed = await follow_edits(document.repro, attempt, document.aside)
        except _UnapprovedError:
            self.result, self.hold = Result(self.document), Hold.EDITED
            return
        # Let messages in first: an edit or a Stop that is waiting makes this report stale.
        await asyncio.sleep(0)
        self._place_edits(followed.repro.edits, followed.aside)
        report = followed.report
        self.result = Result(self.document, report, report.graph)
        if needs_consent(report):
            self.result = Result(self.document, replace(report, message=doubt, findings=()))
            self.hold = Hold.PROGRAM
        elif report.steps:
            self._choose_step(self._selection.step_in(self.repro, report))

    def _place_edits(self, edits: Edits, aside: Edits) -> None:
        if edits or aside:
            placed = replace(self.document, repro=replace(self.repro, edits=edits), aside=aside)
            self._show(placed, Change.AMENDED)

    def _on_step(self, step: StepReport, total: int) -> None:
        if step.index % (total // _PROGRESS_UPDATES + 1) == 0:
            self.progress(f"Step {step.index + 1} of {total}", (step.index + 1) / total)

    def _start(self, job: Job, *, is_run: bool) -> None:
        self._call_off()
        self._jobs.start(job)
        self.running, self.hold = is_run, None if is_run else self.hold
        self._publish()

    def _on_end(self, trouble: str | None) -> None:
        if trouble and self.running:
            self.result = Result(self.document, Report(Verdict.ENGINE_ERROR, trouble))
        elif trouble:
            self.toast(trouble)
        self.running = False
        self._publish()

    def _settle(self, result: Result, hold: Hold | None = None) -> None:
        self._call_off()
        self.result, self.hold, self.running = result, hold, False
        self._publish()

    def _call_off(self) -> None:
        self._jobs.cancel()
        if self._jobs.waiting:
            self._jobs.waiting.clear()
            self.toast("The file that you were waiting for was not written. Ask for it again.")

    def _publish(self) -> None:
        for watcher in self.watchers:
            watcher()
