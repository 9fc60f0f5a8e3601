"""What the rest of the playground knows of an engine. Nothing else looks at its name."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from playground.core.graph import Array, Graph, Setting, Settings
from playground.core.host import Host
from playground.core.repro import Repro, ShaderEdit
from playground.core.trace import Observer, Trace
from playground.engines.library import Library
from playground.engines.versions import is_exact, nearest
from playground.gpu.profiles import Profile


@dataclass(frozen=True)
class Engine(ABC):
    # The library that it is a release of, if any.
    library: ClassVar[Library | None] = None
    # The options that it has, each with its values, the default first.
    choices: ClassVar[Mapping[str, Sequence[Setting]]] = {}
    # Whether it also takes its library's own flags, as free text.
    takes_flags: ClassVar[bool] = False
    # Whether it does what a script's `setBackend` and `env().set` say.
    follows_script_settings: ClassVar[bool] = False
    # Whether `limit` is its own honest word, and so no fault.
    declares_limits: ClassVar[bool] = False
    # Whether it runs ONNX models, and so of a script's calls only those of `tf.onnx`.
    runs_onnx: ClassVar[bool] = False
    # Ops whose random numbers it draws itself, so that no reference can judge them.
    unjudged_ops: ClassVar[frozenset[str]] = frozenset()

    @property
    @abstractmethod
    def name(self) -> str:
        """As a repro and `--engine` have it."""

    @property
    @abstractmethod
    def label(self) -> str:
        """As a sentence or a menu has it."""

    @property
    def release(self) -> str | None:
        """The version of the library that it runs, if it runs one."""
        return None

    @property
    def is_portable(self) -> bool:
        """Whether a link or a file can name it."""
        return True

    def presets_on(self, current: Settings) -> Settings:
        """What its runs set unless told otherwise, and a plain page does not."""
        return {}

    def settings_code(self, settings: Settings, current: Settings) -> str:
        """Code that makes these settings in the user's own page. Only a library has any."""
        return ""

    def release_code(self) -> str:
        """A comment that says what to install."""
        return ""

    def applies(self, option: str, current: Settings) -> bool:
        """Whether one of its `choices` has any effect, with these settings."""
        return True

    def at_release(self, version: str) -> "Engine":
        return self

    def prepared(self, graph: Graph) -> Graph:
        """With steps that it can run in place of those that it cannot."""
        return graph

    async def nearest_loaded(self, host: Host) -> "Engine":
        """Itself, unless it is a release that the page does not have."""
        if not (self.library and self.release and is_exact(self.release)):
            return self
        return self.at_release(nearest(self.release, await self.library.loaded(host)))

    async def stand_by(self, host: Host, releases: Sequence[str], current: Settings) -> None:
        """Gets these releases ready for a script that is to come, and lets earlier ones go."""
        return

    def shares_settings_with(self, other: "Engine") -> bool:
        return type(self) is type(other)

    @abstractmethod
    def observer(
        self, host: Host, profile: Profile, options: Settings, edits: Sequence[ShaderEdit] = ()
    ) -> Observer:
        """Raises InvalidInputError for an option that it does not have."""

    async def trace_of_file(
        self, host: Host, profile: Profile, repro: Repro, inputs: Mapping[str, Array]
    ) -> Trace | None:
        """Of the model file that the repro's script stands for, if this engine runs such files."""
        return None

    @abstractmethod
    async def record(
        self, host: Host, profile: Profile, repro: Repro, inputs: Mapping[str, Array]
    ) -> Trace:
        """Runs a program, and gives the kernels that it ran as steps."""

    @abstractmethod
    def workarounds(self, current: Settings, *, long_shots: bool) -> list[Settings]:
        """Settings that might avoid a fault while staying on the GPU, cheapest first."""

    def combinations(self, tried: Sequence[Settings]) -> list[Settings]:
        """For when no single one of them helps."""
        pairs = ((a, b) for n, a in enumerate(tried) for b in tried[n + 1 :])
        return [{**a, **b} for a, b in pairs if a.keys() != b.keys()]


@dataclass(frozen=True)
class LibraryEngine(Engine):
    """A release of a library."""

    library: ClassVar[Library]
    # An exact version, or what stands for a build of the user's own.
    version: str

    @property
    def name(self) -> str:
        return f"{self.library.key}@{self.version}"

    @property
    def label(self) -> str:
        return f"{self.library.label} {self.version}"

    @property
    def release(self) -> str:
        return self.version

    @property
    def is_portable(self) -> bool:
        # Never a file, tag or address: a stranger's link must not choose what code gets loaded.
        return is_exact(self.version)

    def at_release(self, version: str) -> Self:
        return replace(self, version=version)


def new_among(listed: Sequence[Settings], current: Settings) -> list[Settings]:
    """Each of the listed settings that would change something, once."""
    new = (s for s in listed if any(str(current.get(key)) != str(s[key]) for key in s))
    return list({tuple(settings.items()): settings for settings in new}.values())
