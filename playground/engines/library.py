"""A library whose releases are engines. The page's half is `static/services/releases.js`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from playground.core.errors import InvalidInputError
from playground.core.host import Host
from playground.engines.versions import is_exact, order


@dataclass(frozen=True, eq=False)
class Library:
    # In an engine's name, in the site's folders, and in the names of the page's services.
    key: str
    label: str
    # Every release that can be an engine, but for previews. Oldest first.
    published: tuple[str, ...]
    # Of a release: each npm package, with the files that are wanted from its `dist/`. The first
    # file is the one that a run with no options needs.
    packages: Callable[[str], Mapping[str, Sequence[str]]]

    def require_supported(self, version: str) -> None:
        if not is_exact(version):
            raise InvalidInputError(
                f"A release of {self.label} is named by its exact version, such as "
                f"{self.published[-1]}, not '{version[:60]}'."
            )
        if order(version) < order(self.published[0]):
            raise InvalidInputError(
                f"{self.label} {version} is too old: releases start at {self.published[0]}."
            )

    def not_loaded(self, version: str, known: Sequence[object]) -> InvalidInputError:
        choices = ", ".join(map(str, known))
        return InvalidInputError(
            f"{self.label} {version} is not loaded. Fetch it, or choose from {choices}."
        )

    async def loaded(self, host: Host) -> list[str]:
        """Those that the page can run now, oldest first, and then the user's own builds."""
        return list((await host.call(f"{self.key}.releases", {})).payload)

    async def fetch(self, host: Host, version: str) -> None:
        """Only for a click or a command line: it makes the server download something."""
        await host.call(f"{self.key}.fetch", {"version": version})
