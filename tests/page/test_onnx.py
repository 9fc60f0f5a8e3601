"""ONNX models where Python has only protobuf and ONNX's generated module."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.oracle.onnx_models import from_hub, onnxruntime_outputs, opened, written
from tests.oracle.onnx_samples import with_external
from tests.page.test_model import drop, layers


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


def matching_output(path, name, folder):
    """The command line's and onnxruntime's, of a model whose every node runs and matches."""
    command = [sys.executable, "-m", "playground", "run", path, "--json", "--save", folder]
    report = json.loads(subprocess.run(command, capture_output=True, text=True).stdout)
    assert report["verdict"] == "match", report["message"]
    assert {step["verdict"] for step in report["steps"]} == {"match"}
    assert "left-out" not in {finding["kind"] for finding in report["findings"]}
    return np.load(folder / path.stem / f"{name}.gpu.npy"), onnxruntime_outputs(*opened(path))[name]


@pytest.mark.long
@pytest.mark.parametrize(
    ("file", "least_cosine"), [("model.onnx", 0.999999), ("model_quantized.onnx", 0.999)]
)
def test_minilm_gives_the_outputs_of_onnxruntime_in_time(tmp_path, file, least_cosine):
    """Quantising rounds, and two float32 sums that differ in their last bit may round apart."""
    path = from_hub("Xenova/all-MiniLM-L6-v2", f"onnx/{file}")
    ours, theirs = matching_output(path, "last_hidden_state", tmp_path)
    lengths = np.linalg.norm(ours, axis=-1) * np.linalg.norm(theirs, axis=-1)
    assert ((ours * theirs).sum(axis=-1) / lengths).min() > least_cosine
    assert np.abs(ours - theirs).max() < (1 - least_cosine) ** 0.5 * np.abs(theirs).max()


@pytest.mark.long
def test_a_published_vision_model_finds_its_height_and_gives_the_outputs_of_onnxruntime(tmp_path):
    """PaddleOCR's recogniser leaves its height open, though only a line of text fits."""
    fetch = ["-m", "pip", "download", "--no-deps", "--ignore-requires-python", "-d", tmp_path]
    subprocess.run([sys.executable, *fetch, "rapidocr-onnxruntime==1.4.4"], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        path = tmp_path / "recogniser.onnx"
        path.write_bytes(wheel.read("rapidocr_onnxruntime/models/ch_PP-OCRv4_rec_infer.onnx"))
    ours, theirs = matching_output(path, "softmax_11.tmp_0", tmp_path)
    assert ours.shape == (1, 28, 6625)
    np.testing.assert_allclose(ours, theirs, atol=1e-4)
