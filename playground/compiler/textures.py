"""The GLSL that reads and writes elements in a layout: the one indexing path."""

import re
from dataclasses import dataclass

from playground.compiler.layout import Layout
from playground.compiler.symbols import Symbols
from playground.primitives.kernel import LANES, glsl_type, glsl_vector_type, lines


@dataclass(frozen=True)
class Stored:
    layout: Layout
    textures: tuple[int, ...]


def _upper(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).upper()


class Reader:
    """Reads some of one tensor's textures."""

    def __init__(
        self, name: str, stored: Stored, slices: range, symbols: Symbols, *, es300: bool
    ) -> None:
        self._name, self._layout, self._es300 = name, stored.layout, es300
        numbers = [""] if stored.layout.slices == 1 else map(str, range(len(slices)))
        self.samplers = {
            f"{name}Texture{number}": stored.textures[at]
            for number, at in zip(numbers, slices, strict=True)
        }
        kind = "isampler2D" if stored.layout.holds_ints else "sampler2D"
        symbols.declarations += [f"uniform highp {kind} {sampler};" for sampler in self.samplers]
        self.fetch = self._fetch(symbols, slices)

    def _fetch(self, symbols: Symbols, slices: range) -> str:
        layout, prefix = self._layout, _upper(self._name)
        if self._es300:
            bits = symbols.size(f"{prefix}_TEXTURE_WIDTH_BITS", layout.width.bit_length() - 1)
            read = f"return texelFetch({{}}, locate(texel, {bits}), 0);"
        else:
            width = symbols.size(f"{prefix}_TEXTURE_WIDTH", layout.width)
            height = symbols.size(f"{prefix}_TEXTURE_HEIGHT", layout.height)
            read = f"return texture2D({{}}, locate(texel, {width}, {height}));"
        *earlier, last = map(read.format, self.samplers)
        choice = []
        if layout.slices > 1:
            texels = symbols.size(f"{prefix}_SLICE_TEXELS", layout.width * layout.height)
            first = symbols.uniform(f"{prefix}_FIRST_SLICE", slices.start, "int32")
            choice = ["int slice = texel;", f"texel = peel(slice, {texels});"]
            choice += [f"if (slice - {first} == {at}) {text}" for at, text in enumerate(earlier)]
        kind = "ivec4" if layout.holds_ints else "vec4"
        return lines(f"{kind} {self._name}Fetch(int texel) {{", choice, last, "}")

    def _decoded(self, texel: str) -> str:
        layout = self._layout
        fetched = f"{self._name}Fetch({texel})"
        if layout.format == "rgba8":
            fetched = f"vec4(bytesToFloat({fetched}))"
        if layout.holds_half_floats:
            return f"fromHalves({fetched})"
        as_stored = layout.dtype == "float32" or layout.holds_ints
        return fetched if as_stored else f"ivec4(withinIntRange({fetched}))"

    @property
    def element(self) -> str:
        if self._layout.lanes == 1:
            return f"return {self._decoded('index')}.x;"
        pick = "pick" if self._layout.dtype == "float32" else "pickInt"
        return f"return {pick}({self._decoded('texelOf(index)')}, laneOf(index));"

    @property
    def texel(self) -> str | None:
        return f"return {self._decoded('texelOf(index)')};" if self._layout.lanes > 1 else None


def write_main(function: str, layout: Layout, at: int, symbols: Symbols, *, es300: bool) -> str:
    """The `main` that fills texture `at` with `function`, which gives a texel or an element."""
    width = symbols.size("RESULT_TEXTURE_WIDTH", layout.width)
    size = symbols.size("RESULT_SIZE", layout.size)
    texel = f"int(gl_FragCoord.y) * {width} + int(gl_FragCoord.x)"
    index = f"({texel}) * {LANES}" if layout.lanes > 1 else texel
    if layout.slices > 1:
        index += " + " + symbols.uniform("RESULT_START", layout.span(at)[0], "int32")
    value, kind = f"{function}(index)", "ivec4" if layout.holds_ints else "vec4"
    if layout.format == "rgba8":
        value = (
            f"floatToBytes({value if glsl_type(layout.dtype) == 'float' else f'float({value})'})"
        )
    elif layout.lanes == 1 or glsl_vector_type(layout.dtype) != kind:
        value = f"{kind}({value})"
    if layout.holds_half_floats:
        value = f"toHalves({value})"
    value = f"index < {size} ? {value} : {kind}(0)"
    if es300:
        symbols.declarations.append(f"out {kind} outTexel;")
        store = f"outTexel = {value};"
    else:
        store = lines(
            f"vec4 texel = {value};",
            "// Mesa rounds to mediump a value that comes here straight from a branch.",
            f"gl_FragColor = texel * {symbols.uniform('ONE', 1.0, 'float32')};",
        )
    return lines("void main() {", f"int index = {index};", store, "}")
