"""A model on disk: its JSON or ONNX file, its folder, or a zip of it."""

from pathlib import Path

from playground.core.errors import InvalidInputError
from playground.desktop.cli.files import read_file
from playground.sources.models.files import Found, find_model, from_zip, is_zip, open_model

_SUFFIXES = (".json", ".onnx", ".ort", ".tflite", ".h5", ".pb")


def model_in_folder(folder: Path) -> Found:
    names = sorted(
        p.name for p in folder.iterdir() if p.suffix.lower() in _SUFFIXES and p.is_file()
    )
    if not names:
        raise InvalidInputError(f"The folder {folder} holds no model. Give other files by name.")
    file = folder / find_model(names, lambda name: read_file(str(folder / name))).name
    return model_in_file(file, read_file(str(file)))


def model_in_file(file: Path, data: bytes) -> Found:
    if is_zip(data):
        return from_zip(file.name, data)
    # A download cache makes a model and its weights links into one other folder.
    homes = (file.parent.resolve(), file.resolve().parent)

    def read_shard(shard: str) -> bytes | None:
        path = file.parent / shard
        try:
            if not path.is_file():
                # A disk that ignores case may have changed it.
                alike = (p for p in path.parent.iterdir() if p.name.lower() == path.name.lower())
                path = next(alike, path)
            if not path.is_file():
                return None
        except OSError:
            return None
        if not any(map(path.resolve().is_relative_to, homes)):
            raise InvalidInputError(f"The file {shard} is a link that leaves the model's folder.")
        return read_file(str(path))

    return open_model(file.name, data, read_shard)
