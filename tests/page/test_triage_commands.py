"""`playground triage`, `hunt` and `export`, and the pytest fixture, each in a process."""

import json
import math
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from playground.desktop.driver.chromium import launch_options
from playground.formats.link import decode_link, encode_link
from playground.gpu.profiles import builtin
from playground.sources.script import parse
from playground.tools.triage.samples import SAMPLES

CHECKOUT = Path(__file__).parents[2]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(CHECKOUT)}
RELU = "const y = tf.relu(tf.tensor([3, -Infinity]));"
ON_TFJS = ("--engine", "tfjs@4.22.0")


def start(*arguments, folder=None):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, **pipes)


def finish(process):
    output, errors = process.communicate(timeout=7200)
    assert "Traceback" not in errors
    return process.returncode, output, errors


def objects(*arguments):
    status, output, _ = finish(start("playground", *arguments, "--json"))
    return status, [json.loads(line) for line in output.splitlines()]


@pytest.fixture
def relu(tmp_path):
    (tmp_path / "relu.js").write_text(RELU)
    return tmp_path / "relu.js"


@pytest.fixture
def playwright_server(tmp_path):
    """The address of a second browser, which speaks Playwright's protocol."""
    options = launch_options()
    config = {"executablePath": options["executable_path"], "args": options["args"]}
    (tmp_path / "server.json").write_text(json.dumps({**config, "host": "127.0.0.1"}))
    command = ["playwright", "launch-server", "--browser=chromium", "--config=server.json"]
    server = subprocess.Popen(
        [sys.executable, "-m", *command],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    with server:
        yield server.stdout.readline().strip()
        os.killpg(server.pid, signal.SIGTERM)


@pytest.mark.long
def test_an_interrupted_triage_prints_the_best_so_far(relu):
    process = start("playground", "triage", relu, *ON_TFJS, "--json")
    next(line for line in process.stderr if line.startswith("Trying"))
    process.send_signal(signal.SIGINT)
    status, output, _ = finish(process)
    found = json.loads(output)
    assert (status, found["verdict"], found["complete"]) == (130, "mismatch", False)
    assert "tf.tensor([-Infinity], [1])" in found["smallest"]
    assert "-Infinity" not in found["nearest_passing"]
    assert decode_link(found["smallest_link"]).source == found["smallest"]


@pytest.mark.long
def test_a_shard_of_a_hunt_runs_in_a_remote_browser(playwright_server):
    options = ["--ops", "maxPoolWithArgmax", "--cases", "6", "--shard", "2/3", *ON_TFJS]
    status, (fault,) = objects("hunt", *options, "--connect", playwright_server)
    assert (status, fault["cases"], fault["verdict"]) == (1, [1, 4], "mismatch")
    assert "tf.maxPoolWithArgmax(" in fault["smallest"]
    assert (fault["workarounds"], fault["fixed_in"]) == ([], None)


@pytest.mark.long
def test_the_pytest_export_fails_while_the_repro_does(relu, tmp_path):
    for name, options in (("test_tfjs.py", ON_TFJS), ("test_own.py", ())):
        exporting = start(
            "playground", "export", relu, "--to=pytest", "-o", tmp_path / name, *options
        )
        assert finish(exporting)[0] == 0
    status, output, _ = finish(start("pytest", "-rA", folder=tmp_path))
    assert status == 1
    assert "PASSED test_own.py" in output
    assert "FAILED test_tfjs.py" in output
    assert "mismatch: y = relu" in output
    assert "pip install pytest PATH/TO/THE/CLONE" in (tmp_path / "test_own.py").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["hunt", "--shard", "3/2"], "is not I/N"),
        (["hunt", "--ops", "conv2"], "Did you mean conv2d?"),
        (["export", "absent.js", "--to", "issue", "-o", "-"], "absent.js"),
        (["triage", "absent.js"], "absent.js"),
    ],
)
def test_bad_input_is_status_2(arguments, cause):
    status, output, errors = finish(start("playground", *arguments))
    assert status == 2
    assert cause in output + errors


def triaged(name):
    status, (found,) = objects("triage", encode_link(SAMPLES[name]), "--timeout", "900")
    assert (status, found["complete"]) == (1, True)
    assert found["runs"] < 70
    return found


def input_shapes(script):
    return [tensor.shape for tensor in parse(script).steps[-1].inputs]


@pytest.mark.long
def test_a_split_is_shrunk_to_either_side_of_the_literal_limit():
    found = triaged("split")
    assert input_shapes(found["smallest"]) == [(1, 65536, 1)]
    assert input_shapes(found["nearest_passing"]) == [(1, 65535, 1)]
    assert (found["workarounds"], found["shim"]["emulated"]) == ([], True)


@pytest.mark.long
def test_a_large_depthwise_is_shrunk_worked_around_and_dated():
    found = triaged("depthwise")
    assert sum(map(math.prod, input_shapes(found["smallest"]))) <= 100
    assert found["workarounds"][0] == {"WEBGL_PACK_DEPTHWISECONV": False}
    assert (found["came_in"], found["fixed_in"]) == ("3.4.0", "3.9.0")


@pytest.mark.long
def test_a_colliding_pair_is_dug_out_of_twenty_other_steps():
    found = triaged("colliding pair")
    ops = [call.op for call in parse(found["smallest"]).steps]
    assert ops == ["tensor", "reshape", "abs", "reshape", "abs"]


@pytest.mark.long
def test_the_bug_report_has_all_that_a_maintainer_needs():
    script = CHECKOUT / "tests/cases/core-depthwise-dilation4-small.js"
    options = ["--engine", "tfjs@3.8.0", "--timeout", "600", "--to", "issue", "-o", "-"]
    status, report, _ = finish(start("playground", "export", script, *options))
    assert status == 0
    for part in ("SwiftShader", "| [0, 0, 0, 0] |", "`WEBGL_PACK_DEPTHWISECONV=false`", "'#v1."):
        assert part in report


@pytest.mark.long
def test_a_hunt_on_3_7_0_finds_the_depthwise_fault():
    _, faults = objects("hunt", "--engine", "tfjs@3.7.0", "--cases", "2000")
    depthwise = [fault for fault in faults if "depthwiseConv2d" in fault["smallest"]]
    assert any(
        fault["verdict"] == "compile-error"
        and {"WEBGL_PACK_DEPTHWISECONV": False} in fault["workarounds"]
        for fault in depthwise
    )


@pytest.mark.long
def test_a_hunt_on_4_22_0_finds_faults_that_its_cpu_backend_lacks():
    _, faults = objects("hunt", *ON_TFJS, "--cases", "2000")
    assert sum(fault["cpu_verdict"] == "match" for fault in faults) >= 5


@pytest.mark.long
@pytest.mark.parametrize("device", builtin())
def test_a_hunt_on_the_own_engine_finds_nothing(device):
    assert objects("hunt", "--device", device, "--cases", "2000") == (0, [])
