"""A Graph being built, and the random choices that go into it."""

import contextlib
import itertools
import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from playground.core.errors import InvalidInputError, Position
from playground.core.graph import UNDEFINED, Argument, Call, DType, Graph, Shape, Tensor
from playground.sources.script import print_graph
from playground.sources.script.builder import results_by_path
from playground.sources.script.literals import number
from playground.tensor.ops import FUNCTIONS, METHODS, infer
from playground.tensor.ops.registry import ONNX_PREFIX

FLOAT: tuple[DType, ...] = ("float32",)
NUMERIC: tuple[DType, ...] = ("float32", "float32", "int32")
ANY: tuple[DType, ...] = ("float32", "float32", "float32", "int32", "int32", "bool")
# Among arguments, None is one that is left out, and this is `null`.
NULL = object()

_SIZES = (1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 8, 9, 12, 13, 16, 17)
_SPECIAL_FLOATS = (math.nan, math.inf, -math.inf, 0.0, -0.0, 1, -1, 0.5, -2.5, 1e4, -1e9, 1e-9, 89)
_SPECIAL_INTS = (0, -1, 2049, 2**24 + 1, -(2**24) - 3, 2**31 - 1, -(2**31))
_MOST_WRITTEN_OUT = 64
_ATTEMPTS, _ATTEMPTS_ON_THE_LAST = 50, 3
_NOWHERE = Position(1, 1)
_MOST_MULTIPLY_ADDS = 10**7


@dataclass(frozen=True)
class Taste:
    """What kind of scripts to write."""

    most_elements: int = 600
    # Lengths that one axis of a tensor sometimes has, such as those around a device's limits.
    long_sizes: tuple[int, ...] = (33, 130, 257)
    long: float = 0.15
    # How often a tensor holds NaN, infinities or huge values; and how often an axis is empty.
    special: float = 0.15
    empty: float = 0.02
    # Write all values out, so that tf.js alone gets the same ones.
    literal: bool = False
    # Let two updates go to one place, where it is left open which of them stays.
    races: bool = True
    # That of all its ONNX steps.
    opset: int = 21


@dataclass(frozen=True)
class Value(Tensor):
    @property
    def rank(self) -> int:
        return len(self.shape)


# Given a draft and a first tensor, all of a call's arguments.
Arguments: TypeAlias = Callable[["Draft", Value], Sequence[Any]]
Writer = TypeVar("Writer", bound=Arguments)


@dataclass(frozen=True)
class Recipe:
    arguments: Arguments
    ranks: range
    dtypes: tuple[DType, ...]


# By op name; a method that is no function has a leading dot.
RECIPES: dict[str, Recipe] = {}
ONNX_RECIPES: dict[str, Recipe] = {}


def recipes_with(op: str) -> dict[str, Recipe]:
    return ONNX_RECIPES if op.startswith(ONNX_PREFIX) else RECIPES


def recipe(
    names: str, ranks: tuple[int, int] = (0, 8), dtypes: tuple[DType, ...] = ANY
) -> Callable[[Writer], Writer]:
    def register(arguments: Writer) -> Writer:
        for name in names.split():
            recipes_with(name)[name] = Recipe(arguments, range(ranks[0], ranks[1] + 1), dtypes)
        return arguments

    return register


def with_length(shape: Sequence[int], axis: int, length: int) -> list[int]:
    changed = list(shape)
    changed[axis] = length
    return changed


def _argument(value: Any) -> Argument:
    """As the parser would give it."""
    if value is NULL:
        return None
    if isinstance(value, list | tuple):
        return tuple(map(_argument, value))
    if isinstance(value, Mapping):
        return {key: _argument(item) for key, item in value.items()}
    return number(value) if isinstance(value, float) else UNDEFINED if value is None else value


class Draft:
    def __init__(self, seed: int | str, taste: Taste) -> None:
        self.random, self.taste = random.Random(seed), taste
        # Each with its variable. An operand has none of its own, and is numbered.
        self.steps: list[tuple[str | None, Call]] = []
        self._ids = itertools.count()

    def pick(self, *choices: Any) -> Any:
        return self.random.choice(choices)

    def flag(self, chance: float = 0.5) -> bool:
        return self.random.random() < chance

    def between(self, low: int, high: int) -> int:
        return self.random.randint(low, max(low, high))

    def size(self) -> int:
        return 0 if self.flag(self.taste.empty) else self.random.choice(_SIZES)

    def shape(self, rank: int) -> Shape:
        shape = [self.size() for _ in range(rank)]
        long = self.random.randrange(rank) if rank and self.flag(self.taste.long) else None
        if long is not None:
            shape[long] = self.random.choice(self.taste.long_sizes)
        # A long axis leaves room for a few columns: strides matter as much as lengths.
        room = max(self.taste.most_elements, 0 if long is None else 3 * shape[long])
        while math.prod(shape) > room:
            others = [axis for axis in range(rank) if axis != long and shape[axis] > 1]
            if not others:
                break
            axis = self.random.choice(others)
            shape[axis] = shape[axis] // 2
        return tuple(shape)

    def axis(self, x: Value) -> int:
        return self.between(-x.rank, x.rank - 1)

    def axes(self, x: Value) -> Any:
        if not x.rank or self.flag(0.2):
            return None
        return self.pick(self.axis(x), self.random.sample(range(x.rank), self.between(1, x.rank)))

    def equation(self, x: Value, extra: Mapping[str, int]) -> tuple[str, list[Value]]:
        """For an einsum of x and perhaps one more tensor, which may have these labels too."""
        left = "ijklm"[: x.rank]
        sizes = {**dict(zip(left, x.shape, strict=True)), **extra}
        right = self.random.sample(list(sizes), self.between(0, min(len(sizes), 3)))
        labels = sorted({*left, *right})
        result = "".join(self.random.sample(labels, self.between(0, len(labels))))
        if not right:
            return f"{left}->{result}", [x]
        other = self.tensor([sizes[label] for label in right])
        return f"{left},{''.join(right)}->{result}", [x, other]

    def broadcastable(self, shape: Shape) -> Shape:
        if self.flag(0.4):
            return shape
        return tuple(
            self.pick(1, length, length) for length in shape[self.between(0, len(shape)) :]
        )

    def define(
        self,
        op: str,
        args: Sequence[Any],
        shape: Sequence[int],
        dtype: DType,
        *,
        chained: bool = False,
    ) -> Value:
        value = Value(next(self._ids), tuple(shape), dtype)
        call = Call(op, tuple(map(_argument, args)), (value,), _NOWHERE, chained=chained)
        self.steps.append((None, call))
        return value

    def literal(self, values: Sequence[float], shape: Sequence[int], dtype: DType) -> Value:
        arguments = [values, shape] if dtype == "float32" else [values, shape, dtype]
        return self.define("tensor", arguments, shape, dtype)

    def uniform(self, shape: Sequence[int], low: float, high: float, dtype: DType) -> Value:
        """For ints, `high` is excluded."""
        count = math.prod(shape)
        if (
            self.taste.literal
            or count <= _MOST_WRITTEN_OUT
            or (dtype == "int32" and high < low + 2)
        ):
            return self.literal(self._drawn(count, low, high, dtype), shape, dtype)
        arguments = [shape, low, high, dtype, self.between(1, 999)]
        return self.define("randomUniform", arguments, shape, dtype)

    def _drawn(self, count: int, low: float, high: float, dtype: DType) -> list[float]:
        if dtype == "float32":
            return [round(self.random.uniform(low, high), 3) for _ in range(count)]
        return [self.between(int(low), int(high) - (dtype == "int32")) for _ in range(count)]

    def tensor(self, shape: Sequence[int], dtype: DType = "float32") -> Value:
        low, high = {
            "float32": self.pick((-1, 1), (-4, 4), (0, 3), (-50, 50)),
            "int32": self.pick((-4, 5), (0, 10), (-100, 100)),
            "bool": (0, 1),
        }[dtype]
        count = math.prod(shape)
        if dtype == "bool" or count > 10 * _MOST_WRITTEN_OUT or not self.flag(self.taste.special):
            return self.uniform(shape, low, high, dtype)
        special = _SPECIAL_FLOATS if dtype == "float32" else _SPECIAL_INTS
        values = self._drawn(count, low, high, dtype)
        for at in self.random.sample(range(count), min(count, self.between(1, 6))):
            values[at] = self.random.choice(special)
        return self.literal(values, shape, dtype)

    def call(self, op: str, name: str, earlier: Value | None = None) -> Value | None:
        """Add a call of the op, on the earlier tensor if that suits it.

        Gives its first result. Raises InvalidInputError if the op refuses the arguments drawn.
        """
        found = recipes_with(op)[op]
        x = earlier
        if x is None or x.rank not in found.ranks or x.dtype not in found.dtypes:
            ranks = [rank for rank in found.ranks for _ in range(4 if 1 <= rank <= 4 else 1)]
            x = self.tensor(self.shape(self.pick(*ranks)), self.pick(*found.dtypes))
        arguments = list(found.arguments(self, x))
        while arguments and arguments[-1] is None:
            arguments.pop()
        method = op.rpartition(".")[2]
        chainable = op in FUNCTIONS and method in METHODS and arguments[:1] == [x]
        chained = op.startswith(".") or (
            chainable and METHODS[method].build is FUNCTIONS[op].build and self.flag(0.25)
        )
        op, args = (method, [x, *arguments[1:]]) if chained else (op, arguments)
        frozen = tuple(map(_argument, args))
        inference = infer(op, frozen, chained=chained)
        results = tuple(Value(next(self._ids), *result) for result in inference.results)
        structure, cost = inference.structure, inference.multiply_adds
        self.steps.append(
            (name, Call(op, frozen, results, _NOWHERE, structure, chained, multiply_adds=cost))
        )
        return next(iter(results), None)

    @property
    def is_affordable(self) -> bool:
        steps = self.graph.steps
        largest = max(tensor.size for call in steps for tensor in call.results)
        most = 4 * max(self.taste.most_elements, *self.taste.long_sizes)
        return largest <= most and all(call.multiply_adds <= _MOST_MULTIPLY_ADDS for call in steps)

    @property
    def graph(self) -> Graph:
        """Without the operands that no call came to use."""
        kept: dict[str, Call] = {}
        used: set[Tensor] = set()
        for place, (name, call) in reversed(list(enumerate(self.steps, start=1))):
            if name or used.intersection(call.results):
                kept = {name or f"t{place}": call, **kept}
                used.update(call.inputs)
        outputs = {
            name + path: tensor
            for name, call in kept.items()
            for path, tensor in results_by_path(call).items()
        }
        return Graph(tuple(kept.values()), {t.id: name for name, t in outputs.items()}, outputs)


def generate(seed: int | str, ops: Sequence[str], taste: Taste | None = None) -> str:
    """A script that calls these ops in order, each on the last one's result where it can.

    Its last result is `y`. It is valid, unless an index in it turns out to be out of range.
    """
    draft = Draft(seed, taste or Taste())
    last = None
    for place, op in enumerate(ops, 1):
        last = _add_valid_call(draft, op, "y" if place == len(ops) else f"r{place}", last)
    return print_graph(draft.graph)


def _add_valid_call(draft: Draft, op: str, name: str, last: Value | None) -> Value | None:
    before = len(draft.steps)
    for attempt in range(_ATTEMPTS):
        del draft.steps[before:]
        with contextlib.suppress(InvalidInputError):
            first = draft.call(op, name, last if attempt < _ATTEMPTS_ON_THE_LAST else None)
            if draft.is_affordable:
                return first
    raise RuntimeError(f"the recipe for {op} gives no valid call")
