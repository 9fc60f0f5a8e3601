import json
import re
from pathlib import Path

import pytest

from playground.core.repro import Repro
from playground.run import run

PASTED = Path(__file__).parents[1] / "logs/pasted"
CASES = json.loads((PASTED / "index.json").read_text())
POST = (PASTED / "post-with-snippet.md").read_text()
SOUND = "const x = tf.tensor1d([1, 2]);\nconst y = x.square();"
BROKEN = re.search(r"(?s) +const features.*4\);", POST)[0]
LINK_FAILED = "Error: Failed to link vertex and fragment shaders.\n    at e.pad (app.js:2)"


@pytest.fixture
def report_on(host):
    return lambda text, **fields: host.run(run(Repro(text, **fields), host))


def words_of(report):
    return "\n".join([report.message, *(finding.message for finding in report.findings)])


def listed(report):
    return [(each.kind, each.line, each.verdict) for each in report.candidates]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_what_people_paste(report_on, case):
    report = report_on((PASTED / case["file"]).read_text())
    assert report.verdict in case["verdicts"], report.message
    assert re.search(case.get("says", ""), words_of(report))
    assert not re.search(case.get("never", "(?!)"), words_of(report))
    if "op" in case:
        assert case["op"] in report.first_divergence.call.op
        assert report.candidates[0].repro.engine == case["engine"]


def test_a_post_says_what_was_assumed_unless_the_user_chose(report_on):
    named = report_on(POST)
    assert named.first_divergence.call.position.line == 15
    assert "tf.js 3.7.0, which the post names" in words_of(named)
    chosen = report_on(POST, chosen=frozenset({"engine"}))
    assert chosen.verdict == "match"
    assert "you chose built-in WebGL" in words_of(chosen)


def test_each_candidate_gives_its_verdict_by_itself(host, report_on):
    report = report_on((PASTED / "thread-with-log.md").read_text())
    assert [kind for kind, _, _ in listed(report)] == ["log"] * 3
    assert report.device == "galaxy-s5"
    assert "rAow" not in words_of(report)
    for candidate in report.candidates:
        assert host.run(run(candidate.repro, host)).verdict == candidate.verdict


def test_of_a_working_and_a_failing_snippet_the_failing_one_is_shown(report_on):
    report = report_on(f"I use tfjs 3.7.0. Good:\n```\n{SOUND}\n```\nBad:\n```\n{BROKEN}\n```")
    assert listed(report) == [("snippet", 8, "compile-error"), ("snippet", 3, "match")]


def test_a_log_stands_in_only_for_a_snippet_that_cannot_run(report_on):
    post = "My code:\n\n{}\n\nMy console:\n\n" + LINK_FAILED
    assert report_on(post.format(SOUND)).outputs["y"].gpu.tolist() == [1, 4]
    report = report_on(post.format("const y = tf.ones([1 2]);"))
    assert listed(report) == [("log", 7, "compile-error"), ("snippet", 3, "invalid")]
    assert "Line 3" in words_of(report)


def test_a_typo_in_a_post_is_reported_at_its_place(report_on):
    report = report_on("Why does this fail?\n\n    const y = tf.ones([1 2]);\n\nThanks!")
    assert (report.verdict, report.position.line) == ("invalid", 3)


def test_what_cannot_be_had_is_replaced_and_the_message_says_so(report_on):
    report = report_on(f"I use tfjs 3.11.0 with WEBGL_NO_SUCH_FLAG=true.\n\n{SOUND}")
    assert report.verdict == "match"
    assert "3.11.0, which is not loaded, so 3.9.0 ran" in report.message
    assert "no flag WEBGL_NO_SUCH_FLAG" in report.message
    assert [each.repro.engine for each in report.candidates] == ["tfjs@3.9.0", "tfjs@3.11.0"]


def test_a_phone_that_printed_a_webgl_2_shader_has_webgl_2(report_on):
    listing = (PASTED.parent / "rank5-4.22.0.log").read_text()
    report = report_on(f"On my iPhone I get:\n\n{listing}")
    assert (report.verdict, report.device) == ("compile-error", "native")


def test_a_strangers_program_in_a_post_waits_for_consent(report_on):
    post = "My loop:\n\nlet y = tf.scalar(1);\nwhile (y.dataSync()[0] < 5) y = y.mul(2);"
    assert report_on(post).outputs["y"].gpu.tolist() == 8
    held = report_on(post, is_foreign=True)
    assert (held.verdict, held.findings[0].kind) == ("invalid", "needs-consent")
    assert held.candidates[0].repro.is_foreign


def test_a_fragment_of_an_app_gives_way_to_its_log(report_on):
    code = "const x = tf.ones([2]);\nconst y = model.predict(x);"
    report = report_on(f"My code:\n\n{code}\n\nMy console:\n\n{LINK_FAILED}")
    assert listed(report) == [("log", 8, "compile-error"), ("snippet", 3, "invalid")]


WEBGPU_FAULT = (PASTED.parents[1] / "backends/webgpu-transpose-onehot.js").read_text()


@pytest.mark.parametrize(
    ("words", "setting"),
    [
        ("While using WebGL my code works, with WebGPU it fails.", ""),
        ("Why is my tensor empty?", "import '@tensorflow/tfjs-backend-webgpu';"),
        ("I use tfjs 3.21.0, and get zeros on webgpu.", ""),
        ("I use tfjs 3.21.0, and get zeros.", "await tf.setBackend('webgpu');"),
    ],
)
def test_a_post_about_webgpu_runs_there(report_on, words, setting):
    report = report_on(f"{words}\n\n```js\n{setting}\n{WEBGPU_FAULT}\n```")
    assert (report.verdict, report.engine) == ("compile-error", "tfjs@4.22.0"), report.message
    assert listed(report)[0][2] == "compile-error"
    assert ("3.21.0" in words) == ("So it ran on tf.js 4.22.0" in report.message)


@pytest.mark.parametrize(
    "rest",
    [
        "",
        "```js\nimport * as ort from 'onnxruntime-web';\nnew ort.Tensor([1]);\n```",
        "```\nError: failed to call OrtRun(). Got invalid dimensions for input: x\n```",
    ],
)
def test_a_post_about_onnx_runtime_is_asked_for_its_model(report_on, rest):
    words = words_of(report_on(f"My model fails on onnxruntime-web 1.19.2.\n\n{rest}"))
    assert "give the .onnx file" in words
    assert "capture" not in words


WGSL = """struct Sizes { count : i32 };
@group(0) @binding(0) var<storage, read_write> result: array<f32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id : vec3<u32>) {
  result[id.x] = 1.0;
}"""


def test_a_wgsl_shader_is_compiled_as_wgsl(report_on):
    assert report_on(f"```wgsl\n{WGSL}\n```").verdict == "compiled"
    report = report_on(WGSL.replace("1.0", "id.x"))
    assert (report.verdict, report.findings[0].line) == ("compile-error", 5)
    assert report.pasted[0].language == "wgsl"
    part = report_on(WGSL.partition("@compute")[0])
    assert (part.verdict, "part of a WGSL shader" in part.message) == ("invalid", True)
