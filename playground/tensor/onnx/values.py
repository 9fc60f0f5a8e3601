"""Symbolic tensors that remember the calls of tf.js that made them.

So an op of ONNX is written once: its primitives give the reference, one bound for the whole node
and our shaders, and its calls run on tf.js.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from playground.core.graph import Array, DType, Shape, Structure, Tensor, TypedArray
from playground.tensor.ops.lowering import flatten
from playground.tensor.ops.registry import FUNCTIONS
from playground.tensor.primitives import bounds
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.sources import as_dtype
from playground.tensor.primitives.view import broadcast_shapes

Term: TypeAlias = "Value | float"

# On WebGL, tf.js cannot pad, reverse or select at a higher rank.
TFJS_RANK = 4


@dataclass(frozen=True, eq=False)
class Invocation:
    """`tf.<op>(*args)`, with values among the arguments."""

    op: str
    args: tuple[Any, ...]
    nodes: tuple[Node, ...]
    structure: Structure


def _operator(op: str, *, flipped: bool = False) -> Callable[["Value", Term], "Value"]:
    def operate(value: "Value", other: Term) -> "Value":
        other = value.like(other)
        return call(op, other, value) if flipped else call(op, value, other)

    return operate


@dataclass(frozen=True, eq=False)
class Value:
    node: Node
    origin: Tensor | Invocation
    # Which of the invocation's results it is.
    number: int = 0
    # Its type in ONNX. Only a node's inputs have one, and results that do not take an input's.
    element: str = ""

    @property
    def shape(self) -> Shape:
        return self.node.shape

    @property
    def rank(self) -> int:
        return self.node.rank

    @property
    def size(self) -> int:
        return self.node.size

    @property
    def dtype(self) -> DType:
        return self.node.dtype

    def typed(self, element: str) -> "Value":
        return replace(self, element=element)

    def like(self, term: Term) -> Term:
        """In tf.js a plain number is a float, and would make one of an int."""
        if isinstance(term, Value) or self.dtype == "float32":
            return term
        return tf.fill((), term, self.dtype)

    def plus(self, term: "Value | None") -> "Value":
        """With an optional input added."""
        return self + term if term else self

    def cast(self, dtype: DType) -> "Value":
        return self if self.dtype == dtype else tf.cast(self, dtype)

    def reshape(self, *shape: int) -> "Value":
        return self if shape == self.shape else tf.reshape(self, shape)

    def around(self, first: int, last: int) -> "Value":
        """As [outer, length, inner], where the axes from `first` to `last` make the length."""
        parts = self.shape[:first], self.shape[first : last + 1], self.shape[last + 1 :]
        return self.reshape(*map(math.prod, parts))

    def in_place_of(self, x: "Value", axis: int) -> "Value":
        """Undoes `x.around(axis, axis)`, for a result whose length may differ."""
        return self.reshape(*x.shape[:axis], self.shape[1], *x.shape[axis + 1 :])

    def reverse(self, axis: int) -> "Value":
        return tf.reverse(self.around(axis, axis), 1).in_place_of(self, axis)

    def along(self, axis: int, rank: int) -> "Value":
        """A vector, shaped so as to broadcast along this axis."""
        return self.reshape(self.size, *[1] * (rank - 1 - axis))

    def transpose(self, *order: int) -> "Value":
        long_axes = [axis for axis in order if self.shape[axis] != 1]
        if long_axes == sorted(long_axes):
            return self.reshape(*(self.shape[axis] for axis in order))
        return tf.transpose(self, order)

    def move_axis(self, source: int, destination: int) -> "Value":
        order = [axis for axis in range(self.rank) if axis != source % self.rank]
        order.insert(destination % self.rank, source % self.rank)
        return self.transpose(*order)

    def broadcast(self, shape: Shape) -> "Value":
        return self if shape == self.shape else tf.broadcastTo(self, shape)

    def narrow(self, axis: int, start: int, stop: int) -> "Value":
        axis %= self.rank
        if (start, stop) == (0, self.shape[axis]):
            return self
        sizes = (*self.shape[:axis], stop - start, *self.shape[axis + 1 :])
        return tf.slice(self, tuple(start * (at == axis) for at in range(self.rank)), sizes)

    def split(self, count: int, axis: int) -> Sequence["Value"]:
        return call_many("split", self, count, axis) if count > 1 else [self]

    def single(self) -> "Value":
        """Rounded to float32 in the reference too, where that decides a tie."""
        return replace(self, node=bounds.single(self.node))

    def doubted(self, share: float, of: "Value | None" = None) -> "Value":
        """Adds to the bound a share of these sizes, or of 1."""
        return replace(self, node=bounds.doubted(self.node, (of or tf.ones(())).node, share))

    def capped(self, most: float) -> "Value":
        """Holds the bound to this share of each magnitude, or of 1."""
        return replace(self, node=bounds.capped(self.node, most))

    __add__, __radd__ = _operator("add"), _operator("add", flipped=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", flipped=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", flipped=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", flipped=True)
    __floordiv__, __mod__ = _operator("floorDiv"), _operator("mod")
    __lt__, __le__ = _operator("less"), _operator("lessEqual")
    __gt__, __ge__ = _operator("greater"), _operator("greaterEqual")
    __and__, __or__ = _operator("logicalAnd"), _operator("logicalOr")
    equals, at_least, at_most = _operator("equal"), _operator("maximum"), _operator("minimum")

    def __neg__(self) -> "Value":
        return tf.neg(self)


def with_values_as(convert: Callable[[Value], Any], argument: Any) -> Any:
    if isinstance(argument, tuple):
        return tuple(with_values_as(convert, item) for item in argument)
    return convert(argument) if isinstance(argument, Value) else argument


def call_many(op: str, *args: Any) -> list[Value]:
    nodes, structure = flatten(FUNCTIONS[op].apply(with_values_as(lambda x: x.node, args)))
    invocation = Invocation(op, args, nodes, structure)
    return [Value(node, invocation, number) for number, node in enumerate(nodes)]


def call(op: str, *args: Any) -> Value:
    return call_many(op, *args)[0]


class _Functions:
    def __getattr__(self, op: str) -> Callable[..., Value]:
        return lambda *args: call(op, *args)


tf = _Functions()


def constant(values: Array | Sequence[float], dtype: DType = "float32") -> Value:
    data = as_dtype(np.asarray(values), dtype)
    if data.size == 1:
        return tf.fill(data.shape, data.item(), dtype)
    kind = {"float32": "Float32Array", "int32": "Int32Array", "bool": "Uint8Array"}[dtype]
    flat = data.ravel().astype(np.uint8) if dtype == "bool" else data.ravel()
    return tf.tensor(TypedArray(kind, flat), data.shape, dtype)


def positions(length: int) -> Value:
    return constant(np.arange(length), "int32")


def where(condition: Value, chosen: Term, otherwise: Term) -> Value:
    model = next((term for term in (chosen, otherwise) if isinstance(term, Value)), None)
    if model:
        chosen, otherwise = model.like(chosen), model.like(otherwise)
    terms = condition, chosen, otherwise
    shape = broadcast_shapes(*(term.shape for term in terms if isinstance(term, Value)))
    if len(shape) <= TFJS_RANK:
        return tf.where(*terms)
    flat = (x.broadcast(shape).reshape(-1) if isinstance(x, Value) else x for x in terms)
    return tf.where(*flat).reshape(*shape)


def concat(parts: Sequence[Value], axis: int) -> Value:
    return tf.concat(tuple(parts), axis) if len(parts) > 1 else parts[0]
