"""A map of verdicts over one or two of the script's sizes or arguments."""

import math
from typing import TYPE_CHECKING, Any

import panel as pn

from playground.app.ui.components import Html, column, widget
from playground.app.ui.markup import hint, html
from playground.app.ui.session import Session
from playground.app.ui.tools.tool import Tool
from playground.app.ui.tools.triage.memory import subject
from playground.app.ui.tools.triage.tool import controls, start_or_stop
from playground.app.ui.tools.triage.verdict_map import VerdictMap, legend
from playground.core.errors import InvalidInputError
from playground.core.repro import Repro

if TYPE_CHECKING:
    from playground.tools.triage.sweep import Cell, Sweep

_NOTHING = "nothing"
_MOST_LISTED_KNOBS = 300


class SweepTool(Tool):
    title = "Sweep"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._sweep: Sweep | None = None
        self._subject: Repro | None = None
        # What the map shows. It outlives the script, so that Back finds it still there.
        self._mapped: tuple[Sweep, list[str]] | None = None
        self._cells: list[Cell] = []
        self._is_working = False
        self._axes = [self._axis("Across"), self._axis("Up")]
        self._control = Html(
            {"start": lambda _: self._start(), "stop": lambda _: session.stop()},
            sizing_mode="fixed",
        )
        self._note, self._map = Html(), VerdictMap(self._open)
        bars = controls(*self._axes[0]), controls(*self._axes[1], self._control)
        self.view = column(*bars, self._note, self._map.view)

    def refresh(self) -> None:
        from playground.tools.triage.sweep import Sweep

        repro, graph = subject(self.session), self.session.graph
        if repro != self._subject or (self._sweep is None and graph):
            self._subject, self._sweep = repro, Sweep(repro, graph) if graph else None
            labels = list(self._sweep.knobs)[-_MOST_LISTED_KNOBS:] if self._sweep else []
            for (choice, _), options in zip(self._axes, (labels, [_NOTHING, *labels]), strict=True):
                choice.options = options or [_NOTHING]
            self._show()

    def _axis(self, label: str) -> tuple[Any, Any]:
        def suggest(chosen: str) -> None:
            knob = self._sweep.knobs.get(chosen) if self._sweep else None
            values.value, values.disabled = _around(knob.value) if knob else "", knob is None

        values = widget(
            pn.widgets.TextInput, lambda _: None, label=f"{label} over", width=260, disabled=True
        )
        values.placeholder = "1..8, 16, 100..900:100"
        return widget(pn.widgets.Select, suggest, label=label, options=[_NOTHING]), values

    def _start(self) -> None:
        from playground.tools.triage.sweep import read_values

        sweep, session = self._sweep, self.session
        chosen = [(knob.value, text.value) for knob, text in self._axes if knob.value != _NOTHING]
        try:
            axes = {label: read_values(text) for label, text in chosen}
            if sweep is None or not axes:
                raise InvalidInputError("A sweep needs a valid script with a size or a number.")
            if len(axes) < len(chosen):
                raise InvalidInputError("Choose two different things to vary.")
        except InvalidInputError as error:
            self._note.show(hint(error.message))
            return
        total = math.prod(map(len, axes.values()))

        async def work() -> None:
            self._is_working, self._mapped, self._cells = True, (sweep, list(axes)), []
            self._map.clear(axes)
            self._show()
            try:
                async for cell in sweep.cells(axes, session.host):
                    self._cells.append(cell)
                    self._map.add(cell.values, cell.verdict, cell.message)
                    session.progress("Sweeping…", len(self._cells) / total)
                    self._show()
            finally:
                self._is_working = False
                self._show()

        session.work(work)

    def _show(self) -> None:
        self._control.show(start_or_stop("Start the sweep", self._is_working))
        verdicts = [cell.verdict for cell in self._cells]
        template = '<div class="padded row" role="status">{}<span class="muted">{}</span></div>'
        advice = "Click a cell to open it." if verdicts else "Sizes that must agree follow along."
        self._note.show(html(template, legend(verdicts), advice))

    def _open(self, values: tuple[int, ...]) -> None:
        if self._mapped:
            sweep, labels = self._mapped
            try:
                repro = sweep.repro_at(dict(zip(labels, values, strict=True)))
            except InvalidInputError as error:
                self.session.toast(error.message)
            else:
                self.session.open(repro, run_now=True)


def _around(value: int) -> str:
    low = max(value - 4, 1) if value > 0 else value
    return f"{low}..{low + 7}"
