"""The values of number, string and numeric array literals."""

import math
import re
from typing import Any

DECIMAL = r"(?:\d++\.?+\d*+|\.\d++)(?:[eE][+-]?+\d++)?+"
_ITEM = rf"[+-]?+(?:{DECIMAL}|NaN|Infinity)"
_ROW = re.compile(rf"\[\s*+({_ITEM}(?:\s*+,\s*+{_ITEM})*+)\s*+,?+\s*+\]", re.ASCII)
_BEFORE_ROWS = re.compile(r"\[\s*+(?=\[)")
_AFTER_ROW = re.compile(r"\s*+(?:,?+\s*+(\])|,\s*+)")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


def number(value: float) -> int | float:
    """A JavaScript number as Python holds it: an int where that loses nothing."""
    if value.is_integer() and abs(value) <= 2**53 and (value or math.copysign(1, value) > 0):
        return int(value)
    return value


def parse_number(text: str) -> int | float:
    text = text.replace("_", "")
    if text[:2].lower() in ("0x", "0o", "0b"):
        whole = int(text, 0)
        return number(float(whole)) if whole.bit_length() < 1024 else math.inf
    return number(float(text))


def unescape(text: str) -> str:
    def replace(match: re.Match[str]) -> str:
        if not (digits := match[1] or match[2]):
            return _ESCAPED.get(match[3], match[3])
        code = int(digits, 16)
        # Half of a surrogate pair could not be encoded later.
        return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code)

    return _ESCAPE.sub(replace, text)


def scan_numbers(code: str, start: int, depth: int) -> tuple[list[Any], int] | None:
    """An array of only numbers, at most `depth` deep, and where it ends.

    Pasted data can run to a million numbers, far too many to parse as a token each.
    """
    if depth < 1:
        return None
    if row := _ROW.match(code, start):
        return [number(float(item)) for item in row[1].split(",")], row.end()
    rows = []
    gap = _BEFORE_ROWS.match(code, start)
    while gap and (inner := scan_numbers(code, gap.end(), depth - 1)):
        rows.append(inner[0])
        gap = _AFTER_ROW.match(code, inner[1])
        if gap and gap[1]:
            return rows, gap.end()
    return None
