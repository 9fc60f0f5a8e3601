"""The `playground` command, installed from a wheel and run outside the checkout."""

import json
import os
import signal
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from playground.app.ui.gallery import examples
from playground.core.repro import Repro
from playground.desktop.driver.chromium import launch_options
from playground.formats.link import decode_link, encode_link

CHECKOUT = Path(__file__).parents[2]
CASES = CHECKOUT / "tests/cases"
CORE = [c for c in json.loads((CASES / "index.json").read_text()) if c["name"].startswith("core-")]


class Install:
    def __init__(self, folder):
        pip = [sys.executable, "-m", "pip", "--quiet"]
        offline = ["--no-deps", "--no-index"]
        wheel = [*pip, "wheel", *offline, "--no-build-isolation", "-w", folder, CHECKOUT]
        subprocess.run(wheel, check=True)
        library = folder / "library"
        subprocess.run(
            [*pip, "install", *offline, "-t", library, *folder.glob("*.whl")], check=True
        )
        self._program = library / "bin/playground"
        self._environment = {**os.environ, "PYTHONPATH": str(library)}

    def start(self, folder, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            [self._program, *arguments], cwd=folder, env=self._environment, **pipes, **options
        )

    def call(self, folder, *arguments):
        process = self.start(folder, *arguments)
        output, errors = process.communicate(timeout=900)
        return process.returncode, output, errors

    def run(self, folder, *arguments):
        status, output, errors = self.call(folder, "run", "--json", *arguments)
        assert "Traceback" not in errors
        return status, [json.loads(line) for line in output.splitlines()]


@pytest.fixture(scope="module")
def playground(tmp_path_factory):
    return Install(tmp_path_factory.mktemp("install"))


@pytest.fixture(scope="module")
def gallery(playground, tmp_path_factory):
    """Each example's result, and the folder of its whole outputs."""
    folder = tmp_path_factory.mktemp("gallery")
    links = [encode_link(example.repro) for example in examples()]
    _, results = playground.run(folder, *links, "--save", "out", "--allow-code", "--timeout", "600")
    return [(result, folder / f"out/input-{n}") for n, result in enumerate(results, start=1)]


@pytest.mark.parametrize("index", range(len(examples())), ids=[e.title for e in examples()])
@pytest.mark.long
def test_an_example_gives_the_verdict_that_it_is_there_to_show(gallery, index):
    result, _ = gallery[index]
    assert result["verdict"] == examples()[index].verdict, result["message"]


@pytest.mark.parametrize("case", CORE, ids=lambda case: case["name"])
@pytest.mark.long
def test_a_core_case_is_in_the_gallery_and_gives_its_values(gallery, case):
    repro = Repro((CASES / f"{case['name']}.js").read_text())
    result, folder = gallery[[example.repro for example in examples()].index(repro)]
    expected = case["expected"]
    assert result["verdict"] == "match"
    assert result["draws"] > 0
    for side in ("gpu", "reference"):
        values = np.load(folder / f"y.{side}.npy").astype(np.float64)
        assert list(values.shape) == expected["shape"]
        assert values.sum() == pytest.approx(expected["sum"], rel=1e-6)
        assert np.abs(values).sum() == pytest.approx(expected["abs_sum"], rel=1e-6)
        assert result["outputs"]["y"][side] == values.ravel()[:10_000].tolist()
        if "values" in expected:
            assert values.ravel().tolist() == expected["values"]


def test_several_inputs_in_order_with_tensors_from_files(playground, tmp_path):
    start = "const y = tf.neg(x), grey = tf.sum(photo, 2);\n"
    (tmp_path / "a.js").write_text(start + "const z = tf.tensor1d([NaN, -Infinity]);")
    (tmp_path / "b.js").write_text(start, encoding="utf-16")
    (tmp_path / "c.js").write_text(start + "const z = tf.add(y, tf.ones([3]));")
    np.save(tmp_path / "x.npy", np.array([[1, 2], [3, 4]]).T)
    Image.new("RGB", (2, 1), (1, 2, 4)).save(tmp_path / "photo.png")
    sources = ["a.js", "absent.js", "b.js", "c.js"]
    tensors = ["--input", "x=x.npy", "--input", "photo=photo.png"]

    status, results = playground.run(tmp_path, *sources, *tensors, "--set", "layout=unpacked")

    assert status == 2
    assert [result["source"] for result in results] == sources
    assert [result["verdict"] for result in results] == ["match", "invalid", "match", "invalid"]
    a, absent, b, c = results
    assert (a["outputs"]["y"]["gpu"], a["outputs"]["y"]["dtype"]) == ([-1, -3, -2, -4], "int32")
    assert a["outputs"]["z"]["gpu"] == ["NaN", "-Infinity"]
    assert decode_link(a["link"]).options == {"layout": "unpacked"}
    assert "absent.js" in absent["message"]
    assert b["outputs"]["grey"]["gpu"] == [7, 7]
    assert c["position"]["line"] == 2


@pytest.mark.long
def test_small_inputs_overlap_and_give_what_they_would_alone(playground, tmp_path):
    small = [f"const y = tf.randomNormal([{n}, 3]).abs().sum(1);" for n in range(1, 7)]
    # An invalid input has the page to itself, so the one between two of them overlaps with none.
    alone = [script for each in small for script in (each, "tf.nothing(")]
    links = [encode_link(Repro(script)) for script in (*small, "tf.nothing(", *alone)]
    _, results = playground.run(tmp_path, *links)
    assert [result["verdict"] for result in results[:6]] == ["match"] * 6
    assert results[:6] == results[7::2]


@pytest.mark.long
def test_the_input_after_a_timeout_gets_a_fresh_page(playground, tmp_path):
    (tmp_path / "slow.js").write_text("const x = tf.ones([4000, 4000]);\nconst y = x.matMul(x);")
    (tmp_path / "quick.js").write_text("const y = tf.neg(tf.scalar(3));")
    status, (slow, quick) = playground.run(tmp_path, "slow.js", "quick.js", "--timeout", "6")
    assert (status, slow["verdict"], quick["verdict"]) == (1, "engine-error", "match")
    assert "timed out" in slow["message"]


@pytest.mark.long
def test_ctrl_c_ends_a_run_without_a_word(playground, tmp_path):
    (tmp_path / "a.js").write_text("const y = tf.randomNormal([9, 3]).abs().sum(1);")
    with playground.start(
        tmp_path, "run", "--json", *["a.js"] * 500, start_new_session=True
    ) as process:
        for _ in range(5):
            assert "match" in process.stdout.readline()
        # As a terminal does it, to the browser too.
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors.rpartition("Starting the page…\n")[2]) == (130, "")


@pytest.mark.long
def test_connects_to_a_running_browser_and_takes_a_tfjs_file(playground, browser, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]
    remote = browser.browser_type.launch(**launch_options(args=[f"--remote-debugging-port={port}"]))
    build = CHECKOUT / "node_modules/@tensorflow/tfjs/dist/tf.min.js"
    link = encode_link(Repro("const y = tf.neg(tf.range(1, 3));"))
    try:
        options = ["--connect", f"http://127.0.0.1:{port}", "--engine", f"tfjs@{build}"]
        status, (result,) = playground.run(tmp_path, link, *options)
        assert remote.is_connected()
    finally:
        remote.close()
    assert (status, result["outputs"]["y"]["gpu"], result["link"]) == (0, [-1, -2], None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--browser", "./absent"], "No browser"), (["--browser-arg", "--disable-3d-apis"], "WebGL")],
)
def test_no_browser_or_no_webgl_is_status_3(playground, tmp_path, options, cause):
    link = encode_link(Repro("const y = tf.neg(tf.scalar(1));"))
    status, output, errors = playground.call(tmp_path, "run", link, *options)
    assert (status, output) == (3, "")
    assert cause in errors


def test_serve_and_build_give_the_same_site(playground, tmp_path):
    assert playground.call(tmp_path, "build", "site")[0] == 0
    with playground.start(tmp_path, "serve", "--port", "0") as server:
        try:
            address = server.stdout.readline().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with opener.open(address) as response:
                assert response.read() == (tmp_path / "site/index.html").read_bytes()
        finally:
            server.terminate()
