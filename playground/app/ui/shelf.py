"""Documents as JSON, with their tensors and files kept by key in `static/page/shelf.js`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

from playground.app.ui.bundle import Bundle, T
from playground.app.ui.document import Document, ModelSetup
from playground.core.errors import InvalidInputError
from playground.core.host import Host
from playground.formats.npy import dump_array, load_array
from playground.formats.saved import edit_fields, from_fields, read_edit, to_fields

Stored = Mapping[str, Any]


class PageHost(Host, Protocol):
    def notify(self, method: str, payload: Mapping[str, Any], buffers: Any = ()) -> None:
        """Call a service without waiting for it."""


class Shelf:
    def __init__(self, host: PageHost) -> None:
        self._host = host
        self._shelved: set[str] = set()

    def keep(self, key: str, document: Document) -> Stored:
        bundles: list[str] = []
        stored = self._stored(document, bundles)
        self._host.notify("page.keep", {"key": key, "value": stored, "needs": bundles})
        return stored

    async def recall(self, key: str) -> Document | None:
        stored = (await self._host.call("page.recall", {"key": key})).payload
        return await self.restore(stored) if stored else None

    async def restore(self, stored: Stored) -> Document:
        """A draft of version 1 has only its `repro`."""
        try:
            return await self._document(stored)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise InvalidInputError("The stored draft is damaged.") from None

    def _stored(self, document: Document, bundles: list[str]) -> Stored:
        def shelve(bundle: Bundle[Any]) -> str:
            if bundle:
                bundles.append(bundle.key)
                self._shelve(bundle)
            return bundle.key

        model = document.model
        extras = {
            "files": shelve(document.files),
            "tensors": shelve(document.tensors),
            "declared": document.declared,
            "model": model
            and {**vars(model), "files": shelve(model.files), "feeds": shelve(model.feeds)},
            "aside": [edit_fields(edit) for edit in document.aside],
            "parked": document.parked,
            "beneath": document.beneath and self._stored(document.beneath, bundles),
        }
        repro = to_fields(replace(document.repro, files={}))
        return {"repro": repro, **{name: value for name, value in extras.items() if value}}

    def _shelve(self, bundle: Bundle[Any]) -> None:
        if bundle.key not in self._shelved:
            self._shelved.add(bundle.key)
            data = [i if isinstance(i, bytes) else dump_array(i) for i in bundle.values()]
            record = {"key": bundle.key, "value": list(bundle), "needs": []}
            self._host.notify("page.keep", record, data)

    async def _document(self, stored: Stored) -> Document:
        repro = from_fields(stored.get("repro"))
        if stored.get("files"):
            repro = replace(repro, files=await self._bundle(stored["files"], bytes))
        return Document(
            repro,
            tensors=await self._bundle(stored.get("tensors"), load_array),
            declared=dict(stored.get("declared", {})),
            model=await self._model(stored["model"]) if stored.get("model") else None,
            aside=tuple(map(read_edit, stored.get("aside", ()))),
            parked=dict(stored.get("parked", {})),
            beneath=await self._document(stored["beneath"]) if stored.get("beneath") else None,
        )

    async def _model(self, stored: Stored) -> ModelSetup | None:
        files = await self._bundle(stored["files"], bytes)
        feeds = await self._bundle(stored["feeds"], bytes)
        feed_files = {name: stored["feed_files"][name] for name in feeds}
        sizes = (dict(stored.get(key, {})) for key in ("sizes", "sizes_used"))
        setup = ModelSetup(
            files, feeds, feed_files, stored["value_range"], stored["script"], *sizes
        )
        return setup if files else None

    async def _bundle(self, key: str | None, read: Callable[[Any], T]) -> Bundle[T]:
        if not key:
            return Bundle()
        reply = await self._host.call("page.recall", {"key": key})
        names: Sequence[str] | None = reply.payload
        if names is None:
            self._shelved.discard(key)
            text = "This browser no longer holds the files that came with this. Open them again."
            self._host.notify("page.toast", {"text": text})
            return Bundle()
        self._shelved.add(key)
        return Bundle(dict(zip(names, map(read, reply.buffers), strict=True)), key)
