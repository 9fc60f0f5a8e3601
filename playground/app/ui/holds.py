"""What waits for Run, and what need not."""

import enum

from playground.app.ui.document import Document
from playground.app.ui.gallery import examples
from playground.core.kinds import FindingKind
from playground.core.report import Report, Verdict


class Hold(enum.StrEnum):
    """Why the document has no verdict until Run is pressed."""

    HEAVY = "This is heavy work, so it waits for you."
    EDITED = "An edited shader runs only when you say so."
    PROGRAM = "This is a program: real JavaScript, which runs only when you say so."
    UNFINISHED = "Your draft is back. Its last run never finished, so it was not run again."
    STOPPED = "Stopped."


def vetted(document: Document) -> Document:
    """Only a program of our own needs no click: an example, or what runs a dropped model."""
    is_imported = document.model is not None and document.model.script == document.source
    ours = ((example.repro.source, example.repro.files) for example in examples())
    return document.trusted(is_imported or (document.source, document.files) in ours)


def edited_texts(document: Document) -> set[str]:
    return {edit.source for edit in (*document.repro.edits, *document.aside)}


def needs_consent(report: Report) -> bool:
    """A mistake that has a place, such as a misspelt op, is shown without running anything."""
    kinds = (finding.kind for finding in report.findings)
    is_refused = report.verdict is Verdict.INVALID and not report.position
    return is_refused and FindingKind.NEEDS_CONSENT in kinds
