"""A real tf.js release as an engine. Its other half is `static/frame/`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from playground.core.graph import Array, Graph, Setting, Settings
from playground.core.host import Host
from playground.core.repro import Repro, ShaderEdit
from playground.core.trace import Trace
from playground.engines.engine import LibraryEngine, new_among
from playground.engines.tfjs import program, workarounds
from playground.engines.tfjs.backends import (
    BACKENDS,
    PRESETS,
    backend_in,
    package_files,
    packages_named_in,
)
from playground.engines.tfjs.frame import Frame
from playground.engines.tfjs.observer import TfjsObserver
from playground.engines.tfjs.published import TFJS
from playground.gpu.profiles import Profile
from playground.tensor.ops.registry import ONNX_PREFIX


@dataclass(frozen=True)
class TfjsEngine(LibraryEngine):
    library = TFJS
    takes_flags = True
    follows_script_settings = True
    choices: ClassVar[Mapping[str, Sequence[Setting]]] = {"backend": BACKENDS}
    unjudged_ops = frozenset({"dropout", "multinomial"})

    def presets_on(self, current: Settings) -> Settings:
        return PRESETS.get(backend_in(current), {})

    def prepared(self, graph: Graph) -> Graph:
        if not any(call.op.startswith(ONNX_PREFIX) for call in graph.steps):
            return graph
        from playground.tensor.onnx import as_tfjs

        return as_tfjs(graph)

    async def stand_by(self, host: Host, releases: Sequence[str], current: Settings) -> None:
        backends = packages_named_in(str(current))
        requests = [
            {"version": version, "task": "graph", "packages": package_files(version, backends)}
            for version in releases
        ]
        await host.call("tfjs.standBy", {"requests": requests})

    def observer(
        self, host: Host, profile: Profile, options: Settings, edits: Sequence[ShaderEdit] = ()
    ) -> TfjsObserver:
        return TfjsObserver(Frame(host, self.version, profile), options, edits)

    async def record(
        self, host: Host, profile: Profile, repro: Repro, inputs: Mapping[str, Array]
    ) -> Trace:
        return await program.record(Frame(host, self.version, profile), repro, inputs)

    def workarounds(self, current: Settings, *, long_shots: bool) -> list[Settings]:
        return new_among(workarounds.single_changes(current, long_shots=long_shots), current)

    def settings_code(self, settings: Settings, current: Settings) -> str:
        return workarounds.settings_code(settings)

    def release_code(self) -> str:
        return workarounds.release_code(self.version)

    def combinations(self, tried: Sequence[Settings]) -> list[Settings]:
        return workarounds.with_packing_off(tried)
