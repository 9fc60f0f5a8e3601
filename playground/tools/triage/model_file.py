"""A sketch of ONNX steps as the files that ONNX's own tools take."""

import base64
import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, Graph
from playground.core.repro import Repro
from playground.formats.npy import dump_array
from playground.tools.triage.sketch import is_node

MODEL_NAME = "smallest.onnx"


@dataclass(frozen=True, eq=False)
class ModelFile:
    model: bytes
    # By the input's name, each in its own type.
    feeds: Mapping[str, Array]

    @staticmethod
    def of(graph: Graph) -> "ModelFile | None":
        """None unless it is made of ONNX steps."""
        if not any(map(is_node, graph.steps)):
            return None
        from playground.sources.onnx.export import write_onnx

        try:
            written = write_onnx(graph)
        except InvalidInputError:
            return None
        return ModelFile(written.model, written.feeds)

    def opened(self, setup: Repro) -> tuple[Repro, Mapping[str, Array]]:
        """As if the user had given these files."""
        from playground.sources.onnx.importer import import_onnx
        from playground.sources.onnx.model import read_onnx

        imported = import_onnx(read_onnx(MODEL_NAME, self.model), self.feeds)
        return replace(setup, source=imported.source, files=imported.files), imported.inputs

    def to_json(self) -> dict[str, Any]:
        inputs = {name: _text(dump_array(values)) for name, values in self.feeds.items()}
        return {"model": _text(self.model), "inputs": inputs}

    def as_code(self) -> str:
        """JavaScript that defines `model` and `feeds` for ONNX Runtime Web."""
        feeds = "".join(f"  {json.dumps(name)}: {_tensor(x)},\n" for name, x in self.feeds.items())
        model = f"Uint8Array.from(atob('{_text(self.model)}'), (c) => c.charCodeAt(0))"
        return f"const model = {model};\nconst feeds = {{\n{feeds}}};\n"

    def zipped(self) -> bytes:
        """GitHub takes no .onnx as an attachment, and the fault may need these very inputs."""
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(MODEL_NAME, self.model)
            for name, values in self.feeds.items():
                archive.writestr(f"{name}.npy", dump_array(values))
        return stream.getvalue()


def _tensor(values: Array) -> str:
    """ONNX Runtime Web takes half floats as their bits."""
    element, flat = values.dtype.name, values.ravel()
    if element == "float16":
        data = f"new Uint16Array({flat.view(np.uint16).tolist()})"
    else:
        data = json.dumps([float(str(x)) for x in flat] if element == "float32" else flat.tolist())
    return f"new ort.Tensor('{element}', {data}, {list(values.shape)})"


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()
