"""One step of a run as a script of its own, with the inputs that it really had.

A fault can depend on what ran before: tf.js packs an upload otherwise than a result, and reuses
programs and textures. So a failing step's script is run, and keeps the earlier steps that it needs.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Call, Dispose, Graph, Read, Statement, Tensor
from playground.core.host import Host
from playground.core.kinds import FindingKind
from playground.core.report import Report, StepReport, Verdict
from playground.core.repro import FROM_FILE, Repro
from playground.run import run
from playground.sources.models.annotations import annotation
from playground.sources.script import print_graph
from playground.sources.script.variables import literal_call
from playground.tensor import ops

# Written out, this many values stay well within the limits of a script and of a link.
_MAX_WRITTEN = 50_000
# Runs to spend on leaving earlier steps out again.
_MAX_PRUNING_RUNS = 16
_NEEDED = "// The layer fails only after the earlier steps that are kept here.\n"
_LOST = "// This does not fail as the layer did in the whole run, even after earlier steps.\n"

_Extract: TypeAlias = tuple[Repro, dict[str, Array]]
_OnStep: TypeAlias = Callable[[StepReport, int], None] | None


async def extract(
    repro: Repro, host: Host, report: Report, index: int, on_step: _OnStep = None
) -> _Extract:
    """The step's repro, and the inputs that are too large to be written in its script."""
    if report.graph is None:
        raise InvalidInputError("Nothing has run, so there is no layer to extract.")
    step = report.steps[index]
    if step.call.is_opaque:
        raise InvalidInputError(f"A script cannot call {step.call.op}, so it cannot be extracted.")
    layer = _Layer(repro, host, report, report.graph, step, on_step)
    if not step.verdict or not step.verdict.failed or await layer.fails_after([]):
        return await layer.script([])
    for earlier in layer.suspects():
        if await layer.fails_after(earlier):
            return await layer.script(await _pruned(layer, earlier), _NEEDED)
    return await layer.script([], _LOST)


async def _pruned(layer: "_Layer", earlier: list[int]) -> list[int]:
    """Leaves out halves, then quarters, and so on."""
    size, at = len(earlier) // 2, 0
    for _ in range(_MAX_PRUNING_RUNS):
        if at >= len(earlier):
            size, at = size // 2, 0
        if not size or len(earlier) == 1:
            break
        rest = earlier[:at] + earlier[at + size :]
        if rest and await layer.fails_after(rest):
            earlier = rest
        else:
            at += size
    return earlier


class _Layer:
    """Earlier steps are given by their indices, in order."""

    def __init__(
        self,
        repro: Repro,
        host: Host,
        report: Report,
        graph: Graph,
        step: StepReport,
        on_step: _OnStep,
    ) -> None:
        self._repro, self._host, self._on_step = repro, host, on_step
        self._report, self._graph, self._step = report, graph, step
        end = next(at for at, each in enumerate(graph.statements) if each is step.call)
        self._before = graph.statements[:end]
        self._makers = {t: at for at, call in enumerate(graph.steps) for t in call.results}
        self._values = _values_in(report)

    def suspects(self) -> Iterator[list[int]]:
        """What made its inputs or first used its programs, then ever more of what ran before."""
        calls = self._graph.steps[: self._step.index]
        computing = [at for at, call in enumerate(calls) if call.inputs and not call.is_opaque]
        near = {self._makers[tensor] for tensor in self._step.call.inputs}
        near |= {p.shared_with for p in self._step.programs if p.shared_with is not None}
        tried: list[int] = []
        for count in (0, *(4**power for power in range(1, len(computing).bit_length() + 1))):
            earlier = [at for n, at in enumerate(computing[::-1]) if at in near or n < count][::-1]
            if earlier != tried:
                yield (tried := earlier)

    async def fails_after(self, earlier: list[int]) -> bool:
        repro, inputs = await self.script(earlier)
        report = await run(repro, self._host, inputs=inputs, on_step=self._on_step)
        last = report.steps[-1] if report.steps else None
        return bool(last and _fault(report, last) == _fault(self._report, self._step))

    async def script(self, earlier: list[int], heading: str = "") -> _Extract:
        kept = [*earlier, self._step.index]
        calls = [self._graph.steps[at] for at in kept]
        operands = dict.fromkeys(tensor for call in calls for tensor in call.inputs)
        given = [tensor for tensor in operands if self._makers[tensor] not in kept]
        recipes = {self._makers[t] for t in given if _is_recipe(self._graph.steps[self._makers[t]])}
        values = await self._values_of([t for t in given if self._makers[t] not in recipes])
        large = _too_large(values)

        # Each tensor is made where it was in the whole run.
        made: dict[int, list[Call]] = {at: [self._graph.steps[at]] for at in (*kept, *recipes)}
        for tensor, array in values.items():
            creation = _creation(tensor, self._step.call, None if tensor in large else array)
            made.setdefault(self._makers[tensor], []).append(creation)
        statements = list(self._statements(made, reads=bool(earlier)))
        steps = [each for each in statements if isinstance(each, Call)]

        names = _variable_names(steps)
        remarks = {
            tensor.id: annotation("node", self._report.steps[at].name)
            for at in kept
            for tensor in self._graph.steps[at].results[:1]
        }
        outputs = {names[tensor.id]: tensor for call in steps for tensor in call.results}
        source = heading + print_graph(Graph(tuple(statements), names, outputs), remarks)
        places = {id(call): at for at, call in enumerate(steps)}
        edits = tuple(
            replace(edit, step=places[id(self._graph.steps[edit.step])])
            for edit in self._repro.edits
            if edit.step in kept
        )
        repro = replace(self._repro, source=source, selected_step=None, edits=edits, files={})
        return repro, {names[tensor.id]: values[tensor] for tensor in large}

    def _statements(self, made: Mapping[int, list[Call]], *, reads: bool) -> Iterator[Statement]:
        """With the settings, and if asked the reads and disposals, which change what tf.js does."""
        held = {t for calls in made.values() for call in calls for t in call.results if reads}
        steps = iter(range(len(self._graph.steps)))
        for statement in (*self._before, self._step.call):
            if isinstance(statement, Call):
                yield from made.get(next(steps), ())
            elif isinstance(statement, Dispose):
                if freed := tuple(tensor for tensor in statement.tensors if tensor in held):
                    yield replace(statement, tensors=freed)
            elif not isinstance(statement, Read) or statement.tensor in held:
                yield statement

    async def _values_of(self, wanted: list[Tensor]) -> dict[Tensor, Array]:
        if missing := {str(t.id): t for t in wanted if t not in self._values}:
            # A long run keeps the values of only some of its steps.
            before = replace(self._graph, statements=self._before, outputs=missing)
            again = await run(self._repro, self._host, graph=before, on_step=self._on_step)
            self._values |= _values_in(again)
        if any(tensor not in self._values for tensor in wanted):
            raise InvalidInputError("The layer's inputs could not be had: the run ends before it.")
        return {tensor: self._values[tensor] for tensor in wanted}


def _fault(report: Report, step: StepReport) -> tuple[Verdict | None, set[FindingKind]]:
    """With what an emulated device refused."""
    return step.verdict, {f.kind for f in report.findings if f.step == step.index and f.emulated}


def _is_recipe(call: Call) -> bool:
    """Whether the call makes its tensor from a few numbers, and so is shorter than its values."""
    if call.inputs or call.is_opaque:
        return False
    is_random = ops.find(call.op, chained=call.chained).group == "Random"
    return is_random or call.op in ("zeros", "ones", "fill", "range")


def _values_in(report: Report) -> dict[Tensor, Array]:
    """What the GPU had; the reference stands in where it had nothing of that shape."""
    return {
        result.tensor: side.astype(result.tensor.dtype, copy=False)
        for step in report.steps
        for result in step.results
        for side in (result.reference, result.gpu)
        if side is not None and side.shape == result.tensor.shape
    }


def _too_large(values: Mapping[Tensor, Array]) -> list[Tensor]:
    by_size = sorted(values, key=lambda tensor: tensor.size)
    totals = np.cumsum([tensor.size for tensor in by_size])
    return [tensor for tensor, total in zip(by_size, totals, strict=True) if total > _MAX_WRITTEN]


def _creation(tensor: Tensor, user: Call, values: Array | None) -> Call:
    if values is None:
        return Call(FROM_FILE, (tensor.shape,), (tensor,), user.position)
    return literal_call(tensor, values, user.position)


def _variable_names(steps: list[Call]) -> dict[int, str]:
    """An operand of the last step is named after the parameter that takes it, such as `filter`."""
    *earlier, call = steps
    first = call.args[0] if call.args else None
    parameters = ops.find(call.op, chained=call.chained).parameters
    given = first if isinstance(first, Mapping) else dict(zip(parameters, call.args, strict=False))
    tensors = (tensor for each in earlier for tensor in each.results)
    names = {tensor.id: f"x{number}" for number, tensor in enumerate(tensors, start=1)}
    names |= {
        arg.id: key for key, arg in given.items() if isinstance(arg, Tensor) and key in parameters
    }
    is_one = len(call.results) == 1
    return names | {t.id: "result" if is_one else f"result{n}" for n, t in enumerate(call.results)}
