"""Positions that depend on the order of values: arg max, sorting and searching."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from playground.core.graph import Array
from playground.tensor.primitives.arithmetic import equal, is_nan, where
from playground.tensor.primitives.estimate import Bound, Estimate, Rounding
from playground.tensor.primitives.folds import MAX, MIN, Fold
from playground.tensor.primitives.kernel import Kernel, glsl_type
from playground.tensor.primitives.node import Node, Span, rows_of
from playground.tensor.primitives.reduce import reduce
from playground.tensor.primitives.sources import iota
from playground.tensor.primitives.view import narrow

# Enough halvings for the longest row that the limits allow.
_SEARCH_TURNS = 26


@dataclass(frozen=True, eq=False, repr=False)
class ArgExtreme(Node):
    """The first extreme along the middle of [outer, length, inner].

    As in tf.js, NaN never takes the lead, and never loses it when it comes first.
    """

    fold: Fold

    rounds = False

    def _scores(self, x: Array) -> Array:
        scores = x if self.fold is MAX else -x
        missing = np.isnan(scores)
        if missing.any():
            scores = np.where(missing, -np.inf, scores)
            scores[:, 0][missing[:, 0]] = np.inf
        return scores

    def compute(self, inputs: Sequence[Array]) -> Array:
        return np.asarray(np.argmax(self._scores(inputs[0]), axis=1), np.float64)

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        """As far as the farthest position that ties."""
        scores, error = self._scores(inputs[0].value), inputs[0].error
        ties = scores + error >= np.max(scores - error, axis=1, keepdims=True)
        distances = np.abs(np.arange(scores.shape[1])[:, None] - value)
        return np.asarray(np.max(distances * ties, axis=1, keepdims=True))

    @property
    def multiply_adds(self) -> int:
        return self.inputs[0].size

    def expand(self) -> Node:
        x = self.inputs[0]
        positions = iota(x.shape, 1)
        if x.dtype == "float32":
            worst = self.fold.float_identity
            x = where(is_nan(x), where(equal(positions, 0), -worst, worst), x)
        best = reduce(self.fold, x, [1], keep=True)
        return reduce(MIN, where(equal(x, best), positions, x.shape[1]), [1], keep=True)


@dataclass(frozen=True, eq=False, repr=False)
class TopIndices(Node):
    """Where each row's largest values are: largest first, NaN before all, ties in order."""

    rounds = False

    @staticmethod
    def _order(x: Array) -> Array:
        return np.lexsort((-x, ~np.isnan(x)), axis=1)

    def compute(self, inputs: Sequence[Array]) -> Array:
        return self._order(inputs[0])[:, : self.shape[1]].astype(np.float64)

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        x = inputs[0]
        ranked = np.sort(x.value, axis=1)[:, ::-1]
        ties = ranked[:, :-1] <= ranked[:, 1:] + 2 * np.max(x.error)
        tied = np.pad(ties, [(0, 0), (1, 0)]) | np.pad(ties, [(0, 0), (0, 1)])
        return np.where(tied[:, : self.shape[1]], float(ranked.shape[1]), 0.0)

    def peak(self, inputs: Sequence[Array], value: Array) -> Array:
        """A sort passes every position around."""
        return np.full(self.shape, inputs[0].shape[1] - 1.0)

    @property
    def multiply_adds(self) -> int:
        x = self.inputs[0]
        return x.size * x.shape[1].bit_length() ** 2 // 2

    def expand(self) -> Node:
        """A bitonic sort into runs that hold k, then the better half of each two, until one."""
        x = self.inputs[0]
        rows, k = self.shape
        stages = (k - 1).bit_length()
        run, width = 2**stages, 2 ** (x.shape[1] - 1).bit_length()

        def merged(order: Node, stage: int) -> Node:
            for level in reversed(range(stage)):
                order = _SortPass((x, order), order.shape, "int32", 2**stage, 2**level)
            return order

        order = functools.reduce(merged, range(1, stages + 1), iota((rows, width)))
        while width > run:
            pairs = _SortPass((x, order), order.shape, "int32", width, run)
            width //= 2
            better = narrow(pairs.reshape(rows, width // run, 2, run), 2, 0, 1)
            order = merged(better.reshape(rows, width), stages)
        return narrow(order, 1, 0, k)


@dataclass(frozen=True, eq=False, repr=False)
class _SortPass(Node):
    """Puts in order each pair that is `gap` apart, in runs of alternating direction."""

    run: int
    gap: int

    def reach(self, span: Span) -> list[Span]:
        width, length = self.shape[1], self.inputs[0].shape[1]
        return [rows_of(span, width, length), rows_of(span, width, width)]

    def kernel(self, *, baked: bool) -> Kernel:
        key = glsl_type(self.inputs[0].dtype)
        body = f"""
            int row = index;
            int position = peel(row, PADDED_LENGTH);
            bool upper = isOdd(quotient(position, GAP));
            bool reversed = isOdd(quotient(position, RUN));
            int mine = order(index);
            int other = order(upper ? index - GAP : index + GAP);
            bool leads = mine < other;
            if (mine < LENGTH && other < LENGTH) {{
                {key} myKey = keys(row * LENGTH + mine);
                {key} otherKey = keys(row * LENGTH + other);
                if (outranks(myKey, otherKey)) leads = true;
                if (outranks(otherKey, myKey)) leads = false;
            }}
            return leads == (upper == reversed) ? mine : other;
        """
        return Kernel(
            "sortPass",
            ("keys", "order"),
            body,
            sizes={"LENGTH": self.inputs[0].shape[1], "PADDED_LENGTH": self.shape[1]},
            values={"RUN": (self.run, "int32"), "GAP": (self.gap, "int32")},
        )


@dataclass(frozen=True, eq=False, repr=False)
class Search(Node):
    """Where each of [batch, count] values belongs in its row of [batch, length]."""

    after_equals: bool

    rounds = False

    def compute(self, inputs: Sequence[Array]) -> Array:
        """By halving, so that an unsorted row gives what it gives in tf.js."""
        rows, values = inputs
        length = rows.shape[1]
        precedes = np.less_equal if self.after_equals else np.less
        low, high = np.zeros(self.shape, np.intp), np.full(self.shape, length, np.intp)
        for _ in range(length.bit_length()):
            middle = (low + high) // 2
            onwards = precedes(np.take_along_axis(rows, np.minimum(middle, length - 1), 1), values)
            onwards &= low < high
            low, high = np.where(onwards, middle + 1, low), np.where(onwards, high, middle)
        return low.astype(np.float64)

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        rows, values = inputs
        slack = np.max(rows.error, initial=0.0) + values.error
        ends = (self.compute([rows.value, values.value + sign * slack]) for sign in (-1, 1))
        return np.asarray(np.maximum(*(np.abs(end - value) for end in ends)))

    @property
    def turns(self) -> int:
        return _SEARCH_TURNS

    def reach(self, span: Span) -> list[Span]:
        return [(0, self.inputs[0].size), span]

    def kernel(self, *, baked: bool) -> Kernel:
        precedes = "isAtMost" if self.after_equals else "isLess"
        body = f"""
            int rowStart = quotient(index, COUNT) * LENGTH;
            {glsl_type(self.inputs[1].dtype)} sought = values(index);
            int low = 0;
            int high = LENGTH;
            for (int turn = 0; turn < {_SEARCH_TURNS}; turn++) {{
                if (low >= high) break;
                int middle = quotient(low + high, 2);
                if ({precedes}(rows(rowStart + middle), sought)) {{
                    low = middle + 1;
                }} else {{
                    high = middle;
                }}
            }}
            return low;
        """
        sizes = {"LENGTH": self.inputs[0].shape[1], "COUNT": self.shape[1]}
        return Kernel("search", ("rows", "values"), body, sizes=sizes)
