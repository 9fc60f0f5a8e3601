"""Which texel and lane hold each element of a tensor."""

import math
from dataclasses import dataclass

import numpy as np

from playground.core.graph import Array, Shape
from playground.core.report import TextureLayout

LANE_NAMES = "RGBA"


@dataclass(frozen=True)
class Place:
    texture: int
    x: int
    y: int
    lane: int


def slots(layout: TextureLayout, shape: Shape, elements: Array) -> Array:
    """For each flat index, its position among the lanes of all the textures' texels."""
    if not layout.blocks:
        return elements
    rows, columns = (1, 1, *shape)[-2:]
    line, column = np.divmod(elements, columns)
    matrix, row = np.divmod(line, rows)
    block = (matrix * math.ceil(rows / 2) + row // 2) * math.ceil(columns / 2) + column // 2
    return np.asarray(block * 4 + row % 2 * 2 + column % 2)


def place_of(layout: TextureLayout, shape: Shape, element: int) -> Place:
    texel, lane = divmod(int(slots(layout, shape, np.asarray(element))), layout.lanes)
    width, height = layout.slices[0]
    texture, texel = divmod(texel, width * height)
    return Place(texture, texel % width, texel // width, lane)
