"""Reductions and scans along the middle axis of [outer, length, inner]."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from playground.core.graph import Array
from playground.tensor import simd
from playground.tensor.primitives.concat import in_chunks
from playground.tensor.primitives.estimate import (
    LONG_SUM,
    Bound,
    Estimate,
    Rounding,
    has_both_signs,
    longest_run,
    total_magnitude,
)
from playground.tensor.primitives.folds import SUM, Fold
from playground.tensor.primitives.kernel import FEWEST_TO_TUNE, LANES, Kernel, aligned, lines
from playground.tensor.primitives.node import Box, Node, Partition, Span, rows_of, shape_of
from playground.tensor.primitives.view import leading, narrow, permute

# The most elements that one fragment folds. Longer axes take a tree of passes, which keeps every
# core busy and the rounding small.
REDUCE_BLOCK = 128
SCAN_BLOCK = 32
_STACKED_ROWS = range(64, 15, -1)
# Lower stacks make more fragments, which a large input needs to keep a GPU busy.
_TUNED_STACKED_ROWS = range(32, 15, -1)


@dataclass(frozen=True, eq=False, repr=False)
class _AlongAxis(Node):
    fold: Fold

    def _folder(self, ufunc: np.ufunc, x: Array, identity: float) -> Array:
        raise NotImplementedError

    @property
    def length(self) -> int:
        return self.inputs[0].shape[1]

    @property
    def partition(self) -> Partition:
        return Partition((0,), self.fold.name)

    @property
    def cut_axes(self) -> int:
        return 1

    def cut(self, box: Box) -> Node:
        return replace(self, inputs=(leading(self.inputs[0], box[0]),), shape=shape_of(box))

    def compute(self, inputs: Sequence[Array]) -> Array:
        return self.fold.compute(self._folder, inputs[0], self.dtype)

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        if self.dtype != "float32":
            return self.fold.carried_error(self._folder, inputs[0])
        x = inputs[0]
        is_mixed = self.fold is SUM and self.length > LONG_SUM and has_both_signs(x.value)
        tighter = partial(self._mixed_sum_error, x.value, rounding) if is_mixed else None
        total = total_magnitude if isinstance(self, Reduce) else None
        return self.fold.error(self._folder, value, x, self.length, rounding, tighter, total)

    def _mixed_sum_error(self, x: Array, rounding: Rounding, magnitude: Array) -> Array:
        raise NotImplementedError

    def peak(self, inputs: Sequence[Array], value: Array) -> Array:
        return self.fold.peak(self._folder, inputs[0], value)


@dataclass(frozen=True, eq=False, repr=False)
class Reduce(_AlongAxis):
    """The result is [outer, blocks, inner]; only the passes of a tree have several blocks."""

    def _folder(self, ufunc: np.ufunc, x: Array, identity: float) -> Array:
        if ufunc is np.add and simd.takes_rows(x):
            return simd.by_row("total", x)
        wide = np.float64 if x.dtype == np.float32 else None
        return np.asarray(ufunc.reduce(x, axis=1, dtype=wide, keepdims=True, initial=identity))

    @property
    def takes_float32(self) -> bool:
        return self.fold is SUM

    def _mixed_sum_error(self, x: Array, rounding: Rounding, magnitude: Array) -> Array:
        longest = longest_run(x)
        error = rounding.long_summation(self.length, magnitude, longest)
        if not rounding.storage:
            return error
        # tf.js stores the sums of windows of √n terms or more, then sums of those, and so on. The
        # roundings of windows that are noise average out; those of all others may add up.
        x = x.astype(np.float64, copy=False)
        windows = np.diff(np.cumsum(x, 1)[:, :: math.isqrt(self.length)], axis=1)
        noise = np.sqrt(np.einsum("ijk,ijk->ik", x, x))[:, None]
        regular = np.abs(windows).sum(1, keepdims=True) - noise * math.sqrt(windows.shape[1])
        passes = math.log2(math.log2(self.length)) + 1
        stored = longest + noise + np.maximum(regular, 0.0)
        return np.asarray(error + rounding.storage * passes * stored)

    @property
    def turns(self) -> int:
        return min(self.length, REDUCE_BLOCK)

    @property
    def multiply_adds(self) -> int:
        return self.inputs[0].size

    @property
    def reads_once(self) -> bool:
        return True

    def reach(self, span: Span) -> list[Span]:
        _, blocks, inner = self.shape

        def start_of(block: int) -> int:
            return (block // blocks * self.length + block % blocks * self.turns) * inner

        return [(start_of(span[0] // inner), start_of(-(-span[1] // inner)))]

    def expand(self) -> Node | None:
        if self.length <= REDUCE_BLOCK * self.shape[1]:
            return None
        outer, _, inner = self.shape
        choices = _TUNED_STACKED_ROWS if self.multiply_adds >= FEWEST_TO_TUNE else _STACKED_ROWS
        rows = next((n for n in choices if self.length % (n * LANES) == 0), None)
        if inner == 1 and rows:
            # Fold a long row onto itself, so that neighbouring fragments read neighbouring texels.
            width = self.length // rows
            stacked = self.inputs[0].reshape(outer, rows, width)
            folded = replace(self, inputs=(stacked,), shape=(outer, 1, width))
            return replace(self, inputs=(folded.reshape(outer, width, 1),))
        blocks = replace(self, shape=(outer, -(-self.length // REDUCE_BLOCK), inner))
        return replace(self, inputs=(blocks,))

    def kernel(self, *, baked: bool) -> Kernel:
        _, blocks, inner = self.shape
        fold = self.fold.statement
        sizes = {"LENGTH": self.length, "INNER": inner, "BLOCKS": blocks, "BLOCK": self.turns}
        is_ragged = not baked or self.length != blocks * self.turns

        def body(kind: str, read: str, step: str = "", result: str = "return total;") -> str:
            return f"""
                int outer = index;
                int inner = peel(outer, INNER);
                int start = peel(outer, BLOCKS) * BLOCK;
                int first = (outer * LENGTH + start) * INNER + inner;
                {kind} total = {kind}(IDENTITY);
                repeat (i, BLOCK{step}) {{
                    {"if (start + i >= LENGTH) break;" if is_ragged else ""}
                    {fold("total", f"{read}(first + i * INNER)", kind)}
                }}
                {result}
            """

        element = body("T", "x")
        if baked and inner == 1 and aligned(self.length):
            lanes = lines((fold("total.x", f"total.{lane}") for lane in "yzw"), "return total.x;")
            element = body("T4", "x4", ", 4", lanes)
        texel = body("T4", "x4") if baked and aligned(inner) else None
        identity = {"IDENTITY": (self.fold.identity(self.dtype), self.dtype)}
        return Kernel(f"{self.fold.name}Along", ("x",), element, texel, sizes, identity)


@dataclass(frozen=True, eq=False, repr=False)
class Scan(_AlongAxis):
    exclusive: bool

    def _folder(self, ufunc: np.ufunc, x: Array, identity: float) -> Array:
        if self.exclusive:
            x = np.concatenate([np.full_like(x[:, :1], identity), x[:, :-1]], axis=1)
        return np.asarray(ufunc.accumulate(x, axis=1))

    def _mixed_sum_error(self, x: Array, rounding: Rounding, magnitude: Array) -> Array:
        if rounding.storage:
            # tf.js stores the sum of every pair, and of every pair of pairs.
            return np.array(np.inf)
        return rounding.long_summation(self.length, magnitude, longest_run(x))

    @property
    def turns(self) -> int:
        return min(self.length, SCAN_BLOCK)

    @property
    def multiply_adds(self) -> int:
        return self.size

    def reach(self, span: Span) -> list[Span]:
        run = self.length * self.shape[2]
        return [rows_of(span, run, run)]

    def expand(self) -> Node | None:
        return None if self.length <= SCAN_BLOCK else _blocked_scan(self)

    def kernel(self, *, baked: bool) -> Kernel:
        body = f"""
            int outer = index;
            int inner = peel(outer, INNER);
            int position = peel(outer, LENGTH);
            int first = outer * LENGTH * INNER + inner;
            T total = IDENTITY;
            repeat (i, LENGTH) {{
                if (i {">=" if self.exclusive else ">"} position) break;
                {self.fold.statement("total", "x(first + i * INNER)")}
            }}
            return total;
        """
        return Kernel(
            f"running{self.fold.name.title()}",
            ("x",),
            body,
            sizes={"LENGTH": self.length, "INNER": self.shape[2]},
            values={"IDENTITY": (self.fold.identity(self.dtype), self.dtype)},
        )


def _blocked_scan(whole: Scan) -> Node:
    """Scan within blocks, then fold in the scan of the blocks' totals."""
    fold = whole.fold
    outer, length, inner = whole.shape
    blocks = in_chunks(whole.inputs[0], 1, SCAN_BLOCK, fold.identity(whole.dtype))
    before = scan(fold, reduce(fold, blocks, [2], keep=True), 1, exclusive=True)
    joined = fold.combine(before, scan(fold, blocks, 2, exclusive=whole.exclusive))
    return narrow(joined.reshape(outer, blocks.shape[1] * SCAN_BLOCK, inner), 1, 0, length)


def around(x: Node, first: int, last: int) -> Node:
    """As [outer, length, inner], where the axes from `first` to `last` make the length."""
    parts = x.shape[:first], x.shape[first : last + 1], x.shape[last + 1 :]
    return x.reshape(*map(math.prod, parts))


def reduce(fold: Fold, x: Node, axes: Sequence[int], *, keep: bool = False) -> Node:
    axes = sorted(axes)
    kept = [axis for axis in range(x.rank) if axis not in axes]
    shape = [1 if axis in axes else x.shape[axis] for axis in (range(x.rank) if keep else kept)]
    if not axes:
        return x
    if axes[-1] - axes[0] + 1 == len(axes):
        x = around(x, axes[0], axes[-1])
    else:
        x = around(permute(x, [*kept, *axes]), len(kept), x.rank)
    return Reduce((x,), (x.shape[0], 1, x.shape[2]), x.dtype, fold).reshape(*shape)


def scan(fold: Fold, x: Node, axis: int, *, exclusive: bool) -> Node:
    flat = around(x, axis, axis)
    return Scan((flat,), flat.shape, x.dtype, fold, exclusive).reshape(*x.shape)
