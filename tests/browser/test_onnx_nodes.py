"""ONNX's ops on real WebGL."""

from dataclasses import replace

import numpy as np
import pytest

import tests.oracle.onnx_drawn_fused  # noqa: F401  (it adds recipes)
from playground.core.repro import Repro
from playground.run import run
from tests.oracle.onnx_drawn import RECIPES, drawn
from tests.oracle.onnx_models import opened
from tests.oracle.onnx_node_tests import FAIL_ON_WEBGL, failure_of, listed_cases

TFJS = "tfjs@4.22.0"
SAMPLE = """
    convtranspose_dilations resize_downsample_scales_cubic_antialias gridsample_reflection_padding
    gru_seq_length qlinearconv cast_FLOAT_to_FLOAT8E4M3FN
"""


def outputs_on(host, engine):
    def outputs_of(repro, inputs):
        report = host.run(run(replace(repro, engine=engine), host, inputs=inputs))
        assert report.verdict in ("match", "precision"), report.message
        return {name: output.gpu for name, output in report.outputs.items()}

    return outputs_of


@pytest.mark.parametrize("name", SAMPLE.split())
def test_a_node_test_on_our_engine(host, name):
    assert failure_of(listed_cases()[name], outputs_on(host, "own")) is None


@pytest.mark.parametrize("name", ["convtranspose_dilations", "matmul_bcast"])
def test_a_node_test_on_tfjs(host, name):
    assert failure_of(listed_cases()[name], outputs_on(host, TFJS)) is None


@pytest.mark.long
def test_all_node_tests_on_our_engine(host):
    cases = listed_cases()
    failed = {name for name, case in cases.items() if failure_of(case, outputs_on(host, "own"))}
    print(f"{len(cases) - len(failed)} of {len(cases)} pass")
    assert failed == FAIL_ON_WEBGL
    assert len(failed) <= 0.05 * len(cases)


@pytest.mark.long
@pytest.mark.parametrize("engine", ["own", TFJS])
@pytest.mark.parametrize("name", RECIPES)
def test_drawn_nodes(host, name, engine):
    for seed in range(3):
        assert outputs_on(host, engine)(*opened(*drawn(name, seed)))


@pytest.mark.parametrize("webgl", [1, 2])
def test_a_float16_tensor_is_rounded_as_a_half(host, webgl):
    source = "x = tf.exp(tf.randomUniform([999], -20, 11)); y = tf.onnx.Cast([x], {to: 10})"
    report = host.run(run(Repro(source, options={"webgl": webgl}), host))
    assert report.verdict == "precision"
    assert np.array_equal(report.outputs["y"].gpu, report.outputs["x"].gpu.astype(np.float16))


def test_an_int64_beyond_int32_is_a_limit(host):
    report = host.run(run(Repro("x = tf.fill([2], 7e4, 'int32'); tf.onnx.Mul([x, x])"), host))
    assert report.verdict == "limit"
    assert "4,900,000,000" in report.message


def test_rank_five_runs_on_tfjs(host):
    source = """
        const x = tf.randomUniform([2, 2, 3, 2, 3], -1, 1);
        const padded = tf.onnx.Pad([x, [0, 1, 0, 0, 1, 0, 0, 2, 0, -1]]);
        const flipped = tf.onnx.Slice([padded, [-1], [-99], [2], [-1]]);
        const y = tf.onnx.PRelu([flipped, 0.5]);
    """
    report = host.run(run(Repro(source, engine=TFJS), host))
    assert report.verdict == "match", report.message
    x = np.pad(report.outputs["x"].gpu, [(0, 0), (1, 0), (0, 2), (0, 0), (1, 0)])[
        :, :, ::-1, :, :-1
    ]
    assert np.array_equal(report.outputs["y"].gpu, np.where(x < 0, x / 2, x))
