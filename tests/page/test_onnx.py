"""ONNX models where Python has only protobuf and ONNX's generated module."""

import json
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.oracle.onnx_models import from_hub, onnxruntime_outputs, opened, written
from tests.page.test_model import drop, layers
from tests.unit.test_onnx_import import with_external


def test_a_dropped_model_runs_and_its_size_can_be_changed(visitor):
    drop(visitor, with_external())
    expect(visitor.banner).to_contain_text("All 4 steps match")
    expect(layers(visitor).last).to_contain_text("[1, 60]")
    field = visitor.page.locator("#tool").get_by_label("batch")
    field.fill("3")
    field.press("Enter")
    expect(layers(visitor).last).to_contain_text("[3, 60]")
    assert visitor.verdict() == "match"


def test_weights_that_are_listed_as_floats_are_read(visitor):
    model = written("net () => (float y) { y = ReduceSum <keepdims = 0> (w) }")
    model.graph.initializer.add(name="w", dims=[6000], data_type=1, float_data=[0.25] * 6000)
    drop(visitor, {"listed.onnx": model.SerializeToString()})
    expect(visitor.banner).to_contain_text("All 2 steps match")
    visitor.close_tool()
    expect(visitor.page.locator("#values")).to_contain_text("1500")


@pytest.mark.long
@pytest.mark.parametrize(
    ("file", "least_cosine"), [("model.onnx", 0.999999), ("model_quantized.onnx", 0.999)]
)
def test_minilm_gives_the_outputs_of_onnxruntime_in_time(tmp_path, file, least_cosine):
    """Quantising rounds, and two float32 sums that differ in their last bit may round apart."""
    path = from_hub("Xenova/all-MiniLM-L6-v2", f"onnx/{file}")
    command = [sys.executable, "-m", "playground", "run", path, "--json", "--save", tmp_path]
    report = json.loads(subprocess.run(command, capture_output=True, text=True).stdout)
    assert report["verdict"] == "match", report["message"]
    assert {step["verdict"] for step in report["steps"]} == {"match"}
    assert "left-out" not in {finding["kind"] for finding in report["findings"]}
    ours = np.load(tmp_path / path.stem / "last_hidden_state.gpu.npy")
    theirs = onnxruntime_outputs(*opened(path))["last_hidden_state"]
    lengths = np.linalg.norm(ours, axis=-1) * np.linalg.norm(theirs, axis=-1)
    assert ((ours * theirs).sum(axis=-1) / lengths).min() > least_cosine
    assert np.abs(ours - theirs).max() < (1 - least_cosine) ** 0.5 * np.abs(theirs).max()
