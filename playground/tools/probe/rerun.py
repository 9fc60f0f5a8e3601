"""Runs a step's Plan again, apart from the run that gave the verdict."""

from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from playground.core.errors import EngineError
from playground.core.graph import Array, Graph, Shape
from playground.core.host import Host
from playground.core.plan import CreateTexture, Draw, Plan, ReadTexture
from playground.core.report import Comparison, StepReport, TextureLayout
from playground.core.repro import Repro
from playground.gpu.context import Context
from playground.gpu.profiles import Profile, resolve
from playground.judge.placement import place_of, slots
from playground.run import trace_of
from playground.tools.plans import oldest_webgl

# On NVIDIA, old releases of tf.js round a result to a half on the way out.
_READ_ERROR = 2.0**-10
# How tf.js may fill a texture: the values in a texel, and whether they are a 2×2 block.
_PACKED, _UNPACKED, _DENSE = (4, True), (1, False), (4, False)
_ORDERS = [_PACKED, _UNPACKED, _DENSE]


@dataclass(frozen=True, eq=False)
class Surface:
    """A texture, just after a step has uploaded, drawn or taken it over."""

    # How many of the step's commands lead up to it.
    after: int
    texture: CreateTexture
    draw: Draw | None


@dataclass(frozen=True, eq=False)
class Holding:
    """The elements of a result that a texture holds."""

    elements: Array
    # For each, the texel in row-major order and the lane within it.
    texels: Array
    lanes: Array


@dataclass(frozen=True, eq=False)
class StepRerun:
    host: Host
    profile: Profile
    step: StepReport
    # Those of the earlier steps, and last the step's own.
    plans: tuple[Plan, ...]

    @classmethod
    async def record(
        cls,
        repro: Repro,
        host: Host,
        graph: Graph,
        step: StepReport,
        inputs: Mapping[str, Array] | None = None,
    ) -> Self:
        """With `inputs` the source runs, not the Graph, so a program's own kernels draw too."""
        trace = await trace_of(repro, host, inputs, graph if inputs is None else None)
        first, again = (_outline(each, step.index) for each in (graph, trace.graph))
        if inputs is not None and first != again:
            raise EngineError("Run again, the program took other steps, so this one is not there.")
        plans = []
        async with aclosing(trace.observe()) as observations:
            async for observation in observations:
                plans.append(observation.plan)
                if len(plans) > step.index:
                    break
        return cls(host, resolve(repro.device), step, tuple(plans))

    @cached_property
    def surfaces(self) -> list[Surface]:
        textures = {
            command.texture: command
            for plan in self.plans[:-1]
            for command in plan
            if isinstance(command, CreateTexture)
        }
        found: list[Surface] = []
        for after, command in enumerate(self.plans[-1], 1):
            if isinstance(command, Draw):
                targets = (command.target, *command.more_targets)
                found += [Surface(after, textures[target], command) for target in targets]
            elif isinstance(command, ReadTexture):
                # A reshape's result lies in the textures of its input.
                if all(each.texture.texture != command.texture for each in found):
                    found.append(Surface(after, textures[command.texture], None))
            elif isinstance(command, CreateTexture):
                textures[command.texture] = command
                if command.data is not None:
                    found.append(Surface(after, command, None))
        return found

    def home_of(self, result: Comparison, element: int) -> Surface:
        """The surface that holds an element, or else the last that the step's own work filled."""
        number = (
            place_of(result.layout, result.tensor.shape, element).texture if result.layout else 0
        )
        homes = [each for each in self.surfaces if self.slice_of(each, result) == number]
        own = [each for each in self.surfaces if not self.is_read_back(each)]
        return (homes or own or self.surfaces)[-1]

    def purpose(self, surface: Surface) -> str:
        if surface.draw:
            return "read-back" if self.is_read_back(surface) else "draw"
        return (
            "upload" if isinstance(self.plans[-1][surface.after - 1], CreateTexture) else "shared"
        )

    async def read(self, surface: Surface) -> Array:
        """As [height, width, 4]."""
        async with self.paused(surface) as (_, texels):
            return texels

    @asynccontextmanager
    async def paused(self, surface: Surface) -> AsyncIterator[tuple[Context, Array]]:
        """A context in which the surface has just been filled, and the surface's texels."""
        texture = surface.texture.texture
        async with await Context.open(self.host, self.profile, self._webgl) as context:
            for plan in (*self.plans[:-1], self.plans[-1][: surface.after]):
                if commands := [each for each in plan if not isinstance(each, ReadTexture)]:
                    outcome = await context.execute(commands)
            if surface.draw and not outcome.builds[-1].ok:
                raise EngineError("This shader does not compile, so it draws nothing to look at.")
            yield context, (await context.execute([ReadTexture(texture)])).texels[texture]

    def is_read_back(self, surface: Surface) -> bool:
        sources = {each.source for each in self.step.programs if each.op == "dataSync"}
        return surface.draw is not None and surface.draw.fragment in sources

    def slice_of(self, surface: Surface, result: Comparison) -> int | None:
        """Which of the result's textures it is, where the Plan reads those as they are."""
        reads = [each.texture for each in self.plans[-1] if isinstance(each, ReadTexture)]
        slices = [
            (each, number)
            for each in self.step.results
            for number in range(len(each.layout.slices) if each.layout else 0)
        ]
        if len(reads) != len(slices) or self.is_read_back(surface):
            return None
        # tf.js may use one texture for several things in turn.
        later = [each for each in self.plans[-1][surface.after :] if isinstance(each, Draw)]
        if any(draw.target == surface.texture.texture for draw in later):
            return None
        places: Mapping[int, int] = {
            texture: number
            for texture, (owner, number) in zip(reads, slices, strict=True)
            if owner is result
        }
        return places.get(surface.texture.texture)

    def holding(self, surface: Surface, texels: Array, result: Comparison) -> Holding | None:
        """None if the texture does not hold the result, as one from an earlier pass does not."""
        if result.layout and (number := self.slice_of(surface, result)) is not None:
            return _holding(result.layout, result, number)
        if result.gpu is None or result.gpu.size != result.tensor.size:
            return None
        # tf.js unpacks or repacks a result before it is read, so its values must tell.
        texture = surface.texture
        size = ((texture.width, texture.height),)
        values = texels.view(np.float32) if texels.dtype == np.uint8 else texels
        has_four_lanes = texture.format.startswith("rgba") and values.shape[-1] == 4
        orders = _ORDERS if has_four_lanes else [_UNPACKED]
        for lanes, blocks in reversed(orders) if self.is_read_back(surface) else orders:
            held = _holding(TextureLayout(texture.format, lanes, size, blocks), result, 0)
            if held.elements.size == result.gpu.size and np.allclose(
                values.reshape(-1, values.shape[-1])[held.texels, held.lanes],
                result.gpu.reshape(-1),
                rtol=_READ_ERROR,
                atol=0,
                equal_nan=True,
            ):
                return held
        return None

    @property
    def _webgl(self) -> int | None:
        commands = [command for plan in self.plans for command in plan]
        has_drawn = any(isinstance(command, Draw) for command in commands)
        return 1 if has_drawn and oldest_webgl(commands) == 1 else None


def _outline(graph: Graph, last: int) -> list[tuple[str, list[Shape]]]:
    return [(call.op, [each.shape for each in call.results]) for call in graph.steps[: last + 1]]


def _holding(layout: TextureLayout, result: Comparison, number: int) -> Holding:
    width, height = layout.slices[number]
    capacity = width * height * layout.lanes
    places = slots(layout, result.tensor.shape, np.arange(result.tensor.size)) - number * capacity
    elements = np.flatnonzero((places >= 0) & (places < capacity))
    texels, lanes = np.divmod(places[elements], layout.lanes)
    return Holding(elements, texels, lanes)
