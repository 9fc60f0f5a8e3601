"""Follows a run step by step, with the end-to-end reference beside it, and writes the report."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Call, Graph, Witness
from playground.core.kinds import FindingKind
from playground.core.report import Comparison, Finding, Report, StepReport, Verdict
from playground.core.trace import Observation
from playground.judge.pattern import describe_pattern
from playground.judge.tolerance import Judgement, StepJudge
from playground.judge.witness import NAMES, compare_with
from playground.tensor.ops import lower
from playground.tensor.primitives.elementwise import distance_between
from playground.tensor.primitives.estimate import magnitudes
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.sources import as_dtype
from playground.tensor.reference import reference_of

# Outputs always keep their values. Tolerances and other steps' values stay until this is spent.
_KEPT_ELEMENTS = 2**24
_CONSTANT_OPS = frozenset({"zeros", "ones", "fill"})
_WORST_FIRST = (Verdict.MISMATCH, Verdict.LIMIT, Verdict.PRECISION, Verdict.MATCH)


class Judge:
    def __init__(self, graph: Graph, max_drift: float | None = None) -> None:
        self._graph, self._max_drift = graph, max_drift
        self._steps: list[StepReport] = []
        self._findings: list[Finding] = []
        # By tensor id, while a later step still needs them.
        self._on_gpu: dict[int, Array] = {}
        self._on_cpu: dict[int, Array] = {}
        self._outputs = {tensor.id for tensor in graph.outputs.values()}
        self._room = _KEPT_ELEMENTS
        self._failed: StepReport | None = None

    def add(self, seen: Observation) -> StepReport:
        """Judge the next step."""
        index = len(self._steps)
        call = self._graph.steps[index]
        nodes = () if call.is_opaque else lower(call)
        judgements = self._judgements(call, nodes, seen)
        references = self._references(call, nodes, judgements, seen)
        judgements = _with_witness(call, seen, judgements)
        results = []
        for number, (tensor, reference) in enumerate(zip(call.results, references, strict=True)):
            gpu = seen.values[number] if seen.values and number < len(seen.values) else None
            self._on_cpu[tensor.id] = reference
            # A value that could not be read may still have fed the next step, rightly.
            self._on_gpu[tensor.id] = reference if gpu is None else gpu
            comparison = Comparison(
                self._graph.names[tensor.id],
                tensor,
                gpu,
                reference=reference,
                layout=seen.layouts[number] if number < len(seen.layouts) else None,
            )
            results.append(
                self._kept(_measured(comparison, judgements[number] if judgements else None))
            )
        for tensor in self._graph.dead_after(index):
            del self._on_gpu[tensor.id], self._on_cpu[tensor.id]

        name = results[0].name if results else f"_{call.position.line}"
        verdict, subject, clause, judged_by = _outcome(call, seen, results, judgements)
        message = (
            f"{subject or name} = {call.op} on line {call.position.line} {clause.rstrip('.')}."
        )
        step = StepReport(
            index,
            name,
            call,
            verdict,
            message,
            tuple(results),
            seen.programs,
            seen.draws,
            seen.units,
            judged_by,
        )
        if verdict and verdict.failed and not self._failed:
            self._failed = step
            self._findings += _pattern(step) if verdict is Verdict.MISMATCH else []
        self._steps.append(step)
        self._findings += seen.findings
        return step

    def _judgements(
        self, call: Call, nodes: tuple[Node, ...], seen: Observation
    ) -> list[Judgement]:
        """None at all where the step gave no values, or was given nonsense."""
        inputs = {tensor.id: self._on_gpu[tensor.id] for tensor in call.inputs}
        if not seen.values or len(seen.values) != len(nodes):
            return []
        if any(inputs[tensor.id].size != tensor.size for tensor in call.inputs):
            return []
        try:
            judge = StepJudge(nodes, inputs, seen)
        except InvalidInputError:
            # If the script's own indices are at fault, the end-to-end reference says so.
            return []
        return [judge.judge(number, gpu) for number, gpu in enumerate(seen.values)]

    def _references(
        self, call: Call, nodes: tuple[Node, ...], judgements: list[Judgement], seen: Observation
    ) -> list[Array]:
        if call.is_opaque:
            return _first_fitting(call, call.given and call.given.values, seen.values)
        if judgements and all(_same(self._on_gpu[t.id], self._on_cpu[t.id]) for t in call.inputs):
            return [judgement.expected for judgement in judgements]
        try:
            return reference_of(call, nodes, self._on_cpu)
        except InvalidInputError:
            if not self._graph.is_recorded:
                raise
            # The program did run, with the indices that it had. The reference goes on from there.
            return _first_fitting(call, [each.expected for each in judgements], seen.values)

    def _kept(self, comparison: Comparison) -> Comparison:
        if comparison.tensor.size <= self._room or (comparison.wrong_count and not self._failed):
            self._room -= comparison.tensor.size
            return comparison
        comparison = replace(comparison, expected=None, tolerance=None)
        if comparison.tensor.id in self._outputs:
            return comparison
        return replace(comparison, gpu=None, reference=None)

    def report(self, renderer: str) -> Report:
        verdict, message = self._summary()
        compared = {result.tensor.id: result for step in self._steps for result in step.results}
        outputs = {name: compared[tensor.id] for name, tensor in self._graph.outputs.items()}
        findings = self._findings + ([] if verdict.failed else _constant_inputs(self._graph))
        return Report(
            verdict, message, renderer, self._graph, tuple(self._steps), tuple(findings), outputs
        )

    def _summary(self) -> tuple[Verdict, str]:
        imprecise = (step for step in self._steps if step.verdict is Verdict.PRECISION)
        if (step := self._failed or next(imprecise, None)) and step.verdict:
            return step.verdict, step.message
        return _agreement(self._steps)


def _agreement(steps: list[StepReport]) -> tuple[Verdict, str]:
    """What to say where no step differs."""
    judged, count = sum(bool(step.verdict) for step in steps), len(steps)
    if not steps:
        return Verdict.COMPILED, "Nothing was judged: no step ran."
    if not judged:
        return Verdict.COMPILED, f"Nothing was judged. {steps[-1].message}"
    witnesses = {step.judged_by for step in steps}
    names = " or ".join(name for witness, name in NAMES.items() if witness in witnesses)
    if judged < count:
        return Verdict.MATCH, (
            f"Only {judged} of {count} steps could be judged, and"
            f" {'it matches' if judged == 1 else 'they match'} {names}."
        )
    subject = "The one step matches" if count == 1 else f"All {count} steps match"
    return Verdict.MATCH, f"{subject} {names}."


def _first_fitting(call: Call, *choices: Sequence[Array] | None) -> list[Array]:
    """The first of these that can stand for the call's results, or else zeros."""
    shapes = [tensor.shape for tensor in call.results]
    for values in choices:
        if values and [value.shape for value in values] == shapes:
            return [as_dtype(v, t.dtype) for v, t in zip(values, call.results, strict=True)]
    return [np.zeros(tensor.shape, tensor.dtype) for tensor in call.results]


def _with_witness(call: Call, seen: Observation, judgements: list[Judgement]) -> list[Judgement]:
    """A step that has given values must pass both those and the reference."""
    given = call.given
    if not (given and given.by and seen.values and len(seen.values) == len(given.values)):
        return judgements
    second = [
        compare_with(given.by, expected, gpu, seen.storage)
        for expected, gpu in zip(given.values, seen.values, strict=True)
    ]
    if not judgements:
        return second
    return [
        first if first.verdict.failed else min(other, first, key=_rank)
        for first, other in zip(judgements, second, strict=True)
    ]


def _rank(judgement: Judgement) -> int:
    return _WORST_FIRST.index(judgement.verdict)


def _same(a: Array, b: Array) -> bool:
    """Bit for bit: the sign of a zero can decide a later result."""
    return a is b or (a.dtype == b.dtype and a.tobytes() == b.tobytes())


def _largest_difference(a: Array, b: Array) -> float:
    return float(magnitudes(distance_between(a, b)).max(initial=0.0)) if a.shape == b.shape else 0.0


def _measured(comparison: Comparison, judgement: Judgement | None) -> Comparison:
    gpu, reference = comparison.gpu, comparison.reference
    if gpu is None or reference is None or judgement is None:
        return comparison
    step_error = _largest_difference(gpu, judgement.expected)
    return replace(
        comparison,
        expected=judgement.expected,
        tolerance=judgement.tolerance,
        wrong_count=judgement.wrong_count,
        step_error=step_error,
        end_to_end_error=(
            step_error if reference is judgement.expected else _largest_difference(gpu, reference)
        ),
        magnitude=float(magnitudes(reference.astype(np.float32, copy=False)).max(initial=0.0)),
    )


def _outcome(
    call: Call, seen: Observation, results: list[Comparison], judgements: list[Judgement]
) -> tuple[Verdict | None, str | None, str, Witness | None]:
    """The step's verdict, the result that decided it, why, and by whose word."""
    if seen.failure:
        return seen.failure.verdict, None, seen.failure.message, None
    if call.is_opaque and not (call.results and call.given and call.given.by):
        return (
            None,
            None,
            "was not judged: it is opaque, and nothing says what it should give",
            None,
        )
    if seen.values is not None and len(seen.values) != len(call.results):
        counts = f"gave {len(seen.values)} tensors, not {len(call.results)}"
        return Verdict.MISMATCH, None, counts, Witness.REFERENCE
    if not call.results:
        return Verdict.MATCH, None, "gives no tensors", Witness.REFERENCE
    if not judgements:
        return None, None, "was not judged: it, or a step before it, gave no usable value", None
    result, worst = min(zip(results, judgements, strict=True), key=lambda pair: _rank(pair[1]))
    return worst.verdict, result.name, worst.clause, worst.by


def _pattern(step: StepReport) -> list[Finding]:
    result = next((result for result in step.results if result.wrong_count), None)
    words = describe_pattern(result) if result else None
    return (
        [Finding(FindingKind.PATTERN, words, step.call.position.line, step=step.index)]
        if words
        else []
    )


def _constant_inputs(graph: Graph) -> list[Finding]:
    named = set(graph.outputs.values())
    return [
        Finding(
            FindingKind.CONSTANT_INPUT,
            f"Every element of {graph.names[tensor.id]} is the same, so a read from the wrong"
            " place would go unnoticed. Random values would show it.",
            call.position.line,
            step=index,
        )
        for index, call in enumerate(graph.steps)
        if call.op in _CONSTANT_OPS
        for tensor in call.results
        if tensor.size > 1 and graph.last_use[tensor.id] > index
        # tf.js makes many of its own, for gradients and optimizers.
        if not graph.is_recorded or tensor in named
    ]
