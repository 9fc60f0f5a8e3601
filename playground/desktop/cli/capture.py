"""Record the kernels that a page's own tf.js runs, and judge them."""

import argparse
import asyncio
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from playground.core.errors import EngineError, InvalidInputError
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Report, Verdict
from playground.core.repro import DEFAULT_MAX_DRIFT
from playground.desktop.cli import run
from playground.desktop.cli.files import read_file, write_file
from playground.desktop.cli.jobs import Job, add_device_options, check_output, read_device
from playground.desktop.cli.page import Page, open_page
from playground.desktop.driver.app import Visit
from playground.desktop.driver.browser import add_browser_options, open_browser
from playground.desktop.site.build import capture_script
from playground.desktop.site.tools import progress
from playground.formats.capture import capture_repro
from playground.formats.report_json import report_json
from playground.formats.settings import parse_setting
from playground.gpu.profiles import resolve

_JUDGING_SECONDS = 600


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "page", metavar="PAGE", help="an HTML file, served with its folder, or an address"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="FILE",
        help="where to save the capture, which `run` and the page open",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--kernels", type=_count, metavar="N", help="stop after so many, as in a camera loop"
    )
    parser.add_argument("--headed", action="store_true", help="show the page, to click in it")
    parser.add_argument("--camera", metavar="FILE", help="a picture or a video for the camera")
    add_device_options(
        parser, settings="a tf.js flag, such as WEBGL_PACK=false", timeout="for the recording"
    )
    add_browser_options(parser)


def main(arguments: argparse.Namespace) -> int:
    check_output(arguments.output, arguments.page)
    result = asyncio.run(_capture(arguments))
    print(json.dumps(result) if arguments.json else run.describe(arguments.page, result))
    return Verdict(result["verdict"]).exit_status


async def _capture(arguments: argparse.Namespace) -> dict[str, Any]:
    # The judge needs no window, and an old phone could not run it.
    here = argparse.Namespace(**{**vars(arguments), "headed": False, "connect": None})
    async with open_page(here) as page:
        return await capture(page, arguments)


async def capture(page: Page, arguments: argparse.Namespace) -> dict[str, Any]:
    """Records in a browser of its own, and judges in `page`. Gives the object of `--json`."""
    visit, about = visit_for(arguments), {"source": arguments.page, "link": None, "url": None}
    progress(f"Recording {arguments.page}…")
    try:
        async with open_browser(arguments) as browser:
            data = await visit.capture(browser)
    except (EngineError, InvalidInputError) as error:
        verdict = Verdict.ENGINE_ERROR if isinstance(error, EngineError) else Verdict.INVALID
        return about | report_json(Report(verdict, str(error)))
    write_file(arguments.output, data)
    drift = DEFAULT_MAX_DRIFT if arguments.max_drift is None else arguments.max_drift
    job = Job(replace(capture_repro(data), max_drift=drift), {})
    _, reply = await run.run_job(page, job, _JUDGING_SECONDS)
    result: dict[str, Any] = about | reply.payload["report"]
    troubles = tuple(Finding(FindingKind.CAPTURE, trouble) for trouble in visit.troubles)
    result["findings"] += report_json(Report(Verdict.INVALID, "", findings=troubles))["findings"]
    return result


def visit_for(arguments: argparse.Namespace) -> Visit:
    if "://" not in arguments.page and not Path(arguments.page).is_file():
        raise InvalidInputError(f"{arguments.page} is neither an HTML file nor an address.")
    flags = dict(map(parse_setting, arguments.set))
    if wrong := [name for name, value in flags.items() if isinstance(value, str)]:
        raise InvalidInputError(
            f"For a capture, --set takes tf.js's flags, as numbers, true or false, and {wrong[0]} "
            "is not one. The app chooses its own backend."
        )
    profile = resolve(read_device(arguments.device)) if arguments.device else None
    options = {
        "profile": profile.emulation if profile and profile.as_device() != "native" else None,
        "flags": flags,
        "kernels": arguments.kernels,
        "button": False,
        "software": True,
        "workers": True,
    }
    return Visit(
        arguments.page,
        capture_script().read_text(encoding="utf-8"),
        options,
        arguments.timeout,
        camera=read_file(arguments.camera) if arguments.camera else None,
        is_attended=arguments.headed or bool(arguments.connect),
        is_remote=bool(arguments.connect),
    )


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
