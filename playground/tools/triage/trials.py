"""Runs variants of one repro, each only once."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from playground.core.cost import check_limits
from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Call, Graph, Setting, TypedArray
from playground.core.host import Host
from playground.core.report import Report, Verdict
from playground.core.repro import Repro
from playground.judge.tolerance import wrong_elements
from playground.run import run
from playground.tools.triage.fault import Fault

_MOST_CACHED_ELEMENTS = 2**16


@dataclass(frozen=True)
class Outcome:
    """The little of a Report that triage needs."""

    verdict: Verdict
    message: str
    fault: Fault | None = None
    failing_step: int | None = None
    # The steps that were judged; of those, the ones that drew.
    judged: frozenset[int] = frozenset()
    drew: frozenset[int] = frozenset()
    # Earlier steps whose programs the failing step used.
    lenders: frozenset[int] = frozenset()
    first_wrong: tuple[int, ...] | None = None
    # By tensor id, where they were kept.
    values: Mapping[int, Array] = field(default_factory=dict)

    @staticmethod
    def of(report: Report) -> "Outcome":
        failing = report.first_divergence
        programs, results = (failing.programs, failing.results) if failing else ((), ())
        masks = (mask for mask in map(wrong_elements, results) if mask is not None and mask.any())
        places = (np.unravel_index(mask.argmax(), mask.shape) for mask in masks)
        return Outcome(
            report.verdict,
            report.message,
            Fault.of(report),
            failing.index if failing else None,
            frozenset(step.index for step in report.steps if step.verdict),
            frozenset(step.index for step in report.steps if step.draws),
            frozenset(p.shared_with for p in programs if p.shared_with is not None),
            next((tuple(map(int, place)) for place in places), None),
            {
                result.tensor.id: result.reference
                for step in report.steps
                for result in step.results
                if result.reference is not None
            },
        )

    def passes(self, step: int) -> bool:
        return not self.verdict.failed and step in self.judged


class Trials:
    def __init__(self, repro: Repro, host: Host) -> None:
        self.repro, self.host = repro, host
        self.count = 0
        self._known: dict[tuple[bytes, str, str], Outcome] = {}

    async def run(
        self,
        graph: Graph,
        *,
        engine: str | None = None,
        settings: Mapping[str, Setting] | None = None,
    ) -> Outcome:
        """`settings` go on top of the repro's own."""
        options = {**self.repro.options, **(settings or {})}
        repro = replace(self.repro, engine=engine or self.repro.engine, options=options)
        key = _fingerprint(graph), repro.engine, repr(sorted(options.items()))
        if key in self._known:
            return self._known[key]
        try:
            check_limits(graph)
        except InvalidInputError as error:
            return Outcome(Verdict.INVALID, error.message)
        outcome = Outcome.of(await run(repro, self.host, graph=graph))
        self.count += 1
        is_small = sum(values.size for values in outcome.values.values()) <= _MOST_CACHED_ELEMENTS
        self._known[key] = outcome if is_small else replace(outcome, values={})
        return outcome


def _fingerprint(graph: Graph) -> bytes:
    digest = hashlib.sha256()
    for statement in graph.statements:
        parts: tuple[Any, ...] = (statement,)
        if isinstance(statement, Call):
            parts = (statement.op, statement.results, statement.seed, *statement.args)
        for part in parts:
            is_array = isinstance(part, TypedArray)
            digest.update(part.values.tobytes() if is_array else f"{part!r};".encode())
    return digest.digest()
