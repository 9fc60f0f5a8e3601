"""What a run found: the one thing that the page, the CLI and the exports read."""

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from playground.core.errors import Position
from playground.core.graph import Array, Call, Graph, Tensor, Witness
from playground.core.kinds import CauseKind, FindingKind
from playground.core.repro import Repro


class Verdict(enum.StrEnum):
    MATCH = "match"
    PRECISION = "precision"
    MISMATCH = "mismatch"
    COMPILE_ERROR = "compile-error"
    LIMIT = "limit"
    ENGINE_ERROR = "engine-error"
    COMPILED = "compiled"
    INVALID = "invalid"

    @staticmethod
    def of_refusal(kind: FindingKind) -> "Verdict":
        """A driver calls a large constant an error in the shader. All else does not fit."""
        return Verdict.COMPILE_ERROR if kind is FindingKind.INT_LITERAL else Verdict.LIMIT

    @property
    def failed(self) -> bool:
        return self not in (Verdict.MATCH, Verdict.PRECISION, Verdict.COMPILED)

    @property
    def exit_status(self) -> int:
        return 2 if self is Verdict.INVALID else int(self.failed)


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    message: str
    # In the shader, for a finding about a shader; else in the script.
    line: int | None = None
    emulated: bool = False
    step: int | None = None
    # Which of the step's programs `line` is in.
    program: int | None = None
    # Longer evidence as plain text, such as a diff.
    detail: str = ""


@dataclass(frozen=True)
class Program:
    """A fragment or compute shader that a step ran, or tried to."""

    op: str
    source: str
    ok: bool
    log: str
    # The earlier step that first used this program, if one did.
    shared_with: int | None = None
    # Drawn only because we read a value; never decides a verdict.
    read_back: bool = False
    # The engine's own text, when `source` is the user's edit of it.
    original: str | None = None
    language: Literal["glsl", "wgsl"] = "glsl"


@dataclass(frozen=True)
class TextureLayout:
    """Where a tensor lies on the GPU."""

    format: str
    # Values in a texel.
    lanes: int
    # The width and height of each texture.
    slices: tuple[tuple[int, int], ...]
    # Whether a texel holds a 2×2 block of the last two axes, as in tf.js, or else a flat run.
    blocks: bool = False


@dataclass(frozen=True, eq=False)
class Comparison:
    """One result of a step. Arrays have the tensor's shape; None where absent or not kept."""

    name: str
    tensor: Tensor
    # As the engine gave it, so its shape and dtype may be wrong.
    gpu: Array | None = None
    # What the step should give for the inputs that the GPU had, and by how much it may differ.
    expected: Array | None = None
    tolerance: Array | None = None
    # What the script should give, computed on the CPU from its first line on.
    reference: Array | None = None
    wrong_count: int = 0
    # The largest finite differences, from `expected` and from `reference`.
    step_error: float = 0.0
    end_to_end_error: float = 0.0
    # The largest finite magnitude in `reference`, to scale the errors by.
    magnitude: float = 0.0
    # The median of its magnitudes that are not zero.
    typical: float = 0.0
    # The largest difference from `reference`, finite or not, as a share of `magnitude`.
    drift: float | None = None
    layout: TextureLayout | None = None


@dataclass(frozen=True)
class StepReport:
    index: int
    name: str
    call: Call
    # None when the step did not run, because one that it depends on gave no value.
    verdict: Verdict | None
    message: str
    results: tuple[Comparison, ...] = ()
    programs: tuple[Program, ...] = ()
    draws: int = 0
    # The most texture units that one of its draws used.
    units: int = 0
    judged_by: Witness | None = None
    # What the engine threw, in its own words.
    error: str = ""
    # The engine's kernels that the step ran.
    kernels: tuple[str, ...] = ()
    # Whether a GPU backend left it to the CPU.
    on_cpu: bool = False


@dataclass(frozen=True)
class Cause:
    """Where the harm to a final result began."""

    kind: CauseKind
    step: int
    message: str


@dataclass(frozen=True)
class Candidate:
    """A snippet or a log that was found in a post, with what the post says that it ran on."""

    # `snippet` or `log`.
    kind: str
    # Where it starts in the post.
    line: int
    repro: Repro
    # None if it was not run.
    verdict: Verdict | None = None


@dataclass(frozen=True)
class Report:
    verdict: Verdict
    message: str
    renderer: str = ""
    graph: Graph | None = None
    steps: tuple[StepReport, ...] = ()
    findings: tuple[Finding, ...] = ()
    outputs: Mapping[str, Comparison] = field(default_factory=dict)
    # Where the input is wrong, for `invalid`.
    position: Position | None = None
    # Programs that belong to no step: a pasted shader.
    pasted: tuple[Program, ...] = ()
    # The built-in profiles that would refuse a pasted shader which compiled.
    refused_by: tuple[str, ...] = ()
    # By tensor id: what slicing a tall one by rows would need on this device.
    row_slicing: Mapping[int, str] = field(default_factory=dict)
    # The names of what ran.
    engine: str = ""
    device: str = ""
    # Empty where the steps ran on several.
    backend: str = ""
    cause: Cause | None = None
    # The worst end-to-end error of a final result, as a share of its largest magnitude.
    drift: float | None = None
    # What a program logged.
    console: tuple[str, ...] = ()
    candidates: tuple[Candidate, ...] = ()

    @property
    def first_divergence(self) -> StepReport | None:
        """Where only the answer fails, this is the step of its `cause`."""
        return next((step for step in self.steps if step.verdict and step.verdict.failed), None)

    @property
    def programs(self) -> tuple[Program, ...]:
        return (*self.pasted, *(program for step in self.steps for program in step.programs))

    @property
    def draws(self) -> int:
        return sum(step.draws for step in self.steps)
