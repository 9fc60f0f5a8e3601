"""ONNX's ops on the CPU: against ONNX's node tests, against onnxruntime, and by their bounds."""

import numpy as np
import pytest

from playground.core.errors import DeviceLimitError, InvalidInputError
from playground.core.repro import Repro
from playground.core.resources import ROOT
from playground.core.trace import Observation
from playground.judge.tolerance import StepJudge
from playground.run import load
from playground.sources.script import print_graph
from playground.tensor.onnx import NODES, UnsupportedError, as_tfjs, read_call, result_elements
from playground.tensor.ops import lower, uses_halves
from tests.oracle.onnx_drawn import RECIPES, Dice, Fixed, drawn, ints, model
from tests.oracle.onnx_drawn_fused import fused
from tests.oracle.onnx_models import on_onnxruntime, opened, written
from tests.oracle.onnx_node_tests import (
    FAIL_ON_THE_CPU,
    failure_of,
    listed_cases,
    on_the_reference,
    reference_values,
)

FUNCTIONS = """
    Acos Acosh Asin Asinh Atan Atanh Celu Cos Cosh Elu Erf Exp Gelu HardSigmoid HardSwish Log
    LogSoftmax Mish Reciprocal Round Selu Sigmoid Sign Sin Sinh Softmax Softplus Softsign Sqrt Tan
    Tanh microsoft.FastGelu microsoft.QuickGelu
"""


def script(source):
    return load(Repro(source))


def y_of(source):
    return on_the_reference(Repro(source), {})["y"].tolist()


def from_onnxruntime(proto, feeds):
    return list(on_onnxruntime(proto.SerializeToString(), feeds).values())


class OneNode:
    def __init__(self, proto, feeds):
        self.graph = load(*opened(proto, feeds))
        values = reference_values(self.graph)
        self.right = [values[tensor.id] for tensor in self.graph.steps[-1].results]
        self._judge = StepJudge(lower(self.graph.steps[-1]), values, Observation(None))

    def verdicts(self, outputs):
        assert len(outputs) == len(self.right)
        return {str(self._judge.judge(*each).verdict) for each in enumerate(outputs)}

    def as_tfjs_calls(self):
        values = reference_values(as_tfjs(self.graph))
        return [values[tensor.id] for tensor in self.graph.steps[-1].results]


@pytest.mark.parametrize("stride", [5, pytest.param(1, marks=pytest.mark.long)])
def test_onnx_node_tests_on_the_reference(stride):
    cases = dict(list(listed_cases().items())[::stride])
    failed = {name for name, case in cases.items() if failure_of(case, on_the_reference)}
    assert len(cases) > 1200 / stride
    assert failed == FAIL_ON_THE_CPU & cases.keys()


@pytest.mark.parametrize(
    "seeds", [range(4), pytest.param(range(4, 100), marks=pytest.mark.long)], ids=["few", "many"]
)
@pytest.mark.parametrize("name", RECIPES)
def test_drawn_nodes_against_onnxruntime(name, seeds):
    for seed in seeds:
        proto, feeds = drawn(name, seed)
        node = OneNode(proto, feeds)
        assert node.verdicts(from_onnxruntime(proto, feeds)) == {"match"}, seed
        assert node.verdicts(node.as_tfjs_calls()) <= {"match", "precision"}, seed


@pytest.mark.parametrize("op", FUNCTIONS.split())
def test_a_function_of_tiny_and_large_values_against_onnxruntime(op):
    x = Dice(op).floats(5, 400) * np.float32([[1e-4], [0.3], [2], [10], [40]])
    proto, feeds = model(op, 20, x)
    assert OneNode(proto, feeds).verdicts(from_onnxruntime(proto, feeds)) <= {"match", "precision"}


def test_a_variance_may_be_taken_in_one_pass():
    x = Dice(1).floats(8, 64) + 300
    node = OneNode(*model("LayerNormalization", 17, x, np.ones(64, np.float32)))
    mean = x.mean(1, keepdims=True)
    in_one_pass = (x - mean) / np.sqrt((x * x).mean(1, keepdims=True) - mean * mean + 1e-5)
    assert node.verdicts([in_one_pass]) == {"precision"}


def test_shut_gates_may_let_a_trace_through():
    x, w, r = np.float32([[[-60]]]), np.ones((1, 4, 1), np.float32), np.zeros((1, 4, 1), np.float32)
    node = OneNode(*model("LSTM", 14, x, w, r, hidden_size=1))
    assert node.verdicts([np.float32([[[[-np.exp(-40)]]]])]) <= {"match", "precision"}
    assert node.verdicts([np.float32([[[[1e-5]]]])]) == {"mismatch"}


@pytest.mark.parametrize("name", RECIPES)
def test_no_bound_passes_a_wrong_result(name):
    for seed in range(2):
        node = OneNode(*drawn(name, seed))
        right = node.right[0]
        # Every tie within a quantised layer moves its later states.
        share = 0.2 if name == "quantised_lstm" else 0.002
        wrong = right + (1 if right.dtype != np.float32 else share * np.abs(right).max(initial=1))
        if right.size and right.dtype != bool:
            assert "mismatch" in node.verdicts([np.asarray(wrong), *node.right[1:]]), seed


def test_quantisation_may_round_a_tie_either_way_but_not_shift_the_zero_point():
    x = np.float32([0.05, 0.15, 0.25, 0.33, -0.71])
    node = OneNode(*model("QuantizeLinear", 13, x, np.float32(0.1), np.uint8(128)))
    assert node.verdicts([np.int32([128, 130, 130, 131, 121])]) == {"match"}
    assert node.verdicts([np.int32([129, 129, 131, 131, 121])]) == {"precision"}
    assert node.verdicts([np.int32([129, 131, 131, 132, 122])]) == {"mismatch"}


@pytest.mark.parametrize(("scale", "verdict"), [(2, "mismatch"), (3, "precision")])
def test_a_nearest_pixel_is_a_tie_only_where_a_float_cannot_hold_its_place(scale, verdict):
    settings = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    x, scales = np.float32([1.1, 2.3, 4.7]), Fixed(np.float32([scale]))
    node = OneNode(*model("Resize", 13, x, None, scales, **settings))
    early = node.right[0].copy()
    early[scale] = x[0]
    assert node.verdicts([early]) == {verdict}


def test_a_large_resize_allows_for_float32_coordinates_but_not_for_a_shift():
    x = Dice(1).floats(1, 1, 3, 1500)
    proto, feeds = model("Resize", 13, x, None, None, ints(1, 1, 3, 2111), mode="linear")
    node = OneNode(proto, feeds)
    assert node.verdicts(from_onnxruntime(proto, feeds)) <= {"match", "precision"}
    corners = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
    shifted = model("Resize", 13, x, None, None, ints(1, 1, 3, 2111), **corners)
    assert node.verdicts(from_onnxruntime(*shifted)) == {"mismatch"}


@pytest.mark.parametrize("outlier", [-1e9, np.inf])
@pytest.mark.parametrize("op", ["Resize", "GridSample"])
def test_an_outlier_changes_the_bound_only_of_the_pixels_around_it(op, outlier):
    d = Dice(1)
    x, grid = d.floats(1, 1, 1, 300), d.floats(1, 1, 422, 2, low=-0.9, high=0.9)
    x[..., 0] = outlier
    inputs = (None, None, ints(1, 1, 1, 422)) if op == "Resize" else (grid,)
    node = OneNode(*model(op, 20, x, *inputs, mode="linear"))
    far_away = np.float32(np.arange(422) == 99)
    assert "mismatch" not in node.verdicts([node.right[0] + far_away * 1e-5])
    assert node.verdicts([node.right[0] + far_away * 0.01]) == {"mismatch"}


@pytest.mark.parametrize("op", ["Resize", "GridSample"])
def test_a_coordinate_on_a_pixel_may_take_a_trace_of_either_neighbour(op):
    x = np.float32([[[[0, 5, 0, 0, 0]]]])
    inputs = (None, None, ints(1, 1, 1, 13)) if op == "Resize" else (np.zeros((1, 1, 13, 2), "f"),)
    corners = {"coordinate_transformation_mode": "align_corners"} if op == "Resize" else {}
    node = OneNode(*model(op, 20, x, *inputs, mode="linear", **corners))
    assert node.right[0].flat[6] == 0
    traced = node.right[0] + (np.arange(13) == 6) * np.float32(1e-6)
    assert "mismatch" not in node.verdicts([traced])


def test_activations_rounded_to_bytes_are_no_cover_for_a_wrong_product():
    d = Dice(1)
    a = d.arrays.normal(size=(4, 4096)).astype(np.float32)
    weights = Fixed(d.ints(16, 128, 16, dtype="uint8")), Fixed(d.scales(16, 128))
    proto, feeds = fused("MatMulNBits", a, *weights, K=4096, N=16, block_size=32, accuracy_level=4)
    node = OneNode(proto, feeds)
    assert node.verdicts(from_onnxruntime(proto, feeds)) <= {"match", "precision"}
    assert node.verdicts([node.right[0] * np.float32(0.9)]) == {"mismatch"}


def test_the_bound_of_a_long_lstm_still_catches_a_wrong_last_state():
    d = Dice(1)
    weights = d.floats(1, 128, 8) / 4, d.floats(1, 128, 32) / 4
    proto, feeds = model("LSTM", 14, d.floats(80, 1, 8), *weights, hidden_size=32, outputs=2)
    node = OneNode(proto, feeds)
    sequence, last = from_onnxruntime(proto, feeds)
    assert node.verdicts([sequence, last]) == {"match"}
    assert "mismatch" in node.verdicts([sequence, last + np.float32(0.001)])


BIG = "const x = tf.tensor([70000, -3], [2], 'int32');"


@pytest.mark.parametrize(
    "call",
    [
        "Mul([x, x])",
        "MatMul([x, x])",
        "ReduceSumSquare([x])",
        "Pow([x, 2])",
        "Add([x, 2147483647])",
        "Add([x, 3e9])",
        "Cast([tf.tensor([3e9])], {to: 7})",
        "Cast([x], {to: 12})",
        "Pad([x, [1, 0], 3e9])",
        "ScatterElements([x, tf.zeros([2], 'int32'), x], {reduction: 'mul'})",
        "ScatterND([x, tf.zeros([1, 1], 'int32'), [2147483647]], {reduction: 'add'})",
        "Range([0, 6e9, 3e9], {}, {types: ['int64', 'int64', 'int64']})",
    ],
)
def test_an_int64_beyond_int32_is_a_limit(call):
    with pytest.raises(DeviceLimitError, match="beyond int32"):
        y_of(f"{BIG} y = tf.onnx.{call}")


def test_int64_is_exact_up_to_the_end_of_int32_and_int32_wraps():
    assert y_of(f"{BIG} y = tf.onnx.Add([x, 2147413647])") == [2**31 - 1, 2147413644]
    wrapped = y_of(f"{BIG} y = tf.onnx.Mul([x, x], {{}}, {{types: ['int32', 'int32']}})")
    assert wrapped == [70000**2 - 2**32, 9]


def test_arithmetic_on_shapes_makes_no_step_and_keeps_the_largest_int64():
    proto = written("""
        net (float[2, 6] x) => (float[] y) {
            end = Constant <value = int64 {9223372036854775807}> ()
            zero = Constant <value = int64[1] {0}> ()
            one = Constant <value = int64[1] {1}> ()
            ends = Unsqueeze (end, zero)
            shape = Shape (x)
            rows = Gather (shape, zero)
            starts = Add (rows, one)
            y = Slice (x, starts, ends, one)
        }""")
    _, step = load(*opened(proto)).steps
    assert (step.op, step.results[0].shape) == ("onnx.Slice", (2, 3))


def test_a_step_says_all_that_its_node_said():
    x, w = np.ones((1, 1, 3), np.float16), Fixed(np.ones((1, 1, 2), np.float16))
    step = load(*opened(*model("Conv", 11, x, w, strides=[2]))).steps[-1]
    node = read_call(step)
    assert (node.spec.op_type, node.spec.opset) == ("Conv", 11)
    assert node.spec.attributes == {"strides": (2,)}
    assert (node.elements, node.weights) == (("float16", "float16"), (1,))
    assert (result_elements(step), uses_halves(step)) == (("float16",), True)


def test_for_tfjs_a_node_becomes_calls_on_its_line_that_print_as_a_plain_script():
    graph = as_tfjs(script("x = tf.tensor([-1, 2]);\ny = tf.onnx.Softsign([x]);"))
    assert [(graph.names[call.results[0].id], call.position.line) for call in graph.steps[1:]] == [
        ("y/abs", 2),
        ("y/add", 2),
        ("y", 2),
    ]
    assert "onnx" not in print_graph(graph)
    assert y_of(print_graph(graph)) == pytest.approx([-1 / 2, 2 / 3])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("Det([x])", "no op Det"),
        ("Relu([x], {slope: 2})", "attribute slope"),
        ("Relu([x, x])", "at most 1 input"),
        ("Cast([x], {to: 8})", "tensors of string"),
        ("Dropout([x, 0.5, true])", "in training"),
    ],
)
def test_what_we_cannot_compute_is_never_guessed(call, words):
    with pytest.raises(UnsupportedError, match=words):
        script(f"x = tf.ones([1, 2, 4]); y = tf.onnx.{call}")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("Relu(x)", "array of inputs"),
        ("Add([x])", "lacks its input b"),
        ("Concat([x, x])", "lacks its attribute axis"),
        ("Concat([x, null], {axis: 0})", "lacks"),
        ("Reshape([x, x])", "shape must be written as numbers"),
        ("Reshape([x, [3]])", "do not make"),
        ("Conv([x, tf.ones([1, 3, 1])])", "has 2 channels"),
        ("MaxPool([x], {kernel_shape: [2], strides: [0]})", "strides must be positive"),
        ("MaxPool([x], {kernel_shape: [0]})", "must be positive"),
        ("Resize([x, null, [1, 1, 1e9]])", "above the limit"),
        ("Resize([x, null, [1, 1, 2]], {mode: 'area'})", "mode must be"),
        ("Pad([x, [0, 0, 0, 0, 0, 1e12]], {mode: 'edge'})", "above the limit"),
        ("Range([0, 1e12, 1])", "above the limit"),
        ("Range([0, 1, 0])", "malformed"),
        ("Trilu([tf.ones([4])])", "rank 2 or more"),
        ("Einsum([x], {equation: 'ab->a'})", "does not fit"),
        ("Relu([x], {}, {types: ['int8']})", "must be int32"),
    ],
)
def test_a_malformed_node_is_told_why(call, words):
    with pytest.raises(InvalidInputError, match=words) as raised:
        script(f"x = tf.ones([1, 2, 4]); y = tf.onnx.{call}")
    assert not isinstance(raised.value, UnsupportedError)


def test_batch_norm_of_tfjs_may_scale_before_it_subtracts():
    graph = script("y = tf.batchNorm([[0.9123]], [0.9121], [0.37], undefined, undefined, 0.01)")
    x, mean, factor = np.float32([0.9123, 0.9121, 0.38**-0.5])
    judge = StepJudge(lower(graph.steps[0]), {}, Observation(None))
    assert not judge.judge(0, np.float32([[x * factor - mean * factor]])).verdict.failed
    assert judge.judge(0, np.float32([[(x - mean) * factor * 1.01]])).verdict.failed


def test_mod_may_wrap_to_zero_where_it_rounds_to_its_divisor():
    judge = StepJudge(lower(script("tf.mod([0.3], [-16777219])").steps[0]), {}, Observation(None))
    assert judge.judge(0, np.float32([0])).verdict == "precision"


def test_the_manual_lists_every_op():
    table = (ROOT / "docs/onnx-ops.md").read_text(encoding="utf-8").split("\n## ")[1]
    rows = [line.split("|")[2] for line in table.splitlines() if line.startswith("| ")][1:]
    listed = {name for row in rows for name in row.replace(",", " ").split()}
    assert listed == {name.rpartition(".")[2] for name in NODES}
