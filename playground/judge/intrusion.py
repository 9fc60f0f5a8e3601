"""The verdict on a model as it is, where looking at its steps changes how they run.

The steps were judged in a run that exposed them all. That run may lack a fault which the untouched
one has, or have one which it lacks.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from playground.core.bisection import first_where
from playground.core.graph import Array, Graph, Tensor, Witness
from playground.core.kinds import FindingKind
from playground.core.report import Comparison, Finding, Report, StepReport, Verdict
from playground.core.repro import DEFAULT_MAX_DRIFT
from playground.core.trace import Intrusive, Storage
from playground.judge.cause import sentence
from playground.judge.judge import Judge
from playground.judge.tolerance import NOTICEABLE, worst_element
from playground.judge.witness import compare_with
from playground.tensor.primitives.elementwise import distance_between

# Two sound runs differ from the reference by amounts that are within this factor of each other.
_NOISE = 4


async def as_untouched(report: Report, run: Intrusive, max_drift: float | None) -> Report:
    if not (run.untouched and (graph := report.graph)):
        return report
    outputs = _Outputs(report, run, DEFAULT_MAX_DRIFT if max_drift is None else max_drift)
    wrong = outputs.first_wrong(run.untouched)
    if report.verdict.failed and not wrong and not outputs.show_the_fault():
        report = _excused(report)
    elif wrong and not report.verdict.failed:
        found = await _hidden_fault(graph, run, outputs, max_drift)
        report = found or _drifted(report, wrong, outputs.max_drift)
    shown = {name: _having(each, run.untouched) for name, each in report.outputs.items()}
    drifts = [each.drift for each in shown.values() if each.drift is not None]
    drift, message = max(drifts, default=0.0), report.message
    is_news = report.drift is not None and abs(drift - report.drift) > NOTICEABLE
    if is_news and not report.verdict.failed:
        message += f" With no other result exposed, the outputs drift by {drift:.2g}."
    return replace(report, message=message, outputs=shown, drift=drift if drifts else None)


class _Outputs:
    """Tells a model's outputs that are wrong from those that only its rounding has moved."""

    def __init__(self, report: Report, run: Intrusive, max_drift: float) -> None:
        self._report, self._run, self.max_drift = report, run, max_drift
        self._has_halves = any(seen.storage == "float16" for seen in run.observations)

    def first_wrong(self, values: Mapping[int, Array]) -> Comparison | None:
        pairs = ((each, _having(each, values)) for each in self._report.outputs.values())
        return next((new for old, new in pairs if self._is_wrong(new, old)), None)

    def show_the_fault(self) -> bool:
        """Whether the harm of a step that failed is in them too, or nothing can tell."""
        is_shown = any(map(self._shares_harm, self._report.outputs.values()))
        # With no witness, the reference goes on from what such a step gave, harm and all.
        opaque = (step for step in self._report.steps if step.call.is_opaque)
        return is_shown or not all(step.call.given and step.judged_by for step in opaque)

    def _shares_harm(self, exposed: Comparison) -> bool:
        values = self._run.untouched.get(exposed.tensor.id)
        if values is None or exposed.gpu is None or exposed.reference is None:
            return False
        if exposed.wrong_count and np.array_equal(exposed.gpu, values, equal_nan=True):
            return True
        # Halves may drift far, but that is no cover for a wrong step.
        is_alike = not _differs(values, exposed.gpu, "float16")
        return is_alike and _differs(values, exposed.reference, "float16")

    def _is_wrong(self, output: Comparison, exposed: Comparison) -> bool:
        if output is exposed or output.gpu is None or output.reference is None:
            return False
        if not _differs(output.gpu, output.reference):
            return False
        if output.gpu.shape != output.reference.shape or output.drift is None:
            return True
        # Steps that are each right show how far rounding moves this output.
        room = 0.0 if self._report.verdict.failed else _NOISE * (exposed.drift or 0.0)
        is_narrow = self._has_halves and output.tensor.dtype == "float32"
        return output.drift > max(room, self.max_drift if is_narrow else 0.0)


def _having(output: Comparison, values: Mapping[int, Array]) -> Comparison:
    gpu, reference = values.get(output.tensor.id), output.reference
    if gpu is None or reference is None or gpu.shape != reference.shape:
        return output if gpu is None else replace(output, gpu=gpu, drift=None)
    distance = distance_between(gpu, reference)
    size = output.magnitude or float(np.abs(reference[np.isfinite(reference)]).max(initial=0))
    finite = float(distance[np.isfinite(distance)].max(initial=0))
    drift = float(distance.max(initial=0)) / (size or 1)
    return replace(output, gpu=gpu, magnitude=size, end_to_end_error=finite, drift=drift)


def _differs(values: Array, expected: Array, storage: Storage = "float32") -> bool:
    return compare_with(Witness.REFERENCE, expected, values, storage).verdict.failed


def _excused(report: Report) -> Report:
    failed = [step for step in report.steps if step.verdict and step.verdict.failed]
    message = (
        "The model's outputs match the CPU reference. With every result exposed, "
        f"{failed[0].name} fails, and that does not reach them in the model as it is."
    )
    others = f" So do {len(failed) - 1} more." if len(failed) > 1 else ""
    finding = Finding(
        FindingKind.ONLY_EXPOSED,
        f"{failed[0].name} fails only when exposed.{others} {failed[0].message}",
        step=failed[0].index,
        detail="\n".join(step.message for step in failed[1:]),
    )
    return replace(
        report,
        verdict=Verdict.MATCH,
        message=message,
        steps=tuple(
            replace(s, verdict=None) if s.verdict and s.verdict.failed else s for s in report.steps
        ),
        findings=(finding, *(f for f in report.findings if f.kind is not FindingKind.PATTERN)),
        cause=None,
        drift=None,
    )


def _drifted(report: Report, output: Comparison, max_drift: float) -> Report:
    """No node could be shown to be wrong, so the output's distance decides."""
    step = next(s for s in report.steps if output.tensor in s.call.results)
    gpu, reference = output.gpu, output.reference
    is_far = output.drift is None or output.drift > max_drift
    if gpu is None or reference is None or gpu.shape != reference.shape:
        how = "has the wrong shape"
    else:
        example = worst_element(gpu, reference, np.ones(gpu.shape, bool))
        how = f"drifts by {output.drift:.2g} of its largest magnitude ({example})"
    clause = f"{how} in the model as it is, though no node was seen to be wrong"
    message = sentence(step.name, step.call, clause)
    verdict = Verdict.MISMATCH if is_far else Verdict.PRECISION
    steps = _replaced(report, replace(step, verdict=verdict, message=message))
    return replace(report, verdict=verdict, message=message, steps=steps)


async def _hidden_fault(
    graph: Graph, run: Intrusive, outputs: _Outputs, max_drift: float | None
) -> Report | None:
    """Finds the shortest stretch of steps that must stay hidden, and judges that run."""
    steps = [step for step, call in enumerate(graph.steps) if call.inputs]
    if any(run.observations[step].values is None for step in steps):
        return None
    values = run.untouched

    async def harms(hidden: Collection[int]) -> bool:
        nonlocal values
        tried = await run.hiding(hidden)
        values = tried if (is_wrong := bool(outputs.first_wrong(tried))) else values
        return is_wrong

    last = len(steps) - 1
    start = last - await first_where(lambda count: harms(steps[last - count :]), last)
    end = start + await first_where(lambda n: harms(steps[start : start + n + 1]), last - start)
    if not (report := _judged_again(graph, run, values, max_drift)):
        return None
    needs_fusion = bool(plain := await run.unfused()) and not outputs.first_wrong(plain)
    return _blamed(report, steps[start : end + 1], needs_fusion=needs_fusion)


def _judged_again(
    graph: Graph, run: Intrusive, values: Mapping[int, Array], max_drift: float | None
) -> Report | None:
    """With these values, from where they part from the exposed ones. None unless a step fails."""
    judge, has_parted = Judge(graph, max_drift), False
    computed = {tensor for call in graph.steps if call.inputs for tensor in call.results}
    # The tensors that differ from the exposed ones, though only by rounding.
    moved: set[Tensor] = set()
    for call, seen in zip(graph.steps, run.observations, strict=True):
        old = dict(zip(call.results, seen.values or (), strict=False))
        new = {tensor: values.get(tensor.id, old[tensor]) for tensor in old}
        if not has_parted:
            apart = [t for t in old if _differs(new[t], old[t], seen.storage)]
            is_fused = any(t in computed and t.id not in values for t in call.inputs)
            is_magnified = not (is_fused or moved.isdisjoint(call.inputs))
            is_tie = all(_is_rounded_otherwise(new[t], old[t]) for t in apart)
            if apart and (is_magnified or is_tie):
                return None
            has_parted = bool(apart)
            moved |= {t for t in old if not np.array_equal(new[t], old[t], equal_nan=True)}
        judge.add(replace(seen, values=tuple(new.values())) if has_parted else seen)
    report = judge.report(run.renderer)
    return report if report.first_divergence else None


def _is_rounded_otherwise(new: Array, old: Array) -> bool:
    """A fused quantised kernel rounds a few of its integers the other way."""
    if new.shape != old.shape or new.dtype != np.int32:
        return False
    distance = distance_between(new, old)
    return bool(distance.max(initial=0) <= 1 and distance.mean() < 0.1)


def _blamed(report: Report, hidden: Collection[int], *, needs_fusion: bool) -> Report:
    wrong = step = report.first_divergence
    if not (wrong and step):
        return report
    makers = {t: report.steps[each] for each in hidden for t in report.steps[each].call.results}
    ends = dict.fromkeys(report.steps[each].name for each in (min(hidden), max(hidden)))
    if needs_fusion:
        # A node that was fused into an earlier one has no shader: the fault is in that one's.
        while step and not step.programs:
            step = next((makers[each] for each in step.call.inputs if each in makers), None)
        kind, need = FindingKind.NEEDS_FUSION, "The fault needs nodes to be fused"
    else:
        kind, need = FindingKind.NEEDS_REUSED_BUFFER, "The fault needs a buffer to be reused"
    need += f": it goes when the result of {' or '.join(ends)} is made an output too."
    step, message = step or wrong, f"{wrong.message} {need}"
    if step is not wrong:
        message = sentence(step.name, step.call, f"is fused with {wrong.name}") + f" {message}"
    return replace(
        report,
        verdict=Verdict.MISMATCH,
        message=message,
        steps=_replaced(report, replace(step, verdict=Verdict.MISMATCH, message=message)),
        findings=(Finding(kind, need, step.call.position.line, step=step.index), *report.findings),
    )


def _replaced(report: Report, step: StepReport) -> tuple[StepReport, ...]:
    return (*report.steps[: step.index], step, *report.steps[step.index + 1 :])
