"""A map of verdicts over one or two of the script's sizes or arguments."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import panel as pn
from markupsafe import Markup

from playground.app.ui.components import Html, column, widget
from playground.app.ui.document import Document
from playground.app.ui.markup import button, hint, html
from playground.app.ui.results import Results
from playground.app.ui.session import Session
from playground.app.ui.setup import setup_text
from playground.app.ui.tools.tool import Tool
from playground.app.ui.tools.triage.controls import StartStop, controls
from playground.app.ui.tools.triage.verdict_map import VerdictMap, legend
from playground.core.errors import InvalidInputError

if TYPE_CHECKING:
    from playground.tools.triage.sweep import Cell, Sweep

_NOTHING = "nothing"
_MOST_LISTED_KNOBS = 300


@dataclass(frozen=True, eq=False)
class _Map:
    document: Document
    sweep: "Sweep"
    axes: dict[str, list[int]]
    cells: list["Cell"] = field(default_factory=list)


class SweepTool(Tool):
    title = "Sweep"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        # What the pickers offer, and the subject of the document that this is for.
        self._sweep: Sweep | None = None
        self._subject: Hashable = None
        self._maps: Results[_Map] = Results(6)
        # That of the document on show, else the last: a click on a cell leads away from its map.
        self._shown: _Map | None = None
        self._axes = [self._axis("Across"), self._axis("Up")]
        self._control = StartStop(session, self._start, self._show)
        self._note, self._map = Html({"return": self._return}), VerdictMap(self._open)
        bars = controls(*self._axes[0]), controls(*self._axes[1], self._control.view)
        self.view = column(*bars, self._note, self._map.view)

    def refresh(self) -> None:
        from playground.tools.triage.sweep import Sweep

        session = self.session
        if not session.running and (session.examined.subject != self._subject or not self._sweep):
            graph, self._subject = session.graph, session.examined.subject
            self._sweep = Sweep(session.examined.repro, graph) if graph and graph.steps else None
            self._offer(list(self._sweep.knobs)[-_MOST_LISTED_KNOBS:] if self._sweep else [])
        self._draw(self._maps.about(session.examined) or self._shown)
        self._show()

    def _offer(self, labels: list[str]) -> None:
        for (choice, _), options in zip(self._axes, (labels, [_NOTHING, *labels]), strict=True):
            offered = options or [_NOTHING]
            kept = choice.value if choice.value in offered else offered[0]
            choice.param.update(options=offered, value=kept)

    def _draw(self, wanted: _Map | None) -> None:
        if wanted and wanted is not self._shown:
            self._shown = wanted
            self._map.clear(wanted.axes)
            for cell in wanted.cells:
                self._map.add(cell.values, cell.verdict, cell.message)

    def _axis(self, label: str) -> tuple[Any, Any]:
        def suggest(chosen: str) -> None:
            knob = self._sweep.knobs.get(chosen) if self._sweep else None
            values.value, values.disabled = _around(knob.value) if knob else "", knob is None

        values = widget(pn.widgets.TextInput, label=f"{label} over", width=260, disabled=True)
        values.placeholder = "1..8, 16, 100..900:100"
        return widget(pn.widgets.Select, suggest, label=label, options=[_NOTHING]), values

    def _start(self) -> None:
        from playground.tools.triage.sweep import read_values

        sweep, session = self._sweep, self.session
        chosen = [(knob.value, text.value) for knob, text in self._axes if knob.value != _NOTHING]
        try:
            axes = {label: read_values(text) for label, text in chosen}
            session.require_leave()
            if session.running:
                raise InvalidInputError("A sweep can start once the script has run.")
            if sweep is None or not axes:
                raise InvalidInputError("A sweep needs a valid script with a size or a number.")
            if len(axes) < len(chosen):
                raise InvalidInputError("Choose two different things to vary.")
        except InvalidInputError as error:
            self._note.show(hint(error.message))
            return
        total, made = math.prod(map(len, axes.values())), _Map(session.examined, sweep, axes)

        async def work() -> None:
            self._maps.keep(made.document, made)
            self._draw(made)
            self._show()
            async for cell in sweep.cells(axes, session.host):
                made.cells.append(cell)
                self._map.add(cell.values, cell.verdict, cell.message)
                session.progress("Sweeping…", len(made.cells) / total)
                self._show()

        self._control.work(work)

    def _show(self) -> None:
        self._control.show("Start the sweep")
        verdicts = [cell.verdict for cell in self._shown.cells] if self._shown else []
        template = '<div class="padded row" role="status">{}<span class="muted">{}</span></div>{}'
        advice = "Click a cell to open it." if verdicts else "Sizes that must agree follow along."
        if self.session.running:
            advice = "The script is still running."
        self._note.show(html(template, legend(verdicts), advice, self._caption()))

    def _caption(self) -> Markup:
        if not self._shown:
            return Markup()
        swept, present = self._shown.document, self.session.examined
        setup = setup_text(swept.repro)
        if swept.subject == present.subject:
            return hint(f"This script, on {setup}.")
        which = "this script" if swept.source == present.source else "another script"
        return html(
            '<div class="padded"><p class="note warn">{} {}</p></div>',
            f"This map is not of what is on show. It is of {which} on {setup}.",
            button("Return to that", "return"),
        )

    def _return(self, _: str) -> None:
        if self._shown:
            self.session.go_to(self._shown.document)

    def _open(self, values: tuple[int, ...]) -> None:
        if shown := self._shown:
            try:
                repro = shown.sweep.repro_at(dict(zip(shown.axes, values, strict=True)))
            except InvalidInputError as error:
                self.session.toast(error.message)
            else:
                self.session.open(repro, run_now=True)


def _around(value: int) -> str:
    low = max(value - 4, 1) if value > 0 else value
    return f"{low}..{low + 7}"
