"""The page as a visitor meets it: the first visit, the second, and an edit."""

import argparse
import contextlib
import gzip
import itertools
import statistics
from collections.abc import AsyncIterator, Iterator, Mapping
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, Page

from playground.core.errors import EngineError
from playground.core.repro import Repro
from playground.desktop.driver.browser import open_browser
from playground.desktop.site import packages
from playground.desktop.site.build import Site, build_site
from playground.desktop.site.cache import files_under
from playground.desktop.site.server import serving
from playground.desktop.site.tools import progress
from playground.formats.link import encode_link
from playground.tools.bench.workloads import TFJS_VERSION

_STOPWATCH = Path(__file__).with_name("stopwatch.js")
_BLANK_PAGE = Path(__file__).with_name("blank.html")
_TFJS = f"tfjs/releases/{TFJS_VERSION}/tf.min.js"
_PATIENCE_MS = 300_000
_WARM_UP_EDITS = 3
_EDITS_A_ROUND = 5
# Between edits, as a person would: the page and the collector fall idle.
_THINKING_MS = 400
_CHANNELS = 4


class _Requested(Mapping[str, Path]):
    """A site that notes which of its files were asked for."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._files: set[Path] = set()

    def __getitem__(self, name: str) -> Path:
        self._files.add(self._site[name])
        return self._site[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._site)

    def __len__(self) -> int:
        return len(self._site)

    def gzipped_bytes(self) -> int:
        contents = (file.read_bytes() for file in self._files)
        return sum(min(len(data), len(gzip.compress(data, 6))) for data in contents)


async def measure_page(arguments: argparse.Namespace, rounds: int) -> dict[str, Any]:
    """Medians over the rounds, in milliseconds. `ratio` is ours over the other side's."""
    site = build_site()
    stock = files_under(packages.node_modules() / "pyodide")
    others = {**stock, "index.html": _BLANK_PAGE, "tf.min.js": site[_TFJS]}
    async with open_browser(arguments) as browser:
        with serving(site) as ours, serving(others) as theirs:
            progress("Timing the first and the second visit…")
            # These also warm up the browser and the disk.
            visits = await _two_visits(browser, site)
            progress("Timing cold links…")
            cold = await _cold_links(browser, ours, theirs, rounds)
            progress("Timing edits…")
            edit = await _edits(browser, ours, theirs, rounds)
    return {"cold_link": cold, **visits, "edit": edit}


async def _two_visits(browser: Browser, site: Site) -> dict[str, Any]:
    requested = _Requested(site)
    async with _new_profile(browser) as page:
        with serving(requested) as address:
            await _visit(page, address)
            await page.wait_for_selector("html[data-offline]", state="attached")
        await page.goto("about:blank")
        offline = await _visit(page, address)
    return {
        "first_visit": {"gzipped_bytes": requested.gzipped_bytes()},
        "second_visit": {"offline_ms": round(offline["done"])},
    }


async def _cold_links(browser: Browser, ours: str, theirs: str, rounds: int) -> dict[str, Any]:
    visits, bare = [], []
    for _ in range(rounds):
        async with _new_profile(browser) as page:
            await page.goto(theirs)
            bare.append(await page.evaluate("stopwatch.barePyodide()"))
        async with _new_profile(browser) as page:
            visits.append(await _visit(page, ours))
    return {
        **_compared([visit["done"] for visit in visits], "bare_pyodide_ms", bare),
        "script_readable_ms": round(statistics.median(visit["readable"] for visit in visits)),
        "panes_ms": round(statistics.median(visit["panes"] for visit in visits)),
    }


async def _edits(browser: Browser, ours: str, theirs: str, rounds: int) -> dict[str, Any]:
    widths = itertools.count(6)
    edits, runs = [], []
    async with _new_profile(browser) as page, _new_profile(browser) as other:
        await _visit(page, ours)
        await page.wait_for_selector("html[data-offline]", state="attached")
        await other.goto(theirs)
        await other.add_script_tag(url="tf.min.js")
        for width in itertools.islice(widths, _WARM_UP_EDITS + rounds * _EDITS_A_ROUND):
            await page.wait_for_timeout(_THINKING_MS)
            edits.append(await _edit(page, _script(width)))
            await other.wait_for_timeout(_THINKING_MS)
            runs.append(await _on_tfjs(other, width))
    edits, runs = edits[_WARM_UP_EDITS:], runs[_WARM_UP_EDITS:]
    return {
        **_compared([edit["ms"] for edit in edits], "tfjs_ms", runs),
        # Browsers report tasks of 50 ms and more, so 0 stands for any shorter one.
        "longest_task_ms": max(edit["longestTask"] for edit in edits),
    }


def _script(width: int) -> str:
    """Each width is a shape that neither side has compiled for."""
    shape = [1, 5, width, _CHANNELS]
    return (
        f"const x = tf.range(0, {5 * width * _CHANNELS}).reshape({shape});\n"
        f"const w = tf.tensor4d([2, 3, 5, 7], [1, 1, {_CHANNELS}, 1]);\n"
        "const y = tf.depthwiseConv2d(x, w, 1, 'valid');\n"
    )


async def _visit(page: Page, address: str) -> Any:
    await page.goto(address + encode_link(Repro(_script(5))), wait_until="commit")
    return _matching(await page.evaluate("stopwatch.visit"))


async def _edit(page: Page, script: str) -> Any:
    await page.get_by_role("textbox", name="Script").focus()
    await page.keyboard.press("ControlOrMeta+A")
    await page.evaluate("stopwatch.expectEdit()")
    await page.keyboard.insert_text(script)
    return _matching(await page.evaluate("stopwatch.edit"))


async def _on_tfjs(page: Page, width: int) -> float:
    run = await page.evaluate(f"stopwatch.tfjs(() => {{ {_script(width)} return y; }})")
    if run["values"] != [i * (2, 3, 5, 7)[i % _CHANNELS] for i in range(5 * width * _CHANNELS)]:
        raise EngineError("tf.js gave wrong values, so its time means nothing")
    return float(run["ms"])


def _matching(timing: Mapping[str, Any]) -> Any:
    if timing["verdict"] != "match":
        raise EngineError(f"the page said {timing['verdict']}, so its time means nothing")
    return timing


def _compared(ours: list[float], other_name: str, others: list[float]) -> dict[str, float]:
    own, other = statistics.median(ours), statistics.median(others)
    return {"own_ms": round(own, 1), other_name: round(other, 1), "ratio": round(own / other, 2)}


@contextlib.asynccontextmanager
async def _new_profile(browser: Browser) -> AsyncIterator[Page]:
    """A page with nothing cached."""
    async with await browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(_PATIENCE_MS)
        await context.add_init_script(path=_STOPWATCH)
        yield await context.new_page()
