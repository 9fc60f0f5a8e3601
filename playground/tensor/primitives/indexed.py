"""Reads and writes at positions that another tensor gives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Array
from playground.tensor.primitives.concat import in_chunks
from playground.tensor.primitives.estimate import Bound, Estimate, Rounding
from playground.tensor.primitives.folds import Fold, Folder
from playground.tensor.primitives.kernel import MAX_TURNS, Kernel, aligned
from playground.tensor.primitives.node import Box, Node, Partition, Span, rows_of
from playground.tensor.primitives.reduce import reduce
from playground.tensor.primitives.view import leading

_CHUNK = 4096


@dataclass(frozen=True, eq=False, repr=False)
class InRange(Node):
    """Passes indices on. The reference refuses one outside [0, limit), as tf.js's cpu does."""

    limit: float
    # With {index} and {last} in it, if it needs them.
    complaint: str

    rounds = False

    def compute(self, inputs: Sequence[Array]) -> Array:
        outside = inputs[0][(inputs[0] < 0) | (inputs[0] >= self.limit)]
        if outside.size:
            raise InvalidInputError(
                self.complaint.format(index=int(outside[0]), last=self.limit - 1)
            )
        return inputs[0]

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        return inputs[0].error

    def expand(self) -> Node:
        return self.inputs[0]


def in_range(
    indices: Node, limit: float, complaint: str = "index {index} is not in [0, {last}]"
) -> Node:
    return InRange((indices,), indices.shape, indices.dtype, limit, complaint)


@dataclass(frozen=True, eq=False, repr=False)
class Take(Node):
    """From [batch, outer, length, inner] at [batch, count], giving zero outside the length."""

    rounds = False

    def compute(self, inputs: Sequence[Array]) -> Array:
        x, indices = inputs
        inside = (indices >= 0) & (indices < x.shape[2])
        if not inside.any():
            return np.zeros(self.shape)
        positions = np.where(inside, indices, 0).astype(np.intp)[:, None, :, None]
        return np.where(inside[:, None, :, None], np.take_along_axis(x, positions, 2), 0.0)

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        """An index is only ever uncertain between elements that tie."""
        x, indices = inputs
        return 0.0 if x.exact else self.compute([x.errors, indices.value])

    @property
    def takes_float32(self) -> bool:
        return True

    @property
    def cut_axes(self) -> int:
        return 3

    def cut(self, box: Box) -> Node:
        (x, indices), (batch, outer, count, _) = self.inputs, box
        return take(leading(x, batch, outer), leading(indices, batch, count))

    @property
    def partition(self) -> Partition:
        return Partition((0,))

    def reach(self, span: Span) -> list[Span]:
        x, inner = self.inputs[0], self.shape[3]
        if self.shape[1] > 1:
            return super().reach(span)
        return [(0, x.size), rows_of(span, inner, 1)]

    def kernel(self, *, baked: bool) -> Kernel:
        _, outer, count, inner = self.shape

        def body(kind: str, read: str) -> str:
            return f"""
                int outer = index;
                int inner = peel(outer, INNER);
                int slot = peel(outer, COUNT);
                int position = indices(quotient(outer, OUTER) * COUNT + slot);
                if (position < 0 || position >= LENGTH) return {kind}(0);
                return {read}((outer * LENGTH + position) * INNER + inner);
            """

        sizes = {"OUTER": outer, "LENGTH": self.inputs[0].shape[2], "COUNT": count, "INNER": inner}
        texel = body("T4", "x4") if baked and aligned(inner) else None
        return Kernel("gather", ("x", "indices"), body("T", "x"), texel, sizes)


def take(x: Node, indices: Node) -> Node:
    batch, outer, _, inner = x.shape
    return Take((x, indices), (batch, outer, indices.shape[1], inner), x.dtype)


@dataclass(frozen=True, eq=False, repr=False)
class Scatter(Node):
    """Folds [batch, count, inner] into [batch, length, inner] at [batch, count].

    A fragment cannot write elsewhere, so each looks through all the indices for its own.
    """

    fold: Fold

    def _folder(self, indices: Array) -> Folder:
        batches, slots = np.nonzero((indices >= 0) & (indices < self.shape[1]))
        targets = batches, indices[batches, slots].astype(np.intp)

        def folder(ufunc: np.ufunc, updates: Array, identity: float) -> Array:
            result = np.full(self.shape, identity, updates.dtype)
            ufunc.at(result, targets, updates[batches, slots])
            return result

        return folder

    def compute(self, inputs: Sequence[Array]) -> Array:
        return self.fold.compute(self._folder(inputs[1]), inputs[0], self.dtype)

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        updates, indices = inputs
        folder = self._folder(indices.value)
        if self.dtype != "float32":
            return self.fold.carried_error(folder, updates)
        terms = int(folder(np.add, np.ones(updates.value.shape), 0.0).max(initial=0))
        return self.fold.error(folder, value, updates, terms, rounding)

    def peak(self, inputs: Sequence[Array], value: Array) -> Array:
        return self.fold.peak(self._folder(inputs[1]), inputs[0], value)

    @property
    def turns(self) -> int:
        return self.inputs[1].shape[1]

    @property
    def partition(self) -> Partition:
        return Partition((0,), self.fold.name)

    def expand(self) -> Node | None:
        if self.turns <= MAX_TURNS:
            return None
        batch, length, inner = self.shape
        updates = in_chunks(self.inputs[0], 1, _CHUNK)
        indices = in_chunks(self.inputs[1], 1, _CHUNK, value=-1)
        count = batch * indices.shape[1]
        partial = scatter(
            self.fold, updates.reshape(count, _CHUNK, inner), indices.reshape(count, _CHUNK), length
        )
        return reduce(self.fold, partial.reshape(batch, indices.shape[1], length, inner), [1])

    def kernel(self, *, baked: bool) -> Kernel:
        fold = self.fold.statement("total", "updates(slot * INNER + inner)")
        body = f"""
            int batch = index;
            int inner = peel(batch, INNER);
            int position = peel(batch, LENGTH);
            T total = IDENTITY;
            repeat (i, COUNT) {{
                int slot = batch * COUNT + i;
                if (indices(slot) == position) {fold}
            }}
            return total;
        """
        return Kernel(
            "scatter",
            ("updates", "indices"),
            body,
            sizes={"LENGTH": self.shape[1], "COUNT": self.turns, "INNER": self.shape[2]},
            values={"IDENTITY": (self.fold.identity(self.dtype), self.dtype)},
        )


def scatter(fold: Fold, updates: Node, indices: Node, length: int) -> Node:
    batch, _, inner = updates.shape
    return Scatter((updates, indices), (batch, length, inner), updates.dtype, fold)
