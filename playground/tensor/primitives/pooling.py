"""Sums and maxima over a sliding window. Taps outside the input are skipped."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from playground.core.graph import Array
from playground.tensor import simd
from playground.tensor.primitives.arithmetic import maximum
from playground.tensor.primitives.estimate import (
    ULP,
    Bound,
    Estimate,
    Rounding,
    all_finite,
    magnitudes,
)
from playground.tensor.primitives.folds import MAX, SUM, Fold
from playground.tensor.primitives.kernel import FEWEST_TO_TUNE, MAX_TURNS, Kernel, aligned, lines
from playground.tensor.primitives.node import Box, Node, Partition, Span, shape_of
from playground.tensor.primitives.view import narrow
from playground.tensor.primitives.window import Window


@dataclass(frozen=True, eq=False, repr=False)
class Sliding(Node):
    window: Window

    @property
    def turns(self) -> int:
        return len(self.window.axes) * self.window.taps

    @property
    def multiply_adds(self) -> int:
        return self.size * self.window.taps

    def reach(self, span: Span) -> list[Span]:
        images = [self.window.reach(span, self.shape, x.shape) for x in self.inputs[:1]]
        return images + super().reach(span)[1:]

    @property
    def sizes(self) -> dict[str, int]:
        return self.window.sizes | {"OUT_CHANNELS": self.shape[-1]}

    def _in_halves(self, fold: Fold) -> Node | None:
        """Where the loop over the taps would be too long for a shader."""
        if self.turns <= MAX_TURNS:
            return None
        _, halves = self.window.halves()
        return fold.combine(*(replace(self, window=window) for window, _, _ in halves))

    def _folder(self, ufunc: np.ufunc, x: Array, identity: float) -> Array:
        result = np.full(self.shape, float(identity))
        for _, read, written in self.window.overlaps():
            ufunc(result[written], x[read], out=result[written])
        return result


@dataclass(frozen=True, eq=False, repr=False)
class Pool(Sliding):
    """As in tf.js, a maximum passes over NaN."""

    fold: Fold

    @property
    def takes_float32(self) -> bool:
        return self.fold is MAX and self.dtype == "float32"

    def compute(self, inputs: Sequence[Array]) -> Array:
        x, identity = np.ascontiguousarray(inputs[0]), self.fold.identity(self.dtype)
        if self.takes_float32 and x.shape[-1] >= 4 and simd.takes(x, dtype=x.dtype):
            patches = self.window.patches(x, identity)
            if patches is not None:
                return simd.by_channel("largestByChannel", patches, self.rank - 1)
        # fmax is the slower by far.
        ufunc = self.fold.ufunc if self.fold is SUM or all_finite(x) else np.fmax
        return self._folder(ufunc, x, identity)

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        return self.fold.error(self._folder, value, inputs[0], self.window.taps, rounding)

    @property
    def cut_axes(self) -> int:
        return self.window.cut_axes

    def cut(self, box: Box) -> Node:
        x, window = self.window.cut(self.inputs[0], box)
        return replace(self, inputs=(x,), shape=shape_of(box), window=window)

    @property
    def partition(self) -> Partition:
        return Partition((0,), self.fold.name)

    def expand(self) -> Node | None:
        return self._in_halves(self.fold)

    def kernel(self, *, baked: bool) -> Kernel:
        fold = self.fold if self.fold is SUM else replace(self.fold, glsl="largerNumber")

        def body(kind: str, read: str) -> str:
            each_tap = fold.statement("total", f"{read}(pixel * OUT_CHANNELS + channel)", kind)
            start = f"{kind} total = {kind}(IDENTITY);"
            unrolled = kind == "T4" and self.multiply_adds >= FEWEST_TO_TUNE
            return lines(self.window.glsl(start, each_tap, unrolled=unrolled), "return total;")

        return Kernel(
            f"{self.fold.name}Pool",
            ("x",),
            body("T", "x"),
            body("T4", "x4") if baked and aligned(self.shape[-1]) else None,
            self.sizes,
            {"IDENTITY": (self.fold.identity(self.dtype), self.dtype)},
        )


@dataclass(frozen=True, eq=False, repr=False)
class TapCount(Sliding):
    """How many taps lie inside the input: what an average divides by."""

    def compute(self, inputs: Sequence[Array]) -> Array:
        counts = np.zeros((1, *self.shape[1:-1], 1))
        for _, _, written in self.window.overlaps():
            counts[written] += 1
        return np.broadcast_to(counts, self.shape)

    def expand(self) -> Node | None:
        return self._in_halves(SUM)

    def kernel(self, *, baked: bool) -> Kernel:
        count = self.window.glsl("float count = 0.0;", "count += 1.0;")
        texel = lines(count, "return vec4(count);") if baked and aligned(self.shape[-1]) else None
        return Kernel("tapCount", (), lines(count, "return count;"), texel, self.sizes)


@dataclass(frozen=True, eq=False, repr=False)
class Dilation(Sliding):
    """The largest sum of an input and its weight, from a filter of [*taps, channels]."""

    def compute(self, inputs: Sequence[Array]) -> Array:
        x, weights = inputs
        result = np.full(self.shape, -np.inf)
        for tap, read, written in self.window.overlaps():
            result[written] = np.fmax(result[written], x[read] + weights[tap])
        return result

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        carried = sum(float(np.max(estimate.error)) for estimate in inputs)
        return magnitudes(value) * ULP + carried

    @property
    def partition(self) -> Partition:
        return Partition((0, 1), MAX.name)

    def expand(self) -> Node | None:
        if self.turns <= MAX_TURNS:
            return None
        x, weights = self.inputs
        axis, halves = self.window.halves()
        return maximum(
            *(
                replace(self, inputs=(x, narrow(weights, axis, start, stop)), window=window)
                for window, start, stop in halves
            )
        )

    def kernel(self, *, baked: bool) -> Kernel:
        each_tap = """
            float raised = x(pixel * OUT_CHANNELS + channel) + weight(tap * OUT_CHANNELS + channel);
            best = largerNumber(best, raised);
        """
        body = lines(self.window.glsl("float best = -INFINITY;", each_tap), "return best;")
        return Kernel("dilate", ("x", "weight"), body, sizes=self.sizes)


@dataclass(frozen=True, eq=False, repr=False)
class PoolPosition(Sliding):
    """The flat input index of each window's first maximum, or -1 where nothing beats -Infinity."""

    rounds = False

    def compute(self, inputs: Sequence[Array]) -> Array:
        x = inputs[0]
        indices = np.arange(x.size).reshape(x.shape)
        best, position = np.full(self.shape, -np.inf), np.full(self.shape, -1.0)
        for _, read, written in self.window.overlaps():
            better = x[read] > best[written]
            np.copyto(best[written], x[read], where=better)
            np.copyto(position[written], indices[read], where=better)
        return position

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        x = inputs[0]
        floor = self._folder(np.fmax, x.value - x.error, -np.inf)
        rivals = np.zeros(self.shape)
        for _, read, written in self.window.overlaps():
            rivals[written] += x.value[read] + x.errors[read] >= floor[written]
        return np.where(rivals > 1, float(x.value.size), 0.0)

    def kernel(self, *, baked: bool) -> Kernel:
        each_tap = """
            int source = pixel * OUT_CHANNELS + channel;
            float candidate = x(source);
            if (isLess(best, candidate)) {
                best = candidate;
                position = source;
            }
        """
        loops = self.window.glsl("float best = -INFINITY;\nint position = -1;", each_tap)
        return Kernel("maxPosition", ("x",), lines(loops, "return position;"), sizes=self.sizes)


def pooled_shape(x: Node, window: Window) -> tuple[int, ...]:
    return (x.shape[0], *window.result_space, x.shape[-1])


def pool(fold: Fold, x: Node, window: Window) -> Node:
    return Pool((x,), pooled_shape(x, window), x.dtype, window, fold)
