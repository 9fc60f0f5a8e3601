"""`playground capture`, the matrix and `--gpu`, as a user types them."""

import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from playground.desktop.cli import main
from playground.desktop.cli.suite import Suite
from playground.desktop.driver.app import GIVE_UP_SECONDS
from playground.desktop.driver.chromium import launch_options
from tests.browser.captured import NETWORK, small_app

# tf.js writes the size of this tensor into a shader.
WIDE = "const y = tf.ones([1, 70000]).split(2, 1)[0].tile([2, 1]).abs();\ny.data();"


def playground(capsys, *arguments):
    """In a thread, since the page tests' Playwright holds this one's event loop."""
    with ThreadPoolExecutor(1) as thread:
        status = thread.submit(main, list(map(str, arguments))).result()
    return status, *capsys.readouterr()


def test_an_app_is_captured_and_then_guarded_on_every_device(capsys, tmp_path):
    page, file = small_app(tmp_path, WIDE), tmp_path / "app.capture"
    status, output, _ = playground(capsys, "capture", page, "-o", file, "--json")
    result = json.loads(output)
    assert (status, result["verdict"], result["engine"]) == (0, "match", "tfjs@4.22.0")
    assert {(step["file"].rpartition("/")[2], step["line"]) for step in result["steps"]} == {
        ("app.js", 1)
    }

    devices = "native,galaxy-s5,no-float-render"
    status, output, table = playground(capsys, "run", file, "--device", devices, "--json")
    verdicts = {each["device"]: each["verdict"] for each in map(json.loads, output.splitlines())}
    assert verdicts == {"native": "match", "galaxy-s5": "compile-error", "no-float-render": "limit"}
    assert status == 1
    assert ["galaxy-s5", "compile-error"] in [line.split() for line in table.splitlines()]
    assert "tfjs@4.22.0 cannot start on no-float-render" in table


@pytest.mark.long
def test_a_device_from_all_that_cannot_start_is_no_failure(capsys, tmp_path):
    (tmp_path / "a.js").write_text("const y = tf.range(0, 8).neg();")
    options = "--engine", "own,tfjs@4.22.0", "--device", "all"
    status, output, _ = playground(capsys, "run", tmp_path / "a.js", *options)
    assert status == 0, output
    assert "a.js (own, pixel-2): match" in output
    assert "Not run: tfjs@4.22.0 cannot start on no-float-render." in output


@pytest.mark.long
def test_the_fixture_captures_and_says_why_nothing_ran(tmp_path):
    suite = Suite(["--engine", "own", "--device", "pixel-2"], tmp_path)
    try:
        result = suite.capture(small_app(tmp_path / "app"))
        broken = suite.capture(small_app(tmp_path / "app", "missing()"), "--timeout", "2")
    finally:
        suite.close()
    assert (result["verdict"], result["device"]) == ("match", "pixel-2")
    assert broken["verdict"] == "invalid"
    assert "missing is not defined" in broken["findings"][-1]["message"]


@pytest.mark.long
def test_an_app_is_captured_in_a_running_browser(capsys, tmp_path, browser):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    phone = browser.browser_type.launch(**launch_options(args=[f"--remote-debugging-port={port}"]))
    options = "-o", tmp_path / "app.capture", "--json", "--connect", f"http://127.0.0.1:{port}"
    try:
        status, output, _ = playground(capsys, "capture", small_app(tmp_path), *options)
        assert phone.is_connected()
    finally:
        phone.close()
    assert status == 0, output
    assert "conv2d" in [step["op"] for step in json.loads(output)["steps"]]


@pytest.mark.long
def test_a_headed_capture_waits_for_someone_to_start_the_app(tmp_path):
    late = f"setTimeout(() => {{ {NETWORK} }}, {1000 * (GIVE_UP_SECONDS + 2)});"
    command = ["capture", small_app(tmp_path, late), "-o", tmp_path / "a", "--json", "--headed"]
    output = subprocess.check_output(
        ["xvfb-run", "--auto-servernum", sys.executable, "-m", "playground", *command]
    )
    assert "conv2d" in [step["op"] for step in json.loads(output)["steps"]]


def test_gpu_refuses_a_software_renderer(capsys, tmp_path):
    (tmp_path / "a.js").write_text("tf.scalar(1);")
    software = "--browser-arg=--use-angle=swiftshader"
    status, _, errors = playground(capsys, "run", tmp_path / "a.js", "--gpu", software)
    assert status == 3
    assert "has no GPU" in errors
