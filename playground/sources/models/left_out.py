"""The nodes of a model that do not run, and what to say of them."""

import collections
import itertools
from collections.abc import Sequence

_LISTED_CHARACTERS = 240


class LeftOut:
    def __init__(self) -> None:
        # Names of the nodes that cannot run, by their type and the reason.
        self._refused: dict[tuple[str, str], list[str]] = collections.defaultdict(list)
        self._cut_off: list[str] = []

    def refuse(self, name: str, op: str, reason: str) -> None:
        self._refused[op, reason].append(name)

    def cut_off(self, name: str) -> None:
        self._cut_off.append(name)

    def sentences(self, missing_outputs: Sequence[str]) -> list[str]:
        sentences = [
            f"{op} was left out, because {reason}: {listed(names)}."
            for (op, reason), names in self._refused.items()
        ]
        if self._cut_off:
            names = listed(self._cut_off)
            sentences.append(f"So were the nodes that depend on one that cannot run: {names}.")
        if missing_outputs:
            sentences.append(f"These outputs were not reached: {', '.join(missing_outputs)}.")
        return sentences


def listed(names: Sequence[str]) -> str:
    lengths = itertools.accumulate(map(len, names))
    shown = max(1, sum(length <= _LISTED_CHARACTERS for length in lengths))
    more = len(names) - shown
    return ", ".join(names[:shown]) + (f" and {more:,} more" if more else "")
