"""Runs a script over a grid of one or two of its sizes or arguments."""

import itertools
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, replace

from playground.core.errors import InvalidInputError
from playground.core.graph import Graph
from playground.core.host import Host
from playground.core.report import Verdict
from playground.core.repro import Repro
from playground.sources.script import print_graph
from playground.tools.triage.knobs import Knob, knobs, turn
from playground.tools.triage.outcome import Outcome
from playground.tools.triage.sketch import Sketch, positions_in
from playground.tools.triage.trials import Trials

MOST_VALUES = 64
_SPAN = re.compile(r"(-?\d{1,9})(?:(?:\.\.|-|–)(-?\d{1,9})(?::([1-9]\d{0,8}))?)?")


@dataclass(frozen=True)
class Cell:
    values: tuple[int, ...]
    verdict: Verdict
    message: str


def read_values(text: str) -> list[int]:
    """Such as `1..8`, `0..4096:512` or `1, 2, 65535..65537`."""
    values: dict[int, None] = {}
    for word in re.sub(r"\s*(\.\.|:)\s*", r"\1", text).replace(",", " ").split() or [""]:
        if not (match := _SPAN.fullmatch(word)):
            raise InvalidInputError(
                f"Write values as 1..8, 0..64:16 or 1, 2, 5; not '{word[:20]}'."
            )
        low, high = sorted((int(match[1]), int(match[2] or match[1])))
        span = range(low, high + 1, int(match[3] or 1))
        values |= dict.fromkeys(span[: MOST_VALUES + 1])
    if len(values) > MOST_VALUES:
        raise InvalidInputError(f"A sweep takes at most {MOST_VALUES} values a side.")
    return sorted(values)


class Sweep:
    def __init__(self, repro: Repro, graph: Graph) -> None:
        self._repro = replace(repro, selected_step=None, edits=())
        plain = (index for index, call in enumerate(graph.steps) if not call.is_opaque)
        target = max(plain, default=0)
        self._sketch = Sketch.of(graph, target)
        self._positions = positions_in(graph, target)
        # What another witness gave holds only for the sizes that the step had.
        self._unjudged = next((c for c in graph.steps if c.given and c.given.by), None)
        self.knobs: Mapping[str, Knob] = {knob.label: knob for knob in knobs(self._sketch)}

    async def cells(self, axes: Mapping[str, Sequence[int]], host: Host) -> AsyncIterator[Cell]:
        """`axes` gives the values for some of the knobs, by label."""
        trials = Trials(self._repro, host)
        for values in itertools.product(*axes.values()):
            try:
                turned = self._turned(dict(zip(axes, values, strict=True)))
                outcome = await trials.run(self._as_written(turned))
            except InvalidInputError as error:
                yield Cell(values, Verdict.INVALID, error.message)
            else:
                yield self._cell(values, outcome)

    def repro_at(self, values: Mapping[str, int]) -> Repro:
        return replace(self._repro, source=print_graph(self._turned(values).graph))

    def _cell(self, values: tuple[int, ...], outcome: Outcome) -> Cell:
        if not (outcome.passed and (call := self._unjudged)):
            return Cell(values, outcome.verdict, outcome.message)
        step = f"{call.op} on line {call.position.line}"
        why = "only a run of the original says what it should give"
        message = f"No other step fails, but a sweep cannot judge {step}: {why}."
        return Cell(values, Verdict.COMPILED, message)

    def _as_written(self, sketch: Sketch) -> Graph:
        """With the lines of the user's script. A sketch has a line for each of its items."""
        positions = [self._positions[key] for key in sketch.items]
        placed = (
            replace(s, position=positions[s.position.line - 1]) for s in sketch.graph.statements
        )
        return replace(sketch.graph, statements=tuple(placed))

    def _turned(self, values: Mapping[str, int]) -> Sketch:
        turned = turn(self._sketch, {self.knobs[label]: value for label, value in values.items()})
        if turned is None:
            raise InvalidInputError("No valid script has these values.")
        return turned
