"""How many elements are off by how much."""

import math

import numpy as np
from markupsafe import Markup

from playground.app.ui.focus import Compared
from playground.app.ui.markup import html, join
from playground.judge.ulps import EDGES, Bar, histogram

_LABELS = ("exact", "1", *(f"≤ {edge:,}" for edge in EDGES[2:]), "more", "NaN or ∞")


def error_histogram(compared: Compared) -> Markup:
    """Each bar has the action `element`, with one of its elements."""
    bars = histogram(compared.gpu, compared.reference, compared.wrong)
    longest = max(bar.count for bar in bars)
    return html(
        '<p class="toolbar muted">Elements by their error{}, on a logarithmic scale.</p>'
        '<div class="bars" role="group" aria-label="Error histogram">{}</div>',
        " in ULPs" if compared.gpu.dtype == np.float32 else "",
        join(_bar(label, bar, longest) for label, bar in zip(_LABELS, bars, strict=True)),
    )


def _bar(label: str, bar: Bar, longest: int) -> Markup:
    return html(
        '<button class="{}" data-action="element" data-value="{}"{}><span>{}</span>'
        '<span><i style="width: {:.1%}"></i></span><span>{:,}{}</span></button>',
        "bad" if bar.wrong else "",
        bar.example or 0,
        "" if bar.count else " disabled",
        label,
        math.log1p(bar.count) / math.log1p(longest),
        bar.count,
        "" if not bar.wrong else " wrong" if bar.wrong == bar.count else f", {bar.wrong:,} wrong",
    )
