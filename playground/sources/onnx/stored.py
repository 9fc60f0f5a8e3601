"""How a repro holds an ONNX model. A stored format: see docs/formats.md."""

import zlib
from collections.abc import Iterable, Mapping, Sequence

from playground.core.errors import PastLimitError, Position
from playground.core.graph import Array
from playground.core.repro import NEEDS_FILE, Repro
from playground.sources.models.annotations import annotation, annotations, lines_of

# The user's own bytes. External data lies beside it, under the paths that the model gives.
MODEL_FILE = "model.onnx"


def sealed(head: Sequence[str], body: Sequence[str]) -> str:
    """The script, with the checksum by which `has_onnx` knows that it was not edited."""
    return "\n".join([*head, annotation("onnx", _checksum(body)), *body]) + "\n"


def is_onnx_script(source: str) -> bool:
    return bool(annotations(source, "onnx"))


def has_onnx(repro: Repro) -> bool:
    """Whether the script stands for the model's file: at most its inputs were edited."""
    seals = annotations(repro.source, "onnx").values()
    return bool(seals) and MODEL_FILE in repro.files and _checksum(lines_of(repro.source)) in seals


def has_no_node(repro: Repro) -> bool:
    """Whether the importer had to leave everything out."""
    return has_onnx(repro) and not annotations(repro.source, "output")


def with_weights(repro: Repro, inputs: Mapping[str, Array]) -> Mapping[str, Array]:
    """With the values of the lines that name one of the model's weights."""
    names = annotations(repro.source, "weight")
    if not (names and MODEL_FILE in repro.files):
        return inputs
    # These need protobuf.
    from playground.sources.onnx.model import model_of
    from playground.sources.onnx.tensors import read_tensor, saturated

    model, lines, weights = model_of(repro), lines_of(repro.source), {}
    for line, name in names.items():
        if match := NEEDS_FILE.match(lines[line - 1]):
            if name not in model.weights:
                raise PastLimitError(f"The model has no weight {name}.", Position(line, 1))
            weights[match[1]] = saturated(read_tensor(model.weights[name], model.files))
    return {**weights, **inputs}


def _checksum(lines: Iterable[str]) -> str:
    code = (line.strip() for line in lines if not annotations(line, "input"))
    kept = "\n".join(line for line in code if line and not line.startswith("//"))
    return f"{zlib.crc32(kept.encode(errors='replace')):08x}"
