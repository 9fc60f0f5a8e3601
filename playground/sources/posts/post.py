"""Whether a text is a post, and what it holds."""

import enum
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from playground.core.errors import InvalidInputError
from playground.core.graph import Settings
from playground.core.limits import MAX_SCRIPT_BYTES
from playground.sources import onnx_runtime
from playground.sources.logs.javascript import bare_code
from playground.sources.logs.replay_result import is_replay_result
from playground.sources.posts.excerpts import Excerpt, excerpts_in
from playground.sources.posts.lines import Kind, Line, comments, read_lines
from playground.sources.posts.naming import Setup, loaded_release, setup_in
from playground.sources.posts.snippets import Snippet, inline_snippets, joined, pieces_in
from playground.sources.script import parse

MAX_CANDIDATES = 20
_MAX_COMMENTS = 500
# Besides code. Anything longer is a console dump.
_MAX_LINES = 10_000
_WRITTEN = (Kind.PROSE, Kind.MENTION, Kind.WORDS, Kind.BREAK)


class _Promise(enum.IntEnum):
    """How likely a find is to give a cause, the likeliest first."""

    TELLING = enum.auto()
    VAGUE_LOG = enum.auto()
    OTHER_CODE = enum.auto()
    MENTION = enum.auto()


@dataclass(frozen=True)
class Find:
    """A snippet or a log of a post, with what the post says that it ran on."""

    content: Snippet | Excerpt
    # Which comment of the thread it is in.
    comment: int
    setup: Setup
    # None leaves the choice to the code.
    backend: str | None = None

    @property
    def is_snippet(self) -> bool:
        return isinstance(self.content, Snippet)

    @property
    def kind(self) -> str:
        return "snippet" if self.is_snippet else "log"

    @property
    def line(self) -> int:
        return self.content.lines[0].number

    @property
    def options(self) -> Settings:
        return {**self.setup.flags, **({"backend": self.backend} if self.backend else {})}

    @property
    def needs_tfjs(self) -> bool:
        """Whether it is code that is about something that the built-in engine does not have."""
        if not self.is_snippet or onnx_runtime.is_named_in(self.content.text):
            return False
        return bool(self.setup.flags or self.setup.backends or self.own_backends)

    @property
    def own_backends(self) -> set[str]:
        return self.content.backends if isinstance(self.content, Snippet) else set()

    def on_each_backend(self) -> list["Find"]:
        """The code's own choice comes first. Code that makes none runs on webgl."""
        own, named = self.own_backends, self.setup.backends
        if own:
            return [self, *(replace(self, backend=name) for name in named if name not in own)]
        if not (named and self.is_snippet):
            return [self]
        return [replace(self, backend=None if name == "webgl" else name) for name in named]

    @property
    def rank(self) -> tuple[int, ...]:
        """What can give a cause comes first; then the reporter's own; then code, then shaders."""
        content = self.content
        if isinstance(content, Snippet):
            promise = _Promise.TELLING if content.uses_tfjs else _Promise.OTHER_CODE
        elif content.is_mention:
            promise = _Promise.MENTION
        else:
            promise = _Promise.TELLING if content.is_telling else _Promise.VAGUE_LOG
        is_log = isinstance(content, Excerpt)
        lacks_shader = isinstance(content, Excerpt) and "main" not in content.parts
        return promise, self.comment, is_log, lacks_shader, self.line


@dataclass(frozen=True)
class Post:
    # The most promising first.
    finds: tuple[Find, ...]
    # How many more there are.
    left_out: int = 0


# A run asks, and so do the page and the command line before it.
@functools.lru_cache(maxsize=1)
def read_post(text: str) -> Post | None:
    """None for a script, a program, a log or a shader by itself."""
    if len(text.encode(errors="replace")) > MAX_SCRIPT_BYTES or is_replay_result(text):
        return None
    texts = text.splitlines()
    others = sum(
        bool(line) and code is None for line, code in zip(texts, bare_code(texts), strict=True)
    )
    if not 0 < others <= _MAX_LINES:
        return None
    lines = read_lines(text)
    if _is_code_alone(lines):
        return None
    thread = comments(lines)[:_MAX_COMMENTS]
    finds = sorted(_distinct(_finds(thread)), key=lambda find: find.rank)
    taken = {line.number for find in finds for line in find.content.lines}
    has_prose = any(line.kind in _WRITTEN and line.number not in taken for line in lines)
    is_mention = any(line.kind is Kind.MENTION for find in finds for line in find.content.lines[:1])
    if not has_prose and not is_mention and len(finds) < 2:
        return None
    if not any(line.kind is Kind.FENCE for line in lines) and finds and _is_script(text, lines):
        return None
    return Post(tuple(finds[:MAX_CANDIDATES]), max(0, len(finds) - MAX_CANDIDATES))


def _is_code_alone(lines: Sequence[Line]) -> bool:
    """A stray sentence in the midst of code is a typo, such as a comment without its slashes."""
    kinds = [line.kind for line in lines]
    if {Kind.LOG, Kind.BREAK} & set(kinds) or kinds.count(Kind.FENCE) > 2:
        return False
    around = [Kind.BLANK, *kinds, Kind.BLANK]
    written = [at for at, kind in enumerate(around) if kind in _WRITTEN]
    return len(written) < 2 and all(around[at - 1] is around[at + 1] is Kind.CODE for at in written)


def _is_script(text: str, lines: Sequence[Line]) -> bool:
    """The parser knows better than any guess from single lines, as about its own comments."""
    if any(line.kind is Kind.CODE and "<script" in line.text for line in lines):
        return False
    try:
        parse(text)
    except InvalidInputError:
        return False
    return True


def _finds(thread: Sequence[Sequence[Line]]) -> Iterator[Find]:
    read = [_read(comment) for comment in thread]
    # What the opening says holds for the thread, as does a reply that brings nothing of its own.
    general = Setup()
    has_opened = False
    for contents, setup in read:
        if not has_opened:
            general = general.filled_from(setup)
        elif not contents:
            general = general.filled_from(Setup(setup.release))
        has_opened = has_opened or any(not _is_mention(content) for content in contents)
    for index, (contents, own) in enumerate(read):
        setup = own.filled_from(general)
        for content in contents:
            loaded = loaded_release(content.text)
            yield Find(content, index, replace(setup, release=loaded or setup.release))


def _read(comment: Sequence[Line]) -> tuple[list[Snippet | Excerpt], Setup]:
    pieces = pieces_in(comment)
    in_pieces = {line.number for piece in pieces for line in piece.lines}
    contents: list[Snippet | Excerpt] = [*(joined(pieces) or inline_snippets(comment))]
    contents += excerpts_in(comment, in_pieces)
    solid = [content for content in contents if not _is_mention(content)]
    return solid or contents, setup_in([line for line in comment if line.number not in in_pieces])


def _is_mention(content: Snippet | Excerpt) -> bool:
    return isinstance(content, Excerpt) and content.is_mention and not content.is_telling


def _distinct(finds: Iterator[Find]) -> Iterator[Find]:
    """Replies quote what they answer."""
    seen = set()
    for find in finds:
        if (words := " ".join(find.content.text.split())) not in seen:
            seen.add(words)
            yield find
