"""The wait for a verdict on every layer of a published model, against one inference on the CPU."""

import argparse
import statistics
from typing import Any

from playground.core.resources import STATIC
from playground.desktop.bench.human import published
from playground.desktop.cli.page import Page, open_page
from playground.desktop.site import releases
from playground.desktop.site.tools import progress
from playground.tools.bench.workloads import TFJS_VERSION


async def add_rival(page: Page) -> None:
    for script in releases.fetch(TFJS_VERSION), STATIC / "services/bench.js":
        await page.inject(script.read_text(encoding="utf-8"))


async def measure_model(arguments: argparse.Namespace, rounds: int) -> dict[str, Any]:
    """Medians over the rounds. Each has a new browser, in which no shader is compiled yet."""
    file = published("movenet-lightning")
    files = [file.read_bytes(), file.with_suffix(".bin").read_bytes()]
    rows = []
    for _ in range(rounds):
        progress("Timing the verdict on MoveNet Lightning…")
        async with open_page(arguments) as page:
            await add_rival(page)
            rows.append((await page.command("bench", {"part": "model"}, files)).payload)
    medians = {key: round(statistics.median(row[key] for row in rows)) for key in rows[0]}
    return medians | {"ratio": round(medians["own_ms"] / medians["tfjs_ms"], 2)}
