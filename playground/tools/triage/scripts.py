"""A sketch as a script that does the same in a plain tf.js page."""

from dataclasses import replace

from playground.core.errors import Position
from playground.core.graph import Dispose, Graph, Read, SetBackend, SetFlag, Setting, Statement
from playground.core.report import Verdict
from playground.core.repro import Repro
from playground.sources.script import parse, print_graph
from playground.tools.triage.sketch import Sketch
from playground.tools.triage.sources import Listed
from playground.tools.triage.trials import Trials

CPU_FORWARD = "WEBGL_CPU_FORWARD"
_MOST_PRINTED_VALUES = 50_000
_NOWHERE = Position(1, 1)


class Printer:
    """A plain page has none of the run's settings, so a script opens by making them."""

    def __init__(self, repro: Repro) -> None:
        self._is_tfjs = repro.engine != "own"
        self._options = dict(repro.options) if self._is_tfjs else {}
        self._defaults: dict[str, Setting] = {}

    async def prepare(self, trials: Trials) -> None:
        """Our runs keep small ops on the GPU. Setting that flag throws in a release without it."""
        if self._is_tfjs:
            settings: dict[str, Setting] = {CPU_FORWARD: False}
            outcome = await trials.run(parse("tf.scalar(0);"), settings=settings)
            self._defaults = {} if outcome.verdict is Verdict.INVALID else settings

    def script(self, sketch: Sketch) -> str | None:
        """None if it has too many values to write out."""
        listed = (s.tensor.size for s in sketch.sources.values() if isinstance(s.pattern, Listed))
        if sum(listed) > _MOST_PRINTED_VALUES:
            return None
        graph = self.with_settings(sketch.graph)
        freed = {t for s in graph.statements if isinstance(s, Dispose) for t in s.tensors}
        read = {s.tensor for s in graph.statements if isinstance(s, Read)}
        unread = [t for t in sketch.calls[sketch.target].results if t not in read | freed]
        reads = (Read(tensor, "print", _NOWHERE) for tensor in unread[:4])
        return print_graph(replace(graph, statements=(*graph.statements, *reads)))

    def with_settings(self, graph: Graph) -> Graph:
        kept = [s for s in graph.statements if _name_set_by(s) not in self._options]
        defaults = {k: v for k, v in self._defaults.items() if k not in map(_name_set_by, kept)}
        settings = defaults | self._options
        opening: list[Statement] = [
            SetFlag(name, value, _NOWHERE) for name, value in settings.items() if name != "backend"
        ]
        if "backend" in settings:
            opening.append(SetBackend(str(settings["backend"]), _NOWHERE))
        return replace(graph, statements=(*opening, *kept))


def _name_set_by(statement: Statement) -> str | None:
    if isinstance(statement, SetFlag):
        return statement.name
    return "backend" if isinstance(statement, SetBackend) else None
