"""The report on a pasted log or shader: what its text says, and what compiling it here shows."""

import re
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, replace

from playground.core.errors import DeviceLimitError, InvalidInputError, Position
from playground.core.host import Host
from playground.core.kinds import FindingKind
from playground.core.limits import MAX_SCRIPT_BYTES
from playground.core.report import Finding, Program, Report, Verdict
from playground.glsl import driver_log
from playground.gpu.context import Build, Context
from playground.gpu.profiles import Profile, builtin
from playground.sources.logs import mending
from playground.sources.logs.console import clean_lines
from playground.sources.logs.listing import Listing, find_listings
from playground.sources.logs.replay_result import is_replay_result, read_replay_result
from playground.sources.logs.symptoms import Symptom, symptoms_in

_OP = "pasted"
_INTEGER = re.compile(r"(?<![\w.])[1-9]\d{2,9}(?![\w.])")
_FLOAT_CONSTRUCTOR = re.compile(r"\b(?:float|vec\d)\([^()]*\)")
# These say only that something failed, so any evidence of a cause replaces them.
_VAGUE = (FindingKind.COMPILE_FAILED, FindingKind.LINK_FAILED)


@dataclass(frozen=True)
class _Paste:
    listing: Listing | None
    other_shaders: int
    symptoms: tuple[Symptom, ...]
    # The lines of the driver's log, as pasted.
    log: str

    @property
    def program(self) -> Program:
        return Program(_OP, self.listing.source if self.listing else "", ok=False, log=self.log)

    @property
    def errors(self) -> list[driver_log.Diagnostic]:
        return [entry for entry in driver_log.parse(self.log) if entry.is_error]

    @property
    def reports_failure(self) -> bool:
        return bool(self.symptoms or self.errors)

    def findings(self, *, vague: bool) -> list[Finding]:
        found = [Finding(s.kind, s.message) for s in self.symptoms if vague or s.kind not in _VAGUE]
        if self.other_shaders:
            message = (
                f"The text holds {self.other_shaders + 1} shaders; paste the others one by one."
            )
            found.append(Finding(FindingKind.OTHER_SHADERS, message))
        return found


async def examine(text: str, host: Host, profile: Profile) -> Report:
    if len(text.encode(errors="replace")) > MAX_SCRIPT_BYTES:
        return _invalid(f"The log is over the limit of {MAX_SCRIPT_BYTES // 2**20} MB.")
    if is_replay_result(text):
        try:
            return read_replay_result(text).report
        except InvalidInputError as error:
            return _invalid(error.message)
    lines = clean_lines(text)
    listings = find_listings(lines)
    log = "\n".join(line.strip() for line in lines if driver_log.parse_line(line))
    listing = listings[0] if listings else None
    paste = _Paste(listing, max(0, len(listings) - 1), symptoms_in(lines), log)
    blames_vertex = any(symptom.kind is FindingKind.VERTEX_SHADER for symptom in paste.symptoms)
    if not listing or listing.is_vertex or listing.is_cut_short or blames_vertex:
        return _from_own_text(paste, profile)
    try:
        return await _by_compiling(paste, listing, host, profile)
    except DeviceLimitError as error:
        message = f"The shader cannot be compiled here: {error.message}."
        findings = (Finding(error.kind, message), *driver_log.findings(paste.program))
        return Report(Verdict.LIMIT, message, findings=findings, pasted=(paste.program,))


async def _build(host: Host, profile: Profile, source: str, webgl: int) -> tuple[Build, str]:
    # A shader for WebGL 2 is still held to the other limits of a device that has only WebGL 1.
    async with await Context.open(host, replace(profile, webgl=None), webgl) as context:
        build = await context.build(mending.vertex_shader_for(source, webgl), source)
        return build, context.capabilities.renderer


async def _by_compiling(paste: _Paste, listing: Listing, host: Host, profile: Profile) -> Report:
    source = mending.compilable(listing)
    build, renderer = await _build(host, profile, source, listing.webgl)
    log = build.log
    if build.ok and any(error.line in listing.missing for error in paste.errors):
        return replace(_from_own_text(paste, profile), renderer=renderer)
    if not build.ok and not build.findings and listing.missing:
        log = _errors_despite_gaps(build.log, listing, paste)
        if not log:
            return replace(_from_own_text(paste, profile), renderer=renderer)
    program = Program(_OP, source, build.ok, log)
    findings = [*build.findings, *driver_log.findings(program)]
    lacks_webgl = listing.webgl > (profile.webgl or 2)
    no_webgl2 = f"The shader is for WebGL 2, and {profile.name} (emulated) has only WebGL 1."
    refusals: list[tuple[Profile, Finding]] = []

    if build.findings:
        verdict = Verdict.of_refusal(findings[0].kind)
        message = f"The shader is refused. {findings[0].message}"
    elif not build.ok:
        verdict = Verdict.COMPILE_ERROR
        message = f"The shader does not compile. {findings[0].message if findings else log.strip()}"
    elif lacks_webgl:
        verdict, message = Verdict.LIMIT, no_webgl2
    else:
        refusals = [r async for r in _refusals_elsewhere(host, profile, source, listing.webgl)]
        verdict, message = Verdict.COMPILED, _compiled_message(paste, profile, refusals)
        findings += [finding for _, finding in refusals]
    if lacks_webgl:
        findings.append(Finding(FindingKind.WEBGL_VERSION, no_webgl2, emulated=True))
    faulted = {finding.line for finding in findings if not finding.emulated}
    findings += [f for f in _logged_findings(paste) if f.line not in faulted]
    findings += paste.findings(vague=not findings)
    if listing.missing:
        note = f"The listing lacks {_spans(listing.missing)}; the rest was compiled without."
        findings.append(Finding(FindingKind.MISSING_LINES, note))
    report = Report(verdict, message, renderer, findings=tuple(findings), pasted=(program,))
    return replace(report, refused_by=tuple(dict.fromkeys(other.name for other, _ in refusals)))


def _errors_despite_gaps(log: str, listing: Listing, paste: _Paste) -> str:
    """The part of our log that the missing lines cannot have caused."""
    logged = {(error.line, error.token) for error in paste.errors}
    kept = []
    is_sound = True
    for line in log.splitlines():
        if error := driver_log.parse_line(line):
            # One error that is ours can lead to any number of others.
            is_sound = is_sound and not mending.may_stem_from_gaps(error, listing)
            is_vouched_for = (error.line, error.token) in logged
            if error.is_error and (
                is_sound or is_vouched_for or mending.is_never_declared(error, listing)
            ):
                kept.append(line)
    return "\n".join(kept)


async def _refusals_elsewhere(
    host: Host, chosen: Profile, source: str, webgl: int
) -> AsyncIterator[tuple[Profile, Finding]]:
    for profile in builtin().values():
        if profile != chosen:
            build, _ = await _build(host, profile, source, webgl)
            for finding in build.findings:
                yield profile, finding


def _compiled_message(
    paste: _Paste, profile: Profile, refusals: Sequence[tuple[Profile, Finding]]
) -> str:
    here = "here" if profile.name == "native" else f"here, on {profile.name} (emulated)"
    message = f"The shader compiles {here}"
    if paste.reports_failure:
        where = f" at line {paste.errors[0].line}" if paste.errors else ""
        message = f"The log reports a failure{where}, but its shader compiles {here}"
    if not refusals:
        cause = ", so the cause lies in that device's driver, limits or state"
        return message + (cause if paste.reports_failure else "") + "."
    reasons = []
    for name in dict.fromkeys(other.name for other, _ in refusals):
        own = [finding for other, finding in refusals if other.name == name]
        lines = sorted({finding.line for finding in own if finding.line})
        if lines:
            listed = ", ".join(f"line {line}" for line in lines[: driver_log.MAX_FINDINGS])
            reasons.append(f"{name} (too large an integer constant on {listed})")
        else:
            reasons.append(f"{name} (too few {own[0].kind.replace('-', ' ')})")
    return f"{message}; under emulation it is refused by {', '.join(reasons)}."


def _logged_findings(paste: _Paste) -> list[Finding]:
    return [
        replace(
            finding,
            kind=FindingKind.LOGGED_ERROR
            if finding.kind is FindingKind.SHADER_ERROR
            else FindingKind.LOGGED_WARNING,
            message=f"From the log: {finding.message}",
        )
        for finding in driver_log.findings(paste.program)
    ]


def _from_own_text(paste: _Paste, profile: Profile) -> Report:
    listing = paste.listing
    kinds = [symptom.kind for symptom in paste.symptoms]
    is_vertex = FindingKind.VERTEX_SHADER in kinds or bool(listing and listing.is_vertex)
    suspects = list(_visible_literals(listing, profile)) if listing and not is_vertex else []
    if not paste.reports_failure and not suspects:
        if is_vertex:
            return _invalid("This is a vertex shader. Paste the fragment shader, or the whole log.")
        what = "Only part of a shader is here" if listing else "There is no shader here"
        return _invalid(f"{what}, and no error message. Paste the whole of the console's output.")

    logged = _logged_findings(paste)
    if paste.errors and (is_vertex or not kinds or kinds[0] in (*_VAGUE, FindingKind.CONTEXT_LOST)):
        subject = "vertex shader" if is_vertex else "shader"
        verdict = Verdict.COMPILE_ERROR
        message = f"The {subject} did not compile. {logged[0].message}"
    elif suspects and kinds and kinds[0] in _VAGUE:
        verdict = Verdict.COMPILE_ERROR
        message = f"The log says that the shader did not build. {suspects[0].message}"
    elif paste.symptoms:
        verdict, message = paste.symptoms[0].verdict, paste.symptoms[0].message
        if verdict is Verdict.ENGINE_ERROR and set(kinds) & set(_VAGUE):
            verdict = Verdict.COMPILE_ERROR
    else:
        return replace(
            _invalid(f"Only part of a shader is here. {suspects[0].message}"),
            findings=tuple(suspects),
        )
    findings = [*logged, *suspects, *paste.findings(vague=not paste.errors)]
    if listing and not is_vertex:
        note = f"The listing, {_spans(sorted(listing.lines))}, is too partial to compile here."
        findings.append(Finding(FindingKind.TOO_PARTIAL, note))
        message += f" {note}"
    # The log of a vertex shader must not be shown against the lines of a fragment shader.
    is_shown = listing and listing.is_vertex == is_vertex
    return Report(
        verdict, message, findings=tuple(findings), pasted=(paste.program,) * bool(is_shown)
    )


def _visible_literals(listing: Listing, chosen: Profile) -> Iterator[Finding]:
    """With no compiler to ask, the plain integers on show that some profile would refuse."""
    limits = {p.name: p.max_int_literal for p in (chosen, *builtin().values()) if p.max_int_literal}
    for number, line in enumerate(listing.code.split("\n"), 1):
        value = max(map(int, _INTEGER.findall(_FLOAT_CONSTRUCTOR.sub("", line))), default=0)
        if refusing := [f"{name} (limit {top})" for name, top in limits.items() if value > top]:
            message = (
                f"Line {number} has the integer constant {value}. If main reaches it, "
                f"{', '.join(refusing)} would refuse it under emulation. Pass the value as a "
                "uniform, or build it in non-const variables."
            )
            yield Finding(FindingKind.INT_LITERAL, message, number, emulated=True)


def _spans(numbers: Sequence[int]) -> str:
    """Such as "lines 1 to 4, 9"."""
    present = set(numbers)
    starts = [number for number in numbers if number - 1 not in present]
    ends = [number for number in numbers if number + 1 not in present]
    spans = [f"{a}" if a == b else f"{a} to {b}" for a, b in zip(starts, ends, strict=True)]
    return f"line{'s' * (len(numbers) > 1)} {', '.join(spans[:5])}{', …' * (len(spans) > 5)}"


def _invalid(message: str) -> Report:
    return Report(Verdict.INVALID, message, position=Position(1, 1))
