"""The settings that might avoid a fault while staying on the GPU."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from playground.core.graph import Graph, SetFlag, Setting
from playground.core.host import Host, Reply
from playground.core.repro import Repro
from playground.engines.own.compiler.options import CHOICES

Settings: TypeAlias = Mapping[str, Setting]

UNPACKED: Settings = {"WEBGL_PACK": False}
# Narrowest first: those cost the least speed. A release refuses the flags that it lacks.
PACKING: Sequence[Settings] = [
    {f"WEBGL_PACK_{kernels}": False}
    for kernels in (
        "DEPTHWISECONV",
        "CONV2DTRANSPOSE",
        "CLIP",
        "NORMALIZATION",
        "BATCHNORMALIZATION",
        "REDUCE",
        "IMAGE_OPERATIONS",
        "ARRAY_OPERATIONS",
        "UNARY_OPERATIONS",
        "BINARY_OPERATIONS",
    )
]
_OTHERS: Sequence[Settings] = [
    {"WEBGL_CONV_IM2COL": False},
    {"WEBGL_EXP_CONV": True},
    {"WEBGL_LAZILY_UNPACK": False},
    {"WEBGL_SIZE_UPLOAD_UNIFORM": 0},
    {"WEBGL_VERSION": 1},
]
# These turn on what some releases, or all, leave off.
_LONG_SHOTS: Sequence[Settings] = [
    {"WEBGL_PACK": True},
    {"WEBGL_PACK_DEPTHWISECONV": True},
    {"WEBGL_CONV_IM2COL": True},
    {"WEBGL_USE_SHAPES_UNIFORMS": True},
    {"WEBGL_MAX_TEXTURES_IN_SHADER": 8},
    {"WEBGL_AUTO_SQUARIFY_NARROW_TEXTURE_SHAPE": True, "WEBGL_MAX_SIZE_FOR_NARROW_TEXTURE": 1024},
]
_LEAVING_THE_GPU = ("WEBGL_CPU_FORWARD", "backend")


def settings_in_force(repro: Repro, graph: Graph) -> dict[str, Setting]:
    flags = {s.name: s.value for s in graph.statements if isinstance(s, SetFlag)}
    return {**({} if repro.engine == "own" else flags), **repro.options}


def candidates(repro: Repro, graph: Graph, *, long_shots: bool) -> list[Settings]:
    current = settings_in_force(repro, graph)
    if repro.engine == "own":
        current = {key: values[0] for key, values in CHOICES.items()} | current
        listed: list[Settings] = [{key: value} for key in CHOICES for value in CHOICES[key]]
    elif current.get("backend") == "cpu":
        listed = [{"backend": "webgl"}]
    else:
        listed = [
            {name: not value if isinstance(value, bool) else 2}
            for name, value in current.items()
            if (isinstance(value, bool) or name == "WEBGL_VERSION") and name not in _LEAVING_THE_GPU
        ]
        listed += [*PACKING, *_OTHERS, UNPACKED, *(_LONG_SHOTS if long_shots else ())]
    new = (s for s in listed if any(str(current.get(key)) != str(s[key]) for key in s))
    return list({tuple(settings.items()): settings for settings in new}.values())


def combinations(repro: Repro, tried: Sequence[Settings]) -> list[Settings]:
    """For when no single setting helps."""
    if repro.engine == "own":
        pairs = ((a, b) for n, a in enumerate(tried) for b in tried[n + 1 :])
        return [{**a, **b} for a, b in pairs if a.keys() != b.keys()]
    others = (s for s in tried if not any(key.startswith("WEBGL_PACK") for key in s))
    return [{**UNPACKED, **settings} for settings in others] if UNPACKED in tried else []


class ShimmedHost:
    """Runs tf.js with `static/es5/int-literal-shim.js` loaded before it, as a user's page would."""

    def __init__(self, host: Host) -> None:
        self._host = host

    async def call(
        self, method: str, payload: Mapping[str, Any], buffers: Sequence[bytes | memoryview] = ()
    ) -> Reply:
        extra = {"shim": True} if method == "tfjs.run" else {}
        return await self._host.call(method, {**payload, **extra}, buffers)
