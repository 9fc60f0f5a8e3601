"""Starting a browser, or connecting to one that is running."""

import argparse
import contextlib
import re
from collections.abc import AsyncIterator

from playwright.async_api import Browser, BrowserType, Error, async_playwright

from playground.desktop.driver.chromium import INSTALL_HINT, launch_options

_SOFTWARE = re.compile("Disabled|SwiftShader|llvmpipe|softpipe|Basic Render", re.IGNORECASE)
_CONNECT_MILLISECONDS = 15_000


class NoBrowserError(Exception):
    """There is no browser, or the page does not start in it: exit status 3."""


def add_browser_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("browser")
    choice = group.add_mutually_exclusive_group()
    choice.add_argument("--browser", metavar="PATH", help="the Chromium to start")
    choice.add_argument(
        "--connect", metavar="URL", help="a running browser: Playwright's or Chrome's own protocol"
    )
    group.add_argument(
        "--gpu", action="store_true", help="use this machine's real GPU, or else exit with 3"
    )
    group.add_argument(
        "--browser-arg",
        action="append",
        default=[],
        metavar="ARG",
        help="a flag for Chromium; it comes after the defaults, so it wins",
    )


@contextlib.asynccontextmanager
async def open_browser(arguments: argparse.Namespace) -> AsyncIterator[Browser]:
    async with async_playwright() as playwright:
        if arguments.connect:
            browser = await _connect(playwright.chromium, arguments.connect)
        else:
            browser = await _launch(playwright.chromium, arguments)
        try:
            if arguments.gpu:
                await _require_gpu(browser)
            yield browser
        finally:
            # After Ctrl+C the driver is gone already, and Playwright raises a bare Exception.
            with contextlib.suppress(Exception):
                await browser.close()


def summary(error: Error) -> str:
    return error.message.partition("\n")[0].rstrip(". ")


async def _launch(chromium: BrowserType, arguments: argparse.Namespace) -> Browser:
    options = launch_options(arguments.browser, arguments.browser_arg, on_gpu=arguments.gpu)
    try:
        return await chromium.launch(**options, headless=not getattr(arguments, "headed", False))
    except Error as error:
        raise NoBrowserError(f"No browser started ({summary(error)}). {INSTALL_HINT}") from None


async def _require_gpu(browser: Browser) -> None:
    """Chromium falls back to software without a word.

    The browser is asked and not a page, which hangs if the only Vulkan driver is Mesa's lavapipe.
    """
    session = await browser.new_browser_cdp_session()
    system = await session.send("SystemInfo.getInfo")
    renderer = system["gpu"]["auxAttributes"].get("glRenderer") or "Disabled"
    if _SOFTWARE.search(renderer):
        raise NoBrowserError(
            f"--gpu was given, but the browser has no GPU: it gives {renderer}. On Linux it needs"
            " a Vulkan driver, which VK_DRIVER_FILES can name."
        )


async def _connect(chromium: BrowserType, url: str) -> Browser:
    speaks_cdp = url.startswith("http") or "/devtools/" in url
    protocols = (chromium.connect_over_cdp, chromium.connect)
    failures = []
    for connect in protocols if speaks_cdp else reversed(protocols):
        try:
            return await connect(url, timeout=_CONNECT_MILLISECONDS)
        except Error as error:
            failures.append(summary(error))
    raise NoBrowserError(f"No browser answered at {url} ({failures[0]}).")
