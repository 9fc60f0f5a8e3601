"""The selected step's values: the GPU's beside the reference's, as heatmaps and as numbers."""

from collections.abc import Callable, Iterator

import numpy as np
from markupsafe import Markup

from playground.analysis.tolerance import wrong_elements
from playground.report import Comparison, StepReport
from playground.ui.components import Html, column
from playground.ui.markup import brief, button, count, hint, html, join, shape_text
from playground.ui.panes.heatmaps import Heatmaps
from playground.ui.panes.numbers import numbers_table
from playground.ui.picture import picture, worst_element
from playground.ui.session import Session

_MAX_RESULT_BUTTONS = 64


class ValuesPane:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._step: object = ()
        self._result = 0
        self._end_to_end = False
        self._table: Callable[[int], Markup] | None = None
        self._head = Html({"result": self._choose_result, "reference": self._choose_reference})
        self._heatmaps = Heatmaps(self._show_element)
        self._numbers = Html({"element": lambda index: self._show_element(int(index))})
        self._facts = Html()
        self.view = column(self._head, self._heatmaps.view, self._numbers, self._facts)

    def refresh(self) -> None:
        step = self._session.step
        if step is not self._step:
            self._step = step
            results = step.results if step else ()
            self._result = next((i for i, result in enumerate(results) if result.wrong_count), 0)
            self._show()

    def _show(self) -> None:
        step, self._table = self._session.step, None
        if step and step.results:
            result = step.results[self._result]
            self._head.show(self._heading(step, result))
            self._facts.show(self._describe(step, result))
            self._compare(result)
        else:
            self._head.show(
                hint(step.message if step else "The selected step's values appear here.")
            )
            self._numbers.show("")
            self._facts.show("")
        self._heatmaps.view.visible = self._table is not None

    def _compare(self, result: Comparison) -> None:
        end_to_end = self._end_to_end or result.expected is None
        gpu, reference = result.gpu, result.reference if end_to_end else result.expected
        if gpu is None or reference is None or gpu.size != reference.size or not gpu.size:
            self._numbers.show(hint(_why_no_values(result)))
            return
        gpu = gpu.reshape(reference.shape)
        wrong = wrong_elements(result) if result.wrong_count else None
        if wrong is None:
            wrong = np.zeros(gpu.shape, bool)
        tolerance = None
        if result.tolerance is not None and not end_to_end:
            tolerance = np.broadcast_to(result.tolerance, gpu.shape)
        cells = picture(gpu, reference, wrong)
        worst = worst_element(cells, gpu, reference, wrong)
        self._heatmaps.show(cells, gpu, reference, wrong)
        self._table = lambda chosen: numbers_table(gpu, reference, tolerance, wrong, chosen, worst)
        self._show_element(int(wrong.argmax()))

    def _show_element(self, index: int) -> None:
        if self._table:
            self._numbers.show(self._table(index))

    def _choose_result(self, index: str) -> None:
        self._result = int(index)
        self._show()

    def _choose_reference(self, which: str) -> None:
        self._end_to_end = which == "script"
        self._show()

    def _heading(self, step: StepReport, result: Comparison) -> Markup:
        names = [html('<b class="mono">{}</b>', result.name)]
        if len(step.results) > 1:
            first = max(0, self._result - _MAX_RESULT_BUTTONS // 2)
            near = list(enumerate(step.results))[first : first + _MAX_RESULT_BUTTONS]
            names = [button(each.name, "result", i, pressed=i == self._result) for i, each in near]
        in_banner = self._session.report and self._session.report.message == step.message
        return html(
            '<div class="padded row">{}<span class="muted">{} {}</span><span class="end">{} {}'
            "</span></div>{}",
            join(names),
            shape_text(result.tensor.shape),
            result.tensor.dtype,
            button("This step", "reference", "step", pressed=not self._end_to_end),
            button("End to end", "reference", "script", pressed=self._end_to_end),
            "" if step.verdict == "match" or in_banner else hint(step.message),
        )

    def _describe(self, step: StepReport, result: Comparison) -> Markup:
        facts = list(_facts(step, result))
        report = self._session.report
        if report and (slicing := report.row_slicing.get(result.tensor.id)):
            facts.append(("By rows", f"Slicing by rows would need {slicing}"))
        if report and report.renderer:
            facts.append(("Renderer", report.renderer))
        rows = (html("<dt>{}</dt><dd>{}</dd>", *fact) for fact in facts)
        return html('<dl class="padded facts">{}</dl>', join(rows))


def _why_no_values(result: Comparison) -> str:
    if result.gpu is None:
        return "There are no GPU values to show for this step."
    if result.gpu.size != result.tensor.size:
        return f"The GPU gave the shape {shape_text(result.gpu.shape)}, which cannot be compared."
    return "The reference was not kept." if result.tensor.size else "This tensor is empty."


def _facts(step: StepReport, result: Comparison) -> Iterator[tuple[str, str]]:
    if result.wrong_count:
        yield "Wrong", f"{result.wrong_count:,} of {count(result.tensor.size, 'element')}"
    if result.gpu is not None:
        yield (
            "Error",
            (
                f"{brief(result.step_error)} in this step, "
                f"{brief(result.end_to_end_error)} end to end, "
                f"on values up to {brief(result.magnitude)}"
            ),
        )
    if layout := result.layout:
        sizes = ", ".join(dict.fromkeys(f"{width}×{height}" for width, height in layout.slices))
        yield (
            "Layout",
            (
                f"{count(len(layout.slices), 'texture')} of {sizes} {layout.format}, "
                f"{count(layout.lanes, 'value')} a texel"
            ),
        )
    if step.draws:
        yield "Work", f"{count(step.draws, 'draw')}, {count(step.units, 'texture unit')}"
