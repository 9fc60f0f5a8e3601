"""Finds a model among files, and the shards or the external data that it names."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from playground.core.errors import InvalidInputError
from playground.core.text import decode_text, parse_json, unfenced
from playground.sources.models.keras import layers_topology

MAX_BYTES = 2**30

_ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
# Keys of a model's JSON. In a saved repro that quotes them, a backslash comes first.
_MODEL_KEY = re.compile(
    r'(?<!\\)"(modelTopology|weightsManifest|model_config|keras_version|generatedBy)"\s*:|"(graph|layers)-model"'
)
_OPENS_OBJECT = re.compile(r"\s*((```|//|# ).*\n\s*)*\{")
_MANIFEST = re.compile(rb'\W*\[\s*\{\s*"(paths|weights)"\s*:\s*\[')
# What a server sends in place of a file that it does not have.
_ERROR_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<!doctype|<html|<head|<\?xml|\{\s*\"\w+\"\s*:|404\b|not found)",
    re.IGNORECASE,
)
_ONNX_START = re.compile(rb"\x08[\x02-\x20][\x12\x1a\x22\x28\x32\x3a\x42]")
_CONVERT = "Convert it with tensorflowjs_converter --output_format tfjs_graph_model"


@dataclass(frozen=True)
class _Foreign:
    """A format that we refuse."""

    start: re.Pattern[bytes]
    suffix: str
    label: str
    advice: str


_FOREIGN = (
    _Foreign(
        re.compile(rb"....TFL3", re.DOTALL),
        ".tflite",
        "a TFLite model",
        "Convert the TensorFlow model that it was made from with tensorflowjs_converter",
    ),
    _Foreign(
        re.compile(rb"....ORTM", re.DOTALL),
        ".ort",
        "a model in ONNX Runtime's own format",
        "Give the .onnx file that it was made from",
    ),
    _Foreign(re.compile(rb"\x89HDF\r\n"), ".h5", "a Keras model", _CONVERT),
    _Foreign(re.compile(rb"\x08\x01\x12"), ".pb", "a TensorFlow SavedModel", _CONVERT),
)


@dataclass(frozen=True)
class ModelFiles:
    name: str
    document: Mapping[str, Any]
    # Takes a path below the model's folder. None where there is no such file.
    read: Callable[[str], bytes | None]

    def shard(self, path: str) -> bytes:
        data = self.read(path_inside(path, "shard path", self.name))
        if data is None:
            raise InvalidInputError(
                f"The weight shard {path} is missing. {self.name} needs it in the same folder."
            )
        return data


@dataclass(frozen=True)
class OnnxFiles:
    name: str
    data: bytes
    read: Callable[[str], bytes | None]


Found: TypeAlias = ModelFiles | OnnxFiles


def plain_path(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def path_inside(path: str, what: str, model: str) -> str:
    """A path that a model gives, in its plain form."""
    inside = plain_path(path)
    if re.match(r"/|\.\.(/|$)|[A-Za-z][\w+.-]*:", inside) or "\0" in inside:
        raise InvalidInputError(
            f"The {what} {path!r} leaves the model's folder. Put such files beside {model}, and "
            "name them by relative paths."
        )
    return inside


def impostor(data: bytes) -> str | None:
    """Says so if a download gave something else than the file."""
    if data.startswith(b"version https://git-lfs"):
        return "It is a Git LFS pointer: run git lfs pull."
    if _ERROR_PAGE.match(data):
        return "It holds a web page or a server's error, such as a 404: download it again."
    return None


def is_zip(data: bytes) -> bool:
    return data.startswith(_ZIP_MARKS)


def is_model_json(data: bytes) -> bool:
    try:
        opens_object = bool(_OPENS_OBJECT.match(decode_text(data[:256])))
        return opens_object and _MODEL_KEY.search(decode_text(data)) is not None
    except InvalidInputError:
        return False


def is_onnx(name: str, data: bytes) -> bool:
    is_named = name.lower().endswith(".onnx") and not (is_zip(data) or is_model_json(data))
    return is_named or bool(_ONNX_START.match(data))


def is_model(name: str, data: bytes) -> bool:
    """Whether this file is meant as a model, even if it is of a kind that we refuse."""
    return is_zip(data) or _is_runnable(name, data) or _why_foreign(name, data) is not None


def from_memory(files: Mapping[str, bytes]) -> Found:
    """Dropped files by path: loose, from a folder, or one zip."""
    zips = [name for name, data in files.items() if is_zip(data)]
    if zips and not any(_is_runnable(*file) for file in files.items()):
        return from_zip(zips[0], files[zips[0]])
    return find_model(files, files.__getitem__)


def from_zip(name: str, data: bytes) -> Found:
    def damaged(error: Exception) -> InvalidInputError:
        return InvalidInputError(f"The zip {name} is cut off, damaged or encrypted: {error}.")

    def read(path: str) -> bytes:
        try:
            return archive.read(members[path])
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError) as e:
            raise damaged(e) from None

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise damaged(error) from None
    members = {
        plain_path(member.filename): member
        for member in archive.infolist()
        if not member.filename.endswith("/")
    }
    if sum(member.file_size for member in members.values()) > MAX_BYTES:
        raise InvalidInputError(f"The zip {name} unpacks to more than the limit of 1 GB.")
    return find_model(members, read)


def find_model(paths: Collection[str], read: Callable[[str], bytes]) -> Found:
    """The one model among these files, told by its content."""
    models = [path for path in paths if is_model_json(read(path))]
    models = models or [path for path in paths if is_onnx(path, read(path))]
    if len(models) > 1:
        raise InvalidInputError(
            f"There are {len(models)} models here: {', '.join(sorted(models))}. "
            "Give one of them, with the files of its weights."
        )
    if not models:
        for path in paths:
            refuse_foreign(path, read(path))
        raise InvalidInputError(
            "None of these files is an ONNX model or the model.json of a tf.js one."
        )
    folder, name = posixpath.split(models[0])

    def read_shard(shard: str) -> bytes | None:
        # Files that were picked one by one have lost their folders.
        places = (posixpath.join(folder, shard), posixpath.join(folder, posixpath.basename(shard)))
        # A disk that ignores case may have changed it.
        by_case = {path.lower(): path for path in paths}
        found = (*places, *(by_case.get(place.lower()) for place in places))
        return next((read(place) for place in found if place is not None and place in paths), None)

    return open_model(name, read(models[0]), read_shard)


def open_model(name: str, data: bytes, read: Callable[[str], bytes | None]) -> Found:
    if is_onnx(name, data):
        return OnnxFiles(name, data, read)
    refuse_foreign(name, data)
    document = parse_json(unfenced(decode_text(data)), name)
    topology = document.get("modelTopology")
    has_nodes = isinstance(topology, dict) and topology.get("node")
    if not has_nodes and not layers_topology(document):
        raise InvalidInputError(
            f"{name} has no graph: modelTopology should list its nodes or layers."
        )
    return ModelFiles(name, document, read)


def refuse_foreign(name: str, data: bytes) -> None:
    if reason := _why_foreign(name, data):
        raise InvalidInputError(reason)


def _is_runnable(name: str, data: bytes) -> bool:
    return is_model_json(data) or is_onnx(name, data)


def _why_foreign(name: str, data: bytes) -> str | None:
    if _MANIFEST.match(data[:256].replace(b"\0", b"")):
        return (
            f"{name} is a weights manifest: it lists a model's weights, but not its layers. Give "
            "the model.json. If a library builds the model in code, use playground capture."
        )
    for kind in _FOREIGN:
        # Protocol buffers have no fixed start, so there the name has to tell.
        is_named = name.lower().endswith(kind.suffix) and not is_model_json(data)
        if is_named or kind.start.match(data):
            return f"{name} is {kind.label}, not a tf.js or ONNX model. {kind.advice}."
    return None
