"""Matrix products and factorisations."""

import math
import re

from playground.core.errors import InvalidInputError
from playground.tensor.ops.arguments import (
    Raw,
    convert,
    require,
    require_dtype,
    require_min_rank,
    require_rank,
    require_same_shape,
    require_within_limit,
)
from playground.tensor.ops.creation import eye
from playground.tensor.ops.joining import concat
from playground.tensor.ops.reduction import norm, sum_
from playground.tensor.ops.registry import Group
from playground.tensor.ops.slicing import split, unstack
from playground.tensor.ops.unary import sigmoid, tanh
from playground.tensor.primitives.arithmetic import cast, equal, promote, where
from playground.tensor.primitives.concat import join
from playground.tensor.primitives.matmul import matmul
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.sources import fill, iota
from playground.tensor.primitives.view import (
    broadcast,
    broadcast_shapes,
    move_axis,
    narrow,
    permute,
    show,
)

group = Group("Linear algebra")

# A factorisation takes several draws for each column.
_MAX_FACTORED = 512


def _swapped(x: Node) -> Node:
    return move_axis(x, -1, -2)


@group.op("matMul", chained=True)
def mat_mul(a: Node, b: Node, transpose_a: bool = False, transpose_b: bool = False) -> Node:
    require_min_rank(a, "a", 2)
    require_min_rank(b, "b", 2)
    written = f"{show(a.shape)}{'ᵀ' * transpose_a} and {show(b.shape)}{'ᵀ' * transpose_b}"
    dtype = promote(a.dtype, b.dtype)
    a, b = (
        cast(_swapped(x) if transposed else x, promote(dtype, "int32"))
        for x, transposed in ((a, transpose_a), (b, transpose_b))
    )
    (rows, shared), (needed, columns) = a.shape[-2:], b.shape[-2:]
    require(shared == needed, f"the inner sizes {shared} and {needed} of {written} must be equal")
    batch = broadcast_shapes(a.shape[:-2], b.shape[:-2])
    count = math.prod(batch)
    if math.prod(b.shape[:-2]) == 1:
        left, right = a.reshape(1, count * rows, shared), b.reshape(1, shared, columns)
    else:
        left, right = (
            broadcast(x, batch + x.shape[-2:]).reshape(count, *x.shape[-2:]) for x in (a, b)
        )
    return cast(matmul(left, right), dtype).reshape(*batch, rows, columns)


@group.op("dot", chained=True)
def dot(t1: Node, t2: Node) -> Node:
    require_rank(t1, "t1", 1, 2)
    require_rank(t2, "t2", 1, 2)
    result = mat_mul(t1.reshape(*(1, *t1.shape)[-2:]), t2.reshape(*(*t2.shape, 1)[:2]))
    return result.reshape(*t1.shape[:-1], *t2.shape[1:])


@group.op("outerProduct")
def outer_product(v1: Node, v2: Node) -> Node:
    require_rank(v1, "v1", 1)
    require_rank(v2, "v2", 1)
    return cast(v1.reshape(v1.size, 1) * v2, promote(v1.dtype, v2.dtype))


def _parse_equation(
    equation: str, tensors: tuple[Node, ...]
) -> tuple[list[str], str, dict[str, int]]:
    require("..." not in equation, "tf.js takes no ellipsis in an equation")
    parts = re.fullmatch(r"([\w,]*)->(\w*)", re.sub(r"\s", "", equation))
    if not parts:
        raise InvalidInputError(f"{equation!r} is not an equation such as 'ij,jk->ik'")
    terms, result = parts[1].split(","), parts[2]
    require(len(terms) == len(tensors), f"{equation!r} needs {len(terms)} tensors")
    require(len(terms) <= 2, "tf.js takes at most 2 tensors")
    sizes: dict[str, int] = {}
    for term, tensor in zip(terms, tensors, strict=True):
        require(len(term) == tensor.rank, f"{term!r} does not fit shape {show(tensor.shape)}")
        for label, length in zip(term, tensor.shape, strict=True):
            known = sizes.setdefault(label, length)
            require(known == length, f"{label!r} is both {known} and {length} long")
    for term in *terms, result:
        require(len(set(term)) == len(term), f"{term!r} repeats a label")
    require(set(result) <= set(sizes), f"{result!r} has a label that no input has")
    return terms, result, sizes


@group.op("einsum")
def einsum(equation: str, *tensors: Node) -> Node:
    terms, result, sizes = _parse_equation(equation, tensors)

    def arranged(x: Node, labels: str, *groups: str) -> Node:
        """With one axis for each group of labels, and the other labels summed away."""
        wanted = "".join(groups)
        if unwanted := tuple(axis for axis, label in enumerate(labels) if label not in wanted):
            x, labels = sum_(x, unwanted), "".join(label for label in labels if label in wanted)
        x = permute(x, [labels.index(label) for label in wanted])
        return x.reshape(*(math.prod(sizes[label] for label in each) for each in groups))

    if len(terms) == 1:
        return arranged(tensors[0], terms[0], *result)
    left, right = terms
    batch, rows, shared, columns = (
        "".join(
            label for label in sizes if (label in left, label in right, label in result) == role
        )
        for role in ((1, 1, 1), (1, 0, 1), (1, 1, 0), (0, 1, 1))
    )
    product = mat_mul(
        arranged(tensors[0], left, batch, rows, shared),
        arranged(tensors[1], right, batch, shared, columns),
    )
    labels = batch + rows + columns
    return arranged(product.reshape(*(sizes[label] for label in labels)), labels, *result)


@group.op("basicLSTMCell")
def basic_lstm_cell(
    forget_bias: Node, lstm_kernel: Node, lstm_bias: Node, data: Node, c: Node, h: Node
) -> list[Node]:
    gates = cast(mat_mul(concat((data, h), 1), lstm_kernel) + lstm_bias, "float32")
    admit, candidate, forget, emit = split(gates, 4, 1)
    state = sigmoid(admit) * tanh(candidate) + c * sigmoid(forget_bias + forget)
    return [state, tanh(state) * sigmoid(emit)]


@group.op("linalg.bandPart")
def band_part(a: Node, num_lower: int | Node, num_upper: int | Node) -> Node:
    require_min_rank(a, "a", 2)
    below = iota(a.shape[-2:], 0) - iota(a.shape[-2:], 1)

    def within(distance: Node, limit: int | Node, name: str, most: int) -> Node:
        if isinstance(limit, int):
            require(limit <= most, f"{name} {limit} is more than shape {show(a.shape)} has")
            limit = fill((), limit, "int32")
        require_dtype(limit, name, "int32")
        require(limit.size == 1, f"{name} must be one integer")
        return (limit < 0) | (distance <= limit.reshape())

    rows, columns = a.shape[-2:]
    inside = within(below, num_lower, "numLower", rows) & within(
        -below, num_upper, "numUpper", columns
    )
    return where(inside, a, fill((), 0, a.dtype))


@group.op("linalg.gramSchmidt")
def gram_schmidt(xs: Raw) -> Node | list[Node]:
    if isinstance(xs, tuple):
        return _orthonormal(convert(xs, tuple[Node, ...], "xs"))
    matrix: Node = convert(xs, Node, "xs")
    require_rank(matrix, "xs", 2)
    return join(_orthonormal(tuple(unstack(matrix))), 0).reshape(*matrix.shape)


def _orthonormal(vectors: tuple[Node, ...]) -> list[Node]:
    require(vectors, "it needs at least one vector")
    for vector in vectors:
        require_rank(vector, "each vector", 1)
        require_same_shape(vectors[0], vector)
    count, length = len(vectors), vectors[0].size
    require(count <= length, f"{count} vectors of length {length} cannot be orthogonal")
    require_within_limit(
        count <= _MAX_FACTORED, f"{count} vectors are above the limit of {_MAX_FACTORED}"
    )
    rest = join(vectors, 0).reshape(count, length)
    basis = []
    for number in range(count):
        vector = _picked(rest, 0, number)
        unit = vector / norm(vector)
        rest = rest - sum_(rest * unit, 1, keep_dims=True) * unit
        basis.append(unit.reshape(length))
    return basis


def _picked(x: Node, axis: int, position: int) -> Node:
    """One slice, by a mask: unlike an offset, that is the same program for every position."""
    return sum_(where(equal(iota(x.shape, axis), position), x, 0), axis, keep_dims=True)


@group.op("linalg.qr")
def qr(x: Node, full_matrices: bool = False) -> list[Node]:
    """By Householder reflections, with tf.js's choice of signs."""
    require_min_rank(x, "x", 2)
    require_dtype(x, "x", "float32")
    *batch, rows, columns = x.shape
    steps = min(rows, columns)
    require_within_limit(
        steps <= _MAX_FACTORED, f"{steps} columns are above the limit of {_MAX_FACTORED}"
    )
    q, r = broadcast(eye(rows), (*batch, rows, rows)), x
    row = iota((*batch, rows, 1), -2)
    for step in range(steps):
        column = where(row >= step, _picked(r, -1, step), 0)
        length, pivot = norm(column, axis=-2, keep_dims=True), _picked(column, -2, step)
        signed_length = where(pivot > 0, length, -length)
        lead = pivot + signed_length
        normal = where(equal(row, step), 1, where(row > step, column / lead, 0))
        scaled = normal * (lead / signed_length)
        across = (*batch, 1, rows)
        r = r - where(row >= step, scaled * mat_mul(normal.reshape(*across), r), 0)
        q = q - mat_mul(q, normal) * scaled.reshape(*across)
    if not full_matrices and rows > columns:
        return [narrow(q, -1, 0, columns), narrow(r, -2, 0, columns)]
    return [q, r]
