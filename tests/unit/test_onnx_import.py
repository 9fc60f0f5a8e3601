"""From an ONNX file to a script, judged on the CPU."""

import argparse
import io
import re
import zipfile
from dataclasses import replace

import numpy as np
import onnx
import pytest

from playground.core.errors import InvalidInputError
from playground.desktop.cli.jobs import Configuration, add_job_options
from playground.desktop.cli.models import model_in_file, model_in_folder
from playground.formats.inputs import FileKind, identify, read_inputs, read_repro
from playground.formats.link import decode_link, encode_link
from playground.formats.saved import dump_repro
from playground.run import is_program, load
from playground.sources.models.inputs import Image
from playground.sources.onnx import model as reading
from playground.sources.onnx.by_node import node_graph
from playground.sources.onnx.stored import has_onnx
from playground.sources.onnx.tensors import ELEMENTS, is_numeric, read_tensor, tensor_proto
from playground.sources.opening import read_any
from tests.oracle.models import assert_same, reference_outputs
from tests.oracle.onnx_models import (
    CASES,
    FOLDER,
    expected_of,
    onnxruntime_outputs,
    opened,
    opened_case,
    written,
)

RANDOM = np.random.default_rng(0)
DENSE = written(
    "dense (float[batch, 100] x) => (float[batch, 60] y) { h = MatMul(x, w)\n y = Relu(h) }",
    w=RANDOM.normal(size=(100, 60)).astype(np.float32),
)
DATA = DENSE.SerializeToString()
EMBEDDING = written(
    """embed (int64[batch, length] ids, int64[batch, length] attention_mask, int64[batch] lengths)
        => (float[batch, length, 2] y, int64[batch, length] kept) {
        small = Cast <to = 6> (ids)
        y = Gather(table, small)
        kept = Mul(attention_mask, lengths)
    }""",
    table=RANDOM.normal(size=(7, 2)).astype(np.float32),
)
UNKNOWN = written(
    """partly (float[4] x) => (float[4] y, float[4] side) {
        [first] a = Neg(x)
        [odd] b = local.Mystery <k = 2> (a)
        [last] y = Abs(b)
        side = Exp(x)
    }"""
)


def assert_as_onnxruntime(repro, inputs):
    assert_same(reference_outputs(repro, inputs), onnxruntime_outputs(repro, inputs))


def with_external(location="net.onnx_data", **entries):
    model = onnx.load_from_string(DATA)
    (weight,) = model.graph.initializer
    data = bytes(8) + weight.raw_data
    weight.ClearField("raw_data")
    weight.data_location = weight.EXTERNAL
    for key, value in {"location": location, "offset": "8", **entries}.items():
        weight.external_data.add(key=key, value=value)
    return {"net.onnx": model.SerializeToString(), "net.onnx_data": data}


def edited(change):
    model = onnx.load_from_string(DATA)
    change(model)
    return model


@pytest.mark.parametrize("name", [name for name in CASES if "expected" in CASES[name]])
def test_the_reference_gives_what_each_case_expects(name):
    assert_same(reference_outputs(*opened_case(name)), expected_of(name))


@pytest.mark.parametrize("number", [n for n, name in ELEMENTS.items() if is_numeric(name)])
def test_tensors_are_read_and_written_as_onnx_does(number):
    kind = onnx.helper.tensor_dtype_to_np_dtype(number)
    width = np.dtype(kind).itemsize
    bits = re.search(r"(?:int|float)([24])", ELEMENTS[number])
    most = 2 if kind == np.bool_ else 2 ** int(bits[1]) if bits else 256
    values = (np.arange(255 * width) % most).astype(np.uint8).view(kind).reshape(3, 85)
    raw = onnx.numpy_helper.from_array(values)
    read = read_tensor(raw)
    np.testing.assert_array_equal(read, values.astype(read.dtype))
    again = onnx.numpy_helper.to_array(tensor_proto(read, "", ELEMENTS[number]))
    np.testing.assert_array_equal(again.astype(read.dtype), read)
    listed = onnx.helper.make_tensor("", number, [3], values[0, :3])
    np.testing.assert_array_equal(read_tensor(listed), read[0, :3])


def test_steps_have_the_names_of_nodes_and_outputs_those_of_the_model():
    graph = load(*opened_case("webgpu-slice-reverse/model.onnx"))
    names = [graph.names[call.results[0].id] for call in graph.steps]
    assert names == ["x", "scale", "centre", "flip", "negate", "shift"]
    assert list(graph.outputs) == ["y"]


def test_arithmetic_on_shapes_makes_no_step_but_that_on_weights_does():
    model = written(
        """flat (float[n, 2, 3] x) => (float[n, 6] y) <int64[1] rest = {-1}> {
            shape = Shape <end = 1> (x)
            wanted = Concat <axis = 0> (shape, rest)
            y = Reshape(x, wanted)
        }"""
    )
    assert [call.op for call in load(*opened(model)).steps] == ["randomUniform", "onnx.Reshape"]
    assert "onnx.Conv" in [call.op for call in load(*opened(FOLDER / "conv-relu.onnx")).steps]


def test_a_size_that_depends_on_the_data_is_worked_out_for_this_input():
    model = written(
        """count (float[3] x) => (float[n] y) <float zero = {0}, float one = {1}> {
            total = ReduceSum <keepdims = 0> (x)
            [steps] y = Range(zero, total, one)
        }"""
    )
    repro, inputs = opened(model, {"x": np.float32([1, 2, 1])})
    assert reference_outputs(repro, inputs)["y"].tolist() == [0, 1, 2, 3]
    assert re.search("@assumed .*: steps", repro.source)


def test_a_node_whose_setting_would_flood_the_script_is_left_out():
    model = written("net (float[999, 999] x) => (int64[2, n] y) { h = Relu(x)\n y = NonZero(h) }")
    repro, inputs = opened(model)
    assert "@left-out NonZero" in repro.source
    assert load(repro, inputs).outputs["h"].shape == (999, 999)


@pytest.mark.parametrize("is_taken", [False, True])
def test_branches_and_functions_are_inlined(is_taken):
    model = written(
        """choose (float[3] x, bool c) => (float[3] y) {
            a = local.Leak <slope = 0.25> (x)
            y = If(c) <then_branch = yes () => (float[3] t) { t = Neg(a) },
                       else_branch = no () => (float[3] e) <float two = {2}> { e = Mul(a, two) }>
        }
        <domain: "local", opset_import: ["" : 17]>
        Leak <slope> (p) => (q) { q = LeakyRelu <alpha: float = @slope> (p) }"""
    )
    assert_as_onnxruntime(*opened(model, {"x": np.float32([-4, 1, 2]), "c": np.array(is_taken)}))


@pytest.mark.parametrize(
    ("first", "second", "ops"),
    [
        ("p", "q", ["Neg", "Identity", "Abs", "Identity"]),
        ("a", "y", ["Neg", "Abs"]),
        ("p", "p", ["Neg", "Identity", "If"]),
    ],
)
def test_branches_are_opened_unless_their_names_clash(first, second, ops):
    def choice(op, x, y):
        body = f"g () => (float[3] {y}) {{ {y} = {op}({x}) }}"
        return f"If(c) <then_branch = {body}, else_branch = {body}>"

    nodes = f"a = {choice('Neg', 'x', first)}\n y = {choice('Abs', 'a', second)}"
    repro, inputs = opened(written(f"net (float[3] x, bool c) => (float[3] y) {{ {nodes} }}"))
    model = node_graph(repro, inputs, opens_branches=True).model
    assert ([node.op for node in model.nodes], model.files) == (ops, repro.files)


def test_weights_may_be_sparse_or_listed_as_inputs_and_nodes_out_of_order():
    model = written(
        "net (float[2, 2] x, float[1] b) => (float[2, 2] y) { y = Add(h, b)\n h = Mul(x, w) }",
        b=np.float32([3]),
    )
    parts = (
        tensor_proto(np.array([5]), "w", "float32"),
        tensor_proto(np.array([[1, 0]]), "", "int64"),
    )
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(*parts, [2, 2]))
    outputs = reference_outputs(*opened(model, {"input": np.ones((2, 2), np.float32)}))
    assert outputs["y"].tolist() == [[3, 3], [8, 3]]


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


def test_an_unknown_node_is_left_out_with_what_follows_it():
    repro, inputs = opened(UNKNOWN)
    assert set(load(repro, inputs).outputs) == {"a", "side"}
    assert re.search(r"@left-out Mystery .*: odd\.\n.*: last\.\n.*not reached: y", repro.source)


def test_for_an_engine_that_runs_the_file_it_is_opaque():
    repro, inputs = opened(UNKNOWN)
    assert node_graph(repro, inputs).wanted == ("b", "y")
    whole = node_graph(repro, inputs, dict.fromkeys("by", np.ones(4, np.float32)))
    opaque = {node.name: whole.graph.steps[at].is_opaque for at, node in whole.node_of.items()}
    assert opaque == {"first": False, "odd": True, "last": False, "side": False}
    assert (whole.wanted, list(whole.graph.outputs)) == ((), ["y", "side"])


def test_such_an_engine_is_fed_our_random_numbers():
    text = "net (float[5] x) => (float[5] y) { r = RandomNormalLike(x)\n y = Add(x, r) }"
    assert_as_onnxruntime(*opened(written(text)))


def test_the_script_stands_for_the_file_until_a_node_is_edited():
    repro, inputs = opened(DENSE)
    resized = replace(repro, source="// Mine.\n" + repro.source.replace("[1, 100]", "[2, 100]"))
    assert has_onnx(resized)
    assert node_graph(resized, inputs).graph.outputs["y"].shape == (2, 60)
    assert not has_onnx(replace(repro, source=repro.source.replace("Relu(", "Tanh(")))


@pytest.mark.parametrize(
    "files", [{"net.onnx": DATA}, with_external(".\\net.onnx_data")], ids=["whole", "external"]
)
def test_links_and_saved_repros_keep_the_model_and_hold_its_weights_once(files):
    repro, inputs = opened(files)
    saved, expected = dump_repro(repro, inputs), onnxruntime_outputs(*opened(DENSE))
    assert (inputs, read_inputs(saved), is_program(repro.source)) == ({}, {}, False)
    for kept in decode_link(encode_link(repro)), read_repro(saved):
        assert kept.files["model.onnx"] == files["net.onnx"]
        assert_same(reference_outputs(kept, {}), expected)


def test_a_model_is_found_by_its_content_in_a_zip_and_in_a_folder(tmp_path):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in with_external().items():
            archive.writestr(f"export/{name}", data)
            (tmp_path / name).write_bytes(data)
    assert (
        opened({"a.zip": stream.getvalue()})[0].files == read_any(model_in_folder(tmp_path)).files
    )
    assert identify("download (1)", DATA) is FileKind.MODEL
    assert identify("net.onnx_data", bytes(40)) is FileKind.SHARD


EXTERNAL = with_external()
REFUSED = {
    "net.onnx is cut off or damaged": {"net.onnx": DATA[:-900]},
    "names no opset": edited(lambda m: m.ClearField("opset_import")),
    "does not read as.*git lfs": {"net.onnx": b"version https://git-lfs.github.com/spec/v1\n"},
    "does not read as.*404": {"net.onnx": b"<!DOCTYPE html><title>Not found</title>"},
    "does not read as.*export it again": {"net.onnx": DATA.replace(b"Relu", b"Re\xffu")},
    "2 models here": {"a.onnx": DATA, "b.onnx": DATA},
    "Give the .onnx file": {"net.ort": b"\x14\0\0\0ORTM"},
    "node y reads h, which nothing": edited(lambda m: m.graph.node.pop(0)),
    "both y and y_2 give y": edited(lambda m: m.graph.node.append(m.graph.node[1])),
    "depends on itself": written("net (float[1] x) => (float[1] y) { h = Add(x, y)\n y = Neg(h) }"),
    "tensor w is damaged.*48,000 bytes": edited(lambda m: m.graph.initializer[0].dims.append(2)),
    "w has shape.*past the limit": edited(lambda m: m.graph.initializer[0].dims.append(10**6)),
    "input x has shape.*past the limit": written(
        "net (float[9000, 9000] x) => (float[] y) { y = Neg(x) }"
    ),
    "does not say what shape its input x": written("net (float[] x) => (float[] y) { y = Neg(x) }"),
    r"node y \(Add\).*open sizes were n=1": written(
        "net (float[n, 2] x, float[3] b) => (float[] y) { y = Add(x, b) }"
    ),
    "nests them too deeply": written(
        """net (float[1] x) => (float[1] y) { y = local.F(x) }
        <domain: "local", opset_import: ["local" : 1]> F (p) => (q) { q = local.F(p) }"""
    ),
    "net.onnx_data is missing": {"net.onnx": EXTERNAL["net.onnx"]},
    "truncated.*needs 24,008 bytes, and there are 99": EXTERNAL | {"net.onnx_data": bytes(99)},
    "truncated.*git lfs": EXTERNAL | {"net.onnx_data": b"version https://git-lfs"},
    "'../net.onnx_data' leaves": with_external("../net.onnx_data"),
    "'/net.onnx_data' leaves": with_external("/net.onnx_data"),
    "'C:.*leaves": with_external("C:\\net.onnx_data"),
    "external data is described as": with_external(offset="-8"),
    "external data of net.onnx is 1,024 MB, past the limit": with_external(length=str(2**30)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_files_are_refused_with_their_cause(message):
    with pytest.raises(InvalidInputError, match=message):
        opened(REFUSED[message])


def test_an_oversized_model_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "MAX_MODEL_BYTES", 1000)
    with pytest.raises(InvalidInputError, match=r"net\.onnx is .* past the limit"):
        opened(DENSE)


def test_external_data_that_links_out_of_the_folder_is_refused(tmp_path):
    (tmp_path / "net").mkdir()
    (tmp_path / "outside").write_bytes(EXTERNAL["net.onnx_data"])
    (tmp_path / "net" / "net.onnx_data").symlink_to(tmp_path / "outside")
    with pytest.raises(InvalidInputError, match="a link that leaves the model's folder"):
        read_any(model_in_file(tmp_path / "net" / "net.onnx", EXTERNAL["net.onnx"]))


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
