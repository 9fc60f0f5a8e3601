"""One table: the repro's verdict on every profile."""

import contextlib
from dataclasses import replace

from markupsafe import Markup

from playground.app.ui.components import Html
from playground.app.ui.device_runs import has_run, tally
from playground.app.ui.document import Document
from playground.app.ui.markup import badge, button, html, join, tag
from playground.app.ui.results import Results
from playground.app.ui.session import Session
from playground.app.ui.tools.devices.limits import summary
from playground.core.errors import InvalidInputError
from playground.core.kinds import FindingKind
from playground.core.report import Report, Verdict
from playground.gpu.profiles import Profile, builtin, resolve
from playground.run import run

_MOST_KEPT = 200


class DeviceTable:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._custom: Profile | None = None
        self._reports: Results[Report] = Results(_MOST_KEPT)
        self.view = Html({"run": lambda _: session.work(self._run), "open": self._open})

    @property
    def _profiles(self) -> list[Profile]:
        return [*builtin().values(), *filter(None, [self._custom])]

    def refresh(self) -> None:
        # A link's broken profile gets no row; the banner says what is wrong with it.
        with contextlib.suppress(InvalidInputError):
            chosen = resolve(self._session.repro.device)
            if chosen not in self._profiles:
                self._custom = chosen
        self._paint()

    def _on(self, profile: Profile) -> Document:
        document = self._session.examined.unedited().run_here()
        return document.changed(replace(document.repro, device=profile.as_device()))

    async def _run(self) -> None:
        session, profiles = self._session, self._profiles
        session.require_leave()
        documents = [self._on(profile) for profile in profiles]
        for document in documents:
            self._reports.forget(document)
        for index, (profile, document) in enumerate(zip(profiles, documents, strict=True)):
            self._paint()
            session.progress(f"Running on {profile.name}…", index / len(profiles))
            report = await run(document.repro, session.host, inputs=document.inputs)
            verdict = report.verdict if has_run(document.source, report) else Verdict.INVALID
            # The values of so many runs would fill the memory.
            self._reports.keep(document, Report(verdict, report.message, findings=report.findings))

    def _open(self, index: str) -> None:
        self._session.go_to(self._on(self._profiles[int(index)]), run_now=True)

    def _paint(self) -> None:
        reports = [(each, self._reports.about(self._on(each))) for each in self._profiles]
        rows = (_row(index, *entry) for index, entry in enumerate(reports))
        note = " Edited shaders are left out: each device gets its own."
        self.view.show(
            html(
                '<p class="padded row">{}<span role="status">{}</span></p><div class="numbers">'
                '<table class="prose devices" aria-label="Verdicts by device">'
                "<tr><th>Device</th><th>Verdict</th><th>Why</th><th></th></tr>{}</table></div>",
                button("Run on every device", "run", look="primary"),
                tally([(profile.name, report) for profile, report in reports])
                + note * bool(self._session.repro.edits),
                join(rows),
            )
        )


def _row(index: int, profile: Profile, report: Report | None) -> Markup:
    return html(
        '<tr><td><b>{}</b><small class="muted">{}</small></td>'
        "<td>{}</td><td>{}</td><td>{}</td></tr>",
        profile.name,
        summary(profile),
        badge(report.verdict if report and report.verdict is not Verdict.INVALID else None),
        _why(report) if report else html('<span class="muted">{}</span>', profile.description),
        button("Open", "open", index),
    )


def _why(report: Report) -> Markup:
    findings = report.findings
    emulated = dict.fromkeys(f.kind for f in findings if f.emulated and report.verdict.failed)
    return html(
        "{} {}{}",
        report.message,
        join((tag(f"emulated {kind}") for kind in emulated), " "),
        join(
            html('<small class="muted">{}</small>', finding.message)
            for finding in findings
            if finding.kind is FindingKind.PROFILE_EXCEEDS_GPU
        ),
    )
