"""ONNX models on real releases of ONNX Runtime Web."""

from dataclasses import replace

import numpy as np
import onnx
import pytest

from playground.core.kinds import FindingKind
from playground.core.repro import Repro, ShaderEdit
from playground.desktop.site import releases
from playground.engines.ort.builds import ORT
from playground.formats.report_json import report_json
from playground.formats.settings import parse_setting
from playground.run import run
from tests.browser.page_host import PageHost
from tests.oracle.onnx_models import CASES as LISTED
from tests.oracle.onnx_models import (
    FOLDER,
    from_hub,
    onnxruntime_outputs,
    opened,
    opened_case,
    written,
)

CASES = {name.split("/")[0]: case for name, case in LISTED.items() if "fails_on" in case}
NEWEST = ORT.published[-1]
# Where a fault is hidden by exposing results: the node to blame, and what the fault needs.
HIDDEN = {
    "webgl-conv-two-activations": ("conv2", FindingKind.NEEDS_FUSION),
    "webgpu-conv-leakyrelu": ("conv", FindingKind.NEEDS_FUSION),
    "webgpu-reused-buffer": ("divide", FindingKind.NEEDS_REUSED_BUFFER),
    "native-conv-two-activations": ("conv2", FindingKind.NEEDS_FUSION),
}


def mount(host, files):
    for path, file in files.items():
        host.mount(f"/{path}", file)


@pytest.fixture(scope="module")
def host_with_older_releases():
    listed = {v for case in CASES.values() for v in (*case["fails_on"], *case["passes_on"])}
    with PageHost() as page_host:
        mount(page_host, releases.site_files(f"ort@{version}" for version in listed))
        yield page_host


def run_on(host, repro_and_inputs, version=NEWEST, changes=None, **options):
    repro, inputs = repro_and_inputs
    repro = replace(repro, engine=f"ort@{version}", options=options, **changes or {})
    return host.run(run(repro, host, inputs=inputs))


def run_case(host, name, version=NEWEST, changes=None, **options):
    words = CASES[name]["options"]
    given = (parse_setting(words[at + 1]) for at, word in enumerate(words) if word == "--set")
    return run_on(host, opened_case(CASES[name]["file"]), version, changes, **dict(given) | options)


def run_text(host, text, opset=13, **options):
    """Nodes are named after their results."""
    model = written(text, opset)
    model.opset_import.add(domain="com.microsoft", version=1)
    return run_on(host, opened(model), **options)


def on_each_release():
    """By release, since a frame is slow to start."""
    listed = ((v, name) for name, c in CASES.items() for v in (*c["fails_on"], *c["passes_on"]))
    for version, name in sorted(listed):
        yield pytest.param(name, version, marks=[] if version == NEWEST else pytest.mark.unshipped)


def kinds(report):
    return {finding.kind for finding in report.findings}


def nodes(report):
    return {step.name: step for step in report.steps if step.call.inputs}


@pytest.mark.parametrize(("name", "version"), list(on_each_release()))
def test_a_case_fails_at_its_node_until_it_is_fixed(request, name, version):
    host = request.getfixturevalue("host" if version == NEWEST else "host_with_older_releases")
    check = check_fault if version in CASES[name]["fails_on"] else check_pass
    check(run_case(host, name, version), name)


def check_fault(report, name):
    case = CASES[name]
    node, need = HIDDEN.get(name, (case.get("name"), None))
    assert report.verdict in case["verdicts"], report.message
    assert report.first_divergence.name == node
    assert kinds(report) & {kind for _, kind in HIDDEN.values()} == {need} - {None}
    if report.verdict == "compile-error":
        assert [bool(p.log) for p in report.first_divergence.programs if not p.ok] == [True]
        assert FindingKind.SHADER_ERROR in kinds(report)
        assert [step.name for step in report.steps if step.verdict and step.verdict.failed] == [
            node
        ]


def check_pass(report, name):
    assert report.verdict in ("match", "precision"), report.message
    assert FindingKind.ONLY_EXPOSED not in kinds(report)
    for output, expected in CASES[name]["expected"].items():
        given = report.outputs[output].gpu.ravel()
        np.testing.assert_allclose(given, expected["values"], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("build", ["native", pytest.param("jsep", marks=pytest.mark.long)])
def test_each_node_has_its_own_shaders(host, build):
    report = run_case(host, "native-conv-two-activations", build=build)
    steps = nodes(report)
    assert report.renderer.startswith("WebGPU")
    assert {program.language for program in report.programs} == {"wgsl"}
    texts = {name: "".join(p.source for p in step.programs) for name, step in steps.items()}
    assert "exp(" in texts["conv2"]
    assert "exp(" not in texts["conv1"]
    assert steps["negate"].draws == len(steps["negate"].programs) == 1


def test_nodes_that_fell_back_to_the_cpu_are_marked(host):
    report = run_case(host, "webgpu-reused-buffer")
    marked = {step["name"] for step in report_json(report)["steps"] if step["on_cpu"]}
    assert marked == {"from_zero", "column", "to_float"}
    assert FindingKind.CPU_FALLBACK in kinds(report)
    # The outputs are those of the model as it is, which exposing would have put right.
    assert report.outputs["angle"].drift > 0.1


def test_a_wrong_node_that_does_not_reach_the_outputs_is_only_noted(host):
    text = """g (float[8] x) => (float[8] y) <float three = {3.0}, float shift = {2.0}>
      { low = Sub(x, shift)  cube = Pow(low, three)  y = Abs(cube) }"""
    report = run_text(host, text)
    (finding,) = (each for each in report.findings if each.kind is FindingKind.ONLY_EXPOSED)
    assert (report.verdict, report.first_divergence) == ("match", None)
    assert report.steps[finding.step].name == "cube"


def test_an_op_that_the_provider_lacks_is_named(host):
    text = "g (float[8] x) => (float[8] y) { a = Relu(x)  b = Softplus(a)  c = Neg(b)  y = Abs(c) }"
    report = run_text(host, text)
    assert (report.verdict, report.first_divergence.name) == ("engine-error", "b")
    assert "cannot resolve operator 'Softplus'" in report.message
    assert FindingKind.NO_KERNEL in kinds(report)
    assert [step.verdict for step in nodes(report).values()] == [
        "match",
        "engine-error",
        None,
        None,
    ]


def test_float16_with_no_shader_f16_says_so(host):
    text = "g (float16[8] x) => (float16[8] y) { a = Mul(x, x)  y = Sqrt(a) }"
    for build in "jsep", "native":
        report = run_text(host, text, backend="webgpu", build=build)
        assert (report.verdict, report.first_divergence.name) == ("limit", "a"), report.message
        assert FindingKind.SHADER_F16 in kinds(report)
    assert run_text(host, text, backend="wasm").verdict in ("match", "precision")


def test_an_opaque_node_is_judged_against_the_wasm_provider(host):
    text = """g (float[3,3] x) => (float[3,3] y)
      { a = Neg(x)  b = com.microsoft.Inverse(a)  c = com.microsoft.Inverse(b)  y = Abs(c) }"""
    report = run_text(host, text, backend="webgpu")
    assert report.verdict == "match", report.message
    judges = [step.judged_by for step in nodes(report).values()]
    assert judges == ["reference", "cpu-backend", "cpu-backend", "reference"]
    on_wasm = run_text(host, text, backend="wasm")
    assert [step.verdict for step in nodes(on_wasm).values()] == ["match", None, None, "match"]


def test_a_node_with_many_right_answers_is_not_blamed(host):
    text = """g (float[40] x) => (float[9] y, float[40] coins) <int64[1] k = {9}>
      { top, places = TopK <sorted = 0> (x, k)  y = Neg(top)  coins = Bernoulli(x) }"""
    report = run_text(host, text, backend="webgpu", opset=15)
    assert [step.verdict for step in nodes(report).values()] == [None, "match", None]
    assert not report.verdict.failed, report.message


def test_a_node_that_only_gives_random_numbers_their_shape_is_judged_too(host):
    text = """g (float[8] x) => (float[8] y)
      { like = Abs(x)  noise = RandomNormalLike(like)  sum = Add(x, noise)  y = Neg(sum) }"""
    report = run_text(host, text, backend="wasm")
    assert [step.verdict for step in nodes(report).values()] == ["match"] * 3, report.message


@pytest.mark.long
def test_an_op_that_only_webgpu_has_runs_unjudged(host):
    text = """g (float[1,2,320] x, float[320] bias) => (float[1,2,320] y)
      { a = com.microsoft.BiasAdd(x, bias, x)  y = Abs(a) }"""
    report = run_text(host, text, backend="webgpu", build="jsep")
    assert [step.verdict for step in nodes(report).values()] == [None, "match"], report.message
    assert "BiasAdd" in run_text(host, text, backend="wasm").message


def test_a_model_that_is_folded_away_says_that_no_shader_ran(host):
    report = run_on(host, opened_case("conv-relu.onnx"), backend="webgpu", build="jsep")
    assert report.verdict == "match"
    assert FindingKind.NO_DRAWS in kinds(report)


def test_external_data_and_an_edited_script_give_the_same_fault(host, tmp_path):
    name = "webgl-conv-two-activations"
    model = onnx.load(FOLDER / CASES[name]["file"])
    onnx.save(model, tmp_path / "net.onnx", save_as_external_data=True, size_threshold=0)
    files = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    repro, inputs = opened(files, {"x": np.load(FOLDER / name / "x.npy")})
    assert len(repro.files) == 2
    check_fault(run_on(host, (repro, inputs)), name)
    edited = replace(repro, source=repro.source.replace("onnx.Neg", "onnx.Abs"))
    report = run_on(host, (edited, inputs))
    check_fault(report, name)
    assert nodes(report)["negate"].call.op == "onnx.Abs"


@pytest.mark.long
def test_a_browser_with_no_webgpu_says_so():
    with PageHost() as host:
        mount(host, releases.site_files())
        host.run(host.page.add_init_script("delete Navigator.prototype.gpu"))
        report = run_case(host, "webgpu-slice-reverse")
    assert (report.verdict, kinds(report)) == ("limit", {FindingKind.NO_WEBGPU})


@pytest.mark.parametrize(
    ("backend", "old", "new"), [("webgl", "pow(a, b)", "a * a * a"), ("webgpu", "pow(", "-pow(")]
)
def test_an_edit_takes_the_place_of_a_shader(host, backend, old, new):
    options = {"backend": backend, "build": "jsep"}
    before = run_case(host, "webgl-pow-negative", **options)
    step = nodes(before)["cube"]
    (program,) = step.programs
    edit = ShaderEdit(step.index, 0, program.source.replace(old, new))
    after = run_case(host, "webgl-pow-negative", changes={"edits": (edit,)}, **options)
    assert {before.verdict.failed, after.verdict.failed} == {False, True}
    assert [(p.source, p.original) for p in after.programs] == [(edit.source, program.source)]


def test_a_draw_that_the_device_refuses_is_the_first_nodes_limit(host):
    report = run_case(host, "webgl-conv-same-stride", changes={"device": "ios-16"})
    assert (report.verdict, report.first_divergence.name) == ("limit", "scale"), report.message
    assert FindingKind.RENDER_TARGET in kinds(report)


def test_a_profile_applies_to_webgl_alone(host):
    text = "g (float[80,80] x) => (float[80,80] y) { y = Relu(x) }"
    tiny = {"device": {"name": "tiny", "max_texture_size": 64}}
    report = run_text(host, text, changes=tiny)
    assert (report.verdict, report.first_divergence.name) == ("limit", "y"), report.message
    report = run_text(host, text, changes=tiny, backend="wasm")
    assert report.verdict == "match"
    assert FindingKind.NOT_EMULATED in kinds(report)


@pytest.mark.parametrize(
    ("version", "options", "says"),
    [
        ("1.11.0", {}, "too old"),
        ("latest", {}, "exact version"),
        ("1.21.0", {}, f"not loaded. Fetch it, or choose from {NEWEST}"),
        ("1.22.0", {"backend": "webgpu", "build": "native"}, "the first release with one is 1.23"),
        (NEWEST, {"backend": "cpu"}, "webgl|webgpu|wasm"),
        (NEWEST, {"WEBGL_PACK": False}, "no option WEBGL_PACK"),
    ],
)
def test_a_release_or_option_that_is_not_there_is_invalid(host, version, options, says):
    report = run_case(host, "webgl-pow-negative", version, **options)
    assert report.verdict == "invalid"
    assert says in report.message


@pytest.mark.parametrize(
    "source", ["const y = tf.abs(tf.range(0, 4));", "document.title = tf.scalar(1).toString();"]
)
def test_code_for_tfjs_is_invalid(host, source):
    report = host.run(run(Repro(source, f"ort@{NEWEST}"), host))
    assert report.verdict == "invalid"
    assert "ONNX" in report.message


@pytest.mark.long
@pytest.mark.parametrize("file", ["model.onnx", "model_quantized.onnx"])
def test_a_published_model_gives_onnxruntimes_outputs_on_webgpu(host, file):
    model = opened(from_hub("Xenova/all-MiniLM-L6-v2", f"onnx/{file}"))
    report = run_on(host, model, backend="webgpu")
    assert report.verdict == "match", report.message
    assert report.draws > 50
    for name, expected in onnxruntime_outputs(*model).items():
        np.testing.assert_allclose(report.outputs[name].gpu, expected, atol=1e-4)


@pytest.mark.long
def test_a_page_outlasts_more_runs_than_it_has_room_for_memories(host):
    text = "g (float[8] x) => (float[8] y) { y = Neg(x) }"
    assert {run_text(host, text, backend="wasm").verdict for _ in range(140)} == {"match"}
