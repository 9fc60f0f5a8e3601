"""The GLSL functions of shaders/. A shader gets those that it calls, and no others."""

from functools import cache

from playground.core.resources import SHADERS
from playground.glsl.reader import Glsl

_COMMON = ("addressing", "comparison", "arithmetic", "exponential", "trigonometry")


@cache
def _definitions(*, es300: bool) -> dict[str, str]:
    """By name, overloads together. In the files, a blank line ends a definition."""
    found: dict[str, list[str]] = {}
    dialect = "dialects/es300" if es300 else "dialects/es100"
    for file in (dialect, *(f"library/{name}" for name in _COMMON)):
        for text in (SHADERS / f"{file}.glsl").read_text().strip().split("\n\n"):
            found.setdefault(Glsl(text).references[0], []).append(text)
    return {name: "\n\n".join(texts) for name, texts in found.items()}


@cache
def _needs(name: str, *, es300: bool) -> tuple[str, ...]:
    """A definition's name, after all that it depends on."""
    definitions = _definitions(es300=es300)
    used = [other for other in Glsl(definitions[name]).references if other in definitions]
    before = [need for other in used if other != name for need in _needs(other, es300=es300)]
    return tuple(dict.fromkeys([*before, name]))


def library_for(code: str, *, es300: bool) -> list[str]:
    definitions = _definitions(es300=es300)
    called = [name for name in Glsl(code).references if name in definitions]
    names = dict.fromkeys(need for name in called for need in _needs(name, es300=es300))
    return [definitions[name] for name in names]
