"""The value of a shader's variable, for every element that the shader draws."""

from dataclasses import dataclass

import numpy as np

from playground.core.errors import EngineError, InvalidInputError
from playground.core.graph import Array
from playground.core.plan import CreateTexture, Draw, ReadTexture
from playground.core.report import Comparison
from playground.glsl.probing import PASSES, ProbeShader, probe_shader
from playground.gpu.context import Context
from playground.tools.probe.rerun import StepRerun, Surface

LAST_PASS = 0
# An id that no engine gives to a texture.
_TARGET = 2**30


@dataclass(frozen=True)
class Probe:
    source: str
    line: int
    variable: str
    # Which time that the line is reached counts: from 1, or LAST_PASS.
    iteration: int = 1


@dataclass(frozen=True, eq=False)
class Reading:
    # The last axis has the variable's components.
    values: Array
    # How often the line was reached.
    passes: Array
    # Each element's lane. None where the shader draws something other than the result: the arrays
    # are then over its texels, as [height, width], or [height, width, lane] if it goes by lanes.
    lanes: Array | None

    def has_value(self, iteration: int) -> Array:
        return self.passes >= max(iteration, 1)


async def take_reading(rerun: StepRerun, probe: Probe, result: Comparison) -> Reading:
    shader = probe_shader(probe.source, probe.line, probe.variable)
    drawn = [each for each in rerun.surfaces if each.draw and each.draw.fragment == probe.source]
    if not drawn:
        raise InvalidInputError("This shader drew nothing in this step.")
    slices = [surface for surface in drawn if rerun.slice_of(surface, result) is not None]
    dtype = np.int32 if shader.gives_ints else np.float32
    values = np.zeros((result.tensor.size, PASSES + 1), dtype)
    lanes = np.zeros(result.tensor.size, np.uint8)
    for surface in slices or drawn[-1:]:
        async with rerun.paused(surface) as (context, texels):
            planes = await _draw(context, surface, shader, probe.iteration)
        held = rerun.holding(surface, texels, result)
        if held is None:
            return _reading(planes if shader.by_lane else planes[:, :, 0], shader, None)
        by_texel = planes.reshape(-1, *planes.shape[2:])
        values[held.elements] = by_texel[held.texels, held.lanes if shader.by_lane else 0]
        lanes[held.elements] = held.lanes
    shape = result.tensor.shape
    return _reading(values.reshape(*shape, -1), shader, lanes.reshape(shape))


def _reading(planes: Array, shader: ProbeShader, lanes: Array | None) -> Reading:
    return Reading(planes[..., : shader.components], planes[..., PASSES].astype(np.int32), lanes)


async def _draw(context: Context, surface: Surface, shader: ProbeShader, iteration: int) -> Array:
    """As [height, width, lane, component], with the number of passes as a fifth component."""
    original = surface.draw
    assert original is not None
    width, height = surface.texture.width, surface.texture.height
    dtype = np.int32 if shader.gives_ints else np.float32
    planes = np.zeros((height, width, 4 if shader.by_lane else 1, PASSES + 1), dtype)
    await context.execute([CreateTexture(_TARGET, width, height, "rgba8")])
    for lane in range(planes.shape[2]):
        for component in (*range(shader.components), PASSES):
            uniforms = {
                **original.uniforms,
                "probe_wantedPass": (iteration,),
                "probe_wantedLane": (lane,),
                "probe_wantedComponent": (component,),
                "probe_INFINITY": (np.inf,),
            }
            draw = Draw(
                original.vertex, shader.source, _TARGET, original.samplers, uniforms, original.bands
            )
            outcome = await context.execute([draw, ReadTexture(_TARGET)])
            if not (build := outcome.builds[0]).ok:
                why = build.findings[0].message if build.findings else build.log.strip("\0 \n")
                raise EngineError(f"With the probe in it, the shader does not compile: {why}")
            planes[:, :, lane, component] = outcome.texels[_TARGET].view(dtype)[..., 0]
    return planes
