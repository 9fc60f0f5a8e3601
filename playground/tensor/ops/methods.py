"""Tensor methods that have no function of the same name and arguments."""

from playground.core.graph import DType, Tensor
from playground.tensor.ops.arguments import Bool, Int32, Raw, convert, require
from playground.tensor.ops.gathering import one_hot
from playground.tensor.ops.joining import concat, stack
from playground.tensor.ops.registry import Group
from playground.tensor.ops.shaping import reshape
from playground.tensor.primitives.arithmetic import cast, where
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.view import show

group = Group("Methods")


@group.method("flatten")
@group.method("as1D")
def flatten(x: Node) -> Node:
    return x.reshape(x.size)


@group.method("asScalar")
def as_scalar(x: Node) -> Node:
    require(x.size == 1, f"shape {show(x.shape)} does not have exactly one element")
    return x.reshape()


def _register_ranked(rank: int) -> None:
    @group.method(f"as{rank}D")
    def ranked(x: Node, *sizes: int) -> Node:
        require(len(sizes) >= rank, f"it needs {rank} sizes")
        return reshape(x, sizes[:rank])


for _rank in range(2, 6):
    _register_ranked(_rank)


@group.method("reshapeAs")
def reshape_as(x: Node, other: Node) -> Node:
    return reshape(x, other.shape)


@group.method("asType")
def as_type(x: Node, dtype: DType) -> Node:
    return cast(x, dtype)


@group.method("toFloat")
def to_float(x: Node) -> Node:
    return cast(x, "float32")


@group.method("toInt")
def to_int(x: Node) -> Node:
    return cast(x, "int32")


@group.method("toBool")
def to_bool(x: Node) -> Node:
    return cast(x, "bool")


@group.method("oneHot")
def one_hot_ints(indices: Int32, depth: int, on_value: float = 1, off_value: float = 0) -> Node:
    return one_hot(indices, depth, on_value, off_value)


@group.method("where")
def where_(x: Node, condition: Bool, otherwise: Node) -> Node:
    return where(condition, x, otherwise)


def _with(x: Node, others: Raw) -> tuple[Node, ...]:
    listed = (others,) if isinstance(others, Tensor) else others
    return (x, *convert(listed, tuple[Node, ...], "others"))


@group.method("concat")
def concat_with(x: Node, others: Raw, axis: int = 0) -> Node:
    return concat(_with(x, others), axis)


@group.method("stack")
def stack_with(x: Node, others: Raw, axis: int = 0) -> Node:
    return stack(_with(x, others), axis)
