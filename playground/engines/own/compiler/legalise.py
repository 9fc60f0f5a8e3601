"""Rewrites nodes until each one is a single kernel whose inputs fit the texture units."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from playground.core.errors import DeviceLimitError
from playground.core.kinds import FindingKind
from playground.core.traversal import inputs_first
from playground.engines.own.compiler.target import Target
from playground.tensor.primitives.arithmetic import cast
from playground.tensor.primitives.concat import Concat
from playground.tensor.primitives.folds import FOLDS, SUM
from playground.tensor.primitives.kernel import MAX_TURNS, Kernel
from playground.tensor.primitives.node import Node, Partition, Reshape, Span
from playground.tensor.primitives.sources import fill
from playground.tensor.primitives.tiles import tiled, with_more_fragments

_MOST_JOINED = 16


@dataclass(frozen=True, eq=False, repr=False)
class Part(Node):
    """What one pass sees of a tensor: some of its textures, and `filler` in place of the rest."""

    span: Span
    filler: float

    def reach(self, span: Span) -> list[Span]:
        return [(max(span[0], self.span[0]), min(span[1], self.span[1]))]

    def kernel(self, *, baked: bool) -> Kernel:
        return Kernel(
            "visible",
            ("x",),
            "return isVisible(index) ? x(index) : FILLER;",
            values={
                "FIRST_VISIBLE": (self.span[0], "int32"),
                "FIRST_HIDDEN": (self.span[1], "int32"),
                "FILLER": (self.filler, self.dtype),
            },
            helpers={
                "isVisible": "bool isVisible(int index) {\n"
                "return index >= FIRST_VISIBLE && index < FIRST_HIDDEN;\n}"
            },
        )


class Legaliser:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._units = target.device.texture_units
        self._legal: dict[Node, Node] = {}

    def rewrite(self, roots: Sequence[Node]) -> list[Node]:
        for node in inputs_first(roots, lambda node: () if node in self._legal else node.inputs):
            if node not in self._legal:
                inputs = tuple(self._legal[child] for child in node.inputs)
                legal = self._one(node if inputs == node.inputs else replace(node, inputs=inputs))
                self._legal[node] = self._legal[legal] = legal
        return [self._legal[root] for root in roots]

    def _one(self, node: Node) -> Node:
        if not node.size:
            return fill(node.shape, 0, node.dtype)
        if simpler := node.expand() or self._within_units(node) or self._tiled(node):
            return self.rewrite([simpler.reshape(*node.shape)])[0]
        self._check(node)
        return node

    def _tiled(self, node: Node) -> Node | None:
        rows = self._target.tile_rows(node.multiply_adds)
        if rows == 1:
            return None
        split = with_more_fragments(node) if self._target.bakes(node.multiply_adds) else None
        if not (faster := split or tiled(node, rows)):
            return None
        used = inputs_first([faster], lambda each: () if each in self._legal else each.inputs)
        return faster if all(self._target.layout(each).slices == 1 for each in used) else None

    def _check(self, node: Node) -> None:
        bits = self._target.device.int_bits
        if node.size >= 2 ** (bits - 1):
            message = f"{node.size} elements cannot be indexed with the device's {bits}-bit ints"
            raise DeviceLimitError(message, FindingKind.INT_RANGE)
        if node.turns > MAX_TURNS:
            message = f"each element takes {node.turns} loop turns, and a shader gets {MAX_TURNS}"
            raise DeviceLimitError(message, FindingKind.LOOP_LENGTH)

    def _within_units(self, node: Node) -> Node | None:
        if isinstance(node, Reshape | Part) or not node.inputs:
            return None
        needs = [self._target.layout(child.base).slices for child in node.inputs]
        if sum(needs) > self._units:
            needs = self._textures_read(node)
        if isinstance(node, Concat) and len(needs) > 2:
            most = min(self._units, _MOST_JOINED)
            if len(needs) > most or sum(needs) > self._units:
                return node.in_groups(most if len(needs) > most else 2)
        if sum(needs) > self._units and node.partition:
            return self._in_passes(node, node.partition, needs)
        return None

    def _textures_read(self, node: Node) -> list[int]:
        """For each input, the most textures that a draw to one of the result's would bind."""
        outputs = self._target.layout(node), self._target.layout(node, result=True)
        reaches = [node.reach(out.span(at)) for out in outputs for at in range(out.slices)]
        return [
            max(self._textures_holding(child.base, reach[number]) for reach in reaches)
            for number, child in enumerate(node.inputs)
        ]

    def _textures_holding(self, node: Node, span: Span) -> int:
        if isinstance(node, Part):
            node, span = node.inputs[0].base, node.reach(span)[0]
        return len(self._target.layout(node).covering(span)) if node.size else 0

    def _in_passes(self, node: Node, partition: Partition, needs: list[int]) -> Node | None:
        others = sum(need for number, need in enumerate(needs) if number not in partition.inputs)
        share = (self._units - others) // len(partition.inputs)
        if share < 1:
            return None
        fold = FOLDS[partition.fold]
        # Minus zero is the one float that leaves every sum as it is.
        filler = -0.0 if fold is SUM else fold.identity(node.dtype)
        choices = [
            self._parts(child, share, filler) if number in partition.inputs else [child]
            for number, child in enumerate(node.inputs)
        ]
        passes: list[Node] = [replace(node, inputs=each) for each in itertools.product(*choices)]
        return cast(functools.reduce(fold.combine, passes), node.dtype)

    def _parts(self, node: Node, share: int, filler: float) -> list[Node]:
        layout = self._target.layout(node.base)
        if layout.slices <= share:
            return [node]
        return [
            Part((node,), node.shape, node.dtype, layout.span(first, share), filler)
            for first in range(0, layout.slices, share)
        ]
