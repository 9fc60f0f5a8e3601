"""Write an input as a replay file, a standalone page, a bug report or a pytest file."""

import argparse
import asyncio
import sys
from dataclasses import replace
from pathlib import Path

from playground.core.errors import EngineError, InvalidInputError, NoWebGLError
from playground.core.report import Verdict
from playground.core.repro import Repro
from playground.desktop.cli.files import write_file
from playground.desktop.cli.jobs import Configuration, Job, add_job_options, check_output
from playground.desktop.cli.page import open_page
from playground.desktop.cli.triage import GRACE_SECONDS, checked
from playground.desktop.driver.browser import add_browser_options
from playground.desktop.site.address import add_address_option
from playground.desktop.site.tools import progress
from playground.engines.post_repros import subject_of
from playground.run import is_program
from playground.tools.exports.regression import pytest_file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="INPUT", help="as for `run`")
    parser.add_argument(
        "--to",
        required=True,
        choices=("replay", "standalone", "tfjs", "issue", "pytest"),
        help="replay: one HTML file that runs the shaders on an old phone; standalone, or tfjs: "
        "one that shows the fault with the library alone; issue: a bug report in Markdown; "
        "pytest: a regression test",
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help="where to write it; - for standard output",
    )
    add_job_options(parser)
    add_address_option(parser)
    add_browser_options(parser)


def main(arguments: argparse.Namespace) -> int:
    """0 once the file is written, whatever the input's verdict."""
    job = Configuration.read(arguments).job(arguments.source)
    output = Path(arguments.output)
    if arguments.output != "-":
        check_output(output, arguments.source)
    try:
        content = _content(job, arguments)
    except NoWebGLError:
        raise
    except EngineError as error:
        progress(f"playground: {error}")
        return 1
    if arguments.output == "-":
        sys.stdout.buffer.write(content)
    else:
        write_file(output, content)
    return 0


def _content(job: Job, arguments: argparse.Namespace) -> bytes:
    if arguments.to == "pytest":
        repro = subject_of(job.repro)
        if is_program(repro.source, job.inputs):
            repro = asyncio.run(_with_its_files(replace(job, repro=repro), arguments))
        return pytest_file(repro, job.inputs, repro.engine).encode()
    return asyncio.run(_from_page(job, arguments))


async def _with_its_files(job: Job, arguments: argparse.Namespace) -> Repro:
    """Only a run tells which of the files beside it a program reads, and whether it is valid."""
    async with open_page(arguments) as page:
        reply = await page.submit("run", job, arguments.timeout, whole=False)
        report = reply.payload["report"]
        if report["verdict"] == Verdict.INVALID:
            raise InvalidInputError(report["message"])
        return replace(job.repro, files={**job.repro.files, **page.fetched})


async def _from_page(job: Job, arguments: argparse.Namespace) -> bytes:
    seconds = arguments.timeout
    patience = seconds + GRACE_SECONDS * (arguments.to == "issue")
    fields = {"to": arguments.to, "seconds": seconds, "address": arguments.address}
    async with open_page(arguments) as page:
        reply = await page.submit("export", job, patience, **fields)
    return bytes(checked(reply).buffers[0])
