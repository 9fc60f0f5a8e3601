"""Run each input in a browser, and judge its steps against the CPU reference."""

import argparse
import asyncio
import json
import re
import sys
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from playground.core.errors import EngineError, InvalidInputError, NoWebGLError
from playground.core.host import Reply
from playground.core.report import Report, Verdict
from playground.desktop.cli.files import FileNames, write_inside
from playground.desktop.cli.jobs import Configuration, Job, add_job_options, names_link
from playground.desktop.cli.matrix import Cell, cells_of, could_not_start, table
from playground.desktop.cli.page import Page, open_page
from playground.desktop.cli.pipeline import Pipeline, lane
from playground.desktop.driver.browser import add_browser_options
from playground.desktop.site.address import add_address_option, whole_link
from playground.desktop.site.tools import BuildError
from playground.engines.post_repros import subject_of
from playground.formats.link import link_or_none
from playground.formats.report_json import report_json

_LOG_LINES = 4


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "--engine A,B and --device A,B or --device all run each pair, and print a table. The exit "
        "status is 0 if all is well, 1 for a fault, 2 for bad input, and 3 if no browser starts."
    )
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a file with JavaScript, a tf.js or ONNX model, a capture, a saved repro, a bug "
        "report, a console log or a shader; a playground link; or - for standard input",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.add_argument(
        "--save", type=Path, metavar="DIR", help="write each output there, whole, as .npy"
    )
    add_job_options(parser)
    add_address_option(parser)
    add_browser_options(parser)


def main(arguments: argparse.Namespace) -> int:
    cells = cells_of(arguments)
    if arguments.save:
        if arguments.save.is_file():
            raise InvalidInputError(f"--save takes a folder, and {arguments.save} is a file.")
        arguments.save.mkdir(parents=True, exist_ok=True)
    return asyncio.run(_run_all(arguments, cells))


async def _run_all(arguments: argparse.Namespace, cells: Sequence[Cell]) -> int:
    status, folders = 0, FileNames()
    jobs = (_read(source, cell.configuration) for source in arguments.inputs for cell in cells)
    async with (
        open_page(arguments) as page,
        aclosing(run_jobs(page, jobs, arguments.timeout, whole=bool(arguments.save))) as results,
    ):
        for number, source in enumerate(arguments.inputs, start=1):
            name = f"input-{number}" if source == "-" or names_link(source) else source
            row = []
            for cell in cells:
                link, reply = await anext(results)
                result = result_of(source, link, reply, arguments.address)
                pair = f" ({cell.label})" if len(cells) > 1 else ""
                print(
                    json.dumps(result) if arguments.json else describe(name + pair, result),
                    flush=True,
                )
                if arguments.save:
                    _save(arguments.save, folders.claim(Path(name).stem + pair), reply)
                if not (cell.is_from_all and could_not_start(result)):
                    status = max(status, Verdict(result["verdict"]).exit_status)
                row.append((cell, result))
            if len(cells) > 1:
                print(f"\n{table(row)}\n", file=sys.stderr if arguments.json else None, flush=True)
    return status


def result_of(source: str, link: str | None, reply: Reply, address: str) -> dict[str, Any]:
    url = whole_link(address, link)
    return {"source": source, "link": link, "url": url, **reply.payload["report"]}


def run_jobs(
    page: Page, jobs: Iterable[Job | InvalidInputError], timeout: float, *, whole: bool = False
) -> AsyncGenerator[tuple[str | None, Reply], None]:
    """Each job's link and reply, in order. With `whole`, the replies bring the outputs as .npy."""

    async def run(job: Job | InvalidInputError) -> tuple[str | None, Reply]:
        if isinstance(job, InvalidInputError):
            return None, _invalid(job)
        link = link_or_none(job.repro)
        try:
            await _fetch_named_release(page, job)
            reply = await page.submit("run", job, timeout, whole=whole)
        except NoWebGLError:
            raise
        except InvalidInputError as error:
            return link, _invalid(error)
        except EngineError as error:
            return link, _without_values(Report(Verdict.ENGINE_ERROR, str(error)))
        if page.fetched:
            link = link_or_none(replace(job.repro, files={**job.repro.files, **page.fetched}))
        return link, reply

    def failed(result: tuple[str | None, Reply]) -> bool:
        return Verdict(result[1].payload["report"]["verdict"]) is Verdict.ENGINE_ERROR

    # The page holds the buffers of one command at a time.
    lanes = ((job, lane(job) if isinstance(job, Job) and not whole else None) for job in jobs)
    return Pipeline(run, failed).results(lanes)


async def run_job(
    page: Page, job: Job | InvalidInputError, timeout: float
) -> tuple[str | None, Reply]:
    async with aclosing(run_jobs(page, [job], timeout)) as results:
        return await anext(results)


async def run_one(
    page: Page, source: str, configuration: Configuration, timeout: float
) -> tuple[str | None, Reply]:
    return await run_job(page, _read(source, configuration), timeout)


async def _fetch_named_release(page: Page, job: Job) -> None:
    """If a post's release cannot be had, the nearest one runs, and its report says so."""
    if (engine := subject_of(job.repro).engine) != job.repro.engine:
        with suppress(InvalidInputError, BuildError):
            await page.load_engine(engine)


def _read(source: str, configuration: Configuration) -> Job | InvalidInputError:
    try:
        return configuration.job(source)
    except InvalidInputError as error:
        return error


def _invalid(error: InvalidInputError) -> Reply:
    return _without_values(Report(Verdict.INVALID, error.message, position=error.position))


def _without_values(report: Report) -> Reply:
    return Reply({"report": report_json(report), "arrays": []})


def _save(root: Path, folder: str, reply: Reply) -> None:
    names = FileNames()
    stems = {name: names.claim(name) for name in reply.payload["report"]["outputs"]}
    for (name, side), data in zip(reply.payload["arrays"], reply.buffers, strict=True):
        write_inside(root, root / folder / f"{stems[name]}.{side}.npy", data)


def _start_of(log: str) -> list[str]:
    """A driver repeats itself for every use of a name, and the findings have each cause."""
    lines = list(dict.fromkeys(log.strip("\0\n").splitlines()))
    if len(lines) <= _LOG_LINES + 1:
        return lines
    return [*lines[:_LOG_LINES], f"… and {len(lines) - _LOG_LINES} more lines; --json has them."]


def describe(label: str, result: Mapping[str, Any]) -> str:
    message = result["message"]
    if place := result["position"]:
        label += ":{line}:{column}".format(**place)
        message = message.removeprefix("Line {line}, column {column}: ".format(**place))
    lines = [f"{label}: {result['verdict']}: {message}"]
    for finding in result["findings"]:
        emulated = " (emulated)" if finding["emulated"] else ""
        if emulated or finding["message"] not in message:
            lines.append(f"  {finding['kind']}{emulated}: {finding['message']}")
    for program in result["programs"]:
        if not program["ok"]:
            lines += [f"  {line}" for line in _start_of(program["log"])]
    lines += [f"  console: {line}" for entry in result["console"] for line in entry.splitlines()]
    if result.get("url") and Verdict(result["verdict"]).failed:
        lines.append(f"  {result['url']}")
    # Messages quote the input, which must not be able to steer the terminal.
    return "\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in lines)
