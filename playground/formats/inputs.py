"""Telling what a user's file holds, by its content."""

import re

from playground.core.graph import Array
from playground.core.repro import Repro
from playground.core.text import unfenced
from playground.formats.link import decode_link, is_link
from playground.formats.saved import load_inputs, load_repro

_SMALLEST_TFJS_BUILD = 100_000
_JSON_OBJECT = re.compile(r'\s*\{\s*"')
_REPRO_KEY = re.compile(r'"source"\s*:|"format"\s*:\s*"webgl-')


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


def _is_saved(text: str) -> bool:
    return bool(_JSON_OBJECT.match(text) and _REPRO_KEY.search(text))
