"""Convolutions in one to three dimensions, channels last. Taps outside the input are skipped."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from playground.core.graph import Array
from playground.tensor import simd
from playground.tensor.primitives.estimate import all_finite
from playground.tensor.primitives.kernel import FEWEST_TO_TUNE, MAX_TURNS, Kernel, aligned, lines
from playground.tensor.primitives.matmul import Bilinear, dot_loop, product
from playground.tensor.primitives.node import Box, Node, Span, shape_of
from playground.tensor.primitives.view import narrow
from playground.tensor.primitives.window import Window


@dataclass(frozen=True, eq=False, repr=False)
class _Windowed(Bilinear):
    """The inputs are [batch, *space, channels] and a filter of [*taps, channels, outputs]."""

    window: Window

    _most_patch_elements: ClassVar[int]

    def _weighed(self, patches: Array, weights: Array) -> Array:
        """From [batch, *space, *taps, channels] and the filter of those taps, which may be none."""
        raise NotImplementedError

    def compute(self, inputs: Sequence[Array]) -> Array:
        x, weights = inputs[0], np.asarray(inputs[1], np.float64)
        # Zeros in place of the padding would make NaN of an infinite weight.
        if all_finite(weights) and (patches := self.window.patches(x)) is not None:
            return self._in_pieces(patches, weights)
        result = np.zeros(self.shape)
        for tap, read, written in self.window.overlaps():
            result[written] += self._weighed(x[read], weights[tap]).reshape(result[written].shape)
        return result

    def _in_pieces(self, patches: Array, weights: Array) -> Array:
        long_axes = [axis for axis in range(self.rank - 1) if patches.shape[axis] > 1]
        if patches.size <= self._most_patch_elements or not long_axes:
            return self._weighed(patches, weights).reshape(-1)
        halves = np.array_split(patches, 2, long_axes[0])
        return np.concatenate([self._in_pieces(half, weights) for half in halves])

    @property
    def cut_axes(self) -> int:
        return self.window.cut_axes

    def cut(self, box: Box) -> Node:
        x, window = self.window.cut(self.inputs[0], box)
        return replace(self, inputs=(x, self.inputs[1]), shape=shape_of(box), window=window)

    @property
    def turns(self) -> int:
        return self.terms + len(self.window.axes) * self.window.taps

    def reach(self, span: Span) -> list[Span]:
        x, weights = self.inputs
        return [self.window.reach(span, self.shape, x.shape), (0, weights.size)]

    def expand(self) -> Node | None:
        if self.turns <= MAX_TURNS:
            return None
        x, weights = self.inputs
        if self.window.taps == 1:
            middle, channels = x.shape[-1] // 2, x.shape[-1]
            first, second = (
                replace(self, inputs=(narrow(x, -1, *half), narrow(weights, -2, *half)))
                for half in ((0, middle), (middle, channels))
            )
        else:
            axis, halves = self.window.halves()
            first, second = (
                replace(self, inputs=(x, narrow(weights, axis, start, stop)), window=window)
                for window, start, stop in halves
            )
        return first + second

    def _kernel(
        self, name: str, element: str, texel: str | None, *, unrolled: bool = False, **sizes: int
    ) -> Kernel:
        def body(kind: str, each_tap: str, *, unrolled: bool = False) -> str:
            start = f"{kind} total = {kind}(0.0);"
            return lines(self.window.glsl(start, each_tap, unrolled=unrolled), "return total;")

        sizes |= {"IN_CHANNELS": self.inputs[0].shape[-1], "OUT_CHANNELS": self.shape[-1]}
        return Kernel(
            name,
            ("a", "b"),
            body("T", element),
            texel and body("T4", texel, unrolled=unrolled),
            self.window.sizes | sizes,
        )


@dataclass(frozen=True, eq=False, repr=False)
class Convolution(_Windowed):
    # NumPy copies the patches into a matrix, whose memory this bounds.
    _most_patch_elements = 2**22

    @property
    def terms(self) -> int:
        return self.window.taps * self.inputs[0].shape[-1]

    def _weighed(self, patches: Array, weights: Array) -> Array:
        pixels, terms = math.prod(patches.shape[: self.rank - 1]), math.prod(weights.shape[:-1])
        if simd.takes(patches, weights):
            return simd.product(patches, self.rank - 1, weights.reshape(terms, self.shape[-1]))
        return product(patches.reshape(1, pixels, terms), weights.reshape(1, terms, self.shape[-1]))

    def kernel(self, *, baked: bool) -> Kernel:
        by_four = baked and aligned(self.inputs[0].shape[-1])

        def each_tap(kind: str) -> str:
            return lines(
                "int pixelStart = pixel * IN_CHANNELS;",
                "int weightStart = tap * IN_CHANNELS * OUT_CHANNELS + channel;",
                dot_loop(
                    kind,
                    "IN_CHANNELS",
                    "OUT_CHANNELS",
                    "pixelStart",
                    "weightStart",
                    by_four=by_four,
                ),
            )

        texel = each_tap("T4") if baked and aligned(self.shape[-1]) else None
        return self._kernel("convolve", each_tap("T"), texel)


@dataclass(frozen=True, eq=False, repr=False)
class Depthwise(_Windowed):
    _most_patch_elements = 2**26

    @property
    def terms(self) -> int:
        return self.window.taps

    @property
    def takes_float32(self) -> bool:
        return True

    def _weighed(self, patches: Array, weights: Array) -> Array:
        channels, multiplier = weights.shape[-2:]
        is_dense = multiplier == 1 and channels >= 4 and patches.strides[-1] == patches.itemsize
        if is_dense and simd.takes(patches, dtype=patches.dtype):
            return simd.by_channel("multiplyByChannel", patches, self.rank - 1, weights)
        taps = "zyx"[: weights.ndim - 2]
        return np.asarray(np.einsum(f"...{taps}c,{taps}cm->...cm", patches, weights))

    def kernel(self, *, baked: bool) -> Kernel:
        multiplier = self.inputs[1].shape[-1]

        def each_tap(channel: str, suffix: str) -> str:
            return f"""
                int at = pixel * IN_CHANNELS + {channel};
                int weight = tap * OUT_CHANNELS + channel;
                if (aHolds(at) && bHolds(weight)) total += a{suffix}(at) * b{suffix}(weight);
            """

        by_four = baked and multiplier == 1 and aligned(self.shape[-1])
        return self._kernel(
            "depthwise",
            each_tap("quotient(channel, MULTIPLIER)", ""),
            each_tap("channel", "4") if by_four else None,
            unrolled=self.multiply_adds >= FEWEST_TO_TUNE,
            MULTIPLIER=multiplier,
        )


def convolve(x: Node, weights: Node, window: Window) -> Node:
    shape = (x.shape[0], *window.result_space, weights.shape[-1])
    return Convolution((x, weights), shape, "float32", window)


def convolve_depthwise(x: Node, weights: Node, window: Window) -> Node:
    shape = (x.shape[0], *window.result_space, x.shape[-1] * weights.shape[-1])
    return Depthwise((x, weights), shape, "float32", window)
