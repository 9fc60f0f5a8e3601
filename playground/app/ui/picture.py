"""A tensor of any size and rank, laid out in a plane and reduced to a small grid of cells."""

import enum
import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from playground.core.graph import Array, Shape
from playground.tensor.primitives.elementwise import distance_between

# No more cells than a heatmap has pixels, or the browser would drop some when it scales.
MAX_CELLS_ACROSS = 96
_CHUNK = 2**16


class Role(enum.StrEnum):
    ROWS = "rows"
    COLUMNS = "columns"
    SLICE = "slice"


@dataclass(frozen=True)
class Plane:
    """Axes that share a role nest in their order, the last one innermost."""

    shape: Shape
    roles: tuple[Role, ...]
    # Where each axis is cut; 0 for those that are not.
    cuts: tuple[int, ...]

    @classmethod
    def whole(cls, shape: Shape) -> Self:
        """Leading axes become rows and the rest columns, as nearly square as can be."""
        splits = reversed(range(len(shape) or 1))
        split = min(splits, key=lambda at: max(math.prod(shape[:at]), math.prod(shape[at:])))
        roles = tuple(Role.ROWS if axis < split else Role.COLUMNS for axis in range(len(shape)))
        return cls(shape, roles, (0,) * len(shape))

    def with_role(self, axis: int, role: Role) -> Self:
        return replace(self, roles=(*self.roles[:axis], role, *self.roles[axis + 1 :]))

    def through(self, element: int) -> Self:
        """The slice that holds this element."""
        places = zip(self.roles, self.index_of(element), strict=True)
        return replace(self, cuts=tuple(at * (role is Role.SLICE) for role, at in places))

    @property
    def grid(self) -> tuple[int, int]:
        return math.prod(self._lengths(Role.ROWS)), math.prod(self._lengths(Role.COLUMNS))

    def lay_out(self, values: Array) -> Array:
        order = [*self._axes(Role.SLICE), *self._axes(Role.ROWS), *self._axes(Role.COLUMNS)]
        cuts = tuple(self.cuts[axis] for axis in self._axes(Role.SLICE))
        return np.asarray(values.transpose(order)[cuts]).reshape(self.grid)

    def elements(self, rows: Array, columns: Array) -> Array:
        """The flat indices at these places of the grid."""
        flat = sum(cut * self._stride(axis) for axis, cut in enumerate(self.cuts))
        for role, rest in (Role.ROWS, rows), (Role.COLUMNS, columns):
            for axis in reversed(self._axes(role)):
                rest, at = np.divmod(rest, self.shape[axis])
                flat = flat + at * self._stride(axis)
        return np.asarray(flat + np.zeros_like(rows + columns))

    def index_of(self, element: int) -> list[int]:
        return [int(at) for at in np.unravel_index(element, self.shape)]

    def place_of(self, element: int) -> tuple[int, int]:
        """Its row and column."""
        at = self.index_of(element)
        row, column = (
            int(np.ravel_multi_index([at[axis] for axis in axes], self._lengths(role)))
            if (axes := self._axes(role))
            else 0
            for role in (Role.ROWS, Role.COLUMNS)
        )
        return row, column

    def _axes(self, role: Role) -> list[int]:
        return [axis for axis, each in enumerate(self.roles) if each is role]

    def _lengths(self, role: Role) -> list[int]:
        return [self.shape[axis] for axis in self._axes(role)]

    def _stride(self, axis: int) -> int:
        return math.prod(self.shape[axis + 1 :])


@dataclass(frozen=True, eq=False)
class Picture:
    """Each cell shows one element: the most urgent of the block that the cell stands for."""

    # Flat indices into the tensor, as [rows, columns].
    elements: Array
    # The row and column of the plane at which each cell begins.
    rows: range
    columns: range

    def of(self, values: Array) -> Array:
        return np.asarray(values.flat[self.elements])

    def element_at(self, row: float, column: float) -> int | None:
        if not (self.rows.start <= row < self.rows.stop):
            return None
        if not (self.columns.start <= column < self.columns.stop):
            return None
        down = (int(row) - self.rows.start) // self.rows.step
        across = (int(column) - self.columns.start) // self.columns.step
        return int(self.elements[down, across])


def urgency(values: Array, wrong: Array | None = None, reference: Array | None = None) -> Array:
    """Wrong elements outrank all others; then NaN, then the size or the distance from `reference`.

    The bits of a positive float sort as it does, and leave the sign bit free for `wrong`.
    """
    flat, ranks = values.reshape(-1), np.empty(values.size, np.uint32)
    others = None if reference is None else reference.reshape(-1)
    with np.errstate(over="ignore"):
        for start in range(0, flat.size, _CHUNK):
            part = slice(start, start + _CHUNK)
            sizes = flat[part] if others is None else distance_between(flat[part], others[part])
            ranks[part] = np.abs(sizes.astype(np.float32)).view(np.uint32)
    if wrong is not None:
        ranks[wrong.reshape(-1)] |= np.uint32(1 << 31)
    return ranks.reshape(values.shape)


def cells_within(length: int, start: float, end: float) -> range:
    """Where the cells begin that cover this share of a side of the plane."""
    if length <= MAX_CELLS_ACROSS:
        return range(length)
    first = min(max(math.floor(start * length), 0), length - 1)
    stop = min(max(math.ceil(end * length), first + 1), length)
    return range(first, stop, math.ceil((stop - first) / MAX_CELLS_ACROSS))


def picture(plane: Plane, ranks: Array, rows: range, columns: range) -> Picture:
    """`ranks` is the urgency, laid out in the plane."""
    if rows.step == columns.step == 1:
        places = np.asarray(rows)[:, None], np.asarray(columns)[None, :]
        return Picture(plane.elements(*places), rows, columns)
    window = ranks[: rows.stop, columns.start : columns.stop]
    width, starts = window.shape[1], np.arange(len(columns)) * columns.step
    padded = np.zeros(len(columns) * columns.step, np.uint32)
    best_rows, best_columns = np.empty((2, len(rows), len(columns)), np.int64)
    for number, top in enumerate(rows):
        band = window[top : top + rows.step]
        padded[:width] = band.max(axis=0)
        best_columns[number] = padded.reshape(-1, columns.step).argmax(axis=1) + starts
        best_rows[number] = band[:, best_columns[number]].argmax(axis=0) + top
    return Picture(plane.elements(best_rows, best_columns + columns.start), rows, columns)
