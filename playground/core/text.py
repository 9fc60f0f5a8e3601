"""Text and JSON as people save and paste them."""

import json
import logging
import re
import warnings
from typing import Any

from playground.core.errors import InvalidInputError

# It would remark on every file that turns out to be no text.
logging.getLogger("bs4").setLevel(logging.ERROR)

_COMMENT = re.compile(r"^[ \t]*(//|#[ \t]).*|\A\s*/\*(?s:.*?)\*/", re.MULTILINE)
_MARKDOWN_LINK = re.compile(r"\[[^]\n]*\]\((\S+)\)\.?")


def decode_text(data: bytes) -> str:
    """Text as editors and shells save it: UTF-8, marked UTF-16 or UTF-32, else Windows-1252."""
    # Imported here, to keep it out of the page's start. It warns of a CSS engine that we leave out.
    with warnings.catch_warnings(action="ignore"):
        from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    # A console log has a few: Chrome ends each of the driver's logs with one.
    if text.count("\0") > max(1, len(text) // 200):
        raise InvalidInputError(
            "This is not a text file. Give a script, a link, a saved repro, a log or a shader."
        )
    return text.replace("\0", "")


def unfenced(text: str) -> str:
    """Data without what people put around it: comments, a code fence or a Markdown link."""
    bare = _COMMENT.sub("", text).strip()
    if bare.startswith("```") and bare.endswith("```"):
        return bare.partition("\n")[2].rstrip("`")
    return link[1] if (link := _MARKDOWN_LINK.fullmatch(bare)) else bare


def parse_json(text: str | bytes, subject: str) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not JSON")

    try:
        return json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{subject} is cut off or damaged: {error}.") from None
