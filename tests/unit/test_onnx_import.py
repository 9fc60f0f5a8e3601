"""From an ONNX file to a script, judged on the CPU."""

import re
from dataclasses import replace

import numpy as np
import onnx
import pytest

from playground.formats.inputs import read_inputs, read_repro
from playground.formats.link import decode_link, encode_link
from playground.formats.saved import dump_repro
from playground.run import is_program, load
from playground.sources.onnx.by_node import node_graph
from playground.sources.onnx.stored import has_onnx
from playground.sources.onnx.tensors import tensor_proto
from tests.oracle.models import assert_same, reference_outputs
from tests.oracle.onnx_models import (
    CASES,
    FOLDER,
    assert_as_onnxruntime,
    expected_of,
    onnxruntime_outputs,
    opened,
    opened_case,
    written,
)
from tests.oracle.onnx_samples import DATA, DENSE, UNKNOWN, with_external


@pytest.mark.parametrize("name", [name for name in CASES if "expected" in CASES[name]])
def test_the_reference_gives_what_each_case_expects(name):
    assert_same(reference_outputs(*opened_case(name)), expected_of(name))


def test_steps_have_the_names_of_nodes_and_outputs_those_of_the_model():
    graph = load(*opened_case("webgpu-slice-reverse/model.onnx"))
    names = [graph.names[call.results[0].id] for call in graph.steps]
    assert names == ["x", "scale", "centre", "flip", "negate", "shift"]
    assert list(graph.outputs) == ["y"]


def test_arithmetic_on_shapes_makes_no_step_but_that_on_weights_does():
    model = written(
        """flat (float[n, 2, 3] x) => (float[n, 6] y) <int64[1] rest = {-1}> {
            shape = Shape <end = 1> (x)
            wanted = Concat <axis = 0> (shape, rest)
            y = Reshape(x, wanted)
        }"""
    )
    assert [call.op for call in load(*opened(model)).steps] == ["randomUniform", "onnx.Reshape"]
    assert "onnx.Conv" in [call.op for call in load(*opened(FOLDER / "conv-relu.onnx")).steps]


def test_a_size_that_depends_on_the_data_is_worked_out_for_this_input():
    model = written(
        """count (float[3] x) => (float[n] y) <float zero = {0}, float one = {1}> {
            total = ReduceSum <keepdims = 0> (x)
            [steps] y = Range(zero, total, one)
        }"""
    )
    repro, inputs = opened(model, {"x": np.float32([1, 2, 1])})
    assert reference_outputs(repro, inputs)["y"].tolist() == [0, 1, 2, 3]
    assert re.search("@assumed .*: steps", repro.source)


def test_a_node_whose_setting_would_flood_the_script_is_left_out():
    model = written("net (float[999, 999] x) => (int64[2, n] y) { h = Relu(x)\n y = NonZero(h) }")
    repro, inputs = opened(model)
    assert "@left-out NonZero" in repro.source
    assert load(repro, inputs).outputs["h"].shape == (999, 999)


@pytest.mark.parametrize("is_taken", [False, True])
def test_branches_and_functions_are_inlined(is_taken):
    model = written(
        """choose (float[3] x, bool c) => (float[3] y) {
            a = local.Leak <slope = 0.25> (x)
            y = If(c) <then_branch = yes () => (float[3] t) { t = Neg(a) },
                       else_branch = no () => (float[3] e) <float two = {2}> { e = Mul(a, two) }>
        }
        <domain: "local", opset_import: ["" : 17]>
        Leak <slope> (p) => (q) { q = LeakyRelu <alpha: float = @slope> (p) }"""
    )
    assert_as_onnxruntime(*opened(model, {"x": np.float32([-4, 1, 2]), "c": np.array(is_taken)}))


def test_a_branch_within_a_function_has_the_callers_attributes():
    model = written(
        """net (float[2] x, bool c) => (float[2] y) { y = local.Leak <slope = 0.25> (x, c) }
        <domain: "local", opset_import: ["" : 17]>
        Leak <slope> (p, c) => (q) { q = If(c) <
            then_branch = a () => (float[2] t) { t = Neg(p) },
            else_branch = b () => (float[2] e) { e = LeakyRelu <alpha: float = @slope> (p) }> }"""
    )
    assert reference_outputs(*opened(model, {"x": np.float32([-4, 1])}))["y"].tolist() == [-1, 1]


def test_functions_of_one_name_are_told_apart_by_their_overloads():
    model = written(
        """net (float[2] x) => (float[2] y) { h = local.F:first(x)\n y = local.F:second(h) }
        <domain: "local", overload: "first", opset_import: ["" : 17]>
        F (p) => (q) { q = Neg(p) }
        <domain: "local", overload: "second", opset_import: ["" : 17]>
        F (p) => (q) { q = Exp(p) }"""
    )
    assert_as_onnxruntime(*opened(model))


def test_an_attribute_that_cannot_be_read_is_not_ignored():
    model = written("net (float[2] x) => (float[2] y) { y = LeakyRelu <alpha = 0.5> (x) }")
    model.graph.node[0].attribute[0].ClearField("type")
    assert "@left-out LeakyRelu" in opened(model)[0].source


@pytest.mark.parametrize(
    ("first", "second", "ops"),
    [
        ("p", "q", ["Neg", "Identity", "Abs", "Identity"]),
        ("a", "y", ["Neg", "Abs"]),
        ("p", "p", ["Neg", "Identity", "If"]),
    ],
)
def test_branches_are_opened_unless_their_names_clash(first, second, ops):
    def choice(op, x, y):
        body = f"g () => (float[3] {y}) {{ {y} = {op}({x}) }}"
        return f"If(c) <then_branch = {body}, else_branch = {body}>"

    nodes = f"a = {choice('Neg', 'x', first)}\n y = {choice('Abs', 'a', second)}"
    repro, inputs = opened(written(f"net (float[3] x, bool c) => (float[3] y) {{ {nodes} }}"))
    model = node_graph(repro, inputs, opens_branches=True).model
    assert ([node.op for node in model.nodes], model.files) == (ops, repro.files)


def test_weights_may_be_sparse_or_listed_as_inputs_and_nodes_out_of_order():
    model = written(
        "net (float[2, 2] x, float[1] b) => (float[2, 2] y) { y = Add(h, b)\n h = Mul(x, w) }",
        b=np.float32([3]),
    )
    parts = (
        tensor_proto(np.array([5]), "w", "float32"),
        tensor_proto(np.array([[1, 0]]), "", "int64"),
    )
    model.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(*parts, [2, 2]))
    outputs = reference_outputs(*opened(model, {"input": np.ones((2, 2), np.float32)}))
    assert outputs["y"].tolist() == [[3, 3], [8, 3]]


def test_an_unknown_node_is_left_out_with_what_follows_it():
    repro, inputs = opened(UNKNOWN)
    assert set(load(repro, inputs).outputs) == {"a", "side"}
    assert re.search(r"@left-out Mystery .*: odd\.\n.*: last\.\n.*not reached: y", repro.source)


def test_for_an_engine_that_runs_the_file_it_is_opaque():
    repro, inputs = opened(UNKNOWN)
    assert node_graph(repro, inputs).wanted == ("b", "y")
    whole = node_graph(repro, inputs, dict.fromkeys("by", np.ones(4, np.float32)))
    opaque = {node.name: whole.graph.steps[at].is_opaque for at, node in whole.node_of.items()}
    assert opaque == {"first": False, "odd": True, "last": False, "side": False}
    assert (whole.wanted, list(whole.graph.outputs)) == ((), ["y", "side"])


def test_such_an_engine_is_fed_our_random_numbers():
    text = "net (float[5] x) => (float[5] y) { r = RandomNormalLike(x)\n y = Add(x, r) }"
    assert_as_onnxruntime(*opened(written(text)))


def test_the_script_stands_for_the_file_until_a_node_is_edited():
    repro, inputs = opened(DENSE)
    resized = replace(repro, source="// Mine.\n" + repro.source.replace("[1, 100]", "[2, 100]"))
    assert has_onnx(resized)
    assert node_graph(resized, inputs).graph.outputs["y"].shape == (2, 60)
    assert not has_onnx(replace(repro, source=repro.source.replace("Relu(", "Tanh(")))


@pytest.mark.parametrize(
    "files", [{"net.onnx": DATA}, with_external(".\\net.onnx_data")], ids=["whole", "external"]
)
def test_links_and_saved_repros_keep_the_model_and_hold_its_weights_once(files):
    repro, inputs = opened(files)
    saved, expected = dump_repro(repro, inputs), onnxruntime_outputs(*opened(DENSE))
    assert (inputs, read_inputs(saved), is_program(repro.source)) == ({}, {}, False)
    for kept in decode_link(encode_link(repro)), read_repro(saved):
        assert kept.files["model.onnx"] == files["net.onnx"]
        assert_same(reference_outputs(kept, {}), expected)
