"""The verdict in one sentence, and the way on from it."""

from collections.abc import Callable
from dataclasses import replace

from markupsafe import Markup

from playground.app.ui.components import Html
from playground.app.ui.markup import badge, button, count, html, join, tag, tone
from playground.app.ui.session import Session
from playground.core.report import Verdict
from playground.formats.settings import with_engine
from playground.gpu.profiles import builtin
from playground.sources.logs.replay_result import is_replay_result


class VerdictPane:
    def __init__(self, session: Session, open_tool: Callable[[str], None]) -> None:
        self._session = session
        self.view = Html(
            {
                "run": lambda _: session.run(),
                "fetch": lambda _: session.fetch_release(),
                "adopt": lambda _: session.adopt(session.repro.source),
                "line": lambda line: session.host.notify("page.reveal", {"line": int(line)}),
                "reset": lambda _: session.update(replace(session.repro, edits=())),
                "tool": open_tool,
                "engine": lambda engine: session.update(with_engine(session.repro, engine)),
                "device": lambda name: session.emulate(builtin()[name]),
            }
        )

    def refresh(self) -> None:
        verdict = self._session.verdict
        template = '<p class="verdict {}">{}<span>{}</span></p>'
        self.view.show(html(template, tone(verdict), badge(verdict), join(self._sentence(), " ")))

    def _sentence(self) -> list[Markup | str]:
        report, hold, edits = self._session.report, self._session.hold, self._session.repro.edits
        pieces: list[Markup | str] = []
        if hold:
            pieces += [hold, button("Run it", "run")]
        elif report:
            pieces.append(report.message)
            if place := report.position:
                pieces.append(button("Show", "line", place.line))
            elif not report.steps and is_replay_result(self._session.repro.source):
                pieces.append(button("Emulate this phone", "adopt"))
            pieces += [button(f"Emulate {name}", "device", name) for name in report.refused_by]
            if release := self._session.missing_release:
                pieces.append(button(f"Fetch tf.js {release}", "fetch"))
            elif report.verdict is Verdict.ENGINE_ERROR:
                pieces.append(button("Try again", "run"))
            elif report.steps:
                pieces += self._way_on(report.verdict)
        if edits:
            pieces += [tag(count(len(edits), "edited shader")), button("Reset all", "reset")]
        return pieces

    def _way_on(self, verdict: Verdict) -> list[Markup]:
        repro, releases = self._session.repro, self._session.releases
        if repro.edits:
            return []
        if verdict.failed:
            return [button("Find a workaround", "tool", "Triage")]
        # A snippet from a bug report is about tf.js, which a match on our engine says nothing of.
        if repro.engine == "own" and releases:
            return [button(f"Try tf.js {releases[-1]}", "engine", f"tfjs@{releases[-1]}")]
        return []
