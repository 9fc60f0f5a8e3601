"""The probe and the raw texels, on real WebGL."""

import numpy as np
import pytest

from playground.core.repro import Repro
from playground.glsl.reader import Glsl
from playground.glsl.scan import clauses
from playground.judge.placement import place_of
from playground.run import run
from playground.tools.probe.reading import LAST_PASS, Probe, take_reading
from playground.tools.probe.rerun import StepRerun

SCRIPT = """
const a = tf.randomUniform([15, 6]);
const b = tf.randomUniform([6, 11]);
const y = tf.matMul(a, b);
"""


class Probed:
    def __init__(self, host, repro):
        self.host, self.report = host, host.run(run(repro, host))
        step = self.report.steps[-1]
        self.result = step.results[0]
        self.rerun = host.run(StepRerun.record(repro, host, self.report.graph, step, {}))

    def source_with(self, text):
        return next(p.source for p in self.report.steps[-1].programs if text in p.source)

    def read(self, text, variable, iteration=1):
        source = self.source_with(text)
        probe = Probe(source, source[: source.index(text)].count("\n") + 1, variable, iteration)
        return self.host.run(take_reading(self.rerun, probe, self.result))

    def partial_sums(self, terms):
        a, b = (self.report.outputs[name].gpu for name in "ab")
        return a[:, :terms] @ b[:terms]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"options": {"webgl": 1, "shapes": "uniform"}},
        {"options": {"layout": "unpacked"}},
        {"options": {"storage": "bytes"}},
        {"device": "galaxy-s5"},
    ],
    ids=str,
)
def test_our_engine_shows_each_turn_of_a_loop(host, settings):
    probed = Probed(host, Repro(SCRIPT, **settings))
    reading = probed.read("total +=", "total", iteration=3)
    np.testing.assert_allclose(reading.values[..., 0], probed.partial_sums(3), rtol=1e-5)
    assert (reading.passes == 6).all()
    assert (probed.read("total +=", "column").values[..., 0] == np.arange(11)).all()
    returned = probed.read("return total;", "return value").values[..., 0]
    np.testing.assert_array_equal(returned, probed.result.gpu)
    assert not probed.read("total +=", "k", iteration=7).has_value(7).any()


@pytest.mark.parametrize(
    ("version", "options"), [("4.22.0", {}), ("4.22.0", {"WEBGL_VERSION": 1}), ("0.13.5", {})]
)
def test_tfjs_shows_a_vector_with_each_element_in_its_lane(host, version, options):
    probed = Probed(host, Repro(SCRIPT, engine=f"tfjs@{version}", options=options))
    for iteration, terms in (1, 2), (LAST_PASS, 6):
        reading = probed.read("a.yyww", "result", iteration)
        own_lane = np.take_along_axis(reading.values, reading.lanes[..., None], -1)[..., 0]
        np.testing.assert_allclose(own_lane, probed.partial_sums(terms), rtol=1e-5)
    assert (reading.passes == 3).all()


def test_a_formula_is_read_for_every_element_of_several_textures(host):
    device = {"version": 1, "max_texture_size": 64}
    probed = Probed(host, Repro("tf.range(0, 40001).neg()", device=device))
    assert len(probed.result.layout.slices) == 3
    assert probed.read("return -", "xValue").values[..., 0].tolist() == list(range(40001))


def test_a_pass_that_does_not_draw_the_result_is_shown_by_texel(host):
    probed = Probed(host, Repro("tf.randomUniform([8, 5000]).sum(1)"))
    first = probed.report.steps[-1].programs[0].source
    line = clauses(Glsl(first))[-1].lines[0]
    reading = host.run(take_reading(probed.rerun, Probe(first, line, "index"), probed.result))
    assert reading.lanes is None
    starts = reading.values.reshape(reading.values.shape[0] * reading.values.shape[1], -1)[:, 0]
    assert starts.tolist() == list(range(0, 4 * starts.size, 4))


@pytest.mark.parametrize("engine", ["own", "tfjs@4.22.0"])
def test_each_element_is_in_the_texel_and_lane_that_is_named(host, engine):
    probed = Probed(host, Repro("tf.randomUniform([3, 7, 9]).square()", engine=engine))
    rerun, result = probed.rerun, probed.result
    surface = [each for each in rerun.surfaces if not rerun.is_read_back(each)][-1]
    texels = host.run(rerun.read(surface))
    places = [place_of(result.layout, result.gpu.shape, at) for at in range(result.gpu.size)]
    assert [texels[p.y, p.x, p.lane] for p in places] == result.gpu.ravel().tolist()
    assert rerun.holding(surface, texels, result).elements.size == result.gpu.size < texels.size


def test_a_draw_to_several_targets_shows_a_matrix_by_its_columns(host):
    script = "const a = tf.ones([128, 128]);\nconst y = tf.matMul(a, tf.fill([128, 128], 3));"
    probed = Probed(host, Repro(script))
    assert any(surface.draw.more_targets for surface in probed.rerun.surfaces)
    reading = probed.read("total +=", "total[2]", iteration=5)
    assert reading.lanes is None
    assert np.unique(reading.values).tolist() == [5 * 4 * 3]


def test_a_programs_own_kernel_is_probed(host):
    program = """const kernel = {
      variableNames: ['X'], outputShape: [3],
      userCode: `void main() {
        float doubled = getXAtOutCoords() * 2.0;
        setOutput(doubled + 1.0);
      }`,
    };
    const kernelFunc = ({inputs, backend}) =>
      backend.runWebGLProgram(kernel, [inputs.x], 'float32');
    tf.registerKernel({kernelName: 'Odd', backendName: 'webgl', kernelFunc});
    const y = tf.engine().runKernel('Odd', {x: tf.tensor([1, 2, 3])});"""
    probed = Probed(host, Repro(program, "tfjs@4.22.0"))
    assert probed.read("float doubled", "doubled").values.ravel().tolist() == [2, 4, 6]
