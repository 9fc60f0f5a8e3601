"""What the text of a log holds, before anything is compiled."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from playground.core.kinds import FindingKind
from playground.core.report import Finding, Program
from playground.glsl import driver_log
from playground.sources import onnx_runtime
from playground.sources.logs.console import FENCE, clean_lines
from playground.sources.logs.evidence import THROWN
from playground.sources.logs.listing import Listing, find_listings
from playground.sources.logs.stack import is_frame, op_finding
from playground.sources.logs.symptoms import Symptom, symptoms_in

# In place of the op that a pasted shader belongs to.
OP = "pasted"
_COMPLAINT = re.compile(r"error|fail|invalid|exceed|cannot|could not|unable|too (many|large)", re.I)
# Code, or what is left of a frame once its place is taken off.
_NO_MESSAGE = re.compile(r"^\s*+(?:\d+\b|//|#|at$|\S*\s?@$)|[;{}]$|^\W*$")
_WGSL = re.compile(
    r"@(?:compute|fragment|vertex|group\()|\bvar<\w|^[^\S\n]*+fn \w+\(|┌─ wgsl", re.MULTILINE
)
_MAX_QUOTED, _QUOTE_LENGTH = 3, 200


@dataclass(frozen=True)
class Paste:
    listing: Listing | None
    other_shaders: int
    symptoms: tuple[Symptom, ...]
    # The lines of the driver's log, as pasted.
    log: str
    # Lines that may be the driver's, and that nothing here knows.
    unrecognised: tuple[str, ...]
    # Whether any words are left over at all, such as the app's own.
    has_more: bool
    # The line of WGSL that an error points at.
    marked: str
    op: Finding | None
    # What to give in place of a log of ONNX Runtime.
    advice: str

    @property
    def program(self) -> Program:
        return Program(OP, self.listing.source if self.listing else "", ok=False, log=self.log)

    @property
    def errors(self) -> list[driver_log.Diagnostic]:
        return [entry for entry in driver_log.parse(self.log) if entry.is_error]

    @property
    def causes(self) -> list[Symptom]:
        return [symptom for symptom in self.symptoms if not symptom.is_vague]

    @property
    def reports_failure(self) -> bool:
        return bool(self.symptoms or self.errors)

    @property
    def is_wgsl_alone(self) -> bool:
        return [symptom.kind for symptom in self.symptoms] == [FindingKind.TOO_PARTIAL]

    @property
    def quotation(self) -> str:
        quoted = (f"“{line[:_QUOTE_LENGTH]}”" for line in self.unrecognised[:_MAX_QUOTED])
        return f"These words of the log are not known here: {'; '.join(quoted)}."

    def sentence(self, symptom: Symptom) -> str:
        if symptom.is_vague and self.unrecognised:
            return f"{symptom.message} {self.quotation}"
        if not symptom.guesses:
            return symptom.message
        opening = "The" if self.has_more or self.log else "With no driver log, the"
        return f"{symptom.message} {opening} usual causes are {symptom.guesses}."

    def logged(self) -> list[Finding]:
        kinds = {
            FindingKind.SHADER_ERROR: FindingKind.LOGGED_ERROR,
            FindingKind.SHADER_WARNING: FindingKind.LOGGED_WARNING,
        }
        return [
            replace(found, kind=kinds[found.kind], message=f"From the log: {found.message}")
            for found in driver_log.findings(self.program)
        ]

    def findings(self, *, is_explained: bool) -> list[Finding]:
        """What says only that something failed is left out once anything says why."""
        shown = self.causes or (() if is_explained else self.symptoms[:1])
        found = [Finding(symptom.kind, self.sentence(symptom)) for symptom in shown]
        if self.unrecognised and not any(symptom.is_vague for symptom in shown):
            found.append(Finding(FindingKind.UNRECOGNISED, self.quotation))
        if self.op:
            found.append(self.op)
        if self.advice:
            found.append(Finding(FindingKind.ASK_FOR, self.advice))
        if self.other_shaders:
            message = (
                f"The text holds {self.other_shaders + 1} shaders; paste the others one by one."
            )
            found.append(Finding(FindingKind.OTHER_SHADERS, message))
        return found


def read_paste(text: str) -> Paste:
    lines = clean_lines(text)
    listings = [] if _WGSL.search("\n".join(lines)) else find_listings(lines)
    listing = listings[0] if listings else None
    listed = {line.strip() for each in listings for line in each.lines.values()}
    messages = ["" if line.strip() in listed else line for line in lines]
    symptoms = symptoms_in(messages)
    logged = {index for index, line in enumerate(lines) if driver_log.parse_line(line)}
    known = logged.union(*(symptom.lines for symptom in symptoms))
    others = {
        index: line.strip()
        for index, line in enumerate(messages)
        if index not in known and line != FENCE and not (_NO_MESSAGE.search(line) or is_frame(line))
    }
    is_explained = bool(logged) or any(not symptom.is_vague for symptom in symptoms)
    is_packed = None if not listing or listing.is_cut_short else "setOutput(vec4" in listing.source
    return Paste(
        listing,
        other_shaders=max(0, len(listings) - 1),
        symptoms=symptoms,
        log="\n".join(lines[index].strip() for index in sorted(logged)),
        unrecognised=tuple(dict.fromkeys(_unrecognised(others, symptoms, is_explained))),
        has_more=bool(others),
        marked=next(_marked(lines), ""),
        op=op_finding(text, is_packed=is_packed),
        advice=onnx_runtime.advice_for(text) if onnx_runtime.is_named_in(text) else "",
    )


def _unrecognised(
    others: dict[int, str], symptoms: Sequence[Symptom], is_explained: bool
) -> Iterator[str]:
    # Libraries print the driver's log just before they say that the shader failed.
    failures = {index for symptom in symptoms for index in symptom.lines}
    for index, line in others.items():
        if is_explained:
            is_telling = bool(THROWN.match(line)) and "warning" not in line
        else:
            is_before = bool({index + 1, index + 2} & failures) and index + 1 not in others
            is_telling = bool(_COMPLAINT.search(line) or THROWN.match(line)) or is_before
        if is_telling and not line.endswith(":"):
            yield line


def _marked(lines: Sequence[str]) -> Iterator[str]:
    for index, line in enumerate(lines[1:]):
        if re.fullmatch(r"\s*+\^++", line):
            yield lines[index].strip()[:_QUOTE_LENGTH]
