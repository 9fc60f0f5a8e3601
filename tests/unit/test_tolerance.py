"""No bound is so loose that garbage fits in it."""

import tracemalloc

import numpy as np
import pytest

from playground.core.trace import Observation
from playground.judge.judge import Judge
from playground.judge.tolerance import StepJudge
from playground.sources.script import parse
from playground.tensor.ops import lower
from playground.tensor.primitives.estimate import as_halves
from playground.tensor.reference import reference_of

ENGINES = {
    "float32": {},
    "own halves": {"storage": "float16", "exact_integers": 2048},
    "tf.js halves": {"storage": "float16"},
}


def observations(graph, conditions, fault=lambda values: values):
    """The reference, stored as the conditions say, with a fault in the last step."""
    tensors = {}
    for call in graph.steps:
        (values,) = reference_of(call, lower(call), tensors)
        if conditions.get("storage") == "float16":
            values = as_halves(values).astype(values.dtype)
        if call is graph.steps[-1]:
            values = np.asarray(fault(values), values.dtype)
        tensors[call.results[0].id] = values
        yield Observation((values,), **conditions)


def last_step(script, conditions, fault):
    graph = parse(script)
    judge = Judge(graph)
    return [judge.add(seen) for seen in observations(graph, conditions, fault)][-1]


GARBAGE = {
    "zero": np.zeros_like,
    "negated": np.negative,
    "999": lambda values: values + 999,
    "NaN": lambda values: values * np.nan,
    "infinite": lambda values: values + np.inf,
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "script",
    [
        "tf.tensor1d([1000, 1001, 1002]).softmax()",
        "tf.tensor1d([30000, 30016, 30000]).logSoftmax()",
        "tf.randomNormal([20000]).softmax()",
        "tf.randomNormal([20000]).logSumExp()",
        "tf.randomNormal([20000]).cumsum()",
        *(
            pytest.param(script, marks=pytest.mark.long)
            for script in (
                "const x = tf.randomNormal([1000000]);\nconst y = x.sum();",
                "const x = tf.randomNormal([1000000]);\nconst y = x.mean();",
                "tf.randomNormal([200000]).dot(tf.randomNormal([200000]))",
            )
        ),
    ],
)
def test_garbage_is_a_mismatch(script, engine):
    for name, fault in GARBAGE.items():
        assert last_step(script, ENGINES[engine], fault).verdict == "mismatch", name


@pytest.mark.parametrize(("exact", "verdict"), [(None, "mismatch"), (2**31, "limit")])
def test_an_overflow_that_depends_on_the_order_does_not_pass(exact, verdict):
    step = last_step("tf.prod([1e30, 1e30, 1e-30])", {"exact_integers": exact}, GARBAGE["infinite"])
    assert step.verdict == verdict


@pytest.mark.parametrize(
    ("script", "gpu", "verdict"),
    [
        ("tf.tensor1d([4097, 3], 'int32').square()", [16785408, 9], "limit"),
        ("tf.tensor1d([4097, 3], 'int32').square()", [16785408, 8], "mismatch"),
        ("tf.tensor2d([[2**25, 1, -(2**25)], [1, 2, 3]], [2, 3], 'int32').sum(1)", [0, 6], "limit"),
        (
            "tf.tensor2d([[2**25, 1, -(2**25)], [1, 2, 3]], [2, 3], 'int32').sum(1)",
            [0, 7],
            "mismatch",
        ),
    ],
)
def test_a_limit_covers_only_the_elements_that_it_explains(script, gpu, verdict):
    step = last_step(script, {"exact_integers": 2**24}, lambda _: gpu)
    assert (step.verdict, step.results[0].wrong_count) == (verdict, 1)
    assert ("at [1]" in step.message) == (verdict == "mismatch")


@pytest.mark.parametrize("engine", ENGINES)
def test_judging_a_large_step_takes_few_copies_of_it(engine):
    size = 2**18
    graph = parse(f"x = tf.randomNormal([{size}]); y = x.exp()")
    judge, (first, second) = Judge(graph, 0.1), observations(graph, ENGINES[engine])
    judge.add(first)
    tracemalloc.start()
    judge.add(second)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 80 * size


def test_a_range_of_fractions_may_be_multiplied_out_or_added_up():
    nodes = lower(parse("tf.linspace(4, 1.5, 13)").steps[0])

    def verdict(values):
        return StepJudge(nodes, {}, Observation((values,))).judge(0, values).verdict

    multiplied = np.linspace(4, 1.5, 13).astype(np.float32)
    assert verdict(multiplied) == verdict(nodes[0].values) == "match"
    assert verdict(multiplied + np.float32(1e-5)) == "mismatch"
