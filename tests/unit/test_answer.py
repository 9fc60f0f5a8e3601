"""The answer and its cause, on a GPU that is the reference with every result rounded to a half."""

import math
from dataclasses import replace

import numpy as np
import pytest

from playground.core.graph import Given
from playground.core.trace import Observation
from playground.judge import judge as judging
from playground.sources.script import parse
from playground.tensor.ops import lower
from playground.tensor.primitives.estimate import as_halves
from playground.tensor.primitives.evaluate import simulate
from playground.tensor.primitives.sources import as_dtype
from playground.tools.depth import layer_errors


def in_halves(graph, *, within=False, max_drift=0.1, spoil=lambda call, values: values):
    """`within` rounds what lies inside a step too, as tf.js does, and declares no limits."""
    graph = parse(graph) if isinstance(graph, str) else graph
    judge, tensors = judging.Judge(graph, max_drift), {}

    def hold(node, _, value):
        return as_halves(value).astype(np.float64) if within else value

    for call in graph.steps:
        exact = simulate(lower(call), tensors, hold)
        values = [as_dtype(as_halves(v), t.dtype) for v, t in zip(exact, call.results, strict=True)]
        values = tuple(spoil(call, each) for each in values)
        tensors |= {tensor.id: each for tensor, each in zip(call.results, values, strict=True)}
        judge.add(Observation(values, storage="float16", exact_integers=None if within else 2048))
    return judge.report("")


def cause(report):
    step = report.steps[report.cause.step]
    assert report.verdict.failed
    return report.cause.kind.removeprefix("float16-"), step.call.op


NEAR_1000 = "x = tf.tensor1d([1000.1, 1000.2, 1000.15]);"
L2_NORM = "y = x.div(x.square().sum(1, true).sqrt());"
HARMED = [
    (f"x = tf.randomUniform([1, 64], 0, 1e-4); {L2_NORM}", "underflow", "square"),
    (f"x = tf.tensor2d([[3, 4], [1e-4, 1e-4]]); {L2_NORM}", "underflow", "square"),
    (f"x = tf.tensor2d([[300, 400]]); {L2_NORM}", "overflow", "square"),
    ("x = tf.tensor1d([0, 4]); y = x.div(x.add(tf.scalar(1e-8)))", "underflow", "scalar"),
    ("y = tf.tensor1d([1e-9, 2e-9]).argMax()", "underflow", "tensor1d"),
    ("y = tf.tensor1d([1e-9, 1, 2]).greater(0)", "underflow", "tensor1d"),
    ("y = tf.tensor1d([12]).exp().log()", "overflow", "exp"),
    (f"{NEAR_1000} y = x.sub(x.mean()).mul(3).tanh()", "cancellation", "sub"),
    (f"{NEAR_1000} y = x.sub(x.mean()).argMax()", "cancellation", "sub"),
    (f"{NEAR_1000} y = tf.moments(x).variance.rsqrt()", "cancellation", "moments"),
    (f"{NEAR_1000} y = tf.gather([5, 9, 1], x.argMax())", "cancellation", "argMax"),
    (f"{NEAR_1000} y = x.sub(1000).add(tf.fill([3], 1e-9))", "cancellation", "sub"),
    ("y = tf.tensor1d([2049, 5]).toInt()", "integer", "tensor1d"),
    ("y = tf.tensor1d([2049, 5]).equal(2048)", "integer", "tensor1d"),
    ("y = tf.tensor1d([3001.4]).toInt()", "integer", "toInt"),
    ("y = tf.tensor1d([47]).mul(49).mod(48)", "integer", "mul"),
    ("y = tf.randomUniform([900], 0, 60000).sum().div(900)", "overflow", "sum"),
    ("y = tf.tensor1d([47], 'int32').square()", "integer", "square"),
]


@pytest.mark.parametrize("within", [False, True])
@pytest.mark.parametrize(("script", "kind", "op"), HARMED)
def test_the_cause_is_where_the_harm_began(script, kind, op, within):
    report = in_halves(script, within=within)
    assert cause(report) == (kind, op)
    assert "float16" in report.message
    assert report.first_divergence.index == report.cause.step


@pytest.mark.parametrize(
    ("script", "kind", "op"),
    [
        ("y = tf.moments(tf.tensor1d([300, -300, 0, 0, 0])).variance", "overflow", "moments"),
        ("y = tf.tensor1d([1e-4, 1e-4]).norm()", "underflow", "norm"),
        ("y = tf.tensor1d([300, 400]).norm()", "overflow", "norm"),
    ],
)
def test_a_cause_inside_an_op(script, kind, op):
    report = in_halves(script, within=True)
    assert cause(report) == (kind, op)
    assert "on the way" in report.message
    assert not in_halves(script).verdict.failed


@pytest.mark.parametrize("within", [False, True])
@pytest.mark.parametrize(
    "script",
    [
        "y = tf.randomUniform([64, 64], 0, 1).mean()",
        "y = tf.randomNormal([8, 300]).matMul(tf.randomNormal([300, 10])).mul(0.1).softmax()",
        f"{NEAR_1000} y = x.argMax()",
        f"{NEAR_1000} y = tf.oneHot(x.argMax(), 3).sum(0).equal(1)",
        "y = tf.randomUniform([5000]).greater(0.5)",
        "y = tf.randomUniform([5000]).mul(255).toInt()",
        "y = tf.topk(tf.randomNormal([1000]), 100).indices",
        "y = tf.tensor1d([1e-9, 1]).add(1)",
    ],
)
def test_honest_rounding_and_ties_pass(script, within):
    report = in_halves(script, within=within)
    assert (report.verdict, report.cause) == ("precision", None)


SCORES = "s = tf.tensor2d([[1, 2, 3], [3, 1, 2]]);"
MASKED = f"{SCORES} m = s.add(tf.tensor1d([0, 0, 1]).mul(-30000).mul(30000));"


def test_a_mask_that_overflows_does_no_harm():
    report = in_halves(f"{MASKED} y = m.mul(0.5).softmax()", within=True)
    assert (report.verdict, report.cause, report.first_divergence) == ("precision", None, None)
    assert "mul on line 1 differs only where it overflows float16" in report.message
    assert in_halves(f"{MASKED} y = m.softmax()", within=True, max_drift=None).verdict == "mismatch"
    assert in_halves(f"{MASKED} y = m.softmax()").verdict == "limit"


@pytest.mark.parametrize(
    "script",
    [
        f"{MASKED} m.print(); y = m.softmax()",
        f"{MASKED} y = m.softmax(); z = m.neg()",
        f"{MASKED} y = m.transpose().softmax()",
        f"{MASKED} y = m.mul(1e-9).sigmoid()",
        # The ruined row is within the allowed drift of the other's magnitude.
        f"x = tf.tensor2d([[3, 4], [300, 400]]); {L2_NORM} z = y.mul([[100], [1]])",
        "y = tf.tensor1d([300, 400]).square().argMax()",
    ],
)
def test_an_overflow_that_changes_anything_still_fails(script):
    assert cause(in_halves(script, within=True))[0] == "overflow"


@pytest.mark.parametrize("op", ["mul", "add", "softmax"])
def test_a_harmless_overflow_is_no_cover_for_a_fault(op):
    def fault(call, values):
        is_hit = call.op == op and (op != "mul" or np.isinf(values).any())
        return values + np.float32(is_hit)

    assert in_halves(f"{MASKED} y = m.softmax()", within=True, spoil=fault).verdict == "mismatch"


@pytest.mark.parametrize("within", [False, True])
@pytest.mark.parametrize(
    "residual", ["x.sub(x.mean()).sum()", "x.sqrt().square().sub(x).abs().max()"]
)
def test_what_should_be_zero_is_held_to_the_drift_itself(residual, within):
    script = f"x = tf.randomUniform([50], 0, SIZE); y = {residual}"
    report = in_halves(script.replace("SIZE", "1"), within=within)
    assert (report.verdict, report.drift > 1) == ("precision", True)
    assert report.message.startswith("y should be zero, and is off by 0.00")
    assert in_halves(script.replace("SIZE", "1000"), within=within).verdict == "mismatch"


def test_a_small_difference_is_no_residual():
    report = in_halves("x = tf.tensor1d([1, 1.0000002]); y = x.max().sub(x.min())")
    assert cause(report) == ("cancellation", "sub")


def test_a_nan_that_float32s_rounding_makes_is_no_match():
    judge = judging.Judge(parse("a = tf.div([3], [3]); b = a.sub(1); y = b.sqrt()"), 0.1)
    for value in 1 - 2**-24, -(2**-24), np.nan:
        judge.add(Observation((np.array([value], np.float32),)))
    report = judge.report("")
    assert [step.verdict for step in report.steps] == ["match"] * 3
    assert (report.verdict, report.drift) == ("precision", math.inf)
    assert report.message.startswith("y is not finite: at [0] the GPU gave NaN")


def test_a_passing_message_leads_with_the_worst_final_result():
    report = in_halves("a = tf.scalar(0.1); b = a.neg(); y = tf.scalar(1.3).sub(1.25)")
    assert report.drift == pytest.approx(0.0039, abs=1e-4)
    assert report.message.startswith("y drifts by 0.0039 of its largest magnitude.")


def test_max_drift_is_the_line_and_none_leaves_the_answer_alone():
    script = "y = tf.scalar(0.1).mul(2)"
    assert cause(in_halves(script, max_drift=1e-5)) == ("rounding", "scalar")
    report = in_halves(f"{NEAR_1000} y = x.sub(x.mean())", max_drift=None)
    assert (report.verdict, report.cause, report.drift) == ("precision", None, 1)


def test_what_is_read_is_final_too():
    script = f"{NEAR_1000} c = x.sub(x.mean()); READ y = c.add(100)"
    assert in_halves(script.replace("READ", "")).verdict == "precision"
    assert cause(in_halves(script.replace("READ", "c.print();"))) == ("cancellation", "sub")


def test_a_programs_discarded_temporaries_are_not_final():
    graph = replace(parse(f"{NEAR_1000} c = x.sub(x.mean()); y = x.neg()"), is_recorded=True)
    assert in_halves(graph).verdict == "mismatch"
    assert in_halves(replace(graph, outputs={"y": graph.outputs["y"]})).verdict == "precision"


def test_an_opaque_step_does_not_pass_nan_off_as_right():
    graph = parse(f"{NEAR_1000} c = x.sub(x.mean()); y = c.div(c).neg()")
    nan = Given((np.full(3, np.nan, np.float32),), None)
    *before, last = graph.statements
    statements = (*before, replace(last, op="Custom", is_opaque=True, given=nan))
    report = in_halves(replace(graph, statements=statements, is_recorded=True))
    assert cause(report) == ("cancellation", "sub")


def test_what_a_gpu_makes_of_zero_over_zero_is_not_the_fault():
    def as_tfjs(_, values):
        return np.nan_to_num(values, nan=1)

    script = "x = tf.tensor1d([1e-4]).square(); y = x.div(x.mul(4))"
    report = in_halves(script, within=True, spoil=as_tfjs)
    assert (cause(report), report.first_divergence.call.op) == (("underflow", "square"), "square")
    assert not report.steps[-1].verdict.failed
    steps_alone = in_halves(script, within=True, spoil=as_tfjs, max_drift=None)
    assert steps_alone.first_divergence.call.op == "div"


@pytest.mark.parametrize("within", [False, True])
def test_a_real_fault_beside_an_overflow_is_not_put_down_to_float16(within):
    def fault(call, values):
        return values + np.float32(call.op == "square")

    report = in_halves("y = tf.tensor1d([300, 3]).square()", within=within, spoil=fault)
    assert (report.verdict, report.cause, report.drift) == ("mismatch", None, math.inf)
    assert "at [1] the GPU gave 10 " in report.message


@pytest.mark.parametrize(("script", "kind", "op"), [HARMED[at] for at in (0, 2, 7, -1)])
def test_a_cause_is_found_where_a_large_run_has_kept_no_values(script, kind, op, monkeypatch):
    monkeypatch.setattr(judging, "_KEPT_ELEMENTS", 0)
    assert cause(in_halves(script)) == (kind, op)


def test_each_layers_range_is_set_against_float16():
    layers = layer_errors(
        in_halves("x = tf.tensor1d([1e-3, 2e-3, 4e-3]); x.neg().square().rsqrt()")
    )
    assert [layer.fits_float16 for layer in layers] == [True, False, True]
    assert (layers[1].typical, layers[1].largest) == pytest.approx((4e-6, 16e-6))
