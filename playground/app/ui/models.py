"""From a model's files, and what is fed to it, to a document."""

import functools
import posixpath
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from playground.app.ui.bundle import Bundle
from playground.app.ui.document import Document, ModelSetup
from playground.app.ui.revision import merged
from playground.app.ui.session import Session
from playground.core.errors import InvalidInputError
from playground.core.host import Host
from playground.formats.images import decode_image, is_image
from playground.formats.npy import is_npy, read_feed
from playground.sources.models.files import from_memory, is_model
from playground.sources.models.inputs import Feed, Image, fitted
from playground.sources.opening import AnyModel, import_any, read_any


def is_feed(data: bytes) -> bool:
    return is_npy(data) or is_image(data)


def has_model(files: Mapping[str, bytes]) -> bool:
    return any(is_model(name, data) for name, data in files.items())


@functools.lru_cache(1)
def model_in(files: Bundle[bytes]) -> AnyModel:
    return _read_model(files, lambda name: None)


def missing_from(files: Mapping[str, bytes]) -> set[str]:
    """The name of the file at which the reading of their model stops, if it does."""
    missing: set[str] = set()
    with suppress(InvalidInputError):
        _read_model(files, missing.add)
    return missing


def _read_model(files: Mapping[str, bytes], on_missing: Callable[[str], None]) -> AnyModel:
    found = from_memory(files)

    def read(path: str) -> bytes | None:
        # A shard that follows its model comes without the folder or zip that it was missing from.
        name = posixpath.basename(path)
        if (data := found.read(path) or files.get(name)) is None:
            on_missing(name)
        return data

    return read_any(replace(found, read=read))


async def take_model(session: Session, files: Mapping[str, bytes]) -> None:
    """Open the model that these files make, with any that came before them. Else they wait."""
    tray = session.tray
    is_another = any(is_model(n, d) and d not in tray.files.values() for n, d in files.items())
    waiting = {} if is_another and has_model(tray.files) else tray.files
    tray.files, tray.unfit = {**waiting, **files}, None
    # The pictures in a model's folder are not meant as its input.
    feeds = {name: data for name, data in tray.files.items() if "/" not in name and is_feed(data)}
    setup = ModelSetup(Bundle({n: data for n, data in tray.files.items() if n not in feeds}))
    model_in(setup.files)
    tray.files, tray.trouble = {}, ""
    try:
        setup = await _fed(session, setup, feeds)
    except InvalidInputError as error:
        tray.trouble = error.message
    await _open(session, setup)


def setup_on_show(session: Session) -> ModelSetup | None:
    return (
        session.tray.unfit
        if session.tray.trouble and session.tray.unfit
        else session.document.model
    )


async def take_feeds(session: Session, setup: ModelSetup, files: Mapping[str, bytes]) -> None:
    await set_up(session, await _fed(session, setup, files))


async def set_up(session: Session, setup: ModelSetup) -> None:
    """Import the model on show again. What the user changed in its script stays."""
    is_new = setup_on_show(session) is not session.document.model
    session.tray.trouble, session.tray.unfit = "", None
    if is_new:
        await _open(session, setup)
    else:
        session.go_to(await _imported(session, session.document, setup))


async def _open(session: Session, setup: ModelSetup) -> None:
    document = replace(session.document.replaced_by(""), beneath=None)
    try:
        session.go_to((await _imported(session, document, setup)).trusted())
    except InvalidInputError as error:
        session.tray.trouble, session.tray.unfit = error.message, setup


def with_feed(setup: ModelSetup, name: str, file: str = "", data: bytes = b"") -> ModelSetup:
    """With no file, the input goes back to noise."""
    feeds = {other: setup.feeds[other] for other in setup.feeds if other != name}
    feeds |= {name: data} if file else {}
    names = {each: file if each == name else setup.feed_files[each] for each in feeds}
    return replace(setup, feeds=Bundle(feeds), feed_files=names)


async def _fed(session: Session, setup: ModelSetup, files: Mapping[str, bytes]) -> ModelSetup:
    """Each to the input that it was chosen for or is named after, else to the first it fits."""
    model = model_in(setup.files)
    asked, session.tray.asking_for = session.tray.asking_for, None
    for file, data in files.items():
        feed = await _decode(session.host, file, data)
        meant = [each for each in model.inputs if each.name == (asked or PurePosixPath(file).stem)]
        problem = InvalidInputError(f"{model.name} takes no input.")
        for wanted in meant or sorted(model.inputs, key=lambda each: each.name in setup.feeds):
            try:
                fitted(wanted, feed, setup.value_range)
                break
            except InvalidInputError as error:
                problem = error
        else:
            raise problem
        setup = with_feed(setup, wanted.name, file, data)
    return setup


async def _imported(session: Session, document: Document, setup: ModelSetup) -> Document:
    feeds = {
        name: await _decode(session.host, setup.feed_files[name], data)
        for name, data in setup.feeds.items()
    }
    imported = import_any(model_in(setup.files), feeds, setup.value_range, setup.sizes)
    source, is_whole = merged(setup.script, document.source, imported.source)
    if not is_whole:
        session.toast("That rewrote a line which you had changed. Back returns to your version.")
    document = document.changed(replace(document.repro, source=source, files=imported.files))
    document = replace(
        document, model=replace(setup, script=imported.source, sizes_used=imported.sizes)
    )
    return document.with_tensors(imported.inputs, imported.source)


async def _decode(host: Host, name: str, data: bytes) -> Feed:
    return read_feed(name, data) if is_npy(data) else Image(await decode_image(host, name, data))
