"""Error by depth. Drift is a slope over level dots; a broken layer is a cliff under one cross."""

from collections.abc import Callable, Sequence
from typing import Any

import panel as pn
from bokeh.events import Tap
from bokeh.models import ColumnDataSource, HoverTool, Label, Range1d, Span
from bokeh.plotting import figure

from playground.tools.depth import LayerError

# A logarithmic axis has no zero, so exact layers lie on this floor.
_FLOOR, _CEILING = 1e-9, 10.0
# Readable on the light theme and on the dark one.
_INK, _GRID, _OWN, _ACCUMULATED, _FAILED = "#7d8794", "#8899aa30", "#3d86f0", "#e08a00", "#e5392e"
_ROUNDING = {"float32 rounding": 2.0**-24, "float16 rounding": 2.0**-11}
_TOOLTIPS = [
    ("layer", "@name"),
    ("op", "@op"),
    ("verdict", "@verdict"),
    ("own error", "@own_text"),
    ("accumulated", "@accumulated_text"),
]


class DepthPlot:
    def __init__(self, on_tap: Callable[[int], None]) -> None:
        """`on_tap` gets the index of a layer's step."""
        self._on_tap = on_tap
        self._layers: Sequence[LayerError] = ()
        self._judged, self._failed = ColumnDataSource(_columns([])), ColumnDataSource(_columns([]))
        self._depths = Range1d(0, 1)
        self._marker = Span(dimension="height", line_color=_INK, line_width=2, line_alpha=0.5)
        plot = self._figure()
        plot.add_layout(self._marker)
        style = {"source": self._judged, "color": _ACCUMULATED, "line_width": 2}
        plot.line("depth", "accumulated", legend_label="accumulated", **style)
        style = {"source": self._judged, "color": _OWN, "size": 4}
        dots = plot.scatter("depth", "own", legend_label="the layer's own", **style)
        style = {"source": self._failed, "color": _FAILED, "size": 11, "line_width": 3}
        crosses = plot.scatter("depth", "own", marker="x", legend_label="failed", **style)
        plot.add_tools(HoverTool(renderers=[dots, crosses], tooltips=_TOOLTIPS, limit=1))
        legend = plot.legend[0]
        legend.update(orientation="horizontal", label_text_color=_INK, padding=0, margin=0)
        legend.update(background_fill_color=None, border_line_color=None, spacing=14)
        plot.add_layout(legend, "above")
        self._failed_key = legend.items[-1]
        plot.on_event(Tap, self._tapped)
        self.view = pn.pane.Bokeh(plot, margin=(0, 12), sizing_mode="stretch_width")

    def show(self, layers: Sequence[LayerError]) -> None:
        self._layers = layers
        numbered = [(depth, layer) for depth, layer in enumerate(layers, 1) if layer.step.verdict]
        self._judged.data = _columns([entry for entry in numbered if entry[1].has_values])
        self._failed.data = _columns([entry for entry in numbered if entry[1].failed])
        self._failed_key.visible = any(layer.failed for layer in layers)
        self._depths.update(start=0, end=len(layers) + 1)
        self.view.visible = bool(numbered)

    def mark(self, step: int | None) -> None:
        depths = (n for n, layer in enumerate(self._layers, 1) if layer.step.index == step)
        self._marker.location = next(depths, -1)

    def _figure(self) -> Any:
        plot = figure(
            height=230,
            sizing_mode="stretch_width",
            x_range=self._depths,
            y_range=Range1d(_FLOOR / 3, _CEILING * 3),
            y_axis_type="log",
            x_axis_label="layer",
            y_axis_label="error / largest value",
            tools=[],
            toolbar_location=None,
            background_fill_color=None,
            border_fill_color=None,
            outline_line_color=None,
        )
        plot.grid.grid_line_color = _GRID
        plot.yaxis.ticker = [_FLOOR, 1e-6, 1e-3, 1]
        plot.yaxis.major_label_overrides = {_FLOOR: "0"}
        for axis in plot.axis:
            axis.update(major_label_text_color=_INK, axis_label_text_color=_INK)
            axis.update(axis_line_color=_GRID, major_tick_line_color=_GRID)
            axis.update(minor_tick_line_color=None, axis_label_text_font_style="normal")
        for text, level in _ROUNDING.items():
            plot.add_layout(Span(location=level, line_color=_INK, line_dash="dotted"))
            font = {"text_color": _INK, "text_font_size": "11px", "text_baseline": "top"}
            plot.add_layout(Label(x=0, y=level, x_offset=4, y_offset=-2, text=text, **font))
        return plot

    def _tapped(self, event: Any) -> None:
        if 1 <= round(event.x) <= len(self._layers):
            self._on_tap(self._layers[round(event.x) - 1].step.index)


def _columns(numbered: Sequence[tuple[int, LayerError]]) -> dict[str, list[Any]]:
    layers = [layer for _, layer in numbered]
    return {
        "depth": [depth for depth, _ in numbered],
        "own": [_height(layer.own, layer) for layer in layers],
        "accumulated": [_height(layer.accumulated, layer) for layer in layers],
        "own_text": [f"{layer.own:.2g}" for layer in layers],
        "accumulated_text": [f"{layer.accumulated:.2g}" for layer in layers],
        "name": [layer.step.name for layer in layers],
        "op": [layer.step.call.op for layer in layers],
        "verdict": [str(layer.step.verdict) for layer in layers],
    }


def _height(error: float, layer: LayerError) -> float:
    """A layer that failed with no finite error, as with NaN or no values, goes to the top."""
    return _CEILING if layer.failed and not error else min(max(error, _FLOOR), _CEILING)
