"""Where pasted text and dropped files go. What cannot be used never takes the script's place."""

import posixpath
from collections.abc import Awaitable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from playground.app.ui import models, program_files
from playground.app.ui.document import Document
from playground.app.ui.session import Session
from playground.core.errors import EngineError, InvalidInputError
from playground.core.repro import Repro
from playground.core.text import decode_text
from playground.engines import TfjsEngine
from playground.formats.capture import capture_repro
from playground.formats.inputs import FileKind, identify, read_inputs, read_repro
from playground.formats.npy import is_npy, read_npy
from playground.gpu.profiles import from_json, is_profile
from playground.sources.models.annotations import is_network

_FEEDS = {FileKind.IMAGE, FileKind.TENSOR}
_MODEL_PARTS = {FileKind.MODEL, FileKind.SHARD}


def take_text(session: Session, text: str) -> None:
    """A link or a saved repro is opened. A profile applies to the work that it was pasted over."""
    # Text that is damaged stays on show, and its verdict says what is wrong.
    with suppress(InvalidInputError):
        if is_profile(text):
            session.emulate(from_json(text))
            return
        if (repro := read_repro(text)) != Repro(text):
            session.open(repro, read_inputs(text))
            return
    session.write(text)


async def take_files(session: Session, files: Mapping[str, bytes]) -> str | None:
    """Returns the title of the tool that shows what became of them, if one does."""
    try:
        return await _take_files(session, files)
    except (EngineError, InvalidInputError) as error:
        is_named = any(name in str(error) for name in files) or len(files) > 1
        session.toast(str(error) if is_named else f"{next(iter(files))}: {error}")
        return None


async def _take_files(session: Session, files: Mapping[str, bytes]) -> str | None:
    document = session.document
    kinds = {name: _kind(name, data) for name, data in files.items()}
    found = set(kinds.values())
    if found == {FileKind.CAPTURE} and len(files) == 1:
        session.open(capture_repro(*files.values()))
        return None
    if found <= _FEEDS and (setup := models.setup_on_show(session)):
        return await _in_model_tool(session, models.take_feeds(session, setup, files))
    if len(files) > 1 and (main := program_files.code_among(files, kinds)):
        session.go_to(program_files.opened_with(document, main, files))
        return None
    if program_files.is_wanted_by(document, kinds):
        session.go_to(program_files.dropped_onto(document, files))
        return None
    if found & _MODEL_PARTS or _are_awaited(session, kinds):
        return await _in_model_tool(session, models.take_model(session, files))
    if found <= _FEEDS:
        session.go_to(_with_inputs(document, files))
        return None
    if len(files) > 1:
        raise InvalidInputError("Open one script, log, shader, capture or saved repro at a time.")
    ((name, data),) = files.items()
    return await _take_text_file(session, identify(name, data), decode_text(data))


def _kind(name: str, data: bytes) -> FileKind | None:
    try:
        return identify(name, data)
    except InvalidInputError:
        return None


def _are_awaited(session: Session, kinds: Mapping[str, FileKind | None]) -> bool:
    """By a model that is not whole yet: its input, or a shard with a name of its own kind."""
    waiting = session.tray.files
    if not models.has_model(waiting):
        return False
    return set(kinds.values()) <= _FEEDS or not models.missing_from(waiting).isdisjoint(kinds)


async def _in_model_tool(session: Session, taking: Awaitable[None]) -> str:
    try:
        await taking
    except InvalidInputError as error:
        session.tray.trouble = error.message
    return "Model"


async def _take_text_file(session: Session, kind: FileKind, text: str) -> str | None:
    if kind is FileKind.PROFILE:
        session.update(replace(session.repro, device=from_json(text).as_device()))
        return "Devices"
    if kind is FileKind.TFJS_BUILD:
        added = await session.host.call("tfjs.addBuild", {"text": text})
        await session.releases.refresh()
        session.change(session.document.on_engine(TfjsEngine(added.payload["version"]).name))
    elif (repro := read_repro(text)) != Repro(text):
        session.open(repro, read_inputs(text))
    else:
        # Bare text says nothing of where to run, so the user's choice stands.
        session.go_to(session.document.replaced_by(text))
    return None


def _with_inputs(document: Document, files: Mapping[str, bytes]) -> Document:
    """An array stands for the variable that it is named after, as with `--input`."""
    tensors = dict(document.inputs)
    for file, data in files.items():
        name = PurePosixPath(file).stem
        if not is_npy(data):
            raise InvalidInputError(_why_no_picture(document))
        if name not in document.words:
            raise InvalidInputError(
                f"An array goes to the variable that it is named after, and there is no {name}."
            )
        tensors[name] = read_npy(posixpath.basename(file), data)
    return document.with_tensors(tensors)


def _why_no_picture(document: Document) -> str:
    if is_network(document.source):
        return (
            "This script came without its model's files, which say how a picture goes in. "
            "Drop them together with the picture."
        )
    return "A picture goes to a model, or to a program that loads it. This text is neither."
