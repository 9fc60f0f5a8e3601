"""Graph models for tests: made-up ones, and what tf.js makes of any."""

import base64
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from playground.core.repro import Repro
from playground.desktop.cli.models import model_in_file
from playground.run import load
from playground.sources.models.importer import import_model
from playground.sources.models.inputs import noise_range, noise_shape
from playground.sources.models.topology import read_model
from tests.oracle.reference import reference_values

TYPES = {"float32": "DT_FLOAT", "int32": "DT_INT32", "bool": "DT_BOOL"}


class ModelBuilder:
    """Writes a model as the converter would. An operand that is no name becomes a weight."""

    def __init__(self):
        self.nodes, self.weights, self.data = [], [], b""

    def input(self, name, shape, dtype="float32"):
        dimensions = {"shape": {"dim": [{"size": str(length)} for length in shape]}}
        attributes = {"dtype": {"type": TYPES[dtype]}, "shape": dimensions}
        self.nodes.append({"name": name, "op": "Placeholder", "attr": attributes})
        return name

    def weight(self, values, **entry):
        values = np.asarray(values)
        if not entry:
            values = values.astype({"f": "float32", "i": "int32", "b": "bool"}[values.dtype.kind])
        name = f"weights/{len(self.weights)}"
        self.weights.append(
            {"name": name, "shape": values.shape, "dtype": values.dtype.name} | entry
        )
        self.nodes.append({"name": name, "op": "Const"})
        self.data += values.tobytes()
        return name

    def add(self, op, *operands, name=None, **attributes):
        inputs = [each if isinstance(each, str) else self.weight(each) for each in operands]
        name = name or f"net/{op}_{len(self.nodes)}"
        attr = {key: _attribute(value) for key, value in attributes.items()}
        self.nodes.append({"name": name, "op": op, "input": inputs, "attr": attr})
        return name

    def files(self, shard_bytes=2**22):
        starts = range(0, len(self.data), shard_bytes)
        shards = {f"shard{n}.bin": self.data[at : at + shard_bytes] for n, at in enumerate(starts)}
        document = {
            "format": "graph-model",
            "modelTopology": {"node": self.nodes, "versions": {"producer": 1}},
            "weightsManifest": [{"paths": list(shards), "weights": self.weights}],
        }
        return {"model.json": json.dumps(document).encode(), **shards}

    def save(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in self.files().items():
            (folder / name).write_bytes(data)
        return folder / "model.json"


def _attribute(value):
    if isinstance(value, list):
        items = [_attribute(item) for item in value]
        return {"list": {kind: [item[kind] for item in items] for kind in items[0]}}
    if isinstance(value, str):
        is_type = value.startswith("DT_")
        return {"type": value} if is_type else {"s": base64.b64encode(value.encode()).decode()}
    return {bool: {"b": value}, int: {"i": str(value)}, float: {"f": value}}[type(value)]


def dilated_network(side=17):
    """Three convolutions; the middle one is the depthwise that tf.js 3.8.0 gets wrong."""
    model, normal = ModelBuilder(), np.random.default_rng(0).normal
    window = {"strides": [1, 1, 1, 1], "padding": "SAME", "dilations": [1, 1, 1, 1]}
    x = model.input("image", [-1, side, side, 3])
    x = model.add("Conv2D", x, normal(size=(3, 3, 3, 8)), name="stem/Conv2D", **window)
    x = model.add("Relu6", x, name="stem/Relu6")
    dilated = window | {"dilations": [1, 4, 4, 1]}
    weights = normal(size=(3, 3, 8, 1))
    x = model.add("DepthwiseConv2dNative", x, weights, name="middle/depthwise", **dilated)
    x = model.add("Conv2D", x, normal(size=(1, 1, 8, 4)), name="head/Conv2D", **window)
    model.add("Identity", x, name="head/scores")
    return model


def dense_layers(**changes):
    """The files of a layers model, 4 to 3 to 2, with its weights."""
    weights = [np.arange(12, dtype=np.float32).reshape(4, 3) / 4 - 1, np.float32([[1, 2]] * 3)]
    configs = [
        {"name": "widen", "units": 3, "activation": "relu", "batch_input_shape": [None, 4]},
        {"name": "narrow", "units": 2, "activation": "linear"},
    ]
    layers = [{"class_name": "Dense", "config": {"use_bias": False, **each}} for each in configs]
    entries = [
        {"name": f"{config['name']}/kernel", "shape": values.shape, "dtype": "float32"}
        for config, values in zip(configs, weights, strict=True)
    ]
    document = {
        "format": "layers-model",
        "modelTopology": {"class_name": "Sequential", "config": {"name": "net", "layers": layers}},
        "weightsManifest": [{"paths": ["./part #1.bin"], "weights": entries}],
    }
    data = b"".join(values.tobytes() for values in weights)
    return {"model.json": json.dumps(document | changes).encode(), "part #1.bin": data}, weights


def open_model(file, feeds=None):
    """The model, its repro and the repro's inputs."""
    model = read_model(model_in_file(file, file.read_bytes()))
    imported = import_model(model, feeds)
    return model, Repro(imported.source, files=imported.files), imported.inputs


def random_feeds(file):
    uniform = np.random.default_rng(1).uniform
    return {
        each.name: uniform(*noise_range(each, None), noise_shape(each)).astype(each.dtype)
        for each in open_model(file)[0].inputs
    }


def reference_outputs(repro, inputs):
    values = reference_values(graph := load(repro, inputs))
    return {name: values[tensor.id] for name, tensor in graph.outputs.items()}


def tfjs_outputs(file, feeds, nodes):
    """What `model.executeAsync(feeds, nodes)` gives on tf.js's cpu backend."""
    with tempfile.TemporaryDirectory() as folder:
        inputs = []
        for name, array in feeds.items():
            array.tofile(values := f"{folder}/{len(inputs)}.in")
            inputs.append(
                {"name": name, "shape": array.shape, "dtype": array.dtype.name, "values": values}
            )
        job = json.dumps({"model": str(file), "inputs": inputs, "nodes": list(nodes)})
        command = ["node", Path(__file__).with_name("run_model.cjs"), folder]
        done = subprocess.run(command, input=job, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-2000:]
        results = json.loads(Path(folder, "results.json").read_text())
        arrays = (np.fromfile(r["values"], r["dtype"]).reshape(r["shape"]) for r in results)
        return dict(zip(nodes, arrays, strict=True))


def assert_same(ours, theirs):
    """Within a thousandth of each output's scale: deep float32 sums differ by their order."""
    assert ours.keys() == theirs.keys()
    for name, expected in theirs.items():
        assert (ours[name].shape, ours[name].dtype) == (expected.shape, expected.dtype), name
        scale = np.abs(expected[np.isfinite(expected)].astype(float)).max(initial=0)
        tolerance = 1e-3 * scale if expected.dtype == np.float32 else 0
        np.testing.assert_allclose(ours[name], expected, rtol=0, atol=tolerance, err_msg=name)
