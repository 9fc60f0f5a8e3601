"""Run generated scripts, group the failures by cause, and triage one of each."""

import argparse
import asyncio
import json
import re
from dataclasses import dataclass
from typing import Any

from playground.core.errors import EngineError, InvalidInputError, NoWebGLError
from playground.core.report import Verdict
from playground.core.repro import Repro
from playground.desktop.cli.jobs import Configuration, Job, add_job_options
from playground.desktop.cli.page import Page, open_page
from playground.desktop.cli.triage import checked, describe, follow, with_urls
from playground.desktop.driver.browser import add_browser_options
from playground.desktop.site.address import add_address_option
from playground.desktop.site.tools import progress
from playground.tools.triage.hunt import Group, Hunt, Sighting, chosen_ops

_CASES_BETWEEN_NEWS = 25


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ops",
        default="all",
        metavar="A,B",
        help="the ops to call, or onnx for ONNX models (default: all; that op is tf.all)",
    )
    parser.add_argument("--cases", type=_count, default=200, metavar="N", help="how many (200)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="which ones (0)")
    parser.add_argument(
        "--shard", type=_shard, default=(1, 1), metavar="I/N", help="only every Nth, from the Ith"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object a fault")
    add_job_options(parser, timeout="for each case and each fault", has_input=False)
    add_address_option(parser)
    add_browser_options(parser)


def main(arguments: argparse.Namespace) -> int:
    setup = Configuration.read(arguments).apply(Repro(""))
    if setup.inputs:
        raise InvalidInputError("A hunt makes its own tensors, so it takes no --input.")
    index, count = arguments.shard
    numbers = range((index - 1) % count, arguments.cases, count)
    hunt = Hunt(setup.repro, chosen_ops(arguments.ops, setup.repro.engine), arguments.seed, numbers)

    def show(group: Group) -> None:
        result = with_urls(group.to_json(), arguments.address)
        heading = f"== {result['cause']} ({len(group.cases)} cases: {', '.join(result['ops'])})"
        text = json.dumps(result) if arguments.json else f"{heading}\n{describe(result)}\n"
        print(text, flush=True)

    def tell() -> None:
        if hunt.searched % _CASES_BETWEEN_NEWS == 0:
            progress(hunt.summary())

    async def go() -> None:
        async with open_page(arguments) as page:
            bench = _RemoteBench(page, setup.build, arguments.timeout)
            await hunt.search(bench, tell)
            await hunt.shrink(bench, show)

    try:
        asyncio.run(go())
    finally:
        for group in hunt.groups.values():
            if group.triaged is None:
                show(group)
    if arguments.json:
        progress(hunt.summary())
    else:
        print(hunt.summary())
    return int(bool(hunt.groups))


@dataclass(frozen=True)
class _RemoteBench:
    page: Page
    build: str | None
    seconds: float

    async def examine(self, repro: Repro) -> Sighting:
        try:
            reply = await self.page.submit("examine", Job(repro, {}, self.build), self.seconds)
            return Sighting(**checked(reply).payload)
        except NoWebGLError:
            raise
        except EngineError as error:
            return Sighting(Verdict.ENGINE_ERROR, str(error), cause=f"engine-error: {error}")

    async def triage(self, repro: Repro) -> dict[str, Any]:
        """Once more if the page died or hung before the case had run."""
        for _ in range(2):
            result: dict[str, Any] = {}
            await follow(self.page, Job(repro, {}, self.build), self.seconds, result, brief=True)
            if result["runs"] or result["complete"]:
                break
        return result


def _count(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,8}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _shard(text: str) -> tuple[int, int]:
    """0/N is the same as N/N, so that a CI system may count its jobs from 0 or from 1."""
    match = re.fullmatch(r"([0-9]{1,9})/([1-9][0-9]{0,8})", text)
    if not match or int(match[1]) > int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I up to N, such as 2/4")
    return int(match[1]), int(match[2])
