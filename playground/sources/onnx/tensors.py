"""ONNX's tensors as arrays, and back."""

import math
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from playground.core.errors import DeviceLimitError, InvalidInputError, PastLimitError
from playground.core.graph import Array, DType
from playground.core.kinds import FindingKind
from playground.core.limits import MAX_ELEMENTS
from playground.sources.onnx.proto import SparseTensorProto, TensorProto

# The names of the element types by their numbers. They are NumPy's where it has the type.
ELEMENTS: Mapping[int, str] = {
    number: {"FLOAT": "float32", "DOUBLE": "float64"}.get(name, name.lower())
    for name, number in TensorProto.DataType.items()
}
ELEMENT_NUMBERS = {name: number for number, name in ELEMENTS.items()}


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
}
_DTYPES: Mapping[str, DType] = {"f": "float32", "i": "int32", "u": "int32", "b": "bool"}


class Extent(NamedTuple):
    """Where a tensor's external data is."""

    location: str
    start: int
    end: int


def element_of(number: int) -> str:
    return ELEMENTS.get(number, f"type {number}")


def is_numeric(element: str) -> bool:
    """False for strings, complex numbers and floats of eight bits or fewer."""
    return element in _FORMS


def dtype_for(element: str) -> DType:
    return _DTYPES[np.dtype(_FORMS[element].held_as).kind]


def as_element(values: Array, element: str) -> Array:
    with np.errstate(over="ignore"):
        return values.astype(_FORMS[element].held_as, copy=False)


def narrowed(values: Array, name: str = "a tensor") -> Array:
    """As float32, int32 or bool."""
    with np.errstate(over="ignore"):
        narrow = values.astype(_DTYPES[values.dtype.kind], copy=False)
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
    """Its type must be numeric. The array may share the file's bytes."""
    element, size = element_of(tensor.data_type), _size(tensor)
    form = _FORMS[element]
    data: bytes | memoryview = tensor.raw_data
    if extent := extent_of(tensor):
        data = memoryview(external[extent.location])[extent.start : extent.end]
    if not data:
        listed = getattr(tensor, form.field)
        wide = np.int32 if form.field == "int32_data" else form.stored_as
        data = np.fromiter(listed, wide, len(listed)).astype(form.stored_as).tobytes()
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
    elif form.per_word > 1:
        bits = 8 // form.per_word
        fields = np.pad(words, (0, -words.size % form.per_word)).reshape(-1, form.per_word)
        words = ((fields & (2**bits - 1)) << np.arange(0, 8, bits)).sum(axis=1)
    data = words.astype(form.stored_as).tobytes()
    number = ELEMENT_NUMBERS[element]
    return TensorProto(name=name, dims=values.shape, data_type=number, raw_data=data)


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
    if form.per_word == 1:
        return as_element(words, element)
    # Each field goes to the top of its byte, so that the shift back extends a sign.
    bits = 8 // form.per_word
    tops = words[:, np.newaxis] << np.arange(8 - bits, -1, -bits).astype(np.uint8)
    return (tops.view(form.held_as) >> (8 - bits)).ravel()


def _size(tensor: TensorProto) -> int:
    shape = list(tensor.dims)
    if min(shape, default=0) < 0 or len(shape) > 32:
        raise _damaged(tensor, f"its shape is {shape}")
    if max(math.prod(shape), *shape, 0) > MAX_ELEMENTS:
        raise PastLimitError(
            f"The weight {tensor.name} has shape {shape}, past the limit of "
            f"{MAX_ELEMENTS:,} elements in a tensor."
        )
    return math.prod(shape)


def _byte_count(tensor: TensorProto) -> int:
    form = _FORMS.get(element_of(tensor.data_type))
    return -(-_size(tensor) // form.per_word) * np.dtype(form.stored_as).itemsize if form else 0


def _damaged(tensor: TensorProto, how: str) -> InvalidInputError:
    return InvalidInputError(f"The model's tensor {tensor.name} is damaged: {how}.")
