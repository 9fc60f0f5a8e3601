"""Finds the shaders in a console dump, numbered or bare."""

import functools
import itertools
import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from playground.glsl import driver_log
from playground.glsl.reader import Glsl
from playground.sources.logs.console import FENCE

_NUMBERED = re.compile(
    r"\s*+(?:> ?)?(?P<entry>(?P<number>[1-9]\d{0,4})(?:(?::|\s*+\|)\s*+|\s++|$))"
)
_CODE = re.compile(r"[;{}]\s*+(?://.*|/\*.*)?$|^\s*+#\s*(?:version|define|if|endif|extension)")
OPENING = re.compile(
    r"\s*+(?:#\s*(?:version|define|if|extension|pragma)|layout\s*\(|struct\s+\w+\s*(?:\{|$)"
    r"|(?:precision|uniform|varying|attribute|in|out|flat)\s[\w\s,\[\]]+(?:;|$)"
    r"|(?:(?:const|highp|mediump|lowp)\s+)*(?:void|bool|u?int|float|[biu]?vec\d|mat\d)\s+\w+\s*[=(;[])"
)
_NEW_SHADER = re.compile(r"\s*(?:#\s*version|precision\s+\w+\s+float)")
_CHATTER = re.compile(
    r"\s*+(?:at [\w.<$/(]|Uncaught |Unhandled |\w{0,20}Error: |ERROR: |WARNING: |WebGL: |\[\.?WebGL"
    r"|Couldn.t parse|Fail(?:ed)? to |\w+ shader compilation failed|\S{0,200} ?@(?: |$|\S+:\d))"
)
# No GLSL has quotes, method calls, these words, or an object's keys.
_FOREIGN = re.compile(
    r"""["'`]|=>|===|(?:^|\{)\s*+(?!default)[A-Za-z_]\w*+:|\.(?!length)[A-Za-z]\w*+\("""
    r"|^\s*+(?:(?:const|let|var)\s++(?:\w++\s*+=|[\[{])|(?:async|await|function|import)\b)"
)
_MAIN = re.compile(r"\bvoid\s+main\s*\(")
# So many lines of a bare shader may start with numbers that count up, and yet be code.
_MOST_CHANCE_NUMBERS = 8


@dataclass(frozen=True)
class Listing:
    """A shader's lines by their own numbers. Some may be missing."""

    lines: Mapping[int, str]
    # Copied from a console, so it may have been cut short; else it is the user's whole file.
    is_excerpt: bool

    @functools.cached_property
    def source(self) -> str:
        """With a blank for each missing line."""
        return "\n".join(self.lines.get(number, "") for number in range(1, max(self.lines) + 1))

    @functools.cached_property
    def glsl(self) -> Glsl:
        return Glsl(self.source)

    @property
    def missing(self) -> list[int]:
        return [number for number in range(1, max(self.lines)) if number not in self.lines]

    @property
    def is_vertex(self) -> bool:
        return "gl_Position" in self.glsl.names

    @property
    def is_cut_short(self) -> bool:
        main = self.glsl.function("main")
        tail = self.glsl.code[main.name.end :] if main else "{"
        return self.is_excerpt and (tail.count("{") > tail.count("}") or "}" not in tail)

    @property
    def webgl(self) -> int:
        glsl = self.glsl
        if 1 in self.lines:
            return glsl.webgl
        is_modern = {"outputColor", "texelFetch"} & {*glsl.names} or "texture" in glsl.references
        return 2 if is_modern or glsl.globals("in", "out") else 1


def find_listings(lines: Sequence[str]) -> list[Listing]:
    """The distinct shaders, the one most worth examining first."""
    found = [*_numbered(lines), *_bare([line for line in lines if not _is_listed(line)])]
    if any(listing.glsl.function("main") for listing in found):
        found = [listing for listing in found if listing.glsl.function("main")]
    distinct: dict[str, Listing] = {}
    for listing in found:
        distinct.setdefault(" ".join(listing.source.split()), listing)
    return sorted(distinct.values(), key=lambda listing: (listing.is_vertex, listing.is_cut_short))


def _is_listed(line: str) -> bool:
    """Bare code can start with a number too, where an expression runs over several lines."""
    match = _NUMBERED.match(line)
    return bool(match and not line.startswith("  ") and OPENING.match(line, match.end()))


def _numbered(lines: Sequence[str]) -> list[Listing]:
    """Numbers that count up make a run, whatever was dropped between them."""
    runs: list[dict[int, re.Match[str]]] = []
    awaiting: dict[int, dict[int, re.Match[str]]] = {}
    for match in _without_strays(list(filter(None, map(_NUMBERED.match, lines)))):
        number = int(match["number"])
        run = awaiting.pop(number, None)
        if run is None:
            runs.append(run := {})
        run[number] = match
        awaiting[number + 1] = run
    merged: list[dict[int, re.Match[str]]] = []
    for run in runs:
        code = [_text(match) for match in run.values() if _CODE.search(_text(match))]
        # Bundlers number the JavaScript around an error just as tf.js numbers a shader.
        if not code or (any(map(_is_foreign, code)) and not any(map(OPENING.match, code))):
            continue
        if merged and all(_text(merged[-1].get(n, m)) == _text(m) for n, m in run.items()):
            merged[-1] |= run
        else:
            merged.append(run)
    is_bare = any(_MAIN.search(line) and not _NUMBERED.match(line) for line in lines)
    return [_unnumbered(run) for run in merged if not is_bare or len(run) > _MOST_CHANCE_NUMBERS]


def _without_strays(matches: Sequence[re.Match[str]]) -> Iterator[re.Match[str]]:
    """An app's own output may start with a number too, but not in step with its neighbours."""
    numbers = [0, *(int(match["number"]) for match in matches), 0]
    for match, before, number, after in zip(
        matches, numbers, numbers[1:], numbers[2:], strict=False
    ):
        is_in_step = before + 1 == number == after - 1
        text = _text(match)
        may_be_code = not text or bool(re.search(r"[(),=]|//|/\*", text) or OPENING.match(text))
        is_rival = number in (before, after)
        if is_in_step or _is_glsl(text) or (may_be_code and not is_rival and not _is_foreign(text)):
            yield match


@functools.lru_cache(maxsize=2048)
def _is_foreign(line: str) -> bool:
    return bool(_FOREIGN.search(Glsl(line).code))


def _text(match: re.Match[str]) -> str:
    return match.string[match.end() :]


def _unnumbered(run: Mapping[int, re.Match[str]]) -> Listing:
    margin = min(len(match["entry"]) for match in run.values() if _text(match))
    lines = {n: (" " * (len(m["entry"]) - margin) + _text(m)).rstrip() for n, m in run.items()}
    return Listing(lines, is_excerpt=True)


def _bare(lines: Sequence[str]) -> Iterator[Listing]:
    is_log = any(_CHATTER.match(line) for line in lines)
    # A log has blank lines of its own, so only the driver can tell that they are the shader's.
    starts_late = any(entry.is_late_version for entry in driver_log.parse("\n".join(lines)))
    for block in _blocks(lines):
        code = _without_prose(block)
        if is_log and "".join(code).lstrip().startswith("#version"):
            code = list(itertools.dropwhile(operator.not_, code))
            code = ["", *code] if starts_late else code
        is_headless = is_log and not any(_NEW_SHADER.match(line) for line in code)
        if code:
            # A headless shader's lines have no known numbers; two are kept free for a preamble.
            yield Listing(dict(enumerate(code, 3 if is_headless else 1)), is_excerpt=is_log)


def _without_prose(block: Sequence[str]) -> list[str]:
    """Keeps what the shader's own numbering counts: comments, blank lines and mistyped code."""
    code = Glsl("\n".join(block)).code.split("\n")
    start = next((index for index, line in enumerate(code) if OPENING.match(line)), None)
    if start is None:
        return []
    while start and (not code[start - 1].strip() or _is_glsl(code[start - 1])):
        start -= 1
    code = code[: start + _until_foreign(code[start:])]
    is_open = sum(line.count("{") - line.count("}") for line in code[start:]) > 0
    ends = [i + 1 for i, line in enumerate(code) if _CODE.search(line) or (is_open and line)]
    return list(block[start : max(ends, default=0)])


def _is_glsl(line: str) -> bool:
    return bool(_CODE.search(line)) and not _is_foreign(line)


def _until_foreign(code: Sequence[str]) -> int:
    """After `main`, a shader goes on only with more declarations."""
    depth, has_main, is_over = 0, False, False
    for index, line in enumerate(code):
        if not line.strip():
            continue
        if is_over and not OPENING.match(line) and not line.lstrip().startswith(("#", "}")):
            return index
        has_main = has_main or bool(_MAIN.search(line))
        depth += line.count("{") - line.count("}")
        is_over = has_main and depth <= 0 and "}" in line
    return len(code)


def _blocks(lines: Sequence[str]) -> Iterator[list[str]]:
    """Stretches that hold one shader at most, with the log's messages taken out."""
    block: list[str] = []
    has_begun = has_main = False
    depth = 0
    for line in lines:
        is_chatter = bool(_CHATTER.match(line))
        is_done = has_main and depth <= 0
        ends = is_chatter and (is_done or not has_begun)
        if line == FENCE or ends or (is_done and _NEW_SHADER.match(line)):
            yield block
            block, has_begun, has_main, depth = [], False, False, 0
        if line != FENCE and not is_chatter:
            block.append(line)
            has_begun = has_begun or bool(OPENING.match(line))
            has_main = has_main or bool(_MAIN.search(line))
            depth += has_begun * (line.count("{") - line.count("}"))
    yield block
