"""The Python end of the frame that holds a release: `static/services/ort.js`."""

import asyncio
import math
import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from playground.core.errors import NoWebGLError
from playground.core.graph import Array, Settings
from playground.core.host import Host, Reply
from playground.engines.ort.builds import ORT
from playground.engines.ort.settings import files_of, settings_of
from playground.engines.tfjs.recording import RecordedStep, as_nonsense, read_recording
from playground.engines.webgpu import no_webgpu
from playground.gpu.profiles import Profile

# How long a whole model may take before the release counts as hung.
_PATIENCE_SECONDS = 300
# What an error opens with, on its way out of C++.
_WRAPPING = re.compile(r"^.*?ERROR_MESSAGE: (/\S+:\d+ )?")
_ELEMENTS = re.compile(r"bool|float(16|32|64)|u?int(8|16|32|64)")


@dataclass(frozen=True, eq=False)
class Task:
    """A model, and its inputs by name."""

    model: bytes
    feeds: Mapping[str, Array]


@dataclass(frozen=True, eq=False)
class Kernel:
    """What the provider ran for one node of its optimised model. The first is its setting up."""

    # The node's name there, or in old releases its op. Empty where the log did not say.
    label: str
    work: RecordedStep

    @property
    def is_at_fault(self) -> bool:
        """WebGPU's other errors may be those of any kernel in the same batch."""
        work = self.work
        is_sound = all(x.ok for x in work.programs) and all(x.ok for x in work.webgpu.programs)
        return bool(work.refusals) or not is_sound


@dataclass(frozen=True, eq=False)
class Run:
    renderer: str
    # By name, each in its own type.
    outputs: Mapping[str, Array]
    # What the release threw.
    error: str | None
    kernels: tuple[Kernel, ...]
    # The labels of the nodes that the CPU provider has. None if it has them all.
    on_cpu: frozenset[str] | None

    @property
    def is_broken(self) -> bool:
        """JSEP throws nothing for a bad shader, and gives zeros for all that ran with it."""
        return self.error is not None or any(
            each.is_at_fault or each.work.webgpu.errors for each in self.kernels
        )


@dataclass(frozen=True)
class Frame:
    """Raises InvalidInputError for a release, build or option that is not there."""

    host: Host
    version: str
    profile: Profile
    options: Settings
    # The user's text for shaders, by the release's own.
    edits: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        ORT.require_supported(self.version)
        files_of(self.version, self.options)

    @property
    def backend(self) -> str:
        return str(settings_of(self.version, self.options)["backend"])

    def with_options(self, **options: str) -> "Frame":
        return replace(self, options={**self.options, **options})

    def on_wasm(self) -> "Frame":
        """As a witness: each node is computed by its own kernel."""
        return self.with_options(backend="wasm", optimization="disabled")

    async def run(self, task: Task, *, is_logged: bool = False) -> Run:
        """Only a run that is logged tells its kernels apart, and what ran on the CPU."""
        run = {"run": uuid.uuid4().hex, "patience": _PATIENCE_SECONDS}
        feeds = task.feeds.items()
        payload = {
            **run,
            "version": self.version,
            "files": files_of(self.version, self.options),
            "settings": settings_of(self.version, self.options),
            "profile": self.profile.emulation,
            "webgl": self.profile.webgl,
            "edits": list(self.edits.items()),
            "isLogged": is_logged,
            "feeds": [{"name": name, "type": x.dtype.name, "shape": x.shape} for name, x in feeds],
        }
        buffers = [task.model, *(values.tobytes() for _, values in feeds)]
        try:
            reply = await self.host.call("ort.run", payload, buffers)
        except asyncio.CancelledError:
            await self.host.call("ort.stop", run)
            raise
        match reply.payload:
            case {"refusal": {"kind": "release", "known": list(known)}}:
                raise ORT.not_loaded(self.version, known)
            case {"refusal": {"kind": "no-webgpu"}}:
                raise no_webgpu()
            case {"refusal": {"kind": "no-webgl"}}:
                raise NoWebGLError("this browser gives no WebGL context")
        with as_nonsense():
            return self._read(reply)

    def _read(self, reply: Reply) -> Run:
        payload = reply.payload
        labels, error = list(map(str, payload["kernels"])), payload["error"]
        recording = read_recording(Reply(payload["recording"]), len(labels))
        return Run(
            f"{ORT.label} wasm provider" if self.backend == "wasm" else recording.renderer,
            {
                str(output["name"]): _values(output, data)
                for output, data in zip(payload["outputs"], reply.buffers, strict=True)
                if _ELEMENTS.fullmatch(output["type"])
            },
            None if error is None else _WRAPPING.sub("", str(error)).strip(),
            tuple(map(Kernel, labels, recording.steps)),
            None if payload["onCpu"] is None else frozenset(map(str, payload["onCpu"])),
        )


def _values(output: Mapping[str, Any], data: bytes | memoryview) -> Array:
    is_bool = output["type"] == "bool"
    values: Array = np.frombuffer(data, np.uint8 if is_bool else output["type"])
    values = values != 0 if is_bool else values
    # A faulty kernel can give more or fewer values than its shape says: the judge is to see that.
    return values.reshape(output["shape"]) if values.size == math.prod(output["shape"]) else values
