"""Cuts a long run into segments, since tf.js holds all its tensors until they are read."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from playground.core.graph import Array, Call, Graph, SetBackend, SetFlag, Statement
from playground.core.kinds import FindingKind
from playground.core.report import Finding
from playground.sources.script.variables import literal_call

# A segment ends once it holds this many elements. A short script stays whole however large it is,
# because a cut can hide a fault that depends on what ran before.
MAX_ELEMENTS = 2**25
MIN_STEPS = 16


@dataclass(frozen=True)
class Segment:
    whole: Graph
    steps: range
    # The settings made so far, and its own statements.
    settings: tuple[Statement, ...]
    statements: tuple[Statement, ...]

    def graph(self, carried: Mapping[int, Array]) -> Graph:
        """Its own steps, after one for each tensor that it takes from an earlier segment."""
        calls = [self.whole.steps[index] for index in self.steps]
        needed = {t: call.position for call in calls for t in call.inputs if t.id in carried}
        uploads = (literal_call(t, carried[t.id], position) for t, position in needed.items())
        return Graph((*self.settings, *uploads, *self.statements), self.whole.names, {})


def segments_of(graph: Graph) -> Iterator[Segment]:
    settings: tuple[Statement, ...] = ()
    statements: list[Statement] = []
    first = step = elements = 0
    for statement in graph.statements:
        if isinstance(statement, Call):
            if elements >= MAX_ELEMENTS and step - first >= MIN_STEPS:
                yield Segment(graph, range(first, step), settings, tuple(statements))
                settings += tuple(s for s in statements if isinstance(s, SetFlag | SetBackend))
                statements, first, elements = [], step, 0
            step += 1
            elements += sum(tensor.size for tensor in statement.results)
        statements.append(statement)
    yield Segment(graph, range(first, step), settings, tuple(statements))


def segments_finding(segments: list[Segment]) -> Finding:
    starts = ", ".join(str(segment.steps.start + 1) for segment in segments)
    return Finding(
        FindingKind.SEGMENTS,
        f"This is too large to read after its last step, so tf.js ran it in {len(segments)} "
        f"segments, from steps {starts}. Each starts afresh with the values of the one before, so "
        "a fault that depends on an earlier segment's programs or textures can hide.",
    )
