"""Plain and typed arrays: their constructors and methods."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from playground.core.errors import InvalidInputError, NotAScriptError
from playground.core.graph import UNDEFINED, Array, TypedArray
from playground.sources.script.literals import number
from playground.sources.script.values import Budget, Function, Unknown, Value, describe, to_float

TYPED_ARRAYS: dict[str, type[np.number[Any]]] = {
    "Float32Array": np.float32,
    "Float64Array": np.float64,
    "Int32Array": np.int32,
    "Int16Array": np.int16,
    "Int8Array": np.int8,
    "Uint32Array": np.uint32,
    "Uint16Array": np.uint16,
    "Uint8Array": np.uint8,
    "Uint8ClampedArray": np.uint8,
}

AnyArray = list[Value] | TypedArray


class Arrays:
    def __init__(self, budget: Budget, call: Callable[[Value, list[Value]], Value]) -> None:
        self._budget = budget
        self._call = call

    def constructors(self) -> dict[str, Function]:
        """By path, such as `Array` and `Array.from`."""
        makers = {"": self._construct, ".from": self._from, ".of": self._make}
        return {
            kind + suffix: Function(kind + suffix, functools.partial(make, kind))
            for kind in ("Array", *TYPED_ARRAYS)
            for suffix, make in makers.items()
        }

    def items(self, value: Value) -> list[Value]:
        """A fresh list of what a spread or a pattern would take from the value."""
        if not isinstance(value, list | TypedArray):
            raise NotAScriptError(f"Expected an array, not {describe(value)}.")
        self._budget.allocate(_length(value))
        if isinstance(value, list):
            return value.copy()
        return [number(float(item)) for item in value.values.tolist()]

    def member(self, array: AnyArray, key: Value) -> Value:
        if key == "length":
            return _length(array)
        if not isinstance(key, str):
            index = _index(array, key)
            return array[index] if isinstance(array, list) else number(float(array.values[index]))
        methods: dict[str, Callable[[AnyArray, list[Value]], Value]] = {
            "fill": self._fill,
            "map": lambda array, args: self._make(_kind(array), self._map(array, args)),
            "forEach": self._for_each,
            "reduce": self._reduce,
            "slice": lambda array, args: self._make(_kind(array), self.items(array)[_span(args)]),
            "concat": lambda array, args: self._flatten([array, *args]),
            "flat": self._flat,
            "push": self._push,
            "keys": lambda array, _: list(range(len(self.items(array)))),
            "join": lambda *_: Unknown("join"),
            "toString": lambda *_: Unknown("toString"),
        }
        if key not in methods:
            raise NotAScriptError(
                f"`{key}` of an array is not supported; these are: length, {', '.join(methods)}."
            )
        return Function(key, functools.partial(methods[key], array))

    def store(self, array: Value, key: Value, value: Value) -> None:
        if not isinstance(array, list | TypedArray):
            raise NotAScriptError(f"Cannot assign to a part of {describe(array)}.")
        if isinstance(array, list):
            array[_index(array, key)] = value
        else:
            array.values[_index(array, key)] = _convert(array.kind, [value])[0]

    def _make(self, kind: str, items: list[Value]) -> AnyArray:
        return items if kind == "Array" else TypedArray(kind, _convert(kind, items))

    def _construct(self, kind: str, args: list[Value]) -> Value:
        if len(args) == 1 and isinstance(args[0], int | float):
            count = self._count(args[0])
            if kind == "Array":
                return [UNDEFINED] * count
            return TypedArray(kind, np.zeros(count, TYPED_ARRAYS[kind]))
        return args if kind == "Array" else self._from(kind, args[:1] or [[]])

    def _from(self, kind: str, args: list[Value]) -> Value:
        source: Value = args[0] if args else UNDEFINED
        if isinstance(source, Unknown):
            return source
        if isinstance(source, dict):
            source = [UNDEFINED] * self._count(source.get("length", 0))
        return self._make(kind, self._map(source, args[1:]) if args[1:] else self.items(source))

    def _count(self, length: Value) -> int:
        if type(length) is not int or length < 0:
            raise InvalidInputError(f"An array cannot have a length of {describe(length)}.")
        self._budget.allocate(length)
        return length

    def _fill(self, array: AnyArray, args: list[Value]) -> AnyArray:
        value, span = args[0] if args else UNDEFINED, _span(args[1:])
        self._budget.allocate(_length(array))
        if isinstance(array, list):
            array[span] = [value] * len(range(len(array))[span])
        else:
            array.values[span] = _convert(array.kind, [value])[0]
        return array

    def _map(self, array: AnyArray, args: list[Value]) -> list[Value]:
        function = args[0] if args else UNDEFINED
        return [self._call(function, [item, i]) for i, item in enumerate(self.items(array))]

    def _for_each(self, array: AnyArray, args: list[Value]) -> Value:
        self._map(array, args)
        return UNDEFINED

    def _reduce(self, array: AnyArray, args: list[Value]) -> Value:
        items = [*args[1:2], *self.items(array)]
        if not args or not items:
            raise InvalidInputError("reduce needs a function and at least one value.")
        total = items[0]
        for index, item in enumerate(items[1:], start=0 if args[1:] else 1):
            total = self._call(args[0], [total, item, index])
        return total

    def _flatten(self, items: list[Value]) -> list[Value]:
        self._budget.allocate(sum(len(item) if isinstance(item, list) else 1 for item in items))
        return [part for item in items for part in (item if isinstance(item, list) else [item])]

    def _flat(self, array: AnyArray, args: list[Value]) -> list[Value]:
        items, depth = self.items(array), to_float(args[0]) if args else 1
        while depth >= 1 and any(isinstance(item, list) for item in items):
            self._budget.spend()
            items, depth = self._flatten(items), depth - 1
        return items

    def _push(self, array: AnyArray, args: list[Value]) -> int:
        if not isinstance(array, list):
            raise InvalidInputError("A typed array cannot grow.")
        array.extend(args)
        return len(array)


def _kind(array: AnyArray) -> str:
    return "Array" if isinstance(array, list) else array.kind


def _length(array: AnyArray) -> int:
    return len(array if isinstance(array, list) else array.values)


def _index(array: AnyArray, key: Value) -> int:
    if type(key) is not int or not 0 <= key < _length(array):
        raise InvalidInputError(f"An array of {_length(array)} has no item {describe(key)}.")
    return key


def _span(bounds: list[Value]) -> slice:
    for bound in bounds:
        if bound is not UNDEFINED and not isinstance(bound, int):
            raise NotAScriptError(f"Expected a whole number, not {describe(bound)}.")
    start, stop, *_ = [None if bound is UNDEFINED else bound for bound in bounds] + [None, None]
    return slice(start, stop)


def _convert(kind: str, items: list[Value]) -> Array:
    """Store numbers as JavaScript does: integers wrap, unless the array is clamped."""
    values = np.array([math.nan if item is UNDEFINED else to_float(item) for item in items])
    with np.errstate(all="ignore"):
        if kind == "Uint8ClampedArray":
            values = np.rint(np.clip(np.nan_to_num(values), 0, 255))
        elif not kind.startswith("Float"):
            values = np.nan_to_num(np.fmod(values, 2**32)).astype(np.int64)
        return values.astype(TYPED_ARRAYS[kind])
