"""Matrix products."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from playground.tensor.onnx.table import node
from playground.tensor.onnx.values import Value, constant, tf
from playground.tensor.ops.arguments import require, require_min_rank, require_rank
from playground.tensor.primitives.view import broadcast_shapes, show

# The labels of the axes that an ellipsis stands for, counted from the last.
_ELLIPSIS = "76543210"


@node("MatMul", grows=True)
def mat_mul(a: Value, b: Value) -> Value:
    require_min_rank(a.node, "A", 1)
    require_min_rank(b.node, "B", 1)
    left = a.reshape(1, a.size) if a.rank == 1 else a
    right = b.reshape(b.size, 1) if b.rank == 1 else b
    if right.rank > 2:
        # tf.js cannot broadcast one batch over another.
        batch = broadcast_shapes(left.shape[:-2], right.shape[:-2])
        left, right = (x.broadcast(batch + x.shape[-2:]) for x in (left, right))
    product = tf.matMul(left, right)
    return product.reshape(*product.shape[:-2], *a.shape[-2:-1], *b.shape[1:][-1:])


@node("Gemm", grows=True)
def gemm(
    a: Value,
    b: Value,
    c: Value | None = None,
    *,
    alpha: float = 1,
    beta: float = 1,
    trans_a: bool = False,
    trans_b: bool = False,
) -> Value:
    require_rank(b.node, "B", 2)
    product = mat_mul(swapped(a) if trans_a else a, swapped(b) if trans_b else b)
    result = scaled(product, alpha)
    return (result + scaled(c, beta) if c and beta else result).cast(a.dtype)


def swapped(x: Value) -> Value:
    """Each matrix transposed. A vector stays as it is."""
    return x.move_axis(-1, -2) if x.rank > 1 else x


def scaled(x: Value, factor: float) -> Value:
    return x if factor == 1 else x.cast("float32") * factor


class _Term(NamedTuple):
    """A tensor, and a label for each axis."""

    value: Value
    labels: str

    def keeping(self, wanted: str) -> "_Term":
        summed = tuple(axis for axis, label in enumerate(self.labels) if label not in wanted)
        kept = "".join(label for label in self.labels if label in wanted)
        return _Term(tf.sum(self.value, summed), kept) if summed else self

    def arranged(self, sizes: Mapping[str, int], *groups: str) -> Value:
        """With one axis for each group of labels."""
        ordered = self.value.transpose(*map(self.labels.index, "".join(groups)))
        return ordered.reshape(*(math.prod(sizes[label] for label in each) for each in groups))


@node("Einsum", grows=True)
def einsum(*operands: Value, equation: str) -> Value:
    terms, result = _parsed(equation, operands)
    sizes: dict[str, int] = {}
    for term in terms:
        for label, length in zip(term.labels, term.value.shape, strict=True):
            (sizes[label],) = broadcast_shapes((sizes.get(label, 1),), (length,))
    require(set(result) <= set(sizes), f"{equation!r} gives a label that no input has")
    total, *rest = (_plain(term, sizes) for term in terms)
    while rest:
        other, *rest = rest
        total = _product(total, other, result + "".join(term.labels for term in rest), sizes)
    long_labels = "".join(label for label in result if sizes[label] != 1)
    arranged = total.keeping(result).arranged(sizes, *long_labels)
    return arranged.reshape(*(sizes[label] for label in result))


def _parsed(equation: str, operands: tuple[Value, ...]) -> tuple[list[_Term], str]:
    left, arrow, result = equation.replace(" ", "").partition("->")
    written = left.split(",")
    is_sound = all(re.fullmatch(r"[A-Za-z]*(\.{3})?[A-Za-z]*", each) for each in [*written, result])
    require(is_sound, f"{equation!r} is not an equation such as 'ij,jk->ik'")
    require(len(written) == len(operands), f"{equation!r} needs {len(written)} tensors")
    terms = []
    for text, operand in zip(written, operands, strict=True):
        unnamed = operand.rank - len(text.replace("...", ""))
        labels = text.replace("...", _ELLIPSIS[len(_ELLIPSIS) - unnamed :])
        require(len(labels) == operand.rank, f"{text!r} does not fit shape {show(operand.shape)}")
        terms.append(_Term(operand, labels))
    if not arrow:
        result = "..." + "".join(sorted(x for x in left if x.isalpha() and left.count(x) == 1))
    used = "".join(label for label in _ELLIPSIS if any(label in term.labels for term in terms))
    return terms, result.replace("...", used)


def _plain(term: _Term, sizes: Mapping[str, int]) -> _Term:
    """With no axis of one element, which may broadcast, and the diagonal for a repeated label."""
    axes = [pair for pair in zip(term.labels, term.value.shape, strict=True) if pair[1] != 1]
    value = term.value.reshape(*(length for _, length in axes))
    labels = "".join(label for label, _ in axes)
    distinct = "".join(dict.fromkeys(labels))
    if distinct == labels:
        return _Term(value, labels)
    grid = np.indices([sizes[label] for label in distinct])
    places = np.ravel_multi_index([grid[distinct.index(label)] for label in labels], value.shape)
    return _Term(tf.gather(value.reshape(value.size), constant(places, "int32")), distinct)


def _product(a: _Term, b: _Term, needed: str, sizes: Mapping[str, int]) -> _Term:
    """Summed over the labels that are not needed later."""
    a, b = a.keeping(b.labels + needed), b.keeping(a.labels + needed)
    in_both = [x for x in sizes if x in a.labels and x in b.labels]
    batch = "".join(x for x in in_both if x in needed)
    shared = "".join(x for x in in_both if x not in needed)
    rows = "".join(x for x in sizes if x in a.labels and x not in in_both)
    columns = "".join(x for x in sizes if x in b.labels and x not in in_both)
    left, right = a.arranged(sizes, batch, rows, shared), b.arranged(sizes, batch, shared, columns)
    labels = batch + rows + columns
    return _Term(tf.matMul(left, right).reshape(*(sizes[label] for label in labels)), labels)
