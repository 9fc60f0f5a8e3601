"""What a tall tensor would need from an engine that gives each of its rows a row of texels."""

import math
from collections.abc import Iterable

from playground.core.graph import Shape
from playground.core.host import Host
from playground.core.report import StepReport
from playground.gpu.capabilities import Capabilities
from playground.gpu.context import Context
from playground.gpu.profiles import Profile

# No real GPU has smaller textures, so shorter tensors need no look at it.
_SMALLEST_REAL_TEXTURE = 2048


async def row_slicing(host: Host, profile: Profile, steps: Iterable[StepReport]) -> dict[int, str]:
    """The arithmetic for each tall tensor on the GPU, by its id."""
    least = min(profile.max_texture_size or _SMALLEST_REAL_TEXTURE, _SMALLEST_REAL_TEXTURE)
    tensors = [result.tensor for step in steps for result in step.results if result.layout]
    tall = [tensor for tensor in tensors if _rows(tensor.shape) > least]
    if not tall:
        return {}
    async with await Context.open(host, profile) as context:
        device = context.capabilities
    return {tensor.id: text for tensor in tall if (text := by_rows(tensor.shape, device))}


def by_rows(shape: Shape, device: Capabilities) -> str | None:
    """None where one texture holds every row."""
    rows, longest = _rows(shape), device.max_texture_size
    if rows <= longest:
        return None
    slices = math.ceil(rows / longest)
    return f"{rows} rows / {longest} = {slices} slices against {device.texture_units} units"


def _rows(shape: Shape) -> int:
    return math.prod(shape[:-1]) if all(shape) else 0
