"""A Bokeh grid of verdicts."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import panel as pn
from bokeh.events import Tap
from bokeh.models import ColumnDataSource, FixedTicker, HoverTool, Range1d
from bokeh.plotting import figure
from markupsafe import Markup

from playground.app.ui.markup import html, join, sign
from playground.core.report import Verdict

# These read on the light theme and on the dark.
_TEXT = "#7d8590"
_COLOURS = {
    Verdict.MATCH: "#2f9e57",
    Verdict.PRECISION: "#bf8700",
    Verdict.MISMATCH: "#d93a3a",
    Verdict.COMPILE_ERROR: "#a23fc2",
    Verdict.LIMIT: "#e0701a",
    Verdict.ENGINE_ERROR: "#8c1d3c",
    Verdict.COMPILED: "#5b7fb0",
    Verdict.INVALID: "#8c959f",
}
_FIELDS = ("x", "y", "colour", "sign", "verdict", "message")
_ROW_HEIGHT, _AXIS_HEIGHT, _MOST_HEIGHT = 36, 60, 560


class VerdictMap:
    def __init__(self, on_tap: Callable[[tuple[int, ...]], None]) -> None:
        self._on_tap = on_tap
        self._axes: list[Sequence[int]] = []
        self._cells = ColumnDataSource({field: [] for field in _FIELDS})
        self.view = pn.pane.Bokeh(
            margin=(0, 12), sizing_mode="stretch_width", css_classes=["verdict-map"]
        )

    def clear(self, axes: Mapping[str, Sequence[int]]) -> None:
        """Cells are evenly spaced, whatever their values."""
        self._axes = list(axes.values())
        self._cells = ColumnDataSource({field: [] for field in _FIELDS})
        columns, rows = (*map(len, self._axes), 1)[:2]
        plot = figure(
            x_range=Range1d(0, columns),
            y_range=Range1d(0, rows),
            height=min(rows * _ROW_HEIGHT + _AXIS_HEIGHT, _MOST_HEIGHT),
            sizing_mode="stretch_width",
            tools=[],
            toolbar_location=None,
            background_fill_color=None,
            border_fill_color=None,
            outline_line_color=None,
        )
        plot.grid.visible, plot.yaxis.visible = False, len(axes) == 2
        for axis, (label, values) in zip((plot.xaxis, plot.yaxis), axes.items(), strict=False):
            _label(axis[0], label, values)
        cells = plot.rect("x", "y", 0.96, 0.92, color="colour", source=self._cells)
        centred = {"text_align": "center", "text_baseline": "middle", "text_font_size": "13px"}
        plot.text("x", "y", "sign", source=self._cells, text_color="white", **centred)
        tooltip = '<div style="max-width: 320px"><b>@verdict</b> @message</div>'
        plot.add_tools(HoverTool(renderers=[cells], tooltips=tooltip))
        plot.on_event(Tap, self._tapped)
        self.view.object = plot

    def add(self, values: tuple[int, ...], verdict: Verdict, message: str) -> None:
        x, y = (*(axis.index(v) for axis, v in zip(self._axes, values, strict=True)), 0)[:2]
        cell = x + 0.5, y + 0.5, _COLOURS[verdict], sign(verdict), verdict.value, message
        self._cells.stream({field: [value] for field, value in zip(_FIELDS, cell, strict=True)})

    def _tapped(self, event: Any) -> None:
        places = list(zip(self._axes, (event.x, event.y), strict=False))
        if all(0 <= at < len(axis) for axis, at in places):
            self._on_tap(tuple(axis[int(at)] for axis, at in places))


def legend(verdicts: Sequence[Verdict]) -> Markup:
    template = '<span><span style="color: {}" aria-hidden="true">■</span> {} {}</span>'
    return join(
        html(template, _COLOURS[verdict], verdict, count)
        for verdict, count in Counter(verdicts).items()
    )


def _label(axis: Any, label: str, values: Sequence[int]) -> None:
    shown = {n + 0.5: str(values[n]) for n in range(0, len(values), len(values) // 17 + 1)}
    axis.update(
        axis_label=label,
        ticker=FixedTicker(ticks=list(shown)),
        major_label_overrides=shown,
        axis_label_text_font_style="normal",
        axis_label_text_color=_TEXT,
        major_label_text_color=_TEXT,
        axis_line_color=None,
        major_tick_line_color=None,
    )
