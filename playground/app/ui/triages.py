"""The session's triages. Each outlives a look at another document, and a bug report reuses it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from playground.app.ui.session import Session

if TYPE_CHECKING:
    from playground.tools.triage import Triage

OnProgress = Callable[["Triage"], None]


def recall(session: Session) -> "Triage | None":
    """What is known of the document on show."""
    return session.triages.about(session.examined)


async def investigate(session: Session, seconds: float, on_news: Callable[[], None]) -> "Triage":
    """Triage the document on show. However that ends, the best so far can be recalled."""
    from playground.tools.triage import triage

    session.require_leave()
    repro, inputs = replace(session.examined.repro, selected_step=None), session.examined.inputs
    return await _keeping(
        session,
        lambda keep: triage(repro, session.host, inputs=inputs, seconds=seconds, on_progress=keep),
        on_news,
    )


async def make_exact(session: Session, found: "Triage", on_news: Callable[[], None]) -> None:
    """Fetch releases until the ones that brought and fixed the fault are known."""
    from playground.tools.triage import pinpoint

    session.require_leave()
    try:
        await _keeping(
            session,
            lambda keep: pinpoint(found, session.host, on_progress=keep),
            on_news,
        )
    finally:
        await session.releases.refresh()


async def _keeping(
    session: Session,
    find: Callable[[OnProgress], Awaitable["Triage"]],
    on_news: Callable[[], None],
) -> "Triage":
    from playground.tools.triage import STOPPED

    document, latest = session.examined, None

    def keep(found: "Triage") -> None:
        nonlocal latest
        latest = found
        session.triages.keep(document, found)
        session.progress(f"{found.status}…")
        on_news()

    try:
        found = await find(keep)
    except BaseException:
        if latest:
            session.triages.keep(document, replace(latest, status=STOPPED))
        raise
    session.triages.keep(document, found)
    return found
