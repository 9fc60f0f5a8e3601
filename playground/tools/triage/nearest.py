"""Finds a passing script one change away from the smallest failing one."""

from collections.abc import Iterable, Iterator

from playground.tools.triage import changes
from playground.tools.triage.changes import Change
from playground.tools.triage.knobs import Knob, knobs, turn
from playground.tools.triage.outcome import Outcome
from playground.tools.triage.sketch import Sketch
from playground.tools.triage.trials import Trials

# A size that shrinking left above this is a threshold, and says more than any argument.
_SMALL = 16
_FURTHEST_VALID = 64


async def nearest_passing(smallest: Sketch, failure: Outcome, trials: Trials) -> Change | None:
    """Prefers a change after which the step still draws: skipping the shader explains little."""
    fallback = None
    for change in _neighbours(smallest, failure):
        step = change.sketch.target_step
        outcome = await trials.run(change.sketch.graph)
        if outcome.passes(step) and step in outcome.drew:
            return change
        if outcome.passes(step):
            fallback = fallback or change
    return fallback


def _neighbours(sketch: Sketch, failure: Outcome) -> Iterator[Change]:
    """The most telling first."""
    all_knobs = sorted(knobs(sketch), key=lambda knob: (knob.is_size, -knob.value))
    yield from _turned(sketch, (knob for knob in all_knobs if knob.value > _SMALL), -1)
    yield from changes.removals(sketch)
    yield from changes.cuts(sketch, failure.values)
    yield from changes.simpler_elements(sketch)
    yield from _turned(sketch, (knob for knob in all_knobs if not knob.is_size), -1)
    yield from changes.simpler_arguments(sketch)
    yield from changes.lower_ranks(sketch)
    yield from _turned(sketch, (knob for knob in all_knobs if knob.is_size), -1)
    yield from _turned(sketch, sorted(all_knobs, key=lambda knob: knob.value), 1)
    yield from changes.plain_values(sketch, constant=True)


def _turned(sketch: Sketch, chosen: Iterable[Knob], direction: int) -> Iterator[Change]:
    """Each knob at the next value that is valid."""
    for knob in chosen:
        for distance in range(1, _FURTHEST_VALID if knob.value > _SMALL else 3):
            value = knob.value + direction * distance
            if value >= int(knob.is_size) and (turned := turn(sketch, {knob: value})):
                yield Change(f"{knob.label} is {value}, not {knob.value}", turned)
                break
