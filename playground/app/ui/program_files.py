"""Files that are dropped with a program or onto it, and then answer its fetches."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from playground.app.ui.document import Document
from playground.core.errors import InvalidInputError
from playground.core.text import decode_text
from playground.formats.inputs import FileKind
from playground.formats.npy import is_npy, read_npy
from playground.run import is_program
from playground.sources.models.annotations import is_network

Kinds = Mapping[str, FileKind | None]

_CODE = re.compile(r"\.(m?js|ts|html?)$", re.IGNORECASE)
_LOADS_MODEL = re.compile(r"\bload\w*Model\b")
_LOADS_FILES = re.compile(rf"{_LOADS_MODEL.pattern}|\bfetch\b|<img\b|\.src\b")
_OPEN_ALONE = {FileKind.TEXT, FileKind.PROFILE, FileKind.TFJS_BUILD}


def code_among(files: Mapping[str, bytes], kinds: Kinds) -> str | None:
    """Of several files, the one to run. Beside a model, code counts only if it loads one."""
    texts = {
        name: decode_text(files[name])
        for name, kind in kinds.items()
        if kind is FileKind.TEXT and _CODE.search(name)
    }
    if FileKind.MODEL in kinds.values():
        texts = {name: text for name, text in texts.items() if _LOADS_MODEL.search(text)}
    mains = [
        name
        for name in texts
        if not any(_is_named(name, text) for other, text in texts.items() if other != name)
    ]
    if len(mains) > 1:
        raise InvalidInputError(
            f"There are {len(mains)} scripts here: {', '.join(sorted(mains)[:5])}. "
            "Open one of them, with the files that it loads."
        )
    return mains[0] if mains else None


def opened_with(document: Document, main: str, files: Mapping[str, bytes]) -> Document:
    """`main` in place of the document, with the files that are in its folder or below."""
    folder = main.removesuffix(posixpath.basename(main))
    beside = {
        name.removeprefix(folder): data
        for name, data in files.items()
        if name != main and name.startswith(folder)
    }
    fresh = document.replaced_by(decode_text(files[main]))
    return _with_files(fresh.changed(replace(fresh.repro, files={})), beside)


def is_wanted_by(document: Document, kinds: Kinds) -> bool:
    """Whether it is a program of the user's own that names these files, or loads their like."""
    source, found = document.source, set(kinds.values())
    if FileKind.MODEL in found:
        is_wanted = bool(_LOADS_MODEL.search(source))
    else:
        is_named = any(_is_named(name, source) for name in kinds)
        is_wanted = is_named or (bool(_LOADS_FILES.search(source)) and not found & _OPEN_ALONE)
    return is_wanted and not is_network(source) and is_program(source, document.inputs)


def dropped_onto(document: Document, files: Mapping[str, bytes]) -> Document:
    """A folder that the program does not name stands for the program's own."""

    def path_of(name: str) -> str:
        top, _, below = name.partition("/")
        return below if below and f"{top}/" not in document.source else name

    return _with_files(document, {path_of(name): data for name, data in files.items()})


def _with_files(document: Document, files: Mapping[str, bytes]) -> Document:
    """An array that is named after a variable, and is not fetched, stands for that variable."""
    arrays = {
        name: read_npy(name, data)
        for name, data in files.items()
        if is_npy(data) and PurePosixPath(name).stem in document.words
        if not _is_named(name, document.source)
    }
    fetched = {name: data for name, data in files.items() if name not in arrays}
    document = document.changed(replace(document.repro, files={**document.files, **fetched}))
    if not arrays:
        return document
    tensors = {PurePosixPath(name).stem: array for name, array in arrays.items()}
    return document.with_tensors({**document.inputs, **tensors})


def _is_named(name: str, source: str) -> bool:
    """As the end of a string, so that a comment which gives a script's own name does not count."""
    return (
        re.search(rf"""["'`/=]{re.escape(posixpath.basename(name))}["'`?>]""", source) is not None
    )
