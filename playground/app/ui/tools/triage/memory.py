"""The session's last triage. It outlives a look at another repro, and a bug report reuses it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from playground.app.ui.session import Session
from playground.core.graph import Array
from playground.core.repro import Repro

if TYPE_CHECKING:
    from playground.tools.triage import Triage

_LAST: WeakKeyDictionary[Session, tuple["Triage", Mapping[str, Array]]] = WeakKeyDictionary()


def subject(session: Session) -> Repro:
    """The repro on show, but for what makes no difference to a run."""
    return replace(session.repro, selected_step=None)


def recall(session: Session) -> "Triage | None":
    """What is known of the repro on show."""
    found, inputs = _LAST.get(session, (None, {}))
    has_same_inputs = inputs is session.inputs or not (inputs or session.inputs)
    return found if found and found.repro == subject(session) and has_same_inputs else None


async def investigate(session: Session, seconds: float, on_news: Callable[[], None]) -> "Triage":
    """Triage the repro on show. However that ends, the best so far can be recalled."""
    from playground.tools.triage import STOPPED, triage

    inputs = session.inputs
    _LAST.pop(session, None)

    def keep(found: "Triage") -> None:
        _LAST[session] = found, inputs
        session.progress(f"{found.status}…")
        on_news()

    try:
        found = await triage(
            subject(session), session.host, inputs=inputs, seconds=seconds, on_progress=keep
        )
    except BaseException:
        if session in _LAST:
            _LAST[session] = replace(_LAST[session][0], status=STOPPED), inputs
        raise
    _LAST[session] = found, inputs
    return found
