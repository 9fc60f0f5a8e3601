"""The report on a pasted log or shader: what its text says, and what compiling it here shows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from playground.core.errors import DeviceLimitError, InvalidInputError
from playground.core.host import Host
from playground.core.kinds import FindingKind
from playground.core.limits import MAX_SCRIPT_BYTES
from playground.core.report import Finding, Program, Report, Verdict
from playground.glsl import driver_log
from playground.gpu.context import Build, Context
from playground.gpu.profiles import Profile, builtin
from playground.sources.logs import mending, wgsl
from playground.sources.logs.explanation import explain, folded, invalid, spans
from playground.sources.logs.listing import Listing
from playground.sources.logs.paste import OP, Paste, read_paste
from playground.sources.logs.prelude import is_kernel_body, preludes
from playground.sources.logs.replay_result import is_replay_result, read_replay_result

_MAX_LINES = 5
_SHIM = (
    "A shim that builds such constants at run time is in this finding's detail. Load it before "
    "tf.js; it is tested under emulation only."
)
_PRELUDE = (
    "This is the body of a tf.js kernel. It was compiled after declarations that stand for "
    "tf.js's prelude, with inputs of any rank."
)


async def examine(text: str, host: Host, profile: Profile) -> Report:
    if len(text.encode(errors="replace")) > MAX_SCRIPT_BYTES:
        return invalid(f"The log is over the limit of {MAX_SCRIPT_BYTES // 2**20} MB.")
    if is_replay_result(text):
        try:
            return read_replay_result(text).report
        except InvalidInputError as error:
            return invalid(error.message)
    paste = read_paste(text)
    if paste.is_wgsl_alone and wgsl.has_entry_point(text):
        return await wgsl.compiled(text, host)
    report = await _report_on(paste, host, profile)
    if not any(finding.kind is FindingKind.INT_LITERAL for finding in report.findings):
        return report
    shim = Finding(FindingKind.SHIM, _SHIM, detail=(await host.call("tfjs.shim", {})).payload)
    return replace(report, findings=(*report.findings, shim))


async def _report_on(paste: Paste, host: Host, profile: Profile) -> Report:
    listing = paste.listing
    blames_vertex = any(symptom.kind is FindingKind.VERTEX_SHADER for symptom in paste.symptoms)
    if not listing or listing.is_vertex or listing.is_cut_short or blames_vertex:
        return explain(paste, profile)
    source = mending.compilable(listing)
    if excess := (await host.call("shader.excess", {"source": source})).payload:
        return invalid(f"The shader is too large to compile. {excess}")
    try:
        return await _by_compiling(paste, listing, source, host, profile)
    except DeviceLimitError as error:
        message = f"The shader cannot be compiled here: {error.message}."
        findings = (Finding(error.kind, message), *driver_log.findings(paste.program))
        return Report(Verdict.LIMIT, message, findings=findings, pasted=(paste.program,))


async def _build(host: Host, profile: Profile, source: str, webgl: int) -> tuple[Build, str]:
    # A shader for WebGL 2 is still held to the other limits of a device that has only WebGL 1.
    async with await Context.open(host, replace(profile, webgl=None), webgl) as context:
        build = await context.build(mending.vertex_shader_for(source, webgl), source)
        return build, context.capabilities.renderer


async def _fitting_prelude(listing: Listing, host: Host, profile: Profile, webgl: int) -> str:
    """The body does not say whether it is packed, so the prelude with fewer errors is meant."""
    errors = {}
    for prelude in preludes(listing, webgl):
        build, _ = await _build(host, profile, prelude + listing.source, webgl)
        errors[prelude] = sum(entry.is_error for entry in driver_log.parse(build.log))
    return min(errors, key=errors.__getitem__)


async def _by_compiling(
    paste: Paste, listing: Listing, source: str, host: Host, profile: Profile
) -> Report:
    webgl, prelude = listing.webgl, ""
    if is_kernel_body(listing):
        webgl = profile.webgl or 2
        prelude = await _fitting_prelude(listing, host, profile, webgl)
    build, renderer = await _build(host, profile, prelude + source, webgl)
    log = _usable_log(build, listing, paste)
    if log is None:
        return replace(explain(paste, profile), renderer=renderer)
    program = Program(OP, source, build.ok, log)
    findings = [*folded(build.findings), *driver_log.findings(program)]
    lacks_webgl = webgl > (profile.webgl or 2)
    no_webgl2 = f"The shader is for WebGL 2, and {profile.name} (emulated) has only WebGL 1."
    refusals: dict[str, tuple[Finding, ...]] = {}

    if build.findings:
        verdict = Verdict.of_refusal(findings[0].kind)
        message = f"The shader is refused. {findings[0].message}"
    elif not build.ok:
        verdict = Verdict.COMPILE_ERROR
        message = f"The shader does not compile. {findings[0].message if findings else log.strip()}"
    elif lacks_webgl:
        verdict, message = Verdict.LIMIT, no_webgl2
    else:
        refusals = await _refusals_elsewhere(host, profile, prelude + source, webgl)
        verdict, message = Verdict.COMPILED, _compiled_message(paste, profile, refusals)
        findings += [finding for found in refusals.values() for finding in folded(found)]
    if lacks_webgl:
        findings.append(Finding(FindingKind.WEBGL_VERSION, no_webgl2, emulated=True))
    faulted = {entry.line for entry in driver_log.parse(log)} | {f.line for f in build.findings}
    findings += [finding for finding in paste.logged() if finding.line not in faulted]
    findings += paste.findings(is_explained=bool(findings))
    findings += _changes(listing, prelude)
    report = Report(verdict, message, renderer, findings=tuple(findings), pasted=(program,))
    return replace(report, refused_by=tuple(refusals))


def _usable_log(build: Build, listing: Listing, paste: Paste) -> str | None:
    """None where so much is missing that compiling proves nothing."""
    missing = set(listing.missing)
    if build.ok:
        return None if any(error.line in missing for error in paste.errors) else build.log
    if missing and not build.findings:
        return _errors_despite_gaps(build.log, listing, paste) or None
    return build.log


def _changes(listing: Listing, prelude: str) -> Iterator[Finding]:
    """How what was compiled differs from the user's own shader."""
    if listing.missing:
        note = f"The listing lacks {spans(listing.missing)}; the rest was compiled without."
        yield Finding(FindingKind.MISSING_LINES, note)
    if prelude:
        yield Finding(FindingKind.PRELUDE, _PRELUDE, detail=prelude)


def _errors_despite_gaps(log: str, listing: Listing, paste: Paste) -> str:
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
) -> dict[str, tuple[Finding, ...]]:
    others = [
        profile for profile in builtin().values() if profile != chosen and _may_refuse(profile)
    ]
    builds = {other.name: (await _build(host, other, source, webgl))[0] for other in others}
    return {name: build.findings for name, build in builds.items() if build.findings}


def _may_refuse(profile: Profile) -> bool:
    return any((profile.max_int_literal, profile.texture_units, profile.fragment_uniform_vectors))


def _compiled_message(
    paste: Paste, profile: Profile, refusals: Mapping[str, Sequence[Finding]]
) -> str:
    here = "here" if profile.name == "native" else f"here, on {profile.name} (emulated)"
    message = f"The shader compiles {here}"
    if paste.reports_failure:
        where = f" at line {paste.errors[0].line}" if paste.errors else ""
        message = f"The log reports a failure{where}, but its shader compiles {here}"
    if refusals:
        reasons = (f"{name} ({_reason(findings)})" for name, findings in refusals.items())
        message += f"; under emulation it is refused by {', '.join(reasons)}"
    elif paste.reports_failure:
        message += ", so the cause lies in that device's driver, limits or state"
    return " ".join([f"{message}.", *(cause.message for cause in paste.causes[:1])])


def _reason(refusals: Sequence[Finding]) -> str:
    if lines := sorted({finding.line for finding in refusals if finding.line}):
        listed = ", ".join(f"line {line}" for line in lines[:_MAX_LINES])
        return f"too large an integer constant on {listed}{', …' * (len(lines) > _MAX_LINES)}"
    return f"too few {refusals[0].kind.replace('-', ' ')}"
