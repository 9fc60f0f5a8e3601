"""The verdict in one sentence, and the findings under it."""

from dataclasses import replace

from markupsafe import Markup

from playground.errors import InvalidInputError
from playground.report import Finding, Verdict
from playground.script import vary_constants
from playground.ui.components import Html
from playground.ui.markup import badge, button, count, html, join, tag, tone
from playground.ui.session import Session

_MAX_FINDINGS = 50


class VerdictPane:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.view = Html(
            {
                "run": lambda _: session.run(),
                "step": lambda step: session.select(int(step)),
                "line": lambda line: session.host.notify("page.reveal", {"line": int(line)}),
                "vary": self._vary_constants,
                "reset": lambda _: session.update(replace(session.repro, edits=())),
            }
        )

    def refresh(self) -> None:
        session = self._session
        findings = session.report.findings if session.report and not session.hold else ()
        items = [_finding(finding) for finding in findings[:_MAX_FINDINGS]]
        if len(findings) > _MAX_FINDINGS:
            items.append(html("<li>And {} more.</li>", len(findings) - _MAX_FINDINGS))
        self.view.show(
            html(
                '<p class="verdict {}">{}<span>{}</span></p><ul class="findings">{}</ul>',
                tone(session.verdict),
                badge(session.verdict),
                join(self._sentence(), " "),
                join(items),
            )
        )

    def _sentence(self) -> list[Markup | str]:
        report, hold, edits = self._session.report, self._session.hold, self._session.repro.edits
        pieces: list[Markup | str] = []
        if hold:
            pieces += [hold, button("Run it", "run")]
        elif report:
            pieces.append(report.message)
            if place := report.position:
                pieces.append(button(f"Line {place.line}:{place.column}", "line", place.line))
            if report.verdict is Verdict.ENGINE_ERROR:
                pieces.append(button("Try again", "run"))
        if edits:
            pieces += [tag(count(len(edits), "edited shader")), button("Reset all", "reset")]
        return pieces

    def _vary_constants(self, _: str) -> None:
        session = self._session
        try:
            session.update(replace(session.repro, source=vary_constants(session.repro.source)))
        except InvalidInputError as error:
            session.toast(error.message)


def _finding(finding: Finding) -> Markup:
    pieces: list[Markup | str] = [html("<code>{}</code>", finding.kind)]
    if finding.emulated:
        pieces.append(tag("emulated"))
    pieces.append(finding.message)
    if finding.kind == "constant-input":
        pieces.append(button("Use varied values", "vary"))
    elif finding.step is not None:
        pieces.append(button(f"Step {finding.step + 1}", "step", finding.step))
    if finding.detail:
        template = "<details><summary>Details</summary><pre>{}</pre></details>"
        pieces.append(html(template, finding.detail))
    return html("<li>{}</li>", join(pieces, " "))
