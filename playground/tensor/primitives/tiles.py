"""Large products and convolutions, four or eight rows of the result to a fragment.

These kernels spend their time on texture reads. A plain fragment makes 16 multiply-adds of 5 reads,
one that fills four textures 64 of 8, and one that fills eight 128 of 12. A second draw joins the
textures, and applies the bias and the activation as it does so.
"""

import math
from dataclasses import dataclass

from playground.tensor.primitives.concat import join, pad_axis
from playground.tensor.primitives.convolution import Convolution
from playground.tensor.primitives.kernel import LANES, Kernel, aligned, lines, tile_halves
from playground.tensor.primitives.matmul import MatMul, matmul
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.view import narrow
from playground.tensor.primitives.window import Window

# Below these, the second draw costs more than the first one saves.
_FEWEST_TERMS = 12
_FEWEST_ROWS = 8
# Eight rows take longer to compile, and leave fewer fragments to run side by side.
_FEWEST_MULTIPLY_ADDS_FOR_EIGHT = 2**23
_FEWEST_ELEMENTS_FOR_EIGHT = 2**16
# With fewer elements than this, a GPU waits for each read with no other fragment to turn to.
_FEWEST_ELEMENTS_TO_KEEP_BUSY = 2**17
_SHORTEST_PARTIAL_SUM = 128

# A line with `{half}` in it is written once for each four rows of the tile.
_PRODUCTS = """
    repeat (k, SHARED, 4) {
        ivec4 right = columnStart + (k + ivec4(0, 1, 2, 3)) * COLUMNS;
        mat4 weights = mat4(b4(right.x), b4(right.y), b4(right.z), b4(right.w));
        sums{half} += weights * factorsAt(rowStart{half} + k);
    }
"""
_FACTORS = """mat4 factorsAt(ivec4 left) {
    return mat4(a4(left.x), a4(left.y), a4(left.z), a4(left.w));
}"""
_MAT_MUL = lines(
    """
    int batch = index;
    int column = peel(batch, COLUMNS);
    int tile = peel(batch, TILES);
    int columnStart = batch * SHARED * COLUMNS + column;
    ivec4 rowStart{half} = (batch * ROWS + tile * TILE_ROWS + {rows}) * SHARED;
    """,
    _PRODUCTS.replace("sums", "total"),
)
_CONVOLVE = lines(
    """
    int tile = index;
    int channel = peel(tile, COLUMNS);
    ivec4 batch{half} = tile * TILE_ROWS + {rows};
    ivec4 outX{half} = peel4(batch{half}, OUT_WIDTH);
    ivec4 outY{half} = peel4(batch{half}, OUT_HEIGHT);
    repeat (tapY, FILTER_HEIGHT) {
        ivec4 inY{half} = outY{half} * STRIDE_Y + tapY * DILATION_Y - PADDING_Y;
        repeat (tapX, FILTER_WIDTH) {
            ivec4 inX{half} = outX{half} * STRIDE_X + tapX * DILATION_X - PADDING_X;
            ivec4 pixel{half} = (batch{half} * IN_HEIGHT + inY{half}) * IN_WIDTH + inX{half};
            ivec4 rowStart{half} = pixel{half} * SHARED;
            int columnStart = (tapY * FILTER_WIDTH + tapX) * SHARED * COLUMNS + channel;
            mat4 sums{half} = mat4(0.0);
    """,
    _PRODUCTS,
    """
            ivec4 inside{half} = within4(inY{half}, IN_HEIGHT) & within4(inX{half}, IN_WIDTH);
            total{half} += columnsWhere(inside{half}, sums{half});
        }
    }
    """,
)


@dataclass(frozen=True, eq=False, repr=False)
class Tiles(Node):
    """A draw that fills one texture of [batch, tiles, columns] for each row of a tile.

    Both inputs are padded with zeros to whole texels. Without a window it is a matrix product.
    """

    window: Window | None
    rows: int

    @property
    def targets(self) -> int:
        return self.rows

    @property
    def turns(self) -> int:
        return self.inputs[0].shape[-1] * (self.window.taps if self.window else 1)

    @property
    def multiply_adds(self) -> int:
        return self.size * self.rows * self.turns

    @property
    def row_length(self) -> int | None:
        """Where the columns outnumber a square's, a row for each tile lets tiles share weights."""
        columns = self.shape[-1]
        return columns if columns**2 > LANES * self.size else None

    def kernel(self, *, baked: bool) -> Kernel:
        a = self.inputs[0]
        _, tiles, columns = self.shape
        sizes = {"SHARED": a.shape[-1], "COLUMNS": columns, "TILE_ROWS": self.rows}
        sizes |= self.window.sizes if self.window else {"ROWS": a.shape[1], "TILES": tiles}
        name, template = ("convolveTiles", _CONVOLVE) if self.window else ("matMulTiles", _MAT_MUL)
        body = lines(*map(self._for_each_half, template.splitlines()))
        return Kernel(name, ("a", "b"), "", body, sizes, helpers={"factorsAt": _FACTORS})

    def _for_each_half(self, line: str) -> list[str]:
        if "{half}" not in line:
            return [line]
        return [
            line.format(half=half, rows=f"ivec4{tuple(range(first, first + LANES))}")
            for half, first in tile_halves(self.rows)
        ]


@dataclass(frozen=True, eq=False, repr=False)
class TileRow(Node):
    """One of the textures that its input filled."""

    row: int


def tiled(node: Node, most_rows: int) -> Node | None:
    """The same result by way of tiles, if it is a product that gains by that."""
    if not isinstance(node, MatMul | Convolution) or node.dtype != "float32":
        return None
    batch = node.shape[0] if isinstance(node, MatMul) else 1
    rows, columns = math.prod(node.shape[:-1]) // batch, node.shape[-1]
    if node.terms < _FEWEST_TERMS or rows < _FEWEST_ROWS:
        return None
    a, b = node.inputs
    window = node.window if isinstance(node, Convolution) else None
    if window and window.is_pointwise:
        a, window = a.reshape(1, rows, a.shape[-1]), None
    if window and (window.transposed or len(window.axes) != 2):
        return None
    a, b = _whole_texels(a, -1), _whole_texels(_whole_texels(b, -2), -1)
    is_large = (
        node.multiply_adds >= _FEWEST_MULTIPLY_ADDS_FOR_EIGHT
        and node.size >= _FEWEST_ELEMENTS_FOR_EIGHT
    )
    in_a_tile = most_rows if is_large else LANES
    count, width = -(-rows // in_a_tile), b.shape[-1]
    tiles = Tiles((a, b), (batch, count, width), "float32", window, in_a_tile)
    filled = [TileRow((tiles,), tiles.shape, "float32", row) for row in range(in_a_tile)]
    joined = join(filled, 2).reshape(batch, count * in_a_tile, width)
    return joined if joined.size == node.size else narrow(narrow(joined, 1, 0, rows), 2, 0, columns)


def with_more_fragments(node: Node) -> Node | None:
    """The same result from partial sums, if it is a product with few sums and long ones."""
    if isinstance(node, Convolution) and node.window.is_pointwise:
        a, b = node.inputs
        node = matmul(a.reshape(1, a.size // node.terms, node.terms), b.reshape(1, *b.shape[-2:]))
    if not isinstance(node, MatMul) or node.dtype != "float32" or node.shape[1] < _FEWEST_ROWS:
        return None
    parts = 1 << (_FEWEST_ELEMENTS_TO_KEEP_BUSY // node.size).bit_length()
    chunk, rest = divmod(node.terms, parts)
    is_worth = parts > 1 and chunk >= _SHORTEST_PARTIAL_SUM and not rest and aligned(chunk)
    return node.in_partial_sums(chunk) if is_worth else None


def _whole_texels(x: Node, axis: int) -> Node:
    return pad_axis(x, axis, 0, -x.shape[axis] % LANES)
