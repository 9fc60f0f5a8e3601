"""Random ops. They draw from our own generator, so their numbers are not tf.js's."""

import zlib
from typing import Literal, TypeAlias

from playground.core.graph import DType
from playground.tensor.ops.arguments import (
    Ints,
    Raw,
    checked_shape,
    convert,
    require,
    require_dtype,
    require_rank,
)
from playground.tensor.ops.normalisation import softmax
from playground.tensor.ops.registry import Group
from playground.tensor.primitives.arithmetic import cast, minimum, where
from playground.tensor.primitives.folds import SUM
from playground.tensor.primitives.node import Node
from playground.tensor.primitives.ordering import Search
from playground.tensor.primitives.reduce import scan
from playground.tensor.primitives.sources import Generated

group = Group("Random")

Numeric: TypeAlias = Literal["float32", "int32"]
Seed: TypeAlias = int | float | str | None


def _generated(recipe: str, shape: Ints, dtype: DType, seed: Seed, *parameters: float) -> Node:
    word = seed % 2**32 if isinstance(seed, int) else zlib.crc32(str(seed).encode())
    return Generated((), checked_shape(shape), dtype, recipe, (word, *parameters))


@group.op("randomUniform")
def random_uniform(
    shape: Ints, minval: float = 0, maxval: float = 1, dtype: DType = "float32", seed: Seed = None
) -> Node:
    require(dtype != "int32" or maxval - minval > 1, "for int32, maxval - minval must exceed 1")
    return _generated("uniform", shape, dtype, seed, minval, maxval)


@group.op("randomUniformInt")
def random_uniform_int(shape: Ints, minval: float, maxval: float, seed: Seed = None) -> Node:
    return random_uniform(shape, minval, maxval, "int32", seed)


@group.op("randomNormal")
def random_normal(
    shape: Ints, mean: float = 0, std_dev: float = 1, dtype: Numeric = "float32", seed: Seed = None
) -> Node:
    return _generated("normal", shape, dtype, seed, mean, std_dev)


@group.op("randomStandardNormal")
def random_standard_normal(shape: Ints, dtype: Numeric = "float32", seed: Seed = None) -> Node:
    return random_normal(shape, 0, 1, dtype, seed)


@group.op("truncatedNormal")
def truncated_normal(
    shape: Ints, mean: float = 0, std_dev: float = 1, dtype: Numeric = "float32", seed: Seed = None
) -> Node:
    return _generated("truncatedNormal", shape, dtype, seed, mean, std_dev)


@group.op("randomGamma")
def random_gamma(
    shape: Ints, alpha: float, beta: float = 1, dtype: Numeric = "float32", seed: Seed = None
) -> Node:
    require(0 < alpha < 1e9 and beta > 0, "alpha and beta must be positive, and alpha below 1e9")
    return _generated("gamma", shape, dtype, seed, alpha, beta)


@group.op("dropout")
def dropout(x: Node, rate: float, noise_shape: Raw = None, seed: Seed = None) -> Node:
    require_dtype(x, "x", "float32")
    require(0 <= rate < 1, f"rate must be at least 0 and below 1, not {rate}")
    if isinstance(noise_shape, tuple) and len(noise_shape) == x.rank:
        pairs = zip(noise_shape, x.shape, strict=True)
        noise_shape = tuple(length if given is None else given for given, length in pairs)
    shape = x.shape if noise_shape is None else convert(noise_shape, Ints, "noiseShape")
    if rate == 0:
        return x
    return x * where(random_uniform(shape, seed=seed) >= rate, 1 / (1 - rate), 0.0)


@group.op("multinomial")
def multinomial(
    logits: Node, num_samples: int, seed: Seed = None, normalized: bool = False
) -> Node:
    require_rank(logits, "logits", 1, 2)
    outcomes = logits.shape[-1]
    require(logits.size >= 2, f"there must be at least 2 outcomes, not {logits.size}")
    rows = cast(logits, "float32").reshape(logits.size // outcomes, outcomes)
    edges = scan(SUM, rows if normalized else softmax(rows), 1, exclusive=False)
    draws = random_uniform((rows.shape[0], num_samples), seed=seed)
    chosen = minimum(Search((edges, draws), draws.shape, "int32", after_equals=True), outcomes - 1)
    return chosen.reshape(*logits.shape[:-1], num_samples)
