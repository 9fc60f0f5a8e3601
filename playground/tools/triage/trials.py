"""Runs variants of one repro, each only once."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from playground.core.cost import check_limits
from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Call, Graph, Settings, TypedArray
from playground.core.host import Host, Reply
from playground.core.report import Report, Verdict
from playground.core.repro import Repro
from playground.core.trace import Observation
from playground.engines import engine_named
from playground.run import run
from playground.tools.triage.outcome import Outcome

_MOST_CACHED_ELEMENTS = 2**16


@dataclass(frozen=True)
class Variant:
    """How a run differs from the repro's own."""

    engine: str | None = None
    # On top of the repro's options.
    settings: Settings = field(default_factory=dict)
    is_shimmed: bool = False


AS_GIVEN = Variant()


class Trials:
    def __init__(self, repro: Repro, host: Host, inputs: Mapping[str, Array] | None = None) -> None:
        self.repro, self.host, self._inputs = repro, host, inputs
        self.count = 0
        # By subject, engine and shim: the options of each run, and its outcome.
        self._known: dict[tuple[object, ...], list[tuple[Settings, Outcome]]] = {}

    async def run(self, subject: Graph | str, variant: Variant = AS_GIVEN) -> Outcome:
        """Text runs in place of the repro's own, with its inputs and files."""
        options = {**self.repro.options, **variant.settings}
        repro = replace(self.repro, engine=variant.engine or self.repro.engine, options=options)
        what = subject if isinstance(subject, str) else _fingerprint(subject)
        known = self._known.setdefault((what, repro.engine, variant.is_shimmed), [])
        for earlier, outcome in known:
            if _is_same_run(earlier, outcome, options):
                return outcome
            if _lacks_a_flag(earlier, outcome, options):
                return Outcome(Verdict.INVALID, "The release has no such flag.", is_possible=False)
        host = _ShimmedHost(self.host) if variant.is_shimmed else self.host
        outcome = await self._outcome(subject, repro, host)
        is_small = sum(values.size for values in outcome.values.values()) <= _MOST_CACHED_ELEMENTS
        known.append((options, outcome if is_small else replace(outcome, values={})))
        return outcome

    async def _outcome(self, subject: Graph | str, repro: Repro, host: Host) -> Outcome:
        graph, flags = None, dict[str, str | None]()

        def note(seen: Observation) -> None:
            flags.update({name: flags.get(name) or value for name, value in seen.flags.items()})

        if isinstance(subject, str):
            repro = replace(repro, source=subject)
        else:
            repro, graph = replace(repro, files={}), subject
            try:
                check_limits(graph)
            except InvalidInputError as error:
                return Outcome(Verdict.INVALID, error.message, is_possible=False)
        report = await run(
            repro, host, inputs=self._inputs, graph=graph, on_observation=note, verdict_only=True
        )
        self.count += 1
        return replace(Outcome.of(report), flags=flags)

    async def run_alone(self, repro: Repro, inputs: Mapping[str, Array] | None = None) -> Outcome:
        """As its reader will run it, without the original's inputs."""
        self.count += 1
        return Outcome.of(await run(repro, self.host, inputs=inputs, verdict_only=True))


async def on_nearest_release(repro: Repro, host: Host) -> Repro:
    """A capture may be of a release that the page does not have."""
    return replace(repro, engine=(await engine_named(repro.engine).nearest_loaded(host)).name)


def what_ran(repro: Repro, report: Report) -> Repro:
    """Of a post, the snippet or log that the report is about."""
    return report.candidates[0].repro if report.candidates else repro


class _ShimmedHost:
    """Runs tf.js with `static/es5/int-literal-shim.js` loaded before it, as a user's page would."""

    def __init__(self, host: Host) -> None:
        self._host = host

    async def call(
        self, method: str, payload: Mapping[str, Any], buffers: Sequence[bytes | memoryview] = ()
    ) -> Reply:
        extra = {"shim": True} if method == "tfjs.run" else {}
        return await self._host.call(method, {**payload, **extra}, buffers)


def _is_same_run(earlier: Settings, outcome: Outcome, options: Settings) -> bool:
    """A flag changes nothing if the library never asked for it, or had that value anyway."""
    added = options.items() - earlier.items()
    return earlier.items() <= options.items() and all(
        name in outcome.flags and outcome.flags[name] in (None, json.dumps(value))
        for name, value in added
    )


def _lacks_a_flag(earlier: Settings, outcome: Outcome, options: Settings) -> bool:
    """Flags are in capitals. A backend brings its own."""
    is_known = bool(outcome.flags) and earlier.get("backend") == options.get("backend")
    return is_known and any(name.isupper() and name not in outcome.flags for name in options)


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
