"""Two plots by depth: each layer's error, and the range of its values against that of float16.

Drift is a slope over level dots; a broken layer is a cliff under one cross.
"""

from collections.abc import Callable, Sequence
from typing import Any

import panel as pn
from bokeh.events import Tap
from bokeh.models import BoxAnnotation, ColumnDataSource, HoverTool, Label, Range1d, Span
from bokeh.plotting import figure

from playground.tensor.primitives.estimate import FLOAT16_LARGEST, FLOAT16_SMALLEST_NORMAL
from playground.tools.depth import LayerError

# A logarithmic axis has no zero, so exact layers lie on this floor.
_FLOOR, _CEILING = 1e-9, 10.0
_LEAST, _MOST = 1e-10, 1e9
# Readable on the light theme and on the dark one.
_INK, _GRID, _OWN, _ACCUMULATED, _FAILED = "#7d8794", "#8899aa30", "#3d86f0", "#e08a00", "#e5392e"
_ROUNDING = {"float32 rounding": 2.0**-24, "float16 rounding": 2.0**-11}
_FLOAT16_BAND = "#2fa36b"
_LAYER_TIPS = [("layer", "@name"), ("op", "@op")]
_RANGE_TIPS = [*_LAYER_TIPS, ("largest", "@largest_text"), ("median", "@typical_text")]
_ERROR_TIPS = [
    *_LAYER_TIPS,
    ("verdict", "@verdict"),
    ("relative error", "@own_text"),
    ("end to end", "@accumulated_text"),
]


class DepthPlot:
    def __init__(self, on_tap: Callable[[int], None]) -> None:
        """`on_tap` gets the index of a layer's step."""
        self._on_tap = on_tap
        self._layers: Sequence[LayerError] = ()
        self._judged, self._failed, self._fitting, self._unfit = (
            ColumnDataSource(_columns([])) for _ in range(4)
        )
        self._depths = Range1d(0, 1)
        self._markers: list[Span] = []
        errors, ranges = self._errors(), self._ranges()
        self._failed_key = _legend_above(errors).items[-1]
        self._unfit_key = _legend_above(ranges).items[-1]
        panes = (
            pn.pane.Bokeh(plot, margin=0, sizing_mode="stretch_width") for plot in (errors, ranges)
        )
        self.view = pn.Column(*panes, margin=(0, 12), sizing_mode="stretch_width")

    def show(self, layers: Sequence[LayerError]) -> None:
        self._layers = layers

        def those(test: Callable[[LayerError], object]) -> dict[str, list[Any]]:
            return _columns([entry for entry in enumerate(layers, 1) if test(entry[1])])

        self._judged.data = those(lambda layer: layer.has_values)
        self._failed.data = those(lambda layer: layer.failed)
        self._fitting.data = those(lambda layer: layer.largest and layer.fits_float16)
        self._unfit.data = those(lambda layer: not layer.fits_float16)
        self._failed_key.visible = any(layer.failed for layer in layers)
        self._unfit_key.visible = not all(layer.fits_float16 for layer in layers)
        self._depths.update(start=0, end=len(layers) + 1)
        self.view.visible = any(layer.step.verdict for layer in layers)

    def mark(self, step: int | None) -> None:
        depths = (n for n, layer in enumerate(self._layers, 1) if layer.step.index == step)
        depth = next(depths, -1)
        for marker in self._markers:
            marker.location = depth

    def _errors(self) -> Any:
        plot = self._figure("relative error", _FLOOR, _CEILING)
        plot.yaxis.ticker = [_FLOOR, 1e-6, 1e-3, 1]
        plot.yaxis.major_label_overrides = {_FLOOR: "0"}
        for text, level in _ROUNDING.items():
            plot.add_layout(Span(location=level, line_color=_INK, line_dash="dotted"))
            _label(plot, text, level)
        style = {"source": self._judged, "color": _ACCUMULATED, "line_width": 2}
        plot.line("depth", "accumulated", legend_label="end to end", **style)
        style = {"source": self._judged, "color": _OWN, "size": 4}
        dots = plot.scatter("depth", "own", legend_label="the layer's own", **style)
        style = {"source": self._failed, "color": _FAILED, "size": 11, "line_width": 3}
        crosses = plot.scatter("depth", "own", marker="x", legend_label="failed", **style)
        plot.add_tools(HoverTool(renderers=[dots, crosses], tooltips=_ERROR_TIPS, limit=1))
        return plot

    def _ranges(self) -> Any:
        plot = self._figure("magnitude", _LEAST, _MOST)
        plot.xaxis.axis_label = "layer"
        plot.yaxis.ticker = [1e-8, 1e-4, 1, 1e4, 1e8]
        ends = {"bottom": FLOAT16_SMALLEST_NORMAL, "top": FLOAT16_LARGEST}
        plot.add_layout(BoxAnnotation(**ends, fill_color=_FLOAT16_BAND, fill_alpha=0.12))
        _label(plot, "float16 overflows", FLOAT16_LARGEST, above=True)
        _label(plot, "float16 underflows", FLOAT16_SMALLEST_NORMAL)
        dots = []
        for source, colour, label in (
            (self._fitting, _OWN, "median to largest"),
            (self._unfit, _FAILED, "beyond float16"),
        ):
            style = {"source": source, "color": colour, "legend_label": label}
            plot.segment("depth", "typical", "depth", "largest", line_width=2, **style)
            dots.append(plot.scatter("depth", "largest", size=4, **style))
        plot.add_tools(HoverTool(renderers=dots, tooltips=_RANGE_TIPS, limit=1))
        return plot

    def _figure(self, label: str, low: float, high: float) -> Any:
        plot = figure(
            height=180,
            sizing_mode="stretch_width",
            x_range=self._depths,
            y_range=Range1d(low / 3, high * 3),
            y_axis_type="log",
            y_axis_label=label,
            # The same in both plots, so that a layer lies under itself.
            min_border_left=64,
            tools=[],
            toolbar_location=None,
            background_fill_color=None,
            border_fill_color=None,
            outline_line_color=None,
        )
        plot.grid.grid_line_color = _GRID
        plot.xaxis.ticker.min_interval = 1
        for axis in plot.axis:
            axis.update(major_label_text_color=_INK, axis_label_text_color=_INK)
            axis.update(axis_line_color=_GRID, major_tick_line_color=_GRID)
            axis.update(minor_tick_line_color=None, axis_label_text_font_style="normal")
        self._markers.append(
            Span(dimension="height", line_color=_INK, line_width=2, line_alpha=0.5)
        )
        plot.add_layout(self._markers[-1])
        plot.on_event(Tap, self._tapped)
        return plot

    def _tapped(self, event: Any) -> None:
        if 1 <= round(event.x) <= len(self._layers):
            self._on_tap(self._layers[round(event.x) - 1].step.index)


def _label(plot: Any, text: str, level: float, *, above: bool = False) -> None:
    font = {"text_color": _INK, "text_font_size": "11px"}
    place = {"text_baseline": "bottom" if above else "top", "y_offset": 2 if above else -2}
    plot.add_layout(Label(x=0, y=level, x_offset=4, text=text, **font, **place))


def _legend_above(plot: Any) -> Any:
    legend = plot.legend[0]
    legend.update(orientation="horizontal", label_text_color=_INK, padding=0, margin=0)
    legend.update(background_fill_color=None, border_line_color=None, spacing=8)
    legend.update(label_text_font_size="11px", label_standoff=2)
    plot.add_layout(legend, "above")
    return legend


def _columns(numbered: Sequence[tuple[int, LayerError]]) -> dict[str, list[Any]]:
    layers = [layer for _, layer in numbered]
    return {
        "depth": [depth for depth, _ in numbered],
        "own": [_height(layer.own, layer) for layer in layers],
        "accumulated": [_height(layer.accumulated, layer) for layer in layers],
        "own_text": [f"{layer.own:.2g}" for layer in layers],
        "accumulated_text": [f"{layer.accumulated:.2g}" for layer in layers],
        "largest": [min(max(layer.largest, _LEAST), _MOST) for layer in layers],
        "typical": [min(max(layer.typical, _LEAST), _MOST) for layer in layers],
        "largest_text": [f"{layer.largest:.3g}" for layer in layers],
        "typical_text": [f"{layer.typical:.3g}" for layer in layers],
        "name": [layer.step.name for layer in layers],
        "op": [layer.step.call.op for layer in layers],
        "verdict": [str(layer.step.verdict) for layer in layers],
    }


def _height(error: float, layer: LayerError) -> float:
    """A layer that failed with no finite error, as with NaN or no values, goes to the top."""
    return _CEILING if layer.failed and not error else min(max(error, _FLOOR), _CEILING)
