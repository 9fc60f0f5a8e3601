"""The code within pasted text. What surrounds it is blanked, so that positions stay true."""

import bisect
import re

from playground.core.errors import InvalidInputError, NotAScriptError, PastLimitError, Position
from playground.core.limits import MAX_SCRIPT_BYTES

_FENCE = re.compile(r"^[ \t]*(?:`{3,}|~{3,})[ \t]*([\w+-]*)[ \t]*$", re.MULTILINE)
_INLINE_FENCE = re.compile(r"\A(\s*+`++)([^`]++)(`++\s*+)\Z")
_SCRIPT_ELEMENT = re.compile(
    r"<!--.*?(?:-->|\Z)|<script\b(?P<attributes>[^<>]*)>(?P<code>.*?)(?:</script\s*>|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_ATTRIBUTE = re.compile(r"""\s([\w-]++)\s*+=\s*+["'‘“]?([^\s"'’”]*+)""")
_RUNNING_TYPES = re.compile(r"|module|(text|application)/(java|ecma|type)script|text/babel")
# The address of tf.js, or of a library elsewhere, which the script then is seen not to use.
_LIBRARY = re.compile(r"//|\btf|tensorflow")
_ON_LOAD = re.compile(r"<\w[^<>]*?\sonload\s*=", re.IGNORECASE)
_STARTS_WITH_TAG = re.compile(r"\s*<[a-z!]", re.IGNORECASE)
_CODE_LINE = re.compile(
    r"^[ \t]*+(?:(?:const|let|var) +(?:[\[{]|[\w$]+ *[=;:])|await +[\w$]+[.(]|[\w$]+ *="
    r"|(?:async +)?function\b.*\(|import .*['\"]|\(async\b|[\w$]+(?:\.[\w$]+)*\()",
    re.MULTILINE,
)
_LANGUAGES = {"js", "javascript", "jsx", "mjs", "node", "ts", "typescript", "html", "py", "python"}


class Source:
    def __init__(self, text: str) -> None:
        text = without_markdown(text)
        self.is_page = bool(_STARTS_WITH_TAG.match(text))
        self.code = _without_html(text)
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", self.code))]

    def position(self, offset: int) -> Position:
        line = bisect.bisect_right(self._line_starts, offset)
        return Position(line, offset - self._line_starts[line - 1] + 1)

    def error(
        self, message: str, offset: int, kind: type[InvalidInputError] = InvalidInputError
    ) -> InvalidInputError:
        return kind(message, self.position(offset))


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def without_markdown(text: str) -> str:
    """Drop fences, and the prose and output between them. Code is kept wherever it stands."""
    if len(text.encode(errors="replace")) > MAX_SCRIPT_BYTES:
        raise PastLimitError(
            f"The script is larger than the limit of {MAX_SCRIPT_BYTES // 2**20} MB.",
            Position(1, 1),
        )
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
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
    pieces, start, has_module = [], 0, False
    if _ON_LOAD.search(text):
        raise NotAScriptError("The page runs code when it has loaded.", Position(1, 1))
    for element in _SCRIPT_ELEMENT.finditer(text):
        attributes = dict(_ATTRIBUTE.findall((element["attributes"] or "").lower()))
        kind, address = attributes.get("type", ""), attributes.get("src")
        if element["code"] is None or not _RUNNING_TYPES.fullmatch(kind):
            pieces.append(_blank(text[start : element.end()]))
        elif address is not None and element.end("code") < element.end():
            if not _LIBRARY.search(address):
                raise NotAScriptError("The page loads a script of its own.", Position(1, 1))
            pieces.append(_blank(text[start : element.end()]))
        elif has_module:
            raise NotAScriptError("A module runs after the scripts below it.", Position(1, 1))
        else:
            has_module = kind == "module"
            # The closing tag ends the last statement.
            closing = text[element.end("code") : element.end()]
            before = _blank(text[start : element.start("code")])
            pieces += [before, element["code"], closing and ";" + _blank(closing[1:])]
        start = element.end()
    # A bare snippet often follows the tag that loads tf.js.
    rest = text[start:]
    is_code = _CODE_LINE.search(rest) and not _STARTS_WITH_TAG.match(rest)
    return "".join([*pieces, rest if is_code else _blank(rest)])
