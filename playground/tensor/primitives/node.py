"""A symbolic tensor: one primitive applied to other nodes."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, TypeAlias

from playground.core.graph import Array, DType, Shape
from playground.core.traversal import inputs_first
from playground.tensor.primitives.estimate import Bound, Estimate, Rounding, magnitudes
from playground.tensor.primitives.kernel import Kernel

Operand: TypeAlias = "Node | float"
Span: TypeAlias = tuple[int, int]
# A range along each axis.
Box: TypeAlias = tuple[range, ...]


def _operator(name: str, *, flipped: bool = False) -> Callable[["Node", Operand], "Node"]:
    def operate(node: "Node", other: Operand) -> "Node":
        from playground.tensor.primitives import arithmetic

        function: Callable[[Operand, Operand], Node] = getattr(arithmetic, name)
        return function(other, node) if flipped else function(node, other)

    return operate


def shape_of(box: Box) -> Shape:
    return tuple(map(len, box))


def rows_of(span: Span, written: int, read: int) -> Span:
    """Where each row of `written` elements of a result depends on one of `read` in an input."""
    return span[0] // written * read, -(-span[1] // written) * read


@dataclass(frozen=True)
class Partition:
    """Says that a result is the `fold` of the results over parts of these inputs."""

    inputs: tuple[int, ...]
    fold: str = "sum"


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    inputs: tuple["Node", ...]
    shape: Shape
    dtype: DType

    # Whether the result is new numbers, which storage rounds, rather than moved ones.
    rounds: ClassVar[bool] = True

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def rank(self) -> int:
        return len(self.shape)

    def compute(self, inputs: Sequence[Array]) -> Array:
        """The reference, in float64 and in any shape of the right size."""
        raise NotImplementedError

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        """How far the GPU may be from `value`. By default, errors move as the values do."""
        if all(estimate.exact for estimate in inputs):
            return 0.0
        return self.compute([estimate.errors for estimate in inputs])

    @property
    def takes_float32(self) -> bool:
        """Whether `compute` and `error` need no float64 copy of a tensor. Moved values stay so."""
        return False

    @property
    def cut_axes(self) -> int:
        """Along how many leading axes `cut` can cut."""
        return 0

    def cut(self, box: Box) -> "Node":
        """That part of the result, from slices of the inputs."""
        raise NotImplementedError

    @property
    def ulps(self) -> float:
        """An error in proportion to the result, on top of `error`."""
        return 0.0

    def peak(self, inputs: Sequence[Array], value: Array) -> Array:
        """For each element, the largest magnitude that some order of the work forms on the way."""
        return magnitudes(value)

    def kernel(self, *, baked: bool) -> Kernel:
        """Only a `baked` kernel may take a form that depends on the sizes."""
        raise NotImplementedError

    def expand(self) -> "Node | None":
        """The same result from simpler nodes, where one kernel cannot give it."""
        return None

    @property
    def turns(self) -> int:
        """How often the kernel's loops turn for one element."""
        return 0

    @property
    def targets(self) -> int:
        """How many textures one draw fills."""
        return 1

    @property
    def row_length(self) -> int | None:
        """If given: in rows of this many elements, neighbouring fragments read the same texels."""
        return None

    @property
    def multiply_adds(self) -> int:
        return self.size * self.turns

    @property
    def reads_once(self) -> bool:
        """Whether no input element is read twice, so that inputs can be computed in place."""
        return False

    def reach(self, span: Span) -> list[Span]:
        """The range of each input that a range of the result depends on."""
        return [(0, node.size) for node in self.inputs]

    @property
    def partition(self) -> Partition | None:
        return None

    def reshape(self, *shape: int) -> "Node":
        if math.prod(shape) != self.size:
            raise ValueError(f"cannot reshape {self.shape} to {shape}")
        return self if shape == self.shape else Reshape((self.base,), shape, self.dtype)

    @property
    def base(self) -> "Node":
        """This node, or the one that it is a reshape of."""
        return self

    __add__, __radd__ = _operator("add"), _operator("add", flipped=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", flipped=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", flipped=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", flipped=True)
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("less", flipped=True), _operator("less_equal", flipped=True)
    __and__, __or__ = _operator("logical_and"), _operator("logical_or")

    def __neg__(self) -> "Node":
        return self * -1


@dataclass(frozen=True, eq=False, repr=False)
class Input(Node):
    """A tensor that an earlier step made."""

    tensor: int
    # The parameter that it was passed as.
    label: str
    # The first of its elements, for a block that has only some.
    start: int = 0

    rounds = False


@dataclass(frozen=True, eq=False, repr=False)
class Reshape(Node):
    """Free on the GPU: elements lie in row-major order whatever the shape."""

    rounds = False

    @property
    def base(self) -> Node:
        return self.inputs[0].base

    @property
    def takes_float32(self) -> bool:
        return True

    def compute(self, inputs: Sequence[Array]) -> Array:
        return inputs[0]


def in_order(roots: Iterable[Node]) -> list[Node]:
    return inputs_first(roots, lambda node: node.inputs)
