"""For the `userCode` of a tf.js kernel: declarations of what tf.js would put before it."""

import re
from collections.abc import Iterator

from playground.glsl.reader import Glsl
from playground.sources.logs.listing import Listing

_WHOLE_SHADER = re.compile(r"#\s*version|\bprecision\s|\bgl_Frag(?:Color|Data)|\bvoid\s+setOutput")
_COORDS = re.compile(r"\b(int|ivec\d)\s+\w+\s*=\s*getOutputCoords\s*\(\s*\)\s*;")
_GETTER = re.compile("get[A-Z]")
_MAX_RANK, _MAX_INPUTS = 6, 256
_COORDINATE = "int(resultUV.x)"

CONSTANTS = {
    "halfCR": "const vec2 halfCR = vec2(0.5);",
    "NAN": "uniform float NAN;",
    "INFINITY": "uniform float INFINITY;",
}
# Only their types matter, since nothing is drawn.
_DECLARATIONS = {
    **CONSTANTS,
    "imod": "int imod(int a, int b) { return a - b; }",
    "idiv": "int idiv(int a, int b, float s) { return a - b; }",
    "random": "float random(float seed) { return seed; }",
    "round": "int rounded(float x) { return int(x); } ivec4 rounded(vec4 x) { return ivec4(x); }\n"
    "#define round rounded",
    "isnan": "bool isNan(float x) { return x != x; } "
    "bvec4 isNan(vec4 x) { return notEqual(x, x); }\n"
    "#define isnan isNan",
    "getChannel": "float getChannel(vec4 v, vec2 at) { return v.x; } "
    "float getChannel(vec4 v, int at) { return v.x; }",
}


def is_kernel_body(listing: Listing) -> bool:
    code = listing.glsl.code
    return "setOutput" in code and not listing.missing and not _WHOLE_SHADER.search(code)


def preludes(listing: Listing, webgl: int) -> Iterator[str]:
    """For an unpacked kernel, then a packed one. The body that follows keeps its line numbers."""
    for value in ("float", "vec4"):
        yield "\n".join([*_declarations(listing.glsl, value, webgl), "#line 1", ""])


def _declarations(body: Glsl, value: str, webgl: int) -> Iterator[str]:
    lacking = {*body.names} - {*body.macros} - {each.name.text for each in body.declarations}
    if webgl == 2:
        yield "#version 300 es"
    yield "precision highp float; precision highp int;"
    yield "in vec2 resultUV; out vec4 outputColor;" if webgl == 2 else "varying vec2 resultUV;"
    yield "struct ivec5 { int x, y, z, w, u; }; struct ivec6 { int x, y, z, w, u, v; };"
    yield from (text for name, text in _DECLARATIONS.items() if name in lacking)
    output = "outputColor" if webgl == 2 else "gl_FragColor"
    yield f"void setOutput({value} v) {{ {output} = vec4(v); }}"
    coords = declared[1] if (declared := _COORDS.search(body.code)) else "ivec4"
    if "getOutputCoords" in lacking:
        rank = 1 if coords == "int" else int(coords[-1])
        components = ", ".join([_COORDINATE] * rank)
        yield f"{coords} getOutputCoords() {{ return {coords}({components}); }}"
    getters = (lacking & {*body.references}) - {"getOutputCoords", *_DECLARATIONS}
    for name in sorted(filter(_GETTER.match, getters))[:_MAX_INPUTS]:
        for rank in range(1 if name.endswith("AtOutCoords") else _MAX_RANK + 1):
            indices = ", ".join(f"int i{axis}" for axis in range(rank))
            yield f"{value} {name}({indices}) {{ return {value}(resultUV.x); }}"
