"""The repro on show as a file for someone else, and its link as a QR code."""

import asyncio
from urllib.parse import urlsplit

from markupsafe import Markup

from playground.app.ui.components import Html
from playground.app.ui.markup import html, join
from playground.app.ui.session import Session
from playground.app.ui.setup import repro_engine
from playground.app.ui.tools.tool import Tool
from playground.app.ui.triages import investigate, recall
from playground.core.errors import InvalidInputError
from playground.core.report import Verdict
from playground.engines import TfjsEngine

_ONLY_HERE = (
    "A phone reaches this address only if its port is forwarded, as by adb reverse. For links that"
    " open anywhere, publish the site and serve this one with --address."
)
_ISSUE, _STANDALONE, _REPLAY, _TEST = "issue.md", "standalone.html", "replay.html", "test_repro.py"
# By file name. `{}` stands for the library.
_EXPORTS = {
    _ISSUE: ("Bug report", "Markdown with the smallest repro and remedies, after a triage."),
    _STANDALONE: ("Plain {} page", "One HTML file that shows the fault with {} alone."),
    _REPLAY: ("Replay file", "The shaders and draws, for a phone too old for this page."),
    _TEST: ("pytest file", "A test that fails for as long as this repro does."),
}


class Export(Tool):
    title = "Export"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.view = Html({"export": self._ask})
        self._address = ""
        self._asking = asyncio.ensure_future(self._learn_address())

    async def _learn_address(self) -> None:
        self._address = (await self.session.host.call("export.address", {})).payload
        self.refresh()

    def refresh(self) -> None:
        library = repro_engine(self.session.examined.repro).library or TfjsEngine.library
        cards = (
            html(
                '<button class="card" data-action="export" data-value="{}">'
                '<b>{}</b><span class="muted">{}</span></button>',
                name,
                title.format(library.label),
                text.format(library.label),
            )
            for name, (title, text) in _EXPORTS.items()
        )
        template = (
            '<div class="padded"><h3 class="group">Save as</h3><div class="cards">{}</div>'
            '<h3 class="group">Open on a phone</h3>{}</div>'
        )
        self.view.show(html(template, join(cards), self._qr_code() if self._address else ""))

    def _qr_code(self) -> Markup:
        from playground.tools.exports.qr import qr_data_uri

        link, address = self.session.document.link_or_none(), self._address
        image = link and qr_data_uri(address + link)
        if not image:
            return html(
                '<p class="muted">{}</p>', "This repro has no link short enough for a QR code."
            )
        is_local = urlsplit(address).hostname in ("127.0.0.1", "localhost")
        template = '<img src="{}" alt="QR code of the link"><p class="muted">{}</p>'
        return html(template, image, _ONLY_HERE * is_local)

    def _ask(self, name: str) -> None:
        """It waits its turn: a bug report needs the end of a triage that is going on."""
        if self.session.busy:
            self.session.toast(f"{name} will be written when the work in progress has ended.")
        self.session.queue(lambda: self._export(name))

    async def _export(self, name: str) -> None:
        self.session.progress(f"Writing {name}…")
        self.session.download(name, await self._content(name))

    async def _content(self, name: str) -> str:
        from playground.tools.exports import issue, regression, replay, standalone
        from playground.tools.triage import DEFAULT_SECONDS

        session = self.session
        repro, host, inputs = session.examined.repro, session.host, session.examined.inputs
        if name == _TEST:
            return regression.pytest_file(repro, inputs)
        session.require_leave()
        if name == _REPLAY:
            return await replay.replay_html(repro, host, inputs)
        if name == _STANDALONE:
            return await standalone.standalone_html(repro, host, inputs)
        found = recall(session) or await investigate(session, DEFAULT_SECONDS, lambda: None)
        if found.report.verdict is Verdict.INVALID:
            raise InvalidInputError(found.report.message)
        return issue.issue_markdown(found, self._address)
