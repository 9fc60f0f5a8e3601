"""`playground run` for a test suite: a shared page, called from synchronous code."""

import argparse
import asyncio
import json
import os
import warnings
from collections.abc import Hashable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeAlias

from playground.core.kinds import FindingKind
from playground.core.report import Verdict
from playground.desktop.cli import capture, run
from playground.desktop.cli.jobs import Configuration, with_values_joined
from playground.desktop.cli.page import Page

# A file or a link, or the content of a saved repro.
Input: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


class Suite:
    def __init__(self, options: Sequence[str], scratch: Path) -> None:
        self._options, self._scratch = with_values_joined(options), scratch
        self._shared = self._parse("-")
        # One for each browser that the options of the suite or of a call ask for.
        self._pages: dict[Hashable, Page] = {}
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
        page, configuration = self._page_for(arguments), Configuration.read(arguments)
        running = run.run_one(page, source, configuration, arguments.timeout)
        link, reply = self._thread.submit(self._loop.run, running).result()
        return run.result_of(source, link, reply, arguments.address)

    def check(self, repro: Input, *options: str) -> dict[str, Any]:
        """Fails the test unless the verdict is `match`, `precision` or `compiled`."""
        __tracebackhide__ = True
        result = self.run(repro, *options)
        if Verdict(result["verdict"]).failed:
            link = f"\n{result['link']}" if result["link"] and not result["url"] else ""
            raise AssertionError(run.describe(Path(result["source"]).name[:60], result) + link)
        for finding in result["findings"]:
            if finding["kind"] == FindingKind.UNUSED_EDIT:
                warnings.warn(finding["message"], stacklevel=2)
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
            ["-o", str(shared.output), *with_values_joined(options), "--", shared.page], shared
        )
        capturing = capture.capture(self._page_for(self._shared), arguments)
        return self._thread.submit(self._loop.run, capturing).result()

    def close(self) -> None:
        for page in self._pages.values():
            self._thread.submit(self._loop.run, page.close()).result()
        self._thread.submit(self._loop.close).result()
        self._thread.shutdown()

    def _page_for(self, arguments: argparse.Namespace) -> Page:
        browser = (arguments.browser, arguments.connect, arguments.gpu, *arguments.browser_arg)
        return self._pages.setdefault(browser, Page(arguments))

    def _parse(self, source: str, *options: str) -> argparse.Namespace:
        parser = argparse.ArgumentParser(prog="the playground fixture")
        run.configure(parser)
        return parser.parse_args([*self._options, *with_values_joined(options), "--", source])
