"""Finds the statements of a fragment shader, and the variables that each can see."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from playground.core.errors import InvalidInputError

RETURN_VALUE = "return value"

_NOT_CODE = re.compile(r"//[^\n]*|/\*.*?\*/|^[ \t]*#(?:\\\n|[^\n])*", re.DOTALL | re.MULTILINE)
_TOKEN = re.compile(r"\w+|[^\s\w]")
_TYPE = re.compile(r"float|u?int|bool|[iub]?vec[234]")
_MATRIX = re.compile(r"mat([234])(?:x([234]))?")
_JUMPS = {"return", "break", "continue", "discard"}
_DEPTH = {"(": 1, "[": 1, ")": -1, "]": -1}


@dataclass(frozen=True)
class Statement:
    """Up to a `;`, or the `{` that opens a block."""

    # Offsets in the source. Under a loop without braces, `start` is that of the loop's body.
    start: int
    end: int
    lines: range
    # Whether control may leave, so that variables must be read before it.
    jumps: bool
    # GLSL types by name: those that the statement mentions first, then the innermost.
    variables: Mapping[str, str]

    @property
    def opens_block(self) -> bool:
        return self.start == self.end


def code_of(source: str) -> str:
    """Comments and directives become spaces, so that offsets and lines still hold."""
    return _NOT_CODE.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), source)


def statement_at(source: str, line: int) -> Statement:
    found = [statement for statement in statements(source) if line in statement.lines]
    if not found:
        raise InvalidInputError(f"Line {line} holds no statement of a function.")
    return found[-1]


def statements(source: str) -> list[Statement]:
    code = code_of(source)
    tokens = list(_TOKEN.finditer(code))
    found: list[Statement] = []
    scopes: list[dict[str, str]] = [{}]
    # The type that the current function returns; None outside functions, and in a struct.
    returns: str | None = None
    first = depth = 0
    for at, token in enumerate(tokens):
        depth += _DEPTH.get(token[0], 0)
        following = tokens[at + 1][0] if at + 1 < len(tokens) else ""
        if depth or token[0] not in "{};" or (token[0] == ";" and following == "else"):
            continue
        piece, first = tokens[first : at + 1], at + 1
        words = [each[0] for each in piece]
        if token[0] == "}":
            scopes = scopes[:-1] or scopes
            returns = returns if len(scopes) > 1 else None
            continue
        if token[0] == "{":
            if len(scopes) == 1 and "(" in words:
                returns = words[words.index("(") - 2]
            scopes.append({})
        declared = _declarations(words)
        if token[0] == "{" or ("for" not in words and (returns or not _is_prototype(words))):
            scopes[-1] |= declared
        if returns and words[0] not in ("switch", "struct"):
            found.append(_statement(code, piece, [*scopes, declared], returns))
    return found


def _statement(
    code: str, piece: list[re.Match[str]], scopes: list[dict[str, str]], returns: str
) -> Statement:
    words = [token[0] for token in piece]
    body = _after_header(words) if words[0] in ("for", "while") and words[-1] == ";" else 0
    visible = {name: kind for scope in scopes for name, kind in scope.items()}
    mentioned = [word for word in (*words[body:], *words[:body]) if word in visible]
    variables: dict[str, str] = {}
    for name in (*mentioned, *reversed(visible)):
        variables |= _readable(name, visible[name])
    if words[body] == "return" and _TYPE.fullmatch(returns):
        variables = {RETURN_VALUE: returns, **variables}
    start, end = piece[0].start(), piece[-1].end()
    lines = range(code.count("\n", 0, start) + 1, code.count("\n", 0, end) + 2)
    if words[-1] == "{":
        return Statement(end, end, lines, False, variables)
    return Statement(piece[body].start(), end, lines, not _JUMPS.isdisjoint(words), variables)


def _readable(name: str, kind: str) -> dict[str, str]:
    """A matrix is read by its columns."""
    if matrix := _MATRIX.fullmatch(kind):
        columns, rows = int(matrix[1]), matrix[2] or matrix[1]
        return {f"{name}[{column}]": f"vec{rows}" for column in range(columns)}
    return {name: kind} if kind else {}


def _after_header(words: list[str]) -> int:
    depth = 0
    for at, word in enumerate(words[1:-1], 1):
        depth += _DEPTH.get(word, 0)
        if not depth:
            return at + 1
    return 0


def _is_prototype(words: list[str]) -> bool:
    return "(" in words and "=" not in words


def _declarations(words: list[str]) -> dict[str, str]:
    """An array gets no type: it cannot be probed, but it hides an outer name."""
    declared = {}
    kind, depth, declared_at = "", 0, 0
    for word, name, after in zip(words, words[1:], words[2:], strict=False):
        depth += _DEPTH.get(word, 0)
        is_type = _TYPE.fullmatch(word) or _MATRIX.fullmatch(word)
        if is_type and name.isidentifier() and after != "(":
            kind, declared_at = word, depth
        elif word == ";" or depth < declared_at:
            kind = ""
            continue
        elif not (word == "," and kind and depth == declared_at and after in "=,;["):
            continue
        declared[name] = "" if after == "[" else kind
    return declared
