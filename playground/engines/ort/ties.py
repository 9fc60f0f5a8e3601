"""Ties a provider's kernels to the model's nodes, which its optimiser renames and joins."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from playground.core.report import Finding, Program
from playground.core.trace import Observation
from playground.engines.ort.frame import Kernel
from playground.engines.ort.subject import Subject
from playground.engines.tfjs.diagnosis import observations
from playground.gpu.profiles import Profile
from playground.sources.onnx.structure import OnnxNode

# How the optimiser makes a new node's name unique.
_TOKEN = re.compile(r"(_token_\d+)+$")
# What it puts around a node's name: "fused conv", "/mul/GeluFusion/", "conv_quant".
_WORD_BREAK = re.compile(r"[/_ ]")


class Ties:
    def __init__(self, node_of: Mapping[int, OnnxNode]) -> None:
        self._node_of = node_of
        self._steps = {node.name: step for step, node in node_of.items()}

    def named(self, label: str) -> int | None:
        """The step whose node has this very name, but for the optimiser's number."""
        return self._steps.get(label, self._steps.get(_TOKEN.sub("", label)))

    def owners(self, labels: Sequence[str], on_cpu: Iterable[int]) -> list[int]:
        """A step for each kernel. One that the optimiser added goes with the next."""
        found = [self.resembled(label) for label in labels]
        taken = {*found, *on_cpu}
        # Old releases give only the op. Where the counts agree, so does the order.
        ops = {at: _TOKEN.sub("", labels[at]) for at, step in enumerate(found) if step is None}
        for op, count in Counter(ops.values()).items():
            steps = [s for s, node in self._node_of.items() if node.op == op and s not in taken]
            if len(steps) == count:
                for at, step in zip((at for at in ops if ops[at] == op), steps, strict=True):
                    found[at] = step
        following = next((step for step in reversed(found) if step is not None), max(self._node_of))
        owners = []
        for owner in reversed(found):
            following = following if owner is None else owner
            owners.append(following)
        return owners[::-1]

    def resembled(self, label: str) -> int | None:
        """The step whose node has this name, or else the longest start of it."""
        label = label if label in self._steps else label.removeprefix("fused ")
        if (step := self.named(label)) is not None:
            return step
        starts = (label[: each.start()] for each in reversed(list(_WORD_BREAK.finditer(label))))
        return next((self._steps[start] for start in starts if start in self._steps), None)


def observations_of(
    subject: Subject, profile: Profile, kernels: Sequence[Kernel], owners: Sequence[int]
) -> dict[int, Observation]:
    """The work of each step that has any. It has no values yet."""
    work: dict[int, Observation] = {}
    for kernel, step in zip(kernels, owners, strict=True):
        (seen,) = observations(subject.graph, profile, [kernel.work], step, ())
        if kernel.label and not kernel.label.startswith(subject.node_of[step].name):
            seen = replace(seen, programs=tuple(replace(p, op=kernel.label) for p in seen.programs))
        seen = replace(seen, kernels=(kernel.label,) if kernel.label else ())
        work[step] = _joined(work[step], seen) if step in work else seen
    first_steps: dict[str, int] = {}

    def shared(program: Program, step: int) -> Program:
        first = first_steps.setdefault(program.source, step)
        return replace(program, shared_with=first if first < step else None)

    return {
        step: replace(work[step], programs=tuple(shared(p, step) for p in work[step].programs))
        for step in sorted(work)
    }


def _joined(first: Observation, second: Observation) -> Observation:
    programs = {each.source: each for each in (*second.programs, *first.programs)}
    order = list(dict.fromkeys(each.source for each in (*first.programs, *second.programs)))

    def moved(finding: Finding) -> Finding:
        if finding.program is None:
            return finding
        return replace(finding, program=order.index(second.programs[finding.program].source))

    return replace(
        second,
        failure=first.failure or second.failure,
        programs=tuple(programs[source] for source in order),
        draws=first.draws + second.draws,
        units=max(first.units, second.units),
        findings=tuple(dict.fromkeys((*first.findings, *map(moved, second.findings)))),
        kernels=tuple(dict.fromkeys((*first.kernels, *second.kernels))),
    )
