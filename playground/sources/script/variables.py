"""Scopes, and the user's input files, which stand in for variables."""

from collections.abc import Iterator, Mapping
from typing import cast

import numpy as np

from playground.core.errors import PastLimitError, Position
from playground.core.graph import Array, Call, Tensor, TypedArray
from playground.sources.script.values import Value


class Scope:
    def __init__(self, parent: "Scope | None" = None, *, is_block: bool = False) -> None:
        self.parent = parent
        self.values: dict[str, Value] = {}
        self.depth: int = parent.depth + 1 if parent else 0
        # Where `var` declares.
        self.function: Scope = parent.function if parent and is_block else self

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def holder_of(self, name: str) -> "Scope | None":
        return next((scope for scope in self.outwards() if name in scope.values), None)


def tensor_arguments(name: str, array: Array) -> list[Value]:
    """The arguments of the `tf.tensor` call that makes an input."""
    flat = array.ravel()
    if array.dtype.kind == "f":
        with np.errstate(over="ignore"):
            data, dtype = TypedArray("Float32Array", flat.astype(np.float32)), "float32"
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
