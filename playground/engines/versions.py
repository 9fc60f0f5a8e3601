"""How a release of a library is named."""

import re
from collections.abc import Iterable

from playground.core.errors import InvalidInputError

_NUMBER = r"(0|[1-9][0-9]{0,3})"
_EXACT = re.compile(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(-(?:alpha|beta|rc)\.?[0-9]{{0,3}})?")


def is_exact(version: str) -> bool:
    return bool(_EXACT.fullmatch(version))


def order(version: str) -> tuple[int, int, int, str]:
    """A sort key. Refuses all but an exact version: npm would take tags, paths and URLs too."""
    match = _EXACT.fullmatch(version)
    if match is None:
        raise InvalidInputError(f"A release is named by its exact version, not '{version[:60]}'.")
    # A release follows its own previews.
    return int(match[1]), int(match[2]), int(match[3]), (match[4] or "final")


def nearest(version: str, releases: Iterable[str]) -> str:
    def distance(release: str) -> list[int]:
        return [abs(a - b) for a, b in zip(order(release)[:3], order(version)[:3], strict=True)]

    return min(filter(is_exact, releases), key=distance)
