from collections.abc import Mapping
from typing import Any, ClassVar

from playground.app.ui.session import Session
from playground.core.repro import Repro


class Tool:
    """A view that opens over the shader and the values. It is made when it is first opened.

    The session has the repro, its report and the host; `open` for another repro; `work`, with
    `progress`, for anything that takes time and that Stop should cancel; and `download`.
    """

    title: ClassVar[str]
    # Any Panel object.
    view: Any

    def __init__(self, session: Session) -> None:
        self.session = session

    def refresh(self) -> None:
        """Called on opening, and whenever the session changes while the tool is open."""

    @classmethod
    def accepts(cls, files: Mapping[str, bytes]) -> bool:
        """Whether these opened or dropped files, by path, are for this tool."""
        return False

    @classmethod
    def presents(cls, repro: Repro) -> bool:
        """Whether this tool is the best first view of a repro that was just opened."""
        return False

    def receive(self, files: Mapping[str, bytes]) -> None:
        """Take files that `accepts` wanted. An InvalidInputError is shown to the user."""
