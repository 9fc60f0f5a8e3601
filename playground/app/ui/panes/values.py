"""The selected step's values: the GPU's beside the reference's, and one element in depth."""

import enum
from collections.abc import Iterator
from typing import TYPE_CHECKING

from markupsafe import Markup

from playground.app.ui.components import Html, column
from playground.app.ui.focus import Compared, Focus, compare
from playground.app.ui.markup import (
    brief,
    button,
    count,
    facts,
    hint,
    html,
    join,
    result_buttons,
    shape_text,
)
from playground.app.ui.panes.heatmaps import Heatmaps
from playground.app.ui.panes.histogram import error_histogram
from playground.app.ui.panes.inspector import inspector
from playground.app.ui.panes.numbers import numbers_table
from playground.app.ui.scene import Scene
from playground.app.ui.session import Session
from playground.core.kinds import FindingKind
from playground.core.report import Comparison, Report, StepReport, Verdict
from playground.judge.pattern import describe_pattern

if TYPE_CHECKING:
    from playground.app.ui.panes.texture import TextureView


class _Tab(enum.StrEnum):
    NUMBERS = "Numbers"
    HISTOGRAM = "Histogram"
    TEXTURE = "Texture"


class ValuesPane:
    def __init__(self, session: Session, focus: Focus) -> None:
        self._session, self._focus = session, focus
        self._step: object = ()
        self._end_to_end = False
        self._compared: Compared | None = None
        self._tab = _Tab.NUMBERS
        # Made on first use, as it costs four more plots.
        self._texture: TextureView | None = None
        self._head = Html({"result": self._choose_result, "reference": self._choose_reference})
        self._heatmaps = Heatmaps(focus.pick)
        self._inspector = Html({"element": self._pick, "input": self._visit})
        self._details = Html(
            {"tab": self._choose_tab, "element": self._pick, "page": self._turn_page}
        )
        self._facts = Html()
        self.view = column(
            self._head, self._heatmaps.view, self._inspector, self._details, self._facts
        )
        focus.watchers.append(self._follow)

    def refresh(self) -> None:
        self._focus.follow()
        if self._focus.step is not self._step:
            self._step = self._focus.step
            self._leave_texture()
            self._show()

    def _show(self) -> None:
        focus, report = self._focus, self._session.report
        step, result = focus.step, focus.result
        compared = compare(result, end_to_end=self._end_to_end) if result else None
        self._compared = compared
        self._heatmaps.view.visible = compared is not None
        if report and step and result:
            self._head.show(self._heading(report, step, result))
            self._facts.show(
                html('<div class="padded">{}</div>', facts(_facts(report, step, result)))
            )
        else:
            self._head.show(
                hint(step.message if step else "The selected step's values appear here.")
            )
            self._facts.show("")
        if not compared:
            self._inspector.show("")
            self._details.show(hint(_why_no_values(result)) if result else "")
            return
        titles = ("GPU", "Reference")
        scene = Scene.comparing(titles, compared.gpu, compared.reference, compared.wrong)
        if not focus.is_picked:
            focus.element = int(scene.ranks.argmax() if self._is_inspected else 0)
        self._heatmaps.show(scene, focus.element, marked=self._is_inspected)
        self._show_element()
        self._show_details(focus.element)

    @property
    def _is_inspected(self) -> bool:
        """A step that matches shows no element until one is picked."""
        step = self._focus.step
        return self._focus.is_picked or bool(step and step.verdict is not Verdict.MATCH)

    def _follow(self) -> None:
        if not self._compared:
            return
        self._heatmaps.point_at(self._focus.element, marked=self._is_inspected)
        self._show_element()
        if self._tab is _Tab.NUMBERS:
            self._show_details(self._focus.element)
        elif self._tab is _Tab.TEXTURE and self._texture:
            self._texture.follow()

    def _show_element(self) -> None:
        report, compared = self._session.report, self._compared
        if report and compared and self._is_inspected:
            self._inspector.show(inspector(report, self._focus, compared))
        else:
            self._inspector.show("")

    def _show_details(self, page_of: int) -> None:
        if not (compared := self._compared):
            return
        body = Markup()
        if self._tab is _Tab.NUMBERS:
            chosen = self._focus.element if self._is_inspected else None
            body = numbers_table(compared, page_of, chosen)
        elif self._tab is _Tab.HISTOGRAM:
            body = error_histogram(compared)
        result = self._focus.result
        offered = (tab for tab in _Tab if tab is not _Tab.TEXTURE or (result and result.layout))
        tabs = (button(tab, "tab", tab, pressed=tab is self._tab, look="tab") for tab in offered)
        self._details.show(html('<div class="tabs">{}</div>{}', join(tabs), body))

    def _choose_tab(self, name: str) -> None:
        self._leave_texture()
        self._tab = _Tab(name)
        self._show_details(self._focus.element)
        if self._tab is _Tab.TEXTURE and self._compared:
            self._open_texture()

    def _open_texture(self) -> None:
        from playground.app.ui.panes.texture import TextureView

        if not self._texture:
            self._texture = TextureView(self._focus)
            self.view.insert(len(self.view) - 1, self._texture.view)
        self._texture.load()

    def _leave_texture(self) -> None:
        """Its texels take a run of their own, which only a click starts."""
        if self._tab is _Tab.TEXTURE:
            self._tab = _Tab.NUMBERS
        if self._texture:
            self._texture.close()

    def _pick(self, index: str) -> None:
        # A click may come from markup that was about to be replaced.
        if self._compared and int(index) < self._compared.gpu.size:
            self._focus.pick(int(index))

    def _turn_page(self, start: str) -> None:
        if self._compared:
            self._show_details(min(int(start), self._compared.gpu.size - 1))

    def _visit(self, place: str) -> None:
        """Go to an element of an input, in the step that made it."""
        tensor, element = place.split(":")
        for step in self._session.report.steps if self._session.report else ():
            for number, result in enumerate(step.results):
                if result.tensor.id == int(tensor) and not self._session.running:
                    self._session.select(step.index)
                    self._choose_result(str(number))
                    self._pick(element)

    def _choose_result(self, number: str) -> None:
        step = self._focus.step
        if step and int(number) != self._focus.number and int(number) < len(step.results):
            self._focus.turn_to(int(number))
            self._leave_texture()
            self._show()
            self._focus.announce()

    def _choose_reference(self, which: str) -> None:
        self._end_to_end = which == "script"
        self._show()

    def _heading(self, report: Report, step: StepReport, result: Comparison) -> Markup:
        names = html('<b class="mono">{}</b>', result.name)
        if len(step.results) > 1:
            names = result_buttons([each.name for each in step.results], self._focus.number)
        is_news = step.verdict is not Verdict.MATCH and step.message not in report.message
        references = (
            button("This step", "reference", "step", pressed=not self._end_to_end),
            button("End to end", "reference", "script", pressed=self._end_to_end),
        )
        pattern = _pattern(report, step, result)
        return html(
            '<div class="padded row">{}<span class="muted">{} {}</span><span class="end">{}'
            "</span></div>{}{}",
            names,
            shape_text(result.tensor.shape),
            result.tensor.dtype,
            "" if result.gpu is None else join(references, " "),
            hint(step.message) if is_news else "",
            html('<p class="padded pattern">{}</p>', pattern) if pattern else "",
        )


def _pattern(report: Report, step: StepReport, result: Comparison) -> str | None:
    """The judge has looked at the first failing step already."""
    is_first = step is report.first_divergence and step.verdict is Verdict.MISMATCH
    if is_first and len(step.results) == 1:
        return next(
            (each.message for each in report.findings if each.kind is FindingKind.PATTERN), None
        )
    return describe_pattern(result)


def _why_no_values(result: Comparison) -> str:
    if result.gpu is None:
        return "There are no GPU values to show for this step."
    if result.gpu.size != result.tensor.size:
        return f"The GPU gave the shape {shape_text(result.gpu.shape)}, which cannot be compared."
    return "The reference was not kept." if result.tensor.size else "This tensor is empty."


def _facts(report: Report, step: StepReport, result: Comparison) -> Iterator[tuple[str, str]]:
    if result.wrong_count:
        yield "Wrong", f"{result.wrong_count:,} of {count(result.tensor.size, 'element')}"
    if result.gpu is not None:
        errors = f"{brief(result.step_error)} in this step, {brief(result.end_to_end_error)}"
        yield "Error", f"{errors} end to end, on values up to {brief(result.magnitude)}"
    if layout := result.layout:
        sizes = ", ".join(dict.fromkeys(f"{width}×{height}" for width, height in layout.slices))
        textures = f"{count(len(layout.slices), 'texture')} of {sizes} {layout.format}"
        yield "Layout", f"{textures}, {count(layout.lanes, 'value')} a texel"
    if step.draws:
        units = f", {count(step.units, 'texture unit')}" if step.units else ""
        yield "Work", count(step.draws, "draw") + units
    if slicing := report.row_slicing.get(result.tensor.id):
        yield "By rows", f"Slicing by rows would need {slicing}"
    if report.renderer:
        yield "Renderer", report.renderer
