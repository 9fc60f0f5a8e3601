"""Runs in Pyodide, for test_simd.py: random steps, with the loops and without them."""

import math
import random

import numpy as np

from playground.core.trace import Observation
from playground.judge import distance
from playground.judge.tolerance import StepJudge
from playground.sources.script import parse
from playground.tensor import simd
from playground.tensor.ops import lower
from playground.tensor.primitives import random as noise
from playground.tensor.primitives.estimate import FLOAT16, FLOAT32
from playground.tensor.primitives.evaluate import evaluate, in_own_dtype, simulate
from playground.tensor.primitives.sources import as_dtype

SPECIAL = [math.nan, math.inf, -math.inf, 0.0, -0.0, 1e-40, -1e-42, 3e38, 65504.0]


def calls(pick):
    """Sizes on both sides of every stride. A list in `x([…])` is the shape of an input."""
    h, w, c, m, k, n = (pick.randint(low, 13) for low in (4, 4, 1, 2, 8, 1))
    taps, stride, batch = pick.randint(1, 3), pick.randint(1, 2), pick.randint(1, 2)
    image, wide = f"x([{batch},{h},{w},{c}])", f"x([{batch},{h},{w},{c + 3}])"
    window = pick.choice([f"{stride}, 'same'", f"{stride}, 'valid'", "1, 'same', 'NHWC', 2"])
    fused = f"x: {image}, filter: x([{taps},2,{c},{n}]), strides: 1, pad: 'same', bias: x([{n}])"
    return [
        f"tf.matMul(x([{batch},{m},{k}]), x([{batch},{k},{n}]))",
        f"tf.matMul(x([{k + 512},{m + 62}]), x([{n},{k + 512}]), true, true)",
        f"tf.matMul(x([{m},{k + 2048}]), x([{k + 2048},{n}]))",
        f"tf.transpose(x([{batch},{h},{w},{k}]), [0, 3, 1, 2])",
        f"tf.transpose(x([{n + 7},{k + 250}]))",
        f"tf.transpose(x([{k},{n + 7}], 'int32'))",
        f"tf.conv2d({image}, x([{taps},{taps},{c},{n}]), {window})",
        f"tf.conv3d(x([1,3,{h},{w},{c}]), x([2,1,{taps},{c},{n}]), 1, 'same')",
        f"tf.conv2dTranspose({image}, x([2,2,{n},{c}]), [{batch},{2 * h},{2 * w},{n}], 2, 'same')",
        f"tf.depthwiseConv2d({wide}, x([{taps},{taps},{c + 3},1]), {window})",
        f"tf.fused.conv2d({{{fused}, activation: 'relu6'}})",
        f"tf.image.resizeBilinear({wide}, [{m},{k}], {pick.choice(['true', 'false'])})",
        f"tf.image.resizeBilinear(x([{h},{w},{c + 1}], 'int32'), [{k},{m}], false, true)",
        f"tf.maxPool({wide}, {taps}, {stride}, 'same')",
        f"tf.maximum({image}, x([{c}]))",
        f"tf.minimum(x([{w},{c}]), {image})",
        f"tf.sum(x([{batch},{1024 + k}]), 1)",
        f"tf.cumsum(x([{1024 + k}]))",
        f"tf.sum(x([{m},{k + 4 * (n - 1)}]), 1)",
        f"tf.softmax({image})",
        f"tf.exp({image})",
    ]


def values(pick, shape, *, odd):
    drawn = noise.normal(pick.getrandbits(32), np.arange(math.prod(shape))).astype(np.float32)
    # The ends are where a loop's last turn goes wrong.
    for place in pick.sample([0, -1, pick.randrange(drawn.size)], pick.randint(0, 2) * odd):
        drawn[place] = pick.choice(SPECIAL)
    return drawn.reshape(shape)


def outcomes(nodes, inputs, gpu):
    estimates = [evaluate(nodes, inputs, rounding)[0] for rounding in (FLOAT32, FLOAT16)]
    judgement = StepJudge(nodes, inputs, Observation((gpu,))).judge(0, gpu)
    kept = evaluate(nodes, inputs, finish=in_own_dtype)[0].value
    expected, tolerance = judgement.expected, judgement.tolerance
    return [
        *(array for estimate in estimates for array in (estimate.value, estimate.errors)),
        # Against a plain cast, since a sum in another order may round to the next float32.
        np.array_equal(kept, estimates[0].value.astype(kept.dtype), equal_nan=True),
        *simulate(nodes, inputs, lambda node, inputs, value: value),
        tolerance,
        judgement.wrong_count,
        distance.farthest(gpu, expected),
        distance.farther(gpu, expected, np.ascontiguousarray(tolerance)),
        distance.largest_finite(gpu),
    ]


def check(text, pick, *, odd):
    call = parse(text.replace("x([", "tf.zeros([")).steps[-1]
    nodes = lower(call)
    inputs = {
        tensor.id: as_dtype(values(pick, tensor.shape, odd=odd), tensor.dtype)
        for tensor in call.inputs
    }
    simd.fewest = math.inf
    with np.errstate(over="ignore"):
        gpu = evaluate(nodes, inputs)[0].value.astype(np.float32)
    gpu.flat[pick.choice([0, -1])] = pick.choice(SPECIAL)
    defined = outcomes(nodes, inputs, gpu)
    simd.fewest = 16
    for number, pair in enumerate(zip(outcomes(nodes, inputs, gpu), defined, strict=True)):
        # Sums are taken in another order, in float64.
        assert np.allclose(*pair, rtol=1e-7, atol=1e-12, equal_nan=True), (text, number, pair)


def check_exponential():
    """A bound is the difference of two of these, so they need all of their digits."""
    x = np.concatenate([np.linspace(-760, 760, 20_001), SPECIAL])
    with np.errstate(over="ignore"):
        defined = np.exp(x)
    assert np.allclose(simd.each("exponential", x), defined, 1e-15, 1e-323, equal_nan=True)


def checks(rounds):
    """Gives the task, which prints the names of the loops that ran."""

    def task():
        assert simd.fewest < math.inf
        called, loop = set(), simd._loop
        simd._loop = lambda name, result: called.add(name) or loop(name, result)
        pick = random.Random(rounds)
        for turn in range(rounds):
            for text in calls(pick):
                check(text, pick, odd=turn % 2)
        check_exponential()
        print(*called)

    return task
