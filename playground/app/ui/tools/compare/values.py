"""A step's values in the two runs: as heatmaps, and the unequal ones as numbers."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from playground.app.ui.components import Html, column
from playground.app.ui.markup import (
    brief,
    count,
    hint,
    html,
    join,
    pager,
    result_buttons,
    shape_text,
)
from playground.app.ui.panes.heatmaps import Heatmaps
from playground.app.ui.panes.numbers import coordinates, number, signed_difference
from playground.app.ui.scene import Scene
from playground.core.graph import Array
from playground.core.report import Comparison
from playground.tensor.primitives.elementwise import distance_between
from playground.tools.contrast import StepContrast, unequal

_PAGE_ROWS = 6


class ValueDiff:
    def __init__(self, names: tuple[str, str]) -> None:
        self._names = names
        self._pairs: list[tuple[Comparison, Comparison]] = []
        self._result = 0
        # The flat indices that the table pages through.
        self._listed: Array = np.zeros(0, np.int64)
        self._head = Html({"result": lambda index: self._show_result(int(index))})
        self._heatmaps = Heatmaps(self._show_element)
        self._numbers = Html({"page": lambda start: self._show_page(int(start))})
        self._body = column(self._heatmaps.view, self._numbers)
        self.view = column(self._head, self._body)

    def show(self, step: StepContrast) -> None:
        self._pairs = list(zip(step.sides[0].results, step.sides[1].results, strict=False))
        self.view.visible = bool(self._pairs)
        if self._pairs:
            self._show_result(next((i for i, n in enumerate(step.unequal_counts) if n), 0))

    def _show_result(self, index: int) -> None:
        self._result = index
        pair = self._pairs[index]
        left, right = (result.gpu for result in pair)
        mask = unequal(left, right)
        self._body.visible = mask is not None and bool(mask.size)
        if left is None or right is None or mask is None or not mask.size:
            self._show_head(_why_not(self._names, pair))
            return
        summary = "Every element is equal."
        if mask.any():
            largest = distance_between(left.ravel()[mask], right.ravel()[mask]).max()
            of_all = f"{int(mask.sum()):,} of {count(mask.size, 'element')}"
            summary = f"Unequal in {of_all}, by up to {brief(largest)}."
        if left.shape != right.shape:
            summary += f" The shapes are {shape_text(left.shape)} and {shape_text(right.shape)}."
        self._show_head(summary)
        right, mask = right.reshape(left.shape), mask.reshape(left.shape)
        self._heatmaps.show(Scene.comparing(self._names, left, right, mask))
        self._listed = np.flatnonzero(mask) if mask.any() else np.arange(mask.size)
        self._show_page(0)

    def _show_head(self, summary: str) -> None:
        names = [left.name for left, _ in self._pairs]
        self._head.show(
            html(
                '<h3 class="padded group row">Values {}</h3>{}',
                result_buttons(names, self._result) if len(names) > 1 else "",
                hint(summary),
            )
        )

    def _show_element(self, index: int) -> None:
        self._heatmaps.point_at(index)
        self._show_page(min(int(np.searchsorted(self._listed, index)), self._listed.size - 1))

    def _show_page(self, start: int) -> None:
        page = range(start, min(start + _PAGE_ROWS, self._listed.size))
        self._numbers.show(
            html(
                '<div class="numbers" tabindex="0"><table aria-label="Value diff"><tr>'
                "<th>Index</th><th>{0}</th><th>{1}</th><th>{0} − {1}</th><th>Reference</th></tr>"
                "{2}</table></div>{3}",
                *self._names,
                join(_row(*self._pairs[self._result], int(self._listed[at])) for at in page),
                pager(page, _PAGE_ROWS, self._listed.size),
            )
        )


def _row(left: Comparison, right: Comparison, index: int) -> Markup:
    assert left.gpu is not None
    assert right.gpu is not None
    values, reference = (left.gpu.flat[index], right.gpu.flat[index]), left.reference
    cells = (
        coordinates(index, left.gpu.shape),
        *map(number, values),
        signed_difference(*values),
        number(reference.flat[index]) if reference is not None and index < reference.size else "",
    )
    return html("<tr>{}</tr>", join(html("<td>{}</td>", cell) for cell in cells))


def _why_not(names: Sequence[str], pair: Sequence[Comparison]) -> str:
    shapes = [shape_text(result.gpu.shape) for result in pair if result.gpu is not None]
    if absent := [name for name, result in zip(names, pair, strict=True) if result.gpu is None]:
        return f"There are no values from {' or '.join(absent)} for this step."
    if shapes[0] == shapes[1]:
        return "This tensor is empty."
    return f"The shapes {shapes[0]} and {shapes[1]} cannot be compared."
