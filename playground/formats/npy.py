"""Arrays as .npy bytes: for files, and between the command line and the page."""

import io
from tokenize import TokenError

import numpy as np

from playground.core.cost import check_size
from playground.core.errors import InvalidInputError
from playground.core.graph import Array

# NumPy evaluates the header as Python.
_DAMAGE = (ValueError, TypeError, EOFError, MemoryError, OverflowError, SyntaxError, TokenError)


def dump_array(array: Array) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def load_array(data: bytes | memoryview) -> Array:
    array: Array = np.load(io.BytesIO(data), allow_pickle=False)
    return array


def is_npy(data: bytes) -> bool:
    return data.startswith(b"\x93NUMPY")


def read_npy(name: str, data: bytes) -> Array:
    """A user's file, as float32, int32 or bool."""
    return as_tensor(name, read_feed(name, data))


def read_feed(name: str, data: bytes) -> Array:
    """For a model, which says what becomes of integers beyond int32."""
    stream = io.BytesIO(data)
    try:
        check_size(name, _shape_in(data))
        array: Array = np.lib.format.read_array(stream, allow_pickle=False)
    except _DAMAGE as error:
        raise InvalidInputError(f"{name} is not a whole .npy file of numbers: {error}") from None
    if stream.read(1):
        raise InvalidInputError(
            f"{name} is longer than its .npy header says: it holds more than one array, "
            "or was copied as text."
        )
    if array.dtype.kind not in "biuf":
        raise InvalidInputError(f"{name} holds {array.dtype}; a tensor is float, integer or bool.")
    return np.asarray(array, order="C") if array.dtype.kind in "iu" else as_tensor(name, array)


def as_tensor(name: str, array: Array) -> Array:
    dtype = {"b": np.bool_, "f": np.float32}.get(array.dtype.kind, np.int32)
    with np.errstate(over="ignore"):
        tensor: Array = array.astype(dtype, order="C")
    lost = np.isinf(tensor) & np.isfinite(array) if dtype is np.float32 else tensor != array
    if lost.any():
        raise InvalidInputError(f"{name} holds {array[lost][0]}, which {tensor.dtype} cannot.")
    return tensor


def _shape_in(data: bytes) -> tuple[int, ...]:
    """From the header alone, before anything is allocated."""
    stream, npy = io.BytesIO(data), np.lib.format
    is_first = npy.read_magic(stream) == (1, 0)
    return (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(stream)[0]
