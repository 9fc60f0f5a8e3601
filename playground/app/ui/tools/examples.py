"""The gallery, as cards to click."""

import itertools

from markupsafe import Markup

from playground.app.ui.components import Html
from playground.app.ui.gallery import Example, examples
from playground.app.ui.markup import html, join, tag
from playground.app.ui.session import Session
from playground.app.ui.tools.tool import Tool


class Examples(Tool):
    title = "Examples"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.view = Html({"open": self._open})
        groups = itertools.groupby(enumerate(examples()), lambda entry: entry[1].group)
        sections = (
            html(
                '<h3 class="group">{}</h3><div class="cards">{}</div>',
                group,
                join(_card(index, example) for index, example in entries),
            )
            for group, entries in groups
        )
        self.view.show(html('<div class="padded">{}</div>', join(sections)))

    def _open(self, index: str) -> None:
        self.session.open(examples()[int(index)].repro, run_now=True)


def _card(index: int, example: Example) -> Markup:
    return html(
        '<button class="card" data-action="open" data-value="{}">'
        '<span class="row"><b>{}</b>{}</span><span class="muted">{}</span></button>',
        index,
        example.title,
        join(map(tag, example.places)),
        example.shows,
    )
