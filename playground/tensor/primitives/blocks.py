"""Cuts a large node into blocks, so that its reference needs no float64 array of its whole size."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from playground.tensor.primitives.concat import join
from playground.tensor.primitives.elementwise import Map
from playground.tensor.primitives.node import Box, Input, Node, Span, in_order
from playground.tensor.primitives.sources import Fill
from playground.tensor.primitives.view import View, narrow

BLOCK_ELEMENTS = 2**20
# Joining the blocks takes time, which a smaller step is spared.
_FEWEST_BLOCKS = 4
# Cutting recurses, and no op that is made of more nodes is of any use at such a size.
_MOST_NODES = 200
# A block may compute this many times its share of a node. Past that, the node is computed once.
_SLACK = 4


@dataclass(frozen=True)
class Blocks:
    # Their elements, one after another, are those of the node.
    pieces: list[Node]
    # What they read, but do not compute.
    wholes: list[Node]


def block_count(nodes: list[Node]) -> int:
    largest = max((node.size for node in nodes), default=0)
    is_worth = largest > _FEWEST_BLOCKS * BLOCK_ELEMENTS and len(nodes) <= _MOST_NODES
    return largest // BLOCK_ELEMENTS if is_worth else 1


def blocks_for(node: Node) -> Blocks:
    nodes = in_order([node])
    if node.size and (count := block_count(nodes)) > 1:
        cutter, step = _Cutter(set(nodes), count), -(-node.size // count)
        starts = range(0, node.size, step)
        pieces = [cutter.piece(node, (start, min(start + step, node.size))) for start in starts]
        if node not in cutter.wholes:
            return Blocks(pieces, list(cutter.wholes))
    return Blocks([node], list(node.inputs))


class _Cutter:
    def __init__(self, originals: set[Node], count: int) -> None:
        self._originals, self._count = originals, count
        self.wholes: dict[Node, None] = {}
        # What two readers share stays shared.
        self._pieces: dict[tuple[Node, Span], Node] = {}

    def piece(self, node: Node, span: Span) -> Node:
        """A flat node with that range of the elements."""
        if (node.base, span) not in self._pieces:
            self._pieces[node.base, span] = self._new_piece(node.base, span)
        return self._pieces[node.base, span]

    def _new_piece(self, node: Node, span: Span) -> Node:
        size = span[1] - span[0]
        if isinstance(node, Input):
            return replace(node, shape=(size,), start=span[0])
        if isinstance(node, Fill):
            return replace(node, shape=(size,))
        if isinstance(node, Map):
            return replace(
                node, shape=(size,), inputs=tuple(self.piece(x, span) for x in node.inputs)
            )
        rows = (math.prod(node.shape[axes:]) for axes in range(1, node.cut_axes + 1))
        axis, row = next(
            (each for each in enumerate(rows) if self._is_share(each[1], node)), (0, 0)
        )
        if not row:
            return narrow(self._whole(node).reshape(node.size), 0, *span)
        first, last = span[0] // row, -(-span[1] // row)
        parts = [self._localised(node.cut(box)) for box in _boxes(node, axis, first, last)]
        joined = join([part.reshape(part.size) for part in parts], 0)
        start = span[0] - first * row
        return joined if joined.size == size else narrow(joined, 0, start, start + size)

    def _localised(self, node: Node) -> Node:
        """With pieces in place of the original nodes that it slices."""
        if node in self._originals:
            return self._whole(node)
        if isinstance(node, View):
            (x,), (reach,) = node.inputs, node.reach((0, node.size))
            if x in self._originals and self._is_share(reach[1] - reach[0], x):
                return replace(node, inputs=(self.piece(x, reach),), offset=node.offset - reach[0])
        return replace(node, inputs=tuple(map(self._localised, node.inputs)))

    def _is_share(self, elements: int, node: Node) -> bool:
        return elements * self._count <= _SLACK * node.size

    def _whole(self, node: Node) -> Node:
        self.wholes[node.base] = None
        return node


def _boxes(node: Node, axis: int, first: int, last: int) -> Iterator[Box]:
    """They hold these rows, which are counted over the axes up to and with `axis`."""
    length, rest = node.shape[axis], [range(each) for each in node.shape[axis + 1 :]]
    edges = [first, *range((first // length + 1) * length, last, length), last]
    for start, stop in itertools.pairwise(edges):
        *outer, row = map(int, np.unravel_index(start, node.shape[: axis + 1]))
        yield (*(range(at, at + 1) for at in outer), range(row, row + stop - start), *rest)
