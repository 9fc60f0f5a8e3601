"""What each line of a post is.

Markdown is no guide by itself: text copied from a page has lost its fences, and people leave
them out or put them in the wrong places. So lines are told by their content, and a fence only
keeps its two sides apart.
"""

import enum
import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from playground.sources.logs.evidence import THROWN, logged_lines
from playground.sources.logs.javascript import bare_code
from playground.sources.logs.listing import OPENING


class Kind(enum.Enum):
    BLANK = enum.auto()
    FENCE = enum.auto()
    # Where the next comment of a thread begins.
    BREAK = enum.auto()
    CODE = enum.auto()
    LOG = enum.auto()
    # What a person wrote; and that, with an error's words in it.
    PROSE = enum.auto()
    MENTION = enum.auto()
    # Words that a person or a program may have written.
    WORDS = enum.auto()
    OTHER = enum.auto()


@dataclass(frozen=True)
class Line:
    number: int
    # With spaces for the marks of a quotation, so that columns stay true.
    text: str
    kind: Kind = Kind.OTHER
    is_fenced: bool = False
    # Of CODE: without its strings and comments.
    code: str = ""


_QUOTE = re.compile(r"^ {0,3}(?:> {0,3})*>(?![=>])")
# What a console prints below each statement that is typed into it.
_ANSWER = re.compile(r"<[·.-]?\s")
_FENCE = re.compile(r"\s*+(?:[-*] )?(?:`{3,}+|~{3,}+)[ \t]*+[\w+-]*+\s*+$")
_OPENS = re.compile(r"\s*+(?:`{3,}+(?:(?:js|javascript|ts) )?|<pre\b[^<>]*+>(?:<code[^<>]*+>)?)")
_CLOSES = re.compile(r"(?:(?<!`)`{3,}+|(?:</code>)?</pre>)\s*+$")
_TICKED = re.compile(r"\s*+`(?=(?:const|let|var|import|async|function|await) |tf\.|<script)")
_BREAK = re.compile(
    r"""\s*+(?:
        (?:-{3,}+|_{3,}+|\*{3,}+)(?:\s*+(?:Original|Forwarded)\ [Mm]essage\s*+-*+)?\s*+$
      | \W{0,6}(?:Reply|Comment|Answer)(?:\ \#?\d+|\ (?:by|from)\ \S+)?\**(?::|\s*+$)
      | \W{0,6}(?:\S+\ ){0,3}(?:commented|replied|answered)\b(?:\W*+$|\ (?:on\ |last\ |yesterday)
          |.{0,30}\d)
      | \S+\ ·\ comment\ ·
      | (?:On\ .{6,200}\ |\S{0,80}>\ )?wrote:\s*+$
      | From:\ .{0,200}@
    )""",
    re.VERBOSE,
)
_TAG = re.compile(
    r"\s*+<(?:!doctype|/?(?:html|head|body|script|canvas|video|div|meta|link|style|title|input"
    r"|button|h1|p|img(?! width| alt))\b)",
    re.IGNORECASE,
)
_SCRIPT_TAG = re.compile(r"<(/?)script\b[^<>]*+>", re.IGNORECASE)
_PERSONAL = re.compile(
    r"^\s*+(?:##+ |\*\*|!\[|<(?:!--|details|summary|em|img)|[-*] (?!While )\W{0,4}[A-Z])"
    r"|\bI(?:['’]\w+| [a-z]++(?!:))|\b(?:[Mm]y|[Mm]ine|me|[Ww]e|[Oo]ur|[Aa]nyone|[Tt]hanks?|Hi"
    r"|Hello|throws|prints|says|gives|getting|happens|works|worked|Android|iPhone|iPad|Galaxy"
    r"|Pixel \d)\b"
    r"|(?i:t(?:f|ensorflow)\.?js[ :v]++(?:version|\d))|^\s*+[A-Z][^=;(){}]*+(?<=[:?：？])$"
)
_WORD = r"[^\W\d_][\w'’/-]*+"
_WORDS = re.compile(
    rf"""\s*+(?:[-*]\ |\d+[.)]\ )?\W{{0,3}}(?:
        (?:{_WORD}(?:\.\w+)*+[,:.]?\ ){{2}}[^\W_]
      | {_WORD}:?(?:\ [\w.]++)++[!.?]?$
      | [A-Z][a-z]++[!.,]$
      | Tensor$
      | [^\x00-\u2fff]{{4}}
    )""",
    re.VERBOSE,
)
_STATEMENT_LIKE = re.compile(
    r"^\s*+(?:const|let|var|await|async|return|import|from|export|new|else|function|class|def|\#)\b"
    r"|^\s*+[\w$ ]++=|[;{}]\s*+(?://.*)?$|^\s*+# "
)
# Prose is told by how it starts.
_START = 600


def read_lines(text: str) -> list[Line]:
    """Fences that share a line with code get a Line of their own, with that line's number."""
    lines: list[Line] = []
    stretch: list[Line] = []
    for line in _with_fences(re.split(r"\r{0,3}\n|\r", text.removeprefix("\ufeff"))):
        if line.kind is Kind.FENCE:
            lines += [*_with_code(stretch), line]
            stretch = []
        else:
            stretch.append(line)
    lines += _with_code(stretch)
    logged = logged_lines([line.text if line.kind is Kind.OTHER else "" for line in lines])
    return [
        replace(line, kind=_kind(line, index in logged)) if line.kind is Kind.OTHER else line
        for index, line in enumerate(lines)
    ]


def _with_fences(texts: Sequence[str]) -> Iterator[Line]:
    is_fenced = is_ticked = is_escaped = False
    for number, quoted in enumerate(texts, 1):
        text = _QUOTE.sub(lambda marks: " " * len(marks[0]), quoted)
        if _ANSWER.match(text) and number > 1 and texts[number - 2].startswith("> "):
            text = ""
        fence = Line(number, "", Kind.FENCE)
        if _FENCE.match(text):
            is_fenced, is_ticked, is_escaped = not is_fenced, False, False
            yield fence
            continue
        # People put single backticks around many lines of code too.
        is_alone = text.count("`") == 1 or (text.count("`") == 2 and text.rstrip().endswith("`"))
        tick = (
            _TICKED.match(text) if is_alone and not is_fenced and _starts(texts, number) else None
        )
        if opening := tick or (None if is_fenced else _OPENS.match(text)):
            is_fenced, is_ticked, is_escaped = True, bool(tick), "<" in opening[0]
            text = " " * opening.end() + text[opening.end() :]
            yield fence
        closing = is_fenced and _CLOSES.search(text, max(0, len(text) - _START))
        if is_ticked and text.count("`") % 2 and text.rstrip().endswith("`"):
            closing = re.search(r"`\s*+$", text)
        text = text[: closing.start()] if closing else text
        yield Line(number, html.unescape(text) if is_escaped else text, is_fenced=is_fenced)
        if closing:
            is_fenced = is_ticked = is_escaped = False
            yield fence


def _starts(texts: Sequence[str], number: int) -> bool:
    """Whether no statement runs on into this line, as into a template string."""
    return number == 1 or not texts[number - 2].rstrip().endswith(("=", "(", ",", "+", "["))


def _with_code(stretch: Sequence[Line]) -> Iterator[Line]:
    page = _page([line.text for line in stretch])
    texts = [
        _SCRIPT_TAG.sub("", line.text) if i in page else line.text for i, line in enumerate(stretch)
    ]
    shader_depth = 0
    for index, (line, code) in enumerate(zip(stretch, bare_code(texts), strict=True)):
        is_shader = code is None and OPENING.match(line.text) and line.text.rstrip()[-1] in ";{})"
        if index in page:
            yield replace(line, kind=Kind.CODE, code=code or "")
        elif not line.text.strip():
            yield replace(line, kind=Kind.BLANK)
        elif is_shader or (shader_depth and code is not None and "tf." not in code):
            shader_depth = max(0, shader_depth + line.text.count("{") - line.text.count("}"))
            yield replace(line, kind=Kind.LOG)
        elif code is not None:
            shader_depth = 0
            yield replace(line, kind=Kind.CODE, code=code)
        else:
            shader_depth = max(0, shader_depth - line.text.count("}"))
            yield line


def _page(texts: Sequence[str]) -> range:
    """The lines of an HTML page with a script, or of its fragment."""
    scripts = [
        (index, tag) for index, text in enumerate(texts) for tag in _SCRIPT_TAG.finditer(text)
    ]
    tags = [index for index, text in enumerate(texts) if _TAG.match(text)]
    if not scripts or not tags or tags[0] > scripts[-1][0]:
        return range(0)
    last, tag = scripts[-1]
    return range(tags[0], max(last, tags[-1]) + 1 if tag[1] else len(texts))


def _kind(line: Line, is_logged: bool) -> Kind:
    text = line.text[:_START].rstrip()
    if line.is_fenced or text.lstrip()[:1] in "[{" or re.match(r"\s*+\d+(?:\s|$)", text):
        return Kind.LOG if is_logged else Kind.OTHER
    if _BREAK.match(text):
        return Kind.BREAK
    is_statement = _STATEMENT_LIKE.search(text)
    is_personal = not is_statement and _PERSONAL.search(text)
    if is_logged:
        return Kind.MENTION if is_personal and not THROWN.match(text) else Kind.LOG
    if is_personal:
        return Kind.PROSE
    return Kind.WORDS if not is_statement and _WORDS.match(text) else Kind.OTHER


def comments(lines: Sequence[Line]) -> list[list[Line]]:
    """A line such as "Reply: it fails for me too" both breaks the thread and says something."""
    found: list[list[Line]] = [[]]
    said = logged_lines([line.text if line.kind is Kind.BREAK else "" for line in lines])
    for index, line in enumerate(lines):
        if line.kind is Kind.BREAK:
            found.append([replace(line, kind=Kind.MENTION if index in said else Kind.PROSE)])
        else:
            found[-1].append(line)
    return found
