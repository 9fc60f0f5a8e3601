"""Follows a run step by step, with the end-to-end reference beside it, and writes the report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from playground.core.errors import DeviceLimitError, InvalidInputError
from playground.core.graph import Array, Call, Graph, Witness
from playground.core.kinds import FindingKind
from playground.core.report import Cause, Comparison, Finding, Report, StepReport, Verdict
from playground.core.trace import Observation
from playground.judge import races
from playground.judge.answer import Answer, Operands
from playground.judge.cause import Tracer, overflow_in, sentence
from playground.judge.distance import farthest, farthest_finite, largest_finite
from playground.judge.overflows import OVERFLOWS, OverflowWatch, only_overflows
from playground.judge.pattern import describe_pattern
from playground.judge.summary import agreement, constant_inputs
from playground.judge.tolerance import Judgement, StepJudge, has_halves_within, typical
from playground.judge.witness import compare_with
from playground.tensor.ops import lower, uses_halves
from playground.tensor.primitives.estimate import blocks_of
from playground.tensor.primitives.sources import as_dtype
from playground.tensor.reference import reference_of

# Outputs, and final results that fail, keep their values. All else stays until this is spent.
_KEPT_ELEMENTS = 2**24
_SPOILED = "differs only where float16 had already spoiled its inputs"
_WORST_FIRST = (Verdict.MISMATCH, Verdict.LIMIT, Verdict.PRECISION, Verdict.MATCH)


@dataclass(frozen=True)
class _Outcome:
    verdict: Verdict | None
    # Follows the name of the result that decided it, or else the step's.
    clause: str
    judged_by: Witness | None = None
    result_name: str = ""


class Judge:
    def __init__(self, graph: Graph, max_drift: float | None = None) -> None:
        """Without a `max_drift`, the steps alone are judged."""
        self._graph, self._max_drift = graph, max_drift
        self._answer = Answer(graph, max_drift)
        self._overflows = OverflowWatch(graph, self._answer.finals)
        self._steps: list[StepReport] = []
        self._findings: list[Finding] = []
        # By tensor id, while a later step still needs them.
        self._on_gpu: dict[int, Array] = {}
        self._on_cpu: dict[int, Array] = {}
        self._outputs = {tensor.id for tensor in graph.outputs.values()}
        self._room = _KEPT_ELEMENTS
        self._failed: StepReport | None = None
        # A result of that step, if it failed only because float16 cannot hold what it needs.
        self._lost: Comparison | None = None
        self._unjudged_overflow: Cause | None = None
        self._halves_within: set[int] = set()
        self._backends: set[str] = set()

    def add(self, seen: Observation) -> StepReport:
        """Judge the next step."""
        index = len(self._steps)
        call = self._graph.steps[index]
        operands = Operands(
            call,
            () if call.is_opaque else lower(call),
            {tensor.id: self._on_gpu[tensor.id] for tensor in call.inputs},
            {tensor.id: self._on_cpu[tensor.id] for tensor in call.inputs},
        )
        self._answer.enter(operands, in_halves=seen.storage == "float16")
        judgements, references = self._judged(operands, seen)
        witnessed = replace(call, given=seen.given) if seen.given else call
        judgements = _with_witness(witnessed, seen, judgements)
        results = self._results(operands, seen, judgements, references)
        for tensor in self._graph.dead_after(index):
            del self._on_gpu[tensor.id], self._on_cpu[tensor.id]

        name = results[0].name if results else f"_{call.position.line}"
        outcome = _outcome(witnessed, seen, results, judgements)
        step = StepReport(
            index,
            name,
            call,
            outcome.verdict,
            sentence(outcome.result_name or name, call, outcome.clause),
            tuple(results),
            seen.programs,
            seen.draws,
            seen.units,
            outcome.judged_by,
            seen.failure.error if seen.failure else "",
            seen.kernels,
            seen.on_cpu,
        )
        if step.verdict and step.verdict.failed and not self._failed:
            self._note_first_failure(step, seen, judgements)
        if not (step.verdict or self._failed) and call.is_opaque and self._answer.is_narrow(call):
            self._unjudged_overflow = overflow_in(step, operands.on_gpu.values())
            if cause := self._unjudged_overflow:
                self._failed = step = replace(step, verdict=Verdict.MISMATCH, message=cause.message)
        if self._lost:
            self._overflows.add(step, operands, seen.values or (), judgements, references)
        if has_halves_within(seen):
            self._halves_within.add(index)
        self._steps.append(step)
        self._backends.add(seen.backend)
        self._findings += seen.findings
        return step

    def _note_first_failure(
        self, step: StepReport, seen: Observation, judgements: list[Judgement]
    ) -> None:
        self._failed = step
        is_lost = all(each.is_lost for each in judgements if each.verdict.failed)
        if is_lost and seen.storage == "float16" and self._answer.is_narrow(step.call):
            self._lost = next((result for result in step.results if result.wrong_count), None)
        if step.verdict is Verdict.MISMATCH and not self._lost:
            self._findings += _pattern(step)

    def _judged(self, operands: Operands, seen: Observation) -> tuple[list[Judgement], list[Array]]:
        """What our reference says of the step's results, and their end-to-end references."""
        judge, values = _step_judge(operands, seen), seen.values or ()
        judgements = [judge.judge(*each) for each in enumerate(values)] if judge else []
        references = self._references(operands, judgements, seen)
        for number, judgement in enumerate(judgements):
            if uses_halves(operands.call) and only_overflows(values[number], judgement):
                # That is what a float16 tensor should hold, so only the final results can fail.
                judgements[number] = replace(
                    judgement, verdict=Verdict.PRECISION, clause=OVERFLOWS, wrong_count=0
                )
            elif not (judge and judgement.verdict.failed):
                continue
            elif (won := races.other_winners(operands, values[number])) is not None:
                judgements[number] = judge.judge(number, values[number], (won, races.CLAUSE))
            elif self._answer.is_narrow(operands.call):
                spoiled = operands.spoiled(number, judgement.expected, references[number])
                if spoiled.any():
                    judgements[number] = judge.judge(number, values[number], (spoiled, _SPOILED))
        return judgements, references

    def _references(
        self, operands: Operands, judgements: list[Judgement], seen: Observation
    ) -> list[Array]:
        call, on_cpu = operands.call, operands.on_cpu
        if call.is_opaque:
            return _first_fitting(call, call.given.values if call.given else None, seen.values)
        if judgements and all(gpu is on_cpu[each] for each, gpu in operands.on_gpu.items()):
            return [judgement.expected for judgement in judgements]
        try:
            return reference_of(call, operands.nodes, on_cpu)
        except DeviceLimitError as limit:
            name = self._graph.names[call.results[0].id]
            message = f"at {name} ({call.op}), {limit.message}"
            raise DeviceLimitError(message, limit.kind) from None
        except InvalidInputError:
            if not self._graph.is_recorded:
                raise
            # The program did run, with the indices that it had. The reference goes on from there.
            return _first_fitting(call, [each.expected for each in judgements], seen.values)

    def _results(
        self,
        operands: Operands,
        seen: Observation,
        judgements: list[Judgement],
        references: list[Array],
    ) -> list[Comparison]:
        results = []
        for number, tensor in enumerate(operands.call.results):
            gpu = seen.values[number] if seen.values and number < len(seen.values) else None
            reference = self._on_cpu[tensor.id] = references[number]
            if gpu is not None and _same(gpu, reference):
                # One array then serves as both, and tells later steps that one reference will do.
                gpu = reference
            # A value that could not be read may still have fed the next step, rightly.
            self._on_gpu[tensor.id] = reference if gpu is None else gpu
            layout = seen.layouts[number] if number < len(seen.layouts) else None
            name = self._graph.names[tensor.id]
            result = Comparison(name, tensor, gpu, reference=reference, layout=layout)
            result = _measured(result, judgements[number] if judgements else None)
            self._answer.note(operands, number, result)
            results.append(self._kept(result))
        return results

    def _kept(self, comparison: Comparison) -> Comparison:
        if comparison.tensor.size <= self._room or (comparison.wrong_count and not self._failed):
            self._room -= comparison.tensor.size
            return comparison
        comparison = replace(comparison, expected=None, tolerance=None)
        if comparison.tensor.id in self._outputs or (
            comparison.tensor.id in self._answer.finals and self._answer.fails(comparison)
        ):
            return comparison
        return replace(comparison, gpu=None, reference=None)

    def report(self, renderer: str) -> Report:
        steps = list(self._steps)
        compared = {result.tensor.id: result for step in steps for result in step.results}
        worst = self._answer.worst(compared)
        failing = worst if worst and self._answer.fails(worst) else None
        failed = self._failed
        if self._overflows.excuses_all and worst and not failing:
            steps, failed = [self._overflows.excused(step) for step in steps], None
        harmed = self._lost if failed else failing
        cause = Tracer(steps, self._halves_within).cause_of(harmed) if harmed else None
        cause = cause or self._unjudged_overflow
        if cause and not failed:
            blamed = replace(steps[cause.step], verdict=Verdict.MISMATCH, message=cause.message)
            steps[cause.step] = blamed
        verdict, message = self._summary(steps, failed, worst, cause)
        findings = self._findings + ([] if verdict.failed else constant_inputs(self._graph))
        return Report(
            verdict,
            message,
            renderer,
            self._graph,
            tuple(steps),
            tuple(findings),
            {name: compared[tensor.id] for name, tensor in self._graph.outputs.items()},
            backend=min(self._backends) if len(self._backends) == 1 else "",
            cause=cause,
            drift=worst.drift if worst else None,
        )

    def _summary(
        self,
        steps: list[StepReport],
        failed: StepReport | None,
        worst: Comparison | None,
        cause: Cause | None,
    ) -> tuple[Verdict, str]:
        if failed and failed.verdict:
            if not cause or (cause.step == failed.index and failed.verdict is Verdict.LIMIT):
                return failed.verdict, failed.message
            if cause.step == failed.index:
                return failed.verdict, cause.message
            return failed.verdict, f"{failed.message} The cause: {cause.message}"
        if worst and cause:
            return Verdict.MISMATCH, f"{self._answer.describe(worst)} The cause: {cause.message}"
        verdict, message = agreement(steps)
        if not worst or self._max_drift is None:
            return verdict, message
        answer = self._answer.describe(worst)
        if self._failed:
            # Other GPUs may make something else of an overflow, so it is the one to tell of.
            return verdict, f"{answer} {steps[self._failed.index].message}"
        if verdict is Verdict.PRECISION:
            return verdict, f"{answer} No step is wrong. The first to differ: {message}"
        if verdict is Verdict.MATCH and worst.drift == np.inf:
            return Verdict.PRECISION, f"{answer} No step is wrong: float32's rounding led to that."
        return verdict, f"{message} {answer}" if worst.drift else message


def _step_judge(operands: Operands, seen: Observation) -> StepJudge | None:
    """None where the step gave no values, or was given nonsense."""
    if not seen.values or len(seen.values) != len(operands.nodes):
        return None
    if any(operands.on_gpu[tensor.id].size != tensor.size for tensor in operands.call.inputs):
        return None
    try:
        return StepJudge(operands.nodes, operands.on_gpu, seen)
    except (DeviceLimitError, InvalidInputError):
        # If the script's own ints are at fault, the end-to-end reference says so.
        return None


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
    is_alike = a.dtype == b.dtype and a.shape == b.shape
    return is_alike and all(x.tobytes() == y.tobytes() for x, y in blocks_of(a, b))


def _measured(result: Comparison, judgement: Judgement | None) -> Comparison:
    gpu, reference = result.gpu, result.reference
    if gpu is None or reference is None:
        return result
    result = replace(result, magnitude=largest_finite(reference), typical=typical(reference))
    if gpu.shape == reference.shape:
        distance = 0.0 if gpu is reference else farthest(gpu, reference)
        error = distance if distance < np.inf else farthest_finite(gpu, reference)
        result = replace(result, end_to_end_error=error, drift=distance / (result.magnitude or 1))
    if judgement is None:
        return result
    step_error = result.end_to_end_error
    if judgement.expected is not reference and judgement.expected.shape == gpu.shape:
        step_error = farthest_finite(gpu, judgement.expected)
    return replace(
        result,
        expected=judgement.expected,
        tolerance=judgement.tolerance,
        wrong_count=judgement.wrong_count,
        step_error=step_error,
    )


def _outcome(
    call: Call, seen: Observation, results: list[Comparison], judgements: list[Judgement]
) -> _Outcome:
    if seen.failure:
        return _Outcome(seen.failure.verdict, seen.failure.message)
    if call.is_opaque and not (call.results and call.given and call.given.by):
        return _Outcome(None, "was not judged: it is opaque, and nothing says what it should give")
    if seen.values is not None and len(seen.values) != len(call.results):
        counts = f"gave {len(seen.values)} tensors, not {len(call.results)}"
        return _Outcome(Verdict.MISMATCH, counts, Witness.REFERENCE)
    if not call.results:
        return _Outcome(Verdict.MATCH, "gives no tensors", Witness.REFERENCE)
    if not judgements:
        return _Outcome(None, "was not judged: it, or a step before it, gave no usable value")
    result, worst = min(zip(results, judgements, strict=True), key=lambda pair: _rank(pair[1]))
    return _Outcome(worst.verdict, worst.clause, worst.by, result.name)


def _pattern(step: StepReport) -> list[Finding]:
    result = next((result for result in step.results if result.wrong_count), None)
    words = describe_pattern(result) if result else None
    return (
        [Finding(FindingKind.PATTERN, words, step.call.position.line, step=step.index)]
        if words
        else []
    )
