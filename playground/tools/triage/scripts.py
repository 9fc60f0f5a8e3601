"""A sketch as a script that does the same in a plain tf.js page."""

from dataclasses import dataclass, replace

from playground.core.errors import Position
from playground.core.graph import Dispose, Graph, Read, SetBackend, SetFlag, Settings, Statement
from playground.core.report import Verdict
from playground.engines import Engine, engine_named
from playground.engines.tfjs.backends import backend_in
from playground.sources.script import parse, print_graph
from playground.tools.triage.sketch import Sketch
from playground.tools.triage.sources import Listed
from playground.tools.triage.trials import Trials, Variant

_MOST_PRINTED_VALUES = 50_000
_MOST_PRINTED_RESULTS = 4
_NOWHERE = Position(1, 1)


@dataclass(frozen=True)
class Printer:
    """A plain page has none of the run's settings, so a script opens by making them."""

    engine: Engine
    options: Settings
    # Those of the engine's presets that this release has.
    presets: Settings

    @staticmethod
    async def prepared(trials: Trials, graph: Graph) -> "Printer":
        """Setting a flag throws in a release without it, so each is tried."""
        engine, presets = engine_named(trials.repro.engine), {}
        chosen = {**settings_of(graph, engine), **trials.repro.options}
        for name, value in engine.presets_on(chosen).items():
            setting = Variant(settings={"backend": backend_in(chosen), name: value})
            outcome = await trials.run(parse("tf.scalar(0);"), setting)
            if outcome.verdict is not Verdict.INVALID:
                presets[name] = value
        return Printer(engine, trials.repro.options, presets)

    def settings_for(self, graph: Graph) -> Settings:
        """All that a run of this Graph has, wherever it was set."""
        return {**self.presets, **settings_of(graph, self.engine), **self.options}

    def script(self, sketch: Sketch) -> str | None:
        """None if it has too many values to write out."""
        listed = (s.tensor.size for s in sketch.sources.values() if isinstance(s.pattern, Listed))
        if sum(listed) > _MOST_PRINTED_VALUES:
            return None
        graph = self.with_settings(sketch.graph)
        freed = {t for s in graph.statements if isinstance(s, Dispose) for t in s.tensors}
        read = {s.tensor for s in graph.statements if isinstance(s, Read)}
        # A model's outputs are what no node reads, and one more could hide the fault.
        shown = () if self.engine.runs_onnx else sketch.calls[sketch.target].results
        unread = [tensor for tensor in shown if tensor not in read | freed]
        reads = (Read(tensor, "print", _NOWHERE) for tensor in unread[:_MOST_PRINTED_RESULTS])
        return print_graph(replace(graph, statements=(*graph.statements, *reads)))

    def with_settings(self, graph: Graph) -> Graph:
        options = self.options if self.engine.follows_script_settings else {}
        kept = [s for s in graph.statements if _name_set_by(s) not in options]
        presets = {k: v for k, v in self.presets.items() if k not in map(_name_set_by, kept)}
        settings = {**presets, **options}
        opening: list[Statement] = [
            SetFlag(name, value, _NOWHERE) for name, value in settings.items() if name != "backend"
        ]
        if "backend" in settings:
            opening.append(SetBackend(str(settings["backend"]), _NOWHERE))
        return replace(graph, statements=(*opening, *kept))


def settings_of(graph: Graph, engine: Engine) -> Settings:
    """What the Graph itself sets, if the engine heeds that."""
    made = (s for s in graph.statements if isinstance(s, SetFlag | SetBackend))
    pairs = ((s.name, s.value) if isinstance(s, SetFlag) else ("backend", s.name) for s in made)
    return dict(pairs) if engine.follows_script_settings else {}


def _name_set_by(statement: Statement) -> str | None:
    if isinstance(statement, SetFlag):
        return statement.name
    return "backend" if isinstance(statement, SetBackend) else None
