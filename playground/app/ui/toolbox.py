"""The tools that apply, in the header and under More, and the view of the open one."""

from markupsafe import Markup

from playground.app.ui.components import Html, column
from playground.app.ui.drawer import Drawer
from playground.app.ui.gallery import sample
from playground.app.ui.history import Change
from playground.app.ui.markup import button, html, join
from playground.app.ui.session import Session
from playground.app.ui.tools import TOOLS, Offer
from playground.app.ui.tools.tool import Tool
from playground.core.repro import Repro

_OFFERS = {offer.kind.title: offer for offer in TOOLS}


class Toolbox:
    def __init__(self, session: Session, drawer: Drawer) -> None:
        self._session, self._drawer = session, drawer
        self._tools: dict[str, Tool] = {}
        self._best = _best_view(session.repro)
        self.tabs = Html({"toggle": self._toggle})
        self.view = column()
        session.document_watchers.append(self._on_document)
        drawer.watchers.append(self._follow_drawer)
        if drawer.title or self._best:
            drawer.show(drawer.title or self._best, arrival=drawer.has_arrival)

    def refresh(self) -> None:
        if self._drawer.title:
            self._tools[self._drawer.title].refresh()
        self._show_tabs()

    def _on_document(self, change: Change) -> None:
        """A tool covers the shader, the values and the first screen, so it must have a reason."""
        if change in (Change.CHANGED, Change.AMENDED):
            return
        repro, was_best = self._session.repro, self._best
        self._best = _best_view(repro)
        has_own_view = self._best is not None or repro == sample()
        is_outlived = was_best is not None and self._drawer.title == was_best != self._best
        if change is Change.OPENED or is_outlived or (change is Change.ARRIVED and has_own_view):
            self._drawer.show(self._best)

    def _toggle(self, title: str) -> None:
        self._drawer.show(None if title == self._drawer.title else title)

    def _follow_drawer(self) -> None:
        title = self._drawer.title
        if title and title not in self._tools:
            # Made on first use, so that a tool costs nothing at start-up.
            self._tools[title] = _OFFERS[title].kind(self._session)
        self.refresh()
        if title:
            self.view.objects = [self._tools[title].view]
            if self._drawer.has_arrival:
                self._tools[title].show_arrival()
        purpose = title and _OFFERS[title].purpose
        self._session.host.notify("page.tool", {"title": title, "purpose": purpose})

    def _show_tabs(self) -> None:
        session, shown = self._session, self._drawer.title
        tabs, others = [], []
        for title, offer in _OFFERS.items():
            if title == shown or (offer.applies(session) and offer.is_next(session)):
                tabs.append(button(title, "toggle", title, pressed=title == shown, look="quiet"))
            elif offer.applies(session):
                others.append(_menu_item(offer))
        self.tabs.show(
            html(
                '<div class="row tools">{}<button class="quiet more" popovertarget="more">More'
                '</button><div class="menu" id="more" popover>{}</div></div>',
                join(tabs),
                join(others),
            )
        )


def _best_view(repro: Repro) -> str | None:
    return next((title for title, offer in _OFFERS.items() if offer.kind.presents(repro)), None)


def _menu_item(offer: Offer) -> Markup:
    return html(
        '<button data-action="toggle" data-value="{0}" popovertarget="more"'
        ' popovertargetaction="hide"><b>{0}</b> <span class="muted">{1}</span></button>',
        offer.kind.title,
        offer.purpose,
    )
