from typing import Any, ClassVar

from playground.app.ui.session import Session
from playground.core.repro import Repro


class Tool:
    """A view that opens over the shader and the values. It is made when it is first opened.

    The session has the document, its report and the host; `go_to` for another document; `work`,
    with `progress`, for anything that takes time and that Stop should cancel; and `download`.
    What a tool finds out, it keeps under the document that it is about: see `Results`.
    """

    title: ClassVar[str]
    # Any Panel object.
    view: Any

    def __init__(self, session: Session) -> None:
        self.session = session

    def refresh(self) -> None:
        """Called on opening, and whenever the session changes while the tool is open."""

    @classmethod
    def presents(cls, repro: Repro) -> bool:
        """Whether this tool is the best first view of a repro that was just opened."""
        return False

    def show_arrival(self) -> None:
        """Called when the tool has been opened to show what became of dropped files."""
