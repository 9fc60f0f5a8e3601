"""Complex arithmetic on pairs of nodes, and the discrete Fourier transform."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from playground.core.graph import Array, Shape
from playground.tensor.primitives.concat import join, pad_axis
from playground.tensor.primitives.estimate import (
    FLOAT32_LARGEST,
    ULP,
    Bound,
    Estimate,
    Rounding,
    magnitudes,
)
from playground.tensor.primitives.matmul import matmul
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.sources import constant
from playground.tensor.primitives.view import move_axis, narrow

# The most points that one matrix product transforms.
_RADIX = 64
# What GLSL allows a sine or cosine.
_SINE_ERROR = 2.0**-11


@dataclass(frozen=True)
class Pair:
    real: Node
    imag: Node

    @staticmethod
    def of(values: Array) -> "Pair":
        return Pair(constant(values.real, "float32"), constant(values.imag, "float32"))

    @property
    def shape(self) -> Shape:
        return self.real.shape

    def map(self, change: Callable[[Node], Node]) -> "Pair":
        return Pair(change(self.real), change(self.imag))

    def reshape(self, *shape: int) -> "Pair":
        return self.map(lambda part: part.reshape(*shape))

    def swapped(self) -> "Pair":
        """Done before and after a transform, this turns it the other way."""
        return Pair(self.imag, self.real)

    def times(self, other: "Pair", product: Callable[[Node, Node], Node] = Node.__mul__) -> "Pair":
        return Pair(
            product(self.real, other.real) - product(self.imag, other.imag),
            product(self.real, other.imag) + product(self.imag, other.real),
        )


@dataclass(frozen=True, eq=False, repr=False)
class Fourier(Node):
    """From two parts of [rows, points] to [2, rows, points]: the real parts, then the imaginary."""

    inverse: bool

    @property
    def points(self) -> int:
        return self.shape[2]

    def _transformed(self, values: Array) -> Array:
        return np.fft.ifft(values) if self.inverse else np.fft.fft(values)

    def compute(self, inputs: Sequence[Array]) -> Array:
        result = self._transformed(inputs[0] + 1j * inputs[1])
        return np.stack([result.real, result.imag])

    def error(self, value: Array, inputs: Sequence[Estimate], rounding: Rounding) -> Bound:
        """That of the plain sum that tf.js makes, where term j of bin k turns by 2πjk/n."""
        real, imag = inputs
        divisor = self.points if self.inverse else 1
        sizes = magnitudes(real.value) + magnitudes(imag.value)
        places = np.arange(self.points)
        total = sizes.sum(1, keepdims=True)
        relative = _SINE_ERROR + rounding.summation(2 * self.points) + 4 * rounding.storage
        # The factor 2πk/n is rounded once for a bin, which moves it along the spectrum's slope.
        slope = np.abs(self._transformed((real.value + 1j * imag.value) * places))
        # Each angle is then rounded on its own, and those errors add up as noise does.
        noise = 2 * np.sqrt(np.square(sizes * places).sum(1, keepdims=True)) / divisor
        angles = (slope + noise) * places * (math.tau / self.points * 4 * ULP)
        carried = (real.errors + imag.errors).sum(1, keepdims=True)
        error = (total * relative + carried) / divisor + angles
        # Which bins an infinity leaves infinite and which NaN depends on the order of the sum.
        is_bounded = (np.abs(real.value) + np.abs(imag.value)).sum(1) <= FLOAT32_LARGEST
        return np.broadcast_to(np.where(is_bounded[:, None], error, np.inf), self.shape)

    @property
    def multiply_adds(self) -> int:
        passes = math.ceil(math.log(max(self.points, 2), _RADIX))
        return 2 * self.size * min(self.points, _RADIX) * passes

    def expand(self) -> Node:
        x = Pair(*self.inputs)
        result = _backward(x) if self.inverse else _forward(x)
        return join([result.real, result.imag], 0)


def _turns(steps: Array, per_turn: int) -> Array:
    return np.asarray(np.exp(steps % per_turn * (-1j * math.tau / per_turn)))


def _twiddles(rows: int, columns: int, points: int) -> Pair:
    return Pair.of(_turns(np.outer(np.arange(rows), np.arange(columns)), points)[None])


def _transposed(x: Pair) -> Pair:
    return x.map(lambda part: move_axis(part, -1, -2))


def _backward(x: Pair) -> Pair:
    return _forward(x.map(lambda part: part / part.shape[1]).swapped()).swapped()


def _forward(x: Pair) -> Pair:
    """Cooley and Tukey's: the points as a matrix, transformed down its columns, then along."""
    rows, points = x.shape
    if points <= _RADIX:
        matrix = _twiddles(points, points, points)
        return x.reshape(1, rows, points).times(matrix, matmul).reshape(rows, points)
    height = next((n for n in range(math.isqrt(points), 1, -1) if points % n == 0), None)
    if height is None:
        return _by_convolution(x)
    width = points // height
    columns = _forward(_transposed(x.reshape(rows, height, width)).reshape(rows * width, height))
    turned = columns.reshape(rows, width, height).times(_twiddles(width, height, points))
    result = _forward(_transposed(turned).reshape(rows * height, width))
    return _transposed(result.reshape(rows, height, width)).reshape(rows, points)


def _by_convolution(x: Pair) -> Pair:
    """Bluestein's, for a prime number of points: a convolution with a chirp, at a power of two."""
    points = x.shape[1]
    length = 1 << (2 * points - 2).bit_length()
    places = np.arange(points, dtype=np.int64)
    chirp = _turns(places * places, 2 * points)
    taps = np.zeros(length, complex)
    taps[:points] = taps[-np.arange(points)] = chirp.conj()
    padded = x.times(Pair.of(chirp)).map(lambda part: pad_axis(part, 1, 0, length - points))
    spectrum = _forward(padded).times(Pair.of(np.fft.fft(taps) / length))
    convolved = _forward(spectrum.swapped()).swapped()
    return convolved.map(lambda part: narrow(part, 1, 0, points)).times(Pair.of(chirp))


def fourier(x: Pair, *, inverse: bool) -> Pair:
    """Along the last axis."""
    flat = x.reshape(math.prod(x.shape[:-1]), x.shape[-1])
    both = Fourier((flat.real, flat.imag), (2, *flat.shape), "float32", inverse)
    return Pair(narrow(both, 0, 0, 1), narrow(both, 0, 1, 2)).reshape(*x.shape)
