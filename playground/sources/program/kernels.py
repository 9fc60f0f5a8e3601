"""From the kernels that a program ran to the steps of a Graph."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from playground.core.errors import InvalidInputError, Position
from playground.core.graph import (
    Argument,
    Array,
    Call,
    Given,
    Graph,
    Statement,
    Tensor,
)
from playground.sources.script.variables import literal_call
from playground.tensor import ops
from playground.tensor.kernels import as_call

# Starts the name of a kernel that an old release ran as a closure.
BACKEND_METHOD = "backend."


@dataclass(frozen=True, eq=False)
class Kernel:
    """One step as the recorder saw it."""

    # None for a tensor that was made from plain values, which are then in `literal`.
    name: str | None
    inputs: Mapping[str, Argument]
    attrs: Mapping[str, Argument]
    position: Position
    results: tuple[Tensor, ...] = ()
    # One for each result; None for one that could not be read, or has no variable.
    values: tuple[Array | None, ...] = ()
    variables: tuple[str | None, ...] = ()
    literal: Array | None = None
    layer: str | None = None
    threw: bool = False
    # False if it was given strings, or something else that a Graph cannot hold.
    is_plain: bool = True
    # What the cpu backend gave for it, where a capture has that.
    twin: tuple[Array, ...] | None = None


@dataclass(frozen=True, eq=False)
class Transcript:
    """All that a program did with tensors, in order."""

    events: tuple[Kernel | Statement, ...]
    outputs: Mapping[str, Tensor]

    @property
    def kernels(self) -> list[Kernel]:
        return [event for event in self.events if isinstance(event, Kernel)]


def graph_of(transcript: Transcript) -> tuple[Graph, dict[int, InvalidInputError]]:
    """Its Graph, and by step, why our ops refuse the arguments where they do."""
    known = (tensor.id for kernel in transcript.kernels for tensor in kernel.results)
    spare_ids = itertools.count(max(known, default=0) + 1)
    statements: list[Statement] = []
    names: dict[int, str] = {}
    refusals: dict[int, InvalidInputError] = {}
    steps = itertools.count()
    for event in transcript.events:
        if not isinstance(event, Kernel):
            statements.append(event)
            continue
        step = next(steps)
        try:
            call = _computed(event, spare_ids) or _opaque(event)
        except InvalidInputError as refusal:
            call, refusals[step] = _opaque(event), refusal.at(event.position)
        statements.append(call)
        names |= _names(event, call)
    return Graph(tuple(statements), names, transcript.outputs, is_recorded=True), refusals


def _computed(kernel: Kernel, spare_ids: Iterator[int]) -> Call | None:
    """None unless one of our ops means the same and gives the same shapes."""
    if kernel.name is None:
        if kernel.literal is None or len(kernel.results) != 1:
            return None
        return literal_call(kernel.results[0], kernel.literal, kernel.position)
    shape = kernel.results[0].shape if kernel.results else None
    spelled = as_call(kernel.name, kernel.inputs, kernel.attrs, shape) if kernel.is_plain else None
    if spelled is None:
        return None
    op, args = spelled
    inferred = ops.infer(op, args, chained=False)
    results = kernel.results
    if kernel.threw:
        results = tuple(Tensor(next(spare_ids), *form) for form in inferred.results)
    elif inferred.results != tuple((tensor.shape, tensor.dtype) for tensor in results):
        return None
    return Call(
        op, args, results, kernel.position, inferred.structure, multiply_adds=inferred.multiply_adds
    )


def _opaque(kernel: Kernel) -> Call:
    values = (
        np.zeros(tensor.shape, tensor.dtype) if seen is None or seen.shape != tensor.shape else seen
        for tensor, seen in zip(kernel.results, kernel.values, strict=True)
    )
    return Call(
        (kernel.name or "tensor").removeprefix(BACKEND_METHOD),
        (kernel.inputs, kernel.attrs),
        kernel.results,
        kernel.position,
        "tensor" if len(kernel.results) == 1 else "array",
        is_opaque=True,
        given=Given(tuple(values), by=None),
    )


def _names(kernel: Kernel, call: Call) -> dict[int, str]:
    op = call.op.rpartition(".")[2]
    stem = f"{kernel.layer}/{op}" if kernel.layer else f"{op}_{call.position.line}"
    pairs = itertools.zip_longest(call.results, kernel.variables)
    return {
        tensor.id: variable or (f"{stem}[{number}]" if len(call.results) > 1 else stem)
        for number, (tensor, variable) in enumerate(pairs)
    }


def with_given(graph: Graph, given: Mapping[int, Given]) -> Graph:
    """`given` is by step."""
    steps = itertools.count()
    statements = (
        replace(each, given=given.get(next(steps), each.given)) if isinstance(each, Call) else each
        for each in graph.statements
    )
    return replace(graph, statements=tuple(statements))


def as_replayed(graph: Graph) -> Graph:
    """Run again, an opaque step is an upload of its given values, which then prove nothing."""
    opaque = {n: call.given for n, call in enumerate(graph.steps) if call.is_opaque and call.given}
    return with_given(graph, {n: replace(given, by=None) for n, given in opaque.items()})
