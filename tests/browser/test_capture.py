import gzip
import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from playground.core.errors import InvalidInputError
from playground.desktop.cli.files import read_file
from playground.formats.capture import capture_repro, is_capture
from playground.formats.report_json import report_json
from playground.run import run
from playground.tools.captured_script import as_script
from playground.tools.triage import triage
from tests.browser import captured
from tests.browser.captured import capture_of, small_app

FIXTURES = Path(__file__).parents[1] / "fixtures"
PASSES = ("match", "precision")


def judge(host, data, **changes):
    return host.run(run(replace(capture_repro(data), **changes), host))


def kinds(report):
    return [finding.kind for finding in report.findings]


@pytest.fixture(scope="module")
def spoiled(host, tmp_path_factory):
    return capture_of(host, small_app(tmp_path_factory.mktemp("app"), above=captured.BAD_DRIVER))


def test_a_bad_drivers_kernel_is_named_and_does_not_fail_here(host, spoiled):
    report = judge(host, spoiled)
    place = report.first_divergence.call.position
    assert (report.verdict, report.first_divergence.call.op) == ("mismatch", "sigmoid")
    assert (Path(place.file).name, place.line) == ("app.js", 4)
    assert "exp(-1.0 * x)" in report.first_divergence.programs[-1].source
    assert "does not fail here" in report.message
    assert "device-only" in kinds(report)


@pytest.mark.parametrize("engine", ["own", "tfjs@4.22.0"])
def test_a_captures_steps_run_again_here(host, spoiled, engine):
    report = judge(host, spoiled, engine=engine, options={}, chosen=frozenset({"engine"}))
    assert report.verdict in PASSES, report.message
    assert [step.call.op for step in report.steps] == [
        step.call.op for step in judge(host, spoiled).steps
    ]


def test_a_capture_becomes_a_script_with_the_same_answer(host, spoiled):
    recorded = judge(host, spoiled)
    repro, inputs = as_script(capture_repro(spoiled), recorded.graph)
    report = host.run(run(repro, host, inputs=inputs))
    assert report.verdict in PASSES, report.message
    ((name, output),) = recorded.outputs.items()
    assert report.outputs[name].gpu == pytest.approx(output.reference, rel=1e-5)


def test_a_librarys_fault_fails_here_too(host, tmp_path):
    code = (Path(__file__).parents[1] / "cases/core-depthwise-dilation4-small.js").read_text()
    page = small_app(tmp_path, f"{code}\ny.print()", release="3.8.0")
    report = judge(host, capture_of(host, page))
    assert (report.verdict, report.engine) == ("mismatch", "tfjs@3.8.0")
    assert "reproduced" in kinds(report)


def test_a_capture_made_on_mesa_is_no_false_alarm(host, llvmpipe_host, tmp_path):
    report = judge(host, capture_of(llvmpipe_host, small_app(tmp_path)))
    assert report.verdict in PASSES, report.message
    assert "llvmpipe" in report.renderer
    assert {step.judged_by for step in report.steps} == {"reference"}


WHITE_VIDEO = """async () => {
  const canvas = Object.assign(document.createElement("canvas"), {width: 16, height: 16});
  const pen = Object.assign(canvas.getContext("2d"), {fillStyle: "white"});
  pen.fillRect(0, 0, 16, 16);
  const painting = setInterval(() => pen.fillRect(0, 0, 16, 16), 20);
  const recorder = new MediaRecorder(canvas.captureStream(), {mimeType: "video/webm"});
  await new Promise((resolve) => { recorder.onstart = resolve; recorder.start(); });
  setTimeout(() => recorder.stop(), 1000);
  const {data} = await new Promise((resolve) => { recorder.ondataavailable = resolve; });
  clearInterval(painting);
  return [...await data.bytes()];
}"""


@pytest.mark.parametrize("feed", ["white.png", pytest.param("white.webm", marks=pytest.mark.long)])
def test_a_camera_loop_stops_after_so_many_kernels(host, tmp_path, feed):
    code = """navigator.mediaDevices.getUserMedia({video: true}).then(async stream => {
      const video = document.createElement('video');
      Object.assign(video, {srcObject: stream, muted: true});
      await Promise.all([video.play(), tf.ready()]);
      for (;;) { await tf.browser.fromPixels(video).max().data(); await tf.nextFrame(); }
    });"""
    if feed.endswith(".png"):
        Image.new("RGB", (16, 16), "white").save(tmp_path / feed)
    else:
        (tmp_path / feed).write_bytes(bytes(host.evaluate(WHITE_VIDEO)))
    options = "--kernels", "6", "--camera", str(tmp_path / feed)
    report = judge(host, capture_of(host, small_app(tmp_path, code), *options))
    assert report.verdict in PASSES, report.message
    assert [step.call.op for step in report.steps] == ["browser.fromPixels", "max"] * 3
    assert report.steps[-1].results[0].gpu == 255
    assert "whatever the app ran later is not judged" in report.message


def test_a_page_that_ran_no_kernel_is_invalid(host, tmp_path):
    report = judge(host, capture_of(host, small_app(tmp_path, ""), "--timeout", "1"))
    assert report.verdict == "invalid"
    assert "--headed" in report.message


def test_an_old_releases_shaders_and_limits_are_judged(host, tmp_path):
    code = (Path(__file__).parents[1] / "cases/core-split-65536.js").read_text()
    page = small_app(tmp_path, code, release="0.13.5")
    report = judge(host, capture_of(host, page, "--device", "galaxy-s5"))
    assert (report.verdict, report.device) == ("compile-error", "galaxy-s5")
    assert {"int-literal", "not-recorded"} <= set(kinds(report))


@pytest.mark.parametrize(
    ("name", "verdicts", "op"),
    [("spoiled", ("mismatch",), "sigmoid"), ("nvidia", PASSES, None)],
)
def test_a_capture_of_version_1_still_opens(host, name, verdicts, op):
    result = report_json(judge(host, (FIXTURES / f"{name}-v1.capture").read_bytes()))
    assert result["verdict"] in verdicts, result["message"]
    assert (result["first_divergence"] or {}).get("op") == op
    assert {step["judged_by"] for step in result["steps"]} == {"reference"}


def rewritten(data, **fields):
    line, _, body = gzip.decompress(data).partition(b"\n")
    header = json.dumps(json.loads(line) | fields, separators=(",", ":"))
    return gzip.compress(header.encode() + b"\n" + body)


def test_a_capture_whose_recorder_failed_says_so(host):
    errors = ["a worker did not hand over its recording"]
    partial = rewritten((FIXTURES / "nvidia-v1.capture").read_bytes(), errors=errors)
    report = judge(host, partial)
    assert (errors[0] in report.message, "not-recorded" in kinds(report)) == (True, True)
    assert errors[0] in judge(host, rewritten(partial, recordings=[])).message


@pytest.mark.parametrize(("kernel", "engine"), [("backend.add", "1.7.4"), ("Add", "4.22.0")])
def test_a_hidden_release_is_told_by_its_kernels(kernel, engine):
    recordings = [7, {"steps": [7, {"call": {"kernel": kernel}, "layer": "backend.0"}]}]
    data = (FIXTURES / "nvidia-v1.capture").read_bytes()
    repro = capture_repro(rewritten(data, release=None, recordings=recordings))
    assert repro.engine == f"tfjs@{engine}"


def test_the_command_line_reads_a_capture_that_is_larger_than_any_other_file(tmp_path):
    """The default budget is 256 MB of values, and steps and shaders come on top of that."""
    file, size = tmp_path / "full.capture", 257 * 2**20
    file.write_bytes((FIXTURES / "nvidia-v1.capture").read_bytes())
    os.truncate(file, size)
    assert len(read_file(str(file))) == size


DAMAGES = {
    "its end is missing": lambda data: data[:-100],
    "bytes were changed": lambda data: data[:-6] + b"\0\0" + data[-4:],
    "newer version": lambda data: rewritten(data, version=2),
    "past the limit": lambda data: rewritten(data, sizes=[2**40]),
    "not as long as it says": lambda data: rewritten(data, sizes=[4]),
    "steps make no sense": lambda data: rewritten(data, recordings=[{"steps": [7]}]),
}


@pytest.mark.parametrize(("message", "damage"), DAMAGES.items())
def test_a_damaged_capture_is_refused(host, message, damage):
    data = damage((FIXTURES / "spoiled-v1.capture").read_bytes())
    assert is_capture(data)
    try:
        report = judge(host, data)
    except InvalidInputError as error:
        assert message in error.message
    else:
        assert report.verdict == "invalid"
        assert message in report.message


@pytest.mark.long
@pytest.mark.parametrize("library", captured.FACE_LIBRARIES)
def test_face_api_matches_with_every_kernel_judged(host, tmp_path, library):
    report = judge(host, capture_of(host, captured.face_app(tmp_path, library)))
    assert report.verdict in PASSES, report.message
    assert len(report.steps) > 140
    assert [step.message for step in report.steps if not step.judged_by] == []


@pytest.mark.long
@pytest.mark.parametrize("library", captured.FACE_LIBRARIES)
def test_triages_remedy_makes_face_api_work_on_an_old_phone(host, tmp_path, library):
    phone = "--device", "galaxy-s5"
    repro = capture_repro(capture_of(host, captured.face_app(tmp_path, library), *phone))
    found = host.run(triage(repro, host, seconds=240))
    assert found.report.verdict == "compile-error"
    assert "int-literal" in kinds(found.report)
    shim = next(remedy.code for remedy in found.remedies if remedy.kind == "shim")
    cured = captured.face_app(tmp_path, library, above=f"<script>{shim}</script>")
    report = judge(host, capture_of(host, cured, *phone))
    assert report.verdict in PASSES, report.message
    assert len(report.steps) > 140
