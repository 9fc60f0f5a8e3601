"""Takes off what consoles, terminals and Markdown put around a message."""

import functools
import html
import re

from playground.glsl import driver_log

_ESCAPES = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\ufeff]")
_SPACES = str.maketrans(dict.fromkeys("\u00a0\u2007\u202f\u3000", " "))
# Such as tf.min.js:17, https://host/tfjs@3.7.0:17:4, VM52:1 and (index):8.
_PLACE = (
    r"(?:[^\s;]{0,300}?(?:\.(?:[cm]?[jt]sx?|html?|vue)(?:\?\S{0,200}?)?|@[\w.-]{1,30}|\(index\))"
    r"|[A-Za-z][\w/-]{2,60}):\d+(?::\d+)?"
)
_PREFIX = re.compile(
    r"""^(?:
        \s{0,8}(?:\d{4}-)?(?:\d\d-\d\d[ T])?\d\d:\d\d:\d\d[.,]\d+(?:\s+\d+\s+\d+\s[A-Z]\s\w+\s*:)?
      | \s{0,8}\[(?:Log|Error|Warning|Info|Debug)\]
      | \s?(?:LOG|WARN)\s
      | [IWE]/\w+(?:\(\s*\d+\))?:
      | \[[\w:./]{0,60}CONSOLE[:(]\d+\)?\]\s"?
      | \s{0,8}"""
    + _PLACE
    + r"""(?=\s|$)
      | %c
    )\ ?""",
    re.VERBOSE,
)
_SUFFIX = re.compile(
    rf"""(?:
        \s{_PLACE}
      | \s\([^\s()]{{1,200}},\ line\ \d+(?:,\ x\d+)?\)
      | ",\ source:\ \S*\ \(\d+\)
      | \sborder:1px\ solid\ red;.*
    )\s*$""",
    re.VERBOSE,
)
# Such as logcat's, then Chromium's, a time and a place.
_MOST_PREFIXES = 4
# The longest suffix worth looking for.
_TAIL = 400
_QUOTE = re.compile(r"^ {0,3}(?:> ?)+")
_FENCE = re.compile(r"^\s*(?:```+|~~~+)[\w-]*\s*$")
FENCE = "```"
# A message that a copy ran into the end of a numbered line.
_RUN_ON = re.compile(
    rf"^(\d+\s[^\n]{{0,400}}?[;{{}}\s])\s?((?:{_PLACE} )?"
    r"(?:ERROR: \d+:\d+:|\w+ shader compilation failed|Uncaught ))",
    re.MULTILINE,
)


def clean_lines(text: str) -> list[str]:
    """Every Markdown fence becomes FENCE."""
    # From a mail or a web page's source.
    if "&lt;" in text and " < " not in text:
        text = html.unescape(text)
    text = _RUN_ON.sub(r"\1\n\2", _ESCAPES.sub("", text).translate(_SPACES))
    lines = re.split(r"\r{0,3}\n|\r", driver_log.unbroken(text))
    # A lone ">" at the start of a line is an operator.
    if sum(bool(_QUOTE.match(line)) for line in lines) * 3 > len(lines):
        lines = [_QUOTE.sub("", line) for line in lines]
    return [FENCE if _FENCE.match(line) else _unwrapped(line) for line in lines]


def cleaned(line: str) -> str:
    """One line by itself."""
    return _unwrapped(_QUOTE.sub("", _ESCAPES.sub("", line).translate(_SPACES)))


# A long log is the same shader many times.
@functools.lru_cache(maxsize=2048)
def _unwrapped(line: str) -> str:
    line = line.rstrip().removeprefix(FENCE).removesuffix(FENCE)
    for _ in range(_MOST_PREFIXES):
        line = _PREFIX.sub("", line)
    if line[-1:].isdigit() or line.endswith(")"):
        line = _without_suffix(line)
    return line.rstrip()


def _without_suffix(line: str) -> str:
    suffix = _SUFFIX.search(line, max(0, len(line) - _TAIL))
    # In `a ? low:1`, the end of the line is code.
    if not suffix or line[: suffix.start()].endswith("?"):
        return line
    return line[: suffix.start()]
