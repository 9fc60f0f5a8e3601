"""The judge on recorded steps, fed values by hand."""

from dataclasses import replace

import numpy as np
import pytest

from playground.core.errors import Position
from playground.core.graph import Call, Given, Graph, Witness
from playground.core.report import Verdict
from playground.core.trace import Failure, Observation
from playground.formats.report_json import report_json
from playground.judge.judge import Judge
from playground.sources.script import parse


def floats(*values):
    return np.array(values, np.float32)


def recorded(script, **first_step):
    graph = parse(script)
    first, *others = graph.statements
    return replace(graph, statements=(replace(first, **first_step), *others), is_recorded=True)


def opaque(script, values, by):
    return recorded(script, op="Custom", is_opaque=True, given=Given((values,), by))


def judged(graph, *steps, **conditions):
    judge = Judge(graph, 0.1)
    for step in steps:
        judge.add(step if isinstance(step, Observation) else Observation((step,), **conditions))
    return judge.report("")


def test_an_opaque_step_is_not_judged_but_feeds_the_next():
    graph = opaque("a = tf.zeros([2]); b = a.neg()", floats(3, 4), None)
    report = judged(graph, floats(3, 4), floats(-3, -4))
    assert [(s.verdict, s.judged_by) for s in report.steps] == [
        (None, None),
        ("match", "reference"),
    ]
    assert "opaque" in report.steps[0].message
    assert report.outputs["b"].reference.tolist() == [-3, -4]
    assert report.message.startswith("Only 1 of 2 steps could be judged")


@pytest.mark.parametrize(
    ("gpu", "storage", "verdict"),
    [
        (floats(3.0001, 4), "float32", "match"),
        (floats(3.01, 4), "float32", "mismatch"),
        (floats(3.01, 4), "float16", "precision"),
        (floats(3.1, 4), "float16", "mismatch"),
        (floats(np.nan, 4), "float16", "mismatch"),
        (floats(3, 4, 5), "float32", "mismatch"),
    ],
)
def test_the_cpu_backend_judges_an_opaque_step(gpu, storage, verdict):
    graph = opaque("a = tf.zeros([2])", floats(3, 4), Witness.CPU_BACKEND)
    (step,) = judged(graph, gpu, storage=storage).steps
    assert (step.verdict, step.judged_by) == (verdict, "cpu-backend")
    assert "cpu backend" in step.message


@pytest.mark.parametrize(
    ("expected", "gpu", "outcome"),
    [
        (-1, -1, ("match", "expect")),
        (5, -1, ("mismatch", "expect")),
        (5, 5, ("mismatch", "reference")),
    ],
)
def test_an_ordinary_step_must_pass_the_reference_and_what_is_expected(expected, gpu, outcome):
    graph = recorded("a = tf.neg([1])", given=Given((floats(expected),), Witness.EXPECT))
    (step,) = judged(graph, floats(gpu)).steps
    assert (step.verdict, step.judged_by) == outcome


def test_an_expected_tensor_of_another_shape_fails_only_its_own_step():
    graph = opaque("a = tf.zeros([2]); b = a.neg()", floats(1, 2, 3), Witness.EXPECT)
    report = judged(graph, floats(1, 2), floats(-1, -2))
    assert [step.verdict for step in report.steps] == ["mismatch", "match"]


def test_an_opaque_step_that_overflows_has_a_cause():
    graph = opaque("a = tf.zeros([2])", floats(3, 90000), Witness.CPU_BACKEND)
    assert judged(graph, floats(3, np.inf), storage="float16").cause.kind == "float16-overflow"


def test_a_captured_step_names_its_file():
    report = judged(recorded("a = tf.neg([1])", position=Position(12, 1, "app.js")), floats(1))
    assert report.message.startswith("a = neg on line 12 of app.js is wrong")
    assert report_json(report)["first_divergence"]["file"] == "app.js"


def test_a_failure_counts_in_an_opaque_step():
    failure = Observation(None, Failure(Verdict.COMPILE_ERROR, "does not compile"))
    assert judged(opaque("a = tf.zeros([1])", floats(0), None), failure).verdict == "compile-error"


@pytest.mark.parametrize("count", [0, 1])
def test_a_run_with_nothing_judged_is_no_match(count):
    strings = Call("StringSplit", (), (), Position(1, 1), is_opaque=True, given=Given((), None))
    graph = Graph((strings,) * count, {}, {}, is_recorded=True)
    report = judged(graph, *[Observation(())] * count)
    assert (report.verdict, report.message[:18]) == ("compiled", "Nothing was judged")


def test_an_index_out_of_range_leaves_a_recorded_run_valid():
    graph = recorded("i = tf.tensor1d([7], 'int32'); y = tf.gather([1, 2], i); z = y.neg()")
    report = judged(graph, np.array([7], np.int32), floats(2), floats(-2))
    assert [step.verdict for step in report.steps] == ["match", None, "match"]
