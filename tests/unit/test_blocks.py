"""A large step is judged in blocks: to the same values and bounds, in less memory."""

import tracemalloc

import numpy as np
import pytest

from playground.core import limits
from playground.core.cost import BYTES_PER_ELEMENT
from playground.core.errors import InvalidInputError
from playground.core.trace import Observation
from playground.judge import judge
from playground.sources.generator import RECIPES, generate
from playground.sources.script import parse
from playground.tensor.ops import lower
from playground.tensor.primitives import blocks, estimate, sources
from playground.tensor.primitives.estimate import FLOAT16, FLOAT32
from playground.tensor.primitives.evaluate import evaluate
from playground.tensor.reference import reference_of

# The limits, a sixty-fourth of their size.
SCALE = 64


@pytest.mark.parametrize("rounds", [1, pytest.param(10, marks=pytest.mark.long)])
def test_blocks_give_the_same_values_and_no_looser_bounds(monkeypatch, rounds):
    compared = 0
    for op, number in ((op, number) for op in RECIPES for number in range(rounds)):
        tensors, rounding = {}, (FLOAT32, FLOAT16)[(len(op) + number) % 2]
        for call in parse(generate(f"{op} {number}", [op])).steps:
            nodes = lower(call)
            try:
                wholes = evaluate(nodes, tensors, rounding)
            except InvalidInputError:
                break
            with monkeypatch.context() as patch:
                largest = max((t.size for t in (*call.inputs, *call.results)), default=0)
                patch.setattr(blocks, "BLOCK_ELEMENTS", largest // 7 + 1)
                pieced = evaluate(nodes, tensors, rounding)
            for ours, whole in zip(pieced, wholes, strict=True):
                np.testing.assert_allclose(ours.value, whole.value, 1e-9, 1e-12, err_msg=op)
                assert (ours.errors <= whole.errors * (1 + 1e-6)).all(), (op, number)
                # A block of whole numbers, or a flat part of an image, has a tighter bound.
                compared += np.allclose(ours.errors, whole.errors, 1e-6, 0) or -1
            values = reference_of(call, nodes, tensors)
            tensors |= {t.id: value for t, value in zip(call.results, values, strict=True)}
    assert compared > 2 * rounds * len(RECIPES)


@pytest.mark.parametrize(
    ("step", "storage"),
    [
        ("a.add(b)", "float32"),
        ("a.exp()", "float16"),
        ("a.softmax()", "float16"),
        ("a.transpose([0, 2, 1, 3])", "float32"),
        ("tf.batchNorm(a, tf.ones([8]), tf.ones([8]))", "float16"),
        ("tf.conv2d(a, tf.randomNormal([3, 3, 8, 8]), 1, 'same')", "float32"),
        ("tf.matMul(a, tf.randomNormal([8, 8]))", "float32"),
        ("a.maxPool(3, 1, 'same')", "float32"),
        ("a.sub(a.mean())", "float32"),
    ],
)
def test_a_script_at_the_memory_limit_is_judged_within_it(monkeypatch, step, storage):
    monkeypatch.setattr(blocks, "BLOCK_ELEMENTS", blocks.BLOCK_ELEMENTS // SCALE)
    monkeypatch.setattr(judge, "_KEPT_ELEMENTS", judge._KEPT_ELEMENTS // SCALE)
    monkeypatch.setattr(sources, "_DRAWN_AT_ONCE", estimate._BLOCK)
    made = "tf.randomUniform([1, 256, 256, 8])"
    graph = parse(f"const a = {made}.sqrt(), b = {made}.sqrt(), c = {made}.sqrt(), y = {step};")
    limit = limits.MAX_LIVE_BYTES // SCALE
    assert sum(tensor.size for tensor in graph.outputs.values()) * BYTES_PER_ELEMENT == limit

    tensors, seen = {}, []
    for call in graph.steps:
        (right,) = reference_of(call, lower(call), tensors)
        # Never quite the reference, so that the judge must hold both.
        near = right.astype(np.float16) if storage == "float16" else right
        is_rounded = call.op == "sqrt" and storage == "float32"
        given = np.nextafter(near, 2) if is_rounded else near.astype(np.float32)
        seen.append(tensors.setdefault(call.results[0].id, given))
    tracemalloc.start()
    try:
        judging = judge.Judge(graph, 0.1)
        for values in seen:
            judging.add(Observation((values.copy(),), storage=storage))
        report = judging.report("")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert not report.verdict.failed, report.message
    # Python itself needs the rest.
    assert peak <= limit * 0.9
