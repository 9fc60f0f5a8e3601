"""What capture.js costs an app: one network, in a page that has it and in one that has not."""

import argparse
import json
import statistics
from pathlib import Path
from typing import Any

from playground.core.errors import EngineError
from playground.desktop.driver.browser import open_browser
from playground.desktop.site import releases
from playground.desktop.site.build import capture_script
from playground.desktop.site.tools import progress
from playground.tools.bench.workloads import TFJS_VERSION

_NETWORK = Path(__file__).with_name("network.js")
# So that no round is past the budget, where recording costs less.
_OPTIONS = {"button": False, "budgetMegabytes": 2048}


async def measure_recording(arguments: argparse.Namespace, rounds: int) -> dict[str, Any]:
    """Medians over the rounds, in milliseconds. `ratio` is the recorded over the plain."""
    progress("Timing an inference with and without capture.js…")
    async with open_browser(arguments) as browser:
        plain, recorded = await browser.new_page(), await browser.new_page()
        await recorded.evaluate(f"self.playgroundCaptureOptions = {json.dumps(_OPTIONS)}")
        await recorded.add_script_tag(path=capture_script())
        for page in plain, recorded:
            await page.add_script_tag(path=releases.fetch(TFJS_VERSION))
            await page.add_script_tag(path=_NETWORK)
        turns = [
            [await page.evaluate("infer()") for page in (plain, recorded)]
            for _ in range(1 + rounds)
        ]
        status = await recorded.evaluate("playgroundCapture.status()")
    if status["stopped"] or not status["kernels"]:
        raise EngineError("capture.js was not recording, so its time means nothing")
    if any(one["scores"] != other["scores"] for one, other in turns):
        raise EngineError("capture.js changed the network's answer")
    plain_ms, recorded_ms = (
        statistics.median(turn[side]["ms"] for turn in turns[1:]) for side in (0, 1)
    )
    return {
        "plain_ms": round(plain_ms, 1),
        "recorded_ms": round(recorded_ms, 1),
        "ratio": round(recorded_ms / plain_ms, 2),
    }
