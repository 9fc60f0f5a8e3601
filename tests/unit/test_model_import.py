"""From files to a script: weights, inputs, loops, what is left out, and what is refused."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from playground.core.errors import InvalidInputError
from playground.core.graph import Read
from playground.core.repro import Repro
from playground.desktop.cli.jobs import Configuration
from playground.formats.link import decode_link, link_or_none
from playground.formats.saved import dump_repro
from playground.run import load
from playground.sources.models.files import from_memory
from playground.sources.models.importer import import_model
from playground.sources.models.inputs import Image
from playground.sources.models.topology import read_model
from tests.oracle.models import ModelBuilder, dense_layers, dilated_network, reference_outputs

PLAIN = Configuration(None, None, None, {}, {})
RAMP = np.arange(12, dtype=np.float32).reshape(3, 4)


def imported(files, feeds=None, value_range=None):
    files = files.files() if isinstance(files, ModelBuilder) else files
    result = import_model(read_model(from_memory(files)), feeds, value_range)
    return Repro(result.source, files=result.files), result.inputs


def outputs(*args):
    return reference_outputs(*imported(*args))


def passing_on(shape, dtype="float32"):
    model = ModelBuilder()
    model.add("Identity", model.input("x", shape, dtype), name="y")
    return model


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, data in files.items():
            writer.writestr(name, data)
    return archive.getvalue()


def edited(change):
    files = dilated_network().files()
    document = json.loads(files["model.json"])
    change(document)
    return files | {"model.json": json.dumps(document).encode()}


def with_shard_path(path):
    return edited(lambda document: document["weightsManifest"][0].update(paths=[path]))


def test_files_a_folder_and_a_zip_give_one_script(tmp_path):
    model = dilated_network()
    expected, _ = imported(model)
    file = model.save(tmp_path / "net")
    nested = {f"a/b/{name}": data for name, data in model.files(shard_bytes=333).items()}
    (tmp_path / "net.data").write_bytes(zipped(nested | {"__MACOSX/._model.json": b"\0\5"}))
    for path in (file, file.parent, tmp_path / "net.data"):
        assert PLAIN.job(str(path)).repro == expected
    assert imported(nested)[0] == expected
    assert list(load(*imported(model)).outputs) == ["head/scores"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_json_may_have_any_name_and_encoding(encoding):
    files = dilated_network().files()
    files["detector.txt"] = ("\r\n" + files.pop("model.json").decode()).encode(encoding)
    assert list(outputs(files)) == ["head/scores"]


@pytest.mark.parametrize(
    ("stored", "dtype", "quantization", "expected"),
    [
        (np.float16([0.5, -3]), "float32", {"dtype": "float16"}, [0.5, -3]),
        (np.uint8([0, 255]), "float32", {"dtype": "uint8", "scale": 0.5, "min": -1}, [-1, 126.5]),
        (np.uint16([1, 999]), "int32", {"dtype": "uint16", "scale": 0.7, "min": -2}, [-1, 697]),
    ],
)
def test_quantised_weights(stored, dtype, quantization, expected):
    model = ModelBuilder()
    # Three bytes of string and its length come first, so that nothing is aligned.
    model.weight(np.frombuffer(b"\3\0\0\0abc", np.uint8), dtype="string", shape=[])
    weight = model.weight(stored, dtype=dtype, quantization=quantization)
    model.add("Mul", model.input("x", [2], dtype), weight, name="y")
    assert outputs(model, {"x": np.ones(2, dtype)})["y"].tolist() == expected


@pytest.mark.parametrize("around", [b"```json\n%s\n```", b"// From the report\n%s"])
def test_the_json_may_come_in_a_fence_or_under_a_comment(around):
    files = dilated_network().files()
    assert imported(files | {"model.json": around % files["model.json"]})[0] == imported(files)[0]


def test_shape_arithmetic_is_folded_for_the_input_that_is_given():
    model = ModelBuilder()
    x = model.input("x", [-1, -1])
    rows = model.add("StridedSlice", model.add("Shape", x), [0], [1], [1], shrink_axis_mask=1)
    model.add("Reshape", x, model.add("Pack", model.add("Mul", rows, 2), -1), name="y")
    graph = load(*imported(model, {"x:0": RAMP}))
    assert [call.op for call in graph.steps] == ["tensor", "reshape"]
    assert graph.outputs["y"].shape == (6, 2)


def test_everything_that_is_left_out_is_listed_at_once():
    model = ModelBuilder()
    x = model.add("Relu", model.input("x", [4]), name="before")
    model.add("FFT", model.add("Neg", model.add("Where", x, name="a"), name="b"), name="c")
    model.add("Reshape", x, model.add("Cast", x, DstT="DT_INT32", name="sizes"), name="d")
    model.add("Switch", x, model.add("Any", model.add("Less", x, 1.0), 0, name="any"), name="e")
    model.add("Abs", x, name="reached")
    repro, inputs = imported(model)
    assert set(load(repro, inputs).outputs) == {"reached", "before", "sizes", "any"}
    for cause in ("Where was", "FFT was", "depends on the data: d", "control flow: e", "run: b"):
        assert cause in repro.source


def looping(limit, style):
    """Doubles each of the first `limit` rows, as `tf.map_fn` would."""
    model = ModelBuilder()
    x = model.input("x", [3, 4])
    limit = limit or model.add("ArgMax", model.add("Sum", x, 1), 0)

    def enter(value):
        return model.add("Enter", value, frame_name="map")

    if style == "TensorList":
        rows = enter(model.add("TensorListFromTensor", x, [4]))
        empty = model.add("TensorListReserve", [4], limit)
    else:
        source, target = (model.add("TensorArrayV3", size) for size in (3, limit))
        rows = enter(model.add("TensorArrayScatterV3", source, [0, 1, 2], x, f"{source}:1"))
        empty = f"{target}:1"
    merges = [model.add("Merge", enter(value), f"next{n}") for n, value in enumerate((0, empty))]
    going = model.add("LoopCond", model.add("Less", merges[0], enter(limit)))
    counter, done = (model.add("Switch", merge, going) for merge in merges)
    at, so_far, end = f"{counter}:1", f"{done}:1", model.add("Exit", done)
    model.add("NextIteration", model.add("Add", at, 1), name="next0")
    if style == "TensorList":
        row = model.add("Mul", model.add("TensorListGetItem", rows, at, [4]), 2.0)
        model.add("NextIteration", model.add("TensorListSetItem", so_far, at, row), name="next1")
        order = model.add("Range", 0, model.add("TensorListLength", end), 1)
        both = (model.add("TensorListStack", end, [4]), model.add("TensorListGather", end, order))
        model.add("Maximum", *both, name="y")
    else:
        row = model.add("Mul", model.add("TensorArrayReadV3", enter(source), at, rows), 2.0)
        written = model.add("TensorArrayWriteV3", enter(target), at, row, so_far)
        model.add("NextIteration", written, name="next1")
        order = model.add("Range", 0, model.add("TensorArraySizeV3", target, end), 1)
        model.add("TensorArrayGatherV3", target, order, end, name="y")
    return model


@pytest.mark.parametrize("style", ["TensorList", "TensorArray"])
def test_a_loop_is_unrolled_unless_the_data_decides_its_turns(style):
    np.testing.assert_array_equal(outputs(looping(2, style), {"x": RAMP})["y"], 2 * RAMP[:2])
    repro, inputs = imported(looping(None, style))
    assert "Merge was left out, because it is control flow" in repro.source
    assert "argMax" in [call.op for call in load(repro, inputs).steps]


def test_what_feeds_a_loop_that_cannot_run_is_an_output_and_its_lists_are_not():
    model = looping(None, "TensorArray")
    model.nodes[0]["name"] = "raw"
    model.add("Neg", "raw", name="x")
    names = list(load(*imported(model)).outputs)
    assert "x" in names
    assert not [name for name in names if "TensorArray" in name]


@pytest.mark.parametrize(("training", "expected"), [(False, -RAMP), (True, RAMP**2)])
def test_a_scalar_input_decides_a_branch(training, expected):
    model = ModelBuilder()
    switch = model.add("Switch", model.input("x", [3, 4]), model.input("training", [], "bool"))
    model.add("Merge", model.add("Neg", switch), model.add("Square", f"{switch}:1"), name="y")
    repro, inputs = imported(model, {"x": RAMP, "training": np.array(training)})
    np.testing.assert_array_equal(reference_outputs(repro, inputs)["y"], expected)
    assert len(load(repro, inputs).steps) == 2
    assert "left-out" not in repro.source


def test_every_input_of_unknown_shape_is_asked_for_at_once():
    model = ModelBuilder()
    model.add("Add", model.input("a", []), model.input("b", []))
    for node in model.nodes[:2]:
        node["attr"]["shape"] = {"shape": {"unknownRank": True}}
    with pytest.raises(InvalidInputError, match=r"needs a \.npy file: a, b"):
        imported(model)


def test_a_batch_of_clips_is_no_image():
    assert outputs(passing_on([-1, 500, 1]))["y"].shape == (1, 500, 1)


def test_an_image_is_resized_and_scaled():
    image = Image(np.float32([[[0, 0, 255], [255, 0, 255]]]))
    y = outputs(passing_on([-1, 2, 4, 3]), {"x": image}, "-1..1")["y"]
    np.testing.assert_array_equal(y[0, 1].T, [[-1, -0.5, 0.5, 1], [-1] * 4, [1] * 4])
    channels_first = outputs(passing_on([1, 3, 2, 8], "int32"), {"x": image})["y"]
    assert channels_first[0, :, 0, 0].tolist() == [0, 0, 255]
    grey = outputs(passing_on([1, -1, -1, 1]), {"x": image})["y"]
    np.testing.assert_allclose(grey, [[[[0.114], [0.413]]]], rtol=1e-6)


def test_noise_fills_open_dimensions_and_is_seeded():
    model = passing_on([-1, -1, -1, 3], "int32")
    noise = outputs(model)["y"]
    assert (noise.shape, noise.min(), noise.max()) == ((1, 224, 224, 3), 0, 255)
    np.testing.assert_array_equal(noise, outputs(model)["y"])


def test_an_open_size_can_be_chosen():
    model = read_model(from_memory(passing_on([-1, -1, -1, 3]).files()))
    result = import_model(model, sizes={"x.1": 5})
    assert result.sizes == {"x.0": 1, "x.1": 5, "x.2": 224}
    assert reference_outputs(Repro(result.source), {})["y"].shape == (1, 5, 224, 3)


@pytest.mark.parametrize(
    ("feeds", "message"),
    [
        ({"z": RAMP}, "no input z. Its inputs: x"),
        ({"x": RAMP.T}, r"takes shape \[\?, 4\], not \[4, 3\]"),
        ({"x": RAMP / 2}, "int32, which cannot hold 0.5"),
        ({"x": Image(np.zeros((2, 2, 3)))}, "no image"),
    ],
)
def test_an_input_that_does_not_fit(feeds, message):
    with pytest.raises(InvalidInputError, match=message):
        imported(passing_on([-1, 4], "int32"), feeds)


SHARDED = dilated_network().files(shard_bytes=400)
REFUSED = {
    "shard1.bin is missing": {n: data for n, data in SHARDED.items() if n != "shard1.bin"},
    "shard1.bin is truncated": SHARDED | {"shard1.bin": bytes(399)},
    "shard0.bin is truncated": SHARDED | {"shard0.bin": b""},
    "shard3.bin is truncated.*git lfs": SHARDED | {"shard3.bin": b"version https://git-lfs"},
    "cut off": {"model.json": SHARDED["model.json"][:200]},
    "zip a.zip is cut off": {"a.zip": zipped(SHARDED)[:-30]},
    "2 models here": SHARDED | {"other.json": SHARDED["model.json"]},
    "None of these": {"a.zip": zipped({"notes.txt": "hello"})},
    "m.json is damaged": {"m.json": b'{"modelTopology": {"class_name": "Sequential"}}'},
    "#1.bin is truncated": dense_layers()[0] | {"part #1.bin": bytes(8)},
    "shard3.bin is too long.*another version": SHARDED | {"shard3.bin": bytes(400)},
    "shard1.bin is too long.*another version": SHARDED | {"shard1.bin": bytes(404)},
    "shard1.bin is too long.*404": SHARDED | {"shard1.bin": b"\n<!DOCTYPE html>" + b" " * 9000},
    "shard2.bin is truncated.*404": SHARDED | {"shard2.bin": b'{"error": "no such file"}'},
    "w.json is a weights manifest": {"w.json": b'[\n {"weights": [], "paths": ["shard1"]}]'},
    "a TFLite model": {"a.zip": zipped({"m": b"\x1c\0\0\0TFL3\0"})},
    "'../shard0.bin' leaves": with_shard_path("../shard0.bin"),
    "'a/../../b' leaves": with_shard_path("a/../../b"),
    "'/shard0.bin' leaves": with_shard_path("/shard0.bin"),
    "'C:.*leaves": with_shard_path("C:\\shard0.bin"),
    "'https:.*leaves": with_shard_path("https://example.invalid/shard0.bin"),
    "reads image, which is not in it": edited(lambda d: d["modelTopology"]["node"].pop(0)),
    "lacks its 'op'": edited(lambda d: d["modelTopology"]["node"][0].pop("op")),
    "stem/Conv2D.*lacks the attribute": edited(lambda d: d["modelTopology"]["node"][2].pop("attr")),
    "does not list it": edited(lambda d: d.pop("weightsManifest")),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_files_are_refused_with_their_cause(message):
    with pytest.raises(InvalidInputError, match=message):
        imported(REFUSED[message])


def test_a_shard_that_links_out_of_the_folder_is_refused(tmp_path):
    file = dilated_network().save(tmp_path / "net")
    shard = file.with_name("shard0.bin")
    shard.symlink_to(shard.rename(tmp_path / "elsewhere"))
    with pytest.raises(InvalidInputError, match="leaves the model's folder"):
        PLAIN.job(str(file))


def test_names_in_capitals_are_found(tmp_path):
    files = {name.upper(): data for name, data in dilated_network().files().items()}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    assert PLAIN.job(str(tmp_path)).repro == imported({"NET.ZIP": zipped(files)})[0]
    assert list(outputs(files)) == ["head/scores"]


def test_a_large_photo_is_resized_first():
    photo = Image(np.broadcast_to(np.uint8([0, 51, 255]), (3000, 4000, 3)))
    y = outputs(passing_on([1, 224, 224, 3]), {"input": photo})["y"]
    np.testing.assert_allclose(y, np.broadcast_to([0, 0.2, 1], (1, 224, 224, 3)), rtol=1e-6)


def test_input_stands_only_for_an_only_input():
    model = ModelBuilder()
    model.add("Add", model.input("a", [3, 4]), model.input("b", [3, 4]))
    with pytest.raises(InvalidInputError, match=r"no input input\. Its inputs: a, b"):
        imported(model, {"input": RAMP})


def test_an_output_that_feeds_another_node_is_read():
    model = ModelBuilder()
    hidden = model.add("Neg", model.input("x", [2]))
    model.add("Identity", hidden, name="features")
    model.add("Abs", hidden, name="scores")
    graph = load(*imported(model))
    reads = [statement.tensor for statement in graph.statements if isinstance(statement, Read)]
    assert reads == [graph.outputs["features"]]


def keras_layer(kind, name, **config):
    return {"class_name": kind, "name": name, "config": {"name": name, **config}}


SHAPED = keras_layer("Dense", "first", batch_input_shape=[None, 4])
BRANCHED = {
    "layers": [
        keras_layer("InputLayer", "ids", batch_input_shape=[None, None], dtype="int64"),
        keras_layer("InputLayer", "image", batch_shape=[None, 8, 8, 3]),
        keras_layer("LSTM", "memory"),
    ],
    "input_layers": [["image", 0, 0], ["ids", 0, 0]],
    "output_layers": {"all": ["memory", 0, 0], "state": ["memory", 0, 1]},
}


@pytest.mark.parametrize(
    ("config", "inputs", "ends"),
    [
        ([SHAPED, keras_layer("Dense", "last")], {"first_input": (None, 4)}, ["last"]),
        (
            {"layers": [keras_layer("Sequential", "base", layers=[SHAPED])]},
            {"first_input": (None, 4)},
            ["base"],
        ),
        (BRANCHED, {"image": (None, 8, 8, 3), "ids": (None, None)}, ["memory", "memory:1"]),
    ],
)
@pytest.mark.parametrize("is_bare", [False, True])
def test_a_layers_model_is_read_as_keras_writes_it(config, inputs, ends, is_bare):
    topology = {"class_name": "Model", "config": config, "keras_version": "2.15.0"}
    document = topology if is_bare else {"modelTopology": {"model_config": topology}}
    model = read_model(from_memory({"net.json": json.dumps(document).encode()}))
    assert {each.name: each.shape for each in model.inputs} == inputs
    assert list(map(str, model.outputs)) == ends
    assert "came without weights" in import_model(model).source


def test_a_nodes_name_cannot_add_to_the_script():
    model = ModelBuilder()
    model.add("Neg", model.input("x", [2]), name="a\ntf.ones([1]);\u2028tf.ones([1]) /*")
    assert [call.op for call in load(*imported(model)).steps] == ["randomUniform", "neg"]


def test_a_small_model_goes_in_a_link_with_every_bit():
    values = np.float32([0.1, -0.0, 1e-45, 3.4028235e38, np.nan, -np.inf, *RAMP.ravel() / 7])
    repro, _ = imported(passing_on([18]), {"x": values})
    assert (
        reference_outputs(decode_link(link_or_none(repro)), {})["y"].tobytes() == values.tobytes()
    )


def test_a_large_model_goes_in_a_saved_file_and_not_in_a_link(tmp_path):
    large = (dilated_network(side=50), {"image": np.ones((50, 50, 3), np.float32)})
    repro, inputs = imported(*large)
    assert link_or_none(repro) is None
    with pytest.raises(InvalidInputError, match="Open the model or the saved repro again"):
        load(repro)
    (file := tmp_path / "repro.json").write_text(dump_repro(repro, inputs))
    job = PLAIN.job(str(file))
    np.testing.assert_equal(reference_outputs(job.repro, job.inputs), outputs(*large))


def test_a_version_1_saved_model_opens_with_its_tensors_and_names():
    job = PLAIN.job(str(Path(__file__).parents[1] / "fixtures/model-v1.json"))
    np.testing.assert_equal(reference_outputs(job.repro, job.inputs), {"scores": [-0.5, -1]})
    assert "net/Select" in load(job.repro, job.inputs).names.values()


def test_layers_can_be_deleted_from_the_script():
    repro, inputs = imported(dilated_network(side=50), {"image": np.ones((50, 50, 3), np.float32)})
    shortened = "\n".join(repro.source.splitlines()[:5])
    graph = load(Repro(shortened), inputs)
    assert graph.names[graph.steps[-1].results[0].id] == "stem/Relu6"
