"""What ten times the elements, or the steps, costs a whole run."""

import statistics
import time
import tracemalloc
from collections.abc import Callable, Mapping
from typing import Any

from playground.core.errors import EngineError
from playground.core.graph import Array
from playground.core.host import Host
from playground.core.report import Report
from playground.core.repro import Repro
from playground.run import run

_FACTOR = 10


async def measure_scaling(
    host: Host, name: str, script_of: Callable[[int], str], size: int, rounds: int
) -> dict[str, Any]:
    repros = [Repro(script_of(size)), Repro(script_of(size * _FACTOR))]
    # Tracing slows a run down, so these runs are the warm-up and no others are traced.
    peaks = [await _peak_bytes(host, repro) for repro in repros]
    samples = [[await _milliseconds(host, repro) for repro in repros] for _ in range(rounds)]
    times = [statistics.median(side) for side in zip(*samples, strict=True)]
    return {
        "name": name,
        "sizes": [size, size * _FACTOR],
        "ms": [round(each, 1) for each in times],
        "peak_bytes": peaks,
        "time_ratio": round(times[1] / times[0], 2),
        "memory_ratio": round(peaks[1] / peaks[0], 2),
    }


async def passing_run(
    host: Host, repro: Repro, inputs: Mapping[str, Array] | None = None
) -> Report:
    report = await run(repro, host, inputs=inputs)
    if report.verdict.failed:
        raise EngineError(f"A timed run failed: {report.message}")
    return report


async def _milliseconds(host: Host, repro: Repro) -> float:
    start = time.perf_counter()
    await passing_run(host, repro)
    return (time.perf_counter() - start) * 1000


async def _peak_bytes(host: Host, repro: Repro) -> int:
    tracemalloc.start()
    try:
        await _milliseconds(host, repro)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
