"""Opens a user's own page with `capture.js` before its scripts, and brings back the capture."""

import asyncio
import base64
import contextlib
import json
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import playwright.async_api as playwright

from playground.core.errors import EngineError, InvalidInputError
from playground.desktop.driver.blobs import read_blob
from playground.desktop.driver.browser import summary
from playground.desktop.driver.relay import relay
from playground.desktop.site.server import serving

# How long the kernels must be quiet, and how long a page that has run none gets once it is idle.
QUIET_SECONDS, GIVE_UP_SECONDS = 2.5, 15
_POLL_SECONDS = 0.25
_SAVING_SECONDS = 120
_STATUS = "self.playgroundCapture?.status()"
_CAMERA = Path(__file__).with_name("camera.js")
_MOST_TROUBLES = 5


@dataclass
class Visit:
    """One capture of one page."""

    # An HTML file, or an address.
    page: str
    # The text of capture.js, and what it reads from `playgroundCaptureOptions`.
    recorder: str
    options: Mapping[str, Any]
    seconds: float
    camera: bytes | None = None
    # Someone is there to click, so the page gets all of its time.
    is_attended: bool = False
    is_remote: bool = False
    # What the page threw or failed to load, which may be why it ran no kernel.
    troubles: list[str] = field(default_factory=list, init=False)
    _loading: set[playwright.Request] = field(default_factory=set, init=False)

    async def capture(self, browser: playwright.Browser) -> bytes:
        try:
            async with self._opened(browser) as tab:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(self.seconds):
                        await self._until_quiet(tab)
                async with asyncio.timeout(_SAVING_SECONDS):
                    frame, _ = await _busiest(tab)
                    return await read_blob(await frame.evaluate_handle("playgroundCapture.stop()"))
        except TimeoutError:
            raise EngineError("The page stopped answering, so nothing could be saved.") from None
        except playwright.Error as error:
            raise EngineError(f"The page failed: {summary(error)}.") from None

    @contextlib.asynccontextmanager
    async def _opened(self, browser: playwright.Browser) -> AsyncIterator[playwright.Page]:
        # Chrome on a phone has one context, and can make no other.
        context = browser.contexts[0] if browser.contexts else await browser.new_context()
        tab = await context.new_page()
        self._listen(tab)
        options = json.dumps(self.options)
        await tab.add_init_script(f"self.playgroundCaptureOptions = {options};\n{self.recorder}")
        if self.camera:
            feed = json.dumps(base64.b64encode(self.camera).decode())
            await tab.add_init_script(f"self.playgroundCamera = {feed};\n{_CAMERA.read_text()}")
        with contextlib.ExitStack() as stack:
            address = self.page
            if "://" not in address:
                root = stack.enter_context(serving(_Folder(Path(address).absolute().parent)))
                address = root + quote(Path(address).name)
                if self.is_remote:
                    await relay(tab, root)
            try:
                await tab.goto(address, wait_until="commit", timeout=1000 * self.seconds)
            except playwright.Error as error:
                raise InvalidInputError(f"{self.page} did not open: {summary(error)}.") from None
            try:
                yield tab
            finally:
                with contextlib.suppress(playwright.Error):
                    await tab.close()

    def _listen(self, tab: playwright.Page) -> None:
        def note(trouble: str) -> None:
            if len(self.troubles) < _MOST_TROUBLES:
                self.troubles.append(trouble[:300])

        def on_response(response: playwright.Response) -> None:
            if response.status >= 400 and not response.url.endswith("/favicon.ico"):
                note(f"{response.url} gave HTTP {response.status}.")

        tab.on("pageerror", lambda error: note(f"The page threw: {summary(error)}."))
        tab.on("response", on_response)
        tab.on("request", lambda request: self._loading.add(request))
        tab.on("requestfinished", lambda request: self._loading.discard(request))
        tab.on("requestfailed", lambda request: self._loading.discard(request))
        tab.on("requestfailed", lambda request: note(f"{request.url} could not be loaded."))

    async def _until_quiet(self, tab: playwright.Page) -> None:
        busy_at = time.monotonic()
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            _, status = await _busiest(tab)
            if status.get("stopped"):
                return
            if any(
                request.resource_type not in ("media", "eventsource") for request in self._loading
            ):
                busy_at = time.monotonic()
            idle = time.monotonic() - busy_at
            if status.get("kernels"):
                if min(idle, status["idleMilliseconds"] / 1000) > QUIET_SECONDS:
                    return
            elif idle > GIVE_UP_SECONDS and not self.is_attended:
                return


async def _busiest(tab: playwright.Page) -> tuple[playwright.Frame, Mapping[str, Any]]:
    """An app may live in a frame, as on a site for sharing code."""
    statuses: dict[playwright.Frame, Mapping[str, Any]] = {tab.main_frame: {}}
    for frame in tab.frames:
        # It may be navigating just now.
        with contextlib.suppress(playwright.Error):
            statuses[frame] = await frame.evaluate(_STATUS) or {}
    if tab.is_closed():
        raise EngineError("The page was closed before the capture was saved.")
    return max(statuses.items(), key=lambda item: item[1].get("kernels", 0))


class _Folder(Mapping[str, Path]):
    """A folder as a site, without what is hidden in it or lies above it."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def __getitem__(self, name: str) -> Path:
        parts = Path(name).parts
        is_within = not Path(name).anchor and not any(part.startswith(".") for part in parts)
        if not (is_within and (self._root / name).is_file()):
            raise KeyError(name)
        return self._root / name

    def __iter__(self) -> Iterator[str]:
        names = (path.relative_to(self._root).as_posix() for path in self._root.rglob("*"))
        return (name for name in names if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)
