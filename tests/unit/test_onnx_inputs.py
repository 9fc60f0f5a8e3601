"""The sizes and values that go into an ONNX model."""

import argparse

import numpy as np
import pytest

from playground.core.errors import InvalidInputError
from playground.desktop.cli.jobs import Configuration, add_job_options
from playground.formats.link import encode_link
from playground.run import load
from playground.sources.models.inputs import Image
from playground.sources.onnx.by_node import node_graph
from tests.oracle.models import reference_outputs
from tests.oracle.onnx_models import (
    assert_as_onnxruntime,
    opened,
    written,
)
from tests.oracle.onnx_samples import DATA, DENSE, EMBEDDING


@pytest.mark.parametrize("name", ["tf", "class", "Neg_2", "input:0", " a\nb // @output c "])
def test_an_input_may_have_any_name(name):
    model = written("net (float[2] x) => (float[2] y) { y = Neg(x) }")
    model.graph.input[0].name = model.graph.node[0].input[0] = name
    assert_as_onnxruntime(*opened(model, {name: np.float32([1, 2])}))


def test_the_command_line_gives_sizes_and_the_only_input(tmp_path):
    def job(source, *options):
        parser = argparse.ArgumentParser()
        add_job_options(parser)
        return Configuration.read(parser.parse_args(options)).job(str(source))

    (tmp_path / "net.onnx").write_bytes(DATA)
    np.save(tmp_path / "a.npy", np.ones((2, 100)))
    sized, fed = job(tmp_path, "--size=batch=3"), job(tmp_path, f"--input=input={tmp_path}/a.npy")
    assert [load(each.repro).outputs["y"].shape for each in (sized, fed)] == [(3, 60), (2, 60)]
    with pytest.raises(InvalidInputError, match="--size needs the model's own file"):
        job(encode_link(fed.repro), "--size=batch=3")


def test_int_inputs_get_valid_values():
    repro, inputs = opened(EMBEDDING, length=40)
    feeds = node_graph(repro, inputs).feeds
    assert (feeds["ids"].dtype, set(feeds["ids"].flat)) == (np.int64, set(range(7)))
    assert feeds["attention_mask"].tolist() == [[1] * 30 + [0] * 10]
    assert feeds["lengths"].tolist() == [40]
    assert_as_onnxruntime(repro, inputs)


def test_a_file_settles_the_sizes_that_other_inputs_share():
    outputs = reference_outputs(*opened(EMBEDDING, {"ids": np.array([6, 0, 1])}, length=9))
    assert outputs["kept"].tolist() == [[3, 3, 3]]


@pytest.mark.parametrize(
    ("declared", "shape"),
    [
        ("float[?, ?, ?, ?] x", (1, 3, 224, 224)),
        ("float[n, ?, ?, 3] x", (1, 224, 224, 3)),
        ("float[n, 1, ?, ?] x", (1, 1, 224, 224)),
        ("float[batch_size, 4, past_sequence_length, 8] x", (1, 4, 0, 8)),
        ("float[sequence, batch, 8] x", (16, 1, 8)),
        ("float[?] x", (16,)),
        ("float[2, ?, 8] state", (2, 1, 8)),
    ],
)
def test_open_sizes_have_defaults(declared, shape):
    model = written(f"net ({declared}) => (float[] y) {{ y = Neg({declared.split()[-1]}) }}")
    assert load(*opened(model)).outputs["y"].shape == shape


@pytest.mark.parametrize(
    ("declared", "given", "sizes", "shape"),
    [
        ("float[n, 3, h, w] x", (1, 3, 384, 384), {}, (1, 3, 384, 384)),
        ("float[n, 3, h, w] x", (1, 3, 48, 1), {}, (1, 3, 48, 224)),
        ("float[n, 3, h, w] x", (1, 3, 48, 1), {"w": 5}, (1, 3, 48, 5)),
        ("float[n, samples] x", (1, 512), {}, (1, 512)),
    ],
)
def test_other_sizes_are_tried_where_the_defaults_do_not_fit(declared, given, sizes, shape):
    text = f"net ({declared}) => (float[] y) {{ y = Add(x, b) }}"
    model = written(text, b=np.ones(given, np.float32))
    assert load(*opened(model, **sizes)).outputs["y"].shape == shape


def test_sizes_are_found_one_after_another():
    text = """net (float[n, samples] x, float[1, ?, 2] s0) => (float[] y) {
        c = Add(x, b)\n s = Reshape(c, to)\n y = RNN <hidden_size = 2> (s, w, r, , , s0) }"""
    ones = {"b": (512,), "w": (1, 2, 256), "r": (1, 2, 2)}
    weights = {name: np.ones(shape, np.float32) / 99 for name, shape in ones.items()}
    assert_as_onnxruntime(*opened(written(text, to=np.int64([2, 1, 256]), **weights)))


def test_a_picture_is_resized_to_sides_that_fit():
    text = "net (float[n, 3, h, w] x) => (float[] y) { y = SpaceToDepth <blocksize = 32> (x) }"
    graph = load(*opened(written(text), {"x": Image(np.zeros((50, 75, 3)))}))
    assert graph.outputs["y"].shape == (1, 3072, 7, 7)


def test_indices_that_a_branch_reads_range_over_its_table():
    text = """net (int64[40] ids, bool cached) => (float[] y) { y = If(cached) <
        then_branch = a () => (float[] p) { p = Gather(table, ids) },
        else_branch = b () => (float[] q) { q = Gather(table, ids) }> }"""
    repro, inputs = opened(written(text, table=np.arange(5, dtype=np.float32)))
    assert set(reference_outputs(repro, inputs)["y"]) == set(range(5))


def test_channels_fit_the_weights_and_a_picture_goes_in_channels_first():
    text = "net (float[n, c, h, w] x) => (float[] y) { y = Conv(x, k) }"
    model = written(text, k=np.full((1, 1, 1, 1), 2, np.float32))
    outputs = reference_outputs(*opened(model, {"input": Image(np.full((4, 6, 3), 255))}, h=2))
    np.testing.assert_allclose(outputs["y"], np.full((1, 1, 2, 6), 2), rtol=1e-6)


BYTES = written("net (uint8[2] x) => (uint8[2] y) { y = Identity(x) }")


@pytest.mark.parametrize(
    ("model", "feeds", "sizes", "message"),
    [
        (EMBEDDING, {"ids": np.float32([[1]])}, {}, "ids takes int64, but its file holds floats"),
        (DENSE, {"x": np.ones((1, 100), int)}, {}, "x takes float32, but its file holds integers"),
        (BYTES, {"x": np.array([1, 300])}, {}, "x is uint8, which cannot hold 300"),
        (DENSE, {"x": np.ones((1, 99))}, {}, r"x takes shape \[\?, 100\], not \[1, 99\]"),
        (DENSE, {"z": np.ones(1)}, {}, "has no input z. Its inputs: x"),
        (EMBEDDING, {"input": np.array([[1]])}, {}, "has no input input"),
        (DENSE, {}, {"width": 3}, "no open size width. It has: batch"),
    ],
)
def test_a_wrong_input_is_refused_with_its_cause(model, feeds, sizes, message):
    with pytest.raises(InvalidInputError, match=message):
        opened(model, feeds, **sizes)
