"""tf.js's ops: each checks its arguments and builds its result from primitives."""

from playground.tensor.ops import (  # noqa: F401  (importing a module registers its ops)
    binary,
    complex_numbers,
    convolution,
    creation,
    fused,
    gathering,
    gradients,
    image,
    joining,
    linalg,
    losses,
    methods,
    normalisation,
    pooling,
    random,
    reduction,
    shaping,
    signal,
    slicing,
    unary,
    warping,
)
from playground.tensor.ops.lowering import (
    Inference,
    find,
    infer,
    lower,
    random_values,
    seeded_args,
    uses_halves,
)
from playground.tensor.ops.registry import FUNCTIONS, KERNELS, METHODS, Op

__all__ = [
    "FUNCTIONS",
    "KERNELS",
    "METHODS",
    "Inference",
    "Op",
    "find",
    "infer",
    "lower",
    "random_values",
    "seeded_args",
    "uses_halves",
]
