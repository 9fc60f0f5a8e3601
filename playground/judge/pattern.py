"""Says in words where a result's wrong elements lie, and what they hold in place of the truth."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from playground.core.graph import Array, Shape
from playground.core.report import Comparison, TextureLayout
from playground.judge.placement import LANE_NAMES, slots
from playground.judge.tolerance import wrong_elements

# A pattern is named only if wrong elements scattered at random would rarely make it.
_BY_CHANCE = 1e-3
# Within a faulty region, some elements are right by luck.
_NEARLY_ALL = 0.9
_FEWEST_VALUES = 3
_SHIFT_SAMPLES = 8
# Of millions of wrong values, so many suggest a rule or refute it. Only all of them prove one.
_SAMPLES = 4096
_CLEAR_MISS = 8
_MOST_LISTED = 4
_ROUNDING = 2.0**-22
_AXIS_NOUNS = {
    1: ("element",),
    2: ("row", "column"),
    3: ("row", "column", "channel"),
    4: ("batch item", "row", "column", "channel"),
    5: ("batch item", "plane", "row", "column", "channel"),
}


def describe_pattern(result: Comparison) -> str | None:
    """One or two sentences, or None where the wrong elements show no order."""
    wrong = wrong_elements(result) if result.wrong_count else None
    if wrong is None or result.gpu is None or result.expected is None or not wrong.any():
        return None
    at = np.flatnonzero(wrong)
    tolerance = np.broadcast_to(0.0 if result.tolerance is None else result.tolerance, wrong.shape)
    with np.errstate(all="ignore"):
        values = _Values(at, result.gpu[wrong].astype(np.float64), result.expected, tolerance)
        sentences = _where(wrong, at, result.layout), values.describe()
    return " ".join(filter(None, sentences)) or None


def _where(wrong: Array, at: Array, layout: TextureLayout | None) -> str | None:
    if at.size == 1:
        return None
    if at.size == wrong.size:
        return "Every element is wrong."
    regions = [region for axis in range(wrong.ndim) if (region := _along(wrong, axis))]
    size = wrong.size * math.prod(share for _, share in regions)
    options = [(size, " and ".join(words for words, _ in regions))] if regions else []
    options += _by_storage(wrong.shape, at, layout)
    if not options:
        return None
    # The tightest region says most. Of two equal ones, that in the tensor's own terms comes first.
    size, words = min(options, key=lambda option: round(option[0]))
    is_filled = at.size == round(size)
    # Any one element lies in some small region, so only the others are evidence.
    if not is_filled and (size / wrong.size) ** (at.size - 1) > _BY_CHANCE:
        return None
    return f"The wrong elements are {'exactly those' if is_filled else 'only'} {words}."


def _by_storage(
    shape: Shape, at: Array, layout: TextureLayout | None
) -> Iterator[tuple[float, str]]:
    size, first, last = math.prod(shape), int(at[0]), int(at[-1])
    if first and at.size >= _NEARLY_ALL * (size - first):
        yield size - first, f"from flat index {first} on"
    elif at.size >= max(_NEARLY_ALL * (last + 1 - first), _FEWEST_VALUES):
        yield last + 1 - first, f"from flat index {first} to {last}"
    if layout and layout.lanes > 1:
        lanes = slots(layout, shape, _sample(at)) % layout.lanes
        if (lanes == lanes[0]).all():
            in_lane = slots(layout, shape, np.arange(size)) % layout.lanes == lanes[0]
            if in_lane[at].all():
                yield int(in_lane.sum()), f"in lane {LANE_NAMES[lanes[0]]} of each texel"


def _sample(values: Array) -> Array:
    return values[:: values.size // _SAMPLES | 1]


def _along(wrong: Array, axis: int) -> tuple[str, float] | None:
    """The part of an axis that holds every wrong element, and its share of the axis."""
    length = wrong.shape[axis]
    others = tuple(other for other in range(wrong.ndim) if other != axis)
    hit = np.flatnonzero(wrong.any(axis=others))
    if hit.size == length:
        return None
    noun = _AXIS_NOUNS.get(wrong.ndim, ("position",) * wrong.ndim)[axis]
    part = _name_part(hit, length, noun)
    # A bare list describes any few elements, unless each position that it names is hit often.
    if not part and hit.size <= _MOST_LISTED and wrong.sum() >= 2 * hit.size:
        part = f"{noun}s {', '.join(map(str, hit))}", hit.size
    if not part:
        return None
    return f"in {part[0]}{f' (axis {axis})' if wrong.ndim > 2 else ''}", part[1] / length


def _name_part(hit: Array, length: int, noun: str) -> tuple[str, int] | None:
    first, last, gaps = int(hit[0]), int(hit[-1]), np.diff(hit)
    end = "first" if first == 0 else "last" if last == length - 1 else None
    if hit.size == 1:
        return f"the {end} {noun}" if end else f"{noun} {first}", 1
    if (gaps == 1).all():
        words = f"the {end} {hit.size} {noun}s" if end else f"{noun}s {first} to {last}"
        return words, hit.size
    step = int(np.gcd.reduce(gaps))
    start = first % step
    count = len(range(start, length, step))
    if step == 2 and hit.size > count / 2:
        return f"{'odd' if start else 'even'} {noun}s", count
    if hit.size == 2 and (first, last) == (0, length - 1):
        return f"the first and last {noun}s", 2
    if step > 2 and hit.size > max(count / 2, 2):
        return f"{noun}s {start}, {start + step}, {start + 2 * step} and so on", count
    return None


@dataclass(frozen=True, eq=False)
class _Values:
    # The flat indices of the wrong elements, and what the GPU gave there.
    at: Array
    gpu: Array
    expected: Array
    tolerance: Array

    def describe(self) -> str | None:
        if self.at.size < 2:
            return None
        if np.isnan(self.gpu).all():
            return "Each wrong value is NaN."
        if (self.gpu == self.gpu[0]).all():
            return f"Each wrong value is {self.gpu[0]:.7g}.".replace("inf", "Infinity")
        if self.at.size < _FEWEST_VALUES:
            return None
        # A ramp that is shifted is also offset, and then both are said.
        return " ".join(filter(None, (self._offset() or self._factor(), self._shift()))) or None

    def _share(self, at: Array, gpu: Array, scale: float = 1.0, offset: float = 0.0) -> float:
        """How much of `gpu` is the expected value at these indices, scaled and offset."""
        wanted = self.expected.flat[at] * np.float64(scale) + offset
        slack = 2 * self.tolerance.flat[at] * abs(scale)
        if self.expected.dtype == np.float32:
            slack = slack + _ROUNDING * (np.abs(gpu) + abs(offset))
        return float(np.mean(np.isfinite(gpu) & (np.abs(gpu - wanted) <= slack)))

    def _all_are(self, scale: float = 1.0, offset: float = 0.0) -> bool:
        some = self._share(_sample(self.at), _sample(self.gpu), scale, offset)
        return some == 1 and self._share(self.at, self.gpu, scale, offset) == 1

    def _offset(self) -> str | None:
        # The smallest value has lost least of the offset to rounding.
        smallest = np.abs(self.gpu).argmin()
        offset = float(self.gpu[smallest] - self.expected.flat[self.at[smallest]])
        if not self._all_are(offset=offset):
            return None
        differences = np.abs(self.gpu - self.expected.flat[self.at] - offset)
        if differences.max() > abs(offset) / _CLEAR_MISS:
            return None
        return f"Each wrong value is off by a constant {offset:+.5g}."

    def _factor(self) -> str | None:
        factor = float(np.median(_sample(self.gpu) / self.expected.flat[_sample(self.at)]))
        if not self._all_are(scale=factor):
            return None
        if math.isclose(factor, -1, rel_tol=1e-4):
            return "Each wrong value has the opposite sign."
        return f"Each wrong value is the right one times {factor:.7g}."

    def _shift(self) -> str | None:
        # With few distinct values, some shift would fit by chance.
        if np.unique(self.gpu[:1000]).size < _FEWEST_VALUES:
            return None
        # Values that only just miss their own place fit many others, as those of a sine do.
        some = _sample(self.at)
        misses = np.abs(_sample(self.gpu) - self.expected.flat[some])
        if np.mean(misses > _CLEAR_MISS * self.tolerance.flat[some]) < 0.5:
            return None
        for shift in self._likely_shifts():
            inside = (self.at + shift >= 0) & (self.at + shift < self.expected.size)
            if inside.sum() < max(self.at.size / 2, _FEWEST_VALUES):
                continue
            # At the edge that it moved away from, a copy holds something else.
            agreeing = self._share(self.at[inside] + shift, self.gpu[inside])
            axis, steps = _in_steps(shift, self.expected.shape)
            edge = abs(steps) / self.expected.shape[axis] if axis else 0
            if agreeing >= max(_NEARLY_ALL * (1 - edge), 0.5):
                way = f"{abs(steps)} {'later' if shift > 0 else 'earlier'}"
                along = "in flat order" if axis is None else f"along axis {axis}"
                return f"The wrong values are a shifted copy: each belongs {way} {along}."
        return None

    def _likely_shifts(self) -> list[int]:
        """From a few wrong elements to the nearest places where their values belong."""
        flat, votes = self.expected.reshape(-1), Counter[int]()
        rng = random.Random(0)
        for sample in rng.sample(range(self.at.size), min(self.at.size, _SHIFT_SAMPLES)):
            value = self.gpu[sample]
            slack = abs(value) * _ROUNDING + 2 * self.tolerance.flat[self.at[sample]]
            shifts = np.flatnonzero((flat >= value - slack) & (flat <= value + slack))
            shifts -= self.at[sample]
            votes.update(shifts[np.argsort(np.abs(shifts))[:64]].tolist())
        ranked = sorted(votes, key=lambda shift: (-votes[shift], abs(shift)))
        return [shift for shift in ranked[:3] if shift and votes[shift] > 1]


def _in_steps(shift: int, shape: Shape) -> tuple[int | None, int]:
    """A flat distance as steps along one axis, where it is that."""
    for axis, length in enumerate(shape):
        stride = math.prod(shape[axis + 1 :])
        if shift % stride == 0 and abs(shift) < stride * length:
            return axis, shift // stride
    return None, shift
