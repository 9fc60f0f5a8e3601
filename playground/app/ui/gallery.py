"""The examples of `gallery.toml`."""

import functools
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from playground.core.report import Verdict
from playground.core.repro import Repro
from playground.formats.saved import from_fields


@dataclass(frozen=True)
class Example:
    group: str
    title: str
    shows: str
    verdict: Verdict
    repro: Repro


@functools.cache
def examples() -> tuple[Example, ...]:
    """The page opens on the first."""
    text = Path(__file__).with_name("gallery.toml").read_text(encoding="utf-8")
    return tuple(
        Example(group, entry["title"], entry["shows"], Verdict(entry["verdict"]), _repro(entry))
        for group, entries in tomllib.loads(text).items()
        for entry in entries
    )


def _repro(entry: dict[str, Any]) -> Repro:
    """A long script may stand in `examples/`, named by `file`."""
    if "file" in entry:
        script = Path(__file__).with_name("examples") / entry["file"]
        entry = {**entry, "source": script.read_text(encoding="utf-8")}
    return replace(from_fields(entry), is_foreign=False)
