"""Code that JavaScript runs at another time, or more often, than the parser follows it.

The parser follows what comes after an `await`, and the callback of a `then`, at once. That gives
JavaScript's meaning as long as the code that it overtakes touches none of the same things.
"""

import contextlib
from collections.abc import Callable, Iterator

from playground.core.errors import NotAScriptError
from playground.core.graph import TypedArray
from playground.sources.script.values import Promise, Unknown, Value

_MAX_TURNS = 5_000


class Flow:
    """A turn is the code from one `await` to the next. Sets of turns are bit masks.

    The top level needs no bit: it comes before every turn that the parser has yet to meet.
    """

    def __init__(self) -> None:
        # Whether this is a callback for each of some values that are known only at run time.
        self.is_repeating = False
        self._turn_count = 0
        self._turn = 0
        # The turns that are sure to have run by now.
        self._past = 0
        self._is_top_level = True
        self._readers: dict[tuple[int, str], int] = {}
        self._writers: dict[tuple[int, str], int] = {}
        # Keeps their ids from being reused.
        self._touched: dict[int, object] = {}

    def promise(self, body: Callable[[], Value]) -> Promise:
        """Follow an async function. Its caller goes on from where it was."""
        caller = self._turn, self._past, self._is_top_level
        self._is_top_level = False
        value = self.resolve(body())
        promise = Promise(value, self._past)
        self._turn, self._past, self._is_top_level = caller
        return promise

    def wait(self, value: Value) -> Value:
        if not self._is_top_level:
            if self._turn_count == _MAX_TURNS:
                raise NotAScriptError(f"A script awaits at most {_MAX_TURNS:,} times.")
            self._turn = 1 << self._turn_count
            self._turn_count += 1
            self._past |= self._turn
        return self.resolve(value)

    def read(self, holder: object, name: str = "") -> None:
        if self._turn_count:
            self._touch(holder, name, self._readers, self._writers)

    def write(self, holder: object, name: str = "") -> None:
        if self._turn_count:
            self._touch(holder, name, self._writers, self._readers)
            self._touch(holder, name, self._writers, self._writers)

    def read_whole(self, value: Value) -> None:
        if self._turn_count and isinstance(value, list | dict | TypedArray):
            self.read(value)
            if not isinstance(value, TypedArray):
                for item in value.values() if isinstance(value, dict) else value:
                    self.read_whole(item)

    @contextlib.contextmanager
    def repeating(self) -> Iterator[None]:
        outer, self.is_repeating = self.is_repeating, True
        yield
        self.is_repeating = outer

    def stored(self, value: Value) -> Value:
        """What an assignment of the value leaves behind."""
        return Unknown("a loop over values that were read") if self.is_repeating else value

    def resolve(self, value: Value) -> Value:
        if isinstance(value, dict) and "then" in value:
            raise NotAScriptError("A script cannot await an object with a `then` of its own.")
        if not isinstance(value, Promise):
            return value
        self._past |= value.after
        return value.value

    def _touch(
        self,
        holder: object,
        name: str,
        alike: dict[tuple[int, str], int],
        clashing: dict[tuple[int, str], int],
    ) -> None:
        key = id(holder), name
        if clashing.get(key, 0) & ~self._past:
            raise NotAScriptError("This may run before async code above it that is not awaited.")
        if self._turn:
            self._touched[id(holder)] = holder
            alike[key] = alike[key] | self._turn if key in alike else self._turn
