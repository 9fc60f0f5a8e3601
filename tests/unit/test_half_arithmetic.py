"""float16 nodes on WebGPU, which computes in halves. NumPy's halves stand in for the GPU."""

import numpy as np
import pytest

from playground.core.trace import Observation
from playground.judge.judge import Judge
from playground.sources.onnx.by_node import node_graph
from tests.oracle.onnx_models import opened, written

HALF = np.float16


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(HALF)


def summed(terms):
    """Along the last axis, one at a time."""
    return np.cumsum(terms, axis=-1, dtype=HALF)[..., -1]


def product(x, w):
    return summed(x[:, np.newaxis] * w.T)


def convolution(x, w):
    windows = np.lib.stride_tricks.sliding_window_view(x[0], w.shape[1:])[0]
    return summed((windows * w[:, np.newaxis, np.newaxis]).reshape(len(w), *windows.shape[:2], -1))


def erf(x):
    """Abramowitz and Stegun, 7.1.26."""
    t, total = 1 / (1 + HALF(0.3275911) * np.abs(x)), HALF(0)
    for factor in 1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592:
        total = (total + HALF(factor)) * t
    return np.sign(x) * (1 - total * np.exp(-x * x))


def tanh(x):
    small = np.exp(-2 * np.abs(x))
    return np.sign(x) * (1 - small) / (1 + small)


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / summed(powers)[:, np.newaxis]


def verdict_on(node, y, x, backend="webgpu", **weights):
    text = f"g (float16[{','.join(map(str, x.shape))}] x) => (float16 y) {{ y = {node} }}"
    nodes = node_graph(*opened(written(text, **weights), {"x": x}))
    assert y.dtype == HALF
    judge = Judge(nodes.graph, 0.1)
    for call in nodes.graph.steps:
        (tensor,) = call.results
        values = nodes.uploaded.get(tensor.id, y.astype(np.float32)).reshape(tensor.shape)
        storage = "float16" if call.inputs else "float32"
        judge.add(Observation((values,), storage=storage, backend=backend))
    return judge.report("").verdict


@pytest.mark.parametrize("terms", [8, 384, 1536])
@pytest.mark.parametrize("offset", [0, 2])
def test_a_product_summed_in_halves_is_precision_and_a_wrong_term_is_not(terms, offset):
    x, w = noise(16, terms) + HALF(offset), noise(terms, 64, seed=1)
    assert verdict_on("MatMul(x, w)", product(x, w), x, w=w) == "precision"
    assert verdict_on("MatMul(x, w)", product(x[:, 1:], w[1:]), x, w=w) == "mismatch"


def test_a_convolution_summed_in_halves_is_precision_and_a_wrong_tap_is_not():
    x, w = np.abs(noise(1, 32, 10, 10)), noise(8, 32, 3, 3, seed=1)
    assert verdict_on("Conv(x, w)", convolution(x, w), x, w=w) == "precision"
    lacking = w.copy()
    lacking[:, 0, 0, 0] = 0
    assert verdict_on("Conv(x, w)", convolution(x, lacking), x, w=w) == "mismatch"


def test_the_cpu_provider_may_read_an_input_before_it_was_rounded():
    unrounded = 100 + np.linspace(0, 1, 64, dtype=np.float32)
    x, c = unrounded.astype(HALF), np.full(64, 100, HALF)
    y = (unrounded - c).astype(HALF)
    assert verdict_on("Sub(x, c)", y, x, "wasm", c=c) == "precision"
    assert verdict_on("Sub(x, c)", y, x, c=c) == "mismatch"


def test_float16_storage_alone_does_not_allow_a_sum_in_halves():
    x, w = noise(16, 384), noise(384, 64, seed=1)
    assert verdict_on("MatMul(x, w)", product(x, w), x, "webgl", w=w) == "mismatch"
    assert verdict_on("MatMul(x, w)", product(x[:, 1:], w[1:]), x, "wasm", w=w) == "mismatch"


@pytest.mark.parametrize(
    ("node", "function"),
    [
        ("Erf(x)", erf),
        ("Tanh(x)", tanh),
        ("Sigmoid(x)", lambda x: 1 / (1 + np.exp(-x))),
        ("Exp(x)", lambda x: np.exp2(x * HALF(np.log2(np.e)))),
        ("Softmax(x)", softmax),
        ("ReduceMean<axes = [1]>(x)", lambda x: summed(x) / HALF(x.shape[1])),
    ],
)
def test_a_formula_in_halves_is_precision_and_one_that_is_a_tenth_off_is_not(node, function):
    x = noise(16, 384) * HALF(2) + HALF(0.5)
    assert verdict_on(node, function(x), x) == "precision"
    assert verdict_on(node, function(x) * HALF(0.9), x) == "mismatch"
