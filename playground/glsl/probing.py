"""Makes a fragment shader draw one of its variables in place of its result.

The value leaves as the four bytes of an RGBA8 texel, which every device can render, and exactly.
"""

import enum
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from string import Template
from typing import NamedTuple

from playground.core.errors import InvalidInputError
from playground.core.resources import SHADERS
from playground.glsl.library import library_for
from playground.glsl.reader import Glsl
from playground.glsl.scan import RETURN_VALUE, Statement, clauses, statement_at

# In place of a component: how often the line was reached.
PASSES = 4

# Where our engine computes a texel's four elements one after another.
_ELEMENT = r"\s*((?:\w+At|formula)\w*\([^()]*\))\s*"
_LANE_BY_LANE = re.compile(rf"\b(i?vec4)\({','.join([_ELEMENT] * 4)}\)")


@dataclass(frozen=True)
class ProbeShader:
    source: str
    components: int
    # Whether the bytes are those of an int32, or else of a float32.
    gives_ints: bool
    # Whether the variable has a value for each lane of a texel.
    by_lane: bool


class _Order(enum.IntEnum):
    """Of the edits at one offset."""

    ENDS_STATEMENT = enum.auto()
    CLOSES_BRACE = enum.auto()
    BEGINS_STATEMENT = enum.auto()


class _Edit(NamedTuple):
    start: int
    text: str
    # How many characters it takes the place of.
    replaced: int = 0
    order: _Order = _Order.ENDS_STATEMENT


def probe_shader(source: str, line: int, variable: str) -> ProbeShader:
    """It takes the uniforms that `shaders/library/probe.glsl` declares."""
    statement = statement_at(source, line)
    kind = statement.variables.get(variable)
    if not kind:
        raise InvalidInputError(f"Line {line} sees no scalar or vector named {variable}.")
    es300 = Glsl(source).webgl == 2
    gives_ints = es300 and kind != "float" and not kind.startswith("vec")
    components = int(kind[-1]) if kind[-1].isdigit() else 1
    vector = "ivec4" if gives_ints else "vec4"

    keep = f"probe_keep({vector}({{}}{', 0' * (4 - components)}))"
    shader = Glsl(_edited(source, _watching(statement, variable, keep)))
    before, after = (
        Template(part).substitute(vector=vector, encode=_encoder(es300, gives_ints))
        for part in (SHADERS / "library/probe.glsl").read_text().split("// The shader goes here.\n")
    )
    prologue = [each.end + 1 for each in shader.directives if each.name in ("version", "extension")]
    text = _edited(shader.source, [_Edit(max(prologue, default=0), before), *_demoting(shader)])
    text, joins = _LANE_BY_LANE.subn(_naming_lanes, text)
    return ProbeShader(f"{text}\n{after}", components, gives_ints, joins > 0)


def _naming_lanes(match: re.Match[str]) -> str:
    kind, *elements = match.groups()
    lanes = (f"(probe_lane = {lane}, {element})" for lane, element in enumerate(elements))
    return f"probe_joined({kind}({', '.join(lanes)}))"


def _watching(statement: Statement, variable: str, keep: str) -> list[_Edit]:
    """The first clause counts the line. Each keeps the variable, so the last to run decides."""
    kind = statement.variables[variable]
    edits: list[_Edit] = []
    begins = _Order.BEGINS_STATEMENT
    for clause in statement.clauses:
        joint = ", " if clause.is_inline else "; "
        if clause.lone:
            start, end = clause.lone
            edits += [_Edit(start, "{ ", order=begins), _Edit(end, " }", order=_Order.CLOSES_BRACE)]
        if clause is statement.clauses[0]:
            edits.append(_Edit(clause.entry, f" probe_reach(){joint}", order=begins))
        if clause.variables.get(variable) != kind:
            continue
        if variable == RETURN_VALUE:
            opening = f"{{ {'' if kind.startswith('b') else 'highp '}{kind} probe_result ="
            closing = f" {keep.format('probe_result')}; return probe_result; }}"
            edits.append(_Edit(clause.entry, opening, len("return"), begins))
            edits.append(_Edit(clause.end, closing))
        else:
            order = begins if clause.exit == clause.entry else _Order.ENDS_STATEMENT
            edits.append(_Edit(clause.exit, f" {keep.format(variable)}{joint}", order=order))
    return edits


def _demoting(shader: Glsl) -> Iterator[_Edit]:
    """Its `main` and outputs become ordinary ones, and `discard` spares the probe's own texel."""
    for token in shader.tokens:
        if token.text == "main":
            yield _Edit(token.start, "probe_")
    for start, end in {(each.start, each.type.start) for each in shader.globals("out")}:
        yield _Edit(start, "highp ", end - start)
    for clause in clauses(shader):
        if clause.words[0] == "discard":
            kind = clause.function.type.text
            leave = "return;" if kind == "void" else f"{kind} nothing; return nothing;"
            text = f"{{ probe_isOver = true; {leave} }}"
            yield _Edit(clause.entry, text, clause.end - clause.entry)


def _edited(source: str, edits: Iterable[_Edit]) -> str:
    pieces, at = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.order)):
        pieces += [source[at : edit.start], edit.text]
        at = max(at, edit.start + edit.replaced)
    return "".join([*pieces, source[at:]])


def _encoder(es300: bool, gives_ints: bool) -> str:
    """GLSL for `probe_write`, under names that the probed shader does not use."""
    if es300:
        word = "uint(x)" if gives_ints else "floatBitsToUint(x)"
        return (
            f"out vec4 probe_output;\nvoid probe_write({'int' if gives_ints else 'float'} x) {{\n"
            f"  probe_output = vec4(uvec4({word}) >> uvec4(0, 8, 16, 24) & 255u) / 255.0;\n}}"
        )
    write = "void write(float x) {\n  gl_FragColor = floatToBytes(x);\n}"
    code = Glsl("\n".join(["uniform float INFINITY;", *library_for(write, es300=False), write]))
    names = {each.name.text for each in code.declarations if each.is_global}
    return _edited(code.source, (_Edit(t.start, "probe_") for t in code.tokens if t.text in names))
