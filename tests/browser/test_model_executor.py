"""Graph models through a release's own executor, judged by what TensorFlow means."""

from dataclasses import replace

import numpy as np
import pytest

from playground.engines.tfjs import segments
from playground.formats.link import decode_link, link_or_none
from playground.run import run
from tests.oracle.models import ModelBuilder, open_model
from tests.unit import test_model_nodes

FEEDS = {"x": np.float32([[1.5, -2.25], [3, 4]]), "i": np.int32([2, 0])}


def model_of(folder, build):
    model = ModelBuilder()
    x, i = (model.input(name, feed.shape, feed.dtype.name) for name, feed in FEEDS.items())
    model.add("Neg", x, name="before")
    model.add("Abs", i, name="other")
    model.add("Abs", build(model), name="after")
    return open_model(model.save(folder), FEEDS)[1]


def select_rows(model):
    return model.add("Select", [True, False], "before", np.zeros((2, 2)), name="y")


def one_hot_first(model):
    return model.add("OneHot", "i", 3, 1.0, 0.0, name="y", axis=0, T="DT_FLOAT")


def run_on(host, repro, engine="tfjs@4.22.0"):
    return host.run(run(replace(repro, engine=engine), host))


@pytest.mark.parametrize("build", [select_rows, one_hot_first])
def test_a_node_that_tfjs_gets_wrong_is_a_mismatch(host, tmp_path, build):
    repro = decode_link(link_or_none(model_of(tmp_path, build)))
    report = run_on(host, repro)
    assert (report.verdict, report.first_divergence.name) == ("mismatch", "y")
    assert report.first_divergence.programs
    assert run_on(host, repro, "own").verdict == "match"


@pytest.mark.parametrize(
    ("op", "build"),
    [
        ("Rint", lambda model: model.add("Rint", "x")),
        ("Rint", lambda model: model.add("Add", "x", model.add("Rint", 1.5))),
        ("CheckNumerics", lambda model: model.add("CheckNumerics", "x")),
    ],
    ids=["step", "folded", "identity"],
)
def test_a_node_that_tfjs_lacks_is_an_error(host, tmp_path, op, build):
    report = run_on(host, model_of(tmp_path, build))
    assert report.verdict == "engine-error"
    assert op in report.message


def test_a_node_keeps_its_operands_across_segments(host, tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "MAX_ELEMENTS", 1)
    monkeypatch.setattr(segments, "MIN_STEPS", 4)
    report = run_on(host, model_of(tmp_path, one_hot_first))
    assert "steps 1, 5" in next(f.message for f in report.findings if f.kind == "segments")
    assert (report.verdict, report.first_divergence.name) == ("mismatch", "y")


@pytest.mark.parametrize("engine", ["tfjs@0.13.5", "tfjs@1.7.4", "tfjs@4.22.0"])
def test_nodes_with_settings_and_several_results_pass(host, tmp_path, engine):
    def build(model):
        halves = model.add("Split", 1, "before", num_split=2)
        best = model.add("TopKV2", model.add("Reshape", f"{halves}:1", [1, -1]), 1)
        return model.add("Identity", f"{best}:1")

    report = run_on(host, model_of(tmp_path, build), engine)
    assert report.verdict == "match", report.message
    assert report.outputs["after"].gpu.tolist() == [[0]]


@pytest.mark.long
def test_the_executor_adds_no_false_alarm_to_any_node_type(host, tmp_path):
    file, _ = test_model_nodes.build(test_model_nodes.NODES, tmp_path)
    _, repro, inputs = open_model(file, test_model_nodes.FEEDS)
    through, plain = (
        host.run(run(replace(repro, engine="tfjs@4.22.0", files=files), host, inputs=inputs))
        for files in (repro.files, {})
    )
    assert [step.verdict for step in through.steps] == [step.verdict for step in plain.steps]
    assert sum(step.verdict == "match" for step in through.steps) > 200


def test_an_edited_node_runs_as_it_is_written(host, tmp_path):
    repro = model_of(tmp_path, one_hot_first)
    report = run_on(host, replace(repro, source=repro.source.replace(", 3, 1, 0,", ", 4, 1, 0,")))
    assert (report.verdict, report.outputs["after"].gpu.shape) == ("match", (4, 2))


def test_a_damaged_file_of_nodes_is_invalid(host, tmp_path):
    repro = model_of(tmp_path, select_rows)
    report = run_on(host, replace(repro, files=dict.fromkeys(repro.files, b"[{}]")))
    assert (report.verdict, "damaged" in report.message) == ("invalid", True)
