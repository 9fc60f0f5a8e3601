"""What the command line can ask of the page. `Page.command` in `cli/page.py` is the caller.

A command may tell of its progress with `host.call("page.progress", {"text": ...})`.
"""

import importlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from playground.core.errors import NoWebGLError
from playground.core.graph import Array
from playground.core.host import Host, Reply
from playground.core.repro import Repro
from playground.formats.npy import dump_array, load_array
from playground.formats.report_json import report_json
from playground.formats.saved import from_fields
from playground.run import run
from playground.tools.edits import follow_edits

Command: TypeAlias = Callable[[Host, Any, Sequence[bytes | memoryview]], Awaitable[Reply]]


def unpack_job(
    payload: Mapping[str, Any], buffers: Sequence[bytes | memoryview]
) -> tuple[Repro, dict[str, Array]]:
    """The repro and its input tensors, as `Page.submit` sent them."""
    count = len(payload["inputs"])
    inputs = dict(zip(payload["inputs"], map(load_array, buffers[:count]), strict=True))
    files = dict(zip(payload["files"], map(bytes, buffers[count:]), strict=True))
    repro = replace(from_fields(payload["repro"]), files=files, is_foreign=payload["is_foreign"])
    return repro, inputs


async def run_repro(host: Host, payload: Any, buffers: Sequence[bytes | memoryview]) -> Reply:
    """With `whole`, every output also comes back as .npy bytes, listed in `arrays`."""
    repro, inputs = unpack_job(payload, buffers)
    try:
        report = (await follow_edits(repro, lambda one, _: run(one, host, inputs=inputs))).report
    except NoWebGLError as error:
        return Reply({"no_webgl": str(error)})
    arrays = {
        (name, side): array
        for name, output in report.outputs.items()
        for side, array in (("gpu", output.gpu), ("reference", output.reference))
        if payload["whole"] and array is not None
    }
    return Reply(
        {"report": report_json(report), "arrays": list(arrays)},
        [dump_array(array) for array in arrays.values()],
    )


def _imported_on_use(module: str, name: str) -> Command:
    async def command(host: Host, payload: Any, buffers: Any) -> Reply:
        commands: Mapping[str, Command] = importlib.import_module(module).COMMANDS
        return await commands[name](host, payload, buffers)

    return command


COMMANDS: dict[str, Command] = {
    **{
        name: _imported_on_use("playground.app.worker.triage", name)
        for name in ("triage", "examine", "export")
    },
    "bench": _imported_on_use("playground.app.worker.bench", "bench"),
    "run": run_repro,
}
