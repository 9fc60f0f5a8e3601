"""Plain and typed arrays: their constructors and methods."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from playground.core.errors import InvalidInputError, NotAScriptError
from playground.core.graph import UNDEFINED, Array, TypedArray
from playground.sources.script.flow import Flow
from playground.sources.script.literals import number
from playground.sources.script.values import (
    SOME,
    Budget,
    Function,
    Keys,
    Namespace,
    Promise,
    Unknown,
    Vacancy,
    Value,
    as_unknown,
    describe,
    to_float,
)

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
_PLAIN_ONLY = ("concat", "flat", "push")
_HOLE = Vacancy.HOLE

AnyArray = list[Value] | TypedArray


class Arrays:
    def __init__(
        self, budget: Budget, flow: Flow, call_back: Callable[[Value, list[Value]], Value]
    ) -> None:
        self._budget = budget
        self._flow = flow
        self._call_back = call_back
        # By id, the arrays that are part of a tensor.
        self._shared: dict[int, AnyArray] = {}

    def constructors(self) -> dict[str, Function]:
        """By path, such as `Array` and `Array.from`."""
        functions = {}
        for kind in ("Array", *TYPED_ARRAYS):
            construct = functools.partial(self._construct, kind)
            call = construct if kind == "Array" else functools.partial(_needs_new, kind)
            functions[kind] = Function(kind, call, construct)
            for path, make in (f"{kind}.from", self._from), (f"{kind}.of", self._make):
                functions[path] = Function(path, functools.partial(make, kind))
        return functions

    def share(self, array: AnyArray) -> AnyArray:
        """tf.js holds this very array, so that changing it would change a tensor."""
        self._shared[id(array)] = array
        return array

    def items(self, value: Value) -> list[Value]:
        """A fresh list of what a spread or a pattern would take from the value."""
        if isinstance(value, Keys) and value.array is not None:
            self._flow.write(value)
            array, value.array = value.array, None
            return list(range(len(self._slots(array))))
        return [UNDEFINED if item is _HOLE else item for item in self._slots(value)]

    def member(self, array: AnyArray, key: Value, *, called: bool) -> Value:
        self._flow.read(array)
        if key == "length":
            return _length(array)
        if not isinstance(key, str):
            item = _item(array, _index(array, key))
            return UNDEFINED if item is _HOLE else item
        methods: dict[str, Callable[[AnyArray, list[Value]], Value]] = {
            "fill": self._fill,
            "map": lambda array, args: self._make(_kind(array), self._map(array, args)),
            "forEach": self._for_each,
            "reduce": self._reduce,
            "slice": lambda array, args: self._make(_kind(array), self._slots(array)[_span(args)]),
            "concat": lambda array, args: self._flatten([array, *args]),
            "flat": self._flat,
            "push": self._push,
            "keys": lambda array, _: Keys(array),
            "join": lambda *_: Unknown("join"),
            "toString": lambda *_: Unknown("toString"),
        }
        if key not in methods or not called:
            raise NotAScriptError(
                f"`{key}` of an array is not supported; these are: length, {', '.join(methods)}."
            )
        if key in _PLAIN_ONLY and isinstance(array, TypedArray):
            raise InvalidInputError(f"A typed array has no `{key}`.")
        return Function(key, functools.partial(methods[key], array))

    def store(self, array: Value, key: Value, value: Value) -> None:
        if not isinstance(array, list | TypedArray) or as_unknown(array):
            raise NotAScriptError(f"Cannot assign to a part of {describe(array)}.")
        self._change(array)
        value = self._flow.stored(value)
        if isinstance(array, list):
            array[_index(array, key)] = value
        else:
            array.values[_index(array, key)] = _convert(array.kind, [value])[0]

    def visit_unknown(self, value: Unknown, args: list[Value]) -> Unknown:
        """A method of values that were read. Its callback is followed once, for all its calls."""
        if args and isinstance(args[0], Function | Namespace):
            with self._flow.repeating():
                self._call_back(args[0], [value] * 4)
        return value

    def _change(self, array: AnyArray) -> None:
        if id(array) in self._shared:
            raise NotAScriptError("This changes an array that a tensor or a call still uses.")
        self._flow.write(array)

    @contextlib.contextmanager
    def _unchanging(self, source: Value) -> Iterator[None]:
        """`from` would see what its callback does to its source."""
        shared, self._shared[id(source)] = id(source) in self._shared, source
        yield
        if not shared:
            del self._shared[id(source)]

    def _slots(self, value: Value) -> list[Value]:
        """A fresh list of its items and holes."""
        if not isinstance(value, list | TypedArray) or as_unknown(value):
            raise NotAScriptError(f"Expected an array, not {describe(as_unknown(value) or value)}.")
        self._flow.read(value)
        self._budget.allocate(_length(value))
        if isinstance(value, list):
            return value.copy()
        return [number(float(item)) for item in value.values.tolist()]

    def _visit(self, array: AnyArray) -> Iterator[tuple[int, Value]]:
        """Each item as it is when its turn comes, since a callback may change it."""
        self._budget.allocate(_length(array))
        for index in range(_length(array)):
            if as_unknown(array):
                raise NotAScriptError("The callback adds values that were read to its own array.")
            yield index, _item(array, index)

    def _make(self, kind: str, items: list[Value]) -> AnyArray:
        return items if kind == "Array" else TypedArray(kind, _convert(kind, items))

    def _construct(self, kind: str, args: list[Value]) -> Value:
        if len(args) == 1 and isinstance(args[0], int | float):
            count = self._count(args[0])
            if kind == "Array":
                return [_HOLE] * count
            return TypedArray(kind, np.zeros(count, TYPED_ARRAYS[kind]))
        if kind != "Array":
            return self._from(kind, args[:1] or [[]])
        return [SOME] if len(args) == 1 and isinstance(args[0], Unknown) else args

    def _from(self, kind: str, args: list[Value]) -> Value:
        source: Value = args[0] if args else UNDEFINED
        if unknown := as_unknown(source):
            return self.visit_unknown(unknown, args[1:])
        items = self._items_like(source)
        if not args[1:]:
            return self._make(kind, items)
        with self._unchanging(source):
            mapped = [self._call_back(args[1], [item, index]) for index, item in enumerate(items)]
        return self._make(kind, mapped)

    def _items_like(self, source: Value) -> list[Value]:
        if isinstance(source, Promise):
            return []
        if not isinstance(source, dict):
            return self.items(source)
        self._flow.read(source)
        count = self._count(source.get("length", 0))
        if len(source) == 1:
            return [UNDEFINED] * count
        return [source.get(str(index), UNDEFINED) for index in range(count)]

    def _count(self, length: Value) -> int:
        if type(length) is not int or length < 0:
            raise InvalidInputError(f"An array cannot have a length of {describe(length)}.")
        self._budget.allocate(length)
        return length

    def _fill(self, array: AnyArray, args: list[Value]) -> AnyArray:
        value, span = self._flow.stored(args[0] if args else UNDEFINED), _span(args[1:])
        self._change(array)
        self._budget.allocate(_length(array))
        if isinstance(array, list):
            array[span] = [value] * len(range(len(array))[span])
        else:
            array.values[span] = _convert(array.kind, [value])[0]
        return array

    def _map(self, array: AnyArray, args: list[Value]) -> list[Value]:
        function = args[0] if args else UNDEFINED
        return [
            item if item is _HOLE else self._call_back(function, [item, index, array])
            for index, item in self._visit(array)
        ]

    def _for_each(self, array: AnyArray, args: list[Value]) -> Value:
        self._map(array, args)
        return UNDEFINED

    def _reduce(self, array: AnyArray, args: list[Value]) -> Value:
        total = args[1] if args[1:] else _HOLE
        for index, item in self._visit(array) if args else ():
            if total is _HOLE:
                total = item
            elif item is not _HOLE:
                total = self._call_back(args[0], [total, item, index, array])
        if total is _HOLE:
            raise InvalidInputError("reduce needs a function and at least one value.")
        return total

    def _flatten(self, items: list[Value]) -> list[Value]:
        if any(map(as_unknown, items)):
            return [SOME]
        rows = (self._slots(item) if isinstance(item, list) else [item] for item in items)
        return [part for row in rows for part in row]

    def _flat(self, array: AnyArray, args: list[Value]) -> list[Value]:
        items, depth = self._slots(array), to_float(args[0]) if args else 1
        while depth >= 1 and any(isinstance(item, list | Unknown) for item in items):
            self._budget.spend()
            self._budget.allocate(len(items))
            items, depth = self._flatten(items), 0 if as_unknown(items) else depth - 1
        return [item for item in items if item is not _HOLE]

    def _push(self, array: AnyArray, args: list[Value]) -> Value:
        assert isinstance(array, list)
        self._change(array)
        if self._flow.is_repeating or as_unknown(args):
            array.insert(0, SOME)
        array.extend(args)
        return as_unknown(array) or len(array)


def _needs_new(kind: str, _: list[Value]) -> Value:
    raise InvalidInputError(f"{kind} needs `new` before it.")


def _item(array: AnyArray, index: int) -> Value:
    return array[index] if isinstance(array, list) else number(float(array.values[index]))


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
