"""One step of a run as a script of its own, with the inputs that it really had."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Call, Graph, SetBackend, SetFlag, Statement, Tensor
from playground.core.host import Host
from playground.core.report import Report, StepReport
from playground.core.repro import FROM_FILE, Repro
from playground.run import run
from playground.sources.models.annotations import annotation
from playground.sources.script import print_graph
from playground.sources.script.variables import literal_call
from playground.tensor import ops

# Written out, this many values stay well within the limits of a script and of a link.
_MAX_WRITTEN = 50_000


async def extract(
    repro: Repro,
    host: Host,
    report: Report,
    index: int,
    on_step: Callable[[StepReport, int], None] | None = None,
) -> tuple[Repro, dict[str, Array]]:
    """The step's repro, and the inputs that are too large to be written in its script."""
    graph = report.graph
    if graph is None:
        raise InvalidInputError("Nothing has run, so there is no layer to extract.")
    call = graph.steps[index]
    makers = {tensor.id: step for step in graph.steps for tensor in step.results}
    computed = [tensor for tensor in call.inputs if not _is_recipe(makers[tensor.id])]
    values = _values_in(report, computed)
    if len(values) < len(computed):
        # A long run keeps the values of only some of its steps.
        before = Graph(_before(graph, call), graph.names, {str(t.id): t for t in computed})
        values = _values_in(await run(repro, host, graph=before, on_step=on_step), computed)
    if len(values) < len(computed):
        raise InvalidInputError("The layer's inputs could not be had: the run ends before it.")

    names = _variable_names(call)
    large = _too_large(values)
    creations = (
        _creation(tensor, call, values[tensor.id], tensor.id in large)
        if tensor.id in values
        else makers[tensor.id]
        for tensor in call.inputs
    )
    settings = (s for s in _before(graph, call) if isinstance(s, SetFlag | SetBackend))
    outputs = {names[tensor.id]: tensor for tensor in (*call.inputs, *call.results)}
    source = print_graph(Graph((*settings, *creations, call), names, outputs))
    for tensor_id in large:
        source = re.sub(rf"(?m)^(const {names[tensor_id]} = )tf\.zeros", rf"\1{FROM_FILE}", source)
    source = f"{source.rstrip()} {annotation('node', report.steps[index].name)}\n"
    inputs = {names[tensor_id]: values[tensor_id] for tensor_id in large}
    return replace(repro, source=source, selected_step=None, edits=()), inputs


def _before(graph: Graph, call: Call) -> tuple[Statement, ...]:
    end = next(at for at, statement in enumerate(graph.statements) if statement is call)
    return graph.statements[:end]


def _is_recipe(call: Call) -> bool:
    """Whether the call makes its tensor from a few numbers, and so is shorter than its values."""
    is_random = ops.find(call.op, chained=call.chained).group == "Random"
    return not call.inputs and (is_random or call.op in ("zeros", "ones", "fill", "range"))


def _values_in(report: Report, wanted: list[Tensor]) -> dict[int, Array]:
    """What the GPU had; the reference stands in where it had nothing of that shape."""
    ids = {tensor.id for tensor in wanted}
    values = {}
    for result in (r for step in report.steps for r in step.results if r.tensor.id in ids):
        for side in (result.reference, result.gpu):
            if side is not None and side.shape == result.tensor.shape:
                values[result.tensor.id] = side.astype(result.tensor.dtype, copy=False)
    return values


def _too_large(values: Mapping[int, Array]) -> list[int]:
    by_size = sorted(values, key=lambda tensor_id: values[tensor_id].size)
    totals = np.cumsum([values[tensor_id].size for tensor_id in by_size])
    return [tensor_id for tensor_id, n in zip(by_size, totals, strict=True) if n > _MAX_WRITTEN]


def _creation(tensor: Tensor, user: Call, values: Array, from_file: bool) -> Call:
    if from_file:
        return Call("zeros", (tensor.shape,), (tensor,), user.position)
    return literal_call(tensor, values, user.position)


def _variable_names(call: Call) -> dict[int, str]:
    """An operand is named after the parameter that takes it, such as `filter`."""
    first = call.args[0] if call.args else None
    parameters = ops.find(call.op, chained=call.chained).parameters
    given = first if isinstance(first, Mapping) else dict(zip(parameters, call.args, strict=False))
    names = {tensor.id: f"x{number}" for number, tensor in enumerate(call.inputs, start=1)}
    names |= {
        arg.id: key for key, arg in given.items() if isinstance(arg, Tensor) and key in parameters
    }
    is_one = len(call.results) == 1
    return names | {t.id: "result" if is_one else f"result{n}" for n, t in enumerate(call.results)}
