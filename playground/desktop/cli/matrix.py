"""`--engine A,B` and `--device A,B|all`: a run for each pair, and their table."""

import argparse
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from playground.core.kinds import FindingKind
from playground.core.report import Verdict
from playground.desktop.cli.jobs import Configuration
from playground.gpu.profiles import builtin

ALL = "all"


@dataclass(frozen=True)
class Cell:
    configuration: Configuration
    # As they were typed; None where the input is left to say.
    engine: str | None
    device: str | None
    # Whether the device came from `all`, and so is nobody's promise that the engine runs on it.
    is_from_all: bool = False

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.engine, self.device)))


def cells_of(arguments: argparse.Namespace) -> list[Cell]:
    engines, named = _listed(arguments.engine), _listed(arguments.device)
    devices = dict.fromkeys(d for name in named for d in (builtin() if name == ALL else [name]))
    # Images are decoded once, however many pairs there are.
    plain = argparse.Namespace(**{**vars(arguments), "engine": None, "device": None})
    shared = Configuration.read(plain)
    return [
        Cell(shared.on(engine, device), engine, device, is_from_all=device not in named)
        for engine, device in itertools.product(engines, devices)
    ]


def _listed(argument: str | None) -> list[str | None]:
    """A file's name may hold a comma."""
    if not argument or os.path.isfile(argument.rpartition("@")[2]):  # noqa: PTH113  (never raises)
        return [argument]
    return list(dict.fromkeys(filter(None, map(str.strip, argument.split(","))))) or [argument]


def could_not_start(result: Mapping[str, Any]) -> bool:
    """Whether the device has nothing that the engine can draw to."""
    kinds = {finding["kind"] for finding in result["findings"]}
    has_drawn = any(step["draws"] and step["judged_by"] for step in result["steps"])
    is_limit = result["verdict"] == Verdict.LIMIT
    return is_limit and not has_drawn and FindingKind.RENDER_TARGET in kinds


def table(results: Sequence[tuple[Cell, Mapping[str, Any]]]) -> str:
    """Of one input: a row for each device, and a column for each engine."""
    ran = {
        (_device(c, r), _engine(c, r)): r["verdict"] for c, r in results if not could_not_start(r)
    }
    devices, engines = (list(dict.fromkeys(pair[side] for pair in ran)) for side in (0, 1))
    rows = [["", *engines], *([d, *(ran.get((d, e), "-") for e in engines)] for d in devices)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] if ran else []
    return "\n".join([*lines, *_apart(results)])


def _apart(results: Sequence[tuple[Cell, Mapping[str, Any]]]) -> Iterator[str]:
    for cell, result in results:
        if could_not_start(result):
            yield f"Not run: {_engine(cell, result)} cannot start on {_device(cell, result)}."


def _engine(cell: Cell, result: Mapping[str, Any]) -> str:
    return str(cell.engine or result["engine"] or "")


def _device(cell: Cell, result: Mapping[str, Any]) -> str:
    return str(cell.device or result["device"] or "")
