"""The worker's end of `playground bench`: one row of figures a call."""

from collections.abc import Sequence
from typing import Any

from playground.core.errors import NoWebGLError
from playground.core.host import Host, Reply
from playground.gpu.context import Context
from playground.gpu.profiles import resolve
from playground.tools.bench.kernels import Workload
from playground.tools.bench.model import time_model
from playground.tools.bench.scaling import measure_scaling
from playground.tools.bench.workloads import GPU_KERNELS, KERNELS, SCALING


async def bench(host: Host, payload: Any, buffers: Sequence[bytes | memoryview]) -> Reply:
    part = payload["part"]
    if part == "renderer":
        return await _renderer(host)
    if part == "model":
        return Reply(await time_model(host, *map(bytes, buffers)))
    name, rounds = payload["name"], payload["rounds"]
    if part == "scaling":
        return Reply(await measure_scaling(host, name, *SCALING[name], rounds))
    workload = Workload(host, name, {**KERNELS, **GPU_KERNELS}[name])
    measure = workload.against_webgl if part == "kernels" else workload.against_cpu
    return Reply(await measure(rounds))


async def _renderer(host: Host) -> Reply:
    try:
        async with await Context.open(host, resolve("native")) as context:
            return Reply(context.capabilities.renderer)
    except NoWebGLError as error:
        return Reply({"no_webgl": str(error)})


COMMANDS = {"bench": bench}
