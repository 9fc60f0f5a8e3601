"""What a row of heatmaps shows, and its pixels and captions for the cells in view."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from playground.app.ui import colours
from playground.app.ui.markup import brief
from playground.app.ui.picture import Picture, urgency
from playground.core.graph import Array
from playground.tensor.primitives.elementwise import distance_between


@dataclass(frozen=True, eq=False)
class Painted:
    title: str
    pixels: Array
    span: str
    ramp: colours.Ramp
    # The kinds of `colours.NOT_FINITE` in it.
    specials: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Scene:
    """All arrays have one shape."""

    # A heatmap for each, by title. They share one scale.
    maps: Mapping[str, Array]
    ranks: Array
    # With this, the first two maps are followed by their difference.
    wrong: Array | None = None
    # By title: elements that are shown in grey.
    greyed: Mapping[str, Array] = field(default_factory=dict)
    # Values that only hovering shows.
    notes: Mapping[str, Array] = field(default_factory=dict)

    @classmethod
    def comparing(cls, titles: tuple[str, str], left: Array, right: Array, wrong: Array) -> Self:
        maps = dict(zip(titles, (left, right), strict=True))
        return cls(maps, urgency(left, wrong, right), wrong)

    def paint(self, picture: Picture) -> list[Painted]:
        cells = {title: picture.of(each).astype(np.float64) for title, each in self.maps.items()}
        greyed = {title: picture.of(mask) for title, mask in self.greyed.items()}
        counted = {t: each[~greyed[t]] if t in greyed else each for t, each in cells.items()}
        low, high = colours.finite_range(np.concatenate(list(counted.values()), axis=None))
        painted = []
        for title, values in cells.items():
            pixels = colours.shade(values, low, high, colours.VALUES)
            if title in greyed:
                pixels[greyed[title]] = colours.shade(values, low, high, colours.GREYED)[
                    greyed[title]
                ]
            colours.mark_not_finite(pixels, values)
            specials = tuple(colours.not_finite(values))
            painted.append(Painted(title, pixels, _span(counted[title]), colours.VALUES, specials))
        if self.wrong is not None:
            painted.append(_difference(distance_between(*cells.values()), picture.of(self.wrong)))
        return painted


def _span(values: Array) -> str:
    if not np.isfinite(values).any():
        return "–"
    low, high = colours.finite_range(values)
    return f"all {brief(low)}" if low == high else f"{brief(low)} to {brief(high)}"


def _difference(distance: Array, wrong: Array) -> Painted:
    largest = colours.finite_range(distance)[1]
    right, failing = (
        colours.shade(distance, 0, largest, ramp)
        for ramp in (colours.WITHIN_TOLERANCE, colours.WRONG)
    )
    return Painted(
        "Difference",
        np.where(wrong, failing, right),
        f"up to {brief(distance.max())}" if distance.any() else "none",
        colours.WRONG if wrong.any() else colours.WITHIN_TOLERANCE,
    )
