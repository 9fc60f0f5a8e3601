"""Keeps Panel's views in step with their copies in `static/page/panes.js`.

All that depends on Panel's and Bokeh's internals is here, which is why both are pinned.
"""

import asyncio
from collections.abc import Mapping
from typing import Any

from bokeh.core.serialization import Buffer, Serializer
from panel.io.pyodide import init_doc
from panel.io.state import state

from playground.app.worker.host import Buffers, WorkerHost
from playground.core.host import Reply

# Marks the changes that came from the page, which must not be sent back to it.
_FROM_PAGE = "page"


class PanelSync:
    def __init__(self, host: WorkerHost, slots: Mapping[str, Any]) -> None:
        """`slots` gives the Panel view for each element of `index.html`, by its id."""
        self._host = host
        self._slots: dict[str, str] = {}
        self._events: list[Any] = []
        init_doc()
        self._bokeh = state.curdoc
        for slot, view in slots.items():
            root = view.get_root(self._bokeh)
            self._bokeh.add_root(root)
            self._slots[root.id] = slot
        # With no session, Panel applies a change at once instead of on a server's next tick.
        self._bokeh._session_context = None
        self._bokeh.unhold()

    async def connect(self, payload: Any, buffers: Buffers) -> Reply:
        """All the views. From here on, their changes go out as patches."""
        whole = self._bokeh.to_json(deferred=False)
        self._bokeh.on_change(self._collect)
        return Reply({"views": whole, "slots": self._slots})

    async def apply(self, patch: Any, buffers: Buffers) -> None:
        self._bokeh.apply_json_patch(patch, setter=_FROM_PAGE)

    def flush(self) -> None:
        """Changes go out together, so that the page never shows half of an update."""
        events, self._events = self._events, []
        if not events:
            return
        models = self._bokeh.models
        serializer = Serializer(references=models.synced_references)
        patch = _with_references({"events": serializer.encode(events)})
        models.flush_synced(lambda model: not serializer.has_ref(model))
        self._host.notify(
            "page.patch",
            {"patch": patch, "ids": [buffer.id for buffer in serializer.buffers]},
            [buffer.to_bytes() for buffer in serializer.buffers],
        )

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
