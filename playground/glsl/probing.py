"""Makes a fragment shader draw one of its variables in place of its result.

The value leaves as the four bytes of an RGBA8 texel, which every device can render, and exactly.
"""

import re
from dataclasses import dataclass
from string import Template

from playground.core.errors import InvalidInputError
from playground.core.resources import SHADERS
from playground.glsl.library import library_for
from playground.glsl.scan import RETURN_VALUE, Statement, code_of, statement_at

# In place of a component: how often the line was reached.
PASSES = 4

_MAIN = re.compile(r"(?<=\bvoid\s)\s*main(?=\s*\()")
_OUTPUT = re.compile(r"(layout\s*\([^)]*\)\s*)?\bout(?=\s[\w\s]+;)")
_PROLOGUE = re.compile(r".*#\s*(?:version|extension)[^\n]*\n", re.DOTALL)
# Where our engine computes a texel's four elements one after another.
_ELEMENT = r"\s*((?:\w+At|formula)\w*\([^()]*\))\s*"
_LANE_BY_LANE = re.compile(rf"\b(i?vec4)\({','.join([_ELEMENT] * 4)}\)")
_DEFINED = re.compile(r"^(?:const )?\w+ (\w+)", re.MULTILINE)


@dataclass(frozen=True)
class ProbeShader:
    source: str
    components: int
    # Whether the bytes are those of an int32, or else of a float32.
    gives_ints: bool
    # Whether the variable has a value for each lane of a texel.
    by_lane: bool


def probe_shader(source: str, line: int, variable: str) -> ProbeShader:
    """It takes the uniforms that `shaders/probe.glsl` declares."""
    statement = statement_at(source, line)
    kind = statement.variables.get(variable)
    if not kind:
        raise InvalidInputError(f"Line {line} sees no scalar or vector named {variable}.")
    es300 = bool(re.search(r"#\s*version\s+300", source))
    gives_ints = es300 and kind != "float" and not kind.startswith("vec")
    components = int(kind[-1]) if kind[-1].isdigit() else 1
    vector = "ivec4" if gives_ints else "vec4"

    text = _capturing(source, statement, variable, kind, vector + "({}" + ", 0" * (4 - components))
    text = _substitute(_OUTPUT, "", _substitute(_MAIN, " probe_main", text))
    text, joins = _LANE_BY_LANE.subn(_naming_lanes, text)
    before, after = (
        Template(part).substitute(vector=vector, encode=_encoder(es300, gives_ints))
        for part in (SHADERS / "library/probe.glsl").read_text().split("// The shader goes here.\n")
    )
    prologue = match[0] if (match := _PROLOGUE.match(text)) else ""
    whole = f"{prologue}{before}{text.removeprefix(prologue)}\n{after}"
    return ProbeShader(whole, components, gives_ints, joins > 0)


def _naming_lanes(match: re.Match[str]) -> str:
    kind, *elements = match.groups()
    lanes = (f"(probe_lane = {lane}, {element})" for lane, element in enumerate(elements))
    return f"probe_joined({kind}({', '.join(lanes)}))"


def _capturing(source: str, statement: Statement, variable: str, kind: str, widen: str) -> str:
    def capture(name: str) -> str:
        return f" if (probe_reached()) probe_value = {widen.format(name)}); "

    text = source[statement.start : statement.end]
    if variable == RETURN_VALUE:
        result = f"{kind} probe_result ={text.removeprefix('return')}"
        text = f"{{ {result}{capture('probe_result')}return probe_result; }}"
    else:
        text = capture(variable) + text if statement.jumps else text + capture(variable)
        if not statement.opens_block and code_of(source)[: statement.start].rstrip()[-1] == ")":
            text = f"{{ {text} }}"
    return source[: statement.start] + text + source[statement.end :]


def _substitute(pattern: re.Pattern[str], replacement: str, source: str) -> str:
    """Where it matches code, and not a comment."""
    for match in reversed(list(pattern.finditer(code_of(source)))):
        source = source[: match.start()] + replacement + source[match.end() :]
    return source


def _encoder(es300: bool, gives_ints: bool) -> str:
    """GLSL for `probe_write`, under names that the probed shader does not use."""
    if es300:
        word = "uint(x)" if gives_ints else "floatBitsToUint(x)"
        return (
            f"out vec4 probe_output;\nvoid probe_write({'int' if gives_ints else 'float'} x) {{\n"
            f"  probe_output = vec4(uvec4({word}) >> uvec4(0, 8, 16, 24) & 255u) / 255.0;\n}}"
        )
    write = "void write(float x) {\n  gl_FragColor = floatToBytes(x);\n}"
    code = "\n".join(["uniform float INFINITY;", *library_for(write, es300=False), write])
    names = "|".join({*_DEFINED.findall(code), "INFINITY"} - {"float"})
    return re.sub(rf"\b({names})\b", r"probe_\1", code)
