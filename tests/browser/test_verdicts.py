"""Clean scripts raise no alarm in any mode, and planted faults do."""

import itertools
import random
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from playground.core.repro import Repro, ShaderEdit
from playground.engines.own.compiler import target
from playground.engines.own.compiler.target import Target
from playground.gpu.profiles import builtin
from playground.run import run
from playground.sources.generator import RECIPES, Taste, generate
from playground.tensor.primitives import tiles
from playground.tensor.primitives.elementwise import distance_between
from playground.tensor.primitives.estimate import magnitudes

OPS = sorted(RECIPES)
MODES = [
    dict(zip(("webgl", "layout", "shapes", "storage"), choice, strict=True))
    for choice in itertools.product(
        (2, 1), ("packed", "unpacked"), ("baked", "uniform"), ("float32", "float16", "bytes")
    )
    if choice[1::2] != ("packed", "bytes")
]
# The others are the native device but for one cap or extension.
PROFILES = [name for name in builtin() if name not in ("android-14", "powervr-ge8320")]
TINY = {"max_texture_size": 64, "texture_units": 8}


def clean_run(host, seed, ops, taste=None, **settings):
    """The verdict, or the kind of cause where float16 does ruin a random script's answer."""
    script = generate(seed, ops, taste)
    report = host.run(run(Repro(script, **settings), host))
    is_ruined = report.verdict == "mismatch" and report.cause
    honest = (
        not report.verdict.failed
        or is_ruined
        or (report.verdict == "limit" and re.search(r" needs |against 8 texture", report.message))
        or (report.verdict == "invalid" and "is not in [0" in report.message)
    )
    assert honest, f"{report.message}\n{settings}\n{script}"
    for step in report.steps:
        is_blamed = is_ruined and step.index == report.cause.step
        is_right = not any(result.wrong_count for result in step.results)
        assert step.verdict != "mismatch" or (is_blamed and is_right), f"{settings}\n{script}"
    return report.cause.kind if is_ruined else report.verdict


def sequence(seed):
    chance = random.Random(seed)
    return chance.choices(OPS, k=chance.randint(1, 3))


@pytest.mark.parametrize("driver", ["llvmpipe_host", pytest.param("host", marks=pytest.mark.long)])
def test_every_op(driver, request):
    each_host = request.getfixturevalue(driver)
    in_32_bits = Counter()
    for op in OPS:
        seed = f"{each_host.driver} {op}"
        mode = random.Random(seed).choice(MODES)
        verdict = clean_run(each_host, seed, [op], options=mode)
        in_32_bits[verdict] += mode["storage"] != "float16"
    assert in_32_bits["match"] >= 0.85 * in_32_bits.total()


@pytest.mark.parametrize(
    "mode",
    [pytest.param(mode, marks=pytest.mark.long if n % 3 else ()) for n, mode in enumerate(MODES)],
    ids=lambda mode: "-".join(map(str, mode.values())),
)
def test_sequences_in_every_mode(each_host, mode):
    for number in range(3):
        seed = f"{each_host.driver} {mode} {number}"
        clean_run(each_host, seed, sequence(seed), options=mode)


@pytest.mark.parametrize("device", [*PROFILES, TINY], ids=str)
@pytest.mark.long
def test_sequences_on_every_profile(host, device):
    taste = Taste(long_sizes=(130, 4097, 17000 if device is TINY else 65537), most_elements=2000)
    for number in range(8):
        seed = f"{device} {number}"
        clean_run(host, seed, sequence(seed), taste, device=device)


@pytest.mark.long
def test_ops_on_split_tensors(llvmpipe_host, monkeypatch):
    """With textures smaller than a profile may have, small tensors split as large ones do."""
    whole = Target.of
    monkeypatch.setattr(
        Target, "of", lambda device, options: whole(replace(device, max_texture_size=4), options)
    )
    for op in OPS[::4]:
        clean_run(llvmpipe_host, op, [op], Taste(most_elements=600, long_sizes=(33,)), device=TINY)


@pytest.mark.parametrize("rounds", [2, pytest.param(30, marks=pytest.mark.long)])
def test_small_products_in_tiles(host, monkeypatch, rounds):
    monkeypatch.setattr(target, "_FEWEST_TO_TILE", 1)
    for threshold in "_FEWEST_TERMS", "_FEWEST_ROWS":
        monkeypatch.setattr(tiles, threshold, 1)
    ops = "matMul dot einsum conv1d conv2d separableConv2d fused.conv2d fused.matMul basicLSTMCell"
    for op, number in itertools.product(ops.split(), range(rounds)):
        options = {"storage": ("float32", "float16")[number % 2]}
        clean_run(host, f"{op} {number}", [op], options=options, device=TINY)


@pytest.mark.long
@pytest.mark.parametrize("part", range(10))
def test_five_thousand_clean_scripts(each_host, part):
    verdicts = Counter()
    for number in range(part * 250, (part + 1) * 250):
        seed = f"{each_host.driver} {number}"
        mode = MODES[number % len(MODES)]
        verdicts[clean_run(each_host, seed, sequence(seed), options=mode).value] += 1
    print(f"\n{each_host.driver}: {dict(verdicts)}")
    # A third of the modes store halves, and few of those runs are a match.
    assert verdicts["match"] >= 0.55 * verdicts.total()


@pytest.mark.long
@pytest.mark.parametrize("device", ["native", "iphone-ios12"])
@pytest.mark.parametrize("engine", ["own", "tfjs@4.22.0"])
def test_long_sums_that_cancel(host, device, engine):
    """Regular terms round one way, which a bound for noise would not cover."""
    size = 3 * 2**15
    terms = {
        "noise": f"tf.randomNormal([{size}])",
        "short period": f"tf.tile([0.1, 0.2, -0.3], [{size // 3}])",
        "alternating": f"tf.tile([0.1, -0.1001], [{size // 2}])",
        "thirds": f"tf.tile([[0.1], [0.2], [-0.3]], [1, {size // 3}]).flatten()",
        "rows": f"tf.tile([[0.1], [0.2], [-0.3]], [64, {size // 192}]).flatten()",
    }
    for name, x in terms.items():
        script = f"x = {x}; x.sum(); x.mean(); x.cumsum(); x.dot(tf.fill([{size}], 0.7))"
        report = host.run(run(Repro(script, engine, device, max_drift=None), host))
        assert not report.verdict.failed, f"{name}: {report.message}"


# Wrong taps, swapped lanes, off-by-ones and wrong operators.
FAULTS = [
    (r"(?<=const int )(\w+ = )(-?\d+)", lambda found: f"{found[1]}{int(found[2]) + 1}"),
    (r"(?<=const int )(\w+ = )([2-9])\b", lambda found: f"{found[1]}{int(found[2]) - 1}"),
    (r"(?<=int )(\w+) = 0;", r"\1 = 1;"),
    (r"\.([xyzw])\b", lambda found: "." + "yzwx"["xyzw".index(found[1])]),
    (r" \+ ", " - "),
    (r" - ", " + "),
    (r" \* ", " + "),
    (r" < ", " <= "),
    (r" >= ", " > "),
    (r" \+= ", " = "),
]
MUTATED_OPS = [
    "conv2d",
    "depthwiseConv2d",
    "conv2dTranspose",
    "conv3d",
    "fused.conv2d",
    "matMul",
    "maxPool",
    "avgPool",
    "sum",
    "mean",
    "max",
    "cumsum",
    "softmax",
    "batchNorm",
    "add",
    "mul",
    "div",
    "sigmoid",
    "transpose",
    "slice",
    "pad",
    "concat",
    "tile",
    "gather",
    "image.resizeBilinear",
    "image.resizeNearestNeighbor",
    "scatterND",
    "losses.meanSquaredError",
]


def mutant(source, chance):
    """A fault in the sizes or the kernel. One in a library function may be a mere rounding."""
    kernel, library = source.find("Fetch(int index)"), source.find(") {")
    pattern, change = chance.choice(FAULTS)
    places = [
        found
        for found in re.finditer(pattern, source)
        if not library < found.start() < kernel
        and "//" not in source[: found.start()].split("\n")[-1]
    ]
    if not places:
        return source
    found = chance.choice(places)
    text = change(found) if callable(change) else found.expand(change)
    return source[: found.start()] + text + source[found.end() :]


def mutants(host, modes, first=0):
    """Without end: a step's result, and the step with a fault that changes some bit of it."""
    for number in itertools.count(first):
        chance = random.Random(number)
        op = MUTATED_OPS[number % len(MUTATED_OPS)]
        script = generate(number, [op], Taste(special=0, empty=0))
        repro = Repro(script, options=random.Random(f"mode {number}").choice(modes), max_drift=None)
        clean = host.run(run(repro, host)).steps[-1]
        if clean.verdict.failed or not clean.programs:
            continue
        for program in chance.choices(range(len(clean.programs)), k=5):
            edit = ShaderEdit(clean.index, program, mutant(clean.programs[program].source, chance))
            step = host.run(run(replace(repro, edits=(edit,)), host)).steps[-1]
            before, after = clean.results[0].gpu, step.results[0].gpu
            if after is not None and not np.array_equal(before, after, equal_nan=True):
                yield repro, before, step


def is_noticeable(before, after):
    """Any change to an int, and one in a float of 1% of the largest value."""
    least = 0.01 * magnitudes(before).max() if before.dtype == np.float32 else 0
    return distance_between(before, after).max() > least


@pytest.mark.parametrize("count", [30, pytest.param(1000, marks=pytest.mark.long)])
def test_planted_faults_are_mismatches(llvmpipe_host, count):
    planted = itertools.islice(mutants(llvmpipe_host, [{}]), count)
    verdicts = Counter(step.verdict.value for _, _, step in planted)
    print(f"\nplanted faults: {dict(verdicts)}")
    assert verdicts["mismatch"] >= 0.99 * count


@pytest.mark.parametrize(
    ("part", "count"),
    [(0, 20), *(pytest.param(n, 250, marks=pytest.mark.long) for n in (1, 2, 3, 4))],
)
def test_noticeable_faults_are_mismatches_in_every_mode(llvmpipe_host, part, count):
    noticeable = (
        (repro.options["storage"], repro.options["webgl"], step.verdict.value)
        for repro, before, step in mutants(llvmpipe_host, MODES, part * 10_000)
        if is_noticeable(before, step.results[0].gpu)
    )
    verdicts = Counter(itertools.islice(noticeable, count))
    print(f"\nnoticeable faults: {sorted(verdicts.items())}")
    assert sum(n for (*_, verdict), n in verdicts.items() if verdict == "mismatch") >= 0.99 * count
