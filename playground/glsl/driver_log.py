"""Ties a driver's log to the lines of its shader, and says in plain words what went wrong."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from playground.core.kinds import FindingKind
from playground.core.report import Finding, Program
from playground.glsl.reader import Glsl

MAX_FINDINGS = 20
_MAX_REPEATS = 5

_FORMATS = (
    # ANGLE, Adreno and Apple; Mesa; NVIDIA; Mali; and WGSL, as static/frame/webgpu.js writes it.
    re.compile(r"\b(?P<level>ERROR|WARNING): ?\d+:(?P<line>\d{1,7}): ?(?P<text>.*)"),
    re.compile(r"\b\d{1,3}:(?P<line>\d{1,7})\(\d+\): (?P<level>error|warning): (?P<text>.*)"),
    re.compile(r"\b\d{1,3}\((?P<line>\d{1,7})\) ?: (?P<level>error|warning) (?P<text>.*)"),
    re.compile(r"\b\d{1,3}:(?P<line>\d{1,7}): (?P<level>[LPS])\d{4}: (?P<text>.*)"),
    re.compile(r"^(?P<line>\d{1,7}):\d+ (?P<level>error|warning): (?P<text>.*)"),
)

_UNDECLARED = (
    "{name} is used, but not declared in this scope. In generated code, the generator named a "
    "variable that it never declared, usually for an unusual stride, dilation or rank."
)
_LATE_VERSION = "#version directive must"
# The first that matches the driver's words explains them.
_CAUSES = {
    r"constant overflow|integer overflow|(integer|literal).{0,30}(too large|out of range)": (
        "An integer constant is too large for this compiler; old Android drivers take none above "
        "65535. Pass it as a uniform, or build it in non-const variables."
    ),
    r"undeclared|undefined variable|not declared": _UNDECLARED,
    r"no matching (overloaded )?function": (
        "No function {name} takes these arguments. GLSL converts no types by itself, and the "
        "built-in functions do not take the structs that hold coordinates of rank 5 and 6."
    ),
    r"cannot convert|wrong operand types|dimension mismatch|type mismatch|not matching type": (
        "The types do not agree. GLSL never turns an int into a float or a vector by itself; in "
        "generated code, look for a size that is not a whole number, or a rank that is not handled."
    ),
    r"no precision|precision (specifi|qualifier)": (
        "A fragment shader has no default precision for this type. Declare one at the top, such as "
        "`precision highp float;`."
    ),
    r"precision is not supported|highp.{0,30}not supported": (
        "This GPU has no highp in fragment shaders, only 16-bit mediump."
    ),
    r"loop index|invalid (init declaration|condition)|missing (init|condition)|type of loop": (
        "WebGL 1 allows only `for` loops with a constant start, bound and step. Loop to a "
        "constant, and `break` early."
    ),
    r"index expression": (
        "Here, an array may be indexed only by a constant, or in WebGL 1 by a loop's index."
    ),
    r"supported in GLSL ES 3|unsupported (shader )?version|version number not supported": (
        "This needs WebGL 2 and `#version 300 es`, and was compiled as another version."
    ),
    _LATE_VERSION: "`#version` must be the very first line, with nothing before it.",
    r"redefinition|already has a body|redeclar": (
        "{name} is defined twice, or is the name of a built-in."
    ),
    r"reserved": "{name} is a reserved word in this version of GLSL.",
    r"field selection|out of range|no such field": (
        "The code picks a component that the value does not have: it was written for another rank."
    ),
    r"too many arguments|not enough data": (
        "A constructor has the wrong number of values: it was written for another rank."
    ),
    r"divide by zero": "A constant is divided by zero, as happens when a dimension has size 0.",
    r"too complex|too deep|memory exhausted|too long": (
        "The shader is too large for the compiler. Split the op, such as a concat of many inputs."
    ),
    r"extension": "The shader needs an extension that the device lacks, or that is not enabled.",
    r"missing main|main\(\)": "The shader has no `void main()`.",
    r"syntax error|invalid (number|character)": (
        "The text is not valid GLSL at {name}, or just before it."
    ),
}
_WGSL_CAUSES = {
    r"unresolved|no definition in scope|member .* not found|invalid (vector swizzle|member)": (
        "{name} is used, but not declared. In generated code, the generator named something that "
        "it did not write, usually for an unusual rank or option."
    ),
    r"cannot (assign|initialize|convert)|type mismatch|no matching|must match|does not match": (
        "The types do not agree. WGSL never turns an i32 into an f32 or a vector by itself; in "
        "generated code, look for an input whose dtype or rank the kernel did not expect."
    ),
    r"cannot be represented": "A constant does not fit its type: WGSL has no NaN or infinite one.",
    r"uniform control flow": "Every invocation of a workgroup must reach this call, or none.",
    r"redeclar|redefin": "{name} is declared twice.",
    r"reserved": "{name} is a reserved word in WGSL.",
    r"expected|invalid character": "The text is not valid WGSL here, or just before.",
}
_QUOTED_BREAK = re.compile(r"'\r?\n[ \t>]{0,8}' :")
_LEAKED_VALUE = re.compile(r"\b(undefined|NaN|Infinity|null|object Object)\b")


@dataclass(frozen=True)
class Diagnostic:
    line: int
    is_error: bool
    # The driver's words, after the position.
    text: str

    @property
    def token(self) -> str:
        quoted = re.search(r"""['`"]([^'`"]{0,200})['"]""", self.text)
        return quoted[1] if quoted else ""

    @property
    def is_late_version(self) -> bool:
        return _LATE_VERSION in self.text


def parse(log: str) -> tuple[Diagnostic, ...]:
    """The entries that name a line, in order, without repeats."""
    return tuple(dict.fromkeys(filter(None, map(parse_line, unbroken(log).splitlines()))))


def unbroken(log: str) -> str:
    """ANGLE quotes the token at fault even where that is a line break."""
    return _QUOTED_BREAK.sub(r"'\\n' :", log)


def parse_line(text: str) -> Diagnostic | None:
    if ":" not in text:
        return None
    match = next(filter(None, (form.search(text) for form in _FORMATS)), None)
    if not match:
        return None
    return Diagnostic(
        int(match["line"]), match["level"].lower() != "warning", match["text"].strip()
    )


def _explain(diagnostic: Diagnostic, shader: Glsl, causes: Mapping[str, str]) -> str:
    """The likely cause, or nothing when the driver's words are none of the common ones."""
    lines = shader.code.split("\n")
    code = lines[diagnostic.line - 1] if 0 < diagnostic.line <= len(lines) else ""
    leaked = _LEAKED_VALUE.search(code)
    if leaked and (diagnostic.token in leaked[0].split() or "syntax" in diagnostic.text):
        return leak_cause(leaked[0])
    name = f"`{diagnostic.token}`" if diagnostic.token else "a name on this line"
    for pattern, cause in causes.items():
        if re.search(pattern, diagnostic.text, re.IGNORECASE):
            hint = _similar_names(diagnostic.token, shader) if cause is _UNDECLARED else ""
            return cause.format(name=name) + hint
    return ""


def leak_cause(value: str) -> str:
    return (
        f"The JavaScript value `{value}` was pasted into the shader: an argument of the op, such "
        "as a size or a stride, is missing or is not a number."
    )


def findings(program: Program) -> tuple[Finding, ...]:
    """One for each cause, on its first line. A line's later entries follow from its first."""
    first_on_line: dict[int, Diagnostic] = {}
    for diagnostic in sorted(parse(program.log), key=lambda entry: not entry.is_error):
        first_on_line.setdefault(diagnostic.line, diagnostic)
    by_cause: dict[tuple[bool, str], list[Diagnostic]] = {}
    for diagnostic in first_on_line.values():
        # Generated names differ only in their numbers, such as xTexelC8 and xTexelC10Ready.
        words = re.sub(r"\d\w*", "", diagnostic.text)
        by_cause.setdefault((diagnostic.is_error, words), []).append(diagnostic)
    shader, causes = Glsl(program.source), _WGSL_CAUSES if program.language == "wgsl" else _CAUSES
    return tuple(
        with_repeats(_finding(first, shader, causes), [other.line for other in rest])
        for first, *rest in list(by_cause.values())[:MAX_FINDINGS]
    )


def with_repeats(finding: Finding, lines: Sequence[int | None]) -> Finding:
    """A finding that also stands for the same fault on these lines."""
    others = sorted({line for line in lines if line and line != finding.line})
    if not others:
        return finding
    listed = ", ".join(map(str, others[:_MAX_REPEATS]))
    more = f" and {len(others) - _MAX_REPEATS} more" * (len(others) > _MAX_REPEATS)
    note = f"The same on line{'s' * (len(others) > 1)} {listed}{more}."
    return replace(finding, message=f"{finding.message} {note}")


def _finding(diagnostic: Diagnostic, shader: Glsl, causes: Mapping[str, str]) -> Finding:
    kind = FindingKind.SHADER_ERROR if diagnostic.is_error else FindingKind.SHADER_WARNING
    place, text = f"Line {diagnostic.line}", diagnostic.text.rstrip(".")
    # An emulated refusal names its own line.
    words = f"{text}." if text.startswith(f"{place} ") else f"{place}: {text}."
    return Finding(kind, f"{words} {_explain(diagnostic, shader, causes)}".strip(), diagnostic.line)


def _similar_names(name: str, shader: Glsl) -> str:
    declared = {each.name.text for each in shader.declarations}
    similar = difflib.get_close_matches(name, sorted(declared - {name}), cutoff=0.8)
    return f" Declared nearby: {', '.join(sorted(similar))}." if similar else ""
