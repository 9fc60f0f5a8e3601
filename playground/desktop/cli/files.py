"""The files that the command line reads and writes."""

import io
import os
import re
import shutil
import uuid
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from playground.core.errors import InvalidInputError
from playground.core.graph import Array
from playground.core.limits import MAX_ELEMENTS
from playground.formats.npy import check_size, is_npy, read_npy

# Room for the largest tensor as float64, and its header.
_MAX_FILE_BYTES = MAX_ELEMENTS * 8 + 2**16
_MAX_NAME_BYTES = 180


def read_file(name: str) -> bytes:
    try:
        with Path(name).open("rb") as file:
            data = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InvalidInputError(f"Cannot read {name}: {error.strerror}.") from None
    if len(data) > _MAX_FILE_BYTES:
        raise InvalidInputError(f"{name} is past the limit of {_MAX_FILE_BYTES >> 20} MB.")
    return data


def read_tensor(name: str, data: bytes | None = None) -> Array:
    """A .npy file as float32, int32 or bool; an image as float32 [height, width, 3], 0 to 255."""
    data = read_file(name) if data is None else data
    return read_npy(name, data) if is_npy(data) else _read_image(name, data)


def _read_image(name: str, data: bytes) -> Array:
    try:
        with Image.open(io.BytesIO(data)) as image:
            check_size(name, (image.height, image.width, 3))
            # As a browser shows it: upright, and with 16 bits scaled to 8 instead of clipped.
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I;16"):
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            return np.asarray(upright.convert("RGB"), dtype=np.float32)
    except (OSError, ValueError, Image.DecompressionBombError):
        raise InvalidInputError(f"{name} is neither a .npy file nor a whole image.") from None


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
