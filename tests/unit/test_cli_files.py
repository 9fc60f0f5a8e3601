import argparse
import errno
import gzip
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from playground.core.errors import InvalidInputError, PastLimitError
from playground.core.repro import Repro, ShaderEdit
from playground.core.resources import PACKAGE
from playground.desktop.cli import main, run
from playground.desktop.cli.files import FileNames, write_file, write_inside
from playground.desktop.cli.images import read_images
from playground.desktop.cli.jobs import Configuration
from playground.desktop.cli.suite import Suite
from playground.desktop.driver.browser import NoBrowserError
from playground.desktop.site.cache import SETTING, cached
from playground.desktop.site.tools import BuildError
from playground.formats.link import encode_link
from playground.formats.npy import dump_array, read_npy
from playground.formats.saved import dump_repro


@pytest.mark.parametrize(
    ("stored", "read"), [(">f8", "float32"), ("f2", "float32"), ("u8", "int32"), ("?", "bool")]
)
def test_npy_of_any_width_and_order(tmp_path, stored, read):
    np.save(tmp_path / "x.npy", np.asfortranarray([[1, 1], [0, 1]], stored))
    tensor = read_npy("x.npy", (tmp_path / "x.npy").read_bytes())
    assert (tensor.dtype, tensor.ravel().tolist()) == (read, [1, 1, 0, 1])


@pytest.mark.parametrize("values", [[2**31], [1e300], [1j], ["text"], [None]])
def test_values_that_no_tensor_holds_are_refused(tmp_path, values):
    np.save(tmp_path / "x.npy", np.array(values))
    with pytest.raises(InvalidInputError, match=r"x\.npy"):
        read_npy("x.npy", (tmp_path / "x.npy").read_bytes())


@pytest.mark.parametrize(
    ("old", "new"), [(b"\n", b"\r\n"), (b"(2,)", b"(2,("), (b"(2,)", b"(3,)"), (b"(2,)", b"(1,)")]
)
def test_a_damaged_npy_is_refused(old, new):
    with pytest.raises(InvalidInputError, match=r"x\.npy"):
        read_npy("x.npy", dump_array(np.zeros(2, np.float32)).replace(old, new))


@pytest.mark.parametrize("shape", [(2**40,), (10**30, 10**30), (0, 10**30)])
def test_a_huge_npy_is_refused_by_its_header(shape):
    header = io.BytesIO()
    fields = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    with pytest.raises(PastLimitError, match=r"x\.npy has shape"):
        read_npy("x.npy", header.getvalue())


@pytest.mark.parametrize(
    "data",
    [
        b"P5 2 1 255\n\x80\xff",
        b"P5 2 1 65535\n\x80\x80\xff\xff",
        b"P2\n# scanned\n2 1\n1023\n514 1023\n",
        b"P6 2 1 65535\n" + b"\x80\x80" * 3 + b"\xff\xff" * 3,
    ],
)
def test_a_netpbm_image_of_any_depth_is_scaled_to_255(data):
    assert read_images({"x": data}, None)["x"].tolist() == [[[128] * 3, [255] * 3]]


def test_an_image_that_eight_bits_cannot_hold_is_refused():
    Image.new("F", (2, 1), 1000.5).save(tiff := io.BytesIO(), "TIFF")
    with pytest.raises(InvalidInputError, match=r"Save it as \.npy"):
        read_images({"x.tif": tiff.getvalue()}, None)


def test_saved_names_are_distinct_and_stay_in_their_folder():
    wanted = ["a/b", "a_b", "A_B", "..", "../x", "parts[0]"]
    names = FileNames()
    assert list(map(names.claim, wanted)) == ["a_b", "a_b-2", "A_B-3", "_", ".._x", "parts[0]"]


def test_saving_does_not_follow_a_link_out_of_the_folder(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/case").symlink_to(tmp_path)
    with pytest.raises(InvalidInputError, match="leads out"):
        write_inside(tmp_path / "out", tmp_path / "out/case/y.npy", b"")
    assert not (tmp_path / "y.npy").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set", "webgl"], "KEY=VALUE"),
        (["--input", "x"], "NAME=FILE"),
        (["--device", "absent.json"], "Cannot read absent.json"),
        (["--engine", "tfjs@latest"], "exact version"),
    ],
)
def test_a_bad_option_is_status_2(capsys, options, cause):
    assert main(["run", "a.js", *options]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "playground run script.js"),
        ("run https://example.org/issues/952#comment-1", "Nothing is downloaded"),
        ("run absent#1.js", "Cannot read absent#1.js"),
        ("run absent.js --range -1..1", "Cannot read absent.js"),
        ("run folder", "holds no model"),
        ("run a.html --save a.html/x", "Cannot use a.html/x: Not a directory."),
        ("run a.html --input x=list.json", "--input takes a .npy file"),
        ("export list.js --to pytest -o - --engine own,tfjs@4.22.0", "Only `run` takes several"),
        ("capture a.html -o ./a.html", "would overwrite the input"),
        ("capture a.html -o folder", "is a folder"),
        ("export list.js --to pytest -o list.js", "would overwrite the input"),
    ],
)
def test_a_slip_is_named_before_any_browser_starts(capsys, monkeypatch, tmp_path, words, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLAYGROUND_BROWSER", "absent")
    Path("folder").mkdir()
    for name, text in {"a.html": "<p>", "list.json": "[1]", "list.js": "tf.ones([1])"}.items():
        Path(name).write_text(text)
    assert main(words.split()) == 2
    assert cause in "".join(capsys.readouterr())


def test_build_keeps_someone_elses_page(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    assert main(["build", str(tmp_path)]) == 2
    assert (tmp_path / "index.html").read_text() == "mine"


def job_for(*argv):
    parser = argparse.ArgumentParser()
    run.configure(parser)
    arguments = parser.parse_args(map(str, argv))
    return Configuration.read(arguments).job(arguments.inputs[0])


def test_only_a_plain_file_is_trusted_and_has_a_folder(tmp_path):
    (tmp_path / "a.js").write_text("fetch('x')")
    (tmp_path / "a.json").write_text(dump_repro(Repro("fetch('x')")))
    jobs = [
        job_for(tmp_path / "a.js"),
        job_for(tmp_path / "a.json"),
        job_for(tmp_path / "a.json", "--allow-code"),
    ]
    assert [(job.repro.is_foreign, job.folder) for job in jobs] == [
        (False, tmp_path),
        (True, None),
        (False, None),
    ]


def test_max_drift_wins_over_a_link():
    link = encode_link(Repro("tf.ones([1])", max_drift=0.5))
    assert job_for(link).repro.max_drift == 0.5
    assert job_for(link, "--max-drift", 0).repro.max_drift == 0


def test_what_an_option_leaves_out_gets_a_warning(capsys, tmp_path):
    link = encode_link(Repro("x.neg()", edits=(ShaderEdit(1, 0, ""),)))
    (image := tmp_path / "x.pgm").write_bytes(b"P5 1 1 255\n\x80")
    assert job_for(link, "--engine", "own", "--input", f"x={image}").repro.edits
    assert not capsys.readouterr().err
    job_for(link, "--engine", "tfjs@4.22.0", "--input", f"x={image}", "--range", "0..1")
    ranged, unedited = capsys.readouterr().err.splitlines()
    assert "from 0 to 255" in ranged
    assert "runs without them" in unedited


def test_the_fixture_heeds_a_browser_that_one_call_names(tmp_path):
    suite = Suite(["--browser-arg", "--mute-audio"], tmp_path)
    try:
        with pytest.raises(NoBrowserError, match="absent-browser"):
            suite.run(encode_link(Repro("tf.ones([1])")), "--browser", "absent-browser")
    finally:
        suite.close()


def test_the_fixture_warns_of_a_pass_without_the_repros_edit(monkeypatch, tmp_path):
    result = {"verdict": "match", "findings": [{"kind": "unused-edit", "message": "Set aside."}]}
    monkeypatch.setattr(Suite, "run", lambda *_: result)
    with pytest.warns(UserWarning, match="Set aside"):
        assert Suite([], tmp_path).check("a.json") == result


def test_a_repeated_option_keeps_its_last_value_and_warns(capsys):
    assert main(["run", "a.js", "--device", "first.json", "--device", "last.json"]) == 2
    warning, error = capsys.readouterr().err.splitlines()
    assert "--device is given more than once" in warning
    assert "last.json" in error


def test_own_and_native_win_over_a_post_only_when_they_are_given():
    post = Path(__file__).parents[1] / "logs/pasted/post-with-snippet.md"
    assert job_for(post).repro.chosen == set()
    assert job_for(post, "--engine", "own", "--device", "native").repro.chosen == {
        "engine",
        "device",
    }


MANIFEST = [{"paths": ["a.bin"], "weights": [{"name": "w", "shape": [1], "dtype": "float32"}]}]
STRANGERS = {
    "model.tar.gz": (gzip.compress(b"x" * 600), "gzip archive"),
    "logo.svg": (b'<?xml version="1.0"?>\n<!-- a -->\n<svg><script>a()</script></svg>', "an SVG"),
    "empty.js": (b"", "is empty"),
    "blank.js": (b"\xef\xbb\xbf\r\n", "is empty"),
    "metadata.json": (b'{"modelName": "m", "labels": ["cat"]}', "metadata, not the model"),
    "package.json": (b'{"name": "app", "dependencies": {}}', "JSON data"),
    "result.json": (b'{"source": "a.js", "verdict": "match"}', "so it is no repro"),
    "arrays.npz": (b"PK\3\4", "archive of arrays"),
    "manifest.json": (json.dumps(MANIFEST).encode(), "weights manifest"),
    "replay.html": ((PACKAGE / "tools/exports/replay.html").read_bytes(), "a replay"),
    "page.html": ((PACKAGE / "tools/exports/standalone.html").read_bytes(), "exported"),
    "model.json": (b"<!DOCTYPE html><html><h1>404</h1></html>", "a web page"),
    "group1-shard1of1.bin": (b"\0\0\x80?", "a shard"),
    "photo.png": (b"\x89PNG\r\n", "--input"),
    "phone.json": (b'{"max_texture_size": 4096}', "--device"),
    "huge.log": (b"ERROR: 0:1: syntax error\n" * 100_000, "past the limit of 2 MB"),
}


@pytest.mark.parametrize("name", STRANGERS)
def test_a_file_that_is_no_input_is_called_what_it_is(tmp_path, name):
    data, words = STRANGERS[name]
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InvalidInputError, match=words):
        job_for(tmp_path / name)


def test_a_full_disk_keeps_the_old_file_and_names_it(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "y.npy").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InvalidInputError, match=r"y\.npy: No space left"):
        write_file(tmp_path / "y.npy", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_read_only_cache_serves_what_it_has(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setenv(SETTING, str(tmp_path))
    warm = cached("shelf", ["a"], lambda folder: None)
    monkeypatch.setattr(os, "utime", refuse)
    monkeypatch.setattr(Path, "mkdir", refuse)
    assert cached("shelf", ["a"], refuse) == warm
    with pytest.raises(BuildError, match=SETTING):
        cached("shelf", ["b"], refuse)


@pytest.mark.parametrize(
    ("closed", "output"),
    [("<&- 2>&-", "input-1: invalid: Standard input is empty.\n"), ("<&- >&-", "")],
)
def test_closed_streams_give_no_traceback(closed, output):
    command = ["sh", "-c", f'"$0" -m playground run - {closed}', sys.executable]
    ended = subprocess.run(command, capture_output=True, text=True, cwd=PACKAGE.parent)
    assert (ended.returncode, ended.stdout, ended.stderr) == (2, output, "")


def test_a_models_folder_may_be_in_capitals_and_its_input_a_large_photo(tmp_path):
    shape = {"shape": {"dim": [{"size": size} for size in (1, 224, 224, 3)]}}
    nodes = [
        {"name": "x", "op": "Placeholder", "attr": {"dtype": {"type": "DT_FLOAT"}, "shape": shape}},
        {"name": "y", "op": "Square", "input": ["x"]},
    ]
    (tmp_path / "MODEL.JSON").write_text(json.dumps({"modelTopology": {"node": nodes}}))
    Image.new("L", (4032, 3024), 255).save(tmp_path / "photo.pgm")
    (tensor,) = job_for(tmp_path, "--input", f"x={tmp_path / 'photo.pgm'}").inputs.values()
    assert (tensor.shape, tensor.min()) == ((1, 224, 224, 3), 1)
