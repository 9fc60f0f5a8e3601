"""Tokens for the grammar.

JavaScript's context-dependent parts are settled here, which keeps the grammar small and LALR:
omitted semicolons, whether a brace opens a block or an object, and TypeScript's annotations.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lark import Token

from playground.core.errors import InvalidInputError, NotAScriptError, PastLimitError
from playground.core.limits import MAX_NESTING
from playground.sources.script.literals import DECIMAL, parse_number, scan_numbers, unescape
from playground.sources.script.source import Source

TOO_DEEP = f"The script nests deeper than the limit of {MAX_NESTING}."
NAME = r"(?:[^\W\d]|\$)[\w$]*+"

_GAP = re.compile(r"(?:[\s\u200b-\u200d\u2060\ufeff]++|(?://|#)[^\n]*+|/\*.*?\*/)*+", re.DOTALL)
_TOKEN = re.compile(
    rf"""
      (?P<IMPORT>import\b(?:[\w$\s,*{{}}]{{0,2000}}?\bfrom)?\s*+['"‘“][^'"’”\n]*+['"’”]
                |import[ ]++[\w.]++[ ]++as[ ]++\w++)
    | (?P<NAME>{NAME})
    | (?P<NUMBER>0[xX][0-9a-fA-F]++|0[oO][0-7]++|0[bB][01]++
                |[0-9]++(?:_[0-9]++)++(?:\.[0-9]*+)?|(?a:{DECIMAL}))
    | (?P<STRING>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'
                |[‘’][^‘’'\n]*+[‘’']|[“”„][^“”"\n]*+[“”"])
    | (?P<TEMPLATE>`(?:[^`\\]|\\.)*+`)
    | (?P<SYMBOL>\.\.\.|=>|[=!]==?|<<|>>|[<>]=?|\*\*|&&|\|\||\?\?|\?\.(?!\d)|[-+*/]=
                |\+\+|--|/(?!\*)|[-+*%!=?:;,.()\[\]{{}}])
    """,
    re.VERBOSE | re.DOTALL,
)
_ONE_TYPE = r"(?:[\w$.]++(?:<[\w$.,<\[\] ]*+>++)?|\[[\w$., ]*+\])(?:\[\])*+"
# `axis: 1` among arguments is a mistake, not a type.
_TYPE_START = r"(?=\[?(?:[A-Z]|\w+\.[A-Z]|(?:number|string|boolean|any|void|const)\b))"
_TYPE = re.compile(rf"[ \t]*+{_TYPE_START}{_ONE_TYPE}(?:[ \t]*+\|[ \t]*+{_ONE_TYPE})*+")

_KINDS = {
    text: kind
    for kind, texts in {
        "DECLARE": "const let var",
        "FUNCTION": "function",
        "RETURN": "return",
        "TRY": "try",
        "_CATCH": "catch",
        "_FINALLY": "finally",
        "ASSIGN": "= += -= *= /=",
        "EITHER": "|| ??",
        "BOTH": "&&",
        "COMPARE": "== != === !== < > <= >=",
        "SHIFT": "<< >>",
        "SIGN": "+ -",
        "TIMES": "* / %",
        "POWER": "**",
        "NOT": "!",
        "SPREAD": "...",
        "_ARROW": "=>",
        "_QUESTION": "?",
        "_COLON": ":",
        "_SEMICOLON": ";",
        "_COMMA": ",",
        "_DOT": ". ?.",
        "PAREN": "(",
        "BRACKET": "[",
        "BRACE": "{",
        "CLOSE": ") ] }",
    }.items()
    for text in texts.split()
}
# A script is followed in order and has no classes, so these words change nothing.
_IGNORED = {"async", "await", "new", "void", "export", "default"}
_REFUSED = {
    **dict.fromkeys(("for", "while", "do"), "Loops are not supported: write the steps out."),
    **dict.fromkeys(
        ("if", "else", "switch"), "Branches are not supported: keep only the one that fails."
    ),
    **{
        word: f"`{word}` is not supported in a script."
        for word in ("class", "throw", "delete", "typeof", "yield", "this", "def", "++", "--")
    },
}
# Not for a printed script's variables.
RESERVED = {
    *_KINDS,
    *_IGNORED,
    *_REFUSED,
    *("tf", "true", "false", "null", "undefined", "NaN", "Infinity", "import", "in", "with"),
    *("break", "case", "continue", "debugger", "enum", "extends", "instanceof", "super"),
}
_OPERANDS = {"NAME", "LITERAL", "TEMPLATE"}
_ENDS_OPERAND = {*_OPERANDS, "CLOSE", "IMPORT"}
_STARTS_STATEMENT = {
    *_OPERANDS,
    *("DECLARE", "FUNCTION", "RETURN", "TRY", "IMPORT", "PAREN", "BRACKET", "NOT"),
}
_BEFORE_BLOCK = {"CLOSE", "_ARROW", "_SEMICOLON", "BLOCK", "TRY", "_CATCH", "_FINALLY"}
_TYPED = ("BLOCK", "PAREN")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass
class _Bracket:
    opening: Token
    # Conditional expressions that still wait for their colon.
    questions: int = 0


class Lexer:
    def __init__(self, source: Source, start: int, end: int) -> None:
        self._source = source
        self._offset = start
        self._end = end
        self._previous = Token("BLOCK", "", start)
        self._open = [_Bracket(self._previous)]
        self._after_block = False

    def __iter__(self) -> Iterator[Token]:
        new_line = False
        while True:
            gap = _GAP.match(self._source.code, self._offset, self._end)
            assert gap
            new_line = new_line or "\n" in gap[0]
            self._offset = gap.end()
            if self._offset >= self._end:
                break
            if (token := self._next(new_line)) is None:
                continue
            if self._ends_statement(token, new_line):
                yield Token("_SEMICOLON", "", offset_of(token))
            self._track(token)
            yield token
            self._previous, new_line = token, False
        if len(self._open) > 1:
            opening = self._open[-1].opening
            raise self._source.error(f"This `{opening}` is never closed.", offset_of(opening))
        yield Token("_SEMICOLON", "", offset_of(self._previous))

    def _next(self, new_line: bool) -> Token | None:
        """Take one token; None for one that the grammar need not see."""
        start = self._offset
        match = _TOKEN.match(self._source.code, start, self._end)
        if match is None:
            error = NotAScriptError if self._source.code[start] in "&|^~\\" else InvalidInputError
            raise self._source.error(_describe_stray(self._source.code, start), start, error)
        self._offset = match.end()
        kind, text = match.lastgroup or "", match[0]
        if kind == "NUMBER":
            return _literal(parse_number(text), text, start)
        if kind == "STRING":
            return _literal(unescape(text[1:-1]), text, start)
        if kind in ("IMPORT", "TEMPLATE") or (kind == "NAME" and self._is_property()):
            return Token(kind, text, start)
        if text in _REFUSED:
            raise self._source.error(_REFUSED[text], start, NotAScriptError)
        if text in _IGNORED or self._skip_type(text):
            return None
        if text == "[" and self._expects_operand(new_line):
            depth = MAX_NESTING - len(self._open) + 1
            if numbers := scan_numbers(self._source.code, start, depth):
                self._offset = numbers[1]
                return _literal(numbers[0], text, start)
        if text == "{" and self._previous.type in _BEFORE_BLOCK:
            return Token("BLOCK", text, start)
        return Token(_KINDS.get(text, "NAME"), text, start)

    @property
    def _in_block(self) -> bool:
        return self._open[-1].opening.type == "BLOCK"

    def _expects_operand(self, new_line: bool) -> bool:
        return self._previous.type not in _ENDS_OPERAND or (new_line and self._in_block)

    def _is_property(self) -> bool:
        return self._previous.type == "_DOT" or (
            self._open[-1].opening.type == "BRACE" and self._previous.type in ("BRACE", "_COMMA")
        )

    def _skip_type(self, text: str) -> bool:
        inside = self._open[-1]
        annotates = text == ":" and not inside.questions and inside.opening.type in _TYPED
        if (annotates or text == "as") and self._previous.type in _ENDS_OPERAND:
            written = _TYPE.match(self._source.code, self._offset, self._end)
            if written:
                self._offset = written.end()
                return True
        return False

    def _ends_statement(self, token: Token, new_line: bool) -> bool:
        if not self._in_block:
            return False
        if token.type == "CLOSE":
            return True
        return (
            (new_line or self._after_block)
            and self._previous.type in _ENDS_OPERAND
            and token.type in _STARTS_STATEMENT
        )

    def _track(self, token: Token) -> None:
        self._after_block = False
        if token.type in ("PAREN", "BRACKET", "BRACE", "BLOCK"):
            if len(self._open) > MAX_NESTING:
                raise self._source.error(TOO_DEEP, offset_of(token), PastLimitError)
            self._open.append(_Bracket(token))
        elif token.type == "CLOSE":
            self._close(token)
        elif token.type == "_QUESTION":
            self._open[-1].questions += 1
        elif token.type == "_COLON" and self._open[-1].questions:
            self._open[-1].questions -= 1

    def _close(self, token: Token) -> None:
        if len(self._open) == 1:
            raise self._source.error(f"This `{token}` closes nothing.", offset_of(token))
        opening = self._open.pop().opening
        if (expected := _CLOSERS[opening]) != token:
            line = self._source.position(offset_of(opening)).line
            raise self._source.error(
                f"Expected `{expected}` to close the `{opening}` of line {line}, not `{token}`.",
                offset_of(token),
            )
        self._after_block = opening.type == "BLOCK"


def offset_of(token: Token) -> int:
    return token.start_pos or 0


def _literal(value: object, text: str, offset: int) -> Token:
    token = Token("LITERAL", text, offset)
    token.value = value
    return token


def _describe_stray(code: str, offset: int) -> str:
    character = code[offset]
    if character in "'\"`‘’“”„":
        return "This string is never closed."
    if code.startswith("/*", offset):
        return "This comment is never closed."
    shown = f"`{character}`" if character.isprintable() else f"U+{ord(character):04X}"
    return f"Unexpected character {shown}."
