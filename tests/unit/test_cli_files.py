import argparse

import numpy as np
import pytest
from PIL import Image

from playground.core.errors import InvalidInputError
from playground.core.repro import Repro
from playground.desktop.cli import main, run
from playground.desktop.cli.files import FileNames, read_tensor, write_inside
from playground.desktop.cli.jobs import Configuration
from playground.formats.link import encode_link
from playground.formats.npy import dump_array
from playground.formats.saved import dump_repro


@pytest.mark.parametrize(
    ("stored", "read"), [(">f8", "float32"), ("f2", "float32"), ("u8", "int32"), ("?", "bool")]
)
def test_npy_of_any_width_and_order(tmp_path, stored, read):
    np.save(tmp_path / "x.npy", np.asfortranarray([[1, 1], [0, 1]], stored))
    tensor = read_tensor(str(tmp_path / "x.npy"))
    assert (tensor.dtype, tensor.ravel().tolist()) == (read, [1, 1, 0, 1])


@pytest.mark.parametrize("values", [[2**31], [1e300], [1j], ["text"], [None]])
def test_values_that_no_tensor_holds_are_refused(tmp_path, values):
    np.save(tmp_path / "x.npy", np.array(values))
    with pytest.raises(InvalidInputError, match=r"x\.npy"):
        read_tensor(str(tmp_path / "x.npy"))


@pytest.mark.parametrize(
    ("old", "new"), [(b"\n", b"\r\n"), (b"(2,)", b"(2,("), (b"(2,)", b"(3,)"), (b"(2,)", b"(1,)")]
)
def test_a_damaged_npy_is_refused(old, new):
    with pytest.raises(InvalidInputError, match=r"x\.npy"):
        read_tensor("x.npy", dump_array(np.zeros(2, np.float32)).replace(old, new))


@pytest.mark.parametrize(
    ("mode", "colour"), [("L", 128), ("I;16", 128 * 257), ("RGBA", (128, 128, 128, 255))]
)
def test_an_image_is_three_channels_from_0_to_255(tmp_path, mode, colour):
    Image.new(mode, (2, 1), colour).save(tmp_path / "x.png")
    assert read_tensor(str(tmp_path / "x.png")).tolist() == [[[128] * 3] * 2]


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


def test_a_repeated_option_keeps_its_last_value_and_warns(capsys):
    assert main(["run", "a.js", "--device", "first.json", "--device", "last.json"]) == 2
    warning, error = capsys.readouterr().err.splitlines()
    assert "--device is given more than once" in warning
    assert "last.json" in error
