"""The Python end of the frame that holds a release: `static/services/tfjs.js`."""

import asyncio
import dataclasses
import difflib
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from playground.core.errors import DeviceLimitError, EngineError, InvalidInputError, NoWebGLError
from playground.core.graph import Graph, SetFlag
from playground.core.host import Host, Reply
from playground.core.kinds import FindingKind
from playground.core.repro import ShaderEdit
from playground.engines.tfjs import versions
from playground.engines.tfjs.backends import PACKAGES, package_files
from playground.engines.tfjs.published import TFJS
from playground.engines.tfjs.recording import NONSENSE, expect
from playground.engines.webgpu import no_webgpu
from playground.gpu.profiles import Profile

# How long one statement or read may take before the release counts as hung.
PATIENCE_SECONDS = 90
_NO_SYNC_READ = (
    "This browser cannot read a WebGPU tensor synchronously: tf.js does that through a canvas, "
    "which gave other values than the GPU holds. Use `await x.data()` in place of dataSync, "
    "arraySync and print."
)
_NO_GRAPH = Graph((), {}, {})


class Frame:
    """Raises InvalidInputError for a release, flag or op that is not there."""

    def __init__(self, host: Host, version: str, profile: Profile) -> None:
        if not versions.is_local(version):
            TFJS.require_supported(version)
        self.profile = profile
        self.name = "This tf.js build" if versions.is_local(version) else f"tf.js {version}"
        self._host, self._version = host, version
        self._run = {"run": uuid.uuid4().hex, "patience": PATIENCE_SECONDS}

    async def run(
        self,
        task: Mapping[str, Any],
        buffers: Sequence[bytes | memoryview],
        edits: Sequence[ShaderEdit],
        graph: Graph = _NO_GRAPH,
    ) -> Reply:
        """`graph` gives a refusal its place in the script."""
        flags = {flag["name"]: flag["value"] for flag in task["flags"]}
        payload = {
            **task,
            **self._run,
            "version": self._version,
            "packages": package_files(self._version, task["backends"]),
            "profile": self.profile.emulation,
            "webgl": 1 if 1 in (self.profile.webgl, flags.get("WEBGL_VERSION")) else None,
            "edits": [dataclasses.asdict(edit) for edit in edits],
        }
        try:
            reply = await self._host.call("tfjs.run", payload, buffers)
        except asyncio.CancelledError:
            await self.stop()
            raise
        if refusal := expect(reply.payload, dict).get("refusal"):
            raise self._refusal(expect(refusal, dict), graph)
        return reply

    async def twins(self, steps: Sequence[int]) -> Reply:
        """After a program: these of its steps again, on the cpu backend."""
        return await self._host.call("tfjs.twins", {**self._run, "steps": list(steps)})

    async def stop(self) -> None:
        await self._host.call("tfjs.stop", self._run)

    def _refusal(self, refusal: Mapping[str, Any], graph: Graph) -> Exception:
        match refusal:
            case {"kind": "release"} if versions.is_local(self._version):
                return InvalidInputError(
                    "The page no longer holds that tf.js build: pick it again."
                )
            case {"kind": "release", "known": list(known)}:
                return TFJS.not_loaded(self._version, known)
            case {"kind": "build", "problem": str(problem)}:
                return InvalidInputError(f"{self.name} cannot be loaded as tf.min.js: {problem}.")
            case {"kind": "flag", "name": str(name), "known": list(known)}:
                nearest = difflib.get_close_matches(name.upper(), map(str, known), 1, cutoff=0.8)
                hint = f" Did you mean {nearest[0]}?" if nearest else ""
                places = (s.position for s in graph.statements if _sets(s, name))
                return InvalidInputError(
                    f"{self.name} has no flag {name}.{hint}", next(places, None)
                )
            case {"kind": "op", "step": int(step)} if 0 <= step < len(graph.steps):
                call = graph.steps[step]
                what = f"tensor method {call.op}" if call.chained else f"tf.{call.op}"
                return InvalidInputError(f"{self.name} has no {what}.", call.position)
            case {"kind": "backend", "name": str(name), "problem": str(problem)}:
                message = f"{self.name} could not start its {name} backend"
                if name == "webgl" and self.profile.renders_float32 is False:
                    cause = f"{self.profile.name} (emulated) cannot render to float32 textures"
                    return DeviceLimitError(f"{message}: {cause}", FindingKind.RENDER_TARGET)
                return EngineError(f"{message}: {problem}")
            case {"kind": "no-package", "name": str(name)} if name in PACKAGES:
                cause = PACKAGES[name].why_missing(self._version)
                return InvalidInputError(f"{self.name} has no {name} backend: {cause}.")
            case {"kind": "no-webgpu"}:
                return no_webgpu()
            case {"kind": "sync-read"}:
                return DeviceLimitError(_NO_SYNC_READ, FindingKind.READ_BACK)
            case {"kind": "navigation"}:
                return InvalidInputError("The program tried to leave its page, which it may not.")
            case {"kind": "no-webgl"}:
                return NoWebGLError("this browser gives no WebGL context")
        return EngineError(NONSENSE)


def _sets(statement: object, flag: str) -> bool:
    return isinstance(statement, SetFlag) and statement.name == flag
