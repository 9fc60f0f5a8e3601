"""Garbage from half floats fails and has a cause, on real WebGL."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from playground.core.repro import Repro
from playground.formats.saved import load_repro
from playground.run import run
from tests.oracle.models import open_model

TRUST = Path(__file__).parents[1] / "trust"
ENGINES = ["own", "tfjs@4.22.0"]


def on_iphone(host, name, engine):
    return host.run(run(Repro((TRUST / f"{name}.js").read_text(), engine, "iphone-ios12"), host))


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("name", "kind", "line"),
    [
        ("ids-through-float", "float16-integer", 2),
        ("argmax-3000", "float16-integer", 2),
        ("layernorm-cancels", "float16-cancellation", 2),
        ("standardise-own", "float16-cancellation", 2),
        ("l2norm-underflows", "float16-underflow", 3),
        ("square-overflows", "float16-overflow", 2),
    ],
)
def test_the_cause_is_named(host, name, kind, line, engine):
    report = on_iphone(host, name, engine)
    assert report.verdict in ("mismatch", "limit"), report.message
    assert (report.cause.kind, report.first_divergence.index) == (kind, report.cause.step)
    assert report.first_divergence.call.position.line == line
    assert "float16" in report.message


@pytest.mark.parametrize(
    ("engine", "options"),
    [("own", {"storage": "float16"}), ("tfjs@4.22.0", {"WEBGL_FORCE_F16_TEXTURES": True})],
)
def test_the_cause_in_a_program(host, engine, options):
    source = (TRUST / "optimizer-overflows.js").read_text()
    report = host.run(run(Repro(source, engine, options=options), host))
    assert report.verdict in ("mismatch", "limit"), report.message
    assert report.cause.kind == "float16-overflow", report.message
    assert report.steps[report.cause.step].call.op == "square"


@pytest.mark.parametrize(
    ("script", "kind", "op"),
    [
        ("tf.oneHot(2173, 3000)", "integer", "oneHot"),
        ("tf.gather(tf.randomNormal([3000]), tf.tensor1d([2049], 'int32'))", "integer", "tensor1d"),
        ("tf.moments(tf.tensor1d([300, -300, 0, 0, 0])).variance", "overflow", "moments"),
        ("tf.fill([64], 1e-4).norm()", "underflow", "norm"),
        ("tf.randomUniform([300, 300], 0, 255).sum().div(90000)", "overflow", "sum"),
    ],
)
def test_a_cause_inside_an_op_of_tfjs(host, script, kind, op):
    report = host.run(run(Repro(script, "tfjs@4.22.0", "iphone-ios12"), host))
    assert report.cause, report.message
    assert (report.cause.kind, report.steps[report.cause.step].call.op) == (f"float16-{kind}", op)


def test_a_sine_of_a_large_angle_is_only_imprecise(host):
    report = host.run(run(Repro("tf.range(9000, 9600).sin()", "tfjs@4.22.0"), host))
    assert not report.verdict.failed, report.message


@pytest.mark.parametrize("engine", ENGINES)
def test_honest_rounding_passes(host, engine):
    report = on_iphone(host, "honest-mean", engine)
    assert (report.verdict, report.cause) == ("precision", None)
    assert report.message.startswith("y drifts by")
    assert 0 < report.drift < 2e-3


@pytest.mark.parametrize("name", ["softmax-999", "sum-zero"])
def test_a_loose_bound_hides_no_garbage(host, name):
    report = host.run(run(load_repro((TRUST / f"{name}.json").read_text()), host))
    assert (report.verdict, report.cause) == ("mismatch", None), report.message
    assert report.first_divergence.results[0].wrong_count


@pytest.mark.parametrize("engine", ENGINES)
def test_a_model_with_infinite_outputs(host, engine):
    folder = TRUST / "l2norm-model"
    _, repro, inputs = open_model(folder / "model.json", {"x": np.load(folder / "x.npy")})
    repro = replace(repro, engine=engine, device="iphone-ios12")
    report = host.run(run(repro, host, inputs=inputs))
    assert (report.verdict, report.drift) == ("mismatch", math.inf)
    assert (report.cause.kind, report.first_divergence.name) == ("float16-underflow", "sq")
