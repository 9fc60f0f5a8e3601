"""The report on a log that holds no shader to compile, from its own words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from playground.core.errors import Position
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Report, Verdict
from playground.glsl import driver_log
from playground.gpu.profiles import Profile, builtin
from playground.sources.logs.listing import Listing
from playground.sources.logs.paste import Paste

# Shaders have a NaN and an Infinity of their own, so without an error those two prove nothing.
_LEAKED = re.compile(r"\b(?:undefined|null|object Object|NaN(?=\.0)|Infinity(?=\.0))\b")
_MAX_SPANS = 5


def explain(paste: Paste, profile: Profile) -> Report:
    listing = paste.listing
    kinds = [symptom.kind for symptom in paste.symptoms]
    is_vertex = FindingKind.VERTEX_SHADER in kinds or bool(listing and listing.is_vertex)
    suspects = _suspects(paste, listing, profile) if listing and not is_vertex else []
    if not paste.reports_failure:
        return _without_failure(paste, suspects, is_vertex=is_vertex)

    logged, causes = paste.logged(), paste.causes
    verdict = Verdict.COMPILE_ERROR
    if paste.errors and (is_vertex or not causes or causes[0].verdict is not Verdict.LIMIT):
        subject = "vertex shader" if is_vertex else "shader"
        message = f"The {subject} did not compile. {logged[0].message}"
    elif suspects and not causes:
        message = f"The log says that the shader did not build. {suspects[0].message}"
    else:
        first = paste.symptoms[0]
        message = paste.sentence(first)
        is_after_loss = first.kind is FindingKind.CONTEXT_LOST and causes != list(paste.symptoms)
        verdict = Verdict.COMPILE_ERROR if is_after_loss else first.verdict
    if paste.marked:
        leaked = _LEAKED.search(paste.marked)
        message += f" The line is `{paste.marked}`"
        message += f". {driver_log.leak_cause(leaked[0])}" if leaked else "."
    if paste.op:
        message += f" {paste.op.message}"
    findings = [*suspects, *paste.findings(is_explained=bool(paste.errors or suspects))]
    findings = [*logged, *findings] if paste.errors else [*findings, *logged]
    if listing and not is_vertex:
        note = f"The listing, {spans(sorted(listing.lines))}, is too partial to compile here."
        findings.append(Finding(FindingKind.TOO_PARTIAL, note))
        message += f" {note}"
    # The log of a vertex shader must not be shown against the lines of a fragment shader.
    pasted = (paste.program,) if listing and listing.is_vertex == is_vertex else ()
    report = invalid(message) if verdict is Verdict.INVALID else Report(verdict, message)
    return replace(report, findings=tuple(findings), pasted=pasted)


def _without_failure(paste: Paste, suspects: Sequence[Finding], *, is_vertex: bool) -> Report:
    if is_vertex:
        return invalid("This is a vertex shader. Paste the fragment shader, or the whole log.")
    findings = (*suspects, *paste.logged(), *paste.findings(is_explained=True))
    if suspects:
        message = f"Only part of a shader is here. {suspects[0].message}"
    elif paste.unrecognised:
        message = (
            f"This log holds nothing to run. {paste.quotation} Paste the code that printed it, "
            "or the whole of the console's output."
        )
    else:
        what = "Only part of a shader is here" if paste.listing else "There is no shader here"
        message = f"{what}, and no error message. Paste the whole of the console's output."
    return replace(invalid(message), findings=findings)


def _suspects(paste: Paste, listing: Listing, profile: Profile) -> list[Finding]:
    """With no compiler to ask, what can be seen to be wrong."""
    leaks = [
        Finding(FindingKind.LOGGED_ERROR, f"Line {n}: {driver_log.leak_cause(leaked[0])}", n)
        for n, line in enumerate(listing.glsl.code.split("\n"), 1)
        if not paste.errors and (leaked := _LEAKED.search(line))
    ]
    return [*folded(leaks), *folded(list(_visible_literals(listing, profile)))]


def _visible_literals(listing: Listing, chosen: Profile) -> Iterator[Finding]:
    limits = {p.name: p.max_int_literal for p in (chosen, *builtin().values()) if p.max_int_literal}
    # Sorted, so that each line keeps its largest.
    for number, value in dict(sorted(listing.glsl.integers())).items():
        if refusing := [f"{name} (limit {top})" for name, top in limits.items() if value > top]:
            message = (
                f"Line {number} has the integer constant {value}. If main reaches it, "
                f"{', '.join(refusing)} would refuse it under emulation. Pass the value as a "
                "uniform, or build it in non-const variables."
            )
            yield Finding(FindingKind.INT_LITERAL, message, number, emulated=True)


def folded(findings: Sequence[Finding]) -> list[Finding]:
    """The first of each kind, which names the lines of the others."""
    by_kind: dict[FindingKind, list[Finding]] = {}
    for finding in findings:
        by_kind.setdefault(finding.kind, []).append(finding)
    return [
        driver_log.with_repeats(first, [f.line for f in rest]) for first, *rest in by_kind.values()
    ]


def spans(numbers: Sequence[int]) -> str:
    """Such as "lines 1 to 4, 9"."""
    present = set(numbers)
    starts = [number for number in numbers if number - 1 not in present]
    ends = [number for number in numbers if number + 1 not in present]
    runs = [f"{a}" if a == b else f"{a} to {b}" for a, b in zip(starts, ends, strict=True)]
    more = ", …" * (len(runs) > _MAX_SPANS)
    return f"line{'s' * (len(numbers) > 1)} {', '.join(runs[:_MAX_SPANS])}{more}"


def invalid(message: str) -> Report:
    return Report(Verdict.INVALID, message, position=Position(1, 1))
