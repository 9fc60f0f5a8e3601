"""The releases that the page can run without fetching."""

import asyncio

from playground.core.host import Host
from playground.engines import LIBRARIES, Engine, OwnEngine, engine_named, is_portable
from playground.engines.library import Library
from playground.engines.ort.builds import ORT
from playground.engines.tfjs.published import TFJS
from playground.sources.onnx.stored import is_onnx_script


class Releases:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._versions: dict[Library, list[str]] = {}

    async def refresh(self) -> None:
        loaded = await asyncio.gather(*(each.loaded(self._host) for each in LIBRARIES.values()))
        self._versions = dict(zip(LIBRARIES.values(), loaded, strict=True))

    def of(self, library: Library) -> list[Engine]:
        """Oldest first, and then the user's own builds."""
        return [engine_named(f"{library.key}@{each}") for each in self._versions.get(library, ())]

    def newest_for(self, source: str) -> Engine:
        """Of the library that this text was written for."""
        library = ORT if is_onnx_script(source) else TFJS
        return [engine for engine in self.of(library) if engine.is_portable][-1]

    def missing(self, name: str) -> Engine | None:
        """This engine, if its release has yet to be fetched."""
        engine = engine_named(name) if is_portable(name) else OwnEngine()
        return engine if engine.library and engine not in self.of(engine.library) else None
