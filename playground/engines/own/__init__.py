"""The built-in engine, and the compiler that writes its shaders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from playground.core.graph import Array, Settings
from playground.core.host import Host
from playground.core.repro import Repro, ShaderEdit
from playground.core.trace import Trace
from playground.engines.engine import Engine, new_among
from playground.engines.own import program
from playground.engines.own.compiler.options import CHOICES
from playground.engines.own.observer import OwnObserver
from playground.gpu.profiles import Profile


@dataclass(frozen=True)
class OwnEngine(Engine):
    choices = CHOICES
    declares_limits = True

    @property
    def name(self) -> str:
        return "own"

    @property
    def label(self) -> str:
        return "built-in WebGL"

    def observer(
        self, host: Host, profile: Profile, options: Settings, edits: Sequence[ShaderEdit] = ()
    ) -> OwnObserver:
        return OwnObserver(host, profile, options, edits)

    async def record(
        self, host: Host, profile: Profile, repro: Repro, inputs: Mapping[str, Array]
    ) -> Trace:
        shaders = self.observer(host, profile, repro.options, repro.edits)
        return await program.record(host, profile, repro, inputs, shaders)

    def workarounds(self, current: Settings, *, long_shots: bool) -> list[Settings]:
        defaults = {key: values[0] for key, values in CHOICES.items()}
        listed = [{key: value} for key in CHOICES for value in CHOICES[key]]
        return new_among(listed, {**defaults, **current})

    def combinations(self, tried: Sequence[Settings]) -> list[Settings]:
        pairs = ((a, b) for n, a in enumerate(tried) for b in tried[n + 1 :])
        return [{**a, **b} for a, b in pairs if a.keys() != b.keys()]
