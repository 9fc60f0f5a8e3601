"""The selected step's shader, its compile log, the user's edits of it, and its probe."""

from dataclasses import asdict
from itertools import chain
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from playground.app.ui.components import Html, ShaderEditor, column
from playground.app.ui.focus import Focus
from playground.app.ui.folds import library_folds
from playground.app.ui.history import Change
from playground.app.ui.markup import button, hint, html, join, tag
from playground.app.ui.session import Session
from playground.core.report import Finding, Program
from playground.glsl.driver_log import parse_line
from playground.glsl.reader import Glsl

if TYPE_CHECKING:
    from playground.app.ui.panes.probe import ProbeView

_MAX_LOG_LINES = 200


class ShaderPane:
    def __init__(self, session: Session, focus: Focus) -> None:
        self._session, self._focus = session, focus
        # Made on first use, as it costs four more plots.
        self._probe: ProbeView | None = None
        # The program that can be probed, if the one on show can.
        self._probed: Program | None = None
        # The user's choice of program, as (step, program).
        self._choice: tuple[int | None, int] | None = None
        self._head = Html(
            {"program": self._choose, "edit": self._choose_edit, "reset": self._reset}
        )
        self._editor = ShaderEditor(
            self._on_edit, self._on_line, sizing_mode="stretch_both", styles={"overflow": "hidden"}
        )
        self._log = Html({"line": lambda line: self._editor.reveal(int(line))})
        self.view = column(self._head, self._editor, self._log, fill=True)
        session.document_watchers.append(self._forget_choice)

    def refresh(self) -> None:
        if not self._session.step and self._session.repro.edits:
            self._show_edit_alone()
            return
        step, programs = self._programs()
        self._editor.visible = bool(programs)
        if not programs:
            self._let_probe(None)
            self._head.show(hint(self._why_empty()))
            self._log.show("")
            return
        index = self._index()
        program, edit = programs[index], self._edit(step, index)
        findings = self._findings(step, index)
        # Line numbers no longer hold once the text has been changed.
        current = edit in (None, program.source)
        # The probe draws the step again, which needs to know its textures.
        results = self._session.step.results if self._session.step else ()
        can_probe = program.ok and any(result.layout for result in results)
        self._let_probe(program if current and can_probe else None)
        head = _head(programs, index, edited=edit is not None, probed=self._probed is not None)
        self._head.show(head)
        self._log.show(_log(program, findings) if current else hint("Ctrl+Enter runs your edit."))
        self._editor.show(
            key=f"{step}:{index}:{self._session.examined.repro.engine}",
            **_text(program.source if edit is None else edit, is_edited=edit is not None),
            language=program.language,
            original=None if edit is None else program.original or program.source,
            editable=step is not None,
            marks=_marks(program, findings) if current else [],
        )

    def _show_edit_alone(self) -> None:
        """The edit waits for Run, or its run gave no steps. There is only its own text to show."""
        edits = sorted(self._session.repro.edits, key=lambda edit: (edit.step, edit.program))
        shown = next((e for e in edits if (e.step, e.program) == self._choice), edits[0])
        self._let_probe(None)
        tabs = (
            button(f"Step {e.step + 1}", "edit", f"{e.step}:{e.program}", pressed=e is shown)
            for e in edits
        )
        self._head.show(html('<div class="padded row">{}{}</div>', join(tabs), tag("edited")))
        self._log.show(hint("Read this edited shader. Ctrl+Enter runs it."))
        self._editor.visible = True
        self._editor.show(
            key=f"{shown.step}:{shown.program}:{self._session.examined.repro.engine}",
            **_text(shown.source, is_edited=True),
            language="wgsl" if "@compute" in shown.source else "glsl",
            original=None,
            editable=True,
            marks=[],
        )

    def _choose_edit(self, place: str) -> None:
        step, index = map(int, place.split(":"))
        self._choice = (step, index)
        self.refresh()

    def _let_probe(self, program: Program | None) -> None:
        if program is not self._probed and self._probe:
            self._probe.close()
        self._probed = program

    def _on_line(self, line: int) -> None:
        from playground.app.ui.panes.probe import ProbeView

        if not self._probed:
            return
        if not self._probe:
            self._probe = ProbeView(self._focus)
            self.view.append(self._probe.view)
        self._probe.offer(self._probed.source, line)

    def _programs(self) -> tuple[int | None, tuple[Program, ...]]:
        report, step = self._session.report, self._session.step
        if step:
            return step.index, step.programs
        return None, report.pasted if report else ()

    def _index(self) -> int:
        step, programs = self._programs()
        if self._choice and self._choice[0] == step and self._choice[1] < len(programs):
            return self._choice[1]
        return main_program(programs)

    def _edit(self, step: int | None, index: int) -> str | None:
        edits = self._session.repro.edits
        return next((e.source for e in edits if (e.step, e.program) == (step, index)), None)

    def _findings(self, step: int | None, index: int) -> list[Finding]:
        findings = self._session.report.findings if self._session.report else ()
        # A finding about a pasted shader need not name the program: there is only that one.
        places = [(step, index), (None, None)] if step is None else [(step, index)]
        return [f for f in findings if f.line and (f.step, f.program) in places]

    def _why_empty(self) -> str:
        step = self._session.step
        if step is None:
            return "The selected step's shader appears here."
        if step.verdict is None or step.verdict.failed:
            return step.message or "This step did not run."
        if step.on_cpu:
            return f"{step.call.op} fell back to the CPU, and so has no shader."
        return f"{step.call.op} needed no shader here."

    def _forget_choice(self, change: Change) -> None:
        if change in (Change.ARRIVED, Change.OPENED, Change.REPLACED):
            self._choice = None

    def _choose(self, index: str) -> None:
        self._choice = (self._programs()[0], int(index))
        self.refresh()

    def _reset(self, index: str) -> None:
        if step := self._session.step:
            self._session.edit_shader(step.index, int(index), None)

    def _on_edit(self, key: str, source: str) -> None:
        step, index = map(int, key.split(":")[:2])
        self._choice = (step, index)
        self._session.edit_shader(step, index, source)


def main_program(programs: tuple[Program, ...]) -> int:
    """The one that failed, else the last that computes: those before it only prepare its inputs."""
    own = [(index, program) for index, program in enumerate(programs) if not program.read_back]
    failed = (index for index, program in own if not program.ok)
    # After a draw to several targets comes one that only joins them.
    tiled = (index for index, program in own if len(Glsl(program.source).globals("out")) > 1)
    computing = (index for index, program in reversed(own) if program.op != "dataSync")
    return next(chain(failed, tiled, computing), 0)


def _text(source: str, *, is_edited: bool) -> dict[str, Any]:
    """Either way it opens on the kernel. Nothing of an edit is hidden: it may be anywhere."""
    folds = library_folds(source)
    if is_edited:
        return {"source": source, "line": max((fold.last for fold in folds[:2]), default=1)}
    return {"source": source, "folds": [asdict(fold) for fold in folds]}


def _head(programs: tuple[Program, ...], index: int, *, edited: bool, probed: bool) -> Markup:
    program = programs[index]
    pieces = [
        button(f"{i + 1}{'' if each.ok else ' ✕'}", "program", i, pressed=i == index)
        for i, each in enumerate(programs)
        if len(programs) > 1
    ]
    if pieces:
        pieces.insert(0, html('<span class="muted">Pass</span>'))
    pieces.append(html('<b class="mono">{}</b>', program.op))
    if program.read_back:
        pieces.append(tag("read-back: not part of the verdict"))
    if program.shared_with is not None:
        pieces.append(tag(f"first used by step {program.shared_with + 1}"))
    if edited:
        pieces += [tag("edited"), button("Reset", "reset", index)]
    if probed:
        pieces.append(html('<span class="end muted">Click a line to probe it</span>'))
    return html('<div class="padded row shader-head">{}</div>', join(pieces))


def _log_entries(program: Program, findings: list[Finding]) -> list[tuple[int | None, str]]:
    """Each line of the driver's log and each finding, with the source line that it is about."""
    lines = program.log.replace("\0", "").strip().splitlines()[:_MAX_LOG_LINES]
    entries = [(place.line if (place := parse_line(line)) else None, line) for line in lines]
    return entries + [
        (f.line, f"{'Emulated: ' if f.emulated else ''}{f.message}") for f in findings
    ]


def _marks(program: Program, findings: list[Finding]) -> list[dict[str, Any]]:
    severity = "warning" if program.ok else "error"
    return [
        {"line": line, "message": text, "severity": severity}
        for line, text in _log_entries(program, findings)
        if line
    ]


def _log(program: Program, findings: list[Finding]) -> Markup:
    lines = [
        button(text, "line", line, look="") if line else html("<pre>{}</pre>", text)
        for line, text in _log_entries(program, findings)
    ]
    outcome = "Compiled and linked." if program.ok else "Did not compile or link."
    return html(
        '<div class="log {}" role="group" aria-label="Compile log"><p class="muted">{}</p>{}</div>',
        "warn" if program.ok else "bad",
        outcome if program.log.strip("\0 \n") else f"{outcome} The driver's log is empty.",
        join(lines),
    )
