"""A model's nodes, read from TensorFlow's GraphDef or Keras's layers as tf.js stores them."""

import base64
import contextlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from playground.core.errors import InvalidInputError
from playground.core.graph import Array, DType
from playground.core.traversal import inputs_first
from playground.sources.models.files import ModelFiles
from playground.sources.models.keras import KerasModel, layers_topology
from playground.sources.models.weights import read_weights

# By the name in TensorFlow's DataType, and by its number. tf.js narrows them in the same way.
_DTYPES: dict[str | int, DType] = {
    **dict.fromkeys(("DT_FLOAT", "DT_DOUBLE", "DT_HALF", "DT_BFLOAT16", 1, 2, 19, 14), "float32"),
    **dict.fromkeys(("DT_INT8", "DT_INT16", "DT_INT32", "DT_INT64", 6, 5, 3, 9), "int32"),
    **dict.fromkeys(("DT_UINT8", "DT_UINT16", "DT_UINT32", 4, 17, 22), "int32"),
    **dict.fromkeys(("DT_BOOL", 10), "bool"),
}
_PORT = re.compile(r"(.*?)(?::(\d+))?", re.DOTALL)
LAYERS_FILE = "model.json"

# None stands for a dimension that the model leaves open.
OpenShape = tuple[int | None, ...]


class Port(NamedTuple):
    """One result of a node."""

    node: str
    number: int = 0

    @classmethod
    def parse(cls, text: str) -> "Port":
        match = _PORT.fullmatch(text)
        return cls(match[1], int(match[2] or 0)) if match else cls(text)

    def __str__(self) -> str:
        return f"{self.node}:{self.number}" if self.number else self.node


@dataclass(frozen=True, eq=False)
class ModelNode:
    name: str
    op: str
    # Without control dependencies, which carry no value.
    inputs: tuple[Port, ...]
    # A type is a DType, or None where we lack it. A shape is an OpenShape, or None for any rank.
    attributes: Mapping[str, Any]
    # As the JSON has them, but for TensorFlow's private notes.
    stored_attributes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelInput:
    name: str
    dtype: DType
    shape: OpenShape | None
    # What the signature says, which may settle dimensions that the node leaves open.
    signed_shape: OpenShape | None
    # Its other name, in the signature.
    key: str
    # Of an ONNX model: the type that it declares, such as int64, and each axis's name, or "".
    element: str = ""
    axis_names: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    # Those that the outputs need, each after its inputs except where a loop closes.
    nodes: tuple[ModelNode, ...]
    inputs: tuple[ModelInput, ...]
    outputs: tuple[Port, ...]
    weights: Mapping[str, Array | None]


@dataclass(frozen=True, eq=False)
class LayersModel(Model):
    """Its nodes are its layers, with no wiring: tf.js reads that from the files."""

    files: Mapping[str, bytes]


def read_model(files: ModelFiles) -> Model:
    with _reading(files.name):
        document = files.document
        if topology := layers_topology(document):
            return _layers_model(files, topology)
        listed = document["modelTopology"]["node"]
        nodes = {node.name: node for node in map(_node, listed)}
        metadata = document.get("userDefinedMetadata") or {}
        signature = document.get("signature") or metadata.get("signature") or {}
        outputs = _ports(signature.get("outputs"), nodes).keys() or _leaves(listed, nodes)
        needed = _needed(nodes, outputs)
        signed = _ports(signature.get("inputs"), nodes)
        inputs = tuple(
            _input(node, *signed.get(Port(node.name), (node.name, {})))
            for node in needed
            if node.op == "Placeholder" and node.attributes.get("dtype", "float32")
        )
        return Model(files.name, needed, inputs, tuple(outputs), read_weights(files))


def _layers_model(files: ModelFiles, topology: Mapping[str, Any]) -> LayersModel:
    keras, weights = KerasModel(topology), read_weights(files)
    nodes = tuple(ModelNode(name, kind, (), {}) for name, kind in keras.classes.items())
    inputs = tuple(
        ModelInput(name, _keras_dtype(dtype), shape, None, name)
        for name, dtype, shape in keras.inputs
    )
    # The program fetches these, so their names must be safe in an address.
    groups = {
        f"weights{n}.bin": g for n, g in enumerate(files.document.get("weightsManifest") or ())
    }
    document: dict[str, Any] = {"modelTopology": topology}
    if groups:
        document["weightsManifest"] = [{**g, "paths": [name]} for name, g in groups.items()]
    fetched = {name: b"".join(map(files.shard, g["paths"])) for name, g in groups.items()}
    fetched[LAYERS_FILE] = json.dumps(document).encode()
    outputs = tuple(Port(*end) for end in keras.outputs)
    return LayersModel(files.name, nodes, inputs, outputs, weights, fetched)


def _keras_dtype(name: str) -> DType:
    if name == "bool":
        return "bool"
    return "int32" if name.startswith(("int", "uint")) else "float32"


@contextlib.contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InvalidInputError(f"{name} is damaged: an entry lacks its {error}.") from None
    except (TypeError, ValueError, AttributeError, OverflowError, IndexError) as error:
        raise InvalidInputError(f"{name} is damaged: a field is malformed ({error}).") from None


def _node(entry: Mapping[str, Any]) -> ModelNode:
    name, op = entry["name"], entry["op"]
    if not (isinstance(name, str) and isinstance(op, str) and name):
        raise TypeError("a node's name and op must be text")
    inputs = (text for text in entry.get("input") or () if not text.startswith("^"))
    stored = {key: value for key, value in (entry.get("attr") or {}).items() if key[:1] != "_"}
    attributes = {key: _attribute(value) for key, value in stored.items()}
    return ModelNode(name, op, tuple(map(Port.parse, inputs)), attributes, stored)


def _attribute(value: Mapping[str, Any]) -> Any:
    if "list" in value:
        lists = value["list"].items()
        return tuple(_attribute({kind: item}) for kind, items in lists for item in items)
    match value:
        case {"s": str(text)}:
            return base64.b64decode(text).decode(errors="replace")
        case {"s": list(codes)}:
            return bytes(codes).decode(errors="replace")
        case {"i": number}:
            return int(number)
        case {"f": number}:
            return float(number)
        case {"b": flag}:
            return bool(flag)
        case {"type": name}:
            return _DTYPES.get(name)
        case {"shape": shape}:
            return _shape(shape)
    return None


def _shape(shape: Mapping[str, Any] | None) -> OpenShape | None:
    if shape is None or shape.get("unknownRank") or shape.get("unknown_rank"):
        return None
    sizes = (int(dimension.get("size", 0)) for dimension in shape.get("dim") or ())
    return tuple(size if size >= 0 else None for size in sizes)


def _ports(entries: Any, nodes: Mapping[str, ModelNode]) -> dict[Port, tuple[str, Any]]:
    """A signature's entries with their keys. The converter leaves some that name no node."""
    found = {
        Port.parse(entry.get("name", key)): (key, entry) for key, entry in (entries or {}).items()
    }
    return {port: entry for port, entry in found.items() if port.node in nodes}


def _leaves(listed: Any, nodes: Mapping[str, ModelNode]) -> list[Port]:
    read = {
        Port.parse(text.lstrip("^")).node for node in listed for text in node.get("input") or ()
    }
    idle = ("Const", "Placeholder", "NoOp", "Assert")
    return [Port(name) for name, node in nodes.items() if name not in read and node.op not in idle]


def _input(node: ModelNode, key: str, signed: Mapping[str, Any]) -> ModelInput:
    dtype, shape = node.attributes.get("dtype", "float32"), node.attributes.get("shape")
    if dtype not in _DTYPES.values() or not isinstance(shape, tuple | None):
        raise TypeError(f"the dtype or shape of {node.name}")
    return ModelInput(node.name, dtype, shape, _shape(signed.get("tensorShape")) or None, key)


def _needed(nodes: Mapping[str, ModelNode], outputs: Iterable[Port]) -> tuple[ModelNode, ...]:
    def inputs_of(name: str) -> list[str]:
        read = [port.node for port in nodes[name].inputs]
        if absent := [source for source in read if source not in nodes]:
            raise InvalidInputError(
                f"The model is damaged: {name} reads {absent[0]}, which is not in it."
            )
        return read

    return tuple(nodes[name] for name in inputs_first([port.node for port in outputs], inputs_of))
