"""The verdict in one sentence, and the way on from it. It shows before Panel has loaded."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from markupsafe import Markup

from playground.app.ui.document import Document
from playground.app.ui.drawer import Drawer
from playground.app.ui.holds import Hold
from playground.app.ui.markup import badge, button, count, html, join, running_badge, tag, tone
from playground.app.ui.session import Session
from playground.app.ui.setup import repro_engine
from playground.core.errors import InvalidInputError
from playground.core.report import Report, Verdict
from playground.core.repro import Repro
from playground.formats.capture import capture_in, capture_repro
from playground.gpu.profiles import builtin
from playground.sources.logs.replay_result import is_replay_result
from playground.sources.models.annotations import is_network


class Banner:
    def __init__(self, session: Session, drawer: Drawer) -> None:
        self._session = session
        self._shown = Markup()
        self._shows_hold = True
        self._actions: Mapping[str, Callable[[str], None]] = {
            "run": lambda _: session.run(),
            "fetch": lambda _: session.fetch_release(),
            "adopt": lambda _: session.adopt(session.repro.source),
            "line": lambda line: session.host.notify("page.reveal", {"line": int(line)}),
            "reset": lambda _: session.update(replace(session.repro, edits=())),
            "discard": lambda _: session.change(replace(session.document, aside=())),
            "here": lambda _: session.go_to(session.document.run_here()),
            "recorded": self._show_as_recorded,
            "tool": drawer.show,
            "engine": lambda engine: session.change(session.document.on_engine(engine)),
            "device": lambda name: session.emulate(builtin()[name]),
        }

    async def act(self, clicked: Mapping[str, str], buffers: object) -> None:
        self._actions[clicked["action"]](clicked["value"])

    def refresh(self) -> None:
        session, verdict = self._session, self._session.verdict
        if session.running:
            # A verdict stays, and fades, so that quick runs do not flicker. A wait is over.
            if self._shows_hold:
                self._show("idle", running_badge())
        elif session.report and not session.document.source.strip():
            self._show("idle", html('<span class="muted">{}</span>', session.report.message))
        else:
            sentence = html("<span>{}</span>", join(self._sentence(), " "))
            # Merely to compile is no good news for steps with values, nor for a log of a failure.
            report = session.report
            is_hollow = (
                verdict is Verdict.COMPILED and report and (report.steps or report.refused_by)
            )
            look = "warn" if is_hollow else tone(verdict)
            self._show(look, badge(verdict, look) + sentence)
        self._shows_hold = session.hold is not None

    def _show(self, look: str, content: Markup) -> None:
        markup = html('<p class="verdict {}">{}</p>', look, content)
        if markup != self._shown:
            self._shown = markup
            self._session.host.notify("page.verdict", {"markup": str(markup)})

    def _sentence(self) -> list[Markup | str]:
        report, hold, edits = self._session.report, self._session.hold, self._session.repro.edits
        pieces: list[Markup | str] = []
        if hold:
            pieces += [hold, button("Run it", "run")]
            if hold is Hold.PROGRAM and report and report.message:
                pieces.append(html('<small class="muted">{}</small>', report.message))
        elif report:
            pieces.append(report.message)
            if place := report.position:
                pieces.append(button("Show", "line", place.line))
            elif not report.steps and is_replay_result(self._session.repro.source):
                pieces.append(button("Emulate this phone", "adopt"))
            pieces += [button(f"Emulate {name}", "device", name) for name in report.refused_by]
            release = self._session.releases.missing(self._session.repro.engine)
            if release and not report.steps:
                pieces.append(button(f"Fetch {release.label}", "fetch"))
            elif report.verdict is Verdict.ENGINE_ERROR:
                pieces.append(button("Try again", "run"))
            elif report.steps:
                pieces += self._way_on(report)
        if edits:
            pieces += [tag(count(len(edits), "edited shader")), button("Reset all", "reset")]
        if aside := self._session.document.aside:
            pieces += [tag(f"{count(len(aside), 'edit')} set aside"), button("Discard", "discard")]
        return pieces + self._brought()

    def _brought(self) -> list[Markup]:
        """What counts in the run, and is not in the script's text."""
        document = self._session.document
        if capture := capture_in(document.repro):
            if replace(document.repro, source="", selected_step=None) == _setup_of(capture):
                return [tag("as recorded"), button("Run these steps here", "here")]
            return [button("Show as recorded", "recorded")] if _setup_of(capture) else []
        if is_network(document.source):
            return []
        pieces = [tag(f"{_some(list(document.inputs))} from a file")] if document.inputs else []
        return pieces + ([tag(f"with {_some(list(document.files))}")] if document.files else [])

    def _show_as_recorded(self, _: str) -> None:
        if capture := capture_in(self._session.repro):
            self._session.open(capture_repro(capture))

    def _way_on(self, report: Report) -> Sequence[Markup | str]:
        repro = self._session.examined.repro
        if repro.edits:
            return []
        backends = button("Try every backend", "tool", "Backends")
        if report.verdict.failed:
            return [button("Find a workaround", "tool", "Triage"), backends]
        devices = button("Try other devices", "tool", "Devices")
        if repro_engine(repro).library:
            # Only WebGL is emulated.
            return [backends, devices] if report.backend == "webgl" else [backends]
        # A snippet from a bug report is about a library, of which our engine says nothing.
        newest = self._session.releases.newest_for(repro.source)
        caveat = "That was on the built-in engine."
        return [caveat, button(f"Try {newest.label}", "engine", newest.name), devices]


@functools.lru_cache(1)
def _setup_of(capture: bytes) -> Repro | None:
    try:
        return Document(replace(capture_repro(capture), source="")).repro
    except InvalidInputError:
        return None


def _some(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1} more"
