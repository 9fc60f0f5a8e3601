"""The user's calls as written, in order. No defaults are filled in and nothing is folded."""

import enum
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

from playground.core.errors import Position

DType: TypeAlias = Literal["float32", "int32", "bool"]
Shape: TypeAlias = tuple[int, ...]
Array: TypeAlias = NDArray[Any]
Setting: TypeAlias = bool | int | float | str
Settings: TypeAlias = Mapping[str, Setting]


class Undefined(enum.Enum):
    """JavaScript's `undefined`, which selects a default where `null` (None) does not."""

    UNDEFINED = "undefined"


UNDEFINED = Undefined.UNDEFINED


@dataclass(frozen=True)
class Tensor:
    """The result of a call. Its id is unique within the Graph."""

    id: int
    shape: Shape
    dtype: DType

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True, eq=False)
class TypedArray:
    """A JavaScript typed array, such as `Float32Array`. Also holds weights and input files."""

    kind: str
    values: Array


@dataclass(frozen=True)
class Complex:
    """A complex64 tensor is a pair of real ones, here as in tf.js."""

    real: Tensor
    imag: Tensor


Argument: TypeAlias = (
    "Tensor | Complex | TypedArray | Setting | Undefined"
    " | tuple[Argument, ...] | Mapping[str, Argument] | None"
)

# How a call hands back its results: one tensor, an array of them, the two parts of a complex one,
# or an object with these keys.
Structure: TypeAlias = Literal["tensor", "array", "complex"] | tuple[str, ...]


class Witness(enum.StrEnum):
    """Who says what a step should give."""

    REFERENCE = "reference"
    CPU_BACKEND = "cpu-backend"
    EXPECT = "expect"


@dataclass(frozen=True, eq=False)
class Given:
    """Values for a recorded step's results that our reference did not compute."""

    values: tuple[Array, ...]
    # None where they are only what the step itself gave, and so judge nothing.
    by: Witness | None


@dataclass(frozen=True)
class Call:
    """One step: `tf.<op>(*args)`, or `args[0].<op>(*args[1:])` when chained.

    An op with a capital is a kernel that no function of tf.js reaches, and its arguments are the
    two objects of `tf.engine().runKernel(op, inputs, attrs)`.
    """

    op: str
    args: tuple[Argument, ...]
    results: tuple[Tensor, ...]
    position: Position
    structure: Structure = "tensor"
    chained: bool = False
    # What a random op draws from when the script passes no seed.
    seed: int = 0
    multiply_adds: int = 0
    # A recorded step that we cannot compute is opaque: `given` then stands for its results.
    is_opaque: bool = False
    given: Given | None = None
    # The graph model's node that it ends, for an engine with an executor of its own.
    node: Argument = None

    @cached_property
    def inputs(self) -> tuple[Tensor, ...]:
        return tuple(dict.fromkeys(tensors_in((self.args, self.node))))


@dataclass(frozen=True)
class SetFlag:
    name: str
    value: Setting
    position: Position


@dataclass(frozen=True)
class SetBackend:
    name: str
    position: Position


@dataclass(frozen=True)
class Read:
    """`print`, `dataSync` and their kin. Kept because a read can hide a fault in tf.js."""

    tensor: Tensor
    method: str
    position: Position


@dataclass(frozen=True)
class Dispose:
    """Frees textures, which tf.js then reuses. Also stands for the end of a `tf.tidy`."""

    tensors: tuple[Tensor, ...]
    position: Position


Statement: TypeAlias = Call | SetFlag | SetBackend | Read | Dispose


@dataclass(frozen=True)
class Graph:
    statements: tuple[Statement, ...]
    # A name for every tensor, by id, to show to the user.
    names: Mapping[int, str]
    # The tensors whose values a report lists.
    outputs: Mapping[str, Tensor]
    # Whether these are the kernels that a program ran, and not a script's calls.
    is_recorded: bool = False

    @cached_property
    def steps(self) -> tuple[Call, ...]:
        """Everywhere else, a step is an index into this."""
        return tuple(statement for statement in self.statements if isinstance(statement, Call))

    @cached_property
    def last_use(self) -> Mapping[int, int]:
        """For each tensor id, the last step that makes or reads it."""
        return {
            tensor.id: step
            for step, call in enumerate(self.steps)
            for tensor in (*call.inputs, *call.results)
        }

    def dead_after(self, step: int) -> list[Tensor]:
        call = self.steps[step]
        return [t for t in (*call.inputs, *call.results) if self.last_use[t.id] == step]


def tensors_in(argument: Argument) -> Iterator[Tensor]:
    if isinstance(argument, Tensor):
        yield argument
    elif isinstance(argument, Complex):
        yield from (argument.real, argument.imag)
    elif isinstance(argument, tuple | Mapping):
        for item in argument if isinstance(argument, tuple) else argument.values():
            if not isinstance(item, int | float):
                yield from tensors_in(item)
