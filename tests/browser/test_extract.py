"""An extracted step fails as it did, also where that takes an earlier one."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from playground.core.errors import InvalidInputError
from playground.core.graph import Given
from playground.core.repro import Repro, ShaderEdit
from playground.run import is_program, load, run
from playground.tools.extract import extract

CASES = Path(__file__).parents[1] / "cases"


def extracted(host, repro, graph=None):
    """The whole run's report, the extract of its failing or else last step, and that one's."""
    whole = host.run(run(repro, host, graph=graph))
    step = whole.first_divergence or whole.steps[-1]
    layer, inputs = host.run(extract(repro, host, whole, step.index))
    return whole, layer, host.run(run(layer, host, inputs=inputs))


def computed(report):
    return [step.call.op for step in report.steps if step.call.inputs]


def test_a_layer_keeps_the_steps_that_packed_its_input(host):
    """As in the `emotion` model of Human: it fails where it unpacks what conv2d packed."""
    script = """const image = tf.randomNormal([1, 29, 29, 8]).abs().neg();
    const features = tf.conv2d(image, tf.randomNormal([1, 1, 8, 128]), 1, 'same');
    const pooled = tf.maxPool(features, 3, 2, 'same');"""
    whole, layer, alone = extracted(host, Repro(script, "tfjs@4.22.0", "galaxy-s5"))
    assert (whole.verdict, whole.first_divergence.name) == ("compile-error", "pooled")
    assert (alone.verdict, alone.first_divergence.name) == ("compile-error", "pooled")
    assert computed(alone) == ["neg", "conv2d", "maxPool"]
    assert layer.source.startswith("// The layer fails only after")


def test_a_layer_keeps_the_step_whose_program_it_collides_with(host):
    flags = {"WEBGL_USE_SHAPES_UNIFORMS": True}
    repro = Repro((CASES / "key-matmul.js").read_text(), "tfjs@4.22.0", options=flags)
    whole, _, alone = extracted(host, repro)
    assert whole.verdict == alone.verdict == "mismatch"
    assert computed(alone) == ["matMul", "matMul"]


def test_a_layer_keeps_its_edited_shader(host):
    repro = Repro("const y = tf.tensor([1, 2]).square().sqrt().neg()")
    source = host.run(run(repro, host)).steps[3].programs[0].source.replace("return -", "return ")
    _, _, alone = extracted(host, replace(repro, edits=(ShaderEdit(3, 0, source),)))
    assert (alone.verdict, computed(alone)) == ("mismatch", ["neg"])


def test_a_recorded_kernel_is_extracted_with_what_an_opaque_step_gave(host):
    repro = Repro(
        "const x = tf.ones([1, 4, 4, 1]).neg(), dy = tf.randomNormal([1, 2, 2, 1]);"
        "const y = tf.engine().runKernel('MaxPoolGrad', {dy, input: x, output: dy},"
        " {filterSize: 2, strides: 2, pad: 'valid'});"
    )
    graph = load(repro)
    given = Given((np.arange(16, dtype=np.float32).reshape(1, 4, 4, 1),), None)
    statements = list(graph.statements)
    statements[1] = replace(statements[1], op="Mystery", is_opaque=True, given=given)
    graph = replace(graph, statements=tuple(statements), is_recorded=True)
    whole, _, alone = extracted(host, repro, graph)
    assert (alone.verdict, computed(alone)) == ("match", ["MaxPoolGrad"])
    np.testing.assert_array_equal(alone.outputs["result"].gpu, whole.outputs["y"].gpu)
    with pytest.raises(InvalidInputError, match="cannot call Mystery"):
        host.run(extract(repro, host, whole, 1))


def test_a_layer_of_a_program_is_extracted_as_a_script(host):
    program = """const model = tf.sequential({layers: [
      tf.layers.conv2d({inputShape: [8, 8, 1], filters: 2, kernelSize: 3}),
      tf.layers.depthwiseConv2d({kernelSize: 1, strides: 2}),
    ]});
    const y = model.predict(tf.randomNormal([1, 8, 8, 1]));"""
    whole, layer, alone = extracted(host, Repro(program, "tfjs@3.7.0"))
    assert whole.graph.is_recorded and not is_program(layer.source)
    assert whole.verdict == alone.verdict == "compile-error"
    assert computed(alone) == ["depthwiseConv2d"]
