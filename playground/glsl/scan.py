"""Finds what a line of a fragment shader runs, and the variables that it can see."""

import bisect
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from playground.core.errors import InvalidInputError
from playground.glsl.reader import BRACKETS, Declaration, Glsl

RETURN_VALUE = "return value"

_READABLE = re.compile(r"float|u?int|bool|[iub]?vec[234]")
_MATRIX = re.compile(r"mat([234])(?:x([234]))?")
_JUMPS = {"return", "break", "continue", "discard"}
_NESTING = {**BRACKETS, "{": 1, "}": -1}


@dataclass(frozen=True)
class Clause:
    """A simple statement, a label, or the head of a function, a branch, a loop or a block."""

    words: Sequence[str]
    lines: range
    # The offsets at which it counts as reached, and at which its variables are read. That is
    # around a simple statement, before a jump or a test, and inside the body that a head opens.
    entry: int
    exit: int
    # The offset after its last word.
    end: int
    # The span that needs braces before it can take one more statement.
    lone: tuple[int, int] | None
    scope: tuple[Declaration, ...]
    function: Declaration
    # How many branches and loops it lies within.
    depth: int
    # Whether `entry` is within an expression.
    is_inline: bool = False

    @cached_property
    def variables(self) -> Mapping[str, str]:
        """GLSL types by name: those that it mentions first, then the innermost."""
        visible = {each.name.text: each for each in self.scope}
        returns = self.function.type.text
        is_result = self.words[0] == "return" and _READABLE.fullmatch(returns)
        variables = {RETURN_VALUE: returns} if is_result and not self.function.size else {}
        for name in (*(word for word in self.words if word in visible), *reversed(visible)):
            variables |= _readable(visible[name])
        return variables


@dataclass(frozen=True)
class Statement:
    """The clauses on one line. It is reached whenever the first of them is."""

    clauses: Sequence[Clause]

    @property
    def variables(self) -> Mapping[str, str]:
        """Those that have a value whichever way a branch on the line goes."""
        sure = [each for each in self.clauses if each.depth <= self.clauses[0].depth]
        visible = {name: kind for each in sure for name, kind in each.variables.items()}
        mentioned = (word for each in reversed(self.clauses) for word in each.words)
        order = (RETURN_VALUE, *mentioned, *sure[-1].variables, *visible)
        return {name: visible[name] for name in order if name in visible}


def statement_at(source: str, line: int) -> Statement:
    found = [clause for clause in clauses(Glsl(source)) if line in clause.lines]
    if not found:
        raise InvalidInputError(f"Line {line} holds no statement of a function.")
    return Statement(found)


def clauses(shader: Glsl) -> list[Clause]:
    """In the order of the text."""
    try:
        return _Parser(shader).functions()
    except RecursionError:
        raise InvalidInputError("The shader is nested too deeply to probe.") from None


@dataclass(frozen=True)
class _Place:
    function: Declaration
    scope: tuple[Declaration, ...]
    depth: int = 0

    @property
    def deeper(self) -> "_Place":
        return replace(self, depth=self.depth + 1)


class _Parser:
    """Positions are those of tokens. Whatever the text, each step moves on."""

    def __init__(self, shader: Glsl) -> None:
        self._shader, self._tokens = shader, shader.tokens
        self._offsets = [token.start for token in shader.tokens]
        self._declared_at = [each.name.start for each in shader.declarations]
        self._at = 0
        self._found: list[tuple[int, Clause]] = []

    def functions(self) -> list[Clause]:
        scope: tuple[Declaration, ...] = ()
        for each in self._shader.declarations:
            if each.is_function and each.is_global:
                self._function(each, scope)
            elif each.is_global:
                scope += (each,)
        return [clause for _, clause in sorted(self._found, key=lambda found: found[0])]

    def _function(self, function: Declaration, scope: tuple[Declaration, ...]) -> None:
        first = bisect.bisect_left(self._offsets, function.start)
        self._at = bisect.bisect_left(self._offsets, function.name.end)
        self._skip_brackets()
        if self._word == "{":
            self._body(first, self._with_declared(_Place(function, scope), first))

    def _statement(self, place: _Place, *, is_lone: bool = False) -> _Place:
        """Gives the place after it, which has what it declares."""
        first, word = self._at, self._word
        self._at += 1
        if word == "{":
            self._add(first, first, place, self._tokens[first].end)
            self._block(place)
        elif word in ("if", "switch"):
            self._skip_brackets()
            last = self._at - 1
            self._branches(word, place.deeper)
            self._add(first, last, place, self._offsets[first], self._span(first, is_lone))
        elif word in ("for", "while"):
            self._skip_brackets()
            self._body(first, self._with_declared(place.deeper, first))
        elif word == "do":
            self._body(first, place.deeper)
            self._test_of_do(place.deeper)
        elif word in ("case", "default"):
            self._labels(first, place)
        else:
            return self._simple(first, place, is_lone)
        return place

    def _block(self, place: _Place) -> None:
        while self._word not in ("}", ""):
            place = self._statement(place)
        self._at += bool(self._word)

    def _body(self, head: int, place: _Place) -> None:
        """A head counts as reached each time that its body is entered."""
        first, is_block = self._at, self._word == "{"
        if self._word:
            self._statement(place, is_lone=True)
            entry = self._offsets[first] + is_block
            self._add(head, first - 1, place, entry, self._span(first, not is_block))

    def _branches(self, keyword: str, place: _Place) -> None:
        if keyword == "switch":
            # Nothing may stand between its brace and its first label.
            self._at += self._word == "{"
            self._block(place)
        elif self._word:
            self._statement(place, is_lone=True)
            if self._word == "else":
                self._at += 1
                self._body(self._at - 1, place)

    def _test_of_do(self, place: _Place) -> None:
        first = self._at
        self._skip_past(";")
        if self._at > first + 1:
            self._add(first, self._at - 1, place, self._tokens[first + 1].end, is_inline=True)

    def _labels(self, first: int, place: _Place) -> None:
        self._skip_past(":")
        while self._word in ("case", "default") and self._line(self._at) == self._line(first):
            self._skip_past(":")
        self._add(first, self._at - 1, place, self._tokens[self._at - 1].end)

    def _simple(self, first: int, place: _Place, is_lone: bool) -> _Place:
        self._at = first
        self._skip_past(";")
        self._at = max(self._at, first + 1)
        place, start = self._with_declared(place, first), self._offsets[first]
        end = start if self._tokens[first].text in _JUMPS else self._tokens[self._at - 1].end
        self._add(first, self._at - 1, place, start, self._span(first, is_lone), exit=end)
        return place

    def _add(
        self,
        first: int,
        last: int,
        place: _Place,
        entry: int,
        lone: tuple[int, int] | None = None,
        *,
        exit: int | None = None,
        is_inline: bool = False,
    ) -> None:
        words = [token.text for token in self._tokens[first : last + 1]]
        lines = range(self._line(first), self._line(last) + 1)
        offsets = entry, exit or entry, self._tokens[last].end
        clause = Clause(
            words, lines, *offsets, lone, place.scope, place.function, place.depth, is_inline
        )
        self._found.append((first, clause))

    @property
    def _word(self) -> str:
        return self._tokens[self._at].text if self._at < len(self._tokens) else ""

    def _line(self, at: int) -> int:
        return self._shader.line_of(self._offsets[at])

    def _span(self, first: int, is_lone: bool) -> tuple[int, int] | None:
        return (self._offsets[first], self._tokens[self._at - 1].end) if is_lone else None

    def _with_declared(self, place: _Place, first: int) -> _Place:
        """With the variables declared from there to here, but for the fields of a struct."""
        fields = [t.start for t in self._tokens[first : self._at] if t.text == "}"]
        bounds = max([self._offsets[first], *fields]), self._tokens[self._at - 1].end
        start, stop = (bisect.bisect_left(self._declared_at, offset) for offset in bounds)
        declared = (each for each in self._shader.declarations[start:stop] if not each.is_function)
        return replace(place, scope=(*place.scope, *declared))

    def _skip_brackets(self) -> None:
        """One token, or all up to the bracket that closes it."""
        depth = 0
        while word := self._word:
            self._at += 1
            if (depth := depth + _NESTING.get(word, 0)) <= 0:
                return

    def _skip_past(self, last: str) -> None:
        while self._word not in (last, "}", ""):
            self._skip_brackets()
        self._at += self._word == last


def _readable(variable: Declaration) -> dict[str, str]:
    """A matrix is read by its columns. An array or a struct cannot be, but hides an outer name."""
    name, kind = variable.name.text, "" if variable.size else variable.type.text
    if matrix := _MATRIX.fullmatch(kind):
        columns, rows = int(matrix[1]), matrix[2] or matrix[1]
        return {f"{name}[{column}]": f"vec{rows}" for column in range(columns)}
    return {name: kind} if _READABLE.fullmatch(kind) else {}
