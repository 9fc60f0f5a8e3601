import numpy as np
import pytest

from playground.core.errors import InvalidInputError
from playground.judge.dependence import dependencies
from playground.sources.generator import RECIPES, generate
from playground.sources.script import parse
from playground.tensor.ops import lower
from playground.tensor.reference import reference_of


def last_step(script):
    """The script's last call, and the values of all its tensors."""
    graph, values = parse(script), {}
    for call in graph.steps:
        results = reference_of(call, lower(call), values)
        values |= {tensor.id: value for tensor, value in zip(call.results, results, strict=True)}
    return graph.steps[-1], values


@pytest.mark.parametrize(
    ("script", "element", "expected"),
    [
        ("tf.matMul(tf.ones([2, 3]), tf.ones([3, 2]))", 3, [[3, 4, 5], [1, 3, 5]]),
        ("tf.add(tf.ones([2, 3]), tf.ones([3]))", 4, [[4], [1]]),
        ("tf.ones([2, 3]).transpose()", 1, [[3]]),
        ("tf.ones([2, 3]).softmax()", 4, [[3, 4, 5]]),
        ("tf.ones([4]).cumsum(0, true, true)", 1, [[2, 3]]),
        ("tf.ones([2]).pad([[1, 1]])", 0, [[]]),
        ("tf.gather(tf.ones([5]), tf.tensor1d([4, 2], 'int32'))", 1, [[2], [1]]),
        ("tf.maxPool(tf.ones([1, 4, 4, 1]), 2, 2, 'valid')", 1, [[2, 3, 6, 7]]),
        ("tf.image.resizeBilinear(tf.ones([2, 2, 1]), [4, 4])", 5, [[0, 1, 2, 3]]),
        (
            "tf.ones([1, 9, 9, 1]).depthwiseConv2d(tf.ones([3, 3, 1, 1]), 1, 'same', 'NHWC', 4)",
            0,
            [[0, 4, 36, 40], [4, 5, 7, 8]],
        ),
        (
            "tf.conv2d(tf.ones([1, 2, 2, 2]), tf.ones([1, 1, 2, 3]), 1, 'valid')",
            4,
            [[2, 3], [1, 4]],
        ),
    ],
)
def test_the_elements_are_those_that_the_op_reads(script, element, expected):
    call, values = last_step(script)
    found = dependencies(call, 0, element, values)
    assert [found[tensor.id].tolist() for tensor in call.inputs] == expected


@pytest.mark.parametrize("op", sorted(RECIPES))
def test_no_other_element_changes_the_result(op):
    random = np.random.default_rng(0)
    for seed in range(3):
        try:
            call, values = last_step(generate(seed, [op]))
        except InvalidInputError:
            continue
        for number, tensor in enumerate(call.results[:2]):
            if not tensor.size:
                continue
            element = int(random.integers(tensor.size))
            changed = dict(values)
            for source, needed in dependencies(call, number, element, values).items():
                if values[source].dtype == np.float32:
                    changed[source] = np.array(random.normal(size=values[source].shape), np.float32)
                    changed[source].flat[needed] = values[source].flat[needed]
            again = reference_of(call, lower(call), changed)[number]
            np.testing.assert_array_equal(again.flat[element], values[tensor.id].flat[element])
