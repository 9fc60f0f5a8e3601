"""Heatmaps of a scene, with their captions, the choice of axes and slice, and the zoom."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from markupsafe import Markup

from playground.app.ui import colours
from playground.app.ui.components import Html, column
from playground.app.ui.markup import button, choice, html, join, number_field
from playground.app.ui.panes.plots import Plots, Point, Span
from playground.app.ui.picture import Picture, Plane, Role, cells_within, picture
from playground.app.ui.scene import Painted, Scene
from playground.core.graph import Array

# Up to this many wrong cells get a ring each, where a cell may be a single pixel.
_MAX_RINGS = 24
_LARGE_CELLS_ACROSS = 24
# A tap within a ring, as a share of the view, is meant for its element.
_RING_RADIUS = 0.05
_ZOOM_STEP = 3
_WHOLE = (0.0, 1.0)


class Heatmaps:
    """The slice on show is always the one through the chosen element."""

    def __init__(
        self, on_choose: Callable[[int], None], *, count: int = 3, height: int = 150
    ) -> None:
        """`on_choose` gets a flat index, and is to answer with `point_at`."""
        self._on_choose = on_choose
        self._scene: Scene | None = None
        self._plane = Plane.whole(())
        self._ranks: Array | None = None
        self._picture: Picture | None = None
        self._element, self._is_marked = 0, False
        self._shows_axes = False
        self._captions = Html()
        self._plots = Plots(count, height, self._tapped, self._draw)
        self._controls = Html(
            {
                "element": lambda index: self._choose(int(index)),
                "axes": self._toggle_axes,
                "role": self._set_role,
                "index": self._set_index,
                "zoom": lambda factor: self._zoom(float(factor)),
            }
        )
        self._jumps: list[Markup] = []
        self.view = column(self._captions, self._plots.view, self._controls)

    def show(self, scene: Scene, element: int = 0, *, marked: bool = False) -> None:
        """The axes and the zoom stay as long as the shape does."""
        if scene.ranks.shape != self._plane.shape:
            self._set_plane(Plane.whole(scene.ranks.shape))
        self._scene, self._ranks = scene, None
        self._jumps = list(_jumps(scene))
        self.point_at(element, marked=marked)

    def point_at(self, element: int, *, marked: bool = True) -> None:
        """A zoomed view moves to a marked element that is out of sight."""
        self._element, self._is_marked = element, marked
        if (plane := self._plane.through(element)) != self._plane:
            self._plane, self._ranks = plane, None
        sides = zip(self._plots.window, self._point(element), strict=True)
        if marked and not all(start <= at <= end for (start, end), at in sides):
            self._zoom(1)
        else:
            self._draw()

    def _set_plane(self, plane: Plane) -> None:
        self._plane, self._ranks = plane, None
        self._plots.limit_zoom(*plane.grid)
        self._plots.look_at(_WHOLE, _WHOLE)

    def _draw(self) -> None:
        if not (scene := self._scene):
            return
        sides = zip(self._plane.grid, self._plots.window, strict=True)
        cells = tuple(cells_within(length, *span) for length, span in sides)
        shown = self._picture
        if (
            self._ranks is None
            or not shown
            or _bounds(*cells) != _bounds(shown.rows, shown.columns)
        ):
            if self._ranks is None:
                self._ranks = self._plane.lay_out(scene.ranks)
            shown = self._picture = picture(self._plane, self._ranks, *cells)
            self._paint(scene, shown)
        chosen = self._point(self._element) if self._is_marked else None
        self._plots.mark([self._point(element) for element in self._ringed()], chosen)
        self._controls.show(self._toolbar(scene, shown))

    def _paint(self, scene: Scene, shown: Picture) -> None:
        painted, shape = scene.paint(shown), self._plane.shape
        down, across = (
            (cells.start / length, (cells.start + len(cells) * cells.step) / length)
            for cells, length in zip((shown.rows, shown.columns), self._plane.grid, strict=True)
        )
        self._plots.draw(
            [each.pixels for each in painted],
            (down, across),
            np.unravel_index(shown.elements, shape) if shape else (),
            {title: shown.of(values) for title, values in {**scene.maps, **scene.notes}.items()},
        )
        self._captions.show(html('<div class="captions">{}</div>', join(map(_caption, painted))))

    def _ringed(self) -> list[int]:
        scene, shown = self._scene, self._picture
        if not scene or scene.wrong is None or not shown or self._has_large_cells():
            return []
        wrong = shown.elements[shown.of(scene.wrong)]
        return [int(element) for element in wrong] if wrong.size <= _MAX_RINGS else []

    def _has_large_cells(self) -> bool:
        sides = zip(self._plane.grid, self._plots.window, strict=True)
        return all(length * (end - start) <= _LARGE_CELLS_ACROSS for length, (start, end) in sides)

    def _point(self, element: int) -> Point:
        (row, column), (rows, columns) = self._plane.place_of(element), self._plane.grid
        return (row + 0.5) / rows, (column + 0.5) / columns

    def _tapped(self, point: Point) -> None:
        (rows, columns), shown = self._plane.grid, self._picture
        element = shown.element_at(point[0] * rows, point[1] * columns) if shown else None
        if ringed := self._ringed():
            nearest = min(ringed, key=lambda each: self._distance(each, point))
            element = nearest if self._distance(nearest, point) < _RING_RADIUS else element
        if element is not None:
            self._choose(element)

    def _distance(self, element: int, point: Point) -> float:
        """As a share of the view."""
        sides = zip(self._point(element), point, self._plots.window, strict=True)
        return math.hypot(*((own - other) / (end - start) for own, other, (start, end) in sides))

    def _choose(self, element: int) -> None:
        # A click may come from markup that was about to be replaced.
        if self._scene and element < self._scene.ranks.size:
            self._on_choose(element)

    def _zoom(self, factor: float) -> None:
        """About the chosen element. A factor of 0 shows everything."""
        sides = zip(self._plots.window, self._point(self._element), self._plane.grid, strict=True)
        self._plots.look_at(*(_zoomed(*side, factor) if factor else _WHOLE for side in sides))
        self._draw()

    def _toggle_axes(self, _: str) -> None:
        self._shows_axes = not self._shows_axes
        self._draw()

    def _set_role(self, axis: str, role: str) -> None:
        if int(axis) < len(self._plane.shape):
            self._set_plane(self._plane.with_role(int(axis), Role(role)).through(self._element))
            self._draw()

    def _set_index(self, axis: str, text: str) -> None:
        shape, places = self._plane.shape, enumerate(self._plane.index_of(self._element))
        index = [int(text) if str(each) == axis else at for each, at in places]
        self._choose(int(np.ravel_multi_index(index, shape, mode="clip")))

    def _toolbar(self, scene: Scene, shown: Picture) -> Markup:
        if scene.ranks.size == 1:
            return Markup()
        zooms = [
            button("−", "zoom", 1 / _ZOOM_STEP, title="Zoom out"),
            button("+", "zoom", _ZOOM_STEP, title="Zoom in"),
        ]
        if self._plots.window != (_WHOLE, _WHOLE):
            zooms.insert(0, button("Fit", "zoom", 0))
        return html(
            '<div class="toolbar row">{}{}<span class="muted">{}</span>'
            '<span class="end row">{}</span></div>{}',
            join(self._jumps),
            button("Axes", "axes", pressed=self._shows_axes),
            join(_notes(self._plane, scene, shown), ", "),
            join(zooms),
            self._axes(scene) if self._shows_axes else "",
        )

    def _axes(self, scene: Scene) -> Markup:
        plane = self._plane
        index = plane.index_of(self._element)
        lines = [
            html(
                '<span class="muted">Axis {}</span>{}{}<span class="muted">of {:,}</span>',
                axis,
                choice(f"Show axis {axis} as", "role", axis, list(Role), plane.roles[axis]),
                number_field(f"Index on axis {axis}", "index", axis, index[axis], 0, length - 1),
                length,
            )
            for axis, length in enumerate(plane.shape)
            if length > 1
        ]
        elsewhere = 0
        if scene.wrong is not None and Role.SLICE in plane.roles:
            elsewhere = int(scene.wrong.sum() - plane.lay_out(scene.wrong).sum())
        note = html('<p class="toolbar muted">Wrong in other slices: {:,}.</p>', elsewhere)
        return html('<div class="toolbar axes">{}</div>{}', join(lines), note if elsewhere else "")


def _notes(plane: Plane, scene: Scene, shown: Picture) -> Iterator[str]:
    if Role.SLICE in plane.roles:
        cuts = zip(plane.roles, plane.cuts, strict=True)
        yield f"slice [{','.join(str(at) if role is Role.SLICE else ':' for role, at in cuts)}]"
    if shown.rows.step > 1 or shown.columns.step > 1:
        pick = "largest" if scene.wrong is None else "worst"
        yield f"{pick} of each {shown.rows.step}×{shown.columns.step}"


def _bounds(*cells: range) -> list[tuple[int, int]]:
    """Two ranges with the same items are equal, wherever they stop."""
    return [(each.start, each.stop) for each in cells]


def _zoomed(span: Span, centre: float, length: int, factor: float) -> Span:
    size = min(max((span[1] - span[0]) / factor, 1 / length), 1)
    start = min(max(centre - size / 2, 0), 1 - size)
    return start, start + size


def _jumps(scene: Scene) -> Iterator[Markup]:
    if scene.wrong is None:
        return
    worst = int(scene.ranks.argmax())
    if scene.ranks.flat[worst]:
        yield button("Worst", "element", worst)
    if scene.wrong.flat[worst]:
        yield button("First wrong", "element", int(scene.wrong.argmax()))


def _caption(painted: Painted) -> Markup:
    swatches = (
        html('<i class="swatch" style="background: {}"></i>{}', colours.NOT_FINITE[kind], kind)
        for kind in painted.specials
    )
    return html(
        '<div><b>{}</b> <small>{}{}</small><i class="ramp" style="background: {}"></i></div>',
        painted.title,
        painted.span,
        join(swatches),
        f"linear-gradient(90deg, {', '.join(painted.ramp.stops)})",
    )
