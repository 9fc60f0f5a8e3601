"""The manual's three triages, after start-up."""

import argparse
import time
from typing import Any

from playground.core.errors import EngineError
from playground.desktop.cli.jobs import Job
from playground.desktop.cli.page import open_page
from playground.desktop.cli.triage import follow
from playground.desktop.site.tools import progress
from playground.tools.triage.samples import SAMPLES

_PATIENCE_SECONDS = 900


async def measure_triages(arguments: argparse.Namespace) -> list[dict[str, Any]]:
    rows = []
    for name, repro in SAMPLES.items():
        progress(f"Timing triage: {name}…")
        async with open_page(arguments) as page:
            await page.command("bench", {"part": "renderer"})
            result: dict[str, Any] = {}
            start = time.monotonic()
            await follow(page, Job(repro, {}), _PATIENCE_SECONDS, result, brief=False)
            ms = round((time.monotonic() - start) * 1000)
        if not result.get("remedies"):
            raise EngineError(f"{name}: the triage found no remedy, so its time means nothing")
        rows.append({"name": name, "ms": ms, "runs": result["runs"]})
    return rows
