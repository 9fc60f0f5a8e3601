"""A page of a comparison's elements, as a table."""

from typing import Any

import numpy as np
from markupsafe import Markup

from playground.graph import Array
from playground.ui.markup import brief, button, html, join, shape_text

PAGE_ROWS = 12


def numbers_table(
    gpu: Array, reference: Array, tolerance: Array | None, wrong: Array, chosen: int, worst: int
) -> Markup:
    """Its buttons have the action `element`, with a flat index as their value."""
    start = chosen - chosen % PAGE_ROWS
    end = min(start + PAGE_ROWS, gpu.size)
    rows = (
        html(
            '<tr class="{}"><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>',
            "bad" if wrong.flat[index] else "chosen" if index == chosen and chosen else "",
            coordinates(index, gpu.shape) + (" ≠" if wrong.flat[index] else ""),
            number(gpu.flat[index]),
            number(reference.flat[index]),
            signed_difference(gpu.flat[index], reference.flat[index]),
            "" if tolerance is None else number(tolerance.flat[index], short=True),
        )
        for index in range(start, end)
    )
    moves = []
    if gpu.size > PAGE_ROWS:
        moves += [
            button("Prev", "element", max(start - PAGE_ROWS, 0)),
            button("Next", "element", end if end < gpu.size else start),
            button("Worst", "element", worst),
        ]
        if wrong.any():
            moves.append(button("First wrong", "element", int(wrong.argmax())))
    return html(
        '<div class="padded row">{}<span class="end muted">{:,}–{:,} of {:,}</span></div>'
        '<div class="numbers" tabindex="0"><table><tr><th>Index</th><th>GPU</th><th>Reference</th>'
        "<th>Diff.</th><th>{}</th></tr>{}</table></div>",
        join(moves),
        start + 1,
        end,
        gpu.size,
        "" if tolerance is None else "Allowed",
        join(rows),
    )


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
