import numpy as np
import pytest

from playground.core.graph import Tensor
from playground.core.report import Comparison, TextureLayout
from playground.core.trace import Observation
from playground.formats.report_json import report_json
from playground.judge.judge import Judge
from playground.judge.pattern import describe_pattern
from playground.judge.placement import Place, place_of
from playground.judge.ulps import allowed_ulps, bits, histogram, ulps
from playground.sources.script import parse

FLAT = TextureLayout("rgba32f", 4, ((8, 8), (8, 8)))
BLOCKS = TextureLayout("rgba32f", 4, ((4, 16),), blocks=True)


def noise(shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def described(gpu, expected, layout=None):
    tolerance = np.abs(expected) * 1e-6
    wrong = int((~(np.abs(gpu - expected) <= tolerance)).sum())
    tensor = Tensor(0, expected.shape, "float32")
    return describe_pattern(
        Comparison("y", tensor, gpu, expected, tolerance, wrong_count=wrong, layout=layout)
    )


@pytest.mark.parametrize(
    ("shape", "region", "words"),
    [
        ((6, 7), np.s_[:, -1], "exactly those in the last column."),
        ((6, 7), np.s_[-1], "exactly those in the last row."),
        ((40, 7), np.s_[[1, 5, 6, 9, 20, 33], -1], "only in the last column."),
        ((6, 7), np.s_[:, [0, -1]], "exactly those in the first and last columns."),
        ((9, 9), np.s_[:, [1, 2, 7]], "exactly those in columns 1, 2, 7."),
        ((1, 5, 5, 6), np.s_[..., 1::2], "exactly those in odd channels (axis 3)."),
        ((1, 5, 5, 2), np.s_[..., 1], "exactly those in the last channel (axis 3)."),
        ((5, 12), np.s_[:, 2::3], "exactly those in columns 2, 5, 8 and so on."),
        ((9, 8), np.s_[6:, ::2], "exactly those in the last 3 rows and in even columns."),
        ((2,) * 6, np.s_[:, :, 1], "exactly those in the last position (axis 2)."),
    ],
)
def test_a_region_of_the_tensor_is_named(shape, region, words):
    expected, gpu = noise(shape), noise(shape)
    gpu[region] = noise(shape, 1)[region]
    assert described(gpu, expected) == f"The wrong elements are {words}"


@pytest.mark.parametrize(
    ("layout", "elements", "words"),
    [
        (FLAT, np.s_[37:], "from flat index 37 on"),
        (FLAT, np.s_[12:40], "from flat index 12 to 39"),
        (FLAT, np.s_[2::4], "in lane B of each texel"),
    ],
)
def test_a_region_of_the_storage_is_named(layout, elements, words):
    expected, gpu = noise((9, 7)), noise((9, 7))
    gpu.flat[elements] = noise((9, 7), 1).flat[elements]
    assert described(gpu, expected, layout) == f"The wrong elements are exactly those {words}."


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda x: x + np.float32(0.25), "off by a constant +0.25."),
        (lambda x: x * 2, "the right one times 2."),
        (lambda x: -x, "the opposite sign."),
        (lambda x: x * 0, "Each wrong value is 0."),
        (lambda x: x * np.nan, "Each wrong value is NaN."),
        (lambda x: np.roll(x, -1, 1), "a shifted copy: each belongs 1 later along axis 1."),
        (lambda x: np.roll(x, 2, 0), "a shifted copy: each belongs 2 earlier along axis 0."),
        (lambda x: np.roll(x, -11), "a shifted copy: each belongs 11 later in flat order."),
    ],
)
def test_what_the_wrong_values_hold_is_named(fault, words):
    expected = noise((12, 9))
    assert described(fault(expected), expected).endswith(words)


def test_a_rule_must_hold_for_the_values_that_a_sample_passes_over():
    expected = noise((40_000,))
    gpu = expected.copy()
    gpu[2::4] *= 2
    assert described(gpu, expected, FLAT).endswith("the right one times 2.")
    gpu[3] += 1
    assert described(gpu, expected, FLAT) is None


@pytest.mark.parametrize("shape", [(50,), (20, 30), (2, 9, 9, 4)])
@pytest.mark.parametrize("count", [1, 2, 3, 10, 25])
def test_scattered_faults_rarely_get_a_pattern(shape, count):
    named = 0
    for seed in range(40):
        expected, gpu = noise(shape, seed), noise(shape, seed)
        at = np.random.default_rng(seed).choice(gpu.size, count, replace=False)
        gpu.flat[at] = noise(count, seed + 100)
        named += described(gpu, expected, FLAT) is not None
    assert named <= 2


def test_the_report_has_the_pattern_of_the_first_mismatch():
    judge = Judge(parse("tf.zeros([3, 2]);\ntf.zeros([3, 2]);"))
    for _ in range(2):
        judge.add(Observation((np.array([[0, 5]] * 3, np.float32),)))
    (finding,) = report_json(judge.report(""))["findings"]
    assert (finding["kind"], finding["line"], finding["step"]) == ("pattern", 1, 0)
    assert finding["message"] == (
        "The wrong elements are exactly those in the last column. Each wrong value is 5."
    )


def test_an_element_has_its_texel_and_lane():
    assert place_of(FLAT, (300,), 256 + 4 * 9 + 2) == Place(1, 1, 1, 2)
    # [1, 1, 2] of [2, 3, 5]: each matrix has 2 × 3 blocks.
    assert place_of(BLOCKS, (2, 3, 5), 15 + 5 + 2) == Place(0, 3, 1, 2)
    assert place_of(BLOCKS, (7,), 5) == Place(0, 2, 0, 1)


def test_errors_are_counted_in_ulps():
    gpu = np.array([1, 1 + 2**-22, -0.0, -1e-45, np.nan, np.nan, np.inf], np.float32)
    reference = np.array([1, 1, 0, 1e-45, np.nan, 1, 3e38], np.float32)
    assert ulps(gpu, reference).tolist() == [0, 2, 0, 2, 0, np.inf, np.inf]
    assert ulps(np.int32([2**31 - 1]), np.int32([-(2**31)])).tolist() == [2**32 - 1]
    assert allowed_ulps(1.5, 2.9 * 2**-23) == 2
    bars = histogram(gpu, reference, np.isinf(gpu))
    assert [bar.count for bar in bars] == [3, 0, 2, 0, 0, 0, 0, 0, 0, 2]
    assert (bars[-1].wrong, bars[-1].example, bars[1].example) == (1, 6, None)


def test_bits_are_grouped_by_field():
    assert bits(np.float32(-1.5)) == "1 01111111 1" + "0" * 22
    assert bits(np.int32(-2)) == "11111111 11111111 11111111 11111110"


def test_a_sine_that_is_slightly_off_is_no_shifted_copy():
    angles = np.arange(9000, 12000)
    expected, gpu = np.sin(angles).astype(np.float32), np.sin(angles + 44).astype(np.float32)
    result = Comparison(
        "y", Tensor(0, gpu.shape, "float32"), gpu, expected, np.array(0.005), wrong_count=1
    )
    assert "shifted" not in (describe_pattern(result) or "")
