"""Large products and convolutions, four rows of the result to a fragment.

These kernels spend their time on texture reads. A fragment that fills four textures at once makes
64 multiply-adds of 8 reads, where a plain one makes 16 of 5. A second draw joins the four
textures, and applies the bias and the activation as it does so.
"""

import math
from dataclasses import dataclass

from playground.tensor.primitives.concat import join, pad_axis
from playground.tensor.primitives.convolution import Convolution
from playground.tensor.primitives.kernel import LANES, Kernel, lines
from playground.tensor.primitives.matmul import MatMul
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.view import narrow
from playground.tensor.primitives.window import Window

_ROWS_IN_A_TILE = 4
# Below these, the second draw costs more than the first one saves.
_FEWEST_MULTIPLY_ADDS = 2**20
_FEWEST_TERMS = 12
_FEWEST_ROWS = 8

_FOUR_PRODUCTS = """mat4 fourProducts(ivec4 rowStart, int columnStart) {
    mat4 total = mat4(0.0);
    repeat (k, SHARED, 4) {
        ivec4 left = rowStart + k;
        ivec4 right = columnStart + (k + ivec4(0, 1, 2, 3)) * COLUMNS;
        mat4 factors = mat4(a4(left.x), a4(left.y), a4(left.z), a4(left.w));
        mat4 weights = mat4(b4(right.x), b4(right.y), b4(right.z), b4(right.w));
        total += weights * factors;
    }
    return total;
}"""

_MAT_MUL = """
    int batch = index;
    int column = peel(batch, COLUMNS);
    ivec4 row = peel(batch, TILES) * 4 + ivec4(0, 1, 2, 3);
    return fourProducts((batch * ROWS + row) * SHARED, batch * SHARED * COLUMNS + column);
"""

_CONVOLVE = lines(
    """
    int tile = index;
    int channel = peel(tile, COLUMNS);
    ivec4 batch = tile * 4 + ivec4(0, 1, 2, 3);
    ivec4 outX = peel4(batch, OUT_WIDTH);
    ivec4 outY = peel4(batch, OUT_HEIGHT);
    mat4 total = mat4(0.0);
    repeat (tapY, FILTER_HEIGHT) {
        ivec4 inY = outY * STRIDE_Y + tapY * DILATION_Y - PADDING_Y;
        ivec4 insideY = within4(inY, IN_HEIGHT);
        repeat (tapX, FILTER_WIDTH) {
            ivec4 inX = outX * STRIDE_X + tapX * DILATION_X - PADDING_X;
            bvec4 inside = bvec4(insideY & within4(inX, IN_WIDTH));
            ivec4 pixel = (batch * IN_HEIGHT + inY) * IN_WIDTH + inX;
            int tap = tapY * FILTER_WIDTH + tapX;
            mat4 sums = fourProducts(pixel * SHARED, tap * SHARED * COLUMNS + channel);
    """,
    (f"if (inside.{lane}) total[{row}] += sums[{row}];" for row, lane in enumerate("xyzw")),
    "}\n}\nreturn total;",
)


@dataclass(frozen=True, eq=False, repr=False)
class Tiles(Node):
    """A draw that fills one texture of [batch, tiles, columns] for each row of a tile.

    Both inputs are padded with zeros to whole texels. Without a window it is a matrix product.
    """

    window: Window | None

    targets = _ROWS_IN_A_TILE

    @property
    def turns(self) -> int:
        return self.inputs[0].shape[-1] * (self.window.taps if self.window else 1)

    def kernel(self, *, baked: bool) -> Kernel:
        a = self.inputs[0]
        _, tiles, columns = self.shape
        sizes = {"SHARED": a.shape[-1], "COLUMNS": columns}
        sizes |= self.window.sizes if self.window else {"ROWS": a.shape[1], "TILES": tiles}
        name, body = ("convolveTiles", _CONVOLVE) if self.window else ("matMulTiles", _MAT_MUL)
        return Kernel(name, ("a", "b"), "", body, sizes, helpers={"fourProducts": _FOUR_PRODUCTS})


@dataclass(frozen=True, eq=False, repr=False)
class TileRow(Node):
    """One of the textures that its input filled."""

    row: int


def tiled(node: Node) -> Node | None:
    """The same result by way of tiles, if it is a product that gains by that."""
    if not isinstance(node, MatMul | Convolution) or node.dtype != "float32":
        return None
    batch = node.shape[0] if isinstance(node, MatMul) else 1
    rows, columns = math.prod(node.shape[:-1]) // batch, node.shape[-1]
    if (
        node.multiply_adds < _FEWEST_MULTIPLY_ADDS
        or node.terms < _FEWEST_TERMS
        or rows < _FEWEST_ROWS
    ):
        return None
    a, b = node.inputs
    window = node.window if isinstance(node, Convolution) else None
    if window and window.is_pointwise:
        a, window = a.reshape(1, rows, a.shape[-1]), None
    if window and (window.transposed or len(window.axes) != 2):
        return None
    a, b = _whole_texels(a, -1), _whole_texels(_whole_texels(b, -2), -1)
    count, width = -(-rows // _ROWS_IN_A_TILE), b.shape[-1]
    tiles = Tiles((a, b), (batch, count, width), "float32", window)
    filled = [TileRow((tiles,), tiles.shape, "float32", row) for row in range(_ROWS_IN_A_TILE)]
    joined = join(filled, 2).reshape(batch, count * _ROWS_IN_A_TILE, width)
    return joined if joined.size == node.size else narrow(narrow(joined, 1, 0, rows), 2, 0, columns)


def _whole_texels(x: Node, axis: int) -> Node:
    return pad_axis(x, axis, 0, -x.shape[axis] % LANES)
