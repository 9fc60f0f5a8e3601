"""The ops, a family to a file. Importing one puts its ops in the table."""

from playground.tensor.onnx.nodes import (  # noqa: F401
    activation,
    arithmetic,
    attention,
    casting,
    convolution,
    creation,
    fused,
    fused_quantisation,
    indexing,
    linalg,
    normalisation,
    pooling,
    quantisation,
    recurrent,
    reduction,
    resize,
    sampling,
    shaping,
    signal,
)
