"""An ONNX file and its external data, read and checked."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from google.protobuf.message import DecodeError, Message

from playground.core.errors import InvalidInputError, PastLimitError
from playground.core.limits import MAX_MODEL_BYTES
from playground.core.repro import Repro
from playground.sources.models.files import impostor, path_inside, plain_path
from playground.sources.models.topology import ModelInput
from playground.sources.onnx.proto import GraphProto, ModelProto, TensorProto, ValueInfoProto
from playground.sources.onnx.stored import MODEL_FILE
from playground.sources.onnx.structure import (
    Context,
    OnnxNode,
    opsets_of,
    read_nodes,
    tensors_in,
    tensors_of,
)
from playground.sources.onnx.tensors import densified, extent_of, is_numeric
from playground.tensor.onnx import dtype_of
from playground.tensor.onnx.elements import element_of


@dataclass(frozen=True, eq=False)
class OnnxModel:
    name: str
    # Shared with other readers of the same bytes, so edit a copy.
    proto: ModelProto
    # For `Repro.files`.
    files: Mapping[str, bytes]
    # Those that the outputs need, each after its inputs.
    nodes: tuple[OnnxNode, ...]
    # Those that take numbers.
    inputs: tuple[ModelInput, ...]
    outputs: tuple[str, ...]
    # The initializers, and the tensors of Constant nodes.
    weights: Mapping[str, TensorProto]


def read_onnx(
    name: str, data: bytes, read: Callable[[str], bytes | None] = lambda _: None
) -> OnnxModel:
    """`read` takes a path below the model's folder, and gives None where there is no such file."""
    _require_small(name, len(data))
    proto = _parsed(name, data)
    files = {MODEL_FILE: data, **_external_data(name, proto, read)}
    _require_small(f"{name} with its external data", sum(map(len, files.values())))
    return model_from(name, proto, files)


def model_from(name: str, proto: ModelProto, files: Mapping[str, bytes]) -> OnnxModel:
    graph = proto.graph
    initializers = initializers_of(graph, files)
    outputs = tuple(value.name for value in graph.output)
    given = {*initializers, *(value.name for value in graph.input)}
    nodes = read_nodes(graph.node, outputs, given, Context(opsets_of(proto)))
    # Early exporters list every weight as an input too.
    inputs = tuple(
        _input(value)
        for value in graph.input
        if value.name not in initializers
        and is_numeric(element_of(value.type.tensor_type.elem_type))
    )
    constants = {
        value: node.attributes["value"]
        for node in nodes
        if node.op == "Constant" and isinstance(node.attributes.get("value"), TensorProto)
        for value in node.outputs
    }
    return OnnxModel(name, proto, files, nodes, inputs, outputs, initializers | constants)


def read_stored(name: str, files: Mapping[str, bytes]) -> OnnxModel:
    """From the likes of `OnnxModel.files`, whose paths are spelled as the model spells them."""
    by_path = {plain_path(path): data for path, data in files.items()}
    return read_onnx(name, files[MODEL_FILE], by_path.get)


def model_of(repro: Repro) -> OnnxModel:
    return _model_in(tuple(repro.files.items()))


def initializers_of(graph: GraphProto, files: Mapping[str, bytes]) -> dict[str, TensorProto]:
    dense = (densified(sparse, files) for sparse in graph.sparse_initializer)
    return {tensor.name: tensor for tensor in (*graph.initializer, *dense)}


@functools.lru_cache(1)
def _model_in(files: tuple[tuple[str, bytes], ...]) -> OnnxModel:
    return read_stored(MODEL_FILE, dict(files))


def _parsed(name: str, data: bytes) -> ModelProto:
    try:
        proto = ModelProto.FromString(data)
    except (DecodeError, ValueError, RecursionError):
        proto = ModelProto()
    if not (proto.graph.output and _has_sound_text(proto)):
        advice = impostor(data) or "Download or export it again."
        raise InvalidInputError(
            f"{name} is cut off or damaged: it does not read as an ONNX model. {advice}"
        )
    # Raw bytes mean the same, and are far quicker for the page to write out again.
    for tensor in tensors_of(proto.graph):
        if tensor.data_type == TensorProto.FLOAT and tensor.float_data and not tensor.raw_data:
            tensor.raw_data = np.array(tensor.float_data[:], "<f4").tobytes()
            tensor.ClearField("float_data")
    return proto


def _has_sound_text(message: Message) -> bool:
    """The compiled protobuf hands out text that is no UTF-8 as bytes, where the page's raises."""
    for field, value in message.ListFields():
        items = value if field.is_repeated else [value]
        if field.type == field.TYPE_STRING and any(isinstance(item, bytes) for item in items):
            return False
        if field.type == field.TYPE_MESSAGE and not all(map(_has_sound_text, items)):
            return False
    return True


def _external_data(
    name: str, proto: ModelProto, read: Callable[[str], bytes | None]
) -> dict[str, bytes]:
    in_functions = (tensor for function in proto.functions for tensor in tensors_in(function.node))
    extents = filter(None, map(extent_of, (*tensors_of(proto.graph), *in_functions)))
    needed = {extent.location: extent.end for extent in sorted(extents, key=lambda each: each.end)}
    paths = {each: path_inside(each, "external data path", name) for each in needed}
    _require_small(f"The external data of {name}", sum(needed.values()))
    files = {}
    for location, length in needed.items():
        subject = f"The external data file {location}"
        if location == MODEL_FILE:
            raise InvalidInputError(f"{subject} has a model's name. Save {name} with another.")
        if (data := read(paths[location])) is None:
            raise InvalidInputError(f"{subject} is missing. {name} needs it in the same folder.")
        if len(data) < length or impostor(data):
            raise InvalidInputError(
                f"{subject} is truncated or not the model's: {name} needs {length:,} bytes, and "
                f"there are {len(data):,}. {impostor(data) or 'Download it again.'}"
            )
        files[location] = data
    return files


def _require_small(subject: str, size: int) -> None:
    if size > MAX_MODEL_BYTES:
        raise PastLimitError(
            f"{subject} is {size / 2**20:,.0f} MB, past the limit of {MAX_MODEL_BYTES >> 20} MB."
        )


def _input(value: ValueInfoProto) -> ModelInput:
    declared = value.type.tensor_type
    element, axes = element_of(declared.elem_type), declared.shape.dim
    shape = tuple(
        axis.dim_value if axis.HasField("dim_value") and axis.dim_value >= 0 else None
        for axis in axes
    )
    return ModelInput(
        value.name,
        dtype_of(element),
        shape if declared.HasField("shape") else None,
        None,
        value.name,
        element,
        # Some converters write a question mark or "None" for every open size.
        tuple("" if axis.dim_param in ("?", "None") else axis.dim_param for axis in axes),
    )
