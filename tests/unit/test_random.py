import numpy as np
import pytest

from tests.oracle.tfjs_cpu import reference

# A stored format: links hold only the seeds, so these never change.
FROZEN = {
    "tf.randomUniform([3], 0, 1, 'float32', 1)": [0.43498224, 0.97636664, 0.32728857],
    "tf.randomUniform([3], 0, 1, 'float32', 'text')": [0.25310326, 0.96258223, 0.45346367],
    "tf.randomUniformInt([4], -5, 50, -7)": [42, 16, 3, 38],
    "tf.randomNormal([3], 0, 1, 'float32', 2)": [0.11042786, -1.8959198, 0.9953308],
    "tf.truncatedNormal([3], 1, 2, 'float32', 3)": [1.4135437, 0.28918457, 2.2453918],
    "tf.randomGamma([3], 0.7, 2, 'float32', 4)": [0.28369838, 0.5565988, 0.03445685],
    "const x = tf.randomNormal([3])": [-0.5047455, -0.14001465, 1.0530701],
}


@pytest.mark.parametrize(("call", "values"), FROZEN.items())
def test_the_numbers_are_frozen(call, values):
    (made,) = reference(call)
    assert made.tobytes() == np.array(values, made.dtype).tobytes()


@pytest.mark.parametrize(
    ("call", "mean", "deviation", "low", "high"),
    [
        ("randomUniform([100000], 2, 6)", 4, 4 / 12**0.5, 2, 6),
        ("randomUniformInt([100000], -2, 3)", 0, 2**0.5, -2, 2),
        ("randomNormal([100000], 1, 2)", 1, 2, -11, 13),
        ("truncatedNormal([100000])", 0, 0.8796, -2, 2),
        ("randomGamma([100000], 3, 2)", 1.5, 3**0.5 / 2, 0, np.inf),
        ("randomGamma([100000], 0.5)", 0.5, 0.5**0.5, 0, np.inf),
        ("dropout(tf.ones([100000]), 0.2)", 1, 0.5, 0, 1.25),
        ("multinomial([0.25, 0, 0.75], 100000, 1, true)", 1.5, 0.75**0.5, 0, 2),
    ],
)
def test_the_distributions(call, mean, deviation, low, high):
    (values,) = reference(f"tf.{call}")
    assert (values.mean(), values.std()) == pytest.approx((mean, deviation), abs=0.02)
    assert low <= values.min() and values.max() <= high
    assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 0.02
