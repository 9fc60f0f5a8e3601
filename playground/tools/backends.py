"""One repro on each backend of its library."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, replace

from playground.core.graph import Array
from playground.core.host import Host
from playground.core.kinds import FindingKind
from playground.core.report import Report, Verdict
from playground.core.repro import Repro
from playground.engines import TfjsEngine, engine_named
from playground.engines.tfjs import versions
from playground.formats.capture import capture_in
from playground.run import run


@dataclass(frozen=True)
class BackendRun:
    backend: str
    repro: Repro
    report: Report

    @property
    def is_available(self) -> bool:
        """If not, it could not be tried, and the report's message says why."""
        kinds = {finding.kind for finding in self.report.findings}
        return self.report.verdict is not Verdict.INVALID and FindingKind.NO_WEBGPU not in kinds


def backend_repros(repro: Repro) -> dict[str, Repro]:
    """An engine with no backends gives way to the newest tf.js. Edits are for one backend only."""
    if "backend" not in engine_named(repro.engine).choices:
        repro = replace(repro, engine=TfjsEngine(versions.NEWEST).name, options={})
    # Otherwise one of the runs would be the capture as it was recorded elsewhere.
    chosen = repro.chosen | {"engine"} if capture_in(repro) else repro.chosen
    return {
        str(name): replace(
            repro, options={**repro.options, "backend": name}, edits=(), chosen=chosen
        )
        for name in engine_named(repro.engine).choices["backend"]
    }


async def on_each_backend(
    repro: Repro, host: Host, inputs: Mapping[str, Array] | None = None
) -> AsyncIterator[BackendRun]:
    for backend, variant in backend_repros(repro).items():
        yield BackendRun(backend, variant, await run(variant, host, inputs=inputs))
