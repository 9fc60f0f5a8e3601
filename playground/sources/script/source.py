"""The code within pasted text. What surrounds it is blanked, so that positions stay true."""

import bisect
import re

from playground.core.errors import InvalidInputError, PastLimitError, Position
from playground.core.limits import MAX_SCRIPT_BYTES

_FENCE = re.compile(r"^[ \t]*(?:`{3,}|~{3,})[ \t]*([\w+-]*)[ \t]*$", re.MULTILINE)
_INLINE_FENCE = re.compile(r"\A(\s*+`++)([^`]++)(`++\s*+)\Z")
_SCRIPT_ELEMENT = re.compile(r"<script\b[^<>]*>(.*?)(?:</script\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_STARTS_WITH_TAG = re.compile(r"\s*<[a-z!]", re.IGNORECASE)
_CODE_LINE = re.compile(
    r"^[ \t]*+(?:(?:const|let|var) +(?:[\[{]|[\w$]+ *[=;:])|await +[\w$]+[.(]|[\w$]+ *="
    r"|(?:async +)?function\b.*\(|import .*['\"]|\(async\b|[\w$]+(?:\.[\w$]+)*\()",
    re.MULTILINE,
)
_LANGUAGES = {"js", "javascript", "jsx", "mjs", "node", "ts", "typescript", "html", "py", "python"}


class Source:
    def __init__(self, text: str) -> None:
        if len(text.encode(errors="replace")) > MAX_SCRIPT_BYTES:
            raise PastLimitError(
                f"The script is larger than the limit of {MAX_SCRIPT_BYTES // 2**20} MB.",
                Position(1, 1),
            )
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.code = _without_html(_without_markdown(text))
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def position(self, offset: int) -> Position:
        line = bisect.bisect_right(self._line_starts, offset)
        return Position(line, offset - self._line_starts[line - 1] + 1)

    def error(
        self, message: str, offset: int, kind: type[InvalidInputError] = InvalidInputError
    ) -> InvalidInputError:
        return kind(message, self.position(offset))


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def _without_markdown(text: str) -> str:
    """Drop fences, and the prose and output between them. Code is kept wherever it stands."""
    fences = list(_FENCE.finditer(text))
    if not fences:
        inline = _INLINE_FENCE.match(text)
        return _blank(inline[1]) + inline[2] + _blank(inline[3]) if inline else text
    pieces, start, language = [], 0, ""
    for index, fence in enumerate([*fences, None]):
        piece = text[start : fence.start() if fence else None]
        is_code = language in _LANGUAGES or (
            not language and (_CODE_LINE.search(piece) or (index % 2 and "tf." in piece))
        )
        pieces.append(piece if is_code else _blank(piece))
        if fence:
            pieces.append(_blank(fence[0]))
            start, language = fence.end(), fence[1].lower()
    return "".join(pieces)


def _without_html(text: str) -> str:
    if not _STARTS_WITH_TAG.match(text):
        return text
    pieces, start = [], 0
    for element in _SCRIPT_ELEMENT.finditer(text):
        pieces += [_blank(text[start : element.start(1)]), element[1]]
        # The closing tag ends the last statement.
        closing = text[element.end(1) : element.end()]
        pieces.append(closing and ";" + _blank(closing[1:]))
        start = element.end()
    # A bare snippet often follows the tag that loads tf.js.
    rest = text[start:]
    is_code = _CODE_LINE.search(rest) and not _STARTS_WITH_TAG.match(rest)
    return "".join([*pieces, rest if is_code else _blank(rest)])
