"""A model's weights manifest and shards, as arrays."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from playground.core.errors import InvalidInputError
from playground.core.graph import Array
from playground.core.limits import MAX_ELEMENTS
from playground.sources.models.files import ModelFiles, impostor

_STORED = {
    "float32": "<f4",
    "float16": "<f2",
    "int32": "<i4",
    "uint16": "<u2",
    "uint8": "u1",
    "bool": "u1",
    "complex64": "<c8",
}
_LENGTH_BYTES = 4


def read_weights(files: ModelFiles) -> dict[str, Array | None]:
    """By name. None stands for strings and complex numbers, which no op of ours takes."""
    weights: dict[str, Array | None] = {}
    for group in files.document.get("weightsManifest") or ():
        shards = {path: files.shard(path) for path in group["paths"]}
        data, offset = b"".join(shards.values()), 0
        starts = []
        for entry in group["weights"]:
            starts.append(offset)
            offset += _length(entry, data, offset)
        # Some writers round a shard up to whole words.
        if offset > len(data) or data[offset : offset + 4] not in (bytes(n) for n in range(4)):
            raise _misfit(shards, offset)
        for entry, start in zip(group["weights"], starts, strict=True):
            weights[entry["name"]] = _decode(entry, data, start)
    return weights


def _size(entry: Mapping[str, Any]) -> int:
    shape = entry["shape"]
    if not all(isinstance(length, int) and length >= 0 for length in shape):
        raise InvalidInputError(f"The weight {entry['name']} has the impossible shape {shape}.")
    size: int = math.prod(shape)
    if size > MAX_ELEMENTS:
        raise InvalidInputError(
            f"The weight {entry['name']} has shape {shape}, past the limit of "
            f"{MAX_ELEMENTS:,} elements in a tensor."
        )
    return size


def _stored_type(entry: Mapping[str, Any]) -> np.dtype[Any]:
    name = (entry.get("quantization") or entry)["dtype"]
    if name not in _STORED:
        raise InvalidInputError(f"The weight {entry['name']} has the unknown dtype {name}.")
    return np.dtype(_STORED[name])


def _length(entry: Mapping[str, Any], data: bytes, start: int) -> int:
    if entry["dtype"] != "string":
        return _size(entry) * _stored_type(entry).itemsize
    end = start
    for _ in range(_size(entry)):
        end += _LENGTH_BYTES + int.from_bytes(data[end : end + _LENGTH_BYTES], "little")
        if end > len(data):
            break
    return end - start


def _decode(entry: Mapping[str, Any], data: bytes, start: int) -> Array | None:
    if entry["dtype"] in ("string", "complex64"):
        return None
    values = np.frombuffer(data, _stored_type(entry), _size(entry), start)
    quantization = entry.get("quantization")
    if quantization and quantization["dtype"] != "float16":
        values = values * float(quantization["scale"]) + float(quantization["min"])
        if entry["dtype"] == "int32":
            values = np.floor(values + 0.5)
    dtype = {"int32": np.int32, "bool": np.bool_}.get(entry["dtype"], np.float32)
    return values.astype(dtype).reshape(entry["shape"])


def _misfit(shards: Mapping[str, bytes], needed: int) -> InvalidInputError:
    paths: Sequence[str] = list(shards)
    if not paths:
        return InvalidInputError("The weights manifest lists weights, but no shard.")
    sizes = [len(data) for data in shards.values()]
    is_short = sum(sizes) < needed
    # The converter gives all shards but the last one size.
    usual = max(sizes) if is_short else min(sizes[:-1], default=0)
    odd = next((path for path in paths[:-1] if len(shards[path]) != usual), paths[-1])
    odd = next((path for path in paths if impostor(shards[path])), odd)
    advice = impostor(shards[odd]) or (
        "Download it again." if is_short else "Is it from another version of the model?"
    )
    return InvalidInputError(
        f"The weight shard {odd} is {'truncated' if is_short else 'too long'}: the weights need "
        f"{needed:,} bytes, and there are {sum(sizes):,}. {advice}"
    )
