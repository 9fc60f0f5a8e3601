"""The judge, fed values by hand."""

import numpy as np
import pytest

from playground.core.report import Verdict
from playground.core.trace import Failure, Observation
from playground.judge.judge import Judge
from playground.sources.script import parse
from playground.tensor.ops import lower
from playground.tensor.primitives.estimate import FLOAT32
from playground.tensor.primitives.evaluate import evaluate


def judged(script, *steps, **conditions):
    graph = parse(script)
    judge = Judge(graph)
    for call, values in zip(graph.steps, steps, strict=True):
        if values is None or isinstance(values, Failure):
            judge.add(Observation(None, values))
        else:
            judge.add(Observation((np.array(values, call.results[0].dtype),), **conditions))
    return judge.report("")


INTS = "tf.tensor1d([16777217, 5], 'int32')"
RACE = "tf.tensorScatterUpdate([0, 0, 0], [[1], [1], [2]], [1, 2, 7])"
HALVES = {"storage": "float16"}


@pytest.mark.parametrize(
    ("script", "values", "conditions", "verdict"),
    [
        ("tf.add([0.1], [0.2])", [0.3], {}, "match"),
        ("tf.add([0.1], [0.2])", [0.300001], {}, "mismatch"),
        ("tf.add([0.1], [0.2])", [0.2998], HALVES, "precision"),
        ("tf.add([0.1], [0.2])", [0.29], HALVES, "mismatch"),
        ("tf.reverse([1, 2])", [2, 1.0000001], {}, "mismatch"),
        ("tf.reverse([1, 2])", [[2, 1]], {}, "mismatch"),
        ("tf.cumsum([1e8, -1e8, 1, 1])", [1e8, 0, 1, 0], {}, "precision"),
        ("tf.sum(new Float32Array(100000).fill(1))", 99999, {}, "mismatch"),
        ("tf.argMax([1, 3, 3])", 2, {}, "precision"),
        ("tf.argMax([1, 3, 2])", 2, {}, "mismatch"),
        (RACE, [0, 1, 7], {}, "precision"),
        (RACE, [0, 3, 7], {}, "mismatch"),
        (RACE, [0, 1, 2], {}, "mismatch"),
        ("tf.round([2.5])", [3], {}, "mismatch"),
        ("tf.floorDiv([1], [0.1])", [10], {}, "precision"),
        ("tf.div([0, 1], [0, 0])", [np.nan, np.inf], {}, "match"),
        ("tf.div([0, 1], [0, 0])", [1, np.inf], {}, "mismatch"),
        ("tf.div([0, 1], [0, 0])", [np.nan, -np.inf], {}, "mismatch"),
        ("tf.cos([900000000])", [1], {}, "mismatch"),
        ("tf.mul([1e-30], [1e-10])", [0], {}, "match"),
        ("tf.mod([1e-20], [-1])", [-1], {}, "match"),
        ("tf.mod([1e-20], [-1])", [0], {}, "precision"),
        (INTS, [16777216, 5], {}, "mismatch"),
        (INTS, [16777216, 5], {"exact_integers": 2**24}, "limit"),
        ("tf.mul([400], [200])", [np.inf], HALVES, "mismatch"),
        ("tf.mul([400], [200])", [np.inf], HALVES | {"exact_integers": 2048}, "limit"),
    ],
)
def test_one_step(script, values, conditions, verdict):
    assert judged(script, values, **conditions).verdict == verdict


def test_an_infinity_times_what_may_underflow_may_be_nan():
    script = "tf.basicLSTMCell(0, [[0, 0, -234, 0], [0, 0, 0, 0]], [0], [[1]], [[Infinity]], [[0]])"
    (c, _) = evaluate(lower(parse(script).steps[0]), {}, FLOAT32)
    assert (c.value.item(), c.errors.item()) == (np.inf, np.inf)


@pytest.mark.parametrize(("x", "y", "verdict"), [(37, -(2**30), "precision"), (3, 20, "mismatch")])
def test_an_uncertain_float_that_wraps_may_be_any_int(x, y, verdict):
    assert judged(f"tf.tensor1d([{x}], 'int32').expm1()", [x], [y]).verdict == verdict


def test_numbers_are_written_as_javascript_writes_them():
    message = judged("tf.neg([-1e-5])", [3184040]).message
    assert message.endswith("the GPU gave 3184040 and the reference 0.00001.")


def test_later_steps_are_not_blamed_for_the_first_divergence():
    script = "const a = tf.neg([1, 2]);\nconst b = tf.mul(a, 10);"
    report = judged(script, [-1, 7], [-10, 70])
    assert [step.verdict for step in report.steps] == ["mismatch", "match"]
    assert report.message == (
        "a = neg on line 1 is wrong in 1 of 2 elements: at [1] the GPU gave 7 and the reference -2."
    )
    b = report.outputs["b"]
    assert (b.reference.tolist(), b.step_error, b.end_to_end_error) == ([-10, -20], 0, 90)


def test_a_step_after_a_failure_is_not_judged_but_has_its_reference():
    failure = Failure(Verdict.COMPILE_ERROR, "does not compile")
    report = judged("a = tf.neg([1]); b = tf.abs(a); c = tf.neg([2])", failure, None, [-2])
    assert [step.verdict for step in report.steps] == ["compile-error", None, "match"]
    assert report.outputs["b"].reference.tolist() == [1]


def test_constant_inputs_get_a_warning():
    report = judged("const x = tf.ones([2]);\ntf.reverse(x);", [1, 1], [1, 1])
    assert [(finding.kind, finding.line) for finding in report.findings] == [("constant-input", 1)]
    assert judged("tf.ones([2])", [1, 1]).findings == ()
