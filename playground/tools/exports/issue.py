"""A bug report in Markdown. Whatever a user or a driver wrote appears only as code."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from playground.core.graph import Array
from playground.core.report import Comparison, Program, Report
from playground.engines import engine_named, is_portable
from playground.glsl import driver_log
from playground.gpu.profiles import resolve
from playground.judge.tolerance import wrong_elements
from playground.run import is_program
from playground.tools.exports.evidence import as_answer, telling_step
from playground.tools.triage.fault import culprit
from playground.tools.triage.remedies import SHIM_CAVEAT, RemedyKind, settings_text
from playground.tools.triage.result import Triage

# GitHub takes 65,536 characters in all.
_LONGEST_BLOCK, _LONGEST_SPAN, _LONGEST_LINK = 12_000, 500, 8_000
_LISTED_VALUES, _LISTED_FINDINGS = 8, 8
_PROVIDERS = {"wasm": "'wasm'/'cpu' (WebAssembly CPU)", "webgpu": "'webgpu' (WebGPU)"}
_RUNNING = "console.log(await session.run(feeds));"


def issue_markdown(triage: Triage, address: str = "") -> str:
    """`address` is that of the page, where there is one for a link to open."""
    is_onnx = engine_named(triage.repro.engine).runs_onnx
    sections = (_ort_sections if is_onnx else _sections)(triage, address)
    written = ((title, "\n\n".join(parts)) for title, parts in sections.items())
    return "\n".join(f"### {title}\n\n{text}\n" for title, text in written if text)


def _sections(triage: Triage, address: str) -> dict[str, Iterable[str]]:
    report = triage.shown
    step = culprit(report)
    return {
        f"`{report.verdict}`" + (f" in `{step.call.op}`" if step else ""): _summary(triage),
        "Environment": _environment(triage),
        "Script": _scripts(triage),
        "Log": _logs(report),
        "First wrong values": _wrong_values(report, triage.repro.max_drift),
        "Remedies": _remedies(triage),
        "Workaround": _workarounds(triage),
        "Releases": _releases(triage),
        "Link": _link(triage, address),
    }


def _ort_sections(triage: Triage, address: str) -> dict[str, Iterable[str]]:
    """The fields of ONNX Runtime's own template for a bug of its web package."""
    report, repro = triage.shown, triage.repro
    evidence = _logs(report), _wrong_values(report, repro.max_drift), _releases(triage)
    return {
        "Describe the issue": chain(_summary(triage), _environment(triage), *evidence),
        "To reproduce": chain(_reproduction(triage), _link(triage, address)),
        "Urgency": list(_remedies(triage)) or list(_workarounds(triage)) or ["_No response_"],
        "ONNX Runtime Installation": ["Released Package"],
        "ONNX Runtime Version or Commit ID": [engine_named(repro.engine).release or ""],
        "Execution Provider": [
            _PROVIDERS.get(str(repro.options.get("backend")), "'webgl' (WebGL)")
        ],
    }


def _reproduction(triage: Triage) -> Iterator[str]:
    session = engine_named(triage.repro.engine).settings_code({}, triage.repro.options)
    if (file := triage.smallest_onnx) is None:
        yield from map(_block, filter(None, [triage.unshrunk]))
        yield "Run the model, which is to be attached with its inputs, in this session:"
        yield _block(session, "js")
        return
    yield f"The smallest model that fails in the same way has {triage.smallest_size}."
    if len(code := file.as_code() + session + _RUNNING) <= _LONGEST_BLOCK:
        yield _block(code, "js")
    else:
        yield "It is too long to quote: save it with its inputs, attach that, and run it so:"
        yield _block(session + _RUNNING, "js")
    yield _block(triage.smallest_message or "")
    yield "Its nodes, each as `Op(inputs, attributes, form)`:"
    yield _block(triage.smallest or "", "js")
    yield from _nearest(triage)


def _summary(triage: Triage) -> Iterator[str]:
    yield _block(triage.shown.message)
    if findings := triage.shown.findings[:_LISTED_FINDINGS]:
        yield "\n".join(
            f"- {_span(found.kind)}{' (emulated)' * found.emulated}: {_span(found.message)}"
            for found in findings
        )
    if triage.complete and triage.status and triage.report.verdict.failed:
        yield _block(triage.status)
    if triage.caveat:
        yield triage.caveat
    if not triage.complete:
        yield "Triage was cut short, so a smaller script or more workarounds may exist."


def _environment(triage: Triage) -> Iterator[str]:
    repro = triage.repro
    emulated = "" if repro.device == "native" else " (emulated)"
    settings = (_span(settings_text({name: value})) for name, value in triage.settings.items())
    facts = {
        "Engine": _span(repro.engine) if is_portable(repro.engine) else "a local tf.js build",
        "Settings": ", ".join(settings) or "the defaults",
        "Device": _span(resolve(repro.device).name) + emulated,
        "Renderer": _span(triage.shown.renderer or "unknown"),
        **{
            f"On the {row.backend} backend": f"`{row.verdict}`" if row.verdict else "not tried"
            for row in triage.backends
        },
    }
    yield "\n".join(f"- {name}: {fact}" for name, fact in facts.items() if fact)


def _scripts(triage: Triage) -> Iterator[str]:
    yield _block(triage.repro.source, "js" if triage.report.graph else "")
    if triage.unshrunk:
        yield _block(triage.unshrunk)
    if triage.smallest and triage.smallest != triage.repro.source:
        yield "The smallest script that fails in the same way:"
        yield _block(triage.smallest, "js")
    yield from _nearest(triage)


def _nearest(triage: Triage) -> Iterator[str]:
    if triage.nearest_change:
        yield f"That passes after one change: {_span(triage.nearest_change)}"


def _logs(report: Report) -> Iterator[str]:
    # By the shader's text, since steps share programs.
    refused = [
        (report.steps[found.step].programs[found.program].source, found)
        for found in report.findings
        if found.emulated and found.step is not None and found.program is not None
    ]
    failed = (program for program in report.programs if not program.ok and not program.read_back)
    if program := next(failed, None):
        refusals = [found for source, found in refused if source == program.source]
        yield _block(program.log or "\n".join(f"Emulated: {found.message}" for found in refusals))
        numbers = {found.line or 0 for found in driver_log.parse(program.log)}
        numbers |= {found.line or 0 for found in refusals}
        if quoted := _quoted_lines(program, numbers - {0}):
            yield _block(quoted, program.language)


def _quoted_lines(program: Program, numbers: set[int]) -> str:
    lines = program.source.splitlines()
    return "\n".join(f"{n}: {lines[n - 1].strip()}" for n in sorted(numbers)[:8] if n <= len(lines))


def _wrong_values(report: Report, max_drift: float | None) -> Iterator[str]:
    step = telling_step(report)
    for result in step.results if step else ():
        if report.cause and max_drift is not None:
            result = as_answer(result, max_drift)
        if (wrong := wrong_elements(result)) is not None and wrong.any():
            yield from _table_of(result, wrong)
            return


def _table_of(result: Comparison, wrong: Array) -> Iterator[str]:
    assert result.gpu is not None and result.expected is not None
    yield f"{_span(result.name)} is wrong in {wrong.sum():,} of {wrong.size:,} elements."
    rows = ["| Index | GPU | Reference |", "|---|---|---|"]
    for flat in np.flatnonzero(wrong)[:_LISTED_VALUES]:
        index = [int(at) for at in np.unravel_index(flat, wrong.shape)]
        rows.append(f"| {index} | {_value(result.gpu, flat)} | {_value(result.expected, flat)} |")
    yield "\n".join(rows)


def _value(values: Array, flat: int) -> str:
    text = str(values.flat[flat]).lower().removesuffix(".0")
    return text.replace("nan", "NaN").replace("inf", "Infinity")


def _remedies(triage: Triage) -> Iterator[str]:
    if triage.remedies:
        yield "Each of these remedies was verified by a run."
    for remedy in triage.remedies:
        yield f"{_span(remedy.title)}: {remedy.evidence}"
        yield _block(remedy.code, "js")
    yield from (f"Advice, not run: {_span(advice)}" for advice in triage.advice)


def _workarounds(triage: Triage) -> Iterator[str]:
    if triage.workarounds:
        yield "Any of these avoids this fault, on the same backend:"
        yield "\n".join(f"- {_span(settings_text(settings))}" for settings in triage.workarounds)
    elif triage.tried:
        tried = ", ".join(_span(settings_text(settings)) for settings in triage.tried)
        yield f"No setting helps. Tried: {tried}."
    if triage.shim and not any(remedy.kind is RemedyKind.SHIM for remedy in triage.remedies):
        yield f"This fault goes if this is loaded before tf.js. {SHIM_CAVEAT}"
        yield _block(triage.shim, "js")


def _releases(triage: Triage) -> Iterator[str]:
    if triage.releases:
        rows = (f"| {release.version} | {release.verdict} |" for release in triage.releases)
        yield "\n".join([f"| Release | The {triage.releases_of} repro |", "|---|---|", *rows])
    if triage.before_fix:
        yield (
            f"Of these, {triage.fixed_in} is the first later release that matches. Not tried:"
            f" {', '.join(triage.before_fix)}."
        )
    elif triage.fixed_in:
        yield f"Fixed in {triage.fixed_in}: it is the first later release that matches."


def _link(triage: Triage, address: str) -> Iterator[str]:
    is_code = is_program(triage.repro.source, triage.inputs)
    for name, source in (("script", triage.repro.source), ("smallest script", triage.smallest)):
        if source and (link := triage.link_to(source)) and len(link) <= _LONGEST_LINK:
            if address:
                yield f"[Open the {name} in the WebGL Tensor Playground](<{address}{link}>)"
            else:
                yield f"The {name}, in the WebGL Tensor Playground:"
                consent = " --allow-code" * (is_code and source == triage.repro.source)
                yield _block(f"playground run '{link}'{consent}", "sh")
            return


def _block(text: str, language: str = "") -> str:
    text = re.sub(r"\r\n?", "\n", text).replace("\0", "").strip("\n")
    if len(text) > _LONGEST_BLOCK:
        text = f"{text[:_LONGEST_BLOCK]}\n… and {len(text) - _LONGEST_BLOCK:,} more characters"
    fence = _longer_than_any_in(text, 3)
    return f"{fence}{language or 'text'}\n{text}\n{fence}"


def _span(text: str) -> str:
    text = " ".join(text[:_LONGEST_SPAN].replace("\0", "").split()) or " "
    ticks, gap = _longer_than_any_in(text, 1), " " * ("`" in text)
    return f"{ticks}{gap}{text}{gap}{ticks}"


def _longer_than_any_in(text: str, at_least: int) -> str:
    return "`" * max(at_least, *(len(run) + 1 for run in re.findall("`*", text)))
