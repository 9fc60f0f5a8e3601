"""Arrays as .npy bytes: for files, and between the command line and the page."""

import io

import numpy as np

from playground.graph import Array


def dump_array(array: Array) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def load_array(data: bytes | memoryview) -> Array:
    array: Array = np.load(io.BytesIO(data), allow_pickle=False)
    return array
