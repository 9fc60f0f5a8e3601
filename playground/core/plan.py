"""GL work as data. `static/es5/runner/runner.js` executes a batch of these commands in order.

A texture holds its rows from y = 0 up. Data is as wide as the format's channels: float32 for both
float formats (the runner narrows and widens halves), int32 or bytes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from playground.core.graph import Array

Format: TypeAlias = Literal["rgba32f", "r32f", "rgba16f", "r16f", "rgba32i", "r32i", "rgba8"]


@dataclass(frozen=True)
class Recipe:
    """How to make uploaded values again, so that a replay need not store them.

    Element `first + i` goes to channel `i % lanes` of texel `i // lanes`, for `count` elements.
    """

    kind: str
    parameters: tuple[float, ...]
    dtype: str
    first: int
    count: int
    lanes: int


@dataclass(frozen=True, eq=False)
class CreateTexture:
    texture: int
    width: int
    height: int
    format: Format
    data: Array | None = None
    recipe: Recipe | None = None


@dataclass(frozen=True)
class Draw:
    """Covers the target with a quad. Programs are compiled on first use and cached by source.

    A vertex attribute named `uv` gets texture coordinates; any other gets clip-space positions.
    A draw whose program does not build is skipped, and its reply says so.
    """

    vertex: str
    fragment: str
    target: int
    samplers: Mapping[str, int]
    # The runner asks the program for each type, and ignores uniforms that are not active.
    uniforms: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    # A running draw cannot be stopped, so a long one goes out in this many bands of rows.
    bands: int = 1
    # For the shader's outputs after its first: textures of the target's size and format.
    more_targets: tuple[int, ...] = ()


@dataclass(frozen=True)
class ReadTexture:
    """Gives four channels a texel, whatever the format."""

    texture: int


@dataclass(frozen=True)
class FreeTexture:
    texture: int


Command: TypeAlias = CreateTexture | Draw | ReadTexture | FreeTexture
Plan: TypeAlias = tuple[Command, ...]
