"""Single changes to a sketch. Shrinking looks for those that keep the fault, and the search for
the nearest passing script for one that does not."""

import contextlib
import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from playground.core.graph import UNDEFINED, Argument, Array, Call, Tensor
from playground.core.limits import MAX_RANK
from playground.sources.script.literals import number
from playground.sources.script.values import to_text
from playground.tensor import ops
from playground.tensor.ops.literals import describe
from playground.tools.triage import nodes
from playground.tools.triage.knobs import (
    arguments_in,
    attempt,
    knobs,
    parameter_name,
    turn,
    with_argument,
)
from playground.tools.triage.sketch import Item, MisfitError, Sketch, is_node, with_tensors
from playground.tools.triage.sources import (
    MOST_WRITTEN_OUT,
    Drawn,
    Filled,
    Listed,
    Pattern,
    Ramp,
    Source,
)

# `ops.infer` refuses those that an argument does not take.
_PLAIN_WORDS = ("valid", "same", "nearest", "bilinear", "reflect", "symmetric", "max", "avg")
_AXIS_PARAMETERS = ("axis", "axes", "dim", "perm")
_MOST_SIMPLIFIED_SINGLY = 8


@dataclass(frozen=True)
class Change:
    description: str
    sketch: Sketch


def cut(sketch: Sketch, keys: set[int], values: Mapping[int, Array]) -> Sketch:
    """Put plain tensors with the same values in place of these calls' results."""
    used = {tensor.id for call in sketch.calls.values() for tensor in call.inputs}
    items: dict[int, Item] = {}
    spare_key = max(sketch.items) + 1
    for key, item in sketch.items.items():
        if key not in keys or not isinstance(item, Call):
            items[key] = item
            continue
        for nth, tensor in enumerate(t for t in item.results if t.id in used):
            known = values.get(tensor.id)
            pattern = _varied(tensor) if known is None else Listed(np.asarray(known))
            items[spare_key if nth else key] = Source(tensor, pattern)
            spare_key += 1
    return _without_orphans(sketch, sketch.rebuilt(items))


def apart(sketch: Sketch, keys: set[int], values: Mapping[int, Array]) -> Sketch:
    """These calls alone, the target among them, with what they were fed as plain tensors."""
    sketch = sketch.only(sketch.ancestry(keys) | sketch.wrapping)
    feeders = {sketch.makers[tensor.id] for key in keys for tensor in sketch.calls[key].inputs}
    return cut(sketch, feeders - keys, values)


def cuts(sketch: Sketch, values: Mapping[int, Array]) -> Iterator[Change]:
    """Latest first, since those take the most with them."""
    used = {sketch.makers[t.id] for call in sketch.calls.values() for t in call.inputs}
    for key in reversed(list(sketch.calls)):
        if key in used and key != sketch.target:
            description = f"{sketch.name(key)} is uploaded, not computed by {sketch.calls[key].op}"
            yield Change(description, cut(sketch, {key}, values))


def removals(sketch: Sketch) -> Iterator[Change]:
    """Of each statement that the target does not need, with whatever only fed it."""
    needed = sketch.ancestry([sketch.target])
    for key, item in reversed(list(sketch.items.items())):
        if key not in needed:
            what = f"{sketch.name(key)} = {item.op}" if isinstance(item, Call) else "one statement"
            rest = sketch.only(sketch.items.keys() - {key})
            yield Change(f"without {what}", _without_orphans(sketch, rest))


def bypasses(sketch: Sketch) -> Iterator[Change]:
    """Hand a call's input straight to whatever used its result."""
    for key, call in sketch.calls.items():
        if key == sketch.target or len(call.results) != 1 or not call.inputs:
            continue
        swaps = {call.results[0]: call.inputs[0]}
        users = {k: _swapped(c, swaps) for k, c in sketch.calls.items() if swaps.keys() & c.inputs}
        items = {k: item for k, item in {**sketch.items, **users}.items() if k != key}
        with contextlib.suppress(MisfitError):
            bypassed = _without_orphans(sketch, sketch.rebuilt(items, users))
            yield Change(f"without {sketch.name(key)} = {call.op}", bypassed)


def simpler_arguments(sketch: Sketch) -> Iterator[Change]:
    """All but whole numbers, which are knobs."""
    for key, call in reversed(list(sketch.calls.items())):
        for path, old in reversed(list(arguments_in(call))):
            name = parameter_name(call, path)
            is_whole_argument = len(path) == 1 or isinstance(path[-1], str)
            simpler = (
                nodes.simpler(path, old) if is_node(call) else _simpler(old, is_whole_argument)
            )
            for new in simpler if name != "seed" else ():
                if changed := attempt(sketch, {key: _trimmed(with_argument(call, path, new))}):
                    what = "left out" if new is UNDEFINED else f"{_shown(new)}, not {_shown(old)}"
                    description = f"{name} of {sketch.name(key)} is {what}"
                    yield Change(description, _without_orphans(sketch, changed))


def lower_ranks(sketch: Sketch) -> Iterator[Change]:
    """Drop axes of length 1 from every source of one rank, and from the lists that match."""
    shapes = [source.tensor.shape for source in sketch.sources.values()]
    for rank in sorted({len(shape) for shape in shapes}, reverse=True):
        ones = [a for a in range(rank) if all(s[a] == 1 for s in shapes if len(s) == rank)]
        most = min(len(ones), rank - 1)
        for axes in [*([axis] for axis in ones), *(ones[:n] for n in range(2, most + 1))]:
            changes: dict[int, Item] = {
                key: source.resized(tuple(np.delete(source.tensor.shape, axes).tolist()))
                for key, source in sketch.sources.items()
                if len(source.tensor.shape) == rank
            }
            changes |= {key: _without_axes(c, rank, axes) for key, c in sketch.calls.items()}
            if rank > 1 and (changed := attempt(sketch, changes)):
                yield Change(f"the rank is {rank - len(axes)}, not {rank}", changed)


def plain_values(sketch: Sketch, *, constant: bool) -> Iterator[Change]:
    """For all sources at once, then for each. Constants can hide a fault at a smaller size."""
    groups = [list(sketch.sources)] * (len(sketch.sources) > 1) + [[k] for k in sketch.sources]
    for keys in groups:
        for word in ("zeros", "ones", "1, 2, 3…") if constant else ("1, 2, 3…", "random"):
            patterns = {key: _pattern(sketch.sources[key], word) for key in keys}
            changes = {k: replace(sketch.sources[k], pattern=p) for k, p in patterns.items() if p}
            if changes:
                names = " and ".join(map(sketch.name, changes))
                yield Change(f"the values of {names} are {word}", sketch.edited(changes))


def later_values(sketch: Sketch) -> Iterator[Change]:
    """A ramp may be as long as it is only to reach a value."""
    for knob in knobs(sketch):
        source = sketch.sources.get(knob.key)
        if source and isinstance(source.pattern, Ramp) and source.tensor.size <= MOST_WRITTEN_OUT:
            cropped = turn(sketch, {knob: knob.value // 2}, from_end=True)
            if cropped and knob.value > 1:
                yield Change(f"{knob.label} keeps its second half", cropped)


def simpler_elements(sketch: Sketch) -> Iterator[Change]:
    for key, source in sketch.sources.items():
        if isinstance(source.pattern, Listed):
            for description, values in _simpler_arrays(source.pattern.values):
                changed = sketch.edited({key: replace(source, pattern=Listed(values))})
                yield Change(f"{sketch.name(key)} holds {description}", changed)


def around(sketch: Sketch, place: tuple[int, ...]) -> Sketch | None:
    """Just the elements that an elementwise target would read for this place of its result."""
    changes = {}
    for key, source in sketch.sources.items():
        shape = source.tensor.shape
        if len(shape) > len(place) or not source.tensor.size:
            return None
        ends = zip(place[len(place) - len(shape) :], shape, strict=True)
        whole = source.resized(shape, from_end=True)
        before = whole.resized(tuple(min(at + 1, length) for at, length in ends))
        changes[key] = before.resized((1,) * len(shape), from_end=True)
    return attempt(sketch, changes)


def _without_orphans(before: Sketch, after: Sketch) -> Sketch:
    """Without what only fed the items that went. Calls that nothing ever used stay."""
    used = {before.makers[t.id] for call in before.calls.values() for t in call.inputs}
    roots = [key for key in after.items if key in before.items and key not in used]
    return after.only(after.ancestry([after.target, *roots]))


def _swapped(call: Call, swaps: Mapping[Tensor, Tensor]) -> Call:
    return replace(call, args=tuple(with_tensors(a, lambda t: swaps.get(t, t)) for a in call.args))


def _simpler(value: Argument, is_whole_argument: bool) -> Iterator[Argument]:
    if is_whole_argument and value is not UNDEFINED:
        yield UNDEFINED
    match value:
        case True:
            yield False
        case str():
            yield from (word for word in _PLAIN_WORDS if word != value)
        case float() if math.isfinite(value):
            yield from dict.fromkeys((0, 1, round(value)))
        case (Tensor(), *rest) if rest:
            half = len(value) // 2
            yield from dict.fromkeys((value[:half], value[half:], value[:-1], value[1:]))
        case (first, *rest) if rest and is_whole_argument:
            yield "valid"
            yield first
            yield value[: -1 if len(value) <= MAX_RANK else len(value) // 2]


def _trimmed(call: Call) -> Call:
    args = [
        {name: item for name, item in arg.items() if item is not UNDEFINED}
        if isinstance(arg, Mapping)
        else arg
        for arg in call.args
    ]
    while args and args[-1] is UNDEFINED:
        args.pop()
    trimmed = replace(call, args=tuple(args))
    return nodes.with_form_fitted(trimmed) if is_node(call) else trimmed


def _shown(value: Argument) -> str:
    if isinstance(value, tuple) and value and isinstance(value[0], Tensor):
        return f"a list of {len(value)}"
    return describe(value)


def _without_axes(call: Call, rank: int, axes: list[int]) -> Call:
    def renumbered(axis: Argument) -> Argument:
        if not isinstance(axis, int):
            return axis
        return axis % rank - sum(gone < axis % rank for gone in axes)

    def without(name: str, arg: Argument) -> Argument:
        if name in _AXIS_PARAMETERS and isinstance(arg, tuple):
            return tuple(renumbered(axis) for axis in arg if axis not in axes)
        if name in _AXIS_PARAMETERS:
            return renumbered(arg)
        if isinstance(arg, tuple) and len(arg) == rank and not isinstance(arg[0], Tensor):
            return tuple(item for axis, item in enumerate(arg) if axis not in axes)
        return arg

    if is_node(call):
        return nodes.with_each_argument(call, without)
    parameters = itertools.chain(
        ops.find(call.op, chained=call.chained).parameters, itertools.repeat("")
    )
    return replace(call, args=tuple(map(without, parameters, call.args)))


def _varied(tensor: Tensor) -> Pattern:
    return Listed(np.resize([True, False], tensor.shape)) if tensor.dtype == "bool" else Ramp()


def _pattern(source: Source, word: str) -> Pattern | None:
    if word in ("zeros", "ones"):
        return Filled(int(word == "ones"))
    if word != "random":
        return None if source.tensor.dtype == "bool" else Ramp()
    if not isinstance(source.pattern, Listed) or source.tensor.size <= MOST_WRITTEN_OUT:
        return None
    values = source.pattern.values
    finite = values[np.isfinite(values)].astype(np.float64)
    low, high = math.floor(finite.min(initial=0)), math.ceil(finite.max(initial=1))
    return Drawn("randomUniform", (low, high + (values.dtype == np.int32), values.dtype.name, 1))


def _simpler_arrays(values: Array) -> Iterator[tuple[str, Array]]:
    if values.size > MOST_WRITTEN_OUT:
        return
    if values.dtype == np.float32:
        yield "whole numbers", np.asarray(np.round(values) + np.float32(0))
        is_fraction = np.floor(values) < values
        yield "halves", np.asarray(np.where(is_fraction, np.floor(values) + 0.5, values))
    if values.size > _MOST_SIMPLIFIED_SINGLY:
        for part in np.array_split(np.flatnonzero(values), 4):
            yield "more zeros", _with_elements(values, part, 0)
        return
    for index, old in enumerate(values.ravel() + 0):
        for new in (0, 1):
            yield (
                f"{new}, not {to_text(number(float(str(old))))}",
                _with_elements(values, index, new),
            )


def _with_elements(values: Array, where: Array | int, value: int) -> Array:
    changed = values.copy()
    changed.flat[where] = value
    return changed
