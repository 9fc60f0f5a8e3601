"""What every engine yields, step by step, for the judge."""

from collections.abc import AsyncGenerator, Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeAlias, runtime_checkable

from playground.core.errors import Position
from playground.core.graph import Array, Given, Graph
from playground.core.plan import Plan
from playground.core.report import Finding, Program, TextureLayout, Verdict

Storage: TypeAlias = Literal["float32", "float16", "bytes"]


@dataclass(frozen=True)
class Failure:
    """Why a step gave no values. The message is a clause, to follow the step's name."""

    verdict: Verdict
    message: str
    # What the engine threw, in its own words.
    error: str = ""


@dataclass(frozen=True, eq=False)
class Observation:
    # One float32, int32 or bool array for each result. None after a failure, here or upstream.
    values: tuple[Array, ...] | None
    failure: Failure | None = None
    programs: tuple[Program, ...] = ()
    draws: int = 0
    units: int = 0
    layouts: tuple[TextureLayout, ...] = ()
    findings: tuple[Finding, ...] = ()
    # The names of the library's kernels that the step ran, in order.
    kernels: tuple[str, ...] = ()
    # The step's GL work. The plans of all steps, in order, replay the run.
    plan: Plan = ()
    storage: Storage = "float32"
    # The magnitude up to which the engine promises exact integers. Past it, a wrong value is a
    # `limit`. None where the engine declares no limits, so that a lost value is a `mismatch`.
    exact_integers: int | None = None
    # The library's backend that ran the step.
    backend: str = "webgl"
    # The library's flags, each with its value as text, or None if the run never asked for it.
    flags: Mapping[str, str | None] = field(default_factory=dict)
    # For an opaque step: what a witness made of the inputs that it had in this run.
    given: Given | None = None
    # Whether a GPU backend left it to the CPU.
    on_cpu: bool = False


class Observer(Protocol):
    """An engine, set up for one run."""

    # Known by the first observation.
    renderer: str

    def observe(self, graph: Graph) -> AsyncGenerator[Observation, None]:
        """Yield one observation for each of the Graph's steps, in order."""


@runtime_checkable
class Intrusive(Observer, Protocol):
    """An observer that must change a run to see its steps. Ask these once it has observed.

    Values are by tensor id, and there are none of a run that broke.
    """

    observations: list[Observation]
    # The outputs of the run in which nothing else was looked at.
    untouched: Mapping[int, Array]

    async def hiding(self, steps: Collection[int]) -> Mapping[int, Array]:
        """The outputs, and the results of all steps but these."""

    async def unfused(self) -> Mapping[int, Array]:
        """The outputs alone, of a run in which each step has its own kernel."""


@dataclass(eq=False)
class Observed:
    """An observer of a run that is over."""

    renderer: str
    observations: tuple[Observation, ...]

    async def observe(self, graph: Graph) -> AsyncGenerator[Observation, None]:
        for observation in self.observations:
            yield observation


@dataclass(frozen=True)
class Stop:
    """Why a program did not come to its end."""

    # The run's verdict unless a step fails; None if the steps alone decide.
    verdict: Verdict | None
    message: str
    position: Position | None = None
    # The step whose failure stopped it.
    step: int | None = None
    # Whether it names all that is undefined, where the parser can name only the first.
    lists_names: bool = False


@dataclass(frozen=True, eq=False)
class Trace:
    """A Graph with an Observation for each step, which may yet have to be made."""

    graph: Graph
    observer: Observer
    # These three are for programs.
    stop: Stop | None = None
    findings: tuple[Finding, ...] = ()
    console: tuple[str, ...] = ()
    # True for a capture as it was recorded, on a device that is not this one.
    is_from_elsewhere: bool = False
    # The Graph with what only the engine needs, such as a model's nodes for its executor.
    as_run: Graph | None = None

    def observe(self) -> AsyncGenerator[Observation, None]:
        return self.observer.observe(self.as_run or self.graph)
