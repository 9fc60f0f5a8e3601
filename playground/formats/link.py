"""A repro in a URL fragment: `#v1.`, then its JSON through zlib and base64url.

zlib's end marker and checksum are what tell a cut-off or altered link from a whole one.
"""

import base64
import json
import re
import zlib
from urllib.parse import unquote

from playground.core.errors import InvalidInputError
from playground.core.limits import MAX_LINK_BYTES
from playground.core.repro import Repro
from playground.core.text import parse_json
from playground.formats import saved
from playground.sources.models.annotations import needs_tensors

# A link alone in a text, perhaps wrapped by a mail program.
_WHOLE_TEXT = re.compile(r"\s*+(?=\S*?(#|%23)v\d+\.)\S++([^\S\n]*+\n\s*+[\w-]++)*+\s*")
_FRAGMENT = re.compile(r"v(\d{1,9})\.(.*)", re.ASCII)
_LIMIT = f"{MAX_LINK_BYTES // 2**20} MB"


def is_link(text: str) -> bool:
    return _WHOLE_TEXT.fullmatch(text) is not None


def encode_link(repro: Repro) -> str:
    if needs_tensors(repro.source):
        raise InvalidInputError("This repro's tensors are too large for a link. Save it as a file.")
    if sum(map(len, repro.files.values())) > MAX_LINK_BYTES:
        raise InvalidInputError("This repro's files are too large for a link. Save it as a file.")
    fields = saved.to_fields(saved.require_portable(repro))
    defaults = saved.to_fields(Repro(""))
    given = {
        key: fields[key]
        for key in fields
        if key == "source" or fields[key] != defaults.get(key, ())
    }
    data = json.dumps(given, separators=(",", ":")).encode()
    if len(data) > MAX_LINK_BYTES:
        raise InvalidInputError(f"This is too large for a link ({_LIMIT}). Save it as a file.")
    packed = base64.urlsafe_b64encode(zlib.compress(data, 9)).decode()
    return f"#v{saved.VERSION}.{packed.rstrip('=')}"


def link_or_none(repro: Repro) -> str | None:
    try:
        return encode_link(repro)
    except InvalidInputError:
        return None


def decode_link(link: str) -> Repro:
    """Takes the fragment alone, or any address that ends in it."""
    fragment = "".join(unquote(link).rpartition("#")[2].split())
    match = _FRAGMENT.fullmatch(fragment)
    if not match:
        raise _broken("is cut off or damaged: it should go on with `#v1.` and the repro")
    saved.check_version(int(match[1]), "This link")
    # A link copied from prose brings along the punctuation that followed it.
    data = _unpack(match[2].rstrip("=.,;:!?)]>\"'`"))
    return saved.require_portable(saved.from_fields(parse_json(data, "This link")))


def _unpack(text: str) -> bytes:
    # One character past a whole group holds no byte; it can only be left by a cut.
    text = text[:-1] if len(text) % 4 == 1 else text
    inflater = zlib.decompressobj()
    try:
        packed = base64.b64decode(text + "=" * (-len(text) % 4), altchars="-_", validate=True)
        data = inflater.decompress(packed, MAX_LINK_BYTES + 1)
    except (ValueError, zlib.error):
        raise _broken("is damaged: some of its characters were changed or lost") from None
    if len(data) > MAX_LINK_BYTES:
        raise InvalidInputError(f"This link unpacks to more than the limit of {_LIMIT}.")
    if not inflater.eof:
        raise _broken("is cut off or damaged: its end is missing")
    return data


def _broken(how: str) -> InvalidInputError:
    return InvalidInputError(f"This link {how}. Ask for the whole link, or for the saved file.")
