"""ONNX's ops. Each node is one step, and is made of the ops of tf.js: see docs/onnx-ops.md."""

from playground.tensor.onnx import nodes  # noqa: F401  (importing it fills the table)
from playground.tensor.onnx.elements import UnsupportedError, dtype_of
from playground.tensor.onnx.expansion import as_tfjs
from playground.tensor.onnx.steps import (
    NeedsValuesError,
    NodeSpec,
    Operand,
    Translated,
    WrittenNode,
    is_random,
    read_call,
    result_elements,
    translate,
)
from playground.tensor.onnx.table import NODES, op_named

__all__ = [
    "NODES",
    "NeedsValuesError",
    "NodeSpec",
    "Operand",
    "Translated",
    "UnsupportedError",
    "WrittenNode",
    "as_tfjs",
    "dtype_of",
    "is_random",
    "op_named",
    "read_call",
    "result_elements",
    "translate",
]
