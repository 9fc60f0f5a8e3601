"""Starting a browser, or connecting to one that is running."""

import argparse
import contextlib
from collections.abc import AsyncIterator

from playwright.async_api import Browser, BrowserType, Error, async_playwright

from playground.desktop.driver.chromium import INSTALL_HINT, launch_options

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
            browser = await _launch(playwright.chromium, arguments.browser, arguments.browser_arg)
        try:
            yield browser
        finally:
            # After Ctrl+C the driver is gone already, and Playwright raises a bare Exception.
            with contextlib.suppress(Exception):
                await browser.close()


def summary(error: Error) -> str:
    return error.message.partition("\n")[0].rstrip(". ")


async def _launch(chromium: BrowserType, path: str | None, args: list[str]) -> Browser:
    try:
        return await chromium.launch(**launch_options(path, args))
    except Error as error:
        raise NoBrowserError(f"No browser started ({summary(error)}). {INSTALL_HINT}") from None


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
