"""Engines run a Graph and say what they saw. They judge nothing."""

from playground.core.errors import InvalidInputError
from playground.engines.engine import Engine
from playground.engines.ort import OrtEngine
from playground.engines.ort.builds import ORT
from playground.engines.own import OwnEngine
from playground.engines.tfjs import TfjsEngine
from playground.engines.tfjs.published import TFJS

__all__ = [
    "LIBRARIES",
    "Engine",
    "OrtEngine",
    "OwnEngine",
    "TfjsEngine",
    "engine_named",
    "is_portable",
]

LIBRARIES = {library.key: library for library in (TFJS, ORT)}


def engine_named(name: str) -> Engine:
    match name.partition("@"):
        case "own", "", "":
            return OwnEngine()
        case "tfjs", "@", version if version:
            return TfjsEngine(version)
        case "ort", "@", version if version:
            return OrtEngine(version)
    raise InvalidInputError(f"the engine must be own, tfjs@VERSION or ort@VERSION, not {name[:60]}")


def is_portable(name: str) -> bool:
    """Whether this names an engine, and one that a link or a file can name."""
    try:
        return engine_named(name).is_portable
    except InvalidInputError:
        return False
