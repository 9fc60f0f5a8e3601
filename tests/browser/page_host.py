"""A Host for CPython: a blank page with the site's classic scripts, and no Pyodide.

with PageHost() as host:
    reply = host.run(host.call("gl.open", {"profile": {"name": "native"}, "webgl": None}))
"""

import asyncio
import base64
import itertools
import json
import mimetypes
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from playwright.async_api import async_playwright

from playground.core.errors import EngineError
from playground.core.host import Reply
from playground.core.resources import STATIC
from playground.desktop.driver.chromium import LLVMPIPE, launch_options
from playground.desktop.site.build import page_scripts

DRIVERS = {"SwiftShader": (), "llvmpipe": LLVMPIPE}
# Otherwise V8 spends a minute optimising what ONNX Runtime Web runs once for each session.
LATE_OPTIMISING = "--js-flags=--wasm-tiering-budget=200000000"
# Larger buffers go over HTTP, which is far faster than Playwright's protocol.
INLINE_BYTES = 2**15

RENDERER = """() => {
  const gl = document.createElement("canvas").getContext("webgl");
  if (!gl) return "no WebGL";
  const info = gl.getExtension("WEBGL_debug_renderer_info");
  const name = gl.getParameter(info ? info.UNMASKED_RENDERER_WEBGL : gl.RENDERER);
  gl.getExtension("WEBGL_lose_context").loseContext();
  return name;
}"""
CALL = """async ([text, inlineBytes]) => {
  const {id, method, payload, sizes, inline} = JSON.parse(text);
  const load = async () => inline === null
    ? (await fetch(`/transfer/${id}`)).arrayBuffer()
    : Uint8Array.from(atob(inline), (c) => c.charCodeAt(0)).buffer;
  // A call with little to load must not overtake one with much.
  const whole = await (self.lastLoad = Promise.resolve(self.lastLoad).then(load, load));
  let offset = 0;
  const buffers = sizes.map((size) => whole.slice(offset, offset += size));
  let reply;
  try {
    reply = await Playground.services[method](payload, buffers);
  } catch (error) {
    return JSON.stringify({error: String(error?.message ?? error)});
  }
  const parts = reply.buffers ?? [];
  const answer = {payload: reply.payload ?? null, sizes: parts.map((p) => p.byteLength)};
  if (answer.sizes.reduce((a, b) => a + b, 0) > inlineBytes) {
    await fetch(`/transfer/${id}`, {method: "POST", body: new Blob(parts)});
  } else {
    answer.inline = btoa(parts.map((p) => String.fromCharCode(...new Uint8Array(p))).join(""));
  }
  return JSON.stringify(answer);
}"""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        if path == "/":
            scripts = page_scripts()
            tags = "".join(f'<script src="{script}"></script>' for script in scripts)
            self.send(f'<!doctype html><meta charset="utf-8"><body>{tags}'.encode(), "text/html")
        elif path in self.server.transfers:
            self.send(self.server.transfers.pop(path))
        elif file := self.find(path):
            self.send(file.read_bytes(), mimetypes.guess_type(file)[0])
        else:
            self.send(b"", status=404)

    def do_POST(self):
        self.server.transfers[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.send(b"")

    def find(self, path):
        for prefix, root in self.server.mounts.items():
            if path.startswith(prefix) and ".." not in path:
                file = root / path.removeprefix(prefix).lstrip("/")
                if file.is_file():
                    return file
        return None

    def send(self, body, content_type=None, status=200):
        self.send_response(status)
        self.send_header("Content-Type", content_type or "application/octet-stream")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class PageHost:
    """Playwright runs on a thread of its own, so that any test can use this, sync or async."""

    def __init__(self, driver="SwiftShader"):
        self.driver = driver
        self._ids = itertools.count()
        self._loop = asyncio.new_event_loop()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.transfers = {}
        self._server.mounts = {"/": STATIC, "/static/": STATIC}
        self._playwright = self.browser = self.page = None

    def __enter__(self):
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        try:
            self.run(self._start())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._server.shutdown()
        self._server.server_close()

    def run(self, coroutine, timeout=600):
        """Run a coroutine to its end. Those of `page` and `browser` must go through here."""
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        try:
            return future.result(timeout)
        finally:
            future.cancel()

    def evaluate(self, expression, argument=None):
        return self.run(self.page.evaluate(expression, argument))

    def mount(self, url_path, file_or_folder):
        self._server.mounts[url_path] = Path(file_or_folder)

    async def call(self, method, payload, buffers=()):
        future = asyncio.run_coroutine_threadsafe(self._call(method, payload, buffers), self._loop)
        return await asyncio.wrap_future(future)

    async def _call(self, method, payload, buffers):
        call_id = next(self._ids)
        whole = b"".join(buffers)
        is_small = len(whole) <= INLINE_BYTES
        if not is_small:
            self._server.transfers[f"/transfer/{call_id}"] = whole
        request = {
            "id": call_id,
            "method": method,
            "payload": dict(payload),
            "sizes": [memoryview(buffer).nbytes for buffer in buffers],
            "inline": base64.b64encode(whole).decode() if is_small else None,
        }
        text = json.dumps(request, allow_nan=False)
        answer = json.loads(await self.page.evaluate(CALL, [text, INLINE_BYTES]))
        if "error" in answer:
            raise EngineError(answer["error"])
        if "inline" in answer:
            received = memoryview(base64.b64decode(answer["inline"]))
        else:
            received = memoryview(self._server.transfers.pop(f"/transfer/{call_id}"))
        bounds = itertools.pairwise([0, *itertools.accumulate(answer["sizes"])])
        return Reply(answer["payload"], [received[start:end] for start, end in bounds])

    async def _start(self):
        self._playwright = await async_playwright().start()
        options = launch_options(args=(*DRIVERS[self.driver], LATE_OPTIMISING))
        self.browser = await self._playwright.chromium.launch(**options)
        self.page = await self.browser.new_page()
        await self.page.goto(f"http://127.0.0.1:{self._server.server_port}/")
        # Chromium falls back to SwiftShader without a word.
        self.renderer = await self.page.evaluate(RENDERER)
        assert self.driver in self.renderer, f"wanted {self.driver}, got {self.renderer}"

    async def _stop(self):
        if self.browser:
            await self.browser.close()
        if self._playwright:
            await self._playwright.stop()
