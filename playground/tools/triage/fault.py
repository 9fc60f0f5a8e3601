"""What makes two failures the same, so that shrinking does not drift from one to another."""

import re
from dataclasses import dataclass

import numpy as np

from playground.core.graph import Array
from playground.core.kinds import FindingKind
from playground.core.report import Comparison, Report, StepReport, Verdict
from playground.glsl import driver_log
from playground.judge.tolerance import wrong_elements
from playground.tensor.primitives.estimate import FLOAT32_EXACT_INTEGERS

INT_LITERAL, COLLISION = FindingKind.INT_LITERAL, FindingKind.CACHE_COLLISION
LARGE_INTEGERS = "an int32 above 2^24 is lost"
_ROUNDED_INTEGERS = "an int32 result is rounded, not truncated"
_DEVICE_CAUSES = (
    INT_LITERAL,
    FindingKind.TEXTURE_SIZE,
    FindingKind.TEXTURE_UNITS,
    FindingKind.UNIFORM_VECTORS,
    FindingKind.RENDER_TARGET,
)
# Wrong values that have one cause in every op.
_TELLING = (LARGE_INTEGERS, _ROUNDED_INTEGERS)
_SLIGHT = 1e-3
_UNSUPPORTED_RANK = re.compile(r"(rank|#-?D).* not .*(supported|implemented)", re.IGNORECASE)


@dataclass(frozen=True)
class Fault:
    verdict: Verdict
    # Empty where the run failed as a whole.
    op: str
    # Free of sizes and names, which shrinking changes.
    symptom: str
    collides: bool = False

    @staticmethod
    def of(report: Report) -> "Fault | None":
        if not report.verdict.failed or report.verdict is Verdict.INVALID:
            return None
        step = report.first_divergence
        if step is None or step.verdict is None:
            return Fault(report.verdict, "", _without_numbers(report.message))
        kinds = {finding.kind for finding in report.findings if finding.step == step.index}
        cause = next((kind for kind in _DEVICE_CAUSES if kind in kinds), None)
        return Fault(
            step.verdict, step.call.op, cause or _symptom(report, step), COLLISION in kinds
        )

    def persists_in(self, other: "Fault | None") -> bool:
        """A collision may go, for then it was harmless; but none may appear."""
        return other in (self, Fault(self.verdict, self.op, self.symptom))

    @property
    def cause(self) -> str:
        """An error's text tells its cause whatever the op; wrong values do not."""
        if self.collides:
            return f"{self.op}: {COLLISION}"
        if self.verdict is Verdict.ENGINE_ERROR and _UNSUPPORTED_RANK.search(self.symptom):
            return f"{self.verdict}: a rank that the backend does not support"
        is_vague = self.verdict is Verdict.MISMATCH and self.symptom not in _TELLING
        return f"{self.op if is_vague else self.verdict}: {self.symptom}"


def _symptom(report: Report, step: StepReport) -> str:
    for program in step.programs:
        if not program.ok and not program.read_back:
            errors = [d.text for d in driver_log.parse(program.log) if d.is_error]
            return _without_numbers(errors[0] if errors else program.log)
    if any(r.gpu is not None and r.gpu.dtype != r.tensor.dtype for r in step.results):
        return "the wrong dtype"
    wrong = next((result for result in step.results if result.wrong_count), None)
    if step.verdict is Verdict.MISMATCH and wrong:
        inputs = {tensor.id for tensor in step.call.inputs}
        fed = [r.gpu for s in report.steps for r in s.results if r.tensor.id in inputs]
        return _wrongness(wrong, [values for values in fed if values is not None])
    clause = re.split(r" on line \d+ ", step.message, maxsplit=1)[-1]
    return _without_numbers(clause.partition(": at [")[0].partition(": the GPU gave")[0])


def _wrongness(result: Comparison, inputs: list[Array]) -> str:
    wrong = wrong_elements(result)
    if wrong is None or result.gpu is None or result.expected is None:
        return "the wrong shape"
    if _has_large_integers(result.expected[wrong]):
        return LARGE_INTEGERS
    gpu, expected = result.gpu[wrong].astype(np.float64), result.expected[wrong].astype(np.float64)
    is_elementwise = [values.shape for values in inputs] == [result.tensor.shape]
    if is_elementwise and result.tensor.dtype == "int32" and (abs(gpu - expected) == 1).all():
        return _ROUNDED_INTEGERS
    if any(map(_has_large_integers, inputs)):
        return LARGE_INTEGERS
    finite = np.isfinite(gpu) & np.isfinite(expected)
    if not finite.any():
        if np.isfinite(expected).any():
            return "NaN or an infinity for a finite value"
        return "NaN or an infinity is lost"
    is_slight = np.abs(gpu[finite] - expected[finite]) <= _SLIGHT * np.abs(expected[finite])
    return "slightly wrong values" if is_slight.all() else "wrong values"


def _has_large_integers(values: Array) -> bool:
    if values.dtype != np.int32 or not values.size:
        return False
    return max(int(values.max()), -int(values.min())) > FLOAT32_EXACT_INTEGERS


def _without_numbers(text: str) -> str:
    """Digits go from names as well: `xTexelC4` and `xTexelC8` are one mistake."""
    text = re.sub(r"(?<!int)(?<!float)(?<!\d)-?\d+([.,x] ?-?\d+)*", "#", text)
    return " ".join(text.replace("\0", "").split()).rstrip(".")
