"""The raw texels of a step's textures, unused lanes included."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from playground.app.ui.components import Html, column
from playground.app.ui.focus import Focus
from playground.app.ui.markup import button, choice, count, hint, html, join
from playground.app.ui.panes.heatmaps import Heatmaps
from playground.app.ui.panes.numbers import number
from playground.app.ui.picture import urgency
from playground.app.ui.scene import Scene
from playground.core.graph import Array
from playground.judge.placement import LANE_NAMES
from playground.tools.probe.rerun import Holding, StepRerun, Surface

_PAGE_TEXELS = 6


@dataclass(frozen=True, eq=False)
class _Texels:
    # These two are [height, width, lane].
    values: Array
    unused: Array
    held: Holding | None


class TextureView:
    def __init__(self, focus: Focus) -> None:
        self._focus = focus
        self._texels: _Texels | None = None
        # False once the user has turned away, so that a late answer is dropped.
        self._is_wanted = False
        self._head = Html({"surface": lambda _, label: self.load(int(label.split()[0]) - 1)})
        self._heatmaps = Heatmaps(self._choose_texel, count=4, height=100)
        self._table = Html({"texel": lambda texel: self._choose_texel(int(texel))})
        self._body = column(self._heatmaps.view, self._table)
        self.view = column(self._head, self._body)

    def load(self, wanted: int | None = None) -> None:
        """With no number, the texture that holds the chosen element."""
        result, self._is_wanted = self._focus.result, True
        assert result is not None
        if wanted is None:
            self._say("Reading the texels…")

        async def read(rerun: StepRerun) -> None:
            surfaces = rerun.surfaces
            if not surfaces:
                self._say("This step put nothing in a texture.")
                return
            surface = rerun.home_of(result, self._focus.element)
            if wanted is not None and wanted < len(surfaces):
                surface = surfaces[wanted]
            values = await rerun.read(surface)
            if self._is_wanted and result is self._focus.result:
                texels = _texels(surface, values, rerun.holding(surface, values, result))
                self._head.show(_head(rerun, surfaces.index(surface), texels))
                self._show(texels)

        self._focus.look_inside(read, self._say)

    def follow(self) -> None:
        """Go to the chosen element's texel."""
        if self._texels and (texel := _texel_of(self._texels, self._focus.element)) is not None:
            self._point_at(texel)

    def close(self) -> None:
        self._is_wanted = False
        self._say("")

    def _say(self, text: str) -> None:
        self._texels, self._body.visible = None, False
        self._table.show("")
        self._head.show(hint(text) if text and self._is_wanted else "")

    def _show(self, texels: _Texels) -> None:
        self._texels, self._body.visible = texels, True
        lanes = range(texels.values.shape[-1])
        maps = {LANE_NAMES[lane]: texels.values[..., lane] for lane in lanes}
        greyed = {LANE_NAMES[lane]: texels.unused[..., lane] for lane in lanes}
        ranks = urgency(texels.values, texels.unused & (texels.values != 0)).max(axis=-1)
        self._heatmaps.show(Scene(maps, ranks, greyed=greyed))
        self._point_at(_texel_of(texels, self._focus.element) or 0)

    def _choose_texel(self, texel: int) -> None:
        if not self._texels:
            return
        self._point_at(texel)
        held = self._texels.held
        if held and (inside := held.elements[held.texels == texel]).size:
            self._focus.pick(int(inside[0]))

    def _point_at(self, texel: int) -> None:
        assert self._texels is not None
        self._heatmaps.point_at(texel)
        self._table.show(_table(self._texels, texel))


def _texels(surface: Surface, values: Array, held: Holding | None) -> _Texels:
    if not surface.texture.format.startswith("rgba"):
        values = values[..., :1]
    unused = np.full(values.shape, held is not None)
    if held:
        # A float in bytes takes all four lanes.
        lanes = slice(None) if values.dtype == np.uint8 else held.lanes
        unused.reshape(-1, values.shape[-1])[held.texels, lanes] = False
    return _Texels(values, unused, held)


def _texel_of(texels: _Texels, element: int) -> int | None:
    if not (held := texels.held):
        return None
    return next(map(int, held.texels[held.elements == element]), None)


def _head(rerun: StepRerun, shown: int, texels: _Texels) -> Markup:
    labels = [
        f"{at} {rerun.purpose(each)}: {each.texture.width}×{each.texture.height}"
        f" {each.texture.format}"
        for at, each in enumerate(rerun.surfaces, 1)
    ]
    unused = int(texels.unused.sum())
    dirty = int(np.count_nonzero(texels.values[texels.unused]))
    if not texels.held:
        summary = "It holds something on the way to the result."
    elif unused:
        summary = (
            f"{count(unused, 'unused lane')}, in grey; {f'{dirty:,} not' if dirty else 'all'} zero."
        )
    else:
        summary = "Every lane is used."
    picker = choice("Texture", "surface", "", labels, labels[shown])
    return html('<div class="toolbar row">{}<span>{}</span></div>', picker, summary)


def _table(texels: _Texels, chosen: int) -> Markup:
    height, width, lanes = texels.values.shape
    start = chosen - chosen % _PAGE_TEXELS
    end = min(start + _PAGE_TEXELS, height * width)

    def row(texel: int) -> Markup:
        y, x = divmod(texel, width)
        cells = (
            html('<td class="muted">({})</td>' if unused else "<td>{}</td>", number(value))
            for value, unused in zip(texels.values[y, x], texels.unused[y, x], strict=True)
        )
        look = "chosen" if texel == chosen else ""
        link = button(f"{x}, {y}", "texel", texel, look="link")
        return html('<tr class="{}"><td>{}</td>{}</tr>', look, link, join(cells))

    moves = [
        button("Prev", "texel", max(start - _PAGE_TEXELS, 0)),
        button("Next", "texel", end if end < height * width else chosen),
    ]
    if texels.unused.any():
        moves.append(button("First unused", "texel", int(texels.unused.argmax()) // lanes))
    return html(
        '<div class="numbers"><table aria-label="Texels"><tr><th>x, y</th>{}</tr>{}</table></div>'
        '<div class="toolbar row">{}<span class="end muted">{}</span></div>',
        join(html("<th>{}</th>", name) for name in LANE_NAMES[:lanes]),
        join(map(row, range(start, end))),
        join(moves),
        "(unused lane)" if texels.unused.any() else "",
    )
