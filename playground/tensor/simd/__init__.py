"""Calls the WebAssembly loops beside this file: NumPy in the browser has neither SIMD nor BLAS.

Each caller has the NumPy that defines its loop, and runs that wherever `takes` says no. The two
are held together by tests/unit/test_simd.py.
"""

import ctypes
import functools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from playground.core.graph import Array

# The site's build puts it here, for the browser alone.
LIBRARY = Path(__file__).with_name("loops.so")
# With fewer elements, a call costs more than it saves. No loop takes fewer than 16.
fewest: float = 2**9 if LIBRARY.exists() else math.inf
# NumPy does so many of a small product's multiply-adds in the time of a pass over one element.
_WORK_OF_AN_ELEMENT = 16

# The rows of a product that have so many terms stay in the cache while the columns go by.
_TERMS_AT_ONCE = 2**15
_FEWEST_ROWS_AT_ONCE = 64
# Longer sums are taken in parts, which bounds the memory of the copies.
_LONGEST_PANEL = 2**11


def takes(*arrays: Array, dtype: DTypeLike = np.float64, work: int | None = None) -> bool:
    """For a product, `work` is the multiply-adds of one call."""
    is_worth = (arrays[0].size if work is None else work / _WORK_OF_AN_ELEMENT) >= fewest
    return is_worth and all(array.dtype == dtype and array.size for array in arrays)


def takes_rows(x: Array) -> bool:
    """For `by_row`."""
    return x.shape[2] == 1 and x.dtype.kind == "f" and takes(x, dtype=x.dtype)


def for_dtype(name: str, x: Array) -> str:
    """The name of a loop that has a form for each float."""
    return f"{name}{8 * x.itemsize}"


def takes_dense(x: Array, dtype: DTypeLike) -> bool:
    return takes(x, dtype=dtype) and x.flags.c_contiguous


def run(name: str, *arguments: Array | float) -> None:
    """An array is passed as its address, so the loop must expect its layout."""
    _loop(name, None)(*map(_as_argument, arguments))


def measure(name: str, *arguments: Array | float) -> float:
    """For a loop that reads arrays in row-major order, and gives a number."""
    dense = [np.ascontiguousarray(x) if isinstance(x, np.ndarray) else x for x in arguments]
    return float(_loop(name, ctypes.c_double)(*map(_as_argument, dense)))


def each(name: str, first: Array, *others: Array | float) -> Array:
    """An elementwise loop. The others have the shape of the first, or are numbers."""
    operands = [_dense_or_few(np.asarray(x, np.float64)) for x in (first, *others)]
    operands += operands[:1] * (3 - len(operands))
    steps = [x.itemsize if x.size == first.size else 0 for x in operands]
    result = np.empty(first.shape)
    run(name, result, result.size, np.array([*map(_address, operands), *steps], np.uint32))
    return result


def copy(name: str, x: Array, dtype: DTypeLike) -> Array:
    """An elementwise loop of one array, which has float32 on one side at least."""
    result = np.empty(x.shape, dtype)
    run(name, result, x, x.size)
    return result


def over_image(name: str, image: Array, down: Sequence[Array], across: Sequence[Array]) -> Array:
    """Each axis has dense tables of intp or float64, with an entry for each of its results."""
    batch, _, width, channels = image.shape
    result = np.empty((batch, down[0].size, across[0].size, channels))
    axes = (np.array([each[0].size, *map(_address, each)], np.uint32) for each in (down, across))
    line, dense = np.empty((width, channels)), np.ascontiguousarray(image)
    run(for_dtype(name, image), result, line, dense, *image.shape, *axes)
    return result


def by_row(name: str, x: Array) -> Array:
    """A loop that makes one element of each row of [outer, length, 1], of either float."""
    result = np.empty((x.shape[0], 1, 1))
    run(for_dtype(name, x), result, np.ascontiguousarray(x), *x.shape[:2])
    return result


def around(x: Array, axis: int) -> tuple[int, int, int]:
    return math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :])


def product(left: Array, row_axes: int, right: Array) -> Array:
    """[rows, columns]. The other axes of `left`, which may be any view, run over the terms."""
    (rows, across), (columns, down) = _tables(left, row_axes, left.ndim), _tables(right.T, 1, 2)
    spans = (slice(first, first + _LONGEST_PANEL) for first in range(0, down.size, _LONGEST_PANEL))
    parts = (_part_of_product(rows, across[span], columns, down[span]) for span in spans)
    return np.ascontiguousarray(functools.reduce(np.add, parts)[: rows.size, : columns.size])


def _part_of_product(rows: Array, across: Array, columns: Array, down: Array) -> Array:
    """From the tables of both sides. It is filled up to a multiple of four each way."""
    terms = down.size
    height, width = (table.size + -table.size % 4 for table in (rows, columns))
    at_once = min(max(_TERMS_AT_ONCE // terms // 4 * 4, _FEWEST_ROWS_AT_ONCE), height)
    result, left, right = map(np.empty, [(height, width), (at_once, terms), (width, terms)])
    run("pack", right, columns, columns.size, down, terms)
    for first in range(0, height, at_once):
        some = rows[first : first + at_once]
        run("pack", left, some, some.size, across, terms)
        run("multiply", result[first:], some.size, width, terms, left, right)
    return result


def by_channel(name: str, patches: Array, row_axes: int, *weights: Array) -> Array:
    """[rows, channels]. The last axis of `patches` holds four channels or more, side by side."""
    starts, offsets = _tables(patches, row_axes, patches.ndim - 1)
    result = np.empty((starts.size, patches.shape[-1]))
    tables = starts, starts.size, offsets, offsets.size
    dense = map(np.ascontiguousarray, weights)
    run(for_dtype(name, patches), result, patches.shape[-1], *tables, *dense)
    return result


def transposed(view: Array, row_axes: int) -> Array:
    """A dense copy. The axes after `row_axes` hold four elements or more."""
    starts, offsets = _tables(view, row_axes, view.ndim)
    result = np.empty(view.shape, view.dtype)
    run(for_dtype("transpose", view), result, starts, starts.size, offsets, offsets.size)
    return result


def _tables(view: Array, middle: int, end: int) -> tuple[Array, Array]:
    """The address of each row, and the offset of each term from it."""

    def offsets(start: int, axes: range) -> Array:
        steps = (np.arange(view.shape[axis], dtype=np.int64) * view.strides[axis] for axis in axes)
        table = functools.reduce(np.add.outer, steps, np.array(start, np.int64))
        return table.astype(np.uint32).reshape(-1)

    return offsets(_address(view), range(middle)), offsets(0, range(middle, end))


def _dense_or_few(x: Array) -> Array:
    return np.ascontiguousarray(x) if x.size > 1 and any(x.strides) else np.full(8, x.flat[0])


def _address(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def _as_argument(value: Array | float) -> object:
    if isinstance(value, np.ndarray):
        return _address(value)
    return ctypes.c_double(value) if isinstance(value, float) else value


@functools.cache
def _loop(name: str, result: type | None) -> Any:
    loop = _library()[name]
    loop.restype = result
    return loop


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(str(LIBRARY))
