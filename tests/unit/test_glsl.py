"""Generated GLSL and Plans, with no browser. UPDATE_SNAPSHOTS=1 rewrites the snapshots."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from playground.core.plan import CreateTexture, Draw, FreeTexture
from playground.engines.own.compiler.options import Options
from playground.engines.own.compiler.planner import Planner
from playground.engines.own.compiler.target import Target
from playground.glsl.reader import Glsl
from playground.gpu.capabilities import Capabilities
from playground.sources.generator import RECIPES, generate
from playground.sources.script import parse

TESTS = Path(__file__).parents[1]
CORE = sorted(TESTS.glob("cases/core-*.js"))


def plan(script, webgl=2, **options):
    graph = parse(script)
    planner = Planner(Target.of(Capabilities(webgl=webgl), Options.parse(options)))
    commands = []
    for step, call in enumerate(graph.steps):
        commands += planner.compile(call).plan + planner.release(graph.dead_after(step))
    return commands


def shaders(script, **options):
    draws = [command for command in plan(script, **options) if isinstance(command, Draw)]
    return list(dict.fromkeys(draw.fragment for draw in draws))


def validate(sources, folder):
    assert shutil.which("glslangValidator"), "install glslang-tools"
    files = [folder / f"{number}.frag" for number in range(len(sources))]
    for file, source in zip(files, sources, strict=True):
        file.write_text(source)
    checked = subprocess.run(["glslangValidator", *files], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout


@pytest.mark.parametrize("webgl", [2, 1])
@pytest.mark.parametrize("case", CORE, ids=lambda case: case.stem)
def test_the_core_cases_match_their_snapshots(case, webgl, tmp_path):
    sources = shaders(case.read_text(), webgl=webgl)
    snapshot = TESTS / "snapshots" / f"{case.stem}.webgl{webgl}.glsl"
    text = "\n// ------------------------------------------------------------\n\n".join(sources)
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(text)
    assert text == snapshot.read_text()
    validate(sources, tmp_path)


@pytest.mark.parametrize(
    "options",
    [{"webgl": 2}, {"webgl": 1, "storage": "float16"}, {"webgl": 1, "shapes": "uniform"}],
    ids=str,
)
def test_every_op_passes_the_reference_compiler(options, tmp_path):
    """For GLSL ES 1.00 it enforces the loops of Appendix A."""
    validate([s for op in RECIPES for s in shaders(generate(op, [op]), **options)], tmp_path)


@pytest.mark.parametrize("webgl", [2, 1])
@pytest.mark.parametrize(
    "call",
    [
        "tf.add(tf.randomNormal([N, 3]), tf.randomNormal([3]))",
        "tf.matMul(tf.randomNormal([N, N]), tf.randomNormal([N, N]))",
        "tf.conv2d(tf.randomNormal([1, 9, N, N]), tf.randomNormal([3, 3, N, N]), 1, 'same')",
        "tf.softmax(tf.randomNormal([2, N]))",
        "tf.image.resizeBilinear(tf.randomNormal([N, 5, N]), [7, N])",
    ],
)
def test_sizes_in_uniforms_leave_the_source_alone(call, webgl):
    small, large = (call.replace("N,", f"{n},").replace("N]", f"{n}]") for n in (5, 64))
    options = {"webgl": webgl, "shapes": "uniform"}
    assert shaders(small, **options) == shaders(large, **options)
    assert shaders(small, webgl=webgl) != shaders(large, webgl=webgl)


def test_a_fused_convolution_is_one_draw():
    script = """tf.fused.conv2d({x: tf.randomNormal([1, 8, 8, 4]),
        filter: tf.randomNormal([3, 3, 4, 8]), strides: 1, pad: 'same',
        bias: tf.randomNormal([8]), activation: 'relu6'})"""
    assert sum(isinstance(command, Draw) for command in plan(script)) == 1


def test_textures_live_only_while_they_are_needed():
    script = "let x = tf.randomNormal([4, 300]);" + "x = tf.softmax(x.reshape([4, 300]));" * 50
    live, most = set(), 0
    for command in plan(script):
        if isinstance(command, CreateTexture):
            live.add(command.texture)
        elif isinstance(command, FreeTexture):
            live.remove(command.texture)
        elif isinstance(command, Draw):
            assert {command.target, *command.samplers.values()} <= live
        most = max(most, len(live))
    assert not live
    assert most <= 5


def test_a_long_draw_goes_out_in_bands():
    script = "const a = tf.zeros([2048, 2048]); tf.matMul(a, a)"
    assert max(command.bands for command in plan(script) if isinstance(command, Draw)) >= 16


def test_shaders_avoid_a_mediump_position_and_fast_maths():
    script = "tf.softmax(tf.randomNormal([3, 5])).matMul(tf.ones([5, 2]))"
    old, new = ([Glsl(source).names for source in shaders(script, webgl=v)] for v in (1, 2))
    assert {"gl_FragCoord" in names for names in old} == {False}
    assert {"isnan" in names for names in new} == {True}
