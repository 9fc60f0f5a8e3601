"""Decides which nodes get a texture. The others are computed inside their readers' shaders."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from playground.core.traversal import inputs_first
from playground.engines.own.compiler.legalise import Part
from playground.tensor.primitives.elementwise import Map
from playground.tensor.primitives.kernel import MAX_TURNS
from playground.tensor.primitives.node import Input, Node
from playground.tensor.primitives.sources import Fill, Iota, Upload
from playground.tensor.primitives.tiles import TileRow, Tiles
from playground.tensor.primitives.view import View

_MOST_NODES_IN_A_SHADER = 48


def sources(node: Node) -> list[Node]:
    """The node's inputs, with reshapes seen through."""
    return [child.base for child in node.inputs]


@dataclass
class _Shader:
    nodes: int = 0
    turns: int = 0


@dataclass(frozen=True)
class _Place:
    """Where in a shader a node is computed."""

    shader: _Shader
    # The last map of the straight-line formula that this node is part of, or the node itself.
    formula: Node
    # Whether each of its elements is computed just once.
    once: bool = True
    # Whether only maps lie between it and the shader's result.
    outermost: bool = True


def stored_nodes(roots: Sequence[Node], *, fuse: bool) -> list[Node]:
    """In the order to make them."""
    nodes = inputs_first(roots, sources)
    readers: dict[Node, list[Node]] = defaultdict(list)
    for node in nodes:
        for source in dict.fromkeys(sources(node)):
            readers[source].append(node)
    places: dict[Node, _Place] = {}
    stored = set(roots)
    for node in reversed(nodes):
        place = None
        if node not in stored and not isinstance(node, Input | Upload | Tiles | TileRow):
            if isinstance(node, Fill | Iota | Part):
                place = _Place(_Shader(), node, once=False)
            elif fuse:
                place = _place_inside(node, readers[node], places)
        if place is None:
            stored.add(node)
            place = _Place(_Shader(), node)
        place.shader.nodes += 1
        place.shader.turns += node.turns
        places[node] = place
    return [node for node in nodes if node in stored]


def _place_inside(node: Node, readers: list[Node], places: dict[Node, _Place]) -> _Place | None:
    reader, place = readers[0], places[readers[0]]
    if place.shader.nodes >= _MOST_NODES_IN_A_SHADER:
        return None
    in_formula = all(isinstance(r, Map) and places[r].formula is place.formula for r in readers)
    if isinstance(node, Map) and in_formula:
        return place
    once = place.once and reader.reads_once and (in_formula or len(readers) == 1)
    outermost = place.outermost and in_formula
    if isinstance(node, View):
        # Index arithmetic is cheaper than a texture, except in a loop that repeats it.
        fits = all(other.reads_once or not other.turns for other in readers)
    elif node.turns:
        fits = outermost and place.shader.turns + node.turns <= MAX_TURNS
    else:
        fits = once or (isinstance(node, Map) and node.is_recomputed)
    return _Place(place.shader, node, once, outermost) if fits else None
