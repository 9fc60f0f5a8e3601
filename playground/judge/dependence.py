"""The input elements that one element of a step's result is computed from.

A mask of needed elements goes backwards through the step's primitives.
"""

from collections.abc import Callable, Mapping

import numpy as np

from playground.core.graph import Array, Call
from playground.tensor.ops import lower
from playground.tensor.primitives.concat import Concat
from playground.tensor.primitives.convolution import Convolution, Depthwise
from playground.tensor.primitives.elementwise import Map
from playground.tensor.primitives.evaluate import evaluate
from playground.tensor.primitives.fourier import Fourier
from playground.tensor.primitives.indexed import InRange, Scatter, Take
from playground.tensor.primitives.matmul import MatMul
from playground.tensor.primitives.node import Input, Node, Reshape, in_order
from playground.tensor.primitives.ordering import ArgExtreme, Search, TopIndices
from playground.tensor.primitives.pooling import Dilation, Pool, PoolPosition
from playground.tensor.primitives.reduce import Reduce, Scan
from playground.tensor.primitives.routing import Unpool
from playground.tensor.primitives.sampling import Resize, Sample
from playground.tensor.primitives.view import View


def dependencies(
    call: Call, result: int, element: int, tensors: Mapping[int, Array]
) -> dict[int, Array]:
    """Flat indices by tensor id.

    `tensors` is read only where values decide what is read, as in `gather`: a KeyError says that
    one of those is missing.
    """
    root = lower(call)[result]
    needed = {root: np.zeros(root.shape, bool)}
    needed[root].flat[element] = True
    found = {tensor.id: np.zeros(tensor.size, bool) for tensor in call.inputs}
    for node in reversed(in_order([root])):
        mask = needed.pop(node, None)
        if mask is None or not mask.any():
            continue
        if isinstance(node, Input):
            found[node.tensor] |= mask.reshape(-1)
        elif node.inputs:
            reads = _reads(node, mask, lambda source: evaluate([source], tensors)[0].value)
            for source, read in zip(node.inputs, reads, strict=True):
                needed[source] = needed.get(source, False) | np.broadcast_to(read, source.shape)
    return {tensor: np.flatnonzero(mask) for tensor, mask in found.items()}


def _reads(node: Node, mask: Array, value_of: Callable[[Node], Array]) -> list[Array]:
    """A mask for each input, which broadcasts to its shape."""
    read = np.zeros(node.inputs[0].shape, bool)
    match node:
        case Map() | InRange() | Reshape():
            return [mask.reshape(source.shape) for source in node.inputs]
        case View():
            places = zip(np.nonzero(np.atleast_1d(mask)), node.strides, strict=False)
            read.flat[node.offset + sum(at * stride for at, stride in places)] = True
            return [read]
        case Concat():
            ends = np.cumsum([source.shape[node.axis] for source in node.inputs])
            return np.split(mask, ends[:-1], node.axis)
        case Reduce() | ArgExtreme() | TopIndices():
            return [_any(mask, 1, keepdims=True)]
        case Search():
            return [_any(mask, 1, keepdims=True), mask]
        case Scan():
            at_or_after = np.flip(np.cumsum(np.flip(mask, 1), 1), 1)
            return [at_or_after > (mask if node.exclusive else 0)]
        case MatMul():
            return [_any(mask, 2, keepdims=True), _any(mask, 1, keepdims=True)]
        case Convolution() | Depthwise() | Dilation():
            return _filtered(node, mask, read)
        case Pool() | PoolPosition() | Unpool():
            for _, source, written in node.window.overlaps():
                read[source] |= mask[written]
            return [read] * len(node.inputs)
        case Fourier():
            return [_any(mask, (0, 2))[:, None]] * 2
        case Take():
            batch, outer, slot, inner = np.nonzero(mask)
            at = value_of(node.inputs[1])[batch, slot].astype(np.intp)
            inside = (at >= 0) & (at < read.shape[2])
            read[batch[inside], outer[inside], at[inside], inner[inside]] = True
            return [read, _any(mask, (1, 3))]
        case Scatter():
            targets = value_of(node.inputs[1]).astype(np.intp)
            batch, slot = np.nonzero((targets >= 0) & (targets < node.shape[1]))
            read[batch, slot] = mask[batch, targets[batch, slot]]
            return [read, _any(read, 2)]
        case Resize():
            return [_resized(node, mask, read)]
        case Sample():
            return _sampled(node, mask, read, [value_of(points) for points in node.inputs[1:]])
    raise NotImplementedError(f"{type(node).__name__} does not say what it reads")


def _filtered(node: Convolution | Depthwise | Dilation, mask: Array, read: Array) -> list[Array]:
    weights = np.zeros(node.inputs[1].shape, bool)
    # The result's channels, split by the input channels that feed them.
    groups = 1 if isinstance(node, Convolution) else read.shape[-1]
    for tap, source, written in node.window.overlaps():
        outputs = mask[written].reshape(*mask[written].shape[:-1], groups, -1)
        read[source] |= outputs.any(-1)
        channels = _any(outputs, tuple(range(outputs.ndim - 2)))
        weights[tap] = channels[:, 0] if isinstance(node, Dilation) else channels
    return [read, weights]


def _resized(node: Resize, mask: Array, read: Array) -> Array:
    batch, y, x, channel = np.nonzero(mask)
    rows, columns = (
        scale.locate(node.shape[axis], read.shape[axis])[: 1 + node.bilinear]
        for axis, scale in enumerate(node.scales, 1)
    )
    for row in rows:
        for column in columns:
            read[batch, row[y], column[x], channel] = True
    return read


def _sampled(node: Sample, mask: Array, read: Array, points: list[Array]) -> list[Array]:
    by_point = mask.reshape(-1, read.shape[-1])
    point, channel = np.nonzero(by_point)
    batch, y, x = (
        np.clip(np.nan_to_num(at.reshape(-1)[point]), 0, length - 1)
        for at, length in zip(points, read.shape, strict=False)
    )
    for row in np.floor(y), np.ceil(y):
        for column in np.floor(x), np.ceil(x):
            read[batch.astype(np.intp), row.astype(np.intp), column.astype(np.intp), channel] = True
    return [read, *(_any(by_point, 1).reshape(source.shape) for source in node.inputs[1:])]


def _any(mask: Array, axes: int | tuple[int, ...], *, keepdims: bool = False) -> Array:
    return np.asarray(mask.any(axes, keepdims=keepdims))
