"""Runs generated scripts, groups their failures by cause, and triages one of each group."""

import asyncio
import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from playground.core.errors import InvalidInputError
from playground.core.host import Host
from playground.core.report import Report, Verdict
from playground.core.repro import Repro
from playground.engines import Engine, engine_named
from playground.formats.link import link_or_none
from playground.gpu.profiles import resolve
from playground.run import run
from playground.sources.generator import ONNX_RECIPES, RECIPES, generate_case
from playground.tensor.ops.registry import ONNX_PREFIX
from playground.tools.triage.fault import Fault
from playground.tools.triage.investigation import DEFAULT_SECONDS, triage
from playground.tools.triage.outcome import is_possible
from playground.tools.triage.result import Triage, triage_json

_PROBE, _ONNX_PROBE = "tf.neg(tf.scalar(1));", "tf.onnx.Neg([tf.ones([2])], {}, {opset: 11});"
# In a tally, for a case that needs what the backend says that it lacks.
_UNSUPPORTED = "unsupported"


@dataclass(frozen=True)
class Sighting:
    """What became of one case. Only a fault has a cause."""

    verdict: str
    message: str
    cause: str | None = None
    op: str = ""


class Bench(Protocol):
    """Where cases run: in this page, or in one that the command line can replace if it hangs."""

    async def examine(self, repro: Repro) -> Sighting: ...

    async def triage(self, repro: Repro) -> dict[str, Any]:
        """The JSON of a brief triage."""


@dataclass(frozen=True)
class LocalBench:
    host: Host
    seconds: float = DEFAULT_SECONDS

    async def examine(self, repro: Repro) -> Sighting:
        report, engine = await run(repro, self.host, verdict_only=True), engine_named(repro.engine)
        fault = Fault.of(report)
        if fault is None or (engine.declares_limits and report.verdict is Verdict.LIMIT):
            return Sighting(report.verdict, report.message)
        if not is_possible(report):
            return Sighting(_UNSUPPORTED, report.message)
        cpu = next(reversed(engine.choices.get("backend", ())), None)
        if report.verdict is Verdict.ENGINE_ERROR and cpu and cpu != repro.options.get("backend"):
            on_cpu = replace(repro, options={**repro.options, "backend": cpu})
            # What both backends throw on is a call that this release does not accept.
            other = Fault.of(await run(on_cpu, self.host, verdict_only=True))
            if other and other.verdict is fault.verdict and _is_same_call(engine, fault, other):
                return Sighting(Verdict.INVALID, report.message)
        return Sighting(report.verdict, report.message, fault.group, fault.op)

    async def triage(self, repro: Repro) -> dict[str, Any]:
        return triage_json(await triage(repro, self.host, seconds=self.seconds, brief=True))


def _is_same_call(engine: Engine, fault: Fault, other: Fault) -> bool:
    """A model is refused whole, and each provider may name another node."""
    return bool(fault.op) and (engine.runs_onnx or fault.op == other.op)


@dataclass
class Group:
    """The cases with one cause, and the shortest of them."""

    repro: Repro
    sighting: Sighting
    cases: list[int] = field(default_factory=list)
    ops: set[str] = field(default_factory=set)
    triaged: Mapping[str, Any] | None = None

    @property
    def smallest(self) -> Repro:
        return replace(self.repro, source=self.to_json()["smallest"])

    def to_json(self) -> dict[str, Any]:
        message = self.sighting.message
        report = Report(Verdict(self.sighting.verdict), message)
        untriaged = Triage(self.repro, report, smallest=self.repro.source, smallest_message=message)
        triaged = self.triaged if self.triaged and self.triaged["smallest"] else None
        return {
            "source": self.repro.source,
            "link": link_or_none(self.repro),
            **(triaged or triage_json(untriaged)),
            "cause": self.sighting.cause,
            "ops": sorted(self.ops),
            "cases": self.cases,
        }


def chosen_ops(text: str, engine: str) -> list[str]:
    """The recipes for a list such as `add, resizeBilinear`.

    `all`, like an empty list, means every op of the engine, and `onnx` every op of ONNX. The op
    named `all` is `tf.all`.
    """
    hunted = engine_named(engine)
    usual = ONNX_RECIPES.keys() if hunted.runs_onnx else RECIPES.keys() - hunted.unjudged_ops
    known = [*ONNX_RECIPES, *(() if hunted.runs_onnx else RECIPES)]
    chosen: list[str] = []
    for word in text.replace(",", " ").split() or ["all"]:
        name = word.removeprefix("tf.")
        if word.lower() in ("all", "onnx"):
            found = list(usual if word.lower() == "all" else ONNX_RECIPES)
        else:
            found = [name] if name in known else [op for op in known if op.endswith(f".{name}")]
        if not found:
            bare = {op.removeprefix(ONNX_PREFIX): op for op in known}
            nearest = difflib.get_close_matches(name, bare, n=1)
            hint = f" Did you mean {nearest[0].lstrip('.')}?" if nearest else ""
            raise InvalidInputError(f"There is no op {name} to hunt in.{hint}")
        chosen += found
    return sorted(set(chosen))


class Hunt:
    """Its fields hold all that it has found, so stopping it loses nothing."""

    def __init__(self, setup: Repro, ops: Sequence[str], seed: int, numbers: range) -> None:
        """`setup` gives the engine, device and options.

        Random steps often ruin a result honestly, so a hunt judges the steps alone.
        """
        self._setup = replace(setup, selected_step=None, edits=(), files={}, max_drift=None)
        self._ops, self._seed, self._profile = ops, seed, resolve(setup.device)
        self.numbers = numbers
        self.groups: dict[str, Group] = {}
        # How many cases ended in each verdict.
        self.tally: dict[str, int] = {}

    @property
    def searched(self) -> int:
        return sum(self.tally.values())

    async def search(self, bench: Bench, on_case: Callable[[], None]) -> None:
        # A bad engine or flag would otherwise pass for a hunt that found nothing.
        source = _ONNX_PROBE if engine_named(self._setup.engine).runs_onnx else _PROBE
        probe = await bench.examine(replace(self._setup, source=source))
        if probe.verdict in (Verdict.INVALID, _UNSUPPORTED):
            raise InvalidInputError(probe.message)
        for number in self.numbers:
            await asyncio.sleep(0)
            source = generate_case(self._seed, number, self._ops, self._profile)
            repro = replace(self._setup, source=source)
            sighting = await bench.examine(repro)
            if sighting.verdict == Verdict.ENGINE_ERROR:
                # A browser or its GPU process may die for reasons that are not the case's.
                sighting = await bench.examine(repro)
            self._note(number, repro, sighting)
            on_case()

    async def shrink(self, bench: Bench, on_group: Callable[[Group], None]) -> None:
        for group in self.groups.values():
            group.triaged = await bench.triage(group.repro)
            on_group(group)

    def summary(self) -> str:
        tally = ", ".join(f"{count:,} {verdict}" for verdict, count in sorted(self.tally.items()))
        faults = f"{len(self.groups)} distinct fault{'s' * (len(self.groups) != 1)}"
        return f"{self.searched:,} of {len(self.numbers):,} cases ({tally or 'none'}): {faults}."

    def _note(self, number: int, repro: Repro, sighting: Sighting) -> None:
        self.tally[sighting.verdict] = self.tally.get(sighting.verdict, 0) + 1
        if sighting.cause is None:
            return
        group = self.groups.setdefault(sighting.cause, Group(repro, sighting))
        group.cases.append(number)
        group.ops |= {sighting.op} - {""}
        if _length(repro) < _length(group.repro):
            group.repro, group.sighting = repro, sighting


def _length(repro: Repro) -> tuple[int, int]:
    return repro.source.count("\n"), len(repro.source)
