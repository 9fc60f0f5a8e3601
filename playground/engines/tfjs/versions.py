"""How a tf.js release is named."""

import re
from collections.abc import Iterable

from playground.core.errors import InvalidInputError

OLDEST = "0.6.1"
NEWEST = "4.22.0"
_NUMBER = r"(0|[1-9][0-9]{0,3})"
_EXACT = re.compile(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(-(?:alpha|beta|rc)\.?[0-9]{{0,3}})?")
# What the page calls a build that the user picked by hand. No link can name one.
_LOCAL = re.compile(r"local-[0-9]+")


def is_exact(version: str) -> bool:
    return bool(_EXACT.fullmatch(version))


def is_local(version: str) -> bool:
    return bool(_LOCAL.fullmatch(version))


def order(version: str) -> tuple[int, int, int, str]:
    """A sort key. Refuses all but an exact version: npm would take tags, paths and URLs too."""
    match = _EXACT.fullmatch(version)
    if match is None:
        raise InvalidInputError(
            f"A tf.js release is named by its exact version, such as 4.22.0, not '{version[:60]}'."
        )
    # A release follows its own previews.
    return int(match[1]), int(match[2]), int(match[3]), (match[4] or "final")


def nearest(version: str, releases: Iterable[str]) -> str:
    def distance(release: str) -> list[int]:
        return [abs(a - b) for a, b in zip(order(release)[:3], order(version)[:3], strict=True)]

    return min(filter(is_exact, releases), key=distance)


def require_supported(version: str) -> None:
    if order(version) < order(OLDEST):
        raise InvalidInputError(f"tf.js {version} is too old: releases start at {OLDEST}.")
