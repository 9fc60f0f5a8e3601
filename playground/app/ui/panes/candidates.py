"""The snippets and logs of a pasted post, each one click away."""

from markupsafe import Markup

from playground.app.ui.components import Html
from playground.app.ui.markup import badge, button, html, join
from playground.app.ui.session import Session
from playground.app.ui.setup import device_label
from playground.core.report import Candidate
from playground.engines import engine_named

_PREVIEW_LENGTH = 60


class CandidatesPane:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._candidates: tuple[Candidate, ...] = ()
        self.view = Html({"open": self._open})

    def refresh(self) -> None:
        report = self._session.report
        self._candidates = report.candidates if report else ()
        rows = join(_row(index, each) for index, each in enumerate(self._candidates))
        template = '<ul class="findings candidates" aria-label="Found in the post">{}</ul>'
        self.view.show(html(template, rows) if rows else Markup())

    def _open(self, index: str) -> None:
        """Back returns to the post. A click that comes after the list has gone does nothing."""
        for candidate in self._candidates[int(index) :][:1]:
            self._session.open(candidate.repro, self._session.inputs)


def _row(index: int, candidate: Candidate) -> Markup:
    repro = candidate.repro
    places = [engine_named(repro.engine).label] * (candidate.kind == "snippet")
    places += [device_label(repro.device)] * (repro.device != "native")
    lines = (line.strip() for line in repro.source.split("\n"))
    preview = next((line for line in lines if any(map(str.isalpha, line))), "")
    if len(preview) > _PREVIEW_LENGTH:
        preview = preview[:_PREVIEW_LENGTH] + "…"
    return html(
        '<li>{} {} <span class="muted">{}</span> <span class="mono">{}</span></li>',
        button(f"Open the {candidate.kind} at line {candidate.line}", "open", index),
        badge(candidate.verdict),
        ", ".join([*["shown here"] * (index == 0), *places]),
        preview,
    )
