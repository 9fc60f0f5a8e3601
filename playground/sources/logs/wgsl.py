"""The report on a WGSL shader that was pasted by itself."""

import re

from playground.core.host import Host
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Program, Report, Verdict
from playground.glsl import driver_log
from playground.sources.logs.paste import OP

_ENTRY_POINT = re.compile(r"^[ \t]*+@(?:compute|fragment|vertex)\b", re.MULTILINE)
_FENCE = re.compile(r"^[ \t]*+```.*", re.MULTILINE)
_ENABLES_F16 = re.compile(r"^[ \t]*+enable\b[\w ,]{0,80}\bf16\b", re.MULTILINE)


def has_entry_point(text: str) -> bool:
    return bool(_ENTRY_POINT.search(text))


async def compiled(text: str, host: Host) -> Report:
    source = _FENCE.sub("", text)
    built = (await host.call("wgsl.compile", {"source": source})).payload
    if built is None:
        return _lacking(FindingKind.NO_WEBGPU, "WebGPU")
    if _ENABLES_F16.search(source) and not built["hasF16"]:
        return _lacking(FindingKind.SHADER_F16, "shader-f16")
    program = Program(OP, source, built["ok"], built["log"], language="wgsl")
    findings = driver_log.findings(program)
    verdict, message = Verdict.COMPILED, "The shader compiles here."
    if not program.ok:
        reason = findings[0].message if findings else program.log
        verdict, message = Verdict.COMPILE_ERROR, f"The shader does not compile. {reason}"
    return Report(verdict, message, findings=findings, pasted=(program,))


def _lacking(kind: FindingKind, what: str) -> Report:
    message = f"This WGSL shader cannot be compiled here: the browser has no {what}."
    return Report(Verdict.LIMIT, message, findings=(Finding(kind, message),))
