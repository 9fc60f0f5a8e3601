"""A Graph that can be edited: shapes follow from its sources, through `ops.infer`."""

import collections
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from playground.core import limits
from playground.core.errors import InvalidInputError, Position
from playground.core.graph import Argument, Call, Complex, Dispose, Graph, Read, Statement, Tensor
from playground.sources.script.builder import UniqueNames
from playground.sources.script.lexer import RESERVED
from playground.tensor import ops
from playground.tensor.ops.registry import ONNX_PREFIX
from playground.tools.triage.sources import Filled, Listed, Ramp, Source

Item: TypeAlias = Source | Statement

# A model's node paths would bury a short script.
_LONGEST_NAME = 32


class MisfitError(Exception):
    """After an edit, this item is no longer valid."""

    def __init__(self, key: int) -> None:
        self.key = key


@dataclass(frozen=True, eq=False)
class Sketch:
    """Always a valid script. Its items are in order, under keys that edits leave alone."""

    items: Mapping[int, Item]
    # By key, where the user gave one.
    names: Mapping[int, str]
    # The call that the sketch is about, which no edit removes.
    target: int

    @staticmethod
    def of(graph: Graph, target_step: int) -> "Sketch":
        """Opaque steps but the target become uploads of what they gave."""
        target, target_key = graph.steps[target_step], 0
        items: dict[int, Item] = {}
        for statement in graph.statements:
            if statement is target:
                target_key = len(items)
            items.update(enumerate(_plain(statement, statement is target), start=len(items)))
        _fold_reshaped_ramps(items, target_key)
        names = {}
        for key, item in items.items():
            if results := results_of(item):
                shown = graph.names[results[0].id]
                stem = re.split(r"[\[.]", shown)[0]
                # The parser's own names are `_3` for an output, and `reshape_3` for any other.
                made_up = r"(_\d+)+" if shown in graph.outputs else r".*_\d+"
                if 0 < len(stem) <= _LONGEST_NAME and not re.fullmatch(made_up, stem):
                    names[key] = re.sub(r"^(?=\d)|[^\w$]+", "_", stem)
        return Sketch(items, names, target_key).rebuilt(items)

    @cached_property
    def sources(self) -> Mapping[int, Source]:
        return {key: item for key, item in self.items.items() if isinstance(item, Source)}

    @cached_property
    def calls(self) -> Mapping[int, Call]:
        return {key: item for key, item in self.items.items() if isinstance(item, Call)}

    @cached_property
    def makers(self) -> Mapping[int, int]:
        """By tensor id, the key of the item that makes it."""
        return {tensor.id: key for key, item in self.items.items() for tensor in results_of(item)}

    def ancestry(self, keys: Iterable[int]) -> set[int]:
        """These items, and all that feed them."""
        found = set(keys)
        for key in reversed(list(self.calls)):
            if key in found:
                found.update(self.makers[tensor.id] for tensor in self.calls[key].inputs)
        return found

    def offspring(self, key: int) -> set[int]:
        """This item, and all that it feeds."""
        found = {key}
        for later, call in self.calls.items():
            if any(self.makers[tensor.id] in found for tensor in call.inputs):
                found.add(later)
        return found

    @cached_property
    def wrapping(self) -> set[int]:
        """The items that make no tensor, such as flags and reads."""
        return {key for key, item in self.items.items() if not results_of(item)}

    def edited(self, changes: Mapping[int, Item]) -> "Sketch":
        """Raises MisfitError at the first item that the changes make invalid."""
        return self.rebuilt({**self.items, **changes}, changed=changes)

    def rebuilt(self, items: Mapping[int, Item], changed: Collection[int] = ()) -> "Sketch":
        alive: dict[int, Tensor] = {}
        spare_ids = itertools.count(max(self.makers, default=0) + 1)
        settled: dict[int, Item] = {}
        for key, item in items.items():
            match item:
                case Source(tensor) if tensor.size > limits.MAX_ELEMENTS:
                    raise MisfitError(key)
                case Call():
                    item = _settled(key, item, alive, spare_ids.__next__, key in changed)
                case Read(tensor):
                    if tensor.id not in alive:
                        continue
                    item = replace(item, tensor=alive[tensor.id])
                case Dispose(tensors):
                    if not (freed := tuple(alive.pop(t.id) for t in tensors if t.id in alive)):
                        continue
                    item = replace(item, tensors=freed)
            alive.update((tensor.id, tensor) for tensor in results_of(item))
            settled[key] = item
        return replace(self, items=settled)

    def only(self, keys: Collection[int]) -> "Sketch":
        """Without the other items, nor any that need one of them."""
        kept: dict[int, Item] = {}
        for key, item in self.items.items():
            inputs = item.inputs if isinstance(item, Call) else ()
            if key in keys and all(self.makers[tensor.id] in kept for tensor in inputs):
                kept[key] = item
        return self.rebuilt(kept)

    def name(self, key: int) -> str:
        return self._all_names[key]

    @cached_property
    def _all_names(self) -> Mapping[int, str]:
        unique = UniqueNames([*RESERVED, "tf", "backend"])
        names = {key: unique.claim(self.names[key]) for key in self.items if key in self.names}
        for key, item in self.items.items():
            if key not in names and isinstance(item, Source | Call):
                usual = self._role(item) if isinstance(item, Source) else item.op.rpartition(".")[2]
                names[key] = unique.claim("y" if key == self.target else usual)
        return names

    def _role(self, source: Source) -> str:
        """The parameter that it is first passed as."""
        for call in self.calls.values():
            if is_node(call):
                continue
            op = ops.find(call.op, chained=call.chained)
            given = call.args[0] if op.takes_object else None
            listed = zip(op.parameters, call.args, strict=False)
            for name, argument in given.items() if isinstance(given, Mapping) else listed:
                if argument == source.tensor and name in op.parameters and name != "y":
                    return name
        return "x"

    @cached_property
    def graph(self) -> Graph:
        spare_ids = itertools.count(max(self.makers, default=0) + 1)
        statements: list[Statement] = []
        names: dict[int, str] = {}
        outputs: dict[str, Tensor] = {}
        for line, (key, item) in enumerate(self.items.items(), start=1):
            position = Position(line, 1)
            if isinstance(item, Source):
                *inner, last = item.calls(spare_ids, position)
                names |= {call.results[0].id: call.op for call in inner}
                statements += [*inner, last]
            else:
                statements.append(replace(item, position=position))
            for tensor, path in zip(results_of(item), _paths(item), strict=True):
                names[tensor.id] = self.name(key) + path
                if key in self.names or key in self.sources or key == self.target:
                    outputs[names[tensor.id]] = tensor
        return Graph(tuple(statements), names, outputs)

    def key_of(self, step: int) -> int:
        """The item behind one of the Graph's steps."""
        return list(self.items)[self.graph.steps[step].position.line - 1]

    @cached_property
    def target_step(self) -> int:
        line = list(self.items).index(self.target) + 1
        return next(n for n, call in enumerate(self.graph.steps) if call.position.line == line)


def positions_in(graph: Graph, target_step: int) -> list[Position]:
    """By key, where the items of `Sketch.of(graph, target_step)` were written."""
    target = graph.steps[target_step]
    return [each.position for each in graph.statements for _ in _plain(each, each is target)]


def _plain(statement: Statement, is_target: bool) -> list[Item]:
    if not isinstance(statement, Call):
        return [statement]
    if statement.is_opaque and is_target:
        return [statement]
    if statement.is_opaque:
        given = statement.given.values if statement.given else ()
        patterns = (
            Listed(v.astype(t.dtype)) for t, v in zip(statement.results, given, strict=False)
        )
        return [Source(tensor, next(patterns, Filled(0))) for tensor in statement.results]
    # What another witness gave holds only for the inputs that it had.
    call = replace(statement, given=None)
    return [(not is_target and Source.of(call)) or call]


def is_node(call: Call) -> bool:
    """Whether it is `tf.onnx.Op(inputs, attributes, form)`."""
    return call.op.startswith(ONNX_PREFIX)


def results_of(item: Item) -> tuple[Tensor, ...]:
    return item.results if isinstance(item, Source | Call) else ()


def with_tensors(argument: Argument, swap: Callable[[Tensor], Tensor]) -> Argument:
    if isinstance(argument, Tensor):
        return swap(argument)
    if isinstance(argument, Complex):
        return Complex(swap(argument.real), swap(argument.imag))
    if isinstance(argument, tuple):
        return tuple(with_tensors(item, swap) for item in argument)
    if isinstance(argument, Mapping):
        return {name: with_tensors(item, swap) for name, item in argument.items()}
    return argument


def _settled(
    key: int, call: Call, alive: Mapping[int, Tensor], spare_id: Callable[[], int], changed: bool
) -> Call:
    if any(tensor.id not in alive for tensor in call.inputs):
        raise MisfitError(key)
    if not changed and all(alive[tensor.id] == tensor for tensor in call.inputs):
        return call
    args = tuple(with_tensors(arg, lambda tensor: alive[tensor.id]) for arg in call.args)
    try:
        inference = ops.infer(call.op, args, chained=call.chained)
    except InvalidInputError:
        raise MisfitError(key) from None
    results = tuple(
        Tensor(call.results[index].id if index < len(call.results) else spare_id(), shape, dtype)
        for index, (shape, dtype) in enumerate(inference.results)
    )
    return replace(
        call,
        args=args,
        results=results,
        structure=inference.structure,
        multiply_adds=inference.multiply_adds,
    )


def _paths(item: Item) -> list[str]:
    if not isinstance(item, Call) or item.structure == "tensor":
        return [""] * len(results_of(item))
    if item.structure == "array":
        return [f"[{index}]" for index in range(len(item.results))]
    keys = ("real", "imag") if item.structure == "complex" else item.structure
    return [f".{name}" for name in keys]


def _fold_reshaped_ramps(items: dict[int, Item], target: int) -> None:
    """`tf.range(…).reshape(…)` is one source, whose length follows its shape."""
    uses = collections.Counter(
        tensor.id for item in items.values() if isinstance(item, Call) for tensor in item.inputs
    )
    ramps = {
        item.tensor.id: (key, item.pattern)
        for key, item in items.items()
        if isinstance(item, Source) and isinstance(item.pattern, Ramp)
    }
    for key, item in list(items.items()):
        match item:
            case Call("reshape", (Tensor(flat), *_), (shaped,)) if flat in ramps:
                if uses[flat] == 1 and key != target:
                    ramp_key, ramp = ramps[flat]
                    items[key] = Source(shaped, ramp)
                    del items[ramp_key]
