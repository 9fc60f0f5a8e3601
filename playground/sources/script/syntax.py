"""The grammar: as much of JavaScript as bug reports use. Patterns are parsed as expressions."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Protocol

import lark
from lark import Token

from playground.core.errors import InvalidInputError, NotAScriptError
from playground.sources.script.lexer import RESERVED, Lexer, offset_of
from playground.sources.script.source import Source

# Making the parser takes longer than reading a whole model, so the site's build saves one here.
SAVED_PARSER = Path(__file__).with_name("parser.pickle")


class Tree(Protocol):
    """A lark tree, named for its rule in the grammar."""

    data: str
    # Subtrees, tokens, and None for an optional part that is absent.
    children: list[Any]

    def find_data(self, data: str) -> Iterator["Tree"]: ...


_GRAMMAR = r"""
start: _statements
block: BLOCK _statements CLOSE
_statements: (_statement? _SEMICOLON)*
_statement: declaration | expression_statement | return_statement | try_statement
          | import_statement | block

declaration: DECLARE declarator (_COMMA declarator)*
declarator: (name | array | object) [ASSIGN expression]
expression_statement: expression
return_statement: RETURN [expression]
try_statement: TRY block [handler] [_FINALLY block]
handler: _CATCH [group] block
import_statement: IMPORT

?expression: operation
           | chain ASSIGN expression -> assignment
           | operation _QUESTION expression _COLON expression -> conditional
           | ASYNC? (name | group) _ARROW (block | expression) -> arrow

// Each level lists all the tighter ones, so that a plain operand need not climb through them.
?operation:     factor | product | sum | shift | comparison | equality | both | either
?in_either:     factor | product | sum | shift | comparison | equality | both
?in_both:       factor | product | sum | shift | comparison | equality
?in_equality:   factor | product | sum | shift | comparison
?in_comparison: factor | product | sum | shift
?in_shift:      factor | product | sum
?in_sum:        factor | product

either: in_either (EITHER in_either)+ -> logical
both: in_both (BOTH in_both)+ -> logical
equality: in_equality (EQUALS in_equality)+ -> binary
comparison: in_comparison (COMPARE in_comparison)+ -> binary
shift: in_shift (SHIFT in_shift)+ -> binary
sum: in_sum (SIGN in_sum)+ -> binary
product: factor (TIMES factor)+ -> binary
?factor: chain | chain POWER factor -> binary | (SIGN | PREFIX) factor -> unary

?chain: atom (member | index | arguments)*
member: _DOT NAME
index: BRACKET expression CLOSE
arguments: PAREN _items CLOSE

?atom: name | literal | template | array | object | group | function | construction
name: NAME
literal: LITERAL
template: TEMPLATE
array: BRACKET _items CLOSE
group: PAREN _items CLOSE
object: BRACE [entry] (_COMMA [entry])* CLOSE
function: FUNCTION [NAME] group block
construction: NEW name member* arguments
_items: [item] (_COMMA [item])*
?item: expression | spread
?entry: property | name | spread
property: (NAME | LITERAL) _COLON expression
spread: SPREAD expression

%declare NAME LITERAL TEMPLATE IMPORT DECLARE FUNCTION RETURN TRY _CATCH _FINALLY
%declare ASSIGN EITHER BOTH EQUALS COMPARE SHIFT SIGN TIMES POWER PREFIX SPREAD ASYNC NEW
%declare BLOCK BRACE BRACKET PAREN CLOSE _ARROW _QUESTION _COLON _SEMICOLON _COMMA _DOT
"""


class _ReadyTokens(lark.lexer.Lexer):
    """Lets lark take our lexer's tokens in place of text."""

    def __init__(self, _configuration: object) -> None:
        pass

    def lex(self, tokens: Lexer) -> Iterator[Token]:  # type: ignore[override]
        return iter(tokens)


def new_parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr", lexer=_ReadyTokens)


@functools.cache
def _parser() -> lark.Lark:
    if not SAVED_PARSER.exists():
        return new_parser()
    with SAVED_PARSER.open("rb") as file:
        return lark.Lark.load(file)


def parse_syntax(source: Source, start: int = 0, end: int | None = None) -> Tree:
    tokens: Any = Lexer(source, start, len(source.code) if end is None else end)
    try:
        return _parser().parse(tokens)
    except lark.UnexpectedToken as error:
        token = error.token
        if token.type == "NAME" and token in RESERVED:
            message = f"`{token}` is not supported here in a script."
            raise source.error(message, offset_of(token), NotAScriptError) from None
        # It may open JSX, or a cast of TypeScript.
        kind = NotAScriptError if token == "<" else InvalidInputError
        raise source.error(_describe(token), offset_of(token), kind) from None


def _describe(token: Token) -> str:
    if not token:
        return "The statement ends before it is complete."
    text = token if len(token) <= 40 else token[:40] + "…"
    if token.type in ("NAME", "LITERAL"):
        return f"Unexpected `{text}`: is a comma or an operator missing before it?"
    return f"Unexpected `{text}`."


def start_of(node: Tree | Token) -> int:
    while not isinstance(node, Token):
        node = node.children[0]
    return offset_of(node)


def items_of(brackets: Tree) -> list[Tree | None]:
    """What stands between a pair of brackets; None for a hole, as in `[, second]`."""
    items: list[Any] = brackets.children[1:-1]
    return items[:-1] if items and items[-1] is None else items
