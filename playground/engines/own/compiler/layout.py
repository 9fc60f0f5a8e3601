"""Where a tensor's elements lie in textures.

Elements run in row-major order through the lanes of a texel, the texels of a row, the rows of a
texture and the textures of a list. The shape plays no part, so a reshape moves nothing, and only
the last texel can have unused lanes.
"""

import functools
from dataclasses import dataclass, replace

import numpy as np

from playground.core.graph import Array, DType
from playground.core.plan import Format
from playground.core.report import TextureLayout
from playground.tensor.primitives.estimate import in_blocks
from playground.tensor.primitives.kernel import LANES
from playground.tensor.primitives.node import Span
from playground.tensor.primitives.sources import as_dtype

# Stands for infinity; see toHalves in shaders/library/addressing.glsl.
_INFINITE_HALF = 65472.0
_HALF_SPACING = 32.0
_SHORTEST_SIDE = 4


@in_blocks
def _to_halves(values: Array) -> Array:
    sizes = np.abs(values)
    below, above = _INFINITE_HALF - _HALF_SPACING, _INFINITE_HALF + _HALF_SPACING
    kept = np.where(sizes < _INFINITE_HALF, below, above)
    kept = np.where(sizes < above + _HALF_SPACING / 2, kept, _INFINITE_HALF)
    return np.where(sizes > below, np.copysign(kept, values), values).astype(np.float32)


@in_blocks
def _from_halves(values: Array) -> Array:
    return np.where(np.abs(values) == _INFINITE_HALF, np.copysign(np.inf, values), values)


def _ceiling(a: int, b: int) -> int:
    return -(-a // b)


@dataclass(frozen=True)
class Layout:
    size: int
    dtype: DType
    format: Format
    lanes: int
    width: int
    height: int
    slices: int

    @staticmethod
    @functools.lru_cache(1024)
    def fitted(size: int, dtype: DType, format: Format, lanes: int, longest: int) -> "Layout":
        """Near square, with a width that is a power of two, in as few textures as can hold it."""
        texels = _ceiling(size, lanes)
        width = min(2 ** _ceiling((texels - 1).bit_length(), 2), 2 ** (longest.bit_length() - 1))
        rows = _ceiling(texels, width)
        slices = _ceiling(rows, longest)
        return Layout(size, dtype, format, lanes, width, _ceiling(rows, slices or 1), slices)

    def in_rows_of(self, elements: int, longest: int) -> "Layout":
        """With rows of that length, where a texture can have them."""
        width, height = elements // self.lanes, self.size // elements
        fits = elements % self.lanes == 0 and min(width, height) >= _SHORTEST_SIDE
        if not fits or max(width, height) > longest:
            return self
        return replace(self, width=width, height=height, slices=1)

    @property
    def holds_ints(self) -> bool:
        return self.format.endswith("i")

    @property
    def holds_halves(self) -> bool:
        return self.format.endswith("16f")

    @property
    def holds_half_floats(self) -> bool:
        return self.dtype == "float32" and self.holds_halves

    @property
    def capacity(self) -> int:
        """Elements in one texture."""
        return self.width * self.height * self.lanes

    def span(self, first: int, count: int = 1) -> Span:
        """The elements that `count` textures hold."""
        return first * self.capacity, min((first + count) * self.capacity, self.size)

    def covering(self, span: Span) -> range:
        """The textures that hold these elements; always at least one, for a sampler to bind."""
        first = min(span[0] // self.capacity, self.slices - 1)
        return range(first, max(min(_ceiling(span[1], self.capacity), self.slices), first + 1))

    def encode(self, values: Array) -> Array:
        """As [slices, height, width, channels]."""
        flat = np.zeros(self.slices * self.capacity, np.int32 if self.holds_ints else np.float32)
        flat[: self.size] = values.reshape(-1)
        if self.holds_half_floats:
            flat = _to_halves(flat)
        texels = flat.reshape(self.slices, self.height, self.width, self.lanes)
        if self.format == "rgba8":
            return texels.view(np.uint8)
        if self.format.startswith("rgba") and self.lanes < LANES:
            return np.pad(texels, [(0, 0), (0, 0), (0, 0), (0, LANES - self.lanes)])
        return texels

    def decode(self, textures: list[Array]) -> Array:
        """From each texture's four channels to the flat elements."""
        if not textures:
            return np.zeros(0, self.dtype)
        texels = textures[0] if len(textures) == 1 else np.concatenate(textures)
        texels = texels.view(np.float32) if self.format == "rgba8" else texels[..., : self.lanes]
        flat = texels.reshape(-1)[: self.size]
        if self.holds_half_floats:
            flat = _from_halves(flat)
        if self.dtype == "int32" and not self.holds_ints:
            flat = np.clip(flat, -(2.0**31), 2.0**31 - 128)
        return as_dtype(flat, self.dtype)

    def describe(self) -> TextureLayout:
        return TextureLayout(self.format, self.lanes, ((self.width, self.height),) * self.slices)
