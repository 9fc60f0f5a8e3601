import random

import numpy as np
import pytest

from playground.core.errors import InvalidInputError, NotAScriptError, PastLimitError
from playground.core.resources import ROOT
from playground.sources.script import parse
from playground.tensor.ops import FUNCTIONS
from playground.tensor.ops.manual import op_table
from tests.oracle.tfjs_cpu import reference

JUNK = (
    *("0", "1", "2", "-1", "3", "0.5", "1e30", "NaN", "Infinity", "true", "null", "undefined"),
    *("'same'", "'valid'", "'int32'", "{}", "[]", "[0]", "[1]", "[1, 1]", "[2, 2]", "[-1]"),
    *("[[]]", "[[0, 0]]", "[[1, 1], [0, 2]]", "[1, 2, 2, 1]", "[a, a]", "[1, 'x']", "[NaN]"),
    *("a", "a", "a", "b", "b", "b", "i", "i", "e", "s"),
)
TENSORS = """
const a = tf.ones([2, 2]); const b = tf.ones([1, 2, 2, 1]); const i = tf.ones([2], 'int32');
const e = tf.zeros([0, 2]); const s = tf.scalar(1);
"""


def refusal(script):
    with pytest.raises(InvalidInputError) as caught:
        reference(script)
    return caught.value.message


@pytest.mark.parametrize("name", FUNCTIONS)
def test_nonsense_is_refused_or_computed_but_never_a_crash(name):
    chance, op = random.Random(name), FUNCTIONS[name]
    for _ in range(25):
        args = chance.choices(JUNK, k=chance.randint(1, len(op.parameters)))
        if op.takes_object:
            args = ["{" + ", ".join(map(": ".join, zip(op.parameters, args, strict=False))) + "}"]
        script = f"{TENSORS}const y = tf.{name}({', '.join(args)});"
        try:
            results = reference(script)
        except InvalidInputError as error:
            assert error.position.line == 4, script
        else:
            declared = [(t.shape, t.dtype) for t in parse(script).steps[-1].results]
            assert [(array.shape, array.dtype.name) for array in results] == declared, script


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("tf.add(tf.ones([2, 3]), tf.ones([4]))", "[2,3] and [4] cannot be broadcast"),
        ("tf.matMul(tf.ones([2, 3]), tf.ones([4, 5]))", "3 and 4 of [2,3] and [4,5]"),
        ("tf.conv2d(tf.ones([4, 4, 3]), tf.ones([1, 1, 2, 1]), 1, 'same')", "[4,4,3] has 3 chan"),
        ("tf.conv2d(tf.ones([4, 4, 1]), tf.ones([1, 1, 1, 1]), 1)", "pad is missing"),
        ("tf.depthwiseConv2D([1])", "did you mean depthwiseConv2d?"),
        ("tf.resizeBilinear([1])", "did you mean image.resizeBilinear?"),
        ("tf.spectral.rfft([1])", "only in a program"),
        ("tf.sparse.sparseReshape([1])", "only in a program"),
        ("tf.fill([2], [], 'float32')", "must be a number"),
        ("tf.fill([2], [1, 2], 'float32')", "must be a number"),
        ("tf.tensor(['a'])", "string tensors"),
        ("tf.zeros([2], 'complex64')", "complex64 tensors"),
        ("tf.gather([1, 2], [2])", "index 2 is not in [0, 1]"),
        ("tf.zeros([8192, 8192])", "2^25"),
        ("tf.zeros([1, 1, 1, 1, 1, 1, 1, 1, 1])", "rank 9"),
    ],
)
def test_a_refusal_names_its_cause(script, words):
    assert words in refusal(script)


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        ("tf.zeros([8192, 8192])", PastLimitError),
        ("tf.zeros([2 ** 26])", PastLimitError),
        ("tf.ones([1, 1, 1, 1, 1, 1, 1, 1]).expandDims()", PastLimitError),
        ("tf.unstack(tf.ones([6000]))", PastLimitError),
        ("tf.linalg.qr(tf.ones([600, 600]))", PastLimitError),
        ("tf.unique([1])", NotAScriptError),
        ("tf.clipByValue([1], null, 2)", NotAScriptError),
        ("tf.slice([[1]], [0, 0], [null, 1])", NotAScriptError),
        ("tf.exp(tf.complex([1], [2]))", NotAScriptError),
        ("tf.matmul([[1]], [[1]])", InvalidInputError),
        ("tf.add([1, 2], [1, 2, 3])", InvalidInputError),
    ],
)
def test_a_refusal_says_whether_a_program_could_do_better(script, kind):
    with pytest.raises(InvalidInputError) as caught:
        parse(script)
    assert caught.type is kind


def test_nan_is_false_as_in_javascript():
    assert reference("tf.sum([[1, 2]], 1, NaN)")[0].shape == (1,)


def test_null_selects_no_default():
    assert reference("tf.leakyRelu([-1, 2], null)")[0].tolist() == [0, 2]
    assert reference("tf.leakyRelu([-5, 2], undefined)")[0].tolist() == [-1, 2]
    assert reference("tf.sum([[1, 2]], null, null)")[0].tolist() == 3


@pytest.mark.parametrize("data_format", ["'channelsLast'", "'NCHW'", "null"])
def test_fused_depthwise_puts_the_channels_last_whatever_it_is_told(data_format):
    given = "x: [[[1, 2]]], filter: [[[[3], [4]]]], strides: 1, pad: 'same'"
    (y,) = reference(f"tf.fused.depthwiseConv2d({{{given}, dataFormat: {data_format}}})")
    assert y.tolist() == [[[3, 8]]]


def test_pixels_keep_their_first_channels():
    pixels = "{data: new Uint8Array([1, 2, 3, 4, 5, 6, 7, 255]), width: 2, height: 1}"
    (y,) = reference(f"tf.browser.fromPixels({pixels})")
    assert (y.dtype, y.tolist()) == (np.int32, [[[1, 2, 3], [5, 6, 7]]])
    assert "8 bytes" in refusal(f"tf.browser.fromPixels({pixels.replace(', 255', '')})")


def test_int32_is_exact_and_wraps():
    setup = "const x = tf.tensor1d([2147483647, -2147483648, 16777217], 'int32');"
    assert reference(setup + "tf.mul(x, x)")[0].tolist() == [1, 0, 33554433]
    assert reference(setup + "tf.sum(x)")[0] == 16777216
    assert reference(setup + "tf.neg(x)")[0].tolist() == [-2147483647, -(2**31), -16777217]


def test_einsum_agrees_with_numpy():
    chance = np.random.default_rng(0)
    sizes = dict(zip("ijklm", (2, 3, 4, 1, 5), strict=True))
    for _ in range(40):
        terms = ["".join(chance.permutation(list(sizes))[: chance.integers(1, 4)]) for _ in "ab"]
        labels = chance.permutation(sorted(set("".join(terms))))
        equation = ",".join(terms) + "->" + "".join(labels[: chance.integers(len(labels) + 1)])
        a, b = (chance.integers(-5, 5, [sizes[label] for label in term]) for term in terms)
        (ours,) = reference(f"tf.einsum('{equation}', {a.tolist()}, {b.tolist()})")
        np.testing.assert_array_equal(ours, np.einsum(equation, a, b))


def test_the_manual_lists_the_ops_as_they_are():
    """To mend it: python -m playground.tensor.ops.manual"""
    assert op_table() in (ROOT / "docs" / "ops.md").read_text()
