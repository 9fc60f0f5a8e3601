"""The files that a program on the command line may fetch."""

from pathlib import Path

from playground.core.errors import InvalidInputError
from playground.desktop.cli.files import read_file


def read_within(folder: Path, path: str) -> bytes | None:
    """None for what is absent or hidden, or lies above the folder, by way of a link too."""
    try:
        file = (folder / path).resolve()
        parts = file.relative_to(folder.resolve()).parts
        is_offered = file.is_file() and not any(part.startswith(".") for part in parts)
        return read_file(str(file)) if is_offered else None
    except (InvalidInputError, OSError, RuntimeError, ValueError):
        return None
