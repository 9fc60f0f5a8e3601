"""How one text stands to another: whether it is an edit of it, and how two edits combine."""

import bisect
import difflib
import re
from collections import Counter
from dataclasses import dataclass

_STATEMENT_END = re.compile(r"[;\n]")


@dataclass(frozen=True)
class Overlap:
    """What two texts have in common, as a share of each."""

    of_old: float
    of_new: float
    # In characters.
    added: int

    @staticmethod
    def between(old: str, new: str) -> "Overlap":
        start = _shared_start(old, new)
        shared = start + _shared_start(old[start:][::-1], new[start:][::-1])
        if shared < 0.9 * max(len(old), len(new)):
            common = _statements(old) & _statements(new)
            shared = max(shared, sum(len(text) + 1 for text in common.elements()))
        shares = shared / len(old) if old else 1, shared / len(new) if new else 0
        return Overlap(*shares, len(new) - shared)

    @property
    def is_another(self) -> bool:
        """Whether the new text is other work, to which the old one's tensors do not belong."""
        return self.of_old < 0.6 and self.of_new < 0.6

    @property
    def is_paste(self) -> bool:
        """Whether more came at once than typing brings."""
        return self.added > 40

    @property
    def loses_much(self) -> bool:
        return self.of_old < 0.75

    @property
    def brings_much(self) -> bool:
        return self.of_new < 0.6


def merged(base: str, edited: str, renewed: str) -> tuple[str, bool]:
    """`renewed`, with what `edited` changed in `base`; and whether all of that could be kept."""
    if edited == base:
        return renewed, True
    lines = base.splitlines(keepends=True)
    theirs, ours = _changes(lines, renewed), _changes(lines, edited)
    kept = [(i, j, new) for i, j, new in ours if not any(i < b and a < j for a, b, _ in theirs)]
    for start, end, new in sorted([*theirs, *kept], reverse=True):
        lines[start:end] = new
    return "".join(lines), len(kept) == len(ours)


def _changes(lines: list[str], text: str) -> list[tuple[int, int, list[str]]]:
    new = text.splitlines(keepends=True)
    opcodes = difflib.SequenceMatcher(None, lines, new).get_opcodes()
    return [(i, i_end, new[j:j_end]) for tag, i, i_end, j, j_end in opcodes if tag != "equal"]


def _shared_start(one: str, other: str) -> int:
    places = range(min(len(one), len(other)))
    return bisect.bisect(places, False, key=lambda at: one[: at + 1] != other[: at + 1])


def _statements(text: str) -> Counter[str]:
    return Counter(filter(None, map(str.strip, _STATEMENT_END.split(text))))
