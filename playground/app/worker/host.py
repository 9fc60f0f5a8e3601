"""The worker's end of its channel to the page. `static/page/channel.js` is the other end."""

import asyncio
import itertools
import json
import traceback
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeAlias

from pyodide.ffi import to_js

from playground.core.errors import EngineError
from playground.core.host import Reply

Buffers: TypeAlias = Sequence[bytes | memoryview]
# What the page can ask of the worker. It gets the payload and the buffers.
Handler: TypeAlias = Callable[[Any, Buffers], Awaitable[Reply | None]]

# The id of a call that wants no reply.
_NO_REPLY = 0


class WorkerHost:
    def __init__(self, post: Callable[..., None]) -> None:
        self.handlers: dict[str, Handler] = {}
        self._post = post
        self._ids = itertools.count(_NO_REPLY + 1)
        self._waiting: dict[int, asyncio.Future[Reply]] = {}
        self._answering: set[asyncio.Task[None]] = set()

    async def call(self, method: str, payload: Mapping[str, Any], buffers: Buffers = ()) -> Reply:
        call_id = next(self._ids)
        self._waiting[call_id] = asyncio.get_running_loop().create_future()
        try:
            self._send("call", call_id, method, payload, buffers)
            return await self._waiting[call_id]
        finally:
            del self._waiting[call_id]

    def notify(self, method: str, payload: Mapping[str, Any], buffers: Buffers = ()) -> None:
        """Call a service without waiting for it."""
        self._send("call", _NO_REPLY, method, payload, buffers)

    def receive(self, kind: str, call_id: int, method: str, text: str, js_buffers: Any) -> None:
        message = Reply(json.loads(text), [buffer.to_memoryview() for buffer in js_buffers])
        if kind == "call":
            task = asyncio.ensure_future(self._answer(call_id, method, message))
            self._answering.add(task)
            task.add_done_callback(self._answering.discard)
            return
        waiting = self._waiting.get(call_id)
        if waiting is None or waiting.cancelled():
            return
        if kind == "error":
            waiting.set_exception(EngineError(message.payload))
        else:
            waiting.set_result(message)

    async def _answer(self, call_id: int, method: str, request: Reply) -> None:
        try:
            reply = await self.handlers[method](request.payload, request.buffers) or Reply(None)
            self._send("reply", call_id, method, reply.payload, reply.buffers)
        except Exception:
            self._send("error", call_id, method, traceback.format_exc(), ())

    def _send(self, kind: str, call_id: int, method: str, payload: Any, buffers: Buffers) -> None:
        copies = to_js([_flat_bytes(buffer) for buffer in buffers])
        self._post(kind, call_id, method, json.dumps(payload, allow_nan=False), copies)


def _flat_bytes(buffer: bytes | memoryview) -> bytes | memoryview:
    view = memoryview(buffer)
    return view.cast("B") if view.c_contiguous and view.nbytes else view.tobytes()
