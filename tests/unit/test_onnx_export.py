"""A Graph written as ONNX is a valid model, and gives on onnxruntime what the reference does."""

import numpy as np
import onnx
import pytest

from playground.core.errors import InvalidInputError
from playground.core.repro import Repro
from playground.gpu.profiles import resolve
from playground.sources.generator import ONNX_RECIPES, generate_case
from playground.sources.onnx.by_node import node_graph
from playground.sources.onnx.export import FLOAT_ATTRIBUTES, write_onnx
from playground.sources.script import parse
from tests.oracle.models import assert_same, reference_outputs
from tests.oracle.onnx_models import CASES, expected_of, on_onnxruntime, opened_case


def outputs_of(written):
    onnx.checker.check_model(written.model, full_check=True)
    return on_onnxruntime(written.model, written.feeds)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "expected" in case])
def test_a_model_survives_being_read_and_written(name):
    repro, inputs = opened_case(name)
    read = node_graph(repro, inputs)
    written = write_onnx(read.graph)
    outputs = outputs_of(written)
    assert written.feeds.keys() == read.feeds.keys()
    for output, expected in expected_of(name).items():
        found = outputs[written.names[read.graph.outputs[output].id]]
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6)


def test_weights_and_literals_are_initializers_and_what_is_read_is_an_output():
    written = write_onnx(
        parse("""const x = tf.range(0, 4).reshape([2, 2]), w = tf.ones([2, 2]);
        const a = tf.onnx.Gemm([x, w], {alpha: 2}, {weights: [1]}), b = tf.onnx.Neg([a]);
        const y = tf.onnx.Slice([b, [1], [9223372036854775807]]);
        a.print();""")
    )
    assert list(written.feeds) == ["x"]
    outputs = {name: values.tolist() for name, values in outputs_of(written).items()}
    assert outputs == {"a": [[2, 2], [10, 10]], "y": [[-10, -10]]}


def test_our_random_numbers_are_an_input():
    source = """const x = tf.range(0, 4), like = tf.onnx.Abs([x]);
        const noise = tf.onnx.RandomNormalLike([like]), y = tf.onnx.Add([x, noise]);"""
    outputs, expected = outputs_of(write_onnx(parse(source))), reference_outputs(Repro(source), {})
    assert_same(outputs, {name: expected[name] for name in ("like", "y")})


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("tf.relu(x)", "relu is an op of tf.js"),
        ("x", "needs an ONNX model"),
        ("tf.onnx.Abs([tf.onnx.Neg([x], {}, {opset: 13})], {}, {opset: 14})", "one opset"),
        ("tf.onnx.Abs([tf.onnx.Neg([x])], {}, {types: ['int32']})", "is int64"),
        ("tf.onnx.Abs([x], {}, {types: ['uint8']})", "not all uint8"),
    ],
)
def test_what_is_no_model_is_refused(script, cause):
    with pytest.raises(InvalidInputError, match=cause):
        write_onnx(parse(f"const x = tf.tensor([1, 256], [2], 'int32'), y = {script};"))


def test_every_float_attribute_is_known_by_name():
    floats = {
        name
        for schema in onnx.defs.get_all_schemas_with_history()
        for name, attribute in schema.attributes.items()
        if not schema.domain and attribute.type.name.startswith("FLOAT")
    }
    # These two are ints as well, and floats only in LpPool-1 and in random ops.
    assert floats - FLOAT_ATTRIBUTES == {"p", "seed"}


def test_a_hunts_cases_are_valid_models_for_every_op():
    ops, seen = sorted(ONNX_RECIPES), set()
    for number in range(len(ops)):
        graph = parse(generate_case(0, number, ops, resolve("native")))
        onnx.checker.check_model(write_onnx(graph).model, full_check=True)
        seen.add(graph.steps[-1].op)
    assert seen == set(ops)
