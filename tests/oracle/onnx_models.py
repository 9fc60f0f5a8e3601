"""ONNX models for tests, and what onnxruntime gives for them."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download

from playground.core.repro import Repro
from playground.sources.models.files import from_memory
from playground.sources.onnx.by_node import node_graph
from playground.sources.onnx.tensors import narrowed
from playground.sources.opening import import_any, read_any
from tests.oracle.models import assert_same, reference_outputs

FOLDER = Path(__file__).parent.parent / "inputs" / "onnx"
CASES = {case["file"]: case for case in json.loads((FOLDER / "index.json").read_text())}


def written(text, opset=17, **weights):
    """A ModelProto from ONNX's text form."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}, "local" : 1]>\n'
    model = onnx.parser.parse_model(header + text)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(v, n) for n, v in weights.items())
    return model


def opened(files, feeds=None, **sizes):
    """A repro and its inputs, from files by name, a path or a ModelProto."""
    if isinstance(files, Path):
        files = {files.name: files.read_bytes()}
    elif isinstance(files, onnx.ModelProto):
        files = {"net.onnx": files.SerializeToString()}
    imported = import_any(read_any(from_memory(files)), feeds or {}, None, sizes)
    return Repro(imported.source, files=imported.files), imported.inputs


def opened_case(name):
    file = FOLDER / name
    return opened(file, {each.stem: np.load(each) for each in file.parent.glob("*.npy")})


def expected_of(name):
    return {
        key: np.array(each["values"], each["dtype"]).reshape(each["shape"])
        for key, each in CASES[name]["expected"].items()
    }


def on_onnxruntime(model, feeds):
    """By name, from its CPU provider, with no node fused. `model` is the file's bytes."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(model, options)
    values = session.run(None, feeds)
    return {o.name: narrowed(v) for o, v in zip(session.get_outputs(), values, strict=True)}


def onnxruntime_outputs(repro, inputs):
    """For the inputs that the script has."""
    whole = node_graph(repro, inputs)
    return on_onnxruntime(whole.model.files["model.onnx"], whole.feeds)


def assert_as_onnxruntime(repro, inputs):
    assert_same(reference_outputs(repro, inputs), onnxruntime_outputs(repro, inputs))


def from_hub(repository, file):
    return Path(hf_hub_download(repository, file))
