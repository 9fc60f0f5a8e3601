"""Telling what a user's file holds, by its content."""

import codecs
import re

from playground.core.errors import InvalidInputError
from playground.core.graph import Array
from playground.core.repro import Repro
from playground.formats.link import decode_link, is_link
from playground.formats.saved import load_inputs, load_repro

# UTF-32 first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SMALLEST_TFJS_BUILD = 100_000
_COMMENT = re.compile(r"^[ \t]*(//|#[ \t]).*|\A\s*/\*(?s:.*?)\*/", re.MULTILINE)
_MARKDOWN_LINK = re.compile(r"\[[^]\n]*\]\((\S+)\)\.?")
_JSON_OBJECT = re.compile(r'\s*\{\s*"')
_REPRO_KEY = re.compile(r'"source"\s*:|"format"\s*:\s*"webgl-')


def decode_text(data: bytes) -> str:
    """Text as editors and shells save it: UTF-8, marked UTF-16 or UTF-32, else Windows-1252."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252" if encoding == "utf-8-sig" else encoding, errors="replace")
    # A console log has a few: Chrome ends each of the driver's logs with one.
    if text.count("\0") > max(1, len(text) // 200):
        raise InvalidInputError(
            "This is not a text file. Give a script, a link, a saved repro, a log or a shader."
        )
    return text.replace("\0", "")


def is_tfjs_build(text: str) -> bool:
    return len(text) > _SMALLEST_TFJS_BUILD and "registerBackend" in text


def read_repro(text: str) -> Repro:
    """A link or a saved repro is unpacked. Any other text is the source of a new repro."""
    bare = unfenced(text)
    if is_link(bare):
        return decode_link(bare)
    return load_repro(bare) if _is_saved(bare) else Repro(text)


def read_inputs(text: str) -> dict[str, Array]:
    """The tensors that come with the repro of `read_repro`."""
    bare = unfenced(text)
    return load_inputs(bare) if _is_saved(bare) else {}


def unfenced(text: str) -> str:
    """Data without what people put around it: comments, a code fence or a Markdown link."""
    bare = _COMMENT.sub("", text).strip()
    if bare.startswith("```") and bare.endswith("```"):
        return bare.partition("\n")[2].rstrip("`")
    return link[1] if (link := _MARKDOWN_LINK.fullmatch(bare)) else bare


def _is_saved(text: str) -> bool:
    return bool(_JSON_OBJECT.match(text) and _REPRO_KEY.search(text))
