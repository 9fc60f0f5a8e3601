"""What a recipe says of an ONNX node, and the arguments that this comes to."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from playground.core.errors import InvalidInputError
from playground.core.graph import DType
from playground.sources.generator.draft import FLOAT, NULL, Draft, Value, recipe
from playground.tensor.onnx import NODES, result_elements
from playground.tensor.ops.registry import ONNX_PREFIX

# By op, the oldest opset that its recipe is written for.
FIRST_OPSETS: dict[str, int] = {}


@dataclass(frozen=True)
class Input:
    """A new tensor. Ints are otherwise int32, since the GPU providers leave int64 to the CPU."""

    value: Value
    element: str | None = None
    is_weight: bool = True


class Node:
    """An input or an attribute that is None is left out."""

    def __init__(self, *inputs: Any, outputs: int = 1, **attributes: Any) -> None:
        self.inputs, self.outputs = list(inputs), outputs
        self.attributes = {name: value for name, value in attributes.items() if value is not None}

    def moved(self, d: Draft, since: int, **settings: Any) -> "Node":
        """With these settings, which were attributes until that opset, and are inputs from it."""
        if d.taste.opset >= since:
            return Node(*self.inputs, *settings.values(), outputs=self.outputs, **self.attributes)
        return Node(*self.inputs, outputs=self.outputs, **self.attributes, **settings)


NodeRecipe: TypeAlias = Callable[[Draft, Value], Node]
Writer = TypeVar("Writer", bound=NodeRecipe)


def node(
    op_types: str,
    ranks: tuple[int, int] = (0, 6),
    dtypes: tuple[DType, ...] = FLOAT,
    since: int = 1,
) -> Callable[[Writer], Writer]:
    def register(write: Writer) -> Writer:
        for op in (ONNX_PREFIX + op_type for op_type in op_types.split()):
            FIRST_OPSETS[op] = since
            recipe(op, ranks, dtypes)(functools.partial(_arguments, op, write))
        return write

    return register


def weight(d: Draft, shape: Sequence[int], dtype: DType = "float32") -> Input:
    return Input(d.tensor(shape, dtype), is_weight=d.flag(0.8))


def indices(d: Draft, shape: Sequence[int], length: int) -> Input:
    return Input(d.uniform(shape, d.pick(0, 0, -length), length, "int32"), "int64")


def switch(d: Draft) -> int | None:
    return d.random.choice((None, 0, 1, 1))


def _arguments(op: str, write: NodeRecipe, d: Draft, x: Value) -> list[object]:
    if _element(d, x) != x.dtype:
        raise InvalidInputError("recipes are written for the plain types")
    written = write(d, x)
    given = written.inputs
    while given[-1] is None:
        given.pop()
    inputs = [each.value if isinstance(each, Input) else each for each in given]
    assumed = NODES[op].assumed_elements(inputs)
    types = tuple(
        (isinstance(each, Input) and each.element)
        or (_element(d, plain) if isinstance(plain, Value) else element)
        for each, plain, element in zip(given, inputs, assumed, strict=True)
    )
    weights = [at for at, each in enumerate(given) if isinstance(each, Input) and each.is_weight]
    form: dict[str, object] = {"opset": d.taste.opset}
    form |= {"outputs": written.outputs} if written.outputs != 1 else {}
    form |= {"types": types} if types != assumed else {}
    form |= {"weights": weights} if weights else {}
    return [[NULL if each is None else each for each in inputs], written.attributes, form]


def _element(d: Draft, x: Value) -> str:
    maker = next(call for _, call in d.steps if x in call.results)
    if maker.op.startswith(ONNX_PREFIX):
        return result_elements(maker)[maker.results.index(x)]
    return x.dtype
