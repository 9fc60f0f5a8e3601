"""A node with its operands, as the translations of node types see it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Argument, DType, Tensor
from playground.sources.models.topology import ModelNode
from playground.sources.models.writer import GraphWriter

Results: TypeAlias = Tensor | Sequence[Tensor]
Translation: TypeAlias = Callable[["Layer"], Results]

# By TensorFlow's name of the node type. Each makes the calls that tf.js's executor makes for it.
TRANSLATIONS: dict[str, Translation] = {}

_REQUIRED = object()


class UnsupportedError(Exception):
    """The node is sound, but we cannot run it. The message completes "left out, because"."""


def translates(node_types: str) -> Callable[[Translation], Translation]:
    def register(translation: Translation) -> Translation:
        TRANSLATIONS.update(dict.fromkeys(node_types.split(), translation))
        return translation

    return register


@dataclass(frozen=True)
class Layer:
    node: ModelNode
    operands: tuple[Tensor, ...]
    writer: GraphWriter

    def __getitem__(self, index: int) -> Tensor:
        if not -len(self.operands) <= index < len(self.operands):
            raise InvalidInputError(f"it has too few inputs ({len(self.operands)})")
        return self.operands[index]

    def get(self, name: str, default: Any = _REQUIRED) -> Any:
        """An attribute. An empty list counts as absent."""
        value = self.node.attributes.get(name)
        if value not in (None, ()):
            return value
        if default is _REQUIRED:
            raise InvalidInputError(f"it lacks the attribute {name}")
        return default

    def dtype(self, name: str, default: DType = "float32") -> DType:
        dtype: DType | None = self.node.attributes.get(name, default)
        if dtype is None:
            raise UnsupportedError("strings and complex numbers are not supported")
        return dtype

    def value(self, index: int) -> Any:
        """An operand that tf.js takes as a number or as nested arrays."""
        values = self.writer.known.get(self[index].id)
        if values is None:
            raise UnsupportedError("a size or other setting of it depends on the data")
        return _frozen(values.tolist())

    def number(self, index: int) -> Any:
        """The first of an operand's values, whatever its rank."""
        return self.numbers(index)[0]

    def numbers(self, index: int) -> tuple[Any, ...]:
        return tuple(np.ravel(self.value(index)).tolist())

    def constant(self, values: Any, dtype: DType = "int32") -> Tensor:
        return self.writer.constant(np.array(values, dtype), self.node.name)

    def call(self, op: str, *args: Argument) -> Tensor:
        return self.call_many(op, *args)[0]

    def call_many(self, op: str, *args: Argument) -> tuple[Tensor, ...]:
        return self.writer.call(op, args, self.node.name)

    def cast(self, tensor: Tensor, dtype: DType) -> Tensor:
        return tensor if tensor.dtype == dtype else self.call("cast", tensor, dtype)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
