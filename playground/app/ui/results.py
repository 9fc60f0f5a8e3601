"""What was found out about documents."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from playground.app.ui.document import Document
from playground.core.graph import Graph
from playground.core.host import Host
from playground.core.report import Report
from playground.run import run
from playground.tools.edits import follow_edits

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Result:
    """A run. Work that waits for Run has no report, and may have a graph."""

    document: Document
    report: Report | None = None
    graph: Graph | None = None

    @staticmethod
    async def of(document: Document, host: Host) -> "Result":
        """Run it apart from the page. The result's document has its edits where they ran."""
        followed = await follow_edits(
            document.repro,
            lambda repro, _: run(repro, host, inputs=document.inputs),
            document.aside,
        )
        placed = replace(document, repro=followed.repro, aside=followed.aside)
        return Result(placed, followed.report, followed.report.graph)


class Results(Generic[T]):
    """A tool's latest results, each under its document, so that Back finds them still there."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._kept: dict[Hashable, T] = {}

    def about(self, document: Document) -> T | None:
        return self._kept.get(document.subject)

    def forget(self, document: Document) -> None:
        self._kept.pop(document.subject, None)

    def keep(self, document: Document, result: T) -> None:
        self.forget(document)
        self._kept[document.subject] = result
        if len(self._kept) > self._most:
            del self._kept[next(iter(self._kept))]
