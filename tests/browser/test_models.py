"""Models on real WebGL."""

import functools
from dataclasses import replace

import numpy as np
import pytest

from playground.app.ui.gallery import examples
from playground.core.repro import ShaderEdit
from playground.desktop.bench.human import published
from playground.engines.tfjs import segments
from playground.judge import judge
from playground.run import run
from playground.tools.depth import layer_errors
from playground.tools.extract import extract
from tests.oracle.models import (
    assert_same,
    dilated_network,
    open_model,
    random_feeds,
    tfjs_outputs,
)


@functools.cache
def on_tfjs_cpu(name, nodes):
    return tfjs_outputs(published(name), random_feeds(published(name)), nodes)


def run_published(host, name, device):
    """The report, once its outputs have been found to be those of tf.js."""
    _, repro, inputs = open_model(published(name), random_feeds(published(name)))
    report = host.run(run(replace(repro, device=device), host, inputs=inputs))
    assert report.verdict == "match", report.message
    assert report.outputs
    on_gpu = {node: output.gpu for node, output in report.outputs.items()}
    assert_same(on_gpu, on_tfjs_cpu(name, tuple(on_gpu)))
    return report


def run_dilated(host, folder, engine, side=17, **settings):
    _, repro, inputs = open_model(dilated_network(side).save(folder))
    repro = replace(repro, engine=engine, **settings)
    return repro, host.run(run(repro, host, inputs=inputs))


def failures(report):
    return [step.name for step in report.steps if step.verdict != "match"]


@pytest.mark.parametrize("device", ["native", pytest.param("pixel-2", marks=pytest.mark.long)])
@pytest.mark.parametrize(
    ("name", "outputs"),
    [("blazeface", 4), pytest.param("movenet-lightning", 1, marks=pytest.mark.long)],
)
def test_a_published_model_gives_the_outputs_of_tfjs(host, name, outputs, device):
    report = run_published(host, name, device)
    assert len(report.outputs) == outputs
    assert all(node.startswith("Identity") for node in report.outputs)


@pytest.mark.long
def test_a_detector_runs_up_to_what_depends_on_its_data(host):
    report = run_published(host, "handtrack", "native")
    assert report.outputs["Identity_6"].tensor.shape == (1, 12804, 4)
    assert "left out" in report.message
    notes = " ".join(finding.message for finding in report.findings)
    assert all(word in notes for word in ("unrolled", "NonMaxSuppressionV5", "Where"))


@pytest.mark.parametrize("side", [17, 90], ids=["written", "from-file"])
def test_the_broken_layer_is_named_and_fails_alone(host, tmp_path, monkeypatch, side):
    # As deep in a large model, where the report no longer holds the layer's inputs.
    monkeypatch.setattr(judge, "_KEPT_ELEMENTS", 0)
    repro, report = run_dilated(host, tmp_path, "tfjs@3.8.0", side)
    assert failures(report) == ["middle/depthwise"]

    layer, inputs = host.run(extract(repro, host, report, report.first_divergence.index))
    assert list(inputs) == ([] if side == 17 else ["x"])
    alone = host.run(run(layer, host, inputs=inputs))
    assert failures(alone) == ["middle/depthwise"]
    np.testing.assert_array_equal(
        alone.outputs["result"].gpu, report.first_divergence.results[0].gpu
    )


def test_a_large_model_runs_on_tfjs_in_segments(host, tmp_path, monkeypatch):
    _, whole = run_dilated(host, tmp_path, "tfjs@3.8.0")
    monkeypatch.setattr(segments, "MAX_ELEMENTS", 1)
    monkeypatch.setattr(segments, "MIN_STEPS", 2)
    _, cut = run_dilated(host, tmp_path, "tfjs@3.8.0")
    notes = [[f.message for f in r.findings if f.kind == "segments"] for r in (whole, cut)]
    assert notes[0] == []
    assert "4 segments, from steps 1, 3, 5, 7" in notes[1][0]
    assert failures(cut) == ["middle/depthwise"]
    np.testing.assert_array_equal(cut.outputs["head/scores"].gpu, whole.outputs["head/scores"].gpu)

    _, edited = run_dilated(host, tmp_path, "tfjs@4.22.0", edits=(ShaderEdit(3, 0, "broken"),))
    assert [step.verdict for step in edited.steps[2:]] == [
        *("match", "compile-error", "match", None, "match", None)
    ]


@pytest.mark.long
def test_the_gallerys_network_drifts_in_float16(host):
    (example,) = (
        e for e in examples() if e.repro.device == "iphone-ios12" and "SSD" in e.repro.source
    )
    report = host.run(run(example.repro, host))
    assert report.verdict == "precision"
    assert report.outputs["boxes"].tensor.shape == (1, 1917, 4)
    layers = layer_errors(report)
    assert max(layer.own for layer in layers) <= 2**-10
    assert max(layer.accumulated for layer in layers) > 4 * layers[0].accumulated
