"""A comparison of any size and rank, reduced to a small grid for the heatmaps."""

import math
from dataclasses import dataclass

import numpy as np

from playground.graph import Array, Shape

# No more cells than a heatmap has pixels, or the browser would drop some when it scales.
MAX_CELLS_ACROSS = 96


@dataclass(frozen=True, eq=False)
class Picture:
    """Each cell shows one element: the worst of the block that the cell stands for."""

    # Flat indices into the tensor, as [rows, columns].
    elements: Array
    # The rows and columns that the whole tensor is laid out in.
    grid: tuple[int, int]

    def of(self, values: Array) -> Array:
        return np.asarray(values.flat[self.elements])


def difference(gpu: Array, reference: Array) -> Array:
    """The distance: 0 between equal infinities or two NaNs, infinite where one alone is NaN."""
    gpu, reference = np.asarray(gpu, np.float64), np.asarray(reference, np.float64)
    with np.errstate(all="ignore"):
        distance = np.abs(gpu - reference)
    same = (gpu == reference) | (np.isnan(gpu) & np.isnan(reference))
    return np.where(same, 0.0, np.where(np.isnan(distance), np.inf, distance))


def grid_of(shape: Shape) -> tuple[int, int]:
    """Leading axes become rows and the rest columns, cut where that comes nearest to a square."""
    cuts = [(math.prod(shape[:axis]), math.prod(shape[axis:])) for axis in range(len(shape) or 1)]
    return min(cuts, key=max)


def picture(gpu: Array, reference: Array, wrong: Array) -> Picture:
    """A wrong element wins its cell over any right one, however small its difference."""
    rows, columns = grid_of(gpu.shape)
    if max(rows, columns) <= MAX_CELLS_ACROSS:
        return Picture(np.arange(gpu.size).reshape(rows, columns), (rows, columns))
    height, width = (math.ceil(size / MAX_CELLS_ACROSS) for size in (rows, columns))
    gpu, reference, wrong = (array.reshape(rows, columns) for array in (gpu, reference, wrong))
    bands = []
    # A band of rows at a time, to bound the memory of the temporaries.
    for top in range(0, rows, height):
        band = slice(top, top + height)
        rank = _rank(difference(gpu[band], reference[band]), wrong[band])
        worst_rows = rank.argmax(axis=0)
        padded = np.pad(rank.max(axis=0), (0, -columns % width), constant_values=-1)
        worst_columns = padded.reshape(-1, width).argmax(axis=1) + np.arange(0, columns, width)
        bands.append((top + worst_rows[worst_columns]) * columns + worst_columns)
    return Picture(np.stack(bands), (rows, columns))


def worst_element(picture: Picture, gpu: Array, reference: Array, wrong: Array) -> int:
    rank = _rank(difference(picture.of(gpu), picture.of(reference)), picture.of(wrong))
    return int(picture.elements.flat[rank.argmax()])


def _rank(distance: Array, wrong: Array) -> Array:
    # The logarithm of a float64 distance lies within ±750.
    with np.errstate(divide="ignore"):
        return np.asarray(np.clip(np.log(distance), -750, 750) + 750 + 2000 * wrong)
