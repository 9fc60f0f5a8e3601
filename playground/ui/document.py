"""Keeps the Panel document in step with its copy in `static/page/panes.js`.

All that depends on Panel's and Bokeh's internals is here, which is why both are pinned.
"""

import asyncio
from collections.abc import Mapping
from typing import Any

from bokeh.core.serialization import Buffer, Serializer
from panel.io.pyodide import init_doc
from panel.io.state import state

from playground.host import Reply
from playground.worker.host import Buffers, Handler, WorkerHost

# Marks the changes that came from the page, which must not be sent back to it.
_FROM_PAGE = "page"


class SyncedDocument:
    def __init__(self, host: WorkerHost, slots: Mapping[str, Any]) -> None:
        """`slots` gives the Panel view for each element of `index.html`, by its id."""
        self._host = host
        self._slots = list(slots)
        self._events: list[Any] = []
        init_doc()
        self._document = state.curdoc
        for view in slots.values():
            view.server_doc(self._document, location=False)
        # With no session, Panel applies a change at once instead of on a server's next tick.
        self._document._session_context = None
        self._document.unhold()

    def handlers(self) -> dict[str, Handler]:
        return {"ui.document": self._whole, "ui.connect": self._connect, "ui.patch": self._apply}

    def flush(self) -> None:
        """Changes go out together, so that the page never shows half of an update."""
        events, self._events = self._events, []
        if not events:
            return
        models = self._document.models
        serializer = Serializer(references=models.synced_references)
        patch = _with_references({"events": serializer.encode(events)})
        models.flush_synced(lambda model: not serializer.has_ref(model))
        self._host.notify(
            "page.patch",
            {"patch": patch, "ids": [buffer.id for buffer in serializer.buffers]},
            [buffer.to_bytes() for buffer in serializer.buffers],
        )

    async def _whole(self, payload: Any, buffers: Buffers) -> Reply:
        return Reply({"document": self._document.to_json(deferred=False), "slots": self._slots})

    async def _connect(self, payload: Any, buffers: Buffers) -> None:
        self._document.on_change(self._collect)

    async def _apply(self, payload: Any, buffers: Buffers) -> None:
        self._document.apply_json_patch(payload, setter=_FROM_PAGE)

    def _collect(self, event: Any) -> None:
        if event.setter == _FROM_PAGE:
            return
        if not self._events:
            asyncio.get_running_loop().call_soon(self.flush)
        self._events.append(event)


def _with_references(value: Any) -> Any:
    if isinstance(value, Buffer):
        return value.ref
    if isinstance(value, dict):
        return {key: _with_references(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_references(item) for item in value]
    return value
