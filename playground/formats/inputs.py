"""Telling what a user's file holds, by its content."""

import enum
import json
import re

from playground.core.errors import InvalidInputError, PastLimitError
from playground.core.graph import Array
from playground.core.limits import MAX_LINK_BYTES, MAX_SCRIPT_BYTES
from playground.core.repro import Repro
from playground.core.text import decode_text, unfenced
from playground.formats.capture import is_capture
from playground.formats.images import is_image
from playground.formats.link import decode_link, is_link
from playground.formats.npy import is_npy
from playground.formats.saved import load_inputs, load_repro
from playground.gpu.profiles import is_profile
from playground.sources.logs.replay_result import is_replay_result
from playground.sources.models.files import is_model

_SMALLEST_TFJS_BUILD = 100_000
_JSON_OBJECT = re.compile(r'\s*\{\s*"')
_REPRO_KEY = re.compile(r'"source"\s*:|"format"\s*:\s*"webgl-')
_SHARD = re.compile(r".*(?:\.bin|shard\d+of\d+|\.onnx[._]data(?:_\d+)?)", re.IGNORECASE)
_UNPACK = "Unpack it, and give the files inside. Only a zip is opened as it is."
_CONVERT = "Save it as PNG or JPEG, to use it as a model's input."

# What people drop that nothing here opens: how it starts, what it is, and the way on.
_BINARIES = (
    (rb"\x1f\x8b", "a gzip archive, such as a .tar.gz", _UNPACK),
    (rb".{257}ustar[\0 ]", "a tar archive", _UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd", "an archive", _UNPACK),
    (rb"%PDF-|\xd0\xcf\x11\xe0|\{\\rtf", "a document", "Copy its text, and paste that."),
    (
        rb"....ftyp(?:hei|mif1)|II\*\0|MM\0\*|P[1-7]\s+[#\d]",
        "an image that browsers do not read",
        _CONVERT,
    ),
    (rb"....ftyp|\x1aE\xdf\xa3", "a video", "Save a frame of it as PNG, to use as an input."),
    (rb"\0asm", "a WebAssembly module", "Give the script that loads it."),
)
_TEXTS = (
    (
        r"(?:<\?xml[^>]*>\s*|<!--.{0,500}?-->\s*|<!DOCTYPE svg[^>]*>\s*){0,4}<svg\b",
        "an SVG drawing",
        _CONVERT,
    ),
    (
        r"<!doctype html>.{0,1000}<title>WebGL Tensor Playground replay<",
        "a replay that the playground exported",
        "Open it in the device's browser, and paste the result that it shows.",
    ),
    (
        r'<!doctype html>\s*<html lang="en" data-state="running">.{0,1000} on [^<]+</title>',
        "a standalone page that the playground exported",
        "Open it in a browser, or give the script that it shows.",
    ),
    (
        r"version https://git-lfs",
        "a Git LFS pointer, not the file that it stands for",
        "Fetch the file with `git lfs pull`.",
    ),
    (r"<\?xml\b", "an XML document, such as a server's error reply", "Download the file again."),
)
_HEAD = 4096
_WEB_PAGE = re.compile(r"<(?:!doctype html|html)\b", re.IGNORECASE)
_TFJS = re.compile(r"\btf\.\w|tfjs|tensorflow", re.IGNORECASE)
_METADATA_KEYS = {
    "labels",
    "wordLabels",
    "tfjsVersion",
    "modelName",
    "word_index",
    "vocabulary_size",
}
_WHAT_TO_GIVE = "Give a script, a post, a log, a shader, a model or a saved repro."


class FileKind(enum.StrEnum):
    """Each value is what a sentence calls it."""

    MODEL = "a model"
    CAPTURE = "a capture"
    SHARD = "a shard of a model's weights"
    TENSOR = "a .npy tensor"
    IMAGE = "an image"
    TFJS_BUILD = "a build of tf.js"
    PROFILE = "a device profile"
    # For `read_repro`: a script, a program, a post, a log, a shader, a link or a saved repro.
    TEXT = "text"


def identify(name: str, data: bytes, wanted: str = _WHAT_TO_GIVE) -> FileKind:
    """Raises InvalidInputError, which says what the file is, if nothing here opens it.

    Where there is no better advice, the message ends in `wanted`.
    """
    if is_capture(data):
        return FileKind.CAPTURE
    if is_npy(data):
        return FileKind.TENSOR
    if is_image(data):
        return FileKind.IMAGE
    if name.lower().endswith(".npz"):
        raise InvalidInputError(f"{name} is an archive of arrays. Save each with `numpy.save`.")
    if _SHARD.fullmatch(name) and not is_model(name, data):
        return FileKind.SHARD
    for start, what, advice in _BINARIES:
        if re.match(start, data, re.DOTALL):
            raise InvalidInputError(f"{name} is {what}. {advice}")
    if data and is_model(name, data):
        return FileKind.MODEL
    try:
        text = decode_text(data).strip()
    except InvalidInputError:
        raise InvalidInputError(f"{name} is not a text file, a model or a .npy. {wanted}") from None
    return _kind_of_text(name, text, wanted)


def _kind_of_text(name: str, text: str, wanted: str) -> FileKind:
    if not text:
        raise InvalidInputError(f"{name} is empty.")
    for start, what, advice in _TEXTS:
        if re.match(start, text[:_HEAD], re.DOTALL | re.IGNORECASE):
            raise InvalidInputError(f"{name} is {what}. {advice}")
    # Nothing but a saved repro may be longer than a link, so a huge log needs no closer look.
    bare = unfenced(text) if len(text) <= 2 * MAX_LINK_BYTES or _REPRO_KEY.search(text) else ""
    if is_link(bare) or (_is_saved(bare) and '"nbformat"' not in bare):
        return FileKind.TEXT
    if _is_tfjs_build(text):
        return FileKind.TFJS_BUILD
    if (size := len(text.encode(errors="replace"))) > MAX_SCRIPT_BYTES:
        raise PastLimitError(
            f"{name} has {size / 2**20:.1f} MB of text, past the limit of "
            f"{MAX_SCRIPT_BYTES // 2**20} MB. Of a log, give the part around its first error."
        )
    if is_profile(text):
        return FileKind.PROFILE
    if not is_replay_result(text) and (data := _json_in(bare)) is not None:
        raise InvalidInputError(f"{name} is {_about_json(data, wanted)}")
    if _WEB_PAGE.match(text) and not ("<script" in text.lower() and _TFJS.search(text)):
        raise InvalidInputError(
            f"{name} is a web page with no tf.js script. If it is a report, copy its text from "
            "the browser and paste that; if it should be another file, download that again."
        )
    return FileKind.TEXT


def _json_in(text: str) -> object:
    try:
        return json.loads(text) if text.startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def _about_json(data: object, wanted: str) -> str:
    first = data[0] if isinstance(data, list) and data else data
    keys = set(first) if isinstance(first, dict) else set()
    if {"paths", "weights"} <= keys:
        return "a weights manifest, which has no graph. Give the model.json that goes with it."
    if keys & _METADATA_KEYS:
        return "a model's metadata, not the model. Give the model.json beside it, with its weights."
    if "nbformat" in keys:
        return "a notebook. Paste the code or the output of one of its cells."
    return f"JSON data, but no model, device profile or saved repro. {wanted}"


def _is_tfjs_build(text: str) -> bool:
    return len(text) > _SMALLEST_TFJS_BUILD and "registerBackend" in text


def read_repro(text: str) -> Repro:
    """A link or a saved repro is unpacked. Any other text is the source of a new repro."""
    bare = unfenced(text)
    if is_link(bare):
        return decode_link(bare)
    return load_repro(bare) if _is_saved(bare) else Repro(text)


def read_inputs(text: str) -> dict[str, Array]:
    """The tensors that come with the repro of `read_repro`."""
    bare = unfenced(text)
    return load_inputs(bare) if _is_saved(bare) else {}


def _is_saved(text: str) -> bool:
    return bool(_JSON_OBJECT.match(text) and _REPRO_KEY.search(text))
