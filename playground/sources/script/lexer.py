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
from playground.core.repro import FROM_FILE
from playground.sources.script.literals import DECIMAL, parse_number, scan_numbers, unescape
from playground.sources.script.source import Source

TOO_DEEP = f"The script nests deeper than the limit of {MAX_NESTING}."
NAME = r"(?:[^\W\d]|\$)[\w$]*+"

_COMMENT = re.compile(r"//[^\n\u2028\u2029]*+|#[^\n]*+|/\*.*?\*/", re.DOTALL)
_GAP = re.compile(rf"(?:[\s\u200b-\u200d\u2060\ufeff]++|{_COMMENT.pattern})*+", re.DOTALL)
_LINE_END = re.compile(r"[\n\u2028\u2029]")
_EXPECT = re.compile(r"//\s*+@expect\s")
_TOKEN = re.compile(
    rf"""
      (?P<IMPORT>import\b(?:[\w$\s,*{{}}]{{0,2000}}?\bfrom)?\s*+['"‘“][^'"’”\n]*+['"’”]
                |import[ ]++[\w.]++[ ]++as[ ]++\w++)
    | (?P<FUNCTION>async\s++function(?![\w$]))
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
        "EQUALS": "== != === !==",
        "COMPARE": "< > <= >=",
        "SHIFT": "<< >>",
        "SIGN": "+ -",
        "TIMES": "* / %",
        "POWER": "**",
        "PREFIX": "! void await",
        "ASYNC": "async",
        "NEW": "new",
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
# Nothing imports a script, so these words change nothing.
_IGNORED = {"export", "default"}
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
    *("arguments", "eval", "implements", "interface", "package", "private", "protected", "public"),
    *("static", "Float32Array", "Float64Array", "Int8Array", "Int16Array", "Int32Array"),
    *("Uint8Array", "Uint8ClampedArray", "Uint16Array", "Uint32Array", FROM_FILE),
}
_OPERANDS = {"NAME", "LITERAL", "TEMPLATE"}
_ENDS_OPERAND = {*_OPERANDS, "CLOSE", "IMPORT"}
_STARTS_STATEMENT = {
    *_OPERANDS,
    *("DECLARE", "FUNCTION", "RETURN", "TRY", "IMPORT", "PAREN", "BRACKET", "PREFIX"),
    *("ASYNC", "NEW"),
}
_BEFORE_BLOCK = {"CLOSE", "_ARROW", "_SEMICOLON", "BLOCK", "TRY", "_CATCH", "_FINALLY"}
_TYPED = ("BLOCK", "PAREN")
_BEFORE_DECLARED = ("DECLARE", "_COMMA")
_THEN_ASSIGNS = re.compile(r"[ \t]*+=(?![=>])")
_NO_JAVASCRIPT = re.compile(r"[‘’“”„].*|import [\w. ]+|True|False|None")
_RUNS_ON = (
    "JavaScript reads this as part of the statement before it. End that one with a semicolon."
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass
class _Bracket:
    opening: Token
    # Conditional expressions that still wait for their colon.
    questions: int = 0
    # Whether it is the body of a function expression, and whether the next block within it is.
    is_operand: bool = False
    awaits_body: bool = False


class Lexer:
    def __init__(self, source: Source, start: int, end: int) -> None:
        self._source = source
        self._offset = start
        self._end = end
        self._previous = Token("BLOCK", "", start)
        self._before_previous = self._previous
        self._open = [_Bracket(self._previous)]
        # The block that the previous token closed.
        self._closed: _Bracket | None = None
        # Where a line break ends a statement that JavaScript would go on with.
        self._runs_on: int | None = None
        self._is_javascript = True

    def __iter__(self) -> Iterator[Token]:
        new_line = False
        while True:
            gap = _GAP.match(self._source.code, self._offset, self._end)
            assert gap
            if gap[0] not in ("", " "):
                new_line = new_line or bool(_LINE_END.search(gap[0]))
                self._read_comments(gap)
            self._offset = gap.end()
            if self._offset >= self._end:
                break
            if (token := self._next(new_line)) is None:
                continue
            if self._ends_statement(token, new_line):
                if self._runs_on is None and self._would_run_on(token):
                    self._runs_on = offset_of(token)
                self._previous = Token("_SEMICOLON", "", offset_of(token))
                yield self._previous
            self._track(token)
            yield token
            self._before_previous, self._previous, new_line = self._previous, token, False
        if len(self._open) > 1:
            opening = self._open[-1].opening
            raise self._source.error(f"This `{opening}` is never closed.", offset_of(opening))
        # Text in Python's manner has no meaning as JavaScript, and there each line stands alone.
        if self._runs_on is not None and self._is_javascript:
            raise self._source.error(_RUNS_ON, self._runs_on)
        yield Token("_SEMICOLON", "", offset_of(self._previous))

    def _read_comments(self, gap: re.Match[str]) -> None:
        for comment in _COMMENT.finditer(self._source.code, *gap.span()):
            if comment[0].startswith("#") and not comment[0].startswith("#!"):
                self._is_javascript = False
            elif _EXPECT.match(comment[0]):
                message = "`@expect` needs a program."
                raise self._source.error(message, comment.start(), NotAScriptError)

    def _next(self, new_line: bool) -> Token | None:
        """Take one token; None for one that the grammar need not see."""
        start = self._offset
        match = _TOKEN.match(self._source.code, start, self._end)
        if match is None:
            error = NotAScriptError if self._source.code[start] in "&|^~\\" else InvalidInputError
            raise self._source.error(_describe_stray(self._source.code, start), start, error)
        self._offset = match.end()
        kind, text = match.lastgroup or "", match[0]
        if _NO_JAVASCRIPT.fullmatch(text):
            self._is_javascript = False
        if kind == "NUMBER":
            return _literal(parse_number(text), text, start)
        if kind == "STRING":
            return _literal(unescape(text[1:-1]), text, start)
        if kind in ("IMPORT", "TEMPLATE", "FUNCTION") or (kind == "NAME" and self._is_property()):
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
        if not (annotates or text == "as") or self._previous.type not in _ENDS_OPERAND:
            return False
        written = _TYPE.match(self._source.code, self._offset, self._end)
        if text == ":" and self._in_block and self._previous.type == "NAME":
            is_assigned = written and _THEN_ASSIGNS.match(self._source.code, written.end())
            if not (self._just_declared or is_assigned):
                offset = offset_of(self._previous)
                raise self._source.error("A script has no labels.", offset, NotAScriptError)
        if written:
            self._offset = written.end()
        return bool(written)

    @property
    def _just_declared(self) -> bool:
        return self._previous.type == "NAME" and self._before_previous.type in _BEFORE_DECLARED

    def _ends_statement(self, token: Token, new_line: bool) -> bool:
        if not self._in_block:
            return False
        if token.type == "CLOSE" or (new_line and self._previous.type == "RETURN"):
            return True
        return (
            (new_line or self._closed is not None)
            and self._previous.type in _ENDS_OPERAND
            and token.type in _STARTS_STATEMENT
        )

    def _would_run_on(self, token: Token) -> bool:
        """Whether JavaScript takes the token as a call, an index or a tag's template."""
        if token[0] not in "([`" or self._previous.type in ("IMPORT", "RETURN"):
            return False
        return self._closed.is_operand if self._closed else not self._just_declared

    def _track(self, token: Token) -> None:
        self._closed, inside = None, self._open[-1]
        if token.type in ("PAREN", "BRACKET", "BRACE", "BLOCK"):
            if len(self._open) > MAX_NESTING:
                raise self._source.error(TOO_DEEP, offset_of(token), PastLimitError)
            self._open.append(_Bracket(token))
            if token.type == "BLOCK":
                self._open[-1].is_operand, inside.awaits_body = inside.awaits_body, False
        elif token.type == "FUNCTION":
            inside.awaits_body = self._previous.type not in ("BLOCK", "_SEMICOLON")
        elif token.type == "CLOSE":
            self._close(token)
        elif token.type == "_QUESTION":
            inside.questions += 1
        elif token.type == "_COLON" and inside.questions:
            inside.questions -= 1

    def _close(self, token: Token) -> None:
        if len(self._open) == 1:
            raise self._source.error(f"This `{token}` closes nothing.", offset_of(token))
        bracket = self._open.pop()
        opening = bracket.opening
        if (expected := _CLOSERS[opening]) != token:
            line = self._source.position(offset_of(opening)).line
            raise self._source.error(
                f"Expected `{expected}` to close the `{opening}` of line {line}, not `{token}`.",
                offset_of(token),
            )
        self._closed = bracket if opening.type == "BLOCK" else None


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
