"""What a run that passes here is exposed to on other devices. `hazards.toml` lists the hazards."""

import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from playground.core.graph import Array
from playground.core.kinds import FindingKind
from playground.core.plan import CreateTexture, Draw
from playground.core.report import Finding, Report
from playground.core.trace import Observation
from playground.engines.engine import Engine
from playground.glsl.reader import Glsl
from playground.gpu.profiles import Profile
from playground.judge.distance import largest_finite

# Up to this ratio of its sides, a texture is not worth reading its shader for.
_SQUARISH = 256


@dataclass(frozen=True)
class Hazard:
    name: str
    measure: str
    above: float
    found: str
    harm: str
    way_round: str
    source: str
    adaptable: bool = False
    emulated_by: str | None = None


@cache
def known_hazards() -> tuple[Hazard, ...]:
    text = Path(__file__).with_name("hazards.toml").read_text(encoding="utf-8")
    return tuple(Hazard(**fields) for fields in tomllib.loads(text)["hazard"])


class HazardWatch:
    """Sees each step's observation in turn, and keeps none."""

    def __init__(self, engine: Engine, profile: Profile) -> None:
        self._watched = [
            hazard
            for hazard in known_hazards()
            if not (hazard.adaptable and engine.declares_limits)
            and not (hazard.emulated_by and getattr(profile, hazard.emulated_by))
        ]
        self._steps = 0
        # The first step that is exposed to each, and what it measured.
        self._met: dict[Hazard, tuple[int, float]] = {}

    def add(self, seen: Observation) -> None:
        for hazard in self._watched if seen.backend == "webgl" else ():
            measured = () if hazard in self._met else _MEASURES[hazard.measure](seen)
            if (value := max(measured, default=0)) > hazard.above:
                self._met[hazard] = self._steps, value
        self._steps += 1

    def noted_in(self, report: Report) -> Report:
        """A run that fails has its own fault to speak of."""
        met = [hazard for hazard in self._watched if hazard in self._met]
        if report.verdict.failed or not met:
            return report
        finding = Finding(
            FindingKind.HAZARD,
            f"Known hazards elsewhere: {'; '.join(hazard.name for hazard in met)}.",
            detail="\n\n".join(self._described(hazard, report) for hazard in met),
        )
        return replace(report, findings=(*report.findings, finding))

    def _described(self, hazard: Hazard, report: Report) -> str:
        index, value = self._met[hazard]
        step = report.steps[index]
        subject = f"{step.name} = {step.call.op} on line {step.call.position.line}"
        return (
            f"{subject} {hazard.found.format(value)}. {hazard.harm}\n"
            f"Way round (advice, not run): {hazard.way_round}\nSource: {hazard.source}"
        )


def _interpolated_aspect(seen: Observation) -> Iterator[float]:
    textures = {each.texture: each for each in seen.plan if isinstance(each, CreateTexture)}
    ours = {program.source for program in seen.programs if program.read_back}
    for draw in seen.plan:
        if isinstance(draw, Draw) and draw.fragment not in ours and draw.target in textures:
            short, long = sorted((textures[draw.target].width, textures[draw.target].height))
            if long > _SQUARISH * short > 0 and Glsl(draw.fragment).globals("in", "varying"):
                yield long / short


def _longest_side(seen: Observation) -> Iterator[float]:
    return (max(each.width, each.height) for each in seen.plan if isinstance(each, CreateTexture))


def _largest_constant(seen: Observation) -> Iterator[float]:
    for program in seen.programs:
        if not program.read_back and program.shared_with is None:
            yield from Glsl(program.source).large_constants


def _magnitudes(seen: Observation, kind: str) -> Iterator[float]:
    """The largest finite one of each result that would have been drawn to half floats."""
    for values in _drawn(seen) if seen.storage != "float16" else ():
        if values.dtype.kind == kind:
            yield largest_finite(values)


def _drawn(seen: Observation) -> tuple[Array, ...]:
    return seen.values if seen.values and seen.draws else ()


_MEASURES: Mapping[str, Callable[[Observation], Iterator[float]]] = {
    "interpolated_aspect": _interpolated_aspect,
    "longest_side": _longest_side,
    "largest_constant": _largest_constant,
    "largest_float": lambda seen: _magnitudes(seen, "f"),
    "largest_integer": lambda seen: _magnitudes(seen, "i"),
    "smallness": lambda seen: (1 / size for size in _magnitudes(seen, "f") if size),
    "nans": lambda seen: (float(np.isnan(values).sum()) for values in _drawn(seen)),
}
