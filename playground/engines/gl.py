"""The Python end of `static/runner.js`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from playground.devices.capabilities import Capabilities
from playground.graph import Array
from playground.plan import Command
from playground.report import Finding


@dataclass(frozen=True)
class Build:
    """How the program of one Draw compiled and linked."""

    ok: bool
    log: str
    # What an emulated device refused; the log holds the driver's words only.
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Outcome:
    # One for each Draw, in order.
    builds: tuple[Build, ...]
    # By texture, for each ReadTexture: [height, width, 4] of float32, int32 or uint8.
    texels: Mapping[int, Array]


class Context(Protocol):
    capabilities: Capabilities

    async def execute(self, commands: Sequence[Command]) -> Outcome: ...
