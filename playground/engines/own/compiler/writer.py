"""Writes the fragment shader that fills one texture of one node."""

import functools
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from playground.core.traversal import inputs_first
from playground.engines.own.compiler.formula import formula_kernel
from playground.engines.own.compiler.fusion import sources
from playground.engines.own.compiler.layout import Layout
from playground.engines.own.compiler.legalise import Part
from playground.engines.own.compiler.symbols import Symbols
from playground.engines.own.compiler.target import Target
from playground.engines.own.compiler.textures import Reader, Stored, write_main
from playground.glsl.library import library_for
from playground.glsl.reader import Glsl
from playground.tensor.primitives.elementwise import Map
from playground.tensor.primitives.kernel import (
    Kernel,
    glsl_type,
    glsl_vector_type,
    lines,
    tile_halves,
)
from playground.tensor.primitives.node import Input, Node, Span
from playground.tensor.primitives.sources import Upload
from playground.tensor.primitives.tiles import TileRow, Tiles
from playground.tensor.primitives.view import show

_POSITION = "  gl_Position = vec4(corner, 0.0, 1.0);"
VERTEX_SHADERS = {
    1: lines(
        "attribute vec2 corner;",
        "varying highp vec2 ACROSS;",
        "void main() {",
        "  ACROSS = corner * 0.5 + 0.5;",
        _POSITION,
        "}",
    ),
    2: lines("#version 300 es", "in vec2 corner;", "void main() {", _POSITION, "}"),
}
# Shaders have most of their lines and functions in common, so work on those is done once.
_REMEMBERED = 2048
_SPECIAL_VALUES = {"INFINITY": math.inf, "NAN": math.nan}
_REPEAT = re.compile(r"repeat \((\w+), (\w+)(?:, (\d+))?\) \{")
_GUARD = re.compile(r"if \((\w+Holds\([^()]*\)(?: && )?)+\) ")
_HOLDS = re.compile(r"(\w+)Holds(\([^()]*\))")
_WORD = re.compile(r"(\b[A-Za-z]\w*)")


@dataclass(frozen=True)
class Shader:
    source: str
    samplers: Mapping[str, int]
    uniforms: Mapping[str, tuple[float, ...]]
    multiply_adds: int


@dataclass
class _Scope:
    """One node's kernel, and what its names have become in this shader."""

    node: Node
    name: str
    kernel: Kernel
    operands: Mapping[str, Node]
    renamed: dict[str, str] = field(default_factory=dict)

    @functools.cached_property
    def vocabulary(self) -> set[str]:
        """The words of its templates that stand for something else."""
        kernel = self.kernel
        return {"T", *kernel.operands, *kernel.sizes, *kernel.values, *kernel.helpers}


class ShaderWriter:
    """Functions are written on demand, so a shader holds nothing that it does not use."""

    def __init__(self, op: str, root: Node, stored: Mapping[Node, Stored], target: Target) -> None:
        self._op, self._root, self._stored, self._target = op, root, stored, target
        nodes = inputs_first([root], self._computed_from)
        self._turns = max(sum(node.turns for node in nodes if node not in stored), 1) * root.targets
        has_tiles = any(isinstance(node, Tiles | TileRow) for node in nodes)
        self._symbols = Symbols(target, baked=target.bakes(root.size * self._turns))
        self._vectorised = has_tiles or target.vectorises(root.size * self._turns)
        self._scopes: dict[Node, _Scope] = {}
        self._functions: list[str] = []
        self._samplers: dict[str, int] = {}
        self._spans: dict[Node, Span] = {}
        self._described: list[str] = []

    def write(self, layout: Layout, at: int, shape: tuple[int, ...]) -> Shader:
        if any(stored.layout.slices > 1 for stored in self._stored.values()):
            self._trace_spans(layout.span(at))
        es300, symbols = self._target.es300, self._symbols
        function = self._function(self._root, texel=layout.lanes > 1)
        targets = self._root.targets
        main = write_main(function, layout, at, symbols, es300=es300, targets=targets)
        code = [*self._functions, main]
        library = dict.fromkeys(need for text in code for need in _library(text, es300=es300))
        for name in dict.fromkeys(name for text in (*library, *code) for name in _references(text)):
            if name in _SPECIAL_VALUES:
                symbols.uniform(name, _SPECIAL_VALUES[name], "float32")
        header = lines(
            ["#version 300 es"] if es300 else [],
            f"// {self._op}",
            self._described,
            self._describe("result" if targets == 1 else f"{targets} results", shape, layout),
            "precision highp float;",
            "precision highp int;",
        )
        # Inputs first, and the numbers that describe them after.
        declarations = sorted(symbols.declarations, key=lambda text: "sampler2D" not in text)
        parts = [header, lines(declarations), *library, *map(_indented, code)]
        work = layout.capacity * self._turns
        return Shader("\n\n".join(parts) + "\n", self._samplers, symbols.uniforms, work)

    def _trace_spans(self, span: Span) -> None:
        """Find the range of each node that this texture depends on."""
        self._spans[self._root] = span
        for node in reversed(inputs_first([self._root], self._computed_from)):
            for source, reach in zip(self._computed_from(node), node.reach(self._spans[node])):  # noqa: B905
                first, last = self._spans.get(source, reach)
                self._spans[source] = min(first, reach[0]), max(last, reach[1])

    def _computed_from(self, node: Node) -> list[Node]:
        return [] if node in self._stored else sources(node)

    def _describe(self, name: str, shape: tuple[int, ...], layout: Layout) -> str:
        values = "4 values a texel" if layout.lanes > 1 else "1 value a texel"
        if not self._symbols.baked:
            return f"//   {name}: {layout.dtype}, sizes in uniforms, {layout.format}, {values}"
        count = f"{layout.slices} x " if layout.slices > 1 else ""
        texture = f"{count}{layout.width}x{layout.height} {layout.format}"
        return f"//   {name}: {layout.dtype} {show(shape)} in {texture}, {values}"

    def _label(self, node: Node) -> str:
        if isinstance(node, Input):
            return node.label
        if isinstance(node, Map):
            return node.function.name
        if isinstance(node, TileRow):
            return f"tileRow{'ABCDEFGH'[node.row]}"
        return "literal" if isinstance(node, Upload) else node.kernel(baked=False).name

    def _scope(self, node: Node) -> _Scope:
        if node in self._scopes:
            return self._scopes[node]
        name = self._symbols.names.fresh(self._label(node))
        operands = self._computed_from(node)
        if stored := self._stored.get(node):
            slices = stored.layout.covering(self._spans.get(node, (0, node.size)))
            reader = Reader(name, stored, slices, self._symbols, es300=self._target.es300)
            self._samplers |= reader.samplers
            self._functions.append(reader.fetch)
            self._described.append(self._describe(name, node.shape, stored.layout))
            kernel = Kernel(name, (), reader.element, reader.texel)
        elif isinstance(node, Map):
            kernel, operands = formula_kernel(node, self._stored, self._label)
        else:
            kernel = node.kernel(baked=self._target.baked and self._vectorised)
        scope = _Scope(node, name, kernel, dict(zip(kernel.operands, operands, strict=True)))
        self._scopes[node] = scope
        return scope

    def _function(self, node: Node, *, texel: bool) -> str:
        scope = self._scope(node)
        name = scope.name + ("Texel" if texel else "At")
        if name not in scope.renamed:
            scope.renamed[name] = name
            body = self._texel_body(scope) if texel else scope.kernel.element
            head = f"{'T4' if texel else 'T'} {name}(int index) {{"
            if node.targets > 1:
                tiles = (f"inout mat4 total{half}" for half, _ in tile_halves(node.targets))
                head = f"void {name}(int index, {', '.join(tiles)}) {{"
            self._emit(scope, lines(head, body, "}"))
        return name

    def _texel_body(self, scope: _Scope) -> str:
        if scope.kernel.texel and self._vectorised:
            return scope.kernel.texel
        element = self._function(scope.node, texel=False)
        if self._target.saves_compiles:
            loop = f"for (int lane = 0; lane < 4; lane++) lanes[lane] = {element}(index + lane);"
            return lines("T4 lanes;", loop, "return lanes;")
        return lines("return T4(", ",\n".join(f"{element}(index + {n})" for n in range(4)), ");")

    def _emit(self, scope: _Scope, template: str) -> None:
        def guard(match: re.Match[str]) -> str:
            tests = [
                self._name(self._scope(scope.operands[operand]), "isVisible", called=True) + index
                for operand, index in _HOLDS.findall(match[0])
                if isinstance(scope.operands[operand], Part)
            ]
            return f"if ({' && '.join(tests)}) " if tests else ""

        def loop(match: re.Match[str]) -> str:
            index, size, step = match.groups()
            bound = self._name(scope, size, called=False)
            return self._symbols.loop(index, bound, step, scope.kernel.sizes[size])

        def renamed(line: str) -> str:
            pieces, words = _split_at_words(line)
            named = list(pieces)
            for at, word, called in words:
                if word.removesuffix("4") in scope.vocabulary or word in scope.vocabulary:
                    named[at] = self._name(scope, word, called=called)
            return _GUARD.sub(guard, "".join(named)) if "Holds(" in line else "".join(named)

        # Each line is rewritten once, so that no new name is taken for one of the template's.
        rewritten = [
            _REPEAT.sub(loop, line) if "repeat (" in line else renamed(line)
            for line in template.splitlines()
        ]
        self._functions.append("\n".join(rewritten))

    def _name(self, scope: _Scope, word: str, *, called: bool) -> str:
        """What a word of a kernel's template stands for."""
        kernel, symbols = scope.kernel, self._symbols
        if word in ("T", "T4"):
            return (glsl_type if word == "T" else glsl_vector_type)(scope.node.dtype)
        if called and (operand := scope.operands.get(word.removesuffix("4"))):
            return self._function(operand, texel=word.endswith("4"))
        if word not in scope.renamed:
            if word in kernel.sizes:
                scope.renamed[word] = symbols.size(word, kernel.sizes[word])
            elif word in kernel.values:
                shown = word.startswith(("SCALAR", "VALUE", "IDENTITY"))
                scope.renamed[word] = symbols.uniform(word, *kernel.values[word], shown=shown)
            elif word in kernel.helpers:
                scope.renamed[word] = symbols.names.fresh(word)
                self._emit(scope, kernel.helpers[word])
        return scope.renamed.get(word, word)


@functools.lru_cache(_REMEMBERED)
def _split_at_words(line: str) -> tuple[list[str], list[tuple[int, str, bool]]]:
    """The pieces, and of each word among them its place, its text, and whether it is called."""
    pieces = _WORD.split(line)
    return pieces, [(at, pieces[at], pieces[at + 1][:1] == "(") for at in range(1, len(pieces), 2)]


_library = functools.lru_cache(_REMEMBERED)(library_for)


@functools.lru_cache(_REMEMBERED)
def _references(code: str) -> tuple[str, ...]:
    return Glsl(code).references


@functools.lru_cache(_REMEMBERED)
def _indented(code: str) -> str:
    """Indent by brackets, so that templates need not know how deep they end up."""
    result, depth = [], 0
    for line in filter(None, map(str.strip, code.splitlines())):
        depth -= line[0] in "})"
        result.append("  " * depth + line)
        depth += line[-1] in "{("
    return lines(result)
