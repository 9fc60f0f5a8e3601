"""What it takes to run recorded GL commands again."""

from collections.abc import Iterable

from playground.core.plan import Command, CreateTexture, Draw
from playground.glsl.reader import Glsl

_WEBGL1_FORMATS = {"rgba32f", "rgba16f", "rgba8"}


def oldest_webgl(commands: Iterable[Command]) -> int:
    """The first version that has their shaders' language and their textures' formats."""
    return max(map(_oldest_for, commands), default=1)


def _oldest_for(command: Command) -> int:
    if isinstance(command, Draw):
        return Glsl(command.fragment).webgl
    return 2 if isinstance(command, CreateTexture) and command.format not in _WEBGL1_FORMATS else 1
