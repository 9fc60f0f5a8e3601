"""Shrink a failing input, and find its remedies and the releases that it fails on."""

import argparse
import asyncio
import base64
import json
import re
import textwrap
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from playground.core.errors import EngineError, InvalidInputError, NoWebGLError
from playground.core.host import Reply
from playground.core.report import Report, Verdict
from playground.core.repro import Repro
from playground.desktop.cli.files import FileNames, write_inside
from playground.desktop.cli.jobs import Configuration, Job, add_job_options
from playground.desktop.cli.page import Page, open_page
from playground.desktop.driver.browser import add_browser_options
from playground.desktop.site.address import add_address_option, whole_link
from playground.desktop.site.tools import progress
from playground.engines import engine_named
from playground.formats.link import link_or_none
from playground.tools.triage.model_file import MODEL_NAME
from playground.tools.triage.remedies import RemedyKind, settings_text
from playground.tools.triage.result import SHRINKING, STOPPED, Triage, triage_json

# For the page to wind up in, once its time is spent.
GRACE_SECONDS = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="INPUT", help="as for `run`")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--releases", default="", metavar="A,B", help="releases to try beyond those shipped"
    )
    parser.add_argument(
        "--save", type=Path, metavar="DIR", help="write the smallest script, .onnx and inputs"
    )
    add_job_options(parser, timeout="for the whole triage")
    add_address_option(parser)
    add_browser_options(parser)


def main(arguments: argparse.Namespace) -> int:
    configuration = Configuration.read(arguments)
    if arguments.save and arguments.save.is_file():
        raise InvalidInputError(f"--save takes a folder, and {arguments.save} is a file.")
    result: dict[str, Any] = {"source": arguments.source, "link": None}
    try:
        job = configuration.job(arguments.source)
        result["link"] = link_or_none(job.repro)
        asyncio.run(_triage(job, arguments, result))
    except InvalidInputError as error:
        result |= _unrun(Report(Verdict.INVALID, error.message, position=error.position))
    except KeyboardInterrupt:
        if "verdict" in result:
            _hand_over(result | {"status": STOPPED}, arguments)
        raise
    _hand_over(result, arguments)
    return Verdict(result["verdict"]).exit_status


async def _triage(job: Job, arguments: argparse.Namespace, result: dict[str, Any]) -> None:
    async with open_page(arguments) as page:
        engine = engine_named(job.repro.engine)
        if arguments.releases and not engine.library:
            progress(f"--releases is ignored: the engine, {engine.label}, has none.")
        for version in arguments.releases.replace(",", " ").split():
            await page.load_engine(engine.at_release(version).name)
        await follow(page, job, arguments.timeout, result, brief=False)


async def follow(
    page: Page, job: Job, seconds: float, result: dict[str, Any], *, brief: bool
) -> None:
    """Keeps `result` up to date, so that it holds the best so far however this ends."""
    try:
        patience = seconds + GRACE_SECONDS
        reply = await page.submit("triage", job, patience, seconds=seconds, brief=brief)
        deadline, told = time.monotonic() + patience, ""
        while True:
            result |= checked(reply).payload["fields"]
            if reply.payload["done"]:
                return
            if not brief and (news := _news(result)) != told:
                progress(told := news)
            reply = await page.command("triage", {}, (), max(deadline - time.monotonic(), 1))
    except NoWebGLError:
        raise
    except EngineError as error:
        # A draw may still be running, and would hold up whatever comes next.
        await page.discard()
        if "verdict" not in result:
            result |= _unrun(Report(Verdict.ENGINE_ERROR, str(error)))
        result["status"] = f"Triage was cut short. {error}"


def checked(reply: Reply) -> Reply:
    if "error" in reply.payload:
        raise (InvalidInputError if reply.payload["invalid"] else EngineError)(
            reply.payload["error"]
        )
    return reply


def with_urls(result: Mapping[str, Any], address: str) -> dict[str, Any]:
    return {
        **result,
        "url": whole_link(address, result["link"]),
        "smallest_url": whole_link(address, result["smallest_link"]),
    }


def describe(result: Mapping[str, Any]) -> str:
    lines = [f"{result['verdict']}: {result['message']}", *_paragraphs(result)]
    # Messages quote the input, which must not be able to steer the terminal.
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", "\n\n".join(lines))


def _paragraphs(result: Mapping[str, Any]) -> Iterator[str]:
    def code(title: str, script: str) -> str:
        return f"{title}\n{textwrap.indent(script.rstrip(), '    ')}"

    yield from filter(None, (result["status"], result["caveat"], result["unshrunk"]))
    if result["smallest"]:
        yield code(f"Smallest: {result['smallest_message']}", result["smallest"])
    if result["nearest_passing"]:
        yield code(f"Nearest passing: {result['nearest_change']}", result["nearest_passing"])
    elif result["smallest"] and result["complete"] and not result["unshrunk"]:
        yield "No single change makes it pass."
    for remedy in result["remedies"]:
        yield code(f"Remedy: {remedy['message']} In your own code:", remedy["code"])
    yield from (f"Advice, not run: {advice}" for advice in result["advice"])
    if result["workarounds"]:
        yield code(
            "Workarounds for this fault, on the same backend:",
            "\n".join(map(settings_text, result["workarounds"])),
        )
    elif result["tried"]:
        yield f"No setting helps. Tried: {', '.join(map(settings_text, result['tried']))}."
    is_offered = any(remedy["kind"] == RemedyKind.SHIM for remedy in result["remedies"])
    if (shim := result["shim"]) and not is_offered:
        yield code(f"This shim cures this fault, but not all. {shim['note']}", shim["source"])
    if result["backends"]:
        rows = (
            f"{row['backend']:<8} {row['verdict'] or 'not tried: ' + row['message']}"
            for row in result["backends"]
        )
        yield code("Backends:", "\n".join(rows))
    if result["releases"]:
        yield code(f"Releases, on the {result['releases_of']} script:", "\n".join(_rows(result)))
    if result["fetch_error"]:
        yield f"The releases between these were not tried. {result['fetch_error']}"
    if result["smallest_link"]:
        yield f"Link to the smallest: {result['smallest_url'] or result['smallest_link']}"


def _rows(result: Mapping[str, Any]) -> Iterator[str]:
    marks = {
        result[field]: mark + " here or a little earlier" * bool(result["untried"][field])
        for field, mark in (("came_in", "came in"), ("fixed_in", "fixed"))
    }
    for release in result["releases"]:
        is_refused = release["verdict"] == Verdict.INVALID
        note = release["message"] if is_refused else marks.get(release["version"], "")
        yield f"{release['version']:<8} {release['verdict']:<14} {note}".rstrip()


def _news(result: Mapping[str, Any]) -> str:
    if result.get("status") != SHRINKING or not result["smallest_size"]:
        return f"{result.get('status', 'Running the input')}…"
    return f"{SHRINKING}: {result['smallest_size']}…"


def _unrun(report: Report) -> dict[str, Any]:
    return triage_json(Triage(Repro(""), report))


def _hand_over(result: Mapping[str, Any], arguments: argparse.Namespace) -> None:
    result = with_urls(result, arguments.address)
    print(json.dumps(result) if arguments.json else describe(result), flush=True)
    if arguments.save:
        _save(result, arguments.save)
    elif result["smallest_onnx"] and not arguments.json:
        progress(f"--save DIR writes the smallest as {MODEL_NAME}, with its inputs.")


def _save(result: Mapping[str, Any], folder: Path) -> None:
    files = {"smallest.js": result["smallest"].encode()} if result["smallest"] else {}
    if onnx := result["smallest_onnx"]:
        names = FileNames()
        encoded = {f"{names.claim(name)}.npy": text for name, text in onnx["inputs"].items()}
        encoded[MODEL_NAME] = onnx["model"]
        files |= {name: base64.b64decode(text) for name, text in encoded.items()}
    if not files:
        progress("Nothing was saved: there is no smallest script.")
    for name, data in files.items():
        write_inside(folder, folder / name, data)
        progress(f"Wrote {folder / name}")
