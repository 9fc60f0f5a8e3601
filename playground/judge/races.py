"""Where several updates have one index, tf.js lets any of them win on a GPU."""

import numpy as np

from playground.core.graph import Array
from playground.judge.answer import Operands
from playground.tensor.primitives.evaluate import evaluate
from playground.tensor.primitives.indexed import Scatter, Take
from playground.tensor.primitives.node import in_order

CLAUSE = "differs only in which of several updates with one index won"


def other_winners(operands: Operands, gpu: Array) -> Array | None:
    """The elements that hold one of their updates. None for an op that has no such race."""
    is_whole = gpu.size and gpu.shape == operands.nodes[0].shape
    if operands.call.op != "tensorScatterUpdate" or not is_whole:
        return None
    nodes = in_order(operands.nodes)
    take, scatter = (next(n for n in nodes if isinstance(n, kind)) for kind in (Take, Scatter))
    found = evaluate([take.inputs[0], scatter.inputs[1]], operands.on_gpu)
    rows = gpu.reshape(take.shape[2:])
    updates, positions = found[0].value.reshape(-1, rows.shape[1]), found[1].value.reshape(-1)
    inside = (positions >= 0) & (positions < len(rows))
    targets = positions[inside].astype(np.intp)
    won = np.zeros(rows.shape, bool)
    np.logical_or.at(won, targets, rows[targets] == updates[inside])
    return won.reshape(gpu.shape)
