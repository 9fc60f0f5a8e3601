"""The worker's side of `playground triage`, `hunt` and `export`."""

import asyncio
import functools
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from playground.app.worker.commands import Command, unpack_job
from playground.core.errors import EngineError, InvalidInputError, NoWebGLError
from playground.core.host import Host, Reply
from playground.core.report import Verdict
from playground.formats.report_json import report_json
from playground.tools.exports.issue import issue_markdown
from playground.tools.exports.replay import replay_html
from playground.tools.exports.standalone import standalone_html
from playground.tools.triage import Triage, triage
from playground.tools.triage.hunt import LocalBench
from playground.tools.triage.result import findings_json

Buffers = Sequence[bytes | memoryview]

_POLL_SECONDS = 0.5
# A command line is consent enough to download releases.
_triage = functools.partial(triage, may_fetch=True)


def _telling_errors(command: Command) -> Command:
    """What a user should read must not cross to the command line as a traceback."""

    @functools.wraps(command)
    async def guarded(host: Host, payload: Any, buffers: Buffers) -> Reply:
        try:
            return await command(host, payload, buffers)
        except NoWebGLError as error:
            return Reply({"no_webgl": str(error)})
        except (InvalidInputError, EngineError) as error:
            return Reply({"error": str(error), "invalid": isinstance(error, InvalidInputError)})

    return guarded


class _Background:
    """A triage that is polled, so that the command line holds the best so far if the page dies."""

    def __init__(self) -> None:
        self._task: asyncio.Future[Triage] | None = None
        self._latest: Triage | None = None
        self._has_sent_report = False

    async def poll(self, host: Host, payload: Any, buffers: Buffers) -> Reply:
        """A payload with a repro starts one. Each reply has the fields that may have changed."""
        if "repro" in payload:
            self._start(host, payload, buffers)
        assert self._task
        await asyncio.wait([self._task], timeout=_POLL_SECONDS)
        found = self._task.result() if self._task.done() else self._latest
        fields = findings_json(found) if found else {}
        if found and not self._has_sent_report:
            fields |= report_json(found.shown)
            self._has_sent_report = True
        return Reply({"done": self._task.done(), "fields": fields})

    def _start(self, host: Host, payload: Any, buffers: Buffers) -> None:
        repro, inputs = unpack_job(payload, buffers)
        self._latest, self._has_sent_report = None, False
        seconds, brief = payload["seconds"], payload["brief"]
        self._task = asyncio.ensure_future(
            _triage(
                repro, host, inputs=inputs, seconds=seconds, brief=brief, on_progress=self._keep
            )
        )

    def _keep(self, found: Triage) -> None:
        self._latest = found


async def _examine(host: Host, payload: Any, buffers: Buffers) -> Reply:
    repro, _ = unpack_job(payload, buffers)
    return Reply(asdict(await LocalBench(host).examine(repro)))


async def _export(host: Host, payload: Any, buffers: Buffers) -> Reply:
    repro, inputs = unpack_job(payload, buffers)
    if payload["to"] == "issue":
        found = await _triage(repro, host, inputs=inputs, seconds=payload["seconds"])
        if found.report.verdict is Verdict.INVALID:
            raise InvalidInputError(found.report.message)
        text = issue_markdown(found, payload["address"])
    else:
        write = replay_html if payload["to"] == "replay" else standalone_html
        text = await write(repro, host, inputs)
    return Reply({}, [text.encode(errors="replace")])


COMMANDS: dict[str, Command] = {
    "triage": _telling_errors(_Background().poll),
    "examine": _telling_errors(_examine),
    "export": _telling_errors(_export),
}
