"""The settings that might avoid a fault while staying on the GPU."""

from collections.abc import Mapping, Sequence
from typing import Any

from playground.core.graph import Graph, SetFlag, Setting
from playground.core.host import Host, Reply
from playground.core.repro import Repro
from playground.engines import engine_named


def settings_in_force(repro: Repro, graph: Graph) -> dict[str, Setting]:
    flags = {s.name: s.value for s in graph.statements if isinstance(s, SetFlag)}
    return {
        **(flags if engine_named(repro.engine).follows_script_settings else {}),
        **repro.options,
    }


class ShimmedHost:
    """Runs tf.js with `static/es5/int-literal-shim.js` loaded before it, as a user's page would."""

    def __init__(self, host: Host) -> None:
        self._host = host

    async def call(
        self, method: str, payload: Mapping[str, Any], buffers: Sequence[bytes | memoryview] = ()
    ) -> Reply:
        extra = {"shim": True} if method == "tfjs.run" else {}
        return await self._host.call(method, {**payload, **extra}, buffers)
