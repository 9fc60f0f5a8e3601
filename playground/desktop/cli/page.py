"""The real page, without its panes, as a place to run the commands of `worker/commands.py`."""

import argparse
import asyncio
import base64
import contextlib
import json
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import playwright.async_api as playwright

from playground.core.errors import EngineError, InvalidInputError, NoWebGLError
from playground.core.host import Reply
from playground.desktop.cli.beside import read_within
from playground.desktop.cli.jobs import Job
from playground.desktop.driver.blobs import PIECE_BYTES, read_blob
from playground.desktop.driver.browser import NoBrowserError, open_browser, summary
from playground.desktop.driver.relay import relay
from playground.desktop.site import releases
from playground.desktop.site.build import build_site
from playground.desktop.site.server import serving
from playground.desktop.site.tools import BuildError, progress
from playground.engines import engine_named
from playground.formats.capture import capture_in
from playground.formats.npy import dump_array
from playground.formats.saved import to_fields

_START_SECONDS = 300
_CLOSE_SECONDS = 10


class Page:
    """Starts on first use, and afresh after a command that timed out or crashed."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        self._address = ""
        self._server = contextlib.ExitStack()
        self._browser = contextlib.AsyncExitStack()
        self._tab: playwright.Page | None = None
        self._starting = asyncio.Lock()
        self._engines: dict[str, str] = {}
        # Of the latest job. A program has the page to itself, and so is the one that asks.
        self._folder: Path | None = None
        # What programs have fetched from there, by path.
        self.fetched: dict[str, bytes] = {}

    async def submit(self, name: str, job: Job, timeout: float | None, **fields: Any) -> Reply:
        """Run a command on a repro and its input tensors."""
        repro = replace(job.repro, files={})
        try:
            repro = replace(repro, engine=await self.load_engine(repro.engine, job.build))
        except (BuildError, InvalidInputError):
            # What a capture recorded can be judged without its release.
            if not capture_in(job.repro):
                raise
        self._folder, self.fetched = job.folder, {}
        payload = {
            "repro": to_fields(repro),
            "is_foreign": repro.is_foreign,
            "inputs": list(job.inputs),
            "files": list(job.repro.files),
            **fields,
        }
        buffers = [*map(dump_array, job.inputs.values()), *job.repro.files.values()]
        return await self.command(name, payload, buffers, timeout)

    async def load_engine(self, engine: str, build: str | None = None) -> str:
        """Give the page a release that the site does not ship. Returns the page's name for it."""
        named = engine_named(engine)
        library, version = named.library, named.release
        if library is None or version is None or version in releases.shipped(library):
            return engine
        if engine not in self._engines:
            if build is None:
                # Here, a version that does not exist is bad input and not a failure of the page.
                releases.fetch(version, library)
            service = f"{library.key}.{'fetch' if build is None else 'addBuild'}"
            request = json.dumps({"version": version, "text": build})
            async with self._guarded(None) as tab:
                loaded = await _call(tab, "service", service, request)
            self._engines[engine] = named.at_release(loaded["version"]).name
        return self._engines[engine]

    async def command(
        self,
        name: str,
        payload: Mapping[str, Any],
        buffers: Sequence[bytes] = (),
        timeout: float | None = None,
    ) -> Reply:
        """Raises EngineError after a timeout or a crash. Starting the page is not timed."""
        async with self._guarded(timeout) as tab:
            reply = await _exchange(tab, name, payload, buffers)
        if isinstance(reply.payload, dict) and "no_webgl" in reply.payload:
            raise NoWebGLError(reply.payload["no_webgl"])
        return reply

    async def inject(self, script: str) -> None:
        """Run one of our own scripts, or a shipped release, in the page itself."""
        async with self._guarded(None) as tab:
            await tab.evaluate(f"() => {{ (function () {{ {script}\n}}).call(self); }}")

    async def discard(self) -> None:
        """Close the whole browser: a draw that hangs would block its next page as well."""
        self._tab, self._engines = None, {}
        browser = self._browser.pop_all()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CLOSE_SECONDS):
                await browser.aclose()

    async def close(self) -> None:
        await self.discard()
        self._server.close()

    @contextlib.asynccontextmanager
    async def _guarded(self, timeout: float | None) -> AsyncIterator[playwright.Page]:
        async with self._starting:
            tab = self._tab = self._tab or await self._start()
        try:
            async with asyncio.timeout(timeout):
                yield tab
        except TimeoutError:
            await self._give_up_on(tab)
            raise EngineError(f"The run timed out after {timeout:g} s (--timeout).") from None
        except playwright.Error as error:
            if await self._give_up_on(tab):
                progress(error.message)
            raise EngineError(f"The page failed: {_cause(error)}.") from None

    def _read_beside(self, path: str) -> str | None:
        data = read_within(self._folder, path) if self._folder else None
        if data is None:
            return None
        self.fetched[path] = data
        return base64.b64encode(data).decode()

    async def _give_up_on(self, tab: playwright.Page) -> bool:
        """False if another command that was under way has done so already."""
        if tab is not self._tab:
            return False
        await self.discard()
        return True

    async def _start(self) -> playwright.Page:
        browser = await self._browser.enter_async_context(open_browser(self._arguments))
        self._address = self._address or self._server.enter_context(serving(build_site()))
        progress("Starting the page…")
        try:
            async with asyncio.timeout(_START_SECONDS):
                tab = await browser.new_page()
                if self._arguments.connect:
                    await relay(tab, self._address)
                await tab.expose_function("printProgress", progress)
                await tab.expose_function("readBeside", self._read_beside)
                await tab.goto(f"{self._address}?headless", timeout=0)
                await tab.evaluate("Playground.headless.ready")
        except playwright.Error as error:
            raise NoBrowserError(f"The page did not start: {_cause(error)}.") from None
        except TimeoutError:
            raise NoBrowserError(f"The page did not start within {_START_SECONDS} s.") from None
        return tab


@contextlib.asynccontextmanager
async def open_page(arguments: argparse.Namespace) -> AsyncIterator[Page]:
    page = Page(arguments)
    try:
        yield page
    finally:
        await page.close()


async def _exchange(
    tab: playwright.Page, name: str, payload: Mapping[str, Any], buffers: Sequence[bytes]
) -> Reply:
    for index, buffer in enumerate(buffers):
        for start in range(0, len(buffer) or 1, PIECE_BYTES):
            piece = base64.b64encode(buffer[start : start + PIECE_BYTES]).decode()
            await _call(tab, "put", index, piece)
    text, count = await _call(tab, "command", name, json.dumps(payload))
    blobs = (f"Playground.headless.result({index})" for index in range(count))
    results = [await read_blob(await tab.evaluate_handle(blob)) for blob in blobs]
    return Reply(json.loads(text), results)


async def _call(tab: playwright.Page, function: str, *args: str | int) -> Any:
    return await tab.evaluate(f"args => Playground.headless.{function}(...args)", list(args))


def _cause(error: playwright.Error) -> str:
    """A Python traceback from the worker says what happened in its last line."""
    if "Traceback" not in error.message:
        return summary(error)
    return [line for line in error.message.splitlines() if line[:1].strip()][-1].rstrip(".")
