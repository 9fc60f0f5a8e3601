"""ONNX's element types, by their names in NumPy, and the dtype that holds each."""

from collections.abc import Mapping
from dataclasses import dataclass

from playground.core.errors import InvalidInputError
from playground.core.graph import DType


class UnsupportedError(InvalidInputError):
    """The node is sound, but we cannot compute it. The message completes "left out, because"."""


@dataclass(frozen=True)
class IntFormat:
    bits: int
    is_signed: bool

    @property
    def lowest(self) -> int:
        return -(1 << (self.bits - 1)) if self.is_signed else 0

    @property
    def highest(self) -> int:
        return self.lowest + (1 << self.bits) - 1

    @property
    def is_wide(self) -> bool:
        """Whether it has values that int32 lacks."""
        return self.highest >= 2**31


@dataclass(frozen=True)
class FloatFormat:
    fraction_bits: int
    # That of the smallest normal number.
    least_exponent: int
    largest: float
    # What a number becomes that is too large for it, unless it saturates.
    overflow: float | None


INTS: Mapping[str, IntFormat] = {
    f"{'' if is_signed else 'u'}int{bits}": IntFormat(bits, is_signed)
    for bits in (2, 4, 8, 16, 32, 64)
    for is_signed in (True, False)
}
# float16 is not among them: it is how a step is stored, and the reference stays exact.
SMALL_FLOATS: Mapping[str, FloatFormat] = {
    "bfloat16": FloatFormat(7, -119, 2.0**127 * (2 - 2.0**-7), float("inf")),
    "float8_e4m3fn": FloatFormat(3, -6, 448, float("nan")),
    "float8_e4m3fnuz": FloatFormat(3, -7, 240, float("nan")),
    "float8_e5m2": FloatFormat(2, -14, 57344, float("inf")),
    "float8_e5m2fnuz": FloatFormat(2, -15, 57344, float("nan")),
    "float4_e2m1fn": FloatFormat(1, 0, 6, None),
}
_FLOATS = ("float32", "float16", "float64", "float8_e8m0fnu", *SMALL_FLOATS)
# What a tensor is taken for, unless its step says otherwise.
NATURAL: Mapping[DType, str] = {"float32": "float32", "int32": "int64", "bool": "bool"}
_NUMBERED = """
    undefined float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 uint64
    complex64 complex128 bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz uint4
    int4 float4_e2m1fn float8_e8m0fnu uint2 int2 float6_e2m3fn float6_e3m2fn
"""
# By their numbers in TensorProto.DataType.
ELEMENTS: Mapping[int, str] = dict(enumerate(_NUMBERED.split()))
ELEMENT_NUMBERS: Mapping[str, int] = {name: number for number, name in ELEMENTS.items()}


def dtype_of(element: str) -> DType:
    if element in INTS:
        return "int32"
    if element in _FLOATS:
        return "float32"
    if element == "bool":
        return "bool"
    raise UnsupportedError(f"tensors of {element} are not supported")


def element_of(number: int) -> str:
    return ELEMENTS.get(number, f"type {number}")


def element_numbered(number: int) -> str:
    """Raises UnsupportedError for a type that no tensor of ours can hold."""
    element = element_of(number)
    dtype_of(element)
    return element
