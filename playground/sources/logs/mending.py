"""Makes a listing fit to compile, without moving any of its lines."""

import re

from playground.glsl.driver_log import Diagnostic
from playground.glsl.reader import Glsl
from playground.sources.logs.listing import Listing
from playground.sources.logs.prelude import CONSTANTS

# What tf.js declares in the first lines of every shader, by name. {input} is `in` or `varying`.
_FIRST_DECLARATIONS = {
    "resultUV": "{input} vec2 resultUV;",
    "outputColor": "out vec4 outputColor;",
    "ivec5": "struct ivec5 {{ int x, y, z, w, u; }};",
    "ivec6": "struct ivec6 {{ int x, y, z, w, u, v; }};",
    **CONSTANTS,
}
# The helpers that it defines between those and `imod`.
_FIRST_HELPERS = re.compile(r"(?i)nan|isinf|round")


def compilable(listing: Listing) -> str:
    lines = listing.source.split("\n")
    first = next(index for index, line in enumerate(lines) if line.strip())
    if 1 in listing.lines:
        # Blank lines above `#version` come from the pasting, unless a console printed them.
        if "#version" in lines[first] and not listing.is_excerpt:
            lines[first], lines[0] = lines[0], lines[first]
        return "\n".join(lines)

    orphans = _orphaned_lines(listing)
    lines[:orphans] = [""] * orphans
    rest = Glsl("\n".join(listing.glsl.code.split("\n")[orphans:]))
    is_modern = listing.webgl == 2
    supplied = ["precision highp float; precision highp int;"] + [
        declaration.format(input="in" if is_modern else "varying")
        for name, declaration in _FIRST_DECLARATIONS.items()
        if name in rest.names and not rest.declares(name)
    ]
    if is_modern:
        lines[0] = "#version 300 es"
    after_version = 1 if is_modern else 0
    if not lines[after_version].strip():
        lines[after_version] = " ".join(supplied) + " // in place of the missing lines"
    return "\n".join(lines)


def _orphaned_lines(listing: Listing) -> int:
    """How many lines come before the end of a function or struct whose start is missing."""
    depth = lowest = count = 0
    # A brace that comes first, or after the last parameters, belongs to a missing line above it.
    code = re.sub(r"\A(\s*|[\w\s,]*\)\s*)\{", r"\1", listing.glsl.code)
    for number, line in enumerate(code.split("\n"), 1):
        depth += line.count("{") - line.count("}")
        if depth < lowest:
            lowest, count = depth, number
    return count


def may_stem_from_gaps(error: Diagnostic, listing: Listing) -> bool:
    """Whether the first error might be there only because lines are missing."""
    missing = listing.missing
    if not missing:
        return False
    if missing[-1] > min(listing.lines):
        return True
    # With `imod` still there, all that is missing is the start of tf.js's own preamble.
    imod = listing.glsl.function("imod")
    if imod:
        is_before = error.line < listing.glsl.line_of(imod.start)
        return is_before or bool(_FIRST_HELPERS.search(error.token))
    return not re.search(r"cannot convert|wrong operand|dimension mismatch", error.text)


def is_never_declared(error: Diagnostic, listing: Listing) -> bool:
    """Whether it is about a variable that neither the listing nor its missing lines declare."""
    # What tf.js writes before `sampleTexture` is its library, and has none of the op's names.
    library_end = listing.glsl.function("sampleTexture")
    if not library_end or "undeclared identifier" not in error.text:
        return False
    last_library_line = listing.glsl.line_of(library_end.start) - 1
    return (
        max(listing.missing, default=0) <= last_library_line < error.line
        and not error.token.isupper()
        and not listing.glsl.declares(error.token)
        and error.token not in listing.glsl.references
    )


def vertex_shader_for(source: str, webgl: int) -> str:
    """One that gives the fragment shader every input that it declares."""
    shader = Glsl(source)
    outputs = {
        each.name.text: " ".join(
            [
                *("out" if word == "in" else word for word in each.qualifiers),
                f"{each.type.text} {each.name.text}{each.size};",
            ]
        )
        for each in shader.globals("in", "varying")
    }
    return "\n".join(
        [
            "#version 300 es" if webgl == 2 else "",
            *(
                f"#define {name}{text}"
                for name, text in shader.macros.items()
                if re.fullmatch(r"\s+\w+", text)
            ),
            *outputs.values(),
            "void main() { gl_Position = vec4(0.0); }",
        ]
    )
