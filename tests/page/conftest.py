"""The built site in Chromium. Booting takes seconds, so the tests share one page."""

import pytest
from playwright.sync_api import expect, sync_playwright

from playground.core.repro import Repro
from playground.desktop.driver.chromium import COMPOSE_ON_CPU, launch_options
from playground.desktop.site.build import build_parts, with_page
from playground.desktop.site.server import serving
from tests.page.visitor import PATIENCE_MS, Visitor


@pytest.fixture(scope="package")
def parts():
    return build_parts()


@pytest.fixture(scope="package")
def address(parts):
    """Under a sub-path, as on a file host."""
    site = {f"some/path/{name}": file for name, file in with_page(parts).items()}
    with serving(site) as root:
        yield f"{root}some/path/"


# Not for the whole session: while this is open, `asyncio.run` cannot be called.
@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(**launch_options(args=COMPOSE_ON_CPU))


@pytest.fixture(scope="package")
def booted(browser, address):
    visitor = Visitor(browser, address)
    visitor.page.goto(address)
    visitor.first_verdict = visitor.verdict()
    return visitor


@pytest.fixture
def visitor(booted):
    booted.follow(Repro("const blank = tf.scalar(1);"))
    yield booted
    booted.close_tool()
    assert booted.take_complaints() == []


@pytest.fixture
def tool(visitor):
    return visitor.page.locator("#tool")


@pytest.fixture
def phone(visitor):
    visitor.page.set_viewport_size({"width": 360, "height": 740})
    yield visitor.page
    visitor.page.set_viewport_size({"width": 1440, "height": 900})


@pytest.fixture
def stranger(browser, address):
    """Another browser profile, which has not opened the page yet."""
    visitor = Visitor(browser, address)
    yield visitor
    visitor.page.context.close()
