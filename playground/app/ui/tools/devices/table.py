"""One table: the repro's verdict on every profile."""

import contextlib
from dataclasses import replace

from markupsafe import Markup

from playground.app.ui.components import Html
from playground.app.ui.markup import badge, button, html, join, tag
from playground.app.ui.session import Session
from playground.app.ui.tools.devices.limits import summary
from playground.core.errors import InvalidInputError
from playground.core.kinds import FindingKind
from playground.core.report import Report
from playground.core.repro import Repro
from playground.gpu.profiles import Profile, builtin, resolve
from playground.run import run


class DeviceTable:
    def __init__(self, session: Session) -> None:
        self._session = session
        # What the reports are about.
        self._repro, self._inputs = _on_any_device(session.repro), session.inputs
        self._custom: Profile | None = None
        # By row.
        self._reports: dict[int, Report] = {}
        self.view = Html({"run": lambda _: session.work(self._run), "open": self._open})

    @property
    def _profiles(self) -> list[Profile]:
        return [*builtin().values(), *filter(None, [self._custom])]

    def refresh(self) -> None:
        session = self._session
        repro = _on_any_device(session.repro)
        if repro != self._repro or session.inputs is not self._inputs:
            self._repro, self._inputs, self._reports = repro, session.inputs, {}
        # A link's broken profile gets no row; the banner says what is wrong with it.
        with contextlib.suppress(InvalidInputError):
            chosen = resolve(session.repro.device)
            if chosen not in self._profiles:
                self._custom = chosen
                self._reports.pop(len(builtin()), None)
        self._paint()

    async def _run(self) -> None:
        session, profiles = self._session, self._profiles
        self._reports = {}
        for index, profile in enumerate(profiles):
            self._paint()
            session.progress(f"Running on {profile.name}…", index / len(profiles))
            repro = replace(self._repro, device=profile.as_device())
            report = await run(repro, session.host, inputs=self._inputs)
            # The values of seven runs would fill the memory.
            self._reports[index] = Report(report.verdict, report.message, findings=report.findings)
        self._paint()

    def _open(self, index: str) -> None:
        repro = replace(self._repro, device=self._profiles[int(index)].as_device())
        self._session.open(repro, self._inputs, run_now=True)

    def _paint(self) -> None:
        rows = (_row(i, profile, self._reports.get(i)) for i, profile in enumerate(self._profiles))
        self.view.show(
            html(
                '<p class="padded row">{}<span role="status">{}</span></p><div class="numbers">'
                '<table class="prose" aria-label="Verdicts by device">'
                "<tr><th>Device</th><th>Verdict</th><th>Why</th><th></th></tr>{}</table></div>",
                button("Run on every device", "run", look="primary"),
                self._tally(),
                join(rows),
            )
        )

    def _tally(self) -> str:
        profiles, edits = self._profiles, self._session.repro.edits
        note = " Edited shaders are left out: each device gets its own." if edits else ""
        if len(self._reports) < len(profiles):
            return note
        failing = [profiles[i].name for i, report in self._reports.items() if report.verdict.failed]
        if 0 < len(failing) < len(profiles):
            return f"It fails on {len(failing)} of {len(profiles)}: {', '.join(failing)}.{note}"
        return f"It {'fails' if failing else 'passes'} on all {len(profiles)}.{note}"


def _on_any_device(repro: Repro) -> Repro:
    return replace(repro, device="native", selected_step=None, edits=())


def _row(index: int, profile: Profile, report: Report | None) -> Markup:
    return html(
        '<tr><td><b>{}</b><small class="muted">{}</small></td>'
        "<td>{}</td><td>{}</td><td>{}</td></tr>",
        profile.name,
        summary(profile),
        badge(report.verdict if report else None),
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
