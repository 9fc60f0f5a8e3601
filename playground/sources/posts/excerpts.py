"""The logs of one comment. A listing and its error, given apart, are put together."""

import itertools
import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from playground.glsl import driver_log
from playground.sources.logs.console import FENCE
from playground.sources.logs.stack import is_frame
from playground.sources.logs.symptoms import LINE_START, symptoms_in
from playground.sources.posts.lines import Kind, Line

_SHADER_PARTS = {
    "head": re.compile(r"\bprecision\s+\w+\s+float\b"),
    "main": re.compile(r"\bvoid\s+main\b"),
    "vertex": re.compile(r"\bgl_Position\b"),
}
_MAX_PIECES = 50


@dataclass(frozen=True)
class Excerpt:
    lines: tuple[Line, ...]

    @cached_property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @property
    def source(self) -> str:
        """A fence keeps the sentences of a log from being taken for a post's."""
        is_fenced = any(line.is_fenced for line in self.lines)
        return f"{FENCE}\n{self.text}\n{FENCE}\n" if is_fenced else f"{self.text}\n"

    @cached_property
    def parts(self) -> set[str]:
        """Which it has of the things that one log has once."""
        texts = [line.text[:LINE_START] for line in self.lines if line.kind is not Kind.OTHER]
        parts = {name for name, pattern in _SHADER_PARTS.items() if pattern.search(self.text)}
        parts |= {"failure" if symptom.is_vague else "cause" for symptom in symptoms_in(texts)}
        parts |= {"error"} if any(map(driver_log.parse_line, texts)) else set()
        return parts | ({"stack"} if any(map(is_frame, texts)) else set())

    @property
    def is_telling(self) -> bool:
        return bool(self.parts & {"main", "cause", "error"}) and "vertex" not in self.parts

    @property
    def is_mention(self) -> bool:
        """Whether it is no more than a title or a sentence with an error's words."""
        return len(self.lines) == 1 and (self.lines[0].kind is Kind.MENTION or not self.is_telling)


def excerpts_in(comment: Sequence[Line], in_snippets: Set[int]) -> list[Excerpt]:
    def is_inside(line: Line) -> bool:
        return line.kind is not Kind.FENCE and line.number not in in_snippets

    runs = (list(run) for inside, run in itertools.groupby(comment, is_inside) if inside)
    found: list[Excerpt] = []
    for piece in itertools.islice(itertools.chain.from_iterable(map(_pieces, runs)), _MAX_PIECES):
        if found and _continues(found[-1], piece):
            found[-1] = Excerpt(found[-1].lines + piece.lines)
        else:
            found.append(piece)
    return found


def _continues(first: Excerpt, second: Excerpt) -> bool:
    if first.parts & second.parts or ("head" in second.parts and "main" in first.parts):
        return False
    is_mention = Kind.MENTION in (first.lines[0].kind, second.lines[0].kind)
    has_shader = bool((first.parts | second.parts) & _SHADER_PARTS.keys())
    return not is_mention and (has_shader or second.parts <= {"failure", "stack"})


def _pieces(run: Sequence[Line]) -> Iterator[Excerpt]:
    """A paragraph of prose ends a log; a sentence among the log's own lines does not."""
    piece: list[Line] = []
    for _, lines in itertools.groupby(run, lambda line: line.kind is Kind.BLANK):
        paragraph = list(lines)
        kinds = {line.kind for line in paragraph}
        if Kind.LOG in kinds or not kinds & {Kind.PROSE, Kind.MENTION}:
            piece += paragraph
            continue
        yield from _trimmed(piece)
        yield from (Excerpt((line,)) for line in paragraph if line.kind is Kind.MENTION)
        piece = []
    yield from _trimmed(piece)


def _trimmed(piece: Sequence[Line]) -> Iterator[Excerpt]:
    """Without the prose at its ends, and what lies beyond that."""
    logged = [index for index, line in enumerate(piece) if line.kind is Kind.LOG]
    if not logged:
        return
    prose = [index for index, line in enumerate(piece) if line.kind is Kind.PROSE]
    start = max((index + 1 for index in prose if index < logged[0]), default=0)
    end = min((index for index in prose if index > logged[-1]), default=len(piece))
    kept = [index for index in range(start, end) if piece[index].kind is not Kind.BLANK]
    yield Excerpt(tuple(piece[kept[0] : kept[-1] + 1]))
