"""What else the run found: emulated refusals, cache collisions, inputs that would hide a fault."""

from dataclasses import replace

from markupsafe import Markup

from playground.app.ui.components import Html
from playground.app.ui.markup import button, copy_button, html, join, tag
from playground.app.ui.session import Session
from playground.core.errors import InvalidInputError
from playground.core.kinds import FindingKind
from playground.core.report import Finding, Report, StepReport
from playground.sources.script import vary_constants

_MAX_FINDINGS = 50
_IN_THE_PAGE = {
    FindingKind.NEEDS_CONSENT: "If this is sound JavaScript after all, Run runs it as a program."
}
# These come with runs that are sound, and so must not look like warnings.
_FOR_INFORMATION = (
    FindingKind.ASSUMED,
    FindingKind.HAZARD,
    FindingKind.LOGGED_OP,
    FindingKind.OTHER_CANDIDATE,
    FindingKind.OTHER_ENGINE,
)
_IN_THE_VERDICT = (FindingKind.REPRODUCED, FindingKind.DEVICE_ONLY)
_DIFF_LOOKS = {"-": "bad", "+": "good"}


class FindingsPane:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.view = Html(
            {"step": lambda step: session.select(int(step)), "vary": self._vary_constants}
        )

    def refresh(self) -> None:
        report, step = self._session.report, self._session.step
        findings = _worth_listing(report, step) if report else []
        items = [_finding(finding) for finding in findings[:_MAX_FINDINGS]]
        if len(findings) > _MAX_FINDINGS:
            items.append(html("<li>And {} more.</li>", len(findings) - _MAX_FINDINGS))
        self.view.show(html('<ul class="findings" aria-label="Findings">{}</ul>', join(items)))

    def _vary_constants(self, _: str) -> None:
        session = self._session
        try:
            session.update(replace(session.repro, source=vary_constants(session.repro.source)))
        except InvalidInputError as error:
            session.toast(error.message)


def _worth_listing(report: Report, step: StepReport | None) -> list[Finding]:
    # One click varies all constant inputs.
    repeats = [each for each in report.findings if each.kind is FindingKind.CONSTANT_INPUT][1:]
    findings = [f for f in report.findings if f not in repeats and f.kind not in _IN_THE_VERDICT]
    if step:
        return [each for each in findings if not _is_in_a_pane(each, step)]
    # The log under a pasted shader has those about its lines.
    is_logged = len(report.pasted) == 1
    return [each for each in findings if each.detail or not (is_logged and each.line)]


def _is_in_a_pane(finding: Finding, step: StepReport) -> bool:
    """A pattern heads the step's values, and why its shader failed stands in the log."""
    failed = [index for index, program in enumerate(step.programs) if not program.ok]
    is_logged = finding.line is not None and finding.program in failed[:1] and not finding.detail
    return finding.step == step.index and (finding.kind is FindingKind.PATTERN or is_logged)


def _finding(finding: Finding) -> Markup:
    pieces: list[Markup | str] = [tag("emulated")] if finding.emulated else []
    pieces.append(_IN_THE_PAGE.get(finding.kind, finding.message))
    if finding.kind is FindingKind.CONSTANT_INPUT:
        pieces.append(button("Use varied values", "vary"))
    elif finding.kind is FindingKind.SHIM:
        pieces.append(copy_button(finding.detail))
    elif finding.step is not None:
        pieces.append(button(f"Step {finding.step + 1}", "step", finding.step))
    if finding.detail:
        pieces.append(_detail(finding))
    look = "aside" if finding.kind in _FOR_INFORMATION else ""
    return html('<li class="{}">{}</li>', look, join(pieces, " "))


def _detail(finding: Finding) -> Markup:
    if finding.kind is not FindingKind.CACHE_COLLISION:
        return html("<details><summary>Details</summary><pre>{}</pre></details>", finding.detail)
    lines = (
        html('<span class="{}">{}</span>', _DIFF_LOOKS.get(line[:1], ""), line)
        for line in finding.detail.splitlines(keepends=True)
    )
    template = "<details open><summary>The two shaders</summary><pre>{}</pre></details>"
    return html(template, join(lines))
