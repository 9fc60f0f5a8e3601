"""The GLSL that reads and writes elements in a layout: the one indexing path."""

import re
from dataclasses import dataclass

from playground.engines.own.compiler.layout import Layout
from playground.engines.own.compiler.symbols import Symbols
from playground.tensor.primitives.kernel import (
    LANES,
    glsl_type,
    glsl_vector_type,
    lines,
    tile_halves,
)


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
        row_length = symbols.size(f"{prefix}_TEXTURE_ROW_LENGTH", layout.width * layout.lanes)
        rows = symbols.size(f"{prefix}_TEXTURE_ROWS", layout.height)
        # Not texelFetch: with its bounds checks, SwiftShader takes twice as long.
        sample = "texture" if self._es300 else "texture2D"
        locate = "locate" if layout.width.bit_count() == 1 else "locateByDivision"
        read = f"return {sample}({{}}, {locate}(index, {row_length}, {rows}));"
        *earlier, last = map(read.format, self.samplers)
        choice = []
        if layout.slices > 1:
            capacity = symbols.size(f"{prefix}_SLICE_SIZE", layout.capacity)
            first = symbols.uniform(f"{prefix}_FIRST_SLICE", slices.start, "int32")
            choice = ["int slice = index;", f"index = peel(slice, {capacity});"]
            choice += [f"if (slice - {first} == {at}) {text}" for at, text in enumerate(earlier)]
        kind = "ivec4" if layout.holds_ints else "vec4"
        return lines(f"{kind} {self._name}Fetch(int index) {{", choice, last, "}")

    @property
    def _decoded(self) -> str:
        layout = self._layout
        fetched = f"{self._name}Fetch(index)"
        if layout.format == "rgba8":
            fetched = f"vec4(bytesToFloat({fetched}))"
        if layout.holds_half_floats:
            return f"fromHalves({fetched})"
        as_stored = layout.dtype == "float32" or layout.holds_ints
        return fetched if as_stored else f"ivec4(withinIntRange({fetched}))"

    @property
    def element(self) -> str:
        if self._layout.lanes == 1:
            return f"return {self._decoded}.x;"
        pick = "pick" if self._layout.dtype == "float32" else "pickInt"
        return f"return {pick}({self._decoded}, laneOf(index));"

    @property
    def texel(self) -> str | None:
        return f"return {self._decoded};" if self._layout.lanes > 1 else None


def write_main(
    function: str, layout: Layout, at: int, symbols: Symbols, *, es300: bool, targets: int
) -> str:
    """The `main` that fills texture `at` with `function`: of an element, a texel or a tile."""
    width = symbols.size("RESULT_TEXTURE_WIDTH", layout.width)
    size = symbols.size("RESULT_SIZE", layout.size)
    extent = "" if es300 else f"{width}, {symbols.size('RESULT_TEXTURE_ROWS', layout.height)}"
    texel = f"place.y * {width} + place.x"
    index = f"({texel}) * {LANES}" if layout.lanes > 1 else texel
    if layout.slices > 1:
        index += " + " + symbols.uniform("RESULT_START", layout.span(at)[0], "int32")
    if targets > 1:
        store = _store_tile(function, f"index < {size}", targets, symbols)
    else:
        store = _store_texel(f"{function}(index)", f"index < {size}", layout, symbols, es300=es300)
    place = f"ivec2 place = texelPlace({extent});"
    return lines("void main() {", place, f"int index = {index};", store, "}")


def _store_tile(function: str, used: str, targets: int, symbols: Symbols) -> str:
    names = [f"outTexel{row or ''}" for row in range(targets)]
    symbols.declarations += [
        f"layout(location = {row}) out vec4 {name};" for row, name in enumerate(names)
    ]
    tiles = [f"total{half}" for half, _ in tile_halves(targets)]
    return lines(
        (f"mat4 {tile} = mat4(0.0);" for tile in tiles),
        f"if ({used}) {function}(index, {', '.join(tiles)});",
        (f"{name} = {tiles[row // LANES]}[{row % LANES}];" for row, name in enumerate(names)),
    )


def _store_texel(value: str, used: str, layout: Layout, symbols: Symbols, *, es300: bool) -> str:
    kind = "ivec4" if layout.holds_ints else "vec4"
    if layout.format == "rgba8":
        value = (
            f"floatToBytes({value if glsl_type(layout.dtype) == 'float' else f'float({value})'})"
        )
    elif layout.lanes == 1 or glsl_vector_type(layout.dtype) != kind:
        value = f"{kind}({value})"
    if layout.holds_half_floats:
        value = f"toHalves({value})"
    elif layout.holds_halves and layout.dtype == "int32":
        value = f"withinHalfRange({value})"
    value = f"{used} ? {value} : {kind}(0)"
    if es300:
        symbols.declarations.append(f"out {kind} outTexel;")
        return f"outTexel = {value};"
    return lines(
        f"vec4 texel = {value};",
        "// Mesa rounds to mediump a value that comes here straight from a branch.",
        f"gl_FragColor = texel * {symbols.uniform('ONE', 1.0, 'float32')};",
    )
