"""Reads GLSL. All else in Python that needs to know what a shader says asks here.

The text may be broken, cut short or headless, so nothing raises, and every reading takes linear
time. Macros are not expanded: `static/es5/device/preprocessor.js` does that, on the device.
"""

import bisect
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

BRACKETS = {"(": 1, "[": 1, ")": -1, "]": -1}

_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*+#[ \t]*+(\w*)((?:\\\r?\n|[^\n])*+)", re.MULTILINE)
_TOKEN = re.compile(r"0[xX]\w*|\.?\d(?:[eE][+-]|[\w.])*+|\w+|\+\+|--|\S")
_NAME = re.compile(r"\b[A-Za-z_]\w*")
_REFERENCE = re.compile(r"\b(?:\w++(?=\()|[A-Z][A-Z_]+\b)")
_INTEGER = re.compile(r"(?:0x([\da-f]{1,8})|(0[0-7]{0,11})|([1-9]\d{0,9}))u?", re.IGNORECASE)
_LARGE_DECIMAL = re.compile(r"(?<![\w.])[1-9]\d{4,9}(?![\w.])")
_FLOAT_TYPE = re.compile(r"float|vec\d|mat\d(?:x\d)?")
_PRECISIONS = {"highp", "mediump", "lowp"}
_INTERPOLATIONS = {"flat", "smooth", "centroid", "invariant"}
_STORAGE = {"const", "uniform", "attribute", "varying", "in", "out", "inout"}
_QUALIFIERS = _PRECISIONS | _INTERPOLATIONS | _STORAGE
_NO_TYPES = _QUALIFIERS | {"precision", "return", "else", "do", "case"}
# An array's size, a list of qualifiers and a constant argument end within this many tokens.
_REACH = 16


class Token(NamedTuple):
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class Directive:
    name: str
    argument: str
    end: int


@dataclass(frozen=True)
class Declaration:
    """Of a variable, a parameter, a field, a function, or a struct, whose type is `struct`."""

    name: Token
    type: Token
    qualifiers: tuple[str, ...]
    # The offset of its first qualifier, `layout(…)` included.
    start: int
    # Such as `[4]`; empty if it is no array.
    size: str
    is_function: bool
    is_global: bool


@dataclass(frozen=True)
class Glsl:
    source: str

    @cached_property
    def code(self) -> str:
        """Comments become spaces, so that offsets and lines still hold."""
        return _COMMENT.sub(_blank, self.source)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Every identifier and keyword, in order of first use."""
        return tuple(dict.fromkeys(_NAME.findall(self.code)))

    @cached_property
    def references(self) -> tuple[str, ...]:
        """The functions that it calls or defines, and its names in capitals."""
        return tuple(dict.fromkeys(_REFERENCE.findall(self.code)))

    @cached_property
    def words(self) -> list[str]:
        """Equal for two shaders that differ only in comments and white space."""
        return _TOKEN.findall(self.code)

    @cached_property
    def tokens(self) -> list[Token]:
        """Without the directives."""
        return _tokens_of(_DIRECTIVE.sub(_blank, self.code))

    @cached_property
    def directives(self) -> list[Directive]:
        return [Directive(m[1], m[2].strip(), m.end()) for m in _DIRECTIVE.finditer(self.code)]

    @property
    def webgl(self) -> int:
        """The version of WebGL that its `#version` asks for."""
        return 1 + any(d.name == "version" and d.argument[:1] == "3" for d in self.directives)

    @cached_property
    def macros(self) -> Mapping[str, str]:
        """By name, what follows it in its `#define`."""
        defines = (each.argument for each in self.directives if each.name == "define")
        return {name[0]: text[name.end() :] for text in defines if (name := _NAME.match(text))}

    @cached_property
    def declarations(self) -> list[Declaration]:
        return list(_declarations(self.tokens))

    def declares(self, name: str) -> bool:
        return name in self.macros or any(each.name.text == name for each in self.declarations)

    def function(self, name: str) -> Declaration | None:
        return next((d for d in self.declarations if d.is_function and d.name.text == name), None)

    def globals(self, *qualifiers: str) -> list[Declaration]:
        """The variables outside functions that have one of these qualifiers."""
        return [d for d in self.declarations if d.is_global and set(d.qualifiers) & set(qualifiers)]

    def integers(self) -> list[tuple[int, int]]:
        """The line and value of each integer literal that no constructor folds into a float."""
        return [
            (self.line_of(token.start), value)
            for token in _unfolded(_tokens_of(self.code))
            if (value := _integer(token.text)) is not None
        ]

    @property
    def large_constants(self) -> set[int]:
        """The decimal integers of five digits or more that `main` may reach."""
        decimals = {int(digits) for digits in _LARGE_DECIMAL.findall(self.code)}
        # Most shaders have none, and are then spared the tokenizer.
        return decimals and decimals & {value for _, value in self._reachable().integers()}

    def _reachable(self) -> "Glsl":
        """The globals and macros that `main` leads to. A name stands for all its overloads."""
        tops = [each for each in self.declarations if each.is_global]
        texts = defaultdict(str, self.macros)
        ends = [*(each.name.start for each in tops[1:]), len(self.code)]
        code = _DIRECTIVE.sub(_blank, self.code)
        for each, end in zip(tops, ends, strict=False):
            texts[each.name.text] += code[each.name.start : end]
        reached = ["main"]
        pieces = []
        while reached:
            if text := texts.pop(reached.pop(), None):
                pieces.append(text)
                reached += Glsl(text).names
        return Glsl("\n".join(pieces))

    def line_of(self, offset: int) -> int:
        return bisect.bisect_right(self._line_starts, offset)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *itertools.accumulate(len(line) + 1 for line in self.source.split("\n"))]


def _blank(match: re.Match[str]) -> str:
    return "\n".join(" " * len(line) for line in match[0].split("\n"))


def _tokens_of(code: str) -> list[Token]:
    return [Token(match[0], match.start()) for match in _TOKEN.finditer(code)]


def _integer(text: str) -> int | None:
    if not (digits := _INTEGER.fullmatch(text)):
        return None
    hexadecimal, octal, decimal = digits.groups()
    return int(hexadecimal, 16) if hexadecimal else int(octal, 8) if octal else int(decimal)


def _unfolded(tokens: list[Token]) -> Iterator[Token]:
    """Without those arguments of `float`, `vec2` and their kin that hold no name."""
    # For each open bracket, whether it is such a constructor's.
    makes_floats: list[bool] = []
    at = 0
    while at < len(tokens):
        text = tokens[at].text
        yield tokens[at]
        if text == "(":
            makes_floats.append(bool(at and _FLOAT_TYPE.fullmatch(tokens[at - 1].text)))
        elif text == ")" and makes_floats:
            makes_floats.pop()
        at += 1
        if text in ("(", ",") and makes_floats[-1:] == [True]:
            at = _past_constant(tokens, at)


def _past_constant(tokens: list[Token], start: int) -> int:
    """The end of the argument that starts here; or its start, if it holds a name."""
    depth = 0
    for at in range(start, min(start + _REACH, len(tokens))):
        text = tokens[at].text
        if text.isidentifier():
            break
        if not depth and text in (",", ")"):
            return at
        depth += BRACKETS.get(text, 0)
    return start


def _declarations(tokens: list[Token]) -> Iterator[Declaration]:
    words = [*(token.text for token in tokens), "", ""]
    # The type that a comma would declare one more of, and how deep in brackets it stood.
    listed: int | None = None
    brackets = braces = listed_depth = 0
    for at, word in enumerate(words[:-2]):
        brackets = max(0, brackets + BRACKETS.get(word, 0))
        braces = max(0, braces + (word == "{") - (word == "}"))
        if word in ";{}" or brackets < listed_depth:
            listed = None
        if word.isidentifier() and word not in _NO_TYPES:
            kind, type_size = at, _size_at(words, at + 1)
        elif word == "," and listed is not None and brackets == listed_depth:
            kind, type_size = listed, _size_at(words, listed + 1)
        else:
            continue
        name = at + 1 + len(type_size) * (kind == at)
        if not words[name].isidentifier() or (kind != at and words[name + 1].isidentifier()):
            continue
        is_function = words[name + 1] == "("
        listed, listed_depth = None if is_function else kind, brackets
        first = _first_qualifier(words, kind)
        yield Declaration(
            tokens[name],
            tokens[kind],
            tuple(each for each in words[first:kind] if each in _QUALIFIERS),
            tokens[first].start,
            "".join(type_size or _size_at(words, name + 1)),
            is_function,
            is_global=not brackets and not braces,
        )


def _size_at(words: list[str], at: int) -> list[str]:
    near = words[at : at + _REACH] if words[at] == "[" else []
    return near[: near.index("]") + 1] if "]" in near else []


def _first_qualifier(words: list[str], kind: int) -> int:
    first = kind
    while first > max(0, kind - _REACH) and words[first - 1] in _QUALIFIERS:
        first -= 1
    before = words[max(0, first - _REACH) : first][::-1]
    has_layout = before[:1] == [")"] and "layout" in before
    return first - 1 - before.index("layout") if has_layout else first
