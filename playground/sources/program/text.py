"""A program's code within what was pasted. The rest is blanked, so that lines stay true."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from html.parser import HTMLParser

from playground.core.errors import Position
from playground.sources.script.source import without_markdown

_STARTS_WITH_TAG = re.compile(r"\s*<[a-z!]", re.IGNORECASE)
_SCRIPT_TYPE = re.compile(r"|module|(text|application)/(java|ecma|type)script", re.IGNORECASE)
_TFJS = re.compile(r"@tensorflow/tfjs(?!-vis)|(^|/)tf(-[\w-]+)?(\.\w+)*\.js")
_EXPECT = re.compile(r"//[ \t]*@expect\b(.*)")
_LOADS_WEBGPU = re.compile(r"^(?![^\S\n]*(//|<!--)).*/tf(js)?-backend-webgpu\b", re.MULTILINE)
_RUNS_SHADER = {
    "webgl": re.compile(r"\b(compileAndRun|runWebGLProgram|dataToGPU|gpgpu|getGPGPUContext)\b"),
    "webgpu": re.compile(r"\brunWebGPUProgram\b"),
}


@dataclass(frozen=True)
class Expectation:
    """`// @expect y expected`."""

    names: tuple[str, ...]
    position: Position


@dataclass(frozen=True)
class ProgramText:
    code: str
    # The page around it, if it came as HTML.
    markup: str = ""
    # The scripts other than tf.js that such a page loads, and we do not.
    libraries: tuple[str, ...] = ()

    @staticmethod
    def of(source: str) -> "ProgramText":
        text = without_markdown(source)
        if not _STARTS_WITH_TAG.match(text):
            return ProgramText(text)
        page = _Page(text)
        return ProgramText(page.code(), text, tuple(page.libraries))

    @cached_property
    def _lines(self) -> list[str]:
        return self.code.split("\n")

    @property
    def backend_of_own_shaders(self) -> str | None:
        return next((name for name, call in _RUNS_SHADER.items() if call.search(self.code)), None)

    @property
    def defaults_to_webgpu(self) -> bool:
        """tf.js prefers that backend wherever its package is loaded."""
        return (
            bool(_LOADS_WEBGPU.search(self.markup or self.code)) and "setBackend" not in self.code
        )

    def position(self, line: int) -> Position:
        """Where the code on that line starts."""
        line = min(max(line, 1), len(self._lines))
        text = self._lines[line - 1]
        return Position(line, len(text) - len(text.lstrip()) + 1 if text.strip() else 1)

    def expectations(self) -> Iterator[Expectation]:
        for number, line in enumerate(self._lines, start=1):
            if match := _EXPECT.search(line):
                yield Expectation(tuple(match[1].split()), Position(number, match.start() + 1))


class _Page(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__(convert_charrefs=False)
        self.libraries: list[str] = []
        self._text = text
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._spans: list[tuple[int, int]] = []
        self._script_start: int | None = None
        self._last_tag_end = 0
        self.feed(text)

    @property
    def _offset(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._last_tag_end = self._offset + len(self.get_starttag_text() or "")
        given = dict(attrs)
        if tag != "script" or not _SCRIPT_TYPE.fullmatch(given.get("type") or ""):
            return
        if not (address := given.get("src")):
            self._script_start = self._last_tag_end
        elif not _TFJS.search(address):
            self.libraries.append(address)

    def handle_endtag(self, tag: str) -> None:
        self._last_tag_end = self._text.find(">", self._offset) + 1
        if self._script_start is not None:
            self._spans.append((self._script_start, self._offset))
            self._script_start = None

    def code(self) -> str:
        spans = self._spans
        # A script may be left open, and a bare snippet often follows the tag that loads tf.js.
        if self._script_start is not None or not spans:
            spans = [*spans, (self._last_tag_end, len(self._text))]
        pieces: list[str] = []
        done = 0
        for start, end in spans:
            gap = re.sub(r"[^\n]", " ", self._text[done:start])
            # One script's last statement must not run on into the next script.
            pieces += [f"{gap[:-1]};" if pieces else gap, self._text[start:end]]
            done = end
        return "".join(pieces)
