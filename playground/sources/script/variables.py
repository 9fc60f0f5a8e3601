"""Scopes, and the user's input files, which stand in for variables."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, cast

import numpy as np

from playground.core.errors import PastLimitError, Position
from playground.core.graph import UNDEFINED, Array, Call, Tensor, TypedArray
from playground.sources.script.syntax import Tree, items_of
from playground.sources.script.values import Vacancy, Value


class Scope:
    def __init__(self, parent: "Scope | None" = None, *, is_block: bool = False) -> None:
        self.parent = parent
        self.values: dict[str, Value] = {}
        self.constants: set[str] = set()
        self.depth: int = parent.depth + 1 if parent else 0
        self.is_block = is_block
        self.is_strict: bool = parent.is_strict if parent else False

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def holder_of(self, name: str) -> "Scope | None":
        return next((scope for scope in self.outwards() if name in scope.values), None)


def names_in(pattern: Tree | None) -> Iterator[str]:
    """The variables that a pattern binds."""
    if pattern is None:
        return
    match pattern.data:
        case "name":
            yield str(pattern.children[0])
        case "assignment":
            yield from names_in(pattern.children[0])
        case "property" | "spread":
            yield from names_in(pattern.children[1])
        case "array" | "object" | "group":
            for item in items_of(pattern):
                yield from names_in(item)


def hoisted(statements: list[Tree], *, is_block: bool) -> dict[str, Value]:
    """A scope's variables, as they are before its first statement."""
    lexical = dict.fromkeys(_declared(statements, ("let", "const")), Vacancy.UNDECLARED)
    others = () if is_block else _declared(_with_blocks(statements), ("var",))
    return {**lexical, **dict.fromkeys(others, UNDEFINED)}


def _declared(statements: Iterable[Tree], keywords: tuple[str, ...]) -> Iterator[str]:
    for statement in statements:
        if statement.data == "declaration" and statement.children[0] in keywords:
            for declarator in statement.children[1:]:
                yield from names_in(declarator.children[0])


def _with_blocks(statements: list[Any]) -> Iterator[Tree]:
    for statement in statements:
        kind = getattr(statement, "data", None)
        if kind in ("block", "try_statement", "handler"):
            yield from _with_blocks(statement.children)
        elif kind:
            yield statement


def tensor_arguments(name: str, array: Array) -> list[Value]:
    """The arguments of the `tf.tensor` call that makes an input."""
    flat = array.ravel()
    if array.dtype.kind == "f":
        with np.errstate(over="ignore"):
            data, dtype = TypedArray("Float32Array", flat.astype(np.float32, copy=False)), "float32"
    elif array.dtype.kind == "b":
        data, dtype = TypedArray("Uint8Array", flat.astype(np.uint8)), "bool"
    elif array.dtype.kind in "iu":
        data, dtype = TypedArray("Int32Array", flat.astype(np.int32)), "int32"
        if not np.array_equal(data.values, flat):
            raise PastLimitError(f"The input {name} holds integers that do not fit in int32.")
    else:
        raise PastLimitError(f"The input {name} holds {array.dtype}, not real numbers.")
    return [data, list(array.shape), dtype]


def literal_call(tensor: Tensor, values: Array, position: Position) -> Call:
    """The step that makes `tensor` from its values, in place of the one that computed it."""
    data = cast("TypedArray", tensor_arguments("", values)[0])
    return Call("tensor", (data, tensor.shape, tensor.dtype), (tensor,), position)


def require_all_used(unused: Mapping[str, Array]) -> None:
    if unused:
        raise PastLimitError(f"The script neither uses nor defines the input {', '.join(unused)}.")
