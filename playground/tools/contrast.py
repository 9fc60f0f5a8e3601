"""Where two runs of one script differ: in their verdicts, their shaders and their values."""

import difflib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from playground.core.graph import Array
from playground.core.report import Comparison, Program, Report, Verdict
from playground.glsl.reader import Glsl

_CONTEXT_LINES = 3

# A line of a shader: its number, and its text.
Line = tuple[int, str]


@dataclass(frozen=True)
class Side:
    """What one run did in a step. It is empty if that run never got there."""

    verdict: Verdict | None = None
    programs: tuple[Program, ...] = ()
    results: tuple[Comparison, ...] = ()

    @cached_property
    def computing(self) -> dict[int, list[str]]:
        """By their numbers, the words of the programs that do more than read a value back."""
        return {
            at: Glsl(program.source).words
            for at, program in enumerate(self.programs)
            if not program.read_back and program.op != "dataSync"
        }


@dataclass(frozen=True)
class StepContrast:
    title: str
    sides: tuple[Side, Side]

    @cached_property
    def unmatched(self) -> tuple[list[int], list[int]]:
        """For each side, which of its programs the other has no equal of."""
        left, right = (side.computing for side in self.sides)
        return (
            [at for at, words in left.items() if words not in right.values()],
            [at for at, words in right.items() if words not in left.values()],
        )

    @property
    def shaders_differ(self) -> bool:
        """A shader that one side lacks does not differ from anything."""
        return all(self.unmatched)

    def of_shaders(self, names: Sequence[str]) -> str:
        drew = [name for name, side in zip(names, self.sides, strict=True) if side.computing]
        if len(drew) < len(names):
            return f"a shader in {drew[0]} only" if drew else "no shaders"
        if self.shaders_differ:
            return "shaders differ"
        extras = zip(names, self.unmatched, strict=True)
        return "same shaders" + "".join(f", {len(at)} more in {name}" for name, at in extras if at)

    def telling_programs(self, preferred: Sequence[int]) -> list[int]:
        """Which program to show of each side: the preferred, unless that hides the difference."""
        if not self.shaders_differ:
            return list(preferred)
        pairs = zip(preferred, self.unmatched, strict=True)
        return [at if at in unmatched else unmatched[-1] for at, unmatched in pairs]

    @cached_property
    def unequal_counts(self) -> tuple[int | None, ...]:
        """For each result, how many elements differ; None where they cannot be compared."""
        pairs = zip(*(side.results for side in self.sides), strict=False)
        masks = (unequal(left.gpu, right.gpu) for left, right in pairs)
        return tuple(None if mask is None else int(mask.sum()) for mask in masks)


@dataclass(frozen=True)
class DiffRow:
    left: Line | None
    right: Line | None
    changed: bool


def contrast(left: Report, right: Report) -> list[StepContrast]:
    if left.pasted or right.pasted:
        shaders = Side(left.verdict, left.pasted), Side(right.verdict, right.pasted)
        return [StepContrast("The pasted shader", shaders)]
    contrasts = []
    for steps in itertools.zip_longest(left.steps, right.steps):
        first, second = (Side(s.verdict, s.programs, s.results) if s else Side() for s in steps)
        step = steps[0] or steps[1]
        contrasts.append(StepContrast(f"{step.name} = {step.call.op}", (first, second)))
    return contrasts


def most_telling(steps: list[StepContrast]) -> int:
    """The first step whose verdicts differ, else that fails, else whose values or shaders do."""

    def signs(step: StepContrast) -> tuple[bool, ...]:
        left, right = (side.verdict for side in step.sides)
        return (
            left != right,
            bool(left and left.failed),
            any(step.unequal_counts),
            step.shaders_differ,
            any(side.programs for side in step.sides),
        )

    table = [signs(step) for step in steps]
    columns = zip(*table, strict=True)
    return next((column.index(True) for column in columns if any(column)), 0)


def unequal(left: Array | None, right: Array | None) -> Array | None:
    """A flat mask, in which NaN equals NaN."""
    if left is None or right is None or left.size != right.size:
        return None
    left, right = left.ravel(), right.ravel()
    return np.asarray((left != right) & ~(np.isnan(left) & np.isnan(right)))


def shader_diff(left: str, right: str) -> list[list[DiffRow]]:
    """Hunks of lines side by side. Blank lines and indentation are no change."""
    if Glsl(left).words == Glsl(right).words:
        return []
    old, new = _lines(left), _lines(right)
    matcher = difflib.SequenceMatcher(
        None, [text.strip() for _, text in old], [text.strip() for _, text in new], autojunk=False
    )

    def rows(tag: str, i: int, i_end: int, j: int, j_end: int) -> Iterator[DiffRow]:
        for pair in itertools.zip_longest(old[i:i_end], new[j:j_end]):
            yield DiffRow(*pair, changed=tag != "equal")

    hunks = matcher.get_grouped_opcodes(_CONTEXT_LINES)
    return [[row for opcode in hunk for row in rows(*opcode)] for hunk in hunks]


def changed_span(text: str, other: str) -> tuple[int, int]:
    """What is left of a line between the start and the end that it shares with another."""
    start = _shared_length(text, other)
    return start, len(text) - _shared_length(text[start:][::-1], other[start:][::-1])


def _shared_length(text: str, other: str) -> int:
    pairs = itertools.takewhile(lambda pair: pair[0] == pair[1], zip(text, other, strict=False))
    return sum(1 for _ in pairs)


def _lines(source: str) -> list[Line]:
    return [(number, text) for number, text in enumerate(source.split("\n"), 1) if text.strip()]
