"""Build products, each in a folder named after a digest of what it was made from.

A folder appears whole or not at all, and never changes afterwards. So an interrupted build leaves
nothing to repair, and a running server is not disturbed by a newer build.
"""

import contextlib
import hashlib
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from playground.desktop.site.tools import BuildError

SETTING = "PLAYGROUND_CACHE"
_KEEP_SECONDS = 14 * 24 * 3600
_UNFINISHED = "unfinished-"


def cache_folder() -> Path:
    return Path(os.environ.get(SETTING) or user_cache_path("webgl-tensor-playground")).resolve()


def cached(name: str, key: Iterable[str | bytes | Path], build: Callable[[Path], None]) -> Path:
    """The folder that `build` filled for this key. A Path in the key stands for its contents."""
    shelf = cache_folder() / name
    product = shelf / digest(key)
    if not product.is_dir():
        try:
            _make(product, build)
        except OSError as error:
            raise BuildError(
                f"Cannot add to the cache in {shelf}: {error}. Set {SETTING} to a folder that can "
                "be written to."
            ) from None
    # This only keeps it from being discarded, and a cache that is read-only discards nothing.
    with contextlib.suppress(OSError):
        os.utime(product)
    return product


def text_file(name: str, text: str) -> Path:
    def build(folder: Path) -> None:
        (folder / name).write_bytes(text.encode())

    return cached("generated", (name, text), build) / name


def _make(product: Path, build: Callable[[Path], None]) -> None:
    shelf = product.parent
    shelf.mkdir(parents=True, exist_ok=True)
    with FileLock(shelf / ".lock"):
        if not product.is_dir():
            _discard_unused(shelf)
            # A new name, since a killed build's npm or pip may still be writing to its folder.
            unfinished = shelf / f"{_UNFINISHED}{uuid.uuid4().hex}"
            unfinished.mkdir()
            build(unfinished)
            unfinished.rename(product)


def digest(parts: Iterable[str | bytes | Path]) -> str:
    total = hashlib.sha256()
    for part in parts:
        data = part.read_bytes() if isinstance(part, Path) else part
        total.update(hashlib.sha256(data.encode() if isinstance(data, str) else data).digest())
    return total.hexdigest()[:16]


def files_under(folder: Path, prefix: str = "") -> dict[str, Path]:
    """Every file below a folder, by its relative path with `prefix` in front."""
    return {
        prefix + path.relative_to(folder).as_posix(): path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }


def _discard_unused(shelf: Path) -> None:
    for product in shelf.iterdir():
        if product.name.startswith(_UNFINISHED):
            shutil.rmtree(product, ignore_errors=True)
        elif product.is_dir() and time.time() - product.stat().st_mtime > _KEEP_SECONDS:
            # Renamed first, so that a half-deleted product is never taken for a whole one.
            shutil.rmtree(product.rename(shelf / f"{product.name}-discarded"), ignore_errors=True)
