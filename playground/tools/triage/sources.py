"""A script's input tensors, in a form that can take any shape."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from playground.core.errors import Position
from playground.core.graph import Argument, Array, Call, Shape, Tensor, TypedArray
from playground.sources.script.literals import number
from playground.tensor import ops
from playground.tensor.primitives.evaluate import evaluate
from playground.tensor.primitives.sources import as_dtype

# Values beyond this many do not belong in a script that people are to read.
MOST_WRITTEN_OUT = 4096
_LONGEST_LISTED_RAMP = 16
_LITERAL_OPS = frozenset({"tensor", "scalar", *(f"tensor{rank}d" for rank in range(1, 7))})
_TYPED_ARRAYS = {"float32": "Float32Array", "int32": "Int32Array", "bool": "Uint8Array"}


@dataclass(frozen=True)
class Filled:
    value: int


@dataclass(frozen=True)
class Ramp:
    start: int = 1


@dataclass(frozen=True)
class Drawn:
    """A random op, and its arguments after the shape."""

    op: str
    args: tuple[Argument, ...]


@dataclass(frozen=True, eq=False)
class Listed:
    values: Array


Pattern: TypeAlias = Filled | Ramp | Drawn | Listed


@dataclass(frozen=True)
class Source:
    tensor: Tensor
    pattern: Pattern

    @staticmethod
    def of(call: Call) -> "Source | None":
        """None for a call that does more than upload values."""
        if call.inputs or len(call.results) != 1:
            return None
        (tensor,) = call.results
        if call.op in ("zeros", "ones"):
            return Source(tensor, Filled(int(call.op == "ones")))
        if call.op in _LITERAL_OPS:
            return Source(tensor, Listed(_values_of(call)))
        parameters = ops.find(call.op).parameters
        if parameters[0] == "shape" and "seed" in parameters:
            return Source(tensor, Drawn(call.op, ops.seeded_args(call)[1:]))
        match call.op, call.args:
            case "range", (int(start), int(stop)) | (int(start), int(stop), 1, *_) if start < stop:
                return Source(tensor, Ramp(start))
        return None

    @property
    def results(self) -> tuple[Tensor]:
        return (self.tensor,)

    def resized(self, shape: Shape, *, from_end: bool = False) -> "Source":
        """Listed values keep their coordinates: they are cropped, or repeated.

        So do a ramp's, if it is cropped from the end; otherwise it counts anew.
        """
        pattern = self.pattern
        if from_end and isinstance(pattern, Ramp):
            pattern = Listed(self._counted(pattern))
        if isinstance(pattern, Listed):
            values = pattern.values
            if values.size and values.ndim == len(shape):
                for axis, (old, new) in enumerate(zip(values.shape, shape, strict=True)):
                    if old != new:
                        kept = np.arange(new) + (old - new) * from_end
                        values = values.take(kept, axis, mode="wrap")
            pattern = Listed(np.resize(values, shape))
        return Source(replace(self.tensor, shape=shape), pattern)

    def _counted(self, ramp: Ramp) -> Array:
        values = np.arange(ramp.start, ramp.start + self.tensor.size)
        return values.astype(self.tensor.dtype).reshape(self.tensor.shape)

    def listed(self) -> "Source":
        """The same values written out, which plain tf.js would not draw by itself."""
        if not isinstance(self.pattern, Drawn):
            return self
        (call,) = self.calls(itertools.count(), Position(1, 1))
        return replace(self, pattern=Listed(_values_of(call)))

    def calls(self, spare_ids: Iterator[int], position: Position) -> list[Call]:
        tensor = self.tensor
        dtype: tuple[Argument, ...] = () if tensor.dtype == "float32" else (tensor.dtype,)

        def making(op: str, *args: Argument) -> list[Call]:
            return [Call(op, args, (tensor,), position)]

        match self.pattern:
            case Filled(value):
                return making("ones" if value else "zeros", tensor.shape, *dtype)
            case Drawn(op, args):
                return making(op, tensor.shape, *args)
            case Listed(values):
                return making("tensor", _written(values), tensor.shape, *dtype)
            case Ramp(start):
                stop = start + tensor.size
        if tensor.size <= _LONGEST_LISTED_RAMP:
            return making("tensor", tuple(range(start, stop)), tensor.shape, *dtype)
        bounds = (start, stop, 1, *dtype) if dtype else (start, stop)
        if len(tensor.shape) == 1:
            return making("range", *bounds)
        flat = Tensor(next(spare_ids), (tensor.size,), tensor.dtype)
        return [
            Call("range", bounds, (flat,), position),
            Call("reshape", (flat, tensor.shape), (tensor,), position, chained=True),
        ]

    @property
    def complexity(self) -> tuple[int, float]:
        match self.pattern:
            case Filled(value):
                return value, 0
            case Ramp(start):
                return 2, start != 1
            case Drawn():
                return 3, 0
            case Listed(values) if values.size > MOST_WRITTEN_OUT:
                return 5, 0
            case Listed(values):
                return 4, sum(map(number_complexity, values.ravel().tolist()))


def number_complexity(value: float) -> float:
    """From the simplest: 0, small whole numbers, halves, other fractions, what is not finite."""
    if not math.isfinite(value):
        return 1000
    fraction = 4 * (value % 1 != 0) + 4 * (value % 0.5 != 0)
    return math.log2(1 + abs(value)) + (math.copysign(1, value) < 0) + fraction


def _values_of(call: Call) -> Array:
    (estimate,) = evaluate(ops.lower(call), {})
    return np.asarray(as_dtype(estimate.value, call.results[0].dtype))


def _written(values: Array) -> Argument:
    flat = values.ravel()
    if flat.dtype == bool:
        flat = flat.astype(np.uint8)
    if flat.size > MOST_WRITTEN_OUT:
        return TypedArray(_TYPED_ARRAYS[values.dtype.name], flat)
    # `str` gives the fewest digits that name the same float32.
    return tuple(number(float(str(value))) for value in flat)
