"""What a log's own words say went wrong, by the table in `messages.toml`."""

import bisect
import functools
import itertools
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from playground.core.kinds import FindingKind
from playground.core.report import Verdict

# No message is recognised by anything further along its line.
LINE_START = 2000
# As the message about slices has it: that log does not give the size.
_USUAL_TEXTURE_SIZE = 4096
_NUMBER = re.compile(r"\b\d++\b")


@dataclass(frozen=True)
class KnownMessage:
    pattern: str
    example: str
    verdict: str
    kind: str
    says: str
    source: str
    is_vague: bool = False
    guesses: str = ""


@dataclass(frozen=True)
class Symptom:
    verdict: Verdict
    kind: FindingKind
    message: str
    # The indices of the lines that show it.
    lines: frozenset[int]
    # Whether it says only that something failed; and then, the usual causes.
    is_vague: bool
    guesses: str


@functools.cache
def known_messages() -> tuple[KnownMessage, ...]:
    text = Path(__file__).with_name("messages.toml").read_text(encoding="utf-8")
    return tuple(KnownMessage(**row) for row in tomllib.loads(text)["message"])


def symptoms_in(lines: Sequence[str]) -> tuple[Symptom, ...]:
    """One for each row of the table, however often it is repeated. Causes come first."""
    # Most of a long log is a few lines over and over, with other numbers in them.
    alike: dict[str, list[int]] = {}
    for index, line in enumerate(lines):
        if line:
            alike.setdefault(_NUMBER.sub("0", line[:LINE_START]), []).append(index)
    groups = list(alike.values())
    firsts = [lines[group[0]][:LINE_START] for group in groups]
    return tuple(_symptoms(firsts, groups)) if groups else ()


def _symptoms(lines: Sequence[str], groups: Sequence[Sequence[int]]) -> Iterator[Symptom]:
    text = "\n".join(lines)
    starts = list(itertools.accumulate((len(line) + 1 for line in lines), initial=0))
    taken: set[int] = set()
    for row in known_messages():
        matches = {
            bisect.bisect_right(starts, match.end() - 1) - 1: match
            for match in re.finditer(row.pattern, text, re.IGNORECASE | re.MULTILINE)
        }
        if own := frozenset(matches.keys() - taken):
            taken |= own
            message = row.says.format(**_fields(matches[min(own)])).strip()
            verdict, kind = Verdict(row.verdict), FindingKind(row.kind)
            shown = frozenset(index for at in own for index in groups[at])
            yield Symptom(verdict, kind, message, shown, row.is_vague, row.guesses)


def _fields(match: re.Match[str]) -> dict[str, object]:
    """The pattern's named groups, and what follows from them by arithmetic."""
    groups = match.groupdict()
    fields: dict[str, object] = {name: text.strip().rstrip('."') for name, text in groups.items()}
    if "units" in groups:
        fields["rows"] = int(match["units"]) * _USUAL_TEXTURE_SIZE
    if "side" in groups:
        texels = int(match["width"]) * int(match["height"])
        fields["texture_remedy"] = _texture_remedy(texels, int(match["side"]) ** 2)
    return fields


def _texture_remedy(texels: int, room: int) -> str:
    if texels <= room:
        return "The texels would fit in a squarer texture, so reshape the tensor."
    return (
        f"That is {texels:,} texels against {room:,}, so make the tensor smaller or split it. "
        "For a conv2d in tf.js, WEBGL_CONV_IM2COL=false avoids its largest texture."
    )
