"""Real devices: the one that the page runs on, and a phone that a replay ran on."""

from markupsafe import Markup
from panel.widgets import TextAreaInput

from playground.app.ui.components import Html, column, widget
from playground.app.ui.markup import badge, button, hint, html, join, tone
from playground.app.ui.session import Session
from playground.app.ui.tools.devices.editor import save_profile
from playground.app.ui.tools.devices.limits import sheet
from playground.core.errors import InvalidInputError
from playground.core.report import Report
from playground.gpu.measure import measure
from playground.gpu.profiles import Profile, from_json, is_profile
from playground.sources.logs.replay_result import is_replay_result, read_replay_result

_PASTE_STYLE = """
.bk-input-group { flex-direction: column; align-items: stretch; }
label { white-space: normal; }
textarea.bk-input { height: 70px; padding: 4px 7px; font: 12px var(--mono); }
"""


class ThisDevice:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._profile: Profile | None = None
        self.view = Html(
            {"measure": lambda _: session.work(self._measure), "save": self._save, "use": self._use}
        )

    def refresh(self) -> None:
        self.view.show(
            html(
                '<p class="padded row">{}{}</p>{}',
                button("Measure", "measure", look="primary"),
                _profile_buttons() if self._profile else "",
                sheet(self._profile)
                if self._profile
                else hint("Test shaders find what this GPU really does, whatever it reports."),
            )
        )

    async def _measure(self) -> None:
        self._session.progress("Measuring this device…")
        self._profile = await measure(self._session.host)

    def _save(self, _: str) -> None:
        if self._profile:
            save_profile(self._session, self._profile)

    def _use(self, _: str) -> None:
        if self._profile:
            self._session.emulate(self._profile)


class PhoneResult:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._profile: Profile | None = None
        self._text = widget(
            TextAreaInput,
            label="Paste what a replay, or a browser too old for the playground, offers to copy",
            max_length=2**21,
            sizing_mode="stretch_width",
            margin=(4, 12),
        )
        self._text.stylesheets = [*self._text.stylesheets, _PASTE_STYLE]
        # `value` changes only when the box loses the focus.
        self._text.param.watch(lambda _: self.refresh(), "value_input")
        self._result = Html({"save": self._save, "use": self._use})
        self.view = column(self._text, self._result)

    @property
    def _pasted(self) -> str:
        """A result may have been pasted in place of the script, too."""
        source = self._session.repro.source
        return self._text.value_input.strip() or (source if is_replay_result(source) else "")

    def refresh(self) -> None:
        self._profile, text = None, self._pasted
        pieces = []
        try:
            if is_profile(text):
                self._profile = from_json(text)
            elif text:
                result = read_replay_result(text)
                self._profile = result.profile
                pieces.append(_outcome(result.report))
        except InvalidInputError as error:
            pieces.append(html('<p class="padded" role="alert">{}</p>', error.message))
        if self._profile:
            pieces += [
                html('<p class="padded row">{}</p>', _profile_buttons()),
                sheet(self._profile),
            ]
        self._result.show(join(pieces))

    def _save(self, _: str) -> None:
        if self._profile:
            save_profile(self._session, self._profile)

    def _use(self, _: str) -> None:
        if is_replay_result(self._pasted):
            self._session.adopt(self._pasted)
        elif self._profile:
            self._session.emulate(self._profile)


def _profile_buttons() -> Markup:
    return join(
        [button("Use this profile", "use", look=""), button("Save as JSON", "save", look="")]
    )


def _outcome(report: Report) -> Markup:
    logs = (html('<pre class="driver">{}</pre>', program.log) for program in report.pasted)
    return html(
        '<div class="padded"><div class="outcome {}"><p>{} {}</p>{}</div></div>',
        tone(report.verdict),
        badge(report.verdict),
        report.message,
        join(logs),
    )
