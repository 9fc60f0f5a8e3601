"""The heatmaps' colours. Each ramp changes in lightness, so that it holds for any eye."""

from dataclasses import dataclass

import numpy as np
from bokeh.palettes import Viridis256, interp_palette

from playground.core.graph import Array

_STEPS = 128


@dataclass(frozen=True)
class Ramp:
    stops: tuple[str, ...]

    def pixels(self) -> Array:
        return _pixels(interp_palette(self.stops, _STEPS))


# Without its darkest part, which minus infinity could be taken for.
VALUES = Ramp(Viridis256[31::28])
GREYED = Ramp(("#8c8c8c", "#d0d0d0"))
WITHIN_TOLERANCE = Ramp(("#8899aa26", "#5b7fb0ff"))
WRONG = Ramp(("#ffb347", "#c81400"))
NOT_FINITE = {"NaN": "#ff5ce1", "∞": "#ffffff", "−∞": "#000000"}


def _pixels(colours: tuple[str, ...]) -> Array:
    words = (bytes.fromhex(colour[1:].ljust(8, "f")) for colour in colours)
    return np.frombuffer(b"".join(words), np.uint32)


_TABLES = {ramp: ramp.pixels() for ramp in (VALUES, GREYED, WITHIN_TOLERANCE, WRONG)}
_NOT_FINITE_PIXELS = dict(zip(NOT_FINITE, _pixels(tuple(NOT_FINITE.values())), strict=True))


def finite_range(values: Array) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)


def not_finite(values: Array) -> dict[str, Array]:
    """A mask for each kind of `NOT_FINITE` that occurs."""
    masks = zip(NOT_FINITE, (np.isnan(values), values == np.inf, values == -np.inf), strict=True)
    return {kind: mask for kind, mask in masks if mask.any()}


def shade(values: Array, low: float, high: float, ramp: Ramp) -> Array:
    """RGBA pixels. What lies outside the range, or is NaN, takes an end of the ramp."""
    share = np.clip(np.nan_to_num((values - low) / (high - low or 1), nan=1), 0, 1)
    return np.asarray(_TABLES[ramp][(share * (_STEPS - 1)).astype(np.intp)])


def mark_not_finite(pixels: Array, values: Array) -> Array:
    for kind, mask in not_finite(values).items():
        pixels[mask] = _NOT_FINITE_PIXELS[kind]
    return pixels
