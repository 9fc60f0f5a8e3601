"""Batched matrix products, and the error bound that convolutions share with them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from playground.core.graph import Array
from playground.tensor import simd
from playground.tensor.primitives.concat import in_chunks
from playground.tensor.primitives.estimate import (
    FLOAT32_SMALLEST_NORMAL,
    Bound,
    Estimate,
    Rounding,
    all_finite,
    magnitudes,
    sum_error,
    whole,
    wrap_int32,
)
from playground.tensor.primitives.folds import SUM
from playground.tensor.primitives.kernel import MAX_TURNS, Kernel, aligned, lines
from playground.tensor.primitives.node import Box, Node, Partition, Span, rows_of, shape_of
from playground.tensor.primitives.reduce import reduce
from playground.tensor.primitives.view import leading, permute

_WANDERING = 1.5
_CHUNK = 4096
_SHORT_CHUNK = 32
_FEW_SUMS = 2**12
_MUCH_WORK = 2**18
_LONG_RUN = 24
_STORED_TERMS = 1000
# einsum counts its multiply-adds in a 32-bit index under WebAssembly.
_EINSUM_WORK = 2**28


def product(a: Array, b: Array) -> Array:
    """[batch, m, k] by [batch, k, n]. Without BLAS, einsum is faster than matmul."""
    batch, rows, shared = a.shape
    if simd.takes(a, b, work=rows * shared * b.shape[2]):
        products = [simd.product(left, 1, right) for left, right in zip(a, b, strict=True)]
        return np.stack(products) if batch > 1 else products[0][None]
    a, b = np.ascontiguousarray(a), np.ascontiguousarray(b)
    if a.size * b.shape[2] <= _EINSUM_WORK:
        if shared < _LONG_RUN or rows < _LONG_RUN:
            return np.asarray(np.einsum("bmk,bkn->bmn", a, b))
        # With the sum innermost there is no store in the loop, which repays the copy.
        return np.asarray(np.einsum("bmk,bnk->bmn", a, b.transpose(0, 2, 1).copy()))
    if batch > 1:
        halves = slice(batch // 2), slice(batch // 2, None)
        return np.concatenate([product(a[half], b[half]) for half in halves])
    return np.concatenate([product(a[:, : rows // 2], b), product(a[:, rows // 2 :], b)], axis=1)


def _are_same(a: Array, b: Array) -> bool:
    """Most that differ do so at once."""
    return np.array_equal(a.flat[:64], b.flat[:64]) and np.array_equal(a, b)


@dataclass(frozen=True, eq=False, repr=False)
class Bilinear(Node):
    """Each element is a sum of products of one element from each of two inputs."""

    @property
    def terms(self) -> int:
        raise NotImplementedError

    @property
    def multiply_adds(self) -> int:
        return self.size * self.terms

    @property
    def partition(self) -> Partition:
        return Partition((0, 1))

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        a, b = inputs
        if self.dtype != "float32":
            return 0.0 if a.exact and b.exact else np.inf
        sizes = [magnitudes(a.value), magnitudes(b.value)]
        unsigned = _are_same(b.value, sizes[1]) and _are_same(a.value, sizes[0])
        magnitude = value if unsigned else self.compute(sizes).reshape(self.shape)
        # tf.js stores the products of a long vector before it adds them.
        stored = 2 * rounding.storage / math.sqrt(self.terms or 1)
        if rounding.storage and self._repeats_stored_products(a.value, b.value):
            stored = 2 * rounding.storage
        relative = rounding.summation(self.terms) + stored
        integers = a.exact and b.exact and not rounding.storage and whole(a.value)
        # Any product may be a denormal, and so be lost.
        flushed = self.terms * FLOAT32_SMALLEST_NORMAL
        error = sum_error(magnitude, relative, flushed, integers=integers and whole(b.value))
        is_wide = not unsigned and (rounding.in_halves or self.terms > _CHUNK)
        is_wide = is_wide and all_finite(value) and all_finite(error)
        if is_wide and rounding.in_halves:
            # Partial sums wander from zero to the result, by about the root of the terms' squares.
            squares = [np.square(size, dtype=np.float64) for size in sizes]
            noise = np.sqrt(self.compute(squares).reshape(self.shape))
            error = np.minimum(error, relative * (np.abs(value) + _WANDERING * noise) + flushed)
        elif is_wide:
            longest = self._longest_run(a.value, b.value, magnitude)
            tighter = rounding.long_summation(self.terms, magnitude, longest)
            error = np.minimum(error, tighter + stored * magnitude + flushed)
        if not (a.exact and b.exact):
            widest = [np.add(sizes[at], x.error, dtype=np.float64) for at, x in enumerate(inputs)]
            error = error + np.abs(self.compute(widest).reshape(self.shape) - magnitude)
        return error

    def _longest_run(self, a: Array, b: Array, magnitude: Array) -> Array:
        """A bound on any sum of neighbouring terms."""
        return magnitude

    def _repeats_stored_products(self, a: Array, b: Array) -> bool:
        """Equal products round the same way, so their errors do not average out."""
        return False


@dataclass(frozen=True, eq=False, repr=False)
class MatMul(Bilinear):
    """[batch, rows, shared] by [batch, shared, columns]."""

    # Whether it has one row or one column. A block says what its whole does.
    has_vector: bool

    @property
    def terms(self) -> int:
        return self.inputs[0].shape[2]

    @property
    def cut_axes(self) -> int:
        """A vector's products are sampled from its first row, which a block would not have."""
        return 0 if self.has_vector and self.terms > _STORED_TERMS else 2

    def cut(self, box: Box) -> Node:
        a, b = self.inputs
        inputs = leading(a, *box[:2]), b if b.shape[0] == 1 else leading(b, box[0])
        return replace(self, inputs=inputs, shape=shape_of(box))

    @property
    def turns(self) -> int:
        return self.terms

    def compute(self, inputs: Sequence[Array]) -> Array:
        if self.dtype == "float32":
            return product(*inputs)
        if math.prod(np.abs(x).max(initial=0.0) for x in inputs) * self.terms < 2**53:
            # Every partial sum is a float64.
            return wrap_int32(product(*inputs))
        return wrap_int32(product(*(x.astype(np.int64) for x in inputs)))

    def _longest_run(self, a: Array, b: Array, magnitude: Array) -> Array:
        """Whole pieces, and a part of one at either end."""
        running, highest, lowest, ragged = np.zeros((4, *self.shape))
        step = math.isqrt(self.terms)
        for start in range(0, self.terms, step):
            piece = a[:, :, start : start + step], b[:, start : start + step]
            running = running + product(*piece)
            highest, lowest = np.maximum(highest, running), np.minimum(lowest, running)
            ragged = np.maximum(ragged, product(*map(np.abs, piece)))
        return np.asarray(highest - lowest + 2 * ragged)

    def _repeats_stored_products(self, a: Array, b: Array) -> bool:
        if self.terms <= _STORED_TERMS or not self.has_vector:
            return False
        sample = a[0, 0, :_STORED_TERMS] * b[0, :_STORED_TERMS, 0]
        return bool(np.unique(sample).size < np.count_nonzero(sample) / 4)

    def peak(self, inputs: Sequence[Array], value: Array) -> Array:
        return product(*map(magnitudes, inputs))

    def reach(self, span: Span) -> list[Span]:
        _, rows, columns = self.shape
        shared = self.terms
        return [rows_of(span, columns, shared), rows_of(span, rows * columns, shared * columns)]

    def expand(self) -> Node | None:
        # A vector's product has too few fragments to keep a GPU busy, so its sums are split too.
        is_starved = self.shape[1] == 1 and self.size <= _FEW_SUMS
        is_starved &= self.multiply_adds >= _MUCH_WORK and self.terms % _SHORT_CHUNK == 0
        chunk = _CHUNK if self.turns > MAX_TURNS else _SHORT_CHUNK if is_starved else self.terms
        return self.in_partial_sums(chunk) if chunk < self.terms else None

    def in_partial_sums(self, chunk: int) -> Node:
        """The same result from products of `chunk` terms each."""
        batch, rows, columns = self.shape
        a, b = in_chunks(self.inputs[0], 2, chunk), in_chunks(self.inputs[1], 1, chunk)
        a = permute(a, [0, 2, 1, 3]) if rows > 1 else a
        count = batch * b.shape[1]
        partial = matmul(a.reshape(count, rows, chunk), b.reshape(count, chunk, columns))
        return reduce(SUM, partial.reshape(batch, b.shape[1], rows, columns), [1])

    def kernel(self, *, baked: bool) -> Kernel:
        _, rows, columns = self.shape
        locate = """
            int row = index;
            int column = peel(row, COLUMNS);
            int rowStart = row * SHARED;
            int columnStart = quotient(row, ROWS) * SHARED * COLUMNS + column;
        """
        sizes = {"ROWS": rows, "SHARED": self.terms, "COLUMNS": columns}

        def body(kind: str) -> str:
            by_four = baked and aligned(self.terms)
            loop = dot_loop(kind, "SHARED", "COLUMNS", "rowStart", "columnStart", by_four=by_four)
            return f"{locate}{kind} total = {kind}(0);\n{loop}\nreturn total;"

        texel = body("T4") if baked and aligned(columns) else None
        return Kernel("matMul", ("a", "b"), body("T"), texel, sizes)


def dot_loop(kind: str, length: str, stride: str, a: str, b: str, *, by_four: bool) -> str:
    """Add to `total` the run of a() from `a`, times b() from `b` in steps of `stride`."""
    read = "b4" if kind == "T4" else "b"
    guard = f"if (aHolds({a} + k) && bHolds(at))"
    start = f"int at = {b} + k * {stride};"
    if not by_four:
        return lines(
            f"repeat (k, {length}) {{", start, f"{guard} total += a({a} + k) * {read}(at);", "}"
        )
    terms = [f"{guard} total += factors.{lane} * {read}(at);" for lane in "xyzw"]
    return lines(
        f"repeat (k, {length}, 4) {{",
        f"T4 factors = a4({a} + k);",
        start,
        f"\nat += {stride};\n".join(terms),
        "}",
    )


def matmul(a: Node, b: Node) -> MatMul:
    shape = a.shape[0], a.shape[1], b.shape[2]
    return MatMul((a, b), shape, a.dtype, has_vector=1 in shape[1:])
