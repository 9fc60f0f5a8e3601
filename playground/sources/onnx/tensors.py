"""ONNX's tensors as arrays, and back."""

import functools
import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from playground.core.cost import check_size
from playground.core.errors import DeviceLimitError, InvalidInputError
from playground.core.graph import Array, DType, Shape
from playground.core.kinds import FindingKind
from playground.sources.onnx.proto import SparseTensorProto, TensorProto, ValueInfoProto
from playground.tensor.onnx.elements import (
    ELEMENT_NUMBERS,
    SMALL_FLOATS,
    UnsupportedError,
    element_of,
)
from playground.tensor.primitives.estimate import INT32_MAX, INT32_MIN


class _Form(NamedTuple):
    # The NumPy type that holds every value exactly.
    held_as: str
    # That of the words in the file, and the field that lists them where there are no raw bytes.
    stored_as: str
    field: str = "int32_data"
    per_word: int = 1


_FORMS = {
    "float32": _Form("float32", "<f4", "float_data"),
    "float64": _Form("float64", "<f8", "double_data"),
    "float16": _Form("float16", "<u2"),
    "bfloat16": _Form("float32", "<u2"),
    "int64": _Form("int64", "<i8", "int64_data"),
    "int32": _Form("int32", "<i4"),
    "int16": _Form("int16", "<i2"),
    "int8": _Form("int8", "i1"),
    "int4": _Form("int8", "u1", per_word=2),
    "int2": _Form("int8", "u1", per_word=4),
    "uint64": _Form("uint64", "<u8", "uint64_data"),
    "uint32": _Form("uint32", "<u4", "uint64_data"),
    "uint16": _Form("uint16", "<u2"),
    "uint8": _Form("uint8", "u1"),
    "uint4": _Form("uint8", "u1", per_word=2),
    "uint2": _Form("uint8", "u1", per_word=4),
    "bool": _Form("bool", "u1"),
    **{name: _Form("float32", "u1") for name in SMALL_FLOATS if name.startswith("float8")},
    "float4_e2m1fn": _Form("float32", "u1", per_word=2),
}
_DTYPES: Mapping[str, DType] = {"f": "float32", "i": "int32", "u": "int32", "b": "bool"}


class Extent(NamedTuple):
    """Where a tensor's external data is."""

    location: str
    start: int
    end: int


def is_numeric(element: str) -> bool:
    return element in _FORMS


def as_element(values: Array, element: str) -> Array:
    with np.errstate(over="ignore"):
        return values.astype(_FORMS[element].held_as, copy=False)


def saturated(values: Array) -> Array:
    """As float32, int32 or bool. An integer beyond int32 becomes the nearest that it has."""
    if values.dtype.kind in "iu" and not np.can_cast(values.dtype, np.int32):
        values = np.clip(values, 0 if values.dtype.kind == "u" else INT32_MIN, INT32_MAX)
    with np.errstate(over="ignore"):
        return np.asarray(values, _DTYPES[values.dtype.kind])


def narrowed(values: Array, name: str = "a tensor") -> Array:
    """As float32, int32 or bool. Raises DeviceLimitError for an integer beyond int32."""
    narrow = saturated(values)
    if values.dtype.kind in "iu" and (lost := values[narrow != values]).size:
        message = f"{name} holds {lost[0]}, and integers are exact only within int32"
        raise DeviceLimitError(message, FindingKind.INT_RANGE)
    return narrow


def extent_of(tensor: TensorProto) -> Extent | None:
    if tensor.data_location != TensorProto.EXTERNAL:
        return None
    entries = {entry.key: entry.value for entry in tensor.external_data}
    numbers = entries.get("offset") or "0", entries.get("length") or "0"
    if not entries.get("location") or not all(n.isdecimal() and len(n) < 20 for n in numbers):
        raise _damaged(tensor, f"its external data is described as {entries}")
    start, length = map(int, numbers)
    return Extent(entries["location"], start, start + (length or _byte_count(tensor)))


def read_tensor(tensor: TensorProto, external: Mapping[str, bytes] = MappingProxyType({})) -> Array:
    """The array may share the file's bytes."""
    element, size = element_of(tensor.data_type), _size(tensor)
    if not is_numeric(element):
        raise UnsupportedError(f"tensors of {element} are not supported")
    form = _FORMS[element]
    data: bytes | memoryview = tensor.raw_data
    if extent := extent_of(tensor):
        data = memoryview(external[extent.location])[extent.start : extent.end]
    if not data:
        wide = np.int32 if form.field == "int32_data" else form.stored_as
        data = np.array(getattr(tensor, form.field)[:], wide).astype(form.stored_as).tobytes()
    if len(data) != _byte_count(tensor):
        needs = f"{element} {list(tensor.dims)} takes {_byte_count(tensor):,} bytes"
        raise _damaged(tensor, f"{needs}, and it has {len(data):,}")
    return _decoded(np.frombuffer(data, form.stored_as), element)[:size].reshape(tuple(tensor.dims))


def tensor_proto(values: Array, name: str, element: str) -> TensorProto:
    words, form = as_element(values, element).ravel(), _FORMS[element]
    if element == "float16":
        words = words.view(np.uint16)
    elif element == "bfloat16":
        words = words.view(np.uint32) >> 16
    elif element in SMALL_FLOATS:
        codes = np.argsort(_numbers_of(element), kind="stable")
        words = codes.take(np.searchsorted(_numbers_of(element)[codes], words), mode="clip")
    if form.per_word > 1:
        bits = 8 // form.per_word
        fields = np.pad(words, (0, -words.size % form.per_word)).reshape(-1, form.per_word)
        words = ((fields & (2**bits - 1)) << np.arange(0, 8, bits)).sum(axis=1)
    data = words.astype(form.stored_as).tobytes()
    number = ELEMENT_NUMBERS[element]
    return TensorProto(name=name, dims=values.shape, data_type=number, raw_data=data)


def value_info(name: str, element: str, shape: Shape) -> ValueInfoProto:
    value = ValueInfoProto(name=name)
    value.type.tensor_type.elem_type = ELEMENT_NUMBERS[element]
    # A scalar has a shape too, with no axis.
    value.type.tensor_type.shape.SetInParent()
    for length in shape:
        value.type.tensor_type.shape.dim.add(dim_value=length)
    return value


def densified(sparse: SparseTensorProto, external: Mapping[str, bytes]) -> TensorProto:
    name, element = sparse.values.name, element_of(sparse.values.data_type)
    dense = TensorProto(name=name, dims=sparse.dims, data_type=sparse.values.data_type)
    if not is_numeric(element):
        return dense
    values = as_element(np.zeros(_size(dense), np.int8), element).reshape(tuple(sparse.dims))
    try:
        places = read_tensor(sparse.indices, external)
        flat = places if places.ndim == 1 else np.ravel_multi_index(tuple(places.T), values.shape)
        values.flat[flat] = read_tensor(sparse.values, external)
    except (LookupError, TypeError, ValueError) as error:
        raise _damaged(dense, f"its sparse indices do not fit ({error})") from None
    return tensor_proto(values, name, element)


def _decoded(words: Array, element: str) -> Array:
    form = _FORMS[element]
    if element == "float16":
        return words.view(np.float16)
    if element == "bfloat16":
        return (words.astype(np.uint32) << 16).view(np.float32)
    if form.per_word > 1:
        # Each field goes to the top of its byte, so that the shift back extends a sign.
        bits = 8 // form.per_word
        tops = words[:, np.newaxis] << np.arange(8 - bits, -1, -bits).astype(np.uint8)
        words = (tops.view(np.int8 if form.held_as == "int8" else np.uint8) >> (8 - bits)).ravel()
    return _numbers_of(element)[words] if element in SMALL_FLOATS else as_element(words, element)


@functools.cache
def _numbers_of(element: str) -> Array:
    """What each code of a float of eight bits or fewer stands for."""
    form, bits = SMALL_FLOATS[element], 8 // _FORMS[element].per_word
    unit = 2**form.fraction_bits
    exponent, fraction = np.divmod(np.arange(2 ** (bits - 1)), unit)
    power = 2.0 ** (form.least_exponent + np.maximum(exponent - 1, 0))
    sizes = (fraction / unit + (exponent > 0)) * power
    beyond = np.where(fraction, np.nan, form.overflow or 0)
    sizes = np.where(sizes > form.largest, beyond, sizes)
    numbers = np.concatenate([sizes, -sizes]).astype(np.float32)
    if element.endswith("uz"):
        # These have NaN in place of a negative zero.
        numbers[sizes.size] = np.nan
    return numbers


def _size(tensor: TensorProto) -> int:
    shape = list(tensor.dims)
    if min(shape, default=0) < 0 or len(shape) > 32:
        raise _damaged(tensor, f"its shape is {shape}")
    check_size(f"The weight {tensor.name}", tuple(shape))
    return math.prod(shape)


def _byte_count(tensor: TensorProto) -> int:
    form = _FORMS.get(element_of(tensor.data_type))
    return -(-_size(tensor) // form.per_word) * np.dtype(form.stored_as).itemsize if form else 0


def _damaged(tensor: TensorProto, how: str) -> InvalidInputError:
    return InvalidInputError(f"The model's tensor {tensor.name} is damaged: {how}.")
