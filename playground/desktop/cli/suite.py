"""`playground run` for a test suite: one page, called from synchronous code."""

import argparse
import asyncio
import json
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeAlias

from playground.core.report import Verdict
from playground.desktop.cli import capture, run
from playground.desktop.cli.jobs import Configuration
from playground.desktop.cli.page import Page

# A file or a link, or the content of a saved repro.
Input: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


class Suite:
    def __init__(self, options: Sequence[str], scratch: Path) -> None:
        self._options, self._scratch = options, scratch
        self._page = Page(self._parse("-"))
        # A thread of its own, since the tests may be running an event loop already.
        self._thread, self._loop = ThreadPoolExecutor(1), asyncio.Runner()

    def run(self, repro: Input, *options: str) -> dict[str, Any]:
        """The object that `playground run REPRO OPTIONS --json` prints."""
        if isinstance(repro, Mapping):
            saved = self._scratch / "repro.json"
            saved.write_text(json.dumps(repro), encoding="utf-8")
            repro = saved
        source = os.fspath(repro)
        arguments = self._parse(source, *options)
        running = run.run_one(self._page, source, Configuration.read(arguments), arguments.timeout)
        link, reply = self._thread.submit(self._loop.run, running).result()
        return run.result_of(source, link, reply, arguments.address)

    def check(self, repro: Input, *options: str) -> dict[str, Any]:
        """Fails the test unless the verdict is `match`, `precision` or `compiled`."""
        __tracebackhide__ = True
        result = self.run(repro, *options)
        if Verdict(result["verdict"]).failed:
            link = f"\n{result['link']}" if result["link"] and not result["url"] else ""
            raise AssertionError(run.describe(Path(result["source"]).name[:60], result) + link)
        return result

    def capture(self, page: str | os.PathLike[str], *options: str) -> dict[str, Any]:
        """The object that `playground capture PAGE OPTIONS --json` prints."""
        parser = argparse.ArgumentParser(prog="the playground fixture")
        capture.configure(parser)
        # The suite's options are those of `run`, of which a capture takes the browser and device.
        shared, _ = parser.parse_known_args(
            ["-o", str(self._scratch / "app.capture"), os.fspath(page), *self._options]
        )
        arguments = parser.parse_args(
            ["-o", str(shared.output), *options, "--", shared.page], shared
        )
        return self._thread.submit(self._loop.run, capture.capture(self._page, arguments)).result()

    def close(self) -> None:
        self._thread.submit(self._loop.run, self._page.close()).result()
        self._thread.submit(self._loop.close).result()
        self._thread.shutdown()

    def _parse(self, source: str, *options: str) -> argparse.Namespace:
        parser = argparse.ArgumentParser(prog="the playground fixture")
        run.configure(parser)
        return parser.parse_args([*self._options, *options, "--", source])
