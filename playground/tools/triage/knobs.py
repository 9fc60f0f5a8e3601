"""The whole numbers of a sketch, and turning one of them so that the rest still fits.

Nothing here knows an op: what has to follow a change is found by asking `ops.infer`.
"""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from playground.core.graph import Argument, Call
from playground.tensor import ops
from playground.tools.triage.sketch import Item, MisfitError, Sketch, is_node

Path: TypeAlias = tuple[int | str, ...]

# A longer list holds data, not sizes.
_LONGEST_LIST = 24
# Of repairs, for one turn.
_MOST_ATTEMPTS = 250
# These numbers only name something.
_NO_AMOUNTS = ("seed", "to", "dtype", "output_dtype")


@dataclass(frozen=True)
class Knob:
    """An axis of a source, or a whole number among a call's arguments."""

    key: int
    path: Path
    value: int
    is_size: bool
    label: str = field(compare=False)


def knobs(sketch: Sketch) -> list[Knob]:
    found = []
    for key, source in sketch.sources.items():
        for axis, length in enumerate(source.tensor.shape):
            found.append(Knob(key, (axis,), length, True, f"{sketch.name(key)}.shape[{axis}]"))
    for key, call in sketch.calls.items():
        for path, value in () if call.is_opaque else arguments_in(call):
            name = parameter_name(call, path)
            if type(value) is int and name not in _NO_AMOUNTS:
                found.append(Knob(key, path, value, False, f"{name} of {sketch.name(key)}"))
    return found


def arguments_in(call: Call) -> Iterator[tuple[Path, Argument]]:
    """Every argument, and every part of one."""

    def walk(path: Path, value: Argument) -> Iterator[tuple[Path, Argument]]:
        yield path, value
        if isinstance(value, Mapping):
            for name, item in value.items():
                yield from walk((*path, name), item)
        elif isinstance(value, tuple) and len(value) <= _LONGEST_LIST:
            for index, item in enumerate(value):
                yield from walk((*path, index), item)

    # The third of an ONNX step says what kind of node it is.
    for position, argument in enumerate(call.args[:2] if is_node(call) else call.args):
        yield from walk((position,), argument)


def parameter_name(call: Call, path: Path) -> str:
    """Such as `strides[1]`."""
    op = ops.find(call.op, chained=call.chained)
    position, *rest = path
    name = op.parameters[min(int(position), len(op.parameters) - 1)]
    if rest and (op.takes_object or (is_node(call) and position == 1)):
        name = str(rest.pop(0))
    return name + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in rest)


def with_argument(call: Call, path: Path, value: Argument) -> Call:
    def put(within: Argument, rest: Path) -> Argument:
        if not rest:
            return value
        if isinstance(within, Mapping):
            return {**within, str(rest[0]): put(within[str(rest[0])], rest[1:])}
        assert isinstance(within, tuple)
        return tuple(put(old, rest[1:]) if n == rest[0] else old for n, old in enumerate(within))

    args = (put(arg, path[1:]) if n == path[0] else arg for n, arg in enumerate(call.args))
    return replace(call, args=tuple(args))


def turn(sketch: Sketch, values: Mapping[Knob, int], *, from_end: bool = False) -> Sketch | None:
    """Set these knobs, and as few others as it takes to keep the script valid."""
    if any(knob.is_size and value < 0 for knob, value in values.items()):
        return None
    moves = {(knob.value, value) for knob, value in values.items() if knob.value != value}
    order = {key: place for place, key in enumerate(sketch.items)}
    all_knobs, attempts = knobs(sketch), iter(range(_MOST_ATTEMPTS))

    def search(chosen: Mapping[Knob, int], reached: int) -> Sketch | None:
        """Each repair must get past the item that the last one stopped at."""
        try:
            return _set(sketch, chosen, from_end)
        except MisfitError as misfit:
            stuck = misfit.key
        if order[stuck] <= reached:
            return None
        feeding = sketch.ancestry([stuck])
        free = [knob for knob in all_knobs if knob.key in feeding and knob not in chosen]
        for repair, _ in zip(_repairs(free, stuck, sorted(moves)), attempts, strict=False):
            if found := search({**chosen, **repair}, order[stuck]):
                return found
        return None

    return search(values, -1)


def attempt(sketch: Sketch, changes: Mapping[int, Item]) -> Sketch | None:
    with contextlib.suppress(MisfitError):
        return sketch.edited(changes)
    return None


def _set(sketch: Sketch, values: Mapping[Knob, int], from_end: bool) -> Sketch:
    calls: dict[int, Call] = {}
    shapes: dict[int, list[int]] = {}
    for knob, value in values.items():
        if knob.is_size:
            shape = shapes.setdefault(knob.key, list(sketch.sources[knob.key].tensor.shape))
            shape[int(knob.path[0])] = value
        else:
            call = calls.get(knob.key, sketch.calls[knob.key])
            calls[knob.key] = with_argument(call, knob.path, value)
    sources = {
        key: sketch.sources[key].resized(tuple(shape), from_end=from_end)
        for key, shape in shapes.items()
    }
    return sketch.edited({**calls, **sources})


def _repairs(
    free: Sequence[Knob], stuck: int, moves: Sequence[tuple[int, int]]
) -> Iterator[dict[Knob, int]]:
    """Ways for other knobs to follow those that went from `old` to `new`, likeliest first."""
    for old, new in moves:
        equal = [knob for knob in free if knob.value == old]
        yield from ({knob: new} for knob in equal)
        if len(equal) > 1:
            yield {knob: new for knob in equal if knob.is_size}
            yield dict.fromkeys(equal, new)
    if len(moves) > 1:
        yield {knob: dict(moves)[knob.value] for knob in free if knob.value in dict(moves)}
    for old, new in moves:
        for knob in free:
            # In proportion, as in a reshape; or by the same amount, as in a slice.
            if old and knob.value > 1 and knob.value * new % old == 0:
                yield {knob: knob.value * new // old}
            if knob.value > 0 and knob.value + new - old > 0:
                yield {knob: knob.value + new - old}
    own = [knob for knob in free if knob.key == stuck]
    for _, new in moves:
        beyond = [knob for knob in own if knob.value > new]
        yield from ({knob: value} for knob in own for value in (new, 1, 0) if value < knob.value)
        yield from (dict.fromkeys(beyond, value) for value in (new, new // 2) if beyond)
