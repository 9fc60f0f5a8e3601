"""The tab's history: a list of documents, each under a key on the shelf.

A browser drops the entries ahead when one is added. These are added again first, as an editor
keeps its undone changes, so that Back reaches every document that there has been.
"""

import enum
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

# Browsers keep 50 entries.
_MOST_AHEAD = 40


class Change(enum.StrEnum):
    """How a document came to be on show, which decides what the history does."""

    # The browser is at its entry already: by a link, Back, Forward or a reload.
    ARRIVED = "arrived"
    OPENED = "opened"
    # Much of its text gave way to other text, or it went to another engine or device.
    REPLACED = "replaced"
    CHANGED = "changed"
    # In a way that Back need not undo, such as the choice of a step.
    AMENDED = "amended"


class History:
    def __init__(self) -> None:
        self.keys: list[str] = []
        self.place = -1
        # Whether the entry takes more changes. The first gets its own, so that Back undoes it.
        self._is_open = False
        # Whether the browser is at an entry that it made itself, for a link.
        self._is_unclaimed = True

    @property
    def key(self) -> str:
        return self.keys[self.place]

    def resume(self, keys: Sequence[str], place: int) -> None:
        """Take over the tab's history from before a reload."""
        if 0 <= place < len(keys):
            self.keys, self.place = list(keys), place

    def move_to(self, entry: Mapping[str, Any] | None) -> None:
        """Follow the browser to an entry that `record` gave it, or else to a new one."""
        self._is_unclaimed = entry is None
        if entry is None:
            return
        self.place = entry["place"]
        if self.keys[self.place : self.place + 1] != [entry["key"]]:
            self.keys, self.place = [entry["key"]], 0

    def record(self, change: Change) -> list[dict[str, Any]]:
        """The entries for the browser: the first in place of its present one, the rest to add."""
        first = self.place + self._is_unclaimed
        is_new = change in (Change.OPENED, Change.REPLACED) or (
            change is Change.CHANGED and not self._is_open
        )
        if is_new or self._is_unclaimed:
            ahead = self.keys[self.place + 1 :][-_MOST_AHEAD:]
            again = [*ahead, self.key] if ahead else []
            self.keys[self.place + 1 :] = [*again, uuid.uuid4().hex]
            self.place = len(self.keys) - 1
        if change is not Change.AMENDED:
            self._is_open = change in (Change.CHANGED, Change.REPLACED)
        self._is_unclaimed = False
        return [{"place": at, "key": self.keys[at]} for at in range(first, self.place + 1)]
