"""An upload's shortest exact description, from which `static/es5/replay/uploads.js` makes it."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from playground.core.graph import Array, Graph
from playground.core.plan import CreateTexture, Recipe
from playground.gpu.wire import channels, element_type, json_number
from playground.tensor.ops import lower
from playground.tensor.primitives.node import in_order
from playground.tensor.primitives.sources import Generated

# The recipes that ES5 can follow to the last bit.
PORTABLE = ("range", "uniform", "normal", "truncatedNormal")


def generated_in(graph: Graph) -> list[Generated]:
    """tf.js uploads say nothing of where they come from, so they are compared with these."""
    nodes = (node for call in graph.steps if not call.inputs for node in in_order(lower(call)))
    return [node for node in nodes if isinstance(node, Generated) and node.recipe in PORTABLE]


def describe(upload: CreateTexture, generated: Sequence[Generated]) -> dict[str, Any]:
    texels = np.ascontiguousarray(upload.data, element_type(upload.format))
    texels = texels.reshape(-1, channels(upload.format))
    recipe = upload.recipe or _recognise(texels, generated)
    if recipe and recipe.kind in PORTABLE:
        return {"recipe": {**vars(recipe), "parameters": list(map(json_number, recipe.parameters))}}
    bits = texels.view(np.uint32)
    starts = np.flatnonzero(np.append(True, (bits[1:] != bits[:-1]).any(axis=1)))
    if 4 * len(starts) > len(texels):
        return {"texels": _base64(texels)}
    return {"texels": _base64(texels[starts]), "runs": np.diff(starts, append=len(texels)).tolist()}


def _recognise(texels: Array, generated: Sequence[Generated]) -> Recipe | None:
    if texels.dtype != np.float32:
        return None
    for lanes in {1, texels.shape[1]}:
        used = texels[:, :lanes].ravel()
        for node in generated:
            fits = 0 < node.size <= used.size and not used[node.size :].any()
            if (
                fits
                and not texels[:, lanes:].any()
                and used[: node.size].tobytes() == node.values.astype(np.float32).tobytes()
            ):
                return Recipe(node.recipe, node.parameters, node.dtype, 0, node.size, lanes)
    return None


def _base64(values: Array) -> str:
    return base64.b64encode(values.tobytes()).decode()
