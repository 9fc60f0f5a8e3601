"""Tensors from what a script writes out: numbers, nested arrays and typed arrays."""

from collections.abc import Mapping

import numpy as np

from playground.core.errors import InvalidInputError, NotAScriptError
from playground.core.graph import UNDEFINED, Argument, Array, Complex, DType, Tensor, TypedArray
from playground.tensor.primitives.sources import as_dtype
from playground.tensor.primitives.view import show

_TYPED_ARRAYS: Mapping[str, DType] = {
    "Float32Array": "float32",
    "Int32Array": "int32",
    "Uint8Array": "int32",
    "Uint8ClampedArray": "int32",
}
_SHOWN_LENGTH = 40


def describe(argument: Argument) -> str:
    """As the user would write it, cut short."""
    match argument:
        case Tensor():
            return f"a tensor of shape {show(argument.shape)}"
        case Complex():
            return f"a complex tensor of shape {show(argument.real.shape)}"
        case TypedArray():
            return f"a {argument.kind}"
        case Mapping():
            return "an object"
        case tuple():
            text = show([describe(item) for item in argument[:_SHOWN_LENGTH]])
        case bool():
            text = str(argument).lower()
        case None:
            text = "null"
        case _:
            text = "undefined" if argument is UNDEFINED else repr(argument)
    return text if len(text) <= _SHOWN_LENGTH else text[:_SHOWN_LENGTH] + "…"


def literal_values(argument: Argument, dtype: DType | None = None) -> Array:
    """Without a dtype, the first element decides it."""
    values = _numbers(argument)
    dtype = dtype or _natural_dtype(argument)
    if dtype == "bool" and values.dtype != bool:
        return np.asarray(np.floor(values + 0.5) != 0)
    return as_dtype(values, dtype)


def _natural_dtype(argument: Argument) -> DType:
    while isinstance(argument, tuple) and argument:
        argument = argument[0]
    if isinstance(argument, TypedArray):
        return "bool" if argument.values.dtype == bool else _TYPED_ARRAYS[argument.kind]
    return "bool" if isinstance(argument, bool) else "float32"


def _numbers(argument: Argument) -> Array:
    if argument is None or isinstance(argument, int | float):
        return np.array(0.0 if argument is None else float(argument))
    if isinstance(argument, TypedArray):
        if argument.kind not in _TYPED_ARRAYS:
            raise InvalidInputError(f"tf.js takes no {argument.kind}; use a Float32Array")
        return argument.values
    if isinstance(argument, str):
        raise NotAScriptError("string tensors are not supported")
    if not isinstance(argument, tuple):
        raise InvalidInputError(f"expected numbers, not {describe(argument)}")
    if set(map(type, argument)) <= {int, float, bool}:
        return np.array(argument, np.float64)
    rows = [_numbers(item) for item in argument]
    for row in rows:
        if row.shape != rows[0].shape:
            shapes = f"{show(rows[0].shape)} and {show(row.shape)}"
            raise InvalidInputError(f"a nested array has rows of different shapes, {shapes}")
    return np.stack(rows)
