"""Ops that make a tensor from plain values."""

import math
from collections.abc import Mapping
from typing import cast as assume

from playground.core.errors import NotAScriptError
from playground.core.graph import DType, TypedArray
from playground.tensor.ops.arguments import (
    Ints,
    Raw,
    checked_shape,
    convert,
    require,
    require_length,
)
from playground.tensor.ops.literals import describe, literal_values
from playground.tensor.ops.registry import Group
from playground.tensor.primitives.arithmetic import cast, equal, where
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.sources import Generated, constant, fill, iota
from playground.tensor.primitives.view import show

group = Group("Creation")


@group.op("tensor")
def tensor(values: Raw, shape: Ints | None = None, dtype: DType | None = None) -> Node:
    data = literal_values(values, dtype)
    if shape is not None:
        shape = checked_shape(shape)
        needed = math.prod(shape)
        require(needed == data.size, f"shape {show(shape)} needs {needed} values, not {data.size}")
        # The innermost arrays may be flat, but the outer ones must follow the shape.
        outer = data.shape[:-1]
        require(
            shape[: len(outer)] == outer,
            f"the values have shape {show(data.shape)}, which is not {show(shape)}",
        )
        data = data.reshape(shape)
    return constant(data, assume("DType", data.dtype.name))


@group.op("scalar")
def scalar(value: Raw, dtype: DType | None = None) -> Node:
    result = tensor(value, None, dtype)
    require(result.rank == 0, f"value must be a number or a boolean, not {describe(value)}")
    return result


@group.op("tensor1d")
def tensor1d(values: Raw, dtype: DType | None = None) -> Node:
    result = tensor(values, None, dtype)
    require(result.rank == 1, f"values must be a flat array, not of shape {show(result.shape)}")
    return result


def _register_ranked(rank: int) -> None:
    @group.op(f"tensor{rank}d")
    def ranked(values: Raw, shape: Ints | None = None, dtype: DType | None = None) -> Node:
        depth = literal_values(values).ndim
        require(depth in (1, rank), f"values must be flat or nested {rank} deep, not {depth}")
        require(depth == rank or shape is not None, "flat values need a shape")
        if shape is not None:
            require_length(shape, rank, "shape")
        return tensor(values, shape, dtype)


for _rank in range(2, 7):
    _register_ranked(_rank)


@group.op("fill")
def fill_(shape: Ints, value: Raw, dtype: DType | None = None) -> Node:
    dtype = dtype or scalar(value).dtype
    values = literal_values(value, dtype)
    require(values.size == 1, f"value must be a number or a boolean, not {describe(value)}")
    return fill(checked_shape(shape), float(values.item()), dtype)


@group.op("zeros")
def zeros(shape: Ints, dtype: DType = "float32") -> Node:
    return fill(checked_shape(shape), 0, dtype)


@group.op("ones")
def ones(shape: Ints, dtype: DType = "float32") -> Node:
    return fill(checked_shape(shape), 1, dtype)


@group.op("zerosLike", chained=True)
def zeros_like(x: Node) -> Node:
    return fill(x.shape, 0, x.dtype)


@group.op("onesLike", chained=True)
def ones_like(x: Node) -> Node:
    return fill(x.shape, 1, x.dtype)


@group.op("range")
def range_(start: float, stop: float, step: float = 1, dtype: DType = "float32") -> Node:
    require(step != 0, "step must not be zero")
    require(math.isfinite((stop - start) / step), "start, stop and step must be finite")
    leads_away = step < 0 if start < stop else step > 1
    length = 0 if leads_away else abs(math.ceil((stop - start) / step))
    if stop < start and step == 1:
        step = -1
    return Generated((), checked_shape([length]), dtype, "range", (start, step))


@group.op("linspace")
def linspace(start: float, stop: float, num: int) -> Node:
    require(num > 0, f"num must be positive, not {num}")
    step = (stop - start) / max(num - 1, 1)
    return Generated((), checked_shape([num]), "float32", "range", (start, step))


@group.op("eye")
def eye(
    num_rows: int,
    num_columns: int | None = None,
    batch_shape: Ints | None = None,
    dtype: DType = "float32",
) -> Node:
    batch_shape = batch_shape or ()
    require(len(batch_shape) <= 3, f"batchShape {show(batch_shape)} has more than 3 entries")
    columns = num_rows if num_columns is None else num_columns
    shape = checked_shape([*batch_shape, num_rows, columns])
    return cast(equal(iota(shape, -2), iota(shape, -1)), dtype)


@group.op("diag")
def diag(x: Node) -> Node:
    on_diagonal = eye(x.size, dtype="bool")
    return where(on_diagonal, x.reshape(x.size), fill((), 0, x.dtype)).reshape(*x.shape, *x.shape)


@group.op("browser.fromPixels")
def from_pixels(pixels: Raw, num_channels: int = 3) -> Node:
    """From `{data, width, height}`, with four bytes for each pixel."""
    data = pixels.get("data") if isinstance(pixels, Mapping) else None
    if not (isinstance(data, TypedArray) and data.kind == "Uint8Array"):
        raise NotAScriptError("a script can only give it {data: a Uint8Array, width, height}")
    require(1 <= num_channels <= 4, f"numChannels must be from 1 to 4, not {num_channels}")
    shape = checked_shape([*(convert(pixels.get(key), int, key) for key in ("height", "width")), 4])
    needed, given = math.prod(shape), data.values.size
    require(needed == given, f"{show(shape[:2])} pixels need {needed} bytes, not {given}")
    return constant(data.values.reshape(shape)[..., :num_channels], "int32")
