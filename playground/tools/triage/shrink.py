"""Finds the smallest sketch that fails in the same way.

A candidate is run only if it is strictly simpler by `simplicity`, so shrinking ends. A run costs
far more than anything done here, so each pass tries its boldest step first.
"""

import asyncio
import collections
import itertools
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

from playground.core.graph import UNDEFINED, Argument, TypedArray
from playground.core.report import Verdict
from playground.tools.triage import changes
from playground.tools.triage.knobs import Knob, knobs, turn
from playground.tools.triage.outcome import Outcome
from playground.tools.triage.sketch import Sketch, results_of
from playground.tools.triage.sources import Listed, number_complexity

# Runs a sketch. Gives whether it has the fault, and its outcome.
Oracle: TypeAlias = Callable[[Sketch], Awaitable[tuple[bool, Outcome]]]

# Odd ones, since faults gather where a size does not fill a texel.
_SMALL_SIZES = (1, 2, 3, 5, 9, 33, 257)
# A size above this may be at a threshold; one up to it more likely follows from the arguments.
_THRESHOLDS_ABOVE = 9
# Of a value's neighbours: how many are looked at for valid ones, and how many of those are run.
_MOST_MISFITS, _MOST_OTHER_FAULTS = 8, 4


def simplicity(sketch: Sketch) -> tuple[float, ...]:
    tensors = [tensor for item in sketch.items.values() for tensor in results_of(item)]
    complexities = [source.complexity for source in sketch.sources.values()]
    return (
        len(sketch.items) - len(sketch.sources),
        len(sketch.sources),
        # An empty tensor is a special case, not a simple one.
        sum(not tensor.size for tensor in tensors),
        sum(tensor.size for tensor in tensors),
        sum(sum(tensor.shape) for tensor in tensors),
        sum(_complexity(call.args) for call in sketch.calls.values()),
        sum(kind for kind, _ in complexities),
        sum(detail for _, detail in complexities),
    )


class Shrinker:
    def __init__(self, sketch: Sketch, outcome: Outcome, oracle: Oracle) -> None:
        """`outcome` is that of the Graph which the sketch was made of."""
        self.best = sketch.edited({key: source.listed() for key, source in sketch.sources.items()})
        self.outcome = outcome
        self._oracle = oracle
        # Knobs that a whole search has left at these values.
        self._searched: set[tuple[Knob, ...]] = set()

    async def shrink(self) -> None:
        await self._shrink_shapes()
        while True:
            await self._take(lambda sketch: changes.plain_values(sketch, constant=True))
            # Constants only hide faults, but the other two may leave an element unneeded.
            before = self.best
            await self._take(changes.later_values)
            await self._take(changes.simpler_elements)
            if before is self.best:
                return
            await self._shrink_shapes()

    async def _shrink_shapes(self) -> None:
        before = None
        while before is not self.best:
            before = self.best
            await self._remove_items()
            await self._take(lambda sketch: changes.cuts(sketch, self.outcome.values))
            await self._take(changes.bypasses)
            await self._lower_sizes_at_once()
            await self._lower_sizes(lambda size: size > _THRESHOLDS_ABOVE)
            # A small size follows from strides and their like, so those come first.
            await self._lower_each(lambda knob: not knob.is_size)
            await self._lower_sizes(lambda size: size <= _THRESHOLDS_ABOVE)
            await self._take(changes.simpler_arguments)
            await self._take(lambda sketch: reversed(list(changes.lower_ranks(sketch))))

    async def _try(self, candidate: Sketch | None) -> bool | None:
        """True if it has the fault, and is the best from now on; False if it passes; else None."""
        # Many candidates need no run, and Stop must be heard among those too.
        await asyncio.sleep(0)
        if candidate is None or simplicity(candidate) >= simplicity(self.best):
            return None
        has_fault, outcome = await self._oracle(candidate)
        if has_fault:
            self.best, self.outcome = candidate, outcome
            return True
        return None if outcome.verdict.failed else False

    async def _take(self, propose: Callable[[Sketch], Iterable[changes.Change]]) -> None:
        """Until none of the changes helps. One that was refused is not asked for again."""
        refused = set()
        while True:
            for change in propose(self.best):
                if change.description not in refused and await self._try(change.sketch):
                    break
                refused.add(change.description)
            else:
                return

    async def isolate(self, lenders: Iterable[int] = ()) -> None:
        """Drops in a few runs what is unlikely to matter, and leaves all sizes as they are.

        `lenders` are the keys of calls that the fault probably depends on.
        """
        whole, keys = self.best, list(self.best.items)
        if await self._try(changes.apart(whole, {whole.target}, self.outcome.values)):
            return
        for kept in (
            whole.ancestry([whole.target]) | whole.wrapping,
            whole.ancestry([whole.target, *lenders]) | whole.wrapping,
            keys[: keys.index(whole.target) + 1],
        ):
            if await self._try(whole.only(kept)):
                break
        feeders = {self.best.makers[t.id] for t in self.best.calls[self.best.target].inputs}
        await self._try(changes.cut(self.best, feeders, self.outcome.values))

    async def _remove_items(self) -> None:
        """In halves, then quarters, down to single items."""

        def removable() -> list[int]:
            needed = self.best.ancestry([self.best.target])
            return [key for key in reversed(list(self.best.items)) if key not in needed]

        length = len(removable())
        while length:
            keys = removable()
            for start in range(0, len(keys), length):
                rest = self.best.items.keys() - set(keys[start : start + length])
                await self._try(self.best.only(rest))
            length //= 2

    async def _lower_sizes_at_once(self) -> None:
        if place := self.outcome.first_wrong:
            await self._try(changes.around(self.best, place))
        for most in (1, 3, 9):
            larger = {knob: most for knob in knobs(self.best) if knob.is_size and knob.value > most}
            if len(larger) > 1 and await self._try(turn(self.best, larger)):
                break
        # Values that can be made for any shape are quicker to send, and nothing to crop away.
        needs_values = self.outcome.verdict is Verdict.MISMATCH
        await self._take(lambda sketch: changes.plain_values(sketch, constant=not needs_values))

    async def _lower_sizes(self, is_wanted: Callable[[int], bool]) -> None:
        by_value: dict[int, list[Knob]] = collections.defaultdict(list)
        for knob in knobs(self.best):
            if knob.is_size and is_wanted(knob.value):
                by_value[knob.value].append(knob)
        for value in sorted(by_value, reverse=True):
            if value > 1 and len(by_value[value]) > 1:
                await self._lower(by_value[value])
        await self._lower_each(lambda knob: knob.is_size and is_wanted(knob.value))

    async def _lower_each(self, is_wanted: Callable[[Knob], bool]) -> None:
        for knob in sorted(filter(is_wanted, knobs(self.best)), key=lambda knob: -knob.value):
            await self._lower([knob])

    async def _lower(self, wanted: Sequence[Knob]) -> None:
        """Lower these knobs together: by small guesses first, then by bisection."""
        if not (group := self._current(wanted)):
            return
        value, passing = group[0].value, 0
        if not group[0].is_size and value and await self._try_value(wanted, 0):
            return
        if group in self._searched and not await self._step_down(wanted):
            return
        for guess in (size for size in _SMALL_SIZES if size < value):
            if await self._try_value(wanted, guess):
                break
            passing = guess
        if passing == _SMALL_SIZES[-1]:
            passing = await self._try_landmarks(wanted, passing)
        await self._bisect(wanted, passing)
        self._searched.add(self._current(wanted))

    async def _try_landmarks(self, wanted: Sequence[Knob], passing: int) -> int:
        """Limits lie at powers of two. Returns the largest value that is known to pass."""
        while value := self._value(wanted):
            marks = [2**n + value % 2 for n in range(passing.bit_length(), value.bit_length())]
            if not (marks := [mark for mark in marks if mark < value]):
                break
            middle = marks[len(marks) // 2]
            if not await self._try_near(wanted, middle, passing):
                passing = middle
        if value - passing > 4:
            if await self._try_value(wanted, value - 2) is False:
                return value - 2
            await self._try_value(wanted, passing + 2)
        return passing

    async def _bisect(self, wanted: Sequence[Knob], passing: int) -> None:
        """Keeps the value odd or even until the last step, as the fault may depend on that."""
        while (value := self._value(wanted)) - passing > 2:
            middle = value - 2 * max((value - passing) // 4, 1)
            if not await self._try_near(wanted, middle, passing):
                passing = middle
        await self._step_down(wanted)

    async def _step_down(self, wanted: Sequence[Knob]) -> bool:
        value = self._value(wanted)
        for lower in range(value - 1, max(value - 3, 0), -1):
            if (has_fault := await self._try_value(wanted, lower)) is not None:
                return has_fault
        return False

    async def _try_near(self, wanted: Sequence[Knob], value: int, floor: int) -> bool:
        """A value that is invalid, or has another fault, says nothing: ask its neighbours."""
        group = self._current(wanted)
        nearby = range(value, max(floor, value - 2 * _MOST_MISFITS), -2)
        valid = (n for n in nearby if turn(self.best, dict.fromkeys(group, n)))
        for neighbour in itertools.islice(valid, _MOST_OTHER_FAULTS):
            if (has_fault := await self._try_value(wanted, neighbour)) is not None:
                return has_fault
        return False

    async def _try_value(self, wanted: Sequence[Knob], value: int) -> bool | None:
        group = self._current(wanted)
        if not group or (group[0].is_size and value < 1):
            return None
        values = dict.fromkeys(group, value)
        has_fault = await self._try(turn(self.best, values))
        # The element that matters may lie at the other end.
        sources = (self.best.sources[knob.key] for knob in group if knob.is_size)
        if has_fault is False and any(isinstance(source.pattern, Listed) for source in sources):
            return await self._try(turn(self.best, values, from_end=True))
        return has_fault

    def _value(self, wanted: Sequence[Knob]) -> int:
        return next((knob.value for knob in self._current(wanted)), 0)

    def _current(self, wanted: Sequence[Knob]) -> tuple[Knob, ...]:
        """The same knobs with the values that they have now; none if they no longer agree."""
        places = {(knob.key, knob.path, knob.is_size) for knob in wanted}
        found = [k for k in knobs(self.best) if (k.key, k.path, k.is_size) in places]
        agree = len({knob.value for knob in found}) == 1
        return tuple(found) if agree else ()


def _complexity(argument: Argument) -> float:
    match argument:
        case bool() | None:
            return 1 + bool(argument)
        case int() | float():
            return 1 + number_complexity(argument)
        case str():
            return 1 if argument == "valid" else 2
        case tuple():
            return 1 + sum(map(_complexity, argument))
        case Mapping():
            return 1 + sum(map(_complexity, argument.values()))
        case TypedArray():
            return 1 + argument.values.size
    # A gap among the arguments reads worse than a plain value.
    return 3 if argument is UNDEFINED else 1
