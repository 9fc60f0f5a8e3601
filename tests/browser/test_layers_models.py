"""Layers models, which run as programs."""

import json
from dataclasses import replace

import numpy as np
import pytest

from playground.core.repro import Repro
from playground.run import run
from playground.sources.models import importer
from playground.sources.models.files import from_memory
from playground.sources.models.topology import read_model
from tests.oracle.models import dense_layers

X = np.float32([[1, -2, 3, 0.5], [0, 1, 2, 3], [4, 4, 4, 4]])


def run_model(host, files, feeds, engine="tfjs@4.22.0"):
    imported = importer.import_model(read_model(from_memory(files)), feeds)
    repro = replace(Repro(imported.source, files=imported.files), engine=engine)
    return host.run(run(repro, host, inputs=imported.inputs))


@pytest.mark.parametrize(("engine", "most_written"), [("own", 5000), ("tfjs@4.22.0", 0)])
def test_steps_and_outputs_are_named_by_layer(host, monkeypatch, engine, most_written):
    monkeypatch.setattr(importer, "MAX_WRITTEN_VALUES", most_written)
    files, (widen, narrow) = dense_layers()
    report = run_model(host, files, {"input": X}, engine)
    assert report.verdict == "match", report.message
    assert list(report.outputs) == ["narrow"]
    np.testing.assert_allclose(report.outputs["narrow"].gpu, np.maximum(X @ widen, 0) @ narrow)
    products = [step.name for step in report.steps if "matMul" in step.call.op]
    assert [name.partition("/")[0] for name in products] == ["widen", "narrow"]


def test_a_topology_with_two_inputs_and_outputs_runs_on_noise(host):
    def layer(kind, name, sources=(), **config):
        nodes = [[[source, 0, 0, {}] for source in sources]] if sources else []
        config = {"name": name, **config}
        return {"class_name": kind, "name": name, "config": config, "inbound_nodes": nodes}

    config = {
        "layers": [
            layer("InputLayer", "ids", batch_input_shape=[None, 5], dtype="int32"),
            layer("InputLayer", "extra", batch_input_shape=[None, 5, 3]),
            layer("Embedding", "words", ["ids"], input_dim=9, output_dim=3),
            layer("Add", "both", ["words", "extra"]),
        ],
        "input_layers": [["ids", 0, 0], ["extra", 0, 0]],
        "output_layers": [["both", 0, 0], ["words", 0, 0]],
    }
    topology = {"class_name": "Functional", "config": config, "keras_version": "2.15.0"}
    report = run_model(host, {"net.json": json.dumps(topology).encode()}, {})
    assert report.verdict == "match", report.message
    shapes = {name: output.gpu.shape for name, output in report.outputs.items()}
    assert shapes == {"both": (1, 5, 3), "words": (1, 5, 3)}


def test_a_layer_that_tfjs_lacks_is_named(host):
    files, _ = dense_layers()
    files["model.json"] = files["model.json"].replace(b"Dense", b"Lambda")
    report = run_model(host, files, {})
    assert report.verdict in ("invalid", "engine-error")
    assert "Lambda" in report.message
