"""How a repro holds an ONNX model. A stored format: see docs/onnx.md."""

from playground.core.repro import Repro

# The user's own bytes. External data lies beside it, under the paths that the model gives.
MODEL_FILE = "model.onnx"


def has_onnx(repro: Repro) -> bool:
    return MODEL_FILE in repro.files
