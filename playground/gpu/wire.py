"""A Plan as strict JSON and raw buffers: what `static/es5/runner/runner.js` takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from playground.core.plan import Command, CreateTexture, Draw, Format, FreeTexture, ReadTexture


def element_type(texture_format: Format) -> np.dtype[Any]:
    return np.dtype({"f": np.float32, "i": np.int32, "8": np.uint8}[texture_format[-1]])


def channels(texture_format: Format) -> int:
    return 4 if texture_format.startswith("rgba") else 1


def json_number(value: float) -> float | str:
    """What JSON would lose goes as text, for JavaScript's `Number`."""
    if math.isnan(value):
        return "NaN"
    if math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return "-0" if value == 0 and math.copysign(1, value) < 0 else float(value)


@dataclass
class Encoder:
    """Collects the shader sources and the buffers that commands refer to by index."""

    sources: dict[str, int] = field(default_factory=dict)
    buffers: list[bytes | memoryview] = field(default_factory=list)

    def batch(self, commands: Sequence[Command]) -> dict[str, Any]:
        encoded = [self.command(command) for command in commands]
        return {"commands": encoded, "sources": list(self.sources)}

    def command(self, command: Command) -> dict[str, Any]:
        match command:
            case CreateTexture():
                return self._create(command)
            case Draw():
                return self._draw(command)
            case ReadTexture():
                return {"op": "read", "texture": command.texture}
            case FreeTexture():
                return {"op": "free", "texture": command.texture}

    def _create(self, command: CreateTexture) -> dict[str, Any]:
        encoded = {
            "op": "create",
            "texture": command.texture,
            "width": command.width,
            "height": command.height,
            "format": command.format,
        }
        if command.data is not None:
            size = command.width * command.height * channels(command.format)
            values = np.ascontiguousarray(command.data, element_type(command.format)).reshape(size)
            encoded["buffer"] = len(self.buffers)
            self.buffers.append(values.view(np.uint8).data)
        return encoded

    def _draw(self, command: Draw) -> dict[str, Any]:
        return {
            "op": "draw",
            "vertex": self.sources.setdefault(command.vertex, len(self.sources)),
            "fragment": self.sources.setdefault(command.fragment, len(self.sources)),
            "target": command.target,
            **({"more_targets": command.more_targets} if command.more_targets else {}),
            "samplers": dict(command.samplers),
            "uniforms": {
                name: [json_number(value) for value in values]
                for name, values in command.uniforms.items()
            },
            "bands": max(1, command.bands),
        }
