"""The ops, a family to a file. Importing one puts its ops in the table."""

from playground.tensor.onnx.nodes import (  # noqa: F401
    activation,
    arithmetic,
    casting,
    convolution,
    creation,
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
)
