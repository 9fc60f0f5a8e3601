"""tf.js's webgpu and wasm backends: scripts, programs, models and captures."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from playground.core.repro import Repro, ShaderEdit
from playground.desktop.site import releases
from playground.formats.capture import capture_repro
from playground.run import run
from playground.tools.backends import on_each_backend
from tests.browser.apps import App, recorder, script, tfjs
from tests.browser.captured import NETWORK, capture_of, small_app
from tests.browser.page_host import PageHost
from tests.browser.test_tfjs_engine import findings, patched_build, run_on
from tests.oracle.models import ModelBuilder, open_model

FOLDER = Path(__file__).parents[1] / "backends"
CASES = json.loads((FOLDER / "index.json").read_text())
NEWEST = "4.22.0"
NEGATIONS = "x = tf.range(1, 7)\na = tf.neg(x)\nb = tf.neg(a)\nc = tf.neg(b)\n"
# Makes any script a program, without moving a line.
AS_PROGRAM = "\nif (false) {}"
RENDERERS = {"webgpu": "WebGPU (google swiftshader)", "wasm": "tf.js wasm backend"}
on_both = pytest.mark.parametrize("backend", RENDERERS)
as_both = pytest.mark.parametrize("tail", ["", AS_PROGRAM], ids=["script", "program"])


def text_of(name):
    return (FOLDER / name).read_text()


def on(host, backend, source, version=NEWEST, **settings):
    return run_on(host, version, source, options={"backend": backend}, **settings)


def verdicts(report):
    return [step.verdict for step in report.steps]


@pytest.fixture(scope="module")
def host_with_others():
    with PageHost() as host:
        for path, file in releases.site_files(["4.6.0", "4.10.0"]).items():
            host.mount(f"/{path}", file)
        yield host


def measured():
    for case in CASES:
        for version in (*case["fails_on"], *case["passes_on"]):
            marks = () if version in releases.shipped() else pytest.mark.unshipped
            yield pytest.param(case, version, marks=marks, id=f"{version}-{case['file']}")


@pytest.mark.parametrize(("case", "version"), list(measured()))
def test_cases_agree_with_what_was_measured(request, case, version):
    host = request.getfixturevalue("host" if version in releases.shipped() else "host_with_others")
    report = on(host, case["backend"], text_of(case["file"]), version)
    if version in case["fails_on"]:
        assert (report.verdict, report.first_divergence.name) == (case["verdict"], case["name"])
    else:
        assert report.verdict == "match", report.message


@pytest.mark.parametrize("name", [case["file"] for case in CASES])
def test_the_cases_are_right_on_our_engine(host, name):
    assert host.run(run(Repro(text_of(name)), host)).verdict == "match"


@pytest.mark.long
@pytest.mark.parametrize("version", sorted({*releases.shipped()} - {"0.13.5", "3.5.0"}))
def test_each_shipped_wasm_package_runs(host, version):
    report = on(host, "wasm", NETWORK.replace(".mean(", ".sum("), version)
    assert (report.verdict, report.renderer) == ("match", RENDERERS["wasm"]), report.message


@as_both
@pytest.mark.parametrize("choice", [None, "import '@tensorflow/tfjs-backend-webgpu';"])
def test_the_code_chooses_webgpu(host, choice, tail):
    first, rest = text_of("backend-webgpu.js").split("\n", 1)
    report = run_on(host, NEWEST, f"{choice or first}\n{rest}{tail}")
    assert (report.verdict, report.renderer) == ("match", RENDERERS["webgpu"])
    np.testing.assert_array_equal(report.outputs["y"].gpu, np.full((2, 2, 3), 2.0**-14))
    # Twelve elements are few enough for tf.js to keep them on the CPU.
    (program,) = report.steps[-1].programs
    assert (program.language, "@compute" in program.source) == ("wgsl", True)


def test_a_backend_loads_only_when_it_is_chosen(host):
    source = "// webgpu, wasm\nconsole.log(Object.keys(tf.engine().registryFactory).join())"
    assert run_on(host, NEWEST, source).console == ("cpu,webgl",)
    assert on(host, "wasm", source).console == ("cpu,webgl,wasm",)


@as_both
def test_a_bad_shader_is_blamed_and_tied_to_its_line(host, tail):
    report = on(host, "webgpu", text_of("webgpu-transpose-onehot.js") + tail)
    failed = report.first_divergence
    assert (failed.name, failed.verdict) == ("swapped", "compile-error")
    assert (set(verdicts(report)[: failed.index]), verdicts(report)[-1]) == ({"match"}, None)
    (program,), (finding,) = failed.programs, findings(report, "shader-error")
    assert program.log.startswith(f"{finding.line}:")
    assert "setOutputAtIndex(" in program.source.splitlines()[finding.line - 1]
    assert "WGSL never turns an i32 into an f32" in finding.message


@pytest.mark.parametrize(
    ("step", "old", "new", "expected"),
    [
        (1, "return -a;", "return a;", ["match", "mismatch", "match", "match"]),
        (2, "return -a;", "return a;", ["match", "match", "mismatch", "match"]),
        (2, "return -a;", "return b;", ["match", "match", "compile-error", None]),
    ],
)
def test_an_edit_is_for_its_step_alone(host, step, old, new, expected):
    source = on(host, "webgpu", NEGATIONS).steps[step].programs[0].source
    edit = ShaderEdit(step, 0, source.replace(old, new))
    report = on(host, "webgpu", NEGATIONS, edits=(edit,))
    assert verdicts(report) == expected
    assert [(p.source, p.original) for p in report.steps[step].programs] == [(edit.source, source)]


def test_a_browser_with_no_shader_f16_says_so(host):
    source = on(host, "webgpu", NEGATIONS).steps[1].programs[0].source
    report = on(host, "webgpu", NEGATIONS, edits=(ShaderEdit(1, 0, f"enable f16;{source}"),))
    assert report.verdict == "limit"
    assert "no shader-f16" in findings(report, "shader-f16")[0].message


@pytest.mark.parametrize(
    ("gpu", "tail"), [("undefined", AS_PROGRAM), ("{requestAdapter: async () => null}", "")]
)
def test_a_browser_with_no_webgpu_says_so(host, gpu, tail):
    patch = f"Object.defineProperty(navigator, 'gpu', {{value: {gpu}}})"
    report = run_on(host, patched_build(host, patch), text_of("backend-webgpu.js") + tail)
    assert (report.verdict, report.findings[0].kind) == ("limit", "no-webgpu")
    assert "no WebGPU" in report.message


@pytest.mark.parametrize(
    ("version", "source", "message"),
    [
        ("3.21.0", "await tf.setBackend('webgpu')", "from 4.6.0 on"),
        ("3.21.0", "tf.setBackend('webgpu').then(() => tf.ones([2]))", "from 4.6.0 on"),
        ("3.5.0", "await tf.setBackend('wasm')", "npm has no @tensorflow/tfjs-backend-wasm"),
    ],
)
def test_a_release_without_the_package_says_so(host, version, source, message):
    report = run_on(host, version, f"{source}\n{NEGATIONS}")
    assert report.verdict == "invalid"
    assert message in report.message


def test_what_webgpu_refuses_is_its_steps_fault(host):
    report = on(host, "webgpu", "x = tf.ones([2])\ny = tf.addN([x, x, x, x, x, x, x, x, x])")
    assert (report.verdict, report.first_divergence.name) == ("limit", "y")
    assert "storage buffers (10)" in report.message


def test_a_synchronous_read_works_or_is_not_blamed_on_a_step(host):
    source = f"{NEGATIONS}console.log(c.dataSync().join()){AS_PROGRAM}"
    assert on(host, "webgpu", source).console == ("-1,-2,-3,-4,-5,-6",)
    blank = "OffscreenCanvasRenderingContext2D.prototype.drawImage = () => {};"
    report = on(host, "webgpu", blank + source)
    assert report.verdict == "limit"
    assert "cannot read a WebGPU tensor synchronously" in report.message


@pytest.mark.parametrize(
    ("call", "kernel"),
    [
        ("tf.unsortedSegmentSum(x, x, 4)", "UnsortedSegmentSum"),
        (f"tf.unsortedSegmentSum(x, x, 4){AS_PROGRAM}", "UnsortedSegmentSum"),
        ("tf.dot(x, x)", "BatchMatMul"),
    ],
)
def test_a_kernel_that_the_backend_lacks_is_named(host, call, kernel):
    report = on(host, "wasm", f"x = tf.range(0, 4, 1, 'int32')\ny = {call}")
    assert (report.verdict, report.first_divergence.call.position.line) == ("engine-error", 2)
    assert f"no {kernel} kernel" in findings(report, "no-kernel")[0].message


def test_a_shape_that_is_none_is_an_error(host):
    patch = "self.tf = {...tf, neg: (x) => Object.assign(x.clone(), {shape: [undefined, 6]})}"
    report = run_on(host, patched_build(host, patch), NEGATIONS)
    assert (report.verdict, report.first_divergence.name) == ("engine-error", "a")
    assert "the shape [undefined," in report.message


@on_both
def test_a_device_applies_to_webgl_alone(host, backend):
    report = on(host, backend, "y = tf.range(0, 4).mul(70000)", device="iphone-ios12")
    assert (report.verdict, report.backend) == ("match", backend)
    assert [finding.kind for finding in report.findings] == ["not-emulated"]


@pytest.mark.parametrize(
    ("backend", "name", "kernel"),
    [
        ("webgpu", "webgpu-transpose-onehot.js", "Transpose"),
        ("wasm", "wasm-conv-same-stride.js", "Conv2D"),
    ],
)
def test_a_kernel_moves_to_the_cpu(host, backend, name, kernel):
    options = {"backend": backend, "cpu-kernels": kernel}
    assert run_on(host, NEWEST, text_of(name), options=options).verdict == "match"


@on_both
def test_a_program_trains_layers(host, backend):
    source = f"""import {{setWasmPaths}} from '@tensorflow/tfjs-backend-wasm';
    setWasmPaths('wasm/');
    async function main() {{
      await tf.setBackend('{backend}');
      const model = tf.sequential({{layers: [tf.layers.dense({{units: 1, inputShape: [3]}})]}});
      model.compile({{optimizer: 'sgd', loss: 'meanSquaredError'}});
      const {{history}} = await model.fit(tf.eye(3), tf.ones([3, 1]), {{epochs: 2}});
      console.log(history.loss[1] < history.loss[0]);
    }}
    main();"""
    report = run_on(host, NEWEST, source)
    assert (report.renderer, report.console) == (RENDERERS[backend], ("true",))
    assert set(verdicts(report)) == {"match"}
    assert bool(report.draws) == (backend == "webgpu")


@pytest.mark.parametrize("engine", ["own", f"tfjs@{NEWEST}"])
def test_a_custom_wgsl_kernel_is_a_step(host, engine):
    source = """await tf.setBackend('webgpu');
    const x = tf.tensor1d([1, 2, 3]), expected = x.mul(2);
    const y = tf.engine().makeTensorFromTensorInfo(tf.backend().runWebGPUProgram({
      outputShape: [3], variableNames: ['x'], workgroupSize: [64, 1, 1], size: true,
      dispatchLayout: {x: [0]}, dispatch: [1, 1, 1], shaderKey: 'twice',
      getUserCode: () => `fn main(i: i32) {
        if (i < uniforms.size) { setOutputAtIndex(i, getXByOutputIndex(i) + 2.0); } }`,
    }, [x], 'float32')); // @expect y expected"""
    step = host.run(run(Repro(source, engine), host)).first_divergence
    assert (step.name, step.verdict, step.judged_by) == ("y", "mismatch", "expect")
    assert "+ 2.0" in step.programs[0].source


def test_a_program_takes_its_tensors_from_backend_to_backend(host):
    source = """let y = tf.range(0, 4);
    for (const name of ['wasm', 'webgpu', 'webgl']) { await tf.setBackend(name); y = y.add(1); }"""
    report = run_on(host, NEWEST, source + AS_PROGRAM)
    assert (report.verdict, report.outputs["y"].gpu.tolist()) == ("match", [3, 4, 5, 6])
    sums = [step for step in report.steps if step.call.op == "add"]
    assert [{p.language for p in step.programs} for step in sums] == [set(), {"wgsl"}, {"glsl"}]


@on_both
def test_a_graph_model_runs_through_the_executor(host, tmp_path, backend):
    model = ModelBuilder()
    x = model.input("x", (2, 2), "float32")
    model.add("Softmax", model.add("Neg", model.add("MatMul", x, np.eye(2) * 2)), name="y")
    repro = open_model(model.save(tmp_path), {"x": np.float32([[1.5, -2.25], [3, 4]])})[1]
    repro = replace(repro, engine=f"tfjs@{NEWEST}", options={"backend": backend})
    report = host.run(run(repro, host))
    assert (set(verdicts(report)), report.renderer) == ({"match"}, RENDERERS[backend])
    assert report.steps[-1].kernels == ("Softmax",)


def test_one_repro_runs_on_all_four_backends(host):
    async def outcomes(repro):
        runs = [each async for each in on_each_backend(repro, host)]
        return {each.backend: each.report.verdict for each in runs if each.is_available}

    source = text_of("wasm-conv-same-stride.js")
    expected = {"webgl": "match", "webgpu": "match", "wasm": "mismatch", "cpu": "match"}
    assert host.run(outcomes(Repro(source, options={"layout": "packed"}))) == expected
    del expected["webgpu"]
    assert host.run(outcomes(Repro(source, "tfjs@3.21.0"))) == expected


@pytest.fixture
def app(host, tmp_path):
    opened = App(host, tmp_path)
    yield opened
    opened.close()


def captured_on(app, backend, code):
    package = tfjs().replace("tf.min", f"tf-backend-{backend}.min")
    start = f"self.done = tf.setBackend('{backend}').then(async () => {{ {code}\nawait y.data() }})"
    app.open(recorder() + script(tfjs()) + script(package), start).evaluate("done")
    assert not app.errors
    return capture_repro(app.captured().file)


@pytest.mark.long
@on_both
def test_a_capture_is_judged_and_runs_again_on_its_backend(host, app, backend):
    # Each turn frees the buffers that the next one takes.
    loop = "for (const n of [1, 2, 3]) tf.tidy(() => { tf.range(0, 2000).mul(n).neg() });"
    repro = captured_on(app, backend, loop + NETWORK)
    assert repro.options == {"backend": backend}
    for chosen in ((), ("engine",)):
        report = host.run(run(replace(repro, chosen=frozenset(chosen)), host))
        assert (set(verdicts(report)), report.renderer) == ({"match"}, RENDERERS[backend])


@pytest.mark.parametrize(
    ("backend", "name", "verdict"),
    [
        ("webgpu", "webgpu-transpose-onehot.js", "compile-error"),
        ("wasm", "wasm-conv-same-stride.js", "mismatch"),
    ],
)
def test_a_captured_fault_is_found_and_fails_here_too(host, app, backend, name, verdict):
    report = host.run(run(captured_on(app, backend, text_of(name)), host))
    assert (report.verdict, report.findings[0].kind) == (verdict, "reproduced")
    assert report.first_divergence.call.position.line == 4


@pytest.mark.long
def test_the_command_captures_an_app_that_webgpu_is_the_default_of(host, tmp_path):
    page = small_app(tmp_path, f"tf.ready().then(() => {{ {NETWORK} y.print() }})")
    shutil.copy(releases.fetch(NEWEST, file="tf-backend-webgpu.min.js"), tmp_path / "webgpu.js")
    page.write_text(
        page.read_text().replace('"app.js"', '"webgpu.js"></script><script src="app.js"')
    )
    report = host.run(run(capture_repro(capture_of(host, page)), host))
    assert (report.verdict, report.renderer) == ("match", RENDERERS["webgpu"])


def test_a_capture_stores_dense_floats_and_packs_the_rest(host, app):
    code = "const y = tf.randomNormal([2 ** 18]).mul(tf.zeros([2 ** 18]).add(0)).abs();"
    repro = captured_on(app, "wasm", code)
    assert 2**20 < len(repro.files["capture"]) < 1.3 * 2**20
    assert host.run(run(repro, host)).verdict == "match"
