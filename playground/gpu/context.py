"""The Python end of `static/es5/runner/runner.js`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from playground.core.errors import DeviceLimitError, NoWebGLError
from playground.core.graph import Array
from playground.core.host import Host, Reply
from playground.core.kinds import FindingKind
from playground.core.plan import Command, CreateTexture, FreeTexture, ReadTexture
from playground.core.report import Finding
from playground.gpu.capabilities import Capabilities
from playground.gpu.profiles import Profile
from playground.gpu.wire import Encoder, element_type

# The shape and type that a texture is read back as.
_Layout = tuple[tuple[int, int, int], np.dtype[Any]]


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


class Context:
    """One run's textures on the page's GPU. Close it, or use it in `async with`."""

    def __init__(self, host: Host, run: int, capabilities: Capabilities) -> None:
        self.capabilities = capabilities
        self._host = host
        self._run = run
        self._layouts: dict[int, _Layout] = {}

    @classmethod
    async def open(cls, host: Host, profile: Profile, webgl: int | None = None) -> Self:
        """With no `webgl`, the best version that the device has."""
        reply = await host.call("gl.open", {"profile": profile.emulation, "webgl": webgl})
        payload = accepted(reply)
        return cls(host, payload["run"], Capabilities(**payload["capabilities"]))

    async def execute(self, commands: Sequence[Command]) -> Outcome:
        encoder = Encoder()
        batch = {"run": self._run, **encoder.batch(commands)}
        # Before the wait, since the replies to batches that queue up may overtake each other.
        reads = self._reads(commands)
        reply = await self._host.call("gl.execute", batch, encoder.buffers)
        builds = tuple(_build(build) for build in accepted(reply)["builds"])
        texels = {
            texture: np.frombuffer(buffer, dtype).reshape(shape)
            for (texture, (shape, dtype)), buffer in zip(reads, reply.buffers, strict=True)
        }
        return Outcome(builds, texels)

    async def build(self, vertex: str, fragment: str) -> Build:
        """Compile and link, and draw nothing."""
        command = {"op": "draw", "vertex": 0, "fragment": 1, "bands": 0}
        batch = {"run": self._run, "sources": [vertex, fragment], "commands": [command]}
        return _build(accepted(await self._host.call("gl.execute", batch))["builds"][0])

    async def close(self) -> None:
        await self._host.call("gl.close", {"run": self._run})

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _reads(self, commands: Sequence[Command]) -> list[tuple[int, _Layout]]:
        reads = []
        for command in commands:
            match command:
                case CreateTexture(texture, width, height, texture_format):
                    self._layouts[texture] = (height, width, 4), element_type(texture_format)
                case ReadTexture(texture):
                    reads.append((texture, self._layouts[texture]))
                case FreeTexture(texture):
                    self._layouts.pop(texture, None)
        return reads


def accepted(reply: Reply) -> Any:
    """The payload of a reply from a `gl.` service, unless the device refused."""
    refusal = reply.payload.get("refusal")
    if not refusal:
        return reply.payload
    if refusal["kind"] == "no-webgl":
        raise NoWebGLError(refusal["message"])
    raise DeviceLimitError(refusal["message"], FindingKind(refusal["kind"]))


def _build(build: Mapping[str, Any]) -> Build:
    findings = tuple(
        Finding(FindingKind(refusal["kind"]), refusal["message"], refusal["line"], emulated=True)
        for refusal in build["refusals"]
    )
    return Build(build["ok"], build["log"], findings)
