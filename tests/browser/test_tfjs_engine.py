import asyncio
import json
from pathlib import Path

import numpy as np
import pytest

from playground.core.errors import EngineError
from playground.core.plan import ReadTexture
from playground.core.repro import Repro, ShaderEdit
from playground.core.resources import STATIC
from playground.desktop.site import releases
from playground.desktop.site.build import page_scripts
from playground.desktop.site.cache import files_under
from playground.desktop.site.server import serving
from playground.engines import engine_named
from playground.engines.tfjs import TfjsEngine, frame
from playground.gpu.context import Context
from playground.gpu.profiles import resolve
from playground.run import run
from playground.sources.script import parse

CASES_FOLDER = Path(__file__).parents[1] / "cases"
CASES = {case["name"]: case for case in json.loads((CASES_FOLDER / "index.json").read_text())}
# Where the cases' own measure, a fixed tolerance against tf.js's cpu backend, is not ours.
ON_EVERY_RELEASE = {"crop-edge-cpu-wrong": "match", "fill-fractional-shape": "invalid"}
ABOUT_ROUNDING = {"argmax-f16-index", "crop-edge-rounding", "cumsum-order"}
BY_KIND = {
    "compile": "compile-error",
    "empty-tensor": "engine-error",
    "rank-limit": "engine-error",
    "texture-limit": "limit",
}
SMALL = "x = tf.range(0, 6).reshape([2, 3])\nn = tf.neg(x)\ny = tf.abs(n)\n"


def run_on(host, version, source, **settings):
    return host.run(run(Repro(source, f"tfjs@{version}", **settings), host))


def run_case(host, version, name, **settings):
    source = (CASES_FOLDER / f"{name}.js").read_text()
    return run_on(host, version, source, options=CASES[name]["flags"], **settings)


def observe(host, version, source):
    async def collect():
        tfjs = TfjsEngine(version).observer(host, resolve("native"), {})
        return [observation async for observation in tfjs.observe(parse(source))]

    return host.run(collect())


def findings(report, kind):
    return [finding for finding in report.findings if finding.kind == kind]


def add_build(host, text):
    return host.run(host.call("tfjs.addBuild", {"text": text})).payload["version"]


def patched_build(host, patch):
    return add_build(host, releases.fetch("1.7.4").read_text() + "\n" + patch)


def expected_verdict(version, name):
    if name in ON_EVERY_RELEASE or version not in CASES[name]["fails_on"]:
        return ON_EVERY_RELEASE.get(name, "match")
    if name.startswith("core-depthwise") and version in ("3.6.0", "3.7.0"):
        return "compile-error"
    return "precision" if name in ABOUT_ROUNDING else BY_KIND.get(CASES[name]["kind"], "mismatch")


def measured_cases():
    pairs = [(v, name) for name, c in CASES.items() for v in (*c["fails_on"], *c["passes_on"])]
    for version, name in sorted(pairs):
        # Their small twin has the same history. Of the releases that pass, one stands for all.
        is_slow = name in ("core-depthwise-dilation4", "core-depthwise-dilation4-values")
        is_spare = version in CASES[name]["passes_on"][:-1] or (is_slow and version != "3.8.0")
        marks = pytest.mark.long if is_spare else ()
        marks = marks if version in releases.shipped() else pytest.mark.unshipped
        yield pytest.param(version, name, marks=marks, id=f"{version}-{name}")


@pytest.mark.parametrize(("version", "name"), list(measured_cases()))
def test_cases_agree_with_what_was_measured(host, version, name):
    if version not in releases.shipped():
        version_here = add_build(host, releases.fetch(version).read_text())
    else:
        version_here = version
    report = run_case(host, version_here, name)
    assert report.verdict == expected_verdict(version, name), report.message


@pytest.mark.parametrize("name", ["core-depthwise-dilation4-small", "core-depthwise-stride2"])
def test_a_compile_error_has_the_drivers_log(host, name):
    report = run_case(host, "3.7.0", name)
    assert (report.verdict, report.first_divergence.name) == ("compile-error", "y")
    (failed,) = (program for program in report.programs if not program.ok)
    assert "undeclared identifier" in failed.log
    error = findings(report, "shader-error")[0]
    assert "xTexelC" in failed.source.splitlines()[error.line - 1]


@pytest.mark.parametrize(("version", "verdict"), [("3.8.0", "mismatch"), ("3.9.0", "match")])
def test_the_depthwise_fix_took_two_releases(host, version, verdict):
    report = run_case(host, version, "core-depthwise-dilation4-small")
    assert report.verdict == verdict
    assert "SwiftShader" in report.renderer
    assert not findings(report, "cache-collision")


@pytest.mark.parametrize(
    ("version", "name"),
    [("3.8.0", "core-key-keptdims-2d"), ("3.8.0", "core-key-texshape"), ("4.22.0", "key-matmul")],
)
def test_a_cache_collision_names_both_steps(host, version, name):
    report = run_case(host, version, name)
    assert (report.verdict, report.first_divergence.name) == ("mismatch", "y")
    collision = findings(report, "cache-collision")[-1]
    assert collision.message.startswith("y (")
    assert "program of first (" in collision.message
    program = report.steps[collision.step].programs[collision.program]
    assert report.steps[program.shared_with].name == "first"
    assert f"\n-{program.source.splitlines()[collision.line - 1]}\n" in collision.detail


def test_dirty_padding_is_blamed_on_the_matmul(host):
    report = run_case(host, "4.22.0", "matmul-dirty-padding-stock")
    assert (report.verdict, report.first_divergence.call.op) == ("mismatch", "matMul")
    assert 84 in report.outputs["y"].gpu


@pytest.mark.parametrize("version", ["0.13.5", "4.22.0"])
def test_an_emulated_phone_refuses_large_literals(host, version):
    assert run_case(host, version, "core-split-65535", device="galaxy-s5").verdict == "match"
    for name in ("core-split-65536", "core-resize-bilinear"):
        report = run_case(host, version, name, device="galaxy-s5")
        assert report.verdict == "compile-error"
        finding = findings(report, "int-literal")[0]
        assert finding.emulated
        assert not report.steps[finding.step].programs[finding.program].ok


def test_too_large_a_texture_is_a_limit(host):
    source = (CASES_FOLDER / "im2col-4096.js").read_text()
    report = run_on(host, "4.22.0", source, device="pixel-2")
    assert report.verdict == "limit"
    assert findings(report, "texture-size")[0].emulated


@pytest.mark.parametrize("device", ["no-float-render", "webgl2-minimum"])
def test_a_device_that_renders_no_floats_is_a_limit(host, device):
    assert run_on(host, "4.22.0", SMALL, device=device).verdict == "limit"


def test_half_floats_are_judged_on_the_rounded_inputs(host):
    source = "x = tf.linspace(0.1, 0.9, 9); y = x.add(1000).sub(1000).mul(x).floor()"
    assert run_on(host, "4.22.0", source, device="iphone-ios12").verdict == "precision"


def test_steps_that_do_not_depend_on_a_failure_still_run(host):
    source = (CASES_FOLDER / "core-depthwise-stride2.js").read_text() + "y.neg()\nx.neg()"
    verdicts = [step.verdict for step in run_on(host, "3.7.0", source).steps]
    assert verdicts[-3:] == ["compile-error", None, "match"]


def test_reading_an_intermediate_is_marked_and_each_run_starts_clean(host):
    first, second = (run_on(host, "4.22.0", SMALL) for _ in range(2))
    assert first.programs == second.programs
    *_, negated, last = first.steps
    assert [program.read_back for program in negated.programs][-2:] == [False, True]
    assert not any(program.read_back for program in last.programs)
    assert (last.draws, last.units, last.results[0].layout.slices) == (1, 1, ((2, 1),))
    assert not findings(first, "no-draws")


@pytest.mark.parametrize("options", [{"backend": "cpu"}, {"WEBGL_CPU_FORWARD": True}])
def test_steps_that_drew_nothing_are_marked(host, options):
    report = run_on(host, "4.22.0", SMALL, options=options)
    assert (report.verdict, report.draws) == ("match", 0)
    assert [finding.line for finding in findings(report, "no-draws")] == [2, 3]


@pytest.mark.parametrize("version", ["0.13.5", "4.22.0"])
def test_flags_come_from_the_script_unless_an_option_overrides_them(host, version):
    source = "tf.ENV.set('WEBGL_VERSION', 1)\n" + SMALL
    assert "#version 300" not in run_on(host, version, source).programs[0].source
    report = run_on(host, version, source, options={"WEBGL_VERSION": 2})
    assert report.verdict == "match"
    assert findings(report, "overridden-setting")[0].line == 1


@pytest.mark.parametrize("version", ["0.13.5", "1.7.4", "4.22.0"])
def test_disposed_printed_and_random_tensors_are_judged(host, version):
    source = """x = tf.randomNormal([3, 5])
        y = tf.tidy(() => { const inner = x.neg(); return inner.abs().cast('float32') })
        await y.data(); z = y.add(x); z.print(); tf.dispose([x, y, z])"""
    report = run_on(host, version, source)
    assert {step.verdict for step in report.steps} == {"match"}
    np.testing.assert_array_equal(report.outputs["inner"].gpu, -report.outputs["x"].gpu)


@pytest.mark.parametrize(
    ("version", "source", "options", "message"),
    [
        ("0.13.5", SMALL, {"WEBGL_PACK": True}, "tf.js 0.13.5 has no flag WEBGL_PACK."),
        ("4.22.0", SMALL, {"WEBGL_PAK": True}, "Did you mean WEBGL_PACK?"),
        ("4.22.0", SMALL, {"layout": "packed"}, "no setting layout=packed"),
        ("4.22.0", "tf.setBackend('tensorflow');" + SMALL, {}, "not 'tensorflow'"),
        ("0.13.5", "tf.mirrorPad(tf.ones([3]), [[1, 1]], 'reflect')", {}, "has no tf.mirrorPad"),
        ("4.22.0", "tf.dropout(tf.ones([9]), 0.5)", {}, "cannot be judged"),
        ("9.9.9", SMALL, {}, "tf.js 9.9.9 is not loaded"),
        ("latest", SMALL, {}, "exact version"),
    ],
)
def test_what_a_release_lacks_is_said(host, version, source, options, message):
    report = run_on(host, version, source, options=options)
    assert report.verdict == "invalid"
    assert message in report.message


def test_an_edit_changes_one_step_only(host):
    source = "a = tf.abs(tf.range(-3, 3)); b = tf.abs(a); c = tf.abs(b)"
    (program, *_) = run_on(host, "4.22.0", source).steps[2].programs
    edit = ShaderEdit(2, 0, program.source.replace("return abs(x);", "return -abs(x);"))
    report = run_on(host, "4.22.0", source, edits=(edit,))
    assert [step.verdict for step in report.steps] == ["match", "match", "mismatch", "match"]
    edited = report.steps[2].programs[0]
    assert (edited.source, edited.original) == (edit.source, program.source)


def test_an_edit_can_repair_a_shader_that_does_not_compile(host):
    name = "core-depthwise-stride2"
    programs = run_case(host, "3.7.0", name).steps[-1].programs
    repaired = run_case(host, "3.8.0", name).steps[-1].programs[len(programs) - 1]
    edit = ShaderEdit(3, len(programs) - 1, repaired.source)
    assert run_case(host, "3.7.0", name, edits=(edit,)).verdict == "match"


def replay(host, observations):
    async def execute():
        async with await Context.open(host, resolve("native")) as context:
            return [await context.execute(observation.plan) for observation in observations]

    return host.run(execute())


@pytest.mark.parametrize("version", ["0.13.5", "1.7.4", "4.22.0"])
def test_the_runner_replays_the_plan_to_the_same_values(host, version):
    observations = observe(host, version, "a = tf.range(0, 8).add(3); a.print(); y = a.mul(a)")
    for observation, outcome in list(zip(observations, replay(host, observations), strict=True))[
        1:
    ]:
        (read,) = (command for command in observation.plan if isinstance(command, ReadTexture))
        assert set(observation.values[0]) <= set(outcome.texels[read.texture].ravel())


def test_the_plan_holds_the_shader_that_failed(host):
    observations = observe(host, "3.7.0", (CASES_FOLDER / "core-depthwise-stride2.js").read_text())
    assert "undeclared identifier" in replay(host, observations)[-1].builds[-1].log


@pytest.mark.unshipped
@pytest.mark.parametrize("version", ["0.6.1", "0.15.3", "1.0.4", "1.1.0", "1.2.6", "1.2.11"])
@pytest.mark.parametrize("ending", ["", "if (false) {}"], ids=["script", "program"])
def test_each_place_that_a_release_keeps_its_engine_is_known(host, version, ending):
    report = run_on(host, add_build(host, releases.fetch(version).read_text()), SMALL + ending)
    assert (report.verdict, report.steps[-1].draws > 0) == ("match", True), report.message


def test_a_users_own_build_runs(host):
    patched = patched_build(host, "self.tf = {...tf, abs: tf.neg}")
    assert run_on(host, patched, "y = tf.abs(tf.range(0, 6))").verdict == "mismatch"
    for text in ("<!doctype html>", "var other = 1", "throw Error('no')"):
        assert "cannot be loaded as tf.min.js" in run_on(host, add_build(host, text), SMALL).message


@pytest.mark.parametrize(("value", "verdict"), [("2", "match"), ("2.5", "mismatch")])
def test_an_int_tensor_that_holds_a_fraction_is_not_judged_as_rounded(host, value, verdict):
    patch = f"""self.tf = {{...tf, abs: (x) => tf.engine().makeTensor(
        Float32Array.of({value}), x.shape, x.dtype)}}"""
    source = "y = tf.abs(tf.tensor([-2], [1], 'int32'))"
    assert run_on(host, patched_build(host, patch), source).verdict == verdict


def test_a_programs_int_tensor_that_holds_a_fraction_is_a_mismatch(host):
    source = """const kernelFunc = ({inputs: {x}, backend}) =>
          backend.makeTensorInfo(x.shape, x.dtype, Float32Array.of(2.5));
        tf.unregisterKernel('Abs', 'cpu');
        tf.registerKernel({kernelName: 'Abs', backendName: 'cpu', kernelFunc});
        const y = tf.abs(tf.tensor([-2], [1], 'int32'));"""
    report = run_on(host, "3.8.0", source, options={"backend": "cpu"})
    assert (report.verdict, "gave float32" in report.message) == ("mismatch", True)


def test_a_context_that_is_lost_in_the_run_for_disposed_tensors_is_an_engine_error(host):
    patch = """const {abs} = tf, isSecondRun = Playground.hasLoaded;
        Playground.hasLoaded = true;
        self.tf = {...tf, abs(x) {
          const y = abs(x), {gl} = tf.backend().gpgpu;
          const losing = gl.getExtension('WEBGL_lose_context');
          if (isSecondRun) gl.readPixels = () => losing.loseContext();
          return y;
        }}"""
    report = run_on(host, patched_build(host, patch), SMALL + "y.dispose()")
    assert (report.verdict, "context was lost" in report.message) == ("engine-error", True)


def test_a_fractional_shape_in_a_program_is_refused_at_once(host):
    source = "for (const n of [2.5]) tf.fill([n], 1);"
    assert host.run(run(Repro(source, "tfjs@1.7.4"), host), timeout=30).verdict.failed


def test_a_frame_that_stands_by_serves_its_run_or_is_let_go(host):
    def stand_by(*builds):
        host.run(engine_named("tfjs@4.22.0").stand_by(host, builds, {}))

    def count():
        return host.evaluate("document.querySelectorAll('iframe:not(.old)').length")

    patched = patched_build(host, "self.tf = {...tf, abs() { throw Error('größer') }}")
    builds = (patched, add_build(host, "<!doctype html>"), add_build(host, "var unused"))
    host.evaluate("document.querySelectorAll('iframe').forEach(f => f.classList.add('old'))")
    stand_by(*builds)
    host.run(host.page.wait_for_function("document.querySelectorAll(':not(.old)[sandbox]')[2]"))
    assert "größer" in run_on(host, builds[0], SMALL).message
    assert "tf.min.js: Uncaught SyntaxError" in run_on(host, builds[1], SMALL).message
    assert count() == 3
    stand_by()
    assert count() == 2


def test_serve_fetches_a_release_only_when_asked(host):
    site = files_under(STATIC) | releases.site_files()

    async def steps(address):
        page = await host.browser.new_page()
        try:
            await page.goto(address + "tfjs/releases.json")
            await page.evaluate(f"document.head.innerHTML = '<base href={address}>'")
            for script in page_scripts():
                await page.add_script_tag(url=address + script)
            call = "([name, payload]) => Playground.services[name](payload).catch(e => e.message)"
            return [
                await page.evaluate(call, request)
                for request in (
                    ["tfjs.run", {"version": "0.6.1"}],
                    ["tfjs.fetch", {"version": "latest"}],
                    ["tfjs.fetch", {"version": "0.6.1"}],
                    ["tfjs.releases", {}],
                )
            ]
        finally:
            await page.close()

    with serving(site) as address:
        before, refused, _, after = host.run(steps(address))
    assert before["payload"]["refusal"] == {"kind": "release", "known": releases.shipped()}
    assert "exact version" in refused
    assert after["payload"] == ["0.6.1", *releases.shipped()]


def test_a_long_script_tells_of_its_progress(host):
    host.evaluate("""() => { self.told = [];
        Playground.services["page.progress"] = (progress) => told.push(progress) }""")
    run_on(host, "4.22.0", "x = tf.scalar(1)\n" + "x = x.neg()\n" * 59)
    told = host.evaluate("""() => { delete Playground.services["page.progress"]; return told }""")
    assert told[29] == {"text": "tf.js is at step 30 of 60", "fraction": 0.25}
    assert told[60] == {"text": "Reading the values…", "fraction": 61 / 120}


def test_the_frame_has_no_origin_and_no_network(host):
    patch = """self.tf = {...tf, abs: async () => {
        const fetched = await fetch(document.baseURI, {mode: 'no-cors'}).then(() => 1, () => 0);
        throw Error(`origin ${origin}, fetched ${fetched}`) }}"""
    assert "origin null, fetched 0" in run_on(host, patched_build(host, patch), SMALL).message


def test_a_garbled_reply_is_an_engine_error(host):
    patch = "Playground.tfjs.Session.prototype.report = () => ({steps: [7], sources: []})"
    build = patched_build(host, patch)
    with pytest.raises(EngineError, match="makes no sense"):
        observe(host, build, SMALL)


@pytest.mark.parametrize("stopped_by", ["the watchdog", "the user"])
def test_a_release_that_hangs_is_stopped(host, monkeypatch, stopped_by):
    build = patched_build(host, "self.tf = {...tf, abs() { for (;;); }}")
    running = run(Repro(SMALL, f"tfjs@{build}"), host)
    with monkeypatch.context() as patch:
        if stopped_by == "the watchdog":
            patch.setattr(frame, "PATIENCE_SECONDS", 3)
            assert "did not answer for 3 seconds" in host.run(running, timeout=60).message
        else:
            with pytest.raises(TimeoutError):
                host.run(asyncio.wait_for(running, 3), timeout=60)
    assert host.evaluate("document.querySelectorAll('iframe').length") == 0
    assert run_on(host, "1.7.4", SMALL).verdict == "match"


def test_an_api_difference_is_not_blamed_on_the_gpu(host):
    source = "y = tf.where(tf.tensor1d([1, 0], 'bool'), tf.ones([2, 2]), tf.zeros([2, 2]))"
    report = run_on(host, "3.3.0", source)
    assert report.verdict == "mismatch"
    assert "cpu backend of tf.js 3.3.0 gives the same" in findings(report, "cpu-backend")[0].message
    assert not findings(run_case(host, "3.8.0", "core-depthwise-dilation4-small"), "cpu-backend")


def test_a_pass_on_our_engine_says_what_was_not_tried(host):
    source = f"tf.setBackend('webgl')\n{SMALL}"
    (finding,) = findings(host.run(run(Repro(source), host)), "other-engine")
    assert "was not tried" in finding.message
    assert "setBackend('webgl') on line 1 was not followed" in finding.message
    assert not findings(run_on(host, "4.22.0", source), "other-engine")


@pytest.mark.parametrize("ending", ["", "if (false) {}"], ids=["script", "program"])
def test_a_context_that_is_lost_while_compiling_is_an_engine_error(host, ending):
    patch = """const compile = WebGL2RenderingContext.prototype.compileShader;
        WebGL2RenderingContext.prototype.compileShader = function (shader) {
          if (this.getShaderSource(shader)?.includes('abs(x)')) {
            this.getExtension('WEBGL_lose_context').loseContext();
          }
          compile.call(this, shader);
        };"""
    build = add_build(host, f"{patch}\n{releases.fetch('4.22.0').read_text()}")
    report = run_on(host, build, SMALL + ending)
    assert report.verdict == "engine-error"
    assert "context was lost" in report.message
