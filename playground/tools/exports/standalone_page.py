"""The page around a library and a repro: it runs the one on the other, and checks the values."""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from playground.core.host import Host
from playground.core.report import Comparison
from playground.core.repro import Repro
from playground.engines import engine_named
from playground.gpu.profiles import resolve
from playground.gpu.wire import json_number
from playground.judge.tolerance import wrong_elements
from playground.tensor.primitives.estimate import magnitudes
from playground.tools.exports.evidence import AMPLIFICATION
from playground.tools.exports.templates import as_json, filled, inline

_SAMPLES = 500
# What half floats need, as a share of the largest magnitude.
ERROR_OF_HALVES = 1e-2


@dataclass(frozen=True)
class Standalone:
    repro: Repro
    backend: str
    # The backend whose values are shown beside it, if the page has one.
    cpu: str | None
    # What the run gave when the page was made.
    recorded: str
    # The function `repro`, which the page lists.
    function: str
    # HTML with the library, and with `valuesOn(backend)`, which calls that function.
    library: str
    # With None, the backend on the CPU decides.
    expected: Sequence[Comparison] | None

    async def html(self, host: Host) -> str:
        engine, device = engine_named(self.repro.engine), self.repro.device
        assert engine.library
        is_emulated = device != "native" and self.backend == "webgl"
        data = {
            "library": engine.library.label,
            "backend": self.backend,
            "cpu": self.cpu,
            "emulation": resolve(device).emulation if is_emulated else None,
            "expected": None if self.expected is None else list(map(_samples, self.expected)),
        }
        scripts = (await host.call("export.device", {})).payload if is_emulated else []
        return filled(
            "standalone.html",
            title=engine.label if engine.is_portable else f"A {engine.library.label} build",
            backend=self.backend,
            recorded=html.escape(self.recorded),
            data=as_json(data),
            device=inline("\n".join(scripts)),
            script=self.function,
            library=self.library,
        )


def async_function(parameters: str, body: str) -> str:
    return f"async function repro({parameters}) {{\n{textwrap.indent(body, '  ')}\n}}"


def loosened(result: Comparison) -> Comparison:
    """For another GPU than the one that the result came from."""
    expected = result.reference if result.expected is None else result.expected
    if result.tolerance is not None:
        return replace(result, expected=expected, tolerance=AMPLIFICATION * result.tolerance)
    # The step gave no values here, so it has no error bound.
    allowed = 0.0
    if expected is not None and result.tensor.dtype == "float32":
        allowed = ERROR_OF_HALVES * magnitudes(expected).max(initial=0)
    return replace(result, expected=expected, tolerance=np.array(allowed))


def _samples(result: Comparison) -> dict[str, Any] | None:
    """The first wrong elements and a spread of others, as [index, value, tolerance].

    None where the right values are not known.
    """
    if (expected := result.expected) is None or result.tolerance is None:
        return None
    wrong = wrong_elements(result)
    # An odd stride visits every lane.
    chosen = {*range(0, expected.size, expected.size // _SAMPLES | 1)}
    chosen |= set() if wrong is None else set(np.flatnonzero(wrong)[:_SAMPLES].tolist())
    allowed = np.broadcast_to(result.tolerance, expected.shape)
    elements = [
        [at, json_number(float(expected.flat[at])), json_number(float(allowed.flat[at]))]
        for at in sorted(chosen)
    ]
    return {"shape": result.tensor.shape, "dtype": result.tensor.dtype, "elements": elements}
