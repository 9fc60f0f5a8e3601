"""Three Bokeh heatmaps of the same cells: the GPU's values, the reference's, and the difference."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import panel as pn
from bokeh.events import Tap
from bokeh.models import ColumnDataSource, HoverTool, LinearColorMapper, Range1d
from bokeh.palettes import Viridis256, interp_palette
from bokeh.plotting import figure
from markupsafe import Markup

from playground.graph import Array
from playground.ui.components import Html, column
from playground.ui.markup import brief, html, join
from playground.ui.picture import Picture, difference

_HEIGHT = 150
_TRANSPARENT = "#00000000"
_NOT_FINITE = "#e040fb"
_WITHIN_TOLERANCE = interp_palette(["#8899aa26", "#5b7fb0ff"], 64)
_WRONG = interp_palette(["#ff9d2e", "#d91e00"], 64)
# Up to this many wrong cells get a ring each, since one cell may be a single pixel.
_MAX_RINGS = 24
_TOOLTIP_FIELDS = ("@index{0}", "@gpu{%.7g}", "@reference{%.7g}")


class Heatmaps:
    def __init__(
        self, on_tap: Callable[[int], None], titles: tuple[str, str] = ("GPU", "Reference")
    ) -> None:
        """`on_tap` gets the flat index of the element that a cell shows."""
        self._on_tap, self._titles = on_tap, titles
        self._elements: Array = np.zeros((1, 1), np.int64)
        fields = ("index", "gpu", "reference", "gpu_colour", "reference_colour", "error", "wrong")
        self._cells = ColumnDataSource({field: [] for field in fields})
        self._rings = ColumnDataSource({"x": [], "y": []})
        self._ranges = {"x_range": Range1d(0, 1), "y_range": Range1d(0, 1)}
        plots = [
            self._plot("gpu_colour", Viridis256),
            self._plot("reference_colour", Viridis256),
            self._plot("error", _WITHIN_TOLERANCE),
        ]
        self._image(plots[-1], "wrong", _WRONG, _TRANSPARENT)
        plots[-1].scatter("x", "y", source=self._rings, size=13, fill_color=None, color=_WRONG[-1])
        self._captions = Html()
        panes = (pn.pane.Bokeh(plot, margin=0, sizing_mode="stretch_width") for plot in plots)
        self.view = column(
            self._captions,
            pn.Row(*panes, margin=(0, 12), sizing_mode="stretch_width", styles={"gap": "6px"}),
        )

    def show(self, picture: Picture, gpu: Array, reference: Array, wrong: Array) -> None:
        gpu, reference = (picture.of(side).astype(np.float64) for side in (gpu, reference))
        wrong, error = picture.of(wrong), difference(gpu, reference)
        low, high = _finite_range(np.stack([gpu, reference]))
        largest = _finite_range(error)[1]
        error_colour = np.minimum(error / (largest or 1), 1)
        images: dict[str, Array] = {
            "index": picture.elements.astype(np.int32),
            "gpu": gpu,
            "reference": reference,
            "gpu_colour": _scaled(gpu, low, high),
            "reference_colour": _scaled(reference, low, high),
            "error": error_colour,
            "wrong": np.where(wrong, error_colour, np.nan),
        }
        # Bokeh draws the first row at the bottom.
        self._cells.data = {field: [image[::-1].copy()] for field, image in images.items()}
        self._elements = picture.elements
        rows, columns = np.nonzero(wrong if wrong.sum() <= _MAX_RINGS else np.zeros_like(wrong))
        self._rings.data = {
            "x": ((columns + 0.5) / wrong.shape[1]).tolist(),
            "y": (1 - (rows + 0.5) / wrong.shape[0]).tolist(),
        }
        span = f"{brief(low)} to {brief(high)}"
        captions = (
            _caption(self._titles[0], span, Viridis256),
            _caption(self._titles[1], span, Viridis256),
            _caption(
                "Difference",
                f"up to {brief(error.max())}" if error.any() else "none",
                _WRONG if wrong.any() else _WITHIN_TOLERANCE,
            ),
        )
        self._captions.show(html('<div class="captions">{}</div>', join(captions)))

    def _plot(self, field: str, palette: Sequence[str]) -> Any:
        plot = figure(
            **self._ranges,
            height=_HEIGHT,
            sizing_mode="stretch_width",
            tools=[],
            toolbar_location=None,
            x_axis_type=None,
            y_axis_type=None,
            min_border=0,
            background_fill_color=None,
            border_fill_color=None,
            outline_line_color=None,
        )
        image = self._image(plot, field, palette, _NOT_FINITE)
        formatters = {"@gpu": "printf", "@reference": "printf"}
        tooltips = list(zip(("element", *self._titles), _TOOLTIP_FIELDS, strict=True))
        plot.add_tools(HoverTool(renderers=[image], tooltips=tooltips, formatters=formatters))
        plot.on_event(Tap, self._tapped)
        return plot

    def _image(self, plot: Any, field: str, palette: Sequence[str], nan_color: str) -> Any:
        mapper = LinearColorMapper(palette=palette, low=0, high=1, nan_color=nan_color)
        return plot.image(field, x=0, y=0, dw=1, dh=1, source=self._cells, color_mapper=mapper)

    def _tapped(self, event: Any) -> None:
        rows, columns = self._elements.shape
        row, col = int((1 - event.y) * rows), int(event.x * columns)
        if 0 <= row < rows and 0 <= col < columns:
            self._on_tap(int(self._elements[row, col]))


def _finite_range(values: Array) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)


def _scaled(values: Array, low: float, high: float) -> Array:
    """From 0 to 1, and NaN for whatever is not finite."""
    return np.where(np.isfinite(values), (values - low) / (high - low or 1), np.nan)


def _caption(title: str, span: str, palette: Sequence[str]) -> Markup:
    return html(
        '<div><b>{}</b><small>{}</small><i class="ramp" style="background: {}"></i></div>',
        title,
        span,
        f"linear-gradient(90deg, {', '.join(palette[:: len(palette) // 8])})",
    )
