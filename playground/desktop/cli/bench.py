"""Time the playground against tf.js 4.22.0, in one browser."""

import argparse
import asyncio
import json
import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from playground.core.errors import EngineError
from playground.desktop.bench.model import add_rival, measure_model
from playground.desktop.bench.page import measure_page
from playground.desktop.bench.recording import measure_recording
from playground.desktop.bench.triages import measure_triages
from playground.desktop.cli.page import open_page
from playground.desktop.driver.browser import add_browser_options
from playground.desktop.driver.chromium import COMPOSE_ON_CPU
from playground.desktop.site.tools import progress
from playground.tools.bench.workloads import GPU_KERNELS, KERNELS, SCALING

_PARTS = ("kernels", "reference", "model", "scaling", "page", "recording", "triage")
_SOFTWARE_RENDERER = re.compile("SwiftShader|llvmpipe")
# The slower a part's samples, the fewer it takes.
_ROUNDS = {"kernels": 9, "reference": 7, "model": 5, "scaling": 3, "page": 3, "recording": 5}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--only", action="append", choices=_PARTS, help="measure this part alone; may be repeated"
    )
    add_browser_options(parser)


def main(arguments: argparse.Namespace) -> int:
    try:
        figures = asyncio.run(_measure(arguments, arguments.only or _PARTS))
    except EngineError as error:
        progress(f"playground: {error}")
        return 1
    print(json.dumps(figures) if arguments.json else "\n".join(_describe(figures)))
    return 0


async def _measure(arguments: argparse.Namespace, parts: Sequence[str]) -> dict[str, Any]:
    figures = await _measure_in_worker(arguments, parts)
    for part in figures.keys() & {"kernels", "reference"}:
        speedups = (row["tfjs_ms"] / row["own_ms"] for row in figures[part])
        figures[f"{part}_speedup"] = round(statistics.geometric_mean(speedups), 2)
    if "model" in parts:
        figures["model"] = await measure_model(arguments, _ROUNDS["model"])
    if "page" in parts:
        # Painting on an emulated GPU would take time from the shaders.
        flags = [*arguments.browser_arg, *(() if arguments.gpu else COMPOSE_ON_CPU)]
        painting = argparse.Namespace(**vars(arguments) | {"browser_arg": flags})
        figures |= await measure_page(painting, _ROUNDS["page"])
    if "recording" in parts:
        figures["recording"] = await measure_recording(arguments, _ROUNDS["recording"])
    if "triage" in parts:
        figures["triage"] = await measure_triages(arguments)
    return figures


async def _measure_in_worker(arguments: argparse.Namespace, parts: Sequence[str]) -> dict[str, Any]:
    async with open_page(arguments) as page:
        renderer = (await page.command("bench", {"part": "renderer"})).payload
        await add_rival(page)
        names = {
            "kernels": [*KERNELS, *(() if _SOFTWARE_RENDERER.search(renderer) else GPU_KERNELS)],
            "reference": list(KERNELS),
            "scaling": list(SCALING),
        }
        figures: dict[str, Any] = {"renderer": renderer}
        for part in filter(names.__contains__, parts):
            figures[part] = []
            for name in names[part]:
                progress(f"Timing {part}: {name}…")
                request = {"part": part, "name": name, "rounds": _ROUNDS[part]}
                figures[part].append((await page.command("bench", request)).payload)
    return figures


def _describe(figures: Mapping[str, Any]) -> Iterator[str]:
    yield figures["renderer"]
    for part, rival in ("kernels", "WebGL"), ("reference", "cpu"):
        if part in figures:
            yield f"\n{part.title():24}{'ours, ms':>12}{f'tf.js {rival}':>14}{'speed-up':>10}"
            for row in figures[part]:
                own, theirs = row["own_ms"], row["tfjs_ms"]
                yield f"{row['name']:24}{own:12.3f}{theirs:14.3f}{theirs / own:9.2f}×"
            yield f"{'geometric mean':50}{figures[f'{part}_speedup']:9.2f}×"
    if model := figures.get("model"):
        yield f"\nVerdict on MoveNet      {model['own_ms']} ms, {model['ratio']}× tf.js on the CPU"
        yield f"  with shaders compiled {model['again_ms']} ms"
    if "scaling" in figures:
        yield f"\n{'Ten times the':24}{'time':>12}{'memory':>14}"
        for row in figures["scaling"]:
            yield f"{row['name']:24}{row['time_ratio']:11.1f}×{row['memory_ratio']:13.1f}×"
    if "cold_link" in figures:
        yield from _describe_page(figures)
    if recording := figures.get("recording"):
        took, ratio = recording["recorded_ms"], recording["ratio"]
        yield f"\nRecorded inference      {took} ms, {ratio}× without capture.js"
    if "triage" in figures:
        yield f"\n{'Triage':24}{'seconds':>12}{'runs':>14}"
        for row in figures["triage"]:
            yield f"{row['name']:24}{row['ms'] / 1000:12.1f}{row['runs']:14}"


def _describe_page(figures: Mapping[str, Any]) -> Iterator[str]:
    cold, edit = figures["cold_link"], figures["edit"]
    longest = f"{edit['longest_task_ms']} ms" if edit["longest_task_ms"] else "under 50 ms"
    yield f"\nCold link to verdict    {cold['own_ms']} ms, {cold['ratio']}× bare Pyodide"
    yield f"  script readable       {cold['script_readable_ms']} ms"
    yield f"  panes                 {cold['panes_ms']} ms"
    yield f"First visit             {figures['first_visit']['gzipped_bytes'] / 1e6:.1f} MB gzipped"
    yield f"Second visit, offline   {figures['second_visit']['offline_ms']} ms"
    yield f"Edit to verdict         {edit['own_ms']} ms, {edit['ratio']}× tf.js"
    yield f"  longest task          {longest}"
