"""The manual's commands, run in a folder that has the files that they name."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys

import onnx.parser
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from playground.desktop.driver.chromium import launch_options
from playground.desktop.site import releases
from tests.browser.captured import small_app
from tests.docs.pages import CHECKOUT, blocks
from tests.oracle.models import dilated_network

LINES = [line for block in blocks("sh") for line in block.replace("\\\n", "").splitlines()]
COMMANDS = [shlex.split(line, comments=True) for line in LINES]
OURS = [command[1:] for command in COMMANDS if command[0] == "playground"]
# Of two equal options the later wins, so these shorten the work and leave the rest as written.
BRIEFLY = {
    "hunt": ["--cases", "2", "--timeout", "30"],
    "triage": ["--timeout", "30"],
    "bench": ["--only", "scaling"],
}
ONNX_MODEL = """
<ir_version: 8, opset_import: ["": 17]>
pooling (float[1, 3, height, width] image) => (float[1, 3, ?, ?] pooled) {
    pooled = MaxPool <kernel_shape = [2, 2]> (image)
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    shutil.copytree(CHECKOUT / "tests/cases", folder / "tests/cases")
    shutil.copy(CHECKOUT / "tests/cases/core-depthwise-stride2.js", folder / "case.js")
    for place in "dist", "node_modules/@tensorflow/tfjs/dist":
        (folder / place).mkdir(parents=True)
        shutil.copy(releases.fetch("4.22.0"), folder / place)
    small_app(folder / "app")
    dilated_network().save(folder / "detector")
    shutil.make_archive(folder / "detector", "zip", folder / "detector")
    onnx.save(onnx.parser.parse_model(ONNX_MODEL), folder / "model.onnx")
    Image.linear_gradient("L").save(folder / "street.jpg")
    return folder


@pytest.fixture
def phone_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with sync_playwright() as playwright:
        playwright.chromium.launch(**launch_options(args=[f"--remote-debugging-port={port}"]))
        yield port


def python(folder, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(CHECKOUT)}
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600
    )


def test_the_other_commands_set_up_or_run_these_tests():
    assert {command[0] for command in COMMANDS} == {"playground", "python3", "uv", "adb"}


def first_of_each_kind():
    """Each command starts a browser and Python, so the other examples of it are long."""
    seen = {"bench", "capture", "export", "hunt", "run", "triage"}
    for arguments in OURS:
        marks = pytest.mark.long if arguments[0] in seen else ()
        yield pytest.param(arguments, id=" ".join(arguments), marks=marks)
        seen.add(arguments[0])


@pytest.mark.parametrize("arguments", list(first_of_each_kind()))
def test_a_command(folder, arguments, request):
    if "--connect" in arguments:
        port = request.getfixturevalue("phone_port")
        arguments = [word.replace(":9222", f":{port}") for word in arguments]
    done = python(folder, "playground", *arguments, *BRIEFLY.get(arguments[0], []))
    may_find_a_fault = any(word.startswith(("tfjs@", "galaxy")) for word in arguments)
    assert done.returncode in ((0, 1) if may_find_a_fault else (0,)), done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    assert "engine-error" not in done.stdout


def test_the_readme_shows_the_real_answer(folder):
    (folder / "fault.js").write_text(*blocks("js", "README.md"))
    command, _, answer = blocks("console", "README.md")[0].partition("\n")
    printed = python(folder, *shlex.split(command.removeprefix("$ "))).stdout
    # The README wraps a line that would otherwise need scrolling.
    assert printed.split() == answer.split()


def test_the_scripts_match(folder):
    scripts = [folder / f"script{number}.js" for number in range(len(blocks("js")))]
    for script, text in zip(scripts, blocks("js"), strict=True):
        script.write_text(text)
    output = python(folder, "playground", "run", "--json", *scripts).stdout
    assert [json.loads(line)["verdict"] for line in output.splitlines()] == ["match"] * len(scripts)


@pytest.mark.long
def test_the_regression_suite_passes_and_fails_with_its_repros(folder):
    (folder / "repros").mkdir()
    for name in "isnan.js", "matmul-dirty-padding-stock.js":
        shutil.copy(folder / "tests/cases" / name, folder / "repros")
    (folder / "test_repros.py").write_text(*blocks("python", "triage.md"))
    done = python(folder, "pytest", "-p", "playground.pytest_plugin", "test_repros.py")
    assert "1 failed, 1 passed" in done.stdout
    assert "FAILED test_repros.py::test_repro[matmul-dirty-padding-stock.js]" in done.stdout
