"""The GLSL functions of shaders/. A shader gets those that it calls, and no others."""

import re
from functools import cache

from playground.core.resources import SHADERS

_COMMON = ("addressing", "comparison", "arithmetic", "exponential", "trigonometry")
_DEFINED = re.compile(r"^(?:const )?\w+ (\w+)", re.MULTILINE)
_USED = re.compile(r"\w+(?=\()|\b[A-Z][A-Z_]+\b")
_COMMENT = re.compile(r"//.*")


def names_in(code: str) -> list[str]:
    """The functions that it calls and the constants that it reads."""
    return list(dict.fromkeys(_USED.findall(_COMMENT.sub("", code))))


@cache
def _definitions(*, es300: bool) -> dict[str, str]:
    """By name, overloads together. In the files, a blank line ends a definition."""
    found: dict[str, list[str]] = {}
    dialect = "dialects/es300" if es300 else "dialects/es100"
    for file in (dialect, *(f"library/{name}" for name in _COMMON)):
        for text in (SHADERS / f"{file}.glsl").read_text().strip().split("\n\n"):
            found.setdefault(_DEFINED.findall(text)[0], []).append(text)
    return {name: "\n\n".join(texts) for name, texts in found.items()}


@cache
def _needs(name: str, *, es300: bool) -> tuple[str, ...]:
    """A definition's name, after all that it depends on."""
    definitions = _definitions(es300=es300)
    used = [other for other in names_in(definitions[name]) if other in definitions]
    before = [need for other in used if other != name for need in _needs(other, es300=es300)]
    return tuple(dict.fromkeys([*before, name]))


def library_for(code: str, *, es300: bool) -> list[str]:
    definitions = _definitions(es300=es300)
    called = [name for name in names_in(code) if name in definitions]
    names = dict.fromkeys(need for name in called for need in _needs(name, es300=es300))
    return [definitions[name] for name in names]
