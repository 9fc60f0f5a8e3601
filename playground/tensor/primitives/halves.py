"""float16 tensors among float32 ones, in textures of any format."""

from playground.tensor.primitives.elementwise import Function, mapped
from playground.tensor.primitives.estimate import as_halves
from playground.tensor.primitives.node import Node

_TO_HALF = Function("rounded", as_halves, "nearestHalf({0})")


def to_halves(x: Node) -> Node:
    return mapped(_TO_HALF, x.dtype, x) if x.dtype == "float32" and x.size else x
