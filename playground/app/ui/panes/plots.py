"""A row of Bokeh images that zoom together.

Both ranges run from 0 to 1 whatever is shown, so that new values are one patch of data.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import panel as pn
from bokeh.events import Tap
from bokeh.models import (
    ColumnDataSource,
    HoverTool,
    ImageRGBA,
    PanTool,
    Plot,
    Range1d,
    Scatter,
    WheelZoomTool,
)

from playground.app.ui.markup import html, join
from playground.core.graph import Array

# The start and end of what is in view, as shares of the height from the top, or of the width.
Span = tuple[float, float]
# A place in such shares: down, then across.
Point = tuple[float, float]

_SETTLE_SECONDS = 0.04
# It covers Bokeh's own box, which is white in either theme.
_TOOLTIP_STYLE = (
    "margin: -5px; padding: 4px 7px; background: var(--chrome); color: var(--text);"
    " font: 12px/1.5 var(--mono)"
)
_BLANK = np.zeros((1, 1), np.uint32)
# The marker, its size, and the colour and width of its line. Two lines show on any colour.
_CHOSEN = (("square", 11, "#ffffff", 3.5), ("square", 11, "#111111", 1.5))
_RING = ("circle", 13, "#e8340c", 1.5)


class Plots:
    def __init__(
        self, count: int, height: int, on_tap: Callable[[Point], None], on_move: Callable[[], None]
    ) -> None:
        self._on_tap, self._on_move = on_tap, on_move
        self._moving: asyncio.TimerHandle | None = None
        self._fields = [f"image{number}" for number in range(count)]
        self._cells = ColumnDataSource({f: [] for f in (*self._fields, "x", "y", "dw", "dh")})
        self._marks = ColumnDataSource(_marks_data([], None))
        self._x, self._y = (Range1d(0, 1, bounds=(0, 1)) for _ in "xy")
        for side in self._x, self._y:
            side.on_change("start", self._moved)
            side.on_change("end", self._moved)
        self._hovers: list[HoverTool] = []
        self._panes = [
            pn.pane.Bokeh(self._plot(field, height), margin=0, sizing_mode="stretch_width")
            for field in self._fields
        ]
        self.view = pn.Row(
            *self._panes, margin=(0, 12), sizing_mode="stretch_width", styles={"gap": "6px"}
        )

    @property
    def window(self) -> tuple[Span, Span]:
        x, y = (tuple(map(float, (side.start, side.end))) for side in (self._x, self._y))
        return (1 - y[1], 1 - y[0]), (x[0], x[1])

    def look_at(self, down: Span, across: Span) -> None:
        self._y.update(start=1 - down[1], end=1 - down[0])
        self._x.update(start=across[0], end=across[1])

    def limit_zoom(self, rows: int, columns: int) -> None:
        self._y.min_interval, self._x.min_interval = 1 / rows, 1 / columns

    def draw(
        self,
        images: Sequence[Array],
        extent: tuple[Span, Span],
        index: Sequence[Array],
        values: Mapping[str, Array],
    ) -> None:
        """Hovering a cell shows its `index`, which has an array for each axis, and its `values`."""
        arrays = dict(zip(self._fields, images, strict=False))
        arrays |= {f"axis{axis}": at.astype(np.int32) for axis, at in enumerate(index)}
        axes = ", ".join(f"@axis{axis}{{0}}" for axis in range(len(index)))
        lines = [html("<b>[{}]</b>", axes)]
        for number, (title, cells) in enumerate(values.items()):
            arrays[f"value{number}"] = cells.astype(np.float64)
            digits = 9 if cells.dtype == np.float32 else 10
            lines.append(html("<div>{} {}</div>", title, f"@value{number}{{%.{digits}g}}"))
        tooltips = str(html('<div style="{}">{}</div>', _TOOLTIP_STYLE, join(lines)))
        (top, bottom), (left, right) = extent
        self._cells.data = {
            **{field: [_BLANK] for field in self._fields},
            # Bokeh draws the first row at the bottom.
            **{field: [array[::-1].copy()] for field, array in arrays.items()},
            "x": [left],
            "y": [1 - bottom],
            "dw": [right - left],
            "dh": [bottom - top],
        }
        formatters = {f"@value{number}": "printf" for number in range(len(values))}
        for number, (pane, hover) in enumerate(zip(self._panes, self._hovers, strict=True)):
            pane.visible = number < len(images)
            hover.update(tooltips=tooltips, formatters=formatters)

    def mark(self, rings: Sequence[Point], chosen: Point | None) -> None:
        if (data := _marks_data(rings, chosen)) != self._marks.data:
            self._marks.data = data

    def _plot(self, field: str, height: int) -> Plot:
        plot = Plot(
            x_range=self._x,
            y_range=self._y,
            height=height,
            sizing_mode="stretch_width",
            toolbar_location=None,
            context_menu=None,
            min_border=0,
            background_fill_color=None,
            border_fill_color=None,
            # Bokeh's own outline strokes the last marker again, even after it is gone.
            outline_line_color=None,
            styles={"outline": "1px solid var(--line)"},
            lod_threshold=None,
        )
        image = plot.add_glyph(self._cells, ImageRGBA(image=field, x="x", y="y", dw="dw", dh="dh"))
        looks = {"marker": "marker", "size": "size", "line_color": "colour", "line_width": "width"}
        plot.add_glyph(self._marks, Scatter(x="x", y="y", fill_color=None, **looks))
        self._hovers.append(HoverTool(renderers=[image]))
        wheel = WheelZoomTool(maintain_focus=False, speed=1 / 300)
        plot.add_tools(self._hovers[-1], PanTool(), wheel)
        plot.toolbar.active_scroll = wheel
        plot.on_event(Tap, self._tapped)
        return plot

    def _tapped(self, event: Any) -> None:
        self._on_tap((1 - event.y, event.x))

    def _moved(self, attr: str, old: Any, new: Any) -> None:
        """A drag moves four numbers a frame."""
        if self._moving:
            self._moving.cancel()
        self._moving = asyncio.get_event_loop().call_later(_SETTLE_SECONDS, self._on_move)


def _marks_data(rings: Sequence[Point], chosen: Point | None) -> dict[str, Any]:
    marks = [(across, 1 - down, *_RING) for down, across in rings]
    if chosen:
        marks += [(chosen[1], 1 - chosen[0], *look) for look in _CHOSEN]
    fields = ("x", "y", "marker", "size", "colour", "width")
    return {field: [mark[number] for mark in marks] for number, field in enumerate(fields)}
