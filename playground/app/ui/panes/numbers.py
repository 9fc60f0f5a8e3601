"""A page of a comparison's elements, as a table."""

from typing import Any

import numpy as np
from markupsafe import Markup

from playground.app.ui.focus import Compared
from playground.app.ui.markup import brief, button, html, join, pager, shape_text
from playground.judge.ulps import allowed_ulps

_PAGE_ROWS = 12


def numbers_table(compared: Compared, shown: int, chosen: int | None) -> Markup:
    """The page that holds `shown`. Its actions are `element` and `page`, with a flat index."""
    size = compared.gpu.size
    start = shown - shown % _PAGE_ROWS
    page = range(start, min(start + _PAGE_ROWS, size))
    return html(
        '<div class="numbers"><table aria-label="Values"><tr><th>Index</th><th>GPU</th>'
        "<th>Reference</th><th>Diff.</th>{}</tr>{}</table></div>{}",
        "" if compared.tolerance is None else html("<th>Allowed</th>"),
        join(_row(compared, index, index == chosen) for index in page),
        pager(page, _PAGE_ROWS, size),
    )


def _row(compared: Compared, index: int, is_chosen: bool) -> Markup:
    gpu, reference = compared.gpu.flat[index], compared.reference.flat[index]
    is_wrong = compared.wrong.flat[index]
    label = coordinates(index, compared.gpu.shape) + (" ≠" if is_wrong else "")
    cells = [
        button(label, "element", index, look="link"),
        number(gpu),
        number(reference),
        signed_difference(gpu, reference),
    ]
    if compared.tolerance is not None:
        cells.append(allowance(reference, compared.tolerance.flat[index]))
    return html(
        '<tr class="{} {}" data-action="element" data-value="{}">{}</tr>',
        "bad" if is_wrong else "",
        "chosen" if is_chosen else "",
        index,
        join(html("<td>{}</td>", cell) for cell in cells),
    )


def allowance(reference: Any, tolerance: float) -> str:
    """A tolerance too small to reach the next value allows no difference."""
    if isinstance(reference, np.float32):
        is_exact = not allowed_ulps(float(reference), float(tolerance))
    else:
        is_exact = tolerance < 1
    return "0" if is_exact else number(tolerance, short=True)


def coordinates(index: int, shape: tuple[int, ...]) -> str:
    return shape_text(tuple(map(int, np.unravel_index(index, shape)))).replace(" ", "")


def signed_difference(gpu: Any, reference: Any) -> str:
    same = gpu == reference or (np.isnan(gpu) and np.isnan(reference))
    return "0" if same else number(float(gpu) - float(reference), short=True)


def number(value: Any, *, short: bool = False) -> str:
    if isinstance(value, np.integer | np.bool_):
        return str(int(value))
    if np.isfinite(value):
        # Nine digits tell any two float32 values apart.
        return brief(value) if short else f"{value:.9g}"
    return "NaN" if np.isnan(value) else "Infinity" if value > 0 else "-Infinity"
