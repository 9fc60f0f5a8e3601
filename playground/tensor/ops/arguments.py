"""Turns a script's arguments into what an op's annotations ask for, and common checks."""

import math
import types
import typing
from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeAlias

from playground.core import limits
from playground.core.errors import InvalidInputError, NotAScriptError, PastLimitError
from playground.core.graph import Argument, Complex, DType, Shape, Tensor, TypedArray
from playground.tensor.ops.literals import describe, literal_values
from playground.tensor.primitives.fourier import Pair
from playground.tensor.primitives.node import Input, Node
from playground.tensor.primitives.sources import constant, fill
from playground.tensor.primitives.view import show

# A tensor of this dtype only. A plain array is converted to it.
Float32: TypeAlias = Annotated[Node, "float32"]
Int32: TypeAlias = Annotated[Node, "int32"]
Bool: TypeAlias = Annotated[Node, "bool"]

Ints: TypeAlias = tuple[int, ...]
Pairs: TypeAlias = tuple[Ints, ...]
Axes: TypeAlias = int | Ints | None
# Handed over as the script wrote it.
Raw: TypeAlias = Any

MOST_ELEMENTS = f"2^{math.log2(limits.MAX_ELEMENTS):g}"
_NOUNS = {
    int: ("an integer", "integers"),
    float: ("a number", "numbers"),
    bool: ("true or false", "booleans"),
    str: ("a string", "strings"),
    Node: ("a tensor", "tensors"),
    Pair: ("a complex tensor", "complex tensors"),
    Any: ("a value", "values"),
}


class _WrongTypeError(Exception):
    pass


def convert(argument: Argument, annotation: Any, name: str) -> Any:
    try:
        return _convert(argument, annotation, name)
    except _WrongTypeError:
        if argument in ("string", "complex64") and name == "dtype":
            raise NotAScriptError(f"{argument} tensors are not supported") from None
        if isinstance(argument, str) and annotation is Node:
            raise NotAScriptError("string tensors are not supported") from None
        wanted = _noun(annotation)
        refusal = NotAScriptError if _holds_null(argument) else InvalidInputError
        raise refusal(f"{name} must be {wanted}, not {describe(argument)}") from None


def _holds_null(argument: Argument) -> bool:
    return argument is None or (isinstance(argument, tuple) and any(map(_holds_null, argument)))


def _convert(argument: "Argument | Node", annotation: Any, name: str) -> Any:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        for part in parts:
            try:
                return _convert(argument, part, name)
            except _WrongTypeError:
                continue
    elif origin is tuple:
        if isinstance(argument, TypedArray) and argument.values.ndim == 1:
            argument = tuple(argument.values.tolist())
        if isinstance(argument, tuple):
            return tuple(_convert(item, parts[0], name) for item in argument)
    elif origin is Literal:
        if isinstance(argument, str) and argument in parts:
            return argument
    elif origin is Annotated or annotation is Node:
        if isinstance(argument, Node | Tensor | TypedArray | tuple | int | float):
            return as_node(argument, name, parts[1] if parts else None)
    elif annotation is Pair:
        if isinstance(argument, Complex):
            return Pair(as_node(argument.real, name), as_node(argument.imag, name))
    else:
        return _convert_scalar(argument, annotation)
    raise _WrongTypeError


def _convert_scalar(argument: "Argument | Node", annotation: Any) -> Any:
    if annotation is Any or (annotation is str and isinstance(argument, str)):
        return argument
    if isinstance(argument, int | float):
        if annotation is bool:
            return bool(argument) and not math.isnan(argument)
        if annotation is float or (annotation is int and float(argument).is_integer()):
            return annotation(argument)
    raise _WrongTypeError


def _noun(annotation: Any, *, plural: bool = False) -> str:
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is tuple:
        return ("arrays of " if plural else "an array of ") + _noun(parts[0], plural=True)
    if origin is Literal:
        return " or ".join(map(repr, parts))
    if origin in (typing.Union, types.UnionType):
        return " or ".join(_noun(part) for part in parts if part is not types.NoneType)
    return _NOUNS[parts[0] if origin is Annotated else annotation][plural]


def as_node(argument: "Argument | Node", name: str, dtype: DType | None = None) -> Node:
    """An op that is made of other ops passes them nodes."""
    if isinstance(argument, Node | Tensor):
        require(dtype in (None, argument.dtype), f"{name} must be {dtype}, not {argument.dtype}")
        if isinstance(argument, Node):
            return argument
        return Input((), argument.shape, argument.dtype, argument.id, name)
    values = literal_values(argument, dtype)
    dtype = typing.cast("DType", values.dtype.name)
    return constant(values, dtype) if values.ndim else fill((), float(values), dtype)


def require(condition: object, message: str) -> None:
    if not condition:
        raise InvalidInputError(message)


def require_within_limit(condition: object, message: str) -> None:
    if not condition:
        raise PastLimitError(message)


def require_rank_within_limit(rank: int) -> None:
    message = f"rank {rank} is above the limit of {limits.MAX_RANK}"
    require_within_limit(rank <= limits.MAX_RANK, message)


def unsupported(condition: object, what: str) -> None:
    """For what tf.js may well do, and we do not compute."""
    if condition:
        raise NotAScriptError(f"{what} is not supported")


def require_rank(x: Node, name: str, *ranks: int) -> None:
    wanted = " or ".join(map(str, ranks))
    require(x.rank in ranks, f"{name} must have rank {wanted}, but its shape is {show(x.shape)}")


def require_min_rank(x: Node, name: str, rank: int) -> None:
    message = f"{name} must have rank {rank} or more, but its shape is {show(x.shape)}"
    require(x.rank >= rank, message)


def require_dtype(x: Node, name: str, *dtypes: DType) -> None:
    require(x.dtype in dtypes, f"{name} must be {' or '.join(dtypes)}, not {x.dtype}")


def require_same_shape(a: Node, b: Node) -> None:
    require(a.shape == b.shape, f"shapes {show(a.shape)} and {show(b.shape)} must be equal")


def require_length(values: Sequence[object], length: int, name: str) -> None:
    require(len(values) == length, f"{name} must have {length} entries, not {len(values)}")


def checked_shape(shape: Sequence[int]) -> Shape:
    require(min(shape, default=0) >= 0, f"shape {show(shape)} has a negative size")
    require_rank_within_limit(len(shape))
    require_within_limit(
        max(shape, default=0) <= limits.MAX_ELEMENTS,
        f"shape {show(shape)} is above the limit of {MOST_ELEMENTS} elements in a tensor",
    )
    return tuple(shape)


def one_axis(axis: int, x: Node) -> int:
    require(-x.rank <= axis < x.rank, f"axis {axis} is out of range for shape {show(x.shape)}")
    return axis % x.rank


def many_axes(axes: Axes, x: Node) -> list[int]:
    if axes is None:
        return list(range(x.rank))
    found = [one_axis(axis, x) for axis in ((axes,) if isinstance(axes, int) else axes)]
    require(len(set(found)) == len(found), f"axes {show(found)} name one axis twice")
    return found
