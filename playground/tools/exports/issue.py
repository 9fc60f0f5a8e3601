"""A bug report in Markdown. Whatever a user or a driver wrote appears only as code."""

import re
from collections.abc import Iterator

import numpy as np

from playground.core.graph import Array
from playground.core.report import Program, Report
from playground.engines import is_portable
from playground.formats.link import link_or_none
from playground.glsl import driver_log
from playground.gpu.profiles import resolve
from playground.judge.tolerance import wrong_elements
from playground.tools.triage.result import SHIM_CAVEAT, Triage, settings_text

# GitHub takes 65,536 characters in all.
_LONGEST_BLOCK, _LONGEST_SPAN, _LONGEST_LINK = 12_000, 500, 8_000
_LISTED_VALUES, _LISTED_FINDINGS = 8, 8


def issue_markdown(triage: Triage, address: str = "") -> str:
    """`address` is that of the page, where there is one for a link to open."""
    report = triage.report
    step = report.first_divergence
    sections = {
        f"`{report.verdict}`" + (f" in `{step.call.op}`" if step else ""): _summary(triage),
        "Environment": _environment(triage),
        "Script": _scripts(triage),
        "Log": _logs(report),
        "First wrong values": _wrong_values(report),
        "Workaround": _workarounds(triage),
        "Releases": _releases(triage),
        "Link": _link(triage, address),
    }
    written = ((title, "\n\n".join(parts)) for title, parts in sections.items())
    return "\n".join(f"### {title}\n\n{text}\n" for title, text in written if text)


def _summary(triage: Triage) -> Iterator[str]:
    yield _block(triage.report.message)
    if findings := triage.report.findings[:_LISTED_FINDINGS]:
        yield "\n".join(
            f"- {_span(found.kind)}{' (emulated)' * found.emulated}: {_span(found.message)}"
            for found in findings
        )
    if not triage.complete:
        yield "Triage was cut short, so a smaller script or more workarounds may exist."


def _environment(triage: Triage) -> Iterator[str]:
    repro = triage.repro
    emulated = "" if repro.device == "native" else " (emulated)"
    facts = {
        "Engine": _span(repro.engine) if is_portable(repro.engine) else "a local tf.js build",
        "Settings": _span(settings_text(repro.options)) if repro.options else "the defaults",
        "Device": _span(resolve(repro.device).name) + emulated,
        "Renderer": _span(triage.report.renderer or "unknown"),
        "The same on the cpu backend": triage.cpu_verdict and f"`{triage.cpu_verdict}`",
    }
    yield "\n".join(f"- {name}: {fact}" for name, fact in facts.items() if fact)


def _scripts(triage: Triage) -> Iterator[str]:
    yield _block(triage.repro.source, "js" if triage.report.graph else "")
    if triage.smallest and triage.smallest != triage.repro.source:
        yield "The smallest script that fails in the same way:"
        yield _block(triage.smallest, "js")
    if triage.nearest_change:
        yield f"That passes after one change: {_span(triage.nearest_change)}"


def _logs(report: Report) -> Iterator[str]:
    failed = (program for program in report.programs if not program.ok and not program.read_back)
    if program := next(failed, None):
        yield _block(program.log)
        if quoted := _lines_at_fault(program):
            yield _block(quoted, "glsl")


def _lines_at_fault(program: Program) -> str:
    lines = program.source.splitlines()
    numbers = sorted({found.line for found in driver_log.parse(program.log) if found.line})
    return "\n".join(f"{n}: {lines[n - 1].strip()}" for n in numbers[:8] if n <= len(lines))


def _wrong_values(report: Report) -> Iterator[str]:
    step = report.first_divergence
    result = next((r for r in step.results if r.wrong_count), None) if step else None
    wrong = wrong_elements(result) if result else None
    if result is None or wrong is None or result.gpu is None or result.expected is None:
        return
    yield f"{_span(result.name)} is wrong in {result.wrong_count:,} of {wrong.size:,} elements."
    rows = ["| Index | GPU | Reference |", "|---|---|---|"]
    for flat in np.flatnonzero(wrong)[:_LISTED_VALUES]:
        index = [int(at) for at in np.unravel_index(flat, wrong.shape)]
        rows.append(f"| {index} | {_value(result.gpu, flat)} | {_value(result.expected, flat)} |")
    yield "\n".join(rows)


def _value(values: Array, flat: int) -> str:
    text = str(values.flat[flat]).lower().removesuffix(".0")
    return text.replace("nan", "NaN").replace("inf", "Infinity")


def _workarounds(triage: Triage) -> Iterator[str]:
    if triage.workarounds:
        yield "With any of these the script passes, still on the GPU:"
        yield "\n".join(f"- {_span(settings_text(settings))}" for settings in triage.workarounds)
    elif triage.tried:
        tried = ", ".join(_span(settings_text(settings)) for settings in triage.tried)
        yield f"No setting helps. Tried: {tried}."
    if triage.shim:
        yield f"The script passes if this is loaded before tf.js. {SHIM_CAVEAT}"
        yield _block(triage.shim, "js")


def _releases(triage: Triage) -> Iterator[str]:
    if triage.releases:
        rows = (f"| {release.version} | {release.verdict} |" for release in triage.releases)
        yield "\n".join([f"| tf.js | The {triage.releases_of} script |", "|---|---|", *rows])
    if triage.fixed_in:
        yield f"Of these, {triage.fixed_in} is the first later release that matches."


def _link(triage: Triage, address: str) -> Iterator[str]:
    repros = [triage.repro, *([triage.repro_of(triage.smallest)] if triage.smallest else [])]
    for name, repro in zip(("script", "smallest script"), repros, strict=False):
        if (link := link_or_none(repro)) and len(link) <= _LONGEST_LINK:
            if address:
                yield f"[Open the {name} in the WebGL Tensor Playground](<{address}{link}>)"
            else:
                yield f"The {name}, in the WebGL Tensor Playground:"
                yield _block(f"playground run '{link}'", "sh")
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
