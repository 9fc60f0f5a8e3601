"""The files that the command line reads and writes."""

import contextlib
import os
import re
import shutil
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from playground.core.errors import InvalidInputError, PastLimitError
from playground.core.limits import MAX_ELEMENTS
from playground.formats import capture

# Room for the largest tensor as float64, and its header.
_MAX_FILE_BYTES = MAX_ELEMENTS * 8 + 2**16
_MAX_NAME_BYTES = 180


def read_file(name: str) -> bytes:
    return _read(name, lambda: Path(name).open("rb"))


def read_standard_input() -> bytes:
    return _read("standard input", lambda: contextlib.nullcontext(sys.stdin.buffer))


def _read(name: str, opened: Callable[[], contextlib.AbstractContextManager[BinaryIO]]) -> bytes:
    try:
        with opened() as file:
            data, limit = file.read(_MAX_FILE_BYTES + 1), _MAX_FILE_BYTES
            if len(data) > limit and capture.is_capture(data):
                limit = capture.MAX_BYTES
                data += file.read(limit + 1 - len(data))
    except OSError as error:
        raise InvalidInputError(f"Cannot read {name}: {error.strerror}.") from None
    if len(data) > limit:
        raise PastLimitError(f"{name} is past the limit of {limit >> 20:,} MB.")
    return data


class FileNames:
    """Hands out names that stay inside one folder and differ on any file system."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, wanted: str) -> str:
        safe = re.sub(r'[/\\:*?"<>|\x00-\x1f]', "_", wanted)
        safe = safe.encode(errors="replace")[:_MAX_NAME_BYTES].decode(errors="ignore")
        name = safe = safe if safe.strip(". ") else "_"
        number = 1
        while name.casefold() in self._taken:
            number += 1
            name = f"{safe}-{number}"
        self._taken.add(name.casefold())
        return name


def write_inside(root: Path, path: Path, data: bytes | memoryview) -> None:
    """Refuses to follow a symbolic link out of `root`."""
    if not path.resolve().is_relative_to(root.resolve()):
        raise InvalidInputError(f"{path} is a link that leads out of {root}.")
    write_file(path, data)


def write_file(path: Path, data: bytes | memoryview) -> None:
    """All or nothing: when the disk is full, the old file stays as it was."""
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device, such as /dev/stdout, cannot be replaced.
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InvalidInputError(f"Cannot write {path}: {error.strerror}.") from None


def _replace(path: Path, data: bytes | memoryview) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with unfinished.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            # Renaming would get round a file's being read-only.
            path.open("ab").close()
            shutil.copymode(path, unfinished)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
