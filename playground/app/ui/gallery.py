"""The examples of `gallery.toml`."""

import functools
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from playground.core.report import Verdict
from playground.core.repro import Repro
from playground.engines import engine_named
from playground.formats.link import encode_link
from playground.formats.saved import from_fields


@dataclass(frozen=True)
class Example:
    group: str
    title: str
    shows: str
    verdict: Verdict
    repro: Repro
    is_featured: bool

    @property
    def places(self) -> list[str]:
        """Its engine, backend and device, where they are not the usual ones."""
        repro, usual = self.repro, Repro("")
        device = repro.device if isinstance(repro.device, str) else "a custom device"
        places = (
            repro.engine != usual.engine and engine_named(repro.engine).label,
            repro.options.get("backend"),
            repro.device != usual.device and device,
        )
        return [str(place) for place in places if place]


@functools.cache
def examples() -> tuple[Example, ...]:
    text = Path(__file__).with_name("gallery.toml").read_text(encoding="utf-8")
    groups = tomllib.loads(text)
    return tuple(_example(group, entry) for group in groups for entry in groups[group])


def sample() -> Repro:
    """What the editor holds on the first screen."""
    return examples()[0].repro


def is_example(repro: Repro) -> bool:
    """Whether it is one as it came: with its text, in its setup."""
    return any(_run_of(repro) == _run_of(example.repro) for example in examples())


def first_screen() -> dict[str, Any]:
    """What the page shows before Python is up. `static/page/welcome.js` reads it."""
    faults = [
        {
            "title": each.title,
            "shows": each.shows,
            "places": each.places,
            "link": encode_link(each.repro),
        }
        for each in examples()
        if each.is_featured
    ]
    return {"example": sample().source, "home": encode_link(sample()), "faults": faults}


def _run_of(repro: Repro) -> object:
    return repro.source, repro.engine, repro.device, repro.options


def _example(group: str, entry: dict[str, Any]) -> Example:
    verdict, is_featured = Verdict(entry["verdict"]), entry.get("featured", False)
    return Example(group, entry["title"], entry["shows"], verdict, _repro(entry), is_featured)


def _repro(entry: dict[str, Any]) -> Repro:
    """A long script may stand in `examples/`, named by `file`."""
    if "file" in entry:
        script = Path(__file__).with_name("examples") / entry["file"]
        entry = {**entry, "source": script.read_text(encoding="utf-8")}
    return replace(from_fields(entry), is_foreign=False)
