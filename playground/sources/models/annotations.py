"""The comments by which a script keeps a model's names. A stored format: see docs/formats.md."""

import re
from collections.abc import Mapping
from dataclasses import replace

from playground.core.errors import PastLimitError, Position
from playground.core.graph import Array, Graph
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Report, Verdict
from playground.core.repro import NEEDS_FILE
from playground.sources.script import parse

_ANNOTATION = re.compile(
    r"// @(node|input|weight|output|onnx|left-out|unrolled|assumed|int-range) (.*\S)"
)
_NOTES = (FindingKind.INT_RANGE, FindingKind.LEFT_OUT, FindingKind.UNROLLED, FindingKind.ASSUMED)
_LINE_END = re.compile(r"\r\n?|\n")


def annotation(kind: str, text: str) -> str:
    return f"// @{kind} {one_line(text)}"


def one_line(text: str) -> str:
    """A model's own text must not be able to end the comment that holds it."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text).strip()


def lines_of(source: str) -> list[str]:
    return _LINE_END.split(source)


def is_network(source: str) -> bool:
    return bool(annotations(source, "output", "onnx"))


def needs_tensors(source: str) -> bool:
    """Whether it has values that neither its text nor its model's file holds."""
    return any(
        NEEDS_FILE.match(line) and not annotations(line, "weight") for line in lines_of(source)
    )


def require_files(source: str, inputs: Mapping[str, Array]) -> None:
    for number, line in enumerate(lines_of(source), start=1):
        if (match := NEEDS_FILE.match(line)) and match[1] not in inputs:
            raise PastLimitError(
                f"The values of {match[1]} came from a file, which links and drafts do not keep. "
                "Open the model or the saved repro again.",
                Position(number, 1),
            )


def parse_annotated(source: str, inputs: Mapping[str, Array]) -> Graph:
    """As `parse`, with steps named by `@node`, and the outputs by `@output` if there is one."""
    require_files(source, inputs)
    nodes = annotations(source, "node", "input", "weight")
    if nodes:
        # Whoever deletes layers from the script leaves their weights behind.
        words = set(re.findall(r"[\w$]+", source))
        inputs = {name: array for name, array in inputs.items() if name in words}
    graph = parse(source, inputs)
    names = dict(graph.names)
    for call in graph.steps:
        if node := nodes.get(call.position.line):
            names |= {t.id: f"{node}:{n}" if n else node for n, t in enumerate(call.results)}
    return with_outputs(replace(graph, names=names), source)


def with_outputs(graph: Graph, source: str) -> Graph:
    listed = (text.partition(" ") for text in annotations(source, "output").values())
    chosen = {
        name or variable: graph.outputs[variable]
        for variable, _, name in listed
        if variable in graph.outputs
    }
    return replace(graph, outputs=chosen or graph.outputs)


def with_notes(report: Report, source: str) -> Report:
    """Adds what the importer had to say. A verdict on part of a model must say that it is."""
    # An engine that runs a model's file leaves nothing out: what we cannot compute is opaque.
    kinds = (FindingKind.ASSUMED,) if any(step.call.is_opaque for step in report.steps) else _NOTES
    findings = [
        Finding(kind, text, line)
        for kind in kinds
        for line, text in annotations(source, kind).items()
    ]
    said = {finding.kind: finding.message for finding in reversed(findings)}
    verdict, message = report.verdict, report.message
    if FindingKind.INT_RANGE in said and not verdict.failed:
        verdict, message = Verdict.LIMIT, said[FindingKind.INT_RANGE]
    elif FindingKind.LEFT_OUT in said and not report.steps:
        verdict = Verdict.INVALID
        why = said[FindingKind.LEFT_OUT]
        message = f"No node of the model can run on this engine. {why} Run it on ONNX Runtime Web."
    elif FindingKind.LEFT_OUT in said:
        message += " Part of the model was left out: see the findings."
    return replace(report, verdict=verdict, message=message, findings=(*findings, *report.findings))


def annotations(source: str, *kinds: str) -> dict[int, str]:
    """By line."""
    matches = enumerate(map(_ANNOTATION.search, lines_of(source)), start=1)
    return {number: match[2] for number, match in matches if match and match[1] in kinds}
