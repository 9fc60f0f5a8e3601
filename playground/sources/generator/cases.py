"""The cases of a hunt. Each depends on its seed and number alone, so shards need not confer."""

import functools
import inspect
import random
from collections.abc import Sequence
from dataclasses import replace

from playground.gpu.profiles import Profile
from playground.sources.generator.draft import Taste, generate
from playground.sources.generator.onnx import FIRST_OPSETS
from playground.sources.generator.twins import generate_twins
from playground.tensor.onnx import NODES
from playground.tensor.ops import find
from playground.tensor.primitives.estimate import FLOAT16_EXACT_INTEGERS

# For a GPU that is not emulated, whose own limit would make cases differ between machines.
_COMMON_TEXTURE_SIZES = (4096, 8192, 16384)
_LONGEST = 2**17
# The chances that an op is drawn by its number of arguments, and of each special kind of case.
_BY_ARGUMENTS, _TWINS, _FUSED, _AT_THE_LIMITS = 0.5, 0.12, 0.5, 0.08
_STEP_COUNTS = (1, 1, 1, 2, 2, 3, 4)
_MOST_PARAMETERS = 8
# The WebGL provider of ONNX Runtime has some ops only up to 12.
_OPSETS = (11, 12, 12, 13, 17, 18, 21)
# A runtime fuses each of these into an op of `_FUSING` that comes before it.
_FUSED_AFTER = tuple(
    f"onnx.{op}"
    for op in (
        "Add",
        "BatchNormalization",
        "Clip",
        "HardSigmoid",
        "LeakyRelu",
        "Mul",
        "Relu",
        "Sigmoid",
        "Tanh",
    )
)
_FUSING = ("onnx.Conv", "onnx.Conv", "onnx.Gemm", "onnx.MatMul")


def sizes_at_the_limits(profile: Profile) -> tuple[int, ...]:
    textures = (profile.max_texture_size,) if profile.max_texture_size else _COMMON_TEXTURE_SIZES
    # Packing puts two or four values in a texel.
    limits = {size * lanes for size in textures for lanes in (1, 2, 4)}
    if profile.max_int_literal:
        limits |= {profile.max_int_literal, profile.max_int_literal // 2}
    if profile.renders_float32 is False:
        limits.add(FLOAT16_EXACT_INTEGERS)
    return tuple(sorted(n + offset for n in limits if n <= _LONGEST for offset in (-1, 0, 1, 2)))


def generate_case(seed: int, number: int, ops: Sequence[str], profile: Profile) -> str:
    """The ops take turns as the last step, so that even a short hunt reaches many.

    After the first round, half the steps go to ops by how many arguments they have to combine.
    """
    choices, key = random.Random(f"{seed}:{number}:plan"), f"{seed}:{number}"
    weights = [_parameter_count(op) ** 2 for op in ops]

    def drawn_or(op: str) -> str:
        is_drawn = number >= len(ops) and choices.random() < _BY_ARGUMENTS
        return choices.choices(ops, weights)[0] if is_drawn else op

    last = drawn_or(random.Random(seed).sample(ops, len(ops))[number % len(ops)])
    if choices.random() < _TWINS:
        return generate_twins(key, last, _taste(key, [last]))
    earlier = list(map(drawn_or, choices.choices(ops, k=choices.choice(_STEP_COUNTS) - 1)))
    if last in _FUSED_AFTER and choices.random() < _FUSED:
        earlier = [*earlier[:1], choices.choice(_FUSING)]
    taste = _taste(key, [*earlier, last])
    if choices.random() < _AT_THE_LIMITS:
        taste = replace(taste, long_sizes=sizes_at_the_limits(profile), long=0.8)
        return generate(key, [*earlier[:1], last], taste)
    # Without arguments to vary, it is the values that break an op.
    taste = replace(taste, special=0.5) if _parameter_count(last) <= 2 else taste
    return generate(key, [*earlier, last], taste)


def _taste(key: str, ops: Sequence[str]) -> Taste:
    first = max(FIRST_OPSETS.get(op, 1) for op in ops)
    opset = random.Random(f"{key}:opset").choice([n for n in _OPSETS if n >= first])
    return Taste(races=False, opset=opset)


@functools.cache
def _parameter_count(op: str) -> int:
    if op in NODES:
        return min(len(inspect.signature(NODES[op].build).parameters), _MOST_PARAMETERS)
    return len(find(op.removeprefix("."), chained=op.startswith(".")).parameters)
