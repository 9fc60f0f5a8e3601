"""Keeps each edited shader with the shader that it was made for.

Engines apply an edit by its step and program numbers. Those shift when the script or a setting
changes, so a run checks where the edits landed, and runs again if any has to move. The verdict then
says what became of them, since it would otherwise pass for the engine's own.
"""

import hashlib
import itertools
import json
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from playground.core.kinds import FindingKind
from playground.core.report import Finding, Program, Report, StepReport, Verdict
from playground.core.repro import Repro, ShaderEdit

Edits = tuple[ShaderEdit, ...]

# A step with no variable is named after its line, which moves.
_LINE_NUMBER = re.compile(r"_\d+(?=$|[.\[])")
_OUTDATED = (
    "That edit describes other textures than its step now has, which may be the whole fault. "
    "Shaders change with the settings, the device and the playground's version: make it again."
)


@dataclass(frozen=True, eq=False)
class Followed:
    """The report is that of `repro`, whose edits are those that found their shaders."""

    repro: Repro
    aside: Edits
    report: Report


def edit_of(step: StepReport, program: int, source: str) -> ShaderEdit:
    return ShaderEdit(step.index, program, source, _mark(step.programs[program]), step.name)


def pinned(repro: Repro) -> Edits:
    """Its edits. Those that have only their numbers are tied to this very script and setup."""
    return tuple(
        edit if edit.made_for else replace(edit, made_for=_setup(repro)) for edit in repro.edits
    )


async def follow_edits(
    repro: Repro, attempt: Callable[[Repro, Edits], Awaitable[Report]], aside: Edits = ()
) -> Followed:
    """`attempt` runs a repro, and hears which edits are left out. Those may yet come back."""
    # An edit in the wrong place can hide the shaders after it, so each may cost two more runs.
    for _ in range(2 * (len(repro.edits) + len(aside)) + 1):
        report = await attempt(repro, aside)
        if repro.edits and report.verdict is Verdict.ENGINE_ERROR and not report.steps:
            report = _saying(report, "An edited shader was in this run, and may not fit its draw.")
        if not report.steps or not (repro.edits or aside):
            return Followed(repro, aside, report)
        applied = {edit for edit in repro.edits if _has_place(edit, report)}
        placed, aside = _placed((*pinned(repro), *aside), repro, report)
        repro = replace(repro, edits=placed)
        if applied == set(placed):
            break
    else:
        repro, aside = replace(repro, edits=()), (*repro.edits, *aside)
        report = await attempt(repro, aside)
    findings = (finding for finding in report.findings if finding.kind != FindingKind.UNUSED_EDIT)
    report = replace(report, findings=(*map(_unused, aside), *findings))
    return Followed(repro, aside, _saying(report, *_about_edits(report, aside)))


def _saying(report: Report, *sentences: str) -> Report:
    return replace(report, message=" ".join((report.message, *sentences)))


def _about_edits(report: Report, aside: Edits) -> Iterator[str]:
    edited = [step for step in report.steps if any(each.original for each in step.programs)]
    if edited:
        yield f"An edited shader stood in for that of {', '.join(step.name for step in edited)}."
    failing = report.first_divergence
    if failing and any(map(_is_outdated, failing.programs)):
        yield _OUTDATED
    if aside:
        yield "An edit was set aside, and this verdict is without it."


def _is_outdated(program: Program) -> bool:
    """Whether an edit has the title of the shader that it replaces, but not the rest of its header.

    The built-in engine's shaders open with comments: the op, then each texture's shape and format.
    """
    lines = itertools.dropwhile(lambda line: line[:1] == "#", (program.original or "").splitlines())
    header = list(itertools.takewhile(lambda line: line.startswith("//"), lines))
    kept = set(program.source.splitlines())
    return bool(header) and header[0] in kept and not kept.issuperset(header)


def _placed(edits: Sequence[ShaderEdit], repro: Repro, report: Report) -> tuple[Edits, Edits]:
    """Those whose shaders are in the report, under their present numbers, and the rest."""
    placed: dict[tuple[int, int], ShaderEdit] = {}
    aside = []
    for edit in edits:
        place = next((at for at in _places(edit, repro, report) if at not in placed), None)
        if place:
            placed[place] = edit_of(report.steps[place[0]], place[1], edit.source)
        else:
            aside.append(edit)
    return tuple(placed.values()), tuple(aside)


def _places(edit: ShaderEdit, repro: Repro, report: Report) -> list[tuple[int, int]]:
    """Where its shader is, nearest first. Steps may share a shader, so the name counts too."""
    if edit.made_for == _setup(repro):
        return [(edit.step, edit.program)] if _has_place(edit, report) else []
    name = _LINE_NUMBER.sub("", edit.step_name)
    named = [step for step in report.steps if _LINE_NUMBER.sub("", step.name) == name]
    # With no step of that name left, it was renamed, or is gone.
    steps = named or report.steps[edit.step : edit.step + 1]
    places = [
        (step.index, number)
        for step in steps
        for number, program in enumerate(step.programs)
        if _mark(program) == edit.made_for
    ]
    return sorted(places, key=lambda at: (abs(at[0] - edit.step), abs(at[1] - edit.program)))


def _has_place(edit: ShaderEdit, report: Report) -> bool:
    return edit.step < len(report.steps) and edit.program < len(report.steps[edit.step].programs)


def _unused(edit: ShaderEdit) -> Finding:
    message = (
        f"The edit of the shader of {edit.step_name or f'step {edit.step + 1}'} is set aside: "
        "this run has no such shader. Shaders change with the script, the settings, the device and "
        "the playground's version."
    )
    return Finding(FindingKind.UNUSED_EDIT, message, detail=edit.source)


def _mark(program: Program) -> str:
    return _digest(program.original or program.source)


def _setup(repro: Repro) -> str:
    parts = repro.source, repro.engine, repro.device, repro.options
    return _digest(json.dumps(parts, sort_keys=True, default=dict))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
