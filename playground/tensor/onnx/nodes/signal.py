"""Fourier transforms, as products with a matrix, and their windows."""

import math

import numpy as np

from playground.core.limits import MAX_ELEMENTS
from playground.tensor.onnx.elements import UnsupportedError, dtype_of, element_numbered
from playground.tensor.onnx.table import Floats, Form, node
from playground.tensor.onnx.values import Value, constant, positions, tf
from playground.tensor.ops.arguments import checked_shape, one_axis, require, require_rank
from playground.tensor.primitives.estimate import ULP

# An engine works out its sines in float32, of angles that grow with the length.
_ERROR_BY_POINT = 4 * ULP
_WINDOW_ERROR = 16 * ULP


def _transformed(x: Value, length: int, *, inverse: bool = False, onesided: bool = False) -> Value:
    """Along the last but one axis. The last has a real part, and perhaps an imaginary one."""
    require(x.shape[-1] in (1, 2), "the last axis must hold a real part, or both parts")
    require(length > 0, f"the length must be positive, not {length}")
    is_to_real, half = inverse and onesided, length // 2 + 1
    read = min(x.shape[-2], half if is_to_real else length)
    written = half if onesided and not inverse else length
    parts = 1 if is_to_real else 2
    if read * x.shape[-1] * written * parts > MAX_ELEMENTS:
        raise UnsupportedError(f"a transform of {length:,} points is too long")
    turns = np.outer(np.arange(read), np.arange(written)) % length / length
    factors = np.exp(1j * math.tau * turns) / length if inverse else np.exp(-1j * math.tau * turns)
    if is_to_real:
        # Each point but the ends also stands for its mirror image.
        factors[1 : (length + 1) // 2] *= 2
    by_part = np.stack([factors, factors * 1j][: x.shape[-1]], 1)
    matrix = np.stack([by_part.real, by_part.imag][:parts], -1)
    rows = x.narrow(-2, 0, read).reshape(math.prod(x.shape[:-2]), read * x.shape[-1])
    sums = tf.matMul(rows, constant(matrix.reshape(rows.shape[1], -1)))
    sums = sums.doubted(_ERROR_BY_POINT * (2 if inverse else length), tf.sum(tf.abs(rows), 1, True))
    return sums.reshape(*x.shape[:-2], *matrix.shape[2:])


@node("DFT")
def fourier_transform(
    x: Value,
    dft_length: int | None = None,
    axis: int | None = None,
    *,
    inverse: bool = False,
    onesided: bool = False,
    form: Form,
) -> Value:
    axis = one_axis((1 if form.opset < 20 else -2) if axis is None else axis, x.node)
    length = dft_length or (2 * (x.shape[axis] - 1) if inverse and onesided else x.shape[axis])
    result = _transformed(x.move_axis(axis, -2), length, inverse=inverse, onesided=onesided)
    return result.move_axis(-2, axis)


@node("STFT")
def short_time_transform(
    signal: Value,
    frame_step: int,
    window: Value | None = None,
    frame_length: int | None = None,
    *,
    onesided: bool = True,
) -> Value:
    require_rank(signal.node, "signal", 2, 3)
    signal = signal.around(1, 1)
    length = frame_length or (window.size if window else signal.shape[1])
    (count,) = checked_shape([(signal.shape[1] - length) // frame_step + 1])
    places = (positions(count) * frame_step).along(0, 2) + positions(length)
    frames = tf.gather(signal, places, 1)
    frames = frames * window.along(0, 2) if window else frames
    return _transformed(frames, length, onesided=onesided)


def _cosines(weights: Floats, size: int, periodic: bool, datatype: int) -> Value:
    period = size if periodic else size - 1
    angles = math.tau * np.arange(*checked_shape([size])) / max(period, 1)
    values = constant(np.cos(np.outer(angles, range(len(weights)))) @ weights)
    element = element_numbered(datatype)
    return values.doubted(_WINDOW_ERROR).cast(dtype_of(element)).typed(element)


@node("HannWindow")
def hann(size: int, *, periodic: bool = True, output_datatype: int = 1) -> Value:
    return _cosines((0.5, -0.5), size, periodic, output_datatype)


@node("BlackmanWindow")
def blackman(size: int, *, periodic: bool = True, output_datatype: int = 1) -> Value:
    return _cosines((0.42, -0.5, 0.08), size, periodic, output_datatype)


@node("HammingWindow")
def hamming(
    size: int,
    *,
    alpha: float = 0.54,
    beta: float = 0.46,
    periodic: bool = True,
    output_datatype: int = 1,
    form: Form,
) -> Value:
    weights = (alpha, -beta) if form.opset >= 29 else (25 / 46, -21 / 46)
    return _cosines(weights, size, periodic, output_datatype)
