"""Windows and framing."""

import math

from playground.tensor.ops.arguments import checked_shape, require, require_rank
from playground.tensor.ops.registry import Group
from playground.tensor.ops.unary import cos
from playground.tensor.primitives.concat import pad_axis
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.sources import iota
from playground.tensor.primitives.view import view

group = Group("Signal")


@group.op("cosineWindow")
def cosine_window(window_length: int, a: float, b: float) -> Node:
    period = window_length - window_length % 2
    return a - cos(iota(checked_shape([window_length])) / period * math.tau) * b


@group.op("signal.hannWindow")
def hann_window(window_length: int) -> Node:
    return cosine_window(window_length, 0.5, 0.5)


@group.op("signal.hammingWindow")
def hamming_window(window_length: int) -> Node:
    return cosine_window(window_length, 0.54, 0.46)


@group.op("signal.frame")
def frame(
    signal: Node, frame_length: int, frame_step: int, pad_end: bool = False, pad_value: float = 0
) -> Node:
    require_rank(signal, "signal", 1)
    require(min(frame_length, frame_step) > 0, "frameLength and frameStep must be positive")
    last_start = signal.size - (1 if pad_end else frame_length)
    count = max(last_start // frame_step + 1, 0)
    missing = max((count - 1) * frame_step + frame_length - signal.size, 0)
    padded = pad_axis(signal, 0, 0, missing, pad_value)
    return view(padded, (count, frame_length), (frame_step, 1), 0, "frames")
