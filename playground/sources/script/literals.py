"""The values of number, string and numeric array literals."""

import math
import re
from decimal import Decimal
from typing import Any

DECIMAL = r"(?:\d++\.?+\d*+|\.\d++)(?:[eE][+-]?+\d++)?+"
_OCTAL = re.compile(r"0[0-7]+")
# A leading zero may mean octal, which is left to `parse_number`.
_ITEM = rf"[+-]?+(?:(?!0\d){DECIMAL}|NaN|Infinity)"
_ROW = re.compile(rf"\[\s*+({_ITEM}(?:\s*+,\s*+{_ITEM})*+)\s*+,?+\s*+\]", re.ASCII)
_BEFORE_ROWS = re.compile(r"\[\s*+(?=\[)")
_AFTER_ROW = re.compile(r"\s*+(?:,?+\s*+(\])|,\s*+)")
_ESCAPE = re.compile(
    r"\\(?:(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|u\{0*(?:10|[0-9a-fA-F])?[0-9a-fA-F]{1,4}\})"
    r"|([0-3][0-7]{2}|[0-7]{1,2})|(.))",
    re.DOTALL,
)
_ESCAPED = {
    "n": "\n",
    "t": "\t",
    "r": "\r",
    "b": "\b",
    "f": "\f",
    "v": "\v",
    **dict.fromkeys("\n\u2028\u2029", ""),
}


def number(value: float) -> int | float:
    """A JavaScript number as Python holds it: an int where that loses nothing."""
    if value.is_integer() and abs(value) <= 2**53 and (value or math.copysign(1, value) > 0):
        return int(value)
    return value


def parse_number(text: str) -> int | float:
    text = text.replace("_", "")
    if _OCTAL.fullmatch(text):
        text = "0o" + text
    if text[:2].lower() in ("0x", "0o", "0b"):
        whole = int(text, 0)
        return number(float(whole)) if whole.bit_length() < 1024 else math.inf
    return number(float(text))


def unescape(text: str) -> str:
    def replace(match: re.Match[str]) -> str:
        if match[1]:
            return chr(int(match[1].strip("xu{}"), 16))
        return chr(int(match[2], 8)) if match[2] else _ESCAPED.get(match[3], match[3])

    # Joins surrogate pairs. Half of one could not be encoded later.
    units = _ESCAPE.sub(replace, text).encode("utf-16", "surrogatepass")
    return units.decode("utf-16", "replace")


def number_text(value: float) -> str:
    """As JavaScript's `String(value)`."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    text = repr(value or 0).removesuffix(".0")
    digits, _, exponent = text.partition("e")
    if not exponent:
        return text
    return f"{Decimal(text):f}" if -7 < int(exponent) < 21 else f"{digits}e{int(exponent):+}"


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
