"""Our engine on real WebGL: the cases, and what random scripts rarely reach."""

import asyncio
import json
from contextlib import aclosing
from pathlib import Path

import numpy as np
import pytest

from playground.core.repro import Repro, ShaderEdit
from playground.engines.own.observer import OwnObserver
from playground.gpu.profiles import resolve
from playground.run import run
from playground.sources.script import parse

FOLDER = Path(__file__).parents[1] / "cases"
CASES = {case["name"]: case for case in json.loads((FOLDER / "index.json").read_text())}
TINY = {"max_texture_size": 64, "texture_units": 8}


def report_of(host, script, device="native", edits=(), **options):
    return host.run(run(Repro(script, device=device, options=options, edits=edits), host))


def script_of(name):
    return (FOLDER / f"{name}.js").read_text()


def check_case(report, name):
    expected = CASES[name]["expected"]
    assert report.verdict == ("match" if expected else "invalid"), report.message
    if expected:
        y = report.outputs["y"].gpu
        assert (list(y.shape), y.dtype.name) == (expected["shape"], expected["dtype"])
        total = np.abs(y.astype(float)).sum()
        assert total == pytest.approx(float(expected["abs_sum"]), rel=1e-6, nan_ok=True)
        if "values" in expected:
            np.testing.assert_allclose(y.ravel(), np.array(expected["values"], float), rtol=2e-6)


@pytest.mark.parametrize("name", CASES)
def test_the_cases(host, name):
    check_case(report_of(host, script_of(name)), name)


@pytest.mark.parametrize(
    ("device", "name"),
    [
        ("galaxy-s5", "core-split-65535"),
        ("galaxy-s5", "core-split-65536"),
        ("galaxy-s5", "core-resize-bilinear"),
        ("no-float-render", "core-resize-bilinear"),
        ("pixel-2", "core-ssd-input-4096"),
        ("pixel-2", "im2col-4096"),
        (TINY, "core-ssd-input-4096"),
        (TINY, "core-split-65536"),
        (TINY, "key-matmul"),
    ],
    ids=str,
)
def test_the_cases_on_small_devices(llvmpipe_host, device, name):
    check_case(report_of(llvmpipe_host, script_of(name), device), name)


@pytest.mark.parametrize(
    "call",
    [
        "tf.transpose(x)",
        "tf.sum(x, 0)",
        "tf.max(x, 0)",
        "tf.argMin(x, 1)",
        "tf.cumsum(x, 0)",
        "tf.concat([x, x, x], 1)",
        "tf.gather(x, [399, 0, 200])",
        "tf.matMul(tf.concat([tf.ones([1, 399]), [[Infinity]]], 1), x)",
        "tf.conv2d(x.reshape([20, 20, 400]), tf.randomNormal([2, 2, 400, 1]), 9, 'same')",
        "tf.image.resizeBilinear(x.expandDims(2), [9, 7])",
    ],
)
def test_a_tensor_of_more_textures_than_units(llvmpipe_host, call):
    report = report_of(llvmpipe_host, f"const x = tf.randomNormal([400, 400]); {call}", TINY)
    assert report.verdict == "match", report.message
    assert len(report.outputs["x"].layout.slices) == 10


def test_a_concat_of_more_inputs_than_units(host):
    parts = ", ".join(f"tf.range({at}, {at + 3})" for at in range(0, 120, 3))
    report = report_of(host, f"const y = tf.concat([{parts}])", "pixel-2")
    assert report.outputs["y"].gpu.tolist() == list(range(120))


def test_what_cannot_fit_is_a_limit_with_its_arithmetic(host):
    script = "const y = tf.searchSorted(tf.range(0, 200000), [5]); const z = tf.neg([1])"
    report = report_of(host, script, TINY)
    assert [step.verdict for step in report.steps] == ["match", "limit", "match"]
    assert "14 textures of at most 64×64, against 8 texture units" in report.message
    assert [finding.kind for finding in report.findings] == ["texture-units"]


@pytest.mark.parametrize(
    "script",
    [
        "tf.matMul(tf.randomNormal([2, 70001]), tf.randomNormal([70001, 3]))",
        "tf.conv2d(tf.randomNormal([3, 3, 9001]), tf.randomNormal([3, 3, 9001, 1]), 1, 'valid')",
        "tf.conv1d(tf.randomNormal([2, 20001]), tf.randomNormal([1, 20001, 1]), 1, 'valid')",
        "tf.avgPool(tf.randomUniform([200, 200, 1]), 200, 1, 'valid')",
        "tf.bincount(tf.randomUniformInt([70001], 0, 5), [], 5)",
        "tf.topk(tf.randomNormal([3000]), 3000)",
        "tf.topk(tf.randomNormal([3, 3000]), 37)",
        "tf.cumsum(tf.randomUniform([2, 40000]), 1, true, true)",
        "tf.sum(tf.fill([1000000], 0.1))",
        "tf.image.resizeBilinear(tf.randomNormal([1, 70001, 1]), [1, 69997])",
    ],
)
def test_long_loops(llvmpipe_host, script):
    """Mesa is the driver that cuts a loop short."""
    report = report_of(llvmpipe_host, script)
    assert report.verdict == "match", report.message


def assert_accurate(report, names):
    assert (report.verdict, list(report.outputs)) == ("match", names), report.message
    for name, output in report.outputs.items():
        np.testing.assert_allclose(output.gpu, output.reference, 2e-5, 2e-38, err_msg=name)


@pytest.mark.parametrize("webgl", [2, 1])
def test_our_functions_are_accurate_far_beyond_what_the_verdict_demands(each_host, webgl):
    sizes = np.float32([*np.logspace(-30, 38, 137), *np.linspace(0, 12, 97), 88.7, 89, np.inf])
    x = [*sizes.tolist(), *(-sizes).tolist(), float("nan")]
    ops = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp expm1 log log1p erf"
    ops += " sqrt rsqrt sigmoid softplus reciprocal round floor"
    calls = "".join(f"const {op} = x.{op}();" for op in ops.split())
    report = report_of(each_host, f"const x = tf.tensor({json.dumps(x)});{calls}", webgl=webgl)
    assert_accurate(report, ["x", *ops.split()])


@pytest.mark.parametrize("options", [{}, {"webgl": 1}, {"webgl": 1, "storage": "bytes"}], ids=str)
def test_binary_ops_on_every_pair_of_awkward_values(each_host, options):
    values = "[NaN, Infinity, -Infinity, 0, -0, 1, -1, 0.1, -0.5, 2, -3, 7.5, 100, 1e-20, -3e38]"
    ops = "add sub mul div divNoNan mod pow atan2 maximum minimum equal less greaterEqual"
    script = f"const a = tf.tensor({values}); const b = a.expandDims(1);"
    script += "".join(f"const {op} = a.{op}(b);" for op in ops.split())
    assert_accurate(report_of(each_host, script, **options), ["a", "b", *ops.split()])


def test_int32_is_exact_over_its_whole_range(each_host):
    values = [-(2**31), -(2**31) + 1, -16777217, -7, -1, 0, 1, 3, 46341, 16777217, 2**31 - 1]
    ops = "add sub mul div mod pow maximum less squaredDifference"
    script = f"const a = tf.tensor1d({values}, 'int32'); const b = a.expandDims(1);"
    script += "".join(f"a.{op}(b);\n" for op in ops.split())
    script += "a.abs(); a.sum(); a.cumsum(); a.topk(4); a.dot(a); a.toFloat().toInt()"
    report = report_of(each_host, script)
    assert [step.verdict for step in report.steps] == ["match"] * 18, report.message
    for step in report.steps:
        for result in step.results:
            np.testing.assert_array_equal(result.gpu, result.reference, step.message)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("int32-slice", {"webgl": 1}, "above 16,777,216"),
        ("argmax-f16-index", {"storage": "float16"}, "above 2,048"),
        ("matmul-f16-overflow", {"storage": "float16"}, "above 65,504"),
    ],
)
def test_a_value_that_the_mode_cannot_hold_is_a_limit(host, name, options, words):
    report = report_of(host, script_of(name), **options)
    assert report.verdict == "limit"
    assert words in report.message


@pytest.mark.parametrize("webgl", [1, 2])
def test_an_int_that_overflows_a_half_is_a_limit_of_its_own_step_alone(each_host, webgl):
    script = """const x = tf.tensor([2000, -2000, 300, -300, 2], [5], 'int32');
        const cubes = x.mul(x).mul(tf.scalar(5, 'int32')).mul(x);
        const y = cubes.sign();"""
    report = report_of(each_host, script, storage="float16", webgl=webgl)
    assert report.verdict == "limit"
    assert {step.verdict.value for step in report.steps} == {"match", "limit"}
    np.testing.assert_array_equal(report.outputs["y"].gpu, [1, -1, 1, -1, 1])


def test_halves_hold_infinities_and_their_largest_number(each_host):
    script = "const y = tf.div(tf.tensor([1, -1, 0, 65504]), [0, 0, 0, 1]).neg()"
    y = report_of(each_host, script, storage="float16").outputs["y"].gpu
    np.testing.assert_array_equal(y, [-np.inf, np.inf, np.nan, -65504])


def test_steps_of_different_sizes_share_a_program(host):
    script = "tf.abs(tf.range(0, 5)); tf.abs(tf.range(0, 600))"
    steps = report_of(host, script, shapes="uniform").steps
    assert [program.shared_with for step in steps for program in step.programs] == [None, 1]


def test_a_broken_shader_stops_only_what_depends_on_it(host):
    script = "const a = tf.neg([1]); const b = tf.abs(a); const c = tf.square([3])"
    source = report_of(host, script).programs[0].source.replace("return -", "return -nothing + ")
    report = report_of(host, script, edits=(ShaderEdit(0, 0, source),))
    assert [step.verdict for step in report.steps] == ["compile-error", None, "match"]
    assert "'nothing' : undeclared identifier" in report.programs[0].log


@pytest.mark.parametrize("options", [{}, {"storage": "float16"}], ids=str)
@pytest.mark.parametrize(
    ("call", "a", "b"),
    [
        ("tf.matMul(a, b)", [128, 128], [128, 64]),
        ("tf.matMul(a, b, true, true)", [3, 101, 70], [3, 55, 101]),
        ("tf.matMul(tf.ones([130, 128]), b)", [1], [128, 64]),
        ("tf.conv2d(a, b, 1, 'valid')", [2, 15, 17, 48], [1, 1, 48, 50]),
        ("tf.conv2d(a, b, 2, 'same')", [1, 65, 63, 48], [1, 1, 48, 24]),
        ("tf.conv2d(a, b, [2, 1], 'same')", [3, 41, 39, 3], [3, 5, 3, 11]),
        ("tf.conv2d(a, b.div(0), 1, 'same', 'NHWC', 3)", [1, 21, 21, 17], [3, 3, 17, 16]),
        (
            "tf.fused.conv2d({x: a, filter: b, strides: 1, pad: 'same', bias: tf.range(0, 32),"
            " activation: 'relu6'})",
            [1, 16, 16, 16],
            [3, 3, 16, 32],
        ),
    ],
)
def test_large_products_fill_four_targets_at_once(each_host, call, a, b, options):
    script = f"const a = tf.randomUniform({a}, 0.5), b = tf.randomNormal({b}); {call}"
    report = report_of(each_host, script, **options)
    assert report.verdict == ("precision" if options else "match"), report.message
    assert any("outTexel3" in program.source for program in report.steps[-1].programs)


def test_webgl_1_finds_each_texel_of_a_wide_texture(each_host):
    report = report_of(
        each_host, "const y = tf.range(0, 1100000).neg()", webgl=1, layout="unpacked"
    )
    assert report.outputs["y"].layout.slices == ((2048, 538),)
    np.testing.assert_array_equal(report.outputs["y"].gpu, -np.arange(1100000))


def test_large_products_fill_eight_targets_unless_the_device_is_emulated(host):
    script = "tf.conv2d(tf.randomNormal([1, 47, 47, 8]), tf.randomNormal([3, 3, 8, 62]), 1, 'same')"
    for device, targets in ("native", 8), ({"name": "phone"}, 4):
        report = host.run(run(Repro(script, device=device), host))
        assert report.verdict == "match", report.message
        sources = [program.source for program in report.programs]
        assert max(source.count(" out vec4 ") for source in sources) == targets


@pytest.mark.parametrize(
    "script",
    [
        "tf.randomNormal([1, 30, 38, 60]).transpose([0, 3, 1, 2]).neg().sum(1)",
        "tf.matMul(tf.randomNormal([50, 64]), tf.randomNormal([64, 1000]))",
        "tf.matMul(tf.randomNormal([2, 1, 256]), tf.randomNormal([2, 256, 601]))",
        "tf.conv2d(tf.randomNormal([15, 15, 512]), tf.randomNormal([1, 1, 512, 301]), 1, 'same')",
    ],
    ids=["transpose", "wide tiles", "vector", "partial sums"],
)
def test_textures_and_sums_that_are_arranged_for_speed(each_host, script):
    report = report_of(each_host, script)
    assert report.verdict == "match", report.message
    sources = "".join(program.source for program in report.programs)
    assert "locateByDivision" in sources or "sumAlong" in sources


def test_a_long_run_shares_programs_unless_it_is_told_to_bake(host):
    lines = (f"tf.neg(tf.randomNormal([{4 * (1 + n % 3)}]));" for n in range(65))
    script = "\n".join(lines)
    for options, programs in ({}, 1), ({"shapes": "baked"}, 3):
        report = report_of(host, script, **options)
        assert report.verdict == "match", report.message
        assert len({program.source for program in report.programs}) == programs


def test_a_long_run_is_right_with_the_programs_that_it_shares(each_host):
    script = "let n = tf.ones([3]);" + "n = n.neg();" * 64
    script += """
        let x = tf.image.resizeBilinear(tf.randomNormal([1, 30, 41, 3]), [47, 45]);
        x = tf.conv2d(x, tf.randomNormal([3, 3, 3, 24]), 1, 'same').relu();
        x = tf.depthwiseConv2d(x, tf.randomNormal([3, 3, 24, 1]), 2, 'same');
        x = tf.conv2d(x, tf.randomNormal([1, 1, 24, 17]), 1, 'same');
        const y = x.reshape([-1, 17]).softmax().argMax(0);
    """
    report = report_of(each_host, script)
    assert report.verdict == "match", report.message
    sources = [program.source for program in report.programs]
    assert any("outTexel3" in source for source in sources)
    assert any("lanes[lane]" in source for source in sources)


@pytest.mark.parametrize("options", [{}, {"webgl": 1}, {"layout": "unpacked"}], ids=str)
@pytest.mark.parametrize(
    "call",
    [
        "tf.depthwiseConv2d(x, tf.randomNormal([3, 3, 8, 1]), 1, 'same', 'NHWC', 2)",
        "tf.depthwiseConv2d(x, tf.randomNormal([5, 2, 8, 1]).div(0), [2, 1], 'same')",
        "tf.maxPool(x.sub(9), 3, 1, 'same')",
        "tf.avgPool(x, [4, 3], [1, 2], 'same')",
    ],
)
def test_unrolled_taps_leave_out_what_lies_beyond_an_edge(llvmpipe_host, call, options):
    script = f"const x = tf.randomUniform([2, 33, 31, 8], 1, 2); {call}"
    report = report_of(llvmpipe_host, script, **options)
    assert report.verdict == "match", report.message
    is_unrolled = any("int tapX = 1;" in program.source for program in report.programs)
    assert is_unrolled == ("layout" not in options)


@pytest.mark.parametrize("options", [{}, {"webgl": 1, "storage": "bytes"}], ids=str)
def test_a_large_softmax_stores_no_weights_and_keeps_nan_to_its_row(each_host, options):
    script = """
        const shifts = tf.tensor([0, 1e30, NaN, Infinity, -Infinity]).tile([14]).expandDims(1);
        const y = tf.randomNormal([70, 1000], 0, 30).add(shifts).softmax();
    """
    report = report_of(each_host, script, **options)
    assert report.verdict == "match", report.message
    assert np.isnan(report.outputs["y"].gpu).all(1).tolist() == [0, 0, 1, 1, 1] * 14
    assert not any("exponentialValueTexture" in program.source for program in report.programs)


@pytest.mark.parametrize("op", ["resizeBilinear", "resizeNearestNeighbor"])
def test_a_resize_with_any_number_of_channels(host, op):
    calls = (f"tf.image.{op}(tf.randomNormal([2, 5, 7, {n}]), [8, 3]);" for n in range(1, 10))
    report = report_of(host, "\n".join(calls))
    assert [step.verdict for step in report.steps] == ["match"] * 18, report.message


def test_the_gpu_runs_ahead_and_stops_with_its_observer(host):
    sent = []

    class Noting:
        async def call(self, method, payload, buffers=()):
            sent.append(method)
            return await host.call(method, payload, buffers)

    async def first_step():
        graph = parse("let x = tf.ones([4]);" + "x = x.neg();" * 999)
        async with aclosing(OwnObserver(Noting(), resolve("native"), {}).observe(graph)) as steps:
            await anext(steps)
            await asyncio.sleep(0.05)
            ahead = sent.count("gl.execute")
        await asyncio.sleep(0.05)
        return ahead

    assert 1 < host.run(first_step()) <= 8
    assert sent[-1] == "gl.close"
