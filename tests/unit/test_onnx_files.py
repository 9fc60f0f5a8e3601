"""Reading, keeping and refusing the files of an ONNX model."""

import io
import re
import zipfile

import numpy as np
import onnx
import pytest

from playground.core.errors import InvalidInputError
from playground.desktop.cli.models import model_in_file, model_in_folder
from playground.formats.inputs import FileKind, identify
from playground.sources.onnx import model as reading
from playground.sources.onnx.tensors import is_numeric, read_tensor, tensor_proto
from playground.sources.opening import read_any
from playground.tensor.onnx.elements import ELEMENTS
from tests.oracle.onnx_models import (
    opened,
    written,
)
from tests.oracle.onnx_samples import DATA, DENSE, with_external


def edited(change):
    model = onnx.load_from_string(DATA)
    change(model)
    return model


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
