"""What to say of a run in which no step fails."""

from collections.abc import Sequence

from playground.core.graph import Graph
from playground.core.kinds import FindingKind
from playground.core.report import Finding, StepReport, Verdict
from playground.judge.witness import NAMES

_CONSTANT_OPS = frozenset({"zeros", "ones", "fill"})


def agreement(steps: Sequence[StepReport]) -> tuple[Verdict, str]:
    judged, count = sum(bool(step.verdict) for step in steps), len(steps)
    if not steps:
        return Verdict.COMPILED, "Nothing was judged: no step ran."
    if not judged:
        return Verdict.COMPILED, f"Nothing was judged. {steps[-1].message}"
    if imprecise := next((step for step in steps if step.verdict is Verdict.PRECISION), None):
        rest = f" Only {judged} of {count} steps could be judged." if judged < count else ""
        return Verdict.PRECISION, imprecise.message + rest
    witnesses = {step.judged_by for step in steps}
    names = " or ".join(name for witness, name in NAMES.items() if witness in witnesses)
    if judged < count:
        return Verdict.MATCH, (
            f"Only {judged} of {count} steps could be judged, and"
            f" {'it matches' if judged == 1 else 'they match'} {names}."
        )
    subject = "The one step matches" if count == 1 else f"All {count} steps match"
    return Verdict.MATCH, f"{subject} {names}."


def constant_inputs(graph: Graph) -> list[Finding]:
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
