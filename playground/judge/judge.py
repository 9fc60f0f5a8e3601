"""Follows a run step by step, with the end-to-end reference beside it, and writes the report."""

from dataclasses import replace

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Call, Graph
from playground.core.kinds import FindingKind
from playground.core.report import Comparison, Finding, Report, StepReport, Verdict
from playground.core.trace import Observation
from playground.judge.pattern import describe_pattern
from playground.judge.tolerance import Judgement, StepJudge
from playground.tensor.ops import lower
from playground.tensor.primitives.elementwise import distance_between
from playground.tensor.primitives.estimate import magnitudes
from playground.tensor.primitives.node import Node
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

    def add(self, seen: Observation) -> StepReport:
        """Judge the next step."""
        index = len(self._steps)
        call = self._graph.steps[index]
        nodes = lower(call)
        judgements = self._judgements(call, nodes, seen)
        references = self._references(call, nodes, judgements)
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
        verdict, subject, clause = _outcome(call, seen, results, judgements)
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
        )
        if verdict is Verdict.MISMATCH and not self._failed:
            self._findings += _pattern(step)
        self._steps.append(step)
        self._findings += seen.findings
        return step

    def _judgements(
        self, call: Call, nodes: tuple[Node, ...], seen: Observation
    ) -> list[Judgement]:
        """None at all where the step gave no values, or was given nonsense."""
        inputs = {tensor.id: self._on_gpu[tensor.id] for tensor in call.inputs}
        if seen.values is None or len(seen.values) != len(nodes):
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
        self, call: Call, nodes: tuple[Node, ...], judgements: list[Judgement]
    ) -> list[Array]:
        if judgements and all(_same(self._on_gpu[t.id], self._on_cpu[t.id]) for t in call.inputs):
            return [judgement.expected for judgement in judgements]
        return reference_of(call, nodes, self._on_cpu)

    def _kept(self, comparison: Comparison) -> Comparison:
        if comparison.tensor.size <= self._room or (comparison.wrong_count and not self._failed):
            self._room -= comparison.tensor.size
            return comparison
        comparison = replace(comparison, expected=None, tolerance=None)
        if comparison.tensor.id in self._outputs:
            return comparison
        return replace(comparison, gpu=None, reference=None)

    @property
    def _failed(self) -> StepReport | None:
        return next((step for step in self._steps if step.verdict and step.verdict.failed), None)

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
        judged, count = sum(bool(step.verdict) for step in self._steps), len(self._steps)
        if judged < count:
            return Verdict.MATCH, f"The {judged} of {count} steps that could be judged match."
        steps = "The one step matches" if count == 1 else f"All {count} steps match"
        return Verdict.MATCH, f"{steps} the CPU reference."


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
) -> tuple[Verdict | None, str | None, str]:
    """The step's verdict, the result that decided it, and why."""
    if seen.failure:
        return seen.failure.verdict, None, seen.failure.message
    if seen.values is not None and len(seen.values) != len(call.results):
        return Verdict.MISMATCH, None, f"gave {len(seen.values)} tensors, not {len(call.results)}"
    if not call.results:
        return Verdict.MATCH, None, "gives no tensors"
    if not judgements:
        return None, None, "was not judged: it, or a step before it, gave no usable value"
    worst = min(range(len(results)), key=lambda at: _WORST_FIRST.index(judgements[at].verdict))
    return judgements[worst].verdict, results[worst].name, judgements[worst].clause


def _pattern(step: StepReport) -> list[Finding]:
    result = next((result for result in step.results if result.wrong_count), None)
    words = describe_pattern(result) if result else None
    return (
        [Finding(FindingKind.PATTERN, words, step.call.position.line, step=step.index)]
        if words
        else []
    )


def _constant_inputs(graph: Graph) -> list[Finding]:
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
    ]
